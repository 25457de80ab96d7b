//! How many bytes of a response crossed the network: its head, and its body as it was coded.
//!
//! A record goes in, and a [`Transfer`] comes out, or `None` if the record does not say. WebSocket
//! messages, TLS and TCP are never counted.
//!
//! Invariant: the length of a credential that the gate took out is never a part of a count.

use afterwire_base::tree::Value;

use crate::exchange::{Account, Exchange, Message};
use crate::layers::{Storage, StoredBody};
use crate::redaction::Record;
use crate::served_by;

/// The schemes of URLs that a browser answers without a network.
const LOCAL_SCHEMES: &[&str] = &["data:", "blob:", "file:", "about:", "chrome-extension:"];

/// The length of CRLF, and also that of the `: ` in a header line.
const SEPARATOR_BYTES: u64 = 2;

/// The bytes of one response on the wire.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Transfer {
    /// How many are known of. It is 0 for a response from the cache.
    pub bytes: u64,
    /// Whether there were more, because the head or a part of it could not be counted.
    pub is_partial: bool,
}

impl Transfer {
    /// The transfer of the response in `exchange`, which is that of `record`.
    pub fn from_exchange(record: &Record<'_>, exchange: &Exchange<'_>) -> Option<Self> {
        let response = exchange.response.as_ref()?;
        match response.body.stored.storage {
            Storage::Decoded => from_har(record.reported, exchange, response),
            _ if served_by::is_from_cache(record.reported) => Some(Self::whole(0)),
            Storage::AsSent | Storage::Dechunked => from_stored_message(exchange, response),
        }
    }

    fn whole(bytes: u64) -> Self {
        Self {
            bytes,
            is_partial: false,
        }
    }
}

/// Goes by the producer's own measurements, since a HAR does not have the bytes that were sent.
fn from_har(entry: Value<'_>, exchange: &Exchange<'_>, response: &Message<'_>) -> Option<Transfer> {
    let stored = response.body.stored;
    // Chrome, Safari, Playwright and chrome-har. Chrome writes 0 for a WebSocket's handshake.
    if let Some(bytes) = measured_bytes(stored.message.get("_transferSize"))
        && (bytes > 0 || exchange.status != Some(101))
    {
        return Some(Transfer::whole(bytes));
    }
    let body_size = measured_bytes(stored.message.get("bodySize"));
    // WebPageTest, which in some releases leaves the head out.
    if let Some(bytes) = measured_bytes(entry.get("_bytesIn")) {
        let is_partial = body_size == Some(bytes);
        return Some(Transfer { bytes, is_partial });
    }
    if is_answered_locally(entry, exchange) {
        return Some(Transfer::whole(0));
    }
    exchange.status?;

    // No head is empty. Producers write 0 as well as -1 for one that they did not measure.
    let head = measured_bytes(stored.message.get("headersSize")).filter(|&bytes| bytes > 0);
    let body = if response.body.is_ruled_out() {
        // With a 304, Firefox gives the `bodySize` of what it had in its cache.
        if head.is_none() && body_size.is_none() {
            return None;
        }
        0
    } else if let Some(bytes) = body_size.filter(|&bytes| includes_head(entry, bytes, head)) {
        return Some(Transfer::whole(bytes));
    } else {
        coded_body_bytes(stored, body_size?)?
    };
    Some(Transfer {
        bytes: body.saturating_add(head.unwrap_or(0)),
        is_partial: head.is_none(),
    })
}

/// A count of bytes, which may be in quotes. HAR writes -1 for what was not measured.
pub(crate) fn measured_bytes(count: Value<'_>) -> Option<u64> {
    match count {
        Value::Text(digits) => digits.get().parse().ok(),
        _ => count.as_u64(),
    }
}

fn is_answered_locally(entry: Value<'_>, exchange: &Exchange<'_>) -> bool {
    let url = exchange.url.as_deref().unwrap_or_default();
    // A 304 is the server's answer, although the body then comes from the cache.
    let is_from_cache = served_by::is_from_cache(entry) && exchange.status != Some(304);
    is_from_cache
        || served_by::is_from_service_worker(entry)
        || LOCAL_SCHEMES.iter().any(|scheme| url.starts_with(scheme))
}

/// Whether `body_size` counts the head too, as it does in each Firefox that writes `_securityState`.
fn includes_head(entry: Value<'_>, body_size: u64, head: Option<u64>) -> bool {
    entry.member("_securityState").is_some() && head.is_some_and(|head| body_size >= head)
}

/// The length of the body as it was sent. For a compressed one, Internet Explorer gives
/// the decoded length as `body_size`.
fn coded_body_bytes(stored: StoredBody<'_>, body_size: u64) -> Option<u64> {
    let equals_content = measured_bytes(stored.har_content.get("size")) == Some(body_size);
    if body_size == 0 || !equals_content || !stored.has_content_coding() {
        return Some(body_size);
    }
    // Internet Explorer writes a length as `6,219`.
    let header = stored.header("content-length").next().and_then(Value::text);
    if let Some(Ok(length)) = header.map(|length| length.replace(',', "").parse()) {
        return Some(length);
    }
    match stored.value {
        Value::Text(text) if text.len() as u64 == body_size => None,
        _ => Some(body_size),
    }
}

/// Counts what a proxy stored, which is still compressed.
fn from_stored_message(exchange: &Exchange<'_>, response: &Message<'_>) -> Option<Transfer> {
    let body = response.body;
    let mut transfer = head(exchange, response);
    let body_bytes = match body.account() {
        // Fiddler writes its own account of a tunnel where the body of a `CONNECT` would be.
        _ if body.is_ruled_out() => 0,
        Account::Absent => 0,
        Account::Whole => body.byte_count().or(body.stored.content_length())?,
        Account::Cut(cut) => {
            // The rest may never have been sent.
            transfer.is_partial = true;
            cut.kept_bytes
        }
        Account::Unknown(_) => {
            // A NetLog without bytes counts them as they are decoded.
            let counted = measured_bytes(body.stored.har_content.get("size"));
            let counted = counted.filter(|_| !body.stored.has_content_coding());
            body.stored.content_length().or(counted)?
        }
    };
    let is_chunked = body.stored.header("transfer-encoding").next().is_some();
    transfer.is_partial |= is_chunked && body.stored.storage == Storage::Dechunked;
    transfer.bytes = transfer.bytes.saturating_add(body_bytes);
    Some(transfer)
}

/// The head as HTTP/1 spells it, without the values that the gate took out. Later versions compress
/// it, to a length that no proxy notes.
fn head(exchange: &Exchange<'_>, response: &Message<'_>) -> Transfer {
    let version = response.version.as_deref().unwrap_or_default();
    if !version.starts_with("HTTP/1") {
        return Transfer {
            bytes: 0,
            is_partial: true,
        };
    }
    let length = |text: Option<&str>| text.map_or(0, |text| text.len() as u64);
    let status_line = (version.len() + " 200 ".len()) as u64 + length(exchange.reason.as_deref());
    // The status line ends in CRLF, and so does the blank line after the headers.
    let mut head = Transfer::whole(status_line + 2 * SEPARATOR_BYTES);
    for header in response.headers.iter() {
        head.bytes += length(header.name.as_deref()) + length(header.value.as_deref());
        head.bytes += 2 * SEPARATOR_BYTES;
        head.is_partial |= header.is_redacted || header.name.is_none() || header.value.is_none();
    }
    head
}
