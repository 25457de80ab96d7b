//! Sets of packet numbers, by which a loss of the capture is told from one of the network.

use alloc::collections::BTreeMap;
use core::ops::Range;

/// What one range takes.
const RANGE_BYTES: usize = 32;

#[derive(Default)]
pub(super) struct Numbers {
    /// The end of each range by its start. No two touch.
    ranges: BTreeMap<u64, u64>,
}

impl Numbers {
    pub fn insert(&mut self, Range { mut start, mut end }: Range<u64>) {
        while let Some((&other_start, &other_end)) = self.ranges.range(..=end).next_back()
            && other_end >= start
        {
            self.ranges.remove(&other_start);
            start = start.min(other_start);
            end = end.max(other_end);
        }
        self.ranges.insert(start, end);
    }

    /// Whether it has every number of `other`.
    pub fn covers(&self, other: &Self) -> bool {
        other.ranges.iter().all(|(&start, &end)| {
            let around = self.ranges.range(..=start).next_back();
            around.is_some_and(|(_, &own_end)| own_end >= end)
        })
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        self.ranges.len() * RANGE_BYTES
    }
}
