//! Reads the messages of a WebSocket or an event stream, and groups the server's by what they followed.

use afterwire_api::value::Json;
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
pub const CORRELATING_NAMES: &[&str] = &["id", "requestId", "request_id", "ref"];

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
/// client's last.
pub fn into_turns(messages: Vec<RecordedMessage>, writes: &[Write]) -> Vec<Turn> {
    let turn = |cause| Turn {
        cause,
        replies: Vec::new(),
        follows_write: false,
    };
    let mut turns = vec![turn(Cause::Opening)];
    // Each is the index of a turn, with what began it.
    let mut last_request = (0, None);
    let mut last_write = None;
    let mut named_requests = Vec::new();
    for message in messages {
        if message.is_from_client {
            if message.kind == DatagramKind::Close {
                break;
            }
            last_request = (turns.len(), message.time);
            named_requests.extend(correlation(&message.data).map(|id| (turns.len(), id)));
            turns.push(turn(Cause::Message(message.data)));
            continue;
        }
        let made = writes.partition_point(|&(began, _)| Some(began) <= message.time);
        let write = writes[..made].last().filter(|&&(began, _)| {
            Some(began) > last_request.1 && message.time <= Some(began + ECHO_MILLISECONDS)
        });
        let index = match (write, last_write) {
            (Some(_), Some((index, number))) if number == made => index,
            (Some(&(_, kind)), _) => {
                last_write = Some((turns.len(), made));
                turns.push(turn(Cause::Write(kind)));
                turns.len() - 1
            }
            (None, _) => {
                let id = correlation(&message.data);
                let named = named_requests
                    .iter()
                    .rfind(|(_, known)| Some(known) == id.as_ref());
                named.map_or(last_request.0, |&(index, _)| index)
            }
        };
        turns[index].follows_write |= made > 0;
        turns[index].replies.push(message);
    }
    turns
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
