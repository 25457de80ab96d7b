//! Finds a written entity in the write's answer, and in the reads before the next write.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Map, Name, Object, Set};
use afterwire_base::prelude::*;

use super::{Observation, ReadBack};
use crate::state::data::call::{Call, Position};
use crate::state::data::clock::Clock;
use crate::state::data::store::{Place, Store, TypeId, overlaid};
use crate::state::data::tool::ToolId;
use crate::state::initial::Initial;
use crate::state::timeline::Timeline;
use crate::state::types::Types;
use crate::state::writes::target::{Aim, Effect, Part, Target};

/// How deep in an answer the entity may be.
const ANSWER_DEPTH: usize = 3;

pub struct Observer<'t> {
    timeline: &'t Timeline,
    types: &'t Types,
    initial: &'t Initial,
    /// The fields that each read tool ever shows.
    fields_by_tool: Map<ToolId, Set<Name>>,
    /// The same for all the tools of each type.
    pub fields_by_type: Vec<Set<Name>>,
}

/// One entity's share in a recorded write.
struct Subject<'s> {
    call: &'s Call,
    type_id: TypeId,
    collection: Name,
    sent: &'s Object,
    /// The state just before the write.
    store: &'s Store,
}

/// An entity, as a read after a write shows it.
struct Sighting<'s> {
    position: Position,
    tool: ToolId,
    is_item: bool,
    fields: &'s Rc<Object>,
}

impl<'t> Observer<'t> {
    pub fn new(timeline: &'t Timeline, types: &'t Types, initial: &'t Initial) -> Self {
        let mut fields_by_tool = Map::default();
        let mut fields_by_type = vec![Set::default(); types.all.len()];
        for (type_id, type_fields) in fields_by_type.iter_mut().enumerate() {
            for (tool, reader) in types.readers_of(type_id) {
                // Equal entities are pooled, so each needs only one look.
                let mut seen = Set::default();
                let entities = timeline.calls_of(tool).flat_map(|call| reader.shown(call));
                let distinct = entities.filter(|entity| seen.insert(Rc::as_ptr(entity)));
                let fields: Set<Name> =
                    distinct.flat_map(|entity| entity.keys()).cloned().collect();
                type_fields.extend(fields.iter().cloned());
                fields_by_tool.insert(tool, fields);
            }
        }
        Self {
            timeline,
            types,
            initial,
            fields_by_tool,
            fields_by_type,
        }
    }

    /// What a successful call did with one of its parts, if anything shows that. `store` is the state just before it.
    pub fn observe(
        &self,
        call: &Call,
        target: &Target,
        part: &Part,
        store: &Store,
    ) -> Option<Observation> {
        if let Aim::Document(location) = &target.aim {
            return self.saved_document(call, location, store);
        }
        let subject = Subject {
            call,
            type_id: target.type_id()?,
            collection: target.collection(&call.request)?,
            sent: &part.sent,
            store,
        };
        match target.effect {
            Effect::Create => self.created(&subject),
            Effect::Delete => Some(self.deleted(&subject, part.key.as_ref()?)),
            Effect::Update | Effect::Document => self.updated(&subject, part.key.as_ref()?),
        }
    }

    fn created(&self, subject: &Subject<'_>) -> Option<Observation> {
        let entity_type = &self.types.all[subject.type_id];
        let answered = self.answered_entity(subject, None);
        let known_key = answered
            .into_iter()
            .chain(objects_in_answer(subject.call))
            .find_map(|object| entity_type.key(object))
            .or_else(|| entity_type.key(subject.sent));
        let is_the_new_one = |key: &Name, fields: &Object| match &known_key {
            Some(known) => known == key,
            None => {
                let has_something_sent = subject
                    .sent
                    .iter()
                    .any(|(name, value)| fields.get(name) == Some(value));
                has_something_sent
                    && subject
                        .store
                        .get(&Place::new(&subject.collection, key))
                        .is_none()
            }
        };

        let (after, read_back) = match (answered, self.first_sighting(subject, &is_the_new_one)) {
            (Some(answered), Some(sighting)) => self.join_answer_and_read(answered, &sighting),
            (Some(answered), None) => (Rc::clone(answered), None),
            (None, Some(sighting)) => (
                Rc::clone(sighting.fields),
                Some(sighting.read_back(sighting.is_item)),
            ),
            (None, None) => return None,
        };
        Some(Observation {
            place: Place::new(&subject.collection, &entity_type.key(&after)?),
            before: None,
            after: Some(after),
            answered: answered.cloned(),
            read_back,
        })
    }

    /// A new entity with the fields of both. An item read that agrees with the answer also lends its spelling of the
    /// times, and is spent by that. Any other only adds fields, and still checks the write.
    fn join_answer_and_read(
        &self,
        answered: &Rc<Object>,
        sighting: &Sighting<'_>,
    ) -> (Rc<Object>, Option<ReadBack>) {
        let agrees = |(name, value): (&Name, &Json)| match sighting.fields.get(name) {
            Some(read) => read == value || Clock::agree(read, value),
            None => !self.fields_by_tool[&sighting.tool].contains(name),
        };
        let is_spent = sighting.is_item && answered.iter().all(agrees);
        let mut fields = overlaid(answered, sighting.fields);
        if !is_spent {
            fields = overlaid(&fields, answered);
        }
        let read_back = (fields != *answered).then(|| sighting.read_back(is_spent));
        (fields, read_back)
    }

    fn deleted(&self, subject: &Subject<'_>, key: &Name) -> Observation {
        let place = Place::new(&subject.collection, key);
        let before = subject
            .store
            .get(&place)
            .map(|entity| Rc::clone(&entity.fields));
        // A tombstone has the identity and little else, and is not the entity.
        let is_entity = |answered: &&Rc<Object>| {
            before
                .as_ref()
                .is_none_or(|before| has_most_fields_of(answered, before))
        };
        let answered = self
            .answered_entity(subject, Some(key))
            .filter(is_entity)
            .cloned();
        Observation {
            place,
            before,
            after: None,
            answered,
            read_back: None,
        }
    }

    fn updated(&self, subject: &Subject<'_>, key: &Name) -> Option<Observation> {
        let place = Place::new(&subject.collection, key);
        let held = subject.store.get(&place);
        let answered = self.answered_entity(subject, Some(key));
        let sighting = self.first_sighting(subject, &|other, _| other == key);
        let read = sighting.as_ref().map(|sighting| match held {
            Some(held) => held.without_overrides(sighting.tool, sighting.fields),
            None => Rc::clone(sighting.fields),
        });
        let seen = match (read, answered) {
            (Some(read), Some(answered)) => overlaid(&read, &beyond_read(answered, &read)),
            (read, answered) => read.or(answered.cloned())?,
        };

        let mut before = held.map(|held| Rc::clone(&held.fields)).unwrap_or_default();
        let after = overlaid(&before, &seen);
        // A field that could not be known before did not change for all we know, unless it has the time of this call.
        let is_whole = held.is_some_and(|held| held.is_whole);
        for (name, value) in seen.iter() {
            let was_knowable = is_whole && self.fields_by_type[subject.type_id].contains(name);
            let is_written = subject.sent.contains_key(name)
                || Clock::parse_near(value, subject.call.started).is_some();
            if !was_knowable && !is_written && !before.contains_key(name) {
                Rc::make_mut(&mut before).insert(name.clone(), value.clone());
            }
        }
        let read_back = sighting
            .filter(|_| answered.is_none())
            .map(|sighting| sighting.read_back(false));
        Some(Observation {
            place,
            before: Some(before),
            after: Some(after),
            answered: answered.cloned(),
            read_back,
        })
    }

    fn saved_document(&self, call: &Call, location: &Name, store: &Store) -> Option<Observation> {
        let before = store.documents.get(location)?.as_object()?;
        let answered = objects_in_answer(call)
            .into_iter()
            .find(|object| has_most_fields_of(object, before));
        let (shown, read_back) = match answered {
            Some(answered) => (answered, None),
            None => {
                let mut reads = self
                    .timeline
                    .reads_after(call)
                    .filter(|read| read.request.location() == &**location);
                let (shown, position) =
                    reads.find_map(|read| Some((read.answer()?.as_object()?, read.position)))?;
                (
                    shown,
                    Some(ReadBack {
                        position,
                        is_spent: false,
                    }),
                )
            }
        };
        let was_sent = |name: &str| {
            call.request
                .body
                .as_json()
                .is_some_and(|body| body.get(name).is_some())
        };
        let mut seen = Object::clone(shown);
        seen.retain(|name, _| before.contains_key(name) || was_sent(name));
        Some(Observation {
            place: Place::of_document(location),
            before: Some(Rc::clone(before)),
            after: Some(overlaid(before, &seen)),
            answered: answered.cloned(),
            read_back,
        })
    }

    /// The object in the answer that is the entity: it has the identity, and largely the type's fields or what was
    /// sent.
    fn answered_entity<'s>(
        &self,
        subject: &Subject<'s>,
        key: Option<&Name>,
    ) -> Option<&'s Rc<Object>> {
        let entity_type = &self.types.all[subject.type_id];
        let type_fields = &self.fields_by_type[subject.type_id];
        let is_known = |name: &&Name| {
            **name == entity_type.id_field
                || subject.sent.contains_key(*name)
                || type_fields.contains(*name)
        };
        objects_in_answer(subject.call).into_iter().find(|object| {
            let known = object.keys().filter(is_known).count();
            let is_like_type = known > 1 && (known * 3 >= object.len() || type_fields.is_empty());
            is_like_type
                && entity_type
                    .key(object)
                    .is_some_and(|found| key.is_none_or(|key| *key == found))
        })
    }

    /// The first entity of the written collection that a read after the write shows, and that `is_wanted`.
    fn first_sighting<'s>(
        &'s self,
        subject: &Subject<'s>,
        is_wanted: &dyn Fn(&Name, &Object) -> bool,
    ) -> Option<Sighting<'s>> {
        self.timeline.reads_after(subject.call).find_map(|read| {
            let (tool, reader) = self.initial.usual_reader(self.types, read)?;
            if reader.address.type_id != subject.type_id
                || reader.address.collection(&read.request.segments)? != subject.collection
            {
                return None;
            }
            let fields = reader.shown(read).find(|fields| {
                reader
                    .key(fields)
                    .is_some_and(|key| is_wanted(&key, fields))
            })?;
            Some(Sighting {
                position: read.position,
                tool,
                is_item: reader.is_item,
                fields,
            })
        })
    }
}

impl Sighting<'_> {
    fn read_back(&self, is_spent: bool) -> ReadBack {
        ReadBack {
            position: self.position,
            is_spent,
        }
    }
}

/// The fields of an answer that say more than a read does: not the same time to another precision, nor a part of an
/// object.
fn beyond_read(answered: &Object, read: &Object) -> Object {
    let mut fields = answered.clone();
    fields.retain(|name, value| {
        read.get(name)
            .is_none_or(|read| !Clock::agree(read, value) && !is_part(value, read))
    });
    fields
}

/// Whether `whole` has all that `part` has, at every depth.
fn is_part(part: &Json, whole: &Json) -> bool {
    match (part, whole) {
        (Json::Object(part), Json::Object(whole)) => part
            .iter()
            .all(|(name, member)| whole.get(name).is_some_and(|other| is_part(member, other))),
        _ => part == whole,
    }
}

fn has_most_fields_of(object: &Object, entity: &Object) -> bool {
    let shared = object
        .keys()
        .filter(|name| entity.contains_key(*name))
        .count();
    shared * 2 > entity.len()
}

/// The objects in a call's answer, the outermost first.
fn objects_in_answer(call: &Call) -> Vec<&Rc<Object>> {
    let mut objects = Vec::new();
    let mut level = Vec::from_iter(call.answer());
    for _ in 0..ANSWER_DEPTH {
        let found = Vec::from_iter(
            level
                .into_iter()
                .flat_map(Json::items)
                .filter_map(Json::as_object),
        );
        level = found.iter().flat_map(|object| object.values()).collect();
        objects.extend(found);
    }
    objects
}
