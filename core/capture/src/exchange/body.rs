//! A message's body: what the capture has of it, and what that is once its codings are undone.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Redacted, Value};

use super::{Fields, Side, nonempty};
use crate::layers::{Problem, Stored, Unwrapped};

/// A body as the capture stores it.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub stored: Stored<'a>,
    pub(super) side: Side,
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

/// Trailer fields that a body carried.
pub enum Trailers<'a> {
    /// The bytes after its chunks, if it had any. Those of a gRPC-web body are still a frame of the content.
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
    /// Where it is in the record.
    pub fn pointer(self) -> String {
        format!("/{}/{}", self.side.name(), self.stored.path.join("/"))
    }

    /// Whether it is the request's or the response's.
    pub fn side(self) -> Side {
        self.side
    }

    /// The media type with its parameters. One that a HAR notes and that is excluded stays unknown, whatever the
    /// headers say.
    pub fn mime_type(self) -> Option<Cow<'a, str>> {
        let noted = self.stored.noted_type();
        nonempty(noted).or_else(|| {
            nonempty(self.stored.header("content-type").next()?).filter(|_| !noted.is_redacted())
        })
    }

    /// What there is of it, as stored.
    pub fn content(self) -> Content<'a> {
        match (self.stored.value, self.stored.bytes()) {
            (Value::Redacted(_), _) => Content::Excluded,
            (_, Some(bytes)) => Content::Bytes(bytes),
            (Value::Text(text), _) if self.stored.is_opaque() => Content::Opaque(text.get()),
            (Value::Text(text), _) => Content::Text(text.get()),
            _ => Content::Unknown,
        }
    }

    /// Its length as stored, found without decoding it.
    pub fn byte_count(self) -> Option<u64> {
        let count = match self.stored.value {
            Value::Bytes(bytes) => bytes.len(),
            Value::Encoded(encoded) => encoded.byte_count(),
            Value::Text(text) if !self.stored.is_opaque() => text.len(),
            _ => return None,
        };
        Some(count as u64)
    }

    /// The fields of a form that a HAR lists in place of its text, or beside it. They establish no bytes.
    pub fn parameters(self) -> Fields<'a> {
        Fields(self.stored.holder.get("params"))
    }

    /// Its bytes without chunking and compression, if the capture has them.
    pub fn bytes(self) -> Option<Cow<'a, [u8]>> {
        let decoded = self.decode();
        match decoded.content {
            Content::Text(text) => Some(text.into_owned().into_bytes().into()),
            Content::Bytes(bytes) if decoded.problem.is_none() => Some(bytes),
            _ => None,
        }
    }

    /// Undoes chunking and compression.
    pub fn decode(self) -> Decoded<'a> {
        let plain = |content| Decoded {
            content,
            codings: Vec::new(),
            problem: None,
            trailers: Trailers::Block(Vec::new()),
        };
        if let Value::Redacted(Redacted {
            remainder: Some(remainder),
            ..
        }) = self.stored.value
        {
            let trailers = Trailers::Apart {
                fields: Fields(remainder.trailers),
                is_framed: remainder.is_framed,
            };
            return Decoded {
                trailers,
                ..plain(Content::Bytes(remainder.payload.into()))
            };
        }
        let stored = match self.content() {
            Content::Bytes(stored) => stored,
            content => return plain(content),
        };
        let Unwrapped {
            bytes,
            codings,
            problem,
            trailers,
            ..
        } = self.stored.unwrap(&stored);
        let trailers = Trailers::Block(if problem.is_none() {
            trailers
        } else {
            Vec::new()
        });
        let bytes = if let Cow::Owned(decoded) = bytes {
            decoded.into()
        } else {
            stored
        };
        Decoded {
            content: Content::Bytes(bytes),
            codings,
            problem,
            trailers,
        }
    }
}
