//! Decodes typed netstrings, as `mitmproxy.io.tnetstring` does.
//!
//! A tnetstring is a length, a colon, a payload of that length, and a byte for its type. So
//! `5:hello;` is a string, `2:42#` is an integer, and `8:1:a;1:1#}` is the dictionary `{"a": 1}`.
//! Bytes go in, and values that borrow from them come out.
//!
//! Invariant: a length is checked against what is left of the file before anything is read or
//! allocated.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Number, NumberType, Value};
use afterwire_base::world::{File, Window, World};
use afterwire_base::{json, limits};

use super::frames::{self, Frame, FrameDecoder, VisitFrame};
use super::large::{self, LargeFlow};
use crate::scanning::memory;

/// mitmproxy refuses a length with more digits.
const MAX_LENGTH_DIGITS: usize = 12;
/// The digits and the colon.
pub(super) const MAX_PREFIX_BYTES: usize = MAX_LENGTH_DIGITS + 1;

/// In a dictionary of up to this many pairs, a repeated key is found by a plain search. A larger
/// one gets an index, so that the time does not grow with the square of its size.
const MAX_PAIRS_WITHOUT_INDEX: usize = 64;

pub(super) const MALFORMED: &str = "a malformed tnetstring";
pub(super) const MALFORMED_LENGTH: &str = "a malformed tnetstring length";
pub(super) const TOO_LONG: &str = "a tnetstring that is longer than what holds it";

/// The byte after a payload, which says what it is.
pub(super) mod tag {
    pub const BYTES: u8 = b',';
    pub const TEXT: u8 = b';';
    pub const INTEGER: u8 = b'#';
    pub const FLOAT: u8 = b'^';
    pub const BOOLEAN: u8 = b'!';
    pub const NULL: u8 = b'~';
    pub const LIST: u8 = b']';
    pub const DICTIONARY: u8 = b'}';
}

/// Whether `head` starts like a dictionary: with its length and then its first key's, as in
/// `2048:7:version;`, or with the empty dictionary `0:}`.
pub(super) fn starts_like_flows(head: &[u8]) -> bool {
    let Some(prefix) = Prefix::parse(head) else {
        return false;
    };
    let payload = &head[prefix.bytes..];
    Prefix::parse(payload).is_some() || head.starts_with(b"0:}")
}

/// The `5:` of `5:hello;`.
pub(super) struct Prefix {
    /// The length that it declares.
    pub payload_bytes: u64,
    /// Its own length, with the colon.
    pub bytes: usize,
}

impl Prefix {
    /// The prefix that `input` starts with.
    #[inline]
    pub fn parse(input: &[u8]) -> Option<Self> {
        let mut payload_bytes = 0;
        for (index, &byte) in input.iter().enumerate().take(MAX_PREFIX_BYTES) {
            match byte {
                b'0'..=b'9' => payload_bytes = payload_bytes * 10 + u64::from(byte - b'0'),
                b':' if index > 0 => {
                    return Some(Self {
                        payload_bytes,
                        bytes: index + 1,
                    });
                }
                _ => break,
            }
        }
        None
    }

    /// The length of the whole tnetstring: the prefix, the payload and the tag.
    fn total_bytes(&self) -> u64 {
        self.bytes as u64 + self.payload_bytes + 1
    }
}

/// Our own decoder of a flow file. Its positions are offsets in that file.
pub(super) struct FileDecoder<'w> {
    window: Window<'w>,
    file_bytes: u64,
    /// Holds the current frame's value.
    arena: Arena,
    /// Whether each large frame fits into memory, by its offset. It is decided once, so that a flow
    /// reads alike every time.
    fits_by_offset: BTreeMap<u64, bool>,
}

impl<'w> FileDecoder<'w> {
    pub fn new(world: &'w dyn World, file: File) -> Self {
        Self {
            window: Window::new(world, file),
            file_bytes: file.bytes,
            arena: Arena::new(),
            fits_by_offset: BTreeMap::new(),
        }
    }

    /// Whether the frame at `offset` can be read at once. Its values borrow from it, so one copy will do.
    fn fits_in_memory(&mut self, offset: u64, frame_bytes: u64) -> bool {
        if frame_bytes <= large::ALWAYS_READ_BYTES {
            return true;
        }
        let decision = self.fits_by_offset.entry(offset);
        *decision.or_insert_with(|| memory::fits::<1>(frame_bytes))
    }

    /// The length of the frame at `offset`, or `None` at the end of the file. Fails unless all of
    /// the frame is in the file.
    fn measure_frame(&mut self, offset: u64) -> Result<Option<u64>> {
        let head = self.window.bytes_at(offset, MAX_PREFIX_BYTES)?;
        if head.is_empty() {
            return Ok(None);
        }
        let Some(prefix) = Prefix::parse(head) else {
            let file_ends_in_length =
                head.len() <= MAX_LENGTH_DIGITS && head.iter().all(u8::is_ascii_digit);
            if file_ends_in_length {
                return Err(frames::cut_short(offset, self.file_bytes));
            }
            return Err(frames::missing_length(offset));
        };
        if prefix.total_bytes() > self.file_bytes - offset {
            return Err(frames::cut_short(offset, self.file_bytes));
        }
        Ok(Some(prefix.total_bytes()))
    }
}

impl FrameDecoder for FileDecoder<'_> {
    fn decode_at(&mut self, offset: u64, visit: VisitFrame<'_>) -> Result<Option<u64>> {
        let Some(frame_bytes) = self.measure_frame(offset)? else {
            return Ok(None);
        };
        self.arena.reset();
        let mut held_back = Vec::new();
        let value = if self.fits_in_memory(offset, frame_bytes) {
            let input = self.window.bytes_at(offset, frame_bytes as usize)?;
            parse(input, offset, &self.arena, limits::NESTING)
        } else {
            let flow = LargeFlow {
                window: &mut self.window,
                arena: &self.arena,
                held_back: &mut held_back,
            };
            flow.read(offset, offset + frame_bytes)
        };
        visit(Frame {
            offset,
            bytes: frame_bytes,
            value,
            held_back,
            arena: &self.arena,
        })?;
        self.window.release_if_large();
        Ok(Some(offset + frame_bytes))
    }
}

/// Parses the value that `input` starts with, which is at `file_offset` and may nest `levels` deep.
pub(super) fn parse<'a>(
    input: &'a [u8],
    file_offset: u64,
    arena: &'a Arena,
    levels: usize,
) -> Result<Value<'a>> {
    let parser = Parser {
        input,
        file_offset,
        arena,
    };
    let (value, _end) = parser.parse_value(0, input.len(), levels)?;
    Ok(value)
}

/// Parses the values of one frame. Its methods take and give indexes into `input`.
struct Parser<'a> {
    input: &'a [u8],
    /// Where `input` starts in the file, for errors.
    file_offset: u64,
    arena: &'a Arena,
}

impl<'a> Parser<'a> {
    /// Parses the value at `start`, and gives it with the index after it. The value must end by
    /// `limit`, and may nest `levels` deep.
    fn parse_value(&self, start: usize, limit: usize, levels: usize) -> Result<(Value<'a>, usize)> {
        let malformed = |reason| frames::malformed(self.file_offset + start as u64, reason);
        let Some(prefix) = Prefix::parse(&self.input[start..limit]) else {
            return Err(malformed(MALFORMED_LENGTH));
        };
        let payload_start = start + prefix.bytes;
        // The tag needs one byte after the payload.
        if prefix.payload_bytes >= (limit - payload_start) as u64 {
            return Err(malformed(TOO_LONG));
        }
        let payload_end = payload_start + prefix.payload_bytes as usize;
        let payload = &self.input[payload_start..payload_end];

        let value = match self.input[payload_end] {
            tag::BYTES => Some(Value::Bytes(payload)),
            tag::TEXT => str::from_utf8(payload).ok().map(Value::from),
            tag::INTEGER => str::from_utf8(payload).ok().and_then(parse_integer),
            tag::FLOAT => str::from_utf8(payload).ok().and_then(parse_float),
            tag::BOOLEAN => parse_boolean(payload),
            tag::NULL if payload.is_empty() => Some(Value::Null),
            tag::LIST | tag::DICTIONARY if levels == 0 => {
                return Err(malformed("nesting deeper than 64 levels"));
            }
            tag::LIST => {
                let items = self.parse_items(payload_start, payload_end, levels - 1)?;
                Some(Value::Array(items))
            }
            tag::DICTIONARY => {
                let items = self.parse_items(payload_start, payload_end, levels - 1)?;
                dictionary(items, self.arena)
            }
            _ => None,
        };
        match value {
            Some(value) => Ok((value, payload_end + 1)),
            None => Err(malformed(MALFORMED)),
        }
    }

    /// Parses the values that fill `start..end`, one after another.
    fn parse_items(&self, start: usize, end: usize, levels: usize) -> Result<&'a [Value<'a>]> {
        let mut items = bumpalo::collections::Vec::new_in(self.arena);
        let mut item_start = start;
        while item_start < end {
            let (item, item_end) = self.parse_value(item_start, end, levels)?;
            items.push(item);
            item_start = item_end;
        }
        Ok(items.into_bump_slice())
    }
}

fn parse_boolean(payload: &[u8]) -> Option<Value<'_>> {
    match payload {
        b"true" => Some(Value::Bool(true)),
        b"false" => Some(Value::Bool(false)),
        _ => None,
    }
}

/// Accepts an optional sign and any number of digits. The number keeps its spelling.
pub(super) fn parse_integer(literal: &str) -> Option<Value<'_>> {
    let digits = literal.strip_prefix(['-', '+']).unwrap_or(literal);
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some(Value::Number(Number::integer(literal)))
}

/// Accepts any float, `inf` and `nan` included. The number keeps its spelling.
pub(super) fn parse_float(literal: &str) -> Option<Value<'_>> {
    literal.parse::<f64>().ok()?;
    Some(Value::Number(Number {
        literal,
        producer_type: NumberType::Float,
    }))
}

/// Makes an object of `items`, which are keys and values in turn. As in Python, a repeated key
/// keeps its first place and its last value.
///
/// Gives `None` if the last key has no value, or if a key is a list or a dictionary.
pub(super) fn dictionary<'a>(items: &[Value<'a>], arena: &'a Arena) -> Option<Value<'a>> {
    let (pairs, unpaired) = items.as_chunks::<2>();
    if !unpaired.is_empty() {
        return None;
    }
    let mut members = bumpalo::collections::Vec::<Member<'_>>::with_capacity_in(pairs.len(), arena);
    let mut index_by_name = BTreeMap::new();
    for &[key, value] in pairs {
        let name = member_name(key, arena)?;
        let next_index = members.len();
        let index = if pairs.len() <= MAX_PAIRS_WITHOUT_INDEX {
            let earlier_index = members.iter().position(|member| member.is(name));
            earlier_index.unwrap_or(next_index)
        } else {
            *index_by_name.entry(name).or_insert(next_index)
        };
        match members.get_mut(index) {
            Some(earlier) => earlier.value = value,
            None => members.push(Member::new(name, value)),
        }
    }
    Some(Value::Object(members.into_bump_slice()))
}

/// A dictionary's key, spelled as text.
///
/// mitmproxy's own keys were bytes up to state 0.11, and are text since. An addon's metadata can
/// have keys of other types.
fn member_name<'a>(key: Value<'a>, arena: &'a Arena) -> Option<&'a str> {
    match key {
        Value::Text(text) => Some(text.raw()),
        Value::Bytes(bytes) => match str::from_utf8(bytes) {
            Ok(name) => Some(name),
            Err(_) => Some(arena.alloc_str(&bytes.escape_ascii().to_string())),
        },
        Value::Number(number) => Some(number.literal),
        Value::Null | Value::Bool(_) => Some(arena.alloc_str(&json::to_string(key))),
        Value::Array(_) | Value::Object(_) | Value::Encoded(_) | Value::Redacted(_) => None,
    }
}
