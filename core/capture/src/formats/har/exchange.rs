//! Reads a redacted HAR entry as an [`Exchange`].
//!
//! This never fails. Lenient validation lets any entry through, so a member that is missing or of
//! the wrong type is simply unknown.

use afterwire_base::tree::{Number, Value};

use super::messages;
use crate::exchange::{Exchange, Fields, Message, Side, Timings, measured_ms, nonempty_text};
use crate::layers::{Storage, StoredBody};

pub(super) fn from_entry(entry: Value<'_>) -> Exchange<'_> {
    let request = entry.get("request");
    let response = entry.get("response");
    // Browsers write the status 0 for a request that got no response.
    let status = unquote_number(response.get("status"))
        .as_u64()
        .filter(|&status| status > 0);
    // Chromium and mitmproxy write `_error`, and Playwright writes `_failureText`.
    // For a WebSocket, Chromium has the reason among the messages.
    let error = messages::websocket_failure(entry)
        .or_else(|| nonempty_text(response.get("_error")))
        .or_else(|| nonempty_text(response.get("_failureText")));
    Exchange {
        method: nonempty_text(request.get("method")),
        url: request.get("url").text(),
        status,
        reason: nonempty_text(response.get("statusText")),
        started: nonempty_text(entry.get("startedDateTime")),
        time_ms: measured_ms(unquote_number(entry.get("time"))),
        timings: Some(Timings {
            source: entry.get("timings"),
            phase: |timings, phase| measured_ms(timings.get(phase)),
        }),
        is_other_protocol: false,
        unread: Value::Null,
        server: nonempty_text(entry.get("serverIPAddress")),
        error,
        request: message(entry, Side::Request),
        response: message(entry, Side::Response),
    }
}

/// Some producers put a number in quotes. This gives `200` for `"200"`, and any other value as it
/// is.
fn unquote_number(value: Value<'_>) -> Value<'_> {
    match value {
        Value::Text(text) if text.raw().parse::<serde_json::Number>().is_ok() => {
            Value::Number(Number::json(text.raw()))
        }
        _ => value,
    }
}

/// The request or the response of a HAR entry, or `None` if the entry has no such object.
pub fn message(entry: Value<'_>, side: Side) -> Option<Message<'_>> {
    let message @ Value::Object(_) = entry.get(side.name()) else {
        return None;
    };
    // HAR has no member for trailers, so producers have added their own.
    let trailers = match message.member("_trailers") {
        Some(trailers) => trailers,
        None => message.get("trailers"),
    };
    Some(Message {
        version: nonempty_text(message.get("httpVersion")),
        trailers: Fields(trailers),
        cookies: Fields(message.get("cookies")),
        ..Message::new(side, stored_body(message))
    })
}

/// The member names that lead from a message to the two places where its body can be.
struct BodyPaths {
    text: &'static [&'static str],
    file: &'static [&'static str],
}

const REQUEST_BODY: BodyPaths = BodyPaths {
    text: &["postData", "text"],
    file: &["postData", "_file"],
};

/// Where HTTP Toolkit puts a request's body that is not text.
const BINARY_REQUEST_BODY: BodyPaths = BodyPaths {
    text: &["_content", "text"],
    file: &["_content", "_file"],
};

const RESPONSE_BODY: BodyPaths = BodyPaths {
    text: &["content", "text"],
    file: &["content", "_file"],
};

/// The body of a request or a response: its `text`, or the file that Playwright attached in its
/// place.
#[inline]
pub(super) fn stored_body(message: Value<'_>) -> StoredBody<'_> {
    let (har_content, paths) = body_holder(message);
    let file = har_content.get("_file");
    let text = har_content.get("text");
    let (value, path) = match file {
        // The file was loaded from the archive, and may since have been redacted.
        Value::Encoded(_) | Value::Redacted(_) => (file, paths.file),
        // Only the file's name is here. The empty text that Playwright leaves beside the name is
        // not the body.
        Value::Text(_) if text.is_text("") => (Value::Null, paths.file),
        _ => (text, paths.text),
    };
    StoredBody {
        storage: Storage::Decoded,
        value,
        path,
        message,
        headers: message.get_or_hidden("headers"),
        har_content,
    }
}

/// The object around a message's body, and the paths into it.
#[inline]
fn body_holder(message: Value<'_>) -> (Value<'_>, BodyPaths) {
    if let Some(content) = message.member("content")
        && message.member("postData").is_none()
    {
        return (content, RESPONSE_BODY);
    }
    let post_data = message.get("postData");
    let text = post_data.get("text");
    match message.member("_content") {
        Some(content) if text.is_null() || text.is_text("") => (content, BINARY_REQUEST_BODY),
        _ if post_data.is_null() => (post_data, RESPONSE_BODY),
        _ => (post_data, REQUEST_BODY),
    }
}
