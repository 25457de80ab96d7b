//! Decides what happens when a part of a file cannot be read.
//!
//! A reader hands over the error. Strict validation gives it back, which ends the scan. Lenient
//! validation turns it into a deviation and a warning, and the scan goes on. An error that is not
//! the file's fault, such as a failed read from the disk, is never swallowed.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::wording::counted;

use super::Validation;
use super::deviation::{Deviation, Deviations, FixedRule};

/// The remedy for a fault that lenient validation tolerates.
pub(crate) const TRY_LENIENT: &str =
    "Export the capture again, or use lenient validation (--lenient) to read what is sound.";

/// The consequence of an unreadable record.
pub(crate) const RECORD_DROPPED: &str = "A record was dropped, and has no ordinal";

/// The parts of a file that could not be read so far.
pub(crate) struct Losses {
    validation: Validation,
    deviations: Deviations<FixedRule>,
    warnings: Vec<String>,
    /// How many losses got no warning of their own, because the list was full.
    unlisted: u64,
}

/// All that was lost of a file.
pub(crate) struct LossReport {
    /// The losses counted by rule.
    pub deviations: Vec<Deviation>,
    /// The same losses in sentences.
    pub warnings: Vec<String>,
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

    /// Records `error` as a breach of `rule` so that the scan can go on, or fails with it if
    /// validation is strict or the file is not at fault.
    ///
    /// `consequence` starts the warning, as in `A body was left out`.
    pub fn tolerate(&mut self, rule: &'static str, error: Error, consequence: &str) -> Result<()> {
        let is_fault_of_file = error.code == Code::InvalidRequest;
        if self.validation == Validation::Strict || !is_fault_of_file {
            return Err(error);
        }

        let pointer = || match error.details.issues.first() {
            Some(issue) => issue.path.clone(),
            None => String::new(),
        };
        self.deviations
            .note(FixedRule::without_reason(rule), pointer);

        // A truncation comes last but can cost the most, so it is listed even in a full list.
        let has_room = self.warnings.len() < limits::DEVIATION_POINTERS;
        if has_room || error.is_truncation() {
            self.warnings.push(format!("{consequence}: {error}."));
        } else {
            self.unlisted += 1;
        }
        Ok(())
    }

    /// Like [`Self::tolerate`], for an error after which no further record can be found.
    pub fn tolerate_early_end(&mut self, error: Error, complete_records: usize) -> Result<()> {
        let consequence = match complete_records {
            1 => "Only the first record was read".to_owned(),
            count => format!("Only the first {count} records were read"),
        };
        self.tolerate("file:cut-short", error, &consequence)
    }

    pub fn into_report(mut self) -> LossReport {
        if self.unlisted > 0 {
            let summary = format!("{} could not be read.", counted(self.unlisted, "more part"));
            self.warnings.push(summary);
        }
        LossReport {
            deviations: self.deviations.into_list(),
            warnings: self.warnings,
        }
    }
}
