//! Learns where a new entity gets the fields that its call does not send.

use jiff::Timestamp;

use super::assignments::Assignment;
use super::derivations::{Derivation, Population};
use super::rules::{GeneratedField, Rule, Sequence, Source, split_revision};
use super::{Lesson, guesses};
use crate::field::Field;
use crate::history::Example;
use crate::names::{self, Likeness, Words};
use crate::prelude::*;
use crate::store::{KindId, Store, UNSHOWN, scope_path, slot_of};
use crate::values::clock::Stamp;
use crate::values::numbering::Numbering;
use crate::values::pattern::Pattern;
use crate::values::token_format::{DIGEST, TokenFormat};
use crate::values::{compare, leaves, placed_scalars};

const COUNTED: Words = Words(&[
    "number", "num", "no", "seq", "sequence", "index", "idx", "position", "order", "rank", "iid",
    "revision", "version",
]);

/// A field's value in one new entity whose call did not send it.
struct Sample<'s> {
    example: Example<'s>,
    value: Option<&'s Json>,
    time: Timestamp,
    /// Whether another write came before it was seen.
    is_shared: bool,
}

pub struct Learner<'l> {
    pub lesson: &'l Lesson<'l>,
    pub kind: KindId,
    pub examples: &'l [Example<'l>],
    pub assignments: &'l [Assignment],
    /// The entities that no recorded write made.
    pub preexisting: &'l Store,
    /// Every recorded birth of this kind, by any operation.
    pub all_creations: &'l [Example<'l>],
}

impl Learner<'_> {
    /// A rule for each field. Those that a table explains are added to `derivations`.
    pub fn learn(&self, derivations: &mut Vec<Derivation>) -> Vec<GeneratedField> {
        let population = self.lesson.population;
        let afters = Vec::from_iter(self.examples.iter().map(|example| example.after()));
        let seen = afters.iter().flat_map(leaves).map(|(path, _)| path);
        let mut fields: Set<Path> = population
            .kind
            .identity
            .iter()
            .cloned()
            .chain(seen)
            .chain(population.kind.shape.leaves())
            .collect();
        fields.retain(|field| slot_of(field).is_none());

        let mut generated_fields = Vec::new();
        for field in &fields {
            let mut samples = Vec::from_iter(self.examples.iter().filter_map(|&example| {
                let seen = example
                    .observe(field)
                    .filter(|seen| !self.lesson.is_assigned(example, seen, field))?;
                Some(Sample {
                    example,
                    value: seen.after,
                    time: self.lesson.time(example),
                    is_shared: seen.is_shared(),
                })
            }));
            if samples.iter().any(|sample| !sample.is_shared) {
                samples.retain(|sample| !sample.is_shared);
            }
            let is_derived = derivations
                .iter()
                .any(|derivation| derivation.target == *field);
            let learned = self.explain(field, &samples, is_derived, derivations);
            generated_fields.push(learned.unwrap_or_else(|| self.guess(field, &samples)));
        }
        generated_fields
    }

    fn explain(
        &self,
        field: &Path,
        samples: &[Sample<'_>],
        is_derived: bool,
        derivations: &mut Vec<Derivation>,
    ) -> Option<GeneratedField> {
        let population = self.lesson.population;
        let is_identity = population.kind.identity.as_ref() == Some(field);
        let values: Option<Vec<&Json>> = samples
            .iter()
            .map(|sample| sample.value.filter(|value| !value.is_null()))
            .collect();
        if let Some(values) = values.as_ref().filter(|values| !values.is_empty()) {
            let timed = Vec::from_iter(
                values
                    .iter()
                    .copied()
                    .zip(samples.iter().map(|sample| sample.time)),
            );
            let is_fixed = values.len() > 1
                && sole(values).is_some()
                && values[0].as_str().is_some_and(|text| text.len() > 10)
                && samples[0]
                    .time
                    .duration_until(samples[samples.len() - 1].time)
                    .as_secs()
                    > 1;
            if let Some(stamp) = Stamp::learn(&timed).filter(|_| !is_identity && !is_fixed) {
                return Some(GeneratedField::new(field, Rule::Now(stamp), true));
            }
            if let Some((rule, is_proved)) = super::rules::stamped(&timed) {
                return Some(GeneratedField::new(field, rule, is_proved));
            }
            if let Some(generated) = self
                .sequence(field, values, is_identity)
                .or_else(|| self.random(field, values, is_identity))
            {
                return Some(generated);
            }
        }
        let constant = sole(samples.iter().map(|sample| sample.value));
        let is_personal = is_personal(population, field)
            && constant.flatten().is_some_and(|value| !value.is_blank());
        let text = values
            .filter(|_| !is_derived && (constant.is_none() || is_personal || samples.len() == 1))
            .and_then(|values| self.text(field, samples, &values));
        if let Some(pattern) =
            text.filter(|_| constant.is_none() || is_personal || population.values(field).len() < 2)
        {
            return Some(GeneratedField::new(field, Rule::Text(pattern), true));
        }
        if !is_derived && let Some(table) = self.table(field, constant.is_none()) {
            derivations.push(table);
        }
        if let Some(value) = constant {
            return Some(GeneratedField::new(
                field,
                Rule::Constant(value.cloned()),
                !is_personal || samples.len() > 1,
            ));
        }
        self.choice(field, samples)
    }

    fn sequence(
        &self,
        field: &Path,
        values: &[&Json],
        is_identity: bool,
    ) -> Option<GeneratedField> {
        let kind = self.lesson.population.kind;
        let preexisting = Vec::from_iter(
            self.preexisting
                .entities(self.kind)
                .values()
                .map(|entity| &entity.fields),
        );
        let known = values.iter().copied().chain(
            preexisting
                .iter()
                .take(20)
                .filter_map(|fields| field.get(fields))
                .filter(|value| !value.is_blank()),
        );
        let numbering = Numbering::of(&Vec::from_iter(known))
            .or_else(|| Numbering::of(values).filter(|_| is_identity))?;
        let is_named = is_identity
            || (COUNTED.are_in(field.last())
                && distinct(self.lesson.population.values(field)).len() > 1)
            || names::IDENTITY.spell(field.last());
        if kind.links.contains_key(field)
            || (!is_named && !is_personal(self.lesson.population, field))
        {
            return None;
        }
        let born = Vec::from_iter(self.all_creations.iter().map(|example| example.after()));
        let scopes = Vec::from_iter(
            kind.shape
                .leaves()
                .into_iter()
                .filter(|path| slot_of(path).is_some()),
        );
        let groups = kind.shape.leaves().into_iter().filter(|path| {
            !is_identity
                && is_named
                && path != field
                && (kind.links.contains_key(path) || names::is_identity(path.last()))
        });
        let scopes = if is_identity {
            vec![kind.key_slots.iter().map(|slot| scope_path(slot)).collect()]
        } else {
            [Vec::new(), scopes]
                .into_iter()
                .chain(groups.map(|path| vec![path]))
                .collect()
        };

        let mut loose = None;
        for scope in scopes {
            let mut sequence = Sequence {
                numbering: numbering.clone(),
                scope,
                firsts: Map::default(),
            };
            let number = |fields: &Json| numbering.read(field.get(fields)?);
            let mut greatest: Map<String, i64> = Map::default();
            let mut taken = Set::default();
            let mut are_distinct = true;
            for (scope, number) in preexisting
                .iter()
                .filter_map(|fields| Some((sequence.scope_of(fields), number(fields)?)))
            {
                are_distinct &= taken.insert((scope.clone(), number));
                let most = greatest.entry(scope).or_insert(number);
                *most = number.max(*most);
            }
            let (mut is_exact, mut is_steady, mut is_rising) = (true, true, true);
            for (scope, number) in Vec::from_iter(
                born.iter()
                    .filter_map(|fields| Some((sequence.scope_of(fields), number(fields)?))),
            ) {
                let is_first = !sequence.firsts.contains_key(&scope);
                let gap =
                    number.saturating_sub(greatest.insert(scope.clone(), number).unwrap_or(0));
                sequence.firsts.entry(scope).or_insert(number);
                is_exact &= gap == 1;
                is_steady &= gap == 1 || is_first;
                // The number of a deleted entity may be given again.
                is_rising &= gap > 0 || (is_identity && gap == 0);
            }
            let is_shown =
                is_identity || (are_distinct && (preexisting.len() > 1 || born.len() > 1));
            if is_shown && is_exact {
                return Some(GeneratedField::new(field, Rule::Sequence(sequence), true));
            }
            let is_drawn = TokenFormat::of(values).is_some() && !is_rising;
            if is_shown && is_named && (is_rising || is_identity) && !is_drawn && loose.is_none() {
                loose = Some(GeneratedField::new(
                    field,
                    Rule::Sequence(sequence),
                    is_identity && is_steady && is_rising,
                ));
            }
        }
        loose
    }

    fn random(&self, field: &Path, values: &[&Json], is_identity: bool) -> Option<GeneratedField> {
        let preexisting = Vec::from_iter(
            self.preexisting
                .entities(self.kind)
                .values()
                .take(50)
                .filter_map(|entity| entity.get(field))
                .filter(|value| !value.is_blank()),
        );
        if values.iter().any(|value| preexisting.contains(value))
            || self.lesson.population.kind.links.contains_key(field)
        {
            return None;
        }
        let revisions: Option<Vec<Json>> = values
            .iter()
            .map(|value| split_revision(value).map(|(_, rest)| rest))
            .collect();
        if let Some(token_format) =
            revisions.and_then(|rests| TokenFormat::of(&Vec::from_iter(&rests)))
        {
            return Some(GeneratedField::new(
                field,
                Rule::Revision(token_format),
                false,
            ));
        }
        let is_like_new = |value: &&&Json| {
            value.to_text().map(|text| text.len()) == values[0].to_text().map(|text| text.len())
        };
        let all = Vec::from_iter(
            values
                .iter()
                .chain(preexisting.iter().filter(is_like_new))
                .copied(),
        );
        let token_format = TokenFormat::of(values)
            .and(TokenFormat::of(&all))
            .or_else(|| TokenFormat::of(values))
            .or_else(|| TokenFormat::of(&all).filter(|_| is_identity))?;
        let in_order = Vec::from_iter(preexisting.iter().chain(values));
        let is_rising = is_identity
            && in_order.len() > 4
            && in_order.is_sorted_by(|earlier, later| compare(earlier, later).is_lt());
        Some(GeneratedField::new(
            field,
            Rule::Random {
                token_format,
                is_rising,
            },
            is_identity || !DIGEST.are_in(field.last()),
        ))
    }

    fn text(
        &self,
        field: &Path,
        samples: &[Sample<'_>],
        values: &[&Json],
    ) -> Option<Pattern<Source>> {
        let population = self.lesson.population;
        let afters = Vec::from_iter(samples.iter().map(|sample| sample.example.after()));
        let identity = population
            .kind
            .identity
            .iter()
            .filter(|identity| *identity != field)
            .map(|identity| Source::Field(Field::at(identity)));
        let assigned = self
            .assignments
            .iter()
            .map(|assignment| Source::Field(Field::at(&assignment.field)));
        let arguments = placed_scalars(samples.first()?.example.input())
            .into_iter()
            .map(|(path, _)| Source::Argument(path));
        let sources = Vec::from_iter(
            identity
                .chain(arguments)
                .chain(assigned)
                .filter(|source| *source != Source::Field(Field::at(field))),
        );
        Pattern::learn(values, &sources, &|source, index| {
            source.get(
                samples[index].example.input(),
                &afters[index],
                population.store,
            )
        })
    }

    /// A table from a field that is sent. A constant needs none, unless names or scopes suggest that it only seems one.
    fn table(&self, field: &Path, varies: bool) -> Option<Derivation> {
        let population = self.lesson.population;
        let is_likely = |source: &Path| {
            varies
                || names::likeness(source.last(), field.last()) > Likeness::None
                || (source.first() == UNSHOWN
                    && distinct(population.values(source)).len()
                        == distinct(population.values(field)).len()
                    && population.samples.len() > 8)
        };
        let is_sent = self
            .assignments
            .iter()
            .any(|assignment| assignment.field == *field);
        let sources = self
            .assignments
            .iter()
            .map(|assignment| &assignment.field)
            .filter(|source| *source != field && is_likely(source) && (varies || !is_sent));
        sources
            .into_iter()
            .find_map(|source| population.table(field, &Field::at(source)))
    }

    /// A value that follows an argument of a like name which goes to no field.
    fn choice(&self, field: &Path, samples: &[Sample<'_>]) -> Option<GeneratedField> {
        let arguments = distinct(
            samples
                .iter()
                .flat_map(|sample| placed_scalars(sample.example.input()))
                .map(|(path, _)| path),
        );
        let argument = arguments.into_iter().find(|argument| {
            names::likeness(argument.last_name(), field.last()) > Likeness::None
        })?;
        let rows = distinct(samples.iter().map(|sample| {
            (
                argument
                    .get(sample.example.input())
                    .cloned()
                    .unwrap_or_default(),
                sample.value.cloned(),
            )
        }));
        (distinct(rows.iter().map(|(sent, _)| sent)).len() == rows.len())
            .then(|| GeneratedField::new(field, Rule::Choice(argument, rows), true))
    }

    fn guess(&self, field: &Path, samples: &[Sample<'_>]) -> GeneratedField {
        match commonest(samples.iter().map(|sample| sample.value)) {
            Some(value) => GeneratedField::new(field, Rule::Constant(value.cloned()), false),
            None => guesses::at_creation(
                self.lesson.population,
                field,
                self.assignments
                    .iter()
                    .any(|assignment| assignment.field.overlaps(field)),
            ),
        }
    }
}

/// Whether nearly every entity has a value of its own in a field.
pub fn is_personal(population: &Population<'_>, field: &Path) -> bool {
    let values = population.values(field);
    values.len() > 2 && distinct(&values).len() * 5 >= values.len() * 4
}
