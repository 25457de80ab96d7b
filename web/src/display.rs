//! Turns captured text and figures into the strings that the page shows.
//!
//! Captured text comes out bounded in length, and with its control characters spelled out.

use afterwire_base::wording;
use afterwire_core::boundary::views::{Call, Row};

const SHORT_TEXT_BYTES: usize = 4096;
const LONG_TEXT_BYTES: usize = 512 << 10;

/// The largest percentage, either way, that a style is given. A bar can lie far outside its track
/// when the time window is narrow.
const MAX_PERCENT: f64 = 1e4;

/// Scales the time of a phase to its `flex-grow`. Factors that add up to less than 1 would leave
/// part of the bar empty.
pub(crate) const FLEX_GROW_PER_MS: u16 = 1000;

/// Captured text as one safe line, cut to fit a label or a cell.
pub(crate) fn short_text(text: &str) -> String {
    truncated_line(text, SHORT_TEXT_BYTES)
}

/// Captured text as one safe line, for a value that is there to be read in full.
pub(crate) fn long_text(text: &str) -> String {
    truncated_line(text, LONG_TEXT_BYTES)
}

fn truncated_line(text: &str, max_bytes: usize) -> String {
    let start = &text[..text.floor_char_boundary(max_bytes)];
    let ellipsis = if text.len() > max_bytes { "…" } else { "" };
    format!("{}{ellipsis}", wording::line(start))
}

/// A number with its thousands set off, as in `12,345`.
pub(crate) fn with_commas(number: u64) -> String {
    if number < 1000 {
        return number.to_string();
    }
    format!("{},{:03}", with_commas(number / 1000), number % 1000)
}

/// A number and its noun, as in `1 call` and `1,200 calls`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", with_commas(count))
}

/// A time as in `241 ms`, or nothing if it is not known.
pub(crate) fn optional_duration(milliseconds: Option<f64>) -> String {
    milliseconds.map(wording::duration).unwrap_or_default()
}

/// `part` of `whole` as a length in CSS: 1 of 8 is `12.500%`.
pub(crate) fn css_percent(part: f64, whole: f64) -> String {
    let percent = if whole > 0.0 {
        (part / whole * 100.0).clamp(-MAX_PERCENT, MAX_PERCENT)
    } else {
        0.0
    };
    format!("{percent:.3}%")
}

/// A URL's host, and what follows it: `https://a.example/b?c` gives `a.example` and `/b?c`.
pub(crate) fn split_host_and_path(url: &str) -> (&str, &str) {
    let Some((_scheme, rest)) = url.split_once("://") else {
        return ("", url);
    };
    match rest.find(['/', '?']) {
        Some(path_start) => rest.split_at(path_start),
        None => (rest, "/"),
    }
}

/// A call as in `GET /books?page=2` or `POST /graphql GetBook`.
pub(crate) fn method_and_path(call: &Call<'_>) -> String {
    let method = call.method.as_deref().unwrap_or_default();
    let url = call.url.as_deref().unwrap_or_default();
    let (_host, path) = split_host_and_path(url);
    let operation = call.operation.as_deref().unwrap_or_default();
    short_text(format!("{method} {path} {operation}").trim_end())
}

/// What a record is: a call's method and path, or an event's name.
pub(crate) fn row_title(row: &Row<'_>) -> String {
    match row {
        Row::Call(call) => method_and_path(call),
        Row::Event(event) => short_text(event.name.as_deref().unwrap_or("Event")),
    }
}
