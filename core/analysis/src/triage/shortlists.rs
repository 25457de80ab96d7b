//! Cuts the lists of `stats` to their first few items.

use alloc::collections::BTreeMap;
use core::cmp::Reverse;

use afterwire_base::prelude::*;

use super::distribution::Ranking;
use super::stats::Group;

/// A host counts as failing if this share of its calls failed.
const FAILING_SHARE: f64 = 0.5;

/// Cuts lists to a limit, and notes how long each was.
pub(super) struct Shortlists {
    limit: usize,
    /// By the name of the list.
    pub totals: BTreeMap<String, usize>,
}

impl Shortlists {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            totals: BTreeMap::new(),
        }
    }

    /// The `hosts` that count as failing: those with the greatest share of failures first, and of
    /// those the most called.
    pub fn failing_hosts(&mut self, hosts: &[Group]) -> Vec<Group> {
        let is_failing = |host: &&Group| host.failed_share() >= FAILING_SHARE;
        let mut failing: Vec<&Group> = hosts.iter().filter(is_failing).collect();
        if failing.is_empty() {
            return Vec::new();
        }
        failing.sort_by_key(|host| Reverse(host.calls));
        self.top(
            "failing_hosts",
            failing.into_iter().cloned(),
            Group::failed_share,
        )
    }

    /// The `items` with the highest scores. Items with one score stay in their order.
    pub fn top<T>(
        &mut self,
        name: &str,
        items: impl IntoIterator<Item = T>,
        score: impl Fn(&T) -> f64,
    ) -> Vec<T> {
        let mut ranking = Ranking::new(self.limit);
        let mut total = 0;
        for item in items {
            total += 1;
            ranking.offer(score(&item), || item);
        }
        self.totals.insert(name.to_owned(), total);
        ranking.finish()
    }
}
