//! Loads the schema that a caller chose into `prost-reflect`, and finds the message type of a body in it.
//!
//! A type is never guessed from a body's bytes: the caller names it, or the URL names a gRPC method.

use afterwire_base::prelude::*;
use afterwire_base::world::{self, World};
use prost_reflect::{DescriptorPool, MessageDescriptor, MethodDescriptor};

use super::compile::compile;
use super::descriptor_set::parse_descriptor_set;
use super::file::read_schema_file;
use super::{MessageType, Schema};
use crate::exchange::Side;
use crate::protobuf::options::SchemaChoice;

/// The library that interprets schemas, as Evidence names it.
const PARSER: &str = "prost-reflect@0.16";

struct LoadedSchema {
    pool: DescriptorPool,
    /// The type of every body, if the caller named one.
    chosen_type: Option<MessageDescriptor>,
    /// The path that the caller gave.
    path: String,
    /// The length of the descriptor set. For a `.proto` file, that of the set that it compiles to.
    set_bytes: usize,
    /// The digest of the same bytes.
    set_sha256: String,
}

/// Loads the schema that `choice` names. A file whose name ends in `.proto` is compiled first.
pub fn load(world: &dyn World, choice: &SchemaChoice) -> Result<Box<dyn Schema>> {
    let path = &choice.descriptor_set_path;
    let content = read_schema_file(world, path)?;
    let encoded_set = if path.to_ascii_lowercase().ends_with(".proto") {
        compile(world, path, &content)?
    } else {
        content
    };
    let pool = parse_descriptor_set(&encoded_set)?;
    let chosen_type = match &choice.message_type {
        Some(name) => Some(pool.get_message_by_name(name).ok_or_else(no_such_message)?),
        None => None,
    };
    Ok(Box::new(LoadedSchema {
        pool,
        chosen_type,
        path: path.clone(),
        set_bytes: encoded_set.len(),
        set_sha256: world::sha256(world, &encoded_set)?,
    }))
}

fn no_such_message() -> Error {
    Error::argument(
        "protobuf.schema.message_type",
        "names no message of the schema",
        "Give its full name, as in package.Message.",
    )
}

impl LoadedSchema {
    /// The gRPC method that the path of `url` ends in, as in `/shop.Books/GetBook`.
    fn find_method(&self, url: &str) -> Option<MethodDescriptor> {
        let before_query = url.split(['?', '#']).next()?;
        let mut segments_from_end = before_query.rsplit('/');
        let method_name = segments_from_end.next()?;
        let service_name = segments_from_end.next()?;
        let service = self.pool.get_service_by_name(service_name)?;
        service
            .methods()
            .find(|method| method.name() == method_name)
    }
}

impl Schema for LoadedSchema {
    fn message_type(&self, url: &str, side: Side) -> Option<Box<dyn MessageType>> {
        if let Some(chosen_type) = &self.chosen_type {
            return Some(Box::new(chosen_type.clone()));
        }
        let method = self.find_method(url)?;
        let message_type = match side {
            Side::Request => method.input(),
            Side::Response => method.output(),
        };
        Some(Box::new(message_type))
    }

    fn identity(&self, message_type: &str) -> serde_json::Value {
        serde_json::json!({
            "descriptor_set_path": self.path,
            "bytes": self.set_bytes,
            "sha256": self.set_sha256,
            "message_type": message_type,
            "parser": PARSER,
        })
    }
}
