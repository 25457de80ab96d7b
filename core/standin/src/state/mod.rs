//! Learns an application's data from one capture, with plans that read and write it as the application does.
//!
//! Each stage takes plain data from those before it:
//!
//! | Stage | Gives |
//! | --- | --- |
//! | `recording`, `timeline` | the calls in order, and which of them write |
//! | `types`, `entities`, `placement` | what the first reads showed, by type and identity, and its order |
//! | `writes::follow` | each written entity, before and after |
//! | `query`, `reads` | a plan for each read that reproduces its recordings |
//! | `writes`, `relations` | a plan for each write, and what it does to other entities |
//! | `replay` | which of those the later reads bear out |
//!
//! The code that checks a plan is the code that serves it. Nothing here knows any application.

mod coverage;
pub(crate) mod data;
mod entities;
mod learning;
mod placement;
mod projection;
mod query;
pub(crate) mod reads;
mod recording;
mod relations;
mod replay;
mod report;
pub(crate) mod timeline;
mod types;
mod variants;
pub(crate) mod writes;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
pub use coverage::{Coverage, ReadCoverage, WithheldWrite, WriteCoverage};
use data::call::{ToolId, ancestors};
use data::store::{Entity, Store};
use data::value::{Json, Map};
use entities::Initial;
use jiff::Timestamp;
pub use learning::StateView;
use placement::Placement;
use reads::{ReadPlan, Sources};
pub(crate) use recording::Recorder;
use relations::{Relations, Stamped};
use replay::Verdict;
use timeline::Timeline;
use types::Types;
use writes::{Aim, Change, Edit, Elsewhere, Withheld, WritePlan};

/// All that is learned from a capture.
pub struct Model {
    pub(crate) timeline: Timeline,
    pub(crate) types: Types,
    pub(crate) initial: Initial,
    pub(crate) reads: Map<ToolId, ReadPlan>,
    pub(crate) writes: Map<ToolId, WritePlan>,
    /// By type.
    placements: Vec<Placement>,
    relations: Relations,
}

impl Model {
    pub(crate) fn of(recorder: Recorder) -> Result<Self> {
        let timeline = Timeline::of(recorder);
        let (mut types, is_extended) = (Types::of(&timeline), timeline.rules == Rules::Extended);
        let mut initial = entities::extract(&timeline, &mut types);
        let placements: Vec<_> = (0..types.all.len())
            .map(|kind| Placement::of(&timeline, &types, kind, &initial.store))
            .collect();
        for own in initial
            .store
            .collections
            .values_mut()
            .filter(|_| is_extended)
        {
            placements[own.kind].arrange(&mut own.entities, timeline.rules);
        }

        let mut followed = writes::follow(&timeline, &types, &initial);
        let reads = reads::plan(&Sources {
            timeline: &timeline,
            types: &types,
            initial: &initial,
            omitted: &followed.omitted,
        })?;
        let documents: Vec<_> = reads
            .values()
            .filter_map(|own| {
                if let ReadPlan::Document(own) = own {
                    Some(&own.path)
                } else {
                    None
                }
            })
            .collect();
        initial
            .store
            .documents
            .retain(|path, _| documents.contains(&path));
        followed.targets.retain(
            |_, own| !matches!(&own.aim, Aim::Document(path) if !documents.contains(&path)),
        );

        let writes = writes::plan(&timeline, &types, &initial.store, &followed);
        let relations = is_extended
            .then(|| Relations::of(&timeline, &types, &initial.store, &followed, &writes));
        let mut model = Self {
            timeline,
            types,
            initial,
            reads,
            writes,
            placements,
            relations: relations.unwrap_or_default(),
        };
        let verdicts = replay::replay(&model, &followed);
        model.decide(verdicts);
        Ok(model)
    }

    /// Says of each write that has a plan whether it is served.
    fn decide(&mut self, mut verdicts: Map<ToolId, Verdict>) {
        let (timeline, is_extended) = (&self.timeline, self.timeline.rules == Rules::Extended);
        let effect = |plan: &WritePlan| {
            plan.target
                .as_ref()
                .filter(|own| !own.is_action())
                .map(|own| own.effect)
        };
        let proven: Vec<_> = verdicts
            .iter()
            .filter(|(_, own)| !own.checked.is_empty() && own.contradicted_by.is_none())
            .filter_map(|(tool, _)| effect(&self.writes[tool]))
            .collect();
        for (&tool, plan) in &mut self.writes {
            let (Some(method), verdict) = (
                &plan.method,
                verdicts.swap_remove(&tool).unwrap_or_default(),
            ) else {
                continue;
            };
            // What the same kind of write did to another type stands for one that was never read back.
            let is_confirmed = !verdict.checked.is_empty()
                || (is_extended && effect(plan).is_some_and(|own| proven.contains(&own)));
            let reasons = [
                (verdict.contradicted_by.is_some(), Withheld::Contradicted),
                (
                    !is_extended && !verdict.side_effects.is_empty(),
                    Withheld::SideEffect,
                ),
                (
                    !is_confirmed || (!is_extended && method.is_unproven),
                    Withheld::Unconfirmed,
                ),
                (
                    !is_extended && method.is_incomplete,
                    Withheld::IncompleteEntities,
                ),
            ];
            plan.reason = reasons
                .into_iter()
                .find_map(|(applies, reason)| applies.then_some(reason));
            (plan.checked, plan.contradicted_by) = (verdict.checked, verdict.contradicted_by);
            if is_extended {
                let told = timeline.told(&method.first, Some(tool));
                let documents = self.reads.iter().filter_map(|(&read, own)| {
                    let (ReadPlan::Document(own), (_, call)) =
                        (own, timeline.calls_of(read).next()?)
                    else {
                        return None;
                    };
                    let is_near = timeline
                        .heeded(&call.ask, Some(read))
                        .iter()
                        .any(|root| told.contains(root));
                    let is_doubted = is_near
                        && !verdict.spared.contains(&own.path)
                        && method.target.aim != Aim::Document(own.path.clone());
                    is_doubted.then(|| Elsewhere::At(own.path.clone()))
                });
                plan.unsettles = documents
                    .chain(verdict.side_effects.iter().cloned())
                    .collect();
            }
        }
    }

    /// Makes a change. Nothing in this can fail, so a write happens whole or not at all.
    pub(crate) fn commit(
        &self,
        change: &Change,
        store: &mut Store,
        now: Option<Timestamp>,
    ) -> Vec<Stamped> {
        store.writes += 1;
        store.sequences.extend(change.numbers.iter().cloned());
        let stamps = change.edits.iter().map(|edit| {
            self.edit(edit, store);
            self.relations.follow(edit, &self.types, store, now)
        });
        stamps.flatten().collect()
    }

    fn edit(
        &self,
        Edit {
            kind,
            place,
            before,
            after,
            ..
        }: &Edit,
        store: &mut Store,
    ) {
        store.written.insert(place.collection.clone());
        let Some(kind) = *kind else {
            return store.documents.extend(
                after
                    .clone()
                    .map(|own| (place.collection.clone(), Json::Object(own))),
            );
        };
        let (location, placement, rules) = (
            place.location(),
            &self.placements[kind],
            self.timeline.rules,
        );
        match (before, after.clone()) {
            (None, Some(after)) => {
                placement.insert(
                    store.open(kind, &place.collection),
                    place.key.clone(),
                    Entity::whole(after),
                    rules,
                );
                store.deleted.swap_remove(&location);
                store.created.insert(location);
            }
            (Some(before), Some(after)) => {
                let moves = rules == Rules::Extended && placement.moves(before, &after);
                store
                    .get_mut(place)
                    .into_iter()
                    .for_each(|own| own.replace(after.clone()));
                if let Some(entity) = moves.then(|| store.remove(place)).flatten() {
                    placement.insert(
                        store.open(kind, &place.collection),
                        place.key.clone(),
                        entity,
                        rules,
                    );
                }
            }
            (_, None) => {
                store.remove(place);
                store
                    .collections
                    .retain(|at, _| ancestors(at).all(|own| *own != *location));
                store.created.swap_remove(&location);
                store.unsettled.swap_remove(&location);
                store.deleted.insert(location);
            }
        }
        // Another type that shows the same entities cannot follow.
        let kin = store.collections.iter().filter(|(_, own)| {
            self.types.all[kind]
                .kin
                .contains(&self.types.all[own.kind].name)
        });
        store
            .unsettled
            .extend(kin.map(|(at, _)| at.clone()).collect::<Vec<_>>());
    }
}
