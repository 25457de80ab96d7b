//! Answers the everyday questions about a capture.
//!
//! | Question | Records go into | Out comes |
//! | --- | --- | --- |
//! | What failed, and what was slow? | [`HttpTally`] | [`HttpStats`] |
//! | What started this request? | [`StartedBy::find`] | an [`Initiator`] |
//! | How did a QUIC connection fare? | `ConnectionTally` | a [`Connection`] for each trace |
//! | Where did this value go? | [`Trail`] | each [`Occurrence`] |
//! | What differs between two runs? | `diff` | [`Diff`] |
//!
//! Records go in one at a time, and none is kept. Only what the answer needs stays in memory.

mod citing;
mod combined;
mod connections;
mod diff;
mod distribution;
mod incomplete;
mod pages;
mod redirects;
mod repeats;
mod shortlists;
mod stats;
mod tally;
mod trace;
mod volume;

use core::hash::{BuildHasher, Hash};

pub use citing::Citing;
pub use combined::{CombinedFailures, CombinedStats, FileFigures, InFile, Records, StatsCombiner};
pub(crate) use connections::ConnectionTally;
pub use connections::{Connection, Metrics, StreamTotals};
pub(crate) use diff::diff;
pub use diff::{
    Change, Common, Diff, DiffOptions, DiffSummary, Difference, FirstFailure, Outcome, PairedHosts,
    Reason, SetAside, SetAsideChange,
};
pub use distribution::Percentiles;
pub use incomplete::IncompleteCalls;
pub use pages::{ChainStep, Initiator, InitiatorBasis, Page, PageDescription, StartedBy};
pub use redirects::Chain;
pub(crate) use redirects::redirect_target;
pub use repeats::Repeat;
pub(crate) use repeats::request_fingerprint;
pub use stats::{Failures, Group, HttpStats, Slow, Stats};
pub use tally::HttpTally;
pub(crate) use tally::failure_cause;
pub use trace::{Needle, Occurrence, Role, Trail};
pub use volume::Volume;

/// A hash that tells values apart without keeping them. Its seed is fixed, so results repeat.
pub(crate) fn hash(value: &impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
