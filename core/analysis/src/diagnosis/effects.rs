//! The little that a rule keeps of the calls that one cause affected.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;
use core::cell::RefCell;
use core::fmt;

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::observed::{Observed, hash};
use crate::triage::request_fingerprint;

/// How many distinct endpoints get a name. Any further one is named after its host.
const NAMED_ENDPOINTS: usize = 20_000;

/// How much of an endpoint's name is kept, in bytes.
const LONGEST_NAME: usize = 120;

/// How many endpoints a sentence lists.
const LISTED_ENDPOINTS: usize = 3;

/// One affected call.
#[derive(Clone)]
pub struct Effect {
    pub ordinal: u64,
    /// As in `GET example.com/books/{id}`.
    pub endpoint: Rc<str>,
    /// See [`request_hash`].
    pub request: u64,
    /// See [`retry_hash`].
    pub retry: u64,
    is_selected: bool,
}

impl Effect {
    /// The effect on an earlier call that made the same request.
    pub fn at(&self, ordinal: u64) -> Self {
        Self {
            ordinal,
            ..self.clone()
        }
    }
}

/// A hash of a method and a call's URL, by which the call is matched with its preflight.
pub fn request_hash(method: &str, call: &Observed<'_>) -> u64 {
    hash(&(method, call.url_hash()))
}

/// A hash of what a call asks for, which a retry shares. The `_` with which jQuery defeats caches is no
/// part of that. Nor is the body of an operation, since a persisted query is retried with its text.
pub fn retry_hash(call: &Observed<'_>) -> u64 {
    let pairs = call
        .url
        .query
        .split('&')
        .filter(|pair| !pair.starts_with("_="));
    let query = pairs
        .filter(|pair| !pair.is_empty())
        .fold(0, |so_far, pair| hash(&(so_far, pair)));
    let has_plain_body = call.method != "GET" && call.row.operation.is_none();
    let body = call.request_body().filter(|_| has_plain_body);
    let body = body.map(|body| request_fingerprint("", "", body));
    hash(&(
        call.method,
        &call.origin,
        call.url.path,
        query,
        &call.row.operation,
        body,
    ))
}

/// The names of endpoints, each kept once.
#[derive(Default)]
pub struct Endpoints(RefCell<BTreeSet<Rc<str>>>);

impl Endpoints {
    /// The effect on `call`, which is named as if it had that method.
    pub fn effect(&self, method: &str, call: &Observed<'_>) -> Effect {
        let mut names = self.0.borrow_mut();
        let mut name = format!("{method} {}", call.route());
        if name.len() > LONGEST_NAME {
            // It ends with a whole segment, since half of a secret would no longer be known as one.
            let start = &name[..name.floor_char_boundary(LONGEST_NAME)];
            name = format!(
                "{}/…",
                start.rsplit_once('/').map_or(start, |(whole, _)| whole)
            );
        }
        if names.len() >= NAMED_ENDPOINTS && !names.contains(&*name) {
            name = format!("{method} {}/…", call.origin.authority());
        }
        let endpoint = names.get(&*name).cloned().unwrap_or_else(|| name.into());
        names.insert(Rc::clone(&endpoint));
        Effect {
            ordinal: call.ordinal(),
            endpoint,
            request: request_hash(method, call),
            retry: retry_hash(call),
            is_selected: call.is_selected,
        }
    }
}

/// The calls that one cause affected. Those that the user's filter does not admit are left out.
#[derive(Default, Clone)]
pub struct Effects {
    /// The calls, or a sample of them. The first is the example that a finding describes.
    pub listed: Vec<Effect>,
    /// The ordinals of the calls that are not in the sample.
    pub unlisted: Vec<u64>,
    /// How many calls there are.
    pub count: u64,
    /// What they cost together, in a unit of the rule's.
    pub total_cost: f64,
    highest_cost: f64,
}

/// Calls by their cause.
pub type Groups<K> = BTreeMap<K, Effects>;

impl Effects {
    /// The calls of all `groups`, in their order.
    pub fn merged(groups: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for calls in groups {
            all.listed.extend(calls.listed);
            all.unlisted.extend(calls.unlisted);
            all.count += calls.count;
        }
        all.listed.sort_by_key(|effect| effect.ordinal);
        all
    }

    /// Adds a call that failed. All of those are kept, so that no later rule explains one again.
    pub fn add(&mut self, effect: Effect) {
        if effect.is_selected {
            self.count += 1;
            self.listed.push(effect);
        }
    }

    /// Adds a call that cost time or bytes. Only a sample of those is kept, with the costliest first.
    /// `ordinal` is `None` for a call that the filter does not admit. `effect` is called only for one
    /// that is in the sample.
    pub fn add_cost(&mut self, cost: f64, ordinal: Option<u64>, effect: impl FnOnce() -> Effect) {
        let Some(ordinal) = ordinal else {
            return;
        };
        self.count += 1;
        self.total_cost += cost;
        let is_full = self.listed.len() >= limits::CITED_RECORDS;
        if cost > self.highest_cost {
            self.highest_cost = cost;
            if is_full && let Some(displaced) = self.listed.pop() {
                self.unlisted.push(displaced.ordinal);
            }
            self.listed.insert(0, effect());
        } else if is_full {
            self.unlisted.push(ordinal);
        } else {
            self.listed.push(effect());
        }
    }

    /// Adds a call of which there may be very many, and that did not fail.
    pub fn add_sample(&mut self, ordinal: Option<u64>, effect: impl FnOnce() -> Effect) {
        self.add_cost(0.0, ordinal, effect);
    }

    /// The ordinals of the listed calls.
    pub fn ordinals(&self) -> impl Iterator<Item = u64> + Clone {
        self.listed.iter().map(|effect| effect.ordinal)
    }

    /// The ordinals of all the calls, also of those that are not in the sample.
    pub fn all_ordinals(&self) -> impl Iterator<Item = u64> {
        self.ordinals().chain(self.unlisted.iter().copied())
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}

impl Extend<Effect> for Effects {
    fn extend<I: IntoIterator<Item = Effect>>(&mut self, effects: I) {
        effects.into_iter().for_each(|effect| self.add(effect));
    }
}

impl FromIterator<Effect> for Effects {
    fn from_iter<I: IntoIterator<Item = Effect>>(effects: I) -> Self {
        let mut collected = Self::default();
        collected.extend(effects);
        collected
    }
}

/// The calls as the subject of a sentence: `GET a.test/x`, `3 calls to GET a.test/x`, or
/// `3 calls (GET a.test/x, GET a.test/y)`.
impl fmt::Display for Effects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut endpoints: Vec<&str> = Vec::new();
        for effect in &self.listed {
            if endpoints.len() <= LISTED_ENDPOINTS && !endpoints.contains(&&*effect.endpoint) {
                endpoints.push(&effect.endpoint);
            }
        }
        let count = self.count;
        let is_sample = count > self.listed.len() as u64;
        let has_more = endpoints.len() > LISTED_ENDPOINTS;
        endpoints.truncate(LISTED_ENDPOINTS);
        let names = endpoints.join(", ");
        if count == 1 {
            f.write_str(&names)
        } else if is_sample || has_more {
            write!(f, "{count} calls (such as {names})")
        } else if endpoints.len() == 1 {
            write!(f, "{count} calls to {names}")
        } else {
            write!(f, "{count} calls ({names})")
        }
    }
}
