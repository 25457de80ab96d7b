//! Why a request is not answered, and the answer that says so.

use afterwire_api::conventions;
use afterwire_api::value::{Json, Path};
use afterwire_base::prelude::*;
use serde_json::{Value, json};

use super::browser::credentials;
use super::message::{Answer, Incoming, Provenance};
use super::recordings::{Recording, Recordings, Scope};
use super::request_line::RequestLine;

/// The reason for a body that no application of this kind would take.
pub const MALFORMED: &str = "malformed-body";

#[derive(Debug, Clone, PartialEq)]
pub struct Refusal {
    /// A word for programs, such as `unknown-route`.
    pub reason: &'static str,
    pub message: String,
    /// The place in the request's body, if the cause is there.
    pub pointer: Option<Path>,
    /// What to do about it, where that is not the usual for its reason.
    pub hint: Option<&'static str>,
}

impl Refusal {
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        conventions::Refusal::new(reason, message).into()
    }

    /// The 501 or 400 that the request with this line gets.
    pub fn to_answer(&self, line: &RequestLine, recordings: &Recordings) -> Answer {
        let nearest = recordings.nearest(line);
        let error = json!({
            "reason": self.reason,
            "message": self.message,
            "pointer": self.pointer,
            "nearest": nearest.map(|recording| describe(recording, line, recordings.scope)),
            "hint": self.hint.unwrap_or(usual_hint(self.reason)),
        });
        refused(if self.reason == MALFORMED { 400 } else { 501 }, &error)
    }
}

impl From<conventions::Refusal> for Refusal {
    fn from(refusal: conventions::Refusal) -> Self {
        Self {
            reason: refusal.reason,
            message: refusal.message,
            pointer: refusal.pointer,
            hint: None,
        }
    }
}

/// The answer to a body that says that it is JSON, and is not.
pub fn malformed_json(incoming: &Incoming) -> Option<Answer> {
    let content_type = incoming.content_type.as_deref()?;
    if !content_type.contains("json") || incoming.body.is_empty() {
        return None;
    }
    let fault = serde_json::from_slice::<Json>(&incoming.body).err()?;
    let error = json!({
        "reason": MALFORMED,
        "pointer": "",
        "message": format!("the body is not JSON: {fault}"),
        "hint": "Correct it there.",
    });
    Some(refused(400, &error))
}

fn refused(status: u16, error: &Value) -> Answer {
    Answer {
        source: Some(Provenance::Refused),
        ..Answer::json(status, &json!({"error": error}))
    }
}

/// Leaves out what may be a secret: the values in the query, and a token in the path that the client did not send.
fn describe(recording: &Recording, requested: &RequestLine, scope: Scope) -> Value {
    let recorded = &recording.line;
    let path = match scope {
        Scope::Browser => credentials::without_tokens(&recorded.path, &requested.path),
        Scope::FirstRelease => recorded.path.to_string(),
    };
    json!({
        "ordinal": recording.ordinal,
        "method": recorded.method,
        "path": path,
        "query_names": Vec::from_iter(recorded.query.iter().map(|pair| &pair.name)),
    })
}

fn usual_hint(reason: &str) -> &'static str {
    match reason {
        "stale" => "Reset the stand-in, or record this request after the same writes.",
        MALFORMED => "Send a JSON object, wrapped as in the nearest recording.",
        "state-full" => "Reset the stand-in, or delete some entities.",
        "not-recorded" => {
            "Record it again with the browser's cache off, and save the capture with its content."
        }
        "unknown-query" => {
            "Record this endpoint with that parameter, twice with different values, before the first write."
        }
        "unknown-body" => {
            "Record this call with such a body, and read the entity straight after it."
        }
        _ => "Record this request, before the first write if it reads.",
    }
}
