//! Finds what differs between two runs of the same thing. Two captures go in, and a [`Diff`] comes
//! out.
//!
//! | Step | Module | Does |
//! | --- | --- | --- |
//! | 1 | `pairing` | indexes each run's calls by host and route, and pairs them |
//! | 2 | `snapshot` | copies what is compared out of a record, which is read again for that |
//! | 3 | `changes` | compares one pair |
//! | 4 | `comparison` | collects the pairs, and sets apart the changes that many share |
//!
//! Ids and clocks, which `noise` recognizes, never count as changes. Only one record is in
//! memory at a time.

mod changes;
mod comparison;
mod large_json;
mod noise;
mod pairing;
mod snapshot;

use afterwire_base::prelude::*;
use afterwire_capture::rows::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::comparison::Comparison;
pub(crate) use self::pairing::{CallIndex, Pair};
pub(crate) use self::snapshot::Snapshot;
use super::IncompleteCalls;

/// The differences between a first run and a second.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    /// How many pairs of calls do not differ.
    pub same: u64,
    /// How many pairs of calls differ.
    pub changed: u64,
    /// How many calls only the first run has.
    pub missing: u64,
    /// How many calls only the second run has.
    pub new: u64,
    /// Changes of a header that many pairs have alike. They are not listed again with each pair,
    /// and make no pair count as changed.
    pub common: Vec<Common>,
    /// The changed, missing and new calls, in the order of the runs.
    pub items: Vec<Difference>,
    /// The pairs in which a body is cut or unknown, by their calls in the first run. They may differ
    /// in more than is listed.
    #[serde(default, skip_serializing_if = "IncompleteCalls::is_empty")]
    pub uncompared: IncompleteCalls,
}

/// A change that many pairs have, such as another browser's `user-agent`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Common {
    /// The change.
    #[serde(flatten)]
    pub change: Change,
    /// How many pairs have it.
    pub count: usize,
}

/// A call that is not the same in both runs.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// Whether it is missing, new or changed.
    pub outcome: Outcome,
    /// The call in the first run.
    pub a: Option<Call<'static>>,
    /// The call in the second run.
    pub b: Option<Call<'static>>,
    /// What changed. Of the changes in bodies, only the first few are here.
    pub changes: Vec<Change>,
    /// How many more changes the bodies have.
    pub more_changes: usize,
}

/// How a call is not the same in both runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Only the first run has it.
    Missing,
    /// Only the second run has it.
    New,
    /// Both runs have it, with changes.
    Changed,
}

/// One thing that differs in a pair of calls.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// `status`, `error`, `query`, `request header`, `request body`, `response header` or
    /// `response body`.
    pub part: String,
    /// The name of a header or parameter, or a JSON pointer into a body. Empty for a whole part.
    pub at: String,
    /// What the first run has there, in short.
    pub a: Option<String>,
    /// What the second run has there, in short.
    pub b: Option<String>,
}
