//! What becomes of new Evidence: the caller gets it whole or as a summary, and the host may keep it.

use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, World};
use afterwire_capture::evidence::Parent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::boundary::views;

/// How much an inspection returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    /// The Evidence with its records.
    Complete,
    /// Identity and counts.
    Summary,
}

#[derive(Clone, Copy)]
pub(super) struct Delivery<'w> {
    pub world: &'w dyn World,
    pub detail: Detail,
    /// Whether the host gets the complete Evidence as a file.
    pub is_kept: bool,
}

impl Delivery<'_> {
    /// Where the complete Evidence is to be written.
    pub fn destinations(self) -> Vec<Destination> {
        let mut destinations = Vec::new();
        if self.detail == Detail::Complete {
            destinations.push(Destination::Output);
        }
        if self.is_kept {
            destinations.push(Destination::File);
        }
        destinations
    }

    /// Follows the writing of `evidence`: writes its summary if one is wanted, seals both, and gives
    /// the warnings.
    pub fn finish(self, evidence: Parent) -> Result<Vec<String>> {
        if self.detail == Detail::Summary {
            views::write_summary(self.world, &evidence)?;
        }
        self.world.seal(&evidence.id);
        Ok(evidence.facts.warnings)
    }
}
