//! The released results that have a [`Row`] or a [`Call`] in them, for programs that read them from JSON.

use alloc::collections::BTreeMap;

use afterwire_analysis::search::{Encoding, Place};
use afterwire_analysis::triage::{Change, Connection, Failures, Group, Outcome, Repeat, Role};
use afterwire_base::prelude::*;
use afterwire_capture::exchange::{PHASES, Side};
use serde::{Deserialize, Serialize};

use super::rows::{Call, Row};

/// The figures of a capture.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "traffic", rename_all = "snake_case")]
pub enum Stats {
    /// The figures of a capture of calls.
    Http(Box<HttpStats>),
    /// The figures of a qlog.
    Quic {
        /// One for each trace.
        connections: Vec<Connection>,
    },
}

/// The figures of some calls. Each list is cut to its first few items.
#[derive(Debug, Serialize, Deserialize)]
pub struct HttpStats {
    /// All the calls as one group, whose name is empty.
    #[serde(flatten)]
    pub all: Group,
    /// The time from the first start to the last end.
    pub span_ms: Option<f64>,
    /// How many calls had each status. Those without one are under `none`.
    pub statuses: BTreeMap<String, u64>,
    /// The time that all calls together spent in each phase, such as `dns` or `wait`.
    pub phases_ms: BTreeMap<String, f64>,
    /// Failed calls by endpoint and cause, the most frequent first.
    pub failures: Vec<Failures>,
    /// Calls, the slowest first.
    pub slowest: Vec<Slow>,
    /// Calls, the largest response first.
    pub largest: Vec<Call<'static>>,
    /// Calls by method, host, route and operation, the greatest total time first.
    pub endpoints: Vec<Group>,
    /// Calls by host, the most called first.
    pub hosts: Vec<Group>,
    /// Calls by the response's media type, the most frequent first.
    pub media_types: Vec<Group>,
    /// Chains of redirects, the longest first.
    pub redirects: Vec<Chain>,
    /// Requests that were made more than once, the most repeated first.
    pub repeated: Vec<Repeat>,
    /// How long each list was before it was cut, by its name. `slowest` and `largest` have no
    /// total.
    pub totals: BTreeMap<String, usize>,
}

/// A slow call.
#[derive(Debug, Serialize, Deserialize)]
pub struct Slow {
    /// The call.
    #[serde(flatten)]
    pub call: Call<'static>,
    /// Its longest phase, such as `wait`.
    pub phase: Option<String>,
    /// How long that phase took.
    pub phase_ms: Option<f64>,
}

/// Redirects that were followed one after another.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Chain {
    /// How many redirects there were.
    pub redirects: u64,
    /// The calls, or of a very long chain the first few and the last. A chain ends in the call that
    /// the last redirect led to, if the capture has it.
    pub calls: Vec<Call<'static>>,
}

/// A call that is not the same in both runs.
#[derive(Debug, Serialize, Deserialize)]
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

/// One place that has the value.
#[derive(Debug, Serialize, Deserialize)]
pub struct Occurrence {
    /// The record that has it.
    #[serde(flatten)]
    pub row: Row<'static>,
    /// Whether the value was issued, used or repeated here.
    pub role: Role,
    /// Who sent it.
    pub side: Option<Side>,
    /// The part of the exchange that has it.
    pub place: Place,
    /// The header, parameter or member that it is the value of.
    pub key: Option<String>,
    /// The encodings around it, outermost first.
    pub encodings: Vec<Encoding>,
    /// The JSON pointer to the text that has it, within the record.
    pub pointer: String,
}

/// One record in a table.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Line {
    /// What `list` gives for the record.
    pub row: Row<'static>,
    /// Whether it is a call that [failed](Call::failed).
    pub failed: bool,
    /// The [length of the response body](Call::size).
    pub size: Option<u64>,
    /// When it began, counted from the earliest record or, in a qlog, from the earliest of its trace.
    pub start_ms: Option<f64>,
    /// How long each of the [`PHASES`] took. They do not overlap.
    pub phases_ms: [f32; PHASES.len()],
}

impl Line {
    /// When it ended. An event, or a call of unknown duration, ends when it begins.
    pub fn end_ms(&self) -> Option<f64> {
        let duration_ms = self.row.call().and_then(|call| call.time_ms);
        Some(self.start_ms? + duration_ms.unwrap_or(0.0))
    }
}
