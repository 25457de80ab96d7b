//! Learns whether a field counts up from one new entity to the next, and among which entities.
//!
//! An issue's `id` may count through all issues, and its `number` through those of its project.

use super::Learner;
use crate::names::{self, Words};
use crate::prelude::*;
use crate::store::{scope_path, slot_of};
use crate::values::numbering::Numbering;
use crate::values::token_format::TokenFormat;
use crate::writes::rules::{GeneratedField, Rule, Sequence};

/// In the name of a field that is likely to count up.
const COUNTED: Words = Words(&[
    "number", "num", "no", "seq", "sequence", "index", "idx", "position", "order", "rank", "iid",
    "revision", "version",
]);
/// How many older entities show the spelling of a number.
const NUMBER_SAMPLES: usize = 20;

/// How well the recorded numbers fit a sequence.
struct Fit {
    /// No two older entities of a scope have the same number.
    are_distinct: bool,
    /// Each new number is one past the one before.
    is_exact: bool,
    /// The same, but the first new one of a scope may be anything.
    is_steady: bool,
    /// Each new number is greater than the one before.
    is_rising: bool,
}

impl Learner<'_> {
    /// The first sequence that gives a field's new `values` exactly, or else the first that they roughly follow.
    pub(super) fn sequence(&self, field: &Path, values: &[&Json]) -> Option<GeneratedField> {
        let population = self.lesson.population;
        let is_identity = population.is_identity(field);
        let numbering = self.numbering(field, values)?;
        let is_named = is_identity
            || (COUNTED.are_in(field.last()) && distinct(population.values(field)).len() > 1)
            || names::IDENTITY.spell(field.last());
        if population.kind.links.contains_key(field)
            || !(is_named || population.is_nearly_unique(field))
        {
            return None;
        }

        let created: Vec<Json> = self
            .all_creations
            .iter()
            .map(|example| example.after())
            .collect();
        let has_several = self.preexisting.entities(self.kind).len() > 1 || created.len() > 1;
        let mut rough = None;
        for scope in self.scopes_to_try(field, is_named) {
            let mut sequence = Sequence::new(numbering.clone(), scope);
            let fit = self.fit(&mut sequence, field, &created);
            let is_shown = is_identity || (fit.are_distinct && has_several);
            if !is_shown {
                continue;
            }
            if fit.is_exact {
                return Some(GeneratedField::new(field, Rule::Sequence(sequence), true));
            }
            // An identity is counted in any case, unless it looks like a token.
            let is_counted = fit.is_rising || (is_identity && TokenFormat::of(values).is_none());
            if is_named && is_counted && rough.is_none() {
                let is_proved = is_identity && fit.is_steady && fit.is_rising;
                rough = Some(GeneratedField::new(
                    field,
                    Rule::Sequence(sequence),
                    is_proved,
                ));
            }
        }
        rough
    }

    /// How the new and the older values are spelled. For an identity, the new ones are enough.
    fn numbering(&self, field: &Path, values: &[&Json]) -> Option<Numbering> {
        let mut known = values.to_vec();
        known.extend(self.older_values(field, NUMBER_SAMPLES));
        match Numbering::of(&known) {
            None if self.lesson.population.is_identity(field) => Numbering::of(values),
            numbering => numbering,
        }
    }

    /// The sets of fields that entities may share if they are counted together, the likeliest first.
    fn scopes_to_try(&self, field: &Path, is_named: bool) -> Vec<Vec<Path>> {
        let kind = self.lesson.population.kind;
        if self.lesson.population.is_identity(field) {
            return vec![kind.key_slots.iter().map(|slot| scope_path(slot)).collect()];
        }
        let fields = kind.shape.leaves();
        let slots = fields.iter().filter(|path| slot_of(path).is_some());
        let mut scopes = vec![Vec::new(), slots.cloned().collect()];
        for path in fields {
            let is_reference = kind.links.contains_key(&path) || names::is_identity(path.last());
            if is_named && is_reference && path != *field {
                scopes.push(vec![path]);
            }
        }
        scopes
    }

    /// Checks a sequence against the `created` entities in their order, and fills in its first numbers.
    fn fit(&self, sequence: &mut Sequence, field: &Path, created: &[Json]) -> Fit {
        let is_identity = self.lesson.population.is_identity(field);
        let mut fit = Fit {
            are_distinct: true,
            is_exact: true,
            is_steady: true,
            is_rising: true,
        };
        let mut latest: Map<String, i64> = Map::default();
        let mut taken = Set::default();
        for entity in self.preexisting.entities(self.kind).values() {
            let Some((scope, number)) = scope_and_number(sequence, field, &entity.fields) else {
                continue;
            };
            fit.are_distinct &= taken.insert((scope.clone(), number));
            let greatest = latest.entry(scope).or_insert(number);
            *greatest = number.max(*greatest);
        }
        for fields in created {
            let Some((scope, number)) = scope_and_number(sequence, field, fields) else {
                continue;
            };
            let is_first = !sequence.firsts.contains_key(&scope);
            let previous = latest.insert(scope.clone(), number).unwrap_or(0);
            let gap = number.saturating_sub(previous);
            sequence.firsts.entry(scope).or_insert(number);
            fit.is_exact &= gap == 1;
            fit.is_steady &= gap == 1 || is_first;
            // The number of a deleted entity may be given again.
            fit.is_rising &= gap > 0 || (is_identity && gap == 0);
        }
        fit
    }
}

fn scope_and_number(sequence: &Sequence, field: &Path, fields: &Json) -> Option<(String, i64)> {
    let number = sequence.numbering.read(field.get(fields)?)?;
    Some((sequence.scope_of(fields), number))
}
