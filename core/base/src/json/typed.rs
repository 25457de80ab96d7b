//! Converts between our own serde types and JSON, as text or as a tree.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::parse::parse;
use super::write::to_string;
use crate::limits;
use crate::prelude::*;
use crate::tree::{Arena, Value};
use crate::world::Push;

/// Why serializing cannot fail.
const INFALLIBLE: &str = "our types have string keys and infallible serializers";

/// The JSON text of one of our own types.
pub fn serialize(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect(INFALLIBLE)
}

/// Writes the JSON text of one of our own types to `out`.
///
/// With the `std` feature the text is never in memory as a whole. serde_json cannot stream without
/// it.
pub fn serialize_into(out: &mut impl Push, value: &impl Serialize) {
    #[cfg(feature = "std")]
    serde_json::to_writer(Writer(out), value).expect(INFALLIBLE);
    #[cfg(not(feature = "std"))]
    out.push_bytes(serialize(value).as_bytes());
}

/// Lets serde_json write to a [`Push`].
#[cfg(feature = "std")]
struct Writer<'o, P>(&'o mut P);

#[cfg(feature = "std")]
impl<P: Push> std::io::Write for Writer<'_, P> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.push_bytes(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// One of our own types as a tree.
pub fn to_tree<'a>(arena: &'a Arena, value: &impl Serialize) -> Result<Value<'a>> {
    let text = arena.alloc_str(&serialize(value));
    parse(text, arena, limits::EVIDENCE_NESTING)
}

/// A tree as one of our own types, if it has that shape.
pub fn from_tree<T: DeserializeOwned>(value: Value<'_>) -> Option<T> {
    serde_json::from_str(&to_string(value)).ok()
}
