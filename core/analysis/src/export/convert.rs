//! Lays out an exchange from another format, such as SAZ, as a HAR entry.
//!
//! The entry that comes out has no bodies or WebSocket messages yet, only the members that will
//! hold them. What the exchange does not say is null.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, MARKER, Member, Number, Value, object};
use afterwire_capture::exchange::{Account, Exchange, Fields, Message, Side, UrlParts};

use super::body;

/// The HAR entry for `exchange`.
pub(super) fn entry<'a>(exchange: &Exchange<'_>, arena: &'a Arena) -> Value<'a> {
    let phases = exchange.phases();
    let timings =
        phases.map(|(phase, milliseconds)| Member::new(phase, number(milliseconds, arena)));
    object!(arena, {
        "startedDateTime": string_or_null(exchange.started.as_deref(), arena),
        "time": exchange.time_ms.map(|milliseconds| number(milliseconds, arena)),
        "request": request(exchange, arena),
        "response": response(exchange, arena),
        "timings": Value::object(arena, timings),
        "serverIPAddress": string_or_null(exchange.server.as_deref(), arena),
        "_webSocketMessages": Value::Null,
    })
}

fn request<'a>(exchange: &Exchange<'_>, arena: &'a Arena) -> Value<'a> {
    let url = exchange.url.as_deref().map(absolute_url);
    let mut query = Vec::new();
    if let Some(url) = url.as_deref().and_then(UrlParts::parse) {
        for (name, value) in url.parameters() {
            query.push(pair(&name, &value, arena));
        }
    }
    let mut members = vec![
        Member::new("method", string_or_null(exchange.method.as_deref(), arena)),
        Member::new("url", string_or_null(url.as_deref(), arena)),
        Member::new("queryString", Value::array(arena, query)),
    ];
    if let Some(request) = &exchange.request {
        add_message_members(&mut members, request, Side::Request, arena);
    }
    Value::object(arena, members)
}

fn response<'a>(exchange: &Exchange<'_>, arena: &'a Arena) -> Value<'a> {
    let status = exchange.status.map(|status| Value::integer(arena, status));
    let status_text = string_or_null(exchange.reason.as_deref(), arena);
    let redirect_url = string_or_null(exchange.location().as_deref(), arena);
    let mut members = vec![
        Member::new("status", status),
        Member::new("statusText", status_text),
        Member::new("redirectURL", redirect_url),
    ];
    if let Some(response) = &exchange.response {
        add_message_members(&mut members, response, Side::Response, arena);
    }
    if let Some(error) = &exchange.error {
        members.push(Member::new("_error", Value::string(arena, error)));
    }
    Value::object(arena, members)
}

/// Adds the members that a request and a response have alike.
fn add_message_members<'a>(
    members: &mut Vec<Member<'a>>,
    message: &Message<'_>,
    side: Side,
    arena: &'a Arena,
) {
    let version = string_or_null(message.version.as_deref(), arena);
    let account = message.body.account();
    let byte_count = match account {
        Account::Absent | Account::Whole => message.body.byte_count(),
        Account::Cut(cut) => cut.whole_bytes,
        Account::Unknown(_) => None,
    };
    let body_size = byte_count.map(|bytes| Value::integer(arena, bytes));
    members.push(Member::new("httpVersion", version));
    members.push(Member::new("headers", fields(message.headers, arena)));
    members.push(Member::new("bodySize", body_size));

    // HAR requires a response's `content`, but has no `postData` for a request without a body.
    if side == Side::Response || byte_count != Some(0) {
        let mime_type = string_or_null(message.body.mime_type().as_deref(), arena);
        let holder = object!(arena, { "mimeType": mime_type });
        members.push(Member::new(body::member_name(side), holder));
    }
    if message.trailers.iter().next().is_some() {
        members.push(Member::new("_trailers", fields(message.trailers, arena)));
    }
}

/// HAR requires an absolute URL, and Fiddler has only `host:port` for a tunnel.
fn absolute_url(url: &str) -> Cow<'_, str> {
    if url.contains("://") {
        url.into()
    } else {
        format!("https://{url}/").into()
    }
}

/// Headers or trailers as HAR's list of pairs. What redaction removed is spelled `REDACTED`.
pub(super) fn fields<'a>(fields: Fields<'_>, arena: &'a Arena) -> Value<'a> {
    let mut pairs = Vec::new();
    for field in fields.iter() {
        let name = field.name.as_deref().unwrap_or(MARKER);
        pairs.push(pair(name, &field.spelled(), arena));
    }
    Value::array(arena, pairs)
}

fn pair<'a>(name: &str, value: &str, arena: &'a Arena) -> Value<'a> {
    object!(arena, {
        "name": Value::string(arena, name),
        "value": Value::string(arena, value),
    })
}

fn string_or_null<'a>(text: Option<&str>, arena: &'a Arena) -> Value<'a> {
    text.map_or(Value::Null, |text| Value::string(arena, text))
}

/// A number, spelled as JavaScript would: `2`, not `2.0`.
pub(super) fn number(value: f64, arena: &Arena) -> Value<'_> {
    let literal = arena.alloc_str(ryu_js::Buffer::new().format(value));
    Value::Number(Number::json(literal))
}
