//! `error-in-success`: GraphQL, JSON-RPC, tRPC, gRPC, Connect or SOAP reports an error under a 2xx.

use alloc::collections::BTreeMap;

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::RpcFailure;
use afterwire_capture::protocols;

use super::Rule;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::complaints::Complaints;
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::Effects;
use crate::diagnosis::observed::Observed;
use crate::diagnosis::prose::{paragraph, server_says};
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

/// How Apollo Server asks for the text of a query that it does not know by its hash yet.
const UNKNOWN_HASH: &str = "PersistedQueryNotFound";

/// Calls by their host and the code of their error.
#[derive(Default)]
pub struct ErrorInSuccess(BTreeMap<(String, String), Complaints>);

impl Rule for ErrorInSuccess {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        if !call.row.failed || !matches!(call.status(), Some(200..300)) {
            return;
        }
        if let Some((name, message)) = error_of(call) {
            let complaints = self.0.entry((call.origin.authority(), name)).or_default();
            complaints.add(context.effect(call), message.as_deref());
        }
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        let context = case.context;
        for calls in self.0.into_values().flat_map(Complaints::into_causes) {
            case.explain(RULE, calls, &|call, calls| describe(call, calls, context))?;
        }
        Ok(())
    }
}

/// What the error is called, as in `gRPC status 5 (NOT_FOUND)`, and the server's own words.
fn error_of(call: &Observed<'_>) -> Option<(String, Option<String>)> {
    let failure = protocols::rpc_failure(call.exchange, call.record.arena)?;
    let name = failure.to_string();
    Some(match failure {
        RpcFailure::Grpc(status) => {
            let known = usize::try_from(status)
                .ok()
                .and_then(|index| GRPC_STATUSES.get(index));
            let in_words = known.map(|word| format!(" ({word})")).unwrap_or_default();
            (name + &in_words, call.exchange.grpc_message())
        }
        RpcFailure::Connect(error) => (name, error.message),
        RpcFailure::Reply { message, .. } => (name, message),
    })
}

fn describe(call: &Observed<'_>, calls: &Effects, context: &Context) -> Cause {
    let (name, message) = error_of(call).unwrap_or_default();
    if message.as_deref() == Some(UNKNOWN_HASH) && context.have_recovered(calls) {
        let event = format!("{calls} sent the hash of a query that the server did not know yet.");
        return Cause::new(Severity::Info, event, "Nothing needs doing.")
            .because("The client then sent the query itself, as it should.");
    }
    let status = call.status().unwrap_or_default();
    let event = paragraph([
        Some(format!(
            "{calls} failed with a {name}, under the status {status}."
        )),
        message.as_deref().map(server_says),
    ]);
    let place = server_message::log_place(call);
    let remedy = format!(
        "Look in the server's log{place}. Monitors that go by the HTTP status do not see this failure."
    );
    Cause::new(Severity::Error, event, remedy)
}
