//! Holds one read against the state, and credits or blames the writes that it is the first to look at.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;

use super::{Pending, Read, Replay};
use crate::state::data::call::{ToolId, ancestors};
use crate::state::data::store::{Entity, Place};
use crate::state::data::value::{Json, Map, Name, Object, Set};
use crate::state::reads::{ReadPlan, Shown};
use crate::state::writes::Elsewhere;

impl Replay<'_> {
    /// Says whether the read was as the state has it. `listed` is what its line listed the last time.
    pub(super) fn judge(
        &mut self,
        read: &Read<'_>,
        shown: Option<&Shown>,
        listed: &[Place],
    ) -> bool {
        let (call, is_extended) = (read.call, self.model.timeline.rules == Rules::Extended);
        let is_agreed = shown.map_or(call.reply.is_absence(), |own| {
            read.plan.agrees(&own.reply, &call.reply)
        });
        let (scope, mut writes) = self.covered(read, shown, listed);
        let is_whole = shown.is_some_and(|own| own.whole.is_some());
        let is_blurred = self.clarify(read, shown, &scope, &writes);
        let differing = if is_agreed || !is_extended {
            Vec::new()
        } else {
            self.differing(read, shown)
        };
        if !differing.is_empty() {
            writes.retain(|own| differing.contains(&own.place));
        }
        // Where a line selects otherwise than it is taken to, that is no write's doing.
        let is_misread = is_extended
            && !is_whole
            && matches!(read.plan, ReadPlan::List(_))
            && differing.is_empty();
        if is_agreed {
            writes
                .iter()
                .filter(|own| shown.is_some() || own.stored.is_none())
                .for_each(|own| self.confirm(own, read));
            if let ReadPlan::Document(document) = read.plan {
                for (tool, _) in self.related(read) {
                    self.verdicts
                        .entry(tool)
                        .or_default()
                        .spared
                        .insert(document.path.clone());
                }
            }
        } else if is_blurred {
            writes
                .iter()
                .for_each(|own| self.judge_members(own, read, is_whole));
        } else if !is_misread {
            writes.iter().for_each(|own| self.contradict(own, read));
            for (tool, collection) in self.related(read).into_iter().filter(|_| writes.is_empty()) {
                let is_above = ancestors(&collection).skip(1).any(|own| *own == *scope);
                let place = if is_above {
                    Elsewhere::Above(scope.matches('/').count())
                } else {
                    Elsewhere::At(
                        differing
                            .first()
                            .map_or(&scope, |own| &own.collection)
                            .clone(),
                    )
                };
                self.verdicts
                    .entry(tool)
                    .or_default()
                    .side_effects
                    .insert(place);
            }
        }
        if let Some(entities) = self
            .store
            .collections
            .get_mut(&scope)
            .map(|own| &mut own.entities)
            .filter(|_| is_whole && !is_agreed && call.reply.is_success())
        {
            let keys = read
                .recorded
                .iter()
                .map(|(place, fields)| (&place.key, fields));
            let entity = |(key, fields): (&Name, &&Rc<Object>)| {
                (
                    key.clone(),
                    entities.get(key).cloned().unwrap_or_else(|| Entity {
                        fields: Rc::clone(fields),
                        ..Default::default()
                    }),
                )
            };
            *entities = keys.map(entity).collect();
        }
        is_agreed
    }

    /// Whether an unmodelled write may explain a mismatch. What the read shows is known again from here on.
    fn clarify(
        &mut self,
        read: &Read<'_>,
        shown: Option<&Shown>,
        scope: &Name,
        writes: &[Pending],
    ) -> bool {
        if self.tainted.is_empty() && self.lost.is_empty() {
            return false;
        }
        let is_list = matches!(read.plan, ReadPlan::List(_));
        let earliest = writes.iter().map(|own| own.at).min().filter(|_| is_list);
        let mut is_blurred = self
            .tainted
            .get(scope)
            .is_some_and(|&at| Some(at) > earliest);
        is_blurred |= ancestors(scope).take(2).any(|own| self.lost.contains(own));
        for place in shown
            .iter()
            .flat_map(|own| &own.places)
            .chain(read.recorded.iter().map(|(place, _)| place))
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
    fn covered(
        &mut self,
        read: &Read<'_>,
        shown: Option<&Shown>,
        listed: &[Place],
    ) -> (Name, Vec<Pending>) {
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
            let Some(place) = shown
                .and_then(|own| own.places.first().cloned())
                .or_else(named)
                .or_else(gone)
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
            return (
                place.location(),
                self.since_item.swap_remove(&place).unwrap_or_default(),
            );
        }
        let collection = if let ReadPlan::List(list) = read.plan {
            list.look.address.collection(segments)
        } else {
            None
        };
        let collection = collection.unwrap_or_else(|| read.call.ask.location().into());
        let pending = self.since_list.entry(collection.clone()).or_default();
        let writes: Vec<_> = match shown.filter(|own| own.whole.is_none()) {
            None => core::mem::take(pending).into_values().collect(),
            Some(shown) => {
                let gone = listed.iter().filter(|own| self.store.get(own).is_none());
                let places = shown
                    .places
                    .iter()
                    .chain(read.recorded.iter().map(|(place, _)| place))
                    .chain(gone);
                places
                    .filter_map(|own| pending.swap_remove(&own.key))
                    .collect()
            }
        };
        (collection, writes.concat())
    }

    /// The entities that are not as the read has them. Which ones a query selects may be its own quirk, and does not count.
    fn differing(&self, read: &Read<'_>, shown: Option<&Shown>) -> Vec<Place> {
        let (ReadPlan::List(list), Some(shown)) = (read.plan, shown) else {
            return Vec::new();
        };
        let served = shown
            .reply
            .body
            .json()
            .and_then(|own| list.look.pointer.get(own)?.list())
            .unwrap_or_default();
        let mut served: Map<_, _> = shown.places.iter().zip(served).collect();
        let counts = shown.whole.is_some() || read.call.ask.query.is_empty();
        let differs = |(place, fields): &&(Place, &Rc<Object>)| match served.swap_remove(place) {
            Some(own) => !list.look.is_alike(own, &Json::Object(Rc::clone(fields))),
            None => counts,
        };
        let mut differing: Vec<_> = read
            .recorded
            .iter()
            .filter(differs)
            .map(|(place, _)| place.clone())
            .collect();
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
        writes
            .into_iter()
            .filter_map(|own: usize| self.modelled.get(&own).cloned())
            .collect()
    }

    /// After an unmodelled write, a read can only show whether what was sent is there.
    fn judge_members(&mut self, write: &Pending, read: &Read<'_>, is_whole: bool) {
        let document = || {
            read.call
                .answer()?
                .object()
                .filter(|_| write.place.key.is_empty())
        };
        let recorded = read
            .recorded
            .iter()
            .find(|(place, _)| *place == write.place)
            .map(|&(_, own)| own)
            .or_else(document);
        match (&write.stored, recorded) {
            (Some(stored), Some(own))
                if stored
                    .iter()
                    .any(|(name, value)| own.get(name).is_some_and(|own| own != value)) =>
            {
                self.contradict(write, read)
            }
            (Some(stored), Some(_)) if !stored.is_empty() => self.confirm(write, read),
            (None, None) if is_whole || read.call.reply.is_absence() => self.confirm(write, read),
            _ => {}
        }
    }

    fn confirm(&mut self, write: &Pending, read: &Read<'_>) {
        let mut observations = self
            .followed
            .observations
            .get(&write.at)
            .into_iter()
            .flatten();
        let has_lent = self.model.timeline.rules == Rules::Standard
            && observations.any(|own| own.read == Some((read.at, true)));
        let checked = &mut self.verdicts.entry(write.tool).or_default().checked;
        if !has_lent && checked.last() != Some(&read.call.ordinal) {
            checked.push(read.call.ordinal);
        }
    }

    fn contradict(&mut self, write: &Pending, read: &Read<'_>) {
        self.verdicts
            .entry(write.tool)
            .or_default()
            .contradicted_by
            .get_or_insert(read.call.ordinal);
    }
}
