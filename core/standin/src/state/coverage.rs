//! What a stand-in would serve from the state, and what to record for the rest.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::wording::name;
use serde::{Deserialize, Serialize};

use super::Model;
use super::reads::ReadPlan;
use super::writes::Withheld;

/// Which tools the state answers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// Of the tools that read.
    pub reads: ReadCoverage,
    /// Of the tools that write.
    pub writes: WriteCoverage,
}

/// How reads are answered.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadCoverage {
    /// How many tools are answered from the state.
    pub state: usize,
    /// How many replay their recordings.
    pub recorded: usize,
    /// The same, by reason.
    pub recorded_reasons: BTreeMap<String, usize>,
}

/// Which writes are served.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct WriteCoverage {
    /// The tools whose effect later reads confirmed.
    pub served: Vec<String>,
    /// The others.
    pub withheld: Vec<WithheldWrite>,
}

/// A write tool that is not served.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WithheldWrite {
    /// Its name.
    pub tool: String,
    /// Why not.
    pub reason: String,
    /// The record that its plan was built from.
    pub exemplar_ordinal: Option<u64>,
    /// The read that disagreed with the plan.
    pub contradicted_by: Option<u64>,
    /// What to record next.
    pub hint: String,
}

impl Withheld {
    pub(crate) fn hint(self) -> &'static str {
        match self {
            Self::NoStateTarget => {
                "Before the first write, read the list or the document that this call changes."
            }
            Self::NoCall => "Record a call that succeeds with a 2xx status.",
            Self::BodyUnusable => {
                "Record a call whose body is a JSON object of at most 256 KiB, and keep request bodies in the capture."
            }
            Self::NoObservation => {
                "Read the written entity straight after the call, before any other write."
            }
            Self::UnexplainedChange => {
                "Read the entity just before and after the call, and send one member at a time, so that each change has one cause."
            }
            Self::Contradicted => {
                "A later read disagreed. Record the call again with nothing else changing the data, and read the entity and its list straight after."
            }
            Self::SideEffect => {
                "Something else changed too. Record the call alone between two reads of what changed, or use the extended rules."
            }
            Self::Unconfirmed => {
                "After the call, read the entity's list, or the entity again. Call an action twice on one entity."
            }
            Self::IncompleteEntities => {
                "Before the first write, read some of these entities one by one, so that all their fields are known."
            }
        }
    }
}

impl Model {
    /// Counts the read tools by how they are answered, and lists the write tools that are served or withheld.
    pub fn coverage(&self) -> Coverage {
        Coverage {
            reads: self.read_coverage(),
            writes: self.write_coverage(),
        }
    }

    fn read_coverage(&self) -> ReadCoverage {
        let mut coverage = ReadCoverage::default();
        for plan in self.reads.values() {
            match plan {
                ReadPlan::Item(_) | ReadPlan::List(_) | ReadPlan::Document(_) => {
                    coverage.state += 1
                }
                ReadPlan::Recorded { reason } => {
                    coverage.recorded += 1;
                    *coverage.recorded_reasons.entry(name(reason)).or_default() += 1;
                }
            }
        }
        coverage
    }

    fn write_coverage(&self) -> WriteCoverage {
        let mut coverage = WriteCoverage::default();
        for (&tool, plan) in &self.writes {
            let tool = self.tool_name(tool).to_string();
            match plan.withheld {
                None => coverage.served.push(tool),
                Some(reason) => coverage.withheld.push(WithheldWrite {
                    tool,
                    reason: name(&reason),
                    exemplar_ordinal: plan.exemplar_ordinal,
                    contradicted_by: plan.contradicted_by,
                    hint: reason.hint().to_owned(),
                }),
            }
        }
        coverage
    }
}
