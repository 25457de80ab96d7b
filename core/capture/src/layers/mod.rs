//! The layers that bodies are wrapped in: chunks, compression, base64, gRPC and WebSocket frames,
//! and character sets.
//!
//! Each takes bytes and gives bytes, or a [`Problem`] with its offset. The gate looks through the
//! same layers that views later take off, so nothing can come out of one that the gate has not seen.
//!
//! Invariant: a declared length is never trusted enough to allocate from, and inflation stops at a
//! limit.

pub mod charset;
mod chunked;
pub(crate) mod compression;
pub mod connect;
pub mod event_stream;
pub mod fields;
mod garbled;
pub mod grpc;
pub mod markup;
mod media_type;
mod stored;
pub(crate) mod websocket;

use core::fmt;

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::fields::field_lines;
pub use self::garbled::frames_from_text;
pub use self::grpc::{ChosenFraming, Framing};
pub use self::media_type::{MediaType, is_token};
pub(crate) use self::stored::Storage;
pub use self::stored::StoredBody;

/// Why bytes could not be decoded.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// What is wrong.
    pub reason: Cow<'static, str>,
    /// Where, in the bytes that went into the layer.
    pub offset: usize,
}

impl Problem {
    /// A problem at `offset`.
    pub fn new(reason: impl Into<Cow<'static, str>>, offset: usize) -> Self {
        Self {
            reason: reason.into(),
            offset,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at byte {}", self.reason, self.offset)
    }
}

/// What came out of a layer: all of it, or what came before a problem.
#[derive(Default)]
pub struct Partial {
    /// The decoded bytes.
    pub bytes: Vec<u8>,
    /// Why decoding stopped early, if it did.
    pub problem: Option<Problem>,
}
