//! Plans that apply writes to the state.
//!
//! A tool's method and path give its [`Target`]. The [`History`] has what each recorded call did to that, as examples.
//! Those give a [`Recipe`] for the fields and a template for the response, which together are a [`Procedure`]. Whether
//! that is served is for the rehearsal to say.

mod example;
mod history;
mod procedure;
mod recipe;
mod response;
mod rules;
mod target;

use afterwire_api::value::Map;
use afterwire_base::prelude::*;
pub use history::{History, Observation};
pub use procedure::{Change, Edit, Moment, Procedure};
use serde::Serialize;
pub use target::{Aim, Effect, Target};

use super::data::call::Call;
use super::data::store::Store;
use super::data::tool::ToolId;
use super::timeline::Timeline;
use super::types::Types;

pub struct WritePlan {
    pub target: Option<Target>,
    pub procedure: Option<Procedure>,
    /// `None` if it is served.
    pub withheld: Option<Withheld>,
    /// The record that it was built from.
    pub exemplar_ordinal: Option<u64>,
    /// The read that added to what that record's answer showed.
    pub read_back_ordinal: Option<u64>,
    /// The reads that confirmed it.
    pub confirmed_by: Vec<u64>,
    pub contradicted_by: Option<u64>,
}

/// Why a write tool is not served.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Withheld {
    /// Its path is that of no collection, entity or document.
    NoStateTarget,
    /// No call succeeded.
    NoCall,
    BodyUnusable,
    /// Nothing shows the written entity before the next write.
    NoObservation,
    /// A field changed that no rule explains.
    UnexplainedChange,
    /// A later read disagreed.
    Contradicted,
    /// Something else under its root changed.
    SideEffect,
    /// No later read checked it.
    Unconfirmed,
    /// It answers with fields that no initial entity has.
    IncompleteEntities,
}

/// A plan for each write tool, which no read has checked yet.
pub fn plan(
    timeline: &Timeline,
    types: &Types,
    initial: &Store,
    history: &History,
) -> Map<ToolId, WritePlan> {
    let mut plans = Map::default();
    for tool in timeline.write_tools() {
        let exemplar = timeline
            .calls_of(tool)
            .find(|call| call.response.is_success());
        let procedure = learn_procedure(tool, exemplar, timeline, types, initial, history);
        let read_back = history
            .examples_of(tool)
            .first()
            .and_then(|example| example.observation.read_back);
        let plan = WritePlan {
            target: history.targets.get(&tool).cloned(),
            withheld: procedure.as_ref().err().copied(),
            procedure: procedure.ok(),
            exemplar_ordinal: exemplar.map(|call| call.ordinal),
            read_back_ordinal: read_back.map(|read| timeline.calls[read.position].ordinal),
            confirmed_by: Vec::new(),
            contradicted_by: None,
        };
        plans.insert(tool, plan);
    }
    plans
}

/// `exemplar` is the tool's first successful call. Later ones may widen what it shows, but cannot stand in for it.
fn learn_procedure(
    tool: ToolId,
    exemplar: Option<&Call>,
    timeline: &Timeline,
    types: &Types,
    initial: &Store,
    history: &History,
) -> Result<Procedure, Withheld> {
    let target = history.targets.get(&tool).ok_or(Withheld::NoStateTarget)?;
    let exemplar = exemplar.ok_or(Withheld::NoCall)?;
    let examples = history.examples_of(tool);
    if examples
        .first()
        .is_none_or(|first| first.position != exemplar.position)
    {
        return Err(match target.parts(&exemplar.request) {
            Ok(_) => Withheld::NoObservation,
            Err(_) => Withheld::BodyUnusable,
        });
    }
    let learner = recipe::Learner {
        types,
        store: &history.store,
        type_id: target.type_id(),
    };
    let recipe = learner.learn(target.effect, &timeline.tools[tool].method, examples);
    let procedure =
        recipe.and_then(|recipe| Procedure::new(target, recipe, exemplar, examples, initial));
    procedure.ok_or(Withheld::UnexplainedChange)
}
