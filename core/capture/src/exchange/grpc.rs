//! How a gRPC call ended, which its HTTP status does not say: that is 200 either way.
//!
//! An exchange goes in, and the `grpc-status` of a failure comes out. The body is never decoded if
//! the headers or the trailers have the status.

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::Exchange;
use super::body::{Body, Trailers};
use super::fields::Fields;
use crate::layers::{Framing, field_lines, grpc};

const STATUS_FIELD: &str = "grpc-status";
const STATUS_OK: u64 = 0;

impl Exchange<'_> {
    /// The `grpc-status` of a gRPC call that failed, from the response's headers, its trailers or
    /// its body.
    pub fn grpc_failure(&self) -> Option<u64> {
        let response = self.response.as_ref()?;
        let framing = Framing::from_media_type(&response.body.mime_type()?)?;
        let status = status_in_fields(response.headers)
            .or_else(|| status_in_fields(response.trailers))
            .or_else(|| status_in_body(response.body, framing))?;
        (status != STATUS_OK).then_some(status)
    }
}

/// The first status among `fields` that is a number.
fn status_in_fields(fields: Fields<'_>) -> Option<u64> {
    fields
        .named(STATUS_FIELD)
        .find_map(|field| field.value?.parse().ok())
}

/// The status in the trailers that a body carries, after its chunks or in its last frame.
fn status_in_body(body: Body<'_>, framing: Framing) -> Option<u64> {
    match body.decode().trailers {
        Trailers::Apart { fields, .. } => status_in_fields(fields),
        Trailers::Block(after_chunks) => {
            status_in_lines(&after_chunks).or_else(|| status_in_trailers_frame(body, framing))
        }
    }
}

/// The status in the frame with which gRPC-web ends a body.
fn status_in_trailers_frame(body: Body<'_>, framing: Framing) -> Option<u64> {
    let mut bytes = body.bytes()?;
    if framing == Framing::GrpcWebText {
        bytes = Cow::Owned(grpc::decode_text(&bytes).bytes);
    }
    let mut frames = grpc::frames(&bytes, Framing::GrpcWeb).flatten();
    let frame = frames.find(|frame| frame.is_trailers())?;

    let encoding = body.stored.grpc_encoding();
    let mut budget = limits::RENDERED_BYTES;
    let lines = frame.content(encoding.as_deref(), &mut budget).ok()?;
    status_in_lines(&lines)
}

/// The status in a block of `name: value` lines.
fn status_in_lines(block: &[u8]) -> Option<u64> {
    let mut fields = field_lines(block).flatten();
    let (_, value) = fields.find(|(name, _)| name.eq_ignore_ascii_case(STATUS_FIELD.as_bytes()))?;
    str::from_utf8(value).ok()?.parse().ok()
}
