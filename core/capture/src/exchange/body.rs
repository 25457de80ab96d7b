//! A message's body: what the capture has of it, and what that is once its codings are undone.
//!
//! A stored body goes in, and its content comes out. That may be only a part of the body, or garbled:
//! [`Body::account`] says which.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Remainder, Value};

use super::Side;
use super::account::{Account, Gap};
use super::fields::Fields;
use super::values::nonempty_text;
use crate::layers::{Problem, StoredBody, charset};

/// A body as the capture stores it.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    /// The value in the record, with the headers that say how to read it.
    pub stored: StoredBody<'a>,
    pub(super) side: Side,
    /// Whether its message cannot have a body, as with the answer to a `HEAD`.
    pub(super) is_ruled_out: bool,
    /// Why it is unknown, if the record says so outside its message.
    pub(crate) known_gap: Option<Gap>,
}

/// What a capture has of a body.
pub enum Content<'a> {
    /// Nothing. That is not the same as an empty body.
    Unknown,
    /// The gate took it out.
    Excluded,
    /// The bytes.
    Bytes(Cow<'a, [u8]>),
    /// Text that the producer decoded.
    Text(Cow<'a, str>),
    /// Text in an encoding that is not understood.
    Opaque(Cow<'a, str>),
}

impl<'a> Content<'a> {
    /// What a record has of the payload of one WebSocket, TCP or UDP message.
    pub(crate) fn from_payload(payload: Value<'a>) -> Self {
        match payload {
            Value::Bytes(bytes) => Self::Bytes(bytes.into()),
            Value::Text(text) => Self::Text(text.get()),
            Value::Redacted(_) => Self::Excluded,
            Value::Null
            | Value::Bool(_)
            | Value::Number(_)
            | Value::Array(_)
            | Value::Object(_)
            | Value::Encoded(_) => Self::Unknown,
        }
    }
}

/// A body without its codings.
pub struct Decoded<'a> {
    /// The content. If a coding failed, it is as stored.
    pub content: Content<'a>,
    /// The codings that were undone, outermost first.
    pub codings: Vec<String>,
    /// Why a coding failed.
    pub problem: Option<Problem>,
    /// The trailers that were inside the body.
    pub trailers: Trailers<'a>,
}

impl<'a> Decoded<'a> {
    /// Content that had no coding to undo.
    fn plain(content: Content<'a>) -> Self {
        Self {
            content,
            codings: Vec::new(),
            problem: None,
            trailers: Trailers::Block(Vec::new()),
        }
    }

    /// What the gate kept of a body whose trailers held a credential. It undid the codings itself.
    fn from_remainder(remainder: &Remainder<'a>) -> Self {
        Self {
            trailers: Trailers::Apart {
                fields: Fields(remainder.trailers),
                is_framed: remainder.is_framed,
            },
            ..Self::plain(Content::Bytes(remainder.payload.into()))
        }
    }
}

/// Trailer fields that a body carried.
pub enum Trailers<'a> {
    /// The raw lines after the body's chunks, which are empty if it had none. The trailers of a
    /// gRPC-web body are not here: they are still a frame of the content.
    Block(Vec<u8>),
    /// They held a credential, so the gate took them out of the content.
    Apart {
        /// What the gate left of them.
        fields: Fields<'a>,
        /// Whether the content is gRPC frames, with any base64 undone.
        is_framed: bool,
    },
}

impl<'a> Body<'a> {
    /// Where it is in the record, as a JSON pointer such as `/response/content/text`.
    pub fn pointer(self) -> String {
        format!("/{}/{}", self.side.name(), self.stored.path.join("/"))
    }

    /// Whether it is the request's or the response's.
    pub fn side(self) -> Side {
        self.side
    }

    /// Whether its message cannot have a body, as with a 304 or the answer to a `HEAD`.
    pub(crate) fn is_ruled_out(self) -> bool {
        self.is_ruled_out
    }

    /// The media type with its parameters: a HAR's `mimeType`, or else the first `Content-Type`.
    ///
    /// If the gate excluded the `mimeType`, the type is unknown whatever the headers say.
    pub fn mime_type(self) -> Option<Cow<'a, str>> {
        let noted_type = self.stored.noted_type();
        if let Some(mime_type) = nonempty_text(noted_type) {
            return Some(mime_type);
        }
        if noted_type.is_redacted() {
            return None;
        }
        nonempty_text(self.stored.header("content-type").next()?)
    }

    /// What there is of it, as stored.
    pub fn content(self) -> Content<'a> {
        if self.stored.value.is_redacted() {
            return Content::Excluded;
        }
        if let Some(bytes) = self.stored.bytes() {
            return Content::Bytes(bytes);
        }
        let Value::Text(text) = self.stored.value else {
            return Content::Unknown;
        };
        if self.stored.is_opaque() {
            Content::Opaque(text.get())
        } else {
            Content::Text(text.get())
        }
    }

    /// Its length as stored, found without decoding it.
    pub fn byte_count(self) -> Option<u64> {
        let count = match self.stored.value {
            Value::Bytes(bytes) => bytes.len(),
            Value::Encoded(encoded) => encoded.byte_count(),
            Value::Text(text) if !self.stored.is_opaque() => match self.stored.widened_bytes() {
                Some(bytes) => bytes.len(),
                None => text.len(),
            },
            _ => return None,
        };
        Some(count as u64)
    }

    /// The fields of a form that a HAR lists in place of its text, or beside it. The body's bytes
    /// cannot be told from them.
    pub fn parameters(self) -> Fields<'a> {
        Fields(self.stored.har_content.get("params"))
    }

    /// The bytes that were sent, without chunking and compression. `None` unless the capture has all of
    /// them and they decode.
    pub fn bytes(self) -> Option<Cow<'a, [u8]>> {
        match self.account() {
            Account::Absent | Account::Whole => {}
            Account::Cut(_) | Account::Unknown(_) => return None,
        }
        let decoded = self.decode();
        match decoded.content {
            Content::Text(text) => Some(self.encode(text).into()),
            Content::Bytes(bytes) if decoded.problem.is_none() => Some(bytes),
            Content::Bytes(_) | Content::Opaque(_) | Content::Excluded | Content::Unknown => None,
        }
    }

    /// The body without its codings, as text. `None` unless it is whole, UTF-8 and within
    /// [`limits::RENDERED_BYTES`].
    pub fn whole_text(self) -> Option<Cow<'a, str>> {
        match self.account() {
            Account::Absent | Account::Whole => {}
            Account::Cut(_) | Account::Unknown(_) => return None,
        }
        let decoded = self.decode();
        let text = match decoded.content {
            Content::Text(text) => text,
            Content::Bytes(bytes) if decoded.problem.is_none() => {
                Cow::Owned(String::from_utf8(bytes.into_owned()).ok()?)
            }
            _ => return None,
        };
        (text.len() <= limits::RENDERED_BYTES).then_some(text)
    }

    /// Undoes the producer's decoding of `text`, which is this body's.
    fn encode(self, text: Cow<'_, str>) -> Vec<u8> {
        let encoded = self.encode_unless_utf8(&text);
        encoded.unwrap_or_else(|| text.into_owned().into_bytes())
    }

    /// `text`, which is this body's, in the character set that it was sent in, if that is not UTF-8.
    pub fn encode_unless_utf8(self, text: &str) -> Option<Vec<u8>> {
        // The length shows that it was UTF-8, whatever it is declared to be.
        if self.stored.content_length() == Some(text.len() as u64) {
            return None;
        }
        let encoded = charset::encode(text, self.stored.charset(text.as_bytes())?)?;
        (encoded != text.as_bytes()).then_some(encoded)
    }

    /// Undoes chunking and compression.
    pub fn decode(self) -> Decoded<'a> {
        if let Value::Redacted(mark) = self.stored.value
            && let Some(remainder) = mark.remainder
        {
            return Decoded::from_remainder(remainder);
        }
        let content = self.content();
        let Content::Bytes(stored_bytes) = content else {
            return Decoded::plain(content);
        };

        let unwrapped = self.stored.undo_codings(&stored_bytes);
        // After a problem, what follows the chunks may be the malformed rest of the body.
        let trailers = match unwrapped.problem {
            None => unwrapped.trailers,
            Some(_) => Vec::new(),
        };
        let codings = unwrapped.codings;
        let problem = unwrapped.problem;
        let bytes = match unwrapped.bytes {
            Cow::Owned(decoded_bytes) => Cow::Owned(decoded_bytes),
            // Nothing was undone, so the stored bytes are handed on without a copy.
            Cow::Borrowed(_) => stored_bytes,
        };
        Decoded {
            content: Content::Bytes(bytes),
            codings,
            problem,
            trailers: Trailers::Block(trailers),
        }
    }
}
