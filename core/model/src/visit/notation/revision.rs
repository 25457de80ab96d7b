//! A number that every answer has in one place, and that some writes raise by one: `{"header": {"revision": 37}}`.
//!
//! It belongs to no entity. The recordings are learned from as if it stood still, and the store counts for it.

use afterwire_api::conventions::Answered;

use super::rewrite_body;
use crate::names::Words;
use crate::prelude::*;
use crate::store::Store;
use crate::values::leaves;
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, Visit};

const NAMES: Words = Words(&["revision", "rev", "version", "index", "seq", "sequence"]);
/// With fewer operations it may be a field of the one entity that they all show.
const FEWEST_OPERATIONS: usize = 3;
/// The store's counters of the writes that raised it, and of those among them that were guesses.
const RAISED: &str = "revision";
const GUESSED: &str = "guessed revision";

pub struct Revision {
    place: Path,
    first: Json,
    /// The operations that raise it.
    raisers: Set<OperationId>,
}

impl Revision {
    pub(super) fn find(visit: &Visit) -> Option<Self> {
        if visit.operations.len() < FEWEST_OPERATIONS {
            return None;
        }
        let first = visit.steps.iter().find_map(|step| step.result())?;
        // At the top of an answer it is likelier to be an entity's own.
        let mut places = leaves(first)
            .into_iter()
            .filter(|(place, _)| place.0.len() > 1 && NAMES.are_in(place.last()))
            .filter(|(place, _)| is_beside_entities(visit, place));
        places.find_map(|(place, value)| {
            Some(Self {
                raisers: raisers(visit, &place, value.to_integer()?)?,
                place,
                first: value.clone(),
            })
        })
    }

    /// An answer as it would have been before any write.
    pub(super) fn at_start(&self, answer: &Json) -> Json {
        self.place.put(answer, Some(self.first.clone()))
    }

    pub(super) fn lose_track(store: &mut Store) {
        *store.notes.counters.entry(GUESSED.to_owned()).or_default() += 1;
    }

    pub(super) fn spell(&self, id: OperationId, answered: &mut Answered, store: &mut Store) {
        if answered
            .response
            .body
            .json()
            .and_then(|body| self.place.get(body))
            .is_none()
        {
            return;
        }

        if self.raisers.contains(&id) && answered.response.is_success() {
            *store.notes.counters.entry(RAISED.to_owned()).or_default() += 1;
            if answered.doubts.iter().any(Path::is_root) {
                Self::lose_track(store);
            }
        }
        let notes = &store.notes;
        if notes.counters.contains_key(GUESSED) || notes.is_complete {
            answered.doubts.push(self.place.clone());
        }
        let raised = notes.counters.get(RAISED).copied().unwrap_or(0);
        let number = self.first.to_integer().unwrap_or(0).saturating_add(raised);
        let value = self.first.retyped(&number.to_string());
        rewrite_body(&mut answered.response, |body| {
            self.place.put(&body, Some(value))
        });
    }
}

/// Whether some answer lists entities apart from a place. The `version` of `{"data": {"id": 7, "version": 2}}` is the entity's own.
fn is_beside_entities(visit: &Visit, place: &Path) -> bool {
    let lists_objects = |value: &Json| {
        let first = value.as_list().and_then(<[_]>::first);
        first.is_some_and(|item| item.as_object().is_some())
    };
    let mut answers = visit.steps.iter().filter_map(|step| step.result());
    answers.any(|answer| {
        leaves(answer)
            .iter()
            .any(|(path, value)| path.first() != place.first() && lists_objects(value))
    })
}

/// The writes that each raise the number at a place by one. `None` unless every answer has it, and nothing else moves it.
fn raisers(visit: &Visit, place: &Path, mut latest: i64) -> Option<Set<OperationId>> {
    let mut rise_by_operation: Map<OperationId, i64> = Map::default();
    for step in &visit.steps {
        let Some(result) = step.result() else {
            continue;
        };
        let number = place.get(result)?.to_integer()?;
        let rise = number.checked_sub(latest)?;
        let most = i64::from(visit.operations[step.operation].verb != Verb::Read);
        if !(0..=most).contains(&rise)
            || *rise_by_operation.entry(step.operation).or_insert(rise) != rise
        {
            return None;
        }
        latest = number;
    }
    rise_by_operation.retain(|_, rise| *rise > 0);
    // The version of one entity would be all that its own read and write show.
    (rise_by_operation.len() > 1).then(|| rise_by_operation.into_keys().collect())
}
