//! Plays the recorded visit on the initial data, and compares what the learned rules give with what was seen.
//!
//! Each difference is blamed on a write, and the store is then put right, so that one does not lead to the next.
//! Out come the data as it was at each step, from which reads are learned, and the [`Findings`] that correct the rules.

mod blame;
mod findings;
mod simulator;
mod suspicion;

use findings::Findings;
use simulator::Simulator;

use crate::census::Census;
use crate::history::{EntityHistory, Example};
use crate::intent::{Act, Intents};
use crate::prelude::*;
use crate::query::Row;
use crate::schema::Schema;
use crate::store::{KindId, Store};
use crate::visit::{StepId, Visit};
use crate::writes::Writes;

/// How many entities the snapshots of the store may hold between them. Later steps then go without one.
const COPIED_ENTITIES: usize = 400_000;
/// A long visit needs that memory itself, so each of its steps counts as this many of them.
const ENTITIES_PER_STEP: usize = 3;
/// How many they may hold however long the visit is.
const FEWEST_COPIED_ENTITIES: usize = 50_000;
/// A snapshot also copies the list of tables. This many of those count as one entity.
const TABLES_PER_ENTITY: usize = 4;

/// The visit, step by step.
#[derive(Default)]
pub struct Simulation {
    /// The data as each step left it.
    pub stores: Vec<Option<Rc<Store>>>,
    /// The entities that each write was to: as it left them, or as they were when it deleted them.
    pub written: Map<StepId, Vec<Row>>,
    /// The steps that made an entity.
    pub creations: Set<StepId>,
}

/// What the earlier stages learned.
pub struct SimulationInput<'s> {
    pub visit: &'s Visit,
    pub schema: &'s Schema,
    pub census: &'s Census<'s>,
    pub intents: &'s Intents,
    pub writes: &'s Writes,
    pub initial: &'s Store,
    /// The fields that some entities were given without being seen with them.
    pub completed: &'s Set<(KindId, Path)>,
}

pub fn simulate(
    input: &SimulationInput<'_>,
    histories: &[EntityHistory<'_>],
) -> (Simulation, Findings) {
    let examples_by_step = examples_by_step(histories);
    let mut simulator = Simulator::new(input);
    let mut simulation = Simulation::default();
    let mut snapshot = Rc::new(input.initial.clone());
    let most_copied = COPIED_ENTITIES
        .saturating_sub(input.visit.steps.len() * ENTITIES_PER_STEP)
        .max(FEWEST_COPIED_ENTITIES);
    let mut copied = 0;
    for (id, step) in input.visit.steps.iter().enumerate() {
        let examples = examples_by_step.get(&id).map_or(&[][..], Vec::as_slice);
        let is_write = input.intents.is_write(input.visit, id);
        let rows = is_write.then(|| simulator.play_write(id, examples));

        if !step.is_concurrent {
            let deletes = examples
                .iter()
                .any(|example| matches!(example.recorded_write().act, Act::Delete { .. }));
            let deleted = if deletes { rows.as_deref() } else { None };
            for observation in input.census.observations.at(id) {
                simulator.observe(observation, deleted);
            }
        }
        simulator.observe_absence(id);

        if let (Some(rows), Some(write)) = (rows, input.writes.operations.get(&step.operation)) {
            simulation
                .written
                .insert(id, refreshed(rows, write.kind, &simulator.store));
            if examples.iter().any(|example| example.is_creation()) {
                simulation.creations.insert(id);
            }
        }

        let has_changed = core::mem::take(&mut simulator.has_changed);
        if has_changed && copied <= most_copied {
            copied += simulator.store.unshared_count(&snapshot);
            copied += input.schema.kinds.len() / TABLES_PER_ENTITY;
            snapshot = Rc::new(simulator.store.clone());
        }
        let has_snapshot = copied <= most_copied && !step.is_concurrent;
        simulation
            .stores
            .push(has_snapshot.then(|| snapshot.clone()));
    }
    (simulation, simulator.findings)
}

fn examples_by_step<'e>(histories: &'e [EntityHistory<'e>]) -> Map<StepId, Vec<Example<'e>>> {
    let mut by_step: Map<StepId, Vec<Example<'e>>> = Map::default();
    for history in histories {
        for (index, (_, recorded_write)) in history.recorded_writes.iter().enumerate() {
            by_step
                .entry(recorded_write.step)
                .or_default()
                .push(Example { history, index });
        }
    }
    by_step
}

/// The rows as the store now has them. Those that it no longer has stay as they were.
fn refreshed(mut rows: Vec<Row>, kind: KindId, store: &Store) -> Vec<Row> {
    for row in &mut rows {
        if let Some(entity) = store.get(kind, &row.key) {
            row.entity = entity.clone();
        }
    }
    rows
}
