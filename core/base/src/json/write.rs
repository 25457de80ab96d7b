//! Writes a tree as compact JSON, with strings and numbers in their RFC 8785 spelling.

use super::{has_optional_escape, is_literal, literal_run};
use crate::prelude::*;
use crate::tree::{Encoded, Form, Member, Number, NumberType, Piece, Scope, Text, Value};
use crate::world::Push;

/// The order in which members are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Kept,
    /// Likewise, and numbers and strings keep their spelling too, where JSON allows it.
    Exact,
    /// By UTF-16 code units, which makes the output RFC 8785's canonical form.
    Sorted,
}

pub fn to_string(value: Value<'_>) -> String {
    string(value, Order::Kept)
}

pub fn to_exact_string(value: Value<'_>) -> String {
    string(value, Order::Exact)
}

fn string(value: Value<'_>, order: Order) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes, value, order);
    String::from_utf8(bytes).expect("only whole strings are written")
}

/// Writes what JSON can say of `value`: bytes as text if they are UTF-8, and null for what is excluded.
pub fn write(out: &mut impl Push, value: Value<'_>, order: Order) {
    match value {
        Value::Null => out.push_bytes(b"null"),
        Value::Bool(true) => out.push_bytes(b"true"),
        Value::Bool(false) => out.push_bytes(b"false"),
        Value::Number(Number {
            literal,
            producer_type: NumberType::Json,
        }) if order == Order::Exact => out.push_bytes(literal.as_bytes()),
        Value::Text(text) if order == Order::Exact && text.form() == Form::Escaped => {
            ["\"", text.raw(), "\""]
                .iter()
                .for_each(|part| out.push_bytes(part.as_bytes()));
        }
        Value::Number(number) => write_number(out, number),
        Value::Text(text) | Value::Encoded(&Encoded { text, .. }) => write_text(out, text),
        Value::Bytes(bytes) => write(out, str::from_utf8(bytes).ok().into(), order),
        Value::Redacted(redacted) => write(out, redacted.remains.into(), order),
        Value::Array(items) => {
            out.push_bytes(b"[");
            for (index, &item) in items.iter().enumerate() {
                if index > 0 {
                    out.push_bytes(b",");
                }
                write(out, item, order);
            }
            out.push_bytes(b"]");
        }
        Value::Object(members)
            if order == Order::Sorted && !members.is_sorted_by(|a, b| compare(a, b).is_le()) =>
        {
            let mut sorted: Vec<_> = members.iter().collect();
            sorted.sort_unstable_by(|a, b| compare(a, b));
            write_members(out, sorted.into_iter(), order);
        }
        Value::Object(members) => write_members(out, members.iter(), order),
    }
}

fn compare(a: &Member<'_>, b: &Member<'_>) -> core::cmp::Ordering {
    if let ([a @ ..0x80, ..], [b @ ..0x80, ..], Form::Plain, Form::Plain) = (
        a.name.raw().as_bytes(),
        b.name.raw().as_bytes(),
        a.name.form(),
        b.name.form(),
    ) && a != b
    {
        return a.cmp(b);
    }
    let (a, b) = (a.name.get(), b.name.get());
    // UTF-8 and UTF-16 order agree wherever the first difference is in ASCII.
    match a.bytes().zip(b.bytes()).find(|(a, b)| a != b) {
        None => a.len().cmp(&b.len()),
        Some((a, b)) if a.is_ascii() || b.is_ascii() => a.cmp(&b),
        Some(_) => a.encode_utf16().cmp(b.encode_utf16()),
    }
}

fn write_members<'a>(
    out: &mut impl Push,
    members: impl Iterator<Item = &'a Member<'a>>,
    order: Order,
) {
    let is_excluded = |member: &Member<'_>| matches!(member.value, Value::Redacted(mark) if mark.scope == Scope::PropertyName);
    out.push_bytes(b"{");
    for (index, member) in members.filter(|member| !is_excluded(member)).enumerate() {
        if index > 0 {
            out.push_bytes(b",");
        }
        write_text(out, member.name);
        out.push_bytes(b":");
        write(out, member.value, order);
    }
    out.push_bytes(b"}");
}

fn write_number(out: &mut impl Push, number: Number<'_>) {
    match (!number.is_small_integer()).then(|| number.to_f64()) {
        None => out.push_bytes(number.literal.as_bytes()),
        Some(Some(value)) => out.push_bytes(ryu_js::Buffer::new().format_finite(value).as_bytes()),
        Some(None) => out.push_bytes(b"null"),
    }
}

fn write_text(out: &mut impl Push, text: Text<'_>) {
    out.push_bytes(b"\"");
    let raw = text.raw().as_bytes();
    match text.form() {
        Form::Plain if is_literal(raw) => out.push_bytes(raw),
        Form::Plain => write_escaping(out, raw),
        Form::Escaped if !has_optional_escape(raw) => out.push_bytes(raw),
        _ => text.pieces().for_each(|piece| match piece {
            Piece::Run(run) => out.push_bytes(run.as_bytes()),
            Piece::Escape(character) => {
                write_escaping(out, character.encode_utf8(&mut [0; 4]).as_bytes())
            }
            Piece::LoneSurrogate(_) => out.push_bytes("\u{fffd}".as_bytes()),
        }),
    }
    out.push_bytes(b"\"");
}

fn write_escaping(out: &mut impl Push, mut bytes: &[u8]) {
    loop {
        let (run, rest) = bytes.split_at(literal_run(bytes));
        out.push_bytes(run);
        let Some((&special, rest)) = rest.split_first() else {
            return;
        };
        match special {
            b'"' | b'\\' => out.push_bytes(&[b'\\', special]),
            0x08 => out.push_bytes(b"\\b"),
            0x0c => out.push_bytes(b"\\f"),
            b'\n' => out.push_bytes(b"\\n"),
            b'\r' => out.push_bytes(b"\\r"),
            b'\t' => out.push_bytes(b"\\t"),
            _ => {
                let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
                out.push_bytes(&[
                    b'\\',
                    b'u',
                    b'0',
                    b'0',
                    digit(special >> 4),
                    digit(special & 0xf),
                ]);
            }
        }
        bytes = rest;
    }
}
