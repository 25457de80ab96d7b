//! Finds the value that belongs to a name, where the name is itself written as a value.
//!
//! The place of the name `password` goes in, and the place of `x` comes out:
//!
//! - `<input name="password" value="x">`, `<meta name="password" content="x">`
//! - `{"name": "password", "value": "x"}`
//! - `<textarea name="password">x</textarea>`
//! - `Content-Disposition: form-data; name="password"`, a blank line, and `x`
//!
//! A value is never taken from another tag, object or part than that of the name.

use core::ops::Range;

use memchr::memmem;

use super::text::{Candidate, NEARBY_BYTES, Text};
use crate::search::{Key, Syntax, key_before};
use crate::secrets::runs::{is_word_byte, run_end};
use crate::secrets::values::is_any_of;

/// How far before its name a tag may start. A whole SAML message can stand there, in an attribute `value`.
const TAG_BYTES: usize = 64 << 10;

/// The attributes and members that hold the value.
const VALUE_KEYS: &[&str] = &["value", "content"];

/// How the names of elements start whose text is the value: `textarea`, `Parameter`, `property` and the like.
const VALUE_ELEMENTS: &[&[u8]] = &[b"textarea", b"param", b"propert", b"entry"];

/// The value that belongs to the name that is assigned to `key` and ends at `name_end`.
pub(super) fn paired_value(text: Text<'_>, key: &Key<'_>, name_end: usize) -> Option<Candidate> {
    let reach_back = if text.syntax == Syntax::Markup {
        TAG_BYTES
    } else {
        NEARBY_BYTES
    };
    let before_key = &text.bytes[key.start.saturating_sub(reach_back)..key.start];
    let after_name = &text.bytes[name_end..text.bytes.len().min(name_end + NEARBY_BYTES)];

    if before_key.trim_ascii_end().ends_with(b"form-data;") {
        const BLANK_LINE: &[u8] = b"\r\n\r\n";
        let headers_end = name_end + memmem::find(after_name, BLANK_LINE)?;
        return Some(multipart_content(text, headers_end + BLANK_LINE.len()));
    }

    // The inside of the tag or the object that the name is in.
    let start = key.start - count_until(before_key.iter().rev(), b"<{");
    let end = name_end + count_until(after_name.iter(), b">}");
    match value_separator(text, start..end) {
        Some(separator) => text.string_or_attribute(text.skip_whitespace(separator + 1)),
        None if key.name == "name" => text_after_start_tag(text, start..end),
        None => None,
    }
}

/// The name and the value of `"name", "value"` at `start`.
pub(super) fn two_strings(text: Text<'_>, start: usize) -> Option<(&str, Candidate)> {
    let quote = *text.bytes.get(start).filter(|byte| b"\"'".contains(byte))?;
    let name_end = run_end(text.bytes, start + 1, is_word_byte);
    if !text.bytes[name_end..].starts_with(&[quote, b',']) {
        return None;
    }
    let name = str::from_utf8(&text.bytes[start + 1..name_end]).ok()?;
    Some((
        name,
        text.quoted_string(text.skip_whitespace(name_end + 2))?,
    ))
}

/// How many of `bytes` come before the first that is one of the `delimiters`.
fn count_until<'b>(bytes: impl Iterator<Item = &'b u8>, delimiters: &[u8]) -> usize {
    bytes.take_while(|byte| !delimiters.contains(byte)).count()
}

/// The content of a part of a multipart form, from `start` to the next boundary.
fn multipart_content(text: Text<'_>, start: usize) -> Candidate {
    let rest = &text.bytes[start..];
    let length = memmem::find(rest, b"\r\n--").unwrap_or(rest.len());
    Candidate::verbatim(start..start + length)
}

/// The offset of the first `:` or `=` in the range `searched` that follows one of the [`VALUE_KEYS`].
fn value_separator(text: Text<'_>, searched: Range<usize>) -> Option<usize> {
    let start = searched.start;
    for offset in memchr::memchr2_iter(b':', b'=', &text.bytes[searched]) {
        let separator = start + offset;
        if let Some(key) = key_before(text.bytes, separator)
            && is_any_of(key.name.as_bytes(), VALUE_KEYS)
        {
            return Some(separator);
        }
    }
    None
}

/// The text of one of the [`VALUE_ELEMENTS`], whose start tag has the range `tag` between its brackets.
fn text_after_start_tag(text: Text<'_>, tag: Range<usize>) -> Option<Candidate> {
    let mut words = text.bytes[tag.clone()].split(u8::is_ascii_whitespace);
    let element = words.next()?.to_ascii_lowercase();
    if !VALUE_ELEMENTS.iter().any(|name| element.starts_with(name)) {
        return None;
    }
    let next_tag = tag.end + memchr::memchr(b'<', &text.bytes[tag.end..])?;
    if !text.bytes[next_tag..].starts_with(b"</") {
        return None;
    }
    text.element_text(next_tag)
}
