//! What the tests share: a world in memory, small captures to put in it, and ways to read results.
//!
//! The fuzz targets include this file too, by its path. Its modules are found from there only with
//! the `path` attributes.

#[path = "support/captures.rs"]
mod captures;
#[path = "support/encodings.rs"]
mod encodings;
#[path = "support/operations.rs"]
mod operations;
#[path = "support/packets.rs"]
mod packets;
#[path = "support/quic.rs"]
mod quic;
#[path = "support/values.rs"]
mod values;
#[path = "support/world.rs"]
mod world;

pub use self::captures::*;
pub use self::encodings::*;
#[allow(
    unused_imports,
    reason = "the fuzz targets run operations in their own way"
)]
pub use self::operations::*;
pub use self::packets::*;
pub use self::quic::*;
pub use self::values::*;
pub use self::world::*;
