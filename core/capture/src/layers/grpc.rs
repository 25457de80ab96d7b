//! Splits a gRPC body into frames.
//!
//! Frames borrow from the body and keep their offset in it. A malformed tail ends the iteration with a problem;
//! the frames before it stay valid.

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Partial, Problem, compression};

/// How a body holds protobuf messages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Framing {
    /// It is one message.
    Raw,
    /// Each has a flag byte and a length before it.
    Grpc,
    /// Likewise, and a last frame may hold trailers.
    GrpcWeb,
    /// Likewise, in base64.
    GrpcWebText,
}

impl Framing {
    /// The gRPC transport that a media type names, whatever its messages are encoded in.
    #[inline]
    pub fn of_transport(media_type: &str) -> Option<Self> {
        let rest = strip_prefix_ignoring_case(media_type.trim_ascii_start(), "application/grpc")?;
        Some(match strip_prefix_ignoring_case(rest, "-web") {
            Some(rest) if strip_prefix_ignoring_case(rest, "-text").is_some() => Self::GrpcWebText,
            Some(_) => Self::GrpcWeb,
            None => Self::Grpc,
        })
    }
}

#[inline]
fn strip_prefix_ignoring_case<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

const COMPRESSED: u8 = 0x01;
const TRAILERS: u8 = 0x80;

#[derive(Clone, Copy)]
pub struct Frame<'b> {
    pub flags: u8,
    pub offset: usize,
    pub payload_offset: usize,
    pub payload: &'b [u8],
}

impl<'b> Frame<'b> {
    pub fn is_compressed(self) -> bool {
        self.flags & COMPRESSED != 0
    }

    pub fn is_trailers(self) -> bool {
        self.flags & TRAILERS != 0
    }

    /// The payload, inflated by the body's `grpc-encoding` if need be, which is taken out of `budget`.
    pub fn content(
        self,
        encoding: Option<&str>,
        budget: &mut usize,
    ) -> Result<Cow<'b, [u8]>, Problem> {
        if !self.is_compressed() {
            return Ok(self.payload.into());
        }
        let encoding = encoding.ok_or(Problem::new(
            "a compressed frame with no known grpc-encoding",
            self.offset,
        ))?;
        let Partial { bytes, problem } = compression::inflate(encoding, self.payload, *budget);
        *budget = budget.saturating_sub(bytes.len());
        problem.map_or(Ok(bytes.into()), |problem| {
            Err(Problem {
                offset: self.payload_offset + problem.offset,
                ..problem
            })
        })
    }
}

/// The frames of a body whose base64, if it had any, is undone.
pub fn frames(body: &[u8], framing: Framing) -> impl Iterator<Item = Result<Frame<'_>, Problem>> {
    let (mut next, mut has_ended) = (Some(0), false);
    core::iter::from_fn(move || {
        let offset = next.take()?;
        if framing == Framing::Raw {
            return Some(Ok(Frame {
                flags: 0,
                offset,
                payload_offset: offset,
                payload: body,
            }));
        }
        let frame = (offset < body.len()).then(|| match has_ended {
            true => Err("bytes after the trailer frame"),
            false => frame_at(
                body,
                offset,
                if framing == Framing::Grpc {
                    COMPRESSED
                } else {
                    COMPRESSED | TRAILERS
                },
            ),
        })?;
        if let Ok(frame) = frame {
            (next, has_ended) = (
                Some(frame.payload_offset + frame.payload.len()),
                frame.is_trailers(),
            );
        }
        Some(frame.map_err(|reason| Problem::new(reason, offset)))
    })
}

fn frame_at(body: &[u8], offset: usize, allowed_flags: u8) -> Result<Frame<'_>, &'static str> {
    let (&[flags, a, b, c, d], rest) = body[offset..]
        .split_first_chunk()
        .ok_or("a frame header that is cut short")?;
    if flags & !allowed_flags != 0 {
        return Err("frame flags that this framing does not have");
    }
    let payload = rest
        .get(..u32::from_be_bytes([a, b, c, d]) as usize)
        .ok_or("a frame that is cut short")?;
    Ok(Frame {
        flags,
        offset,
        payload_offset: offset + 5,
        payload,
    })
}

/// A frame that is not compressed.
pub fn frame(is_trailers: bool, payload: &[u8]) -> Vec<u8> {
    [
        &[if is_trailers { TRAILERS } else { 0 }],
        &(payload.len() as u32).to_be_bytes()[..],
        payload,
    ]
    .concat()
}

/// Undoes the base64 of `grpc-web-text`, in which each flush is padded by itself.
pub fn decode_text(text: &[u8]) -> Partial {
    let (mut decoded, mut at) = (Partial::default(), 0);
    while let Some(start) = text[at..]
        .iter()
        .position(|byte| !byte.is_ascii_whitespace())
        .map(|blank| at + blank)
    {
        let digits = text[start..]
            .iter()
            .take_while(|&&byte| is_base64_digit(byte))
            .count();
        at = text.len().min(start + digits.next_multiple_of(4).max(1));
        if base64_simd::STANDARD
            .decode_append(&text[start..at], &mut decoded.bytes)
            .is_err()
        {
            let whole = digits / 4 * 4;
            let _ = base64_simd::STANDARD
                .decode_append(&text[start..start + whole], &mut decoded.bytes);
            decoded.problem = Some(Problem::new("malformed base64", start + whole));
            break;
        }
    }
    decoded
}

/// Whatever a determined reader could get out of malformed base64, at each of the four alignments.
pub(crate) fn salvage_text(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let digits: Vec<_> = text
        .iter()
        .copied()
        .filter(|&byte| is_base64_digit(byte))
        .collect();
    (0..4).filter_map(move |skipped| {
        let digits = digits.get(skipped..)?;
        base64_simd::forgiving_decode_to_vec(
            &digits[..digits.len() - usize::from(digits.len() % 4 == 1)],
        )
        .ok()
    })
}

fn is_base64_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}
