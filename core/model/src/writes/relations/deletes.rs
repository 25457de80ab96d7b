//! Learns for each reference what becomes of its entity when the one that it names is deleted.

use super::SAMPLES;
use crate::census::{Census, merged};
use crate::history::EntityHistory;
use crate::intent::Act;
use crate::prelude::*;
use crate::schema::Schema;
use crate::store::{KindId, Store};
use crate::values::is_same_key;
use crate::visit::Visit;
use crate::visit::verbs::Verb;
use crate::writes::effects::{Mirror, OnDelete};
use crate::writes::is_list;
use crate::writes::references::Reference;

pub struct Evidence<'e, 'c> {
    pub visit: &'e Visit,
    pub schema: &'e Schema,
    pub census: &'e Census<'c>,
    /// The entities that no recorded write made.
    pub preexisting: &'e Store,
    pub histories: &'e [EntityHistory<'e>],
}

/// A recorded delete.
struct Deletion<'d> {
    key: &'d Name,
    step: usize,
}

impl<'d> Deletion<'d> {
    /// The one that ends a history, if any does.
    fn ending(history: &'d EntityHistory<'_>) -> Option<Self> {
        let (_, write) = history.recorded_writes.last()?;
        let Act::Delete { key } = &write.act else {
            return None;
        };
        Some(Self {
            key,
            step: write.step,
        })
    }
}

impl Evidence<'_, '_> {
    /// What a delete does along each reference, and whether that is sure.
    pub fn learn(&self, references: &[Reference], mirrors: &[Mirror]) -> Vec<(OnDelete, bool)> {
        let mut on_deletes = Vec::new();
        for (id, reference) in references.iter().enumerate() {
            let on_delete = if is_repeated_scope(reference, references) {
                // The field that repeats the scope decides.
                (OnDelete::Kept, true)
            } else if let Some(recorded) = self.recorded(reference) {
                (recorded, true)
            } else {
                let is_mirrored = mirrors.iter().any(|mirror| mirror.backward == id);
                self.presumed(reference, is_mirrored)
            };
            on_deletes.push(on_delete);
        }
        on_deletes
    }

    /// What is likely where no recorded delete tells, and whether it is sure.
    fn presumed(&self, reference: &Reference, is_mirrored: bool) -> (OnDelete, bool) {
        if is_list(&self.schema.kinds[reference.from], &reference.field) {
            return (OnDelete::Detached, is_mirrored);
        }
        if reference.is_scope() {
            return (OnDelete::Deleted, true);
        }
        let entities = self.preexisting.entities(reference.from).values();
        let is_optional = entities
            .take(SAMPLES)
            .any(|entity| entity.get(&reference.field).is_none_or(Json::is_null));
        if is_optional {
            (OnDelete::Detached, false)
        } else {
            (OnDelete::Kept, false)
        }
    }

    /// What became of the entities that referred to one which a recorded write deleted.
    fn recorded(&self, reference: &Reference) -> Option<OnDelete> {
        let store = &self.census.store;
        self.deletions(reference.to).find_map(|deletion| {
            let deleted = store.get(reference.to, deletion.key)?;
            let address = deleted.get(&reference.address)?;
            let sources = reference.sources(&deleted.fields, store);
            sources
                .into_iter()
                .find_map(|(key, _)| self.aftermath(reference, key, address, deletion.step))
        })
    }

    fn deletions(&self, kind: KindId) -> impl Iterator<Item = Deletion<'_>> {
        self.histories
            .iter()
            .filter(move |history| history.kind == kind)
            .filter_map(Deletion::ending)
    }

    /// What became of the entity under `key` when the one with that `address` was deleted at `step`.
    fn aftermath(
        &self,
        reference: &Reference,
        key: &Name,
        address: &Json,
        step: usize,
    ) -> Option<OnDelete> {
        let is_deleted_itself = self
            .deletions(reference.from)
            .any(|deletion| deletion.key == key);
        if is_deleted_itself {
            return None;
        }
        let refers = |fields: &Json| {
            let value = reference.field.get(fields);
            value.is_some_and(|value| value.items().iter().any(|item| is_same_key(item, address)))
        };
        let mut observations = self.census.of(reference.from, key);
        let earlier = observations.clone().filter(|seen| seen.step < step);
        if !refers(&merged(self.schema, earlier)?) {
            return None;
        }
        let later = observations.clone().filter(|seen| seen.step > step);
        if let Some(fields) = merged(self.schema, later.rev()) {
            return Some(if refers(&fields) {
                OnDelete::Kept
            } else {
                OnDelete::Detached
            });
        }
        // The same call showed it before the delete, and does not after.
        let has_vanished =
            observations.any(|seen| seen.place.is_some() && self.is_read_again(seen.step, step));
        has_vanished.then_some(OnDelete::Deleted)
    }

    /// Whether the call at step `earlier` is a read that is made again, with the same arguments, past step `after`.
    fn is_read_again(&self, earlier: usize, after: usize) -> bool {
        let first = &self.visit.steps[earlier];
        let is_repeated = self
            .visit
            .steps_of(first.operation)
            .any(|(index, step)| index > after && step.call.arguments == first.call.arguments);
        is_repeated && self.visit.operation_of(earlier).verb == Verb::Read
    }
}

/// Whether a reference is a scope, and a field refers to the same kind, as `project_id` does under `/projects/{id}`.
fn is_repeated_scope(reference: &Reference, references: &[Reference]) -> bool {
    let repeats = |other: &Reference| {
        !other.is_scope() && other.from == reference.from && other.to == reference.to
    };
    reference.is_scope() && references.iter().any(repeats)
}
