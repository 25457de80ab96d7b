//! The messages that follow a WebSocket handshake or make up a TCP or UDP flow, and server-sent events.
//!
//! Each format fills these types from its own records. A message here is always whole, never a frame
//! or a fragment.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Side;
use super::account::{Account, Gap};
use super::body::{Body, Content};
use crate::layers::{MediaType, Problem, event_stream};

/// The messages of one record, in order.
pub struct Conversation<'a> {
    /// Each is read only when it is asked for, since there may be very many. Where a format has a
    /// list, there is one for each of its items.
    pub items: Box<dyn Iterator<Item = ConversationItem<'a>> + 'a>,
    /// Why the reading stopped before the last of them, if it did.
    pub problem: Option<Problem>,
    /// A sentence on messages that the capture lacks, or has only in part.
    pub limitation: Option<String>,
}

/// One thing that happened in a conversation.
pub enum ConversationItem<'a> {
    /// A message of a WebSocket, or of a TCP or UDP flow.
    Message(Datagram<'a>, Delivery),
    /// A server-sent event.
    Event(ServerEvent<'a>),
    /// The browser failed the WebSocket. Neither side sent this.
    Failure {
        /// When, in ISO 8601.
        time: Option<Cow<'a, str>>,
        /// Why, in the browser's words.
        reason: Cow<'a, str>,
    },
}

/// What a proxy did to a message. By default it only passed it on.
#[derive(Clone, Copy, Default)]
pub struct Delivery {
    /// The other side never got it.
    pub is_dropped: bool,
    /// The proxy made it up, as if that side had sent it.
    pub is_injected: bool,
}

/// One event of a `text/event-stream`.
pub struct ServerEvent<'a> {
    /// When it arrived, in ISO 8601. A stream that is stored as a body does not say.
    pub time: Option<Cow<'a, str>>,
    /// Its type, which is `message` unless the stream names one.
    pub name: Cow<'a, str>,
    /// The last id that the stream had set.
    pub id: Option<Cow<'a, str>>,
    /// Its `data` lines, joined.
    pub data: Content<'a>,
}

impl<'a> ServerEvent<'a> {
    /// Its data, as a text message from the server.
    pub fn into_datagram(self) -> Datagram<'a> {
        Datagram {
            side: Side::Response,
            time: self.time,
            kind: DatagramKind::Text,
            content: self.data,
        }
    }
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

impl Default for Conversation<'_> {
    fn default() -> Self {
        Self::new(core::iter::empty())
    }
}

impl<'a> Conversation<'a> {
    /// A conversation that is whole.
    pub(crate) fn new(items: impl Iterator<Item = ConversationItem<'a>> + 'a) -> Self {
        Self {
            items: Box::new(items),
            problem: None,
            limitation: None,
        }
    }

    /// Whether the capture has all of its messages, and all can be read.
    pub fn is_whole(&self) -> bool {
        self.problem.is_none() && self.limitation.is_none()
    }

    /// The conversation in a list that has one item for each message.
    pub(crate) fn from_list(
        list: Value<'a>,
        read_item: fn(Value<'a>) -> ConversationItem<'a>,
    ) -> Self {
        Self::new(list.items().iter().copied().map(read_item))
    }

    /// The events in a response's body, if it is a stream of them: those that can be shown, and one
    /// more if there are more.
    pub fn from_event_stream(body: Body<'_>) -> Option<Self> {
        if !event_stream::is_declared_by(&MediaType::parse(&body.mime_type()?)) {
            return None;
        }
        if body.account() == Account::Unknown(Gap::NotRecorded) {
            return Some(Self {
                limitation: Some("The events of this stream were not recorded.".to_owned()),
                ..Self::default()
            });
        }
        let decoded = body.decode();
        let stream = match &decoded.content {
            Content::Text(text) => Cow::Borrowed(&**text),
            // A stream is UTF-8, whatever its media type says.
            Content::Bytes(bytes) if decoded.problem.is_none() => String::from_utf8_lossy(bytes),
            // What is said of the body tells why there are no events.
            Content::Bytes(_) | Content::Opaque(_) | Content::Excluded | Content::Unknown => {
                return None;
            }
        };

        let mut items = Vec::new();
        let mut limitation = None;
        for event in event_stream::events(&stream).take(limits::SHOWN_MESSAGES + 1) {
            if !event.is_finished {
                let sentence =
                    "The stream ends inside its last event, which a browser would not deliver.";
                limitation = Some(sentence.to_owned());
            }
            items.push(ConversationItem::Event(ServerEvent {
                time: None,
                name: event.name.to_owned().into(),
                id: (!event.id.is_empty()).then(|| event.id.to_owned().into()),
                data: Content::Text(event.data.into()),
            }));
        }
        Some(Self {
            limitation,
            ..Self::new(items.into_iter())
        })
    }

    /// The messages and the data of the events, whether or not they were delivered.
    pub fn datagrams(self) -> impl Iterator<Item = Datagram<'a>> {
        self.items.filter_map(|item| match item {
            ConversationItem::Message(datagram, _) => Some(datagram),
            ConversationItem::Event(event) => Some(event.into_datagram()),
            ConversationItem::Failure { .. } => None,
        })
    }
}
