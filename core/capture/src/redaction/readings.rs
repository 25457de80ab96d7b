//! Works out every way in which a tool might read the bytes of a gRPC body.
//!
//! A body goes in, and its distinct readings come out, so that the gate searches each once. A media
//! type is not trusted to tell binary frames from base64: gRPC-web is sent both ways under both names.

use afterwire_base::prelude::*;

use super::trailers;
use crate::layers::{Framing, charset, grpc};

/// One way to read a body.
pub(super) struct Reading<'b> {
    pub bytes: Cow<'b, [u8]>,
    pub shape: Shape,
}

/// How far the frames in a [`Reading`] can be followed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// From the first byte, until one is malformed.
    Frames,
    /// Not at all. It is a stretch out of damaged base64, or the end of a text whose decoding has
    /// garbled the frames' lengths.
    Fragment,
}

/// What the media types of a body say of its framing. A HAR's `mimeType`, the headers and the caller
/// may disagree, so all of them count.
#[derive(Clone, Copy, Default)]
pub(super) struct Framings {
    /// Whether any names gRPC of some kind.
    pub has_frames: bool,
    /// Whether any names gRPC-web, which has its trailers in the body.
    pub is_web: bool,
    /// Whether any names gRPC-web in base64.
    is_base64: bool,
}

impl Framings {
    #[inline]
    pub fn add(&mut self, framing: Framing) {
        self.has_frames |= framing != Framing::Raw;
        self.is_web |= matches!(framing, Framing::GrpcWeb | Framing::GrpcWebText);
        self.is_base64 |= framing == Framing::GrpcWebText;
    }

    /// The readings of a body whose bytes the capture has.
    pub fn readings_of_bytes(self, bytes: &[u8]) -> Vec<Reading<'_>> {
        if !self.has_frames || bytes.is_empty() {
            return Vec::new();
        }
        let mut readings = vec![Reading::new(bytes, Shape::Frames)];
        if self.is_web {
            self.add_base64_readings(bytes, &mut readings);
        }
        readings
    }

    /// The readings of a body that the producer has decoded to text. Base64 survives that, and so
    /// do frames if each byte became one character. Other frames do not.
    pub fn readings_of_text(self, text: &str) -> Vec<Reading<'_>> {
        if !self.is_web {
            return Vec::new();
        }
        let likely_trailers = trailers::guess_in_text(text).as_bytes();
        let mut readings = vec![Reading::new(likely_trailers, Shape::Fragment)];
        if self.is_base64 || !trailers::starts_with_frame(text) {
            readings.extend(self.readings_of_bytes(text.as_bytes()));
        } else if let Some(bytes) = charset::narrow(text)
            && grpc::frames(&bytes, Framing::GrpcWeb).all(|frame| frame.is_ok())
        {
            readings.push(Reading::new(bytes, Shape::Frames));
        }
        readings
    }

    /// Adds what `bytes` stand for as base64. Frames start with a byte that is no digit of base64,
    /// and so add nothing.
    fn add_base64_readings(self, bytes: &[u8], readings: &mut Vec<Reading<'_>>) {
        let decoded = grpc::decode_text(bytes);
        if !decoded.bytes.is_empty() {
            readings.push(Reading::new(decoded.bytes, Shape::Frames));
        }
        if self.is_base64 && decoded.problem.is_some() {
            for salvaged in grpc::salvage_text(bytes) {
                readings.push(Reading::new(salvaged, Shape::Fragment));
            }
        }
    }
}

impl<'b> Reading<'b> {
    fn new(bytes: impl Into<Cow<'b, [u8]>>, shape: Shape) -> Self {
        Self {
            bytes: bytes.into(),
            shape,
        }
    }
}
