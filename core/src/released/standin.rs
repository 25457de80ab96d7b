//! What a host and a stand-in say to each other, before there were estimates.

use afterwire_base::prelude::*;
use afterwire_capture::source::ViewSource;
use afterwire_standin::standin::{self, Estimates, Offer};
use afterwire_standin::state::Coverage;
use serde::{Deserialize, Serialize};

/// What a stand-in is made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Opening {
    /// A capture, or Evidence of one.
    pub source: ViewSource,
    /// A manifest of that Evidence, whose origin and rules then hold.
    pub manifest_path: Option<String>,
    /// The origin or host, if not the one with the most JSON-like answers.
    pub origin: Option<String>,
    /// Whether only recordings are given, and nothing from the state.
    pub replay_only: bool,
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
    /// The body's media type.
    pub content_type: Option<String>,
    /// Whether it has an `Authorization` header, or a cookie with the value [`DUMMY_COOKIE`](standin::DUMMY_COOKIE).
    pub has_credentials: bool,
    /// The body.
    pub body: Vec<u8>,
}

/// What a stand-in can be asked.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Message {
    /// A request to the application.
    Http(Incoming),
    /// The same, as a call of one of its tools. The answer has `{status, content_type, body, source}`.
    Tool {
        /// The tool's name.
        name: String,
        /// A JSON object.
        arguments: String,
        /// As in [`Incoming`].
        origin: String,
    },
    /// Gives a [`Description`].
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
    /// Sends it the calls of the capture at that path, and gives a [`Score`].
    Compare(String),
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
}

impl Answer {
    /// The first header of that name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(own, _)| own == name)
            .map(|(_, value)| value.as_str())
    }
}

/// What a stand-in is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Description {
    /// The recorded origin.
    pub origin: String,
    /// How many entities the initial state has.
    pub entities: usize,
    /// `None` if it only replays.
    pub coverage: Option<Coverage>,
    /// A tool for each read and each served write.
    pub tools: Vec<Offer>,
    /// What could not be read, or is not served.
    pub warnings: Vec<String>,
}

/// How a stand-in answered the calls of another capture.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Score {
    /// How many answers had the recorded status, body and totals.
    pub right: usize,
    /// How many calls it said that it cannot answer.
    pub refused: usize,
    /// How many answers differed.
    pub wrong: usize,
    /// Each call that was not right.
    pub misses: Vec<Miss>,
}

/// A call that was refused, or answered wrongly.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Miss {
    /// Its record in the probe.
    pub ordinal: u64,
    /// Its method.
    pub method: String,
    /// Its path.
    pub path: String,
    /// Where the answer came from.
    pub source: Provenance,
    /// Why it was refused, or the first place that differs.
    pub reason: String,
}

impl From<Opening> for standin::Opening {
    fn from(opening: Opening) -> Self {
        Self {
            source: opening.source,
            later_visits: Vec::new(),
            manifest_path: opening.manifest_path,
            origin: opening.origin,
            replay_only: opening.replay_only,
            estimates: Estimates::Unknown,
        }
    }
}

impl From<Message> for standin::Message {
    fn from(message: Message) -> Self {
        match message {
            Message::Http(incoming) => Self::Http(standin::Incoming {
                method: incoming.method,
                target: incoming.target,
                origin: incoming.origin,
                content_type: incoming.content_type,
                has_credentials: incoming.has_credentials,
                body: incoming.body,
                ..standin::Incoming::default()
            }),
            Message::Tool {
                name,
                arguments,
                origin,
            } => Self::Tool {
                name,
                arguments,
                origin,
            },
            Message::Describe => Self::Describe,
            Message::Secrets => Self::Secrets,
            Message::Reset => Self::Reset,
            Message::Export => Self::Export,
            Message::Load(document) => Self::Load(document),
            Message::Checkpoint => Self::Checkpoint,
            Message::Restore(checkpoint) => Self::Restore(checkpoint),
            Message::Compare(path) => Self::Compare(path),
        }
    }
}

impl From<standin::Answer> for Answer {
    fn from(answer: standin::Answer) -> Self {
        let source = answer.source.map(|source| match source {
            standin::Provenance::State => Provenance::State,
            standin::Provenance::Replay => Provenance::Replay,
            // A stand-in that was opened with a released `Opening` gives no estimate.
            // Nor has it overrides.
            standin::Provenance::Refused
            | standin::Provenance::Estimate
            | standin::Provenance::Override => Provenance::Refused,
        });
        Self {
            status: answer.status,
            headers: answer.headers,
            body: answer.body,
            source,
            has_changed: answer.has_changed,
        }
    }
}
