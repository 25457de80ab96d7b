//! The summary of an inspection.
//!
//! A capture's complete Evidence goes in, and its identity and counts come out. No record is ever among them.

use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::World;
use afterwire_base::{json, limits};
use afterwire_capture::evidence::{CaptureFacts, Parent};
use serde::{Deserialize, Serialize};

use super::derivation::Derivation;
use super::qlog;

/// The result of a summary, for reading it back. It leaves out `container`, the file's own members around the records.
#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    /// What the inspection found.
    #[serde(flatten)]
    pub facts: CaptureFacts,
    /// The id of the complete Evidence.
    pub parent_evidence_id: String,
    /// How many records that Evidence has.
    pub retained_records: u64,
}

/// A summary is stated as a view that has a kind and no further arguments.
#[derive(Serialize)]
struct Arguments {
    kind: &'static str,
}

/// Writes the summary of `parent`, as Evidence of its own.
pub(crate) fn write_summary(world: &dyn World, parent: &Parent) -> Result<()> {
    let facts = &parent.facts;
    let arena = Arena::new();
    let container_text = parent.container.as_deref().unwrap_or("null");
    let container = json::parse(container_text, &arena, limits::EVIDENCE_NESTING)?;
    let qlog_counts = parent.qlog.as_deref().map(qlog::counts);

    let derivation = Derivation::new(world, parent, &Arguments { kind: "summary" });
    derivation.write(|result| {
        result.member("artifact", &facts.artifact)?;
        result.tree("container", container)?;
        result.member("decoder", &facts.decoder)?;
        result.member("deviations", &facts.deviations)?;
        result.member("format", &facts.format)?;
        result.member("kind", &"summary")?;
        result.member("limitations", &facts.limitations)?;
        result.member("parent_evidence_id", &parent.id)?;
        result.optional_member("protobuf_coverage", facts.protobuf_coverage.as_ref())?;
        result.optional_member("qlog", qlog_counts.as_ref())?;
        result.member("retained_records", &parent.retained_records)?;
        result.optional_member("scenario", facts.scenario.as_ref())?;
        result.member("total_records", &facts.total_records)?;
        result.member("warnings", &facts.warnings)
    })
}
