//! The life of each written entity: the writes to it, and what was seen of it between them.

use core::ops::RangeInclusive;

use crate::census::{Census, merged};
use crate::intent::{Act, Intents, RecordedWrite};
use crate::names::{Words, squash};
use crate::prelude::*;
use crate::schema::shape::Shape;
use crate::schema::{Kind, Observation, Schema};
use crate::store::KindId;
use crate::values::leaves;
use crate::visit::{OperationId, Visit};

/// What was seen of an entity between two writes to it.
#[derive(Default)]
pub struct Version {
    /// With the earliest value of each field. Null if nothing was seen.
    pub first: Json,
    /// With the latest.
    pub last: Json,
    /// The fields that the views of it can show.
    pub shape: Shape,
}

impl Version {
    fn new(schema: &Schema, observations: &[&Observation]) -> Self {
        let mut shape = Shape::default();
        for view in Set::from_iter(observations.iter().map(|observation| observation.view)) {
            shape.merge(&schema.views[view].shape);
        }
        Self {
            first: merged(schema, observations.iter().rev().copied()).unwrap_or_default(),
            last: merged(schema, observations.iter().copied()).unwrap_or_default(),
            shape,
        }
    }

    /// Takes in what an answer says of an entity without showing it: its identity, and members such as `rev` for `_rev`.
    ///
    /// `model` is another entity of the kind, which shows the types.
    fn add_receipt(&mut self, kind: &Kind, act: &Act, answer: Option<&Json>, model: Option<&Json>) {
        let mut told = Vec::new();
        if let (Act::Create { key: Some(key) }, Some(identity), []) =
            (act, &kind.identity, &kind.key_slots[..])
        {
            told.push((
                identity.clone(),
                model
                    .and_then(|model| identity.get(model))
                    .unwrap_or(&Json::Null)
                    .retyped(key),
            ));
        }
        let is_versioning = |name: &str| Words(&["rev", "revision", "version", "etag"]).spell(name);
        for (place, value) in answer
            .map(leaves)
            .unwrap_or_default()
            .into_iter()
            .filter(|(place, _)| is_versioning(place.last()))
        {
            let namesakes = kind
                .shape
                .leaves()
                .into_iter()
                .filter(|field| squash(field.last()) == squash(place.last()));
            told.extend(namesakes.map(|field| (field, value.clone())));
        }
        for (field, value) in told
            .into_iter()
            .filter(|(field, _)| !self.knows(field))
            .collect::<Vec<_>>()
        {
            self.shape.add(&field.put(&Json::Null, Some(value.clone())));
            self.first = field.put(&self.first, Some(value.clone()));
            self.last = field.put(&self.last, Some(value));
        }
    }

    /// Whether it shows the value of a field, or that it has none.
    pub fn knows(&self, path: &Path) -> bool {
        self.shape.has(path)
    }
}

/// An entity from its creation or from the start, to its deletion or to the end.
pub struct EntityHistory<'l> {
    pub kind: KindId,
    /// Its key at first.
    pub key: Option<Name>,
    pub recorded_writes: Vec<(OperationId, &'l RecordedWrite)>,
    /// The one before each deed, and one after the last.
    pub versions: Vec<Version>,
}

impl EntityHistory<'_> {
    pub fn is_born(&self) -> bool {
        matches!(self.recorded_writes[0].1.act, Act::Create { .. })
    }
}

/// One deed, in its entity's life.
#[derive(Clone, Copy)]
pub struct Example<'e> {
    pub history: &'e EntityHistory<'e>,
    pub index: usize,
}

/// What was seen of one field around a deed.
pub struct FieldChange<'o> {
    /// `None` if it was not seen before. The inner one is `None` if the entity did not have it.
    pub before: Option<Option<&'o Json>>,
    pub after: Option<&'o Json>,
    /// The indexes of the deeds between the two sightings, any of which may have changed it.
    pub suspects: RangeInclusive<usize>,
}

impl FieldChange<'_> {
    pub fn is_shared(&self) -> bool {
        self.suspects.start() != self.suspects.end()
    }

    pub fn is_changed(&self) -> bool {
        self.before.is_some_and(|before| before != self.after)
    }
}

impl<'e> Example<'e> {
    pub fn recorded_write(self) -> &'e RecordedWrite {
        self.history.recorded_writes[self.index].1
    }

    pub fn input(self) -> &'e Json {
        &self.recorded_write().input
    }

    pub fn is_creation(self) -> bool {
        matches!(self.recorded_write().act, Act::Create { .. })
    }

    /// `None` if the field is never seen after the deed.
    pub fn observe(self, path: &Path) -> Option<FieldChange<'e>> {
        let versions = &self.history.versions;
        let next = (self.index + 1..versions.len()).find(|&index| versions[index].knows(path))?;
        let previous = (0..=self.index).rfind(|&index| versions[index].knows(path));
        Some(FieldChange {
            before: previous.map(|index| path.get(&versions[index].last)),
            after: path.get(&versions[next].first),
            suspects: previous.unwrap_or(self.index)..=next - 1,
        })
    }

    /// All that is seen of the entity after the deed, with the earliest value of each field.
    pub fn after(self) -> Json {
        let later = self.history.versions[self.index + 1..]
            .iter()
            .filter(|version| !version.first.is_null());
        later.rev().fold(Json::Null, |known, version| {
            version.shape.overlay(&known, &version.first)
        })
    }

    /// All that was seen of it before, with the latest value of each field.
    pub fn before(self) -> Json {
        let earlier = self.history.versions[..=self.index]
            .iter()
            .filter(|version| !version.last.is_null());
        earlier.fold(Json::Null, |known, version| {
            version.shape.overlay(&known, &version.last)
        })
    }
}

/// The lives of all entities that were written.
pub fn histories<'l>(
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    intents: &'l Intents,
) -> Vec<EntityHistory<'l>> {
    let mut histories: Vec<EntityHistory<'l>> = Vec::new();
    // For each life: its key and the step from which it counts, in each stretch between two deeds.
    let mut stretches: Vec<Vec<(Option<Name>, usize)>> = Vec::new();
    let mut living: Map<(KindId, Name), usize> = Map::default();
    for (operation, recorded_write) in intents.recorded_writes() {
        let kind = intents.writes[&operation].kind;
        let (old_key, new_key) = match &recorded_write.act {
            Act::Create { key } => (None, key.clone()),
            Act::Update { key, new_key } => (Some(key.clone()), Some(new_key.clone())),
            Act::Delete { key } => (Some(key.clone()), None),
        };
        let known = old_key
            .clone()
            .and_then(|key| living.swap_remove(&(kind, key)));
        let index = known.unwrap_or_else(|| {
            histories.push(EntityHistory {
                kind,
                key: old_key.clone().or(new_key.clone()),
                recorded_writes: Vec::new(),
                versions: Vec::new(),
            });
            stretches.push(vec![(old_key, 0)]);
            histories.len() - 1
        });
        histories[index]
            .recorded_writes
            .push((operation, recorded_write));
        stretches[index].push((new_key.clone(), recorded_write.step));
        living.extend(new_key.map(|key| ((kind, key), index)));
    }
    for (history, stretches) in histories.iter_mut().zip(stretches) {
        let ends = stretches
            .iter()
            .skip(1)
            .map(|&(_, start)| start)
            .chain([usize::MAX]);
        for ((key, start), end) in stretches.iter().zip(ends) {
            let all = key.iter().flat_map(|key| census.of(history.kind, key));
            let within = all.filter(|observation| {
                (*start..end).contains(&observation.step)
                    && !visit.steps[observation.step].is_concurrent
            });
            history
                .versions
                .push(Version::new(schema, &Vec::from_iter(within)));
        }
        for (index, (operation, recorded_write)) in history.recorded_writes.iter().enumerate() {
            let shows_entity = schema
                .subjects
                .get(operation)
                .is_some_and(|subject| subject.kind == history.kind);
            let is_alone = intents.writes[operation].each.is_none();
            if !shows_entity && !matches!(recorded_write.act, Act::Delete { .. }) {
                history.versions[index + 1].add_receipt(
                    &schema.kinds[history.kind],
                    &recorded_write.act,
                    visit.steps[recorded_write.step]
                        .result()
                        .filter(|_| is_alone),
                    census
                        .store
                        .entities(history.kind)
                        .first()
                        .map(|(_, model)| &model.fields),
                );
            }
        }
    }
    histories
}

/// The examples of each operation, in the order of time.
pub fn examples<'e>(histories: &'e [EntityHistory<'e>]) -> Map<OperationId, Vec<Example<'e>>> {
    let mut examples: Map<OperationId, Vec<Example<'e>>> = Map::default();
    for history in histories {
        for (index, (operation, _)) in history.recorded_writes.iter().enumerate() {
            examples
                .entry(*operation)
                .or_default()
                .push(Example { history, index });
        }
    }
    examples
        .values_mut()
        .for_each(|own| own.sort_by_key(|example| example.recorded_write().step));
    examples
}
