//! Carries out a call that changes the store, and drafts its answer.
//!
//! What no recording bears out is still done, but marked as a guess: in the answer, and in the entities that it touched.

use afterwire_api::conventions::{BODY, Refusal, Response};
use jiff::Timestamp;

use super::item::Absence;
use super::{Draft, STALE, Task};
use crate::intent::inputs;
use crate::names::{LABEL, Words};
use crate::plans::asked;
use crate::prelude::*;
use crate::query::Row;
use crate::selector::{self, addresses};
use crate::store::{Entity, KindId, Store, scope_path, slot_of};
use crate::template::Node;
use crate::template::context::Context;
use crate::values::{differences, is_same_key};
use crate::visit::verbs::Verb;
use crate::writes::effects::Change;
use crate::writes::recipe::Outcome;
use crate::writes::references::share_scopes;
use crate::writes::{Write, Writer};

/// Arguments that say which version of an entity the caller has, and so differ from call to call.
const REVISION: Words = Words(&["rev", "version"]);

/// Why a write does not go through.
enum Failure {
    Missing,
    /// With the identity or the name that another entity has.
    Taken(Json),
}

impl<'t> Task<'t> {
    pub(super) fn write<'s>(&mut self, store: &'s mut Store) -> Draft<'s>
    where
        't: 's,
    {
        let knowledge = self.knowledge;
        let write = &knowledge.writes.operations[&self.id];
        // Asked twice, because a draft that is returned would keep the store borrowed for the rest of the function.
        if self.missing_parent(write.kind, store).is_some() {
            return self
                .missing_parent(write.kind, store)
                .unwrap_or_else(|| self.missing(&[], store));
        }
        self.check_arguments(&|argument| understands(write, argument));
        if write.create.is_empty() {
            self.check_refusals_by_state();
        }

        let now = self.now(store);
        let mut writer = Writer::new(&knowledge.writes, &knowledge.schema, self.id, store, now);
        let mut changes = Vec::new();
        let mut failure = None;
        let inputs = inputs(&self.call.arguments, write.each.as_ref());
        for input in &inputs {
            if let Err(latest) = self.perform(write, input, &mut writer, &mut changes) {
                failure = Some(latest);
            }
        }

        if changes.is_empty() {
            let may_create = !write.create.is_empty() || self.operation.verb == Verb::Put;
            if self.cause.is_some() && may_create {
                // The failure is a guess, so the application may have made an entity that the store lacks.
                store.notes.doubts.insert((write.kind, Path::default()));
            }
            if let Some(failure) = failure {
                return self.failed(write, failure, store, now);
            }
        } else {
            if failure.is_some() {
                self.doubt(
                    "unknown-data",
                    "no recording shows a write that only some of its entities take",
                );
            }
            knowledge.writes.effects.unsettle(self.id, &changes, store);
            if write.deletes {
                self.drop_dependents(write.kind, store);
            }
        }

        let is_new = changes.iter().any(|change| change.before.is_none());
        let former = changes
            .first()
            .and_then(|change| Some(change.before.as_ref()?.fields.clone()));
        let rows = changed_rows(write.kind, changes, store);
        let context = Context {
            now,
            ..self.context(store)
        };
        Draft::Success(Context {
            is_new,
            former,
            ..context.with_rows(write.kind, rows)
        })
    }

    /// The answer to a write that changed nothing.
    fn failed<'s>(
        &mut self,
        write: &Write,
        failure: Failure,
        store: &'s Store,
        now: Timestamp,
    ) -> Draft<'s>
    where
        't: 's,
    {
        match (failure, &self.plan.conflict) {
            (Failure::Missing, _) => self.missing(&write.selectors, store),
            (Failure::Taken(name), Some(template)) => {
                let context = Context {
                    now,
                    asked: Some(name),
                    ..self.context(store)
                };
                Draft::Other(template, context)
            }
            (Failure::Taken(_), None) => {
                Draft::Recorded(Response::json(409, Object::default().into()))
            }
        }
    }

    /// Guesses that what was read at the address of a deleted entity goes with it, where no reference says what becomes of it.
    ///
    /// `DELETE /admin/rooms/7` takes the answer of `GET /client/rooms/7/members` away.
    fn drop_dependents(&self, deleted: KindId, store: &mut Store) {
        let references = &self.knowledge.writes.effects.references;
        let slots = Vec::from_iter(self.operation.slot_values(self.call));
        let Some(((slot, value), outer)) = slots.split_last() else {
            return;
        };
        let is_in_same_place = |entity: &Entity| {
            outer.iter().all(|(slot, value)| {
                entity
                    .get(&scope_path(slot))
                    .is_none_or(|scope| is_same_key(scope, value))
            })
        };
        for (kind, definition) in self.knowledge.schema.kinds.iter().enumerate() {
            let has_on_delete = references
                .iter()
                .any(|reference| reference.from == kind && reference.to == deleted);
            if kind == deleted || has_on_delete || !definition.key_slots.contains(slot) {
                continue;
            }
            let dependents = store.table(kind).find(&scope_path(slot), value);
            let keys: Vec<Name> = dependents
                .into_iter()
                .filter(|(_, entity)| is_in_same_place(entity))
                .map(|(key, _)| key.clone())
                .collect();
            for key in keys {
                store.remove(kind, &key);
                store.notes.doubts.insert((kind, Path::default()));
            }
        }
    }

    /// A write of which nothing is known puts in doubt what it was seen to change, and what it is named after.
    pub(super) fn other_write<'s>(&mut self, store: &'s mut Store) -> Draft<'s>
    where
        't: 's,
    {
        self.doubt("withheld", "no recording shows what this write changes");
        store.notes.writes += 1;
        self.knowledge.writes.effects.unsettle(self.id, &[], store);
        Draft::Success(self.context(store))
    }

    /// Applies the write to the entities that one input names, or creates one. A bulk call has many inputs.
    fn perform(
        &mut self,
        write: &Write,
        input: &Json,
        writer: &mut Writer<'_>,
        changes: &mut Vec<Change>,
    ) -> Result<(), Failure> {
        let found = selector::find(&write.selectors, write.kind, input, writer.store);
        let names_entities = found.is_some();
        let found = found.unwrap_or_default();
        let mut keys = found.keys;
        let is_partly_missing = found.missing > 0 && !keys.is_empty();
        if found.is_in_doubt || is_partly_missing {
            self.doubt("stale", STALE);
        }
        if keys.is_empty() && !write.create.is_empty() {
            let is_upsert =
                names_entities && write.update.is_some() && self.operation.verb == Verb::Put;
            if is_upsert && self.tells_new_from_old() {
                // Makes the answer a guess if the entity may have existed unseen.
                self.absence(write.kind, &write.selectors, input, writer.store);
            }
            return self.create(write, input, writer, changes);
        }
        if keys.is_empty() {
            keys.push(self.assume_entity(write, input, writer.store)?);
        }
        for key in keys {
            if write.deletes {
                changes.extend(writer.store(Some(&key), None));
            } else {
                self.update(write, input, &key, writer, changes)?;
            }
        }
        Ok(())
    }

    /// Stores an invented entity for one that the store lacks, if the write would likely go through. Gives its key.
    fn assume_entity(
        &mut self,
        write: &Write,
        input: &Json,
        store: &mut Store,
    ) -> Result<Name, Failure> {
        let absence = self.absence(write.kind, &write.selectors, input, store);
        if absence != Absence::Unlikely && !self.may_upsert(write) {
            return Err(Failure::Missing);
        }
        let row = self.invent_entity(write.kind, &write.selectors, input, store);
        let Row { key, entity } = row.ok_or(Failure::Missing)?;
        self.doubt("unknown-data", "no recording shows this entity");
        store.put(write.kind, &key, entity);
        Ok(key)
    }

    /// Whether the write is a PUT that may create a missing entity.
    ///
    /// It is not if it has an error for that case, and either was seen to give it or leaves creating to some operation.
    fn may_upsert(&self, write: &Write) -> bool {
        let mut writes = self.knowledge.writes.operations.values();
        let has_creator = writes.any(|other| other.kind == write.kind && !other.create.is_empty());
        let has_error = matches!(&self.plan.missing, Some((template, _)) if !template.is_success());
        let fails_if_missing = has_error && (has_creator || !self.plan.missed.is_empty());
        self.operation.verb == Verb::Put && !fails_if_missing
    }

    /// Whether the answer depends on whether the entity was there before.
    fn tells_new_from_old(&self) -> bool {
        self.plan
            .success
            .as_ref()
            .is_some_and(Node::depends_on_novelty)
    }

    fn create(
        &mut self,
        write: &Write,
        input: &Json,
        writer: &mut Writer<'_>,
        changes: &mut Vec<Change>,
    ) -> Result<(), Failure> {
        let kind = &self.knowledge.schema.kinds[write.kind];
        let mut outcome = writer.prepare_new(input, None).ok_or(Failure::Missing)?;
        // A list under a slot that the call does not give may or may not have it.
        for field in kind.shape.leaves().iter() {
            if slot_of(field).is_some() && outcome.entity.get(field).is_none() {
                outcome.entity.doubt(field);
            }
        }
        let key = kind.key_of(&outcome.entity.fields).unwrap_or_else(|| {
            outcome.entity.doubt(&Path::default());
            format!("unnamed-{}-{}", writer.store.notes.writes, changes.len()).into()
        });
        if writer.store.get(write.kind, &key).is_some() {
            if write.update.is_some() {
                return self.update(write, input, &key, writer, changes);
            }
            if self.plan.conflict.is_none() {
                self.doubt(
                    "unknown-body",
                    "no recording shows a create with an identity that is taken",
                );
            }
            let identity = kind
                .identity
                .as_ref()
                .and_then(|identity| outcome.entity.get(identity));
            return Err(Failure::Taken(identity.cloned().unwrap_or_default()));
        }
        let entity = self.vet(write, outcome, None, writer.store)?;
        changes.extend(writer.store(None, Some((key, entity))));
        Ok(())
    }

    fn update(
        &mut self,
        write: &Write,
        input: &Json,
        key: &Name,
        writer: &mut Writer<'_>,
        changes: &mut Vec<Change>,
    ) -> Result<(), Failure> {
        let kind = &self.knowledge.schema.kinds[write.kind];
        let old = writer
            .store
            .get(write.kind, key)
            .cloned()
            .ok_or(Failure::Missing)?;
        let Some(outcome) = writer.prepare_change(input, &old, None) else {
            if self.plan.conflict.is_none() {
                self.doubt(
                    "unknown-body",
                    "no recording shows this call on an entity that exists",
                );
            }
            let name = asked(&write.selectors, self.operation, input);
            return Err(Failure::Taken(name.unwrap_or_default()));
        };
        let new_key = kind.key_of(&outcome.entity.fields).unwrap_or(key.clone());
        if new_key != *key && writer.store.get(write.kind, &new_key).is_some() {
            self.doubt(
                "unknown-body",
                "no recording shows an entity taking the identity of another",
            );
            return Err(Failure::Taken(new_key.into()));
        }
        let entity = self.vet(write, outcome, Some(&old), writer.store)?;
        changes.extend(writer.store(Some(key), Some((new_key, entity))));
        Ok(())
    }

    /// Holds a written entity against what applications usually check: that its names are free, and its references exist.
    fn vet(
        &mut self,
        write: &Write,
        outcome: Outcome,
        old: Option<&Entity>,
        store: &Store,
    ) -> Result<Entity, Failure> {
        let Outcome {
            mut entity,
            objection,
        } = outcome;
        self.follow_flags(write.kind, &mut entity, old, store);
        let mut objection = objection.map(|(argument, fault)| {
            let message = format!("the member `{}` {fault}", argument.last_name());
            Refusal {
                pointer: Some(Path(argument.0[1..].to_vec())),
                ..Refusal::new("unknown-body", message)
            }
        });
        if let Some(label) = self.taken_label(write.kind, &entity, old, store) {
            if self.plan.conflict.is_some() {
                let value = entity.get(&label).cloned();
                return Err(Failure::Taken(value.unwrap_or_default()));
            }
            let message = format!("another entity has this `{}`", label.last());
            objection.get_or_insert(Refusal::new("unknown-body", message));
        }
        if let Some(field) = self.dangling_reference(write.kind, &entity, old, store) {
            let message = format!(
                "no recording shows the entity that `{}` names",
                field.last()
            );
            objection.get_or_insert(Refusal::new("unknown-body", message));
        }
        if objection.is_some() {
            // Had the application turned it down, nothing would have changed.
            let changed = match old {
                Some(old) => differences(&old.fields, &entity.fields),
                None => vec![Path::default()],
            };
            for field in &changed {
                entity.doubt(field);
            }
        }
        if entity.doubts.iter().any(Path::is_root) {
            let message = "no recording shows what becomes of a member that was sent";
            objection.get_or_insert(Refusal::new("unknown-body", message));
        }
        self.cause = self.cause.take().or(objection);
        Ok(entity)
    }

    /// The first unique label that was set to a value which another entity in the same scope has.
    fn taken_label(
        &self,
        kind: KindId,
        entity: &Entity,
        old: Option<&Entity>,
        store: &Store,
    ) -> Option<Path> {
        let knowledge = self.knowledge;
        for field in addresses(&knowledge.schema.kinds[kind]) {
            let is_unique_label =
                LABEL.spell(field.last()) && knowledge.unique.contains(&(kind, field.clone()));
            if !is_unique_label {
                continue;
            }
            let Some(value) = new_value(&field, entity, old) else {
                continue;
            };
            let namesakes = store.table(kind).find(&field, value);
            if namesakes
                .iter()
                .any(|(_, other)| share_scopes(&other.fields, &entity.fields))
            {
                return Some(field);
            }
        }
        None
    }

    /// The first field that was set to name an entity which the store lacks.
    fn dangling_reference(
        &self,
        kind: KindId,
        entity: &Entity,
        old: Option<&Entity>,
        store: &Store,
    ) -> Option<&'t Path> {
        for reference in &self.knowledge.writes.effects.references {
            if reference.from != kind || reference.is_scope() {
                continue;
            }
            let Some(value) = new_value(&reference.field, entity, old) else {
                continue;
            };
            if reference.targets(&entity.fields, store).len() < value.items().len() {
                return Some(&reference.field);
            }
        }
        None
    }
}

/// Whether a write is known to deal with any value of an argument.
fn understands(write: &Write, argument: &Path) -> bool {
    write.is_selecting(argument)
        || (argument.first() == BODY && !write.deletes)
        || write.each.as_ref() == Some(argument)
        || write.assigns(argument)
        || argument.last() == "clientMutationId"
        || REVISION.are_in(argument.last())
}

/// The value of a field, unless it is blank or as it was before.
fn new_value<'e>(field: &Path, entity: &'e Entity, old: Option<&Entity>) -> Option<&'e Json> {
    let value = entity.get(field)?;
    let is_changed = old.is_none_or(|old| old.get(field) != Some(value));
    (is_changed && !value.is_blank()).then_some(value)
}

/// The changed entities as they are now, or as they last were if they are gone.
fn changed_rows(kind: KindId, changes: Vec<Change>, store: &Store) -> Vec<Row> {
    let row = |Change { key, before, .. }| {
        let entity = store.get(kind, &key).cloned().or(before)?;
        Some(Row { key, entity })
    };
    changes.into_iter().filter_map(row).collect()
}
