//! Explains a place that holds different things by a condition on the call.
//!
//! Where `next` is a link on some pages and null on the others, this finds [`Condition::HasNext`], and learns each
//! side from its samples.

use afterwire_api::conventions::{HEADER, PATH};

use super::{Learner, Sample};
use crate::names::{self, Likeness};
use crate::prelude::*;
use crate::template::context::Condition;
use crate::template::hints::Hints;
use crate::template::{Choice, Node};
use crate::values::leaves;

/// How many other conditions that fit as well are kept.
const MOST_RIVALS: usize = 6;
/// How many pairs of an argument and its value are tried as conditions.
const MOST_ARGUMENTS: usize = 160;

/// Tried before the other conditions on what a call found.
const COMMON_OUTCOMES: &[Condition] = &[
    Condition::IsEmpty,
    Condition::HasNoMatch,
    Condition::IsLimited,
    Condition::WasDeleted,
];
/// Conditions on what a call found, which may also hold together with one on an argument.
const OUTCOMES: &[Condition] = &[
    Condition::IsEmpty,
    Condition::IsNew,
    Condition::HasNext,
    Condition::HasPrevious,
    Condition::IsPartial,
    Condition::IsFull,
    Condition::IsSecond,
];

impl Learner<'_> {
    /// A choice between values of different types, or between a value and none.
    pub(super) fn choice_by_type(&self, path: &Path, samples: &[Sample<'_>]) -> Option<Node> {
        self.choice(path, samples, |value| value.type_name().into())
    }

    /// A choice between a blank value, such as `""` or `[]`, and the others.
    pub(super) fn choice_by_blankness(&self, path: &Path, samples: &[Sample<'_>]) -> Option<Node> {
        self.choice(path, samples, |value| value.is_blank().into())
    }

    /// A choice between one value and the others.
    pub(super) fn choice_by_value(&self, path: &Path, samples: &[Sample<'_>]) -> Option<Node> {
        self.choice(path, samples, Json::clone)
    }

    /// Splits the samples by a condition that holds for just those of one class.
    fn choice(
        &self,
        path: &Path,
        samples: &[Sample<'_>],
        classify: fn(&Json) -> Json,
    ) -> Option<Node> {
        let sample_classes: Vec<Option<Json>> = samples
            .iter()
            .map(|sample| sample.value.as_ref().map(classify))
            .collect();
        let mut classes = distinct(&sample_classes);
        if classes.len() < 2 {
            return None;
        }
        // A condition for a value is preferred to one for its absence.
        classes.sort_by_key(|class| {
            class
                .as_ref()
                .is_none_or(|class| class.as_str() == Some("null"))
        });

        for tier in self.condition_tiers(path, samples) {
            for &class in &classes {
                let marks_class = |condition: &&Condition| {
                    samples
                        .iter()
                        .zip(&sample_classes)
                        .all(|(sample, sample_class)| {
                            sample.context.holds(condition) == (sample_class == class)
                        })
                };
                let mut fitting = tier.iter().filter(marks_class).cloned();
                if let Some(condition) = fitting.next() {
                    let rivals = fitting.take(MOST_RIVALS).collect();
                    return Some(self.split(path, samples, condition, rivals));
                }
            }
        }
        None
    }

    /// Learns each side of a condition from its samples.
    fn split(
        &self,
        path: &Path,
        samples: &[Sample<'_>],
        condition: Condition,
        rivals: Vec<Condition>,
    ) -> Node {
        let (holding, failing): (Vec<_>, Vec<_>) = samples
            .iter()
            .cloned()
            .partition(|sample| sample.context.holds(&condition));
        let choice = Choice {
            condition,
            rivals,
            then: self.learn(path, &holding),
            otherwise: self.learn(path, &failing),
        };
        Node::Choice(choice.into())
    }

    /// The conditions that the name of a place suggests.
    pub(super) fn named_conditions(&self, hints: &Hints) -> Vec<Condition> {
        let mut conditions = hints.conditions();
        // An application that counts all that match knows whether another page follows, and need not go by a full one.
        if self.habits.states_total {
            conditions.retain(|condition| *condition != Condition::IsFull);
        }
        conditions
    }

    /// The conditions that may decide what a place holds, in tiers of falling likelihood.
    fn condition_tiers(&self, path: &Path, samples: &[Sample<'_>]) -> Vec<Vec<Condition>> {
        let named = self.named_conditions(&Hints::of(path));
        let arguments = ArgumentConditions::new(path, samples);
        let mut tiers = vec![
            named.clone(),
            arguments.namesakes.clone(),
            arguments.headers.clone(),
            COMMON_OUTCOMES.to_vec(),
            OUTCOMES.to_vec(),
        ];
        // Another operation has other arguments, so any of those would seem to tell its samples apart.
        if samples.iter().all(|sample| !sample.is_foreign) {
            let outcomes = if named.is_empty() { OUTCOMES } else { &named };
            tiers.push(arguments.paged_by_default());
            tiers.push(arguments.others.clone());
            tiers.push(arguments.each_with(outcomes));
        }
        tiers
    }
}

/// Conditions on what the calls sent.
struct ArgumentConditions {
    /// On arguments whose name or value is like the name of the place, as with `include=total` for `total`.
    namesakes: Vec<Condition>,
    headers: Vec<Condition>,
    others: Vec<Condition>,
}

impl ArgumentConditions {
    fn new(path: &Path, samples: &[Sample<'_>]) -> Self {
        let sent = samples
            .iter()
            .flat_map(|sample| leaves(&sample.context.call.arguments))
            .filter(|(argument, _)| argument.0.len() > 1 && argument.first() != PATH);
        let mut namesakes = Vec::new();
        let mut headers = Vec::new();
        let mut others = Vec::new();
        for (argument, value) in distinct(sent).into_iter().take(MOST_ARGUMENTS) {
            let has_value =
                may_be_switch(value).then(|| Condition::Is(argument.clone(), value.clone()));
            if argument.first() == HEADER {
                headers.extend(has_value);
            } else if is_namesake(path, &argument, value) {
                // `total=false` is sent too, so only the value of a flag counts.
                let is_flag = matches!(value.to_text().as_deref(), Some("true" | "false"));
                if !is_flag {
                    namesakes.push(Condition::Sent(argument));
                }
                namesakes.extend(has_value);
            } else {
                others.push(Condition::Sent(argument));
                others.extend(has_value);
            }
        }
        // That an argument was sent is a likelier cause than the very value that it had.
        others.sort_by_key(|condition| !matches!(condition, Condition::Sent(_)));
        Self {
            namesakes: distinct(namesakes),
            headers: distinct(headers),
            others: distinct(others),
        }
    }

    /// "No limit was sent, and another page follows": a server may page by itself only where the caller does not.
    fn paged_by_default(&self) -> Vec<Condition> {
        let sends_limit = |condition: &&Condition| match condition {
            Condition::Sent(argument) => Hints::of(argument).is_size(),
            _ => false,
        };
        self.others
            .iter()
            .filter(sends_limit)
            .map(|sent| sent.clone().not().and(Condition::HasNext))
            .collect()
    }

    /// Each of these conditions together with each of the outcomes.
    fn each_with(&self, outcomes: &[Condition]) -> Vec<Condition> {
        let mut pairs = Vec::new();
        for argument in self
            .namesakes
            .iter()
            .chain(&self.headers)
            .chain(&self.others)
        {
            for outcome in outcomes {
                pairs.push(argument.clone().and(outcome.clone()));
            }
        }
        pairs
    }
}

/// Whether a value may turn something on or off. A number above 1 does not, nor a media type that any client sends.
fn may_be_switch(value: &Json) -> bool {
    let is_usual_media_type = value
        .as_str()
        .is_some_and(|text| text == "application/json" || text.contains("*/*"));
    value.is_scalar() && value.to_integer().is_none_or(|number| number <= 1) && !is_usual_media_type
}

/// Whether a step of the place, after `body` or `headers`, is like the name or the value of an argument.
fn is_namesake(path: &Path, argument: &Path, value: &Json) -> bool {
    path.0.iter().skip(1).any(|step| {
        names::likeness(step, &argument.dotted()) > Likeness::None
            || step.starts_with(argument.last())
            || names::likeness(step, &value.to_text().unwrap_or_default()) > Likeness::None
    })
}
