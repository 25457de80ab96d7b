//! The released form of a shown record, for programs that read it from JSON.

use afterwire_base::prelude::*;
use afterwire_capture::bodies::Rendering;
use afterwire_capture::exchange::DatagramKind;
use afterwire_capture::layers::Problem;
use afterwire_capture::scanning::Location;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::rows::Row;
use crate::boundary::views::{self, BodyState, ShownField};

/// One record with its messages.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shown<'a> {
    /// The record's line in a listing.
    #[serde(flatten)]
    pub row: Row<'a>,
    /// Where the record is in its file.
    pub location: Location,
    /// The response's reason phrase, such as `Not Found`.
    pub reason: Option<Cow<'a, str>>,
    /// The address of the server.
    pub server: Option<Cow<'a, str>>,
    /// Why the exchange failed, in the producer's words.
    pub error: Option<Cow<'a, str>>,
    /// The name and the milliseconds of each measured phase.
    pub phases: Vec<(Cow<'a, str>, f64)>,
    /// What was sent.
    pub request: Option<ShownMessage<'a>>,
    /// What came back.
    pub response: Option<ShownMessage<'a>>,
    /// The messages of a WebSocket, or of a TCP or UDP flow.
    pub messages: Vec<ShownDatagram<'a>>,
    /// The producer's own fields, for a record that has no request, no response and no messages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reported: Option<Box<RawValue>>,
    /// What the record does not establish.
    pub limitations: Vec<Cow<'a, str>>,
}

/// A request or a response.
#[derive(Debug, Serialize, Deserialize)]
pub struct ShownMessage<'a> {
    /// The protocol version.
    pub http_version: Option<Cow<'a, str>>,
    /// The header fields.
    pub headers: Vec<ShownField<'a>>,
    /// Cookies that the producer listed apart from the headers.
    pub cookies: Vec<ShownField<'a>>,
    /// The body.
    pub body: ShownBody,
    /// The protobuf messages in the body, as JSON, if it is of that kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub messages: Option<Vec<Box<RawValue>>>,
    /// The type of those messages. Without one they are a guess, keyed by field number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message_type: Option<String>,
    /// The trailer fields, also those that were inside the body.
    pub trailers: Vec<ShownField<'a>>,
}

/// A message of a WebSocket, or of a TCP or UDP flow.
#[derive(Debug, Serialize, Deserialize)]
pub struct ShownDatagram<'a> {
    /// `sent` by the client, or `received` by it.
    pub direction: Cow<'a, str>,
    /// When it was sent or received.
    pub time: Option<Cow<'a, str>>,
    /// What kind of message it is, such as text or a close frame.
    pub kind: DatagramKind,
    /// The payload.
    pub payload: ShownBody,
}

/// A body, as text or base64, and as a decoder lays it out.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ShownBody {
    /// What the capture has of it.
    pub state: BodyState,
    /// The media type.
    pub mime_type: Option<String>,
    /// Its length in bytes, as stored.
    pub bytes: Option<u64>,
    /// The codings that were undone, such as `gzip`, outermost first.
    pub codings: Vec<String>,
    /// Its length in bytes without those codings.
    pub decoded_bytes: Option<usize>,
    /// The character set that `text` was read in, if the capture has its bytes.
    pub charset: Option<String>,
    /// The body, if it is text.
    pub text: Option<String>,
    /// The body in base64, if it is not text.
    pub base64: Option<String>,
    /// The name of the decoder that laid it out, such as `form`.
    pub decoder: Option<String>,
    /// That decoder's layout. Plain text has none.
    pub rendering: Option<Rendering>,
    /// Why it could not be decoded, or not all of it. A body that is cut has one.
    pub problem: Option<Problem>,
    /// What else a reader should know.
    pub notes: Vec<String>,
}

impl ShownBody {
    /// One line with its media type, the type of its protobuf messages, its size, and how it is stored.
    ///
    /// What is unknown is left out, and the rest is joined by ` · `.
    pub fn facts(&self, message_type: Option<&str>) -> String {
        self.without_content().facts(message_type)
    }

    /// Why it could not be decoded, as a sentence. `None` if there was no problem.
    pub fn complaint(&self) -> Option<String> {
        self.without_content().complaint()
    }

    /// The growing form, with all that is said of the body but not the body itself.
    fn without_content(&self) -> views::ShownBody {
        views::ShownBody {
            state: self.state,
            mime_type: self.mime_type.clone(),
            bytes: self.bytes,
            codings: self.codings.clone(),
            decoded_bytes: self.decoded_bytes,
            problem: self.problem.clone(),
            ..views::ShownBody::default()
        }
    }
}
