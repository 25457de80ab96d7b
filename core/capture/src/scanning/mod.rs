//! What the readers of all formats share.
//!
//! A reader is given an [`Input`]. It hands out each record as a [`RawRecord`], and ends with a
//! [`Scan`] of the file. Raw records still hold credentials, so they never leave this crate: the
//! gate in [`redaction`](crate::redaction) is their only consumer.

pub(crate) mod deviation;
pub(crate) mod losses;
pub(crate) mod memory;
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
    /// The host, through which the file is read.
    pub world: &'w dyn World,
    pub file: File,
    /// The archive that the file is, or that it came out of.
    pub archive: Option<Box<dyn Members + 'w>>,
    /// Whether only a part of the file could be unpacked.
    #[cfg_attr(not(feature = "std"), expect(dead_code, reason = "no archive is read"))]
    pub is_damaged: bool,
    pub validation: Validation,
    /// Takes the error for each part that cannot be read, and decides whether the scan goes on.
    pub losses: &'l mut Losses,
    pub needed_messages: NeededMessages,
}

/// How many of a record's messages will be looked at. A format may leave the others out.
#[derive(Clone, Copy)]
pub(crate) struct NeededMessages {
    /// Of a record that is visited during the scan.
    pub in_scan: usize,
    /// Of a record that is read again.
    pub afterwards: usize,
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
    /// The reader's name, as in `afterwire-har`.
    pub name: String,
    /// The reader's version.
    pub version: String,
    /// The rules that the file was held against.
    pub rules: Vec<String>,
    /// How strictly those rules were applied.
    pub validation: Validation,
    /// The known producer that the file declares itself to come from.
    pub producer_profile: Option<String>,
    /// The plugin that made a HAR of the file.
    #[serde(default)]
    pub importer: Option<Identity>,
}

impl Decoder {
    /// One of our own readers, at this crate's version, with no known producer and no importer.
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

/// A record as the file has it, credentials included.
pub(crate) struct RawRecord<'a> {
    /// The record's place among those that could be read, from 0.
    pub ordinal: u64,
    pub location: Location,
    /// The parsed record: a HAR entry, a Fiddler session, a flow or a qlog event.
    pub value: Value<'a>,
    /// Sentences on what this record lacks, such as a body that is not in the file.
    pub limitations: Vec<Cow<'a, str>>,
    /// For a qlog event that is an array, the names of its items. Null for all other records.
    pub event_fields: Value<'a>,
    /// Holds `value` and any edited copy of it, and is emptied before the next record.
    pub arena: &'a Arena,
}

impl<'a> RawRecord<'a> {
    /// A record with no limitations and no `event_fields`.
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

/// Takes each record in turn. An error ends the reading.
pub(crate) type Visit<'v> = &'v mut dyn FnMut(RawRecord<'_>) -> Result<()>;

/// Reads the records of a scanned file again, in any order.
pub(crate) trait RecordReader {
    /// Gives `visit` the record with that ordinal, which must be below the scan's total.
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()>;
}

/// What a pass over a capture found.
pub(crate) struct Scan<'w> {
    pub decoder: Decoder,
    /// Everything but the records, as JSON text. It is not redacted yet.
    pub container: String,
    /// Where in the container the records were, as in `/log/entries`. Only a HAR has this.
    pub records_pointer: Option<&'static str>,
    /// How many records could be read.
    pub record_count: u64,
    pub deviations: Vec<Deviation>,
    /// Sentences on what no capture of this kind can show.
    pub limitations: Vec<String>,
    /// Sentences on what could not be read of this one.
    pub warnings: Vec<String>,
    /// Set for a qlog.
    pub qlog: Option<TraceLayout>,
    /// Gets any record again.
    pub reader: Box<dyn RecordReader + 'w>,
}

impl<'w> Scan<'w> {
    /// The scan of a file that has nothing around its records, and nothing wrong with it.
    pub(crate) fn new(
        decoder: Decoder,
        limitations: &[&str],
        record_count: u64,
        reader: impl RecordReader + 'w,
    ) -> Self {
        Self {
            decoder,
            container: "{}".to_owned(),
            records_pointer: None,
            record_count,
            deviations: Vec::new(),
            limitations: limitations.iter().map(|&text| text.to_owned()).collect(),
            warnings: Vec::new(),
            qlog: None,
            reader: Box::new(reader),
        }
    }
}

/// How the events of a qlog are spelled, and how they divide into traces.
#[derive(Clone)]
pub(crate) struct TraceLayout {
    pub dialect: Dialect,
    /// For each trace, the ordinal after its last event. Traces of 3 and 2 events give `[3, 5]`.
    pub trace_ends: Vec<u64>,
}

/// Which spellings the events of a qlog may use.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// Only those of aioquic 1.5, which strict validation requires.
    Aioquic,
    /// Also numbers as strings, older and newer member names, and no `fin` where it is false.
    Any,
}
