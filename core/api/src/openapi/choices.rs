//! Decides whether the strings in one place are the values of an enum.
//!
//! Repeats alone prove little, since one user's name is in many answers. So the place must also be
//! named like a choice, or its values spelled like constants. That keeps names and secrets out.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;

use crate::words;

const MOST_VALUES: usize = 12;
const LONGEST_VALUE: usize = 32;
/// How many samples there must be for each distinct value.
const SAMPLES_PER_VALUE: usize = 3;

/// The last words of names that stand for a choice, as in `orderStatus`.
const CHOICE_WORDS: &[&str] = &[
    "action",
    "category",
    "color",
    "currency",
    "direction",
    "format",
    "genre",
    "kind",
    "language",
    "level",
    "method",
    "mode",
    "order",
    "ordering",
    "permission",
    "phase",
    "plan",
    "priority",
    "reason",
    "role",
    "scope",
    "severity",
    "size",
    "sort",
    "stage",
    "state",
    "status",
    "tier",
    "type",
    "unit",
    "visibility",
];
/// The last words of names whose values are data even in capitals, as in `couponCode`.
const DATA_WORDS: &[&str] = &[
    "code", "id", "key", "login", "name", "password", "pin", "secret", "sku", "token", "user",
    "username",
];

/// How often each string was seen, while they are few and all of them are words.
#[derive(Clone, Default)]
pub(super) struct Choices {
    counts: BTreeMap<Box<str>, usize>,
    is_open: bool,
}

impl Choices {
    pub fn add(&mut self, text: &str, count: usize) {
        if let Some(known) = self.counts.get_mut(text) {
            *known += count;
        } else if !self.is_open && self.counts.len() < MOST_VALUES && is_word(text) {
            self.counts.insert(text.into(), count);
        } else {
            self.open();
        }
    }

    /// Notes a string that no enum would have.
    pub fn open(&mut self) {
        self.is_open = true;
        self.counts.clear();
    }

    pub fn merge(&mut self, other: &Self) {
        if other.is_open {
            self.open();
        }
        for (text, &count) in &other.counts {
            self.add(text, count);
        }
    }

    /// The values of the enum, if a member or a parameter of that name is one.
    pub fn values(&self, name: &str) -> Option<Vec<&str>> {
        // A value that was seen only once suggests that others were not seen at all.
        let is_borne_out = self.counts.len() > 1
            && self.counts.values().all(|&count| count > 1)
            && self.counts.values().sum::<usize>() >= self.counts.len() * SAMPLES_PER_VALUE;
        if !is_borne_out {
            return None;
        }
        let singular = words::singular(&words::snake_case(name));
        let last_word = singular.rsplit('_').next().unwrap_or_default();
        let values = Vec::from_iter(self.counts.keys().map(|text| &**text));
        let are_constants = !values.iter().any(|text| text.contains(char::is_lowercase));
        let may_be_constants = !name.is_empty() && !DATA_WORDS.contains(&last_word);
        (CHOICE_WORDS.contains(&last_word) || are_constants && may_be_constants).then_some(values)
    }
}

/// Whether a text is like `open`, `in-progress` or `PAST_DUE`.
fn is_word(text: &str) -> bool {
    text.len() <= LONGEST_VALUE
        && text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte))
        && !words::looks_generated(text)
}
