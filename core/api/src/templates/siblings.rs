//! Parameters that show in how otherwise equal routes differ.

use alloc::collections::{BTreeMap, BTreeSet};
use core::ops::Range;

use afterwire_base::prelude::*;

use super::{MAX_SEGMENTS, indexes};
use crate::routes::{self, Part, Route};
use crate::words;

/// The first two segments are where an API names itself.
const FIRST_INDEX: usize = 2;

/// The positions of routes that are equal but for the parts in `hole`, where there are several.
fn families(routes: &[Route<'_>], hole: &Range<usize>) -> Vec<Vec<usize>> {
    let mut families = BTreeMap::<_, Vec<usize>>::new();
    for (position, route) in routes
        .iter()
        .enumerate()
        .filter(|(_, route)| (hole.end..=MAX_SEGMENTS).contains(&route.parts.len()))
    {
        let mut keys = route.keys();
        keys.drain(hole.clone());
        families
            .entry((route.method(), keys))
            .or_default()
            .push(position);
    }
    families
        .into_values()
        .filter(|family| family.len() > 1)
        .collect()
}

pub(super) fn pairs(mut routes: Vec<Route<'_>>) -> Vec<Route<'_>> {
    for index in indexes(&routes, FIRST_INDEX) {
        for mut family in families(&routes, &(index..index + 2)) {
            let literal =
                |position: usize, index: usize| routes[position].parts.get(index)?.literal();
            let plural = literal(family[0], index - 1).filter(|word| words::is_plural(word));
            let (Some(plural), Some(_)) = (
                plural,
                literal(family[0], index + 2).filter(|next| !next.is_empty()),
            ) else {
                continue;
            };
            family.retain(|&position| {
                [index, index + 1]
                    .iter()
                    .all(|&index| literal(position, index).is_some_and(words::may_vary))
            });
            let varies = |index| {
                family
                    .iter()
                    .map(|&position| literal(position, index))
                    .collect::<BTreeSet<_>>()
                    .len()
                    > 1
            };
            if family.len() >= 3 && varies(index) && varies(index + 1) {
                let kind = words::sanitized(&words::singular(plural));
                let pair = ["namespace", "name"]
                    .map(|half| Part::named(format!("{kind}_{half}"), "sibling-pair-variance"));
                family.iter().for_each(|&position| {
                    routes[position].parts[index..index + 2].clone_from_slice(&pair)
                });
            }
        }
        routes = routes::merge(routes);
    }
    routes
}

pub(super) fn singles(mut routes: Vec<Route<'_>>) -> Vec<Route<'_>> {
    for index in indexes(&routes, FIRST_INDEX) {
        for family in families(&routes, &(index..index + 1)) {
            let parts = family
                .iter()
                .map(|&position| (position, &routes[position].parts[index]));
            let existing = parts
                .clone()
                .map(|(_, part)| part)
                .find(|part| matches!(part, Part::Named(_)))
                .cloned();
            let mut literals: Vec<_> = parts
                .filter_map(|(position, part)| {
                    Some((
                        position,
                        part.literal().filter(|text| words::may_vary(text))?,
                    ))
                })
                .collect();
            let previous = routes[family[0]].parts[index - 1].literal();
            let parameter = existing.or_else(|| {
                let hyphens_count = previous.is_some_and(words::is_plural)
                    && literals
                        .iter()
                        .filter(|(_, text)| text.contains('-'))
                        .count()
                        >= 3;
                literals.retain(|(_, text)| {
                    words::has_digit(text)
                        || text.contains(':')
                        || (hyphens_count && text.contains('-'))
                });
                let name = words::sanitized(&format!(
                    "{}_id",
                    previous.map(words::singular).unwrap_or_default()
                ));
                (literals.len() > 1).then(|| Part::named(name, "sibling-variance"))
            });
            let Some(parameter) = parameter else { continue };
            literals
                .iter()
                .for_each(|&(position, _)| routes[position].parts[index] = parameter.clone());
        }
        routes = routes::merge(routes);
    }
    routes
}
