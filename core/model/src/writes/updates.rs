//! Learns what an update changes besides the fields that its call sends.
//!
//! The recorded updates of one operation go in, and a rule for each such field comes out: `updated_at` is the time of
//! the call, `version` goes up by one, and `POST /close` sets `state` to `closed`.

use core::cmp::Reverse;

use afterwire_api::words::is_plural;
use jiff::Timestamp;

use super::CLIENT_MUTATION_ID;
use super::assignments::{Assignment, likeness};
use super::derivations::{Derivation, leads_its_twin};
use super::lesson::Lesson;
use super::rules::{self, GeneratedField, Rule, Sequence, Trigger, shows_time};
use crate::field::Field;
use crate::history::{Example, FieldChange};
use crate::names::Words;
use crate::prelude::*;
use crate::values::clock::{Clock, Format, Stamp};
use crate::values::numbering::Numbering;
use crate::values::token_format::{DIGEST, TokenFormat};
use crate::visit::argument_leaves;

/// In the name of a number that counts. Without one, going from 0 to 1 may just be the setting of a flag.
const COUNTER: Words = Words(&[
    "version",
    "revision",
    "rev",
    "count",
    "generation",
    "index",
    "seq",
    "sequence",
    "total",
]);

/// A field around one update whose call did not send it.
struct Sample<'s> {
    example: Example<'s>,
    seen: FieldChange<'s>,
    time: Timestamp,
}

impl Sample<'_> {
    /// Whether the field changed. A clock that shows the time of the call did, whatever it was before.
    fn is_changed(&self) -> bool {
        let is_stamped = self
            .clock()
            .is_some_and(|clock| clock.format != Format::Date && shows_time(&clock, self.time));
        self.seen.is_changed()
            || (self.seen.before.is_none() && is_stamped && !self.example.history.is_born())
    }

    fn input(&self) -> &Json {
        self.example.input()
    }

    /// Whether the field is `true` or `false` both before and after.
    fn is_flag(&self) -> bool {
        let is_flag = |value: Option<&Json>| value.and_then(Json::as_bool).is_some();
        is_flag(self.seen.before.flatten()) && is_flag(self.seen.after)
    }

    /// By how much a number went up.
    fn step(&self, numbering: &Numbering) -> Option<i64> {
        let after = numbering.read(self.seen.after?)?;
        let before = numbering.read(self.seen.before.flatten()?)?;
        after.checked_sub(before)
    }

    fn clock(&self) -> Option<Clock> {
        Clock::of(self.seen.after?)
    }

    /// Whether a clock may have been set again to the value that it had.
    fn may_be_restamped(&self) -> bool {
        self.clock().is_some_and(|clock| {
            clock.is_coarse() && (clock.format == Format::Date || shows_time(&clock, self.time))
        })
    }
}

pub struct Learner<'l> {
    pub lesson: &'l Lesson<'l>,
    pub examples: &'l [Example<'l>],
    pub assignments: &'l [Assignment],
    /// The fields that writes to other entities keep up, such as a count of children.
    pub maintained: &'l [Path],
    pub is_selecting: &'l dyn Fn(&Path) -> bool,
}

impl Learner<'_> {
    /// A rule for each field that changed by itself. Those that a table explains are added to `derivations`.
    pub fn learn(&self, derivations: &mut Vec<Derivation>) -> Vec<GeneratedField> {
        let kind = self.lesson.population.kind;
        let mut generated_fields = Vec::new();
        for field in &kind.shape.leaves() {
            if self.maintained.contains(field) || kind.volatile.contains(field) {
                continue;
            }
            let samples = self.samples(field, derivations);
            if !samples
                .iter()
                .any(|sample| sample.is_changed() && !self.is_reset(field, sample))
            {
                continue;
            }
            if let Some(table) = self.table(field, &samples) {
                derivations.retain(|derivation| derivation.target != *field);
                derivations.push(table);
            } else {
                generated_fields.extend(self.explain(field, &samples));
            }
        }
        generated_fields
    }

    /// The updates that show what became of a field which was neither sent nor derived.
    ///
    /// Those that share their observations with another write count only if there are no others.
    fn samples(&self, field: &Path, derivations: &[Derivation]) -> Vec<Sample<'_>> {
        let mut samples = Vec::new();
        for &example in self.examples {
            let Some(seen) = self.lesson.observe_unsent(example, field) else {
                continue;
            };
            let is_derived = derivations.iter().any(|derivation| {
                derivation.target == *field
                    && derivation.follows == Some(true)
                    && derivation.has_changed_source(example)
            });
            let time = self.lesson.time(example);
            let sample = Sample {
                example,
                seen,
                time,
            };
            if (!is_derived || leads_its_twin(derivations, field))
                && (sample.seen.before.is_some() || sample.is_changed())
            {
                samples.push(sample);
            }
        }
        if samples.iter().any(|sample| !sample.seen.is_shared()) {
            samples.retain(|sample| !sample.seen.is_shared());
        }
        samples
    }

    /// Whether a field is blank because a `PUT` left it out. That is learned apart.
    fn is_reset(&self, field: &Path, sample: &Sample<'_>) -> bool {
        let is_beside_sent = self
            .assignments
            .iter()
            .any(|assignment| assignment.field.parent() == field.parent());
        self.lesson.may_replace && is_beside_sent && sample.seen.after.is_none_or(Json::is_blank)
    }

    /// A table from a field that the same calls changed.
    fn table(&self, field: &Path, samples: &[Sample<'_>]) -> Option<Derivation> {
        let changes_along = |source: &&Path| {
            samples
                .iter()
                .filter(|sample| sample.is_changed())
                .all(|sample| {
                    let seen = sample.example.observe(source);
                    seen.is_some_and(|seen| seen.is_changed())
                })
        };
        self.assignments
            .iter()
            .map(|assignment| &assignment.field)
            .filter(changes_along)
            .find_map(|source| self.lesson.population.table(field, &Field::at(source)))
    }

    /// The rule for a field that changed in at least one of the samples.
    fn explain(&self, field: &Path, samples: &[Sample<'_>]) -> Option<GeneratedField> {
        let (changed, unchanged): (Vec<_>, Vec<_>) =
            samples.iter().partition(|sample| sample.is_changed());
        let is_shared = changed.iter().all(|sample| sample.seen.is_shared());
        let moving = moving_rule(field, &changed);
        let is_clock = moving
            .as_ref()
            .is_some_and(|generated| matches!(generated.rule, Rule::Now(_)));
        // Another of the writes between the two observations is the likelier cause, if this one has its own effect.
        if is_shared && !self.assignments.is_empty() && !is_clock {
            return moving.is_some().then(|| unexplained(field));
        }
        let Some(mut generated) = moving else {
            return Some(self.setting_rule(field, &changed, &unchanged));
        };
        generated.is_proved &= !is_shared;
        let always_applies = unchanged
            .iter()
            .all(|sample| is_clock && sample.may_be_restamped());
        if !always_applies {
            match self.trigger(&changed, &unchanged) {
                Some(trigger) => generated.trigger = trigger,
                None => generated.is_proved = false,
            }
        }
        Some(generated)
    }

    /// A rule that sets a value: a constant, the opposite of a flag, or one for each value of an argument.
    fn setting_rule(
        &self,
        field: &Path,
        changed: &[&Sample<'_>],
        unchanged: &[&Sample<'_>],
    ) -> GeneratedField {
        let all = [changed, unchanged].concat();
        let constant = sole(all.iter().map(|sample| sample.seen.after));
        let mut arguments = self.arguments(changed[0]);
        if arguments.is_empty() {
            if let Some(value) = constant
                && !self.lesson.toggles
            {
                let is_proved = !changed[0].seen.is_shared()
                    || changed.len() > 1
                    || self.assignments.is_empty();
                return GeneratedField::new(field, Rule::Constant(value.cloned()), is_proved);
            }
            if unchanged.is_empty() && changed.iter().all(|sample| sample.is_flag()) {
                return GeneratedField::new(field, Rule::Toggle, true);
            }
            return unexplained(field);
        }

        // A call with arguments sets a constant only if different ones gave the same value.
        if let Some(value) = constant
            && changed.len() > 1
            && distinct(all.iter().map(|sample| self.sent_values(sample))).len() > 1
        {
            return GeneratedField::new(field, Rule::Constant(value.cloned()), true);
        }
        // Of those that are named alike, one that goes to no field is the likelier cause.
        arguments.sort_by_key(|argument| {
            let is_assigned = self
                .assignments
                .iter()
                .any(|assignment| assignment.covers(argument));
            (Reverse(likeness(argument, field)), is_assigned)
        });
        arguments
            .iter()
            .find_map(|argument| choice(field, argument, changed, &all))
            .unwrap_or_else(|| unexplained(field))
    }

    /// An argument that the calls which changed the field have, and the others do not.
    fn trigger(&self, changed: &[&Sample<'_>], unchanged: &[&Sample<'_>]) -> Option<Trigger> {
        let mut triggers = self.arguments(changed[0]).into_iter().map(Trigger::Sent);
        triggers.find(|trigger| {
            let holds = |sample: &&Sample<'_>| trigger.holds(sample.input());
            changed.iter().all(holds) && !unchanged.iter().any(holds)
        })
    }

    /// The arguments of a call that may have an effect.
    fn arguments(&self, sample: &Sample<'_>) -> Vec<Path> {
        argument_leaves(sample.input())
            .into_iter()
            .map(|(path, _)| path)
            .filter(|path| !(self.is_selecting)(path) && path.last() != CLIENT_MUTATION_ID)
            .collect()
    }

    fn sent_values(&self, sample: &Sample<'_>) -> Vec<Option<Json>> {
        self.arguments(sample)
            .iter()
            .map(|path| path.get(sample.input()).cloned())
            .collect()
    }
}

fn unexplained(field: &Path) -> GeneratedField {
    GeneratedField::new(field, Rule::Unknown, false)
}

/// The rule that an argument decides a field's value, if each call that changed the field has it.
fn choice(
    field: &Path,
    argument: &Path,
    changed: &[&Sample<'_>],
    all: &[&Sample<'_>],
) -> Option<GeneratedField> {
    let trigger = Trigger::Sent(argument.clone());
    if !changed.iter().all(|sample| trigger.holds(sample.input())) {
        return None;
    }
    let rows = all.iter().filter_map(|sample| {
        let sent = argument.get(sample.input())?;
        Some((sent.clone(), sample.seen.after.cloned()))
    });
    let rule = rules::choice(argument, rows)?;
    Some(GeneratedField {
        trigger,
        ..GeneratedField::new(field, rule, true)
    })
}

/// A rule under which a field never comes back to a value: a clock, a counter or something random.
fn moving_rule(field: &Path, changed: &[&Sample<'_>]) -> Option<GeneratedField> {
    let values: Vec<&Json> = changed
        .iter()
        .map(|sample| sample.seen.after)
        .collect::<Option<_>>()?;
    let times = changed.iter().map(|sample| sample.time);
    let timed: Vec<_> = values.iter().copied().zip(times).collect();
    if let Some(stamp) = Stamp::learn(&timed) {
        return Some(GeneratedField::new(field, Rule::Now(stamp), true));
    }
    if let Some(rule) = rules::revision(&values) {
        return Some(GeneratedField::new(field, rule, false));
    }
    if let Some(generated) = counting_rule(field, changed, &values) {
        return Some(generated);
    }
    let rule = Rule::random(TokenFormat::of(&values)?);
    // A digest looks random, but follows from the content.
    let is_proved = !DIGEST.are_in(field.last());
    Some(GeneratedField::new(field, rule, is_proved))
}

/// The rule for a number that moves by one, or for a counter that only rises. `values` are those after each change.
fn counting_rule(
    field: &Path,
    changed: &[&Sample<'_>],
    values: &[&Json],
) -> Option<GeneratedField> {
    let numbering = Numbering::of(values)?;
    let steps: Vec<i64> = changed
        .iter()
        .map(|sample| sample.step(&numbering))
        .collect::<Option<_>>()?;
    let is_counter = COUNTER.are_in(field.last()) || is_plural(field.last());
    let may_be_constant = sole(values).is_some() && !is_counter;
    if !may_be_constant && let Some(&step @ (1 | -1)) = sole(&steps) {
        return Some(GeneratedField::new(
            field,
            Rule::Increment(numbering, step),
            true,
        ));
    }
    if is_counter && steps.iter().all(|&step| step > 0) {
        let sequence = Sequence::new(numbering, Vec::new());
        return Some(GeneratedField::new(field, Rule::Sequence(sequence), false));
    }
    None
}
