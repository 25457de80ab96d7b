//! Percentiles, and the few greatest of many things.

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// By nearest rank, so each is a value that occurred.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Percentiles {
    pub min: f64,
    pub p50: f64,
    pub p90: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

impl Percentiles {
    pub(super) fn of(values: &mut [f64]) -> Option<Self> {
        values.sort_unstable_by(f64::total_cmp);
        let at = |percent: usize| values[(values.len() * percent).div_ceil(100) - 1];
        Some(Self {
            min: *values.first()?,
            p50: at(50),
            p90: at(90),
            p95: at(95),
            p99: at(99),
            max: at(100),
        })
    }
}

/// The greatest first. Of equal ones, the earlier.
pub(super) struct Greatest<T> {
    room: usize,
    kept: Vec<(f64, T)>,
}

impl<T> Greatest<T> {
    pub fn new(room: usize) -> Self {
        Self {
            room,
            kept: Vec::new(),
        }
    }

    /// `make` is called only for one that is among them so far.
    pub fn offer(&mut self, measure: f64, make: impl FnOnce() -> T) {
        let rank = self.kept.partition_point(|(own, _)| *own >= measure);
        if rank < self.room {
            self.kept.insert(rank, (measure, make()));
            self.kept.truncate(self.room);
        }
    }

    pub fn finish(self) -> Vec<T> {
        self.kept.into_iter().map(|(_, own)| own).collect()
    }
}
