//! Answers calls from the store.
//!
//! A call goes in. Out comes a response with the places in it that are guesses, or a refusal.

mod checks;
mod flags;
mod item;
mod list;
mod render;
mod roles;
mod write;

use afterwire_api::conventions::{Answered, Application, Call, Protocol, Refusal, Response};
use jiff::{SignedDuration, Timestamp};

use crate::plans::{Behaviour, Plan};
use crate::prelude::*;
use crate::query::cursors::Cursors;
use crate::store::Store;
use crate::template::context::Context;
use crate::template::{Node, reply, similarity};
use crate::visit::verbs::{self, Verb};
use crate::visit::{Operation, OperationId, Step};
use crate::{Knowledge, Reach};

const STALE: &str = "a write may have changed this in a way that no recording shows";
const RECORDED_ONLY: &str = "only recordings answer this endpoint, and none is of this request";

/// The calls of one request.
pub struct Session<'s> {
    pub knowledge: &'s Knowledge,
    pub store: &'s mut Store,
    pub cursors: &'s mut Cursors,
    /// Why the first answer that is a guess is one.
    pub cause: Option<Refusal>,
    /// Whether an answer has a value that is drawn anew for each call.
    pub has_made_up_values: bool,
    /// What its calls may have changed.
    pub changes: Option<Reach>,
    /// The ordinal of the most similar recorded call, where only recordings answer its operation.
    pub nearest: Option<u64>,
}

/// One call, on its way to an answer.
struct Task<'t> {
    knowledge: &'t Knowledge,
    id: OperationId,
    operation: &'t Operation,
    plan: &'t Plan,
    call: &'t Call,
    /// Why the answer as a whole is a guess, if it is.
    cause: Option<Refusal>,
}

/// An answer before it is rendered.
enum Draft<'d> {
    /// The operation's template for success, to be filled from this context.
    Success(Context<'d>),
    /// Another template, such as that for a missing entity.
    Other(&'d Node, Context<'d>),
    /// A response that is sent as it is.
    Recorded(Response),
}

impl Session<'_> {
    fn note_change(&mut self, reach: Reach) {
        match &mut self.changes {
            Some(changes) => changes.add(reach),
            None => self.changes = Some(reach),
        }
    }
}

impl Application for Session<'_> {
    fn call(&mut self, mut call: Call) -> Result<Answered, Refusal> {
        let knowledge = self.knowledge;
        let Some(id) = knowledge.router.route(&mut call) else {
            if let Some(names) = verbs::names_if_write(&call) {
                self.note_change(knowledge.reach_by_names(&names));
            }
            return Err(Refusal::new(
                "unknown-route",
                "no recording has this method and path, or this operation",
            ));
        };
        knowledge.notations.read(id, &mut call);
        let mut task = Task {
            knowledge,
            id,
            operation: &knowledge.operations[id],
            plan: &knowledge.plans.all[id],
            call: &call,
            cause: None,
        };
        if task.sends_unexpected_text() {
            return Err(Refusal::new(
                "unknown-body",
                "the body is plain text, and no recorded one is",
            ));
        }
        let is_write = matches!(
            task.plan.behaviour,
            Behaviour::Write | Behaviour::OtherWrite
        );
        let rejection = task.rejection(self.store);
        if is_write && rejection.is_none() {
            task.check_wrappers()?;
            self.note_change(knowledge.reach(id));
        }

        if rejection.is_none() && task.is_recorded_only() {
            self.nearest = task.nearest_step().map(|step| step.ordinal);
            return Err(Refusal::new("recorded-only", RECORDED_ONLY));
        }

        task.check_headers();
        let draft = match rejection {
            Some(response) => Draft::Recorded(response),
            None => task.draft(self.store, self.cursors),
        };
        let (response, rendered) = task.render(draft, self.cursors);
        for (cursor, key) in rendered.cursors {
            self.cursors.remember(cursor, key);
        }
        self.has_made_up_values |= !rendered.made_up.is_empty();

        let mut doubts = Vec::new();
        if task.cause.is_some() {
            doubts.push(Path::default());
        }
        doubts.extend(rendered.doubts.iter().map(reply::in_body));
        let value_cause = doubts
            .first()
            .map(|place| cause_of_guess(place, is_write, self.store));
        self.cause = self.cause.take().or(task.cause).or(value_cause);
        let mut answered = Answered { response, doubts };
        knowledge.notations.spell(
            id,
            &knowledge.operations[id],
            &call,
            &mut answered,
            self.store,
        );
        Ok(answered)
    }
}

/// Why the value at one place of an answer is a guess.
fn cause_of_guess(place: &Path, is_write: bool, store: &Store) -> Refusal {
    let name = place.last_name();
    if is_write {
        Refusal::new(
            "unknown-body",
            format!("no recording shows what this write makes of `{name}`"),
        )
    } else if store.is_pristine() {
        Refusal::new(
            "unknown-data",
            format!("no recording shows the value at `{name}`"),
        )
    } else {
        Refusal::new("stale", STALE)
    }
}

impl<'t> Task<'t> {
    /// Carries the call out as the operation's plan says.
    fn draft<'s>(&mut self, store: &'s mut Store, cursors: &Cursors) -> Draft<'s>
    where
        't: 's,
    {
        match &self.plan.behaviour {
            Behaviour::List(list) => self.list(list, store, cursors),
            Behaviour::Item { kind, selectors } => self.item(*kind, selectors, store),
            Behaviour::Names(_) => {
                self.check_arguments(&|_| false);
                Draft::Success(self.context(store))
            }
            Behaviour::Write => self.write(store),
            Behaviour::OtherWrite => self.other_write(store),
            Behaviour::OtherRead => {
                self.doubt("recorded-only", RECORDED_ONLY);
                Draft::Success(self.context(store))
            }
        }
    }

    /// Makes the whole answer a guess. Only the first cause is kept.
    fn doubt(&mut self, reason: &'static str, message: impl Into<String>) {
        self.cause
            .get_or_insert_with(|| Refusal::new(reason, message));
    }

    /// The stand-in's clock starts where the recording ended, and each write takes a second.
    fn now(&self, store: &Store) -> Timestamp {
        let end = self.knowledge.end;
        let elapsed = SignedDuration::from_secs(store.notes.writes.into());
        end.checked_add(elapsed).unwrap_or(end)
    }

    fn context<'s>(&self, store: &'s Store) -> Context<'s>
    where
        't: 's,
    {
        Context::new(self.call, store, self.now(store))
    }

    /// The recorded calls of the operation, in order.
    fn recorded_steps(&self) -> impl DoubleEndedIterator<Item = &'t Step> + use<'t> {
        let steps = &self.knowledge.steps;
        self.operation.steps.iter().map(move |&step| &steps[step])
    }

    /// Whether no answer is made up for the operation: it has no template, or is a REST call such as a login.
    fn is_recorded_only(&self) -> bool {
        let is_session =
            self.operation.verb == Verb::Session && self.operation.protocol == Protocol::Rest;
        self.plan.success.is_none() || is_session
    }

    /// The recorded call with the most similar arguments. One that worked wins, and of equals the earliest.
    fn nearest_step(&self) -> Option<&'t Step> {
        self.recorded_steps().rev().max_by_key(|step| {
            let worked = step.response.status < 400;
            (
                worked,
                similarity(&step.call.arguments, &self.call.arguments),
            )
        })
    }
}
