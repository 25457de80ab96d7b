//! Guesses what a protobuf message holds when there is no schema.
//!
//! The bytes of a message go in, and JSON text that is keyed by field number comes out. A guess is only shown
//! to people: it never becomes a wire fact.

use alloc::collections::BTreeMap;
use core::ops::Range;

use afterwire_base::json;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::wire::{self, Wire};

/// Deeper than this, bytes that happen to parse are more likely than real nesting.
const GUESSED_LEVELS: usize = 16;

/// The largest integer that a JSON reader with 64-bit floats tells apart from its neighbours.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// The magnitudes of everyday floats. The bits of an integer, read as a float, rarely fall among them.
const EVERYDAY_MAGNITUDES: Range<f64> = 1e-6..1e12;

/// The fields of `message` up to any malformed one, as a JSON object such as `{"1":150,"2":["a","b"]}`.
pub(super) fn guess_message(message: &[u8]) -> String {
    guess_fields(message, GUESSED_LEVELS)
}

/// The occurrences of one field number.
#[derive(Default)]
struct Occurrences {
    count: usize,
    /// The JSON of each, joined by commas.
    values: String,
}

/// A JSON object with a member for each field number, in ascending order. A repeated field is an array.
fn guess_fields(message: &[u8], levels_left: usize) -> String {
    let mut by_number = BTreeMap::<u32, Occurrences>::new();
    for field in wire::fields(message, 0).flatten() {
        let occurrences = by_number.entry(field.number).or_default();
        if occurrences.count > 0 {
            occurrences.values.push(',');
        }
        occurrences.values += &guess_value(field.value, levels_left);
        occurrences.count += 1;
    }

    let mut members = Vec::with_capacity(by_number.len());
    for (number, Occurrences { count, values }) in by_number {
        if count == 1 {
            members.push(format!(r#""{number}":{values}"#));
        } else {
            members.push(format!(r#""{number}":[{values}]"#));
        }
    }
    format!("{{{}}}", members.join(","))
}

fn guess_value(value: Wire<'_>, levels_left: usize) -> String {
    match value {
        Wire::Varint(bits) => integer(bits),
        Wire::Fixed64(bits) => float_or_integer(f64::from_bits(bits), bits),
        Wire::Fixed32(bits) => float_or_integer(f32::from_bits(bits), bits.into()),
        Wire::Delimited(bytes) => match str::from_utf8(bytes) {
            Ok(text) if is_printable(text) => json::serialize(&text),
            Ok(_) | Err(_) => message_or_hex(bytes, levels_left),
        },
        Wire::Group(bytes) => message_or_hex(bytes, levels_left),
    }
}

/// A JSON number, or a decimal string if a reader might round the number.
fn integer(bits: u64) -> String {
    if bits <= MAX_SAFE_INTEGER {
        bits.to_string()
    } else {
        format!(r#""{bits}""#)
    }
}

/// `{"float":1.5,"bits":"1069547520"}` if `float`, which has those `bits`, is of an everyday size, or else the
/// bits as an integer.
fn float_or_integer(float: impl Into<f64> + Serialize + Copy, bits: u64) -> String {
    let widened: f64 = float.into();
    if !EVERYDAY_MAGNITUDES.contains(&widened.abs()) {
        return integer(bits);
    }
    // Written at its own width, or the `f32` 0.1 would show as 0.10000000149011612.
    let literal = json::serialize(&float);
    format!(r#"{{"float":{literal},"bits":"{bits}"}}"#)
}

/// Whether valid UTF-8 is more likely a string than a message.
fn is_printable(text: &str) -> bool {
    // Both line breaks are also tags of field 1, with which many messages start.
    let starts_like_a_message = text.starts_with(['\n', '\r']);
    let is_unprintable =
        |character: char| character.is_control() && !character.is_ascii_whitespace();
    !starts_like_a_message && !text.contains(is_unprintable)
}

/// The fields in `bytes` if they are a message and may nest further, or else `{"bytes":"ff00"}`.
fn message_or_hex(bytes: &[u8], levels_left: usize) -> String {
    if levels_left > 0 && wire::is_message(bytes) {
        guess_fields(bytes, levels_left - 1)
    } else {
        format!(r#"{{"bytes":"{}"}}"#, hex::encode(bytes))
    }
}
