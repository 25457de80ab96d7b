//! Turns values into bytes and back, for messages between the engine and its host.
//!
//! The format is postcard, which names no fields. Both sides must come from the same build.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::prelude::*;

/// A value as bytes, to cross the sandbox's boundary.
pub fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).unwrap_or_default()
}

/// The value that [`pack`] made these bytes from.
pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| misunderstood())
}

/// The error for a message between the engine and its host that cannot be read.
pub fn misunderstood() -> Error {
    Error::new(
        Code::UnreadableOutput,
        "the engine and its host do not understand each other",
        "Build Afterwire again.",
    )
}
