//! JSON-RPC: `{"id": 1, "method": "book.get", "params": {…}}`, alone or in a batch.
//!
//! Envelopes that only spell the members otherwise are read too: `{"tag": 1, "method": "…", "arguments": {…}}`.
//! A call's result is the response object without the member that numbers it.

use afterwire_base::prelude::*;

use super::{
    Answered, Application, BATCH_CALLS, Call, Content, Convention, Protocol, Refusal, Request,
    Response, Served,
};
use crate::value::{Json, Name, Object, Path, Set};

/// The members that may hold a call's input.
const INPUT_MEMBERS: &[&str] = &["params", "arguments"];
/// The members that may number a call. The response repeats it.
const NUMBER_MEMBERS: &[&str] = &["id", "tag"];

// The error codes of JSON-RPC 2.0.
const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;

#[derive(Default)]
pub(super) struct Memory {
    /// The paths that took calls. Any `POST` there is meant as one.
    endpoints: Set<Name>,
}

pub(super) struct JsonRpc;

impl Convention for JsonRpc {
    fn protocol(&self) -> Protocol {
        Protocol::JsonRpc
    }

    fn recognizes(&self, request: &Request, memory: &super::Memory) -> bool {
        if &*request.method != "POST" {
            return false;
        }
        let envelopes = request.body.json().map(Json::items).unwrap_or_default();
        memory.json_rpc.endpoints.contains(&request.path)
            || (!envelopes.is_empty() && envelopes.iter().all(is_envelope))
    }

    fn operation_names(&self, request: &Request) -> Vec<String> {
        let envelopes = request.body.json().map(Json::items).unwrap_or_default();
        envelopes
            .iter()
            .filter_map(method)
            .map(str::to_owned)
            .collect()
    }

    fn observe(&self, request: &Request, _: &Response, memory: &mut super::Memory) {
        memory.json_rpc.endpoints.insert(request.path.clone());
    }

    fn read(
        &self,
        request: &Request,
        response: &Response,
        _: &super::Memory,
    ) -> Vec<(Call, Response)> {
        let Some(body) = request.body.json() else {
            return Vec::new();
        };
        let replies = response.body.json().map(Json::items).unwrap_or_default();
        let mut calls = Vec::new();
        for envelope in body.items() {
            // A batch may be answered in any order.
            let reply = match body {
                Json::List(_) => replies
                    .iter()
                    .find(|reply| number(reply) == number(envelope)),
                _ => replies.first(),
            };
            let result = match reply {
                Some(reply) => response.with_body(without_number(reply)),
                None if body.as_list().is_some() => Response {
                    body: Content::Empty,
                    ..response.clone()
                },
                None => response.clone(),
            };
            calls.extend(call(request, envelope).map(|call| (call, result)));
        }
        calls
    }

    fn serve(
        &self,
        request: &Request,
        _: &mut super::Memory,
        application: &mut dyn Application,
    ) -> Result<Served, Refusal> {
        let malformed =
            |code, message| Ok(Served::Malformed(Response::json(200, error(code, message))));
        match request.body.json() {
            None => malformed(PARSE_ERROR, "Parse error"),
            Some(Json::List(batch)) if batch.is_empty() => {
                malformed(INVALID_REQUEST, "Invalid Request")
            }
            Some(Json::List(batch)) if batch.len() > BATCH_CALLS => malformed(
                INVALID_REQUEST,
                &format!("A batch may hold at most {BATCH_CALLS} calls"),
            ),
            Some(Json::List(batch)) => {
                serve_batch(request, batch, application).map(Served::Answered)
            }
            Some(envelope) => match call(request, envelope) {
                Some(call) => serve_one(call, envelope, application).map(Served::Answered),
                None => malformed(INVALID_REQUEST, "Invalid Request"),
            },
        }
    }
}

/// Whether a value is a call, and not some thing that has a `method`, as a payment does.
fn is_envelope(value: &Json) -> bool {
    let is_of_envelope = |name: &str| {
        name == "method" || INPUT_MEMBERS.contains(&name) || NUMBER_MEMBERS.contains(&name)
    };
    let has_input = INPUT_MEMBERS.iter().any(|name| value.get(name).is_some());
    let is_bare = has_input && value.members().all(|(name, _)| is_of_envelope(name));
    method(value).is_some() && (value.get("jsonrpc").is_some() || is_bare)
}

fn method(envelope: &Json) -> Option<&str> {
    envelope.get("method")?.as_str()
}

fn number(envelope: &Json) -> Option<(&'static str, &Json)> {
    NUMBER_MEMBERS
        .iter()
        .find_map(|&name| Some((name, envelope.get(name)?)))
}

fn without_number(reply: &Json) -> Json {
    match number(reply) {
        Some((name, _)) => Path::new([name]).put(reply, None),
        None => reply.clone(),
    }
}

fn call(request: &Request, envelope: &Json) -> Option<Call> {
    let input = INPUT_MEMBERS.iter().find_map(|name| envelope.get(name));
    if input.is_some_and(|input| input.is_scalar() && !input.is_null()) {
        return None;
    }
    Some(Call::procedure(
        Protocol::JsonRpc,
        &request.path,
        method(envelope)?,
        input.cloned(),
    ))
}

fn error(code: i64, message: &str) -> Json {
    let error = Json::object([("code", code.into()), ("message", message.into())]);
    Json::object([
        ("jsonrpc", "2.0".into()),
        ("error", error),
        ("id", Json::Null),
    ])
}

fn serve_one(
    call: Call,
    envelope: &Json,
    application: &mut dyn Application,
) -> Result<Answered, Refusal> {
    let mut answered = application.call(call)?;
    let response = &mut answered.response;
    match (
        number(envelope),
        response.body.json().and_then(Json::as_object),
    ) {
        (Some((name, number)), Some(members)) => {
            let mut members = Object::clone(members);
            members.insert(name.into(), number.clone());
            response.body = Content::Json(members.into());
        }
        // A notification, which gets no reply.
        (None, Some(_)) if envelope.get("jsonrpc").is_some() => {
            response.status = 204;
            response.body = Content::Empty;
        }
        _ => {}
    }
    Ok(answered)
}

fn serve_batch(
    request: &Request,
    batch: &[Json],
    application: &mut dyn Application,
) -> Result<Answered, Refusal> {
    let mut replies = Vec::new();
    let mut doubts = Vec::new();
    for envelope in batch {
        let Some(call) = call(request, envelope) else {
            replies.push(error(INVALID_REQUEST, "Invalid Request"));
            continue;
        };
        let answered = serve_one(call, envelope, application)?;
        if let Some(reply) = answered.response.body.json() {
            let place = Path::default().then(replies.len().to_string());
            doubts.extend(answered.doubts.iter().map(|doubt| place.join(&doubt.0)));
            replies.push(reply.clone());
        }
    }
    let response = if replies.is_empty() {
        Response {
            status: 204,
            ..Response::default()
        }
    } else {
        Response::json(200, replies.into())
    };
    Ok(Answered { response, doubts })
}
