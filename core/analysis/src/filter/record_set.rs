//! A set of records, by their ordinals.

use afterwire_base::prelude::*;
use serde::{Deserialize, Serialize};

/// Some records of a capture. Neighbours are kept as one run, so `[7, 1, 2, 3]` is `[[1, 3], [7, 7]]` in JSON.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RecordSet {
    /// The first and the last ordinal of each run, in ascending order.
    runs: Vec<[u64; 2]>,
}

impl RecordSet {
    /// Whether it has the record with that ordinal.
    pub fn contains(&self, ordinal: u64) -> bool {
        let index = self.runs.partition_point(|&[_, last]| last < ordinal);
        let run = self.runs.get(index);
        run.is_some_and(|&[first, _]| first <= ordinal)
    }

    /// How many records it has.
    pub fn len(&self) -> u64 {
        self.runs.iter().map(|[first, last]| last - first + 1).sum()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }
}

impl From<Vec<u64>> for RecordSet {
    /// The ordinals may be in any order, and may repeat.
    fn from(mut ordinals: Vec<u64>) -> Self {
        ordinals.sort_unstable();
        let mut runs: Vec<[u64; 2]> = Vec::new();
        for ordinal in ordinals {
            match runs.last_mut() {
                Some([_, last]) if ordinal - *last <= 1 => *last = ordinal,
                _ => runs.push([ordinal, ordinal]),
            }
        }
        Self { runs }
    }
}

impl FromIterator<u64> for RecordSet {
    fn from_iter<I: IntoIterator<Item = u64>>(ordinals: I) -> Self {
        Self::from(Vec::from_iter(ordinals))
    }
}
