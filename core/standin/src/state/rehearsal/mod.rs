//! Plays the timeline on a copy of the initial state, and lets each later read judge the writes before it.
//!
//! A read that comes out as it was recorded confirms the writes that it is the first to look at. One that does not
//! contradicts them, unless a write without a plan may be to blame.

mod judge;

use afterwire_api::value::{Map, Name, Object, Set};
use afterwire_base::prelude::*;
use judge::Read;

use super::Model;
use super::data::call::{Call, Position, Purpose};
use super::data::clock::Clock;
use super::data::location::ancestors;
use super::data::store::{Place, Store};
use super::data::tool::ToolId;
use super::reads::Lookup;
use super::writes::{Edit, Effect, History, Moment};

/// What the reads said of one write tool.
#[derive(Default)]
pub struct Verdict {
    pub confirmed_by: Vec<u64>,
    pub contradicted_by: Option<u64>,
    /// Whether something under its root changed after it that no write explains.
    pub has_side_effect: bool,
}

struct Rehearsal<'r> {
    model: &'r Model,
    history: &'r History,
    store: Store,
    verdicts: Map<ToolId, Verdict>,
    /// The tool of each write that a plan has modelled.
    modelled: Map<Position, ToolId>,
    /// The writes since each entity was last read by itself.
    unread: Map<Place, Vec<Unchecked>>,
    /// By collection and identity: the writes since each entity was last listed, or each document read.
    unlisted: Map<Name, Map<Name, Vec<Unchecked>>>,
    /// The locations at and above which a write without a plan wrote, with the latest such write.
    tainted: Map<Name, Position>,
    /// The locations of the entities, collections and documents that such a write left unknown.
    unknown: Set<Name>,
    /// The fields whose values the plans made up, and no recording has shown since.
    made_up: Map<Place, Set<Name>>,
    /// By request line.
    latest_reads: Map<&'r str, LatestRead>,
}

/// A write to one entity or document that is yet to be checked.
#[derive(Clone)]
struct Unchecked {
    position: Position,
    tool: ToolId,
    place: Place,
    /// The members that it stored as they were sent. `None` for a deletion.
    echoed: Option<Object>,
}

#[derive(Default)]
struct LatestRead {
    position: Position,
    listed: Vec<Place>,
}

/// The verdict on each write tool that any read had something to say of.
pub fn rehearse(model: &Model, history: &History) -> Map<ToolId, Verdict> {
    let mut rehearsal = Rehearsal {
        model,
        history,
        store: model.initial.store.clone(),
        verdicts: Map::default(),
        modelled: Map::default(),
        unread: Map::default(),
        unlisted: Map::default(),
        tainted: Map::default(),
        unknown: Set::default(),
        made_up: Map::default(),
        latest_reads: Map::default(),
    };
    for call in &model.timeline.calls {
        match call.purpose {
            Purpose::Write => rehearsal.write(call),
            Purpose::Read => rehearsal.read(call),
            Purpose::Query | Purpose::Idle => {}
        }
    }
    rehearsal.verdicts
}

impl<'r> Rehearsal<'r> {
    fn write(&mut self, call: &Call) {
        if self.apply_plan(call).is_none() {
            self.lose_track(call);
        }
    }

    /// `None` if no plan models the write.
    fn apply_plan(&mut self, call: &Call) -> Option<()> {
        let tool = call.tool.filter(|_| call.response.is_success())?;
        let procedure = self.model.writes.get(&tool)?.procedure.as_ref()?;
        let observed = self.history.observations_of(call.position);
        // Nothing says which identity the new entity got.
        if procedure.target.effect == Effect::Create && observed.is_empty() {
            return None;
        }
        let moment = Moment {
            types: &self.model.types,
            store: &self.store,
            now: call.started,
            observed,
        };
        let change = procedure.change(&call.request, moment).ok()??;
        self.model.commit(&change, &mut self.store);
        self.modelled.insert(call.position, tool);
        for edit in change {
            if observed.is_empty() {
                let generated = procedure
                    .recipe
                    .fields
                    .iter()
                    .filter(|ruled| ruled.rule.is_generated());
                let made_up = self.made_up.entry(edit.place.clone()).or_default();
                made_up.extend(generated.map(|ruled| ruled.field.clone()));
            }
            self.await_check(&Unchecked::new(call.position, tool, edit));
        }
        Some(())
    }

    /// Leaves a write for the next item read and the next list to check, in place of an earlier one of its tool.
    fn await_check(&mut self, write: &Unchecked) {
        let Place { collection, key } = write.place.clone();
        let unlisted = self
            .unlisted
            .entry(collection)
            .or_default()
            .entry(key)
            .or_default();
        let unread = self.unread.entry(write.place.clone()).or_default();
        for writes in [unlisted, unread] {
            writes.retain(|earlier| earlier.tool != write.tool);
            writes.push(write.clone());
        }
    }

    /// Notes what a write without a plan leaves unknown.
    fn lose_track(&mut self, call: &Call) {
        let location = call.request.location();
        let observations = self.history.observations_of(call.position);
        let written = Vec::from_iter(
            observations
                .iter()
                .map(|observation| observation.place.location()),
        );
        for location in written.iter().map(|location| &**location).chain([location]) {
            self.tainted
                .extend(ancestors(location).map(|ancestor| (ancestor.into(), call.position)));
        }
        let nearest_held =
            ancestors(location).find(|ancestor| self.store.has_entity_or_collection_at(ancestor));
        self.unknown.extend(written);
        self.unknown.extend(nearest_held.map(Name::from));
        if call.has_unknown_target {
            self.unknown.extend(self.store.collections.keys().cloned());
            self.unknown.extend(self.store.documents.keys().cloned());
        }
    }

    fn read(&mut self, call: &'r Call) {
        let Model {
            timeline,
            types,
            initial,
            reads,
            ..
        } = self.model;
        let Some(tool) = call.tool.filter(|_| !timeline.overlaps_write(call)) else {
            return;
        };
        let recorded = types
            .reader(tool)
            .map(|reader| reader.placed(call))
            .unwrap_or_default();
        for (place, fields) in &recorded {
            self.adopt_made_up_values(place, fields);
        }
        let listed = recorded.iter().map(|(place, _)| place.clone()).collect();
        let earlier = self.latest_reads.insert(
            &call.request.line,
            LatestRead {
                position: call.position,
                listed,
            },
        );
        if timeline
            .writes()
            .next()
            .is_none_or(|first| call.position < first.position)
        {
            return;
        }

        if (call.response.is_success() || call.response.is_absence())
            && let Some(plan) = reads.get(&tool)
            && let Ok(lookup) = plan.look_up(&call.request, &self.store)
        {
            let served = match lookup {
                Lookup::Found(found) => Some(found),
                Lookup::Missing(_) => None,
            };
            let read = Read {
                call,
                plan,
                served,
                recorded,
                earlier: earlier.unwrap_or_default(),
            };
            if self.judge(&read) {
                return;
            }
        }
        initial.catch_up(&mut self.store, types, call);
    }

    /// Takes the recorded values for those that were made up. A time must be close to ours to be taken.
    fn adopt_made_up_values(&mut self, place: &Place, recorded: &Object) {
        let (Some(made_up), Some(entity)) =
            (self.made_up.get_mut(place), self.store.get_mut(place))
        else {
            return;
        };
        let mut adopted = Object::default();
        for name in made_up.iter() {
            let Some(value) = recorded.get(name) else {
                continue;
            };
            let stamped = entity.fields.get(name).and_then(Clock::parse);
            if stamped.is_none_or(|stamped| Clock::parse_near(value, Some(stamped.time)).is_some())
            {
                adopted.insert(name.clone(), value.clone());
            }
        }
        entity.update(&adopted);
        made_up.retain(|name| !recorded.contains_key(name));
    }
}

impl Unchecked {
    fn new(position: Position, tool: ToolId, edit: Edit) -> Self {
        let echoed = edit.after.map(|after| {
            let mut echoed = Object::clone(&edit.sent);
            echoed.retain(|name, value| after.get(name) == Some(value));
            echoed
        });
        Self {
            position,
            tool,
            place: edit.place,
            echoed,
        }
    }

    fn is_deletion(&self) -> bool {
        self.echoed.is_none()
    }
}
