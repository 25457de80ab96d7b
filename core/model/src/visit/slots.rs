//! Finds the arguments that say where an operation's entities are.
//!
//! Takes a visit, and gives each of its operations its slots: the parameters of its path, the object that it is a field
//! of, and the arguments that name something in every call of some read.

use afterwire_api::conventions::{BODY, PARENT, PATH, QUERY};

use super::verbs::{self, Verb};
use super::{OperationId, Target, Visit, argument_leaves};
use crate::names;
use crate::prelude::*;
use crate::values::text::is_random;

pub(super) fn assign(visit: &mut Visit) {
    let mut named_by_reads = Set::default();
    for (id, operation) in visit.operations.iter().enumerate() {
        if operation.verb == Verb::Read {
            let arguments = naming_arguments(visit, id);
            named_by_reads.extend(
                arguments
                    .iter()
                    .map(|argument| names::noun(argument.last())),
            );
        }
    }
    for id in 0..visit.operations.len() {
        let mut slots = target_slots(visit, id);
        for argument in naming_arguments(visit, id) {
            let slot = names::noun(argument.last());
            let is_new = slots.iter().all(|(known, _)| **known != *slot);
            if is_new && named_by_reads.contains(&slot) {
                slots.push((slot.into(), argument));
            }
        }
        visit.operations[id].slots = slots;
    }
}

/// The parameters of a route, or the parent of a field: `author` for `Author.books`.
fn target_slots(visit: &Visit, id: OperationId) -> Vec<(Name, Path)> {
    match &visit.operations[id].target {
        Target::Route(route) => route
            .slots()
            .map(|slot| (slot.clone(), Path::new([PATH, slot])))
            .collect(),
        Target::Procedure { name, .. } => {
            let mut steps = visit.steps_of(id);
            if !steps.any(|(_, step)| step.call.arguments.get(PARENT).is_some()) {
                return Vec::new();
            }
            let (parent_type, _) = name.split_once('.').unwrap_or_default();
            vec![(verbs::type_noun(parent_type).into(), Path::new([PARENT]))]
        }
    }
}

/// The arguments such as `project_id` or `QueueName` that every call of an operation has.
fn naming_arguments(visit: &Visit, id: OperationId) -> Vec<Path> {
    let Some((_, first)) = visit.steps_of(id).next() else {
        return Vec::new();
    };
    let is_in_every_call = |argument: &Path| {
        visit.steps_of(id).all(|(_, step)| {
            let value = argument.get(&step.call.arguments);
            value.and_then(Json::to_key).is_some()
        })
    };
    let label = visit.operations[id].label();
    let mut arguments = Vec::new();
    for (argument, value) in argument_leaves(&first.call.arguments) {
        let is_top_level = argument.0.len() == 2 && [QUERY, BODY].contains(&argument.first());
        if is_top_level
            && is_naming(&argument, value)
            && is_in_every_call(&argument)
            && !is_table_of(&label, argument.get(&first.call.arguments))
        {
            arguments.push(argument);
        }
    }
    arguments
}

/// Whether an argument is called like an identity or a label. One that has only a position needs a random value.
fn is_naming(argument: &Path, value: &Json) -> bool {
    let is_positional = argument.last().parse::<u8>().is_ok();
    names::is_address(argument.last()) || (is_positional && value.as_str().is_some_and(is_random))
}

/// Whether a value is the table that is part of an operation's label already, as `Books` is of `PutItem Books`.
fn is_table_of(label: &str, value: Option<&Json>) -> bool {
    let table = value.and_then(Json::as_str);
    let before = table.and_then(|table| label.strip_suffix(table));
    before.is_some_and(|name| name.ends_with(' '))
}
