//! Writes of several entities in one call.

use afterwire_api::conventions::BODY;

use super::Evidence;
use crate::names::{self, WRAPPER};
use crate::prelude::*;
use crate::values::{is_same_key, leaves, scalars};
use crate::visit::OperationId;

/// The arguments for each entity that a call writes: those of the call, with one item in the place of the list at `each`.
pub fn inputs(arguments: &Json, each: Option<&Path>) -> Vec<Json> {
    match each.and_then(|each| Some((each, each.get(arguments)?.as_list()?))) {
        Some((each, items)) => items
            .iter()
            .map(|item| each.put(arguments, Some(item.clone())))
            .collect(),
        None => vec![arguments.clone()],
    }
}

/// The argument that lists the entities to write, if an operation has one.
pub(super) fn find(evidence: Evidence<'_>, id: OperationId) -> Option<Path> {
    let Evidence {
        visit,
        schema,
        census,
    } = evidence;
    let operation = &visit.operations[id];
    let subject = schema.subjects.get(&id);
    // `PATCH /notes/7` is to one entity, whatever lists it sends.
    let names_one = operation
        .route()
        .is_some_and(|route| route.last_slot().is_some());
    if names_one && subject.is_some_and(|subject| !subject.is_list) {
        return None;
    }
    // `{"name": "a", "tags": [{…}, {…}]}` writes one entity that has tags.
    let is_field = |name: &str, has_siblings: bool| {
        let related = schema
            .kinds
            .iter()
            .enumerate()
            .filter(|(kind, definition)| {
                subject.is_some_and(|subject| subject.kind == *kind)
                    || operation
                        .nouns
                        .iter()
                        .any(|noun| definition.nouns.contains(noun))
            });
        let mut paths = related.flat_map(|(_, kind)| kind.shape.leaves());
        (has_siblings || !WRAPPER.spell(name))
            && paths.any(|path| names::noun(path.last()) == names::noun(name))
    };
    visit.successes_of(id).find_map(|(step_id, step)| {
        let body = step.call.arguments.get(BODY)?;
        let lists = leaves(&step.call.arguments)
            .into_iter()
            .filter(|(path, _)| path.first() == BODY);
        let mut lists = lists.filter_map(|(path, value)| {
            Some((
                path,
                value,
                value.as_list().filter(|items| !items.is_empty())?,
            ))
        });
        let (path, ..) = lists.find(|(path, list, items)| {
            if items.iter().all(|item| item.as_object().is_some()) {
                return scalars(list).len() * 2 > scalars(body).len()
                    && (path.0.len() == 1 || !is_field(path.last(), body.members().count() > 1));
            }
            // `{"usernames": ["a", "b"]}`, answered with two new users.
            let new = census
                .observations
                .subjects_at(step_id)
                .filter(|observation| {
                    census.first_step(observation.kind, &observation.key) == Some(step_id)
                });
            let is_named = new.clone().zip(*items).all(|(observation, item)| {
                scalars(&observation.fields)
                    .iter()
                    .any(|value| is_same_key(value, item))
            });
            subject.is_some_and(|subject| subject.is_list) && new.count() == items.len() && is_named
        })?;
        Some(path)
    })
}
