//! Finds parameters in how otherwise equal routes differ.
//!
//! A *family* is two or more routes of one method that are equal but for one segment, or one pair
//! of segments. It is given as their positions in the list of routes.

use alloc::collections::BTreeMap;
use core::ops::Range;

use afterwire_base::prelude::*;

use super::segment_indexes;
use crate::path::MAX_SEGMENTS;
use crate::routes::{self, Part, Route};
use crate::words;

/// The first two segments are where an API names itself, as in `/api/v1`.
const FIRST_INDEX: usize = 2;

/// How many routes it takes to show a pair of parameters.
const FEWEST_PAIRS: usize = 3;

/// How many words with a hyphen it takes to show that they are slugs.
const FEWEST_SLUGS: usize = 3;

/// Finds two segments that vary together, between a plural and a literal.
///
/// `/api/repos/a/x/issues`, `/api/repos/b/y/issues` and `/api/repos/b/z/issues` become
/// `/api/repos/{repo_namespace}/{repo_name}/issues`.
pub(super) fn find_pairs(mut routes: Vec<Route<'_>>) -> Vec<Route<'_>> {
    for index in segment_indexes(&routes, FIRST_INDEX) {
        for family in families(&routes, &(index..index + 2)) {
            mark_pair(&mut routes, family, index);
        }
        routes = routes::merge(routes);
    }
    routes
}

/// Makes parameters of the family's segments at `index` and `index + 1`, if they are such a pair.
fn mark_pair(routes: &mut [Route<'_>], mut family: Vec<usize>, index: usize) {
    let literal_at = |position: usize, index: usize| routes[position].parts.get(index)?.literal();
    let Some(collection) = literal_at(family[0], index - 1) else {
        return;
    };
    let is_before_literal = literal_at(family[0], index + 2).is_some_and(|next| !next.is_empty());
    if !words::is_plural(collection) || !is_before_literal {
        return;
    }

    let may_vary = |position, index| literal_at(position, index).is_some_and(words::may_vary);
    family.retain(|&position| may_vary(position, index) && may_vary(position, index + 1));
    let varies = |index| {
        let first = literal_at(family[0], index);
        family
            .iter()
            .any(|&position| literal_at(position, index) != first)
    };
    if family.len() < FEWEST_PAIRS || !varies(index) || !varies(index + 1) {
        return;
    }

    let kind = words::to_identifier(&words::singular(collection));
    let namespace = Part::named(format!("{kind}_namespace"), "sibling-pair-variance");
    let name = Part::named(format!("{kind}_name"), "sibling-pair-variance");
    for position in family {
        routes[position].parts[index] = namespace.clone();
        routes[position].parts[index + 1] = name.clone();
    }
}

/// Finds one segment that varies, where its values look like identities.
///
/// `/api/hosts/web1` and `/api/hosts/web2` become `/api/hosts/{host_id}`.
pub(super) fn find_singles(mut routes: Vec<Route<'_>>) -> Vec<Route<'_>> {
    for index in segment_indexes(&routes, FIRST_INDEX) {
        for family in families(&routes, &(index..index + 1)) {
            mark_single(&mut routes, &family, index);
        }
        routes = routes::merge(routes);
    }
    routes
}

/// A segment that could be a parameter's value.
struct Candidate<'c> {
    /// The position of its route.
    position: usize,
    text: &'c str,
}

/// Makes a parameter of the family's segment at `index`, in the routes in which it is one.
fn mark_single(routes: &mut [Route<'_>], family: &[usize], index: usize) {
    let mut known_parameter = None;
    let mut candidates = Vec::new();
    for &position in family {
        match &routes[position].parts[index] {
            part @ Part::Named(_) if known_parameter.is_none() => {
                known_parameter = Some(part.clone());
            }
            // Unlike the other rules, this one takes a version for a value: `/releases/v1.0`.
            &Part::Literal(text) if !text.is_empty() && !words::is_route_word(text) => {
                candidates.push(Candidate { position, text });
            }
            Part::Named(_) | Part::Literal(_) | Part::Format(_) => {}
        }
    }

    // Where an earlier rule has found a parameter, any word joins it.
    let parameter = if let Some(parameter) = known_parameter {
        parameter
    } else {
        let collection = routes[family[0]].parts[index - 1].literal().unwrap_or("");
        retain_identities(&mut candidates, collection);
        if candidates.len() < 2 {
            return;
        }
        let name = format!("{}_id", words::singular(collection));
        Part::named(words::to_identifier(&name), "sibling-variance")
    };
    for candidate in candidates {
        routes[candidate.position].parts[index] = parameter.clone();
    }
}

/// Keeps the candidates that have a digit or a colon. Under a plural `collection` it also keeps
/// slugs such as `blue-widget`, if there are several.
fn retain_identities(candidates: &mut Vec<Candidate<'_>>, collection: &str) {
    let is_slug = |candidate: &Candidate<'_>| candidate.text.contains('-');
    let slug_count = candidates
        .iter()
        .filter(|candidate| is_slug(candidate))
        .count();
    let keeps_slugs = words::is_plural(collection) && slug_count >= FEWEST_SLUGS;
    candidates.retain(|candidate| {
        words::has_digit(candidate.text)
            || candidate.text.contains(':')
            || (keeps_slugs && is_slug(candidate))
    });
}

/// The families of routes that are equal but for the parts at the `ignored` indexes.
fn families(routes: &[Route<'_>], ignored: &Range<usize>) -> Vec<Vec<usize>> {
    let mut families = BTreeMap::<_, Vec<usize>>::new();
    for (position, route) in routes.iter().enumerate() {
        if !(ignored.end..=MAX_SEGMENTS).contains(&route.parts.len()) {
            continue;
        }
        let mut other_parts = route.keys();
        other_parts.drain(ignored.clone());
        let family = families.entry((route.method(), other_parts)).or_default();
        family.push(position);
    }
    families
        .into_values()
        .filter(|family| family.len() > 1)
        .collect()
}
