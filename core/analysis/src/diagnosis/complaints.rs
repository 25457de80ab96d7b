//! Groups failed calls by what the server said, since that tells causes apart better than a route does.
//!
//! "Card expired" and "Address missing" on one route are two causes. "Database is down" on ten is one.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;

use afterwire_base::prelude::*;

use super::effects::{Effect, Effects};
use super::observed::hash;

/// How many distinct messages of one route are told apart. Further ones join the last.
const MESSAGES_PER_ROUTE: usize = 3;

/// If this many routes give one telling message, they have one cause.
const ROUTES_OF_ONE_CAUSE: usize = 3;

/// A message with only these words, in lower case, would fit any cause.
const STOCK_WORDS: &[&str] = &[
    "a",
    "an",
    "again",
    "bad",
    "error",
    "failed",
    "found",
    "has",
    "internal",
    "invalid",
    "later",
    "not",
    "occurred",
    "please",
    "request",
    "server",
    "something",
    "try",
    "unexpected",
    "unknown",
    "validation",
    "went",
    "wrong",
];

/// Failed calls by their endpoint and their message.
#[derive(Default)]
pub struct Complaints(BTreeMap<Rc<str>, Vec<(Gist, Effects)>>);

/// A hash of a message's words. `None` if it says nothing particular.
type Gist = Option<u64>;

impl Complaints {
    pub fn add(&mut self, effect: Effect, message: Option<&str>) {
        let gist = message.and_then(gist);
        let groups = self.0.entry(Rc::clone(&effect.endpoint)).or_default();
        let known = groups.iter().position(|(other, _)| *other == gist);
        if known.is_none() && groups.len() < MESSAGES_PER_ROUTE {
            groups.push((gist, Effects::default()));
        }
        let index = known.unwrap_or(groups.len() - 1);
        groups[index].1.add(effect);
    }

    pub fn route_count(&self) -> usize {
        self.0.len()
    }

    /// The calls of each cause.
    pub fn into_causes(self) -> Vec<Effects> {
        let mut by_gist: BTreeMap<Gist, Vec<Effects>> = BTreeMap::new();
        for (gist, calls) in self.0.into_values().flatten() {
            by_gist.entry(gist).or_default().push(calls);
        }
        let mut causes = Vec::new();
        for (gist, routes) in by_gist {
            if gist.is_some() && routes.len() >= ROUTES_OF_ONE_CAUSE {
                causes.push(Effects::merged(routes));
            } else {
                causes.extend(routes);
            }
        }
        causes.sort_by_key(|calls| calls.ordinals().next());
        causes
    }
}

/// Words with a digit are left out, so that "No book 7" and "No book 12" are one message.
pub(super) fn gist(message: &str) -> Gist {
    let message = message.to_lowercase();
    let words = message.split(|character: char| !character.is_alphanumeric());
    let is_word =
        |word: &&str| !word.is_empty() && !word.contains(|character: char| character.is_numeric());
    let words: Vec<&str> = words.filter(is_word).collect();
    let is_telling = words.iter().any(|word| !STOCK_WORDS.contains(word));
    is_telling.then(|| hash(&words))
}
