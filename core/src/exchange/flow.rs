//! A mitmproxy flow of any state version as an [`Exchange`].
//!
//! A flow that is not HTTP has its type for a method and its server for a URL, and no messages.

use super::{Body, Exchange, Fields, Message, Timings, nonempty};
use crate::formats::{Format, request_url};
use crate::prelude::*;
use crate::tree::Value;

pub(super) fn exchange(flow: Value<'_>) -> Exchange<'_> {
    let (request, response) = (flow.get("request"), flow.get("response"));
    let server = renamed(flow.get("server_conn"), &["peername", "ip_address", "peer_address"]);
    let common = Exchange {
        url: request_url::assemble(Format::Mitmproxy, flow).map(|(url, _)| url.into()),
        server: nonempty(server.member("address").unwrap_or(server).at(0)),
        error: nonempty(flow.get("error").get("msg")),
        ..Exchange::default()
    };
    // State 0.10 has no type. It knew only HTTP.
    if let Some(kind) = flow.get("type").text().filter(|kind| kind != "http") {
        let started = flow
            .member("timestamp_created")
            .unwrap_or_else(|| flow.get("client_conn").get("timestamp_start"));
        return Exchange {
            method: Some(kind.to_ascii_uppercase().into()),
            started: iso_time(started),
            ..common
        };
    }
    Exchange {
        method: nonempty(request.get("method")),
        status: renamed(response, &["status_code", "code"]).as_u64().filter(|&status| status > 0),
        reason: nonempty(renamed(response, &["reason", "msg"])),
        started: iso_time(request.get("timestamp_start")),
        time_ms: between(request.get("timestamp_start"), response.get("timestamp_end")),
        timings: Timings::Flow(flow),
        request: message(request, ["/request/content", "/request/body"]),
        response: message(response, ["/response/content", "/response/body"]),
        ..common
    }
}

pub(super) fn phase(flow: Value<'_>, phase: &str) -> Option<f64> {
    let moments = |side| (flow.get(side).get("timestamp_start"), flow.get(side).get("timestamp_end"));
    let ((sending, sent), (answering, answered)) = (moments("request"), moments("response"));
    match phase {
        "send" => between(sending, sent),
        "wait" => between(sent, answering),
        "receive" => between(answering, answered),
        _ => None,
    }
}

fn message<'a>(message: Value<'a>, [content, body]: [&'static str; 2]) -> Option<Message<'a>> {
    // States 0.14 and 0.15 call it `body`.
    let (pointer, stored) =
        message.member("body").map_or((content, message.get("content")), |stored| (body, stored));
    let numbered = message.get("httpversion");
    let numbered = || Some(format!("HTTP/{}.{}", numbered.at(0).as_u64()?, numbered.at(1).as_u64()?).into());
    matches!(message, Value::Object(_)).then(|| Message {
        version: nonempty(message.get("http_version")).or_else(numbered),
        headers: Fields(message.get("headers")),
        trailers: Fields(message.get("trailers")),
        body: Body { pointer, stored, ..Body::default() },
        ..Message::default()
    })
}

/// A member under the first of the names that it has had.
fn renamed<'a>(object: Value<'a>, names: &[&str]) -> Value<'a> {
    names.iter().find_map(|name| object.member(name)).unwrap_or_default()
}

fn iso_time(seconds: Value<'_>) -> Option<Cow<'static, str>> {
    let moment = jiff::Timestamp::from_microsecond(microseconds(seconds)?).ok()?;
    Some(moment.to_string().into())
}

fn between(start: Value<'_>, end: Value<'_>) -> Option<f64> {
    Some(microseconds(end)?.checked_sub(microseconds(start)?)? as f64 / 1e3)
        .filter(|&milliseconds| milliseconds >= 0.0)
}

fn microseconds(seconds: Value<'_>) -> Option<i64> {
    seconds.as_f64().map(|seconds| (seconds * 1e6 + 0.5) as i64)
}
