//! Exact JSON.
//!
//! Captures need what serde_json does not give: byte offsets, number spellings, duplicate names and lone
//! surrogates. This reader serves every JSON capture format and Evidence. All else uses serde.

mod outline;
mod parse;
mod stream;
mod write;

pub use outline::{Leap, Outline, Step, outline, outline_leaping};
pub use parse::parse;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use stream::{Item, Stream};
use wide::u8x16;
pub use write::{Order, to_exact_string, to_string, write};

use crate::limits;
use crate::prelude::*;
use crate::tree::{Arena, Value};
use crate::world::Push;

const INFALLIBLE: &str = "our types have string keys and infallible serializers";

/// The JSON text of one of our own types.
pub fn serialize(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect(INFALLIBLE)
}

/// Writes that text. With the standard library it is never in memory as a whole.
pub fn serialize_into(out: &mut impl Push, value: &impl Serialize) {
    #[cfg(feature = "std")]
    {
        struct Writer<'o, P>(&'o mut P);

        impl<P: Push> std::io::Write for Writer<'_, P> {
            fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
                self.0.push_bytes(bytes);
                Ok(bytes.len())
            }

            fn flush(&mut self) -> std::io::Result<()> {
                Ok(())
            }
        }

        serde_json::to_writer(Writer(out), value).expect(INFALLIBLE);
    }
    #[cfg(not(feature = "std"))]
    out.push_bytes(serialize(value).as_bytes());
}

/// One of our own types as a tree.
pub fn to_tree<'a>(arena: &'a Arena, value: &impl Serialize) -> Result<Value<'a>> {
    parse(
        arena.alloc_str(&serialize(value)),
        arena,
        limits::EVIDENCE_NESTING,
    )
}

/// A tree as one of our own types, if it has that shape.
pub fn from_tree<T: DeserializeOwned>(value: Value<'_>) -> Option<T> {
    serde_json::from_str(&to_string(value)).ok()
}

/// The length, with its quotes, of the string that `json` starts with, if that ends.
pub fn string_length(json: &[u8]) -> Option<usize> {
    let mut is_escaped = false;
    let inside = json.strip_prefix(b"\"")?.iter().position(|&byte| {
        let ends = !is_escaped && byte == b'"';
        is_escaped = !is_escaped && byte == b'\\';
        ends
    });
    inside.map(|length| length + 2)
}

/// How many leading bytes can stand in a JSON string as they are.
#[inline(always)]
fn literal_run(bytes: &[u8]) -> usize {
    run_until(bytes, unliteral)
}

/// Whether all can, which for a short string is quicker to say.
#[inline(always)]
fn is_literal(bytes: &[u8]) -> bool {
    let is_clear = |block: u128| !unliteral(u8x16::from_array(block.to_le_bytes())).any();
    if let (Some(first), Some(last), ..16) = (bytes.first_chunk(), bytes.last_chunk(), bytes.len())
    {
        return is_clear(
            u128::from(u64::from_le_bytes(*first)) << 64 | u128::from(u64::from_le_bytes(*last)),
        );
    }
    match bytes.last_chunk() {
        Some(last) => bytes
            .as_chunks()
            .0
            .iter()
            .chain([last])
            .all(|own| is_clear(u128::from_le_bytes(*own))),
        None => bytes
            .iter()
            .all(|&byte| byte >= b' ' && byte != b'"' && byte != b'\\'),
    }
}

#[inline(always)]
fn unliteral(block: u8x16) -> u8x16 {
    let control = block.min(u8x16::splat(0x1f)).simd_eq(block);
    control | block.simd_eq(u8x16::splat(b'"')) | block.simd_eq(u8x16::splat(b'\\'))
}

/// How many leading bytes of a string's spelling are literal, or are among its commonest escapes, and how many of
/// those there are. JSON in JSON has an escape every few bytes, so this takes no branch for one.
#[inline(always)]
fn escaped_run(bytes: &[u8]) -> (usize, usize) {
    // `carried` is 1 if an escape reaches into the next block. With a fixed stride, that can be loaded early.
    let (mut length, mut escapes, mut carried) = (0, 0, 0);
    while let Some(window) = bytes[length..].first_chunk::<17>() {
        let (block, next) = with_next(window);
        let precedes = |byte| next.simd_eq(u8x16::splat(byte));
        let is_common =
            (precedes(b'"') | precedes(b'n') | precedes(b't') | precedes(b'/')).to_bitmask();
        let (starts, stops) = (
            block.simd_eq(u8x16::splat(b'\\')).to_bitmask(),
            unliteral(block).to_bitmask(),
        );
        let others = (starts & !is_common) | (stops & !(starts | starts << 1 | carried));
        if others != 0 {
            let run = others.trailing_zeros();
            return (
                length + run as usize,
                escapes + (starts & ((1 << run) - 1)).count_ones() as usize,
            );
        }
        (length, escapes, carried) = (
            length + 16,
            escapes + starts.count_ones() as usize,
            starts >> 15,
        );
    }
    length += carried as usize;
    (length + literal_run(&bytes[length..]), escapes)
}

/// Whether a string's spelling may have `\/` or `\u`, which RFC 8785 spells otherwise.
fn has_optional_escape(bytes: &[u8]) -> bool {
    let is_in = |window: &[u8; 17]| {
        let (block, next) = with_next(window);
        let is = |block: u8x16, byte| block.simd_eq(u8x16::splat(byte));
        (is(block, b'\\') & (is(next, b'/') | is(next, b'u'))).any()
    };
    match bytes.last_chunk() {
        Some(last) => {
            is_in(last)
                || (0..bytes.len())
                    .step_by(16)
                    .map_while(|at| bytes[at..].first_chunk())
                    .any(is_in)
        }
        None => bytes
            .windows(2)
            .any(|pair| matches!(pair, [b'\\', b'/' | b'u'])),
    }
}

/// A block, and the byte after each of its bytes. Read in place: a load from a copy would wait for its stores.
#[inline(always)]
fn with_next(window: &[u8; 17]) -> (u8x16, u8x16) {
    let ([block @ .., _], [_, next @ ..]) = (window, window);
    (u8x16::from_array(*block), u8x16::from_array(*next))
}

/// How many leading bytes are white space.
#[inline(never)]
fn blank_run(bytes: &[u8]) -> usize {
    run_until(bytes, |block| {
        let is = |byte| block.simd_eq(u8x16::splat(byte));
        !(is(b' ') | is(b'\n') | is(b'\r') | is(b'\t'))
    })
}

/// How many bytes come before the first that `stops` marks. It must mark NUL, which pads the last block.
#[inline(always)]
fn run_until(bytes: &[u8], stops: impl Fn(u8x16) -> u8x16 + Copy) -> usize {
    #[inline(never)]
    fn long_run(bytes: &[u8], first_stop: impl Fn(&[u8; 16]) -> usize) -> usize {
        let (blocks, tail) = bytes.as_chunks();
        let found = blocks
            .iter()
            .map(&first_stop)
            .enumerate()
            .find(|&(_, at)| at < 16);
        found.map(|(index, at)| index * 16 + at).unwrap_or_else(|| {
            let mut last = [0; 16];
            last[..tail.len()].copy_from_slice(tail);
            blocks.len() * 16 + first_stop(&last)
        })
    }

    let first_stop = move |block: &[u8; 16]| {
        stops(u8x16::from_array(*block))
            .to_bitmask()
            .trailing_zeros() as usize
    };
    // Most runs end in the first block. Under wasmtime every loop pays for a deadline check, so they enter none.
    match bytes.first_chunk().map(first_stop) {
        Some(at @ ..16) => at,
        _ => long_run(bytes, first_stop),
    }
}
