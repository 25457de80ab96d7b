//! Decides which call of one run corresponds to which call of the other.
//!
//! Each run's records go into a [`CallIndex`], and pairs of ordinals come out. Every call is in
//! exactly one [`Pair`], and two calls are paired only if they have the same method, route and
//! operation.

use alloc::collections::BTreeMap;

use afterwire_api as api;
use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::{Exchange, UrlParts};
use afterwire_capture::protocols;
use afterwire_capture::redaction::Record;

use crate::triage::fingerprint;

/// About how much memory the first call of a route takes, besides the route and the host.
const ROUTE_BYTES: usize = 128;

/// About how much memory each further call of a route takes.
const CALL_BYTES: usize = 32;

/// The ordinals of a call in the first run and in the second.
pub(crate) enum Pair {
    Both(u64, u64),
    OnlyFirst(u64),
    OnlySecond(u64),
}

impl Pair {
    /// Follows the first run. A call that only the second has goes where its own ordinal falls.
    fn sort_key(&self) -> (u64, Option<u64>) {
        match *self {
            Self::Both(first, second) => (first, Some(second)),
            Self::OnlyFirst(first) => (first, None),
            Self::OnlySecond(second) => (second, Some(second)),
        }
    }
}

struct IndexedCall {
    ordinal: u64,
    /// The fingerprint of the path and the query.
    url_hash: u64,
}

/// The calls to one host, by method and route, such as `GET /books/{numeric}`.
type Routes = BTreeMap<String, Vec<IndexedCall>>;

/// What pairing needs to know of the calls of one run.
pub(crate) struct CallIndex {
    hosts: BTreeMap<String, Routes>,
    budget: Budget,
}

impl CallIndex {
    pub fn new() -> Self {
        Self {
            hosts: BTreeMap::new(),
            budget: Budget::new(
                "the routes of these calls",
                "Choose some of them with a filter.",
            ),
        }
    }

    /// Fails for a qlog event, and once the index would take too much memory.
    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        api::Calls::require_http(record.format())?;
        let exchange = Exchange::of(record).unwrap_or_default();
        let method = exchange.method.as_deref().unwrap_or_default();
        let url = exchange.url.as_deref().and_then(UrlParts::parse);
        let host = url.map_or("", |url| url.authority());
        let operation = protocols::operation_name(&exchange, record.arena);
        let template = url.map(|url| api::endpoint_name(url.path, operation.as_deref()));
        let route = format!("{method} {}", template.unwrap_or_default());
        let UrlParts { path, query, .. } = url.unwrap_or_default();

        let new_route_cost = route.len() + host.len() + ROUTE_BYTES;
        let routes = self.hosts.entry(host.to_owned()).or_default();
        let calls = routes.entry(route).or_default();
        let cost = if calls.is_empty() {
            new_route_cost
        } else {
            CALL_BYTES
        };
        calls.push(IndexedCall {
            ordinal: record.ordinal,
            url_hash: fingerprint(&[path.as_bytes(), query.as_bytes()]),
        });
        self.budget.charge(cost)
    }

    /// Pairs the calls of this run, the first, with those of the `second`, in the order of the
    /// runs.
    pub fn pair_with(mut self, mut second: Self) -> Vec<Pair> {
        let mut pairs = Vec::new();
        // The host with the most routes has the first choice of a counterpart.
        while let Some(host) = self.host_with_most_routes() {
            let first_routes = self.hosts.remove(&host).unwrap_or_default();
            let second_routes = second
                .hosts
                .remove(&host)
                .or_else(|| second.remove_most_similar_host(&first_routes, &self))
                .unwrap_or_default();
            pair_routes(&first_routes, second_routes, &mut pairs);
        }
        for unpaired_routes in second.hosts.into_values() {
            pair_routes(&Routes::new(), unpaired_routes, &mut pairs);
        }
        pairs.sort_unstable_by_key(Pair::sort_key);
        pairs
    }

    fn host_with_most_routes(&self) -> Option<String> {
        let (host, _) = self.hosts.iter().max_by_key(|(_, routes)| routes.len())?;
        Some(host.clone())
    }

    /// Takes out the host that has the most of `wanted_routes`, if any has one. This lets staging
    /// stand for production, or one port for another.
    ///
    /// A host that `other_run` still has is passed over, since it will be paired by its name.
    fn remove_most_similar_host(
        &mut self,
        wanted_routes: &Routes,
        other_run: &Self,
    ) -> Option<Routes> {
        let mut best_host = None;
        let mut most_shared = 1;
        for (host, routes) in &self.hosts {
            if other_run.hosts.contains_key(host) {
                continue;
            }
            let is_shared = |route: &&String| routes.contains_key(*route);
            let shared = wanted_routes.keys().filter(is_shared).count();
            if shared >= most_shared {
                best_host = Some(host);
                most_shared = shared;
            }
        }
        let best_host = best_host?.clone();
        self.hosts.remove(&best_host)
    }
}

/// Pairs the calls to one host in the `first` run with those to its counterpart in the `second`.
fn pair_routes(first: &Routes, mut second: Routes, pairs: &mut Vec<Pair>) {
    for (route, first_calls) in first {
        let second_calls = second.remove(route).unwrap_or_default();
        pair_calls(first_calls, &second_calls, pairs);
    }
    for call in second.values().flatten() {
        pairs.push(Pair::OnlySecond(call.ordinal));
    }
}

/// Pairs the calls of one route: those with equal URLs first, and the rest in order.
fn pair_calls(first: &[IndexedCall], second: &[IndexedCall], pairs: &mut Vec<Pair>) {
    // Filled backwards, so that `pop` gives the earliest call.
    let mut second_by_url = BTreeMap::<u64, Vec<u64>>::new();
    for call in second.iter().rev() {
        second_by_url
            .entry(call.url_hash)
            .or_default()
            .push(call.ordinal);
    }
    let mut url_matches = Vec::with_capacity(first.len());
    for call in first {
        url_matches.push(second_by_url.get_mut(&call.url_hash).and_then(Vec::pop));
    }

    // As many calls, but not the same URLs: the ids have shifted, as from `/books/1` and `/books/2`
    // to `/books/2` and `/books/3`. An equal URL is then a coincidence, and only the order counts.
    if first.len() == second.len() && url_matches.contains(&None) {
        for (first_call, second_call) in first.iter().zip(second) {
            pairs.push(Pair::Both(first_call.ordinal, second_call.ordinal));
        }
        return;
    }

    let mut unmatched: Vec<u64> = second_by_url.into_values().flatten().collect();
    unmatched.sort_unstable();
    let mut unmatched = unmatched.into_iter();
    for (call, url_match) in first.iter().zip(url_matches) {
        pairs.push(match url_match.or_else(|| unmatched.next()) {
            Some(second_ordinal) => Pair::Both(call.ordinal, second_ordinal),
            None => Pair::OnlyFirst(call.ordinal),
        });
    }
    pairs.extend(unmatched.map(Pair::OnlySecond));
}
