//! What a host and a stand-in say to each other.

use afterwire_base::prelude::*;
use afterwire_capture::source::ViewSource;
use serde::{Deserialize, Serialize};

use super::browser::streams::{Continuation, Playback};

/// What a stand-in is made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Opening {
    /// A capture, or Evidence of one.
    pub source: ViewSource,
    /// Captures of later visits, each of which began with the data that the one before it left.
    #[serde(default)]
    pub later_visits: Vec<ViewSource>,
    /// A manifest of the source, whose origin and rules then hold.
    pub manifest_path: Option<String>,
    /// The origin or host, if not the one with the most JSON-like answers.
    pub origin: Option<String>,
    /// Whether only recordings are given, and nothing from the state.
    pub replay_only: bool,
    /// What becomes of an answer that is not sure.
    pub estimates: Estimates,
}

/// What a stand-in does with an answer that the recordings do not wholly bear out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Estimates {
    /// It is given, and marked.
    Given,
    /// It is refused. What a refused write could have changed is then in doubt.
    Refused,
    /// It is refused, and a refused write is taken to change nothing, as in the first release.
    Unknown,
}

/// An HTTP request.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Incoming {
    /// The method.
    pub method: String,
    /// The path and the query, as they were sent.
    pub target: String,
    /// The origin that the client reached the stand-in at. It takes the place of the recorded one in answers.
    pub origin: String,
    /// Whether it came under a recorded URL, as through the proxy. Then `origin` is a recorded origin and picks the
    /// recordings, and no link in the answer is rewritten.
    #[serde(default)]
    pub keeps_urls: bool,
    /// The body's media type.
    pub content_type: Option<String>,
    /// The headers that may choose an answer or name an operation, with their names in lower case.
    pub headers: Vec<(String, String)>,
    /// Whether it has an `Authorization` header, or a cookie with the value [`DUMMY_COOKIE`].
    pub has_credentials: bool,
    /// The body.
    pub body: Vec<u8>,
    /// Whether the host keeps the connection open after the answer.
    #[serde(default)]
    pub connection: Connection,
}

impl Incoming {
    /// The first header of that name.
    pub fn header(&self, wanted: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(name, _)| name == wanted)?;
        Some(value)
    }

    /// Whether its `Accept` header names that media type.
    pub fn accepts(&self, media_type: &str) -> bool {
        self.header("accept")
            .is_some_and(|accept| accept.contains(media_type))
    }
}

/// What a host can do with the connection that a request came on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Connection {
    /// It sends one answer. That of an event stream has all its events.
    #[default]
    Plain,
    /// It can send further events after the answer's body, if the answer has a `stream`.
    EventSource,
    /// The request is a WebSocket's handshake. An answer with a `stream` accepts it.
    WebSocket,
}

/// The request headers that choose an answer or name an operation. A stand-in is told of no others.
pub const TELLING_HEADERS: &[&str] = &["accept", "prefer", "range", "x-amz-target"];

/// The header of an estimate that has the pointers to its guesses. `/` stands for all of it.
pub const ESTIMATED_HEADER: &str = "x-afterwire-estimated";

/// The value of the cookies by which a stand-in knows that a client has signed in.
pub const DUMMY_COOKIE: &str = "afterwire";

/// What a stand-in can be asked.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Message {
    /// A request to the application.
    Http(Incoming),
    /// The same, as a call of one of its tools. The answer has `{status, content_type, body, source}`, and for an estimate
    /// `estimated`.
    Tool {
        /// The tool's name.
        name: String,
        /// A JSON object.
        arguments: String,
        /// As in [`Incoming`].
        origin: String,
    },
    /// Gives the [`Incoming`] that a call of a tool stands for, packed, or else a 400.
    ToolRequest {
        /// The tool's name.
        name: String,
        /// A JSON object.
        arguments: String,
    },
    /// Gives the recorded origin that a request to the stand-in's own address is for, as text.
    Locate {
        /// The path and the query.
        target: String,
        /// Whether the request accepts HTML.
        wants_page: bool,
    },
    /// Gives the same text, with a made-up twin in the place of each recorded credential.
    Disguise(Vec<u8>),
    /// Gives what comes next on a connection that stays open, in the answer's `stream`. It changes nothing.
    Continue(Continuation),
    /// Gives a [`Description`](super::Description).
    Describe,
    /// Gives the [`Findings`](afterwire_analysis::secrets::Findings) of its source, whose credentials are gone.
    Secrets,
    /// Goes back to the initial state.
    Reset,
    /// Gives the state document.
    Export,
    /// Replaces the state with that of a document.
    Load(Vec<u8>),
    /// Gives all that has changed since it was opened, for `Restore` alone.
    Checkpoint,
    /// Takes that back.
    Restore(Vec<u8>),
    /// Sends it the calls of the capture at that path, and gives a [`Score`](super::Score).
    Compare(String),
    /// A message for the state of the session with that name. Any other is for the default session, whose name is empty.
    InSession(String, Box<Message>),
    /// Frees the state of a session, so that its next message finds the initial one.
    EndSession(String),
}

impl Message {
    /// The same message, for the state of that session.
    pub fn in_session(self, name: &str) -> Self {
        Self::InSession(name.to_owned(), Box::new(self))
    }
}

/// What a stand-in knows of a request that got no sure answer, for the report of what is missing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    /// The recorded endpoints with its method and its route. There are several where operations share a path.
    pub endpoints: Vec<GapEndpoint>,
    /// Why the state was not sure: a word such as `unknown-query`, and a message.
    pub cause: Option<(String, String)>,
}

/// One endpoint of a [`Gap`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GapEndpoint {
    /// The name of its tool.
    pub tool: String,
    /// Such as `/books/{book_id}`.
    pub path_template: String,
    /// What tells it from the others at its path.
    pub operation: Option<String>,
}

/// Where an answer of the application comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    /// A checked plan computed it.
    State,
    /// It is a recording.
    Replay,
    /// There is none.
    Refused,
    /// Some of it is a guess. The header `x-afterwire-estimated` says which part.
    Estimate,
    /// A test chose it.
    Override,
}

/// An HTTP response, or the JSON that another message asked for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The status.
    pub status: u16,
    /// Names are in lower case. Both are captured text, which may be no valid header.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
    /// Of an answer of the application.
    pub source: Option<Provenance>,
    /// Whether the message changed the stand-in, so that a new one must be sent it too.
    pub has_changed: bool,
    /// If the connection stays open.
    #[serde(default)]
    pub stream: Option<Playback>,
    /// Of an estimate or a refusal.
    pub gap: Option<Gap>,
}

impl Answer {
    pub(crate) fn json(status: u16, body: &impl Serialize) -> Self {
        let headers = vec![("content-type".to_owned(), "application/json".to_owned())];
        Self {
            status,
            headers,
            body: afterwire_base::json::serialize(body).into(),
            ..Self::default()
        }
    }

    /// The pointers to the places in an estimate that are guesses. The empty one stands for all of it.
    pub fn estimated(&self) -> Option<Vec<String>> {
        let pointers = self.header(ESTIMATED_HEADER)?.split(", ");
        let decode = |pointer: &str| match pointer {
            "/" => String::new(),
            _ => percent_encoding::percent_decode_str(pointer)
                .decode_utf8_lossy()
                .into_owned(),
        };
        Some(pointers.map(decode).collect())
    }

    /// The first header of that name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value.as_str())
    }

    /// Adds a header, instead of any of that name.
    pub(super) fn set_header(&mut self, name: &str, value: String) {
        self.headers.retain(|(known, _)| known != name);
        self.headers.push((name.to_owned(), value));
    }
}
