//! Plays the timeline on a copy of the initial state, and lets each later read judge the writes before it.

mod judge;

use alloc::rc::Rc;

use afterwire_base::prelude::*;

use crate::state::Model;
use crate::state::data::call::{Call, Purpose, ToolId, ancestors};
use crate::state::data::clock::Clock;
use crate::state::data::store::{Place, Store};
use crate::state::data::value::{Map, Name, Object, Set};
use crate::state::reads::{Found, ReadPlan};
use crate::state::writes::{Effect, Elsewhere, Followed, Moment, adopt, placed};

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
    let (verdicts, since_item, since_list, tainted, lost, loose, lines, modelled) =
        Default::default();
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
            (Purpose::Read, Some(tool)) if !model.timeline.overlaps_write(at) => {
                replay.read(at, tool, call)
            }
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
        let observed = self
            .followed
            .observations
            .get(&at)
            .map_or(&[][..], Vec::as_slice);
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
                let generated = method
                    .recipe
                    .fields
                    .iter()
                    .filter(|own| own.rule.is_generated());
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
            let (place, pending) = (
                edit.place.clone(),
                Pending {
                    at,
                    tool,
                    place: edit.place,
                    stored,
                },
            );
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
        let (location, observed) = (
            call.ask.location(),
            self.followed.observations.get(&at).into_iter().flatten(),
        );
        let is_held = |own: &&str| {
            self.store.holder(own).is_some() || self.store.collections.contains_key(*own)
        };
        let nearest = ancestors(location).find(is_held).map(Name::from);
        let places: Vec<_> = observed.map(|own| own.place.location()).collect();
        let above = places
            .iter()
            .map(|own| &**own)
            .chain([location])
            .flat_map(ancestors);
        self.tainted.extend(above.map(|own| (own.into(), at)));
        self.lost.extend(places.into_iter().chain(nearest));
        if call.is_aimless {
            self.lost.extend(
                self.store
                    .collections
                    .keys()
                    .chain(self.store.documents.keys())
                    .cloned(),
            );
        }
    }

    fn read(&mut self, at: usize, tool: ToolId, call: &'r Call) {
        let model = self.model;
        let reader = model.types.reader(tool);
        let recorded = reader
            .map(|reader| placed(&model.types, reader, call, &self.store))
            .unwrap_or_default();
        recorded
            .iter()
            .for_each(|(place, fields)| self.tighten(place, fields));
        let places = recorded.iter().map(|(place, _)| place.clone()).collect();
        let earlier = self.lines.insert(&call.ask.line, (at, places));
        if model
            .timeline
            .writes
            .first()
            .is_none_or(|&first| at < first)
        {
            return;
        }
        let found = model
            .reads
            .get(&tool)
            .filter(|_| call.reply.is_success() || call.reply.is_absence())
            .map(|plan| (plan, plan.find(&call.ask, &self.store)));
        let mut is_agreed = false;
        if let Some((plan, Ok(found))) = found {
            let read = Read {
                at,
                call,
                plan,
                recorded: &recorded,
                since: earlier.as_ref().map(|(at, _)| *at),
            };
            is_agreed = match found {
                Found::Answer(shown) => self.judge(
                    &read,
                    Some(&shown),
                    &earlier.map(|(_, places)| places).unwrap_or_default(),
                ),
                Found::Nothing(_) => self.judge(&read, None, &[]),
            };
        }
        if !is_agreed {
            adopt(&mut self.store, &model.types, &model.initial, tool, call);
        }
    }

    /// Takes the recorded values for those that were made up.
    fn tighten(&mut self, place: &Place, recorded: &Object) {
        let (Some(fields), Some(entity)) = (self.loose.get_mut(place), self.store.get_mut(place))
        else {
            return;
        };
        let rules = self.model.timeline.rules;
        fields.retain(|name| {
            let Some(value) = recorded.get(name) else {
                return true;
            };
            let own = entity
                .fields
                .get(name)
                .and_then(|own| Clock::of(own, rules));
            if own.is_none_or(|own| Clock::near(value, Some(own.time), rules).is_some()) {
                entity.set(name, value.clone());
            }
            false
        });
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
