//! The everyday questions: what failed and what was slow, where a value went, and what differs between two runs.

mod connections;
mod diff;
mod distribution;
mod stats;
mod trace;

pub(crate) use connections::Connections;
pub use connections::{Connection, Metrics, StreamTotals};
pub use diff::{Change, Common, Diff, Difference, Outcome};
pub(crate) use diff::{Comparison, Run};
pub use distribution::Percentiles;
pub(crate) use stats::Tally;
pub use stats::{Chain, Failures, Group, HttpStats, Repeat, Slow, Stats};
pub(crate) use trace::{Needle, Trail};
pub use trace::{Occurrence, Role};

/// Tells texts apart without keeping them.
fn fingerprint(parts: &[&[u8]]) -> u64 {
    use core::hash::BuildHasher;
    foldhash::quality::FixedState::default().hash_one(parts)
}
