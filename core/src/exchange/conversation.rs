//! The messages that follow a WebSocket handshake, or that make up a TCP or UDP flow.

use serde::{Deserialize, Serialize};

use super::{Content, Side};
use crate::formats::{Format, assembled};
use crate::layers::{Problem, websocket};
use crate::prelude::*;
use crate::redaction::Record;
use crate::tree::Value;

/// The messages of one record, in order.
#[derive(Default)]
pub struct Conversation<'a> {
    /// The messages.
    pub messages: Vec<Datagram<'a>>,
    /// Why there are no more.
    pub problem: Option<Problem>,
}

/// One whole message.
pub struct Datagram<'a> {
    /// [`Side::Request`] if the client sent it.
    pub side: Side,
    /// When, in ISO 8601.
    pub time: Option<Cow<'a, str>>,
    /// What kind.
    pub kind: DatagramKind,
    /// Its payload: unmasked, joined and inflated.
    pub content: Content<'a>,
}

/// A WebSocket's kinds of message, and one for all that is no WebSocket.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DatagramKind {
    /// UTF-8.
    Text,
    /// Any bytes.
    Binary,
    /// A status code and a reason.
    Close,
    /// A ping.
    Ping,
    /// Its answer.
    Pong,
    /// An opcode that RFC 6455 does not define.
    Other,
    /// A piece of a TCP or UDP flow.
    Raw,
}

impl DatagramKind {
    fn of(opcode: Option<u64>) -> Self {
        match opcode {
            Some(1) => Self::Text,
            Some(2) => Self::Binary,
            Some(8) => Self::Close,
            Some(9) => Self::Ping,
            Some(10) => Self::Pong,
            _ => Self::Other,
        }
    }
}

impl<'a> Conversation<'a> {
    /// The messages that `record` has.
    pub fn of(record: &Record<'a>) -> Self {
        let reported = record.reported;
        let listed = |list: Value<'a>, read: fn(Value<'a>) -> Datagram<'a>| Self {
            messages: list.items().iter().copied().map(read).collect(),
            problem: None,
        };
        match (record.format, reported.get("websocket")) {
            (Format::Har, _) => listed(reported.get("_webSocketMessages"), from_har),
            (Format::Mitmproxy, inside @ Value::Object(_)) => listed(inside.get("messages"), from_flow),
            (Format::Mitmproxy, _) => listed(reported.get("messages"), from_flow),
            (Format::Saz, Value::Bytes(log)) => {
                let (messages, problem) = websocket::messages(log);
                Self { messages: messages.into_iter().map(from_fiddler).collect(), problem }
            }
            _ => Self::default(),
        }
    }
}

fn from_har(message: Value<'_>) -> Datagram<'_> {
    /// As seconds, this is past the year 5000.
    const SURELY_MILLISECONDS: f64 = 1e11;
    let kind = DatagramKind::of(message.member("opcode").map_or(Some(1), Value::as_u64));
    // Chromium and mitmproxy write seconds, Playwright milliseconds.
    let seconds =
        message.get("time").as_f64().map(|time| if time > SURELY_MILLISECONDS { time / 1e3 } else { time });
    let content = match content(message.get("data")) {
        Content::Text(text) if kind == DatagramKind::Binary => base64_simd::STANDARD
            .decode_to_vec(&*text)
            .map_or(Content::Opaque(text), |bytes| Content::Bytes(bytes.into())),
        other => other,
    };
    Datagram {
        side: side(message.get("type").is_text("send")),
        time: seconds.and_then(iso_time),
        kind,
        content,
    }
}

/// `[opcode, from_client, content, time, …]` for a WebSocket. Other flows have no opcode.
fn from_flow(message: Value<'_>) -> Datagram<'_> {
    let (kind, first) = match message.at(0) {
        Value::Bool(_) => (DatagramKind::Raw, 0),
        opcode => (DatagramKind::of(opcode.as_u64()), 1),
    };
    let time = message.at(first + 2).as_f64().and_then(iso_time);
    Datagram {
        side: side(message.at(first).as_bool() == Some(true)),
        time,
        kind,
        content: content(message.at(first + 1)),
    }
}

fn from_fiddler(message: websocket::Message<'_>) -> Datagram<'_> {
    Datagram {
        side: side(message.is_from_client),
        time: message.time.map(Cow::Borrowed),
        kind: DatagramKind::of(Some(message.opcode.into())),
        content: Content::Bytes(message.payload.into()),
    }
}

fn side(is_from_client: bool) -> Side {
    if is_from_client { Side::Request } else { Side::Response }
}

fn content(payload: Value<'_>) -> Content<'_> {
    match payload {
        Value::Bytes(bytes) => Content::Bytes(bytes.into()),
        Value::Text(text) => Content::Text(text.get()),
        Value::Redacted(_) => Content::Excluded,
        _ => Content::Unknown,
    }
}

fn iso_time(seconds: f64) -> Option<Cow<'static, str>> {
    assembled::iso_time(seconds).map(Cow::Owned)
}
