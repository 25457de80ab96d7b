//! Learns the template of each operation's answer where it succeeds.
//!
//! The recorded calls go in, each with the entities that it was about. Out come the `success` and `blamed` of each plan, and
//! the behaviour of the operations that are no lists.

use core::cmp::Reverse;

use afterwire_api::conventions::{Content, Response};

use super::lists::{Contexts, List};
use super::{Behaviour, Plans, Sources, list_place, verify};
use crate::prelude::*;
use crate::query::Row;
use crate::query::dialect::Role;
use crate::schema::shape::conflicts;
use crate::store::KindId;
use crate::template::learn::{Habits, Learner, Sample};
use crate::template::{Node, reply};
use crate::values::leaves;
use crate::visit::OperationId;
use crate::visit::verbs::Verb;

/// From how many calls a template is learned.
const SAMPLES: usize = 60;
/// How many lists may lend their samples to those that were paged through less.
const MOST_DONORS: usize = 8;

/// The behaviour of an operation that is no list, and the contexts of its calls that worked.
pub(super) fn behaviour(sources: Sources<'_>, id: OperationId) -> (Behaviour, Contexts<'_>) {
    let worked = sources
        .visit
        .steps_of(id)
        .filter(|(_, step)| has_worked(&step.response));
    let contexts: Contexts<'_> = spread(worked.collect(), SAMPLES)
        .into_iter()
        .filter_map(|(step, _)| Some((step, sources.context(step)?)))
        .collect();
    if let Some(write) = sources.writes.operations.get(&id) {
        return (
            Behaviour::Write,
            with_written_rows(sources, write.kind, contexts),
        );
    }
    let Some(selectors) = sources.intents.reads.get(&id) else {
        let is_session = sources.visit.operations[id].verb == Verb::Session;
        let behaviour = if is_session {
            Behaviour::OtherRead
        } else {
            Behaviour::OtherWrite
        };
        return (behaviour, contexts);
    };
    if let Some(kind) = kind_listed_by_name(sources, id, &contexts) {
        return (Behaviour::Names(kind), contexts);
    }
    match sources.schema.subjects.get(&id) {
        Some(subject) if !selectors.is_empty() => {
            let item = Behaviour::Item {
                kind: subject.kind,
                selectors: selectors.clone(),
            };
            (item, with_shown_row(sources, subject.kind, contexts))
        }
        _ => (Behaviour::OtherRead, contexts),
    }
}

/// Whether a response is a success or a redirect. A 304 says nothing of the answer.
fn has_worked(response: &Response) -> bool {
    (200..400).contains(&response.status) && !response.is_failure() && response.status != 304
}

/// Gives each context the entities that its call wrote. Calls that wrote none are left out, unless all did.
fn with_written_rows<'s>(
    sources: Sources<'s>,
    kind: KindId,
    contexts: Contexts<'s>,
) -> Contexts<'s> {
    let simulation = sources.simulation;
    let mut filled = Vec::new();
    for (step, context) in contexts {
        let rows = simulation.written.get(&step).cloned().unwrap_or_default();
        let mut context = context.with_rows(kind, rows);
        context.is_new = simulation.creations.contains(&step);
        let before = step
            .checked_sub(1)
            .and_then(|before| simulation.stores[before].as_ref());
        let former = before
            .zip(context.rows.first())
            .and_then(|(store, row)| store.get(kind, &row.key));
        context.former = former.map(|entity| entity.fields.clone());
        filled.push((step, context));
    }
    if filled.iter().any(|(_, context)| !context.rows.is_empty()) {
        filled.retain(|(_, context)| !context.rows.is_empty());
    }
    filled
}

/// Gives each context the entity that its call showed. Calls whose entity is not in the store are left out.
fn with_shown_row<'s>(sources: Sources<'s>, kind: KindId, contexts: Contexts<'s>) -> Contexts<'s> {
    let observations = &sources.census.observations;
    let filled = contexts.into_iter().filter_map(|(step, context)| {
        let key = observations.subjects_at(step).next()?.key.clone();
        let entity = context.store.get(kind, &key)?.clone();
        Some((step, context.with_rows(kind, vec![Row { key, entity }])))
    });
    filled.collect()
}

/// The kind of which a read lists only the names, if it does.
fn kind_listed_by_name(
    sources: Sources<'_>,
    id: OperationId,
    contexts: &Contexts<'_>,
) -> Option<KindId> {
    // What is under one entity, as `/rooms/7/members` is, does not list all of a kind.
    let route = sources.visit.operations[id].route();
    let is_under_one =
        route.is_some_and(|route| route.slots().next().is_some() && route.tree_slot().is_none());
    if is_under_one || !sources.shows_at_most_a_document(id) {
        return None;
    }
    let samples = samples(sources, contexts);
    if samples.is_empty() {
        return None;
    }
    template(sources, id, None, &[], Habits::default(), &samples).listed_kind()
}

/// Each context with its recorded answer, where that can be used.
pub(super) fn samples<'s>(sources: Sources<'_>, contexts: &Contexts<'s>) -> Vec<Sample<'s>> {
    let usable = contexts
        .iter()
        .filter(|(step, _)| sources.response(*step).body != Content::Unusable);
    usable
        .map(|(step, context)| {
            Sample::new(context.clone(), reply::to_value(sources.response(*step)))
        })
        .collect()
}

/// Learns a template for samples of an operation, which show entities of `kind` at `subject_paths`.
pub(super) fn template(
    sources: Sources<'_>,
    id: OperationId,
    kind: Option<KindId>,
    subject_paths: &[Path],
    habits: Habits,
    samples: &[Sample<'_>],
) -> Node {
    let side_entities = sources
        .schema
        .side_entities
        .get(&id)
        .map_or(&[][..], Vec::as_slice);
    let learner = Learner {
        schema: sources.schema,
        operation: &sources.visit.operations[id],
        kind,
        subject_paths,
        side_entities,
        habits,
        omits_first_page: sources.omits_first_page,
    };
    learner.learn(&Path::default(), samples)
}

/// Fills in the `success` and `blamed` of each plan. `contexts` is by operation.
pub(super) fn learn(sources: Sources<'_>, plans: &mut Plans, contexts: &[Contexts<'_>]) {
    let donors = most_paged_lists(plans, contexts);
    for (id, operation_contexts) in contexts.iter().enumerate() {
        let mut samples = samples(sources, operation_contexts);
        if samples.is_empty() {
            continue;
        }
        let behaviour = &plans.all[id].behaviour;
        let kind = kind_of(sources, behaviour, id);
        let paths = subject_paths(sources, id, behaviour, operation_contexts);
        let mut habits = Habits::default();
        if let Behaviour::List(list) = behaviour {
            habits.states_total = list.states_total;
            habits.has_keyed_cursors = has_keyed_cursors(list);
            // A list that was paged through more shows how this one would lead to its other pages.
            if list.has_seen != (true, true) {
                for &donor in donors.iter().take_while(|&&donor| donor != id) {
                    if let Some(foreign) = lend(sources, donor, &contexts[donor], paths, &samples) {
                        samples.extend(foreign);
                        inherit_paging(plans, id, donor);
                        break;
                    }
                }
            }
        }
        let mut template = template(sources, id, kind, paths, habits, &samples);
        if let Some(part) = plans.parts.get(&id) {
            template.replace(&part.place.0, part.node.clone());
        }
        plans.all[id].blamed = verify::blame(sources, &plans.cursors, id, &template, &samples);
        plans.all[id].success = Some(template);
    }
}

/// The lists that had pages with only some of the matching entities, those with the most such pages first.
fn most_paged_lists(plans: &Plans, contexts: &[Contexts<'_>]) -> Vec<OperationId> {
    let partial_pages = |id: OperationId| {
        let pages = contexts[id]
            .iter()
            .filter_map(|(_, context)| context.page.as_ref());
        pages.filter(|page| page.count < page.total()).count()
    };
    let is_list = |id: OperationId| {
        let behaviour = &plans.all[id].behaviour;
        matches!(behaviour, Behaviour::List(list) if !list.is_tally)
    };
    let mut lists: Vec<OperationId> = (0..contexts.len())
        .filter(|&id| is_list(id) && partial_pages(id) > 0)
        .collect();
    lists.sort_by_key(|&id| Reverse(partial_pages(id)));
    lists.truncate(MOST_DONORS);
    lists
}

/// Whether some parameter of a list points at an entity to go on from.
fn has_keyed_cursors(list: &List) -> bool {
    let mut roles = list.learned.dialect.roles.values();
    roles.any(|role| matches!(role, Role::After | Role::From))
}

/// Counts the next and previous pages that a donor was seen to have as seen of the list that took its samples.
fn inherit_paging(plans: &mut Plans, id: OperationId, donor: OperationId) {
    let Behaviour::List(donor) = &plans.all[donor].behaviour else {
        return;
    };
    let (lends_next, lends_previous) = donor.has_seen;
    if let Behaviour::List(list) = &mut plans.all[id].behaviour {
        let (has_seen_next, has_seen_previous) = &mut list.has_seen;
        *has_seen_next |= lends_next;
        *has_seen_previous |= lends_previous;
    }
}

fn kind_of(sources: Sources<'_>, behaviour: &Behaviour, id: OperationId) -> Option<KindId> {
    match behaviour {
        Behaviour::List(list) => Some(list.kind),
        Behaviour::Item { kind, .. } => Some(*kind),
        Behaviour::Write => Some(sources.writes.operations[&id].kind),
        Behaviour::Names(_) | Behaviour::OtherRead | Behaviour::OtherWrite => None,
    }
}

/// Where an operation's answers show the entities of its contexts. Empty if some answer shows others.
///
/// A delete's answer must also have the entity's fields. It may be a tombstone, which has only the same key.
fn subject_paths<'s>(
    sources: Sources<'s>,
    id: OperationId,
    behaviour: &Behaviour,
    contexts: &Contexts<'_>,
) -> &'s [Path] {
    let Some(subject) = sources.schema.subjects.get(&id) else {
        return &[];
    };
    let is_tally = matches!(behaviour, Behaviour::List(list) if list.is_tally);
    if is_tally || Some(subject.kind) != kind_of(sources, behaviour, id) {
        return &[];
    }
    let write = sources.writes.operations.get(&id);
    let deletes = write.is_some_and(|write| write.deletes);
    for (step, context) in contexts {
        let observations = sources.census.observations.subjects_at(*step);
        for (observation, row) in observations.zip(context.rows.iter()) {
            if observation.key != row.key {
                return &[];
            }
            if deletes && !is_part_of(&observation.fields, &row.entity.fields) {
                return &[];
            }
        }
    }
    &subject.paths
}

/// Whether the stored entity has every member that was shown, and none with another value.
fn is_part_of(shown: &Json, stored: &Json) -> bool {
    conflicts(shown, stored).is_empty()
        && shown.members().all(|(name, _)| stored.get(name).is_some())
}

/// The samples of another list, with its entities where this one has them. `None` if its answers have another form.
fn lend<'s>(
    sources: Sources<'_>,
    donor: OperationId,
    contexts: &Contexts<'s>,
    paths: &[Path],
    native: &[Sample<'_>],
) -> Option<Vec<Sample<'s>>> {
    let from = list_place(sources.schema.subjects[&donor].paths.first()?);
    let to = list_place(paths.first()?);
    if from.0.len() != to.0.len() {
        return None;
    }
    let mut foreign = samples(sources, contexts);
    for sample in &mut foreign {
        sample.is_foreign = true;
        if from != to
            && let Some(value) = &mut sample.value
        {
            let entities = from.get(value).cloned();
            *value = to.put(&from.put(value, None), entities);
        }
    }
    let foreign_places = leaf_places(&foreign);
    let is_in_foreign = |place: &Path| foreign_places.iter().any(|other| other.overlaps(place));
    leaf_places(native)
        .iter()
        .all(is_in_foreign)
        .then_some(foreign)
}

fn leaf_places(samples: &[Sample<'_>]) -> Set<Path> {
    let values = samples.iter().filter_map(|sample| sample.value.as_ref());
    values.flat_map(leaves).map(|(path, _)| path).collect()
}
