//! Finds an answer for a missing entity for the operations that were never seen to give one.
//!
//! Each takes that of the most similar operation which was, reworded for its kind.

use afterwire_api::conventions::Protocol;

use super::failures::{Target, target};
use super::{Plans, Sources};
use crate::prelude::*;
use crate::schema::Kind;
use crate::selector::Selector;
use crate::template::Node;
use crate::visit::OperationId;

/// An operation that was seen to answer for a missing entity.
struct Donor<'d> {
    target: Target<'d>,
    is_write: bool,
    template: &'d Node,
}

impl Donor<'_> {
    /// Whether its calls name one entity, unlike those of a list.
    fn names_one(&self) -> bool {
        !self.target.selectors.is_empty()
    }

    /// Its template, made to be about another kind.
    fn template_for(&self, kind: &Kind, kinds: &[Kind]) -> Node {
        let from = &kinds[self.target.kind];
        self.template.map_texts(&|text| rename(text, from, kind))
    }
}

/// Fills in the `missing` of each plan that has none, where another operation has one to lend.
pub(super) fn share(sources: Sources<'_>, plans: &mut Plans) {
    let ids = 0..plans.all.len();
    let donors: Vec<Donor<'_>> = ids
        .clone()
        .filter_map(|id| donor(sources, plans, id))
        .collect();
    let borrowed: Vec<_> = ids
        .filter(|&id| plans.all[id].missing.is_none())
        .map(|id| (id, borrow(sources, plans, id, &donors)))
        .collect();
    for (id, missing) in borrowed {
        plans.all[id].missing = missing;
    }
}

fn donor<'d>(sources: Sources<'d>, plans: &'d Plans, id: OperationId) -> Option<Donor<'d>> {
    let (template, _) = plans.all[id].missing.as_ref()?;
    Some(Donor {
        target: target(sources, plans, id)?,
        is_write: sources.writes.operations.contains_key(&id),
        template,
    })
}

/// The best donor's answer for a missing entity, and whether that is as good as a recording of this operation.
fn borrow(
    sources: Sources<'_>,
    plans: &Plans,
    id: OperationId,
    donors: &[Donor<'_>],
) -> Option<(Node, bool)> {
    let target = target(sources, plans, id)?;
    let kinds = &sources.schema.kinds;
    let operation = &sources.visit.operations[id];
    let is_route = operation.route().is_some();
    let is_write = sources.writes.operations.contains_key(&id);

    // A route that answers `null` for a missing entity is rare, and says little of the routes of other kinds.
    let is_telling = |donor: &&Donor<'_>| {
        !is_route || donor.target.kind == target.kind || !donor.template.is_success()
    };
    // Reversed, so that the first of equals wins.
    let donor = donors.iter().rev().filter(is_telling).max_by_key(|donor| {
        // A read of a missing entity may succeed with null, where a write of one fails.
        let is_like = donor.is_write == is_write;
        let is_same_kind = donor.target.kind == target.kind;
        (
            is_like || is_route,
            donor.names_one(),
            is_same_kind,
            is_like,
        )
    })?;

    let is_common_error = is_route && is_common_error(donor, target, donors, kinds);
    let is_graphql_null = operation.protocol == Protocol::GraphQl
        && !is_write
        && !donor.is_write
        && donor.template.is_success();
    let template = donor.template_for(&kinds[target.kind], kinds);
    Some((template, is_common_error || is_graphql_null))
}

/// Whether the donor names its entity as `target` does, and gives an error on which all comparable donors agree.
///
/// Those are the ones that name one entity: of the target's kind if the donor is, and else of any.
fn is_common_error(
    donor: &Donor<'_>,
    target: Target<'_>,
    donors: &[Donor<'_>],
    kinds: &[Kind],
) -> bool {
    let (Some(selector), Some(donor_selector)) =
        (target.selectors.first(), donor.target.selectors.first())
    else {
        return false;
    };
    if donor.template.is_success() || naming_field(selector) != naming_field(donor_selector) {
        return false;
    }
    let is_same_kind = |other: &Donor<'_>| other.target.kind == target.kind;
    let comparable = donors
        .iter()
        .filter(|other| other.names_one() && (is_same_kind(other) || !is_same_kind(donor)));
    let templates = comparable.map(|other| other.template_for(&kinds[target.kind], kinds));
    sole(templates.map(|template| format!("{template:?}"))).is_some()
}

/// The name of the field by which a selector finds an entity, such as `id` or `slug`.
fn naming_field(selector: &Selector) -> Option<&str> {
    selector.terms.first().map(|(_, field)| field.last_name())
}

/// A text about one kind, made to be about another: `No Book matches` becomes `No Author matches`.
fn rename(text: &str, from: &Kind, to: &Kind) -> String {
    let (Some(old), Some(new)) = (from.nouns.first(), to.nouns.first()) else {
        return text.to_owned();
    };
    let is_separator = |character: char| !character.is_alphabetic();
    let mut renamed = String::new();
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let lower = word.to_lowercase();
        if lower == *old {
            renamed.push_str(&in_case_of(word, new));
        } else if lower == from.name.to_lowercase() {
            renamed.push_str(&in_case_of(word, &to.name.to_lowercase()));
        } else {
            renamed.push_str(word);
        }
        renamed.push_str(&piece[word.len()..]);
    }
    renamed
}

/// A lowercase word with the capitals of `model`: `author` becomes `Author` for `Book`, and `AUTHOR` for `BOOK`.
fn in_case_of(model: &str, word: &str) -> String {
    let is_all_capitals = model.len() > 1 && !model.contains(char::is_lowercase);
    let capitals = if is_all_capitals {
        word.len()
    } else {
        usize::from(model.starts_with(char::is_uppercase))
    };
    let (start, rest) = word.split_at_checked(capitals).unwrap_or(("", word));
    format!("{}{rest}", start.to_uppercase())
}
