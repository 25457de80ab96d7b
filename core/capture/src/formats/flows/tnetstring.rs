//! Typed netstrings, `length:payload` and a type byte, as `mitmproxy.io.tnetstring` reads them.
//!
//! Invariant: a length is checked against what is left of the file before anything is read or allocated.

use alloc::collections::BTreeMap;

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Number, NumberType, Value};
use afterwire_base::world::{File, Window, World};

use super::read::{Frame, Frames, malformed};

/// mitmproxy refuses a longer prefix.
const LENGTH_DIGITS: usize = 12;

/// Whether `head` is a length with another, a key's, right inside it.
pub(super) fn starts_like_flows(head: &[u8]) -> bool {
    prefix(head)
        .is_some_and(|(_, start)| prefix(&head[start..]).is_some() || head.starts_with(b"0:}"))
}

/// The length that `bytes` starts with, and where the payload starts.
#[inline]
fn prefix(bytes: &[u8]) -> Option<(u64, usize)> {
    let mut length = 0;
    for (index, &byte) in bytes.iter().enumerate().take(LENGTH_DIGITS + 1) {
        match byte {
            b'0'..=b'9' => length = length * 10 + u64::from(byte - b'0'),
            b':' if index > 0 => return Some((length, index + 1)),
            _ => break,
        }
    }
    None
}

pub(super) struct Flows<'w> {
    window: Window<'w>,
    end: u64,
    arena: Arena,
}

impl<'w> Flows<'w> {
    pub fn new(world: &'w dyn World, file: File) -> Self {
        Self {
            window: Window::new(world, file),
            end: file.bytes,
            arena: Arena::new(),
        }
    }
}

impl Frames for Flows<'_> {
    fn at(
        &mut self,
        offset: u64,
        take: &mut dyn FnMut(Frame<'_>) -> Result<()>,
    ) -> Result<Option<u64>> {
        let head = self.window.from(offset, LENGTH_DIGITS + 1)?;
        let bytes = match prefix(head) {
            Some((length, start)) => start as u64 + length + 1,
            None if head.is_empty() => return Ok(None),
            None if head.len() <= LENGTH_DIGITS && head.iter().all(u8::is_ascii_digit) => u64::MAX,
            None => {
                return Err(malformed(
                    offset,
                    "no tnetstring length where a flow should start,",
                ));
            }
        };
        if bytes > self.end - offset {
            return Err(cut_short(offset, self.end));
        }
        self.arena.reset();
        let frame = self
            .window
            .from(offset, usize::try_from(bytes).unwrap_or(usize::MAX))?;
        let mut parser = Parser {
            bytes: frame,
            offset,
            arena: &self.arena,
        };
        let flow = parser
            .value(0, frame.len(), limits::NESTING)
            .map(|(flow, _)| flow);
        take(Frame {
            offset,
            bytes,
            flow,
            arena: &self.arena,
        })
        .map(|()| Some(offset + bytes))
    }
}

/// The error for a flow at `offset` whose length reaches past the `end` of the file.
pub(super) fn cut_short(offset: u64, end: u64) -> Error {
    Error::truncated(&format!("the flow at byte {offset}"), end).fact("record_offset", offset)
}

struct Parser<'a> {
    bytes: &'a [u8],
    /// Where `bytes` starts in the file.
    offset: u64,
    arena: &'a Arena,
}

impl<'a> Parser<'a> {
    /// Reads the value at `at`, which must lie before `limit`, and gives where it ends.
    fn value(&mut self, at: usize, limit: usize, levels: usize) -> Result<(Value<'a>, usize)> {
        let offset = self.offset + at as u64;
        let fault = |reason| malformed(offset, reason);
        let (length, start) =
            prefix(&self.bytes[at..limit]).ok_or_else(|| fault("a malformed tnetstring length"))?;
        let start = at + start;
        if length >= (limit - start) as u64 {
            return Err(fault("a tnetstring that is longer than what holds it"));
        }
        let end = start + length as usize;
        let payload = &self.bytes[start..end];
        let value = match (self.bytes[end], payload) {
            (b',', _) => Some(Value::Bytes(payload)),
            (b';', _) => str::from_utf8(payload).ok().map(Value::from),
            (b'#', _) => str::from_utf8(payload).ok().and_then(integer),
            (b'^', _) => str::from_utf8(payload).ok().and_then(float),
            (b'!', b"true" | b"false") => Some(Value::Bool(payload == b"true")),
            (b'~', []) => Some(Value::Null),
            (b']' | b'}', _) if levels == 0 => return Err(fault("nesting deeper than 64 levels")),
            (b']', _) => Some(Value::Array(self.items(start, end, levels - 1)?)),
            (b'}', _) => dictionary(self.items(start, end, levels - 1)?, self.arena),
            _ => None,
        };
        Ok((
            value.ok_or_else(|| fault("a malformed tnetstring"))?,
            end + 1,
        ))
    }

    fn items(&mut self, mut at: usize, end: usize, levels: usize) -> Result<&'a [Value<'a>]> {
        let mut items = bumpalo::collections::Vec::new_in(self.arena);
        while at < end {
            let (item, next) = self.value(at, end, levels)?;
            items.push(item);
            at = next;
        }
        Ok(items.into_bump_slice())
    }
}

pub(super) fn integer(literal: &str) -> Option<Value<'_>> {
    let digits = literal.strip_prefix(['-', '+']).unwrap_or(literal);
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| Value::Number(Number::integer(literal)))
}

pub(super) fn float(literal: &str) -> Option<Value<'_>> {
    literal.parse::<f64>().ok().map(|_| {
        Value::Number(Number {
            literal,
            producer_type: NumberType::Float,
        })
    })
}

/// An object of alternating keys and values. A repeated key keeps its first place and its last value.
pub(super) fn dictionary<'a>(items: &[Value<'a>], arena: &'a Arena) -> Option<Value<'a>> {
    const SEARCHED: usize = 64;
    let (pairs, []) = items.as_chunks::<2>() else {
        return None;
    };
    let mut members = bumpalo::collections::Vec::<Member<'_>>::with_capacity_in(pairs.len(), arena);
    let mut places = BTreeMap::new();
    for &[key, value] in pairs {
        let name = key_name(key, arena)?;
        let place = match pairs.len() {
            ..=SEARCHED => members
                .iter()
                .position(|member| member.is(name))
                .unwrap_or(members.len()),
            _ => *places.entry(name).or_insert(members.len()),
        };
        match members.get_mut(place) {
            Some(earlier) => earlier.value = value,
            None => members.push(Member::new(name, value)),
        }
    }
    Some(Value::Object(members.into_bump_slice()))
}

/// Keys were bytes up to 0.11 and are text since. An addon's metadata can have others.
fn key_name<'a>(key: Value<'a>, arena: &'a Arena) -> Option<&'a str> {
    Some(match key {
        Value::Text(text) => text.raw(),
        Value::Bytes(bytes) => str::from_utf8(bytes)
            .unwrap_or_else(|_| arena.alloc_str(&bytes.escape_ascii().to_string())),
        Value::Number(number) => number.literal,
        Value::Null | Value::Bool(_) => arena.alloc_str(&afterwire_base::json::to_string(key)),
        _ => return None,
    })
}
