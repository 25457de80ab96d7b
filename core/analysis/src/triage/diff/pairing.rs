//! Decides which call of one run corresponds to which call of the other.
//!
//! The routes of both runs go in, and pairs of ordinals come out. Every call is in exactly one
//! [`Pair`], and two calls are paired only if they have the same method, route and operation.

use alloc::collections::{BTreeMap, VecDeque};

use afterwire_base::prelude::*;
use afterwire_capture::exchange::UrlParts;

use super::index::{IndexedCall, Routes};
use super::{Both, PairedHosts, hash};

/// Routes that any host has, and that so say nothing of which host it is.
const COMMON_ROUTES: &[&str] = &["GET /", "GET /favicon.ico", "GET /robots.txt", "CONNECT /"];

/// What two calls of a route may have in common, the most telling first. Calls are paired by each in turn,
/// and where that leaves a choice, in their order.
const LIKENESSES: &[fn(&IndexedCall) -> u64] = &[
    |call| hash(&(call.url, call.body, call.headers, call.response)),
    |call| hash(&(call.url, call.body, call.headers)),
    |call| hash(&(call.url, call.body, call.response)),
    |call| hash(&(call.url, call.body)),
    |call| hash(&(call.steady_url, call.steady_body)),
    |call| call.url,
    |call| call.steady_url,
    |call| call.steady_body,
    |_| 0,
];

/// The ordinals of a call in the first run and in the second.
pub(super) enum Pair {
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

/// The pairs in the order of the runs, and the origins that stand for each other under different names.
pub(super) fn pair(origins: Both<BTreeMap<String, Routes>>) -> (Vec<Pair>, Vec<PairedHosts>) {
    let [first, mut second] = origins;
    let starts = [&first, &second].map(starting_origin);
    let mut pairs = Vec::new();
    let mut unmatched = Vec::new();
    for (origin, routes) in first {
        match second.remove(&origin) {
            Some(counterpart) => pair_routes(routes, counterpart, &mut pairs),
            None => unmatched.push((origin, routes)),
        }
    }

    // The origin with the most routes has the first choice of a counterpart.
    unmatched.sort_by_key(|(_, routes)| core::cmp::Reverse(routes.len()));
    let mut hosts = Vec::new();
    for (origin, routes) in unmatched {
        let scored = second.iter().rev().filter_map(|(other, other_routes)| {
            let are_starts =
                starts[0].as_ref() == Some(&origin) && starts[1].as_ref() == Some(other);
            let score = agreement([&origin, other], [&routes, other_routes], are_starts)?;
            Some((score, other))
        });
        let best = scored
            .max_by_key(|&(score, _)| score)
            .map(|(_, other)| other.clone());
        let Some((other, counterpart)) = best.and_then(|other| second.remove_entry(&other)) else {
            pair_routes(routes, Routes::new(), &mut pairs);
            continue;
        };
        let start = pairs.len();
        pair_routes(routes, counterpart, &mut pairs);
        let paired = pairs[start..]
            .iter()
            .filter(|pair| matches!(pair, Pair::Both(..)));
        hosts.push(PairedHosts {
            a: origin,
            b: other,
            calls: paired.count() as u64,
        });
    }
    for routes in second.into_values() {
        pair_routes(Routes::new(), routes, &mut pairs);
    }
    pairs.sort_unstable_by_key(Pair::sort_key);
    (pairs, hosts)
}

/// The origin of a run's first call.
fn starting_origin(origins: &BTreeMap<String, Routes>) -> Option<String> {
    let first_ordinal = |routes: &Routes| routes.values().map(|calls| calls[0].ordinal).min();
    let (origin, _) = origins
        .iter()
        .min_by_key(|(_, routes)| first_ordinal(routes))?;
    Some(origin.clone())
}

/// How many routes two origins share, if that is at least half of those of the one with fewer. A run that
/// fails early has few. `are_starts` is whether each run begins at its one.
fn agreement(origins: Both<&str>, routes: Both<&Routes>, are_starts: bool) -> Option<usize> {
    let [first_host, second_host] = origins.map(|origin| Some(UrlParts::parse(origin)?.host()));
    let are_related = are_starts || first_host == second_host;
    let is_telling = |route: &&String| are_related || !COMMON_ROUTES.contains(&route.as_str());

    let [first, second] = routes;
    let shared = first
        .keys()
        .filter(is_telling)
        .filter(|route| second.contains_key(*route))
        .count();
    let fewer = || {
        first
            .keys()
            .filter(is_telling)
            .count()
            .min(second.keys().filter(is_telling).count())
    };
    (shared > 0 && shared * 2 >= fewer()).then_some(shared)
}

/// Pairs the calls to one origin in the `first` run with those to its counterpart in the `second`.
fn pair_routes(first: Routes, mut second: Routes, pairs: &mut Vec<Pair>) {
    let mut left: Both<Vec<IndexedCall>> = Default::default();
    for (route, calls) in first {
        let [missing, new] = pair_calls([calls, second.remove(&route).unwrap_or_default()], pairs);
        left[0].extend(missing);
        left[1].extend(new);
    }
    left[1].extend(second.into_values().flatten());
    // A random id that reads like a word makes a route of its own.
    pair_by(&mut left, pairs, |_, _, call| call.steady_url);
    pairs.extend(left[0].iter().map(|call| Pair::OnlyFirst(call.ordinal)));
    pairs.extend(left[1].iter().map(|call| Pair::OnlySecond(call.ordinal)));
}

/// Pairs the calls of one route, and gives those that are left.
fn pair_calls(mut calls: Both<Vec<IndexedCall>>, pairs: &mut Vec<Pair>) -> Both<Vec<IndexedCall>> {
    // Of several calls alike, the third goes with the third. Otherwise one that changed in the second
    // run would be paired with the last of the first.
    let ranks = [0, 1].map(|run| ranks_among_alike(&calls[run]));
    pair_by(&mut calls, pairs, |run, index, call| {
        hash(&(ranks[run][index], LIKENESSES[0](call)))
    });
    for likeness in LIKENESSES {
        pair_by(&mut calls, pairs, |_, _, call| likeness(call));
    }
    calls
}

/// For each call, how many before it made the same request.
fn ranks_among_alike(calls: &[IndexedCall]) -> Vec<u32> {
    let mut counts = BTreeMap::new();
    let rank = |call: &IndexedCall| {
        let count = counts.entry((call.url, call.body)).or_insert(0);
        *count += 1;
        *count - 1
    };
    calls.iter().map(rank).collect()
}

/// Takes out the calls that have an equal key in the other run, and pairs them in order. `key` gets the
/// run, the call's index in it and the call.
fn pair_by(
    calls: &mut Both<Vec<IndexedCall>>,
    pairs: &mut Vec<Pair>,
    key: impl Fn(usize, usize, &IndexedCall) -> u64,
) {
    if calls.iter().any(Vec::is_empty) {
        return;
    }
    let [first, second] = core::mem::take(calls);
    let mut waiting = BTreeMap::<u64, VecDeque<IndexedCall>>::new();
    for (index, call) in second.into_iter().enumerate() {
        waiting
            .entry(key(1, index, &call))
            .or_default()
            .push_back(call);
    }
    for (index, call) in first.into_iter().enumerate() {
        match waiting
            .get_mut(&key(0, index, &call))
            .and_then(VecDeque::pop_front)
        {
            Some(counterpart) => pairs.push(Pair::Both(call.ordinal, counterpart.ordinal)),
            None => calls[0].push(call),
        }
    }
    calls[1].extend(waiting.into_values().flatten());
    calls[1].sort_unstable_by_key(|call| call.ordinal);
}
