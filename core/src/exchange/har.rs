//! A HAR entry as an [`Exchange`].

use super::{Body, Exchange, Fields, Message, Timings, duration, nonempty};
use crate::tree::Value;

pub(super) fn exchange(entry: Value<'_>) -> Exchange<'_> {
    let (request, response) = (entry.get("request"), entry.get("response"));
    Exchange {
        method: nonempty(request.get("method")),
        url: request.get("url").text(),
        status: response.get("status").as_u64().filter(|&status| status > 0),
        reason: nonempty(response.get("statusText")),
        started: nonempty(entry.get("startedDateTime")),
        time_ms: duration(entry.get("time")),
        timings: Timings::Har(entry.get("timings")),
        server: nonempty(entry.get("serverIPAddress")),
        // Chromium and mitmproxy write the first, Playwright the second.
        error: nonempty(response.get("_error")).or_else(|| nonempty(response.get("_failureText"))),
        request: message(request, "postData", ["/request/postData/text", "/request/postData/_file"]),
        response: message(response, "content", ["/response/content/text", "/response/content/_file"]),
    }
}

fn message<'a>(message: Value<'a>, content: &str, pointers: [&'static str; 2]) -> Option<Message<'a>> {
    let content = message.get(content);
    matches!(message, Value::Object(_)).then(|| Message {
        version: nonempty(message.get("httpVersion")),
        headers: Fields(message.get("headers")),
        trailers: Fields(message.member("_trailers").unwrap_or_else(|| message.get("trailers"))),
        cookies: Fields(message.get("cookies")),
        noted_type: content.get("mimeType"),
        body: body(content, pointers),
    })
}

fn body<'a>(content: Value<'a>, [in_text, in_file]: [&'static str; 2]) -> Body<'a> {
    let text = content.get("text");
    match content.get("_file") {
        stored @ (Value::Encoded(_) | Value::Redacted(_)) => {
            Body { pointer: in_file, stored, ..Body::default() }
        }
        // Playwright leaves an empty text beside the name of a file that is not here.
        Value::Text(_) if text.is_text("") => Body { pointer: in_file, ..Body::default() },
        _ => Body { pointer: in_text, stored: text, is_opaque: !content.get("encoding").is_null() },
    }
}
