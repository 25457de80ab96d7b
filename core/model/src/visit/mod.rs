//! The recorded calls in their order, and the operations that they are of.
//!
//! A [`Recorder`] takes exchanges, and gives a [`Visit`].

mod notation;
mod patches;
mod recorder;
mod rison;
mod router;
mod routes;
pub mod shaping;
mod shown_verbs;
mod slots;
mod trees;
pub mod verbs;

use afterwire_api::conventions::{Address, BODY, Call, HEADER, Memory, Protocol, Response};
use jiff::Timestamp;
pub use notation::{COMPOUND_KEY, Notations};
pub use recorder::{Recorded, Recorder};
pub use router::{Route, Router, Segment};
use verbs::Verb;

use crate::names::Words;
use crate::prelude::*;
use crate::values::leaves;

/// How many positional parameters of a call are looked at.
const MOST_POSITIONS: usize = 8;
/// How deep into objects a positional parameter is taken apart.
const POSITION_DEPTH: usize = 5;
/// Arguments that say which table a procedure is to.
const TABLE: Words = Words(&[
    "tablename",
    "table",
    "collection",
    "collectionname",
    "model",
    "entity",
    "doctype",
    "classname",
]);

/// The index of an operation.
pub type OperationId = usize;
/// The index of a step, which is also its place in time.
pub type StepId = usize;

/// One recorded call and its result.
pub struct Step {
    /// The ordinal of the record that it is from.
    pub ordinal: u64,
    pub time: Timestamp,
    pub operation: OperationId,
    /// Its arguments have the parameters of the path, by the names of their slots.
    pub call: Call,
    pub response: Response,
    /// Whether it ran beside a write, and so may have seen the data before or after that.
    pub is_concurrent: bool,
}

impl Step {
    /// The body of a call that succeeded.
    pub fn result(&self) -> Option<&Json> {
        if self.is_success() {
            self.response.body.json()
        } else {
            None
        }
    }

    pub fn is_success(&self) -> bool {
        self.response.is_success() && !self.response.is_failure()
    }
}

/// What an application can be asked to do.
pub struct Operation {
    /// The name of its tool.
    pub name: Name,
    /// How it is carried.
    pub protocol: Protocol,
    /// Where it is reached.
    pub target: Target,
    /// What its method and its name suggest that it does.
    pub(crate) verb: Verb,
    /// The things that its name speaks of, the likeliest first.
    pub(crate) nouns: Vec<String>,
    pub(crate) steps: Vec<StepId>,
    /// The arguments that may say where its entities are, with a name for each: `post` for the `7` of `/posts/7/comments`.
    pub(crate) slots: Vec<(Name, Path)>,
    /// The arguments that choose which members are shown.
    pub(crate) shaping: Vec<Path>,
}

/// What tells an operation from the others.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Target {
    /// A method and a path with parameters.
    Route(Route),
    /// A name.
    Procedure {
        /// The path that it is sent to.
        endpoint: Name,
        /// Such as `book.create` or `Query.books`.
        name: Name,
    },
}

impl Operation {
    /// Such as `GET /books/{book}` or `Query.books`.
    pub fn label(&self) -> String {
        match &self.target {
            Target::Route(route) if route.switch.is_empty() => {
                format!("{} {}", route.method, route.template())
            }
            Target::Route(route) => {
                format!("{} {}?{}", route.method, route.template(), route.switch)
            }
            Target::Procedure { name, .. } => name.to_string(),
        }
    }

    /// Its route, unless it is a procedure.
    pub fn route(&self) -> Option<&Route> {
        match &self.target {
            Target::Route(route) => Some(route),
            Target::Procedure { .. } => None,
        }
    }

    /// Whether it shows a GraphQL schema. The types and fields in that have names, but are no data.
    pub(crate) fn is_introspection(&self) -> bool {
        matches!(&self.target, Target::Procedure { name, .. } if name.starts_with("Query.__"))
    }

    /// The values of its slots in a call.
    pub(crate) fn slot_values<'c>(
        &self,
        call: &'c Call,
    ) -> impl Iterator<Item = (&Name, &'c Json)> {
        self.slots
            .iter()
            .filter_map(|(slot, argument)| Some((slot, argument.get(&call.arguments)?)))
    }
}

/// All that was recorded of one application.
pub struct Visit {
    pub steps: Vec<Step>,
    pub operations: Vec<Operation>,
    pub router: Router,
    pub notations: Notations,
    pub memory: Memory,
    /// When the last call ended.
    pub end: Timestamp,
}

impl Visit {
    pub fn steps_of(
        &self,
        operation: OperationId,
    ) -> impl DoubleEndedIterator<Item = (StepId, &Step)> + Clone {
        self.operations[operation]
            .steps
            .iter()
            .map(|&id| (id, &self.steps[id]))
    }

    pub fn successes_of(
        &self,
        operation: OperationId,
    ) -> impl DoubleEndedIterator<Item = (StepId, &Step)> + Clone {
        self.steps_of(operation)
            .filter(|(_, step)| step.is_success())
    }

    pub fn operation_of(&self, step: StepId) -> &Operation {
        &self.operations[self.steps[step].operation]
    }
}

/// The leaves of a call's arguments but for its headers. Positional parameters are entered by their indexes.
pub fn argument_leaves(arguments: &Json) -> Vec<(Path, &Json)> {
    let mut found = Vec::new();
    for (path, value) in leaves(arguments) {
        // A whole part of the call, such as its query or its body.
        let is_part = path.0.len() == 1;
        let is_empty_part = is_part && value.as_object().is_some();
        if path.first() == HEADER || is_empty_part {
            continue;
        }
        match value.as_list() {
            Some(parameters) if is_part && path.first() == BODY => {
                for (index, parameter) in parameters.iter().enumerate().take(MOST_POSITIONS) {
                    let position = path.then(index.to_string());
                    for (rest, leaf) in Path::leaves(parameter, POSITION_DEPTH) {
                        found.push((position.join(&rest.0), leaf));
                    }
                }
            }
            _ => found.push((path, value)),
        }
    }
    found
}

impl Target {
    /// The target of a call that is no route. One that says which table it is to is of an operation on that table alone.
    fn from_procedure_call(call: &Call) -> Option<Self> {
        let Address::Procedure { endpoint, name } = &call.address else {
            return None;
        };
        let name = match table_of(call) {
            Some(table) => format!("{name} {table}").into(),
            None => name.clone(),
        };
        Some(Self::Procedure {
            endpoint: endpoint.clone(),
            name,
        })
    }
}

/// The table that a call names in its body: `Books` for `{"TableName": "Books"}`.
fn table_of(call: &Call) -> Option<&str> {
    if call.protocol == Protocol::GraphQl {
        return None;
    }
    call.arguments
        .get(BODY)?
        .members()
        .find_map(|(argument, value)| {
            let table = value.as_str()?;
            // `model` is a common field too, so it counts only with a dotted value such as `res.partner`.
            let is_plain_field = &**argument == "model" && !table.contains('.');
            (TABLE.spell(argument) && !is_plain_field).then_some(table)
        })
}
