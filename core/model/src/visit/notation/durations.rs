//! How long the server took, beside the content of its answers: `{"result": […], "time": 0.0031}`.
//!
//! No two calls agree on it, so it is made up like the id of a request: every answer gets the first that was recorded.

use afterwire_api::conventions::Answered;

use crate::names::{self, WRAPPER, Words};
use crate::prelude::*;
use crate::template::hints::TIMING;
use crate::values::clock::Clock;
use crate::visit::verbs::Verb;
use crate::visit::{Step, Visit};

/// Whole names for how long a call took. `duration` alone may as well be that of a journey.
const CALL_TIME: Words = Words(&["time", "took", "elapsed", "qtime", "timetaken"]);
/// These make a longer name one for how long a call took, as in `query_ms`.
const ABOUT_CALL: Words = Words(&[
    "took",
    "elapsed",
    "query",
    "search",
    "request",
    "response",
    "server",
    "processing",
    "execution",
    "exec",
]);
/// So many values do not all differ by chance.
const FEWEST_VALUES: usize = 3;
/// How many answers are looked at.
const SAMPLES: usize = 100;

/// The name of each such member, with the value that it is given.
#[derive(Default)]
pub struct Durations(Object);

/// One such member in one answer.
struct Sample<'v> {
    step: &'v Step,
    answer: &'v Json,
    value: &'v Json,
}

impl Durations {
    pub(super) fn find(visit: &Visit) -> Self {
        let mut samples_by_name: Map<&Name, Vec<Sample<'_>>> = Map::default();
        let answers = visit
            .steps
            .iter()
            .filter_map(|step| Some((step, step.response.body.json()?)));
        for (step, answer) in answers
            .filter(|(_, answer)| is_envelope(answer))
            .take(SAMPLES)
        {
            for (name, value) in answer.members().filter(|(name, _)| TIMING.are_in(name)) {
                samples_by_name.entry(name).or_default().push(Sample {
                    step,
                    answer,
                    value,
                });
            }
        }
        samples_by_name.retain(|name, samples| {
            let is_named = CALL_TIME.spell(name) || ABOUT_CALL.are_in(name);
            are_all_different(samples) && (is_named || changes_alone(visit, name, samples))
        });
        let first_values = samples_by_name
            .into_iter()
            .map(|(name, samples)| (name.clone(), samples[0].value.clone()));
        Self(first_values.collect())
    }

    /// Takes away the doubts about these members. An operation that was recorded once cannot prove them by itself.
    pub(super) fn spell(&self, answered: &mut Answered) {
        if answered.response.body.json().is_some_and(is_envelope) {
            let is_duration =
                |place: &Path| matches!(&place.0[..], [name] if self.0.contains_key(name));
            answered.doubts.retain(|place| !is_duration(place));
        }
    }

    /// An answer with the first recorded value for each of these members.
    pub(super) fn hold(&self, mut answer: Json) -> Json {
        for (name, value) in &self.0 {
            if answer.get(name).is_some() && is_envelope(&answer) {
                answer = Path::member(name).put(&answer, Some(value.clone()));
            }
        }
        answer
    }
}

/// Whether nearly all values are fractions that differ. Whole milliseconds may well be the same in two runs.
fn are_all_different(samples: &[Sample<'_>]) -> bool {
    let is_fraction = |value: &&Json| {
        value.as_f64().is_some() && value.to_integer().is_none() && Clock::of(value).is_none()
    };
    let fractions = distinct(
        samples
            .iter()
            .map(|sample| sample.value)
            .filter(is_fraction),
    );
    fractions.len() >= FEWEST_VALUES && fractions.len() * 10 >= samples.len() * 9
}

/// Whether a read was made twice, and its answers differ in nothing but this member.
fn changes_alone(visit: &Visit, name: &Name, samples: &[Sample<'_>]) -> bool {
    let rest = |sample: &Sample<'_>| Path::member(name).put(sample.answer, None);
    let is_repeat = |earlier: &Sample<'_>, later: &Sample<'_>| {
        visit.operations[later.step.operation].verb == Verb::Read
            && earlier.step.operation == later.step.operation
            && earlier.step.call.arguments == later.step.call.arguments
            && earlier.value != later.value
            && rest(earlier) == rest(later)
    };
    samples.iter().enumerate().any(|(index, later)| {
        samples[..index]
            .iter()
            .any(|earlier| is_repeat(earlier, later))
    })
}

/// Whether an answer wraps its content or reports on a call. The `duration` of a song is a field like any other.
fn is_envelope(answer: &Json) -> bool {
    let has_member =
        |is_meant: &dyn Fn(&str) -> bool| answer.members().any(|(name, _)| is_meant(name));
    if has_member(&|name| names::IDENTITY.spell(name)) {
        return false;
    }
    let wraps = answer
        .members()
        .any(|(name, member)| WRAPPER.spell(name) && !member.is_scalar());
    // `{"result": true}` reports on a call, and `{"run_id": 7, "result": "passed"}` is an entity.
    let has_result = answer.get("result").is_some() && !has_member(&names::is_address);
    let has_error = answer
        .get("status")
        .is_some_and(|status| status.get("error").is_some());
    wraps || has_result || has_error
}
