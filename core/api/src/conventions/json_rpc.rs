//! JSON-RPC: `{"id": 1, "method": "book.get", "params": {…}}`, alone or in a batch.
//!
//! Envelopes that only spell the members otherwise are read too: `{"tag": 1, "method": "…", "arguments": {…}}`.
//! A call's result is the response object without the member that numbers it.

use afterwire_base::prelude::*;
use afterwire_capture::protocols::json_rpc::{INPUT_MEMBERS, NUMBER_MEMBERS, is_json_rpc, method};

use super::{
    Answered, Application, BATCH_CALLS, Call, Content, Convention, Protocol, Refusal, Request,
    Response, Served,
};
use crate::value::{Json, Map, Name, Object, Path, Set};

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
        let is_to_endpoint =
            &*request.method == "POST" && memory.json_rpc.endpoints.contains(&request.path);
        is_to_endpoint || is_json_rpc(request)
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
        // A batch may be answered in any order.
        let key = |value| number(value).map(|(_, number)| number.serialize());
        let by_number: Map<_, _> = replies
            .iter()
            .rev()
            .map(|reply| (key(reply), reply))
            .collect();
        let mut calls = Vec::new();
        for envelope in body.items() {
            let reply = match body {
                Json::List(_) => by_number.get(&key(envelope)).copied(),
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
