//! Which kinds a call can change, and on which kinds its answer depends.
//!
//! This decides what is in doubt after a write that the store did not follow, and whether a recording may still be replayed.

use crate::names::{self, Words};
use crate::plans::Behaviour;
use crate::prelude::*;
use crate::store::{KindId, Store};
use crate::visit::OperationId;
use crate::visit::verbs::Verb;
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
        let (operation, plan) = (&self.operations[id], &self.plans.all[id]);
        let effects = &self.writes.effects;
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
                reach.is_unbounded = plan.success.is_some()
                    && operation.verb != Verb::Session
                    && (operation.route().is_none() || SUMMARY.are_in(&operation.label()));
                reach.kinds = self.kinds_named(&operation.nouns);
            }
        }
        reach.kinds.extend(
            effects
                .unsettled
                .get(&id)
                .into_iter()
                .flatten()
                .map(|unsettled| unsettled.kind),
        );
        reach
    }

    /// The reach of a write that no recording has: the kinds that it is named after, or else all.
    pub(crate) fn reach_by_names(&self, names: &[String]) -> Reach {
        let nouns = Vec::from_iter(
            names
                .iter()
                .flat_map(|name| names::stems(name).into_iter().chain([names::noun(name)])),
        );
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
        (0..self.schema.kinds.len())
            .filter(|&kind| {
                self.schema.kinds[kind]
                    .nouns
                    .iter()
                    .any(|noun| nouns.contains(noun))
            })
            .collect()
    }

    /// A kind, and those that its entities refer to or an operation shows beside them.
    fn shown_with(&self, kind: KindId, operation: OperationId) -> Set<KindId> {
        let side_entities = self
            .schema
            .side_entities
            .get(&operation)
            .into_iter()
            .flatten()
            .map(|&(_, kind, _)| kind);
        let mut kinds: Set<KindId> = [kind].into_iter().chain(side_entities).collect();
        let mut next = 0;
        while let Some(&from) = kinds.get_index(next) {
            kinds.extend(
                self.writes
                    .effects
                    .references
                    .iter()
                    .filter(|reference| reference.from == from)
                    .map(|reference| reference.to),
            );
            next += 1;
        }
        kinds
    }

    /// A kind, and those whose counts, lists or clocks follow its entities.
    fn changed_with(&self, kind: KindId) -> Set<KindId> {
        let effects = &self.writes.effects;
        let counted = effects.counters.iter().map(|counter| counter.reference);
        let followed = counted
            .chain(effects.mirrors.iter().map(|mirror| mirror.forward))
            .chain(effects.touches.iter().map(|touch| touch.reference));
        let followers = followed
            .map(|reference| &effects.references[reference])
            .filter(|reference| reference.from == kind);
        [kind]
            .into_iter()
            .chain(followers.map(|reference| reference.to))
            .collect()
    }
}

impl Model {
    /// The reach of each recorded exchange, by its ordinal.
    pub fn recorded_reaches(&self) -> Map<u64, Reach> {
        let by_operation =
            Vec::from_iter((0..self.knowledge.operations.len()).map(|id| self.knowledge.reach(id)));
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
        store
            .notes
            .doubts
            .extend(reach.kinds.iter().map(|&kind| (kind, Path::default())));
    }
}
