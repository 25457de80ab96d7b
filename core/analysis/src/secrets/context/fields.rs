//! Lists what a body posts: a text goes in, and the name, the value and the place of each field come out.
//!
//! Only the innermost name counts, so `{"user": {"word": "x"}}` has one field, `word`. A text that is cut short or
//! malformed gives the fields that can be made out.

use core::ops::Range;

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side;
use memchr::memmem;

use crate::search::encodings::unescape;
use crate::search::places::TextLocation;
use crate::search::{Encoding, Place, Syntax};
use crate::secrets::runs::run_end;

/// One value of a form, of JSON or of XML.
pub(super) struct Field {
    /// Empty for an item of a list.
    pub name: String,
    /// The value without its escapes.
    pub value: Vec<u8>,
    /// Where the value is in the text.
    pub span: Range<usize>,
}

impl Field {
    /// A field of a producer's list of parameters, which may or may not have kept its escapes.
    pub fn listed(name: &str, value: &[u8]) -> Self {
        Self::new(&unescape_form(name.as_bytes()), value, 0..value.len())
    }

    pub fn new(name: &[u8], value: &[u8], span: Range<usize>) -> Self {
        Self {
            name: String::from_utf8_lossy(name).into_owned(),
            value: value.to_vec(),
            span,
        }
    }
}

/// The syntax of `text`. A request's `a=1&b=2` is a form even if it is sent as plain text, as `fetch` sends a string.
pub(in crate::secrets) fn syntax_at(text: &[u8], location: &TextLocation<'_>) -> Syntax {
    let is_plain_body = location.syntax == Syntax::Plain
        && location.side == Some(Side::Request)
        && location.place == Place::Body
        && location.name.is_none();
    let is_outside_forms = |byte: &u8| *byte <= b' ' || b"\"?".contains(byte);
    if is_plain_body && text.contains(&b'&') && !text.iter().any(is_outside_forms) {
        Syntax::Form
    } else {
        location.syntax
    }
}

/// The fields of a body, in their order.
pub(super) fn list(text: &[u8], syntax: Syntax) -> Vec<Field> {
    match syntax {
        Syntax::Json => list_json(text),
        Syntax::Form => list_form(text, 0..text.len()),
        Syntax::Markup => list_elements(text),
        // Socket.IO puts a number before its JSON.
        Syntax::Plain
            if text[run_end(text, 0, |byte| byte.is_ascii_digit())..].starts_with(b"[") =>
        {
            list_json(text)
        }
        Syntax::Plain if !text.contains(&b'\n') => list_line(text),
        Syntax::Plain => list_parts(text),
        Syntax::Code | Syntax::Binary => Vec::new(),
    }
}

/// The parameters of a URL.
pub(super) fn list_query(url: &[u8]) -> Vec<Field> {
    let end = memchr::memchr(b'#', url).unwrap_or(url.len());
    match memchr::memchr(b'?', &url[..end]) {
        Some(question_mark) => list_form(url, question_mark + 1..end),
        None => Vec::new(),
    }
}

/// A body of one line, which is a form if it has a `=`, and else one value.
fn list_line(text: &[u8]) -> Vec<Field> {
    let fields = list_form(text, 0..text.len());
    if fields.is_empty() {
        vec![Field::new(b"", text, 0..text.len())]
    } else {
        fields
    }
}

fn list_form(text: &[u8], range: Range<usize>) -> Vec<Field> {
    let mut fields = Vec::new();
    let mut start = range.start;
    for pair in text[range].split(|&byte| byte == b'&') {
        if let Some(equals_sign) = memchr::memchr(b'=', pair) {
            let span = start + equals_sign + 1..start + pair.len();
            let name = unescape_form(&pair[..equals_sign]);
            fields.push(Field::new(&name, &unescape_form(&text[span.clone()]), span));
        }
        start += pair.len() + 1;
    }
    fields
}

fn unescape_form(text: &[u8]) -> Vec<u8> {
    let as_space = |&byte: &u8| if byte == b'+' { b' ' } else { byte };
    let with_spaces: Vec<u8> = text.iter().map(as_space).collect();
    unescape(Encoding::Url, &with_spaces).into_owned()
}

/// The strings and the whole numbers of JSON.
fn list_json(text: &[u8]) -> Vec<Field> {
    let mut fields = Vec::new();
    let mut name = Cow::Borrowed(&b""[..]);
    let mut position = 0;
    while let Some(&byte) = text.get(position) {
        let start = position;
        position += 1;
        match byte {
            b'"' => {
                let Some(length) = json::string_length(&text[start..]) else {
                    break;
                };
                position = start + length;
                let span = start + 1..position - 1;
                let string = unescape(Encoding::Json, &text[span.clone()]);
                if text[position..].trim_ascii_start().starts_with(b":") {
                    name = string;
                } else {
                    fields.push(Field::new(&name, &string, span));
                }
            }
            b'-' | b'0'..=b'9' => {
                let is_number_byte = |byte: u8| byte.is_ascii_digit() || b"+-.eE".contains(&byte);
                position = run_end(text, start, is_number_byte);
                let number = &text[start..position];
                if number.iter().all(u8::is_ascii_digit) {
                    fields.push(Field::new(&name, number, start..position));
                }
            }
            b',' | b'[' | b'{' => name = Cow::Borrowed(&b""[..]),
            _ => {}
        }
    }
    fields
}

/// The elements that have text and no children, by their names without a namespace.
fn list_elements(text: &[u8]) -> Vec<Field> {
    let mut fields = Vec::new();
    for end_tag in memmem::find_iter(text, b"</") {
        let Some(start_tag) = memchr::memrchr(b'<', &text[..end_tag]) else {
            continue;
        };
        let Some(tag_length) = memchr::memchr(b'>', &text[start_tag..end_tag]) else {
            continue;
        };
        let tag = &text[start_tag + 1..start_tag + tag_length];
        if tag.starts_with(b"/") || tag.starts_with(b"!") || tag.ends_with(b"/") {
            continue;
        }
        let full_name = tag.split(u8::is_ascii_whitespace).next().unwrap_or(tag);
        let name = full_name.rsplit(|&byte| byte == b':').next().unwrap_or(tag);
        let span = start_tag + tag_length + 1..end_tag;
        let value = unescape(Encoding::Html, &text[span.clone()]);
        fields.push(Field::new(name, &value, span));
    }
    fields
}

/// The parts of a multipart form that are no files.
fn list_parts(text: &[u8]) -> Vec<Field> {
    const DISPOSITION: &[u8] = b"form-data; name=";
    const BLANK_LINE: &[u8] = b"\r\n\r\n";

    let mut fields = Vec::new();
    let mut position = 0;
    while let Some(distance) = memmem::find(&text[position..], DISPOSITION) {
        let name_start = position + distance + DISPOSITION.len();
        let Some(headers_length) = memmem::find(&text[name_start..], BLANK_LINE) else {
            break;
        };
        let headers = &text[name_start..name_start + headers_length];
        let start = name_start + headers_length + BLANK_LINE.len();
        let rest = &text[start..];
        position = start + memmem::find(rest, b"\r\n--").unwrap_or(rest.len());

        let unquoted = headers.strip_prefix(b"\"").unwrap_or(headers);
        let name = &unquoted[..run_end(unquoted, 0, |byte| !b"\";\r".contains(&byte))];
        if memmem::find(headers, b"filename=").is_none() {
            fields.push(Field::new(name, &text[start..position], start..position));
        }
    }
    fields
}
