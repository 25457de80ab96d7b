//! Protobuf and gRPC bodies: exact wire facts for Evidence, and messages for people.
//!
//! Wire facts never depend on a schema. One only adds to them, and it proves nothing about the sender's own.

mod admission;
mod facts;
mod fields;
mod messages;
mod schema;
pub mod wire;

pub use admission::framing;
#[cfg(feature = "cli")]
use afterwire_base::cli;
use afterwire_base::prelude::*;
pub use facts::Facts;
pub use messages::{Messages, read_messages, recover};
pub use schema::{Schema, load as load_schema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exchange::{Body, Exchange};
use crate::layers::Framing;

/// How to interpret protobuf bodies.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[cfg_attr(
    feature = "cli",
    derive(clap::Args),
    command(next_help_heading = "Protobuf")
)]
pub struct Options {
    /// The schema to read them by.
    #[serde(default)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub schema: Option<SchemaChoice>,
    /// The framing, whatever their media type says.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long = "protobuf-framing", value_parser = cli::one_of::<Framing>(), help = "How bodies hold their messages [default: as their media type says]"))]
    pub framing: Option<Framing>,
    /// Only the bodies at these pointers in a record.
    #[serde(default)]
    #[cfg_attr(
        feature = "cli",
        arg(
            long = "protobuf-body-pointer",
            value_name = "POINTER",
            help = "Only the body at this pointer in the record"
        )
    )]
    pub body_pointers: Option<Vec<String>>,
}

/// A schema on disk.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct SchemaChoice {
    /// A compiled `FileDescriptorSet` with its imports, or a `.proto` file.
    #[cfg_attr(feature = "cli", arg(id = "schema", long = "protobuf-schema", value_name = "FILE", value_parser = cli::path(), required = false, help = "A .proto file, or a compiled FileDescriptorSet"))]
    pub descriptor_set_path: String,
    /// The full name of the bodies' message. Without it, a gRPC path picks its method's input and output.
    #[serde(default)]
    #[cfg_attr(
        feature = "cli",
        arg(
            id = "message",
            long = "protobuf-message",
            value_name = "NAME",
            requires = "schema",
            help = "The full name of the bodies' message [default: that of the gRPC method]"
        )
    )]
    pub message_type: Option<String>,
}

/// [`Options`] with their schema loaded.
#[derive(Clone, Copy)]
pub struct Reading<'r> {
    pub options: &'r Options,
    pub schema: Option<&'r dyn Schema>,
}

impl Reading<'_> {
    fn selects(self, body: Body<'_>) -> bool {
        self.options
            .body_pointers
            .as_ref()
            .is_none_or(|pointers| pointers.contains(&body.pointer()))
    }

    /// Whether decoding `exchange` takes any work.
    pub fn applies_to(self, exchange: &Exchange<'_>) -> bool {
        let is_protobuf = |body: Body<'_>| matches!(admission::admit(body.stored), Ok(Some(_)));
        self.options.framing.is_some() || exchange.bodies().any(is_protobuf)
    }

    /// The type of a body's messages. `Some(None)` if there is a schema and it does not say.
    fn message_type(
        self,
        exchange: &Exchange<'_>,
        body: Body<'_>,
    ) -> Option<Option<Box<dyn schema::MessageType>>> {
        self.schema.map(|schema| {
            schema.message_type(exchange.url.as_deref().unwrap_or_default(), body.side())
        })
    }
}

const NO_METHOD: &str = "the URL names no method of the schema, and no message type was given";

/// How far the selected records' protobuf bodies were decoded.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// Whether all of them were, in full.
    pub status: CoverageStatus,
    /// How many records were selected.
    pub selected_records: u64,
    /// How many of those were looked at.
    pub inspected_records: u64,
    /// How many body facts there are.
    pub bodies: usize,
    /// How many frame facts.
    pub frames: usize,
    /// How many field facts.
    pub fields: usize,
}

/// Whether anything is missing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CoverageStatus {
    /// Nothing is.
    Complete,
    /// Something is, so the absence of a fact shows nothing.
    #[default]
    Partial,
}
