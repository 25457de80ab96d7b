//! What differs between two runs of the same thing.
//!
//! A [`Run`] keeps only each call's route. Calls are paired by those, and each pair is then read again and compared.

mod compare;
mod noise;

use alloc::collections::BTreeMap;

use afterwire_api as api;
use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::{Exchange, Line};
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;
pub use compare::Comparison;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fingerprint;

/// The differences between a first run and a second.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    /// How many pairs do not differ.
    pub same: u64,
    /// How many do.
    pub changed: u64,
    /// How many calls only the first run has.
    pub missing: u64,
    /// How many only the second.
    pub new: u64,
    /// Changes of a header that many pairs have alike. They are not listed again with each, and make none of them differ.
    pub common: Vec<Common>,
    /// All but the same, in the order of the runs.
    pub items: Vec<Difference>,
}

/// A change that many pairs have, such as that of the browser.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Common {
    /// Which.
    #[serde(flatten)]
    pub change: Change,
    /// How many pairs have it.
    pub count: usize,
}

/// A call that is not the same in both runs.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// How.
    pub outcome: Outcome,
    /// The call in the first run.
    pub a: Option<Call<'static>>,
    /// The call in the second.
    pub b: Option<Call<'static>>,
    /// The first few changes.
    pub changes: Vec<Change>,
    /// How many more there are.
    pub more_changes: usize,
}

/// How a call is not the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Only the first run has it.
    Missing,
    /// Only the second.
    New,
    /// Both do.
    Changed,
}

/// One thing that differs in a pair of calls.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// `status`, `error`, `query`, or a side and `header` or `body`.
    pub part: String,
    /// A name, or a pointer into a body.
    pub at: String,
    /// What the first run has there, in short.
    pub a: Option<String>,
    /// What the second has.
    pub b: Option<String>,
}

/// A call's ordinal, and the fingerprint of its path and query.
type Placed = (u64, u64);

pub(crate) struct Run {
    /// By host, then by method and route.
    calls: BTreeMap<String, BTreeMap<String, Vec<Placed>>>,
    budget: Budget,
}

impl Run {
    pub fn new() -> Self {
        Self {
            calls: BTreeMap::new(),
            budget: Budget::new(
                "the routes of these calls",
                "Choose some of them with a filter.",
            ),
        }
    }

    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        api::Calls::admit(record.format())?;
        let exchange = Exchange::of(record).unwrap_or_default();
        let line = exchange.url.as_deref().and_then(Line::of);
        let route = line
            .as_ref()
            .map(|line| api::route(&exchange, line, record.arena))
            .unwrap_or_default();
        let Line { path, query, .. } = line.unwrap_or_default();
        let host = line.map_or("", |line| line.authority());
        let route = format!("{} {route}", exchange.method.as_deref().unwrap_or_default());
        let cost = route.len() + host.len() + 128;
        let calls = self
            .calls
            .entry(host.to_owned())
            .or_default()
            .entry(route)
            .or_default();
        calls.push((
            record.ordinal,
            fingerprint(&[path.as_bytes(), query.as_bytes()]),
        ));
        self.budget.charge(if calls.len() == 1 { cost } else { 32 })
    }

    /// The ordinals that go together, in the order of the runs.
    pub fn pair(mut self, mut other: Self) -> Vec<[Option<u64>; 2]> {
        let mut pairs = Vec::new();
        while let Some(host) = self.busiest() {
            let routes = self.calls.remove(&host).unwrap_or_default();
            // Staging stands for production, and one port for another, where they have routes in common.
            let shared = |own: &BTreeMap<String, _>| {
                routes
                    .keys()
                    .filter(|route| own.contains_key(*route))
                    .count()
            };
            let strangers = other
                .calls
                .iter()
                .filter(|(own, _)| !self.calls.contains_key(*own));
            let likest = || {
                strangers
                    .map(|(name, own)| (shared(own), name))
                    .filter(|&(shared, _)| shared > 0)
                    .max()
                    .map(|(_, name)| name.clone())
            };
            let twin = other
                .calls
                .contains_key(&host)
                .then_some(host)
                .or_else(likest);
            let mut theirs = twin
                .and_then(|twin| other.calls.remove(&twin))
                .unwrap_or_default();
            routes.iter().for_each(|(route, calls)| {
                pair_calls(calls, &theirs.remove(route).unwrap_or_default(), &mut pairs)
            });
            theirs
                .values()
                .for_each(|calls| pair_calls(&[], calls, &mut pairs));
        }
        other
            .calls
            .values()
            .flat_map(BTreeMap::values)
            .for_each(|calls| pair_calls(&[], calls, &mut pairs));
        pairs.sort_unstable_by_key(|&[a, b]| (a.or(b), b));
        pairs
    }

    fn busiest(&self) -> Option<String> {
        self.calls
            .iter()
            .max_by_key(|(_, routes)| routes.len())
            .map(|(host, _)| host.clone())
    }
}

/// The calls of one route: by their URLs where that pairs all or the counts differ, and otherwise in order.
fn pair_calls(a: &[Placed], b: &[Placed], pairs: &mut Vec<[Option<u64>; 2]>) {
    let mut by_url = BTreeMap::<u64, Vec<u64>>::new();
    b.iter()
        .rev()
        .for_each(|&(ordinal, url)| by_url.entry(url).or_default().push(ordinal));
    let twins: Vec<_> = a
        .iter()
        .map(|(_, url)| by_url.get_mut(url)?.pop())
        .collect();
    // With as many on each side and ids that have shifted, an equal URL is a coincidence.
    if a.len() == b.len() && twins.contains(&None) {
        return pairs.extend(a.iter().zip(b).map(|(a, b)| [Some(a.0), Some(b.0)]));
    }
    let mut rest: Vec<_> = by_url.into_values().flatten().collect();
    rest.sort_unstable();
    let mut rest = rest.into_iter();
    pairs.extend(
        a.iter()
            .zip(twins)
            .map(|(a, twin)| [Some(a.0), twin.or_else(|| rest.next())]),
    );
    pairs.extend(rest.map(|b| [None, Some(b)]));
}
