//! How long the server took, beside the content of its answers: `{"result": […], "time": 0.0031}`.
//!
//! No two calls agree on it, so it is made up like the id of a request: every answer gets the first that was recorded.

use crate::names::{self, WRAPPER};
use crate::prelude::*;
use crate::template::hints::TIMING;
use crate::values::clock::Clock;
use crate::visit::Visit;

/// So many values do not all differ by chance.
const FEWEST_VALUES: usize = 3;
/// How many answers are looked at.
const SAMPLES: usize = 100;

/// The name of each such member, with the value that it is given.
#[derive(Default)]
pub struct Durations(Object);

impl Durations {
    pub(super) fn find(visit: &Visit) -> Self {
        let mut values_by_name: Map<&Name, Vec<&Json>> = Map::default();
        let answers = visit
            .steps
            .iter()
            .filter_map(|step| step.response.body.json());
        for answer in answers.filter(|answer| is_envelope(answer)).take(SAMPLES) {
            for (name, value) in answer.members().filter(|(name, _)| TIMING.are_in(name)) {
                values_by_name.entry(name).or_default().push(value);
            }
        }
        // Whole milliseconds may well be the same in two runs, and then count as any other value.
        let is_fraction = |value: &&Json| {
            value.as_f64().is_some() && value.to_integer().is_none() && Clock::of(value).is_none()
        };
        values_by_name.retain(|_, values| {
            let fractions = distinct(values.iter().copied().filter(is_fraction));
            fractions.len() >= FEWEST_VALUES && fractions.len() * 10 >= values.len() * 9
        });
        Self(
            values_by_name
                .into_iter()
                .map(|(name, values)| (name.clone(), values[0].clone()))
                .collect(),
        )
    }

    pub(super) fn hold(&self, mut answer: Json) -> Json {
        for (name, value) in &self.0 {
            if answer.get(name).is_some() && is_envelope(&answer) {
                answer = Path::member(name).put(&answer, Some(value.clone()));
            }
        }
        answer
    }
}

/// Whether an answer wraps its content or reports on a call. The `duration` of a song is a field like any other.
fn is_envelope(answer: &Json) -> bool {
    let has_identity = answer
        .members()
        .any(|(name, _)| names::IDENTITY.spell(name));
    let wraps = |(name, member): (&Name, &Json)| {
        &**name == "result" || (WRAPPER.spell(name) && !member.is_scalar())
    };
    let reports = answer
        .get("status")
        .is_some_and(|status| status.get("error").is_some());
    !has_identity && (reports || answer.members().any(wraps))
}
