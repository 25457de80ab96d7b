//! Learns what an update changes besides the fields that its call sends.

use jiff::Timestamp;

use super::Lesson;
use super::assignments::Assignment;
use super::derivations::Derivation;
use super::rules::{GeneratedField, Rule, Sequence, Trigger, split_revision};
use crate::field::Field;
use crate::history::{Example, FieldChange};
use crate::prelude::*;
use crate::values::clock::{Clock, Format, Stamp};
use crate::values::numbering::Numbering;
use crate::values::token_format::{DIGEST, TokenFormat};
use crate::visit::argument_leaves;

/// A field around one update whose call did not send it.
struct Sample<'s> {
    example: Example<'s>,
    seen: FieldChange<'s>,
    time: Timestamp,
}

impl Sample<'_> {
    /// Whether the field changed. A clock that shows the time of the call did, whatever it was before.
    fn is_changed(&self) -> bool {
        let is_stamped = self.clock().is_some_and(|clock| {
            clock.format != Format::Date
                && clock.time.duration_since(self.time).as_secs().abs() <= 1
        });
        self.seen.is_changed()
            || (self.seen.before.is_none() && is_stamped && !self.example.history.is_born())
    }

    fn clock(&self) -> Option<Clock> {
        Clock::of(self.seen.after?)
    }

    /// Whether a clock may have been set again to the value that it had.
    fn may_be_restamped(&self) -> bool {
        self.clock().is_some_and(|clock| {
            clock.is_coarse()
                && (clock.format == Format::Date
                    || clock.time.duration_since(self.time).as_secs().abs() <= 1)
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
        for field in kind
            .shape
            .leaves()
            .iter()
            .filter(|field| !self.maintained.contains(field) && !kind.volatile.contains(field))
        {
            let mut samples = Vec::from_iter(self.examples.iter().filter_map(|&example| {
                let seen = example
                    .observe(field)
                    .filter(|seen| !self.lesson.is_assigned(example, seen, field))?;
                let is_derived = derivations.iter().any(|derivation| {
                    derivation.target == *field && is_set_off(derivation, example)
                });
                let sample = Sample {
                    example,
                    seen,
                    time: self.lesson.time(example),
                };
                (!is_derived && (sample.seen.before.is_some() || sample.is_changed()))
                    .then_some(sample)
            }));
            if samples.iter().any(|sample| !sample.seen.is_shared()) {
                samples.retain(|sample| !sample.seen.is_shared());
            }
            // What a `PUT` leaves out goes back to its default, which is learned apart.
            let is_sendable = self
                .assignments
                .iter()
                .any(|assignment| assignment.field.parent() == field.parent());
            let is_dropped = |sample: &Sample<'_>| {
                is_sendable
                    && sample.seen.after.is_none_or(Json::is_blank)
                    && self.lesson.may_replace
            };
            if !samples
                .iter()
                .any(|sample| sample.is_changed() && !is_dropped(sample))
            {
                continue;
            }
            if let Some(table) = self.table(field, &samples) {
                derivations.retain(|derivation| derivation.target != *field);
                derivations.push(table);
                continue;
            }
            generated_fields.extend(self.explain(field, &samples));
        }
        generated_fields
    }

    /// A table from a field that the same calls changed.
    fn table(&self, field: &Path, samples: &[Sample<'_>]) -> Option<Derivation> {
        let changed = || samples.iter().filter(|sample| sample.is_changed());
        let sources = self.assignments.iter().map(|assignment| &assignment.field);
        let mut sources = sources.filter(|source| {
            changed().all(|sample| {
                sample
                    .example
                    .observe(source)
                    .is_some_and(|seen| seen.is_changed())
            })
        });
        sources.find_map(|source| self.lesson.population.table(field, &Field::at(source)))
    }

    fn explain(&self, field: &Path, samples: &[Sample<'_>]) -> Option<GeneratedField> {
        let (changed, unchanged): (Vec<_>, Vec<_>) =
            samples.iter().partition(|sample| sample.is_changed());
        let is_shared = changed.iter().all(|sample| sample.seen.is_shared());
        let moving = moving_rule(field, &changed);
        // Another of the writes between the two sightings is the likelier cause, if this one has its own effect.
        if is_shared && !self.assignments.is_empty() && !matches!(moving, Some((Rule::Now(_), _))) {
            return moving.map(|_| GeneratedField::new(field, Rule::Unknown, false));
        }
        let Some((rule, is_proved)) = moving else {
            return Some(self.setting_rule(field, &changed, &unchanged));
        };
        let exceptions = Vec::from_iter(
            unchanged
                .iter()
                .filter(|sample| !(matches!(rule, Rule::Now(_)) && sample.may_be_restamped())),
        );
        let trigger = if exceptions.is_empty() {
            Some(Trigger::Always)
        } else {
            self.trigger(&changed, &unchanged)
        };
        let is_proved = is_proved && trigger.is_some() && !is_shared;
        Some(GeneratedField {
            trigger: trigger.unwrap_or(Trigger::Always),
            ..GeneratedField::new(field, rule, is_proved)
        })
    }

    /// A rule that gives a value which does not depend on the old one: a constant, or one for each value of an argument.
    fn setting_rule(
        &self,
        field: &Path,
        changed: &[&Sample<'_>],
        unchanged: &[&Sample<'_>],
    ) -> GeneratedField {
        let constant = sole(
            changed
                .iter()
                .chain(unchanged)
                .map(|sample| sample.seen.after),
        );
        let arguments = self.arguments(changed[0]);
        let is_flipped = |sample: &&Sample<'_>| {
            sample.seen.after.and_then(Json::as_bool).is_some()
                && sample
                    .seen
                    .before
                    .flatten()
                    .and_then(Json::as_bool)
                    .is_some()
        };
        if arguments.is_empty() {
            return match constant {
                Some(value) if !self.lesson.toggles => GeneratedField::new(
                    field,
                    Rule::Constant(value.cloned()),
                    !changed[0].seen.is_shared()
                        || changed.len() > 1
                        || self.assignments.is_empty(),
                ),
                _ if unchanged.is_empty() && changed.iter().all(is_flipped) => {
                    GeneratedField::new(field, Rule::Toggle, true)
                }
                _ => GeneratedField::new(field, Rule::Unknown, false),
            };
        }
        if let Some(value) = constant.filter(|_| {
            distinct(
                changed
                    .iter()
                    .chain(unchanged)
                    .map(|sample| self.values(sample)),
            )
            .len()
                > 1
                && changed.len() > 1
        }) {
            return GeneratedField::new(field, Rule::Constant(value.cloned()), true);
        }
        let is_unassigned = |argument: &Path| {
            !self
                .assignments
                .iter()
                .any(|assignment| assignment.covers(argument))
        };
        let mut arguments = arguments;
        arguments.sort_by_key(|argument| {
            (
                core::cmp::Reverse(super::assignments::likeness(argument, field)),
                !is_unassigned(argument),
            )
        });
        let choice = arguments.into_iter().find_map(|argument| {
            let sent = |sample: &&Sample<'_>| argument.get(sample.example.input()).cloned();
            let senders = changed
                .iter()
                .chain(unchanged)
                .filter_map(|sample| Some((sent(sample)?, sample.seen.after.cloned())));
            let rows = distinct(senders);
            let is_function = distinct(rows.iter().map(|(value, _)| value)).len() == rows.len();
            (is_function && changed.iter().all(|sample| sent(sample).is_some())).then(|| {
                GeneratedField {
                    trigger: Trigger::Sent(argument.clone()),
                    ..GeneratedField::new(field, Rule::Choice(argument.clone(), rows), true)
                }
            })
        });
        choice.unwrap_or_else(|| GeneratedField::new(field, Rule::Unknown, false))
    }

    /// An argument that the calls which changed the field have, and the others do not.
    fn trigger(&self, changed: &[&Sample<'_>], unchanged: &[&Sample<'_>]) -> Option<Trigger> {
        let mut triggers = self.arguments(changed[0]).into_iter().map(Trigger::Sent);
        triggers.find(|trigger| {
            changed
                .iter()
                .all(|sample| trigger.holds(sample.example.input()))
                && !unchanged
                    .iter()
                    .any(|sample| trigger.holds(sample.example.input()))
        })
    }

    fn arguments(&self, sample: &Sample<'_>) -> Vec<Path> {
        argument_leaves(sample.example.input())
            .into_iter()
            .map(|(path, _)| path)
            .filter(|path| !(self.is_selecting)(path) && path.last() != "clientMutationId")
            .collect()
    }

    fn values(&self, sample: &Sample<'_>) -> Vec<Option<Json>> {
        self.arguments(sample)
            .iter()
            .map(|path| path.get(sample.example.input()).cloned())
            .collect()
    }
}

/// Whether an update changed something that a derivation follows.
fn is_set_off(derivation: &Derivation, example: Example<'_>) -> bool {
    let is_changed = |source: &&Field| {
        example
            .observe(&source.own_path())
            .is_some_and(|seen| seen.is_changed())
    };
    derivation.follows == Some(true) && derivation.sources().iter().any(is_changed)
}

/// A rule under which a field never comes back to a value: a clock, a counter or something random. Also whether it is proved.
fn moving_rule(field: &Path, changed: &[&Sample<'_>]) -> Option<(Rule, bool)> {
    let values: Vec<&Json> = changed
        .iter()
        .map(|sample| sample.seen.after)
        .collect::<Option<_>>()?;
    let timed = Vec::from_iter(
        values
            .iter()
            .copied()
            .zip(changed.iter().map(|sample| sample.time)),
    );
    if let Some(stamp) = Stamp::learn(&timed) {
        return Some((Rule::Now(stamp), true));
    }
    let revisions: Option<Vec<Json>> = values
        .iter()
        .map(|value| split_revision(value).map(|(_, rest)| rest))
        .collect();
    if let Some(token_format) = revisions.and_then(|rests| TokenFormat::of(&Vec::from_iter(&rests)))
    {
        return Some((Rule::Revision(token_format), false));
    }
    if let Some(numbering) = Numbering::of(&values) {
        let step = |sample: &&Sample<'_>| {
            numbering
                .read(sample.seen.after?)?
                .checked_sub(numbering.read(sample.seen.before??)?)
        };
        let steps: Option<Vec<i64>> = changed.iter().map(step).collect();
        let is_counter = crate::names::Words(&[
            "version",
            "revision",
            "rev",
            "count",
            "generation",
            "index",
            "seq",
            "sequence",
            "total",
        ])
        .are_in(field.last())
            || afterwire_api::words::is_plural(field.last());
        let is_settled = sole(&values).is_some() && !is_counter;
        match steps
            .as_deref()
            .map(|steps| (sole(steps).copied(), steps.iter().all(|&step| step > 0)))
        {
            Some((Some(step @ (1 | -1)), _)) if !is_settled => {
                return Some((Rule::Increment(numbering, step), true));
            }
            Some((_, true)) if is_counter => {
                return Some((
                    Rule::Sequence(Sequence {
                        numbering,
                        scope: Vec::new(),
                        firsts: Map::default(),
                    }),
                    false,
                ));
            }
            _ => {}
        }
    }
    TokenFormat::of(&values).map(|token_format| {
        (
            Rule::Random {
                token_format,
                is_rising: false,
            },
            !DIGEST.are_in(field.last()),
        )
    })
}
