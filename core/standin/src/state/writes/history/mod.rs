//! Walks the timeline with a copy of the state, to see each written entity before and after its write.

mod observe;

use alloc::rc::Rc;

use afterwire_api::value::{Json, Map, Name, Object, Set};
use afterwire_base::prelude::*;
use observe::Observer;

use super::example::Example;
use super::target::Target;
use crate::state::data::call::{Call, Position, Purpose};
use crate::state::data::store::{Entity, Place, Store};
use crate::state::data::tool::ToolId;
use crate::state::initial::Initial;
use crate::state::timeline::Timeline;
use crate::state::types::Types;

/// How many calls of one tool a plan is learned from. All are rehearsed.
const EXAMPLES: usize = 32;

/// The same, if later calls do something that no earlier one did.
const NOVEL_EXAMPLES: usize = 4 * EXAMPLES;

/// What the recorded writes did.
pub struct History {
    pub targets: Map<ToolId, Target>,
    examples: Map<ToolId, Vec<Example>>,
    /// For each write, one for each entity that it was seen to change.
    observations: Map<Position, Vec<Observation>>,
    /// The state at the end, as far as the recordings show it.
    pub(super) store: Store,
    /// The [`outline`] of each call so far.
    outlines: Set<(ToolId, Vec<(Name, Trait)>)>,
}

/// What a write did to one entity or document.
#[derive(Clone)]
pub struct Observation {
    pub place: Place,
    /// `None` if it was created, or was deleted without ever being seen.
    pub before: Option<Rc<Object>>,
    /// `None` if it was deleted.
    pub after: Option<Rc<Object>>,
    /// As the write's answer has it.
    pub answered: Option<Rc<Object>>,
    /// The read that showed more than that answer.
    pub read_back: Option<ReadBack>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ReadBack {
    pub position: Position,
    /// Whether the write is learned from all that it shows, so that it cannot also confirm the write.
    pub is_spent: bool,
}

/// What a write did with one name.
#[derive(PartialEq, Eq, Hash)]
enum Trait {
    Sent,
    StoredAsSent,
    ChangedByOne,
    ChangedOtherwise,
}

impl History {
    pub fn trace(timeline: &Timeline, types: &Types, initial: &Initial) -> Self {
        let observer = Observer::new(timeline, types, initial);
        let mut history = Self {
            targets: infer_targets(timeline, types, &observer.fields_by_type),
            examples: Map::default(),
            observations: Map::default(),
            store: initial.store.clone(),
            outlines: Set::default(),
        };
        for call in &timeline.calls {
            let Some(tool) = call.tool else {
                continue;
            };
            if call.purpose == Purpose::Read {
                initial.catch_up(&mut history.store, types, call);
            } else if call.purpose == Purpose::Write && call.response.is_success() {
                history.add_write(tool, call, &observer, types);
            }
        }
        history
    }

    pub(super) fn examples_of(&self, tool: ToolId) -> &[Example] {
        self.examples.get(&tool).map_or(&[], Vec::as_slice)
    }

    pub fn observations_of(&self, write: Position) -> &[Observation] {
        self.observations.get(&write).map_or(&[], Vec::as_slice)
    }

    fn add_write(&mut self, tool: ToolId, call: &Call, observer: &Observer<'_>, types: &Types) {
        let Some(target) = self.targets.get(&tool) else {
            return;
        };
        for part in target.parts(&call.request).unwrap_or_default() {
            let Some(observation) = observer.observe(call, target, &part, &self.store) else {
                continue;
            };
            let is_novel = self
                .outlines
                .insert((tool, outline(&part.sent, &observation)));
            let most_examples = if is_novel { NOVEL_EXAMPLES } else { EXAMPLES };
            let examples = self.examples.entry(tool).or_default();
            if examples.len() < most_examples {
                examples.push(Example::new(
                    call,
                    target,
                    part.sent,
                    observation.clone(),
                    types,
                    &self.store,
                ));
            }
            observation.apply_to(&mut self.store, target);
            self.observations
                .entry(call.position)
                .or_default()
                .push(observation);
        }
    }
}

impl Observation {
    fn apply_to(&self, store: &mut Store, target: &Target) {
        let Some(after) = self.after.clone() else {
            return store.remove(&self.place);
        };
        let Some(type_id) = target.type_id() else {
            store
                .documents
                .insert(self.place.collection.clone(), Json::Object(after));
            return;
        };
        let entities = store.open(type_id, &self.place.collection);
        match entities.get_mut(&self.place.key) {
            Some(entity) => entity.replace(after),
            None => entities.extend([(self.place.key.clone(), Entity::whole(after))]),
        }
    }
}

/// The target of each write tool that has one, by its best call: one that succeeded, or else one that may have.
fn infer_targets(timeline: &Timeline, types: &Types, fields: &[Set<Name>]) -> Map<ToolId, Target> {
    let target_of = |tool: ToolId| {
        let exemplar = timeline.calls_of(tool).min_by_key(|call| {
            let is_write = call.purpose == Purpose::Write;
            (!(is_write && call.response.is_success()), !is_write)
        })?;
        Target::infer(&timeline.tools[tool], exemplar, timeline, types, fields)
    };
    timeline
        .write_tools()
        .filter_map(|tool| Some((tool, target_of(tool)?)))
        .collect()
}

/// The members that a write sent, and how it changed each field. Two calls with one outline teach much the same.
fn outline(sent: &Object, observation: &Observation) -> Vec<(Name, Trait)> {
    let mut traits = Vec::from_iter(sent.keys().map(|name| (name.clone(), Trait::Sent)));
    for (name, new) in observation.after.as_deref().into_iter().flatten() {
        let old = observation
            .before
            .as_ref()
            .and_then(|before| before.get(name));
        if old == Some(new) {
            continue;
        }
        let numbers = old.and_then(Json::as_i64).zip(new.as_i64());
        let change = if sent.get(name) == Some(new) {
            Trait::StoredAsSent
        } else if numbers.is_some_and(|(old, new)| old.abs_diff(new) == 1) {
            Trait::ChangedByOne
        } else {
            Trait::ChangedOtherwise
        };
        traits.push((name.clone(), change));
    }
    traits
}
