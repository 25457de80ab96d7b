//! A mitmproxy flow of any state version as an [`Exchange`].
//!
//! A flow that is not HTTP has its type for a method and its server for a URL, and no messages.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use super::assembled;
use crate::exchange::{
    Content, Datagram, DatagramKind, Exchange, Fields, Message, Side, Timings, iso_time,
    microseconds, nonempty,
};
use crate::layers::{Storage, Stored};

pub(super) fn exchange(flow: Value<'_>) -> Exchange<'_> {
    let (request, response) = (flow.get("request"), flow.get("response"));
    let server = renamed(
        flow.get("server_conn"),
        &["peername", "ip_address", "peer_address"],
    );
    let common = Exchange {
        url: assembled::url(flow).map(|url| url.text.into()),
        started: assembled::start(flow).map(|start| start.text.into()),
        is_other_protocol: true,
        server: nonempty(server.member("address").unwrap_or(server).at(0)),
        error: nonempty(flow.get("error").get("msg")),
        ..Exchange::default()
    };
    // State 0.10 has no type. It knew only HTTP.
    if let Some(kind) = flow.get("type").text().filter(|kind| kind != "http") {
        return Exchange {
            method: Some(kind.to_ascii_uppercase().into()),
            ..common
        };
    }
    Exchange {
        method: nonempty(request.get("method")),
        status: renamed(response, &["status_code", "code"])
            .as_u64()
            .filter(|&status| status > 0),
        reason: nonempty(renamed(response, &["reason", "msg"])),

        time_ms: between(
            request.get("timestamp_start"),
            response.get("timestamp_end"),
        ),
        timings: Some(Timings {
            source: flow,
            phase,
        }),
        is_other_protocol: !matches!(request, Value::Object(_)),
        request: message(flow, Side::Request),
        response: message(flow, Side::Response),
        ..common
    }
}

fn phase(flow: Value<'_>, phase: &str) -> Option<f64> {
    let moments = |side| {
        (
            flow.get(side).get("timestamp_start"),
            flow.get(side).get("timestamp_end"),
        )
    };
    let ((sending, sent), (answering, answered)) = (moments("request"), moments("response"));
    match phase {
        "send" => between(sending, sent),
        "wait" => between(sent, answering),
        "receive" => between(answering, answered),
        _ => None,
    }
}

fn message(flow: Value<'_>, side: Side) -> Option<Message<'_>> {
    let message @ Value::Object(_) = flow.get(side.name()) else {
        return None;
    };
    let common = Message::new(side, stored_body(message));
    let numbered = message.get("httpversion");
    let numbered = || {
        Some(
            format!(
                "HTTP/{}.{}",
                numbered.at(0).as_u64()?,
                numbered.at(1).as_u64()?
            )
            .into(),
        )
    };
    let version = nonempty(message.get("http_version")).or_else(numbered);
    Some(Message {
        version,
        trailers: Fields(message.get("trailers")),
        ..common
    })
}

pub(super) fn stored_body(message: Value<'_>) -> Stored<'_> {
    // Flow states 0.14 and 0.15 call it `body`.
    let name = if message.member("body").is_some() {
        &["body"]
    } else {
        &["content"]
    };
    Stored::member(message, name, Storage::Dechunked)
}

/// A member under the first of the names that it has had.
fn renamed<'a>(object: Value<'a>, names: &[&str]) -> Value<'a> {
    names
        .iter()
        .find_map(|name| object.member(name))
        .unwrap_or_default()
}

fn between(start: Value<'_>, end: Value<'_>) -> Option<f64> {
    let [start, end] = [start, end].map(|seconds| seconds.as_f64().map(microseconds));
    Some(end?.checked_sub(start?)? as f64 / 1e3).filter(|&milliseconds| milliseconds >= 0.0)
}

/// `[opcode, from_client, content, time, …]` for a WebSocket. Other flows have no opcode.
pub(super) fn datagram(message: Value<'_>) -> Datagram<'_> {
    let (kind, first) = match message.at(0) {
        Value::Bool(_) => (DatagramKind::Raw, 0),
        opcode => (DatagramKind::from_opcode(opcode.as_u64()), 1),
    };
    let time = message
        .at(first + 2)
        .as_f64()
        .and_then(iso_time)
        .map(Cow::Owned);
    Datagram {
        side: Side::of_sender(message.at(first).as_bool() == Some(true)),
        time,
        kind,
        content: Content::from_payload(message.at(first + 1)),
    }
}
