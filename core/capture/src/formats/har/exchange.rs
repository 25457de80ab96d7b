//! A HAR entry as an [`Exchange`].

use afterwire_base::prelude::*;
use afterwire_base::tree::{Number, Value};

use crate::exchange::{
    Content, Datagram, DatagramKind, Exchange, Fields, Message, Side, Timings, duration, iso_time,
    nonempty,
};
use crate::layers::{Storage, Stored};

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
        timings: Some(Timings {
            source: entry.get("timings"),
            phase: |timings, phase| duration(timings.get(phase)),
        }),
        is_other_protocol: false,
        server: nonempty(entry.get("serverIPAddress")),
        // Chromium and mitmproxy write the first, Playwright the second.
        error: nonempty(response.get("_error")).or_else(|| nonempty(response.get("_failureText"))),
        request: message(entry, Side::Request),
        response: message(entry, Side::Response),
    }
}

/// The body of a request or a response: its `text`, or the file that Playwright attached in its place.
#[inline]
pub(super) fn stored_body(message: Value<'_>) -> Stored<'_> {
    let (holder, text_path, file_path): (_, &[_], &[_]) = match message.member("postData") {
        Some(holder) => (holder, &["postData", "text"], &["postData", "_file"]),
        None => (
            message.get("content"),
            &["content", "text"],
            &["content", "_file"],
        ),
    };
    let (value, path) = match (holder.get("_file"), holder.get("text")) {
        (file @ (Value::Encoded(_) | Value::Redacted(_)), _) => (file, file_path),
        // Playwright leaves an empty text beside the name of a file that is not here.
        (Value::Text(_), text) if text.is_text("") => (Value::Null, file_path),
        (_, text) => (text, text_path),
    };
    Stored {
        storage: Storage::Decoded,
        value,
        path,
        headers: message.get_or_hidden("headers"),
        holder,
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

/// One side of an entry, if it has that side.
pub fn message(entry: Value<'_>, side: Side) -> Option<Message<'_>> {
    let message @ Value::Object(_) = entry.get(side.name()) else {
        return None;
    };
    let common = Message::new(side, stored_body(message));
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

pub(super) fn datagram(message: Value<'_>) -> Datagram<'_> {
    /// As seconds, this is past the year 5000.
    const SURELY_MILLISECONDS: f64 = 1e11;
    let kind = DatagramKind::from_opcode(message.member("opcode").map_or(Some(1), Value::as_u64));
    // Chromium and mitmproxy write seconds, Playwright milliseconds.
    let seconds = message.get("time").as_f64().map(|time| {
        if time > SURELY_MILLISECONDS {
            time / 1e3
        } else {
            time
        }
    });
    let content = match Content::from_payload(message.get("data")) {
        Content::Text(text) if kind != DatagramKind::Text => base64_simd::STANDARD
            .decode_to_vec(&*text)
            .map_or(Content::Opaque(text), |bytes| Content::Bytes(bytes.into())),
        other => other,
    };
    Datagram {
        side: Side::of_sender(message.get("type").is_text("send")),
        time: seconds.and_then(iso_time).map(Cow::Owned),
        kind,
        content,
    }
}
