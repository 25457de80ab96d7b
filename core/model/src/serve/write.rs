//! Calls that change the store.

use afterwire_api::conventions::{BODY, Refusal};

use super::item::Absence;
use super::{Draft, Task};
use crate::intent::inputs;
use crate::names::LABEL;
use crate::prelude::*;
use crate::query::Row;
use crate::selector::{self, addresses};
use crate::store::{Entity, KindId, Store, scope_path, slot_of};
use crate::template::context::Context;
use crate::values::is_same_key;
use crate::visit::verbs::Verb;
use crate::writes::effects::Change;
use crate::writes::recipe::Outcome;
use crate::writes::{Write, Writer};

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
        if self.missing_parent(write.kind, store).is_some() {
            return self
                .missing_parent(write.kind, store)
                .unwrap_or_else(|| self.missing(&[], store));
        }
        self.check_arguments(&|argument| {
            write.is_selecting(argument)
                || (argument.first() == BODY && !write.deletes)
                || write.each.as_ref() == Some(argument)
                || write.assigns(argument)
                || argument.last() == "clientMutationId"
                || crate::names::Words(&["rev", "version"]).are_in(argument.last())
        });
        let now = self.now(store);
        let mut writer = Writer::new(&knowledge.writes, &knowledge.schema, self.id, store, now);
        let mut changes = Vec::new();
        let mut failure = None;
        let inputs = inputs(&self.call.arguments, write.each.as_ref());
        for input in &inputs {
            failure = self
                .perform(write, input, &mut writer, &mut changes)
                .err()
                .or(failure);
        }
        if failure.is_some() && !changes.is_empty() {
            self.doubt(
                "unknown-data",
                "no recording shows a write that only some of its entities take",
            );
        }
        if !changes.is_empty() {
            knowledge.writes.effects.unsettle(self.id, &changes, store);
        }
        if write.deletes && !changes.is_empty() {
            self.drop_dependents(write.kind, store);
        }
        if self.cause.is_some() && changes.is_empty() {
            // The application may have done what is taken here to fail.
            let may_create = !write.create.is_empty() || self.operation.verb == Verb::Put;
            store
                .notes
                .doubts
                .extend(may_create.then(|| (write.kind, Path::default())));
        }
        let store = &*store;
        let context = Context {
            now,
            ..self.context(store)
        };
        match (failure.filter(|_| changes.is_empty()), &self.plan.conflict) {
            (Some(Failure::Taken(name)), Some(template)) => Draft::Other(
                template,
                Context {
                    asked: Some(name),
                    ..context
                },
            ),
            (Some(Failure::Taken(_)), None) => Draft::Recorded(
                afterwire_api::conventions::Response::json(409, Object::default().into()),
            ),
            (Some(Failure::Missing), _) => self.missing(&write.selectors, store),
            (None, _) => {
                let is_new = changes.iter().any(|change| change.before.is_none());
                let current = |change: Change| {
                    Some(Row {
                        entity: store
                            .get(write.kind, &change.key)
                            .cloned()
                            .or(change.before)?,
                        key: change.key,
                    })
                };
                Draft::Success(Context {
                    is_new,
                    ..context.with_rows(
                        write.kind,
                        changes.into_iter().filter_map(current).collect(),
                    )
                })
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
                    .is_none_or(|own| is_same_key(own, value))
            })
        };
        for (kind, definition) in self.knowledge.schema.kinds.iter().enumerate() {
            let has_on_delete = references
                .iter()
                .any(|reference| reference.from == kind && reference.to == deleted);
            if kind == deleted || has_on_delete || !definition.key_slots.contains(slot) {
                continue;
            }
            let dependents = store.table(kind).find(&scope_path(slot), value).into_iter();
            let keys = Vec::from_iter(
                dependents
                    .filter(|(_, entity)| is_in_same_place(entity))
                    .map(|(key, _)| key.clone()),
            );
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

    fn perform(
        &mut self,
        write: &Write,
        input: &Json,
        writer: &mut Writer<'_>,
        changes: &mut Vec<Change>,
    ) -> Result<(), Failure> {
        let found = selector::find(&write.selectors, write.kind, input, writer.store);
        let creates = !write.create.is_empty();
        let mut keys = found
            .as_ref()
            .map(|found| found.keys.clone())
            .unwrap_or_default();
        if found
            .as_ref()
            .is_some_and(|found| found.is_in_doubt || (found.missing > 0 && !keys.is_empty()))
        {
            self.doubt(
                "stale",
                "a write may have changed this in a way that no recording shows",
            );
        }
        if keys.is_empty() && creates {
            if found.is_some()
                && write.update.is_some()
                && self.operation.verb == Verb::Put
                && self.tells_new_from_old()
            {
                self.absence(write.kind, &write.selectors, input, writer.store);
            }
            return self.create(write, input, writer, changes);
        }
        if keys.is_empty() {
            let absence = self.absence(write.kind, &write.selectors, input, writer.store);
            let goes_through = absence == Absence::Unlikely || self.may_upsert(write);
            let row = self
                .invent_entity(write.kind, &write.selectors, input, writer.store)
                .filter(|_| goes_through);
            let Row { key, entity } = row.ok_or(Failure::Missing)?;
            self.doubt("unknown-data", "no recording shows this entity");
            writer.store.put(write.kind, &key, entity);
            keys.push(key);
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

    /// What replaces an entity often makes one that is missing, unless it was seen to fail or another operation makes them.
    fn may_upsert(&self, write: &Write) -> bool {
        let mut writes = self.knowledge.writes.operations.values();
        let has_maker = writes.any(|other| other.kind == write.kind && !other.create.is_empty());
        let may_fail = self
            .plan
            .missing
            .as_ref()
            .is_some_and(|(template, _)| !template.is_success());
        self.operation.verb == Verb::Put
            && !(may_fail && (has_maker || !self.plan.missed.is_empty()))
    }

    /// Whether the answer depends on whether the entity was there before.
    fn tells_new_from_old(&self) -> bool {
        self.plan
            .success
            .as_ref()
            .is_some_and(crate::template::Node::depends_on_novelty)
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
        for slot in kind
            .shape
            .leaves()
            .iter()
            .filter(|field| slot_of(field).is_some())
        {
            if outcome.entity.get(slot).is_none() {
                outcome.entity.doubt(slot);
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
            return Err(Failure::Taken(
                crate::plans::asked(&write.selectors, self.operation, input).unwrap_or_default(),
            ));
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
        let knowledge = self.knowledge;
        let is_changed = |field: &Path| {
            entity.get(field).is_some_and(|value| {
                !value.is_blank() && old.is_none_or(|old| old.get(field) != Some(value))
            })
        };
        let mut objection = objection.map(|(argument, fault)| Refusal {
            pointer: Some(Path(argument.0[1..].to_vec())),
            ..Refusal::new(
                "unknown-body",
                format!("the member `{}` {fault}", argument.last_name()),
            )
        });

        let labels = addresses(&knowledge.schema.kinds[write.kind])
            .into_iter()
            .filter(|field| {
                LABEL.spell(field.last()) && knowledge.unique.contains(&(write.kind, field.clone()))
            });
        for label in labels.filter(|label| is_changed(label)) {
            let value = entity.get(&label).cloned().unwrap_or_default();
            let is_taken = store
                .table(write.kind)
                .find(&label, &value)
                .iter()
                .any(|(_, other)| {
                    crate::writes::references::share_scopes(&other.fields, &entity.fields)
                });
            if is_taken && self.plan.conflict.is_some() {
                return Err(Failure::Taken(value));
            }
            objection = objection.or(is_taken.then(|| {
                Refusal::new(
                    "unknown-body",
                    format!("another entity has this `{}`", label.last()),
                )
            }));
        }
        for reference in knowledge
            .writes
            .effects
            .references
            .iter()
            .filter(|reference| {
                reference.from == write.kind
                    && !reference.is_scope()
                    && is_changed(&reference.field)
            })
        {
            let named = entity
                .get(&reference.field)
                .map_or(0, |value| value.items().len());
            if reference.targets(&entity.fields, store).len() < named {
                objection = objection.or(Some(Refusal::new(
                    "unknown-body",
                    format!(
                        "no recording shows the entity that `{}` names",
                        reference.field.last()
                    ),
                )));
            }
        }
        if objection.is_some() {
            // Had the application turned it down, nothing would have changed.
            let changed = old.map_or(vec![Path::default()], |old| {
                crate::values::differences(&old.fields, &entity.fields)
            });
            changed.iter().for_each(|field| entity.doubt(field));
        }
        if entity.doubts.iter().any(Path::is_root) {
            objection = objection.or(Some(Refusal::new(
                "unknown-body",
                "no recording shows what becomes of a member that was sent",
            )));
        }
        self.cause = self.cause.take().or(objection);
        Ok(entity)
    }
}
