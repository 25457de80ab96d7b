//! The recorded calls in their order, and the operations that they are of.

mod patches;
mod recorder;
mod rison;
mod router;
mod routes;
pub mod shaping;
pub mod verbs;

use afterwire_api::conventions::{
    Address, BODY, Call, HEADER, Memory, PARENT, PATH, Protocol, QUERY, Response,
};
use jiff::Timestamp;
pub use recorder::{Recorded, Recorder};
pub use router::{Route, Router, Segment};
use verbs::Verb;

use crate::names;
use crate::prelude::*;

/// The index of an operation.
pub type OperationId = usize;
/// The index of a step, which is also its place in time.
pub type StepId = usize;

/// One recorded call and its result.
pub struct Step {
    /// Of the record that it is from.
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
        self.response.body.json().filter(|_| self.is_success())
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

    /// Gives each operation its slots: the parameters of its path, the object that it is a field of, and the arguments
    /// that name something in every call of some read.
    fn find_slots(&mut self) {
        let mut naming = Set::default();
        for (id, operation) in self.operations.iter().enumerate() {
            if operation.verb == Verb::Read {
                naming.extend(
                    self.naming_arguments(id)
                        .iter()
                        .map(|argument| names::noun(argument.last())),
                );
            }
        }
        for id in 0..self.operations.len() {
            let mut slots = Vec::new();
            match &self.operations[id].target {
                Target::Route(route) => slots.extend(
                    route
                        .slots()
                        .map(|slot| (slot.clone(), Path::new([PATH, slot]))),
                ),
                Target::Procedure { name, .. }
                    if self
                        .steps_of(id)
                        .any(|(_, step)| step.call.arguments.get(PARENT).is_some()) =>
                {
                    let (owner, _) = name.split_once('.').unwrap_or_default();
                    slots.push((verbs::type_noun(owner).into(), Path::new([PARENT])));
                }
                Target::Procedure { .. } => {}
            }
            for argument in self.naming_arguments(id) {
                let slot = names::noun(argument.last());
                if naming.contains(&slot) && slots.iter().all(|(known, _)| **known != *slot) {
                    slots.push((slot.into(), argument));
                }
            }
            self.operations[id].slots = slots;
        }
    }

    /// The arguments such as `project_id` or `TableName` that every call of an operation has.
    fn naming_arguments(&self, operation: OperationId) -> Vec<Path> {
        let Some((_, first)) = self.steps_of(operation).next() else {
            return Vec::new();
        };
        let is_in_all = |path: &Path| {
            self.steps_of(operation).all(|(_, step)| {
                path.get(&step.call.arguments)
                    .and_then(Json::to_key)
                    .is_some()
            })
        };
        let label = self.operations[operation].label();
        let is_table = |path: &Path| {
            path.get(&first.call.arguments)
                .and_then(Json::as_str)
                .is_some_and(|value| {
                    label
                        .strip_suffix(value)
                        .is_some_and(|name| name.ends_with(' '))
                })
        };
        // A parameter that has only a position names something if its value looks drawn.
        let is_naming = |(path, value): &(Path, &Json)| {
            names::is_address(path.last())
                || (path.last().parse::<u8>().is_ok()
                    && value.as_str().is_some_and(crate::values::text::is_random))
        };
        let paths = argument_leaves(&first.call.arguments)
            .into_iter()
            .filter(is_naming)
            .map(|(path, _)| path);
        paths
            .filter(|path| {
                path.0.len() == 2
                    && [QUERY, BODY].contains(&path.first())
                    && is_in_all(path)
                    && !is_table(path)
            })
            .collect()
    }
}

/// The leaves of a call's arguments but for its headers. Positional parameters are entered by their indexes.
pub fn argument_leaves(arguments: &Json) -> Vec<(Path, &Json)> {
    let mut found = Vec::new();
    for (path, value) in crate::values::leaves(arguments) {
        let items = value
            .as_list()
            .filter(|_| path.0.len() == 1 && path.first() == BODY);
        for (index, item) in items.unwrap_or_default().iter().enumerate().take(8) {
            let place = path.then(index.to_string());
            let inner = Path::leaves(item, 5).into_iter();
            found.extend(inner.map(|(rest, leaf)| (place.join(&rest.0), leaf)));
        }
        let is_empty_part = path.0.len() == 1 && value.as_object().is_some();
        if path.first() != HEADER && items.is_none() && !is_empty_part {
            found.push((path, value));
        }
    }
    found
}

impl Target {
    /// That of a call that is no route. A call that says which table it is to is of an operation on that table alone.
    fn of_call(call: &Call) -> Option<Self> {
        const TABLE: names::Words = names::Words(&[
            "tablename",
            "table",
            "collection",
            "collectionname",
            "model",
            "entity",
            "doctype",
            "classname",
        ]);
        let Address::Procedure { endpoint, name } = &call.address else {
            return None;
        };
        let mut arguments = call
            .arguments
            .get(BODY)
            .into_iter()
            .flat_map(Json::members)
            .filter(|_| call.protocol != Protocol::GraphQl);
        let table = arguments.find_map(|(argument, value)| {
            value.as_str().filter(|_| {
                TABLE.spell(argument)
                    && (&**argument != "model"
                        || value.as_str().is_some_and(|model| model.contains('.')))
            })
        });
        Some(Self::Procedure {
            endpoint: endpoint.clone(),
            name: table.map_or(name.clone(), |table| format!("{name} {table}").into()),
        })
    }
}
