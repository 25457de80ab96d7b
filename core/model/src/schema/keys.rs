//! Which member of some objects is their identity.

use crate::names::{self, IDENTITY, LABEL, Words};
use crate::prelude::*;
use crate::visit::StepId;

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
    let is_own = || {
        nouns
            .iter()
            .any(|noun| noun.ends_with(&names::noun(&start.join("_"))))
    };
    let rank = match names::squash(name).as_str() {
        "documentid" => Rank::Document,
        "id" => Rank::Plain,
        whole if IDENTITY.has(whole) || Words(&["objectid", "nodeid"]).has(whole) => Rank::Named,
        _ if IDENTITY.has(last) && is_own() => Rank::Named,
        _ if LABEL.has(last) && (start.is_empty() || is_own()) => Rank::Label,
        _ if IDENTITY.has(last) || Words(&["arn", "hash"]).has(last) => Rank::Foreign,
        _ => return None,
    };
    Some(rank)
}

/// The members that may be the identity of `objects`, the likeliest first.
///
/// Objects that one answer has in one list must differ in it.
pub fn candidates(
    objects: &[(StepId, &Json)],
    nouns: &[String],
    must_differ: bool,
) -> Vec<(Rank, Name)> {
    const SAMPLES: usize = 400;
    let objects = &objects[..objects.len().min(SAMPLES)];
    let members = objects.iter().flat_map(|(_, object)| object.members());
    let names: Set<&Name> = members
        .filter(|(_, value)| value.to_key().is_some())
        .map(|(name, _)| name)
        .collect();
    let is_usable = |name: &Name| {
        let holders = objects
            .iter()
            .filter_map(|(step, object)| Some((*step, object.get(name)?.to_key())));
        let holders = Vec::from_iter(holders);
        let is_always_set = holders
            .iter()
            .all(|(_, key)| key.as_ref().is_some_and(|key| !key.is_empty()));
        // `{"id": "Id", "name": "Name"}` has the captions of a table.
        let is_caption = holders.iter().all(|(_, key)| {
            key.as_ref()
                .is_some_and(|key| names::squash(key) == names::squash(name))
        });
        is_always_set
            && !is_caption
            && holders.len() * 3 >= objects.len()
            && (!must_differ || Set::from_iter(&holders).len() == holders.len())
    };
    let mut found = Vec::from_iter(
        names
            .into_iter()
            .filter_map(|name| Some((rank(name, nouns)?, name.clone()))),
    );
    found.retain(|(_, name)| is_usable(name));
    // Among labels, `key` and `slug` tell things apart more surely than `name`. A path is unique where a name is not.
    let label_order = |name: &str| {
        ["key", "slug", "path", "login", "username"]
            .iter()
            .position(|label| *label == names::squash(name))
    };
    found.sort_by_key(|(rank, name)| {
        (
            *rank,
            !name.to_ascii_lowercase().ends_with("id")
                || name.to_ascii_lowercase().ends_with("uid"),
            label_order(name).unwrap_or(usize::MAX),
        )
    });
    found
}
