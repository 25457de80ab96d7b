//! Holds what is stored of a body against the lengths that its record gives for it.
//!
//! A body goes in, and the length that shows it to be cut comes out. A HAR's lengths often exceed its
//! text although nothing is missing, since producers count other things. Each such habit that real
//! files show is allowed for here, because a body that is taken for cut is never served.

use afterwire_base::tree::{Text, Value};
use serde::de::IgnoredAny;

use super::Side;
use super::body::Body;
use crate::layers::{MediaType, Storage};

/// Where Firefox cuts a body, unless `devtools.netmonitor.responseBodyLimit` is changed.
const FIREFOX_LIMIT: u64 = 1 << 20;

/// The length of UTF-8's byte order mark, which a producer drops when it decodes.
const BYTE_ORDER_MARK_BYTES: u64 = 3;

/// The most that compression, chunks and a response's head are taken to add to a body.
const TRANSFER_OVERHEAD_BYTES: u64 = 1024;

/// The longest that no bytes are once compressed. gzip makes 20 of them.
const COMPRESSED_EMPTY_BYTES: u64 = 32;

/// Whether the record says that a body had content, although none of it is stored.
pub(super) fn denies_empty(body: Body<'_>) -> bool {
    let stored = body.stored;
    let empty_length = if stored.has_content_coding() {
        COMPRESSED_EMPTY_BYTES
    } else {
        0
    };
    // A body that is only a byte order mark decodes to no text.
    let empty_size = if stored.value.is_text("") {
        empty_length.max(BYTE_ORDER_MARK_BYTES)
    } else {
        empty_length
    };
    if stored.har_content.get("size").as_u64() > Some(empty_size) {
        return true;
    }
    if let Some(length) = stored.content_length() {
        return length > empty_length;
    }
    if body.side() == Side::Response || stored.storage != Storage::Decoded {
        return false;
    }
    // Browsers do not hand a producer an upload that is a stream, or a form with a file.
    let media_type = MediaType::parse(&body.mime_type().unwrap_or_default());
    stored.message.get("bodySize").as_u64() > Some(0)
        || stored.header("transfer-encoding").next().is_some()
        || media_type.parameter("boundary").is_some()
}

/// The length of the whole body, if the record gives one above the `count` bytes that are stored.
pub(super) fn beyond_bytes(body: Body<'_>, count: u64) -> Option<u64> {
    let whole = claimed_length(body, count)?;
    // Some producers give the length of the base64 as the `size`.
    let counts_base64 = match body.stored.value {
        Value::Encoded(encoded) => whole == encoded.text.len() as u64,
        Value::Text(base64) => whole == base64.len() as u64,
        _ => false,
    };
    (whole > count && !counts_base64).then_some(whole)
}

/// The length of the whole body, if the record gives one that a HAR's `text` falls short of.
pub(super) fn beyond_text(body: Body<'_>, text: Text<'_>) -> Option<u64> {
    let length = text.len() as u64;
    let whole = claimed_length(body, length).filter(|&whole| whole != length)?;
    let text = &*text.get();
    if whole > FIREFOX_LIMIT && ends_at_firefox_limit(text) {
        return Some(whole);
    }
    let is_cut = whole > longest_original(body, text)
        && !is_utf16_with_mark(text, whole)
        && !is_closed_json(text);
    is_cut.then_some(whole)
}

/// The length that the record gives for the body, of which `kept` bytes are stored.
fn claimed_length(body: Body<'_>, kept: u64) -> Option<u64> {
    let stored = body.stored;
    // The `Content-Length` of a 304 is not that of the cached body that a browser notes with it.
    let content_length = stored.content_length().filter(|_| !body.is_ruled_out);
    if stored.storage != Storage::Decoded {
        return content_length;
    }
    if body.side() == Side::Request {
        return stored.sent_length();
    }
    if content_length == Some(kept) {
        return content_length;
    }

    // `Content-Length` counts compressed bytes, and a HAR has them inflated.
    let is_compressed = stored.has_content_coding();
    let content_length = content_length.filter(|_| !is_compressed);
    // WebPageTest gives what was transferred as the `size`, which for a small body is more.
    let is_wrapped = is_compressed || stored.header("transfer-encoding").next().is_some();
    let transferred = stored.message.get("bodySize").as_u64();
    let counts_transfer = |&size: &u64| {
        is_wrapped && Some(size) == transferred && size <= kept + TRANSFER_OVERHEAD_BYTES
    };
    let size = stored.har_content.get("size").as_u64();
    size.filter(|size| !counts_transfer(size))
        .max(content_length)
}

/// Whether `text` is as long as Firefox's limit in bytes, but for a split character, or in characters.
fn ends_at_firefox_limit(text: &str) -> bool {
    let length = text.len() as u64;
    length.abs_diff(FIREFOX_LIMIT) < char::MAX_LEN_UTF8 as u64
        || text.encode_utf16().count() as u64 == FIREFOX_LIMIT
}

/// The most bytes that `text` can have been, if it is all of the body.
fn longest_original(body: Body<'_>, text: &str) -> u64 {
    let charset = body.stored.charset(text.as_bytes());
    let encoded = if charset.is_some_and(|charset| charset.name().starts_with("UTF-16")) {
        2 * text.encode_utf16().count()
    } else {
        text.len()
    };
    // Fiddler writes each CRLF as LF.
    let lost_returns = if text.contains('\r') {
        0
    } else {
        memchr::memchr_iter(b'\n', text.as_bytes()).count()
    };
    (encoded + lost_returns) as u64 + BYTE_ORDER_MARK_BYTES
}

/// Whether `length` is that of `text` in UTF-16 after a byte order mark, which needs no header.
fn is_utf16_with_mark(text: &str, length: u64) -> bool {
    let units = text.trim_start_matches('\u{feff}').encode_utf16().count() as u64;
    length == 2 * (units + 1)
}

/// Whether `text` is a whole JSON object or array. One that was cut would lack its closing bracket,
/// so the length is stale: a tool has scrubbed the text, or taken its white space out.
fn is_closed_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok()
}
