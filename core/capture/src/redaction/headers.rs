//! Finds the credentials among header fields, in every shape in which producers write them.
//!
//! | Shape | Example |
//! | --- | --- |
//! | A pair | `{"name": "Cookie", "value": "id=7"}` or `["Cookie", "id=7"]` |
//! | A pair in hex, as a qlog may have it | `{"name_bytes": "636f6f6b6965", "value_bytes": "69643d37"}` |
//! | A map | `{"Cookie": "id=7"}` |
//! | Raw lines | `"GET / HTTP/1.1\r\nCookie: id=7"` |
//! | Names and values in turn | `["Accept", "*/*", "Cookie", "id=7"]` |
//! | A list of any of these | `[["Cookie", "id=7"]]` |
//!
//! An edited copy in the same shape comes out, or `None` if there is nothing to change. No field is
//! ever dropped or moved.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Member, Value, object};

use super::redactor::{Edit, Redactor};
use super::secrets::{self, range_within};
use super::userinfo::{self, Ambiguous};
use crate::layers::fields;
use crate::positions::HeaderKind;

impl<'a> Redactor<'_, 'a> {
    /// Redacts any number of header fields, in any shape.
    #[inline]
    pub(super) fn redact_headers(&self, headers: Value<'a>) -> Edit<'a> {
        match headers {
            // Nearly every field of a HAR has exactly this shape.
            Value::Object([name, value]) if name.is("name") && value.is("value") => {
                let [name, value] = self.redact_pair(name.value, value.value)?;
                Some(object!(self.arena, { "name": name, "value": value }))
            }
            Value::Object(_) => self.redact_header_object(headers),
            Value::Array(_) => self.redact_header_list(headers),
            _ => self.redact_header_lines(headers),
        }
    }

    /// Redacts an array: one `[name, value]`, a list of fields, or names and values in turn.
    fn redact_header_list(&self, list: Value<'a>) -> Edit<'a> {
        // Two items are a pair, unless the first is a whole line, as in `["A: 1", "B: 2"]`.
        if let &[name, value] = list.items()
            && let Some(name_text) = name.text()
            && fields::split_line(&name_text).is_none()
        {
            let pair = self.redact_pair(name, value)?;
            return Some(Value::array(self.arena, pair));
        }

        // Set while the previous item was the name of a header that needs redacting.
        let mut pending_header = None;
        list.edit_items(self.arena, |item| {
            if let Some(header) = pending_header.take() {
                return self.redact_header_value(header, item);
            }
            pending_header = item.text().and_then(|name| HeaderKind::from_name(&name));
            self.redact_headers(item)
        })
    }

    /// Redacts one field, and returns its new `[name, value]` if either has changed.
    #[inline]
    fn redact_pair(&self, name: Value<'a>, value: Value<'a>) -> Option<[Value<'a>; 2]> {
        let name_text = name.text()?;
        if let Some(header) = HeaderKind::from_name(&name_text) {
            let value = self.redact_header_value(header, value)?;
            return Some([name, value]);
        }
        if name_holds_credential(&name_text) {
            let name = self.redact_secret(name)?;
            let value = self.redact_secret(value).unwrap_or(value);
            return Some([name, value]);
        }
        None
    }

    /// Redacts an object that is not plainly `{name, value}`. It may be a pair with other members,
    /// or a map from names to values, so it is redacted as both.
    fn redact_header_object(&self, object: Value<'a>) -> Edit<'a> {
        let as_hex_pair = self.redact_hex_pair(object);
        let as_pair = self
            .redact_loose_pair(as_hex_pair.unwrap_or(object))
            .or(as_hex_pair);
        let as_both = self.redact_header_map(as_pair.unwrap_or(object));
        as_both.or(as_pair)
    }

    /// Redacts a pair that has its name in hex as `name_bytes`, its value as `value_bytes`, or both.
    /// Hex is never edited: if what it stands for needs redacting, all of it goes.
    fn redact_hex_pair(&self, pair: Value<'a>) -> Edit<'a> {
        let from_hex = |member: &str| {
            let bytes = hex::decode(pair.get(member).text()?.as_bytes()).ok()?;
            Some(Value::Bytes(self.arena.alloc_slice_copy(&bytes)))
        };
        let decoded_name = from_hex("name_bytes");
        let name = decoded_name.unwrap_or(pair.get("name"));
        let name_is_unsafe = decoded_name
            .and_then(|name| name.text())
            .is_some_and(|name| name_holds_credential(&name));

        self.edit_member_values(pair, |member| {
            if member.is("name_bytes") && name_is_unsafe {
                self.redact_secret(member.value)
            } else if member.is("value_bytes") {
                self.redact_pair(name, from_hex("value_bytes").unwrap_or(member.value))?;
                self.redact_secret(member.value)
            } else if member.is("value") {
                let [_, value] = self.redact_pair(decoded_name?, member.value)?;
                Some(value)
            } else {
                None
            }
        })
    }

    /// Redacts a pair with other member names or further members, as in
    /// `{"Key": "Cookie", "Values": ["id=7"], "comment": ""}`.
    fn redact_loose_pair(&self, pair: Value<'a>) -> Edit<'a> {
        let name_member = pair.members().iter().find(|member| is_name_member(member));
        self.edit_member_values(pair, |member| {
            if is_value_member(&member) {
                let [_, value] = self.redact_pair(name_member?.value, member.value)?;
                Some(value)
            } else if is_name_member(&member) && name_holds_credential(&member.value.text()?) {
                self.redact_secret(member.value)
            } else {
                None
            }
        })
    }

    /// Redacts a map from names to values, such as `{"Cookie": "id=7"}`.
    fn redact_header_map(&self, map: Value<'a>) -> Edit<'a> {
        self.edit_member_values(map, |member| {
            let header = HeaderKind::from_name(&member.name.get())?;
            self.redact_header_value(header, member.value)
        })
    }

    /// Redacts a string of raw header lines, which may start with a request line.
    ///
    /// If any line is a credential header, the string is a credential as a whole. Otherwise only
    /// userinfo is cut out of it.
    fn redact_header_lines(&self, lines: Value<'a>) -> Edit<'a> {
        if lines.is_redacted() {
            return None;
        }
        let text = lines.text()?;

        let mut current_header = None;
        let mut has_credential = false;
        let mut spans = Vec::new();
        for line in text.lines() {
            let (header, value) = classify_line(line, &mut current_header);
            let spans_in_value = if header.is_credential() {
                has_credential = true;
                secrets::find(header, value)
            } else {
                match userinfo::find(header, value) {
                    Ok(userinfo) => userinfo,
                    Err(Ambiguous) => return self.redact_secret(lines),
                }
            };
            let offset = range_within(value, &text).start;
            spans.extend(spans_in_value.into_iter().map(|span| span.shifted(offset)));
        }

        if has_credential {
            Some(self.credential_mark(lines, || spans).into_value(self.arena))
        } else {
            self.cut_userinfo(lines, &text, &spans)
        }
    }
}

/// Which part of a raw line to search, and as what kind of header value.
///
/// `current_header` carries over from line to line, since a line that is indented or has no colon
/// continues the header before it. It is `None` unless that header is one that needs redacting.
fn classify_line<'t>(
    line: &'t str,
    current_header: &mut Option<HeaderKind>,
) -> (HeaderKind, &'t str) {
    let is_folded = line.starts_with([' ', '\t']) && current_header.is_some();
    let mut value = line;
    if !is_folded && let Some((name, after_colon)) = fields::split_line(line) {
        *current_header = HeaderKind::from_name(name);
        value = after_colon;
    }
    match *current_header {
        Some(header) => (header, value),
        // It may be the request line, whose second word is a URL.
        None => (HeaderKind::Url, line.split(' ').nth(1).unwrap_or(line)),
    }
}

/// Whether the member is called `name` or `key`, in any case.
fn is_name_member(member: &Member<'_>) -> bool {
    let name = member.name.raw();
    name.eq_ignore_ascii_case("name") || name.eq_ignore_ascii_case("key")
}

/// Whether the member's name starts with `value`, in any case, as `Values` does.
fn is_value_member(member: &Member<'_>) -> bool {
    member.name.raw().to_ascii_lowercase().starts_with("value")
}

/// Whether a producer split a line wrongly, and so left a credential in the header's *name*.
///
/// Either the line was not split at all, as in `Cookie: id=7`, or a cookie was split at the colon
/// in its date, as in `id=7; Expires=Wed, 21 Oct 2026 07`.
#[inline]
fn name_holds_credential(name: &str) -> bool {
    if memchr::memchr2(b':', b';', name.as_bytes()).is_none() {
        return false;
    }
    let is_credential_line = fields::split_line(name)
        .and_then(|(real_name, _)| HeaderKind::from_name(real_name))
        .is_some_and(HeaderKind::is_credential);
    let is_cookie_with_attributes = name
        .split_once(';')
        .is_some_and(|(cookie, _)| cookie.contains('='));
    is_credential_line || is_cookie_with_attributes
}
