//! The three versions of HTTP. Each reads its own framing, and fills in the same [`Call`].

mod call;
mod hpack;
pub(super) mod http1;
pub(super) mod http2;
mod http3;
mod streams;

pub(super) use call::Call;
pub(super) use http1::Http1;
pub(super) use http2::Http2;
pub(super) use http3::Http3;
