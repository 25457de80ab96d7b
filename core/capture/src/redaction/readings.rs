//! Works out every way in which a tool might read the bytes of a gRPC or Connect body.
//!
//! A body goes in, and its distinct readings come out, so that the gate searches each once. A media
//! type is not trusted to tell binary frames from base64: gRPC-web is sent both ways under both names.

use afterwire_base::prelude::*;

use super::trailers;
use crate::layers::{Framing, charset, frames_from_text, grpc};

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
    /// Likewise, as the envelopes of Connect.
    Envelopes,
    /// Not at all. It is a stretch out of damaged base64, or the end of a text whose decoding has
    /// garbled the frames' lengths.
    Fragment,
    /// Not at all, and any trailers are in JSON.
    JsonFragment,
    /// Not at all, and its trailers have a coding that can no longer be undone.
    Unreadable,
}

/// What the media types of a body say of its framing. A HAR's `mimeType`, the headers and the caller
/// may disagree, so all of them count.
#[derive(Clone, Copy, Default)]
pub(super) struct Framings {
    /// Whether any names Connect, or gRPC of some kind.
    pub has_frames: bool,
    /// Whether any names gRPC-web, which has its trailers in the body.
    is_web: bool,
    /// Whether any names a Connect stream, which has them there too.
    is_connect: bool,
    /// Whether any names gRPC-web in base64.
    is_base64: bool,
}

impl Framings {
    #[inline]
    pub fn add(&mut self, framing: Framing) {
        self.has_frames |= framing != Framing::Raw;
        self.is_web |= matches!(framing, Framing::GrpcWeb | Framing::GrpcWebText);
        self.is_base64 |= framing == Framing::GrpcWebText;
        self.is_connect |= framing == Framing::Connect;
    }

    /// Whether the body may have its trailers in it. Plain gRPC has those of HTTP.
    pub fn may_have_trailers(self) -> bool {
        self.is_web || self.is_connect
    }

    /// The shape of bytes that start with a frame.
    fn framed(self) -> Shape {
        if self.is_connect && !self.is_web {
            Shape::Envelopes
        } else {
            Shape::Frames
        }
    }

    /// The readings of a body whose bytes the capture has.
    pub fn readings_of_bytes(self, bytes: &[u8]) -> Vec<Reading<'_>> {
        if !self.has_frames || bytes.is_empty() {
            return Vec::new();
        }
        let mut readings = vec![Reading::new(bytes, self.framed())];
        if self.may_have_trailers() {
            self.add_base64_readings(bytes, &mut readings);
        }
        readings
    }

    /// The readings of a body that the producer has decoded to text. Base64 survives that, and so
    /// do frames if each byte became one character. Other frames do not.
    pub fn readings_of_text(self, text: &str) -> Vec<Reading<'_>> {
        let mut readings = Vec::new();
        if self.is_connect {
            readings.extend(self.connect_readings_of_text(text));
        }
        if self.is_web {
            readings.extend(self.web_readings_of_text(text));
        }
        readings
    }

    /// Envelopes of JSON can be found again in any text, unless it is cut or they are compressed.
    fn connect_readings_of_text(self, text: &str) -> Vec<Reading<'_>> {
        if let Some(bytes) = frames_from_text(text, Framing::Connect).next() {
            return vec![Reading::new(bytes, Shape::Envelopes)];
        }
        let mut readings = vec![Reading::new(text.as_bytes(), Shape::JsonFragment)];
        if !trailers::starts_with_frame(text) {
            readings.extend(self.readings_of_bytes(text.as_bytes()));
        }
        readings
    }

    fn web_readings_of_text(self, text: &str) -> Vec<Reading<'_>> {
        let likely_trailers = trailers::guess_in_text(text).as_bytes();
        let mut readings = vec![Reading::new(likely_trailers, Shape::Fragment)];
        if self.is_base64 || !trailers::starts_with_frame(text) {
            readings.extend(self.readings_of_bytes(text.as_bytes()));
        } else if let Some(bytes) = charset::narrow(text)
            && grpc::frames(&bytes, Framing::GrpcWeb).all(|frame| frame.is_ok())
        {
            readings.push(Reading::new(bytes, Shape::Frames));
        } else if trailers::ends_in_coded_trailers(text) {
            readings.push(Reading::new(text.as_bytes(), Shape::Unreadable));
        }
        readings
    }

    /// Adds what `bytes` stand for as base64. Frames start with a byte that is no digit of base64,
    /// and so add nothing.
    fn add_base64_readings(self, bytes: &[u8], readings: &mut Vec<Reading<'_>>) {
        let decoded = grpc::decode_text(bytes);
        // A body that is base64 by its protocol may be wrapped in it once more.
        let mut layer = decoded.bytes;
        while !layer.is_empty() {
            let inner_layer = grpc::decode_text(&layer).bytes;
            readings.push(Reading::new(layer, self.framed()));
            layer = inner_layer;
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
