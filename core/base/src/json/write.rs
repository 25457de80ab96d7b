//! Writes a tree as compact JSON.
//!
//! Strings and numbers get their RFC 8785 spelling, unless [`Style::Verbatim`] keeps their own.
//!
//! Invariant: the output is valid JSON, whatever the tree holds.

use core::cmp::Ordering;

use super::scan::{has_optional_escape, is_literal, literal_run};
use crate::prelude::*;
use crate::tree::{Encoded, Form, Member, Number, NumberType, Piece, Text, Value};
use crate::world::Push;

/// The order in which members are written, and how strings and numbers are spelled.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Members in the tree's order. Strings and numbers as RFC 8785 spells them: `1.50` is `1.5`.
    Normalized,
    /// Members in the tree's order. Strings and numbers that came from JSON keep their spelling.
    Verbatim,
    /// Members sorted by their names' UTF-16 code units. This is RFC 8785's canonical form.
    Canonical,
}

/// The JSON text of `value`, written with [`Style::Normalized`].
pub fn to_string(value: Value<'_>) -> String {
    to_string_in(value, Style::Normalized)
}

/// The JSON text of `value`, written with [`Style::Verbatim`].
pub fn to_exact_string(value: Value<'_>) -> String {
    to_string_in(value, Style::Verbatim)
}

fn to_string_in(value: Value<'_>, style: Style) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes, value, style);
    String::from_utf8(bytes).expect("only whole strings are written")
}

/// Writes as much of `value` as JSON can say.
///
/// Bytes are written as a string if they are UTF-8, and a redacted value as the text that remains
/// of it. Otherwise either is `null`.
pub fn write(out: &mut impl Push, value: Value<'_>, style: Style) {
    match value {
        Value::Null => out.push_bytes(b"null"),
        Value::Bool(true) => out.push_bytes(b"true"),
        Value::Bool(false) => out.push_bytes(b"false"),
        Value::Number(number)
            if style == Style::Verbatim && number.producer_type == NumberType::Json =>
        {
            out.push_bytes(number.literal.as_bytes());
        }
        Value::Number(number) => write_number(out, number),
        Value::Text(text) if style == Style::Verbatim && text.form() == Form::Escaped => {
            for part in ["\"", text.raw(), "\""] {
                out.push_bytes(part.as_bytes());
            }
        }
        Value::Text(text) | Value::Encoded(&Encoded { text, .. }) => write_text(out, text),
        Value::Bytes(bytes) => {
            let text_or_null = Value::from(str::from_utf8(bytes).ok());
            write(out, text_or_null, style);
        }
        Value::Redacted(redacted) => {
            let text_or_null = Value::from(redacted.remains);
            write(out, text_or_null, style);
        }
        Value::Array(items) => {
            out.push_bytes(b"[");
            for (index, &item) in items.iter().enumerate() {
                if index > 0 {
                    out.push_bytes(b",");
                }
                write(out, item, style);
            }
            out.push_bytes(b"]");
        }
        Value::Object(members) if style == Style::Canonical && !is_sorted(members) => {
            let mut sorted: Vec<_> = members.iter().collect();
            sorted.sort_unstable_by(|left, right| compare_names(left, right));
            write_members(out, sorted.into_iter(), style);
        }
        Value::Object(members) => write_members(out, members.iter(), style),
    }
}

#[inline]
fn is_sorted(members: &[Member<'_>]) -> bool {
    members.is_sorted_by(|left, right| compare_names(left, right).is_le())
}

/// Compares two members by the UTF-16 code units of their names, as RFC 8785 does.
fn compare_names(left: &Member<'_>, right: &Member<'_>) -> Ordering {
    // Most names differ in their first letter.
    if let Some(left_letter) = first_ascii_byte(left.name)
        && let Some(right_letter) = first_ascii_byte(right.name)
        && left_letter != right_letter
    {
        return left_letter.cmp(&right_letter);
    }

    let left = left.name.get();
    let right = right.name.get();
    let mut byte_pairs = left.bytes().zip(right.bytes());
    match byte_pairs.find(|(left_byte, right_byte)| left_byte != right_byte) {
        None => left.len().cmp(&right.len()),
        // UTF-8 and UTF-16 order agree wherever the first difference is in ASCII.
        Some((left_byte, right_byte)) if left_byte.is_ascii() || right_byte.is_ascii() => {
            left_byte.cmp(&right_byte)
        }
        Some(_) => left.encode_utf16().cmp(right.encode_utf16()),
    }
}

/// The first byte of a name, if it is ASCII and the name has no escapes.
#[inline(always)]
fn first_ascii_byte(name: Text<'_>) -> Option<u8> {
    let first = *name.raw().as_bytes().first()?;
    (first.is_ascii() && name.form() == Form::Plain).then_some(first)
}

/// Writes an object, without the members that were redacted together with their names.
fn write_members<'a>(
    out: &mut impl Push,
    members: impl Iterator<Item = &'a Member<'a>>,
    style: Style,
) {
    let visible = members.filter(|member| !member.value.hides_its_name());
    out.push_bytes(b"{");
    for (index, member) in visible.enumerate() {
        if index > 0 {
            out.push_bytes(b",");
        }
        write_text(out, member.name);
        out.push_bytes(b":");
        write(out, member.value, style);
    }
    out.push_bytes(b"}");
}

/// Writes a number as JavaScript would, and `null` for one that is not finite as an `f64`.
fn write_number(out: &mut impl Push, number: Number<'_>) {
    if number.is_small_integer() {
        out.push_bytes(number.literal.as_bytes());
    } else if let Some(value) = number.to_f64() {
        out.push_bytes(ryu_js::Buffer::new().format_finite(value).as_bytes());
    } else {
        out.push_bytes(b"null");
    }
}

/// Writes a string with only the escapes that JSON requires, and U+FFFD for each lone surrogate.
fn write_text(out: &mut impl Push, text: Text<'_>) {
    out.push_bytes(b"\"");
    let raw = text.raw().as_bytes();
    match text.form() {
        Form::Plain if is_literal(raw) => out.push_bytes(raw),
        Form::Plain => write_with_escapes(out, raw),
        // It is spelled as RFC 8785 would spell it already.
        Form::Escaped if !has_optional_escape(raw) => out.push_bytes(raw),
        Form::Escaped | Form::Unpaired => {
            for piece in text.pieces() {
                match piece {
                    Piece::Run(run) => out.push_bytes(run.as_bytes()),
                    Piece::Escape(character) => {
                        write_with_escapes(out, character.encode_utf8(&mut [0; 4]).as_bytes());
                    }
                    Piece::LoneSurrogate(_) => out.push_bytes("\u{fffd}".as_bytes()),
                }
            }
        }
    }
    out.push_bytes(b"\"");
}

/// Writes UTF-8 with an escape for each quote, backslash and control character.
fn write_with_escapes(out: &mut impl Push, mut bytes: &[u8]) {
    const BACKSPACE: u8 = 0x08;
    const FORM_FEED: u8 = 0x0c;
    const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";

    loop {
        let (literal, rest) = bytes.split_at(literal_run(bytes));
        out.push_bytes(literal);
        let Some((&special, rest)) = rest.split_first() else {
            return;
        };
        match special {
            b'"' | b'\\' => out.push_bytes(&[b'\\', special]),
            BACKSPACE => out.push_bytes(b"\\b"),
            FORM_FEED => out.push_bytes(b"\\f"),
            b'\n' => out.push_bytes(b"\\n"),
            b'\r' => out.push_bytes(b"\\r"),
            b'\t' => out.push_bytes(b"\\t"),
            _ => {
                let high = HEX_DIGITS[usize::from(special >> 4)];
                let low = HEX_DIGITS[usize::from(special & 0xf)];
                out.push_bytes(&[b'\\', b'u', b'0', b'0', high, low]);
            }
        }
        bytes = rest;
    }
}
