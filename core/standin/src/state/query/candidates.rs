//! The roles that a parameter may have on one recorded line.

use afterwire_api::value::{Json, Name};
use afterwire_api::words::singular;
use afterwire_base::prelude::*;

use super::condition::Condition;
use super::order::Direction;
use super::role::Role;
use super::{Listing, Parameter, Selection, names};
use crate::state::data::spelling::{is_among, is_url, mentions, stem};

type NameTest = fn(&str) -> bool;

/// The roles that a name suggests by itself, the likeliest first.
const ROLES_BY_NAME: &[(NameTest, Role)] = &[
    (names::directs, Role::Direction),
    (names::sorts, Role::Sort),
    (names::limits, Role::Limit),
    (names::offsets, Role::Offset),
    (names::numbers_page, Role::Page { first: 1 }),
    (names::numbers_page, Role::Page { first: 0 }),
];

/// The roles that suit the parameter's value and all that was listed, the likeliest first. `fields` are those of
/// the type.
pub fn candidates(parameter: &Parameter, listing: &Listing<'_>, fields: &[Name]) -> Vec<Role> {
    let by_name = ROLES_BY_NAME
        .iter()
        .filter(|(suggests, _)| suggests(&parameter.name));
    let mut roles = Vec::from_iter(by_name.map(|(_, role)| role.clone()));
    if names::searches(&parameter.name) {
        roles.extend(search(parameter, listing, fields));
    } else if !orders(parameter) && !pages(parameter) && !names::selects(&parameter.name) {
        roles.extend(filters(parameter, listing, fields));
    }
    if may_be_inert(parameter) {
        roles.push(Role::Inert);
    }
    roles.retain(|role| suits(role, parameter, listing, fields));
    roles
}

/// Whether a parameter is named like a field, as `shelf` and `shelf_id` are like `shelf`.
pub fn is_named_like(parameter: &str, field: &str) -> bool {
    stem(parameter) == stem(field) || singular(parameter) == singular(field)
}

fn suits(role: &Role, parameter: &Parameter, listing: &Listing<'_>, fields: &[Name]) -> bool {
    let mut selection = Selection::default();
    if role.apply(parameter, fields, &mut selection).is_none() {
        return false;
    }
    let is_met_by_all = |condition: &Condition| {
        listing
            .listed_fields()
            .all(|entity| condition.is_met_by(entity))
    };
    selection.conditions.iter().all(is_met_by_all)
}

/// A search of the fields that have the term. A URL often repeats a title, so it counts only if nothing else has
/// the term.
fn search(parameter: &Parameter, listing: &Listing<'_>, fields: &[Name]) -> Option<Role> {
    let term = parameter.text();
    let has_term = |field: &Name| {
        let condition = Condition::search(vec![field.clone()], &term);
        listing
            .listed_fields()
            .any(|entity| condition.is_met_by(entity))
    };
    let has_url = |field: &Name| {
        let values = listing
            .listed_fields()
            .filter_map(|entity| entity.get(field));
        values.filter_map(Json::as_str).any(is_url)
    };
    let (urls, texts): (Vec<_>, Vec<_>) = fields
        .iter()
        .filter(|field| has_term(field))
        .cloned()
        .partition(has_url);
    let fields = if texts.is_empty() { urls } else { texts };
    (!fields.is_empty()).then_some(Role::Search { fields })
}

/// A filter on each field, those that the parameter is named like first.
fn filters(
    parameter: &Parameter,
    listing: &Listing<'_>,
    fields: &[Name],
) -> impl Iterator<Item = Role> {
    let (mut candidates, others): (Vec<_>, Vec<_>) = fields
        .iter()
        .cloned()
        .partition(|field| is_named_like(&parameter.name, field));
    // Every field would explain an empty list.
    if !listing.listed.is_empty() {
        candidates.extend(others);
    }
    candidates.into_iter().map(|field| Role::Filter { field })
}

/// A parameter that plainly asks for an order or a page does something, even where one list does not show it.
fn may_be_inert(parameter: &Parameter) -> bool {
    let is_true = is_among(
        &parameter.text().to_ascii_lowercase(),
        &["", "true", "1", "yes", "on"],
    );
    let reverses = mentions(&parameter.name, &["reverse", "reversed"]) && is_true;
    let pages_oddly = pages(parameter) && parameter.integer().is_none();
    !orders(parameter) && !reverses && !pages_oddly
}

fn orders(parameter: &Parameter) -> bool {
    let is_direction =
        names::directs(&parameter.name) && Direction::parse(&parameter.text()).is_some();
    is_direction || names::sorts(&parameter.name)
}

fn pages(parameter: &Parameter) -> bool {
    let name = &parameter.name;
    names::limits(name) || names::offsets(name) || names::numbers_page(name)
}
