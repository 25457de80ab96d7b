//! A HAR entry as an [`Exchange`].

use afterwire_base::tree::{Number, Value};

use super::{Exchange, Fields, Message, Side, Timings, duration, nonempty};
use crate::formats::Format;
use crate::redaction::Record;

/// The member in which a scenario's entry lists the pointers that have redaction markers.
pub const MARKED: &str = "_redacted";
pub const MARKED_URL: &str = "/request/url";

impl Record<'_> {
    pub fn has_marker_at(&self, pointer: &str) -> bool {
        self.reported
            .get(MARKED)
            .items()
            .iter()
            .any(|own| own.is_text(pointer))
    }

    /// Whether a scenario kept the request from being sent.
    pub fn is_blocked(&self) -> bool {
        matches!(self.reported.get("_blocked"), Value::Bool(true))
    }
}

pub(super) fn exchange(entry: Value<'_>) -> Exchange<'_> {
    let (request, response) = (entry.get("request"), entry.get("response"));
    Exchange {
        method: nonempty(request.get("method")),
        url: request.get("url").text(),
        status: figure(response.get("status"))
            .as_u64()
            .filter(|&status| status > 0),
        reason: nonempty(response.get("statusText")),
        started: nonempty(entry.get("startedDateTime")),
        time_ms: duration(figure(entry.get("time"))),
        timings: Timings::Har(entry.get("timings")),
        server: nonempty(entry.get("serverIPAddress")),
        // Chromium and mitmproxy write the first, Playwright the second.
        error: nonempty(response.get("_error")).or_else(|| nonempty(response.get("_failureText"))),
        request: message(entry, Side::Request),
        response: message(entry, Side::Response),
    }
}

/// Some producers put a number in quotes.
fn figure(value: Value<'_>) -> Value<'_> {
    match value {
        Value::Text(text) if text.raw().parse::<serde_json::Number>().is_ok() => {
            Value::Number(Number::json(text.raw()))
        }
        _ => value,
    }
}

fn message(entry: Value<'_>, side: Side) -> Option<Message<'_>> {
    let (common, message) = Message::of(Format::Har, entry, side)?;
    Some(Message {
        version: nonempty(message.get("httpVersion")),
        trailers: Fields(
            message
                .member("_trailers")
                .unwrap_or_else(|| message.get("trailers")),
        ),
        cookies: Fields(message.get("cookies")),
        ..common
    })
}
