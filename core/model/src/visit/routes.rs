//! Finds the parameters of paths that only their answers give away.
//!
//! The manifest has those that the paths themselves show. A name such as `harbour` in `/node/harbour` looks like any other
//! literal, and so does each part of a key with slashes in it, as in `/kv/prod/web/owner`.
//!
//! Takes the exchanges, and gives [`Routes`], which corrects the manifest's mask of each path.

use core::cell::LazyCell;

use afterwire_api::conventions::path_segments;
use afterwire_api::words::{is_plural, is_version};

use super::router::{Mask, Route, Segment};
use super::{Recorded, trees};
use crate::names::{self, Words};
use crate::prelude::*;
use crate::values::placed_scalars;

/// How many exchanges are looked at.
const MOST_EXCHANGES: usize = 2000;
/// How many values of each answer are looked at.
pub(super) const MOST_VALUES: usize = 400;
/// Members that repeat a literal of the path, as `{"type": "settings"}` does.
const TYPE_MEMBERS: Words = Words(&["type", "kind", "object", "resource"]);
/// A name that is deeper in an answer than `/data/name` is that of something else.
const DEEPEST_LABEL: usize = 2;

/// The first segments of a path. Those that are parameters are empty.
type Prefix = Vec<Name>;

/// The parameters that the manifest lacks.
#[derive(Default)]
pub struct Routes {
    /// The starts of paths whose whole rest is one key.
    trees: Set<Vec<Name>>,
    /// The collections that are under each key of a tree, as `versions` is in `/files/docs/a.txt/versions`.
    tree_endings: Set<Name>,
    /// The prefixes whose next segment is a parameter.
    before_parameter: Set<Prefix>,
}

/// An exchange that succeeded with a JSON body.
pub(super) struct Answered<'a> {
    pub segments: Vec<Name>,
    mask: &'a [Option<Name>],
    pub body: &'a Json,
}

impl<'a> Answered<'a> {
    fn new(exchange: &'a Recorded) -> Option<Self> {
        if !exchange.response.is_success() {
            return None;
        }
        let segments = path_segments(&exchange.request.path);
        (segments.len() == exchange.parameters.len()).then_some(Self {
            segments,
            mask: &exchange.parameters,
            body: exchange.response.body.json()?,
        })
    }
}

impl Routes {
    pub fn find(exchanges: &[Recorded]) -> Self {
        let answered = exchanges.iter().filter_map(Answered::new).collect();
        let answered = spread(answered, MOST_EXCHANGES);
        let mut before_parameter = before_echoed_segments(&answered);
        before_parameter.extend(before_odd_segments(exchanges, &answered));
        let trees = trees::find_roots(&answered);
        Self {
            tree_endings: trees::find_endings(&trees, &answered),
            trees,
            before_parameter,
        }
    }

    /// The route of a path that is in a tree.
    pub fn tree_route(&self, method: &Name, segments: &[Name]) -> Option<Route> {
        let root = self.trees.iter().find(|root| segments.starts_with(root))?;
        let ending = match &segments[root.len()..] {
            [_, .., last] if self.tree_endings.contains(last) => {
                vec![Segment::Literal(last.clone())]
            }
            [_, .., collection, _] if self.tree_endings.contains(collection) => {
                let item = Segment::Parameter {
                    slot: names::noun(collection).into(),
                    suffix: Name::default(),
                };
                vec![Segment::Literal(collection.clone()), item]
            }
            _ => Vec::new(),
        };
        Some(Route::tree(method, root, ending))
    }

    /// The manifest's mask of a path, with the parameters that were found here.
    pub fn mask(&self, segments: &[Name], known: &[Option<Name>]) -> Mask {
        let mut mask = known.to_vec();
        if self.before_parameter.is_empty() {
            return mask;
        }
        for (index, segment) in segments.iter().enumerate() {
            if mask[index].is_none()
                && !is_plural(segment)
                && self
                    .before_parameter
                    .contains(&prefix(segments, known, index))
            {
                mask[index] = Some(Name::default());
            }
        }
        mask
    }
}

fn prefix(segments: &[Name], mask: &[Option<Name>], length: usize) -> Prefix {
    let masked = segments
        .iter()
        .zip(mask)
        .map(|(segment, suffix)| match suffix {
            Some(_) => Name::default(),
            None => segment.clone(),
        });
    masked.take(length).collect()
}

/// A last segment is a parameter if answers repeat it as a value: two different ones, or one as what a thing is called.
///
/// It is not if another segment in that place has an answer that does not repeat it.
fn before_echoed_segments(answered: &[Answered<'_>]) -> Set<Prefix> {
    let mut echoed: Map<Prefix, Set<&Name>> = Map::default();
    let mut not_echoed: Map<Prefix, Set<&Name>> = Map::default();
    let mut echoed_as_label: Set<Prefix> = Set::default();
    for Answered {
        segments,
        mask,
        body,
    } in answered
    {
        let ends_in_literal = mask.last() == Some(&None);
        if segments.len() < 2 || !ends_in_literal {
            continue;
        }
        let last = &segments[segments.len() - 1];
        let before = prefix(segments, mask, segments.len() - 1);
        let places = places_of(last, body);
        if places.is_empty() || is_plural(last) || is_version(last) {
            if !body.is_blank() {
                not_echoed.entry(before).or_default().insert(last);
            }
            continue;
        }
        if places.iter().any(is_label_of_answer) {
            echoed_as_label.insert(before.clone());
        }
        echoed.entry(before).or_default().insert(last);
    }

    let mut prefixes = Set::default();
    for (before, values) in echoed {
        let is_suggested = values.len() > 1 || echoed_as_label.contains(&before);
        let others = not_echoed.get(&before);
        if is_suggested && others.is_none_or(|others| others.is_subset(&values)) {
            prefixes.insert(before);
        }
    }
    prefixes
}

/// Where an answer has a segment as a value, other than as its type.
fn places_of(segment: &str, body: &Json) -> Vec<Path> {
    placed_scalars(body)
        .into_iter()
        .take(MOST_VALUES)
        .filter(|(_, value)| value.as_str() == Some(segment))
        .map(|(place, _)| place)
        .filter(|place| !TYPE_MEMBERS.are_in(place.last_name()))
        .collect()
}

/// Whether a place has the name of what an answer is about, and not that of an item or of a nested thing.
fn is_label_of_answer(place: &Path) -> bool {
    let is_in_list = place.0.iter().any(|step| step.parse::<usize>().is_ok());
    !is_in_list && place.0.len() <= DEEPEST_LABEL && names::is_address(place.last())
}

/// A segment that is no plain word is a parameter if some answer has it as a name, or if it ends a path and a similar one
/// is seen in its place: `/hosts/web1` and `/hosts/web2`.
fn before_odd_segments(exchanges: &[Recorded], answered: &[Answered<'_>]) -> Set<Prefix> {
    let addresses = LazyCell::new(|| answered_addresses(answered));
    let mut first_by_stem: Map<(Prefix, String), Name> = Map::default();
    let mut prefixes = Set::default();
    for exchange in exchanges.iter().take(MOST_EXCHANGES) {
        let segments = path_segments(&exchange.request.path);
        for (index, segment) in segments.iter().enumerate().skip(1) {
            let is_literal = exchange.parameters.get(index) == Some(&None);
            if !is_literal || !is_odd(segment) {
                continue;
            }
            let before = prefix(&segments, &exchange.parameters, index);
            let mut has_similar = false;
            if index + 1 == segments.len() {
                let stem = segment.trim_end_matches(|character: char| character.is_ascii_digit());
                let first = first_by_stem.entry((before.clone(), stem.to_owned()));
                has_similar = first.or_insert(segment.clone()) != segment;
            }
            if has_similar || addresses.contains(&**segment) {
                prefixes.insert(before);
            }
        }
    }
    prefixes
}

/// Whether a segment is no plain word, as `web1` and `@ann` are not. `v2` and `_design2` belong to the API.
fn is_odd(segment: &str) -> bool {
    let is_mark = |character: char| character.is_ascii_digit() || "@!:".contains(character);
    !is_version(segment) && segment.contains(is_mark) && !segment.starts_with(['$', '_'])
}

/// The texts that answers have as identities or labels.
fn answered_addresses<'a>(answered: &[Answered<'a>]) -> Set<&'a str> {
    let mut addresses = Set::default();
    for exchange in answered {
        for (place, value) in placed_scalars(exchange.body).into_iter().take(MOST_VALUES) {
            if let Some(text) = value.as_str()
                && names::is_address(place.last_name())
            {
                addresses.insert(text);
            }
        }
    }
    addresses
}
