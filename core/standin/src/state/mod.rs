//! Learns an application's data from one capture by the standard rules, with plans that read and write it as the
//! application does.
//!
//! Each stage takes plain data from those before it:
//!
//! | Stage | Gives |
//! | --- | --- |
//! | `timeline` | the calls in order, and which of them write |
//! | `types` | which tools show entities, and by what identity |
//! | `initial` | what the reads showed before any write |
//! | `placement` | where a new entity goes in its list |
//! | `reads`, with `query` | a plan for each read that reproduces its recordings |
//! | `writes` | a plan for each write, from what its calls were seen to do |
//! | `rehearsal` | which of those the later reads bear out |
//! | `report`, `coverage` | all that, as the two views give it |
//!
//! The code that checks a plan is the code that serves it. Nothing here knows any application.

mod coverage;
pub(crate) mod data;
mod initial;
mod learning;
mod placement;
mod query;
pub(crate) mod reads;
mod rehearsal;
mod report;
mod timeline;
mod types;
pub(crate) mod writes;

use afterwire_api::value::{Json, Map, Name, Set};
use afterwire_base::prelude::*;
pub use coverage::{Coverage, ReadCoverage, WithheldWrite, WriteCoverage};
use data::location::ancestors;
use data::store::{Entity, Store};
use data::tool::ToolId;
use initial::Initial;
pub use learning::StateView;
use placement::Placement;
use reads::ReadPlan;
use rehearsal::Verdict;
pub(crate) use timeline::Recorder;
use timeline::Timeline;
pub(crate) use timeline::purpose::QUERY_SEGMENTS;
use types::Types;
use writes::{Aim, Change, Edit, History, Procedure, Withheld, WritePlan};

/// All that is learned from a capture.
pub struct Model {
    pub(crate) timeline: Timeline,
    pub(crate) types: Types,
    pub(crate) initial: Initial,
    pub(crate) reads: Map<ToolId, ReadPlan>,
    pub(crate) writes: Map<ToolId, WritePlan>,
    /// By type.
    placements: Vec<Placement>,
}

impl Model {
    /// Fails only if the queries take too much effort to explain.
    pub(crate) fn learn(recorder: Recorder) -> Result<Self> {
        let timeline = Timeline::new(recorder);
        let mut types = Types::infer(&timeline);
        let mut initial = Initial::extract(&timeline, &mut types);
        let placements = (0..types.all.len())
            .map(|type_id| Placement::learn(&timeline, &types, type_id))
            .collect();
        let reads = reads::plan(&timeline, &types, &initial)?;
        let mut history = History::trace(&timeline, &types, &initial);

        // A document without a plan is no part of the state, and no target for a write.
        let documents: Set<&Name> = reads
            .values()
            .filter_map(|plan| Some(&plan.as_document()?.path))
            .collect();
        initial
            .store
            .documents
            .retain(|location, _| documents.contains(location));
        history.targets.retain(|_, target| !matches!(&target.aim, Aim::Document(location) if !documents.contains(location)));

        let writes = writes::plan(&timeline, &types, &initial.store, &history);
        let mut model = Self {
            timeline,
            types,
            initial,
            reads,
            writes,
            placements,
        };
        let verdicts = rehearsal::rehearse(&model, &history);
        model.decide_on_writes(verdicts);
        Ok(model)
    }

    /// Says of each write that has a procedure whether it is served.
    fn decide_on_writes(&mut self, mut verdicts: Map<ToolId, Verdict>) {
        for (tool, plan) in &mut self.writes {
            if let Some(procedure) = &plan.procedure {
                let verdict = verdicts.swap_remove(tool).unwrap_or_default();
                plan.withheld = reason_to_withhold(procedure, &verdict);
                plan.confirmed_by = verdict.confirmed_by;
                plan.contradicted_by = verdict.contradicted_by;
            }
        }
    }

    /// Makes a change. Nothing in this can fail, so a write happens whole or not at all.
    pub(crate) fn commit(&self, change: &Change, store: &mut Store) {
        store.write_count += 1;
        for edit in change {
            store
                .sequences
                .extend(edit.sequence_numbers.iter().cloned());
            self.apply(edit, store);
        }
    }

    fn apply(&self, edit: &Edit, store: &mut Store) {
        let place = &edit.place;
        let location = place.location();
        let Some(after) = edit.after.clone() else {
            store.remove(place);
            // The collections under an entity go with it.
            store.collections.retain(|collection, _| {
                ancestors(collection).all(|ancestor| *ancestor != *location)
            });
            store.created.swap_remove(&location);
            store.unsettled.swap_remove(&location);
            store.deleted.insert(location);
            return;
        };
        let Some(type_id) = edit.type_id else {
            store
                .documents
                .insert(place.collection.clone(), Json::Object(after));
            return;
        };
        if let Some(entity) = store.get_mut(place) {
            entity.replace(after);
            return;
        }
        let entities = store.open(type_id, &place.collection);
        self.placements[type_id].insert(entities, place.key.clone(), Entity::whole(after));
        store.deleted.swap_remove(&location);
        store.created.insert(location);
    }
}

fn reason_to_withhold(procedure: &Procedure, verdict: &Verdict) -> Option<Withheld> {
    if verdict.contradicted_by.is_some() {
        Some(Withheld::Contradicted)
    } else if verdict.has_side_effect {
        Some(Withheld::SideEffect)
    } else if verdict.confirmed_by.is_empty() || procedure.may_toggle {
        Some(Withheld::Unconfirmed)
    } else if procedure.lacks_complete_entities {
        Some(Withheld::IncompleteEntities)
    } else {
        None
    }
}
