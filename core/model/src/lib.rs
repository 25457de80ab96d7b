//! Learns an application's data and behaviour from its recorded calls, and answers other calls as it would.
//!
//! It knows no protocol and no application. Each stage takes plain data from those before it:
//!
//! | Stage | Gives |
//! | --- | --- |
//! | `visit` | a `Visit`: the calls in order, and their operations |
//! | `schema` | a `Schema` with the kinds of entity, and each `Observation` of an entity |
//! | `census` | a `Census` of every entity that was ever seen |
//! | `intent` | `Intents`: which calls read, and a `RecordedWrite` for what a write did to an entity |
//! | `history` | an `EntityHistory`: what was seen of an entity before and after its writes |
//! | `writes` | `Writes`: a `Recipe` for each write, and its effects on other entities |
//! | `initial` | the [`Store`] before the visit |
//! | `simulation` | a `Simulation` with the data at each step, and what the recipes do not explain |
//! | `plans`, with `query` and `template` | a `Plan` for each operation: how it finds its entities and puts its answers together |
//! | `serve` | answers, each with the places in it that are guesses |
//!
//! A value is *proved* if a rule gave it in every recording and no rival rule gives another. All else is an *estimate*.

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[macro_use]
extern crate alloc;

mod census;
mod document;
mod field;
mod history;
mod homes;
mod initial;
mod intent;
mod names;
mod plans;
mod prelude;
mod query;
mod reach;
mod report;
mod schema;
mod selector;
mod serve;
mod simulation;
mod store;
mod template;
mod values;
mod visit;
mod writes;

use afterwire_api::conventions::{Answered, Memory, Refusal, Request, Response, Served};
pub use document::{DocumentFault, DocumentNode, Nesting};
use jiff::Timestamp;
pub use reach::Reach;
pub use report::{OperationReport, Standing};
pub use store::Store;
pub use values::relative_time::relative_times;
pub use visit::{Operation, Recorded, Recorder, Route, Segment, Target};

use crate::census::Census;
use crate::intent::Intents;
use crate::plans::{Plans, Sources};
use crate::prelude::*;
use crate::query::cursors::Cursors;
use crate::schema::Schema;
use crate::serve::Session;
use crate::simulation::SimulationInput;
use crate::store::KindId;
use crate::visit::{Notations, Router, Step, Visit};
use crate::writes::{Writes, references};

/// All that was learned of an application. It never changes.
struct Knowledge {
    operations: Vec<Operation>,
    router: Router,
    notations: Notations,
    /// The recorded calls, without their bodies.
    steps: Vec<Step>,
    schema: Schema,
    writes: Writes,
    plans: Plans,
    /// The labels in which no two entities of a kind were seen to agree.
    unique: Set<(KindId, Path)>,
    initial: Store,
    citations: Vec<report::Citation>,
    /// When the recording ended.
    end: Timestamp,
}

/// An application, as far as its recordings show it.
pub struct Model {
    knowledge: Knowledge,
    memory: Memory,
    cursors: Cursors,
}

/// What a model remembers of its calls beside the store: the cursors that it gave out, and the queries that it was sent
/// to keep. Each session has its own.
#[derive(Clone)]
pub struct ClientMemory {
    cursors: Cursors,
    persisted_documents: Map<Name, Name>,
}

/// What a model makes of a request.
pub struct Outcome {
    /// The answer, or why there is none.
    pub answer: Result<Verdict, Refusal>,
    /// What the request may have changed. `None` if it only reads.
    pub changes: Option<Reach>,
    /// The ordinal of the recorded call that is most like it, where only recordings answer its operation.
    pub nearest: Option<u64>,
}

/// An answer, and how far it can be trusted.
pub enum Verdict {
    /// The recordings bear all of it out.
    Sure {
        /// The answer.
        response: Response,
        /// Whether it has a value that is drawn anew for each call, such as the id of the request.
        has_made_up_values: bool,
    },
    /// Some of it is a guess.
    Estimate {
        /// The answer.
        response: Response,
        /// The places in its body that are guesses. The root stands for all of it.
        doubts: Vec<Path>,
        /// Why the first of them is a guess.
        cause: Refusal,
    },
    /// The request breaks its protocol's rules, and this is the protocol's error.
    Malformed(Response),
}

impl Model {
    /// Learns an application from its recorded exchanges.
    ///
    /// `is_in_order` says that the exchanges were added in the order of their requests, whatever their times say.
    pub fn learn(recorder: Recorder, is_in_order: bool) -> Self {
        let visit = recorder.finish(is_in_order);
        let (mut schema, observations) = Schema::learn(&visit);
        let census = Census::take(&visit, &schema, &observations);
        // Intents need the fields behind links, and the other references need the intents.
        schema.list_fields(&census.store, &references::links(&schema));
        let intents = Intents::learn(&visit, &schema, &census);
        let references = references::find(&schema, &census.store, &intents);
        schema.list_fields(&census.store, &references);

        let histories = history::histories(&visit, &schema, &census, &intents);
        let mut initial = initial::preexisting(&visit, &schema, &census, &intents, &histories);
        let effects =
            writes::relations::learn(&visit, &schema, &census, &initial, &histories, references);
        let mut writes = writes::learn(
            &visit, &schema, &census, &initial, &intents, &histories, effects,
        );
        initial::doubt_overwritten(&mut initial, &writes, &histories);
        let completed = initial::complete(&mut initial, &visit, &schema, &census, &writes);
        for twin in &writes.effects.twins {
            twin.complete(&mut initial, &schema, &census, &intents);
        }

        let input = SimulationInput {
            visit: &visit,
            schema: &schema,
            census: &census,
            intents: &intents,
            writes: &writes,
            initial: &initial,
            completed: &completed,
        };
        let (simulation, findings) = simulation::simulate(&input, &histories);
        findings.apply(&visit, &mut schema, &mut writes, &mut initial);
        initial::doubt_unsettled(&mut initial, &visit, &schema, &census, &writes);
        initial::doubt_unseen_deleted(&mut initial, &histories);
        let mut plans = Plans::learn(Sources {
            visit: &visit,
            schema: &schema,
            census: &census,
            intents: &intents,
            writes: &writes,
            simulation: &simulation,
            omits_first_page: plans::omits_first_page(&visit),
        });

        let unique = census.unique_labels(&schema);
        let citations = report::citations(&visit, &observations);
        let Visit {
            mut steps,
            operations,
            router,
            notations,
            memory,
            end,
        } = visit;
        for step in &mut steps {
            step.response.body = Default::default();
        }
        let cursors = core::mem::take(&mut plans.cursors);
        Self {
            knowledge: Knowledge {
                operations,
                router,
                notations,
                steps,
                schema,
                writes,
                plans,
                unique,
                initial,
                citations,
                end,
            },
            memory,
            cursors,
        }
    }

    /// The data before the visit.
    pub fn initial(&self) -> &Store {
        &self.knowledge.initial
    }

    /// A copy of what it remembers of its calls.
    pub fn client_memory(&self) -> ClientMemory {
        ClientMemory {
            cursors: self.cursors.clone(),
            persisted_documents: self.memory.persisted_documents().clone(),
        }
    }

    /// Goes on with `other`, and leaves what it remembered there.
    pub fn swap_client_memory(&mut self, other: &mut ClientMemory) {
        core::mem::swap(&mut self.cursors, &mut other.cursors);
        self.memory
            .swap_persisted_documents(&mut other.persisted_documents);
    }

    /// Answers a request, and makes its changes to `store`. The caller keeps or undoes those.
    pub fn serve(&mut self, request: &Request, store: &mut Store) -> Outcome {
        let mut session = Session {
            knowledge: &self.knowledge,
            store,
            cursors: &mut self.cursors,
            cause: None,
            has_made_up_values: false,
            changes: None,
            nearest: None,
        };
        let served = self.memory.serve(request, &mut session);
        let answer = served.map(|served| verdict(served, &mut session));
        let mut changes = session.changes;
        // A mutation may be refused before any of its calls is made.
        if changes.is_none() && answer.is_err() && is_mutation(request) {
            let names = self.memory.operation_names(request);
            changes = Some(self.knowledge.reach_by_names(&names));
        }
        Outcome {
            answer,
            changes,
            nearest: session.nearest,
        }
    }
}

/// How far an answer can be trusted, given what the session noted while it made it.
fn verdict(served: Served, session: &mut Session<'_>) -> Verdict {
    let Answered { response, doubts } = match served {
        Served::Malformed(response) => return Verdict::Malformed(response),
        Served::Answered(answered) => answered,
    };
    if doubts.is_empty() {
        return Verdict::Sure {
            response,
            has_made_up_values: session.has_made_up_values,
        };
    }
    let cause = session.cause.take().unwrap_or_else(|| {
        Refusal::new(
            "unknown-data",
            "no recording shows a field that is asked for",
        )
    });
    Verdict::Estimate {
        response,
        doubts,
        cause,
    }
}

/// Whether a request's body has a GraphQL document that starts with a mutation.
fn is_mutation(request: &Request) -> bool {
    let body = request.body.json();
    let document = body.and_then(|body| body.get("query")?.as_str());
    document.is_some_and(|document| document.trim_start().starts_with("mutation"))
}
