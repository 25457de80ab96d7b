//! Counts the records that an analysis could not see all of, so that its result can say so.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::wording::{counted, ordinals};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Calls with a body or a message that is cut, unknown or unreadable.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct IncompleteCalls {
    /// How many there are.
    pub count: u64,
    /// The ordinals of the first few.
    pub record_ordinals: Vec<u64>,
}

impl IncompleteCalls {
    pub(crate) fn add(&mut self, ordinal: u64) {
        self.count += 1;
        if self.record_ordinals.len() < limits::CITED_RECORDS {
            self.record_ordinals.push(ordinal);
        }
    }

    /// Adds those of a later part of the capture, whose ordinals count from its `first_ordinal`.
    pub fn append(&mut self, later: &Self, first_ordinal: u64) {
        self.count += later.count;
        let ordinals = later.record_ordinals.iter();
        self.record_ordinals
            .extend(ordinals.map(|ordinal| first_ordinal + ordinal));
        self.record_ordinals.truncate(limits::CITED_RECORDS);
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Says that these calls were not `examined` in full, as in `searched`. `None` if there are none.
    pub fn caveat(&self, examined: &str) -> Option<String> {
        if self.is_empty() {
            return None;
        }
        let calls = counted(self.count, "call");
        let records = ordinals(&self.record_ordinals, self.count);
        Some(format!(
            "Not {examined} in full, since a body is cut, unknown or unreadable: {calls} (records {records})."
        ))
    }
}
