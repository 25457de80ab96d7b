//! The released results that have grown or name a format, for programs that read them from JSON.

use afterwire_analysis::export::Dropped;
use afterwire_analysis::triage::Common;
use afterwire_base::prelude::*;
use afterwire_capture::evidence::{Artifact, Visit};
use afterwire_capture::formats::ReleasedFormat as Format;
use afterwire_capture::protobuf;
use afterwire_capture::scanning::{Decoder, Deviation};
use serde::{Deserialize, Serialize};

use super::secrets::Findings;
use super::with_rows::Difference;

/// What an inspection found, short of the container and the records.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CaptureFacts {
    /// The file.
    pub artifact: Artifact,
    /// Its format.
    pub format: Format,
    /// What read it.
    pub decoder: Decoder,
    /// How many records the file has, selected or not.
    pub total_records: u64,
    /// How it departs from its format.
    pub deviations: Vec<Deviation>,
    /// What it does not establish.
    pub limitations: Vec<String>,
    /// Those of the limitations that say what could not be read.
    pub warnings: Vec<String>,
    /// How far protobuf bodies were decoded, if records were selected.
    #[serde(default)]
    pub protobuf_coverage: Option<protobuf::Coverage>,
    /// How the visit went, if the records are of a scenario and not of a file.
    #[serde(default)]
    pub scenario: Option<Visit>,
}

/// The result in a summary, short of the container.
#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    /// What the inspection found.
    #[serde(flatten)]
    pub facts: CaptureFacts,
    /// The id of the complete Evidence.
    pub parent_evidence_id: String,
    /// How many records that has.
    pub retained_records: u64,
}

/// What was found when the file was opened.
#[derive(Debug, Serialize, Deserialize)]
pub struct Contents {
    /// What it is, or what it is Evidence of.
    pub format: Format,
    /// Whether it is the capture itself.
    pub is_capture: bool,
    /// How many records can be read.
    pub records: usize,
    /// From the first start to the last end.
    pub span_ms: f64,
    /// How it departs from its format.
    pub deviations: Vec<Deviation>,
    /// What could not be read.
    pub warnings: Vec<String>,
    /// The keys of a filter.
    pub keys: Vec<String>,
    /// Terms of a filter that would match something in it, the most frequent first.
    pub suggestions: Vec<String>,
}

/// What went into a HAR, and what did not.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// How many entries it has.
    pub entries: u64,
    /// How many records were left out because they are not HTTP, which a HAR cannot hold.
    pub other_records: u64,
    /// The bodies and messages that were dropped, by reason.
    pub dropped_bodies: Vec<Dropped>,
    /// The secrets that were replaced, if the copy was sanitized.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secrets: Option<Findings>,
}

/// The differences between a first run and a second.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Diff {
    /// How many pairs of calls do not differ.
    pub same: u64,
    /// How many pairs of calls differ.
    pub changed: u64,
    /// How many calls only the first run has.
    pub missing: u64,
    /// How many calls only the second run has.
    pub new: u64,
    /// Changes of a header that many pairs have alike.
    pub common: Vec<Common>,
    /// The changed, missing and new calls, in the order of the runs.
    pub items: Vec<Difference>,
}
