//! An exchange of another format as a HAR entry, short of its bodies and messages. What is unknown is null.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Number, Value, object};
use afterwire_capture::exchange::{Exchange, Fields, Line, Message};

pub(super) fn entry<'a>(exchange: &Exchange<'_>, arena: &'a Arena) -> Value<'a> {
    let text = |text: Option<&str>| text.map(|text| Value::string(arena, text));
    // Fiddler has only `host:port` for a tunnel.
    let url = exchange.url.as_ref().map(|url| {
        if url.contains("://") {
            url.to_string()
        } else {
            format!("https://{url}/")
        }
    });
    let query = url
        .as_deref()
        .and_then(Line::of)
        .into_iter()
        .flat_map(|line| line.parameters());
    let request = [
        Member::new("method", text(exchange.method.as_deref())),
        Member::new("url", text(url.as_deref())),
        Member::new("queryString", pairs(query, arena)),
    ];
    let response = [
        Member::new(
            "status",
            exchange.status.map(|status| Value::integer(arena, status)),
        ),
        Member::new("statusText", text(exchange.reason.as_deref())),
        Member::new("redirectURL", text(exchange.location().as_deref())),
    ];
    let error = text(exchange.error.as_deref()).map(|error| Member::new("_error", error));
    let timings = exchange
        .phases()
        .map(|(phase, milliseconds)| Member::new(phase, number(milliseconds, arena)));
    object!(arena, {
        "startedDateTime": text(exchange.started.as_deref()),
        "time": exchange.time_ms.map(|milliseconds| number(milliseconds, arena)),
        "request": Value::object(arena, request.into_iter().chain(message(exchange.request.as_ref(), "postData", arena))),
        "response": Value::object(arena, response.into_iter().chain(message(exchange.response.as_ref(), "content", arena)).chain(error)),
        "timings": Value::object(arena, timings),
        "serverIPAddress": text(exchange.server.as_deref()),
        "_webSocketMessages": Value::Null,
    })
}

fn message<'a>(
    message: Option<&Message<'_>>,
    holder: &'static str,
    arena: &'a Arena,
) -> Vec<Member<'a>> {
    let Some(Message {
        version,
        headers,
        trailers,
        body,
        ..
    }) = message
    else {
        return Vec::new();
    };
    let mut members = vec![
        Member::new(
            "httpVersion",
            version
                .as_ref()
                .map(|version| Value::string(arena, version)),
        ),
        Member::new("headers", fields(*headers, arena)),
        Member::new(
            "bodySize",
            body.byte_count().map(|bytes| Value::integer(arena, bytes)),
        ),
    ];
    if holder == "content" || body.byte_count() != Some(0) {
        let media_type = body.mime_type().map(|own| Value::string(arena, &own));
        members.push(Member::new(
            holder,
            object!(arena, { "mimeType": media_type }),
        ));
    }
    members.extend(
        trailers
            .iter()
            .next()
            .map(|_| Member::new("_trailers", fields(*trailers, arena))),
    );
    members
}

pub(super) fn fields<'a>(fields: Fields<'_>, arena: &'a Arena) -> Value<'a> {
    pairs(
        fields.iter().map(|field| {
            (
                field
                    .name
                    .clone()
                    .unwrap_or(afterwire_base::tree::MARKER.into()),
                field.spelled(),
            )
        }),
        arena,
    )
}

fn pairs<'a, 't>(
    pairs: impl Iterator<Item = (Cow<'t, str>, Cow<'t, str>)>,
    arena: &'a Arena,
) -> Value<'a> {
    let pair = |(name, value): (Cow<'_, str>, Cow<'_, str>)| object!(arena, { "name": Value::string(arena, &name), "value": Value::string(arena, &value) });
    Value::array(arena, pairs.map(pair).collect::<Vec<_>>())
}

pub(super) fn number(value: f64, arena: &Arena) -> Value<'_> {
    Value::Number(Number::json(
        arena.alloc_str(ryu_js::Buffer::new().format(value)),
    ))
}
