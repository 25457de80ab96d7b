//! Exact JSON.
//!
//! Captures need what serde_json does not give: byte offsets, number spellings, duplicate names and lone
//! surrogates. This reader serves every JSON capture format and Evidence. All else uses serde.

mod outline;
mod parse;
mod stream;
mod write;

pub(crate) use outline::{Outline, Step, outline};
pub use parse::parse;
pub(crate) use stream::{Item, Stream};
pub(crate) use write::{Order, to_string, write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use wide::u8x16;

use crate::limits;
use crate::prelude::*;
use crate::tree::{Arena, Value};

/// The JSON text of one of our own types.
pub(crate) fn serialize(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our types have string keys and infallible serializers")
}

/// One of our own types as a tree.
pub(crate) fn to_tree<'a>(arena: &'a Arena, value: &impl Serialize) -> Result<Value<'a>> {
    parse(arena.alloc_str(&serialize(value)), arena, limits::EVIDENCE_NESTING)
}

/// A tree as one of our own types, if it has that shape.
pub(crate) fn from_tree<T: DeserializeOwned>(value: Value<'_>) -> Option<T> {
    serde_json::from_str(&to_string(value)).ok()
}

/// How many leading bytes can stand in a JSON string as they are.
#[inline]
fn literal_run(bytes: &[u8]) -> usize {
    let (blocks, tail) = bytes.as_chunks();
    for (index, &block) in blocks.iter().enumerate() {
        let block = u8x16::from_array(block);
        let control = block.min(u8x16::splat(0x1f)).simd_eq(block);
        let special = control | block.simd_eq(u8x16::splat(b'"')) | block.simd_eq(u8x16::splat(b'\\'));
        let found = special.to_bitmask();
        if found != 0 {
            return index * 16 + found.trailing_zeros() as usize;
        }
    }
    blocks.len() * 16 + tail.iter().take_while(|byte| !matches!(byte, 0..0x20 | b'"' | b'\\')).count()
}
