//! Sums up many measurements: as percentiles, or as the few greatest.
//!
//! Nothing is interpolated or sampled, so every figure that comes out is one that went in.

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Percentiles by nearest rank, so each is a value that occurred.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Percentiles {
    /// The least value.
    pub min: f64,
    /// The median.
    pub p50: f64,
    /// The 90th percentile.
    pub p90: f64,
    /// The 95th percentile.
    pub p95: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The greatest value.
    pub max: f64,
}

impl Percentiles {
    /// Sorts `values` and reads the percentiles off them. `None` if there are no values.
    pub(super) fn from_values(values: &mut [f64]) -> Option<Self> {
        values.sort_unstable_by(f64::total_cmp);
        let min = *values.first()?;
        let percentile = |percent: usize| {
            let rank = (values.len() * percent).div_ceil(100);
            values[rank - 1]
        };
        Some(Self {
            min,
            p50: percentile(50),
            p90: percentile(90),
            p95: percentile(95),
            p99: percentile(99),
            max: percentile(100),
        })
    }
}

/// Keeps the items with the highest scores. Of two with one score, the earlier ranks higher.
pub(super) struct Ranking<T> {
    limit: usize,
    /// Each item with its score, the highest first.
    ranked: Vec<(f64, T)>,
}

impl<T> Ranking<T> {
    /// A ranking of at most `limit` items.
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            ranked: Vec::new(),
        }
    }

    /// Offers an item. `make_item` is called only if its score is among the highest so far.
    pub fn offer(&mut self, score: f64, make_item: impl FnOnce() -> T) {
        let rank = self.ranked.partition_point(|(other, _)| *other >= score);
        if rank < self.limit {
            self.ranked.insert(rank, (score, make_item()));
            self.ranked.truncate(self.limit);
        }
    }

    /// The items, the highest score first.
    pub fn finish(self) -> Vec<T> {
        self.ranked.into_iter().map(|(_, item)| item).collect()
    }
}
