//! Schemas, behind an interface that also builds without the standard library, where there are none.

#[cfg(feature = "std")]
mod admit;
#[cfg(feature = "std")]
mod compile;
#[cfg(feature = "std")]
mod reflect;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
#[cfg(feature = "std")]
pub use reflect::load;

use super::wire::Field;
use crate::exchange::Side;

const PATH_ARGUMENT: &str = "protobuf.schema.descriptor_set_path";

pub trait Schema {
    /// The chosen message type, or else that of the method which `url` ends in.
    fn message_type(&self, url: &str, side: Side) -> Option<Box<dyn MessageType>>;

    /// Which file and which parser gave that type.
    fn identity(&self, message_type: &str) -> serde_json::Value;
}

pub trait MessageType {
    fn name(&self) -> &str;

    /// The most memory that the field's value could take in an annotation.
    fn value_bytes(&self, field: Field<'_>) -> usize;

    fn annotate<'a>(&self, field: Field<'_>, arena: &'a Arena) -> Annotation<'a>;

    /// A message as protobuf JSON, and whether it has fields that this type lacks.
    fn to_json(&self, message: &[u8]) -> Result<(String, bool), String>;
}

/// What a schema makes of one field. What does not apply is null.
#[derive(Default)]
pub struct Annotation<'a> {
    pub name: Value<'a>,
    pub type_name: Value<'a>,
    /// `matched`, or how the wire disagrees.
    pub status: &'static str,
    pub value: Value<'a>,
    /// Every name that an enum has for the value.
    pub enum_names: Value<'a>,
    pub nested: Option<Box<dyn MessageType>>,
}

#[cfg(not(feature = "std"))]
pub fn load(
    _: &dyn afterwire_base::world::World,
    _: &super::SchemaChoice,
) -> Result<Box<dyn Schema>> {
    Err(Error::argument(
        PATH_ARGUMENT,
        "cannot be read by this build",
        "Build the core with its `std` feature.",
    ))
}
