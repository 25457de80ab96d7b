//! Walks the timeline with a copy of the state, to see each write's entity before and after it.

mod observe;

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;

use crate::state::data::call::{Call, Purpose, ToolId};
use crate::state::data::store::{Entity, Place, Store, overlaid};
use crate::state::data::trim::SAMPLE;
use crate::state::data::value::{Json, Map, Name, Object, Set};
use crate::state::entities::Initial;
use crate::state::timeline::Timeline;
use crate::state::types::{Reader, Types};
use crate::state::writes::example::Example;
use crate::state::writes::sections::Sections;
use crate::state::writes::target::{Aim, Effect, Target};

/// How many calls of one tool a plan is learned from, beside those of a new [`outline`]. All are replayed.
const EXAMPLES: usize = 32;

/// What a write did to one entity.
#[derive(Clone)]
pub struct Observation {
    pub place: Place,
    pub before: Option<Rc<Object>>,
    /// `None` if it was deleted.
    pub after: Option<Rc<Object>>,
    /// As the write's own answer has it.
    pub answered: Option<Rc<Object>>,
    /// The place in the timeline of the read that added to that, and whether that spent it as a check.
    pub read: Option<(usize, bool)>,
}

#[derive(Default)]
pub struct Followed {
    pub targets: Map<ToolId, Target>,
    pub examples: Map<ToolId, Vec<Example>>,
    /// By the write's place in the timeline.
    pub observations: Map<usize, Vec<Observation>>,
    /// The fields that each read tool left out of an entity that had them.
    pub omitted: Map<ToolId, Set<Name>>,
    /// The state at the end, as far as the recordings show it.
    pub store: Store,
}

struct Follower<'f> {
    timeline: &'f Timeline,
    types: &'f Types,
    initial: &'f Initial,
    /// The fields that each read tool ever shows.
    shown: Map<ToolId, Set<Name>>,
    outlines: Set<(ToolId, Vec<(Name, u8)>)>,
    followed: Followed,
}

pub fn follow(timeline: &Timeline, types: &Types, initial: &Initial) -> Followed {
    let (mut shown, mut fields) = (
        Map::<ToolId, Set<Name>>::default(),
        vec![Set::default(); types.all.len()],
    );
    for (tool, reader) in types.readers() {
        let mut seen = Set::default();
        let entities = timeline
            .calls_of(tool)
            .flat_map(|(_, call)| reader.shown(call))
            .filter(|own| seen.insert(Rc::as_ptr(own)));
        shown
            .entry(tool)
            .or_default()
            .extend(entities.flat_map(|own| own.keys()).cloned());
        fields[reader.address.kind].extend(shown[&tool].iter().cloned());
    }
    let targets = (0..timeline.tools.len()).filter_map(|tool| {
        let mut writes = timeline
            .calls_of(tool)
            .map(|(_, call)| call)
            .filter(|call| call.purpose == Purpose::Write);
        let first = writes
            .clone()
            .find(|call| call.reply.is_success())
            .or_else(|| writes.next());
        let first = first.or_else(|| {
            timeline
                .calls_of(tool)
                .map(|(_, call)| call)
                .next()
                .filter(|_| timeline.is_write(tool))
        })?;
        Some((tool, Target::of(timeline, types, &fields, tool, first)?))
    });
    let mut targets: Map<_, _> = targets.collect();
    for kind in (0..types.all.len()).filter(|_| timeline.rules == Rules::Extended) {
        let own = targets
            .iter()
            .filter(|(_, target)| target.kind() == Some(kind));
        let parts = own.flat_map(|(&tool, target)| {
            timeline
                .calls_of(tool)
                .take(EXAMPLES)
                .flat_map(|(_, call)| target.parts(&call.ask).unwrap_or_default())
        });
        let entities: Vec<_> = initial.store.fields_of(kind).take(SAMPLE).collect();
        let sections = Sections::of(
            &types.all[kind],
            &entities,
            &Vec::from_iter(parts.map(|part| part.sent)),
        );
        targets
            .values_mut()
            .filter(|target| target.kind() == Some(kind))
            .for_each(|target| target.sections = sections.clone());
    }
    let followed = Followed {
        targets,
        store: initial.store.clone(),
        ..Followed::default()
    };
    let mut follower = Follower {
        timeline,
        types,
        initial,
        shown,
        outlines: Set::default(),
        followed,
    };
    for (at, call) in timeline.calls.iter().enumerate() {
        match (call.purpose, call.tool) {
            (Purpose::Read, Some(tool)) => follower.read(tool, call),
            (Purpose::Write, Some(tool)) if call.reply.is_success() => follower.write(at, tool),
            _ => {}
        }
    }
    follower.followed
}

/// Makes a store agree with what a read shows.
pub fn adopt(store: &mut Store, types: &Types, initial: &Initial, tool: ToolId, call: &Call) {
    if let Some((document, value)) = store
        .documents
        .get_mut(call.ask.location())
        .zip(call.answer())
    {
        *document = value.clone();
    }
    let Some(reader) = types
        .reader(tool)
        .filter(|_| !initial.projections[&tool].matches(&call.ask))
    else {
        return;
    };
    let address = &reader.address;
    if reader.is_item && call.reply.is_absence() {
        address
            .find(&call.ask.segments, store)
            .and_then(|place| store.remove(&place));
    }
    for (place, fields) in placed(types, reader, call, store) {
        let fresh = || Entity {
            fields: Rc::clone(fields),
            ..Entity::default()
        };
        let entity = store
            .open(address.kind, &place.collection)
            .entry(place.key)
            .or_insert_with(fresh);
        if !Rc::ptr_eq(&entity.fields, fields) {
            entity.replace(overlaid(&entity.fields, &entity.news(tool, fields)));
        }
    }
}

/// The entities that a read shows, and where each belongs.
pub fn placed<'c>(
    types: &Types,
    reader: &Reader,
    call: &'c Call,
    store: &Store,
) -> Vec<(Place, &'c Rc<Object>)> {
    let (address, named) = (
        &reader.address,
        reader.address.collection(&call.ask.segments),
    );
    let place = |key: Name| match &named {
        Some(collection) => Some(Place {
            collection: collection.clone(),
            key,
        }),
        None => address.place(&call.ask.segments, &key, store),
    };
    reader
        .shown(call)
        .filter_map(|fields| Some((place(types.all[address.kind].key(fields)?)?, fields)))
        .collect()
}

impl Follower<'_> {
    fn read(&mut self, tool: ToolId, call: &Call) {
        let store = &mut self.followed.store;
        adopt(store, self.types, self.initial, tool, call);
        let Some(reader) = self
            .types
            .reader(tool)
            .filter(|_| !self.initial.projections[&tool].matches(&call.ask))
        else {
            return;
        };
        for (place, shown) in placed(self.types, reader, call, store) {
            let held = store
                .get(&place)
                .filter(|own| own.fields.len() > shown.len())
                .into_iter()
                .flat_map(|own| own.fields.keys());
            self.followed
                .omitted
                .entry(tool)
                .or_default()
                .extend(held.filter(|name| !shown.contains_key(*name)).cloned());
        }
    }

    fn write(&mut self, at: usize, tool: ToolId) {
        let (call, Some(target)) = (
            &self.timeline.calls[at],
            self.followed.targets.get(&tool).cloned(),
        ) else {
            return;
        };
        for part in target.parts(&call.ask).unwrap_or_default() {
            let observation = match &target.aim {
                Aim::Document(path) => self.document(at, path),
                _ if target.effect == Effect::Create => self.created(at, &target, &part),
                _ => self.changed(at, &target, &part),
            };
            let Some(observation) = observation else {
                continue;
            };
            let Followed {
                examples,
                store,
                observations,
                ..
            } = &mut self.followed;
            let examples = examples.entry(tool).or_default();
            let sent = target.sections.open(&part.sent);
            let is_novel = self.outlines.insert((tool, outline(&sent, &observation)));
            if examples.len() < EXAMPLES || (examples.len() < 4 * EXAMPLES && is_novel) {
                examples.push(Example::of(
                    self.timeline,
                    self.types,
                    store,
                    &target,
                    at,
                    sent,
                    observation.clone(),
                ));
            }
            let Observation { place, after, .. } = &observation;
            match (target.kind(), after.clone()) {
                (None, after) => drop(store.documents.insert(
                    place.collection.clone(),
                    after.map(Json::Object).unwrap_or_default(),
                )),
                (Some(kind), Some(after)) => {
                    let entities = store.open(kind, &place.collection);
                    entities
                        .entry(place.key.clone())
                        .or_insert_with(|| Entity::whole(Rc::clone(&after)))
                        .replace(after);
                }
                (_, None) => drop(store.remove(place)),
            }
            observations.entry(at).or_default().push(observation);
        }
    }
}

/// The members that a write sent, and the fields that it changed: to what was sent, by one, or otherwise.
fn outline(sent: &Object, Observation { before, after, .. }: &Observation) -> Vec<(Name, u8)> {
    let old = |name: &Name| before.as_ref()?.get(name);
    let changes = after
        .iter()
        .flat_map(|own| own.iter())
        .filter(|&(name, new)| old(name) != Some(new))
        .map(|(name, new)| {
            let is_step = old(name)
                .and_then(Json::integer)
                .zip(new.integer())
                .is_some_and(|(old, new)| old.abs_diff(new) == 1);
            (
                name.clone(),
                if sent.get(name) == Some(new) {
                    1
                } else {
                    2 + u8::from(is_step)
                },
            )
        });
    sent.keys()
        .map(|name| (name.clone(), 0))
        .chain(changes)
        .collect()
}
