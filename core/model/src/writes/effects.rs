//! What a write to one entity does to others.

use jiff::Timestamp;

use super::conversion::Merge;
use super::derivations::Derivation;
use super::references::Reference;
use crate::prelude::*;
use crate::query::order::{Order, SortKey};
use crate::store::{Entity, KindId, Store};
use crate::values::clock::Stamp;
use crate::values::{differences, is_same_key};
use crate::visit::OperationId;

/// The index of a reference.
pub type ReferenceId = usize;

/// How far a delete is followed from parents to children.
const DEEPEST: usize = 4;

/// A field that counts the entities which refer to its own.
#[derive(Debug, Clone)]
pub struct Counter {
    pub reference: ReferenceId,
    pub field: Path,
    /// A field of those entities, and the value that those have which count.
    pub condition: Option<(Path, Json)>,
    /// The field of theirs that is added up, if it is a sum.
    pub amount: Option<Path>,
}

impl Counter {
    /// What one entity adds.
    pub fn share(&self, entity: &Entity) -> f64 {
        let counts = self
            .condition
            .as_ref()
            .is_none_or(|(field, value)| entity.get(field) == Some(value));
        let amount = self
            .amount
            .as_ref()
            .map_or(Some(1.0), |field| entity.get(field)?.as_f64());
        amount.filter(|_| counts).unwrap_or(0.0)
    }
}

/// Two references that say the same from both sides, as a user's groups and a group's users do.
#[derive(Debug, Clone)]
pub struct Mirror {
    pub forward: ReferenceId,
    pub backward: ReferenceId,
    /// The orders that the lists of the backward one are in, the likeliest first.
    pub orders: Vec<ListOrder>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ListOrder {
    /// In which they were put on it.
    Added,
    Sorted(SortKey),
}

impl ListOrder {
    /// A list of references in this order.
    pub fn arrange(&self, list: &Json, reference: &Reference, store: &Store) -> Json {
        let (Self::Sorted(key), Some(items)) = (self, list.as_list()) else {
            return list.clone();
        };
        let position = |item: &Json| {
            store.entities(reference.to).get_index_of(
                store
                    .table(reference.to)
                    .find(&reference.address, item)
                    .first()?
                    .0,
            )
        };
        let by_position: Map<usize, &Json> = items
            .iter()
            .filter_map(|item| Some((position(item)?, item)))
            .collect();
        let mut positions = Vec::from_iter(by_position.keys().copied());
        positions.sort_unstable();
        Order {
            keys: vec![key.clone()],
            ..Order::default()
        }
        .sort(&mut positions, reference.to, store);
        let unknown = items.iter().filter(|item| position(item).is_none());
        positions
            .iter()
            .map(|position| by_position[position])
            .chain(unknown)
            .cloned()
            .collect()
    }
}

impl Mirror {
    /// A list in its order, and whether no rival order gives another.
    pub fn arrange(&self, list: &Json, backward: &Reference, store: &Store) -> (Json, bool) {
        let mut arranged = self
            .orders
            .iter()
            .map(|order| order.arrange(list, backward, store));
        let first = arranged.next().unwrap_or(list.clone());
        let is_sure = arranged.all(|other| other == first);
        (first, is_sure)
    }
}

/// A clock that is set when an entity that refers to its own is written.
#[derive(Debug, Clone)]
pub struct Touch {
    pub reference: ReferenceId,
    pub field: Path,
    pub stamp: Stamp,
    /// The operations that were seen to set it.
    pub operations: Set<OperationId>,
}

/// What becomes of an entity when one that it refers to is deleted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OnDelete {
    Deleted,
    /// The reference is taken out of its list, or is null.
    Detached,
    Kept,
}

/// Something that an operation was seen to change, in a way that no rule explains.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct UnexplainedChange {
    pub kind: KindId,
    /// The root stands for which entities there are.
    pub field: Path,
    /// If it only changed entities that the written one refers to: by which reference.
    pub through: Option<ReferenceId>,
}

/// One entity, before and after a write.
pub struct Change {
    pub kind: KindId,
    pub key: Name,
    pub before: Option<Entity>,
    pub after: Option<Entity>,
}

#[derive(Default)]
pub struct Effects {
    pub references: Vec<Reference>,
    /// For each reference, and whether a recording shows it.
    pub on_deletes: Vec<(OnDelete, bool)>,
    pub counters: Vec<Counter>,
    pub mirrors: Vec<Mirror>,
    pub touches: Vec<Touch>,
    pub unsettled: Map<OperationId, Set<UnexplainedChange>>,
}

/// The spreading of one change through the store.
pub struct Propagation<'r> {
    pub effects: &'r Effects,
    /// By kind.
    pub derivations: &'r [Vec<Derivation>],
    pub store: &'r mut Store,
    pub operation: OperationId,
    pub now: Timestamp,
}

impl Effects {
    /// The fields of a kind that writes to other entities keep up.
    pub fn maintained(&self, kind: KindId) -> Vec<Path> {
        let counts = self
            .counters
            .iter()
            .filter(|counter| self.references[counter.reference].to == kind);
        counts.map(|counter| counter.field.clone()).collect()
    }

    /// Those, and the lists that mirror the references of others.
    pub fn followed(&self, kind: KindId) -> Vec<Path> {
        let mirrored = self
            .mirrors
            .iter()
            .map(|mirror| &self.references[mirror.backward])
            .filter(|backward| backward.from == kind);
        mirrored
            .map(|backward| backward.field.clone())
            .chain(self.maintained(kind))
            .collect()
    }

    /// The keys of the entities that a change's entity referred to, before or after it.
    pub fn targets(&self, reference: ReferenceId, change: &Change, store: &Store) -> Vec<Name> {
        let reference = &self.references[reference];
        let versions = change
            .before
            .iter()
            .chain(&change.after)
            .filter(|_| reference.from == change.kind);
        distinct(
            versions
                .flat_map(|entity| reference.targets(&entity.fields, store))
                .map(|(key, _)| key.clone()),
        )
    }

    /// Puts in doubt what an operation changes without a rule.
    pub fn unsettle(&self, operation: OperationId, changes: &[Change], store: &mut Store) {
        for UnexplainedChange {
            kind,
            field,
            through,
        } in self.unsettled.get(&operation).into_iter().flatten()
        {
            let Some(reference) = through else {
                store.notes.doubts.insert((*kind, field.clone()));
                continue;
            };
            for key in Vec::from_iter(
                changes
                    .iter()
                    .flat_map(|change| self.targets(*reference, change, store)),
            ) {
                store.edit(*kind, &key, |entity| entity.doubt(field));
            }
        }
    }
}

impl Propagation<'_> {
    pub fn spread(&mut self, change: &Change, depth: usize) {
        self.count(change);
        self.mirror(change);
        self.touch(change);
        match (&change.before, &change.after) {
            (Some(before), Some(after)) => self.follow(change.kind, before, after),
            (Some(before), None) if depth < DEEPEST => self.orphan(change.kind, before, depth),
            _ => {}
        }
    }

    fn count(&mut self, change: &Change) {
        let effects = self.effects;
        for counter in effects
            .counters
            .iter()
            .filter(|counter| effects.references[counter.reference].from == change.kind)
        {
            let reference = &effects.references[counter.reference];
            for (entity, step) in [(&change.before, -1.0), (&change.after, 1.0)] {
                let Some(entity) = entity else {
                    continue;
                };
                let rests_on_doubt = entity.is_in_doubt(&reference.field)
                    || counter
                        .condition
                        .as_ref()
                        .is_some_and(|(field, _)| entity.is_in_doubt(field));
                for key in keys(reference.targets(&entity.fields, self.store)) {
                    self.store.edit(reference.to, &key, |target| {
                        let count = target
                            .get(&counter.field)
                            .and_then(Json::as_f64)
                            .map(|count| count + step * counter.share(entity));
                        let is_sure = !rests_on_doubt && !target.is_in_doubt(&counter.field);
                        count.into_iter().for_each(|count| {
                            target.set(&counter.field, Some(count.into()), is_sure)
                        });
                    });
                }
            }
        }
    }

    fn mirror(&mut self, change: &Change) {
        let effects = self.effects;
        for mirror in effects
            .mirrors
            .iter()
            .filter(|mirror| effects.references[mirror.forward].from == change.kind)
        {
            let (forward, backward) = (
                &effects.references[mirror.forward],
                &effects.references[mirror.backward],
            );
            let [old, new] = [&change.before, &change.after].map(|entity| {
                entity
                    .as_ref()
                    .map(|entity| keys(forward.targets(&entity.fields, self.store)))
                    .unwrap_or_default()
            });
            let Some(own) = change
                .after
                .as_ref()
                .or(change.before.as_ref())
                .and_then(|entity| entity.get(&backward.address))
            else {
                continue;
            };
            for key in old.iter().filter(|key| !new.contains(key)) {
                self.store.edit(forward.to, key, |target| {
                    detach(target, &backward.field, own, true)
                });
            }
            for key in new.iter().filter(|key| !old.contains(key)) {
                let Some(list) = self
                    .store
                    .get(forward.to, key)
                    .and_then(|target| target.get(&backward.field))
                else {
                    continue;
                };
                let appended = if list.as_list().is_some() {
                    Merge::Append.apply(Some(list), own).unwrap_or_default()
                } else {
                    own.clone()
                };
                let (value, is_sure) = mirror.arrange(&appended, backward, self.store);
                self.store.edit(forward.to, key, |target| {
                    target.set(
                        &backward.field,
                        Some(value),
                        is_sure && !target.is_in_doubt(&backward.field),
                    )
                });
            }
        }
    }

    fn touch(&mut self, change: &Change) {
        for touch in &self.effects.touches {
            let kind = self.effects.references[touch.reference].to;
            let is_sure = touch.operations.contains(&self.operation);
            // Others that make or delete such an entity likely do the same, and those that edit one likely do not.
            let is_likely = is_sure || change.before.is_none() || change.after.is_none();
            for key in self.effects.targets(touch.reference, change, self.store) {
                self.store.edit(kind, &key, |target| {
                    if is_likely {
                        target.set(&touch.field, Some(touch.stamp.at(self.now)), is_sure)
                    } else {
                        target.doubt(&touch.field)
                    }
                });
            }
        }
    }

    /// Keeps up the references to a changed entity, and the fields that are looked up through them.
    fn follow(&mut self, kind: KindId, before: &Entity, after: &Entity) {
        let changed = differences(&before.fields, &after.fields);
        for reference in self
            .effects
            .references
            .iter()
            .filter(|reference| reference.to == kind)
        {
            let looks_up = |derivation: &&Derivation| {
                let is_through = |source: &&crate::field::Field| {
                    !source.is_direct()
                        && source.own_path() == reference.field
                        && changed.iter().any(|path| path.last() == source.last_name())
                };
                derivation.sources().iter().any(is_through)
            };
            let lookups = Vec::from_iter(self.derivations[reference.from].iter().filter(looks_up));
            let renaming = before
                .get(&reference.address)
                .zip(after.get(&reference.address))
                .filter(|(old, new)| old != new);
            if lookups.is_empty() && renaming.is_none() {
                continue;
            }
            for key in keys(reference.sources(&before.fields, self.store)) {
                if let Some((old, new)) = renaming {
                    self.store.edit(reference.from, &key, |source| {
                        let renamed = source.get(&reference.field).and_then(|value| {
                            crate::schema::view::map_at(
                                value,
                                &[],
                                &Path::default(),
                                &mut |item, _| {
                                    Some(if is_same_key(item, old) { new } else { item }.clone())
                                },
                            )
                        });
                        source.set(
                            &reference.field,
                            renamed,
                            !source.is_in_doubt(&reference.field),
                        );
                    });
                }
                for lookup in &lookups {
                    let value = self
                        .store
                        .get(reference.from, &key)
                        .and_then(|source| lookup.evaluate(&source.fields, self.store, None));
                    value.into_iter().for_each(|value| {
                        self.store.edit(reference.from, &key, |source| {
                            source.set(&lookup.target, value, after.doubts.is_empty())
                        })
                    });
                }
            }
        }
    }

    /// Deals with the entities that referred to a deleted one.
    fn orphan(&mut self, kind: KindId, deleted: &Entity, depth: usize) {
        let effects = self.effects;
        for (reference, &(on_delete, is_shown)) in effects
            .references
            .iter()
            .zip(&effects.on_deletes)
            .filter(|(reference, _)| reference.to == kind)
        {
            let address = deleted.get(&reference.address).cloned().unwrap_or_default();
            for key in keys(reference.sources(&deleted.fields, self.store)) {
                match on_delete {
                    OnDelete::Kept if is_shown => {}
                    OnDelete::Kept => self.store.edit(reference.from, &key, |source| {
                        source.doubt(&Path::default())
                    }),
                    OnDelete::Detached => self.store.edit(reference.from, &key, |source| {
                        detach(source, &reference.field, &address, is_shown)
                    }),
                    OnDelete::Deleted => {
                        let before = self.store.get(reference.from, &key).cloned();
                        self.store.remove(reference.from, &key);
                        if !is_shown {
                            self.store
                                .notes
                                .doubts
                                .insert((reference.from, Path::default()));
                        }
                        self.spread(
                            &Change {
                                kind: reference.from,
                                key,
                                before,
                                after: None,
                            },
                            depth + 1,
                        );
                    }
                }
            }
        }
    }
}

fn keys(found: Vec<(&Name, &Entity)>) -> Vec<Name> {
    found.into_iter().map(|(key, _)| key.clone()).collect()
}

fn detach(entity: &mut Entity, field: &Path, address: &Json, is_sure: bool) {
    let value = match entity.get(field) {
        Some(Json::List(items)) => items
            .iter()
            .filter(|item| !is_same_key(item, address))
            .cloned()
            .collect(),
        Some(value) if is_same_key(value, address) => Json::Null,
        _ => return,
    };
    entity.set(field, Some(value), is_sure && !entity.is_in_doubt(field));
}
