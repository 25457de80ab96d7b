//! Reads a redacted mitmproxy flow of any state version as an [`Exchange`].
//!
//! This never fails: what a flow lacks is simply unknown. A flow that is not HTTP has its type for
//! a method and its server for a URL, as in `TCP tcp://host:port`, and no request or response.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use super::assembled;
use crate::exchange::{
    Content, ConversationItem, Datagram, DatagramKind, Delivery, Exchange, Fields, Message, Side,
    Timings, iso_time, microseconds, nonempty_text,
};
use crate::layers::{Storage, StoredBody};

// The names that one member has had in different state versions, the newest first.
const SERVER_ADDRESS_NAMES: &[&str] = &["peername", "ip_address", "peer_address"];
const STATUS_NAMES: &[&str] = &["status_code", "code"];
const REASON_NAMES: &[&str] = &["reason", "msg"];

pub(super) fn from_flow(flow: Value<'_>) -> Exchange<'_> {
    let any_protocol = Exchange {
        url: assembled::url(flow).map(|url| url.text.into()),
        started: assembled::start_time(flow).map(|time| time.text.into()),
        server: server_ip(flow),
        error: nonempty_text(flow.get("error").get("msg")),
        ..Exchange::default()
    };

    // State 0.10 has no type. It knew only HTTP.
    if let Some(protocol) = flow.get("type").text()
        && protocol != "http"
    {
        return Exchange {
            method: Some(protocol.to_ascii_uppercase().into()),
            is_other_protocol: true,
            ..any_protocol
        };
    }

    let request = flow.get("request");
    let response = flow.get("response");
    let status = first_member(response, STATUS_NAMES).as_u64();
    let request_start = request.get("timestamp_start");
    let response_end = response.get("timestamp_end");
    Exchange {
        method: nonempty_text(request.get("method")),
        status: status.filter(|&status| status > 0),
        reason: nonempty_text(first_member(response, REASON_NAMES)),
        time_ms: elapsed_ms(request_start, response_end),
        timings: Some(Timings {
            source: flow,
            phase: phase_ms,
        }),
        is_other_protocol: !matches!(request, Value::Object(_)),
        request: message(flow, Side::Request),
        response: message(flow, Side::Response),
        ..any_protocol
    }
}

/// The IP address that mitmproxy connected to.
fn server_ip(flow: Value<'_>) -> Option<Cow<'_, str>> {
    let address = first_member(flow.get("server_conn"), SERVER_ADDRESS_NAMES);
    let host_and_port = assembled::address_pair(address);
    nonempty_text(host_and_port.at(0))
}

/// The value under the first of `names` that `object` has, or null.
fn first_member<'a>(object: Value<'a>, names: &[&str]) -> Value<'a> {
    names
        .iter()
        .find_map(|name| object.member(name))
        .unwrap_or_default()
}

/// How long the phase with that HAR name took. Only the three that the messages' own times give are
/// known.
fn phase_ms(flow: Value<'_>, phase: &str) -> Option<f64> {
    let start_of = |message| flow.get(message).get("timestamp_start");
    let end_of = |message| flow.get(message).get("timestamp_end");
    match phase {
        "send" => elapsed_ms(start_of("request"), end_of("request")),
        "wait" => elapsed_ms(end_of("request"), start_of("response")),
        "receive" => elapsed_ms(start_of("response"), end_of("response")),
        _ => None,
    }
}

/// The time between two timestamps in seconds, if both are numbers and in that order.
fn elapsed_ms(start: Value<'_>, end: Value<'_>) -> Option<f64> {
    // Whole microseconds subtract exactly, where seconds as floats would leave rounding noise.
    let start = microseconds(start.as_f64()?);
    let end = microseconds(end.as_f64()?);
    let milliseconds = end.checked_sub(start)? as f64 / 1e3;
    (milliseconds >= 0.0).then_some(milliseconds)
}

/// The request or the response, or `None` if the flow has none.
fn message(flow: Value<'_>, side: Side) -> Option<Message<'_>> {
    let message @ Value::Object(_) = flow.get(side.name()) else {
        return None;
    };
    Some(Message {
        version: http_version(message),
        trailers: Fields(message.get("trailers")),
        ..Message::new(side, stored_body(message))
    })
}

/// As in `HTTP/1.1`. The oldest flows have `"httpversion": [1, 1]` in place of that text.
fn http_version(message: Value<'_>) -> Option<Cow<'_, str>> {
    if let Some(version) = nonempty_text(message.get("http_version")) {
        return Some(version);
    }
    let numbers = message.get("httpversion");
    let major = numbers.at(0).as_u64()?;
    let minor = numbers.at(1).as_u64()?;
    Some(format!("HTTP/{major}.{minor}").into())
}

/// A message's body, which mitmproxy stores without its chunking but still compressed.
pub(super) fn stored_body(message: Value<'_>) -> StoredBody<'_> {
    // States 0.14 and 0.15 call it `body`.
    let path = if message.member("body").is_some() {
        &["body"]
    } else {
        &["content"]
    };
    StoredBody::from_member(message, path, Storage::Dechunked)
}

/// Reads one WebSocket, TCP or UDP message.
///
/// A TCP or UDP message is the list `[from_client, content, time]`. A WebSocket message has an
/// opcode in front of those, and `dropped` and `injected` after them.
pub(super) fn conversation_item(message: Value<'_>) -> ConversationItem<'_> {
    let (kind, sender_index) = match message.at(0) {
        Value::Bool(_) => (DatagramKind::Raw, 0),
        opcode => (DatagramKind::from_opcode(opcode.as_u64()), 1),
    };
    let is_from_client = message.at(sender_index).as_bool() == Some(true);
    let payload = message.at(sender_index + 1);
    let seconds = message.at(sender_index + 2).as_f64();
    let datagram = Datagram {
        side: Side::from_is_client(is_from_client),
        time: seconds.and_then(iso_time).map(Cow::Owned),
        kind,
        content: Content::from_payload(payload),
    };
    let delivery = Delivery {
        is_dropped: message.at(sender_index + 3).as_bool() == Some(true),
        is_injected: message.at(sender_index + 4).as_bool() == Some(true),
    };
    ConversationItem::Message(datagram, delivery)
}
