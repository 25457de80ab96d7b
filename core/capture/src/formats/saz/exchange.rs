//! Reads a redacted Fiddler session as an [`Exchange`].
//!
//! This never fails: what a session lacks is simply unknown. The times and the server come from the
//! session's metadata, whose XML looks like this:
//!
//! ```xml
//! <Session BitFlags="1">
//!   <SessionTimers ClientBeginRequest="2024-01-31T12:00:00.5+01:00" DNSTime="12"/>
//!   <SessionFlags><SessionFlag N="x-hostip" V="192.0.2.1"/></SessionFlags>
//! </Session>
//! ```

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use jiff::Timestamp;

use crate::exchange::{
    Content, Datagram, DatagramKind, Exchange, Gap, Message, Side, Timings, nonempty_text,
};
use crate::layers::fields::host_header;
use crate::layers::{Storage, StoredBody, websocket};

/// The timers that can say when a session started, the better one first.
const START_TIMERS: [&str; 2] = ["ClientBeginRequest", "FiddlerBeginRequest"];

// Bits of a session's `BitFlags`.
const HTTPS_FLAG: u64 = 1;
const RESPONSE_BODY_DROPPED_FLAG: u64 = 0x2_0000;
const REQUEST_BODY_DROPPED_FLAG: u64 = 0x10_0000;

pub(super) fn from_session(session: Value<'_>) -> Exchange<'_> {
    let request = session.get("request");
    let response = session.get("response");
    let timers = child_element(session.get("metadata"), "SessionTimers").get("attributes");
    let start_timer = START_TIMERS
        .into_iter()
        .find(|name| timestamp(timers, name).is_some());
    let aborted_state = session_flag(session, "x-aborted-when");
    Exchange {
        method: nonempty_text(request.get("method")),
        url: url(session).map(Cow::Owned),
        status: response.get("status").as_u64().filter(|&status| status > 0),
        reason: nonempty_text(response.get("reason")),
        started: start_timer.and_then(|name| timers.get(name).text()),
        time_ms: start_timer.and_then(|name| total_ms(timers, name)),
        timings: Some(Timings {
            source: timers,
            phase: phase_ms,
        }),
        is_other_protocol: false,
        unread: Value::Null,
        server: session_flag(session, "x-hostip"),
        error: aborted_state.map(|state| format!("aborted while {state}").into()),
        request: message(session, Side::Request),
        response: message(session, Side::Response),
    }
}

/// The request or the response, or `None` if the session has none.
fn message(session: Value<'_>, side: Side) -> Option<Message<'_>> {
    let message @ Value::Object(_) = session.get(side.name()) else {
        return None;
    };
    let mut message = Message {
        version: nonempty_text(message.get("http_version")),
        ..Message::new(side, stored_body(message))
    };
    // Fiddler can be set to forget a body once it has passed it on.
    let dropped_flag = match side {
        Side::Request => REQUEST_BODY_DROPPED_FLAG,
        Side::Response => RESPONSE_BODY_DROPPED_FLAG,
    };
    if message.body.byte_count() == Some(0) && has_flag(session, dropped_flag) {
        message.body.known_gap = Some(Gap::NotRecorded);
    }
    Some(message)
}

/// A message's body, which Fiddler stores as it was sent: still chunked and compressed.
pub(super) fn stored_body(message: Value<'_>) -> StoredBody<'_> {
    StoredBody::from_member(message, &["body"], Storage::AsSent)
}

/// The URL of the request.
///
/// Fiddler's request line has an absolute URL, or `host:port` for a tunnel, and that is given as it
/// is. Other writers may store only the path, which is then joined to the `Host` header.
pub(super) fn url(session: Value<'_>) -> Option<String> {
    let request = session.get("request");
    let target = request.get("target").text()?;
    if target.starts_with('/')
        && let Some(host) = host_header(request)
    {
        let scheme = if has_flag(session, HTTPS_FLAG) {
            "https"
        } else {
            "http"
        };
        return Some(format!("{scheme}://{host}{target}"));
    }
    Some(target.into_owned())
}

fn has_flag(session: Value<'_>, flag: u64) -> bool {
    let attributes = session.get("metadata").get("attributes");
    let Some(hexadecimal) = attributes.get("BitFlags").text() else {
        return false;
    };
    u64::from_str_radix(&hexadecimal, 16).is_ok_and(|flags| flags & flag != 0)
}

/// The first child element of that name in an XML node, or null.
fn child_element<'a>(node: Value<'a>, name: &str) -> Value<'a> {
    let children = node.get("children").items();
    let child = children
        .iter()
        .find(|child| child.get("name").is_text(name));
    child.copied().unwrap_or_default()
}

/// The value in the first `<SessionFlag N="name" V="value"/>` of that name, unless it is empty.
fn session_flag<'a>(session: Value<'a>, name: &str) -> Option<Cow<'a, str>> {
    let flags = child_element(session.get("metadata"), "SessionFlags");
    for flag in flags.get("children").items() {
        let attributes = flag.get("attributes");
        if attributes.get("N").is_text(name) {
            return nonempty_text(attributes.get("V"));
        }
    }
    None
}

/// The time from `start_timer` until the client had the response or, failing that, until the server
/// had sent it.
fn total_ms(timers: Value<'_>, start_timer: &str) -> Option<f64> {
    elapsed_ms(timers, start_timer, "ClientDoneResponse")
        .or_else(|| elapsed_ms(timers, start_timer, "ServerDoneResponse"))
}

/// How long the phase with that HAR name took.
fn phase_ms(timers: Value<'_>, phase: &str) -> Option<f64> {
    match phase {
        "dns" => duration_ms(timers, "DNSTime"),
        // HAR counts the TLS handshake as a part of connecting.
        "connect" => {
            let tcp = duration_ms(timers, "TCPConnectTime")?;
            let tls = duration_ms(timers, "HTTPSHandshakeTime").unwrap_or(0.0);
            Some(tcp + tls)
        }
        "ssl" => duration_ms(timers, "HTTPSHandshakeTime"),
        "send" => elapsed_ms(timers, "FiddlerBeginRequest", "ServerGotRequest"),
        "wait" => elapsed_ms(timers, "ServerGotRequest", "ServerBeginResponse"),
        "receive" => elapsed_ms(timers, "ServerBeginResponse", "ServerDoneResponse"),
        _ => None,
    }
}

/// Reads a timer that holds a duration. One for a step that did not take place reads `0`.
fn duration_ms(timers: Value<'_>, name: &str) -> Option<f64> {
    let milliseconds: f64 = timers.get(name).text()?.parse().ok()?;
    (milliseconds > 0.0 && milliseconds.is_finite()).then_some(milliseconds)
}

/// Reads a timer that holds a point in time. One that was never set reads `0001-01-01T00:00:00`.
fn timestamp(timers: Value<'_>, name: &str) -> Option<Timestamp> {
    let time: Timestamp = timers.get(name).text()?.parse().ok()?;
    (time > Timestamp::UNIX_EPOCH).then_some(time)
}

/// The time between two timers, if both are set and in that order.
fn elapsed_ms(timers: Value<'_>, start_timer: &str, end_timer: &str) -> Option<f64> {
    let end = timestamp(timers, end_timer)?;
    let start = timestamp(timers, start_timer)?;
    let milliseconds = end.duration_since(start).as_micros() as f64 / 1e3;
    (milliseconds >= 0.0).then_some(milliseconds)
}

/// Converts one message of Fiddler's WebSocket log.
pub(super) fn websocket_message(message: websocket::Message<'_>) -> Datagram<'_> {
    Datagram {
        side: Side::from_is_client(message.is_from_client),
        time: message.time.map(Cow::Borrowed),
        kind: DatagramKind::from_opcode(Some(message.opcode.into())),
        content: Content::Bytes(message.payload.into()),
    }
}
