//! Carries one [`Change`] to the other entities of the store, as the learned [`Effects`] say.

use jiff::Timestamp;

use super::conversion::Merge;
use super::derivations::{Derivation, Formula};
use super::effects::{Change, Counter, Effects, Mirror, OnDelete};
use super::references::Reference;
use crate::field::{Field, Hop};
use crate::prelude::*;
use crate::schema::view::map_at;
use crate::store::{Entity, KindId, Store, slot_of};
use crate::values::{differences, is_same_key};
use crate::visit::OperationId;

/// How far a delete is followed from parents to children.
const DEEPEST: usize = 4;

/// The spreading of one change through the store.
pub struct Propagation<'r> {
    pub effects: &'r Effects,
    /// By kind.
    pub derivations: &'r [Vec<Derivation>],
    pub store: &'r mut Store,
    pub operation: OperationId,
    pub now: Timestamp,
}

impl Propagation<'_> {
    /// `depth` is how many deletes lie between the call's own change and this one.
    pub fn spread(&mut self, change: &Change, depth: usize) {
        self.update_counters(change);
        self.update_mirrors(change);
        self.touch(change);
        for twin in &self.effects.twins {
            twin.follow(change, self.store);
        }
        match (&change.before, &change.after) {
            (Some(before), Some(after)) => {
                self.write_through(change.kind, before, after);
                self.follow_update(change.kind, before, after)
            }
            (Some(before), None) if depth < DEEPEST => {
                self.follow_delete(change.kind, before, depth)
            }
            _ => {}
        }
    }

    fn update_counters(&mut self, change: &Change) {
        let effects = self.effects;
        for counter in &effects.counters {
            if effects.references[counter.reference].from != change.kind {
                continue;
            }
            if let Some(before) = &change.before {
                self.add_to_counter(counter, before, -counter.share(before));
            }
            if let Some(after) = &change.after {
                self.add_to_counter(counter, after, counter.share(after));
            }
        }
    }

    /// Adds to a counter in each entity that `child` refers to.
    fn add_to_counter(&mut self, counter: &Counter, child: &Entity, amount: f64) {
        let reference = &self.effects.references[counter.reference];
        let rests_on_doubt = child.is_in_doubt(&reference.field)
            || counter
                .condition
                .as_ref()
                .is_some_and(|(field, _)| child.is_in_doubt(field));
        for key in keys(reference.targets(&child.fields, self.store)) {
            self.store.edit(reference.to, &key, |parent| {
                if let Some(count) = parent.get(&counter.field).and_then(Json::as_f64) {
                    let is_sure = !rests_on_doubt && !parent.is_in_doubt(&counter.field);
                    parent.set(&counter.field, Some((count + amount).into()), is_sure);
                }
            });
        }
    }

    /// Takes the entity off the lists of those that it no longer names, and puts it on those that it now does.
    fn update_mirrors(&mut self, change: &Change) {
        let effects = self.effects;
        for mirror in &effects.mirrors {
            let forward = &effects.references[mirror.forward];
            let backward = &effects.references[mirror.backward];
            if forward.from != change.kind {
                continue;
            }
            let latest = change.after.as_ref().or(change.before.as_ref());
            let Some(address) = latest.and_then(|entity| entity.get(&backward.address)) else {
                continue;
            };
            let old = self.target_keys(forward, change.before.as_ref());
            let new = self.target_keys(forward, change.after.as_ref());
            for key in old.iter().filter(|key| !new.contains(key)) {
                self.store.edit(forward.to, key, |target| {
                    detach(target, &backward.field, address, true)
                });
            }
            for key in new.iter().filter(|key| !old.contains(key)) {
                self.attach(mirror, key, address);
            }
        }
    }

    fn target_keys(&self, reference: &Reference, entity: Option<&Entity>) -> Vec<Name> {
        match entity {
            Some(entity) => keys(reference.targets(&entity.fields, self.store)),
            None => Vec::new(),
        }
    }

    /// Makes the entity under `key` refer back to `address`, if it has the field for that.
    fn attach(&mut self, mirror: &Mirror, key: &Name, address: &Json) {
        let backward = &self.effects.references[mirror.backward];
        let target = self.store.get(backward.from, key);
        let Some(old) = target.and_then(|target| target.get(&backward.field)) else {
            return;
        };
        let appended = if old.as_list().is_some() {
            Merge::Append.apply(Some(old), address).unwrap_or_default()
        } else {
            address.clone()
        };
        let (value, is_order_sure) = mirror.arrange(&appended, backward, self.store);
        self.store.edit(backward.from, key, |target| {
            let is_sure = is_order_sure && !target.is_in_doubt(&backward.field);
            target.set(&backward.field, Some(value), is_sure);
        });
    }

    /// Sets the clocks of the entities that the changed one refers to.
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

    /// Guesses that a field which repeats one of the entity that it is under is changed there too.
    ///
    /// `PUT /jobs/7/options {"dir": "/a"}` changes the `dir` of job 7.
    fn write_through(&mut self, kind: KindId, before: &Entity, after: &Entity) {
        for derivation in &self.derivations[kind] {
            let Formula::Same(source) = &derivation.formula else {
                continue;
            };
            let (scope, target) = (source.own_path(), &derivation.target);
            let Some(
                [
                    Hop::Follow {
                        kind: owner_kind,
                        by,
                    },
                    rest @ ..,
                ],
            ) = source.0.get(scope.0.len()..)
            else {
                continue;
            };
            let field = Field(rest.to_vec());
            let is_changed =
                before.get(target) != after.get(target) && before.get(&scope) == after.get(&scope);
            if !is_changed
                || slot_of(&scope).is_none()
                || !field.is_direct()
                || field.last_name() != target.last()
            {
                continue;
            }
            let address = after.get(&scope).cloned().unwrap_or_default();
            for key in keys(self.store.table(*owner_kind).find(by, &address)) {
                self.store.edit(*owner_kind, &key, |owner| {
                    owner.set(&field.own_path(), after.get(target).cloned(), false)
                });
            }
        }
    }

    /// Keeps up the references to a changed entity, and the fields that are looked up through them.
    fn follow_update(&mut self, kind: KindId, before: &Entity, after: &Entity) {
        let changed = differences(&before.fields, &after.fields);
        for reference in self
            .effects
            .references
            .iter()
            .filter(|reference| reference.to == kind)
        {
            let lookups: Vec<&Derivation> = self.derivations[reference.from]
                .iter()
                .filter(|derivation| looks_up(derivation, reference, &changed))
                .collect();
            let addresses = before
                .get(&reference.address)
                .zip(after.get(&reference.address));
            let renaming = addresses.filter(|(old, new)| old != new);
            if lookups.is_empty() && renaming.is_none() {
                continue;
            }
            for key in keys(reference.sources(&before.fields, self.store)) {
                if let Some((old, new)) = renaming {
                    self.store.edit(reference.from, &key, |source| {
                        readdress(source, &reference.field, old, new)
                    });
                }
                for lookup in &lookups {
                    self.derive_again(reference.from, &key, lookup, after.doubts.is_empty());
                }
            }
        }
    }

    fn derive_again(&mut self, kind: KindId, key: &Name, derivation: &Derivation, is_sure: bool) {
        if let Some(entity) = self.store.get(kind, key)
            && let Some(value) = derivation.evaluate(&entity.fields, self.store, None)
        {
            self.store.edit(kind, key, |entity| {
                entity.set(&derivation.target, value, is_sure)
            });
        }
    }

    /// Deals with the entities that referred to a deleted one.
    fn follow_delete(&mut self, kind: KindId, deleted: &Entity, depth: usize) {
        let effects = self.effects;
        for (reference, &(on_delete, is_sure)) in effects.references.iter().zip(&effects.on_deletes)
        {
            if reference.to != kind {
                continue;
            }
            let address = deleted.get(&reference.address).cloned().unwrap_or_default();
            for key in keys(reference.sources(&deleted.fields, self.store)) {
                match on_delete {
                    OnDelete::Kept if is_sure => {}
                    OnDelete::Kept => self.store.edit(reference.from, &key, |source| {
                        source.doubt(&Path::default())
                    }),
                    OnDelete::Detached => self.store.edit(reference.from, &key, |source| {
                        detach(source, &reference.field, &address, is_sure)
                    }),
                    OnDelete::Deleted => self.delete(reference.from, key, is_sure, depth + 1),
                }
            }
        }
    }

    /// Deletes an entity along with another. If that is a guess, so is which entities of its kind there are.
    fn delete(&mut self, kind: KindId, key: Name, is_sure: bool, depth: usize) {
        let before = self.store.get(kind, &key).cloned();
        self.store.remove(kind, &key);
        if !is_sure {
            self.store.notes.doubts.insert((kind, Path::default()));
        }
        let change = Change {
            kind,
            key,
            before,
            after: None,
        };
        self.spread(&change, depth);
    }
}

fn keys(found: Vec<(&Name, &Entity)>) -> Vec<Name> {
    found.into_iter().map(|(key, _)| key.clone()).collect()
}

/// Whether a derivation reads one of the `changed` fields through a reference, as `author_name` does through `author`.
fn looks_up(derivation: &Derivation, reference: &Reference, changed: &[Path]) -> bool {
    derivation.sources().iter().any(|source| {
        !source.is_direct()
            && source.own_path() == reference.field
            && changed.iter().any(|path| path.last() == source.last_name())
    })
}

/// Makes a field that has the address `old`, alone or in a list, have `new`.
fn readdress(entity: &mut Entity, field: &Path, old: &Json, new: &Json) {
    let value = entity.get(field).and_then(|value| {
        map_at(value, &[], &Path::default(), &mut |item, _| {
            let address = if is_same_key(item, old) { new } else { item };
            Some(address.clone())
        })
    });
    entity.set(field, value, !entity.is_in_doubt(field));
}

/// Takes an address out of a field's list, or makes the field null if it has only that.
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
