//! A plan for each operation: how its calls find or change entities, and how its answers are put together.

mod failures;
mod lists;
mod successes;

use afterwire_api::conventions::Response;
pub use failures::{Rejection, asked, was_deleted};
pub use lists::{List, suggester};

use crate::census::Census;
use crate::intent::Intents;
use crate::prelude::*;
use crate::query::cursors::Cursors;
use crate::query::extent::Extent;
use crate::query::filter::Comparison;
use crate::schema::Schema;
use crate::selector::Selector;
use crate::simulation::Simulation;
use crate::store::{KindId, Store};
use crate::template::context::Context;
use crate::template::{Node, link, reply};
use crate::visit::shaping::Variant;
use crate::visit::{OperationId, StepId, Visit};
use crate::writes::Writes;

pub enum Behaviour {
    /// It lists entities, or counts them.
    List(Box<List>),
    /// It shows the entity that its arguments name.
    Item {
        kind: KindId,
        selectors: Vec<Selector>,
    },
    /// It lists the names of the entities of a kind.
    Names(KindId),
    /// It changes entities as [`Writes`] says.
    Write,
    /// It reads something that no entities explain.
    OtherRead,
    /// It may change something, and nothing shows what.
    OtherWrite,
}

pub struct Plan {
    pub behaviour: Behaviour,
    /// `None` if no recorded answer can be used.
    pub success: Option<Node>,
    /// The answer where the entity does not exist, and whether a recording bears it out.
    pub missing: Option<(Node, bool)>,
    /// The arguments of the recorded calls that got that.
    pub missed: Vec<Json>,
    /// The answer where a new entity would have the identity or the name of another.
    pub conflict: Option<Node>,
    pub rejections: Vec<Rejection>,
    /// The places that came out otherwise than recorded, for a choice of members.
    pub blamed: Set<(Variant, Path)>,
    /// Some values of each argument of the calls that succeeded. `None` stands for a call without it.
    pub recorded: Map<Path, Vec<Option<Json>>>,
}

#[derive(Default)]
pub struct Plans {
    /// By operation.
    pub all: Vec<Plan>,
    /// By kind.
    pub extents: Vec<Extent>,
    /// How the operators of a filter language were seen to compare, by the words around the field's name.
    pub operators: Map<Vec<String>, Comparison>,
    pub cursors: Cursors,
    /// Whether some recorded call was for an entity that had been deleted.
    pub shows_deleted: bool,
}

/// All that plans are learned from.
#[derive(Clone, Copy)]
pub struct Sources<'s> {
    pub visit: &'s Visit,
    pub schema: &'s Schema,
    pub census: &'s Census<'s>,
    pub intents: &'s Intents,
    pub writes: &'s Writes,
    pub simulation: &'s Simulation,
    /// Whether links back to a first page leave the page out.
    pub omits_first_page: bool,
}

/// Whether the application's links back to a first page leave the page out.
pub fn omits_first_page(visit: &Visit) -> bool {
    let mut paged = visit
        .steps
        .iter()
        .filter(|step| !step.call.query.is_empty());
    paged.any(|step| link::omits_first_page(&step.call.query, &reply::to_value(&step.response)))
}

impl<'s> Sources<'s> {
    fn store(self, step: StepId) -> Option<&'s Store> {
        self.simulation.stores[step].as_deref()
    }

    fn context(self, step: StepId) -> Option<Context<'s>> {
        Some(Context::new(
            &self.visit.steps[step].call,
            self.store(step)?,
            self.visit.steps[step].time,
        ))
    }

    fn response(self, step: StepId) -> &'s Response {
        &self.visit.steps[step].response
    }
}

impl Plans {
    pub fn learn(sources: Sources<'_>) -> Self {
        let mut plans = Self {
            extents: vec![Extent::default(); sources.schema.kinds.len()],
            ..Self::default()
        };
        let mut lists = lists::learn(sources, &mut plans);
        let mut contexts = Vec::new();
        for id in 0..sources.visit.operations.len() {
            let (behaviour, own) = match lists.swap_remove(&id) {
                Some((list, contexts)) => (Behaviour::List(list.into()), contexts),
                None => successes::behaviour(sources, id),
            };
            let recorded = recorded_arguments(sources, id, &behaviour);
            plans.all.push(Plan {
                behaviour,
                success: None,
                missing: None,
                missed: Vec::new(),
                conflict: None,
                rejections: Vec::new(),
                blamed: Set::default(),
                recorded,
            });
            contexts.push(own);
        }
        successes::learn(sources, &mut plans, &contexts);
        failures::learn(sources, &mut plans);
        plans
    }
}

fn recorded_arguments(
    sources: Sources<'_>,
    id: OperationId,
    behaviour: &Behaviour,
) -> Map<Path, Vec<Option<Json>>> {
    const CALLS: usize = 200;
    const VALUES: usize = 12;
    let is_document = matches!(behaviour, Behaviour::Item { kind, .. } if sources.schema.kinds[*kind].is_document());
    let is_explained = |step: StepId| {
        !is_document
            || sources
                .census
                .observations
                .subjects_at(step)
                .next()
                .is_some()
    };
    let explained = sources
        .visit
        .successes_of(id)
        .filter(|&(step, _)| is_explained(step));
    let calls = spread(
        explained.map(|(_, step)| &step.call.arguments).collect(),
        CALLS,
    );
    let paths: Set<Path> = calls
        .iter()
        .flat_map(|arguments| crate::values::leaves(arguments))
        .map(|(path, _)| path)
        .collect();
    let values = |path: &Path| {
        let mut values = distinct(calls.iter().map(|arguments| path.get(arguments).cloned()));
        values.sort_by_key(Option::is_some);
        values.truncate(VALUES);
        values
    };
    paths
        .into_iter()
        .map(|path| (path.clone(), values(&path)))
        .collect()
}
