//! Finds the siblings that are identities because they behave like other siblings.
//!
//! If `dune` is a proven identity in `/books/dune/reviews`, then `emma` is one in
//! `/books/emma/reviews`.

use alloc::collections::{BTreeMap, BTreeSet};

use super::sibling::{Cursor, Proof, Sibling, Siblings};
use crate::clues::OWNER;
use crate::routes::Part;
use crate::words::{self, Format};

/// With no proven sibling, how many must behave alike for a value with a digit to be an identity.
const FEWEST_ALIKE_WITH_DIGIT: usize = 2;

/// The same for a plain word.
const FEWEST_ALIKE_WORDS: usize = 3;

/// What a call does after a segment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Behaviour<'c> {
    /// Its path ends, and its response has member names with this fingerprint.
    Responds { method: &'c str, fingerprint: u64 },
    /// Its path goes on with this segment.
    Continues(&'c str),
}

impl<'c> Behaviour<'c> {
    /// `None` if the call tells nothing: its response has no members, or its next segment is a
    /// number, a UUID, a hash or a date.
    fn from_cursor(cursor: Cursor<'c>) -> Option<Self> {
        match cursor.step() {
            None | Some(("", _)) => {
                let method = &*cursor.call.facts.method;
                let fingerprint = cursor.call.facts.clues.response_fingerprint;
                (fingerprint != 0).then_some(Self::Responds {
                    method,
                    fingerprint,
                })
            }
            Some((next, _)) if Format::detect(next).is_some() => None,
            Some((next, _)) => Some(Self::Continues(next)),
        }
    }
}

fn behaviours<'c>(sibling: &Sibling<'c>) -> impl Iterator<Item = Behaviour<'c>> {
    sibling.cursors().filter_map(Behaviour::from_cursor)
}

/// Gives a proof to the siblings that behave like the proven ones. If none is proven and `parent`,
/// the part before them, is a collection, it gives one to those that behave like each other.
pub(super) fn infer_identities(siblings: &mut Siblings<'_>, parent: Option<&Part<'_>>) {
    if siblings.values().any(|sibling| sibling.proof.is_some()) {
        let proven = Proven::from_siblings(siblings);
        prove_where(siblings, |stem, sibling| proven.resemble(stem, sibling));
    } else if parent.is_some_and(is_collection) {
        let counts = count_behaviours(siblings);
        prove_where(siblings, |stem, sibling| {
            behaviours(sibling).any(|behaviour| is_common(behaviour, stem, &counts))
        });
    }
}

/// Gives a proof to each sibling that lacks one, could be a value at all, and passes `is_identity`.
fn prove_where<'c>(siblings: &mut Siblings<'c>, is_identity: impl Fn(&str, &Sibling<'c>) -> bool) {
    for (stem, sibling) in siblings {
        if sibling.proof.is_none() && words::may_vary(stem) && is_identity(stem, sibling) {
            sibling.proof = Some(Proof {
                rule: "sibling-behaviour",
                field: None,
            });
        }
    }
}

/// What the proven identities at a place are like.
#[derive(Default)]
struct Proven<'c> {
    /// Whether any is an ordinary word, such as `dune`.
    has_word: bool,
    /// Whether any is something else than a number, a UUID, a hash or a date.
    has_free_form: bool,
    behaviours: BTreeSet<Behaviour<'c>>,
}

impl<'c> Proven<'c> {
    fn from_siblings(siblings: &Siblings<'c>) -> Self {
        let mut proven = Self::default();
        for (stem, sibling) in siblings {
            if sibling.proof.is_some() {
                proven.has_word = proven.has_word || !words::looks_generated(stem);
                proven.has_free_form = proven.has_free_form || Format::detect(stem).is_none();
                proven.behaviours.extend(behaviours(sibling));
            }
        }
        proven
    }

    /// Whether an unproven sibling is both spelled and used like these.
    fn resemble(&self, stem: &str, sibling: &Sibling<'c>) -> bool {
        // Where all identities are numbers, any word is a route. Where they are tokens, a word in
        // lower case is.
        let is_word_character =
            |character: char| character.is_lowercase() || "-_".contains(character);
        let is_plain_word = stem.chars().all(is_word_character);
        let is_spelled_alike = self.has_word || (self.has_free_form && !is_plain_word);
        if !is_spelled_alike {
            return false;
        }
        (is_used_like_an_item(sibling) && !words::is_plural(stem))
            || behaviours(sibling).any(|behaviour| self.behaviours.contains(&behaviour))
    }
}

/// Whether each call was either not found, or replaced or deleted what the path names.
fn is_used_like_an_item(sibling: &Sibling<'_>) -> bool {
    sibling.cursors().all(|Cursor { call, rest }| {
        let is_not_found = matches!(call.facts.status, Some(404 | 410));
        let ends_here = rest.is_none_or(str::is_empty);
        is_not_found || (ends_here && matches!(&*call.facts.method, "PUT" | "PATCH" | "DELETE"))
    })
}

/// Whether items can be expected under this part: it is a plural such as `books`, or an owner.
fn is_collection(part: &Part<'_>) -> bool {
    match part {
        Part::Literal(word) => words::is_plural(word) && *word != "apis" && words::may_vary(word),
        Part::Named(named) => named.name == OWNER,
        Part::Format(_) => false,
    }
}

/// How many siblings show each behaviour.
fn count_behaviours<'c>(siblings: &Siblings<'c>) -> BTreeMap<Behaviour<'c>, usize> {
    let mut counts = BTreeMap::new();
    for sibling in siblings.values() {
        let distinct: BTreeSet<_> = behaviours(sibling).collect();
        for behaviour in distinct {
            *counts.entry(behaviour).or_default() += 1;
        }
    }
    counts
}

/// Whether enough siblings show `behaviour` to make an identity of `stem`.
fn is_common<'c>(
    behaviour: Behaviour<'c>,
    stem: &str,
    counts: &BTreeMap<Behaviour<'c>, usize>,
) -> bool {
    let count = counts.get(&behaviour).copied().unwrap_or(0);
    if words::has_digit(stem) {
        return count >= FEWEST_ALIKE_WITH_DIGIT;
    }
    // Verbs and reports respond alike too, so a plain word needs a route under it.
    count >= FEWEST_ALIKE_WORDS && matches!(behaviour, Behaviour::Continues(_))
}
