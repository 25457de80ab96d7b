//! Collects the differences of all pairs of calls. Pairs of snapshots go in, and a [`Diff`] comes
//! out.
//!
//! A pair without changes is only counted, never kept.

use alloc::collections::BTreeMap;

use afterwire_base::json;
use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;

use super::changes::{self, Changes};
use super::{Change, Common, Diff, Difference, Outcome, Snapshot};
use crate::triage::IncompleteCalls;

/// A change of a header that this many pairs have is a common one, and is listed only once.
const COMMON_PAIRS: usize = 5;

/// About how much memory a [`Difference`] takes, beyond the length of its JSON.
const DIFFERENCE_BYTES: usize = 256;

/// The differences of the pairs so far.
pub(crate) struct Comparison<'c> {
    /// Headers, parameters and members that the user does not want compared.
    ignored_names: &'c [String],
    /// How many pairs had no changes.
    same: u64,
    differences: Vec<Difference>,
    uncompared: IncompleteCalls,
    /// How many pairs have each change of a header.
    header_changes: BTreeMap<Change, usize>,
    budget: Budget,
}

impl<'c> Comparison<'c> {
    pub fn new(ignored_names: &'c [String]) -> Self {
        Self {
            ignored_names,
            same: 0,
            differences: Vec::new(),
            uncompared: IncompleteCalls::default(),
            header_changes: BTreeMap::new(),
            budget: Budget::new("the differences", "Choose some of the calls with a filter."),
        }
    }

    /// Compares a call of the `first` run with its counterpart in the `second`. Either is `None` if
    /// only the other run has the call.
    pub fn add(&mut self, first: Option<Snapshot<'_>>, second: Option<Snapshot<'_>>) -> Result<()> {
        let (outcome, changes) = match (&first, &second) {
            (Some(first), Some(second)) => {
                let changes = changes::between([first, second], self.ignored_names);
                if changes.is_partial {
                    self.uncompared.add(first.call.ordinal);
                }
                (Outcome::Changed, changes)
            }
            (Some(_), None) => (Outcome::Missing, Changes::default()),
            (None, _) => (Outcome::New, Changes::default()),
        };
        if outcome == Outcome::Changed && changes.listed.is_empty() {
            self.same += 1;
            return Ok(());
        }

        for change in &changes.listed {
            if change.part.ends_with("header") {
                *self.header_changes.entry(change.clone()).or_default() += 1;
            }
        }
        let difference = Difference {
            outcome,
            a: first.map(|snapshot| snapshot.call),
            b: second.map(|snapshot| snapshot.call),
            changes: changes.listed,
            more_changes: changes.unlisted,
        };
        let cost = json::serialize(&difference).len() + DIFFERENCE_BYTES;
        self.budget.charge(cost)?;
        self.differences.push(difference);
        Ok(())
    }

    /// Takes the common changes out of each pair. A pair that had no others then counts as the
    /// same.
    pub fn finish(self) -> Diff {
        let mut common_changes = self.header_changes;
        common_changes.retain(|_, count| *count >= COMMON_PAIRS);

        let mut diff = Diff {
            same: self.same,
            items: self.differences,
            uncompared: self.uncompared,
            ..Diff::default()
        };
        diff.items.retain_mut(|difference| {
            let changes = &mut difference.changes;
            changes.retain(|change| !common_changes.contains_key(change));
            match difference.outcome {
                Outcome::Changed if changes.is_empty() => {
                    diff.same += 1;
                    return false;
                }
                Outcome::Changed => diff.changed += 1,
                Outcome::Missing => diff.missing += 1,
                Outcome::New => diff.new += 1,
            }
            true
        });
        for (change, count) in common_changes {
            diff.common.push(Common { change, count });
        }
        diff
    }
}
