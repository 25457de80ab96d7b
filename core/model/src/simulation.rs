//! Plays the recorded visit on the store, and holds what it learned against what was seen.
//!
//! Each difference is blamed on a write, and the store is then put right, so that one does not lead to the next.
//! What comes of it is the data as it was at each step, from which reads are learned.

use afterwire_api::conventions::BODY;

use crate::census::Census;
use crate::history::{EntityHistory, Example};
use crate::intent::{Act, Intents};
use crate::prelude::*;
use crate::query::Row;
use crate::reach::SUMMARY;
use crate::schema::shape::Shape;
use crate::schema::view::ViewId;
use crate::schema::{Observation, Schema};
use crate::selector;
use crate::store::{Entity, KindId, Store, UNSHOWN};
use crate::values::clock::Stamp;
use crate::values::differences;
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, StepId, Visit};
use crate::writes::effects::{ReferenceId, Touch, UnexplainedChange};
use crate::writes::{Write, Writer, Writes};

/// How many entities the copies of the store may hold between them. Later steps then go without one.
const COPIED_ENTITIES: usize = 400_000;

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

/// What the rules did not foresee.
#[derive(Default)]
pub struct Findings {
    hidden: Set<(ViewId, Path)>,
    /// Fields of the written entity.
    doubted: Set<(OperationId, Path)>,
    unsettled: Set<(OperationId, UnexplainedChange)>,
    touches: Vec<Touch>,
    /// Initial values that were taken from after a write which had changed them. `None` is one that cannot be worked out.
    backdated: Vec<(KindId, Name, Path, Option<Json>)>,
}

/// A recorded write that has been played.
struct Played {
    step: StepId,
    operation: OperationId,
    written: Vec<(KindId, Name)>,
    /// The entities that those refer to.
    related: Vec<(ReferenceId, Name)>,
}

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

struct Simulator<'p> {
    stage: &'p SimulationInput<'p>,
    store: Store,
    has_changed: bool,
    played: Vec<Played>,
    findings: Findings,
}

pub fn simulate(
    stage: &SimulationInput<'_>,
    histories: &[EntityHistory<'_>],
) -> (Simulation, Findings) {
    let mut by_step: Map<StepId, Vec<Example<'_>>> = Map::default();
    for history in histories {
        (0..history.recorded_writes.len()).for_each(|index| {
            by_step
                .entry(history.recorded_writes[index].1.step)
                .or_default()
                .push(Example { history, index })
        });
    }
    let mut simulator = Simulator {
        stage,
        store: stage.initial.clone(),
        has_changed: false,
        played: Vec::new(),
        findings: Findings::default(),
    };
    let mut simulation = Simulation::default();
    let mut copy = Rc::new(stage.initial.clone());
    let mut copied = 0;
    for (id, step) in stage.visit.steps.iter().enumerate() {
        let examples = by_step.get(&id).map_or(&[][..], Vec::as_slice);
        let rows = stage
            .intents
            .is_write(stage.visit, id)
            .then(|| simulator.write(id, examples));
        let deletes = examples
            .iter()
            .any(|example| matches!(example.recorded_write().act, Act::Delete { .. }));
        for observation in stage
            .census
            .observations
            .at(id)
            .iter()
            .filter(|_| !step.is_concurrent)
        {
            simulator.see(observation, rows.as_deref().filter(|_| deletes));
        }
        simulator.miss(id);
        if let (Some(rows), Some(write)) = (rows, stage.writes.operations.get(&step.operation)) {
            let current = |row: Row| {
                simulator
                    .store
                    .get(write.kind, &row.key)
                    .map_or(row.clone(), |entity| Row {
                        entity: entity.clone(),
                        key: row.key,
                    })
            };
            simulation
                .written
                .insert(id, rows.into_iter().map(current).collect());
            simulation.creations.extend(
                examples
                    .iter()
                    .any(|example| example.is_creation())
                    .then_some(id),
            );
        }
        if core::mem::take(&mut simulator.has_changed) && copied <= COPIED_ENTITIES {
            copied += simulator.store.unshared_count(&copy) + stage.schema.kinds.len() / 4;
            copy = Rc::new(simulator.store.clone());
        }
        simulation
            .stores
            .push((copied <= COPIED_ENTITIES && !step.is_concurrent).then(|| copy.clone()));
    }
    (simulation, simulator.findings)
}

impl Simulator<'_> {
    fn write(&mut self, step: StepId, examples: &[Example<'_>]) -> Vec<Row> {
        let SimulationInput {
            visit,
            schema,
            writes,
            ..
        } = self.stage;
        let operation = visit.steps[step].operation;
        let mut writer = Writer::new(
            writes,
            schema,
            operation,
            &mut self.store,
            visit.steps[step].time,
        );
        let mut changes = Vec::new();
        for example in examples {
            let (kind, input, observed) = (example.history.kind, example.input(), example.after());
            let definition = &schema.kinds[kind];
            changes.extend(match &example.recorded_write().act {
                Act::Create { key } => {
                    writer
                        .prepare_new(input, Some(&observed))
                        .and_then(|outcome| {
                            let mut entity = outcome.entity;
                            if let (Some(key), Some(identity)) = (key, &definition.identity)
                                && definition.key_slots.is_empty()
                            {
                                let value = identity.get(&observed).cloned().unwrap_or_else(|| {
                                    entity.get(identity).unwrap_or(&Json::Null).retyped(key)
                                });
                                entity.set(identity, Some(value), true);
                            }
                            let key = key.clone().or_else(|| definition.key_of(&entity.fields))?;
                            writer.store(None, Some((key, entity)))
                        })
                }
                Act::Update { key, new_key } => {
                    let outcome = writer
                        .store
                        .get(kind, key)
                        .cloned()
                        .and_then(|old| writer.prepare_change(input, &old, Some(&observed)));
                    outcome.and_then(|outcome| {
                        writer.store(Some(key), Some((new_key.clone(), outcome.entity)))
                    })
                }
                Act::Delete { key } => writer.store(Some(key), None),
            });
        }
        let mut related = Vec::new();
        for (change, reference) in changes.iter().flat_map(|change| {
            (0..writes.effects.references.len()).map(move |reference| (change, reference))
        }) {
            related.extend(
                writes
                    .effects
                    .targets(reference, change, &self.store)
                    .into_iter()
                    .map(|key| (reference, key)),
            );
        }
        let written = changes
            .iter()
            .map(|change| (change.kind, change.key.clone()))
            .collect();
        self.played.push(Played {
            step,
            operation,
            written,
            related,
        });
        self.has_changed = true;
        changes
            .into_iter()
            .filter_map(|change| {
                Some(Row {
                    key: change.key,
                    entity: change.after.or(change.before)?,
                })
            })
            .collect()
    }

    fn see(&mut self, observation: &Observation, deleted: Option<&[Row]>) {
        let Observation {
            kind, key, view, ..
        } = observation;
        let shape = &self.stage.schema.views[*view].shape;
        let Some(old) = self.store.get(*kind, key) else {
            if deleted.is_some() || (self.store.is_gone(*kind, key) && observation.place.is_none())
            {
                return deleted
                    .into_iter()
                    .flatten()
                    .filter(|row| row.key == *key)
                    .for_each(|row| self.note_hidden(observation, &row.entity));
            }
            let known = self
                .stage
                .census
                .store
                .get(*kind, key)
                .map_or(&observation.fields, |entity| &entity.fields);
            self.store.put(
                *kind,
                key,
                Entity {
                    born: self.store.notes.writes,
                    ..Entity::new(shape.overlay(known, &observation.fields))
                },
            );
            self.has_changed = true;
            return self.blame_membership(*kind, observation.step);
        };
        let old = old.clone();
        let mut new = Entity {
            fields: shape.overlay(&old.fields, &observation.fields),
            ..old.clone()
        };
        self.note_hidden(observation, &new);
        new.doubts.retain(|doubt| !shape.has(doubt));
        if new == old {
            return;
        }
        let volatile = &self.stage.schema.kinds[*kind].volatile;
        for field in differences(&old.fields, &new.fields) {
            if !old.is_in_doubt(&field) && !volatile.iter().any(|path| path.overlaps(&field)) {
                self.blame(observation, &field, old.get(&field), new.get(&field));
            }
        }
        self.store.put(*kind, key, new);
        self.has_changed = true;
    }

    /// Notes the fields that an entity has and a view does not show.
    fn note_hidden(&mut self, observation: &Observation, entity: &Entity) {
        fn unshown(value: &Json, shape: &Shape, at: &Path, found: &mut Vec<Path>) {
            for (name, member) in value.members().filter(|(name, _)| &***name != UNSHOWN) {
                match shape.members.get(name) {
                    Some(inner) if member.as_object().is_some() => {
                        unshown(member, inner, &at.then(name.clone()), found)
                    }
                    Some(_) => {}
                    None => found.push(at.then(name.clone())),
                }
            }
        }
        let mut found = Vec::new();
        unshown(
            &entity.fields,
            &self.stage.schema.views[observation.view].shape,
            &Path::default(),
            &mut found,
        );
        let is_real = |field: &Path| {
            !entity.doubts.contains(field)
                || self
                    .stage
                    .completed
                    .contains(&(observation.kind, field.clone()))
        };
        self.findings.hidden.extend(
            found
                .into_iter()
                .filter(is_real)
                .map(|field| (observation.view, field)),
        );
    }

    /// Deals with a read of one entity that failed, though the store has it.
    fn miss(&mut self, id: StepId) {
        let SimulationInput {
            visit,
            schema,
            intents,
            ..
        } = self.stage;
        let step = &visit.steps[id];
        let (Some(selectors), Some(subject)) = (
            intents.reads.get(&step.operation),
            schema.subjects.get(&step.operation),
        ) else {
            return;
        };
        if ![404, 410].contains(&step.response.status)
            || step.is_concurrent
            || self.played.is_empty()
        {
            return;
        }
        for key in selector::find(selectors, subject.kind, &step.call.arguments, &self.store)
            .unwrap_or_default()
            .keys
        {
            if self.stage.census.first_step(subject.kind, &key) < Some(id) {
                self.store.remove(subject.kind, &key);
                self.has_changed = true;
                self.blame_membership(subject.kind, id);
            }
        }
    }

    /// Blames the writes since a kind was last listed for an entity that came or went.
    fn blame_membership(&mut self, kind: KindId, step: StepId) {
        let SimulationInput { visit, schema, .. } = self.stage;
        let lists_kind = |other: &StepId| {
            schema
                .subjects
                .get(&visit.steps[*other].operation)
                .is_some_and(|subject| subject.kind == kind && subject.is_list)
        };
        let is_own = self.played.last().is_some_and(|played| played.step == step);
        let since = if is_own {
            step
        } else {
            (0..step).rfind(lists_kind).unwrap_or(0)
        };
        let unsettled = UnexplainedChange {
            kind,
            field: Path::default(),
            through: None,
        };
        let suspects = self.played.iter().filter(|played| played.step >= since);
        self.findings
            .unsettled
            .extend(suspects.map(|played| (played.operation, unsettled.clone())));
    }

    fn blame(
        &mut self,
        observation: &Observation,
        field: &Path,
        expected: Option<&Json>,
        seen: Option<&Json>,
    ) {
        let SimulationInput {
            visit,
            schema,
            census,
            writes,
            initial,
            ..
        } = self.stage;
        let (kind, key) = (observation.kind, &observation.key);
        let shows_field = |earlier: &&Observation| {
            earlier.step < observation.step && schema.views[earlier.view].shape.has(field)
        };
        let last_seen = census
            .of(kind, key)
            .rfind(shows_field)
            .map(|earlier| earlier.step);
        let suspects = Vec::from_iter(
            self.played
                .iter()
                .filter(|played| Some(played.step) > last_seen),
        );
        let direct = suspects
            .iter()
            .rfind(|played| played.written.contains(&(kind, key.clone())));
        if let Some(first) = initial
            .get(kind, key)
            .filter(|_| last_seen.is_none() && direct.is_none())
        {
            return self.findings.backdated.push((
                kind,
                key.clone(),
                field.clone(),
                backdate(first.get(field), expected, seen),
            ));
        }

        let through = |played: &Played| {
            played
                .related
                .iter()
                .find(|(reference, target)| {
                    writes.effects.references[*reference].to == kind && target == key
                })
                .map(|&(reference, _)| reference)
        };
        let related = Vec::from_iter(
            suspects
                .iter()
                .filter_map(|played| Some((played, through(played)?)))
                .filter(|(played, _)| Some(played.step) > direct.map(|direct| direct.step)),
        );
        let stamp = related
            .last()
            .zip(seen)
            .and_then(|((played, _), seen)| Stamp::learn(&[(seen, visit.steps[played.step].time)]));
        match (related.last(), stamp, direct) {
            (Some(&(played, reference)), Some(stamp), _) => self.findings.touches.push(Touch {
                reference,
                field: field.clone(),
                stamp,
                operations: Set::from_iter([played.operation]),
            }),
            (None, _, Some(direct)) => drop(
                self.findings
                    .doubted
                    .insert((direct.operation, field.clone())),
            ),
            (Some(_), ..) => {
                let unsettled = |&(played, reference): &(&&Played, ReferenceId)| {
                    (
                        played.operation,
                        UnexplainedChange {
                            kind,
                            field: field.clone(),
                            through: Some(reference),
                        },
                    )
                };
                self.findings
                    .unsettled
                    .extend(related.iter().map(unsettled));
            }
            (None, _, None) => {
                let unsettled = UnexplainedChange {
                    kind,
                    field: field.clone(),
                    through: None,
                };
                let is_known_cause = suspects.iter().any(|played| {
                    self.findings
                        .unsettled
                        .contains(&(played.operation, unsettled.clone()))
                });
                self.findings.unsettled.extend(
                    suspects
                        .iter()
                        .filter(|_| !is_known_cause)
                        .map(|played| (played.operation, unsettled.clone())),
                );
            }
        }
    }
}

/// The initial value of a field that was first seen as `seen`, after effects which made `expected` of `first`.
fn backdate(first: Option<&Json>, expected: Option<&Json>, seen: Option<&Json>) -> Option<Json> {
    let (first, expected, seen) = (first?.as_i64()?, expected?.as_i64()?, seen?.as_i64()?);
    Some((seen - (expected - first)).into())
}

impl Findings {
    pub fn apply(
        self,
        visit: &Visit,
        schema: &mut Schema,
        writes: &mut Writes,
        initial: &mut Store,
    ) {
        for (view, field) in self.hidden {
            schema.views[view].hidden.insert(field);
        }
        for (operation, field) in self.doubted {
            writes.operations[&operation]
                .recipes_mut()
                .for_each(|recipe| recipe.doubted.extend([field.clone()]));
        }
        for (operation, unsettled) in self.unsettled {
            writes
                .effects
                .unsettled
                .entry(operation)
                .or_default()
                .insert(unsettled);
        }
        for touch in self.touches {
            match writes
                .effects
                .touches
                .iter_mut()
                .find(|known| (known.reference, &known.field) == (touch.reference, &touch.field))
            {
                Some(known) => known.operations.extend(touch.operations),
                None => writes.effects.touches.push(touch),
            }
        }
        for (kind, key, field, value) in self.backdated {
            initial.edit(kind, &key, |entity| match value {
                Some(value) => entity.set(&field, Some(value), true),
                None => entity.doubt(&field),
            });
        }
        forget_later_entities(writes, initial);
        suspect_by_names(visit, schema, writes);
    }
}

/// Takes the entities that the visit made out of lists which were first seen after that.
fn forget_later_entities(writes: &Writes, initial: &mut Store) {
    for mirror in &writes.effects.mirrors {
        let reference = &writes.effects.references[mirror.backward];
        let exists = |item: &&Json| {
            !initial
                .table(reference.to)
                .find(&reference.address, item)
                .is_empty()
        };
        let lists = initial
            .entities(reference.from)
            .iter()
            .filter_map(|(key, entity)| Some((key, entity.get(&reference.field)?.as_list()?)));
        let shortened = lists
            .filter(|(_, items)| !items.iter().all(|item| exists(&item)))
            .map(|(key, items)| {
                (
                    key.clone(),
                    Json::from_iter(items.iter().filter(exists).cloned()),
                )
            });
        for (key, list) in Vec::from_iter(shortened) {
            initial.edit(reference.from, &key, |entity| {
                entity.set(&reference.field, Some(list), false)
            });
        }
    }
}

/// Lets each write put in doubt what is named after its kind, unless a recording shows that it leaves that alone.
///
/// Such are a count that no rule keeps up, a summary, and another kind of the same name.
fn suspect_by_names(visit: &Visit, schema: &Schema, writes: &mut Writes) {
    for (id, operation) in visit
        .operations
        .iter()
        .enumerate()
        .filter(|(_, operation)| ![Verb::Read, Verb::Session].contains(&operation.verb))
    {
        let write = writes.operations.get(&id);
        // A kind that no read shows may be only another view of the one that the operation is named after.
        let written = write
            .map(|write| &schema.kinds[write.kind])
            .filter(|kind| kind.is_read);
        let nouns = written.map_or(&operation.nouns[..], |kind| {
            &kind.nouns[..kind.nouns.len().min(1)]
        });
        let mentions = |name: &str| {
            crate::names::stems(name)
                .iter()
                .any(|stem| nouns.contains(stem))
                || nouns.contains(&crate::names::noun(name))
        };
        let changes_count = write.is_none_or(|write| write.deletes || !write.create.is_empty());
        let unexplained = write
            .map(|write| unexplained_nouns(visit, id, write))
            .unwrap_or_default();
        let mut suspects = Vec::new();
        for (&read, subject) in schema.subjects.iter().filter(|(read, subject)| {
            visit.operations[**read].verb == Verb::Read
                && write.is_none_or(|write| write.kind != subject.kind)
        }) {
            let (kind, label) = (&schema.kinds[subject.kind], visit.operations[read].label());
            if is_spared(visit, read, id) {
                continue;
            }
            let is_namesake = kind
                .nouns
                .first()
                .is_some_and(|noun| nouns.contains(noun) || unexplained.contains(noun));
            if is_namesake || (kind.is_document() && (SUMMARY.are_in(&label) || mentions(&label))) {
                suspects.push(UnexplainedChange {
                    kind: subject.kind,
                    field: Path::default(),
                    through: None,
                });
            }
            let is_kept_up = |field: &Path| {
                writes.effects.maintained(subject.kind).contains(field)
                    || writes.effects.references.iter().any(|reference| {
                        reference.from == subject.kind && reference.field == *field
                    })
            };
            let is_tally = |field: &Path| {
                changes_count
                    && field.first() != UNSHOWN
                    && mentions(field.last())
                    && (SUMMARY.are_in(field.last())
                        || afterwire_api::words::is_plural(field.last()))
                    && !is_kept_up(field)
            };
            suspects.extend(
                kind.shape
                    .leaves()
                    .into_iter()
                    .filter(is_tally)
                    .map(|field| UnexplainedChange {
                        kind: subject.kind,
                        field,
                        through: None,
                    }),
            );
        }
        writes
            .effects
            .unsettled
            .entry(id)
            .or_default()
            .extend(suspects);
    }
}

/// What the objects and identities are called that an update sends, and that go to no field of its entity.
///
/// They may be about another kind: `{"node": "a", "service": {…}}` leaves the node as it is, and adds a service.
fn unexplained_nouns(visit: &Visit, id: OperationId, write: &Write) -> Set<String> {
    let bodies = visit
        .successes_of(id)
        .filter_map(|(_, step)| step.call.arguments.get(BODY));
    let is_unexplained = |(name, value): &(&Name, &Json)| {
        let may_be_entity = value.as_object().is_some() || crate::names::is_identity(name);
        let mut arguments = Path::leaves(value, 4)
            .into_iter()
            .map(|(rest, _)| Path::new([BODY, name]).join(&rest.0));
        may_be_entity
            && write.create.is_empty()
            && !write.deletes
            && !arguments.any(|argument| write.assigns(&argument) || write.is_selecting(&argument))
    };
    bodies
        .flat_map(Json::members)
        .filter(is_unexplained)
        .map(|(name, _)| crate::names::noun(name))
        .collect()
}

/// Whether some call of `read` got the same answer before and after a call of `write`.
fn is_spared(visit: &Visit, read: OperationId, write: OperationId) -> bool {
    let steps = spread(visit.successes_of(read).collect(), 20);
    steps.iter().any(|(first, earlier)| {
        let mut repeats = steps.iter().filter(|(_, later)| {
            later.call.arguments == earlier.call.arguments
                && later.response.body == earlier.response.body
        });
        repeats.any(|(last, _)| {
            visit
                .successes_of(write)
                .any(|(step, _)| (*first..*last).contains(&step))
        })
    })
}
