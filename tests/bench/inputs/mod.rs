//! Large synthetic captures. Each function returns the path of one.
//!
//! The same arguments give the same bytes, so each capture is made once and kept in a cache. Those whose readers'
//! memory is measured are written piece by piece, since a command's peak memory starts at that of this process.

mod files;
mod har;
mod other_formats;
mod visit;
mod websocket;

pub use files::{MIB, cached, cached_or_written, read_json, repository};
pub use har::{
    Mix, har_with_distinct_paths, har_with_large_body, har_with_protobuf, har_with_small_calls,
    repetitive_har, synthetic_har, write_synthetic_har,
};
pub use other_formats::{flows, qlog, saz};
pub use visit::{bookshop_visit, paged_visit};
pub use websocket::{Payload, har_with_messages};
