//! The roles that a parameter may have on one line, the likeliest first. A new role is a row in [`SOURCES`].

use afterwire_api::Rules;
use afterwire_base::prelude::*;

use super::fields::{Fields, is_named_like};
use super::learn::Listing;
use super::role::{Demand, Role};
use super::test::{Comparison, Test, is_true};
use super::{Parameter, names};
use crate::state::data::path::Path;
use crate::state::data::text::{is_among, is_url, mentions, words};
use crate::state::data::value::{Json, Object};

pub struct Case<'c> {
    pub parameter: &'c Parameter,
    pub listing: &'c Listing<'c>,
    pub fields: &'c Fields,
}

const SOURCES: [fn(&Case<'_>) -> Vec<Role>; 7] =
    [wildcard, order, paging, selection, search, filters, inert];

/// Only those whose tests every listed entity passes.
pub fn candidates(case: &Case<'_>) -> Vec<Role> {
    let mut roles = Vec::new();
    for role in SOURCES.iter().flat_map(|source| source(case)) {
        let mut demand = Demand::default();
        if !roles.contains(&role)
            && role
                .apply(case.parameter, &mut demand, case.fields)
                .is_some()
            && case
                .listed()
                .all(|row| demand.tests.iter().all(|test| test.passes(row)))
        {
            roles.push(role);
        }
    }
    roles
}

/// Whether a filter's name says nothing of its field, so that only two values that agree can prove it.
pub fn is_guess(name: &crate::state::data::value::Name, role: &Role, fields: &Fields) -> bool {
    let Role::Filter { field, .. } = role else {
        return false;
    };
    let is_spelled = || {
        fields.rules == Rules::Extended
            && fields.comparisons(name).iter().any(|(own, _)| own == field)
    };
    !is_named_like(name, field) && !is_spelled()
}

impl Case<'_> {
    fn listed(&self) -> impl Iterator<Item = &Object> + Clone {
        self.listing
            .listed
            .iter()
            .map(|&at| self.listing.rows.fields[at])
    }

    fn is_extended(&self) -> bool {
        self.fields.rules == Rules::Extended
    }

    fn orders(&self) -> bool {
        let name = &self.parameter.name;
        names::sorts(name, self.fields.rules)
            || (names::directs(name) && names::direction(&self.parameter.joined()).is_some())
    }

    fn pages(&self) -> bool {
        [names::limits, names::offsets, names::pages]
            .iter()
            .any(|is| is(&self.parameter.name, self.fields.rules))
    }
}

fn wildcard(case: &Case<'_>) -> Vec<Role> {
    let value = case.parameter.joined().to_lowercase();
    let role = if value.is_empty() {
        Some(Role::Inert)
    } else {
        is_among(&value, "all any * both").then_some(Role::Unfiltered)
    };
    role.filter(|_| case.is_extended()).into_iter().collect()
}

fn order(case: &Case<'_>) -> Vec<Role> {
    let name = &case.parameter.name;
    let inner = name
        .split_once('[')
        .filter(|(first, _)| case.is_extended() && names::sorts(first, Rules::Extended));
    let by = inner.and_then(|(_, rest)| case.fields.named(rest.strip_suffix(']')?));
    let roles = [
        (names::directs(name) || (case.is_extended() && names::sorts(name, Rules::Extended)))
            .then_some(Role::Direction),
        names::sorts(name, case.fields.rules).then_some(Role::Sort),
        by.map(|field| Role::SortBy {
            field: field.clone(),
        }),
    ];
    roles.into_iter().flatten().collect()
}

fn paging(case: &Case<'_>) -> Vec<Role> {
    let (name, rules) = (&case.parameter.name, case.fields.rules);
    let roles = [
        (names::limits(name, rules), Role::Limit),
        (names::offsets(name, rules), Role::Offset),
        (names::pages(name, rules), Role::Page { first: 1 }),
        (names::pages(name, rules), Role::Page { first: 0 }),
        (case.is_extended() && names::ends(name), Role::End),
        (
            case.is_extended() && mentions(name, "after cursor marker"),
            Role::After,
        ),
    ];
    roles
        .into_iter()
        .filter_map(|(fits, role)| fits.then_some(role))
        .collect()
}

fn selection(case: &Case<'_>) -> Vec<Role> {
    let value = case.parameter.joined();
    let named: Vec<_> = value
        .split(',')
        .filter_map(|own| case.fields.named(own.trim()))
        .collect();
    let is_reduced = || {
        case.listing
            .shown
            .iter()
            .zip(case.listed())
            .any(|(shown, row)| shown.members().count() < row.len())
    };
    if !case.is_extended()
        || named.is_empty()
        || !(names::selects(&case.parameter.name) || is_reduced())
    {
        return Vec::new();
    }
    let shown = case
        .listing
        .shown
        .iter()
        .flat_map(Json::members)
        .map(|(name, _)| name);
    let mut always: Vec<_> = shown
        .filter(|&name| named.iter().all(|own| own.0[0] != *name))
        .cloned()
        .collect();
    always.sort();
    always.dedup();
    vec![Role::Select { always }]
}

fn search(case: &Case<'_>) -> Vec<Role> {
    if !names::searches(&case.parameter.name, case.fields.rules) {
        return Vec::new();
    }
    let term = case.parameter.joined();
    let matches = |field: &Path, row: &Object| Test::search([field], &term).passes(row);
    let matched = case
        .fields
        .paths
        .iter()
        .filter(|field| case.listed().any(|row| matches(field, row)));
    let is_link = |field: &Path| {
        case.listed()
            .any(|row| field.any(row, &|own| own.str().is_some_and(is_url)))
    };
    let (links, texts): (Vec<_>, Vec<_>) = matched.cloned().partition(is_link);
    let mut choices = vec![if texts.is_empty() { links } else { texts }];
    if case.is_extended() {
        // Fields that find all that is listed between them make the rest needless, and so unproven.
        let mut needed = choices[0].clone();
        let strays = |field: &Path| {
            case.listing
                .rows
                .fields
                .iter()
                .filter(|row| matches(field, row))
                .count()
        };
        needed
            .sort_by_cached_key(|field| (field.0.len(), strays(field) > case.listing.listed.len()));
        for at in (0..needed.len()).rev() {
            let others = Test::search(needed[..at].iter().chain(&needed[at + 1..]), &term);
            if case.listed().all(|row| others.passes(row)) {
                needed.remove(at);
            }
        }
        choices.insert(0, needed);
    }
    choices
        .into_iter()
        .filter(|fields| !fields.is_empty())
        .map(|fields| Role::Search { fields })
        .collect()
}

fn filters(case: &Case<'_>) -> Vec<Role> {
    let (name, fields) = (&case.parameter.name, case.fields);
    if case.orders()
        || names::selects(name)
        || (!case.is_extended() && (case.pages() || names::searches(name, fields.rules)))
    {
        return Vec::new();
    }
    let filter = |field: &Path, comparison| Role::Filter {
        field: field.clone(),
        comparison,
    };
    let mut roles = Vec::new();
    if case.is_extended() {
        roles.push(Role::Expression);
        for (field, comparison) in fields.comparisons(name) {
            roles.extend(
                (comparison == Comparison::EQUALS).then(|| Role::PrefixedFilter {
                    field: field.clone(),
                }),
            );
            roles.extend(comparison.readings().map(|own| filter(&field, own)));
        }
    }
    let (named, others): (Vec<_>, Vec<_>) = fields
        .paths
        .iter()
        .partition(|field| is_named_like(name, field));
    roles.extend(
        named
            .into_iter()
            .map(|field| filter(field, Comparison::EQUALS)),
    );
    // Every field would explain an empty list.
    if !case.listing.listed.is_empty() && !case.pages() {
        let hinted = words(name)
            .iter()
            .rev()
            .find_map(|word| Comparison::spelled(word))
            .filter(|_| case.is_extended());
        for comparison in hinted.into_iter().chain([Comparison::EQUALS]) {
            roles.extend(others.iter().map(|field| filter(field, comparison)));
        }
    }
    roles
}

fn inert(case: &Case<'_>) -> Vec<Role> {
    let reverses =
        mentions(&case.parameter.name, "reverse reversed") && is_true(&case.parameter.joined());
    match (
        case.orders() || reverses || (case.pages() && case.parameter.integer().is_none()),
        case.is_extended(),
    ) {
        (true, _) => Vec::new(),
        (false, false) => vec![Role::Inert],
        (false, true) => vec![Role::Inert, Role::Unfiltered],
    }
}
