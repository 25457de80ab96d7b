//! What a run of tests found missing: each refused and estimated operation once, with what to record for it.
//!
//! It is kept over all sessions, and no reset empties it. It has no value from a query, and no segment of a path that
//! may be a token.

use core::cmp::Reverse;

use afterwire_api::value::Map;
use afterwire_api::words;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::World;
use afterwire_capture::rows::Row;
use serde::Serialize;
use serde_json::Value;

use super::journal::Entry;
use super::request::Outcome;
use super::sessions::DEFAULT_SESSION;
use crate::standin::{Answer, Description, Gap, Provenance, without_tokens};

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
    pub fn note(&mut self, world: &dyn World, session: &str, entry: &Entry, answer: &Answer) {
        let is_refused = match answer.source {
            Some(Provenance::Refused) => true,
            Some(Provenance::Estimate) => false,
            Some(Provenance::State | Provenance::Replay | Provenance::Override) | None => return,
        };
        let gap = answer.gap.clone().unwrap_or_default();
        let (operation, tool) = self.name_operation(world, entry, &gap);
        let (reason, message, advice) = if is_refused {
            explain_refusal(answer)
        } else {
            self.explain_estimate(&gap, tool)
        };
        let cause = Cause {
            reason,
            message: shortened(message),
            example: shortened(without_values(&entry.request().target)),
        };
        self.count(session, operation, is_refused, cause, advice);
    }

    /// Takes note of a client's message on a WebSocket, if no recording has it. Nothing else would tell, as it gets no reply.
    pub fn note_message(&mut self, session: &str, answer: &Answer) {
        let Some(socket) = answer.gap.as_ref().and_then(|gap| gap.endpoints.first()) else {
            return;
        };
        let path = &socket.path_template;
        let cause = Cause {
            reason: "unknown-body".to_owned(),
            message: "no recording has this message of the client".to_owned(),
            example: shortened(without_values(path)),
        };
        let operation = shortened(format!("WebSocket {}", guess_template(path)));
        let advice = "Record a visit in which the page sends such a message.";
        self.count(session, operation, true, cause, advice.to_owned());
    }

    /// Counts one call of an operation, as refused or else as estimated.
    fn count(
        &mut self,
        session: &str,
        operation: String,
        is_refused: bool,
        cause: Cause,
        advice: String,
    ) {
        if self.operations.len() == MAX_OPERATIONS && !self.operations.contains_key(&operation) {
            self.dropped += 1;
            return;
        }
        let missing = self.operations.entry(operation.clone()).or_default();
        missing.operation = operation;
        // A refusal is graver than an estimate, so its advice comes first.
        if missing.refused == 0 && (is_refused || missing.estimated == 0) {
            missing.to_record = advice;
        }
        missing.refused += u64::from(is_refused);
        missing.estimated += u64::from(!is_refused);
        let is_known = missing
            .causes
            .iter()
            .any(|known| known.message == cause.message);
        if !is_known && missing.causes.len() < MAX_LISTED {
            missing.causes.push(cause);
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
        entry: &Entry,
        gap: &'g Gap,
    ) -> (String, Option<&'g str>) {
        let request = entry.request();
        let origin = entry.recorded_origin();
        let arena = Arena::new();
        let record = request.to_record(&Outcome::default(), origin, world, &arena);
        let row = Row::of(&record);
        let name = row.call().and_then(|call| call.operation.as_deref());

        let is_of_api = origin == self.api_origin;
        let endpoints = if is_of_api { &gap.endpoints[..] } else { &[] };
        let mut label = format!("{} ", request.method);
        if !is_of_api {
            label.push_str(origin);
        }
        match endpoints.first() {
            Some(endpoint) => label.push_str(&endpoint.path_template),
            None => label.push_str(&guess_template(request.recorded_target(origin))),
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
    without_tokens(&Vec::from_iter(segments).join("/"), "")
}

/// `/books?q=sea&page=2` gives `/books?q&page`. What may be a token is left out of the rest too.
fn without_values(target: &str) -> String {
    let Some((path, query)) = target.split_once('?') else {
        return without_tokens(target, "");
    };
    let names = query.split('&').filter_map(|pair| pair.split('=').next());
    let names = Vec::from_iter(names.map(|name| without_tokens(name, "")));
    format!("{}?{}", without_tokens(path, ""), names.join("&"))
}

fn shortened(mut text: String) -> String {
    if text.len() > MAX_TEXT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        text.push('…');
    }
    text
}
