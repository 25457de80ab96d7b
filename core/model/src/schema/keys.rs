//! Takes some objects, and ranks the members that may be their identity by name.

use crate::names::{self, IDENTITY, LABEL, Words};
use crate::prelude::*;
use crate::visit::StepId;

/// How many objects stand for all.
const SAMPLES: usize = 400;
/// At least one object in this many must have the member, since calls may select others.
const RAREST: usize = 3;
/// Whole names that are an identity whatever the objects are called.
const GENERIC_IDENTITY: Words = Words(&["objectid", "nodeid"]);
/// Last words of names that identify something, though seldom the object that has them.
const FOREIGN_IDENTITY: Words = Words(&["arn", "hash"]);
/// Labels that tell things apart more surely than `name`, the surest first.
const SUREST_LABELS: &[&str] = &["key", "slug", "path", "login", "username"];

/// How surely a member's name says that it is an identity. The surest is least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// It outlasts the `id`, which some applications change with each version.
    Document,
    /// `id`.
    Plain,
    /// `uuid`, `objectId`, or `run_id` of a run.
    Named,
    /// `name` or `slug`, which only the values can show to be one.
    Label,
    /// `owner_id`, which is more often another entity's.
    Foreign,
}

impl Rank {
    pub fn is_certain(self) -> bool {
        self <= Self::Named
    }
}

/// `nouns` are what the objects are called.
pub fn rank(name: &str, nouns: &[String]) -> Option<Rank> {
    let words = names::words(name);
    let (last, start) = words.split_last()?;
    // As `run_id` does, of a run.
    let names_the_objects = || {
        let prefix = names::noun(&start.join("_"));
        nouns.iter().any(|noun| noun.ends_with(&prefix))
    };
    let rank = match names::squash(name).as_str() {
        "documentid" => Rank::Document,
        "id" => Rank::Plain,
        whole if IDENTITY.has(whole) || GENERIC_IDENTITY.has(whole) => Rank::Named,
        _ if IDENTITY.has(last) && names_the_objects() => Rank::Named,
        _ if LABEL.has(last) && (start.is_empty() || names_the_objects()) => Rank::Label,
        _ if IDENTITY.has(last) || FOREIGN_IDENTITY.has(last) => Rank::Foreign,
        _ => return None,
    };
    Some(rank)
}

/// The members that may be the identity of `objects`, the likeliest first.
///
/// With `must_differ`, no two objects of one answer may have the same value in it.
pub fn candidates(
    objects: &[(StepId, &Json)],
    nouns: &[String],
    must_differ: bool,
) -> Vec<(Rank, Name)> {
    let objects = &objects[..objects.len().min(SAMPLES)];
    let members = objects.iter().flat_map(|(_, object)| object.members());
    let names: Set<&Name> = members
        .filter(|(_, value)| value.to_key().is_some())
        .map(|(name, _)| name)
        .collect();
    let mut found = Vec::new();
    for name in names {
        if let Some(rank) = rank(name, nouns)
            && is_usable(objects, name, must_differ)
        {
            found.push((rank, name.clone()));
        }
    }
    found.sort_by_key(|(rank, name)| (*rank, !ends_in_plain_id(name), label_order(name)));
    found
}

/// Whether the values of a member could be identities.
fn is_usable(objects: &[(StepId, &Json)], name: &Name, must_differ: bool) -> bool {
    let mut keys = Vec::new();
    for &(step, object) in objects {
        let Some(value) = object.get(name) else {
            continue;
        };
        match value.to_key() {
            Some(key) if !key.is_empty() => keys.push((step, key)),
            _ => return false,
        }
    }
    let are_captions = keys.iter().all(|(_, key)| is_caption(key, name));
    let is_rare = keys.len() * RAREST < objects.len();
    if are_captions || is_rare {
        return false;
    }
    !must_differ || Set::from_iter(&keys).len() == keys.len()
}

/// `run_id` does, and `run_uuid` does not.
fn ends_in_plain_id(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with("id") && !name.ends_with("uid")
}

fn label_order(name: &str) -> usize {
    let name = names::squash(name);
    let place = SUREST_LABELS.iter().position(|label| *label == name);
    place.unwrap_or(usize::MAX)
}

/// Whether a value only spells its member's name, as those of `{"id": "Id", "name": "Name"}` do.
pub fn is_caption(value: &str, name: &str) -> bool {
    names::squash(value) == names::squash(name)
}
