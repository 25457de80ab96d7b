//! Reads a message's body: its media type, its text, and its JSON.
//!
//! A body that cannot be read gives `None`, never an error.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_capture::exchange::{Account, Body, Message};
use afterwire_capture::layers::MediaType;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Whether a response is known to have had no body, rather than one that the capture lacks.
pub fn is_bodiless(response: &Message<'_>, status: u64) -> bool {
    if lacks_something(response.body) {
        return false;
    }
    if let Some(byte_count) = response.body.byte_count() {
        return byte_count == 0;
    }
    // Browsers leave a HAR's `text` out where there was none. The status or the `size` then tells.
    let stored = response.body.stored;
    let status_forbids_body = matches!(status, 204 | 205);
    stored.value.is_null()
        && (status_forbids_body || stored.har_content.get("size").as_u64() == Some(0))
}

/// Whether the capture has less of a body than there was.
fn lacks_something(body: Body<'_>) -> bool {
    match body.account() {
        Account::Absent | Account::Whole => false,
        Account::Cut(_) | Account::Unknown(_) => true,
    }
}

/// The essence of the body's media type, if it is valid: `type/subtype` in lower case, without
/// parameters.
pub fn essence(body: Body<'_>) -> Option<String> {
    MediaType::valid_essence(&body.mime_type()?)
}

/// Whether a media type is `application/json` or `application/…+json`.
pub(crate) fn is_json(essence: &str) -> bool {
    essence
        .strip_prefix("application/")
        .is_some_and(|subtype| subtype == "json" || subtype.ends_with("+json"))
}

/// Whether a media type is JSON, plain text or Markdown, all of which APIs answer with.
pub fn is_json_like(essence: &str) -> bool {
    is_json(essence) || matches!(essence, "text/plain" | "text/markdown")
}

/// Whether the body's media type says that it is JSON.
pub(crate) fn is_declared_json(body: Body<'_>) -> bool {
    essence(body).is_some_and(|essence| is_json(&essence))
}

/// A body without its codings, as text. `None` unless it is whole, UTF-8 and within
/// [`limits::RENDERED_BYTES`].
pub fn text<'a>(body: Body<'a>) -> Option<Cow<'a, str>> {
    body.whole_text()
}

/// A body as a tree, if its text is JSON. Its media type is not looked at.
pub(crate) fn parse_json<'a>(body: Body<'_>, arena: &'a Arena) -> Option<Value<'a>> {
    let text = text(body)?;
    let json = arena.alloc_str(text.trim_start_matches(BYTE_ORDER_MARK));
    afterwire_base::json::parse(json, arena, limits::NESTING).ok()
}
