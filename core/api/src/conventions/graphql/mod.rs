//! GraphQL over HTTP.
//!
//! ```text
//! request ─ envelope ─▶ document ─ resolve ─▶ fields ─┬─ split ─▶ recorded calls
//!                                                     └─ execute ─▶ response
//! ```
//!
//! Each root field is a call, named like `Query.books`. So is each nested field that takes arguments or is a connection,
//! named like `Author.books`, with its object's identity as the argument [`PARENT`](super::PARENT). A call's result is
//! `{"data": …}` with the field's value, in which members have their fields' names and no aliases.

pub mod document;
mod execute;
mod memory;
mod recover;
pub mod resolve;
mod split;
#[cfg(feature = "std")]
mod syntax;

use afterwire_base::prelude::*;
pub use afterwire_capture::protocols::envelope;
pub(super) use memory::Memory;

use self::document::Problem;
use self::envelope::Envelope;
use super::{
    Answered, Application, BATCH_CALLS, Call, Convention, Protocol, Refusal, Request, Response,
    Served,
};
use crate::value::{Json, Path};

pub(super) struct GraphQl;

impl Convention for GraphQl {
    fn protocol(&self) -> Protocol {
        Protocol::GraphQl
    }

    fn recognizes(&self, request: &Request, memory: &super::Memory) -> bool {
        let has_document = request.parameter("query").is_some() || &*request.method == "POST";
        // Without the parser, which needs the standard library, a document is text like any other.
        cfg!(feature = "std")
            && (envelope::is_graphql(request)
                || has_document && memory.graphql.is_endpoint(&request.path))
    }

    fn observe(&self, request: &Request, response: &Response, memory: &mut super::Memory) {
        let replies = response.body.json().map(Json::items).unwrap_or_default();
        for (envelope, reply) in Envelope::all_of(request).iter().zip(replies) {
            memory.graphql.observe(&request.path, envelope, reply);
        }
    }

    fn read(
        &self,
        request: &Request,
        response: &Response,
        memory: &super::Memory,
    ) -> Vec<(Call, Response)> {
        let replies = response.body.json().map(Json::items).unwrap_or_default();
        let mut calls = Vec::new();
        for (envelope, reply) in Envelope::all_of(request).iter().zip(replies) {
            if let Ok(operation) = memory.graphql.resolve(envelope) {
                calls.extend(split::calls(
                    &request.path,
                    &operation,
                    &response.with_body(reply.clone()),
                    &memory.graphql,
                ));
            }
        }
        calls
    }

    fn serve(
        &self,
        request: &Request,
        memory: &mut super::Memory,
        application: &mut dyn Application,
    ) -> Result<Served, Refusal> {
        let memory = &mut memory.graphql;
        // All are checked before any is run, so that a malformed request changes nothing.
        let operations = match resolve_all(request, memory) {
            Ok(operations) => operations,
            Err(problem) => return Ok(Served::Malformed(problem.response())),
        };
        let mut answers = Vec::new();
        for operation in &operations {
            answers.push(execute::execute(
                &request.path,
                operation,
                memory,
                application,
            )?);
        }
        let is_batch = request
            .body
            .json()
            .is_some_and(|body| body.as_list().is_some());
        Ok(Served::Answered(if is_batch {
            joined(&answers)
        } else {
            answers.remove(0)
        }))
    }
}

fn resolve_all(request: &Request, memory: &mut Memory) -> Result<Vec<resolve::Operation>, Problem> {
    let envelopes = Envelope::all_of(request);
    if envelopes.is_empty() {
        return Err(Problem::new("Must provide query string."));
    }
    if envelopes.len() > BATCH_CALLS {
        return Err(Problem::new(format!(
            "A batch may hold at most {BATCH_CALLS} operations."
        )));
    }
    let mut operations = Vec::new();
    for envelope in &envelopes {
        memory.persist(envelope);
        let operation = memory.resolve(envelope)?;
        if &*request.method == "GET" && operation.kind != document::Kind::Query {
            return Err(Problem {
                status: 405,
                ..Problem::new("Can only perform a query operation from a GET request.")
            });
        }
        operations.push(operation);
    }
    Ok(operations)
}

/// The response to a batch.
fn joined(answers: &[Answered]) -> Answered {
    let mut doubts = Vec::new();
    for (index, answer) in answers.iter().enumerate() {
        let place = Path::default().then(index.to_string());
        doubts.extend(answer.doubts.iter().map(|doubt| place.join(&doubt.0)));
    }
    let replies = answers
        .iter()
        .map(|answer| answer.response.body.value().unwrap_or_default());
    Answered {
        response: Response::json(200, replies.collect()),
        doubts,
    }
}
