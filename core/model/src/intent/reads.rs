//! Which operations only read. A `POST` does if it shows entities as they were.
//!
//! Gives each read, with the selectors by which it names its entity if it shows a single one.

use afterwire_api::conventions::Nature;

use super::{Evidence, Reads};
use crate::census::creation_time;
use crate::prelude::*;
use crate::schema::Observation;
use crate::schema::shape::conflicts;
use crate::selector::Selector;
use crate::values::{is_distinctive, scalars};
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, argument_leaves};

/// From how many calls the way to name an entity is learned.
const SAMPLES: usize = 40;
/// How many of the entities that an operation shows are checked for changes.
const MOST_OBSERVATIONS: usize = 500;
/// An entity whose time of creation is this near to that of a call was made by it.
const FRESH_SECONDS: i64 = 1;

pub(super) fn find(evidence: Evidence<'_>) -> Reads {
    let reads = (0..evidence.visit.operations.len()).filter(|&id| only_reads(evidence, id));
    reads.map(|id| (id, selectors(evidence, id))).collect()
}

fn only_reads(evidence: Evidence<'_>, id: OperationId) -> bool {
    let Evidence {
        visit,
        schema,
        census,
    } = evidence;
    let operation = &visit.operations[id];
    if !matches!(operation.verb, Verb::Unknown | Verb::Create) {
        return operation.verb == Verb::Read;
    }
    let may_read = visit
        .steps_of(id)
        .all(|(_, step)| step.call.nature == Nature::Unknown && step.response.status != 201);
    if !may_read {
        return false;
    }
    let Some(subject) = schema.subjects.get(&id) else {
        return false;
    };
    let mut shown = visit
        .successes_of(id)
        .flat_map(|(step, _)| census.observations.subjects_at(step))
        .take(MOST_OBSERVATIONS);
    if subject.is_list {
        return shown.all(|observation| {
            is_unchanged(evidence, observation).unwrap_or_else(|| !looks_new(evidence, observation))
        });
    }
    let sends_only_a_name = visit
        .steps_of(id)
        .all(|(_, step)| argument_leaves(&step.call.arguments).len() <= 1);
    // Such as `POST /tasks/7/archive`.
    let is_action = operation
        .route()
        .is_some_and(|route| route.slots().next().is_some());
    operation.verb == Verb::Unknown
        && sends_only_a_name
        && !is_action
        && shown.all(|observation| is_unchanged(evidence, observation) == Some(true))
}

/// Whether an entity is as it was last seen, or a write in between may explain the change. `None` if it was not seen before.
fn is_unchanged(evidence: Evidence<'_>, observation: &Observation) -> Option<bool> {
    let earlier = evidence
        .census
        .of(observation.kind, &observation.key)
        .rfind(|earlier| earlier.step < observation.step)?;
    let was_written_since = (earlier.step + 1..observation.step)
        .any(|step| evidence.visit.operation_of(step).verb != Verb::Read);
    Some(was_written_since || conflicts(&earlier.fields, &observation.fields).is_empty())
}

/// Whether an entity was just made, or has what the call sent as a new one would.
fn looks_new(evidence: Evidence<'_>, observation: &Observation) -> bool {
    let step = &evidence.visit.steps[observation.step];
    if let Some(created) = creation_time(&observation.fields) {
        return created.duration_since(step.time).as_secs().abs() <= FRESH_SECONDS;
    }
    let stored = scalars(&observation.fields);
    let sent = scalars(&step.call.arguments);
    let echoed = sent
        .iter()
        .filter(|value| is_distinctive(value) && stored.contains(value))
        .count();
    let is_named_create = evidence.visit.operation_of(observation.step).verb == Verb::Create;
    let enough = if is_named_create { 1 } else { 2 };
    echoed >= enough
}

/// The ways in which a read names its entity. There are none unless it shows a single one.
fn selectors(evidence: Evidence<'_>, id: OperationId) -> Vec<Selector> {
    let Evidence {
        visit,
        schema,
        census,
    } = evidence;
    let Some(subject) = schema.subjects.get(&id).filter(|subject| !subject.is_list) else {
        return Vec::new();
    };
    let shown = visit.successes_of(id).filter_map(|(step_id, step)| {
        let observation = census.observations.subjects_at(step_id).next()?;
        Some((&step.call.arguments, observation))
    });
    let (arguments, entities): (Vec<&Json>, Vec<Json>) = spread(shown.collect(), SAMPLES)
        .into_iter()
        .map(|(arguments, observation)| (arguments, all_fields(evidence, observation)))
        .unzip();
    let examples: Vec<(&Json, &Json)> = arguments.into_iter().zip(&entities).collect();
    let kind = &schema.kinds[subject.kind];
    Selector::learn(&visit.operations[id], kind, &census.store, &examples)
}

/// The fields of an observation, and those that only other observations of its entity show.
fn all_fields(evidence: Evidence<'_>, observation: &Observation) -> Json {
    let entity = evidence
        .census
        .store
        .get(observation.kind, &observation.key);
    let known = entity.map_or(&observation.fields, |entity| &entity.fields);
    let shape = &evidence.schema.views[observation.view].shape;
    shape.overlay(known, &observation.fields)
}
