//! The summary of an inspection: identity and counts, with no record.

use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::World;
use afterwire_base::{json, limits};
use afterwire_capture::evidence::{CaptureFacts, Parent};
use serde::{Deserialize, Serialize};

use super::Derivation;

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

pub(crate) fn summarize(world: &dyn World, parent: &Parent) -> Result<()> {
    let (arena, facts) = (Arena::new(), &parent.facts);
    let container = json::parse(
        parent.container.as_deref().unwrap_or("null"),
        &arena,
        limits::EVIDENCE_NESTING,
    )?;
    Derivation::new(world, parent, serde_json::json!({"kind": "summary"})).write(|result| {
        result.member("artifact", &facts.artifact)?;
        result.tree("container", container)?;
        result.member("decoder", &facts.decoder)?;
        result.member("deviations", &facts.deviations)?;
        result.member("format", &facts.format)?;
        result.member("kind", &"summary")?;
        result.member("limitations", &facts.limitations)?;
        result.member("parent_evidence_id", &parent.id)?;
        result.optional("protobuf_coverage", facts.protobuf_coverage.as_ref())?;
        result.optional(
            "qlog",
            parent.qlog.as_deref().map(super::qlog::counts).as_ref(),
        )?;
        result.member("retained_records", &parent.retained_records)?;
        result.optional("scenario", facts.scenario.as_ref())?;
        result.member("total_records", &facts.total_records)?;
        result.member("warnings", &facts.warnings)
    })
}
