//! Recognizes what differs between any two runs, and so says nothing: ids, clocks and host names.
//!
//! Two unequal values go in, and out comes whether their difference is only such noise. A change of
//! type, such as from a number to null, never is.

use core::ops::Range;

use afterwire_api::{self as api, words};
use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

/// Headers that follow from the time, the connection or the body.
const NOISY_HEADERS: &[&str] = &[
    "age",
    "cf-ray",
    "content-length",
    "content-md5",
    "date",
    "etag",
    "expires",
    "host",
    "if-modified-since",
    "if-none-match",
    "last-modified",
    "server-timing",
    "x-ratelimit-remaining",
    "x-ratelimit-reset",
    "x-response-time",
    "x-runtime",
];

/// The last words of the names of ids and clocks, as in `userId` and `created_at`. `_` is the whole
/// name of jQuery's parameter against caching.
const NOISY_LAST_WORDS: &[&str] = &[
    "id",
    "ids",
    "uuid",
    "guid",
    "uid",
    "etag",
    "nonce",
    "cursor",
    "at",
    "timestamp",
    "ts",
    "created",
    "updated",
    "modified",
    "expires",
    "took",
    "elapsed",
    "_",
];

/// Stands for each piece of noise in a masked text.
const MASK: &str = "\0";

/// The seconds since 1970 that pass for a timestamp: from the year 2001 to 2096.
const TIMESTAMP_SECONDS: Range<f64> = 1e9..4e9;

/// About three years. Two runs are seldom further apart, which tells timestamps from amounts.
const MAX_SECONDS_APART: f64 = 1e8;

/// A number of this many digits, such as a timestamp, is noise wherever it is in a text.
const MIN_ID_DIGITS: usize = 10;

/// Whether a header, by its name in lower case, is left out of a comparison. HTTP/2's
/// pseudo-headers are, since they repeat the method, the URL and the status.
pub(super) fn is_noisy_header(name: &str) -> bool {
    name.starts_with(':') || NOISY_HEADERS.contains(&name)
}

/// Whether two unequal `values` under `name` differ only in noise. `hosts` are those of their
/// calls.
pub(super) fn is_noise(name: &str, values: [Value<'_>; 2], hosts: [&str; 2]) -> bool {
    let [first, second] = values;
    if matches!(values, [Value::Number(_), Value::Number(_)]) {
        return is_noisy_name(name) || are_close_timestamps(first, second);
    }
    let (Some(first), Some(second)) = (first.text(), second.text()) else {
        return false;
    };
    // An id that became empty is a real change.
    if is_noisy_name(name) && !first.is_empty() && !second.is_empty() {
        return true;
    }
    mask(&first, hosts[0]) == mask(&second, hosts[1])
}

fn is_noisy_name(name: &str) -> bool {
    let snake_case = words::snake_case(name);
    let last_word = snake_case.rsplit('_').next().unwrap_or_default();
    NOISY_LAST_WORDS.contains(&name) || NOISY_LAST_WORDS.contains(&last_word)
}

/// Whether two numbers read as nearby times since 1970, in seconds, milliseconds or microseconds.
fn are_close_timestamps(first: Value<'_>, second: Value<'_>) -> bool {
    let (Some(first), Some(second)) = (first.as_f64(), second.as_f64()) else {
        return false;
    };
    [1.0, 1e3, 1e6].iter().any(|per_second| {
        let seconds = first / per_second;
        let seconds_apart = (first - second).abs() / per_second;
        TIMESTAMP_SECONDS.contains(&seconds) && seconds_apart < MAX_SECONDS_APART
    })
}

/// `text` with [`MASK`] in the place of each id, each timestamp and each mention of `host`.
///
/// So `https://a.test/books/7` from `a.test` masks like `https://b.test/books/12` from `b.test`.
pub(super) fn mask(text: &str, host: &str) -> String {
    // The whole text is a date as HTTP writes it.
    if jiff::fmt::rfc2822::parse(text).is_ok() {
        return MASK.to_owned();
    }
    let without_host = if host.is_empty() {
        text.to_owned()
    } else {
        text.replace(host, MASK)
    };

    let mut masked = String::new();
    let mut rest = without_host.as_str();
    while let Some(character) = rest.chars().next() {
        if let Some(length) = timestamp_length(rest) {
            masked.push_str(MASK);
            rest = &rest[length..];
            continue;
        }
        // A word, or else one character.
        let length = word_length(rest, "-_").max(character.len_utf8());
        let word = &rest[..length];
        let is_id = if word.bytes().all(|byte| byte.is_ascii_digit()) {
            let is_path_segment = masked.ends_with('/');
            is_path_segment || word.len() >= MIN_ID_DIGITS
        } else {
            // A date without a time, such as a birthday, is data.
            !starts_with_date(rest) && api::is_generated(word)
        };
        masked.push_str(if is_id { MASK } else { word });
        rest = &rest[length..];
    }
    masked
}

/// Whether `text` starts like `2026-01-05`.
fn starts_with_date(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, ..]
    )
}

/// The length of the timestamp, such as `2026-01-05T09:00:00Z`, that `text` starts with.
fn timestamp_length(text: &str) -> Option<usize> {
    const DATE_LENGTH: usize = "2026-01-05".len();
    if !starts_with_date(text) {
        return None;
    }
    let [b'T' | b' ', _, _, b':', ..] = text.as_bytes()[DATE_LENGTH..] else {
        return None;
    };
    let time_start = DATE_LENGTH + 1;
    Some(time_start + word_length(&text[time_start..], ":.+-"))
}

/// How many bytes at the start of `text` are ASCII letters, digits or one of `punctuation`.
fn word_length(text: &str, punctuation: &str) -> usize {
    let ends_word = |c: char| !c.is_ascii_alphanumeric() && !punctuation.contains(c);
    text.find(ends_word).unwrap_or(text.len())
}
