//! Reads capture files into raw records, in the producer's own terms.
//!
//! [`scan`] is one pass that validates every record and keeps only an index. Raw records still hold
//! credentials, so they never leave the crate, and their only consumer is the gate.

pub(crate) mod assembled;
mod detect;
mod deviation;
pub mod fields;
mod flows;
mod har;
mod imported;
mod losses;
pub mod qlog;
#[cfg(feature = "std")]
mod saz;
mod wrappers;

use afterwire_base::plugins::Identity;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::World;
pub use detect::{Content, Kind, identify, kind};
pub use deviation::Deviation;
use deviation::Deviations;
pub use har::{conform, is_uri, skim};
use losses::Losses;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A capture format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// HTTP Archive.
    Har,
    /// Fiddler's Session Archive Zip.
    Saz,
    /// mitmproxy's flow file.
    Mitmproxy,
    /// The event log of a QUIC stack.
    Qlog,
}

impl Format {
    /// The name in requests and Evidence.
    pub fn name(self) -> &'static str {
        match self {
            Self::Har => "har",
            Self::Saz => "saz",
            Self::Mitmproxy => "mitmproxy",
            Self::Qlog => "qlog",
        }
    }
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
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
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
    fn new(name: &str, rules: &[&str], validation: Validation) -> Self {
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
pub struct Raw<'a> {
    pub ordinal: u64,
    pub location: Location,
    pub value: Value<'a>,
    pub limitations: Vec<Cow<'a, str>>,
    /// For a qlog event that is an array, the names of its items.
    pub event_fields: Value<'a>,
    pub arena: &'a Arena,
}

impl<'a> Raw<'a> {
    fn new(ordinal: u64, location: Location, value: Value<'a>, arena: &'a Arena) -> Self {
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

pub type Visit<'v> = &'v mut dyn FnMut(Raw<'_>) -> Result<()>;

/// Reads a record again by its ordinal, which must be below the scan's total.
pub trait Reader {
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()>;
}

/// What a pass over a capture found.
pub struct Scan<'w> {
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
    pub qlog: Option<qlog::Layout>,
    pub reader: Box<dyn Reader + 'w>,
}

impl<'w> Scan<'w> {
    fn new(decoder: Decoder, limitations: &[&str], total: u64, reader: impl Reader + 'w) -> Self {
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

/// Validates every record of `content` and gives each to `visit`, in order.
///
/// A refusal may come after records were visited, because a file can name its producer last.
pub fn scan<'w>(
    world: &'w dyn World,
    format: Format,
    Content {
        file,
        members,
        limitations,
        damage,
        importer,
        ..
    }: Content<'w>,
    validation: Validation,
    visit: Visit<'_>,
) -> Result<Scan<'w>> {
    // What another format does not know is missing from its HAR.
    let validation = if importer.is_some() {
        Validation::Lenient
    } else {
        validation
    };
    let mut losses = Losses::new(validation);
    if let Some(damage) = damage.clone() {
        losses.note(
            "file:damaged",
            damage,
            "Only a part of the file could be unpacked",
        )?;
    }
    let mut scan = match (format, members) {
        (Format::Har, members) => har::scan(world, file, members, &mut losses, validation, visit),
        (Format::Mitmproxy, _) => flows::scan(world, file, &mut losses, validation, visit),
        (Format::Qlog, _) => qlog::scan(world, file, &mut losses, validation, visit),
        #[cfg(feature = "std")]
        (Format::Saz, Some(members)) => {
            saz::scan(members, damage.is_some(), &mut losses, validation, visit)
        }
        (Format::Saz, _) => Err(wrappers::unknown(b"PK")),
    }?;
    let (deviations, warnings) = losses.finish();
    scan.deviations.extend(deviations);
    scan.limitations.extend(limitations);
    scan.decoder.importer = importer;
    Ok(Scan { warnings, ..scan })
}
