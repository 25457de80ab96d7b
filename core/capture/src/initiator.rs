//! Says what a record itself tells of where its request came from: its page and its initiator.
//!
//! No other record is looked at, so a redirect is not known here.
//!
//! | Producer | Initiator |
//! | --- | --- |
//! | Chrome | `_initiator` is an object with a `type`, and a `url` or a call `stack` |
//! | WebPageTest, chrome-har | `_initiator` is a URL, beside `_initiator_type` and `_initiator_line` |
//! | Firefox, Safari, Playwright, proxies | None. Only the request's [`referer`] hints at it |

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use crate::exchange::{Exchange, nonempty_text};
use crate::redaction::Record;

/// What started a request, as the browser recorded it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Initiator<'a> {
    /// The browser's word, such as `parser`, `script`, `preflight` or `other`.
    pub kind: Option<Cow<'a, str>>,
    /// The document, style sheet or script. For a preflight, the request that needed it.
    pub url: Option<Cow<'a, str>>,
    /// The line in that file, counted from 1.
    pub line: Option<u64>,
}

impl<'a> Initiator<'a> {
    /// `None` if the producer recorded no initiator.
    pub fn from_record(record: &Record<'a>) -> Option<Self> {
        let entry = record.reported;
        let initiator = match entry.get("_initiator") {
            object @ Value::Object(_) => Self::from_object(object),
            url => Self {
                kind: nonempty_text(entry.get("_initiator_type")),
                url: nonempty_text(url),
                line: flat_line(entry),
            },
        };
        (initiator.kind.is_some() || initiator.url.is_some()).then_some(initiator)
    }

    /// Reads Chrome's form, whose lines count from 0.
    fn from_object(object: Value<'a>) -> Self {
        // Code that was evaluated has frames without a URL.
        let mut places = core::iter::once(object).chain(call_frames(object));
        let place = places.find(|place| nonempty_text(place.get("url")).is_some());
        let place = place.unwrap_or_default();
        let line_index = place.get("lineNumber").as_u64();
        Self {
            kind: nonempty_text(object.get("type")),
            url: place.get("url").text(),
            line: line_index.map(|index| index.saturating_add(1)),
        }
    }
}

/// Reads `_initiator_line`, which chrome-har counts from 1. WebPageTest, the producer that writes
/// `_bytesIn`, counts it from 0.
fn flat_line(entry: Value<'_>) -> Option<u64> {
    let line = match entry.get("_initiator_line") {
        Value::Text(digits) => digits.get().parse().ok()?,
        number => number.as_u64()?,
    };
    if entry.member("_bytesIn").is_some() {
        return Some(line.saturating_add(1));
    }
    (line > 0).then_some(line)
}

/// The frames of an initiator's stack, the innermost first, and then of the stacks that scheduled it.
fn call_frames(initiator: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let stacks = core::iter::successors(initiator.member("stack"), |stack| stack.member("parent"));
    stacks.flat_map(|stack| stack.get("callFrames").items().iter().copied())
}

/// The URL of each script that was on the call stack when the request was made.
pub fn stack_urls<'a>(record: &Record<'a>) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
    let frames = call_frames(record.reported.get("_initiator"));
    frames.filter_map(|frame| nonempty_text(frame.get("url")))
}

/// The id of the page that the request belongs to: a HAR entry's `pageref`.
pub fn page_id<'a>(record: &Record<'a>) -> Option<Cow<'a, str>> {
    id_text(record.reported.get("pageref"))
}

/// A page's id as text. Some producers write a number.
pub fn id_text(id: Value<'_>) -> Option<Cow<'_, str>> {
    match id {
        Value::Number(number) => Some(number.literal.into()),
        _ => nonempty_text(id),
    }
}

/// The origin of the page that asked, which a NetLog has even for a request that was never sent.
pub fn asking_origin<'a>(record: &Record<'a>) -> Option<&'a str> {
    match record.reported.get("initiator_origin") {
        // An origin has no character that JSON escapes.
        Value::Text(origin) => Some(origin.raw()),
        _ => None,
    }
}

/// The request's `Referer`. Across origins a browser cuts it down to the origin.
pub fn referer<'a>(exchange: &Exchange<'a>) -> Option<Cow<'a, str>> {
    request_header(exchange, "referer")
}

/// What the browser says that it wanted, such as `script` or `image`: `_resourceType`,
/// WebPageTest's `_request_type`, or else the request's `Sec-Fetch-Dest`. Its case varies.
pub fn destination<'a>(record: &Record<'a>, exchange: &Exchange<'a>) -> Option<Cow<'a, str>> {
    nonempty_text(record.reported.get("_resourceType"))
        .or_else(|| nonempty_text(record.reported.get("_request_type")))
        .or_else(|| request_header(exchange, "sec-fetch-dest"))
}

fn request_header<'a>(exchange: &Exchange<'a>, name: &str) -> Option<Cow<'a, str>> {
    let request = exchange.request.as_ref()?;
    nonempty_text(request.body.stored.header(name).next()?)
}
