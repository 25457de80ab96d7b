//! Compares what a call sends with what the recorded calls of its operation sent.
//!
//! A difference gives a refusal or a recorded failure, or makes the answer a guess. The store is never changed.

use afterwire_api::conventions::{BODY, Call, HEADER, Protocol, Refusal, Response};

use super::Task;
use crate::prelude::*;
use crate::query::is_cache_buster;
use crate::store::Store;
use crate::values::leaves;
use crate::visit::Operation;
use crate::visit::verbs::Verb;

/// The request headers that can choose between answers.
const NEGOTIATING_HEADERS: [&str; 2] = ["prefer", "accept"];
/// The statuses of a write that is sound, but not allowed for its entity.
const STATE_REFUSALS: [u16; 3] = [403, 409, 423];

impl<'t> Task<'t> {
    /// Whether the body is plain text and no recorded one is. An estimate for it would hide the caller's fault.
    pub(super) fn sends_unexpected_text(&self) -> bool {
        let is_text = |call: &Call| call.arguments.get(BODY).and_then(Json::as_str).is_some();
        is_text(self.call) && !self.recorded_steps().any(|step| is_text(&step.call))
    }

    /// Turns down a body that has something else where every recorded one wraps its members in an object.
    pub(super) fn check_wrappers(&self) -> Result<(), Refusal> {
        if self.operation.protocol != Protocol::Rest {
            return Ok(());
        }
        let Some(sent) = self.call.arguments.get(BODY) else {
            return Ok(());
        };
        let successes = self.recorded_steps().filter(|step| step.is_success());
        let wrappers = successes.map(|step| wrapper(step.call.arguments.get(BODY)?));
        let Some(name) = sole(wrappers).flatten() else {
            return Ok(());
        };
        let wraps_scalar = sent
            .get(name)
            .is_some_and(|inner| inner.is_scalar() && !inner.is_null());
        if sent.as_object().is_some() && !wraps_scalar {
            return Ok(());
        }
        let message = format!("the body needs an object at `{name}`");
        Err(Refusal {
            pointer: Some(Path::member(name)),
            ..Refusal::new("malformed-body", message)
        })
    }

    /// The recorded failure of this call, or of one with the same fault.
    pub(super) fn rejection(&mut self, store: &Store) -> Option<Response> {
        let rejections = &self.plan.rejections;
        let arguments = &self.call.arguments;
        let same = rejections
            .iter()
            .find(|rejection| rejection.arguments == *arguments);
        if let Some(same) = same {
            // Any other failure may be for the state that the data was in.
            let is_for_arguments = matches!(same.response.status, 400 | 422)
                || (store.is_pristine() && self.operation.verb == Verb::Read);
            if !is_for_arguments {
                self.doubt(
                    "stale",
                    "this call failed when it was recorded, maybe for the data at that time",
                );
            }
            return Some(same.response.clone());
        }

        let mut alike = rejections
            .iter()
            .find(|rejection| rejection.is_like(arguments));
        let has_no_template = self.plan.success.is_none() && self.plan.missing.is_none();
        if has_no_template {
            alike = alike.or(rejections.first());
        }
        let response = alike?.response.clone();
        self.doubt("unknown-body", "a recorded call with the same fault failed");
        Some(response)
    }

    /// A write that some entity's state made fail, as a 409 for deleting a closed order does, may fail for others.
    pub(super) fn check_refusals_by_state(&mut self) {
        let mut rejections = self.plan.rejections.iter();
        if rejections.any(|rejection| STATE_REFUSALS.contains(&rejection.response.status)) {
            self.doubt(
                "unknown-data",
                "a recorded call was turned down, and no rule says for which entities that happens",
            );
        }
    }

    /// Where every recorded value of an argument is a count, a negative one or one that has members may be turned down.
    pub(super) fn check_notation(&mut self) {
        let is_count = |value: &Json| value.to_integer().is_some_and(|number| number >= 0);
        let is_odd = |(argument, recorded): (&Path, &Vec<Option<Json>>)| {
            let Some(sent) = argument.get(&self.call.arguments) else {
                return false;
            };
            let is_negative = sent.to_integer().is_some_and(|number| number < 0);
            (is_negative || sent.as_object().is_some()) && recorded.iter().flatten().all(is_count)
        };
        if self.plan.recorded.iter().any(is_odd) {
            self.doubt(
                "unknown-query",
                "no recording shows what a parameter does with such a value",
            );
        }
    }

    /// A header that can choose the answer must be as in some recording, unless it only asks for JSON.
    pub(super) fn check_headers(&mut self) {
        for name in NEGOTIATING_HEADERS {
            if !self.is_header_known(name) {
                self.doubt(
                    "unknown-query",
                    format!("no recording shows what this `{name}` header does"),
                );
            }
        }
    }

    fn is_header_known(&self, name: &str) -> bool {
        let path = Path::new([HEADER, name]);
        let sent = path.get(&self.call.arguments);
        let recorded = self.recorded_values(&path);
        if recorded.iter().any(|known| known.as_ref() == sent) {
            return true;
        }
        if name != "accept" || !accepts_json(sent) {
            return false;
        }
        let never_varied = recorded.len() == 1;
        never_varied || recorded.iter().any(|known| accepts_json(known.as_ref()))
    }

    /// Each argument that is not `is_understood` must be as in some recording, and be there if it always was.
    pub(super) fn check_arguments(&mut self, is_understood: &dyn Fn(&Path) -> bool) {
        let arguments = &self.call.arguments;
        let sent = leaves(arguments).into_iter().map(|(path, _)| path);
        let recorded = self.plan.recorded.keys().cloned();
        for argument in sent.chain(recorded) {
            if self.takes_any_value(&argument) || is_understood(&argument) {
                continue;
            }
            let value = argument.get(arguments);
            let known_values = self.recorded_values(&argument);
            if known_values.iter().any(|known| known.as_ref() == value) {
                continue;
            }
            let reason = if argument.first() == BODY {
                "unknown-body"
            } else {
                "unknown-query"
            };
            let name = argument.last_name();
            self.doubt(
                reason,
                format!("no recording shows what the parameter `{name}` does with that value"),
            );
        }
    }

    /// Whether an argument is dealt with elsewhere or has no effect, whatever the operation's behaviour.
    fn takes_any_value(&self, argument: &Path) -> bool {
        let Operation { shaping, slots, .. } = self.operation;
        let is_whole_part = argument.0.len() == 1;
        let is_shaping = shaping.iter().any(|prefix| argument.starts_with(prefix));
        let is_slot = slots.iter().any(|(_, slot)| slot == argument);
        argument.first() == HEADER
            || is_whole_part
            || is_shaping
            || is_slot
            || is_cache_buster(argument.last())
    }

    /// The values that an argument had in calls that succeeded. `None` stands for a call without it.
    fn recorded_values(&self, argument: &Path) -> &'t [Option<Json>] {
        match self.plan.recorded.get(argument) {
            Some(values) => values,
            None => &[None],
        }
    }
}

/// Whether an `Accept` header, or the lack of one, allows JSON.
fn accepts_json(header: Option<&Json>) -> bool {
    let text = header.and_then(Json::as_str);
    text.is_none_or(|text| text.contains("application/json") || text.contains("*/*"))
}

/// The name of a body's only member, if that is an object: `book` of `{"book": {"year": 2}}`.
fn wrapper(body: &Json) -> Option<&Name> {
    let mut members = body.members();
    let (name, inner) = members.next()?;
    (members.next().is_none() && inner.as_object().is_some()).then_some(name)
}
