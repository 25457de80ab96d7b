//! What a run of tests found missing: each refused and estimated operation once, with what to record for it.
//!
//! It is kept over all sessions, and no reset empties it. It has no value from a query, since that may be a secret.

use core::cmp::Reverse;

use afterwire_api::value::Map;
use afterwire_api::words;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::World;
use afterwire_capture::rows::Row;
use serde::Serialize;
use serde_json::Value;

use super::request::{ClientRequest, Outcome};
use super::sessions::DEFAULT_SESSION;
use crate::standin::{Answer, Description, Gap, Provenance};

const MAX_OPERATIONS: usize = 1000;

/// How many causes and how many sessions an operation lists.
const MAX_LISTED: usize = 8;

/// How much is kept of a text that a client can make as long as it likes.
const MAX_TEXT_BYTES: usize = 1024;

/// What to record for an estimate that the request itself caused, by its reason.
const ADVICE_BY_REASON: &[(&str, &str)] = &[
    (
        "unknown-query",
        "Record this call with the same parameters, twice with different values.",
    ),
    (
        "unknown-body",
        "Record this call with such a body, and read the entity straight after it.",
    ),
    ("stale", "Record this call after the same writes."),
];

const GENERAL_ADVICE: &str = "Record this very call, as the test makes it.";

/// One operation that did not always get a sure answer.
#[derive(Default, Serialize)]
struct Missing {
    /// Such as `GET /books/{book_id}` or `POST /graphql GetBooks`.
    operation: String,
    /// How many of its calls were refused.
    refused: u64,
    /// How many got an estimate.
    estimated: u64,
    to_record: String,
    causes: Vec<Cause>,
    /// The first named sessions that it happened in.
    sessions: Vec<String>,
}

#[derive(Serialize)]
struct Cause {
    reason: String,
    message: String,
    /// The path of the first call with this cause, and the names in its query.
    example: String,
}

pub(super) struct Report {
    api_origin: String,
    /// What the coverage says to record, by the name of a tool.
    advice_by_tool: Map<String, String>,
    operations: Map<String, Missing>,
    /// How many calls were of operations past the limit.
    dropped: u64,
}

impl Report {
    pub fn new(description: &Description) -> Self {
        let mut advice_by_tool = Map::default();
        for operation in description.coverage.iter().flat_map(|all| &all.operations) {
            let Some(advice) = &operation.to_record else {
                continue;
            };
            for tool in &operation.tools {
                advice_by_tool.entry(tool.clone()).or_insert(advice.clone());
            }
        }
        Self {
            api_origin: description.origin.clone(),
            advice_by_tool,
            operations: Map::default(),
            dropped: 0,
        }
    }

    /// Takes note of an answer, if it is a refusal or an estimate.
    pub fn note(
        &mut self,
        world: &dyn World,
        session: &str,
        request: &ClientRequest,
        answer: &Answer,
    ) {
        let is_refused = match answer.source {
            Some(Provenance::Refused) => true,
            Some(Provenance::Estimate) => false,
            Some(Provenance::State | Provenance::Replay | Provenance::Override) | None => return,
        };
        let gap = answer.gap.clone().unwrap_or_default();
        let (operation, tool) = self.name_operation(world, request, &gap);
        if self.operations.len() == MAX_OPERATIONS && !self.operations.contains_key(&operation) {
            self.dropped += 1;
            return;
        }
        let (reason, message, advice) = if is_refused {
            explain_refusal(answer)
        } else {
            self.explain_estimate(&gap, tool)
        };

        let missing = self.operations.entry(operation.clone()).or_default();
        missing.operation = operation;
        // A refusal is graver than an estimate, so its advice comes first.
        if missing.refused == 0 && (is_refused || missing.estimated == 0) {
            missing.to_record = advice;
        }
        missing.refused += u64::from(is_refused);
        missing.estimated += u64::from(!is_refused);
        let message = shortened(message);
        let is_known = missing.causes.iter().any(|cause| cause.message == message);
        if !is_known && missing.causes.len() < MAX_LISTED {
            missing.causes.push(Cause {
                reason,
                message,
                example: shortened(without_query_values(&request.target)),
            });
        }
        let is_listed = missing.sessions.iter().any(|listed| listed == session);
        if session != DEFAULT_SESSION && !is_listed && missing.sessions.len() < MAX_LISTED {
            missing.sessions.push(session.to_owned());
        }
    }

    /// `{"operations": [...], "dropped": 0}`. Those with refusals are first, and the order does not depend on that of
    /// the calls.
    pub fn to_answer(&self) -> Answer {
        #[derive(Serialize)]
        struct Shown<'r> {
            operations: Vec<&'r Missing>,
            dropped: u64,
        }
        let mut operations = Vec::from_iter(self.operations.values());
        operations.sort_by_key(|&missing| (Reverse(missing.refused > 0), &missing.operation));
        let dropped = self.dropped;
        Answer::json(
            200,
            &Shown {
                operations,
                dropped,
            },
        )
    }

    /// The request's operation as `api` prints it, and its tool if it was recorded.
    fn name_operation<'g>(
        &self,
        world: &dyn World,
        request: &ClientRequest,
        gap: &'g Gap,
    ) -> (String, Option<&'g str>) {
        let arena = Arena::new();
        let record = request.to_record(&Outcome::default(), &self.api_origin, world, &arena);
        let row = Row::of(&record);
        let name = row.call().and_then(|call| call.operation.as_deref());

        let origin = request.recorded_origin(&self.api_origin);
        let is_of_api = origin == self.api_origin;
        let endpoints = if is_of_api { &gap.endpoints[..] } else { &[] };
        let mut label = format!("{} ", request.method);
        if !is_of_api {
            label.push_str(origin);
        }
        match endpoints.first() {
            Some(endpoint) => label.push_str(&endpoint.path_template),
            None => label.push_str(&guess_template(&request.target)),
        }
        if let Some(name) = name {
            label.extend([" ", name]);
        }
        let mut endpoints = endpoints.iter();
        let endpoint = endpoints
            .find(|endpoint| endpoint.operation.is_none() || endpoint.operation.as_deref() == name);
        let tool = endpoint.map(|endpoint| endpoint.tool.as_str());
        (shortened(label), tool)
    }

    /// The reason, the message and what to record.
    fn explain_estimate(&self, gap: &Gap, tool: Option<&str>) -> (String, String, String) {
        let (reason, message) = gap.cause.clone().unwrap_or_else(|| {
            let message = "the answer is that of the nearest recording";
            ("recorded-only".to_owned(), message.to_owned())
        });
        let by_reason = ADVICE_BY_REASON.iter().find(|(known, _)| *known == reason);
        let by_tool = tool.and_then(|tool| self.advice_by_tool.get(tool));
        let advice = match (by_reason, by_tool) {
            (Some((_, advice)), _) => advice,
            (None, Some(advice)) => advice.as_str(),
            (None, None) => GENERAL_ADVICE,
        };
        (reason, message, advice.to_owned())
    }
}

/// The reason, the message and what to record, as the refusal has them. A malformed call may have got its protocol's own
/// error, which has none of these.
fn explain_refusal(answer: &Answer) -> (String, String, String) {
    let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
    let text = |member: &str, otherwise: &str| {
        let text = body["error"][member].as_str();
        text.unwrap_or(otherwise).to_owned()
    };
    (
        text("reason", "malformed-body"),
        text("message", "the call got its protocol's own error"),
        text("hint", "Correct the call. If it is right, record it."),
    )
}

/// For a path that no recording has: `/orders/17/lines?page=2` gives `/orders/{id}/lines`.
fn guess_template(target: &str) -> String {
    let path = target.split('?').next().unwrap_or_default();
    let segments = path.split('/').map(|segment| {
        if words::looks_generated(segment) {
            "{id}"
        } else {
            segment
        }
    });
    Vec::from_iter(segments).join("/")
}

/// `/books?q=sea&page=2` gives `/books?q&page`.
fn without_query_values(target: &str) -> String {
    let Some((path, query)) = target.split_once('?') else {
        return target.to_owned();
    };
    let names = query.split('&').filter_map(|pair| pair.split('=').next());
    format!("{path}?{}", Vec::from_iter(names).join("&"))
}

fn shortened(mut text: String) -> String {
    if text.len() > MAX_TEXT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        text.push('…');
    }
    text
}
