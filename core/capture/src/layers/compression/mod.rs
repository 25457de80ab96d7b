//! gzip, deflate, brotli and zstd, within a limit.
//!
//! Compressed bytes go in, and as much as can be inflated comes out. Inflation always stops near
//! the caller's limit, so a small body can never fill the memory. Of data that inflates past the
//! limit, only the first few mebibytes are ever held.

#[cfg(feature = "std")]
mod codecs;
#[cfg(not(feature = "std"))]
#[path = "no_codecs.rs"]
mod codecs;
#[cfg(feature = "std")]
pub(crate) mod measure;

use afterwire_base::prelude::*;

use super::{Partial, Problem};

const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";
const ZSTD_SIGNATURE: &[u8] = b"\x28\xb5\x2f\xfd";

/// The end of the empty block that closes each deflated WebSocket message. The sender leaves these
/// bytes off, and the receiver puts them back (RFC 7692, section 7.2).
const MESSAGE_ENDING: &[u8] = b"\0\0\xff\xff";

/// The reason of the problem for data that inflates past the limit.
const TOO_LARGE: &str = "inflation stopped at its limit of 32 MiB";

/// Why a codec could not read all of its input.
#[cfg_attr(not(feature = "std"), expect(dead_code, reason = "there is no codec"))]
enum Failure {
    Unsupported,
    Corrupt,
    TooLarge,
}

/// Inflates `bytes`, which are in the coding of that lower-case name. More than `limit` bytes of
/// output are a problem.
pub(crate) fn inflate(coding: &str, bytes: &[u8], limit: usize) -> Partial {
    let mut unread = bytes;
    let mut output = Vec::new();
    let result = codecs::inflate(coding, &mut unread, &mut output, limit as u64);

    let offset = bytes.len() - unread.len();
    let problem = match result {
        Err(Failure::Unsupported) => Some(Problem::new("a coding that is not supported", 0)),
        Err(Failure::TooLarge) => Some(Problem::new(TOO_LARGE, offset)),
        Err(Failure::Corrupt) => {
            let reason = format!("the {coding} data is corrupt or cut short");
            Some(Problem::new(reason, offset))
        }
        Ok(()) => None,
    };
    Partial {
        bytes: output,
        problem,
    }
}

/// Like [`inflate`], for one of several parts that share a `budget`. A part that is too large uses
/// all of it up, so that a thousand such parts cost no more than one.
pub(crate) fn inflate_within(coding: &str, bytes: &[u8], budget: &mut usize) -> Partial {
    let inflated = inflate(coding, bytes, *budget);
    if inflated.problem.as_ref().is_some_and(is_too_large) {
        *budget = 0;
    } else {
        *budget -= inflated.bytes.len();
    }
    inflated
}

/// Whether `bytes` are plainly in that coding: they start with its signature or, if it has none,
/// their start inflates.
pub(super) fn looks_like(coding: &str, bytes: &[u8]) -> bool {
    const TRIAL_BYTES: usize = 64 * 1024;
    match coding {
        "gzip" | "x-gzip" => bytes.starts_with(GZIP_SIGNATURE),
        "zstd" => bytes.starts_with(ZSTD_SIGNATURE),
        _ => {
            let trial = inflate(coding, bytes, TRIAL_BYTES);
            !trial.bytes.is_empty() && trial.problem.as_ref().is_none_or(is_too_large)
        }
    }
}

/// The length that gzip data gives in its last four bytes, unless the data is too short to hold that
/// much. It is not checked against the data.
pub(super) fn stated_gzip_length(bytes: &[u8]) -> Option<u64> {
    /// No deflate data grows by more.
    const LARGEST_RATIO: u64 = 1032;
    let ending = bytes.strip_prefix(GZIP_SIGNATURE)?.last_chunk()?;
    let length = u64::from(u32::from_le_bytes(*ending));
    (length <= bytes.len() as u64 * LARGEST_RATIO).then_some(length)
}

/// Whether inflation stopped at its limit. The data may then be sound, and hold more than was seen.
pub(crate) fn is_too_large(problem: &Problem) -> bool {
    problem.reason == TOO_LARGE
}

/// Inflates the messages of one direction of a WebSocket. They share a deflate stream, so a message
/// may refer to those before it, and they must be given in order.
#[derive(Default)]
pub(super) struct MessageInflater {
    stream: codecs::DeflateStream,
}

impl MessageInflater {
    /// Inflates the next message to at most `limit` bytes, or says why it cannot.
    pub fn inflate(&mut self, message: &[u8], limit: usize) -> Result<Vec<u8>, &'static str> {
        let input = [message, MESSAGE_ENDING].concat();
        match self.stream.inflate(&input, limit) {
            Ok(inflated) => Ok(inflated),
            Err(Failure::TooLarge) => Err(TOO_LARGE),
            Err(Failure::Corrupt | Failure::Unsupported) => Err("a deflated message is corrupt"),
        }
    }
}
