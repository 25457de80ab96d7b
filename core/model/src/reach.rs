//! Which kinds a call can change, and on which kinds its answer depends.
//!
//! This decides what is in doubt after a write that the store did not follow, and whether a recording may still be replayed.

use crate::names::{self, Words};
use crate::plans::Behaviour;
use crate::prelude::*;
use crate::store::{KindId, Store};
use crate::visit::verbs::Verb;
use crate::visit::{Operation, OperationId};
use crate::{Knowledge, Model};

/// A read with one of these words in its name may be about anything.
pub const SUMMARY: Words = Words(&[
    "stat",
    "stats",
    "statistics",
    "summary",
    "count",
    "counts",
    "total",
    "totals",
    "overview",
    "dashboard",
    "report",
    "usage",
    "recent",
    "search",
]);

/// The part of the data that a call touches.
#[derive(Debug, Clone, Default)]
pub struct Reach {
    /// Whether it may change that, and does not only read it.
    pub is_write: bool,
    /// Whether the model knows what it does. If not, its path says more than its kinds do.
    pub is_understood: bool,
    /// Whether it reads anything at all, as a search may.
    pub is_unbounded: bool,
    /// The numbers of the kinds.
    pub kinds: Set<KindId>,
}

impl Reach {
    pub(crate) fn add(&mut self, other: Self) {
        self.is_write |= other.is_write;
        self.is_understood &= other.is_understood;
        self.is_unbounded |= other.is_unbounded;
        self.kinds.extend(other.kinds);
    }
}

impl Knowledge {
    pub(crate) fn reach(&self, id: OperationId) -> Reach {
        let operation = &self.operations[id];
        let plan = &self.plans.all[id];
        let mut reach = Reach {
            is_write: matches!(plan.behaviour, Behaviour::Write | Behaviour::OtherWrite),
            is_understood: plan.success.is_some(),
            ..Reach::default()
        };
        match &plan.behaviour {
            Behaviour::List(list) => reach.kinds = self.shown_with(list.kind, id),
            Behaviour::Item { kind, .. } | Behaviour::Names(kind) => {
                reach.kinds = self.shown_with(*kind, id)
            }
            Behaviour::Write => reach.kinds = self.changed_with(self.writes.operations[&id].kind),
            Behaviour::OtherWrite => reach.is_understood = false,
            Behaviour::OtherRead => {
                reach.is_understood = false;
                reach.is_unbounded = plan.success.is_some() && may_read_anything(operation);
                reach.kinds = self.kinds_named(&operation.nouns);
            }
        }
        if let Some(unsettled) = self.writes.effects.unsettled.get(&id) {
            reach
                .kinds
                .extend(unsettled.iter().map(|effect| effect.kind));
        }
        reach
    }

    /// The reach of a write that no recording has: the kinds that it is named after, or else all.
    pub(crate) fn reach_by_names(&self, names: &[String]) -> Reach {
        let mut nouns = Vec::new();
        for name in names {
            nouns.extend(names::stems(name));
            nouns.push(names::noun(name));
        }
        let mut kinds: Set<KindId> = self
            .kinds_named(&nouns)
            .into_iter()
            .flat_map(|kind| self.changed_with(kind))
            .collect();
        if kinds.is_empty() {
            kinds.extend(0..self.schema.kinds.len());
        }
        Reach {
            is_write: true,
            kinds,
            ..Reach::default()
        }
    }

    fn kinds_named(&self, nouns: &[String]) -> Set<KindId> {
        let kinds = self.schema.kinds.iter().enumerate();
        kinds
            .filter(|(_, kind)| kind.nouns.iter().any(|noun| nouns.contains(noun)))
            .map(|(id, _)| id)
            .collect()
    }

    /// A kind, those that an operation shows beside it, and all that these refer to, directly or not.
    fn shown_with(&self, kind: KindId, operation: OperationId) -> Set<KindId> {
        let mut kinds = Set::from_iter([kind]);
        if let Some(side_entities) = self.schema.side_entities.get(&operation) {
            kinds.extend(side_entities.iter().map(|&(_, kind, _)| kind));
        }
        // The set is also the queue of a breadth-first search.
        let mut next = 0;
        while let Some(&from) = kinds.get_index(next) {
            for reference in &self.writes.effects.references {
                if reference.from == from {
                    kinds.insert(reference.to);
                }
            }
            next += 1;
        }
        kinds
    }

    /// A kind, its twins, and those whose counts, lists or clocks follow its entities.
    fn changed_with(&self, kind: KindId) -> Set<KindId> {
        let effects = &self.writes.effects;
        let counted = effects.counters.iter().map(|counter| counter.reference);
        let mirrored = effects.mirrors.iter().map(|mirror| mirror.forward);
        let touched = effects.touches.iter().map(|touch| touch.reference);
        let mut kinds = Set::from_iter([kind]);
        for index in counted.chain(mirrored).chain(touched) {
            let reference = &effects.references[index];
            if reference.from == kind {
                kinds.insert(reference.to);
            }
        }
        let twins = effects.twins.iter().filter(|twin| twin.from == kind);
        kinds.extend(twins.map(|twin| twin.to));
        kinds
    }
}

/// Whether a read that is not understood may show any kind: any procedure may, and so may a route such as `/stats`.
fn may_read_anything(operation: &Operation) -> bool {
    let is_procedure = operation.route().is_none();
    operation.verb != Verb::Session && (is_procedure || SUMMARY.are_in(&operation.label()))
}

impl Model {
    /// The reach of each recorded exchange, by its ordinal.
    pub fn recorded_reaches(&self) -> Map<u64, Reach> {
        let ids = 0..self.knowledge.operations.len();
        let by_operation: Vec<Reach> = ids.map(|id| self.knowledge.reach(id)).collect();
        let mut reaches: Map<u64, Reach> = Map::default();
        for step in &self.knowledge.steps {
            let reach = by_operation[step.operation].clone();
            reaches
                .entry(step.ordinal)
                .and_modify(|known| known.add(reach.clone()))
                .or_insert(reach);
        }
        reaches
    }

    /// Puts in doubt all that a write could have changed, since the store did not follow it.
    pub fn lose_track(&self, reach: &Reach, store: &mut Store) {
        self.knowledge.notations.lose_track(store);
        for &kind in &reach.kinds {
            store.notes.doubts.insert((kind, Path::default()));
        }
    }
}
