//! Collects the differences of all pairs of calls into a [`Diff`].
//!
//! A pair without changes is only counted, never kept.

use alloc::collections::BTreeMap;

use afterwire_base::json;
use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_capture::rows::Call;
use serde::Serialize;

use super::changes::{Changes, failing_run};
use super::{
    Both, Change, Common, Diff, Difference, FirstFailure, Outcome, PairedHosts, Reason,
    SetAsideChange,
};

/// A change of a header that this many pairs have is a common one.
const COMMON_PAIRS: usize = 5;

/// About how much memory a part of the result takes, beyond the length of its JSON.
const ITEM_BYTES: usize = 256;

/// The differences of the pairs so far.
pub(super) struct Comparison {
    diff: Diff,
    /// How many pairs have each change that is not in a body.
    counts: BTreeMap<Change, usize>,
    budget: Budget,
}

impl Comparison {
    pub fn new(hosts: Vec<PairedHosts>, caveats: Vec<String>) -> Self {
        let mut diff = Diff::default();
        diff.summary.hosts = hosts;
        diff.summary.caveats = caveats;
        Self {
            diff,
            counts: BTreeMap::new(),
            budget: Budget::new(
                "the differences",
                "Choose some of the calls with a filter, or leave out a header with --ignore.",
            ),
        }
    }

    pub fn add_missing(&mut self, call: Call<'static>) -> Result<()> {
        self.diff.summary.missing += 1;
        self.add_item(Outcome::Missing, [Some(call), None], Changes::default())
    }

    pub fn add_new(&mut self, call: Call<'static>) -> Result<()> {
        self.diff.summary.new += 1;
        self.add_item(Outcome::New, [None, Some(call)], Changes::default())
    }

    /// Pairs must come in the order of the runs.
    pub fn add_pair(
        &mut self,
        calls: Both<Call<'static>>,
        mut changes: Changes,
        shows_all: bool,
    ) -> Result<()> {
        let summary = &mut self.diff.summary;
        if changes.is_partial {
            summary.uncompared.add(calls[0].ordinal);
        }
        for (&reason, &count) in &changes.set_aside_counts {
            summary.set_aside.count += count;
            *summary.set_aside.reasons.entry(reason).or_default() += count;
        }
        let record_ordinals = calls.each_ref().map(|call| call.ordinal);
        let set_aside = core::mem::take(&mut changes.set_aside).into_iter();
        let set_aside = set_aside.map(|(change, reason)| SetAsideChange {
            record_ordinals,
            change,
            reason,
        });
        let set_aside = Vec::from_iter(set_aside);
        if summary.first_failure.is_none() && failing_run(calls.each_ref()).is_some() {
            summary.first_failure = Some(FirstFailure::new(&calls, &changes.listed, &set_aside));
        }
        if shows_all && !set_aside.is_empty() {
            charge(&mut self.budget, &set_aside)?;
            summary.set_aside.items.extend(set_aside);
        }

        if changes.listed.is_empty() {
            summary.same += 1;
            return Ok(());
        }
        summary.changed += 1;
        let could_be_common = |change: &&Change| {
            ["header", "credential", "url"]
                .iter()
                .any(|part| change.part.ends_with(part))
        };
        for change in changes.listed.iter().filter(could_be_common) {
            *self.counts.entry(change.clone()).or_default() += 1;
        }
        self.add_item(Outcome::Changed, calls.map(Some), changes)
    }

    pub fn finish(mut self) -> Diff {
        let common = self
            .counts
            .into_iter()
            .filter(|&(_, count)| count >= COMMON_PAIRS);
        self.diff.summary.common = common
            .map(|(change, count)| Common { change, count })
            .collect();
        self.diff
    }

    fn add_item(
        &mut self,
        outcome: Outcome,
        [a, b]: Both<Option<Call<'static>>>,
        changes: Changes,
    ) -> Result<()> {
        let difference = Difference {
            outcome,
            a,
            b,
            changes: changes.listed,
            more_changes: changes.unlisted,
        };
        charge(&mut self.budget, &difference)?;
        self.diff.items.push(difference);
        Ok(())
    }
}

fn charge(budget: &mut Budget, item: &impl Serialize) -> Result<()> {
    budget.charge(json::serialize(item).len() + ITEM_BYTES)
}

impl FirstFailure {
    fn new(calls: &Both<Call<'static>>, changes: &[Change], set_aside: &[SetAsideChange]) -> Self {
        let [a, b] = calls.clone();
        let in_request = set_aside.iter().filter(|set_aside| {
            set_aside.change.is_in_request() && set_aside.reason == Reason::RandomId
        });
        Self {
            fails_in_second: failing_run(calls.each_ref()) == Some(1),
            a,
            b,
            outcome_changes: changes
                .iter()
                .filter(|change| matches!(&*change.part, "status" | "error"))
                .cloned()
                .collect(),
            request_changes: changes
                .iter()
                .filter(|change| change.is_in_request())
                .cloned()
                .collect(),
            set_aside: in_request.cloned().collect(),
        }
    }
}
