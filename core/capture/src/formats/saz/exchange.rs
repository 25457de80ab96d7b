//! A Fiddler session as an [`Exchange`].

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use jiff::Timestamp;

use crate::exchange::{
    Content, Datagram, DatagramKind, Exchange, Message, Side, Timings, nonempty,
};
use crate::layers::fields::host_header;
use crate::layers::{Storage, Stored, websocket};

pub(super) fn exchange(session: Value<'_>) -> Exchange<'_> {
    let (request, response) = (session.get("request"), session.get("response"));
    let timers = child(session.get("metadata"), "SessionTimers").get("attributes");
    let started = ["ClientBeginRequest", "FiddlerBeginRequest"]
        .into_iter()
        .find(|name| moment(timers, name).is_some());
    let ended = |end| between(timers, started?, end);
    Exchange {
        method: nonempty(request.get("method")),
        url: url(session).map(Cow::Owned),
        status: response.get("status").as_u64().filter(|&status| status > 0),
        reason: nonempty(response.get("reason")),
        started: started.and_then(|name| timers.get(name).text()),
        time_ms: ended("ClientDoneResponse").or_else(|| ended("ServerDoneResponse")),
        timings: Some(Timings {
            source: timers,
            phase,
        }),
        is_other_protocol: false,
        server: flag(session, "x-hostip"),
        error: flag(session, "x-aborted-when").map(|state| format!("aborted while {state}").into()),
        request: message(session, Side::Request),
        response: message(session, Side::Response),
    }
}

fn phase(timers: Value<'_>, phase: &str) -> Option<f64> {
    let spent = |name| {
        timers
            .get(name)
            .text()?
            .parse::<f64>()
            .ok()
            .filter(|&spent| spent > 0.0 && spent.is_finite())
    };
    match phase {
        "dns" => spent("DNSTime"),
        "connect" => {
            spent("TCPConnectTime").map(|tcp| tcp + spent("HTTPSHandshakeTime").unwrap_or(0.0))
        }
        "ssl" => spent("HTTPSHandshakeTime"),
        "send" => between(timers, "FiddlerBeginRequest", "ServerGotRequest"),
        "wait" => between(timers, "ServerGotRequest", "ServerBeginResponse"),
        "receive" => between(timers, "ServerBeginResponse", "ServerDoneResponse"),
        _ => None,
    }
}

fn message(session: Value<'_>, side: Side) -> Option<Message<'_>> {
    let message @ Value::Object(_) = session.get(side.name()) else {
        return None;
    };
    let common = Message::new(side, stored_body(message));
    Some(Message {
        version: nonempty(message.get("http_version")),
        ..common
    })
}

pub(super) fn stored_body(message: Value<'_>) -> Stored<'_> {
    Stored::member(message, &["body"], Storage::AsSent)
}

/// Fiddler stores an absolute URL, or `host:port` for a tunnel. Other writers may store only the path.
pub(super) fn url(session: Value<'_>) -> Option<String> {
    const IS_HTTPS: u64 = 1;
    let target = session.get("request").get("target").text()?;
    let Some(host) = host_header(session.get("request")).filter(|_| target.starts_with('/')) else {
        return Some(target.into_owned());
    };
    let flags = session
        .get("metadata")
        .get("attributes")
        .get("BitFlags")
        .text();
    let is_https = flags
        .and_then(|flags| u64::from_str_radix(&flags, 16).ok())
        .is_some_and(|flags| flags & IS_HTTPS != 0);
    Some(format!(
        "{}://{host}{target}",
        if is_https { "https" } else { "http" }
    ))
}

fn child<'a>(node: Value<'a>, name: &str) -> Value<'a> {
    node.get("children")
        .items()
        .iter()
        .copied()
        .find(|child| child.get("name").is_text(name))
        .unwrap_or_default()
}

fn flag<'a>(session: Value<'a>, name: &str) -> Option<Cow<'a, str>> {
    let flags = child(session.get("metadata"), "SessionFlags")
        .get("children")
        .items()
        .iter();
    nonempty(
        flags
            .map(|flag| flag.get("attributes"))
            .find(|flag| flag.get("N").is_text(name))?
            .get("V"),
    )
}

/// A timer that was never set reads `0001-01-01T00:00:00`.
fn moment(timers: Value<'_>, name: &str) -> Option<Timestamp> {
    timers
        .get(name)
        .text()?
        .parse()
        .ok()
        .filter(|&moment| moment > Timestamp::UNIX_EPOCH)
}

fn between(timers: Value<'_>, start: &str, end: &str) -> Option<f64> {
    let elapsed = moment(timers, end)?.duration_since(moment(timers, start)?);
    Some(elapsed.as_micros() as f64 / 1e3).filter(|&milliseconds| milliseconds >= 0.0)
}

pub(super) fn datagram(message: websocket::Message<'_>) -> Datagram<'_> {
    Datagram {
        side: Side::of_sender(message.is_from_client),
        time: message.time.map(Cow::Borrowed),
        kind: DatagramKind::from_opcode(Some(message.opcode.into())),
        content: Content::Bytes(message.payload.into()),
    }
}
