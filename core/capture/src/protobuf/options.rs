//! The arguments with which a caller says how protobuf bodies are to be read.
//!
//! The doc comments of these types are shown to users, as the descriptions in the tools' JSON Schemas.

#[cfg(feature = "cli")]
use afterwire_base::cli;
use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::layers::ChosenFraming;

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
    #[cfg_attr(feature = "cli", arg(long = "protobuf-framing", value_parser = cli::one_of::<ChosenFraming>(), help = "How bodies hold their messages [default: as their media type says]"))]
    pub framing: Option<ChosenFraming>,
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
