//! Explains each recorded line of a list, and keeps the roles that the lines agree on.

use afterwire_api::value::{Map, Name, Object, Set};
use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::candidates::{candidates, is_named_like};
use super::combinations::{Choice, Effort, first_that_explains};
use super::role::Role;
use super::{Listing, Parameter, Roles};

/// More are those of a map, and not of a type.
const MOST_FIELDS: usize = 512;

/// A recorded line, with the roles that each of its parameters may have.
struct Line<'l> {
    listing: &'l Listing<'l>,
    choices: Vec<Choice>,
}

/// The roles that explain `listings`. `entities` are all those of the listed type.
pub fn learn<'e>(
    listings: &[&Listing<'_>],
    entities: impl Iterator<Item = &'e Object>,
    effort: &mut Effort,
) -> Result<Roles> {
    let names = Set::from_iter(entities.flat_map(Object::keys));
    let fields = Vec::from_iter(names.into_iter().take(MOST_FIELDS).cloned());
    let mut lines = Vec::from_iter(
        listings
            .iter()
            .filter_map(|listing| Line::new(listing, &fields)),
    );
    keep_supported_filters(&mut lines);

    let mut roles = Roles {
        fields,
        ..Roles::default()
    };
    let mut active_roles = Map::<&Name, Vec<&Role>>::default();
    for line in &lines {
        let explanation = first_that_explains(line.listing, &line.choices, &roles.fields, effort)?;
        for (Choice { parameter, .. }, role) in
            line.choices.iter().zip(explanation.unwrap_or_default())
        {
            let seen = active_roles.entry(&parameter.name).or_default();
            if *role == Role::Inert {
                roles
                    .inert_values
                    .entry(parameter.name.clone())
                    .or_default()
                    .insert(parameter.text());
            } else {
                seen.push(role);
            }
        }
    }
    for (name, seen) in active_roles {
        settle(&mut roles, name, &seen);
    }
    Ok(roles)
}

/// Decides on a parameter that had the roles `seen` on the lines where it was not inert. If the lines disagree, it
/// gets none.
fn settle(roles: &mut Roles, name: &Name, seen: &[&Role]) {
    let Some((&first, rest)) = seen.split_first() else {
        return;
    };
    let was_also_inert = roles.inert_values.shift_remove(name).is_some();
    let Some(role) = rest.iter().copied().try_fold(first.clone(), Role::merged) else {
        return;
    };
    // A term that is in no field, such as an empty one, leaves a search inert on its line.
    if !was_also_inert || matches!(role, Role::Search { .. }) {
        roles.active.insert(name.clone(), role);
    }
}

impl<'l> Line<'l> {
    /// `None` if it has too many parameters to explain.
    fn new(listing: &'l Listing<'l>, fields: &[Name]) -> Option<Self> {
        let parameters = Parameter::all_in(&listing.call.request);
        if parameters.len() > limits::QUERY_PARAMETERS {
            return None;
        }
        let choices = parameters.into_iter().map(|parameter| Choice {
            roles: candidates(&parameter, listing, fields),
            parameter,
        });
        Some(Self {
            listing,
            choices: choices.collect(),
        })
    }
}

/// Drops the filters that may be chance, and has every line prefer the rest in one order.
///
/// `?where=top` may list books whose `shelf` is `top` by chance. It takes a second value, such as `?where=low`, to
/// prove a filter that is not named like its field.
fn keep_supported_filters(lines: &mut [Line<'_>]) {
    // By parameter, then by field: the values that suit a filter on it.
    let mut support = Map::<Name, Map<Name, Set<Name>>>::default();
    for Choice { parameter, roles } in lines.iter().flat_map(|line| &line.choices) {
        let by_field = support.entry(parameter.name.clone()).or_default();
        for role in roles {
            if let Role::Filter { field } = role {
                by_field
                    .entry(field.clone())
                    .or_default()
                    .insert(parameter.text());
            }
        }
    }
    for (parameter, by_field) in &mut support {
        by_field.retain(|field, values| values.len() > 1 || is_named_like(parameter, field));
    }

    for Choice { parameter, roles } in lines.iter_mut().flat_map(|line| &mut line.choices) {
        let suited = Vec::from_iter(roles.extract_if(.., |role| role.is_filter()));
        let supported = support[&parameter.name].keys().map(|field| Role::Filter {
            field: field.clone(),
        });
        let before_inert = roles
            .iter()
            .take_while(|role| **role != Role::Inert)
            .count();
        roles.splice(
            before_inert..before_inert,
            supported.filter(|role| suited.contains(role)),
        );
    }
}
