//! Lets a route share a parameter that another has after the same segments.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::prelude::*;

use super::{MAX_SEGMENTS, SHARED, indexes};
use crate::path::segments;
use crate::routes::{Part, Route};
use crate::words;

/// The kinds of character in a text: `0` for digits, `a` and `A` for letters, and any other as itself.
fn classes(text: &str) -> BTreeSet<char> {
    let class = |character| match character {
        '0'..='9' => '0',
        'a'..='z' => 'a',
        'A'..='Z' => 'A',
        other => other,
    };
    text.chars().map(class).collect()
}

/// The values that one rule's parameter has had in one place.
#[derive(Default)]
struct Values<'c> {
    name: String,
    earliest: u64,
    observed: BTreeSet<&'c str>,
    spellings: BTreeSet<(usize, BTreeSet<char>)>,
    lengths: BTreeSet<usize>,
    classes: BTreeSet<char>,
}

impl<'c> Values<'c> {
    fn add(&mut self, value: &'c str) {
        self.observed.insert(value);
        self.spellings.insert((value.len(), classes(value)));
        self.lengths.insert(value.len());
        self.classes.extend(classes(value));
    }

    fn resemble(&self, text: &str) -> bool {
        let is_their_length = text.len() >= 8 && self.lengths.iter().eq([&text.len()]);
        (words::has_digit(text) && self.spellings.contains(&(text.len(), classes(text))))
            || (is_their_length && classes(text).is_subset(&self.classes))
    }
}

/// From left to right, so that a deeper segment is compared under the parameters found before it.
pub(super) fn share(mut routes: Vec<Route<'_>>) -> Vec<Route<'_>> {
    for index in indexes(&routes, 0) {
        let is_comparable =
            |route: &Route<'_>| (index + 1..=MAX_SEGMENTS).contains(&route.parts.len());
        let mut places = BTreeMap::<_, BTreeMap<&str, Values<'_>>>::new();
        for route in routes.iter().filter(|route| is_comparable(route)) {
            let Part::Named(named) = &route.parts[index] else {
                continue;
            };
            let first = || Values {
                name: named.name.clone(),
                earliest: u64::MAX,
                ..Values::default()
            };
            let values = places
                .entry(route.keys()[..index].to_vec())
                .or_default()
                .entry(named.rule)
                .or_insert_with(first);
            values.earliest = values.earliest.min(route.calls[0].ordinal);
            route
                .calls
                .iter()
                .filter_map(|call| segments(&call.path).nth(index))
                .for_each(|value| values.add(value));
        }
        for route in routes.iter_mut().filter(|route| is_comparable(route)) {
            let Some(text) = route.parts[index]
                .literal()
                .filter(|text| words::may_vary(text))
            else {
                continue;
            };
            let candidates = places
                .get(&route.keys()[..index])
                .into_iter()
                .flat_map(BTreeMap::values);
            let fitting =
                candidates.filter(|values| values.observed.contains(text) || values.resemble(text));
            if let Some(values) =
                fitting.min_by_key(|values| (!values.observed.contains(text), values.earliest))
            {
                route.parts[index] = Part::named(values.name.clone(), SHARED);
            }
        }
    }
    routes
}
