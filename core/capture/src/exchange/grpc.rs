//! How a gRPC call ended. Its HTTP status is 200 either way.

use afterwire_base::limits;

use super::{Exchange, Fields, Trailers};
use crate::layers::{Framing, field_lines, grpc};

const STATUS: &str = "grpc-status";

impl Exchange<'_> {
    /// The `grpc-status` of a call that failed, from its headers, its trailers or its body's last frame.
    pub fn grpc_failure(&self) -> Option<u64> {
        let response = self.response.as_ref()?;
        let framing = Framing::of_transport(&response.body.mime_type()?)?;
        let in_fields =
            |fields: Fields<'_>| fields.named(STATUS).find_map(|own| own.value?.parse().ok());
        let in_block = |block: &[u8]| {
            let (_, value) = field_lines(block)
                .flatten()
                .find(|(name, _)| name.eq_ignore_ascii_case(STATUS.as_bytes()))?;
            str::from_utf8(value).ok()?.parse().ok()
        };
        let in_frame = || {
            let bytes = response.body.bytes()?;
            let bytes = if framing == Framing::GrpcWebText {
                grpc::decode_text(&bytes).bytes.into()
            } else {
                bytes
            };
            let last = grpc::frames(&bytes, Framing::GrpcWeb)
                .flatten()
                .find(|own| own.is_trailers())?;
            let mut budget = limits::RENDERED_BYTES;
            in_block(
                &last
                    .content(response.body.stored.grpc_encoding().as_deref(), &mut budget)
                    .ok()?,
            )
        };
        let in_body = || match response.body.decode().trailers {
            Trailers::Apart { fields, .. } => in_fields(fields),
            Trailers::Block(block) => in_block(&block).or_else(in_frame),
        };
        in_fields(response.headers)
            .or_else(|| in_fields(response.trailers))
            .or_else(in_body)
            .filter(|&own| own != 0)
    }
}
