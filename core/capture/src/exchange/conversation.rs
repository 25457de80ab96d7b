//! The messages that follow a WebSocket handshake, or that make up a TCP or UDP flow.
//!
//! Each format fills these types from its own records. A message here is always whole, never a frame
//! or a fragment.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Side;
use super::body::Content;
use crate::layers::Problem;

/// The messages of one record, in order.
#[derive(Default)]
pub struct Conversation<'a> {
    /// The messages.
    pub messages: Vec<Datagram<'a>>,
    /// Why the reading stopped before the last of them, if it did.
    pub problem: Option<Problem>,
}

/// One whole message.
pub struct Datagram<'a> {
    /// [`Side::Request`] if the client sent it.
    pub side: Side,
    /// When it was recorded, in ISO 8601.
    pub time: Option<Cow<'a, str>>,
    /// What kind of message it is.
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

const BINARY_OPCODE: u64 = 2;

/// The WebSocket opcodes of RFC 6455.
const OPCODES: &[(u64, DatagramKind)] = &[
    (1, DatagramKind::Text),
    (BINARY_OPCODE, DatagramKind::Binary),
    (8, DatagramKind::Close),
    (9, DatagramKind::Ping),
    (10, DatagramKind::Pong),
];

impl DatagramKind {
    /// The kind of a WebSocket message. A missing or unknown opcode gives [`Self::Other`].
    pub(crate) fn from_opcode(opcode: Option<u64>) -> Self {
        let row = OPCODES.iter().find(|&&(known, _)| Some(known) == opcode);
        row.map_or(Self::Other, |&(_, kind)| kind)
    }

    /// The WebSocket opcode. A kind that has none counts as binary.
    pub fn opcode(self) -> u64 {
        let row = OPCODES.iter().find(|&&(_, kind)| kind == self);
        row.map_or(BINARY_OPCODE, |&(opcode, _)| opcode)
    }
}

impl<'a> Conversation<'a> {
    /// The conversation in a list that has one item for each message.
    pub(crate) fn from_list(list: Value<'a>, read_item: fn(Value<'a>) -> Datagram<'a>) -> Self {
        Self {
            messages: list.items().iter().copied().map(read_item).collect(),
            problem: None,
        }
    }
}
