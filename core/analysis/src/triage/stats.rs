//! The figures that `stats` reports: what failed, what was slow, what was large and what was
//! needless.
//!
//! These are plain data, serialized as they stand. `tally.rs` works them out.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_capture::rows::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::citing::Citing;
use super::connections::Connection;
use super::distribution::Percentiles;
use super::pages::Page;
use super::redirects::Chain;
use super::repeats::Repeat;
use super::volume::{Sizes, Volume};

/// The figures of a capture.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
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
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct HttpStats {
    /// All the calls as one group, whose name is empty.
    #[serde(flatten)]
    pub all: Group,
    /// The time from the first start to the last end.
    pub span_ms: Option<f64>,
    /// That start, in milliseconds since 1970. Only a result that is to be combined has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub first_start_ms: Option<f64>,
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
    /// The hosts on which at least half of the calls failed, the worst first. A host with few calls
    /// is here even if `hosts` has no room for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing_hosts: Vec<Group>,
    /// Calls by the response's media type, the most frequent first.
    pub media_types: Vec<Group>,
    /// Chains of redirects, the longest first.
    pub redirects: Vec<Chain>,
    /// Requests that were made more than once, the most repeated first.
    pub repeated: Vec<Repeat>,
    /// A HAR's pages, in the order of their first calls.
    #[serde(default)]
    pub pages: Vec<Page>,
    /// How long each list was before it was cut, by its name. `slowest` and `largest` have no
    /// total.
    pub totals: BTreeMap<String, usize>,
}

/// Calls that have an endpoint, a host or a media type in common.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Group {
    /// What they have in common.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// How many calls there are.
    pub calls: u64,
    /// How many of them failed.
    pub failed: u64,
    /// Their response bodies together, as the capture stores or declares them: decoded in a HAR, and
    /// compressed in other formats.
    pub bytes: u64,
    /// The bytes of their responses, on the wire and decoded.
    #[serde(flatten)]
    pub volume: Volume,
    /// Their durations together.
    pub total_ms: f64,
    /// The spread of the durations that are known.
    pub time_ms: Option<Percentiles>,
    /// Their ordinals, which only a viewer asks for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub record_ordinals: Vec<u64>,
    /// Each known duration. They are kept only for a group that is to be combined with others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    times: Vec<f64>,
}

impl Group {
    pub(super) fn add(&mut self, call: &Call<'_>, sizes: Sizes) {
        self.calls += 1;
        self.volume.add(sizes);
        self.failed += u64::from(call.failed);
        self.bytes = self.bytes.saturating_add(call.size().unwrap_or(0));
        if let Some(time_ms) = call.time_ms {
            self.times.push(time_ms);
        }
    }

    /// The share of its calls that failed, from 0 to 1.
    pub fn failed_share(&self) -> f64 {
        self.failed as f64 / self.calls.max(1) as f64
    }

    /// Adds the calls of a group that was finished for combining.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.calls += other.calls;
        self.failed += other.failed;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.volume.absorb(other.volume);
        self.times.extend(&other.times);
    }

    /// Names the group and works out its times.
    pub(super) fn finish(mut self, name: String, citing: Citing) -> Self {
        self.name = name;
        self.time_ms = Percentiles::from_values(&mut self.times);
        self.total_ms = round_to_microsecond(self.times.iter().sum());
        if citing != Citing::ForCombining {
            self.times = Vec::new();
        }
        self
    }
}

/// Calls to one endpoint that failed for one cause.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Failures {
    /// The method, the host, the route and any operation.
    pub endpoint: String,
    /// The status, the producer's error message, or both.
    pub cause: String,
    /// How many calls failed so.
    pub count: u64,
    /// The ordinals of the first few.
    pub record_ordinals: Vec<u64>,
}

/// A slow call.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Slow {
    /// The call.
    #[serde(flatten)]
    pub call: Call<'static>,
    /// Its longest phase, such as `wait`.
    pub phase: Option<String>,
    /// How long that phase took.
    pub phase_ms: Option<f64>,
}

/// Drops the digits that are only the rounding error of a sum. `f64::round` would need `std`.
pub(super) fn round_to_microsecond(milliseconds: f64) -> f64 {
    let microseconds = (milliseconds * 1e3 + 0.5) as u64;
    microseconds as f64 / 1e3
}
