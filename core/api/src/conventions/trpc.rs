//! tRPC: `GET /trpc/book.list?input=…` is a query, and `POST /trpc/book.create` a mutation.
//!
//! With `?batch=1` the last segment has several names between commas, the input is `{"0": …, "1": …}`, and the response is
//! an array. With the superjson transformer each input and result is `{"json": …, "meta": …}`; calls have only the `json`.

use afterwire_base::prelude::*;
use afterwire_capture::protocols::trpc::{could_be_call, is_batch, is_trpc, split_path};

use super::{
    Answered, Application, BATCH_CALLS, Call, Convention, Nature, Protocol, Refusal, Request,
    Response, Served,
};
use crate::value::{Json, Map, Name, Object, Path, Set};

/// The status of a batch whose calls have different ones.
const MULTI_STATUS: u16 = 207;

#[derive(Default)]
pub(super) struct Memory {
    /// The paths under which procedures are.
    endpoints: Set<String>,
    uses_superjson: bool,
    /// What superjson said of the members of each name: `["Date"]` for `createdAt`.
    annotations: Map<Name, Json>,
    /// The version that superjson put beside them, if it did.
    meta_version: Option<Json>,
}

pub(super) struct Trpc;

impl Convention for Trpc {
    fn protocol(&self) -> Protocol {
        Protocol::Trpc
    }

    fn recognizes(&self, request: &Request, memory: &super::Memory) -> bool {
        let (endpoint, _) = split_path(request);
        is_trpc(request) || could_be_call(request) && memory.trpc.endpoints.contains(endpoint)
    }

    fn observe(&self, request: &Request, response: &Response, memory: &mut super::Memory) {
        let memory = &mut memory.trpc;
        let replies = response.body.json().map(Json::items).unwrap_or_default();
        for data in replies
            .iter()
            .filter_map(|reply| reply.get("result")?.get("data"))
        {
            memory.endpoints.insert(split_path(request).0.to_owned());
            memory.uses_superjson |= is_superjson(data);
            let Some(meta) = data.get("meta").filter(|_| is_superjson(data)) else {
                continue;
            };
            memory.meta_version = meta.get("v").cloned();
            for (dotted_path, annotation) in meta.get("values").into_iter().flat_map(Json::members)
            {
                let name = dotted_path.rsplit('.').next().unwrap_or_default();
                memory.annotations.insert(name.into(), annotation.clone());
            }
        }
    }

    fn read(
        &self,
        request: &Request,
        response: &Response,
        _: &super::Memory,
    ) -> Vec<(Call, Response)> {
        let calls = calls(request).unwrap_or_default();
        let replies = response.body.json().map(Json::items).unwrap_or_default();
        let results = replies.iter().map(|reply| {
            let reply = map_payload(reply, &unwrapped);
            let stated_status = Path::new(["error", "data", "httpStatus"])
                .get(&reply)
                .and_then(Json::as_i64);
            let status = match stated_status {
                Some(status) => status as u16,
                None if response.status == MULTI_STATUS => 200,
                None => response.status,
            };
            Response {
                status,
                ..response.with_body(reply)
            }
        });
        calls.into_iter().zip(results).collect()
    }

    fn serve(
        &self,
        request: &Request,
        memory: &mut super::Memory,
        application: &mut dyn Application,
    ) -> Result<Served, Refusal> {
        let memory = &memory.trpc;
        let wrap = |reply: &Json| map_payload(reply, &|payload| memory.wrapped(payload));
        let calls = match calls(request) {
            Ok(calls) => calls,
            Err(message) => {
                return Ok(Served::Malformed(Response::json(
                    400,
                    wrap(&bad_request(&message)),
                )));
            }
        };
        let mut statuses = Set::default();
        let mut replies = Vec::new();
        let mut doubts = Vec::new();
        for call in calls {
            let answered = application.call(call)?;
            let place = Path(Vec::from_iter(
                is_batch(request).then(|| replies.len().to_string().into()),
            ));
            doubts.extend(
                answered
                    .doubts
                    .iter()
                    .map(|doubt| place.join(&memory.wrapped_path(doubt).0)),
            );
            statuses.insert(answered.response.status);
            replies.push(wrap(&answered.response.body.value().unwrap_or_default()));
        }
        let status = if statuses.len() == 1 {
            statuses[0]
        } else {
            MULTI_STATUS
        };
        let body = if is_batch(request) {
            replies.into()
        } else {
            replies.remove(0)
        };
        let response = Response::json(status, body);
        Ok(Served::Answered(Answered { response, doubts }))
    }
}

impl Memory {
    /// A result as the application's transformer writes it.
    fn wrapped(&self, payload: &Json) -> Json {
        if !self.uses_superjson {
            return payload.clone();
        }
        let mut values = Object::default();
        self.annotate(payload, &Path::default(), &mut values);
        if values.is_empty() {
            return Json::object([("json", payload.clone())]);
        }
        let version = self.meta_version.clone().map(|version| ("v", version));
        let meta = Json::object([("values", values.into())].into_iter().chain(version));
        Json::object([("json", payload.clone()), ("meta", meta)])
    }

    fn annotate(&self, value: &Json, path: &Path, values: &mut Object) {
        if let Some(annotation) = self.annotations.get(path.last()) {
            // superjson writes `undefined` as null, and a date that is null needs no note.
            let is_undefined = annotation.items() == ["undefined".into()];
            if value.is_null() == is_undefined {
                values.insert(path.dotted().into(), annotation.clone());
            }
        }
        for (name, member) in value.members() {
            self.annotate(member, &path.then(name.clone()), values);
        }
        for (index, item) in value.as_list().unwrap_or_default().iter().enumerate() {
            self.annotate(item, &path.then(index.to_string()), values);
        }
    }

    /// Where a place in a call's result is once that is wrapped.
    fn wrapped_path(&self, path: &Path) -> Path {
        let mut path = path.clone();
        if self.uses_superjson && path.starts_with(&Path::new(["result", "data"])) {
            path.0.insert(2, "json".into());
        }
        path
    }
}

fn is_superjson(value: &Json) -> bool {
    value.get("json").is_some()
        && value
            .members()
            .all(|(name, _)| matches!(&**name, "json" | "meta"))
}

fn unwrapped(value: &Json) -> Json {
    let inner = value.get("json").filter(|_| is_superjson(value));
    inner.unwrap_or(value).clone()
}

/// A reply with its data or its error changed.
fn map_payload(reply: &Json, change: &dyn Fn(&Json) -> Json) -> Json {
    let mut reply = reply.clone();
    for path in [Path::new(["result", "data"]), Path::new(["error"])] {
        reply = path.put(&reply, path.get(&reply).map(change));
    }
    reply
}

/// The calls of a request, or what is wrong with it.
fn calls(request: &Request) -> Result<Vec<Call>, String> {
    let (endpoint, names) = split_path(request);
    let is_query = &*request.method == "GET";
    let input = match (is_query, request.parameter("input")) {
        (true, Some(text)) => Some(Json::parse(text).ok_or("The input is not JSON")?),
        (true, None) => None,
        (false, _) if request.body == super::Content::Empty => None,
        (false, _) => Some(request.body.json().ok_or("The body is not JSON")?.clone()),
    };
    let names: Vec<&str> = if is_batch(request) {
        names.split(',').collect()
    } else {
        vec![&names]
    };
    if names.len() > BATCH_CALLS {
        return Err(format!("A batch may hold at most {BATCH_CALLS} calls"));
    }
    let calls = names.into_iter().enumerate().map(|(index, name)| {
        let input = match &input {
            Some(inputs) if is_batch(request) => inputs.get(&index.to_string()),
            input => input.as_ref(),
        };
        let input = input.map(unwrapped).filter(|input| !input.is_null());
        Call {
            nature: if is_query {
                Nature::Read
            } else {
                Nature::Unknown
            },
            ..Call::procedure(Protocol::Trpc, endpoint, name, input)
        }
    });
    Ok(calls.collect())
}

fn bad_request(message: &str) -> Json {
    let data = Json::object([("code", "BAD_REQUEST".into()), ("httpStatus", 400.into())]);
    let error = Json::object([
        ("message", message.into()),
        ("code", (-32600).into()),
        ("data", data),
    ]);
    Json::object([("error", error)])
}
