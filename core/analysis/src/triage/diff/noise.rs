//! What differs between any two runs, and so says nothing: ids and clocks.

use afterwire_api as api;
use afterwire_api::words;
use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

/// Headers that follow from the time, the connection or the body.
const HEADERS: &[&str] = &[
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

/// The last words of the names of ids and clocks.
const NAMES: &[&str] = &[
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

pub(super) fn is_noisy_header(name: &str) -> bool {
    name.starts_with(':') || HEADERS.contains(&name)
}

/// Whether two scalars that are not equal differ only in noise. Each comes with its call's host.
pub(super) fn is_noise(name: &str, [(a, host_a), (b, host_b)]: [(Value<'_>, &str); 2]) -> bool {
    let snake = words::snake_case(name);
    let is_named = NAMES.contains(&name)
        || snake
            .rsplit('_')
            .next()
            .is_some_and(|last| NAMES.contains(&last));
    // Two runs are seldom years apart, which tells clocks from amounts.
    let are_clocks = a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| {
        [1.0, 1e3, 1e6]
            .iter()
            .any(|unit| (1e9..4e9).contains(&(a / unit)) && (a - b).abs() / unit < 1e8)
    });
    match (a, b, a.text().zip(b.text())) {
        (Value::Number(_), Value::Number(_), _) => is_named || are_clocks,
        (.., Some((a, b))) => {
            (is_named && !a.is_empty() && !b.is_empty()) || masked(&a, host_a) == masked(&b, host_b)
        }
        _ => false,
    }
}

/// `text` with one mark for each id, clock, and mention of its own host.
pub(super) fn masked(text: &str, host: &str) -> String {
    if jiff::fmt::rfc2822::parse(text).is_ok() {
        return "\0".to_owned();
    }
    let text = if host.is_empty() {
        text.to_owned()
    } else {
        text.replace(host, "\0")
    };
    let (mut masked, mut rest) = (String::new(), &*text);
    while let Some(first) = rest.chars().next() {
        let run = |from: usize, marks: &str| {
            rest[from..]
                .find(|c: char| !c.is_ascii_alphanumeric() && !marks.contains(c))
                .map_or(rest.len(), |at| from + at)
        };
        let is_date = matches!(
            rest.as_bytes(),
            [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, ..]
        );
        let is_clock = is_date && matches!(rest.as_bytes()[10..], [b'T' | b' ', _, _, b':', ..]);
        let (word, after) = rest.split_at(if is_clock {
            run(11, ":.+-")
        } else {
            run(0, "-_").max(first.len_utf8())
        });
        let is_id = match word.bytes().all(|byte| byte.is_ascii_digit()) {
            true => word.len() >= 10 || masked.ends_with('/'),
            false => !is_date && api::is_generated(word),
        };
        masked.push_str(if is_clock || is_id { "\0" } else { word });
        rest = after;
    }
    masked
}
