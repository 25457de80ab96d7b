//! Takes the census and the recorded writes, and gives the data as it was before the visit.
//!
//! People do not read everything before they write. What is first seen after a write, and was not made or changed by one,
//! was there from the start.

mod completion;

use core::ops::RangeInclusive;

pub use completion::complete;
use jiff::Timestamp;

use crate::census::{Census, creation_time};
use crate::history::{EntityHistory, Example};
use crate::intent::{Act, Intents};
use crate::names;
use crate::prelude::*;
use crate::schema::shape::conflicts;
use crate::schema::{Observation, Schema};
use crate::store::{Entity, KindId, Store};
use crate::values::leaves;
use crate::visit::{StepId, Visit};
use crate::writes::effects::UnexplainedChange;
use crate::writes::{Writes, nested};

/// How many seconds after a write an entity that it made may be dated. Clocks round, so that may be just before.
const SECONDS_AFTER_WRITE: RangeInclusive<i64> = -1..=2;

/// The entities that no recorded call made.
pub fn preexisting(
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    intents: &Intents,
    histories: &[EntityHistory<'_>],
) -> Store {
    // The keys that a write brought about, and for those that it gave to an older entity, that entity's first key.
    let mut new_keys: Set<(KindId, &Name)> = Set::default();
    let mut first_keys: Map<(KindId, &Name), &Name> = Map::default();
    for history in histories {
        for (_, recorded_write) in &history.recorded_writes {
            match &recorded_write.act {
                Act::Create { key: Some(key) }
                    if census.first_step(history.kind, key) >= Some(recorded_write.step) =>
                {
                    new_keys.insert((history.kind, key));
                }
                Act::Update { key, new_key } if key != new_key => {
                    new_keys.insert((history.kind, new_key));
                    if !history.is_born()
                        && let Some(first_key) = &history.key
                    {
                        first_keys.insert((history.kind, new_key), first_key);
                    }
                }
                Act::Create { .. } | Act::Update { .. } | Act::Delete { .. } => {}
            }
        }
    }

    let writes: Vec<StepId> = (0..visit.steps.len())
        .filter(|&step| intents.is_write(visit, step))
        .collect();
    let mut store = schema.empty_store();
    for (kind, definition) in schema.kinds.iter().enumerate() {
        for (key, entity) in census.store.entities(kind) {
            if let Some(&first_key) = first_keys.get(&(kind, key))
                && let Some(identity) = &definition.identity
                && census.store.get(kind, first_key).is_none()
            {
                // It was seen only after it was renamed.
                let fields = identity.put(&entity.fields, Some(first_key.clone().into()));
                store.put(kind, first_key, Entity::new(fields));
            } else if !new_keys.contains(&(kind, key))
                && !is_by_product(visit, census, intents, &writes, kind, key)
            {
                store.put(kind, key, entity.clone());
            }
        }
    }
    store
}

/// Whether a write to something else made an entity, as it does an entry in a log.
fn is_by_product(
    visit: &Visit,
    census: &Census<'_>,
    intents: &Intents,
    writes: &[StepId],
    kind: KindId,
    key: &Name,
) -> bool {
    let (Some(first), Some(&first_write)) = (census.of(kind, key).next(), writes.first()) else {
        return false;
    };
    if first.step < first_write {
        return false;
    }
    if was_sent_whole(visit, writes, first) {
        return true;
    }
    let entity = census.store.get(kind, key);
    match entity.and_then(|entity| creation_time(&entity.fields)) {
        Some(created) => {
            created >= visit.steps[first_write].time || is_time_of_a_write(visit, writes, created)
        }
        None => appears_after_other_writes(visit, intents, writes, first),
    }
}

/// Whether the last write before an entity was first seen, inside another, had all of it in a list.
fn was_sent_whole(visit: &Visit, writes: &[StepId], first: &Observation) -> bool {
    let is_entity = |item: &Json| {
        let has_key = item.members().any(|(name, value)| {
            names::is_identity(name) && value.to_key().as_ref() == Some(&first.key)
        });
        nested::is_whole(item) && has_key && conflicts(item, &first.fields).is_empty()
    };
    let earlier = &writes[..writes.partition_point(|&write| write <= first.step)];
    let Some(&write) = earlier.last().filter(|_| first.place.is_none()) else {
        return false;
    };
    let arguments = leaves(&visit.steps[write].call.arguments);
    let mut items = arguments
        .iter()
        .filter_map(|(_, value)| value.as_list())
        .flatten();
    items.any(is_entity)
}

fn is_time_of_a_write(visit: &Visit, writes: &[StepId], time: Timestamp) -> bool {
    let seconds_after = |step: StepId| time.as_second() - visit.steps[step].time.as_second();
    seconds_after(0) > 0
        && writes
            .iter()
            .any(|&write| SECONDS_AFTER_WRITE.contains(&seconds_after(write)))
}

/// Whether the read that first showed an entity was made before without showing it, and only other kinds were written since.
///
/// A write to its kind could have moved it into view.
fn appears_after_other_writes(
    visit: &Visit,
    intents: &Intents,
    writes: &[StepId],
    first: &Observation,
) -> bool {
    let step = &visit.steps[first.step];
    if first.place.is_none() || !intents.reads.contains_key(&step.operation) {
        return false;
    }
    let same_read = visit.successes_of(step.operation).rfind(|(id, other)| {
        *id < first.step
            && other.call.arguments == step.call.arguments
            && other.call.selection == step.call.selection
    });
    let Some((earlier, _)) = same_read else {
        return false;
    };
    let is_to_kind = |write: &StepId| {
        let intent = intents.writes.get(&visit.steps[*write].operation);
        intent.is_some_and(|intent| intent.kind == first.kind)
    };
    let mut between = writes
        .iter()
        .filter(|&&write| (earlier..first.step).contains(&write))
        .peekable();
    between.peek().is_some() && !between.any(is_to_kind)
}

/// Puts in doubt the values that were first seen after a write which sets them.
pub fn doubt_overwritten(store: &mut Store, writes: &Writes, histories: &[EntityHistory<'_>]) {
    for history in histories.iter().filter(|history| !history.is_born()) {
        let Some(key) = &history.key else {
            continue;
        };
        let mut overwritten = Vec::new();
        for index in 0..history.recorded_writes.len() {
            let example = Example { history, index };
            for field in updated_fields(example, writes) {
                if example
                    .observe(field)
                    .is_some_and(|seen| seen.before.is_none())
                {
                    overwritten.push(field);
                }
            }
        }
        store.edit(history.kind, key, |entity| {
            for field in overwritten {
                entity.doubt(field);
            }
        });
    }
}

/// The fields that a recorded write may have set by its recipe for updates, after those that are derived from them.
fn updated_fields<'w>(example: Example<'_>, writes: &'w Writes) -> Vec<&'w Path> {
    let (operation, _) = example.history.recorded_writes[example.index];
    let Some(recipe) = &writes.operations[&operation].update else {
        return Vec::new();
    };
    let mut direct = Vec::new();
    for assignment in &recipe.assignments {
        if assignment.argument.get(example.input()).is_some() {
            direct.push(&assignment.field);
        }
    }
    direct.extend(
        recipe
            .generated_fields
            .iter()
            .map(|generated| &generated.field),
    );
    direct.extend(&recipe.doubted);

    let mut fields = Vec::new();
    for derivation in &writes.derivations[example.history.kind] {
        let sources = derivation.sources();
        if sources
            .iter()
            .any(|source| direct.contains(&&source.own_path()))
        {
            fields.push(&derivation.target);
        }
    }
    fields.extend(direct);
    fields
}

/// Puts in doubt the values that were first seen after a write which changes their field by no rule.
pub fn doubt_unsettled(
    store: &mut Store,
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    writes: &Writes,
) {
    for (&operation, changes) in &writes.effects.unsettled {
        let Some((first_call, _)) = visit.successes_of(operation).next() else {
            continue;
        };
        for UnexplainedChange { kind, field, .. } in changes {
            if field.is_root() {
                continue;
            }
            let is_seen_late = |key: &&Name| {
                let mut observations = census.of(*kind, key);
                let first = observations.find(|seen| schema.views[seen.view].shape.has(field));
                first.is_some_and(|seen| seen.step > first_call)
            };
            let keys: Vec<Name> = store
                .entities(*kind)
                .keys()
                .filter(is_seen_late)
                .cloned()
                .collect();
            for key in keys {
                store.edit(*kind, &key, |entity| entity.doubt(field));
            }
        }
    }
}

/// Puts in doubt which entities a kind had, if the visit deleted one that it had neither seen nor made.
pub fn doubt_unseen_deleted(store: &mut Store, histories: &[EntityHistory<'_>]) {
    for history in histories.iter().filter(|history| !history.is_born()) {
        let is_deleted = history
            .recorded_writes
            .iter()
            .any(|(_, recorded_write)| matches!(recorded_write.act, Act::Delete { .. }));
        if is_deleted
            && let Some(key) = &history.key
            && store.get(history.kind, key).is_none()
        {
            store.notes.doubts.insert((history.kind, Path::default()));
        }
    }
}
