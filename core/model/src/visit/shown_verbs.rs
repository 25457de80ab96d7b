//! Corrects the verb that an operation's method and name suggest, where its recorded calls show another.

use afterwire_api::conventions::Nature;

use super::verbs::Verb;
use super::{Segment, Visit};
use crate::prelude::*;

/// Gives each operation the verb that its calls show.
pub(super) fn correct(visit: &mut Visit) {
    find_puts(visit);
    find_lists_of_deletions(visit);
}

/// Takes a `POST` to an address for a put, if it was seen to work where a read had just found nothing.
fn find_puts(visit: &mut Visit) {
    for pair in visit.steps.windows(2) {
        let [read, write] = pair else {
            continue;
        };
        let operation = &mut visit.operations[write.operation];
        let is_to_address = operation
            .route()
            .is_some_and(|route| route.last_slot().is_some());
        let was_missing = read.response.status == 404
            && read.call.nature == Nature::Read
            && read.call.path == write.call.path;
        if operation.verb == Verb::Unknown && is_to_address && was_missing && write.is_success() {
            operation.verb = Verb::Put;
        }
    }
}

/// Takes a `GET` such as `/audit?action=delete` for a read, if it names no entity and answers with a list.
fn find_lists_of_deletions(visit: &mut Visit) {
    let is_list = |value: &Json| value.as_list().is_some();
    for step in &visit.steps {
        let operation = &mut visit.operations[step.operation];
        if operation.verb != Verb::Delete || step.call.nature != Nature::Read {
            continue;
        }
        let names_nothing = operation.route().is_some_and(|route| {
            let mut segments = route.segments.iter();
            segments.all(|segment| matches!(segment, Segment::Literal(_)))
        });
        let lists = step.result().is_some_and(|answer| {
            is_list(answer)
                || answer
                    .members()
                    .any(|(_, member)| member.as_list().is_some_and(has_object))
        });
        if names_nothing && lists {
            operation.verb = Verb::Read;
        }
    }
}

fn has_object(items: &[Json]) -> bool {
    items.iter().any(|item| item.as_object().is_some())
}
