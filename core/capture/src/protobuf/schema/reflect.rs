//! A schema that `prost-reflect` holds.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Number, Value};
use afterwire_base::world::{self, World};
use afterwire_base::{json, limits};
use prost_reflect::{
    DescriptorPool, DynamicMessage, EnumDescriptor, Kind, MessageDescriptor, SerializeOptions,
};

use super::admit::{admit, refuse};
use super::{Annotation, MessageType, PATH_ARGUMENT, Schema, compile};
use crate::exchange::Side;
use crate::protobuf::SchemaChoice;
use crate::protobuf::wire::{self, Field, Wire};

const PARSER: &str = "prost-reflect@0.16";

struct Pool {
    pool: DescriptorPool,
    chosen: Option<MessageDescriptor>,
    /// The path, and the length and the digest of the whole descriptor set.
    origin: (String, usize, String),
}

pub fn load(world: &dyn World, choice: &SchemaChoice) -> Result<Box<dyn Schema>> {
    let path = &choice.descriptor_set_path;
    let mut set = read_file(world, path)?;
    if path.to_ascii_lowercase().ends_with(".proto") {
        set = compile::compile(world, path, &set)?;
    }
    let pool = admit(&set)?;
    let find = |name: &String| {
        let missing = || {
            Error::argument(
                "protobuf.schema.message_type",
                "names no message of the schema",
                "Give its full name, as in package.Message.",
            )
        };
        pool.get_message_by_name(name).ok_or_else(missing)
    };
    let chosen = choice.message_type.as_ref().map(find).transpose()?;
    Ok(Box::new(Pool {
        pool,
        chosen,
        origin: (path.clone(), set.len(), world::sha256(world, &set)?),
    }))
}

pub(super) fn read_file(world: &dyn World, path: &str) -> Result<Vec<u8>> {
    let file = world
        .open(path)
        .map_err(|error| error.blaming(PATH_ARGUMENT))?;
    if file.bytes > limits::SCHEMA_BYTES {
        return Err(refuse(format!(
            "is larger than the limit of {} bytes",
            limits::SCHEMA_BYTES
        )));
    }
    world.read(file.handle, 0, file.bytes as u32)
}

impl Schema for Pool {
    fn message_type(&self, url: &str, side: Side) -> Option<Box<dyn MessageType>> {
        let of_method = || {
            let mut segments = url.split(['?', '#']).next()?.rsplit('/');
            let (method, service) = (
                segments.next()?,
                self.pool.get_service_by_name(segments.next()?)?,
            );
            let method = service.methods().find(|own| own.name() == method)?;
            Some(if side == Side::Request {
                method.input()
            } else {
                method.output()
            })
        };
        Some(Box::new(self.chosen.clone().or_else(of_method)?))
    }

    fn identity(&self, message_type: &str) -> serde_json::Value {
        let (path, bytes, sha256) = &self.origin;
        serde_json::json!({"descriptor_set_path": path, "bytes": bytes, "sha256": sha256, "message_type": message_type, "parser": PARSER})
    }
}

impl MessageType for MessageDescriptor {
    fn name(&self) -> &str {
        self.full_name()
    }

    fn value_bytes(&self, field: Field<'_>) -> usize {
        let cost_a_byte = match self
            .get_field(field.number)
            .map(|declared| wire_type(&declared.kind()))
        {
            Some(0) => 96,
            Some(1 | 5) => 32,
            _ if self
                .get_field(field.number)
                .is_some_and(|declared| declared.kind().as_message().is_none()) =>
            {
                2
            }
            _ => 0,
        };
        (field.end - field.value_offset).saturating_mul(cost_a_byte)
    }

    fn annotate<'a>(&self, field: Field<'_>, arena: &'a Arena) -> Annotation<'a> {
        let Some(declared) = self.get_field(field.number) else {
            return Annotation {
                status: "unknown-field",
                ..Annotation::default()
            };
        };
        let kind = declared.kind();
        let known = Annotation {
            name: Value::string(arena, declared.name()),
            type_name: Value::string(arena, &type_name(&kind)),
            status: "matched",
            ..Annotation::default()
        };
        let or_else = |known, value: Option<Value<'a>>, status| match value {
            Some(value) => Annotation { value, ..known },
            None => Annotation { status, ..known },
        };
        let expected = if declared.is_group() {
            3
        } else {
            wire_type(&kind)
        };
        match (&kind, field.value) {
            (_, Wire::Delimited(bytes)) if declared.is_list() && matches!(expected, 0 | 1 | 5) => {
                let values: Option<Vec<_>> = wire::packed(bytes, expected)
                    .map(|bits| Some(scalar(&kind, bits?, arena)))
                    .collect();
                or_else(
                    known,
                    values.map(|values| Value::array(arena, values)),
                    "invalid-packed",
                )
            }
            (_, value) if value.wire_type() != expected => Annotation {
                status: "wire-type-mismatch",
                ..known
            },
            (Kind::Message(inner), _) => Annotation {
                nested: Some(Box::new(inner.clone())),
                ..known
            },
            (Kind::String, Wire::Delimited(bytes)) => or_else(
                known,
                str::from_utf8(bytes)
                    .ok()
                    .map(|text| Value::string(arena, text)),
                "invalid-utf8",
            ),
            (_, Wire::Delimited(bytes)) => Annotation {
                value: Value::string(arena, &base64_simd::STANDARD.encode_to_string(bytes)),
                ..known
            },
            (_, number) => {
                let bits = number.bits().unwrap_or_default();
                let enum_names = kind.as_enum().map(|own| {
                    Value::array(
                        arena,
                        enum_names(own, bits).map(|name| Value::string(arena, &name)),
                    )
                });
                Annotation {
                    value: scalar(&kind, bits, arena),
                    enum_names: enum_names.into(),
                    ..known
                }
            }
        }
    }

    fn to_json(&self, message: &[u8]) -> Result<(String, bool), String> {
        if values(self, message, limits::NESTING) > 2 * limits::SHOWN_MESSAGES {
            return Err("it has too many values to hold at once".to_owned());
        }
        let message =
            DynamicMessage::decode(self.clone(), message).map_err(|error| error.to_string())?;
        let (mut json, options) = (
            Vec::new(),
            SerializeOptions::new().use_proto_field_name(true),
        );
        message
            .serialize_with_options(&mut serde_json::Serializer::new(&mut json), &options)
            .map_err(|error| error.to_string())?;
        Ok((
            String::from_utf8_lossy(&json).into_owned(),
            has_unknown_fields(&message),
        ))
    }
}

/// About how many values decoding would build. A message counts for several.
fn values(own: &MessageDescriptor, message: &[u8], levels: usize) -> usize {
    let count = |field: Field<'_>| match (
        own.get_field(field.number).map(|declared| declared.kind()),
        field.value,
    ) {
        (Some(Kind::Message(inner)), Wire::Delimited(bytes) | Wire::Group(bytes)) if levels > 0 => {
            2 + values(&inner, bytes, levels - 1)
        }
        (Some(kind), Wire::Delimited(packed)) if wire_type(&kind) != 2 => packed.len() / 4,
        _ => 1,
    };
    wire::fields(message, 0).flatten().map(count).sum()
}

fn has_unknown_fields(message: &DynamicMessage) -> bool {
    fn is_in(value: &prost_reflect::Value) -> bool {
        value.as_message().is_some_and(has_unknown_fields)
            || value.as_list().is_some_and(|list| list.iter().any(is_in))
            || value.as_map().is_some_and(|map| map.values().any(is_in))
    }
    message.unknown_fields().next().is_some() || message.fields().any(|(_, value)| is_in(value))
}

fn wire_type(kind: &Kind) -> u8 {
    kind.wire_type() as u8
}

fn type_name(kind: &Kind) -> String {
    match kind {
        Kind::Message(message) => message.full_name().to_owned(),
        Kind::Enum(own) => own.full_name().to_owned(),
        scalar => format!("{scalar:?}").to_ascii_lowercase(),
    }
}

/// A number as protobuf JSON has it: 64-bit integers as strings, and an enum by its name if it has one.
fn scalar<'a>(kind: &Kind, bits: u64, arena: &'a Arena) -> Value<'a> {
    let number = |literal: String| Value::Number(Number::json(arena.alloc_str(&literal)));
    let string = |text: String| Value::string(arena, &text);
    let float = |value: f64, literal: String| match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value.is_nan() => "NaN".into(),
        _ => number(literal),
    };
    let zigzag = |bits: u64| (bits >> 1) as i64 ^ -((bits & 1) as i64);
    match kind {
        Kind::Bool => Value::Bool(bits != 0),
        Kind::Double => float(f64::from_bits(bits), json::serialize(&f64::from_bits(bits))),
        Kind::Float => float(
            f32::from_bits(bits as u32).into(),
            json::serialize(&f32::from_bits(bits as u32)),
        ),
        Kind::Uint32 | Kind::Fixed32 => number((bits as u32).to_string()),
        Kind::Sint32 => number(zigzag(u64::from(bits as u32)).to_string()),
        Kind::Uint64 | Kind::Fixed64 => string(bits.to_string()),
        Kind::Int64 | Kind::Sfixed64 => string((bits as i64).to_string()),
        Kind::Sint64 => string(zigzag(bits).to_string()),
        Kind::Enum(own) => enum_names(own, bits)
            .next()
            .map_or_else(|| number((bits as i32).to_string()), string),
        _ => number((bits as i32).to_string()),
    }
}

/// In the order in which they are declared.
fn enum_names(own: &EnumDescriptor, bits: u64) -> impl Iterator<Item = String> {
    own.enum_descriptor_proto()
        .value
        .iter()
        .filter(move |value| value.number() == bits as i32)
        .map(|value| value.name().to_owned())
}
