//! Writes of several entities in one call.
//!
//! Finds the argument that lists the entities, and splits a call into one input for each.

use afterwire_api::conventions::BODY;

use super::Evidence;
use crate::names::{self, WRAPPER};
use crate::prelude::*;
use crate::values::{is_same_key, leaves, scalars};
use crate::visit::{OperationId, StepId};

/// The arguments for each entity that a call writes: those of the call, with one item in the place of the list at `each`.
pub fn inputs(arguments: &Json, each: Option<&Path>) -> Vec<Json> {
    if let Some(each) = each
        && let Some(items) = each.get(arguments).and_then(Json::as_list)
    {
        let with_item = |item: &Json| each.put(arguments, Some(item.clone()));
        return items.iter().map(with_item).collect();
    }
    vec![arguments.clone()]
}

/// The argument that lists the entities to write, if an operation has one.
pub(super) fn find(evidence: Evidence<'_>, id: OperationId) -> Option<Path> {
    let Evidence { visit, schema, .. } = evidence;
    let subject = schema.subjects.get(&id);
    let shows_list = subject.is_some_and(|subject| subject.is_list);
    let shows_one = subject.is_some_and(|subject| !subject.is_list);
    let last_slot = visit.operations[id]
        .route()
        .and_then(|route| route.last_slot());
    // `PATCH /notes/7` is to one entity, whatever lists it sends.
    if last_slot.is_some() && shows_one {
        return None;
    }
    for (step_id, step) in visit.successes_of(id) {
        let Some(body) = step.call.arguments.get(BODY) else {
            continue;
        };
        for (path, list) in leaves(&step.call.arguments) {
            let items = list.as_list().unwrap_or_default();
            if path.first() != BODY || items.is_empty() {
                continue;
            }
            let lists_entities = if items.iter().all(|item| item.as_object().is_some()) {
                let is_most_of_body = scalars(list).len() * 2 > scalars(body).len();
                let is_whole_body = path.0.len() == 1;
                is_most_of_body && (is_whole_body || !is_field(evidence, id, path.last(), body))
            } else {
                shows_list && names_new_entities(evidence, step_id, items)
            };
            if lists_entities {
                return Some(path);
            }
        }
    }
    None
}

/// Whether a list is a field of the entity: `{"name": "a", "tags": [{…}, {…}]}` writes one entity that has tags.
fn is_field(evidence: Evidence<'_>, id: OperationId, name: &str, body: &Json) -> bool {
    let Evidence { visit, schema, .. } = evidence;
    let has_siblings = body.members().count() > 1;
    if !has_siblings && WRAPPER.spell(name) {
        return false;
    }
    let shown_kind = schema.subjects.get(&id).map(|subject| subject.kind);
    let nouns = &visit.operations[id].nouns;
    let related = schema
        .kinds
        .iter()
        .enumerate()
        .filter(|(kind, definition)| {
            shown_kind == Some(*kind) || nouns.iter().any(|noun| definition.nouns.contains(noun))
        });
    let mut fields = related.flat_map(|(_, definition)| definition.shape.leaves());
    fields.any(|field| names::noun(field.last()) == names::noun(name))
}

/// Whether an answer has a new entity for each item, as when `{"usernames": ["a", "b"]}` is answered with two new users.
fn names_new_entities(evidence: Evidence<'_>, step: StepId, items: &[Json]) -> bool {
    let census = evidence.census;
    let shown = census.observations.subjects_at(step);
    let mut new = shown
        .filter(|observation| census.first_step(observation.kind, &observation.key) == Some(step));
    let is_each_shown = items.iter().all(|item| {
        new.next().is_some_and(|observation| {
            let values = scalars(&observation.fields);
            values.iter().any(|value| is_same_key(value, item))
        })
    });
    is_each_shown && new.next().is_none()
}
