//! Which operations only read. A `POST` does if it shows entities as they were.

use afterwire_api::conventions::Nature;

use super::Evidence;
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

pub(super) fn find(evidence: Evidence<'_>) -> Map<OperationId, Vec<Selector>> {
    let reads = (0..evidence.visit.operations.len()).filter(|&id| only_reads(evidence, id));
    reads.map(|id| (id, selectors(evidence, id))).collect()
}

fn only_reads(evidence: Evidence<'_>, id: OperationId) -> bool {
    let Evidence {
        visit,
        schema,
        census,
    } = evidence;
    let verb = visit.operations[id].verb;
    let is_open = visit
        .steps_of(id)
        .all(|(_, step)| step.call.nature == Nature::Unknown && step.response.status != 201);
    let subject = schema
        .subjects
        .get(&id)
        .filter(|_| is_open && matches!(verb, Verb::Unknown | Verb::Create));
    let Some(subject) = subject else {
        return verb == Verb::Read;
    };
    let mut shown = visit
        .successes_of(id)
        .flat_map(|(step, _)| census.observations.subjects_at(step))
        .take(500);
    if subject.is_list {
        return shown.all(|observation| {
            is_unchanged(evidence, observation).unwrap_or_else(|| !looks_new(evidence, observation))
        });
    }
    let only_names = visit
        .steps_of(id)
        .all(|(_, step)| argument_leaves(&step.call.arguments).len() <= 1);
    let is_action = visit.operations[id]
        .route()
        .is_some_and(|route| route.slots().next().is_some());
    verb == Verb::Unknown
        && only_names
        && !is_action
        && shown.all(|observation| is_unchanged(evidence, observation) == Some(true))
}

/// Whether an entity is as it was last seen. `None` if it was not seen before.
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
        return created.duration_since(step.time).as_secs().abs() <= 1;
    }
    let stored = scalars(&observation.fields);
    let sent = scalars(&step.call.arguments);
    let echoed = sent
        .iter()
        .filter(|value| is_distinctive(value) && stored.contains(value))
        .count();
    echoed
        >= if evidence.visit.operation_of(observation.step).verb == Verb::Create {
            1
        } else {
            2
        }
}

fn selectors(
    Evidence {
        visit,
        schema,
        census,
    }: Evidence<'_>,
    id: OperationId,
) -> Vec<Selector> {
    let Some(subject) = schema.subjects.get(&id).filter(|subject| !subject.is_list) else {
        return Vec::new();
    };
    let shown = visit.successes_of(id).filter_map(|(id, step)| {
        Some((
            &step.call.arguments,
            census.observations.subjects_at(id).next()?,
        ))
    });
    let examples = spread(shown.collect(), SAMPLES)
        .into_iter()
        .map(|(arguments, observation)| {
            let known = census
                .store
                .get(observation.kind, &observation.key)
                .map_or(&observation.fields, |entity| &entity.fields);
            (
                arguments,
                schema.views[observation.view]
                    .shape
                    .overlay(known, &observation.fields),
            )
        });
    let examples = Vec::from_iter(examples);
    let examples = Vec::from_iter(
        examples
            .iter()
            .map(|(arguments, fields)| (*arguments, fields)),
    );
    Selector::learn(
        &visit.operations[id],
        &schema.kinds[subject.kind],
        &census.store,
        &examples,
    )
}
