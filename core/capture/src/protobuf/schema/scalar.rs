//! Turns the bits of a number into the value that protobuf JSON has for its type.
//!
//! No value is rounded on the way: a 64-bit integer comes out as a decimal string.

use afterwire_base::json;
use afterwire_base::tree::{Arena, Number, Value};
use prost_reflect::{EnumDescriptor, Kind};
use serde::Serialize;

/// The value of `bits` in a field of that `kind`. An enum's value is its first name, or its number if it has none.
///
/// A 32-bit kind takes the low 32 bits, as protobuf's own decoders do.
pub(super) fn number_value<'a>(kind: &Kind, bits: u64, arena: &'a Arena) -> Value<'a> {
    let low_bits = bits as u32;
    match kind {
        Kind::Bool => Value::Bool(bits != 0),
        Kind::Double => json_float(f64::from_bits(bits), arena),
        Kind::Float => json_float(f32::from_bits(low_bits), arena),
        Kind::Uint32 | Kind::Fixed32 => json_integer(low_bits.into(), arena),
        Kind::Sint32 => json_integer(decode_zigzag(low_bits.into()), arena),
        Kind::Uint64 | Kind::Fixed64 => decimal_string(bits, arena),
        Kind::Int64 | Kind::Sfixed64 => decimal_string(bits as i64, arena),
        Kind::Sint64 => decimal_string(decode_zigzag(bits), arena),
        Kind::Enum(enum_type) => match enum_names(enum_type, bits).next() {
            Some(name) => Value::string(arena, name),
            None => json_integer((low_bits as i32).into(), arena),
        },
        // `int32` and `sfixed32`, the only other kinds of number.
        _ => json_integer((low_bits as i32).into(), arena),
    }
}

/// Every name that `enum_type` has for the value in `bits`, in the order in which they are declared.
pub(super) fn enum_names(enum_type: &EnumDescriptor, bits: u64) -> impl Iterator<Item = &str> {
    let values = &enum_type.enum_descriptor_proto().value;
    values
        .iter()
        .filter(move |value| value.number() == bits as i32)
        .map(|value| value.name())
}

/// Undoes the encoding of `sint32` and `sint64`, in which 0, 1, 2, 3 stand for 0, -1, 1, -2.
fn decode_zigzag(bits: u64) -> i64 {
    let half = (bits >> 1) as i64;
    if bits & 1 == 0 { half } else { -half - 1 }
}

/// A JSON number, or one of the three strings for the floats that JSON lacks.
fn json_float(float: impl Into<f64> + Serialize + Copy, arena: &Arena) -> Value<'_> {
    let widened: f64 = float.into();
    match widened {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if widened.is_nan() => "NaN".into(),
        // Written at its own width, or the `f32` 0.1 would show as 0.10000000149011612.
        _ => json_number(&json::serialize(&float), arena),
    }
}

fn json_integer(integer: i64, arena: &Arena) -> Value<'_> {
    json_number(itoa::Buffer::new().format(integer), arena)
}

fn json_number<'a>(literal: &str, arena: &'a Arena) -> Value<'a> {
    Value::Number(Number::json(arena.alloc_str(literal)))
}

fn decimal_string(integer: impl itoa::Integer, arena: &Arena) -> Value<'_> {
    Value::string(arena, itoa::Buffer::new().format(integer))
}
