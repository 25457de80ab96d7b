//! What is known of an inspection without reading its records.
//!
//! These values come from writing Evidence or from reading it back. Summaries and views are made from them.

use alloc::rc::Rc;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use afterwire_base::world::File;
use afterwire_base::{json, limits};
use serde::{Deserialize, Serialize};

use super::artifact::Artifact;
use super::scenario::Visit;
use crate::formats::Format;
use crate::scanning::{Decoder, Deviation};
use crate::{protobuf, quic};

/// What an inspection found, short of the container and the records.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CaptureFacts {
    /// The file that was inspected.
    pub artifact: Artifact,
    /// The file's format.
    pub format: Format,
    /// What read the file, and by which rules.
    pub decoder: Decoder,
    /// How many records the file has, selected or not.
    pub total_records: u64,
    /// How the file departs from its format.
    pub deviations: Vec<Deviation>,
    /// What the Evidence does not establish, as sentences.
    pub limitations: Vec<String>,
    /// Those of the limitations that say what could not be read.
    pub warnings: Vec<String>,
    /// How far protobuf bodies were decoded, if records were selected.
    #[serde(default)]
    pub protobuf_coverage: Option<protobuf::Coverage>,
    /// How the visit went, if the records come from a browser and not from a file.
    #[serde(default)]
    pub scenario: Option<Visit>,
}

impl CaptureFacts {
    /// The name of the operation that made the Evidence.
    pub fn operation(&self) -> &'static str {
        if self.scenario.is_some() {
            "capture_browser_scenario"
        } else {
            "inspect_web_network_capture"
        }
    }
}

/// What a summary or a view needs to know of its parent: the complete Evidence of a capture.
#[derive(Clone, Serialize, Deserialize)]
pub struct Parent {
    /// Its `evidence_id`.
    pub id: String,
    /// What the inspection found.
    pub facts: CaptureFacts,
    /// How many records it holds: those that were selected, or else all.
    pub retained_records: u64,
    /// Its `container` member as JSON text, if a summary has room for that.
    pub container: Option<String>,
    /// How many values were declared sensitive, if the Evidence says.
    pub sensitive_value_count: Option<u64>,
    /// For a qlog, what the times of its events mean.
    pub clock: Option<quic::Clock>,
    /// For a qlog, its facts. They can be large, so those of retained Evidence are `None` until they are asked for.
    #[serde(skip)]
    pub qlog: Option<Rc<quic::Facts>>,
    /// The Evidence itself, if it was written to a spool.
    #[serde(skip)]
    pub spool: Option<File>,
}

/// The container as JSON text, or `None` if that is too long for a summary to repeat.
pub(super) fn container_for_summary(container: Value<'_>) -> Option<String> {
    let text = json::to_string(container);
    (text.len() <= limits::SUMMARY_CONTAINER_BYTES).then_some(text)
}
