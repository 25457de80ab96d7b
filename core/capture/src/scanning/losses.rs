//! What happens to a part of a file that cannot be read: strict validation fails, and lenient goes on and says so.

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::deviation::{Deviations, Named};
use super::{Deviation, Validation};

pub(crate) struct Losses {
    validation: Validation,
    deviations: Deviations<Named>,
    warnings: Vec<String>,
    unlisted: u64,
}

impl Losses {
    pub fn new(validation: Validation) -> Self {
        Self {
            validation,
            deviations: Deviations::new(),
            warnings: Vec::new(),
            unlisted: 0,
        }
    }

    /// Notes that `error` costs what `consequence` says. Only a fault of the file can be got over.
    pub fn note(&mut self, rule: &'static str, error: Error, consequence: &str) -> Result<()> {
        if self.validation == Validation::Strict || error.code != Code::InvalidRequest {
            return Err(error);
        }
        self.deviations.note(Named(rule, ""), || {
            error
                .details
                .issues
                .first()
                .map(|issue| issue.path.clone())
                .unwrap_or_default()
        });
        if self.warnings.len() < limits::DEVIATION_POINTERS || error.is_truncation() {
            self.warnings.push(format!("{consequence}: {error}."));
        } else {
            self.unlisted += 1;
        }
        Ok(())
    }

    /// Notes that the file ends early, after `records` complete ones.
    pub fn cut_short(&mut self, error: Error, records: usize) -> Result<()> {
        self.note(
            "file:cut-short",
            error,
            &format!("Only the first {records} records were read"),
        )
    }

    pub fn finish(mut self) -> (Vec<Deviation>, Vec<String>) {
        if self.unlisted > 0 {
            self.warnings
                .push(format!("{} more parts could not be read.", self.unlisted));
        }
        (self.deviations.into_list(), self.warnings)
    }
}

/// The remedy for a fault that lenient validation gets over.
pub(crate) const TRY_LENIENT: &str =
    "Export the capture again, or use lenient validation (--lenient) to read what is sound.";

/// The consequence of an unreadable record.
pub(crate) const DROPPED: &str = "A record was dropped, and has no ordinal";
