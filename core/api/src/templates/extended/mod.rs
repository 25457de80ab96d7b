//! The extended rules: a segment is a parameter when a body, its spelling or its siblings say so.
//!
//! Paths are walked as a tree, from the root, whatever their methods. At each place the segments that are
//! identities join into one branch, so what one call proves holds for every call that passes there.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::prelude::*;

use super::MAX_SEGMENTS;
use crate::calls::Call;
use crate::clues::{self, Issued, OWNER};
use crate::path::{segments, split_suffix};
use crate::routes::{Named, Part, Route};
use crate::words::{self, Format};

/// A call on its way down the tree.
#[derive(Clone, Copy)]
struct Walker<'c> {
    call: &'c Call,
    /// The segments that are still ahead.
    rest: Option<&'c str>,
}

/// The calls that have one value at a place.
struct Sibling<'c> {
    /// Each with its suffix, already past the segment.
    walkers: Vec<(&'c str, Walker<'c>)>,
    /// Why the value is an identity, and in which field it was seen.
    proof: Option<(&'static str, Option<&'c str>)>,
}

/// What a call does after a segment: its method, the next segment, and the shape of its answer if there is none.
type Behaviour<'c> = (&'c str, &'c str, u64);

impl<'c> Sibling<'c> {
    fn behaviours(&self) -> impl Iterator<Item = Behaviour<'c>> {
        self.walkers
            .iter()
            .filter_map(|(_, Walker { call, rest })| {
                match rest.and_then(|rest| rest.split('/').next()) {
                    None | Some("") => {
                        (call.clues.shape != 0).then_some((&*call.method, "", call.clues.shape))
                    }
                    Some(next) => Format::of(next).is_none().then_some(("", next, 0)),
                }
            })
    }

    /// Whether it was only ever not found, or replaced or deleted as an item is.
    fn acts_like_an_item(&self) -> bool {
        self.walkers.iter().all(|(_, Walker { call, rest })| {
            matches!(call.status, Some(404 | 410))
                || (rest.is_none_or(str::is_empty)
                    && matches!(&*call.method, "PUT" | "PATCH" | "DELETE"))
        })
    }
}

pub fn routes<'c>(calls: Vec<&'c Call>, issued: &'c Issued) -> Vec<Route<'c>> {
    let mut tree = Tree {
        issued,
        parts: Vec::new(),
        routes: Vec::new(),
    };
    tree.descend(
        calls
            .into_iter()
            .map(|call| Walker {
                call,
                rest: Some(&call.path[1..]),
            })
            .collect(),
    );
    tree.routes
}

struct Tree<'c> {
    issued: &'c Issued,
    /// The template down to the current place.
    parts: Vec<Part<'c>>,
    routes: Vec<Route<'c>>,
}

impl<'c> Tree<'c> {
    fn descend(&mut self, walkers: Vec<Walker<'c>>) {
        let (mut siblings, mut ended) = (
            BTreeMap::<&str, Sibling<'c>>::new(),
            BTreeMap::<_, Vec<_>>::new(),
        );
        for Walker { call, rest } in walkers {
            let Some(rest) = rest.filter(|_| self.parts.len() < MAX_SEGMENTS) else {
                ended
                    .entry((&*call.method, call.clues.operation.as_deref(), rest))
                    .or_default()
                    .push(call);
                continue;
            };
            let (segment, rest) = rest
                .split_once('/')
                .map_or((rest, None), |(segment, rest)| (segment, Some(rest)));
            let (stem, suffix) = split_suffix(segment);
            siblings
                .entry(stem)
                .or_insert(Sibling {
                    walkers: Vec::new(),
                    proof: None,
                })
                .walkers
                .push((suffix, Walker { call, rest }));
        }
        for ((_, _, rest), calls) in ended {
            let beyond = rest
                .into_iter()
                .flat_map(|rest| rest.split('/'))
                .map(Part::of);
            self.routes.push(Route {
                parts: self.parts.iter().cloned().chain(beyond).collect(),
                calls,
            });
        }

        let kind = self.kind();
        self.prove(&mut siblings, &kind);
        self.generalise(&mut siblings);
        let parameter = name(&siblings, &kind);
        let mut branches = BTreeMap::<_, Vec<_>>::new();
        for Sibling { walkers, proof } in siblings.into_values() {
            for (suffix, walker) in walkers {
                let literal = proof
                    .is_none()
                    .then(|| segments(&walker.call.path).nth(self.parts.len()))
                    .flatten();
                branches.entry((literal, suffix)).or_default().push(walker);
            }
        }
        for ((literal, suffix), walkers) in branches {
            let named = || {
                parameter
                    .clone()
                    .map(|(name, rule)| Part::Named(Named { name, rule, suffix }.into()))
            };
            self.parts.extend(literal.map(Part::Literal).or_else(named));
            self.descend(walkers);
            self.parts.pop();
        }
    }

    /// What the nearest word before this place names. Empty at the API's root.
    fn kind(&self) -> String {
        let mut literals = self.parts.iter().rev().filter_map(Part::literal);
        literals
            .find(|word| words::names_a_kind(word))
            .map(clues::kind)
            .unwrap_or_default()
    }

    /// Finds the values that are identities on their own evidence.
    fn prove(&self, siblings: &mut BTreeMap<&'c str, Sibling<'c>>, kind: &str) {
        let (index, is_alone) = (self.parts.len(), siblings.len() == 1);
        let follows_identity =
            matches!(self.parts.last(), Some(Part::Named(named)) if named.name != OWNER);
        let mut key = (kind.into(), Box::default());
        for (&stem, sibling) in siblings.iter_mut() {
            let calls = || sibling.walkers.iter().map(|(_, walker)| walker.call);
            let held = calls()
                .flat_map(|call| &call.clues.held)
                .find(|(own, _)| *own == index)
                .map(|(_, field)| &**field);
            // `/1/…`, `/api/2/…` and `/api/2024-01/…` are versions.
            let is_version = (kind.is_empty()
                || self.parts.last().and_then(Part::literal) == Some("api"))
                && (1..=10).contains(&stem.len())
                && stem
                    .bytes()
                    .all(|byte| byte.is_ascii_digit() || byte == b'-')
                && (is_alone || stem.len() == 1)
                && held.is_none()
                && sibling
                    .walkers
                    .iter()
                    .all(|(_, walker)| walker.rest.is_some());
            sibling.proof = if is_version {
                None
            } else if let Some(format) = Format::of(stem) {
                let (rule, name) = format.names();
                Some((
                    rule,
                    held.or(matches!(format, Format::Hex | Format::IsoDate).then_some(name)),
                ))
            } else if words::looks_generated(stem) {
                Some(("generated-token", held))
            } else if !words::may_vary(stem) {
                None
            } else if kind.is_empty() {
                // At the root, an answer's `name` is as likely the route's own.
                held.filter(|field| !["name", "path"].contains(field))
                    .map(|field| ("held-identity", Some(field)))
            } else {
                key.1 = clues::decoded(stem).into();
                let issued = self
                    .issued
                    .get(&key)
                    .filter(|_| !follows_identity)
                    .map(|field| &**field);
                held.map(|field| ("held-identity", Some(field)))
                    .or(issued.map(|field| ("issued-identity", Some(field))))
            };
        }
    }

    /// Adds the values that behave like proven ones, or like several others under a plural.
    fn generalise(&self, siblings: &mut BTreeMap<&'c str, Sibling<'c>>) {
        // Where all identities are numbers or UUIDs, a word is a route.
        let proven = || {
            siblings
                .iter()
                .filter(|(_, sibling)| sibling.proof.is_some())
        };
        let takes_words = proven().any(|(stem, _)| !words::looks_generated(stem));
        let (has_tokens, is_unproven) = (
            proven().any(|(stem, _)| Format::of(stem).is_none()),
            proven().next().is_none(),
        );
        let known: BTreeSet<_> = proven()
            .flat_map(|(_, sibling)| sibling.behaviours())
            .collect();
        let is_in_collection = match self.parts.last() {
            Some(Part::Literal(word)) => {
                words::is_plural(word) && *word != "apis" && words::may_vary(word)
            }
            Some(Part::Named(named)) => named.name == OWNER,
            _ => false,
        };
        let mut shared = BTreeMap::<_, usize>::new();
        for sibling in siblings
            .values()
            .filter(|_| is_unproven && is_in_collection)
        {
            sibling
                .behaviours()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .for_each(|behaviour| *shared.entry(behaviour).or_default() += 1);
        }
        for (stem, sibling) in siblings
            .iter_mut()
            .filter(|(stem, sibling)| sibling.proof.is_none() && words::may_vary(stem))
        {
            let could_be_one = takes_words
                || (has_tokens
                    && stem.contains(|c: char| !c.is_lowercase() && c != '-' && c != '_'));
            let is_like_proven = could_be_one
                && ((sibling.acts_like_an_item() && !words::is_plural(stem))
                    || sibling
                        .behaviours()
                        .any(|behaviour| known.contains(&behaviour)));
            // Verbs and reports answer alike too, so a plain word needs a route under it.
            let is_shared = |behaviour @ (_, next, _): Behaviour<'c>| match words::has_digit(stem) {
                true => shared.get(&behaviour) >= Some(&2),
                false => shared.get(&behaviour) >= Some(&3) && !next.is_empty(),
            };
            if is_like_proven || sibling.behaviours().any(is_shared) {
                sibling.proof = Some(("sibling-behaviour", None));
            }
        }
    }
}

/// The name and the rule of the parameter at a place, after the field that most of its values were seen in.
fn name(siblings: &BTreeMap<&str, Sibling<'_>>, kind: &str) -> Option<(String, &'static str)> {
    let mut votes = BTreeMap::<_, usize>::new();
    siblings
        .values()
        .filter_map(|sibling| sibling.proof)
        .for_each(|proof| *votes.entry(proof).or_default() += 1);
    let ((rule, field), _) = votes
        .into_iter()
        .max_by_key(|&((_, field), count)| (field.is_some(), count, field == Some("id")))?;
    let field = field.unwrap_or("id").trim_start_matches("full_");
    let name = if field == OWNER || field.contains('_') || field.starts_with(kind) {
        field.to_owned()
    } else {
        format!("{kind}_{field}")
    };
    Some((name, rule))
}
