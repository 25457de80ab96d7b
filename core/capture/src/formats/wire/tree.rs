//! Lays an [`Entry`] out as the tree of a record. What is unknown has no member.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Number, Value, object};
use afterwire_base::{json, limits};

use super::entry::{Completeness, Entry, Field, Message, Phases};
use super::websocket;
use crate::exchange::STATUS_MEMBER;

/// The payloads of an entry, read from the spool. One that was held back is `None`.
pub(super) struct Contents {
    pub request_body: Option<Vec<u8>>,
    pub response_body: Option<Vec<u8>>,
    pub messages: Option<Vec<u8>>,
    pub needed_messages: usize,
}

pub(super) fn record<'a>(
    entry: &'a Entry,
    contents: &'a Contents,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    let request = entry.request.as_ref().map(|request| {
        let start_line = [
            Member::new("method", entry.method.as_deref()),
            Member::new("url", entry.url.as_deref()),
        ];
        message(start_line, request, &contents.request_body, arena)
    });
    let response = entry.response.as_ref().map(|response| {
        let start_line = [
            Member::new("status", entry.status.map(|code| status(code, arena))),
            Member::new("reason", entry.reason.as_deref()),
        ];
        message(start_line, response, &contents.response_body, arena)
    });
    let interim = entry.interim.iter().map(|interim| {
        object!(arena, {
            "status": status(interim.status, arena),
            "headers": fields(&interim.headers, arena),
        })
    });

    let common = [
        Member::new("started", time(entry.started, arena)),
        Member::new("time_ms", milliseconds(entry.time_ms, arena)),
        Member::new("timings", timings(entry.phases, arena)),
        Member::new("request", request),
        Member::new("interim", nonempty_list(interim, arena)),
        Member::new("response", response),
        Member::new("messages", messages(contents, arena)),
        Member::new("error", entry.error.as_deref()),
    ];
    let details = json::parse(&entry.details, arena, limits::NESTING)?;
    let members = common.into_iter().chain(details.members().iter().copied());
    Ok(without_nulls(members, arena))
}

fn message<'a>(
    start_line: [Member<'a>; 2],
    message: &'a Message,
    body: &'a Option<Vec<u8>>,
    arena: &'a Arena,
) -> Value<'a> {
    let body = body.as_deref().map(Value::Bytes);
    let (body, body_status) = match message.completeness {
        Completeness::Whole => (body, None),
        Completeness::Cut => (body, Some("cut")),
        Completeness::Unknown => (None, Some("unknown")),
    };
    let trailers = (!message.trailers.is_empty()).then(|| fields(&message.trailers, arena));
    let measured = message
        .size
        .map(|size| object!(arena, { "size": Value::integer(arena, size) }));
    let rest = [
        Member::new("version", message.version.as_deref()),
        Member::new("headers", fields(&message.headers, arena)),
        Member::new("body", body),
        Member::new(STATUS_MEMBER, body_status),
        Member::new("measured", measured),
        Member::new("trailers", trailers),
    ];
    without_nulls(start_line.into_iter().chain(rest), arena)
}

fn fields<'a>(fields: &'a [Field], arena: &'a Arena) -> Value<'a> {
    let text_or_bytes = |bytes| str::from_utf8(bytes).map_or(Value::Bytes(bytes), Value::from);
    let pairs = fields.iter().map(|(name, value)| {
        object!(arena, { "name": text_or_bytes(name), "value": text_or_bytes(value) })
    });
    Value::array(arena, pairs)
}

fn messages<'a>(contents: &'a Contents, arena: &'a Arena) -> Value<'a> {
    let log = contents.messages.as_deref().unwrap_or_default();
    let needed = websocket::logged_messages(log).take(contents.needed_messages);
    let items = needed.map(|message| {
        object!(arena, {
            "from_client": message.is_from_client,
            "time": time(message.time, arena),
            "opcode": Value::integer(arena, message.opcode.into()),
            "payload": Value::Bytes(message.payload),
        })
    });
    nonempty_list(items, arena)
}

fn timings(phases: Phases, arena: &Arena) -> Value<'_> {
    let named = [
        ("blocked", phases.blocked),
        ("dns", phases.dns),
        ("connect", phases.connect),
        ("ssl", phases.ssl),
        ("send", phases.send),
        ("wait", phases.wait),
        ("receive", phases.receive),
    ];
    let members = named.map(|(name, length)| Member::new(name, milliseconds(length, arena)));
    without_nulls(members, arena)
}

fn status(code: u16, arena: &Arena) -> Value<'_> {
    Value::integer(arena, code.into())
}

/// Microseconds since 1970, in ISO 8601.
fn time(microseconds: Option<i64>, arena: &Arena) -> Option<Value<'_>> {
    let time = jiff::Timestamp::from_microsecond(microseconds?).ok()?;
    Some(Value::string(arena, &time.to_string()))
}

fn milliseconds(length: Option<f64>, arena: &Arena) -> Option<Value<'_>> {
    let length = length.filter(|length| length.is_finite())?;
    let digits = arena.alloc_str(ryu_js::Buffer::new().format_finite(length));
    Some(Value::Number(Number::json(digits)))
}

fn nonempty_list<'a>(items: impl Iterator<Item = Value<'a>>, arena: &'a Arena) -> Value<'a> {
    match Value::array(arena, items) {
        Value::Array([]) => Value::Null,
        list => list,
    }
}

fn without_nulls<'a>(members: impl IntoIterator<Item = Member<'a>>, arena: &'a Arena) -> Value<'a> {
    let known = members.into_iter().filter(|member| !member.value.is_null());
    Value::object(arena, known)
}
