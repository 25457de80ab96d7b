//! Reads capture files into raw records, in the producer's own terms.
//!
//! [`scan`] is one pass that validates every record and keeps only an index. Raw records still hold
//! credentials, so they never leave the crate, and their only consumer is the gate.

mod detect;
mod deviation;
pub(crate) mod fields;
mod har;

use serde::{Deserialize, Serialize};

pub(crate) use detect::{Kind, detect};
pub use deviation::Deviation;
pub(crate) use deviation::Deviations;

use crate::prelude::*;
use crate::tree::{Arena, Value};
use crate::world::{File, World};

/// A capture format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// HTTP Archive.
    Har,
}

impl Format {
    /// The name in requests and Evidence.
    pub fn name(self) -> &'static str {
        match self {
            Self::Har => "har",
        }
    }
}

/// How much a capture may deviate from its format. Neither mode repairs anything.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Validation {
    /// Only in ways that its producer is known for.
    #[default]
    Strict,
    /// In any way that leaves it readable.
    Lenient,
}

/// Where a record is in its file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Location {
    /// In a JSON document.
    JsonPointer {
        /// From the document's root.
        pointer: String,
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
}

impl Decoder {
    fn new(name: &str, rules: &[&str], validation: Validation) -> Self {
        Self {
            name: name.to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            rules: rules.iter().map(|&rule| rule.to_owned()).collect(),
            validation,
            producer_profile: None,
        }
    }
}

/// A record before the gate.
pub(crate) struct Raw<'a> {
    pub ordinal: u64,
    pub location: Location,
    pub value: Value<'a>,
    pub limitations: Vec<Cow<'a, str>>,
    pub arena: &'a Arena,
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
    pub reader: Box<dyn Reader + 'w>,
}

/// Validates every record of `file` and gives each to `visit`, in order.
///
/// A refusal may come after records were visited, because a file can name its producer last.
pub(crate) fn scan<'w>(
    world: &'w dyn World,
    file: File,
    format: Format,
    validation: Validation,
    visit: Visit<'_>,
) -> Result<Scan<'w>> {
    match format {
        Format::Har => har::scan(world, file, validation, visit),
    }
}

/// The warning for a file that lenient validation reads although it is cut short.
fn cut_short(file: File, records: u64) -> String {
    let end = file.bytes;
    format!(
        "The file is cut short at byte {end}. Its {records} complete records were read; the rest is lost."
    )
}
