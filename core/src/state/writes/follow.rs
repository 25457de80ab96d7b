//! Walks the timeline with a copy of the state, to see each write's entity before and after it.

use alloc::rc::Rc;

use super::example::Example;
use super::sections::Sections;
use super::target::{Aim, Effect, Part, Target};
use crate::api::Rules;
use crate::prelude::*;
use crate::state::data::call::{Call, Purpose, ToolId};
use crate::state::data::clock::Clock;
use crate::state::data::path::Path;
use crate::state::data::store::{Entity, Place, Store, overlaid};
use crate::state::data::trim::{SAMPLE, is_part};
use crate::state::data::value::{Json, Map, Name, Object, Set};
use crate::state::entities::Initial;
use crate::state::timeline::Timeline;
use crate::state::types::{Reader, Types};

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
    let (mut shown, mut fields) =
        (Map::<ToolId, Set<Name>>::default(), vec![Set::default(); types.all.len()]);
    for (tool, reader) in types.readers() {
        let mut seen = Set::default();
        let entities = timeline
            .calls_of(tool)
            .flat_map(|(_, call)| reader.shown(call))
            .filter(|own| seen.insert(Rc::as_ptr(own)));
        shown.entry(tool).or_default().extend(entities.flat_map(|own| own.keys()).cloned());
        fields[reader.address.kind].extend(shown[&tool].iter().cloned());
    }
    let targets = (0..timeline.tools.len()).filter_map(|tool| {
        let mut writes =
            timeline.calls_of(tool).map(|(_, call)| call).filter(|call| call.purpose == Purpose::Write);
        let first = writes.clone().find(|call| call.reply.is_success()).or_else(|| writes.next());
        let first = first.or_else(|| {
            timeline.calls_of(tool).map(|(_, call)| call).next().filter(|_| timeline.is_write(tool))
        })?;
        Some((tool, Target::of(timeline, types, &fields, tool, first)?))
    });
    let mut targets: Map<_, _> = targets.collect();
    for kind in (0..types.all.len()).filter(|_| timeline.rules == Rules::Extended) {
        let own = targets.iter().filter(|(_, target)| target.kind() == Some(kind));
        let parts = own.flat_map(|(&tool, target)| {
            timeline
                .calls_of(tool)
                .take(EXAMPLES)
                .flat_map(|(_, call)| target.parts(&call.ask).unwrap_or_default())
        });
        let entities: Vec<_> = initial.store.fields_of(kind).take(SAMPLE).collect();
        let sections =
            Sections::of(&types.all[kind], &entities, &Vec::from_iter(parts.map(|part| part.sent)));
        targets
            .values_mut()
            .filter(|target| target.kind() == Some(kind))
            .for_each(|target| target.sections = sections.clone());
    }
    let followed = Followed { targets, store: initial.store.clone(), ..Followed::default() };
    let mut follower = Follower { timeline, types, initial, shown, outlines: Set::default(), followed };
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
    if let Some((document, value)) = store.documents.get_mut(call.ask.location()).zip(call.answer()) {
        *document = value.clone();
    }
    let Some(reader) = types.reader(tool).filter(|_| !initial.projections[&tool].matches(&call.ask)) else {
        return;
    };
    let address = &reader.address;
    if reader.is_item && call.reply.is_absence() {
        address.find(&call.ask.segments, store).and_then(|place| store.remove(&place));
    }
    for (place, fields) in placed(types, reader, call, store) {
        let fresh = || Entity { fields: Rc::clone(fields), ..Entity::default() };
        let entity = store.open(address.kind, &place.collection).entry(place.key).or_insert_with(fresh);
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
    let (address, named) = (&reader.address, reader.address.collection(&call.ask.segments));
    let place = |key: Name| match &named {
        Some(collection) => Some(Place { collection: collection.clone(), key }),
        None => address.place(&call.ask.segments, &key, store),
    };
    reader
        .shown(call)
        .filter_map(|fields| Some((place(types.all[address.kind].key(fields)?)?, fields)))
        .collect()
}

impl<'f> Follower<'f> {
    fn read(&mut self, tool: ToolId, call: &Call) {
        let store = &mut self.followed.store;
        adopt(store, self.types, self.initial, tool, call);
        let Some(reader) =
            self.types.reader(tool).filter(|_| !self.initial.projections[&tool].matches(&call.ask))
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
        let (call, Some(target)) = (&self.timeline.calls[at], self.followed.targets.get(&tool).cloned())
        else {
            return;
        };
        for part in target.parts(&call.ask).unwrap_or_default() {
            let observation = match &target.aim {
                Aim::Document(path) => self.document(at, path),
                _ if target.effect == Effect::Create => self.created(at, &target, &part),
                _ => self.changed(at, &target, &part),
            };
            let Some(observation) = observation else { continue };
            let Followed { examples, store, observations, .. } = &mut self.followed;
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
                (None, after) => drop(
                    store
                        .documents
                        .insert(place.collection.clone(), after.map(Json::Object).unwrap_or_default()),
                ),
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

    /// The first read after a write to show an entity of the target's type that `is_wanted`.
    fn read_back(
        &self,
        at: usize,
        target: &Target,
        is_wanted: &dyn Fn(&Name, &Object) -> bool,
    ) -> Option<(usize, ToolId, &'f Rc<Object>)> {
        let (kind, write) = (target.kind()?, &self.timeline.calls[at]);
        let collection = target.address.as_ref()?.collection(&write.ask.segments);
        self.timeline.reads_after(at).find_map(|(read, call)| {
            let tool = call.tool?;
            let reader = self.types.reader(tool).filter(|own| {
                own.address.kind == kind && !self.initial.projections[&tool].matches(&call.ask)
            })?;
            let is_there = reader
                .address
                .collection(&call.ask.segments)
                .zip(collection.as_ref())
                .is_none_or(|(own, other)| own == *other);
            let mut shown = reader.shown(call).filter(|_| is_there);
            Some((
                read,
                tool,
                shown.find(|own| self.types.all[kind].key(own).is_some_and(|key| is_wanted(&key, own)))?,
            ))
        })
    }

    /// The object in an answer that is the entity: it has the identity, and mostly the type's fields or what was sent.
    fn answered(
        &self,
        call: &'f Call,
        target: &Target,
        key: Option<&Name>,
        sent: &Object,
    ) -> Option<&'f Rc<Object>> {
        let kind = target.kind()?;
        let (own_type, shown) =
            (&self.types.all[kind], || self.types.readers_of(kind).map(|(tool, _)| &self.shown[&tool]));
        let is_known = |name: &&Name| {
            **name == own_type.id_field || sent.contains_key(*name) || shown().any(|own| own.contains(*name))
        };
        objects(call.answer()?).into_iter().find(|own| {
            let known = own.keys().filter(is_known).count();
            let is_like = known > 1 && (known * 3 >= own.len() || shown().all(Set::is_empty));
            is_like && own_type.key(own).is_some_and(|own| key.is_none_or(|key| *key == own))
        })
    }

    fn created(&self, at: usize, target: &Target, part: &Part) -> Option<Observation> {
        let (call, store, rules) = (&self.timeline.calls[at], &self.followed.store, self.timeline.rules);
        let kind = &self.types.all[target.kind()?];
        let answered = self.answered(call, target, part.key.as_ref(), &part.sent);
        let told = || objects(call.answer()?).into_iter().find_map(|own| kind.key(own));
        let linked = || Some(call.reply.header("location")?.trim_end_matches('/').rsplit('/').next()?.into());
        let key = part
            .key
            .clone()
            .or_else(|| kind.key(answered?))
            .or_else(told)
            .or_else(linked)
            .or_else(|| kind.key(&part.sent));
        let is_new = |own: &Name, fields: &Object| match &key {
            Some(key) => key == own,
            None => {
                let mut shared =
                    part.sent.iter().filter_map(|(name, value)| Some(fields.get(name)? == value));
                shared.any(|is_equal| is_equal)
                    && target.place(&call.ask, own, store).is_some_and(|place| store.get(&place).is_none())
            }
        };
        let (after, read) = match (answered, self.read_back(at, target, &is_new)) {
            (Some(answered), Some((read, tool, shown))) => {
                let is_alike = |(name, value): (&Name, &Json)| match shown.get(name) {
                    Some(own) => own == value || Clock::agree(own, value, rules),
                    None => !self.shown[&tool].contains(name),
                };
                let lends =
                    self.types.reader(tool).is_some_and(|own| own.is_item) && answered.iter().all(is_alike);
                let after = if lends {
                    overlaid(answered, shown)
                } else {
                    overlaid(&overlaid(answered, shown), answered)
                };
                let read = (after != *answered).then_some((read, lends));
                (after, read)
            }
            (Some(answered), None) => (Rc::clone(answered), None),
            (None, read) => read.map(|(read, tool, shown)| {
                (Rc::clone(shown), Some((read, self.types.reader(tool).is_some_and(|own| own.is_item))))
            })?,
        };
        let place = target.place(&call.ask, &kind.key(&after)?, store)?;
        Some(Observation { place, before: None, after: Some(after), answered: answered.cloned(), read })
    }

    fn changed(&self, at: usize, target: &Target, part: &Part) -> Option<Observation> {
        let (call, store) = (&self.timeline.calls[at], &self.followed.store);
        let place = target.place(&call.ask, part.key.as_ref()?, store)?;
        let (held, answered) = (store.get(&place), self.answered(call, target, Some(&place.key), &part.sent));
        if target.effect == Effect::Delete {
            // A tombstone has the identity and little else.
            let is_entity = |own: &&Rc<Object>| {
                held.is_none_or(|held| {
                    own.keys().filter(|name| held.fields.contains_key(*name)).count() * 2 > held.fields.len()
                })
            };
            let answered = answered.filter(is_entity).cloned();
            return Some(Observation {
                place,
                before: held.map(|own| Rc::clone(&own.fields)),
                after: None,
                answered,
                read: None,
            });
        }
        let read = self.read_back(at, target, &|key, _| *key == place.key);
        let news =
            read.map(|(_, tool, shown)| held.map_or_else(|| Rc::clone(shown), |own| own.news(tool, shown)));
        let seen = match (news.as_ref(), answered) {
            (Some(shown), Some(answered)) => {
                let mut news = Object::clone(answered);
                news.retain(|name, value| {
                    shown.get(name).is_none_or(|own| {
                        !Clock::agree(own, value, self.timeline.rules) && !is_part(value, own)
                    })
                });
                overlaid(shown, &news)
            }
            (shown, answered) => Rc::clone(shown.or(answered)?),
        };
        let mut before = held.map(|own| Object::clone(&own.fields)).unwrap_or_default();
        let mut after = Rc::unwrap_or_clone(overlaid(&Rc::new(before.clone()), &seen));
        if let Some((_, tool, _)) =
            read.filter(|_| &*call.ask.method == "PUT" && self.timeline.rules == Rules::Extended)
        {
            after.retain(|name, _| seen.contains_key(name) || !self.shown[&tool].contains(name));
        }
        // What was never seen of the entity did not change, for all that is known.
        let is_read = |name: &Name| {
            self.types
                .readers_of(target.kind().unwrap_or_default())
                .any(|(tool, _)| self.shown[&tool].contains(name))
        };
        for (name, value) in seen.iter().filter(|(name, _)| !part.sent.contains_key(*name)) {
            // One view may show more of an object than another.
            match before.get_mut(name).filter(|_| self.timeline.rules == Rules::Extended) {
                Some(old) if is_part(old, value) => old.clone_from(value),
                Some(old) if is_part(value, old) => after[name].clone_from(old),
                _ => {}
            }
            if (held.is_none_or(|own| !own.is_whole) || !is_read(name))
                && Clock::near(value, call.started, self.timeline.rules).is_none()
            {
                before.entry(name.clone()).or_insert_with(|| value.clone());
            }
        }
        let read = read.filter(|_| answered.is_none()).map(|(read, ..)| (read, false));
        Some(Observation {
            place,
            before: Some(before.into()),
            after: Some(after.into()),
            answered: answered.cloned(),
            read,
        })
    }

    fn document(&self, at: usize, path: &Name) -> Option<Observation> {
        let before = self.followed.store.documents.get(path)?.object()?;
        let is_document = |own: &&Rc<Object>| {
            own.keys().filter(|name| before.contains_key(*name)).count() * 2 > before.len()
        };
        let answered =
            self.timeline.calls[at].answer().and_then(|answer| objects(answer).into_iter().find(is_document));
        let mut reads = self.timeline.reads_after(at).filter(|(_, call)| call.ask.location() == &**path);
        let read = reads
            .find_map(|(read, call)| Some((read, call.object_at(&Path::default())?)))
            .filter(|_| answered.is_none());
        let mut seen = Object::clone(answered.or(read.map(|(_, shown)| shown))?);
        let sent = self.timeline.calls[at].ask.body.json();
        seen.retain(|name, _| before.contains_key(name) || sent.is_some_and(|own| own.get(name).is_some()));
        Some(Observation {
            place: Place { collection: path.clone(), key: Name::default() },
            before: Some(Rc::clone(before)),
            after: Some(overlaid(before, &seen)),
            answered: answered.cloned(),
            read: read.map(|(read, _)| (read, false)),
        })
    }
}

/// The members that a write sent, and the fields that it changed: to what was sent, by one, or otherwise.
fn outline(sent: &Object, Observation { before, after, .. }: &Observation) -> Vec<(Name, u8)> {
    let old = |name: &Name| before.as_ref()?.get(name);
    let changes = after.iter().flat_map(|own| own.iter()).filter(|&(name, new)| old(name) != Some(new)).map(
        |(name, new)| {
            let is_step = old(name)
                .and_then(Json::integer)
                .zip(new.integer())
                .is_some_and(|(old, new)| old.abs_diff(new) == 1);
            (name.clone(), if sent.get(name) == Some(new) { 1 } else { 2 + u8::from(is_step) })
        },
    );
    sent.keys().map(|name| (name.clone(), 0)).chain(changes).collect()
}

/// The objects in an answer, the outermost first.
fn objects(answer: &Json) -> Vec<&Rc<Object>> {
    let (mut objects, mut level) = (Vec::new(), vec![answer]);
    for _ in 0..3 {
        objects.extend(level.iter().flat_map(|own| own.each()).filter_map(Json::object));
        level =
            level.iter().flat_map(|own| own.each()).flat_map(Json::members).map(|(_, value)| value).collect();
    }
    objects
}
