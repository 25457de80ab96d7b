//! The everyday questions: what failed and what was slow, where a value went, and what differs between two runs.

mod connections;
mod diff;
mod distribution;
mod stats;
mod trace;

pub(crate) use connections::Connections;
pub use connections::{Connection, Metrics, StreamTotals};
pub(crate) use diff::Run;
pub use diff::{Change, Common, Comparison, Diff, Difference, Outcome};
pub use distribution::Percentiles;
pub use stats::{Chain, Failures, Group, HttpStats, Repeat, Slow, Stats, Tally};
pub use trace::{Needle, Occurrence, Role, Trail};

/// Tells texts apart without keeping them.
fn fingerprint(parts: &[&[u8]]) -> u64 {
    use core::hash::BuildHasher;
    foldhash::quality::FixedState::default().hash_one(parts)
}
