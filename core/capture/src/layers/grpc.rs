//! Splits a gRPC body into frames, and a Connect stream into its envelopes, which are the same.
//!
//! A frame is a flag byte, a 32-bit big-endian length, and a payload of that length. The payload is
//! a message or, in the last frame of gRPC-web and of Connect, the trailers.
//!
//! Frames borrow from the body and keep their offset in it. A malformed tail ends the iteration
//! with a problem; the frames before it stay valid.

use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use base64_simd::STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::connect::EndOfStream;
use super::{Partial, Problem, compression};

/// The flag of a frame whose payload is compressed.
pub(crate) const COMPRESSED: u8 = 0x01;
/// The flag of a gRPC-web frame whose payload is the trailers.
pub const TRAILERS: u8 = 0x80;
/// The flag of the envelope that ends a Connect stream. Its payload has the trailers, in JSON.
pub const END_OF_STREAM: u8 = 0x02;
/// The flag byte and the length.
pub(crate) const HEADER_BYTES: usize = 5;

/// Base64 comes in groups of this many digits.
const BASE64_GROUP: usize = 4;

/// How a body holds protobuf messages.
// These are the framings that a caller can choose. The type is released, and so cannot grow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "Framing")]
pub enum ChosenFraming {
    /// It is one message.
    Raw,
    /// Each has a flag byte and a length before it.
    Grpc,
    /// Likewise, and a last frame may hold trailers.
    GrpcWeb,
    /// Likewise, in base64.
    GrpcWebText,
}

/// How a body holds its messages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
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
    /// As in gRPC, and a response's last frame is an [`EndOfStream`].
    Connect,
}

impl From<ChosenFraming> for Framing {
    fn from(chosen: ChosenFraming) -> Self {
        match chosen {
            ChosenFraming::Raw => Self::Raw,
            ChosenFraming::Grpc => Self::Grpc,
            ChosenFraming::GrpcWeb => Self::GrpcWeb,
            ChosenFraming::GrpcWebText => Self::GrpcWebText,
        }
    }
}

impl Framing {
    /// The framing in which to look for a last frame of trailers, once any base64 is undone. Plain
    /// gRPC should have none, but may be gRPC-web under the wrong type.
    pub fn with_trailers(self) -> Self {
        match self {
            Self::Grpc | Self::GrpcWeb | Self::GrpcWebText => Self::GrpcWeb,
            Self::Raw | Self::Connect => self,
        }
    }

    /// The transport that a media type names, whatever its messages are encoded in:
    /// `application/grpc-web+json` gives [`Framing::GrpcWeb`]. It is never [`Framing::Raw`].
    #[inline]
    pub fn from_media_type(media_type: &str) -> Option<Self> {
        let media_type = media_type.trim_ascii_start();
        let subtype = strip_prefix_ignoring_case(media_type, "application/")?;
        if strip_prefix_ignoring_case(subtype, "connect+").is_some() {
            return Some(Self::Connect);
        }
        let after_grpc = strip_prefix_ignoring_case(subtype, "grpc")?;
        let Some(after_web) = strip_prefix_ignoring_case(after_grpc, "-web") else {
            return Some(Self::Grpc);
        };
        match strip_prefix_ignoring_case(after_web, "-text") {
            Some(_) => Some(Self::GrpcWebText),
            None => Some(Self::GrpcWeb),
        }
    }
}

#[inline]
fn strip_prefix_ignoring_case<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// One frame of a body.
#[derive(Clone, Copy)]
pub struct Frame<'b> {
    /// The flag byte.
    pub flags: u8,
    /// Where in the body the frame starts.
    pub offset: usize,
    /// Where in the body the payload starts.
    pub payload_offset: usize,
    /// The payload as it was sent, which may be compressed.
    pub payload: &'b [u8],
}

impl<'b> Frame<'b> {
    /// Reads the frame at `offset`, or says what is wrong with it.
    fn parse(body: &'b [u8], offset: usize, allowed_flags: u8) -> Result<Self, &'static str> {
        let Some((header, after_header)) = body[offset..].split_first_chunk::<HEADER_BYTES>()
        else {
            return Err("a frame header that is cut short");
        };
        let [flags, length @ ..] = *header;
        if flags & !allowed_flags != 0 {
            return Err("frame flags that this framing does not have");
        }
        let length = u32::from_be_bytes(length) as usize;
        let Some(payload) = after_header.get(..length) else {
            return Err("a frame that is cut short");
        };
        Ok(Self {
            flags,
            offset,
            payload_offset: offset + HEADER_BYTES,
            payload,
        })
    }

    /// Whether the payload is compressed with the body's `grpc-encoding`.
    pub fn is_compressed(self) -> bool {
        self.flags & COMPRESSED != 0
    }

    /// Whether the payload is trailer fields, and not a message.
    pub fn is_trailers(self) -> bool {
        self.flags & (TRAILERS | END_OF_STREAM) != 0
    }

    /// Whether it ends a Connect stream, and so has its trailers in JSON.
    pub fn is_end_of_stream(self) -> bool {
        self.flags & END_OF_STREAM != 0
    }

    /// The `name: value` lines in `content`, which is that of this frame of trailers.
    pub fn trailer_lines(self, content: &[u8]) -> Result<Cow<'_, [u8]>, Problem> {
        if !self.is_end_of_stream() {
            return Ok(content.into());
        }
        match EndOfStream::parse(content, &Arena::new()) {
            Some(end) => Ok(end.trailer_lines().into_bytes().into()),
            None => Err(Problem::new(
                "an end of the stream that is no JSON object",
                self.offset,
            )),
        }
    }

    /// The offset in the body just after the frame.
    pub(crate) fn end(self) -> usize {
        self.payload_offset + self.payload.len()
    }

    /// The payload, inflated if it is compressed. `encoding` is the body's `grpc-encoding`.
    ///
    /// `budget` is how many bytes may still be inflated, and is reduced by as many as were.
    pub fn content(
        self,
        encoding: Option<&str>,
        budget: &mut usize,
    ) -> Result<Cow<'b, [u8]>, Problem> {
        if !self.is_compressed() {
            return Ok(self.payload.into());
        }
        let Some(encoding) = encoding else {
            let reason = "a compressed frame with no known grpc-encoding";
            return Err(Problem::new(reason, self.offset));
        };

        let inflated = compression::inflate_within(encoding, self.payload, budget);
        match inflated.problem {
            None => Ok(inflated.bytes.into()),
            Some(problem) => {
                let offset_in_body = self.payload_offset + problem.offset;
                Err(Problem::new(problem.reason, offset_in_body))
            }
        }
    }
}

/// The frames of a body whose base64, if it had any, is undone. A raw body counts as one frame.
pub fn frames(body: &[u8], framing: Framing) -> impl Iterator<Item = Result<Frame<'_>, Problem>> {
    Frames {
        body,
        framing,
        next_offset: Some(0),
        has_seen_trailers: false,
    }
}

/// The iterator over a body's frames.
struct Frames<'b> {
    body: &'b [u8],
    framing: Framing,
    /// `None` once the body has ended, or had a problem.
    next_offset: Option<usize>,
    has_seen_trailers: bool,
}

impl<'b> Iterator for Frames<'b> {
    type Item = Result<Frame<'b>, Problem>;

    fn next(&mut self) -> Option<Self::Item> {
        let offset = self.next_offset.take()?;
        let allowed_flags = match self.framing {
            Framing::Raw => {
                return Some(Ok(Frame {
                    flags: 0,
                    offset,
                    payload_offset: offset,
                    payload: self.body,
                }));
            }
            Framing::Grpc => COMPRESSED,
            Framing::GrpcWeb | Framing::GrpcWebText => COMPRESSED | TRAILERS,
            Framing::Connect => COMPRESSED | END_OF_STREAM,
        };
        if offset >= self.body.len() {
            return None;
        }
        if self.has_seen_trailers {
            return Some(Err(Problem::new("bytes after the trailer frame", offset)));
        }

        match Frame::parse(self.body, offset, allowed_flags) {
            Ok(frame) => {
                self.next_offset = Some(frame.end());
                self.has_seen_trailers = frame.is_trailers();
                Some(Ok(frame))
            }
            Err(reason) => Some(Err(Problem::new(reason, offset))),
        }
    }
}

/// The bytes of a frame around `payload`, which is not compressed whatever `flags` say.
pub fn encode_frame(flags: u8, payload: &[u8]) -> Vec<u8> {
    let flags = flags & !COMPRESSED;
    let length = (payload.len() as u32).to_be_bytes();
    [&[flags], &length[..], payload].concat()
}

/// Undoes the base64 of `grpc-web-text`.
///
/// A server pads what it has each time that it flushes, so the text is a series of base64 segments:
/// `AA==AQ==` is the bytes 0 and 1.
pub fn decode_text(text: &[u8]) -> Partial {
    let mut decoded = Partial::default();
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        let digits = rest.iter().take_while(|&&byte| is_base64_digit(byte));
        let digit_count = digits.count();
        // A segment takes in its padding. With no digit it is one stray byte, which then fails.
        let segment_length = digit_count.next_multiple_of(BASE64_GROUP).max(1);
        let (segment, after_segment) = rest.split_at(segment_length.min(rest.len()));

        if STANDARD.decode_append(segment, &mut decoded.bytes).is_err() {
            // The whole groups before the fault have only digits, so they always decode.
            let whole_groups = &rest[..digit_count - digit_count % BASE64_GROUP];
            let _ = STANDARD.decode_append(whole_groups, &mut decoded.bytes);
            let offset = text.len() - rest.len() + whole_groups.len();
            decoded.problem = Some(Problem::new("malformed base64", offset));
            break;
        }
        rest = after_segment.trim_ascii_start();
    }
    decoded
}

/// Whatever a determined reader could get out of malformed base64: its digits alone, decoded at
/// each of the four places where a group could start.
pub(crate) fn salvage_text(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let all_digits: Vec<_> = text
        .iter()
        .copied()
        .filter(|&byte| is_base64_digit(byte))
        .collect();
    (0..BASE64_GROUP).filter_map(move |skipped| {
        let mut digits = all_digits.get(skipped..)?;
        // A last group of one digit is less than a byte, and would fail the decoding.
        if digits.len() % BASE64_GROUP == 1 {
            digits = &digits[..digits.len() - 1];
        }
        base64_simd::forgiving_decode_to_vec(digits).ok()
    })
}

fn is_base64_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}
