//! Counts the records that an analysis could not see all of, so that its result can say so.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::wording::{counted, ordinals};
use afterwire_capture::exchange::{Account, Exchange};
use afterwire_capture::redaction::Record;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Calls with a body that is cut or unknown.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct IncompleteCalls {
    /// How many there are.
    pub count: u64,
    /// The ordinals of the first few.
    pub record_ordinals: Vec<u64>,
}

impl IncompleteCalls {
    /// Counts `record`, if it is one.
    pub fn check(&mut self, record: &Record<'_>) {
        let exchange = Exchange::of(record).unwrap_or_default();
        let is_incomplete = exchange.bodies().any(|body| match body.account() {
            Account::Absent | Account::Whole => false,
            Account::Cut(_) | Account::Unknown(_) => true,
        });
        if is_incomplete {
            self.add(record.ordinal);
        }
    }

    pub(super) fn add(&mut self, ordinal: u64) {
        self.count += 1;
        if self.record_ordinals.len() < limits::CITED_RECORDS {
            self.record_ordinals.push(ordinal);
        }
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
            "Not {examined} in full, since a body is cut or unknown: {calls} (records {records})."
        ))
    }
}
