//! A plan for each operation: how its calls find or change entities, and how its answers are put together.
//!
//! All that the earlier stages learned goes in, as [`Sources`]. Out come the [`Plans`] that `serve` follows.

mod failures;
mod lists;
mod missing;
mod parts;
mod recorded_lists;
mod successes;
mod tallies;
mod verify;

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
use crate::store::KindId;
use crate::template::context::Context;
use crate::template::{Node, link, reply};
use crate::values::leaves;
use crate::visit::shaping::Variant;
use crate::visit::{OperationId, StepId, Visit};
use crate::writes::Writes;

/// From how many calls of an operation the values of its arguments are gathered.
const ARGUMENT_CALLS: usize = 200;
/// How many values are kept of each argument.
const ARGUMENT_VALUES: usize = 12;

/// What an operation does.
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

/// How one operation is answered.
pub struct Plan {
    pub behaviour: Behaviour,
    /// `None` if no recorded answer can be used.
    pub success: Option<Node>,
    /// The answer where the entity does not exist, and whether a recording bears it out.
    pub missing: Option<(Node, bool)>,
    /// The arguments of the recorded calls that got the `missing` answer.
    pub missed: Vec<Json>,
    /// The answer where a new entity would have the identity or the name of another.
    pub conflict: Option<Node>,
    /// The recorded calls that failed for what they sent.
    pub rejections: Vec<Rejection>,
    /// The places at which `success` gave something else than was recorded, each with the members that the call chose.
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
    /// The reads that show one field of an entity.
    pub parts: Map<OperationId, parts::Part>,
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

/// The place in a reply of the list whose items are at `path` in the body: the path up to its first [`EACH`].
pub fn list_place(path: &Path) -> Path {
    let steps = path.0.iter().take_while(|step| &***step != EACH);
    let in_body: Vec<Name> = steps.cloned().collect();
    Path::new([reply::BODY]).join(&in_body)
}

impl<'s> Sources<'s> {
    /// A recorded call with the data at its time. `None` if the simulation kept no store for it.
    fn context(self, id: StepId) -> Option<Context<'s>> {
        let step = &self.visit.steps[id];
        let store = self.simulation.stores[id].as_deref()?;
        Some(Context::new(&step.call, store, step.time))
    }

    /// Whether an operation's answers have no entities as their subject, or only a document.
    fn shows_at_most_a_document(self, id: OperationId) -> bool {
        let subject = self.schema.subjects.get(&id);
        subject.is_none_or(|subject| self.schema.kinds[subject.kind].is_document())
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
            let is_read = sources.intents.reads.contains_key(&id);
            let part = is_read.then(|| parts::learn(sources, id)).flatten();
            let (behaviour, operation_contexts) = match (part, lists.swap_remove(&id)) {
                (Some((part, contexts)), _) => {
                    let item = Behaviour::Item {
                        kind: part.kind,
                        selectors: part.selectors.clone(),
                    };
                    plans.parts.insert(id, part);
                    (item, contexts)
                }
                (None, Some((list, contexts))) => (Behaviour::List(list.into()), contexts),
                (None, None) => successes::behaviour(sources, id),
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
            contexts.push(operation_contexts);
        }
        successes::learn(sources, &mut plans, &contexts);
        failures::learn(sources, &mut plans);
        plans
    }
}

/// Gathers [`Plan::recorded`]. Of a document, only the calls that showed it count.
fn recorded_arguments(
    sources: Sources<'_>,
    id: OperationId,
    behaviour: &Behaviour,
) -> Map<Path, Vec<Option<Json>>> {
    let is_document = match behaviour {
        Behaviour::Item { kind, .. } => sources.schema.kinds[*kind].is_document(),
        _ => false,
    };
    let observations = &sources.census.observations;
    let mut calls = Vec::new();
    for (step_id, step) in sources.visit.successes_of(id) {
        if !is_document || observations.subjects_at(step_id).next().is_some() {
            calls.push(&step.call.arguments);
        }
    }
    let calls = spread(calls, ARGUMENT_CALLS);
    let paths: Set<Path> = calls
        .iter()
        .flat_map(|arguments| leaves(arguments))
        .map(|(path, _)| path)
        .collect();

    let mut recorded = Map::default();
    for path in paths {
        let mut values = distinct(calls.iter().map(|arguments| path.get(arguments).cloned()));
        // `None` goes first, so that it is never cut off.
        values.sort_by_key(Option::is_some);
        values.truncate(ARGUMENT_VALUES);
        recorded.insert(path, values);
    }
    recorded
}
