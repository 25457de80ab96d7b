//! Ways to write data down that only a whole visit gives away, and that would hide its entities.
//!
//! [`Notations::apply`] finds them and rewrites the recorded calls, so that all later stages see plain entities. A call that
//! is served is rewritten in the same way, and its answer back.
//!
//! | Notation | Is rewritten to |
//! | --- | --- |
//! | `columns`: `{"ids": [1, 2], "titles": ["a", "b"]}` | a list of objects |
//! | `compound_keys`: rows that only two members tell apart | rows with one key |
//! | `durations`: how long the server took | a constant |
//! | `revision`: a number in every answer that counts the writes | a constant |

mod columns;
mod compound_keys;
mod durations;
mod revision;

use afterwire_api::conventions::{Answered, Call, Content, Response};

use self::columns::Columns;
use self::compound_keys::CompoundKeys;
pub use self::compound_keys::KEY as COMPOUND_KEY;
use self::durations::Durations;
use self::revision::Revision;
use super::{Operation, OperationId, Visit};
use crate::prelude::*;
use crate::store::Store;

#[derive(Default)]
pub struct Notations {
    columns: Columns,
    compound_keys: CompoundKeys,
    durations: Durations,
    revision: Option<Revision>,
}

impl Notations {
    /// Finds those of a visit, and rewrites its steps.
    pub fn apply(visit: &mut Visit) -> Self {
        let notations = Self {
            columns: Columns::find(visit),
            compound_keys: CompoundKeys::find(visit),
            durations: Durations::find(visit),
            revision: Revision::find(visit),
        };
        notations.columns.name_rows(&mut visit.operations);
        for step in &mut visit.steps {
            notations.read(step.operation, &mut step.call);
            if let Content::Json(body) = &mut step.response.body {
                *body = notations.durations.hold(body.clone());
            }
            rewrite_body(&mut step.response, |mut body| {
                body = notations.columns.to_rows(step.operation, body);
                body = notations.compound_keys.add_to_answer(body);
                match &notations.revision {
                    Some(revision) => revision.at_start(&body),
                    None => body,
                }
            });
        }
        notations
    }

    /// Rewrites the arguments of a call.
    pub fn read(&self, id: OperationId, call: &mut Call) {
        self.columns.read(id, call);
        self.compound_keys.read(call);
    }

    /// Notes that a write was made which the store did not follow.
    pub fn lose_track(&self, store: &mut Store) {
        if self.revision.is_some() {
            Revision::lose_track(store);
        }
    }

    /// Writes an answer down as the application would.
    pub fn spell(
        &self,
        id: OperationId,
        operation: &Operation,
        call: &Call,
        answered: &mut Answered,
        store: &mut Store,
    ) {
        self.durations.spell(answered);
        self.compound_keys.spell(answered);
        self.columns.spell(id, operation, call, answered);
        if let Some(revision) = &self.revision {
            revision.spell(id, answered, store);
        }
    }
}

/// Changes the body of a response that succeeded with JSON.
fn rewrite_body(response: &mut Response, change: impl FnOnce(Json) -> Json) {
    if response.is_success()
        && let Content::Json(body) = &mut response.body
    {
        *body = change(core::mem::take(body));
    }
}
