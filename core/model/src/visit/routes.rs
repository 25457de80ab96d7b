//! Finds the parameters of paths that only their answers give away.
//!
//! The manifest has those that the paths themselves show. A name such as `harbour` in `/node/harbour` looks like any other
//! literal, and so does each part of a key with slashes in it, as in `/kv/prod/web/owner`.

use core::cell::LazyCell;

use afterwire_api::conventions::path_segments;
use afterwire_api::words::{is_plural, is_version};

use super::Recorded;
use super::router::Mask;
use crate::names;
use crate::prelude::*;
use crate::values::{placed_scalars, scalars};

/// How many exchanges are looked at, and how many values of each.
const EXCHANGES: usize = 2000;
const VALUES: usize = 400;

#[derive(Default)]
pub struct Routes {
    /// The starts of paths whose whole rest is one key.
    trees: Set<Vec<Name>>,
    /// The starts of paths whose next segment is a parameter. Those before it that are parameters are empty.
    named: Set<Vec<Name>>,
}

struct Answered<'a> {
    segments: Vec<Name>,
    mask: &'a [Option<Name>],
    body: &'a Json,
}

impl Routes {
    pub fn find(exchanges: &[Recorded]) -> Self {
        let answered = exchanges
            .iter()
            .filter(|exchange| exchange.response.is_success())
            .filter_map(|exchange| {
                let segments = path_segments(&exchange.request.path);
                (segments.len() == exchange.parameters.len()).then_some(Answered {
                    segments,
                    mask: &exchange.parameters,
                    body: exchange.response.body.json()?,
                })
            });
        let answered = spread(answered.collect(), EXCHANGES);
        Self {
            trees: trees(&answered),
            named: named(&answered)
                .into_iter()
                .chain(odd(exchanges, &answered))
                .collect(),
        }
    }

    /// How many segments come before the key, if a path is in a tree.
    pub fn tree_depth(&self, segments: &[Name]) -> Option<usize> {
        self.trees
            .iter()
            .find(|root| segments.starts_with(root))
            .map(Vec::len)
    }

    /// The manifest's mask of a path, with the parameters that were found here.
    pub fn mask(&self, segments: &[Name], known: &[Option<Name>]) -> Mask {
        let mut mask = known.to_vec();
        for index in (0..segments.len()).filter(|_| !self.named.is_empty()) {
            if mask[index].is_none()
                && !is_plural(&segments[index])
                && self.named.contains(&start(segments, known, index))
            {
                mask[index] = Some(Name::default());
            }
        }
        mask
    }
}

fn start(segments: &[Name], mask: &[Option<Name>], length: usize) -> Vec<Name> {
    segments
        .iter()
        .zip(mask)
        .take(length)
        .map(|(segment, suffix)| {
            if suffix.is_some() {
                Name::default()
            } else {
                segment.clone()
            }
        })
        .collect()
}

/// A last segment is a parameter if answers repeat it as a value: two different ones, or one as what a thing is called.
fn named(answered: &[Answered<'_>]) -> Set<Vec<Name>> {
    let mut repeated: Map<Vec<Name>, Set<&Name>> = Map::default();
    let mut others: Map<Vec<Name>, Set<&Name>> = Map::default();
    let mut labelled = Set::default();
    for Answered {
        segments,
        mask,
        body,
    } in answered
        .iter()
        .filter(|call| call.segments.len() > 1 && call.mask.last() == Some(&None))
    {
        let (last, before) = (
            &segments[segments.len() - 1],
            start(segments, mask, segments.len() - 1),
        );
        let values = placed_scalars(body).into_iter().take(VALUES);
        let places = Vec::from_iter(
            values
                .filter(|(place, value)| {
                    value.as_str() == Some(last)
                        && !names::Words(&["type", "kind", "object", "resource"])
                            .are_in(place.last_name())
                })
                .map(|(place, _)| place),
        );
        if places.is_empty() || is_plural(last) || is_version(last) {
            others
                .entry(before)
                .or_default()
                .extend(Some(last).filter(|_| !body.is_blank()));
            continue;
        }
        if places.iter().any(|place| {
            !place.0.iter().any(|step| step.parse::<usize>().is_ok())
                && place.0.len() <= 2
                && names::is_address(place.last())
        }) {
            labelled.insert(before.clone());
        }
        repeated.entry(before).or_default().insert(last);
    }
    let is_parameter = |(before, values): &(Vec<Name>, Set<&Name>)| {
        (values.len() > 1 || labelled.contains(before))
            && others
                .get(before)
                .is_none_or(|others| others.difference(values).count() == 0)
    };
    repeated
        .into_iter()
        .filter(is_parameter)
        .map(|(before, _)| before)
        .collect()
}

/// A segment that is no plain word is a parameter if some answer has it as a name, or if its like is in the same place.
fn odd(exchanges: &[Recorded], answered: &[Answered<'_>]) -> Set<Vec<Name>> {
    let known: LazyCell<Set<&str>, _> = LazyCell::new(|| {
        let values = answered
            .iter()
            .flat_map(|call| placed_scalars(call.body).into_iter().take(VALUES));
        values
            .filter_map(|(place, value)| {
                value
                    .as_str()
                    .filter(|_| names::is_address(place.last_name()))
            })
            .collect()
    });
    let is_odd = |segment: &str| {
        !is_version(segment)
            && segment
                .contains(|character: char| character.is_ascii_digit() || "@!:".contains(character))
            && !segment.starts_with(['$', '_'])
    };
    let stem = |segment: &str| {
        segment
            .trim_end_matches(|character: char| character.is_ascii_digit())
            .to_owned()
    };
    let mut seen: Map<(Vec<Name>, String), Name> = Map::default();
    let mut starts = Set::default();
    for exchange in exchanges.iter().take(EXCHANGES) {
        let segments = path_segments(&exchange.request.path);
        for (index, segment) in segments
            .iter()
            .enumerate()
            .skip(1)
            .filter(|(index, segment)| {
                exchange.parameters.get(*index) == Some(&None) && is_odd(segment)
            })
        {
            let before = start(&segments, &exchange.parameters, index);
            let has_twin = index + 1 == segments.len()
                && seen
                    .entry((before.clone(), stem(segment)))
                    .or_insert(segment.clone())
                    != segment;
            starts.extend((has_twin || known.contains(&**segment)).then_some(before));
        }
    }
    starts
}

/// The rest of a path is one key if answers have it as one value, or if they list folders that other paths go into.
fn trees(answered: &[Answered<'_>]) -> Set<Vec<Name>> {
    let mut roots: Map<Vec<Name>, Set<String>> = Map::default();
    let mut folders: Vec<(&[Name], Vec<&str>)> = Vec::new();
    let has_slash = |value: &Json| value.as_str().is_some_and(|text| text.contains('/'));
    for Answered { segments, body, .. } in answered {
        let values = if scalars(body).into_iter().any(has_slash) {
            placed_scalars(body)
        } else {
            Vec::new()
        };
        let keys = values
            .iter()
            .take(VALUES)
            .filter(|(place, value)| {
                has_slash(value) && names::Words(&["key", "path", "name"]).spell(place.last_name())
            })
            .filter_map(|(_, value)| value.as_str());
        for key in keys.filter(|key| key.trim_start_matches('/').contains('/')) {
            let parts = Vec::from_iter(
                key.split('/')
                    .filter(|part| !part.is_empty())
                    .map(Name::from),
            );
            if let Some(root) = segments
                .strip_suffix(&parts[..])
                .filter(|root| !root.is_empty() && !is_version(&root[root.len() - 1]))
            {
                roots
                    .entry(root.to_vec())
                    .or_default()
                    .insert(key.to_owned());
            }
        }
        let listed = Vec::from_iter(
            scalars(body)
                .into_iter()
                .take(VALUES)
                .filter_map(Json::as_str)
                .filter(|name| !name.contains(':')),
        );
        if listed
            .iter()
            .any(|name| name.len() > 1 && name.ends_with('/') && name.matches('/').count() == 1)
            || folders.iter().any(|(root, _)| segments.starts_with(root))
        {
            folders.push((segments, listed));
        }
    }
    let mut found: Set<Vec<Name>> = roots
        .into_iter()
        .filter(|(_, keys)| keys.len() > 1)
        .map(|(root, _)| root)
        .collect();
    let is_entered = |(folder, listed): &&(&[Name], Vec<&str>)| {
        folders.iter().any(|(inner, _)| {
            inner.len() == folder.len() + 1
                && inner.starts_with(folder)
                && listed.contains(&&*format!("{}/", inner[folder.len()]))
        })
    };
    let Some((root, _)) = folders
        .iter()
        .filter(is_entered)
        .min_by_key(|(folder, _)| folder.len())
        .filter(|(root, _)| !root.is_empty())
    else {
        return found;
    };
    // The same keys may be under other roots, as the versions of a secret are beside its description.
    for (folder, listed) in folders
        .iter()
        .filter(|(folder, _)| folder.len() > root.len() && folder.starts_with(root))
    {
        for key in listed
            .iter()
            .map(|name| [&folder[root.len()..], &[Name::from(*name)]].concat())
        {
            found.extend(
                answered
                    .iter()
                    .filter_map(|call| call.segments.strip_suffix(&key[..]))
                    .filter(|other| other.len() == root.len())
                    .map(<[Name]>::to_vec),
            );
        }
    }
    found.insert(root.to_vec());
    found
}
