//! Learns where a new entity gets the fields that its call does not send.
//!
//! The recorded creations of one operation go in, and a rule for each field comes out. Tried in order: a clock, a
//! sequence, a random token, a text made of other values, a constant, a choice by an argument, and last a guess.

mod sequences;

use jiff::{SignedDuration, Timestamp};

use super::assignments::Assignment;
use super::conversion::Conversion;
use super::derivations::{Derivation, Formula, is_derived};
use super::guesses;
use super::lesson::Lesson;
use super::rules::{self, GeneratedField, Rule, Source};
use crate::field::Field;
use crate::history::Example;
use crate::names::{self, Likeness};
use crate::prelude::*;
use crate::store::{KindId, Store, UNSHOWN, slot_of};
use crate::values::clock::{Clock, Format, Stamp};
use crate::values::pattern::Pattern;
use crate::values::token_format::{DIGEST, TokenFormat};
use crate::values::{compare, leaves, placed_scalars};

/// The length of `2024-01-31`. A longer text has a time of day.
const DATE_LENGTH: usize = 10;
/// How much earlier than its call a clock may seem that drops fractions.
const ROUNDING: SignedDuration = SignedDuration::from_secs(2);
/// How many older entities show the format of a token.
const TOKEN_SAMPLES: usize = 50;
/// So many random tokens are not in ascending order by chance.
const CONVINCING_RUN: usize = 5;
/// Among so many entities, two fields do not have equally many values by chance.
const CONVINCING_ENTITIES: usize = 9;
/// The most rows of a table that is about a choice.
const SHORT_TABLE: usize = 4;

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
    /// Every recorded creation of this kind, by any operation.
    pub all_creations: &'l [Example<'l>],
}

impl Learner<'_> {
    /// A rule for each field. Those that a table explains are added to `derivations`.
    pub fn learn(&self, derivations: &mut Vec<Derivation>) -> Vec<GeneratedField> {
        let mut generated_fields = Vec::new();
        for field in &self.fields() {
            let samples = self.samples(field);
            let learned = self.explain(field, &samples, derivations);
            generated_fields.push(learned.unwrap_or_else(|| self.guess(field, &samples)));
        }
        generated_fields
    }

    /// The fields that need a rule. The identity is first, since others may be made of it.
    fn fields(&self) -> Set<Path> {
        let kind = self.lesson.population.kind;
        let mut fields: Set<Path> = kind.identity.iter().cloned().collect();
        for example in self.examples {
            fields.extend(leaves(&example.after()).into_iter().map(|(path, _)| path));
        }
        fields.extend(kind.shape.leaves());
        fields.retain(|field| slot_of(field).is_none());
        fields
    }

    /// The values that a field got unsent. Those seen only after a later write count only if there are no others.
    fn samples(&self, field: &Path) -> Vec<Sample<'_>> {
        let mut samples = Vec::new();
        for &example in self.examples {
            if let Some(seen) = self.lesson.observe_unsent(example, field) {
                samples.push(Sample {
                    example,
                    value: seen.after,
                    time: self.lesson.time(example),
                    is_shared: seen.is_shared(),
                });
            }
        }
        if samples.iter().any(|sample| !sample.is_shared) {
            samples.retain(|sample| !sample.is_shared);
        }
        samples
    }

    fn explain(
        &self,
        field: &Path,
        samples: &[Sample<'_>],
        derivations: &mut Vec<Derivation>,
    ) -> Option<GeneratedField> {
        let population = self.lesson.population;
        // `None` if any sample has no value.
        let values: Option<Vec<&Json>> = samples
            .iter()
            .map(|sample| sample.value.filter(|value| !value.is_null()))
            .collect();
        if let Some(values) = &values
            && !values.is_empty()
            && let Some(generated) = self.fresh_value(field, samples, values)
        {
            return Some(generated);
        }

        let is_derived = is_derived(derivations, field);
        let constant = sole(samples.iter().map(|sample| sample.value));
        // What looks like a constant is hardly one if the other entities each have their own value.
        let is_doubtful = population.is_nearly_unique(field)
            && constant.flatten().is_some_and(|value| !value.is_blank());
        let may_vary = constant.is_none()
            || is_doubtful
            || (samples.len() == 1 && population.values(field).len() < 2);
        if !is_derived
            && may_vary
            && let Some(values) = &values
            && let Some(pattern) = self.text(field, samples, values)
        {
            return Some(GeneratedField::new(field, Rule::Text(pattern), true));
        }
        if !is_derived
            && let Some(table) = self.table(field, constant.is_none())
            && (!samples.is_empty() || is_short(&table))
        {
            derivations.push(table);
        }
        let Some(value) = constant else {
            return choice(field, samples);
        };
        let is_proved = !is_doubtful || samples.len() > 1;
        Some(GeneratedField::new(
            field,
            Rule::Constant(value.cloned()),
            is_proved,
        ))
    }

    /// A rule that gives each entity a new value: a clock, a sequence or a token. `values` are those of the samples.
    fn fresh_value(
        &self,
        field: &Path,
        samples: &[Sample<'_>],
        values: &[&Json],
    ) -> Option<GeneratedField> {
        let times = samples.iter().map(|sample| sample.time);
        let timed: Vec<_> = values.iter().copied().zip(times).collect();
        if !self.lesson.population.is_identity(field)
            && !is_fixed_time(&timed)
            && let Some(stamp) = Stamp::learn(&timed)
        {
            // A time from a little before the call may be copied from something that is not much older.
            let is_of_call = |&(value, time): &(&Json, Timestamp)| {
                let age = Clock::of(value)
                    .filter(|clock| clock.format != Format::Date)
                    .map(|clock| time.duration_since(clock.time) + stamp.delay);
                age.is_none_or(|age| age <= self.lesson.skew + ROUNDING)
            };
            let is_proved = timed.iter().all(is_of_call);
            return Some(GeneratedField::new(field, Rule::Now(stamp), is_proved));
        }
        rules::stamped(field, &timed)
            .or_else(|| self.sequence(field, values))
            .or_else(|| self.random(field, values))
    }

    /// The values, apart from blank ones, that the first `most` preexisting entities have in a field.
    fn older_values(&self, field: &Path, most: usize) -> Vec<&Json> {
        let entities = self.preexisting.entities(self.kind).values().take(most);
        entities
            .filter_map(|entity| entity.get(field))
            .filter(|value| !value.is_blank())
            .collect()
    }

    fn random(&self, field: &Path, values: &[&Json]) -> Option<GeneratedField> {
        let population = self.lesson.population;
        let older = self.older_values(field, TOKEN_SAMPLES);
        let is_repeated = values.iter().any(|value| older.contains(value));
        if is_repeated || population.kind.links.contains_key(field) {
            return None;
        }
        if let Some(rule) = rules::revision(values) {
            return Some(GeneratedField::new(field, rule, false));
        }

        // Older tokens of the same length show more of the format.
        let length = |value: &Json| value.to_text().map(|text| text.len());
        let mut alike = values.to_vec();
        alike.extend(
            older
                .iter()
                .filter(|value| length(value) == length(values[0])),
        );
        let is_identity = population.is_identity(field);
        let token_format = match TokenFormat::of(values) {
            Some(format) => TokenFormat::of(&alike).unwrap_or(format),
            None if is_identity => TokenFormat::of(&alike)?,
            None => return None,
        };
        let by_age: Vec<_> = older.iter().chain(values).collect();
        let is_rising = is_identity
            && by_age.len() >= CONVINCING_RUN
            && by_age.is_sorted_by(|earlier, later| compare(earlier, later).is_lt());
        // A digest looks random, but follows from the content.
        let is_proved = is_identity || !DIGEST.are_in(field.last());
        let rule = Rule::Random {
            token_format,
            is_rising,
        };
        Some(GeneratedField::new(field, rule, is_proved))
    }

    /// A text that is put together from the identity, the arguments and the fields that are sent.
    fn text(
        &self,
        field: &Path,
        samples: &[Sample<'_>],
        values: &[&Json],
    ) -> Option<Pattern<Source>> {
        let population = self.lesson.population;
        let field_source = |path: &Path| Source::Field(Field::at(path));
        let arguments = placed_scalars(samples.first()?.example.input());
        let mut sources = Vec::new();
        sources.extend(population.kind.identity.as_ref().map(field_source));
        sources.extend(
            arguments
                .into_iter()
                .map(|(path, _)| Source::Argument(path)),
        );
        sources.extend(
            self.assignments
                .iter()
                .map(|assignment| field_source(&assignment.field)),
        );
        sources.retain(|source| *source != field_source(field));

        let entities: Vec<Json> = samples
            .iter()
            .map(|sample| sample.example.after())
            .collect();
        Pattern::learn(values, &sources, &|source, index| {
            let input = samples[index].example.input();
            source.get(input, &entities[index], population.store)
        })
    }

    /// A table from a field that is sent. A constant needs none, unless names or scopes suggest that it only seems one.
    fn table(&self, field: &Path, varies: bool) -> Option<Derivation> {
        let chosen = self
            .assignments
            .iter()
            .filter(|assignment| assignment.conversion != Conversion::Length);
        let sent = chosen.map(|assignment| &assignment.field);
        if !varies && sent.clone().any(|source| source == field) {
            return None;
        }
        sent.filter(|source| *source != field && (varies || self.may_depend_on(field, source)))
            .find_map(|source| self.lesson.population.table(field, &Field::at(source)))
    }

    /// Whether `source` has a like name, or is a scope with as many values as the field has.
    fn may_depend_on(&self, field: &Path, source: &Path) -> bool {
        if names::likeness(source.last(), field.last()) > Likeness::None {
            return true;
        }
        let population = self.lesson.population;
        let variety = |path: &Path| distinct(population.values(path)).len();
        source.first() == UNSHOWN
            && variety(source) == variety(field)
            && population.samples.len() >= CONVINCING_ENTITIES
    }

    fn guess(&self, field: &Path, samples: &[Sample<'_>]) -> GeneratedField {
        if let Some(value) = commonest(samples.iter().map(|sample| sample.value)) {
            return GeneratedField::new(field, Rule::Constant(value.cloned()), false);
        }
        let is_sendable = self
            .assignments
            .iter()
            .any(|assignment| assignment.field.overlaps(field));
        guesses::at_creation(self.lesson.population, field, is_sendable)
    }
}

/// Whether a table has few rows. One that no creation bears out may otherwise fit by chance.
fn is_short(table: &Derivation) -> bool {
    matches!(&table.formula, Formula::Table(_, rows) if rows.len() <= SHORT_TABLE)
}

/// Whether calls that were seconds apart all got the same time of day, which no clock gives.
fn is_fixed_time(timed: &[(&Json, Timestamp)]) -> bool {
    let [(value, first), .., (_, last)] = timed else {
        return false;
    };
    sole(timed.iter().map(|(value, _)| value)).is_some()
        && value.as_str().is_some_and(|text| text.len() > DATE_LENGTH)
        && first.duration_until(*last).as_secs() > 1
}

/// A value that follows an argument of a like name which goes to no field.
fn choice(field: &Path, samples: &[Sample<'_>]) -> Option<GeneratedField> {
    let (argument, _) = samples
        .iter()
        .flat_map(|sample| placed_scalars(sample.example.input()))
        .find(|(argument, _)| {
            names::likeness(argument.last_name(), field.last()) > Likeness::None
        })?;
    let rows = samples.iter().map(|sample| {
        let sent = argument.get(sample.example.input());
        (sent.cloned().unwrap_or_default(), sample.value.cloned())
    });
    let rule = rules::choice(&argument, rows)?;
    Some(GeneratedField::new(field, rule, true))
}
