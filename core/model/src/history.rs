//! Takes the recorded writes and the census, and gives each written entity's history: its writes, and what was seen between them.

use core::ops::RangeInclusive;

use crate::census::{Census, merged};
use crate::intent::{Act, Intents, RecordedWrite};
use crate::names::{Words, squash};
use crate::prelude::*;
use crate::schema::shape::Shape;
use crate::schema::{Kind, Observation, Schema};
use crate::store::{KindId, UNSHOWN};
use crate::values::clock::{Clock, Format};
use crate::values::leaves;
use crate::visit::{OperationId, StepId, Visit};

/// Members of a write's answer that give the entity's new version.
const VERSIONING: Words = Words(&["rev", "revision", "version", "etag"]);

/// An object with fewer members may have those of an entity by chance.
const FEWEST_STATED: usize = 2;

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
        let views: Set<_> = observations.iter().map(|seen| seen.view).collect();
        for view in views {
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
        let mut stated = Vec::new();
        if let Act::Create { key: Some(key) } = act
            && let Some(identity) = &kind.identity
            && kind.key_slots.is_empty()
        {
            let example = model.and_then(|model| identity.get(model));
            stated.push((
                identity.clone(),
                example.unwrap_or(&Json::Null).retyped(key),
            ));
        }
        for (place, value) in answer.map(leaves).unwrap_or_default() {
            if !VERSIONING.spell(place.last()) {
                continue;
            }
            for field in kind.shape.leaves() {
                if squash(field.last()) == squash(place.last()) {
                    stated.push((field, value.clone()));
                }
            }
        }
        stated.extend(
            answer
                .map(|answer| stated_section(kind, answer))
                .unwrap_or_default(),
        );
        stated.retain(|(field, _)| !self.knows(field));
        for (field, value) in stated {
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

/// The fields that an answer gives if one of its objects has nothing but members of one object of the entity.
///
/// `{"data": {"version": 2, "created": …}}` gives those of `metadata`, if that has a `version` and a `created`.
fn stated_section(kind: &Kind, answer: &Json) -> Vec<(Path, Json)> {
    let sections = distinct(kind.shape.leaves().iter().map(Path::parent));
    let values = leaves(answer);
    for place in distinct(values.iter().map(|(path, _)| path.parent())) {
        let Some(object) = place.get(answer) else {
            continue;
        };
        let has_all = |section: &&Path| {
            let mut names = object.members().map(|(name, _)| name);
            section.first() != UNSHOWN
                && names.all(|name| kind.shape.has(&section.then(name.clone())))
        };
        // A document is all of a read's answer, whose envelope a write's answer may share.
        let is_envelope = kind.is_document() && place.is_root();
        if is_envelope || object.members().count() < FEWEST_STATED {
            continue;
        }
        if let Some(section) = sole(sections.iter().filter(has_all)) {
            let stated = leaves(object).into_iter();
            return stated
                .map(|(path, value)| (section.join(&path.0), value.clone()))
                .filter(|(field, value)| is_stored_form(kind, field, value))
                .collect();
        }
    }
    Vec::new()
}

/// Whether a value can be that of a field as it is. An answer may spell a link or a time otherwise than reads do.
fn is_stored_form(kind: &Kind, field: &Path, value: &Json) -> bool {
    let is_header_time = Clock::of(value).is_some_and(|clock| clock.format == Format::Http);
    kind.shape.has(field) && !kind.links.contains_key(field) && !is_header_time
}

/// An entity from its creation or from the start, to its deletion or to the end.
pub struct EntityHistory<'l> {
    pub kind: KindId,
    /// Its key at first.
    pub key: Option<Name>,
    pub recorded_writes: Vec<(OperationId, &'l RecordedWrite)>,
    /// The one before each write, and one after the last.
    pub versions: Vec<Version>,
}

impl EntityHistory<'_> {
    /// Whether the visit created it.
    pub fn is_born(&self) -> bool {
        matches!(self.recorded_writes[0].1.act, Act::Create { .. })
    }
}

/// One recorded write, in its entity's history.
#[derive(Clone, Copy)]
pub struct Example<'e> {
    pub history: &'e EntityHistory<'e>,
    pub index: usize,
}

/// What was seen of one field around a write.
pub struct FieldChange<'o> {
    /// `None` if it was not seen before. The inner one is `None` if the entity did not have it.
    pub before: Option<Option<&'o Json>>,
    pub after: Option<&'o Json>,
    /// The indexes of the writes between the two observations, any of which may have changed it.
    pub suspects: RangeInclusive<usize>,
}

impl FieldChange<'_> {
    /// Whether several writes may have made the change.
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

    /// `None` if the field is never seen after the write.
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

    /// All that is seen of the entity after the write, with the earliest value of each field.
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

/// The time from one write to an entity until the next.
struct Period {
    /// `None` while the entity does not exist, or its key is unknown.
    key: Option<Name>,
    start: StepId,
}

/// The histories of all entities that were written.
pub fn histories<'l>(
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    intents: &'l Intents,
) -> Vec<EntityHistory<'l>> {
    let mut histories = Vec::new();
    for (mut history, periods) in writes_by_entity(intents) {
        for (index, period) in periods.iter().enumerate() {
            let end = periods
                .get(index + 1)
                .map_or(StepId::MAX, |next| next.start);
            let mut observations = Vec::new();
            if let Some(key) = &period.key {
                observations.extend(census.of(history.kind, key).filter(|seen| {
                    (period.start..end).contains(&seen.step)
                        && !visit.steps[seen.step].is_concurrent
                }));
            }
            history.versions.push(Version::new(schema, &observations));
        }
        add_receipts(&mut history, visit, schema, census, intents);
        histories.push(history);
    }
    histories
}

/// Follows each entity through its writes and changes of key. The histories have no versions yet, but a period for each.
fn writes_by_entity(intents: &Intents) -> Vec<(EntityHistory<'_>, Vec<Period>)> {
    let mut entities = Vec::new();
    let mut index_by_key: Map<(KindId, Name), usize> = Map::default();
    for (operation, recorded_write) in intents.recorded_writes() {
        let kind = intents.writes[&operation].kind;
        let (old_key, new_key) = match &recorded_write.act {
            Act::Create { key } => (None, key.clone()),
            Act::Update { key, new_key } => (Some(key.clone()), Some(new_key.clone())),
            Act::Delete { key } => (Some(key.clone()), None),
        };
        let known = old_key
            .clone()
            .and_then(|key| index_by_key.swap_remove(&(kind, key)));
        let index = known.unwrap_or_else(|| {
            let history = EntityHistory {
                kind,
                key: old_key.clone().or(new_key.clone()),
                recorded_writes: Vec::new(),
                versions: Vec::new(),
            };
            let first = Period {
                key: old_key,
                start: 0,
            };
            entities.push((history, vec![first]));
            entities.len() - 1
        });
        let (history, periods) = &mut entities[index];
        history.recorded_writes.push((operation, recorded_write));
        periods.push(Period {
            key: new_key.clone(),
            start: recorded_write.step,
        });
        if let Some(key) = new_key {
            index_by_key.insert((kind, key), index);
        }
    }
    entities
}

/// Adds to the version after each write what its answer says, where that does not show the entity.
fn add_receipts(
    history: &mut EntityHistory<'_>,
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    intents: &Intents,
) {
    let kind = &schema.kinds[history.kind];
    let first = census.store.entities(history.kind).first();
    let model = first.map(|(_, entity)| &entity.fields);
    for (index, (operation, recorded_write)) in history.recorded_writes.iter().enumerate() {
        let subject = schema.subjects.get(operation);
        let shows_entity = subject.is_some_and(|subject| subject.kind == history.kind);
        if shows_entity || matches!(recorded_write.act, Act::Delete { .. }) {
            continue;
        }
        // The answer to a bulk write is not about any one entity.
        let is_bulk = intents.writes[operation].each.is_some();
        let answer = if is_bulk {
            None
        } else {
            visit.steps[recorded_write.step].result()
        };
        history.versions[index + 1].add_receipt(kind, &recorded_write.act, answer, model);
    }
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
    for of_operation in examples.values_mut() {
        of_operation.sort_by_key(|example| example.recorded_write().step);
    }
    examples
}
