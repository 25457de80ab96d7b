//! Reads the messages of a HAR entry: those of a WebSocket, and server-sent events.
//!
//! HAR has no member for them, so producers have added their own:
//!
//! | Where | An item |
//! | --- | --- |
//! | `_webSocketMessages` | `{"type": "send", "time": 1700000000.5, "opcode": 1, "data": "hi"}` |
//! | `_eventSourceMessages` | `{"time": 1700000000.5, "eventName": "docked", "eventId": "7", "data": "hi"}` |
//! | The `.jsonl` file that Playwright names in `response.content._file` | One of the first kind on each line |

use afterwire_base::json::{self, LongLists};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};

use super::entries::ENTRIES_POINTER;
use crate::exchange::{
    Content, Conversation, ConversationItem, Datagram, DatagramKind, Delivery, ServerEvent, Side,
    iso_time, nonempty_text,
};
use crate::layers::event_stream;
use crate::scanning::RawRecord;
use crate::scanning::losses::{Losses, TRY_LENIENT};

/// The member of an entry that lists the messages of its WebSocket.
pub const WEBSOCKET_MEMBER: &str = "_webSocketMessages";
const EVENTS_MEMBER: &str = "_eventSourceMessages";

/// Our own member of a WebSocket message, which is `true` if a proxy made the message up.
pub const INJECTED_MEMBER: &str = "_injected";

/// The WebSocket opcode of a text message.
const TEXT_OPCODE: u64 = 1;

const SWITCHING_PROTOCOLS: u64 = 101;

/// A time above this counts milliseconds since 1970. As seconds, it would be past the year 5000.
const SURELY_MILLISECONDS: f64 = 1e11;

/// The lists that can make an entry very long, for a caller that looks at no more than
/// `needed_messages` of them.
pub(super) fn long_lists(needed_messages: usize) -> LongLists {
    LongLists {
        names: &[WEBSOCKET_MEMBER, EVENTS_MEMBER],
        needed_items: needed_messages,
        is_always_needed: is_failure,
    }
}

/// The name of the member that has the entry's messages, or would have them.
pub(super) fn path(entry: Value<'_>) -> &'static [&'static str] {
    if has_events(entry) {
        &[EVENTS_MEMBER]
    } else {
        &[WEBSOCKET_MEMBER]
    }
}

fn has_events(entry: Value<'_>) -> bool {
    matches!(entry.get(EVENTS_MEMBER), Value::Array(_))
        && entry.get(WEBSOCKET_MEMBER).items().is_empty()
}

pub(super) fn conversation(entry: Value<'_>) -> Conversation<'_> {
    if has_events(entry) {
        return Conversation::from_list(entry.get(EVENTS_MEMBER), event);
    }
    let messages = entry.get(WEBSOCKET_MEMBER);
    let mut conversation = Conversation::from_list(messages, websocket_item);
    if messages.is_null() && is_websocket(entry) {
        conversation.limitation = why_no_messages(entry);
    }
    conversation
}

/// Why the entry's WebSocket failed, if Chromium has written that among its messages.
pub(super) fn websocket_failure(entry: Value<'_>) -> Option<Cow<'_, str>> {
    let mut messages = entry.get(WEBSOCKET_MEMBER).items().iter();
    let failure = messages.find(|&&message| is_failure(message))?;
    Some(nonempty_text(failure.get("data")).unwrap_or("WebSocket error".into()))
}

/// Whether an item of `_webSocketMessages` is just as Chromium writes one, so that a copy of the
/// entry can keep it as it is.
pub fn is_in_chromiums_form(message: Value<'_>) -> bool {
    let [kind, time, opcode, data] = message.members() else {
        return false;
    };
    let is_in_seconds = |time: f64| (0.0..SURELY_MILLISECONDS).contains(&time);
    let has_names = kind.is("type") && time.is("time") && opcode.is("opcode") && data.is("data");
    has_names
        && (kind.value.is_text("send") || kind.value.is_text("receive"))
        && time.value.as_f64().is_some_and(is_in_seconds)
        && opcode.value.as_u64().is_some()
        && matches!(data.value, Value::Text(_))
}

fn is_failure(message: Value<'_>) -> bool {
    message.get("type").is_text("error")
}

fn is_websocket(entry: Value<'_>) -> bool {
    let url = entry.under(&["request", "url"]).text().unwrap_or_default();
    entry.get("_resourceType").is_text("websocket")
        || url.starts_with("ws://")
        || url.starts_with("wss://")
}

/// What to say of a WebSocket's entry that has no list of messages.
fn why_no_messages(entry: Value<'_>) -> Option<String> {
    let response = entry.get("response");
    if let Some(name) = response.under(&["content", "_file"]).text() {
        return Some(format!(
            "The WebSocket's messages are in the file {name}, which was not read. It must be in one ZIP \
             archive with the HAR, and within the memory limit."
        ));
    }
    let has_opened = response.get("status").as_u64() == Some(SWITCHING_PROTOCOLS);
    has_opened.then(|| "The capture has no messages of this WebSocket. Its producer may not have recorded them.".to_owned())
}

fn websocket_item(message: Value<'_>) -> ConversationItem<'_> {
    if is_failure(message) {
        return ConversationItem::Failure {
            time: time(message),
            reason: message.get("data").text().unwrap_or_default(),
        };
    }
    let opcode = match message.member("opcode") {
        Some(opcode) => opcode.as_u64(),
        None => Some(TEXT_OPCODE),
    };
    let kind = DatagramKind::from_opcode(opcode);
    let content = match Content::from_payload(message.get("data")) {
        Content::Text(text) if kind != DatagramKind::Text => decode_binary_payload(text),
        content => content,
    };
    let datagram = Datagram {
        side: Side::from_is_client(message.get("type").is_text("send")),
        time: time(message),
        kind,
        content,
    };
    let delivery = Delivery {
        is_dropped: false,
        is_injected: message.get(INJECTED_MEMBER).as_bool() == Some(true),
    };
    ConversationItem::Message(datagram, delivery)
}

/// A payload that is not text is written in base64. One that does not decode is kept as it is.
fn decode_binary_payload(base64: Cow<'_, str>) -> Content<'_> {
    match base64_simd::STANDARD.decode_to_vec(&*base64) {
        Ok(bytes) => Content::Bytes(bytes.into()),
        Err(_) => Content::Opaque(base64),
    }
}

fn event(event: Value<'_>) -> ConversationItem<'_> {
    let name = nonempty_text(event.get("eventName"));
    ConversationItem::Event(ServerEvent {
        time: time(event),
        name: name.unwrap_or(event_stream::DEFAULT_NAME.into()),
        id: nonempty_text(event.get("eventId")),
        data: Content::from_payload(event.get("data")),
    })
}

/// Chromium and mitmproxy time a message in seconds, and Playwright in milliseconds. Playwright writes
/// -1 for no time, and we write 0.
fn time(message: Value<'_>) -> Option<Cow<'static, str>> {
    let time = message.get("time").as_f64().filter(|&time| time > 0.0)?;
    let seconds = if time > SURELY_MILLISECONDS {
        time / 1e3
    } else {
        time
    };
    iso_time(seconds).map(Cow::Owned)
}

/// Moves the messages that Playwright attached as a file to where it would have embedded them, so
/// that they are redacted and read like any others. Only the first `needed_messages` are kept.
///
/// A line that is not a message goes to `losses`.
pub(super) fn embed_attached(
    record: &mut RawRecord<'_>,
    needed_messages: usize,
    losses: &mut Losses,
) -> Result<()> {
    const CONTENT_PATH: [&str; 2] = ["response", "content"];
    let entry = record.value;
    let content = entry.under(&CONTENT_PATH);
    let Value::Encoded(file) = content.get("_file") else {
        return Ok(());
    };
    let name = file.text.get();
    let is_list = name.ends_with(".jsonl") && is_websocket(entry);
    if !is_list || entry.member(WEBSOCKET_MEMBER).is_some() {
        return Ok(());
    }

    let arena = record.arena;
    let bytes: &[u8] = match file.bytes() {
        Cow::Borrowed(bytes) => bytes,
        Cow::Owned(bytes) => arena.alloc_slice_copy(&bytes),
    };
    let (messages, first_bad_offset) = parse_lines(bytes, needed_messages, arena);
    if let Some(offset) = first_bad_offset {
        let place = format!(
            "{ENTRIES_POINTER}/{}/response/content/_file",
            record.ordinal
        );
        let error = Error::malformed(
            &place,
            offset as u64,
            "a line that is not a JSON object",
            TRY_LENIENT,
        );
        losses.tolerate(
            "member:unreadable",
            error,
            "A WebSocket message was left out",
        )?;
        let limitation = "Some of the WebSocket's messages are malformed, and were left out.";
        record.limitations.push(limitation.into());
    }

    let other_members = content
        .members()
        .iter()
        .filter(|member| !member.is("_file"));
    let content = Value::object(arena, other_members.copied());
    let entry = entry
        .replace(arena, &CONTENT_PATH, content)
        .unwrap_or(entry);
    let messages = Member::new(
        WEBSOCKET_MEMBER,
        Value::Array(arena.alloc_slice_copy(&messages)),
    );
    record.value = Value::object(arena, entry.members().iter().copied().chain([messages]));

    let limitation =
        format!("The WebSocket's messages were read from the archive's member {name}.");
    record.limitations.push(limitation.into());
    Ok(())
}

/// The first `most` objects in `lines`, and the offset of the first line that is not one.
fn parse_lines<'a>(
    lines: &'a [u8],
    most: usize,
    arena: &'a Arena,
) -> (Vec<Value<'a>>, Option<usize>) {
    let mut objects = Vec::new();
    let mut first_bad_offset = None;
    let mut scratch = Arena::new();
    let mut offset = 0;
    for line in lines.split_inclusive(|&byte| byte == b'\n') {
        let is_sound = if objects.len() < most {
            let object = parse_object(line, arena);
            objects.extend(object);
            object.is_some()
        } else {
            scratch.reset();
            parse_object(line, &scratch).is_some()
        };
        if !is_sound && !line.trim_ascii().is_empty() {
            first_bad_offset.get_or_insert(offset);
        }
        offset += line.len();
    }
    (objects, first_bad_offset)
}

fn parse_object<'a>(line: &'a [u8], arena: &'a Arena) -> Option<Value<'a>> {
    // The document, `log`, `entries`, the entry and its list are around it.
    const LEVELS: usize = limits::NESTING - 5;
    let value = json::parse(str::from_utf8(line).ok()?, arena, LEVELS).ok()?;
    matches!(value, Value::Object(_)).then_some(value)
}
