//! The layers that bodies are wrapped in: chunks, compression, base64, gRPC and WebSocket frames, character sets.
//!
//! Each takes bytes and gives bytes, or a [`Problem`] with its offset. The gate looks through the same layers
//! that views later take off, so nothing can come out of one that the gate has not seen.
//!
//! Invariant: a declared length is never trusted enough to allocate from, and inflation stops at a limit.

pub mod charset;
pub(crate) mod chunked;
pub mod compression;
pub mod fields;
pub mod grpc;
mod media_type;
mod stored;
pub mod websocket;

use afterwire_base::prelude::*;
pub use grpc::Framing;
pub use media_type::{MediaType, is_token};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(crate) use stored::Unwrapped;
pub use stored::{Storage, Stored};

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

impl core::fmt::Display for Problem {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{} at byte {}", self.reason, self.offset)
    }
}

/// What came out of a layer: all of it, or what came before a problem.
#[derive(Default)]
pub struct Partial {
    pub bytes: Vec<u8>,
    pub problem: Option<Problem>,
}

/// The name and the value of each line of an HTTP field block, or the whole line if it has no colon.
pub fn field_lines(block: &[u8]) -> impl Iterator<Item = Result<(&[u8], &[u8]), &[u8]>> {
    block
        .split(|byte| b"\r\n".contains(byte))
        .filter(|line| !line.trim_ascii().is_empty())
        .map(|line| {
            let colon = memchr::memchr(b':', &line[1..])
                .filter(|_| !line[0].is_ascii_whitespace())
                .ok_or(line)?
                + 1;
            Ok((&line[..colon], line[colon + 1..].trim_ascii()))
        })
}
