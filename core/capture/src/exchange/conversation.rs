//! The messages that follow a WebSocket handshake, or that make up a TCP or UDP flow.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Content, Side};
use crate::layers::Problem;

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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

    pub(crate) fn from_opcode(opcode: Option<u64>) -> Self {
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
    /// The conversation in a list that has one item for each message.
    pub(crate) fn from_list(list: Value<'a>, read: fn(Value<'a>) -> Datagram<'a>) -> Self {
        Self {
            messages: list.items().iter().copied().map(read).collect(),
            problem: None,
        }
    }
}

impl Side {
    pub(crate) fn of_sender(is_client: bool) -> Self {
        if is_client {
            Self::Request
        } else {
            Self::Response
        }
    }
}

impl<'a> Content<'a> {
    /// What a record has of one message.
    pub(crate) fn from_payload(payload: Value<'a>) -> Self {
        match payload {
            Value::Bytes(bytes) => Self::Bytes(bytes.into()),
            Value::Text(text) => Self::Text(text.get()),
            Value::Redacted(_) => Self::Excluded,
            _ => Self::Unknown,
        }
    }
}
