//! Writes a transaction as an entry of a HAR, and a page as one of its pages.
//!
//! Members whose names start with `_` are extensions, as HAR allows. No credential or secret is taken out here: the
//! core does that when it reads the HAR.

use afterwire_base::plugins::{Exchange, Message};
use afterwire_capture::evidence::NetworkContent;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::causes;
use super::devtools::events::{Headers, Response, Timing};
use super::pages::Page;
use super::transaction::{self, Side, Transaction};

const MS_PER_SECOND: f64 = 1e3;

/// What a HAR has for the time of a phase that did not take place.
const SKIPPED_PHASE: f64 = -1.0;

/// The entry, with only what `content` selects. There is none for a request without a method or a whole URL.
pub fn from_transaction(
    mut transaction: Transaction,
    content: NetworkContent,
    is_blocked: bool,
) -> Option<Value> {
    let error = error_text(&transaction, is_blocked);
    if transaction.is_response_bodiless() {
        transaction.response_body.get_or_insert_default();
    }
    let cache = cache_name(&transaction);
    let response = transaction.response.unwrap_or_default();
    let version = http_version(&response);
    let total_ms = transaction
        .end
        .map(|end| round_ms((end - transaction.start) * MS_PER_SECOND));

    let exchange = Exchange {
        started: date_time(transaction.wall_time),
        time_ms: total_ms,
        method: transaction.method,
        url: transaction.url,
        request: Message {
            version: version.clone(),
            headers: owned_fields(&transaction.request_headers),
            body: transaction.request_body,
        },
        status: response.status.and_then(|status| status.try_into().ok()),
        response: Some(Message {
            version,
            headers: owned_fields(&response.headers),
            body: transaction.response_body.filter(|_| content.response_body),
        }),
    };
    let mut entry = exchange.into_entry()?;

    // The rest is what an `Exchange` has no field for.
    let total_ms = total_ms.unwrap_or_default();
    entry["timings"] = timings(&response.timing, transaction.start, total_ms);
    entry["_resourceType"] = transaction.resource_type.into();
    entry["response"]["statusText"] = response.status_text.into();
    entry["response"]["redirectURL"] = transaction.redirect_url.into();
    if let Some(error) = error {
        entry["response"]["_error"] = error.into();
    }
    if let Some(address) = response.remote_ip_address {
        entry["serverIPAddress"] = address.trim_matches(['[', ']']).into();
    }
    if let Some(cache) = cache {
        entry["_fromCache"] = cache.into();
    }
    // The browser also gives 0 for what it did not measure, such as a preflight.
    let is_measured = |&bytes: &f64| bytes > 0.0 || cache.is_some();
    if let Some(bytes) = transaction.transferred_bytes.filter(is_measured) {
        entry["response"]["_transferSize"] = (bytes as u64).into();
    }
    if let Some(initiator) = &transaction.initiator {
        entry["_initiator"] = causes::initiator(initiator, content);
    }
    if is_blocked {
        entry["_blocked"] = true.into();
    }
    transaction.verdicts.write(&mut entry, content);
    if !transaction.messages.is_empty() {
        let messages = transaction.messages.iter().map(socket_message);
        entry["_webSocketMessages"] = messages.collect();
    }
    // This comes last, because the entry's `mimeType` was read from the headers.
    if !content.header_values {
        for side in ["request", "response"] {
            for header in entry[side]["headers"].as_array_mut()? {
                header["value"] = Value::Null;
            }
        }
    }
    Some(entry)
}

/// An item of the HAR's `pages`. `request` is the first hop of the navigation that brought its document.
pub fn from_page(page: &Page, id: &str, request: &Transaction) -> Value {
    let since_start = |time: Option<f64>| {
        time.map_or(SKIPPED_PHASE, |time| {
            round_ms((time - request.start) * MS_PER_SECOND)
        })
    };
    json!({
        "id": id,
        "title": request.url,
        "startedDateTime": date_time(request.wall_time),
        "pageTimings": {"onContentLoad": since_start(page.content_loaded), "onLoad": since_start(page.loaded)},
    })
}

/// The cache that the response came from. The browser's is turned off, but a page may still reuse what it has loaded.
fn cache_name(transaction: &Transaction) -> Option<&'static str> {
    if transaction.is_from_memory_cache {
        return Some("memory");
    }
    transaction
        .response
        .as_ref()?
        .from_disk_cache
        .then_some("disk")
}

/// Why the transaction failed, if it did. The text is never empty.
fn error_text(transaction: &Transaction, is_blocked: bool) -> Option<String> {
    if is_blocked {
        return Some("blocked: outside allowed_origins".to_owned());
    }
    match (
        transaction.error.as_deref(),
        &transaction.verdicts.blocked_reason,
    ) {
        (Some("") | None, Some(reason)) => Some(format!("blocked: {reason}")),
        (Some(""), None) => Some("failed, and the browser gave no reason".to_owned()),
        (Some(error), _) => Some(error.to_owned()),
        (None, None) if transaction.response.is_none() => {
            Some("no answer had come when the visit ended".to_owned())
        }
        (None, None) => None,
    }
}

/// The protocol as a HAR spells it: `h2` becomes `HTTP/2`.
fn http_version(response: &Response) -> Option<String> {
    let protocol = response.protocol.as_ref()?;
    let spelled_out = protocol.replace("h2", "http/2").replace("h3", "http/3");
    Some(spelled_out.to_uppercase())
}

/// Seconds since 1970, written like `2026-01-05T09:00:00.000Z`.
fn date_time(wall_time: f64) -> Option<String> {
    let timestamp = Timestamp::from_millisecond((wall_time * MS_PER_SECOND) as i64).ok()?;
    Some(format!("{timestamp:.3}"))
}

fn owned_fields(headers: &Headers) -> Vec<(String, String)> {
    headers
        .fields()
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

/// A WebSocket message, as Chromium's own HAR export has it.
fn socket_message(message: &transaction::Message) -> Value {
    let direction = match message.side {
        Side::Request => "send",
        Side::Response => "receive",
    };
    json!({
        "type": direction,
        "time": message.wall_time,
        "opcode": message.frame.opcode,
        "data": message.frame.payload_data,
    })
}

/// The duration of each phase, for a request that the page made at `start` and that took `total_ms`.
///
/// The marks of `timing` are in milliseconds after its `request_time`, when the network stack took up the request.
/// That and `start` are in seconds.
fn timings(timing: &Timing, start: f64, total_ms: f64) -> Value {
    let queued_ms = match reached(timing.request_time) {
        Some(request_time) => (request_time - start) * MS_PER_SECOND,
        None => 0.0,
    };
    let first_mark = reached(timing.dns_start)
        .or(reached(timing.connect_start))
        .or(reached(timing.send_start))
        .unwrap_or_default();
    let receive_ms = match reached(timing.receive_headers_end) {
        Some(headers_end) => round_ms(total_ms - queued_ms - headers_end),
        None => 0.0,
    };
    json!({
        "blocked": round_ms(queued_ms + first_mark),
        "dns": between(timing.dns_start, timing.dns_end).unwrap_or(SKIPPED_PHASE),
        "connect": between(timing.connect_start, timing.connect_end).unwrap_or(SKIPPED_PHASE),
        "ssl": between(timing.ssl_start, timing.ssl_end).unwrap_or(SKIPPED_PHASE),
        "send": between(timing.send_start, timing.send_end).unwrap_or_default(),
        "wait": between(timing.send_end, timing.receive_headers_end).unwrap_or(total_ms),
        "receive": receive_ms,
    })
}

/// The mark, unless it is the browser's -1 for one that was never reached.
fn reached(mark: Option<f64>) -> Option<f64> {
    mark.filter(|&time| time >= 0.0)
}

/// The milliseconds between two marks, if both were reached.
fn between(from: Option<f64>, to: Option<f64>) -> Option<f64> {
    Some(round_ms(reached(to)? - reached(from)?))
}

/// Rounds milliseconds to three decimals, and a negative duration to zero.
fn round_ms(exact: f64) -> f64 {
    (exact.max(0.0) * 1e3).round() / 1e3
}
