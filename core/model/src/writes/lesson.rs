//! What the learners of creations and of updates are told about an operation and its kind.

use jiff::{SignedDuration, Timestamp};

use super::assignments::Assignment;
use super::derivations::Population;
use crate::history::{Example, FieldChange};
use crate::intent::{Act, RecordedWrite};
use crate::prelude::*;
use crate::visit::{OperationId, Visit};

/// The assignments of each operation on one kind. An upsert has both sorts.
#[derive(Default)]
pub struct KindAssignments {
    pub at_creation: Map<OperationId, Vec<Assignment>>,
    pub at_update: Map<OperationId, Vec<Assignment>>,
}

/// What the learners of one recipe share.
pub struct Lesson<'l> {
    pub visit: &'l Visit,
    pub population: &'l Population<'l>,
    pub assignments: &'l KindAssignments,
    /// Whether the method says that what is sent is the whole entity.
    pub may_replace: bool,
    /// How far the application's clock may be from the recorder's.
    pub skew: SignedDuration,
    /// Whether the operation's name says that it flips a flag.
    pub toggles: bool,
}

impl Lesson<'_> {
    pub fn time(&self, example: Example<'_>) -> Timestamp {
        self.visit.steps[example.recorded_write().step].time
    }

    /// What was seen of a field around a write, unless one of the writes that may have changed it sent it.
    pub fn observe_unsent<'e>(
        &self,
        example: Example<'e>,
        field: &Path,
    ) -> Option<FieldChange<'e>> {
        let seen = example.observe(field)?;
        let suspects = &example.history.recorded_writes[seen.suspects.clone()];
        let is_sent = suspects
            .iter()
            .any(|&(operation, write)| self.sends(operation, write, field));
        (!is_sent).then_some(seen)
    }

    /// Whether a recorded write has an argument that goes to a field.
    fn sends(&self, operation: OperationId, write: &RecordedWrite, field: &Path) -> bool {
        let by_operation = match write.act {
            Act::Create { .. } => &self.assignments.at_creation,
            Act::Update { .. } | Act::Delete { .. } => &self.assignments.at_update,
        };
        let Some(assignments) = by_operation.get(&operation) else {
            return false;
        };
        assignments
            .iter()
            .filter(|assignment| assignment.field.overlaps(field))
            .any(|assignment| {
                assignment
                    .sent(&write.input, self.population.store)
                    .is_some()
            })
    }
}
