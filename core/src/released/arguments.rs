//! The arguments of the released operations.
//!
//! Users build these structs member by member, so no member is added here. Each has the JSON of the
//! struct of the same name in [`operations`], which is free to grow.

use afterwire_analysis::secrets;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side;
use afterwire_capture::formats::ReleasedFormat as Format;
use afterwire_capture::protobuf::Options;
use afterwire_capture::scanning::Validation;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::convert::convert;
use crate::boundary::operations::{self, Detail};
use crate::boundary::views::{self, Sort};

/// The arguments of `inspect_web_network_capture`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inspect {
    /// The capture, perhaps gzipped or zipped. An Evidence file is authenticated and given back.
    pub capture_path: String,
    /// The format, which is otherwise detected.
    #[serde(default)]
    pub format: Option<Format>,
    /// The records to keep, in this order; all of them if absent. Every record is validated regardless.
    #[serde(default)]
    pub record_ordinals: Option<Vec<u64>>,
    /// `summary` gives identity and counts. `complete`, the default, gives the records too.
    #[serde(default)]
    pub detail: Option<Detail>,
    /// Values to exclude wherever they are. Only their number is kept.
    #[serde(default)]
    pub sensitive_values: Vec<String>,
    /// `lenient` reads whatever can be read, and lists each deviation.
    #[serde(default)]
    pub validation: Validation,
    /// Also undo chunking and compression, of bodies and of gRPC messages.
    #[serde(default)]
    pub decompress: bool,
    /// How to read the protobuf bodies of the selected records.
    #[serde(default)]
    pub protobuf: Options,
}

impl Inspect {
    /// Reads the arguments from JSON text. A refusal never shows a value that they declare sensitive.
    pub fn from_json(text: &str) -> Result<Self> {
        convert(&operations::Inspect::from_json(text)?)
    }
}

/// The arguments of `list`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// Only the records that this admits.
    #[serde(default)]
    pub filter: String,
    /// What to put them in order by.
    #[serde(default)]
    pub sort: Option<Sort>,
    /// The other way round.
    #[serde(default)]
    pub reverse: bool,
    /// The most to give.
    #[serde(default)]
    pub limit: Option<u64>,
}

/// The arguments of `show`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// Which record.
    pub ordinal: u64,
    /// Write the bytes of this body instead of the record.
    #[serde(default)]
    pub body: Option<Side>,
    /// Write a curl command for the request instead of the record.
    #[serde(default)]
    pub curl: bool,
    /// Show credentials. This needs the capture itself.
    #[serde(default)]
    pub reveal: bool,
    /// How to read protobuf bodies.
    #[serde(default)]
    pub protobuf: Options,
}

/// The arguments of `api`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Api {
    /// Captures or Evidence files. The ordinals of each go on where those of the one before it end.
    pub capture_paths: Vec<String>,
    /// The origin or host, if not the one with the most JSON-like answers.
    #[serde(default)]
    pub origin: Option<String>,
    /// Write an OpenAPI document instead of the manifest.
    #[serde(default)]
    pub openapi: bool,
    /// Give its schemas a captured value as an example.
    #[serde(default)]
    pub examples: bool,
}

/// The arguments of `stats`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stats {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// Only the calls that this admits.
    #[serde(default)]
    pub filter: String,
    /// The most items in each list.
    #[serde(default = "views::default_limit::<10>")]
    pub limit: u64,
}

/// The arguments of `trace`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trace {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// The exact text.
    pub value: String,
    /// Also look in a capture's credentials. A placeholder is always looked for there.
    #[serde(default)]
    pub reveal: bool,
}

/// The arguments of `diff`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Diff {
    /// The first run and the second.
    pub capture_paths: [String; 2],
    /// Only the calls that this admits.
    #[serde(default)]
    pub filter: String,
    /// Further names of headers and members to set aside.
    #[serde(default)]
    pub ignore: Vec<String>,
}

/// The arguments of `secrets`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Secrets {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// What counts as one.
    #[serde(default)]
    pub options: secrets::Options,
}

/// The arguments of `sanitize`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sanitize {
    /// The capture itself, since Evidence no longer knows which values its credentials had.
    pub capture_path: String,
    /// Only the calls that this admits. Secrets are learnt from all.
    #[serde(default)]
    pub filter: String,
    /// What counts as a secret.
    #[serde(default)]
    pub options: secrets::Options,
    /// Further values to replace wherever they are.
    #[serde(default)]
    pub sensitive_values: Vec<String>,
    /// Drop each body whose media type has one of these in it. `*` stands for any.
    #[serde(default)]
    pub drop_bodies: Vec<String>,
}

/// The arguments of `export`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Export {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// Only the calls that this admits.
    #[serde(default)]
    pub filter: String,
    /// Keep credentials. This needs the capture itself.
    #[serde(default)]
    pub reveal: bool,
}
