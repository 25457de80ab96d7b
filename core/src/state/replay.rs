//! Plays the timeline on a copy of the initial state, and lets each later read judge the writes before it.

use alloc::rc::Rc;

use super::Model;
use super::data::call::{Call, Purpose, ToolId, ancestors};
use super::data::clock::Clock;
use super::data::store::{Entity, Place, Store};
use super::data::value::{Json, Map, Name, Object, Set};
use super::reads::{Found, ReadPlan, Shown};
use super::writes::{Effect, Elsewhere, Followed, Moment, adopt, placed};
use crate::api::Rules;
use crate::prelude::*;

/// What the reads said of one write tool.
#[derive(Default)]
pub struct Verdict {
    pub checked: Vec<u64>,
    pub contradicted_by: Option<u64>,
    /// Where something changed after it that no write explains.
    pub side_effects: Set<Elsewhere>,
    /// The documents that were read after it, and were as expected.
    pub spared: Set<Name>,
}

/// A write that is yet to be checked.
#[derive(Clone)]
struct Pending {
    at: usize,
    tool: ToolId,
    place: Place,
    /// What it stored as it was sent. `None` for a deletion.
    stored: Option<Rc<Object>>,
}

struct Replay<'r> {
    model: &'r Model,
    followed: &'r Followed,
    store: Store,
    verdicts: Map<ToolId, Verdict>,
    /// The writes since each entity was last read by itself, and since it was last listed.
    since_item: Map<Place, Vec<Pending>>,
    since_list: Map<Name, Map<Name, Vec<Pending>>>,
    /// The locations at and above which an unmodelled write wrote, with the place of the latest.
    tainted: Map<Name, usize>,
    /// The entities and collections that such a write left unknown.
    lost: Set<Name>,
    /// The fields whose made-up values no recording has shown yet.
    loose: Map<Place, Set<Name>>,
    /// By request line: where it was last read, and what it listed.
    lines: Map<&'r str, (usize, Vec<Place>)>,
    modelled: Map<usize, (ToolId, Name)>,
}

pub fn replay(model: &Model, followed: &Followed) -> Map<ToolId, Verdict> {
    let (verdicts, since_item, since_list, tainted, lost, loose, lines, modelled) = Default::default();
    let store = model.initial.store.clone();
    let mut replay = Replay {
        model,
        followed,
        store,
        verdicts,
        since_item,
        since_list,
        tainted,
        lost,
        loose,
        lines,
        modelled,
    };
    for (at, call) in model.timeline.calls.iter().enumerate() {
        match (call.purpose, call.tool) {
            (Purpose::Write, _) if replay.apply(at, call).is_none() => replay.blur(at, call),
            (Purpose::Read, Some(tool)) if !model.timeline.overlaps_write(at) => replay.read(at, tool, call),
            _ => {}
        }
    }
    replay.verdicts
}

impl<'r> Replay<'r> {
    /// `None` if no plan models the write.
    fn apply(&mut self, at: usize, call: &Call) -> Option<()> {
        let (model, tool) = (self.model, call.tool.filter(|_| call.reply.is_success())?);
        let method = model.writes.get(&tool)?.method.as_ref()?;
        let observed = self.followed.observations.get(&at).map_or(&[][..], Vec::as_slice);
        (method.target.effect != Effect::Create || !observed.is_empty()).then_some(())?;
        let moment = Moment {
            rules: model.timeline.rules,
            types: &model.types,
            store: &self.store,
            now: call.started,
            observed,
        };
        let change = method.change(&call.ask, moment).ok()??;
        for (place, field) in model.commit(&change, &mut self.store, call.started) {
            self.loose.entry(place).or_default().insert(field);
        }
        // What it would unsettle is what the reads are to show.
        self.store.unsettled.clear();
        for edit in change.edits {
            if observed.is_empty() {
                let generated = method.recipe.fields.iter().filter(|own| own.rule.is_generated());
                self.loose
                    .entry(edit.place.clone())
                    .or_default()
                    .extend(generated.map(|own| own.field.clone()));
            }
            let stored = edit.after.map(|after| {
                let mut stored = Object::clone(&edit.sent);
                stored.retain(|name, value| after.get(name) == Some(value));
                Rc::new(stored)
            });
            let (place, pending) = (edit.place.clone(), Pending { at, tool, place: edit.place, stored });
            let listed = self
                .since_list
                .entry(place.collection.clone())
                .or_default()
                .entry(place.key.clone())
                .or_default();
            for writes in [listed, self.since_item.entry(place.clone()).or_default()] {
                writes.retain(|own| own.tool != tool);
                writes.push(pending.clone());
            }
            self.modelled.insert(at, (tool, place.collection));
        }
        Some(())
    }

    /// Notes what an unmodelled write leaves unknown.
    fn blur(&mut self, at: usize, call: &Call) {
        let (location, observed) =
            (call.ask.location(), self.followed.observations.get(&at).into_iter().flatten());
        let is_held =
            |own: &&str| self.store.holder(own).is_some() || self.store.collections.contains_key(*own);
        let nearest = ancestors(location).find(is_held).map(Name::from);
        let places: Vec<_> = observed.map(|own| own.place.location()).collect();
        let above = places.iter().map(|own| &**own).chain([location]).flat_map(ancestors);
        self.tainted.extend(above.map(|own| (own.into(), at)));
        self.lost.extend(places.into_iter().chain(nearest));
        if call.is_aimless {
            self.lost.extend(self.store.collections.keys().chain(self.store.documents.keys()).cloned());
        }
    }

    fn read(&mut self, at: usize, tool: ToolId, call: &'r Call) {
        let model = self.model;
        let reader = model.types.reader(tool);
        let recorded =
            reader.map(|reader| placed(&model.types, reader, call, &self.store)).unwrap_or_default();
        recorded.iter().for_each(|(place, fields)| self.tighten(place, fields));
        let places = recorded.iter().map(|(place, _)| place.clone()).collect();
        let earlier = self.lines.insert(&call.ask.line, (at, places));
        if model.timeline.writes.first().is_none_or(|&first| at < first) {
            return;
        }
        let found = model
            .reads
            .get(&tool)
            .filter(|_| call.reply.is_success() || call.reply.is_absence())
            .map(|plan| (plan, plan.find(&call.ask, &self.store)));
        let mut is_agreed = false;
        if let Some((plan, Ok(found))) = found {
            let read =
                Read { at, call, plan, recorded: &recorded, since: earlier.as_ref().map(|(at, _)| *at) };
            is_agreed = match found {
                Found::Answer(shown) => {
                    self.judge(&read, Some(&shown), &earlier.map(|(_, places)| places).unwrap_or_default())
                }
                Found::Nothing(_) => self.judge(&read, None, &[]),
            };
        }
        if !is_agreed {
            adopt(&mut self.store, &model.types, &model.initial, tool, call);
        }
    }

    /// Takes the recorded values for those that were made up.
    fn tighten(&mut self, place: &Place, recorded: &Object) {
        let (Some(fields), Some(entity)) = (self.loose.get_mut(place), self.store.get_mut(place)) else {
            return;
        };
        let rules = self.model.timeline.rules;
        fields.retain(|name| {
            let Some(value) = recorded.get(name) else { return true };
            let own = entity.fields.get(name).and_then(|own| Clock::of(own, rules));
            if own.is_none_or(|own| Clock::near(value, Some(own.time), rules).is_some()) {
                entity.set(name, value.clone());
            }
            false
        });
    }

    /// Says whether the read was as the state has it. `listed` is what its line listed the last time.
    fn judge(&mut self, read: &Read<'_>, shown: Option<&Shown>, listed: &[Place]) -> bool {
        let (call, is_extended) = (read.call, self.model.timeline.rules == Rules::Extended);
        let is_agreed =
            shown.map_or(call.reply.is_absence(), |own| read.plan.agrees(&own.reply, &call.reply));
        let (scope, mut writes) = self.covered(read, shown, listed);
        let is_whole = shown.is_some_and(|own| own.whole.is_some());
        let is_blurred = self.clarify(read, shown, &scope, &writes);
        let differing = if is_agreed || !is_extended { Vec::new() } else { self.differing(read, shown) };
        if !differing.is_empty() {
            writes.retain(|own| differing.contains(&own.place));
        }
        // Where a line selects otherwise than it is taken to, that is no write's doing.
        let is_misread =
            is_extended && !is_whole && matches!(read.plan, ReadPlan::List(_)) && differing.is_empty();
        if is_agreed {
            writes
                .iter()
                .filter(|own| shown.is_some() || own.stored.is_none())
                .for_each(|own| self.confirm(own, read));
            if let ReadPlan::Document(document) = read.plan {
                for (tool, _) in self.related(read) {
                    self.verdicts.entry(tool).or_default().spared.insert(document.path.clone());
                }
            }
        } else if is_blurred {
            writes.iter().for_each(|own| self.judge_members(own, read, is_whole));
        } else if !is_misread {
            writes.iter().for_each(|own| self.contradict(own, read));
            for (tool, collection) in self.related(read).into_iter().filter(|_| writes.is_empty()) {
                let is_above = ancestors(&collection).skip(1).any(|own| *own == *scope);
                let place = if is_above {
                    Elsewhere::Above(scope.matches('/').count())
                } else {
                    Elsewhere::At(differing.first().map_or(&scope, |own| &own.collection).clone())
                };
                self.verdicts.entry(tool).or_default().side_effects.insert(place);
            }
        }
        if let Some(entities) = self
            .store
            .collections
            .get_mut(&scope)
            .map(|own| &mut own.entities)
            .filter(|_| is_whole && !is_agreed && call.reply.is_success())
        {
            let keys = read.recorded.iter().map(|(place, fields)| (&place.key, fields));
            let entity = |(key, fields): (&Name, &&Rc<Object>)| {
                (
                    key.clone(),
                    entities
                        .get(key)
                        .cloned()
                        .unwrap_or_else(|| Entity { fields: Rc::clone(fields), ..Default::default() }),
                )
            };
            *entities = keys.map(entity).collect();
        }
        is_agreed
    }

    /// Whether an unmodelled write may explain a mismatch. What the read shows is known again from here on.
    fn clarify(&mut self, read: &Read<'_>, shown: Option<&Shown>, scope: &Name, writes: &[Pending]) -> bool {
        if self.tainted.is_empty() && self.lost.is_empty() {
            return false;
        }
        let is_list = matches!(read.plan, ReadPlan::List(_));
        let earliest = writes.iter().map(|own| own.at).min().filter(|_| is_list);
        let mut is_blurred = self.tainted.get(scope).is_some_and(|&at| Some(at) > earliest);
        is_blurred |= ancestors(scope).take(2).any(|own| self.lost.contains(own));
        for place in
            shown.iter().flat_map(|own| &own.places).chain(read.recorded.iter().map(|(place, _)| place))
        {
            is_blurred |= self.lost.swap_remove(&place.location());
        }
        if !is_list || shown.is_some_and(|own| own.whole.is_some()) {
            self.tainted.swap_remove(scope);
            self.lost.swap_remove(scope);
        }
        is_blurred
    }

    /// The location that a read is of, and the writes that it is the first to look at.
    fn covered(&mut self, read: &Read<'_>, shown: Option<&Shown>, listed: &[Place]) -> (Name, Vec<Pending>) {
        let segments = &read.call.ask.segments;
        if let ReadPlan::Item(item) = read.plan {
            let address = &item.look.address;
            let gone = || {
                self.since_item
                    .keys()
                    .find(|own| {
                        Some(&own.key) == address.key(segments)
                            && self.store.collections[&own.collection].kind == address.kind
                    })
                    .cloned()
            };
            let named = || address.place(segments, address.key(segments)?, &self.store);
            let Some(place) = shown.and_then(|own| own.places.first().cloned()).or_else(named).or_else(gone)
            else {
                return (read.call.ask.location().into(), Vec::new());
            };
            if let Some(writes) = self
                .since_list
                .get_mut(&place.collection)
                .and_then(|own| own.get_mut(&place.key))
                .filter(|_| read.call.reply.is_absence())
            {
                writes.retain(|own| own.stored.is_none());
            }
            return (place.location(), self.since_item.swap_remove(&place).unwrap_or_default());
        }
        let collection =
            if let ReadPlan::List(list) = read.plan { list.look.address.collection(segments) } else { None };
        let collection = collection.unwrap_or_else(|| read.call.ask.location().into());
        let pending = self.since_list.entry(collection.clone()).or_default();
        let writes: Vec<_> = match shown.filter(|own| own.whole.is_none()) {
            None => core::mem::take(pending).into_values().collect(),
            Some(shown) => {
                let gone = listed.iter().filter(|own| self.store.get(own).is_none());
                let places =
                    shown.places.iter().chain(read.recorded.iter().map(|(place, _)| place)).chain(gone);
                places.filter_map(|own| pending.swap_remove(&own.key)).collect()
            }
        };
        (collection, writes.concat())
    }

    /// The entities that are not as the read has them. Which ones a query selects may be its own quirk, and does not count.
    fn differing(&self, read: &Read<'_>, shown: Option<&Shown>) -> Vec<Place> {
        let (ReadPlan::List(list), Some(shown)) = (read.plan, shown) else { return Vec::new() };
        let served =
            shown.reply.body.json().and_then(|own| list.look.pointer.get(own)?.list()).unwrap_or_default();
        let mut served: Map<_, _> = shown.places.iter().zip(served).collect();
        let counts = shown.whole.is_some() || read.call.ask.query.is_empty();
        let differs = |(place, fields): &&(Place, &Rc<Object>)| match served.swap_remove(place) {
            Some(own) => !list.look.is_alike(own, &Json::Object(Rc::clone(fields))),
            None => counts,
        };
        let mut differing: Vec<_> =
            read.recorded.iter().filter(differs).map(|(place, _)| place.clone()).collect();
        differing.extend(served.into_keys().filter(|_| counts).cloned());
        differing
    }

    /// The modelled writes under the read's root since its line was last read, with their collections.
    fn related(&self, read: &Read<'_>) -> Set<(ToolId, Name)> {
        let timeline = &self.model.timeline;
        let mut writes = Vec::new();
        for root in timeline.heeded(&read.call.ask, read.call.tool) {
            let heard = timeline.writes_under(&root);
            writes.extend(
                &heard[heard.partition_point(|&own| Some(own) < read.since)
                    ..heard.partition_point(|&own| own < read.at)],
            );
        }
        if writes.is_empty() && timeline.rules == Rules::Extended {
            let all = &timeline.writes;
            writes.extend(
                &all[all.partition_point(|&own| Some(own) < read.since)
                    ..all.partition_point(|&own| own < read.at)],
            );
        }
        writes.into_iter().filter_map(|own: usize| self.modelled.get(&own).cloned()).collect()
    }

    /// After an unmodelled write, a read can only show whether what was sent is there.
    fn judge_members(&mut self, write: &Pending, read: &Read<'_>, is_whole: bool) {
        let document = || read.call.answer()?.object().filter(|_| write.place.key.is_empty());
        let recorded = read
            .recorded
            .iter()
            .find(|(place, _)| *place == write.place)
            .map(|&(_, own)| own)
            .or_else(document);
        match (&write.stored, recorded) {
            (Some(stored), Some(own))
                if stored.iter().any(|(name, value)| own.get(name).is_some_and(|own| own != value)) =>
            {
                self.contradict(write, read)
            }
            (Some(stored), Some(_)) if !stored.is_empty() => self.confirm(write, read),
            (None, None) if is_whole || read.call.reply.is_absence() => self.confirm(write, read),
            _ => {}
        }
    }

    fn confirm(&mut self, write: &Pending, read: &Read<'_>) {
        let mut observations = self.followed.observations.get(&write.at).into_iter().flatten();
        let has_lent = self.model.timeline.rules == Rules::Standard
            && observations.any(|own| own.read == Some((read.at, true)));
        let checked = &mut self.verdicts.entry(write.tool).or_default().checked;
        if !has_lent && checked.last() != Some(&read.call.ordinal) {
            checked.push(read.call.ordinal);
        }
    }

    fn contradict(&mut self, write: &Pending, read: &Read<'_>) {
        self.verdicts.entry(write.tool).or_default().contradicted_by.get_or_insert(read.call.ordinal);
    }
}

/// A read that the state has an answer for.
struct Read<'r> {
    at: usize,
    call: &'r Call,
    plan: &'r ReadPlan,
    recorded: &'r [(Place, &'r Rc<Object>)],
    /// Where its line was last read.
    since: Option<usize>,
}
