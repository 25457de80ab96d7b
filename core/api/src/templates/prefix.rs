//! Lets a route borrow a parameter that another route has after the same segments.
//!
//! Once `/boards/{uid}` is known, `/boards/a1b2c3/cards` becomes `/boards/{uid}/cards`, provided
//! that `a1b2c3` is a value that `uid` has had, or is spelled like one.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::prelude::*;

use super::segment_indexes;
use crate::path::{MAX_SEGMENTS, segments};
use crate::routes::{BORROWED_RULE, Part, PartKey, Route};
use crate::words;

/// A shorter text could have the length of a parameter's values by chance.
const SHORTEST_TELLING_LENGTH: usize = 8;

/// The parameters at one index: by the parts before them, and then by the rule that found them.
type Parameters<'c> = BTreeMap<Vec<PartKey<'c>>, BTreeMap<&'static str, Parameter<'c>>>;

/// What is known of the parameter that one rule found in one place.
#[derive(Default)]
struct Parameter<'c> {
    name: String,
    /// The earliest record of the routes that have it.
    earliest_ordinal: u64,
    values: BTreeSet<&'c str>,
    /// The length and the character classes of each value.
    spellings: BTreeSet<(usize, BTreeSet<char>)>,
    /// The lengths of all values.
    lengths: BTreeSet<usize>,
    /// The character classes of all values together.
    classes: BTreeSet<char>,
}

impl<'c> Parameter<'c> {
    fn add_value(&mut self, value: &'c str) {
        let classes = character_classes(value);
        self.values.insert(value);
        self.lengths.insert(value.len());
        self.classes.extend(&classes);
        self.spellings.insert((value.len(), classes));
    }

    /// Whether `text` is spelled like the values that were seen.
    fn resembles(&self, text: &str) -> bool {
        // It has a digit, and the very length and classes of some value.
        if words::has_digit(text)
            && self
                .spellings
                .contains(&(text.len(), character_classes(text)))
        {
            return true;
        }
        // Or all values have its length, and it brings no new class of character.
        let has_only_length = self.lengths.len() == 1 && self.lengths.contains(&text.len());
        has_only_length
            && text.len() >= SHORTEST_TELLING_LENGTH
            && character_classes(text).is_subset(&self.classes)
    }
}

/// The kinds of character in a text: `0` for digits, `a` and `A` for letters, and any other as
/// itself.
fn character_classes(text: &str) -> BTreeSet<char> {
    let class = |character| match character {
        '0'..='9' => '0',
        'a'..='z' => 'a',
        'A'..='Z' => 'A',
        other => other,
    };
    text.chars().map(class).collect()
}

/// Goes from left to right, so that a deeper segment is compared under the parameters before it.
pub(super) fn borrow_parameters(mut routes: Vec<Route<'_>>) -> Vec<Route<'_>> {
    for index in segment_indexes(&routes, 0) {
        let parameters = parameters_at(&routes, index);
        for route in &mut routes {
            if let Some(parameter) = parameter_to_borrow(route, index, &parameters) {
                route.parts[index] = Part::named(parameter.name.clone(), BORROWED_RULE);
            }
        }
    }
    routes
}

/// Whether the route has a part at `index`, and is short enough to be compared.
fn is_comparable_at(route: &Route<'_>, index: usize) -> bool {
    index < route.parts.len() && route.parts.len() <= MAX_SEGMENTS
}

/// Gathers the named parameters that the routes have at `index`.
fn parameters_at<'c>(routes: &[Route<'c>], index: usize) -> Parameters<'c> {
    let mut parameters = Parameters::new();
    for route in routes {
        if !is_comparable_at(route, index) {
            continue;
        }
        let Part::Named(named) = &route.parts[index] else {
            continue;
        };
        let ordinal = route.earliest_call().ordinal;
        let prefix = route.keys()[..index].to_vec();
        let by_rule = parameters.entry(prefix).or_default();
        let parameter = by_rule.entry(named.rule).or_insert_with(|| Parameter {
            name: named.name.clone(),
            earliest_ordinal: ordinal,
            ..Parameter::default()
        });
        parameter.earliest_ordinal = parameter.earliest_ordinal.min(ordinal);
        for call in &route.calls {
            if let Some(value) = segments(&call.path).nth(index) {
                parameter.add_value(value);
            }
        }
    }
    parameters
}

/// The parameter that the route's literal at `index` could be a value of.
fn parameter_to_borrow<'p, 'c>(
    route: &Route<'c>,
    index: usize,
    parameters: &'p Parameters<'c>,
) -> Option<&'p Parameter<'c>> {
    if !is_comparable_at(route, index) {
        return None;
    }
    let text = route.parts[index].literal()?;
    if !words::may_vary(text) {
        return None;
    }
    let by_rule = parameters.get(&route.keys()[..index])?;
    let has_had_text = |parameter: &Parameter<'_>| parameter.values.contains(text);
    // One that has had this very value is best, and of those the earliest.
    by_rule
        .values()
        .filter(|parameter| has_had_text(parameter) || parameter.resembles(text))
        .min_by_key(|parameter| (!has_had_text(parameter), parameter.earliest_ordinal))
}
