//! What a write probably does where no recording shows it. These rules are estimates.
//!
//! They go by the names of fields and operations, and by the values that other entities have.

use super::derivations::Population;
use super::rules::{GeneratedField, Rule, Sequence};
use crate::names::{self, CREATED, MODIFIED, Words};
use crate::prelude::*;
use crate::store::scope_path;
use crate::values::blank;
use crate::values::clock::{Format, Stamp};
use crate::values::numbering::Numbering;
use crate::values::text::is_random;
use crate::values::token_format::TokenFormat;
use crate::visit::Operation;

/// In the name of a number that goes up by one with each update.
const VERSION: Words = Words(&["version", "revision", "generation"]);
/// A value that this many entities share, with none that differs, is taken for that of all.
const UNANIMOUS: usize = 4;
/// A shorter word in an operation's name, such as `to` or `v1`, is no verb.
const SHORTEST_VERB: usize = 3;
/// How much longer a state may be than the stem of its verb, as `stopped` is than `stop`.
const LONGEST_ENDING: usize = 3;

/// The value of a field in a new entity. `is_sendable` says that calls can send it, and so it has a default.
pub fn at_creation(population: &Population<'_>, field: &Path, is_sendable: bool) -> GeneratedField {
    let values = population.values(field);
    let filled: Vec<&Json> = values
        .iter()
        .copied()
        .filter(|value| !value.is_blank())
        .collect();
    if population.is_identity(field) {
        return identity(population, field, &filled, is_sendable);
    }
    let is_always_filled = filled.len() == values.len();
    let is_stamp = CREATED.are_in(field.last()) || MODIFIED.are_in(field.last());
    if is_always_filled
        && is_stamp
        && let Some(format) = Format::of(filled.iter().copied())
    {
        return GeneratedField::new(field, Rule::Now(Stamp::now(format)), !is_sendable);
    }
    if is_always_filled
        && !is_sendable
        && let Some(token_format) = TokenFormat::of(&filled)
    {
        return GeneratedField::new(field, Rule::random(token_format), false);
    }
    let value = default_value(population, field, &values, is_sendable);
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

/// A token if most of the known identities are tokens, and else the next number.
fn identity(
    population: &Population<'_>,
    field: &Path,
    known: &[&Json],
    is_sendable: bool,
) -> GeneratedField {
    let tokens: Vec<&Json> = known
        .iter()
        .copied()
        .filter(|value| value.as_str().is_some_and(is_random))
        .collect();
    if tokens.len() * 2 > known.len()
        && let Some(token_format) = TokenFormat::of(&tokens)
    {
        return GeneratedField::new(field, Rule::random(token_format), !is_sendable);
    }
    let slots = population.kind.key_slots.iter();
    let scope = slots.map(|slot| scope_path(slot)).collect();
    let sequence = Sequence::new(Numbering::of(known).unwrap_or_default(), scope);
    GeneratedField::new(field, Rule::Sequence(sequence), false)
}

/// The emptiest of a field's `values`, or else the commonest. `None` if a new entity likely lacks the member.
fn default_value(
    population: &Population<'_>,
    field: &Path,
    values: &[&Json],
    is_sendable: bool,
) -> Option<Json> {
    let absences = population.absences(field);
    let is_mostly_absent = absences > 2 * values.len();
    if is_mostly_absent {
        return None;
    }
    let null = values.iter().find(|value| value.is_null());
    if let Some(&empty) = null.or_else(|| values.iter().find(|value| value.is_blank())) {
        return Some(empty.clone());
    }
    let is_optional = absences >= values.len() || (is_sendable && absences > 0);
    if is_optional {
        return None;
    }
    let usual = commonest(values.iter().copied())?;
    // One entity's title is no default for another's.
    if is_sendable && population.is_nearly_unique(field) {
        return Some(if usual.is_scalar() {
            Json::Null
        } else {
            blank(usual)
        });
    }
    Some(usual.clone())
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
        let filled: Vec<&Json> = values
            .iter()
            .copied()
            .filter(|value| !value.is_null())
            .collect();
        let rule = if MODIFIED.are_in(field.last()) {
            Format::of(filled).map(|format| Rule::Now(Stamp::now(format)))
        } else if VERSION.are_in(field.last()) {
            Numbering::of(&filled)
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
        .filter(|word| word.len() >= SHORTEST_VERB && !is_noun(operation, word))
        .find_map(|verb| value_for_verb(verb, clears, field, values))
}

/// The flag or state that a verb gives a field. `clears` turns a flag round, as in `DELETE /lock`.
fn value_for_verb(verb: &str, clears: bool, field: &Path, values: &[&Json]) -> Option<Json> {
    let words = names::words(field.last());
    let is_named_after = |verb: &str| {
        words
            .iter()
            .any(|word| word.starts_with(verb.trim_end_matches('e')))
    };
    // `unlock` clears `locked`. But `unread` sets `unread`, and `unite` undoes nothing.
    let undone = verb
        .strip_prefix("un")
        .filter(|rest| rest.len() >= SHORTEST_VERB && is_named_after(rest));
    let is_negated = undone.is_some();
    let stem = verb.trim_end_matches('e');
    let is_named = is_negated || is_named_after(verb);
    if is_named && values.iter().any(|value| value.as_bool().is_some()) {
        return Some((is_negated == clears).into());
    }
    if is_negated {
        return None;
    }
    let is_state = |text: &str| {
        text.len() <= stem.len() + LONGEST_ENDING && text.to_lowercase().starts_with(stem)
    };
    values
        .iter()
        .copied()
        .find(|value| value.as_str().is_some_and(is_state))
        .cloned()
}

/// Whether a word of an operation's name is what it is about, and not what it does.
fn is_noun(operation: &Operation, word: &str) -> bool {
    operation.nouns.iter().skip(1).any(|noun| noun == word)
}
