//! The data as it was before the visit.
//!
//! People do not read everything before they write. What is first seen after a write, and was not made or changed by one,
//! was there from the start.

use crate::census::{Census, creation_time};
use crate::history::{EntityHistory, Example};
use crate::intent::{Act, Intents};
use crate::prelude::*;
use crate::schema::Schema;
use crate::schema::view::ViewId;
use crate::store::{Entity, KindId, Store, UNSHOWN, slot_of};
use crate::values::leaves;
use crate::visit::verbs::Verb;
use crate::visit::{StepId, Visit};
use crate::writes::Writes;
use crate::writes::effects::UnexplainedChange;

/// From how many entities the usual value of a field is taken.
const SAMPLES: usize = 60;

/// The entities that no recorded call made.
pub fn preexisting(
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    intents: &Intents,
    histories: &[EntityHistory<'_>],
) -> Store {
    let mut later: Set<(KindId, &Name)> = Set::default();
    let mut renamed: Map<(KindId, &Name), &Name> = Map::default();
    for history in histories {
        for (_, recorded_write) in &history.recorded_writes {
            match &recorded_write.act {
                Act::Create { key: Some(key) }
                    if census.first_step(history.kind, key) >= Some(recorded_write.step) =>
                {
                    later.insert((history.kind, key));
                }
                Act::Update { key, new_key } if key != new_key => {
                    later.insert((history.kind, new_key));
                    renamed.extend(
                        history
                            .key
                            .as_ref()
                            .filter(|_| !history.is_born())
                            .map(|first| ((history.kind, new_key), first)),
                    );
                }
                _ => {}
            }
        }
    }
    let writes =
        Vec::from_iter((0..visit.steps.len()).filter(|&step| intents.is_write(visit, step)));
    let mut store = schema.empty_store();
    for (kind, definition) in schema.kinds.iter().enumerate() {
        for (key, entity) in census.store.entities(kind) {
            match (renamed.get(&(kind, key)), &definition.identity) {
                (Some(&old_key), Some(identity)) if census.store.get(kind, old_key).is_none() => {
                    store.put(
                        kind,
                        old_key,
                        Entity::new(identity.put(&entity.fields, Some(old_key.clone().into()))),
                    );
                }
                _ if later.contains(&(kind, key))
                    || is_by_product(visit, census, intents, &writes, kind, key) => {}
                _ => store.put(kind, key, entity.clone()),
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
    if let Some(created) = census
        .store
        .get(kind, key)
        .and_then(|entity| creation_time(&entity.fields))
    {
        let is_just_after = |&write: &StepId| {
            (-1..=2).contains(&(created.as_second() - visit.steps[write].time.as_second()))
        };
        return created >= visit.steps[first_write].time
            || (created.as_second() > visit.steps[0].time.as_second()
                && writes.iter().any(is_just_after));
    }
    // The same read did not show it before, and no write to its kind can have moved it into view.
    let step = &visit.steps[first.step];
    let earlier = visit.successes_of(step.operation).rfind(|(id, other)| {
        *id < first.step
            && other.call.arguments == step.call.arguments
            && other.call.selection == step.call.selection
    });
    earlier
        .filter(|_| first.place.is_some() && intents.reads.contains_key(&step.operation))
        .is_some_and(|(earlier, _)| {
            let between = || {
                writes
                    .iter()
                    .filter(|&&write| (earlier..first.step).contains(&write))
            };
            let is_to_kind = |write: &StepId| {
                intents
                    .writes
                    .get(&visit.steps[*write].operation)
                    .is_some_and(|intent| intent.kind == kind)
            };
            between().next().is_some() && !between().any(is_to_kind)
        })
}

/// Puts in doubt the values that were first seen after a write which sets them.
pub fn doubt_overwritten(store: &mut Store, writes: &Writes, histories: &[EntityHistory<'_>]) {
    for history in histories.iter().filter(|history| !history.is_born()) {
        let mut overwritten = Vec::new();
        for (index, (operation, recorded_write)) in history.recorded_writes.iter().enumerate() {
            let Some(recipe) = &writes.operations[operation].update else {
                continue;
            };
            let sent = recipe
                .assignments
                .iter()
                .filter(|assignment| assignment.argument.get(&recorded_write.input).is_some())
                .map(|assignment| &assignment.field);
            let direct = Vec::from_iter(
                sent.chain(
                    recipe
                        .generated_fields
                        .iter()
                        .map(|generated| &generated.field),
                )
                .chain(&recipe.doubted),
            );
            let derived = writes.derivations[history.kind]
                .iter()
                .filter(|derivation| {
                    derivation
                        .sources()
                        .iter()
                        .any(|source| direct.contains(&&source.own_path()))
                });
            let is_blind = |field: &&Path| {
                Example { history, index }
                    .observe(field)
                    .is_some_and(|seen| seen.before.is_none())
            };
            overwritten.extend(
                derived
                    .map(|derivation| &derivation.target)
                    .chain(direct.iter().copied())
                    .filter(is_blind),
            );
        }
        if let Some(key) = &history.key {
            store.edit(history.kind, key, |entity| {
                overwritten
                    .into_iter()
                    .for_each(|field| entity.doubt(field))
            });
        }
    }
}

/// Puts in doubt the values that were first seen after a write which changes their field by no rule.
pub fn doubt_unsettled(
    store: &mut Store,
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    writes: &Writes,
) {
    for (&operation, all) in &writes.effects.unsettled {
        let Some((first_call, _)) = visit.successes_of(operation).next() else {
            continue;
        };
        for UnexplainedChange { kind, field, .. } in
            all.iter().filter(|unsettled| !unsettled.field.is_root())
        {
            let is_seen_late = |key: &&Name| {
                let first = census
                    .of(*kind, key)
                    .find(|observation| schema.views[observation.view].shape.has(field));
                first.is_some_and(|observation| observation.step > first_call)
            };
            for key in Vec::from_iter(store.entities(*kind).keys().filter(is_seen_late).cloned()) {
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
            && history
                .key
                .as_ref()
                .is_some_and(|key| store.get(history.kind, key).is_none())
        {
            store.notes.doubts.insert((history.kind, Path::default()));
        }
    }
}

/// Gives each entity the fields that only other views than those which showed it have. Gives those fields.
///
/// An entity that was only ever in a list needs them to be read by itself.
pub fn complete(
    store: &mut Store,
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    writes: &Writes,
) -> Set<(KindId, Path)> {
    let mut completed = Set::default();
    for (kind, definition) in schema.kinds.iter().enumerate() {
        let views_of = |key: &Name| {
            distinct(
                census
                    .of(kind, key)
                    .filter(|observation| visit.operation_of(observation.step).verb != Verb::Delete)
                    .map(|observation| observation.view),
            )
        };
        let covers = |views: &[ViewId], field: &Path| {
            views
                .iter()
                .any(|&view| schema.views[view].shape.has(field))
        };
        let mut groups: Map<Vec<ViewId>, Vec<&Name>> = Map::default();
        census
            .store
            .entities(kind)
            .keys()
            .for_each(|key| groups.entry(views_of(key)).or_default().push(key));

        for field in definition
            .shape
            .leaves()
            .into_iter()
            .filter(|field| slot_of(field).is_none())
        {
            let (knowing, lacking): (Vec<_>, Vec<_>) =
                groups.iter().partition(|(views, _)| covers(views, &field));
            let known = knowing
                .iter()
                .flat_map(|(_, keys)| keys.iter())
                .take(SAMPLES)
                .filter_map(|key| census.store.get(kind, key));
            let known = Vec::from_iter(known.map(|entity| entity.get(&field)));
            if known.is_empty() || lacking.is_empty() {
                continue;
            }
            completed.insert((kind, field.clone()));
            let usual = commonest(
                known
                    .iter()
                    .filter(|value| value.is_none_or(Json::is_blank)),
            )
            .or(commonest(&known))
            .copied()
            .flatten();
            // What others refer to is no guess at what this one does.
            let none = usual
                .filter(|usual| usual.as_list().is_some() && definition.links.contains_key(&field))
                .map(crate::values::blank);
            let usual = none.as_ref().or(usual);
            let is_unanimous = sole(&known).is_some()
                && known.len()
                    >= if usual.is_none_or(Json::is_blank) {
                        3
                    } else {
                        2
                    };
            let derivation = writes.derivations[kind]
                .iter()
                .find(|derivation| derivation.target == field);
            for key in lacking.iter().flat_map(|(_, keys)| keys.iter()) {
                let Some(entity) = store
                    .get(kind, key)
                    .filter(|entity| has_room(entity, &field))
                else {
                    continue;
                };
                let derived = derivation.and_then(|derivation| {
                    Some((
                        derivation.evaluate(&entity.fields, store, None)?,
                        derivation.is_proved,
                    ))
                });
                let shown_elsewhere = (field.first() == UNSHOWN && !is_unanimous)
                    .then(|| entity.get(&Path(field.0[2..].to_vec())))
                    .flatten();
                let (value, is_sure) = derived
                    .or_else(|| {
                        from_other_side(kind, &field, entity, store, writes)
                            .map(|value| (Some(value), false))
                    })
                    .unwrap_or((shown_elsewhere.or(usual).cloned(), is_unanimous));
                store.edit(kind, key, |entity| entity.set(&field, value, is_sure));
            }
        }
    }
    completed
}

/// The value of a field that lists or counts the entities which refer to its own, as far as those were seen.
fn from_other_side(
    kind: KindId,
    field: &Path,
    entity: &Entity,
    store: &Store,
    writes: &Writes,
) -> Option<Json> {
    let Writes { effects, .. } = writes;
    let references = &effects.references;
    if let Some(counter) = effects
        .counters
        .iter()
        .find(|counter| references[counter.reference].to == kind && counter.field == *field)
    {
        let sources = references[counter.reference].sources(&entity.fields, store);
        return Some(
            sources
                .iter()
                .map(|(_, source)| counter.share(source))
                .sum::<f64>()
                .into(),
        );
    }
    let mirror = effects.mirrors.iter().find(|mirror| {
        references[mirror.backward].from == kind && references[mirror.backward].field == *field
    })?;
    let (forward, backward) = (&references[mirror.forward], &references[mirror.backward]);
    let list: Json = forward
        .sources(&entity.fields, store)
        .iter()
        .filter_map(|(_, source)| source.get(&backward.address).cloned())
        .collect();
    let is_list = store
        .entities(kind)
        .values()
        .filter_map(|other| other.get(field))
        .take(SAMPLES)
        .any(|value| value.as_list().is_some());
    if is_list {
        Some(mirror.arrange(&list, backward, store).0)
    } else {
        list.items().first().cloned()
    }
}

/// Whether an entity lacks a field, and has nothing such as null on the way to it.
fn has_room(entity: &Entity, field: &Path) -> bool {
    entity.get(field).is_none()
        && !leaves(&entity.fields)
            .iter()
            .any(|(path, value)| field.starts_with(path) && value.as_object().is_none())
}
