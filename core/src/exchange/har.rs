//! A HAR entry as an [`Exchange`].

use super::{Body, Exchange, Fields, Message, nonempty};
use crate::tree::Value;

/// `ssl` is a part of `connect`.
const PHASES: [&str; 7] = ["blocked", "dns", "connect", "ssl", "send", "wait", "receive"];

pub(super) fn exchange(entry: Value<'_>) -> Exchange<'_> {
    let (request, response, timings) = (entry.get("request"), entry.get("response"), entry.get("timings"));
    let duration = |value: Value<'_>| value.as_f64().filter(|&milliseconds| milliseconds >= 0.0);
    Exchange {
        method: nonempty(request.get("method")),
        url: request.get("url").text(),
        status: response.get("status").as_u64().filter(|&status| status > 0),
        reason: nonempty(response.get("statusText")),
        started: nonempty(entry.get("startedDateTime")),
        time_ms: duration(entry.get("time")),
        phases: PHASES.into_iter().filter_map(|phase| Some((phase, duration(timings.get(phase))?))).collect(),
        server: nonempty(entry.get("serverIPAddress")),
        // Chromium and mitmproxy write the first, Playwright the second.
        error: nonempty(response.get("_error")).or_else(|| nonempty(response.get("_failureText"))),
        request: message(request, "postData", "/request/postData/text"),
        response: message(response, "content", "/response/content/text"),
    }
}

fn message<'a>(message: Value<'a>, content: &str, pointer: &'static str) -> Option<Message<'a>> {
    let content = message.get(content);
    matches!(message, Value::Object(_)).then(|| Message {
        version: nonempty(message.get("httpVersion")),
        headers: Fields(message.get("headers")),
        trailers: Fields(message.member("_trailers").unwrap_or_else(|| message.get("trailers"))),
        cookies: Fields(message.get("cookies")),
        noted_type: content.get("mimeType"),
        body: Body { pointer, stored: content.get("text"), is_opaque: !content.get("encoding").is_null() },
    })
}
