//! Finds what differs between two runs of the same thing. Two captures go in, and a [`Diff`] comes
//! out.
//!
//! | Step | Module | Does |
//! | --- | --- | --- |
//! | 1 | `index` | notes each run's calls as hashes |
//! | 2 | `pairing` | pairs hosts, and then calls |
//! | 3 | `snapshot`, `credentials` | copy what is compared out of a record, which is read again for that |
//! | 4 | `changes` | compares one pair |
//! | | `noise`, `randomness`, `variation` | say why a difference does not count: by its shape, or by other evidence |
//! | | `shown` | words a difference without secrets |
//! | 5 | `comparison` | collects the pairs |
//!
//! `run` takes those steps. Only one record is in memory at a time.
//!
//! Invariant: no difference is set aside for its name alone, and each that is gets counted.

mod changes;
mod comparison;
mod credentials;
mod index;
mod noise;
mod pairing;
mod randomness;
mod run;
mod shown;
mod snapshot;
mod variation;

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::wording::counted;
use afterwire_capture::rows::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::run::diff;
use super::{IncompleteCalls, hash};

/// One thing from the first run, and its counterpart from the second.
type Both<T> = [T; 2];

/// What the user asks of a comparison.
#[derive(Clone, Copy, Default)]
pub struct DiffOptions<'o> {
    /// Headers, parameters and members that are not compared.
    pub ignored_names: &'o [String],
    /// Whether to list what was set aside, and more of the changes in each body.
    pub shows_all: bool,
}

/// The differences between a first run and a second.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    /// All but the list.
    #[serde(flatten)]
    pub summary: DiffSummary,
    /// The changed, missing and new calls, in the order of the runs.
    pub items: Vec<Difference>,
}

/// What a comparison found as a whole.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DiffSummary {
    /// The earliest call that works in one run and fails in the other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_failure: Option<FirstFailure>,
    /// How many pairs of calls do not differ.
    pub same: u64,
    /// How many pairs of calls differ.
    pub changed: u64,
    /// How many calls only the first run has.
    pub missing: u64,
    /// How many calls only the second run has.
    pub new: u64,
    /// Origins that were taken for each other, since their routes agree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<PairedHosts>,
    /// Changes outside the bodies that many pairs have alike. Each of those pairs has them too.
    pub common: Vec<Common>,
    /// Differences that count for nothing.
    #[serde(default)]
    pub set_aside: SetAside,
    /// The pairs in which a body is cut or unknown, by their calls in the first run. They may differ
    /// in more than is listed.
    #[serde(default, skip_serializing_if = "IncompleteCalls::is_empty")]
    pub uncompared: IncompleteCalls,
    /// What else keeps the comparison from being whole, such as a file that is cut.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
}

impl DiffSummary {
    /// Whether anything differs that counts.
    pub fn has_difference(&self) -> bool {
        self.changed + self.missing + self.new > 0 || !self.hosts.is_empty()
    }
}

/// A call that works in one run, and in the other fails or is redirected.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FirstFailure {
    /// The call in the first run.
    pub a: Call<'static>,
    /// The call in the second run.
    pub b: Call<'static>,
    /// Whether it is the second run that fails.
    pub fails_in_second: bool,
    /// How the status and the error differ.
    pub outcome_changes: Vec<Change>,
    /// What differs in the request.
    pub request_changes: Vec<Change>,
    /// The random ids in the request that were set aside. A wrong key looks as random as a right one.
    pub set_aside: Vec<SetAsideChange>,
}

/// An origin of the first run, and the one that stands for it in the second.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PairedHosts {
    /// As in `https://shop.example`.
    pub a: String,
    /// As in `http://staging.shop.example`.
    pub b: String,
    /// How many calls were paired across them.
    pub calls: u64,
}

/// The differences that were set aside.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SetAside {
    /// How many there are.
    pub count: u64,
    /// How many there are for each reason.
    pub reasons: BTreeMap<Reason, u64>,
    /// Each of them, if all were asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<SetAsideChange>,
}

impl SetAside {
    /// As in `Set aside 12 differences: 9 clocks, 3 random ids.` `None` if there are none.
    pub fn sentence(&self) -> Option<String> {
        let reasons = self
            .reasons
            .iter()
            .map(|(reason, &count)| counted(count, reason.noun()));
        let all = counted(self.count, "difference");
        (self.count > 0)
            .then(|| format!("Set aside {all}: {}.", Vec::from_iter(reasons).join(", ")))
    }
}

/// One difference that was set aside.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetAsideChange {
    /// The call in the first run and in the second.
    pub record_ordinals: [u64; 2],
    /// What differs.
    #[serde(flatten)]
    pub change: Change,
    /// Why it does not count.
    pub reason: Reason,
}

/// Why a difference does not count.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Both values read as the time of a clock.
    Clock,
    /// Both values look random.
    RandomId,
    /// Each run was given its value by a write, and then used it in a URL.
    IssuedId,
    /// The number there also changes within a run.
    Varies,
    /// Each value names its own run's host.
    PairedHost,
    /// It is the length or the digest of a body that differs.
    FollowsFromBody,
    /// The browser adds the header as it sends a call, and one of the two was never sent.
    NeverSent,
}

impl Reason {
    /// What to call one such difference.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Clock => "clock",
            Self::RandomId => "random id",
            Self::IssuedId => "issued id",
            Self::Varies => "varying number",
            Self::PairedHost => "host name",
            Self::FollowsFromBody => "body measure",
            Self::NeverSent => "unsent header",
        }
    }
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
    /// `status`, `error`, `url` or `query`; `request` or `response` with `header`, `credential` or `body`;
    /// `sent message` or `received message`.
    pub part: String,
    /// The name of a header, a parameter or a fact, a JSON pointer, a path of elements or a line. A message's
    /// starts with its index. Empty for a whole part.
    pub at: String,
    /// What the first run has there, in short.
    pub a: Option<String>,
    /// What the second run has there, in short.
    pub b: Option<String>,
}

impl Change {
    /// Whether it is in what the client sent.
    fn is_in_request(&self) -> bool {
        ["url", "query", "request", "sent"]
            .iter()
            .any(|start| self.part.starts_with(start))
    }
}
