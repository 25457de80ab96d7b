//! The messages that follow a WebSocket handshake, or that make up a TCP or UDP flow.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use serde::{Deserialize, Serialize};

use super::{Content, Side};
use crate::formats::{Format, assembled};
use crate::layers::{Problem, websocket};
use crate::redaction::Record;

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
    const OPCODES: [(u64, Self); 5] = [
        (1, Self::Text),
        (2, Self::Binary),
        (8, Self::Close),
        (9, Self::Ping),
        (10, Self::Pong),
    ];

    fn of(opcode: Option<u64>) -> Self {
        Self::OPCODES
            .iter()
            .find(|&&(own, _)| Some(own) == opcode)
            .map_or(Self::Other, |&(_, kind)| kind)
    }

    /// What has none counts as binary.
    pub fn opcode(self) -> u64 {
        Self::OPCODES
            .iter()
            .find(|&&(_, own)| own == self)
            .map_or(2, |&(opcode, _)| opcode)
    }
}

impl<'a> Conversation<'a> {
    /// The names that lead to the messages in `record`.
    pub fn path(record: &Record<'_>) -> &'static [&'static str] {
        match (record.format, record.reported.get("websocket")) {
            (Format::Har, _) => &["_webSocketMessages"],
            (Format::Mitmproxy, Value::Object(_)) => &["websocket", "messages"],
            (Format::Mitmproxy, _) => &["messages"],
            _ => &["websocket"],
        }
    }

    /// The messages that `record` has.
    pub fn of(record: &Record<'a>) -> Self {
        let listed = |list: Value<'a>, read: fn(Value<'a>) -> Datagram<'a>| Self {
            messages: list.items().iter().copied().map(read).collect(),
            problem: None,
        };
        match (record.format, record.reported.under(Self::path(record))) {
            (Format::Har, list) => listed(list, from_har),
            (Format::Mitmproxy, list) => listed(list, from_flow),
            (Format::Saz, Value::Bytes(log)) => {
                let (messages, problem) = websocket::messages(log);
                Self {
                    messages: messages.into_iter().map(from_fiddler).collect(),
                    problem,
                }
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
    let seconds = message.get("time").as_f64().map(|time| {
        if time > SURELY_MILLISECONDS {
            time / 1e3
        } else {
            time
        }
    });
    let content = match content(message.get("data")) {
        Content::Text(text) if kind != DatagramKind::Text => base64_simd::STANDARD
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
    if is_from_client {
        Side::Request
    } else {
        Side::Response
    }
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
