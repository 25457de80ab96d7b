//! Reads the messages of a WebSocket or an event stream, and groups the server's by what they followed.

use alloc::collections::VecDeque;

use afterwire_api::value::{Json, Map};
use afterwire_base::prelude::*;
use afterwire_capture::exchange::{
    Content, Conversation, ConversationItem, DatagramKind, ServerEvent, Side,
};
use afterwire_capture::layers::event_stream;
use afterwire_capture::redaction::Record;
use serde::{Deserialize, Serialize};

use crate::standin::recordings::Recording;

/// A message that came at most this long after a write began is taken to tell of it.
const ECHO_MILLISECONDS: i64 = 2000;

/// The members by which a reply names its request.
const CORRELATING_NAMES: &[&str] = &["id", "requestId", "request_id", "ref"];

#[derive(Serialize, Deserialize)]
pub struct RecordedMessage {
    pub is_from_client: bool,
    pub kind: DatagramKind,
    /// Of an event, the lines that a stream has for it.
    pub data: Vec<u8>,
    /// In milliseconds since 1970.
    time: Option<i64>,
}

/// A recorded write: when it began, in milliseconds since 1970, and its kind.
pub type Write = (i64, u64);

/// What the server sent upon one thing.
pub struct Turn {
    pub cause: Cause,
    pub replies: Vec<RecordedMessage>,
    /// Whether a write was made before any of them, which it may show.
    pub follows_write: bool,
}

pub enum Cause {
    Opening,
    /// The client sent this.
    Message(Vec<u8>),
    /// A write of this kind.
    Write(u64),
}

/// Some producers give a WebSocket's handshake no status.
pub fn is_socket(recording: &Recording, record: &Record<'_>) -> bool {
    let has_messages = || {
        !record
            .reported
            .under(Conversation::path(record))
            .items()
            .is_empty()
    };
    recording.status == 101
        || (recording.status < 300 && !recording.is_event_stream() && has_messages())
}

/// The messages that a record lists, without pings and those that never arrived or that the capture lacks.
pub fn read(record: &Record<'_>) -> Vec<RecordedMessage> {
    let milliseconds =
        |time: Option<&str>| Some(time?.parse::<jiff::Timestamp>().ok()?.as_millisecond());
    let message = |item| match item {
        ConversationItem::Message(datagram, delivery) => {
            let kinds = [
                DatagramKind::Text,
                DatagramKind::Binary,
                DatagramKind::Close,
            ];
            let is_played = kinds.contains(&datagram.kind) && !delivery.is_dropped;
            Some(RecordedMessage {
                is_from_client: datagram.side == Side::Request,
                kind: datagram.kind,
                data: bytes(&datagram.content).filter(|_| is_played)?.to_vec(),
                time: milliseconds(datagram.time.as_deref()),
            })
        }
        ConversationItem::Event(event) => Some(RecordedMessage {
            is_from_client: false,
            kind: DatagramKind::Text,
            data: event_lines(&event)?.into(),
            time: milliseconds(event.time.as_deref()),
        }),
        ConversationItem::Failure { .. } => None,
    };
    Conversation::of(record).items.filter_map(message).collect()
}

fn bytes<'c>(content: &'c Content<'_>) -> Option<&'c [u8]> {
    match content {
        Content::Text(text) => Some(text.as_bytes()),
        Content::Bytes(bytes) => Some(bytes),
        Content::Opaque(_) | Content::Excluded | Content::Unknown => None,
    }
}

fn event_lines(event: &ServerEvent<'_>) -> Option<String> {
    let one_line = |text: &str| text.replace(['\r', '\n'], " ");
    let mut lines = String::new();
    if !["", "message"].contains(&&*event.name) {
        lines += &format!("event: {}\n", one_line(&event.name));
    }
    if let Some(id) = event.id.as_deref().filter(|id| !id.is_empty()) {
        lines += &format!("id: {}\n", one_line(id));
    }
    let data = String::from_utf8_lossy(bytes(&event.data)?);
    Some(format!("{lines}{}\n\n", event_stream::encode_data(&data)))
}

/// Groups messages into turns, of which the first is the opening. `writes` are those since then, in order.
///
/// A message of the server belongs to a write just before it, else to the client's message that it names, else to the
/// client's last. But if the client sent two and then got two, each got one.
pub fn into_turns(messages: Vec<RecordedMessage>, writes: &[Write]) -> Vec<Turn> {
    let mut grouping = Grouping::default();
    grouping.begin(Cause::Opening);
    let mut messages = messages.into_iter();
    while let Some(message) = messages.next() {
        match (message.is_from_client, message.kind) {
            (true, DatagramKind::Close) => break,
            (true, _) => grouping.add_request(message),
            (false, _) => grouping.add_reply(message, messages.as_slice(), writes),
        }
    }
    grouping.turns
}

/// The turns so far. Each number here is an index into them.
#[derive(Default)]
struct Grouping {
    turns: Vec<Turn>,
    last_request: usize,
    last_request_time: Option<i64>,
    /// The requests that have an identity, by that as JSON.
    named_requests: Map<String, usize>,
    /// The other requests since the server last spoke, as far as they have no reply yet.
    unanswered: VecDeque<usize>,
    has_replied: bool,
    /// By the number of a write, from 1.
    write_turns: Map<usize, usize>,
}

impl Grouping {
    fn begin(&mut self, cause: Cause) -> usize {
        self.turns.push(Turn {
            cause,
            replies: Vec::new(),
            follows_write: false,
        });
        self.turns.len() - 1
    }

    fn add_request(&mut self, message: RecordedMessage) {
        if core::mem::take(&mut self.has_replied) {
            self.unanswered.clear();
        }
        let identity = correlation(&message.data);
        self.last_request_time = message.time;
        self.last_request = self.begin(Cause::Message(message.data));
        if let Some((_, identity)) = identity {
            self.named_requests
                .insert(identity.serialize(), self.last_request);
        } else {
            self.unanswered.push_back(self.last_request);
        }
    }

    fn add_reply(&mut self, message: RecordedMessage, later: &[RecordedMessage], writes: &[Write]) {
        self.has_replied = true;
        let made = writes.partition_point(|&(began, _)| Some(began) <= message.time);
        let is_cause = |&&(began, _): &&Write| {
            Some(began) > self.last_request_time && message.time <= Some(began + ECHO_MILLISECONDS)
        };
        let index = match writes[..made].last().filter(is_cause) {
            Some(&(_, kind)) => self.turn_of_write(made, kind),
            None => self.turn_of_request(&message, later),
        };
        self.turns[index].follows_write |= made > 0;
        self.turns[index].replies.push(message);
    }

    fn turn_of_write(&mut self, number: usize, kind: u64) -> usize {
        if !self.write_turns.contains_key(&number) {
            let index = self.begin(Cause::Write(kind));
            self.write_turns.insert(number, index);
        }
        self.write_turns[&number]
    }

    fn turn_of_request(&mut self, reply: &RecordedMessage, later: &[RecordedMessage]) -> usize {
        let identity = correlation(&reply.data).map(|(_, identity)| identity.serialize());
        if let Some(&named) = identity.and_then(|identity| self.named_requests.get(&identity)) {
            return named;
        }
        let other_replies = later.get(..self.unanswered.len().saturating_sub(1));
        let has_one_for_each =
            other_replies.is_some_and(|others| others.iter().all(|other| !other.is_from_client));
        if !has_one_for_each {
            self.unanswered.clear();
        }
        self.unanswered.pop_front().unwrap_or(self.last_request)
    }
}

/// The name and the value of the member that ties a reply to its request.
pub fn correlation(message: &[u8]) -> Option<(&'static str, Json)> {
    let members = serde_json::from_slice::<Json>(message).ok()?;
    let mut names = CORRELATING_NAMES.iter();
    names.find_map(|&name| {
        Some((
            name,
            members.get(name).filter(|value| !value.is_null())?.clone(),
        ))
    })
}
