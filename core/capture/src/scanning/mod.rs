//! What every format's reader is given, and what it gives: raw records, and a [`Scan`] of the file.
//!
//! Raw records still hold credentials, so they never leave this crate. Their only consumer is the gate.

pub(crate) mod deviation;
pub(crate) mod losses;
pub(crate) mod wrappers;

use afterwire_base::plugins::Identity;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{File, World};
pub use deviation::Deviation;
use losses::Losses;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wrappers::Members;

/// A file for a format to read, with its compression and text encoding taken off.
pub(crate) struct Input<'w, 'l> {
    pub world: &'w dyn World,
    pub file: File,
    /// The archive that the file is, or that it came out of.
    pub archive: Option<Box<dyn Members + 'w>>,
    /// Whether only a part of it could be unpacked.
    #[cfg_attr(not(feature = "std"), expect(dead_code, reason = "no archive is read"))]
    pub is_damaged: bool,
    pub validation: Validation,
    /// Where to note each part that cannot be read.
    pub losses: &'l mut Losses,
}

/// How much a capture may deviate from its format. Neither mode repairs anything.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Validation {
    /// Only in ways that its producer is known for.
    #[default]
    Strict,
    /// In any way that leaves it readable.
    Lenient,
}

/// Where a record is in its file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Location {
    /// In a JSON document.
    JsonPointer {
        /// From the document's root.
        pointer: String,
    },
    /// In a stretch of bytes.
    ByteRange {
        /// Where it starts.
        offset: u64,
        /// How long it is.
        bytes: u64,
    },
    /// In files of an archive.
    ArchiveMembers {
        /// Their names.
        members: Vec<String>,
    },
    /// Not given, because saying it would show a declared value.
    Unknown {
        /// Why not.
        reason: String,
    },
}

/// What read a capture, and by which rules.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decoder {
    /// The reader.
    pub name: String,
    /// Its version.
    pub version: String,
    /// The rules that the file was held against.
    pub rules: Vec<String>,
    /// How strictly.
    pub validation: Validation,
    /// The known producer that the file declares itself to come from.
    pub producer_profile: Option<String>,
    /// The plugin that made a HAR of the file.
    #[serde(default)]
    pub importer: Option<Identity>,
}

impl Decoder {
    pub(crate) fn new(name: &str, rules: &[&str], validation: Validation) -> Self {
        Self {
            name: name.to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            rules: rules.iter().map(|&rule| rule.to_owned()).collect(),
            validation,
            producer_profile: None,
            importer: None,
        }
    }
}

/// A record before the gate.
pub(crate) struct Raw<'a> {
    pub ordinal: u64,
    pub location: Location,
    pub value: Value<'a>,
    pub limitations: Vec<Cow<'a, str>>,
    /// For a qlog event that is an array, the names of its items.
    pub event_fields: Value<'a>,
    pub arena: &'a Arena,
}

impl<'a> Raw<'a> {
    pub(crate) fn new(
        ordinal: u64,
        location: Location,
        value: Value<'a>,
        arena: &'a Arena,
    ) -> Self {
        Self {
            ordinal,
            location,
            value,
            limitations: Vec::new(),
            event_fields: Value::Null,
            arena,
        }
    }
}

pub(crate) type Visit<'v> = &'v mut dyn FnMut(Raw<'_>) -> Result<()>;

/// Reads a record again by its ordinal, which must be below the scan's total.
pub(crate) trait Reader {
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()>;
}

/// What a pass over a capture found.
pub(crate) struct Scan<'w> {
    pub decoder: Decoder,
    /// Everything but the records, as JSON text that has not passed the gate.
    pub container: String,
    pub records_pointer: Option<&'static str>,
    pub total: u64,
    pub deviations: Vec<Deviation>,
    /// What holds for every capture of this kind.
    pub limitations: Vec<String>,
    /// What could not be read of this one.
    pub warnings: Vec<String>,
    pub qlog: Option<TraceLayout>,
    pub reader: Box<dyn Reader + 'w>,
}

impl<'w> Scan<'w> {
    pub(crate) fn new(
        decoder: Decoder,
        limitations: &[&str],
        total: u64,
        reader: impl Reader + 'w,
    ) -> Self {
        Self {
            decoder,
            container: "{}".to_owned(),
            records_pointer: None,
            total,
            deviations: Vec::new(),
            limitations: limitations.iter().map(|&text| text.to_owned()).collect(),
            warnings: Vec::new(),
            qlog: None,
            reader: Box::new(reader),
        }
    }
}

/// How the records of an event log divide into traces.
#[derive(Clone)]
pub(crate) struct TraceLayout {
    pub dialect: Dialect,
    /// For each trace, the ordinal after its last event.
    pub trace_ends: Vec<u64>,
}

/// Which spellings a file may use.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Only aioquic 1.5's.
    Profile,
    /// Also numbers as strings, older and newer member names, and no `fin` where it is false.
    Any,
}
