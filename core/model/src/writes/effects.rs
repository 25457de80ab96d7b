//! What a write to one entity does to others.
//!
//! [`relations`](super::relations) learns most of these, and [`propagation`](super::propagation) applies them.

use super::references::Reference;
use super::twins::Twin;
use crate::prelude::*;
use crate::query::order::{Order, SortKey};
use crate::store::{Entity, KindId, Store};
use crate::values::clock::Stamp;
use crate::visit::OperationId;

/// The index of a reference.
pub type ReferenceId = usize;

/// A field that counts the entities which refer to the one that has it.
#[derive(Debug, Clone)]
pub struct Counter {
    pub reference: ReferenceId,
    pub field: Path,
    /// A field and a value that an entity must have to count, such as `state` and `open`.
    pub condition: Option<(Path, Json)>,
    /// The field of theirs that is added up, if it is a sum.
    pub amount: Option<Path>,
}

impl Counter {
    /// What one entity adds.
    pub fn share(&self, entity: &Entity) -> f64 {
        if let Some((field, value)) = &self.condition
            && entity.get(field) != Some(value)
        {
            return 0.0;
        }
        match &self.amount {
            Some(field) => entity.get(field).and_then(Json::as_f64).unwrap_or(0.0),
            None => 1.0,
        }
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
    /// The order in which the items were added.
    Added,
    Sorted(SortKey),
}

impl ListOrder {
    /// A list of references in this order. Those that name no known entity come last.
    pub fn arrange(&self, list: &Json, reference: &Reference, store: &Store) -> Json {
        let (Self::Sorted(key), Some(items)) = (self, list.as_list()) else {
            return list.clone();
        };
        let position = |item: &Json| {
            let found = store.table(reference.to).find(&reference.address, item);
            let &(key, _) = found.first()?;
            store.entities(reference.to).get_index_of(key)
        };
        let by_position: Map<usize, &Json> = items
            .iter()
            .filter_map(|item| Some((position(item)?, item)))
            .collect();
        let mut positions: Vec<usize> = by_position.keys().copied().collect();
        positions.sort_unstable();
        let order = Order {
            keys: vec![key.clone()],
            ..Order::default()
        };
        order.sort(&mut positions, reference.to, store);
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

/// A clock that is set when a referring entity is written, as an issue's `updated_at` is by a new comment.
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
    /// For each reference: what a delete does along it, and whether that is sure.
    pub on_deletes: Vec<(OnDelete, bool)>,
    pub counters: Vec<Counter>,
    pub mirrors: Vec<Mirror>,
    pub touches: Vec<Touch>,
    pub twins: Vec<Twin>,
    pub unsettled: Map<OperationId, Set<UnexplainedChange>>,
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

    /// The maintained fields, and the lists that mirror the references of others.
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
        if reference.from != change.kind {
            return Vec::new();
        }
        let versions = change.before.iter().chain(&change.after);
        let targets = versions.flat_map(|entity| reference.targets(&entity.fields, store));
        distinct(targets.map(|(key, _)| key.clone()))
    }

    /// Puts in doubt what an operation changes without a rule.
    pub fn unsettle(&self, operation: OperationId, changes: &[Change], store: &mut Store) {
        for unexplained in self.unsettled.get(&operation).into_iter().flatten() {
            let UnexplainedChange {
                kind,
                field,
                through,
            } = unexplained;
            let Some(reference) = through else {
                store.notes.doubts.insert((*kind, field.clone()));
                continue;
            };
            let keys: Vec<Name> = changes
                .iter()
                .flat_map(|change| self.targets(*reference, change, store))
                .collect();
            for key in keys {
                store.edit(*kind, &key, |entity| entity.doubt(field));
            }
        }
    }
}
