//! Applies recorded writes to a store, and corrects the store by each recorded answer.

use super::SimulationInput;
use super::findings::Findings;
use crate::history::Example;
use crate::intent::Act;
use crate::prelude::*;
use crate::query::Row;
use crate::schema::shape::Shape;
use crate::schema::{Kind, Observation};
use crate::selector;
use crate::store::{Entity, KindId, Store, UNSHOWN};
use crate::values::differences;
use crate::visit::{OperationId, StepId};
use crate::writes::Writer;
use crate::writes::effects::{Change, ReferenceId};

/// Not Found and Gone.
const ABSENT_STATUSES: [u16; 2] = [404, 410];

/// A recorded write that has been played.
pub struct PlayedWrite {
    pub step: StepId,
    pub operation: OperationId,
    pub written: Vec<(KindId, Name)>,
    /// The entities that the written ones refer to.
    pub related: Vec<(ReferenceId, Name)>,
}

pub struct Simulator<'s> {
    pub input: &'s SimulationInput<'s>,
    pub store: Store,
    /// Whether the store changed since its last snapshot.
    pub has_changed: bool,
    pub played: Vec<PlayedWrite>,
    pub findings: Findings,
}

impl<'s> Simulator<'s> {
    pub fn new(input: &'s SimulationInput<'s>) -> Self {
        Self {
            input,
            store: input.initial.clone(),
            has_changed: false,
            played: Vec::new(),
            findings: Findings::default(),
        }
    }

    /// Plays the write of a step, which has one example for each entity. Gives the entities that it was to.
    pub fn play_write(&mut self, step: StepId, examples: &[Example<'_>]) -> Vec<Row> {
        let SimulationInput {
            visit,
            schema,
            writes,
            ..
        } = self.input;
        let operation = visit.steps[step].operation;
        let time = visit.steps[step].time;
        let mut writer = Writer::new(writes, schema, operation, &mut self.store, time);
        let mut changes = Vec::new();
        for &example in examples {
            let definition = &schema.kinds[example.history.kind];
            changes.extend(play_example(&mut writer, definition, example));
        }

        let mut written = Vec::new();
        let mut related = Vec::new();
        for change in &changes {
            written.push((change.kind, change.key.clone()));
            for reference in 0..writes.effects.references.len() {
                for key in writes.effects.targets(reference, change, &self.store) {
                    related.push((reference, key));
                }
            }
        }
        self.played.push(PlayedWrite {
            step,
            operation,
            written,
            related,
        });
        self.has_changed = true;

        let to_row = |change: Change| {
            let entity = change.after.or(change.before)?;
            Some(Row {
                key: change.key,
                entity,
            })
        };
        changes.into_iter().filter_map(to_row).collect()
    }

    /// Makes the store agree with an observation. `deleted` is what its step deleted, if that was a delete.
    pub fn observe(&mut self, observation: &Observation, deleted: Option<&[Row]>) {
        let Observation { kind, key, .. } = observation;
        if let Some(stored) = self.store.get(*kind, key).cloned() {
            self.correct(observation, &stored);
            return;
        }
        if let Some(deleted) = deleted {
            for row in deleted.iter().filter(|row| row.key == *key) {
                self.note_hidden(observation, &row.entity);
            }
            return;
        }
        // Another entity may go on showing one that was deleted.
        let is_leftover = self.store.is_gone(*kind, key) && observation.place.is_none();
        if !is_leftover {
            self.add_unexpected(observation);
        }
    }

    /// Stores an entity that no rule made.
    fn add_unexpected(&mut self, observation: &Observation) {
        let Observation {
            kind, key, view, ..
        } = observation;
        let shape = &self.input.schema.views[*view].shape;
        let in_census = self.input.census.store.get(*kind, key);
        let known = in_census.map_or(&observation.fields, |entity| &entity.fields);
        let entity = Entity {
            born: self.store.notes.writes,
            ..Entity::new(shape.overlay(known, &observation.fields))
        };
        self.store.put(*kind, key, entity);
        self.has_changed = true;
        self.blame_membership(*kind, observation.step);
    }

    /// Gives a stored entity the observed values, and finds the blame for each that is a surprise.
    fn correct(&mut self, observation: &Observation, old: &Entity) {
        let schema = self.input.schema;
        let shape = &schema.views[observation.view].shape;
        let mut new = Entity {
            fields: shape.overlay(&old.fields, &observation.fields),
            ..old.clone()
        };
        self.note_hidden(observation, &new);
        new.doubts.retain(|doubt| !shape.has(doubt));
        if new == *old {
            return;
        }
        let volatile = &schema.kinds[observation.kind].volatile;
        for field in differences(&old.fields, &new.fields) {
            if !old.is_in_doubt(&field) && !volatile.iter().any(|path| path.overlaps(&field)) {
                self.blame_field(observation, &field, old.get(&field), new.get(&field));
            }
        }
        self.store.put(observation.kind, &observation.key, new);
        self.has_changed = true;
    }

    /// Notes the fields that an entity has and a view does not show.
    fn note_hidden(&mut self, observation: &Observation, entity: &Entity) {
        let shape = &self.input.schema.views[observation.view].shape;
        let mut unshown = Vec::new();
        collect_unshown(&entity.fields, shape, &Path::default(), &mut unshown);
        for field in unshown {
            let is_real = !entity.doubts.contains(&field)
                || self
                    .input
                    .completed
                    .contains(&(observation.kind, field.clone()));
            if is_real {
                self.findings.hidden.insert((observation.view, field));
            }
        }
    }

    /// Removes an entity that the store has, if the step reads it and is told that there is none.
    pub fn observe_absence(&mut self, id: StepId) {
        let SimulationInput {
            visit,
            schema,
            intents,
            census,
            ..
        } = self.input;
        let step = &visit.steps[id];
        let Some(selectors) = intents.reads.get(&step.operation) else {
            return;
        };
        let Some(subject) = schema.subjects.get(&step.operation) else {
            return;
        };
        let is_absent = ABSENT_STATUSES.contains(&step.response.status);
        if !is_absent || step.is_concurrent || self.played.is_empty() {
            return;
        }
        let found = selector::find(selectors, subject.kind, &step.call.arguments, &self.store);
        for key in found.unwrap_or_default().keys {
            if census.first_step(subject.kind, &key) < Some(id) {
                self.store.remove(subject.kind, &key);
                self.has_changed = true;
                self.blame_membership(subject.kind, id);
            }
        }
    }
}

/// Writes one entity by the learned recipe, under the key that the recording gave it.
fn play_example(
    writer: &mut Writer<'_>,
    definition: &Kind,
    example: Example<'_>,
) -> Option<Change> {
    let input = example.input();
    let observed = example.after();
    match &example.recorded_write().act {
        Act::Create { key } => {
            let mut entity = writer.prepare_new(input, Some(&observed))?.entity;
            if let (Some(key), Some(identity)) = (key, &definition.identity)
                && definition.key_slots.is_empty()
            {
                let value = match identity.get(&observed) {
                    Some(value) => value.clone(),
                    None => entity.get(identity).unwrap_or(&Json::Null).retyped(key),
                };
                entity.set(identity, Some(value), true);
            }
            let key = key.clone().or_else(|| definition.key_of(&entity.fields))?;
            writer.store(None, Some((key, entity)))
        }
        Act::Update { key, new_key } => {
            let old = writer.store.get(example.history.kind, key)?.clone();
            let outcome = writer.prepare_change(input, &old, Some(&observed))?;
            writer.store(Some(key), Some((new_key.clone(), outcome.entity)))
        }
        Act::Delete { key } => writer.store(Some(key), None),
    }
}

/// Adds to `found` the members of `value`, at any depth, that `shape` lacks.
fn collect_unshown(value: &Json, shape: &Shape, at: &Path, found: &mut Vec<Path>) {
    for (name, member) in value.members().filter(|(name, _)| &***name != UNSHOWN) {
        match shape.members.get(name) {
            Some(inner) if member.as_object().is_some() => {
                collect_unshown(member, inner, &at.then(name.clone()), found)
            }
            Some(_) => {}
            None => found.push(at.then(name.clone())),
        }
    }
}
