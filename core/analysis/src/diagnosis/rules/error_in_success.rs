//! `error-in-success`: GraphQL, JSON-RPC, tRPC, gRPC, Connect or SOAP reports an error under a 2xx.

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::RpcFailure;
use afterwire_capture::protocols;

use super::Rule;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::{Effects, Groups};
use crate::diagnosis::observed::Observed;
use crate::diagnosis::prose::{paragraph, quote};
use crate::diagnosis::server_message;

const RULE: &str = "error-in-success";

/// The names of gRPC's statuses, by their numbers.
const GRPC_STATUSES: &[&str] = &[
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
];

/// Calls by their endpoint and the code of their error.
#[derive(Default)]
pub struct ErrorInSuccess(Groups<(alloc::rc::Rc<str>, String)>);

impl Rule for ErrorInSuccess {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        if !call.row.failed || !matches!(call.status(), Some(200..300)) {
            return;
        }
        if let Some(failure) = protocols::rpc_failure(call.exchange, call.record.arena) {
            let effect = context.effect(call);
            let key = (effect.endpoint.clone(), failure.to_string());
            self.0.entry(key).or_default().add(effect);
        }
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        let mut groups = self.0.into_values();
        groups.try_for_each(|calls| case.explain(RULE, calls, &describe))
    }
}

fn describe(call: &Observed<'_>, calls: &Effects) -> Cause {
    let failure = protocols::rpc_failure(call.exchange, call.record.arena);
    let (name, message) = match &failure {
        Some(failure @ RpcFailure::Grpc(status)) => {
            let known = usize::try_from(*status)
                .ok()
                .and_then(|index| GRPC_STATUSES.get(index));
            let name = known.map_or(failure.to_string(), |name| format!("{failure} ({name})"));
            (name, call.exchange.grpc_message())
        }
        Some(failure @ RpcFailure::Connect(error)) => (failure.to_string(), error.message.clone()),
        Some(failure @ RpcFailure::Reply { message, .. }) => (failure.to_string(), message.clone()),
        None => ("error".to_owned(), None),
    };
    let status = call.status().unwrap_or_default();
    let event = paragraph([
        Some(format!(
            "{calls} failed with a {name}, under the status {status}."
        )),
        message.map(|message| format!("The server says {}.", quote(&message))),
    ]);
    let place = server_message::log_key(call)
        .map(|key| format!(" {key}"))
        .unwrap_or_default();
    let remedy = format!(
        "Look in the server's log{place}. Monitors that go by the HTTP status do not see this failure."
    );
    Cause::new(Severity::Error, event, remedy)
}
