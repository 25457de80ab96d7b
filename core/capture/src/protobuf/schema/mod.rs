//! Protobuf schemas, which give fields their names and types.
//!
//! The path of a `.proto` file or of a descriptor set goes in, and a [`Schema`] comes out. The libraries behind it
//! need `std`, so callers see only the traits here. In a build without `std`, no schema ever loads.

#[cfg(feature = "std")]
mod compile;
#[cfg(feature = "std")]
mod descriptor_set;
#[cfg(feature = "std")]
mod editions;
#[cfg(feature = "std")]
mod file;
#[cfg(feature = "std")]
mod message_type;
#[cfg(feature = "std")]
mod pool;
#[cfg(feature = "std")]
mod scalar;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
#[cfg(feature = "std")]
pub use pool::load;

use super::wire::Field;
use crate::exchange::Side;

/// The argument that an error about the schema's file is blamed on.
const PATH_ARGUMENT: &str = "protobuf.schema.descriptor_set_path";

/// A loaded schema: message types, and the services whose methods use them.
pub trait Schema {
    /// The type of the messages on one `side` of a call to `url`.
    ///
    /// That is the type that the caller chose or else, for a URL that ends in `/package.Service/Method`, the
    /// method's input or output.
    fn message_type(&self, url: &str, side: Side) -> Option<Box<dyn MessageType>>;

    /// What Evidence says of the schema behind the type of that name: its path, size, digest and parser.
    fn identity(&self, message_type: &str) -> serde_json::Value;
}

/// One message type of a schema.
pub trait MessageType {
    /// The full name, such as `shop.Book`.
    fn name(&self) -> &str;

    /// An upper estimate of the memory that [`Annotation::value`] takes for `field`.
    fn max_value_bytes(&self, field: Field<'_>) -> usize;

    /// What this type makes of one field of a message.
    fn annotate<'a>(&self, field: Field<'_>, arena: &'a Arena) -> Annotation<'a>;

    /// Decodes a whole message of this type, or says why it cannot.
    fn to_json(&self, message: &[u8]) -> Result<JsonMessage, String>;
}

/// What a schema makes of one field. What does not apply is null.
#[derive(Default)]
pub struct Annotation<'a> {
    /// The field's name.
    pub name: Value<'a>,
    /// Its type: a scalar such as `int32`, or the full name of a message or an enum.
    pub type_name: Value<'a>,
    /// `matched`, or how the wire disagrees with the schema, such as `wire-type-mismatch`.
    pub status: &'static str,
    /// Its value as protobuf JSON has it. Null for a message, whose fields are annotated in turn.
    pub value: Value<'a>,
    /// For an enum, every name that it has for the value.
    pub enum_names: Value<'a>,
    /// For a message, its type.
    pub nested_type: Option<Box<dyn MessageType>>,
}

/// A message that was decoded by its type.
pub struct JsonMessage {
    /// Protobuf JSON, under the schema's own field names.
    pub text: String,
    /// Whether it has fields, at any depth, that the schema lacks. They are not in `text`.
    pub has_unknown_fields: bool,
}

/// Always fails, since schemas need the `std` feature.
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
