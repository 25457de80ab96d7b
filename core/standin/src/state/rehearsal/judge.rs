//! Holds one read against the state, and credits or blames the writes that it is the first to look at.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Name, Object};
use afterwire_base::prelude::*;

use super::{LatestRead, Rehearsal, Unchecked, Verdict};
use crate::state::data::call::Call;
use crate::state::data::location::ancestors;
use crate::state::data::store::{Entity, Place};
use crate::state::data::tool::ToolId;
use crate::state::reads::{Found, ReadPlan};
use crate::state::writes::Observation;

/// A recorded read that the state has an answer for.
pub struct Read<'r> {
    pub call: &'r Call,
    pub plan: &'r ReadPlan,
    /// `None` if the state has no such entity.
    pub served: Option<Found>,
    /// The entities that the recording shows.
    pub recorded: Vec<(Place, &'r Rc<Object>)>,
    /// The last read of the same line.
    pub earlier: LatestRead,
}

impl Read<'_> {
    /// Whether it is of a document, or of all of a collection.
    fn is_whole(&self) -> bool {
        self.served.as_ref().is_some_and(|served| served.is_whole)
    }

    /// The entities that the state or the recording shows.
    fn places(&self) -> impl Iterator<Item = &Place> {
        let served = self.served.iter().flat_map(|served| &served.places);
        served.chain(self.recorded.iter().map(|(place, _)| place))
    }

    /// What the recording shows of an entity, or of the document that it reads.
    fn recorded_fields(&self, wanted: &Place) -> Option<&Rc<Object>> {
        match self.recorded.iter().find(|(place, _)| place == wanted) {
            Some((_, fields)) => Some(fields),
            None if wanted.key.is_empty() => self.call.answer().and_then(Json::as_object),
            None => None,
        }
    }
}

impl Rehearsal<'_> {
    /// Says whether the read was recorded as the state has it.
    pub(super) fn judge(&mut self, read: &Read<'_>) -> bool {
        let recorded = &read.call.response;
        let agrees = match &read.served {
            Some(served) => read.plan.agrees(&served.response, recorded),
            None => recorded.is_absence(),
        };
        let (location, writes) = self.take_unchecked(read);
        let is_in_doubt = self.resolve_doubts(read, &location, &writes);

        for write in &writes {
            if agrees {
                // That an entity is gone says nothing of what was written to it before.
                if read.served.is_some() || write.is_deletion() {
                    self.confirm(write, read);
                }
            } else if is_in_doubt {
                self.judge_echoed_members(write, read);
            } else {
                self.contradict(write, read);
            }
        }
        if !agrees && !is_in_doubt && writes.is_empty() {
            self.blame_side_effect(read);
        }
        if !agrees && read.is_whole() && recorded.is_success() {
            self.adopt_membership(&location, read);
        }
        agrees
    }

    /// The location that a read is of, and the writes that it is the first to look at.
    fn take_unchecked(&mut self, read: &Read<'_>) -> (Name, Vec<Unchecked>) {
        let request = &read.call.request;
        if let ReadPlan::Item(item) = read.plan
            && let Some(place) = item.view.address.place(&request.segments)
        {
            // Once an entity was read as absent, a list without it confirms only its deletion.
            if read.call.response.is_absence()
                && let Some(by_key) = self.unlisted.get_mut(&place.collection)
                && let Some(writes) = by_key.get_mut(&place.key)
            {
                writes.retain(Unchecked::is_deletion);
            }
            return (
                place.location(),
                self.unread.swap_remove(&place).unwrap_or_default(),
            );
        }

        let location = Name::from(request.location());
        let by_key = self.unlisted.entry(location.clone()).or_default();
        let writes = if read.is_whole() {
            core::mem::take(by_key).into_values().flatten().collect()
        } else {
            // A part of a list covers what it has, and what it had the last time that is now gone.
            let gone = read
                .earlier
                .listed
                .iter()
                .filter(|place| self.store.get(place).is_none());
            read.places()
                .chain(gone)
                .filter_map(|place| by_key.swap_remove(&place.key))
                .flatten()
                .collect()
        };
        (location, writes)
    }

    /// Says whether a write without a plan may explain a mismatch. What the read shows is known again from here on.
    fn resolve_doubts(&mut self, read: &Read<'_>, location: &Name, writes: &[Unchecked]) -> bool {
        if self.tainted.is_empty() && self.unknown.is_empty() {
            return false;
        }
        let is_list = matches!(read.plan, ReadPlan::List(_));
        // For a list, such a write counts only if it came after the first of those that are checked.
        let first_checked = writes
            .iter()
            .map(|write| write.position)
            .min()
            .filter(|_| is_list);
        let is_tainted = self
            .tainted
            .get(location)
            .is_some_and(|&tainting| first_checked.is_none_or(|first| tainting > first));
        let mut is_unknown = ancestors(location)
            .take(2)
            .any(|ancestor| self.unknown.contains(ancestor));
        for place in read.places() {
            is_unknown |= self.unknown.swap_remove(&place.location());
        }
        if !is_list || read.is_whole() {
            self.tainted.swap_remove(location);
            self.unknown.swap_remove(location);
        }
        is_tainted || is_unknown
    }

    /// After a write without a plan, a read can only show whether what was sent is there.
    fn judge_echoed_members(&mut self, write: &Unchecked, read: &Read<'_>) {
        match (&write.echoed, read.recorded_fields(&write.place)) {
            (Some(echoed), Some(recorded)) => {
                let differs = |(name, value): (&Name, &Json)| {
                    recorded.get(name).is_some_and(|shown| shown != value)
                };
                if echoed.iter().any(differs) {
                    self.contradict(write, read);
                } else if !echoed.is_empty() {
                    self.confirm(write, read);
                }
            }
            (None, None) if read.is_whole() || read.call.response.is_absence() => {
                self.confirm(write, read)
            }
            _ => {}
        }
    }

    /// Nothing that was written explains a mismatch, so each related write since the line's last read may have
    /// caused it.
    fn blame_side_effect(&mut self, read: &Read<'_>) {
        for write in self
            .model
            .timeline
            .related_writes(read.earlier.position, read.call)
        {
            if let Some(&tool) = self.modelled.get(&write) {
                self.verdict(tool).has_side_effect = true;
            }
        }
    }

    /// Gives a collection the entities, and the order, that a read of all of it recorded.
    fn adopt_membership(&mut self, location: &Name, read: &Read<'_>) {
        let Some(collection) = self.store.collections.get_mut(location) else {
            return;
        };
        let entities = read.recorded.iter().map(|(place, fields)| {
            let held = collection.entities.get(&place.key).cloned();
            (
                place.key.clone(),
                held.unwrap_or_else(|| Entity::partial(Rc::clone(fields))),
            )
        });
        collection.entities = entities.collect();
    }

    fn confirm(&mut self, write: &Unchecked, read: &Read<'_>) {
        let was_learned_from_read = |observation: &Observation| {
            observation.read_back.is_some_and(|read_back| {
                read_back.is_spent && read_back.position == read.call.position
            })
        };
        if self
            .history
            .observations_of(write.position)
            .iter()
            .any(was_learned_from_read)
        {
            return;
        }
        let confirmed_by = &mut self.verdict(write.tool).confirmed_by;
        if confirmed_by.last() != Some(&read.call.ordinal) {
            confirmed_by.push(read.call.ordinal);
        }
    }

    fn contradict(&mut self, write: &Unchecked, read: &Read<'_>) {
        self.verdict(write.tool)
            .contradicted_by
            .get_or_insert(read.call.ordinal);
    }

    fn verdict(&mut self, tool: ToolId) -> &mut Verdict {
        self.verdicts.entry(tool).or_default()
    }
}
