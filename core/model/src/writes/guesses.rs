//! What a write probably does where no recording shows it. These rules are estimates.

use super::derivations::Population;
use super::rules::{GeneratedField, Rule, Sequence};
use crate::names::{self, CREATED, MODIFIED, Words};
use crate::prelude::*;
use crate::store::scope_path;
use crate::values::blank;
use crate::values::clock::{Format, Stamp};
use crate::values::numbering::Numbering;
use crate::values::token_format::TokenFormat;
use crate::visit::Operation;

const VERSION: Words = Words(&["version", "revision", "generation"]);
/// A value that this many entities share, with none that differs, is taken for that of all.
const UNANIMOUS: usize = 4;

/// The value of a field in a new entity. `is_sendable` says that calls can send it, and so it has a default.
pub fn at_creation(population: &Population<'_>, field: &Path, is_sendable: bool) -> GeneratedField {
    let values = population.values(field);
    let set = Vec::from_iter(values.iter().copied().filter(|value| !value.is_blank()));
    let is_identity = population.kind.identity.as_ref() == Some(field);
    if is_identity {
        let scope = population
            .kind
            .key_slots
            .iter()
            .map(|slot| scope_path(slot))
            .collect();
        let drawn = Vec::from_iter(
            set.iter()
                .copied()
                .filter(|value| value.as_str().is_some_and(crate::values::text::is_random)),
        );
        let random = TokenFormat::of(&drawn)
            .filter(|_| drawn.len() * 2 > set.len())
            .map(|token_format| Rule::Random {
                token_format,
                is_rising: false,
            });
        let is_proved = random.is_some() && !is_sendable;
        let numbering = Numbering::of(&set).unwrap_or_default();
        return GeneratedField::new(
            field,
            random.unwrap_or(Rule::Sequence(Sequence {
                numbering,
                scope,
                firsts: Map::default(),
            })),
            is_proved,
        );
    }
    let is_stamp = CREATED.are_in(field.last()) || MODIFIED.are_in(field.last());
    if let Some(format) =
        Format::of(set.iter().copied()).filter(|_| is_stamp && set.len() == values.len())
    {
        return GeneratedField::new(field, Rule::Now(Stamp::now(format)), !is_sendable);
    }
    if let Some(token_format) =
        TokenFormat::of(&set).filter(|_| !is_sendable && set.len() == values.len())
    {
        return GeneratedField::new(
            field,
            Rule::Random {
                token_format,
                is_rising: false,
            },
            false,
        );
    }
    let is_optional = population.absences(field) >= values.len();
    let emptiest = values
        .iter()
        .find(|value| value.is_null())
        .or(values.iter().find(|value| value.is_blank()));
    let value = match (emptiest, commonest(values.iter().copied())) {
        _ if population.absences(field) > 2 * values.len() => None,
        _ if emptiest.is_none()
            && (is_optional || (is_sendable && population.absences(field) > 0)) =>
        {
            None
        }
        (Some(empty), _) => Some((*empty).clone()),
        (None, Some(usual)) if is_sendable && super::creations::is_personal(population, field) => {
            Some(if usual.is_scalar() {
                Json::Null
            } else {
                blank(usual)
            })
        }
        (None, usual) => usual.cloned(),
    };
    let is_unanimous = !is_sendable
        && values.len() >= UNANIMOUS
        && sole(&values).is_some()
        && population.absences(field) == 0;
    GeneratedField::new(
        field,
        Rule::Constant(value),
        is_unanimous || values.is_empty(),
    )
}

/// What an update changes by itself, where no entity was seen both before and after it.
pub fn at_update(
    population: &Population<'_>,
    operation: &Operation,
    has_assignments: bool,
) -> Vec<GeneratedField> {
    let mut generated_fields = Vec::new();
    for field in population.kind.shape.leaves() {
        let values = population.values(&field);
        let set = || values.iter().copied().filter(|value| !value.is_null());
        let rule = if MODIFIED.are_in(field.last()) {
            Format::of(set()).map(|format| Rule::Now(Stamp::now(format)))
        } else if VERSION.are_in(field.last()) {
            Numbering::of(&Vec::from_iter(set()))
                .filter(Numbering::is_bare)
                .map(|numbering| Rule::Increment(numbering, 1))
        } else if has_assignments {
            None
        } else {
            named_value(operation, &field, &values).map(|value| Rule::Constant(Some(value)))
        };
        generated_fields.extend(rule.map(|rule| GeneratedField::new(&field, rule, false)));
    }
    generated_fields
}

/// The value that an action's name suggests: `archive` sets `archived`, `unlock` clears `locked`, and `close` gives `closed`.
fn named_value(operation: &Operation, field: &Path, values: &[&Json]) -> Option<Json> {
    let label = operation.label();
    let clears = label.starts_with("DELETE ");
    let last_part = label
        .rsplit(['/', '.'])
        .find(|part| !part.starts_with('{'))?;
    names::words(last_part)
        .iter()
        .filter(|word| word.len() > 2 && !is_thing(operation, word))
        .find_map(|word| {
            let (stem, is_negated) = word
                .strip_prefix("un")
                .map_or((word.as_str(), false), |stem| (stem, true));
            let stem = stem.trim_end_matches('e');
            let is_named = names::words(field.last())
                .iter()
                .any(|own| own.starts_with(stem));
            if is_named && values.iter().any(|value| value.as_bool().is_some()) {
                return Some((is_negated == clears).into());
            }
            let is_state = |value: &&&Json| {
                value.as_str().is_some_and(|text| {
                    text.len() <= stem.len() + 3 && text.to_lowercase().starts_with(stem)
                })
            };
            values
                .iter()
                .find(is_state)
                .filter(|_| !is_negated)
                .map(|value| (*value).clone())
        })
}

/// Whether a word of an operation's name is what it is about, and not what it does.
fn is_thing(operation: &Operation, word: &str) -> bool {
    operation.nouns.iter().skip(1).any(|noun| noun == word)
}
