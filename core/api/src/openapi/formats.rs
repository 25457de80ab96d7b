//! Recognises the JSON Schema `format` of a string.

use afterwire_capture::formats::har::is_uri;

use crate::words::Format;

type HasFormat = fn(&str) -> bool;

/// Tried in order.
const STRING_FORMATS: &[(&str, HasFormat)] = &[
    ("uuid", |text| Format::detect(text) == Some(Format::Uuid)),
    ("date", |text| Format::detect(text) == Some(Format::IsoDate)),
    ("date-time", is_date_time),
    ("uri", is_web_uri),
    ("email", is_email),
];

/// The name of the first format that `text` has.
pub(super) fn string_format(text: &str) -> Option<&'static str> {
    let (name, _) = STRING_FORMATS
        .iter()
        .find(|(_, has_format)| has_format(text))?;
    Some(name)
}

/// Whether text is an RFC 3339 time, such as `2026-01-05T09:00:00Z`.
///
/// The parser also takes forms that JSON Schema does not, so the punctuation is checked first.
fn is_date_time(text: &str) -> bool {
    /// The time up to its seconds, with `x` for any byte.
    const START: &[u8] = b"xxxx-xx-xxTxx:xx:";

    let Some((start, rest)) = text.as_bytes().split_at_checked(START.len()) else {
        return false;
    };
    let mut pairs = start.iter().zip(START);
    let has_punctuation = pairs.all(|(&byte, &wanted)| wanted == b'x' || byte == wanted);
    // `Z`, or an offset such as `+01:00`.
    let has_zone = matches!(rest, [.., b'Z'] | [.., b':', _, _]);
    has_punctuation && has_zone && text.parse::<jiff::Timestamp>().is_ok()
}

fn is_web_uri(text: &str) -> bool {
    (text.starts_with("http://") || text.starts_with("https://")) && is_uri(text)
}

/// Whether text is an address of the plainest kind, such as `first.last+tag@example.test`.
fn is_email(text: &str) -> bool {
    let Some((user, host)) = text.split_once('@') else {
        return false;
    };
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".-_+".contains(&byte);
    !user.is_empty() && host.contains('.') && user.bytes().chain(host.bytes()).all(is_allowed)
}
