//! Interprets bytes by one of `prost-reflect`'s message types.
//!
//! A field goes in and its annotation comes out, or a whole message goes in and protobuf JSON comes out. A field
//! that disagrees with its type is never forced to fit: the annotation's status says how it disagrees.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MessageDescriptor, SerializeOptions};

use super::scalar::{enum_names, number_value};
use super::{Annotation, JsonMessage, MessageType};
use crate::protobuf::wire::{self, Field, Wire};

// The memory that one byte on the wire may take in an annotation. Each byte of packed varints can be a JSON value.
const MEMORY_PER_VARINT_BYTE: usize = 96;
const MEMORY_PER_FIXED_BYTE: usize = 32;
const MEMORY_PER_STRING_BYTE: usize = 2;

/// A message is decoded into memory as a whole, so one with more values than this is refused.
const MAX_DECODED_VALUES: usize = 2 * limits::SHOWN_MESSAGES;
/// How many values a nested message counts for, apart from its fields.
const VALUES_PER_MESSAGE: usize = 2;
/// How many bytes a packed number is taken to have.
const BYTES_PER_PACKED_VALUE: usize = 4;

impl MessageType for MessageDescriptor {
    fn name(&self) -> &str {
        self.full_name()
    }

    fn max_value_bytes(&self, field: Field<'_>) -> usize {
        let Some(definition) = self.get_field(field.number) else {
            return 0;
        };
        let kind = definition.kind();
        let memory_per_byte = match wire_type(&kind) {
            wire::VARINT => MEMORY_PER_VARINT_BYTE,
            wire::FIXED64 | wire::FIXED32 => MEMORY_PER_FIXED_BYTE,
            // The annotation of a message has no value.
            _ if kind.as_message().is_some() => 0,
            _ => MEMORY_PER_STRING_BYTE,
        };
        (field.end - field.value_offset).saturating_mul(memory_per_byte)
    }

    fn annotate<'a>(&self, field: Field<'_>, arena: &'a Arena) -> Annotation<'a> {
        let Some(definition) = self.get_field(field.number) else {
            return disagreement("unknown-field");
        };
        Annotation {
            name: Value::string(arena, definition.name()),
            type_name: Value::string(arena, &type_name(&definition.kind())),
            ..annotate_value(&definition, field.value, arena)
        }
    }

    fn to_json(&self, message: &[u8]) -> Result<JsonMessage, String> {
        if estimate_values(self, message, limits::NESTING) > MAX_DECODED_VALUES {
            return Err("it has too many values to hold at once".to_owned());
        }
        let message =
            DynamicMessage::decode(self.clone(), message).map_err(|error| error.to_string())?;

        let mut json = Vec::new();
        let options = SerializeOptions::new().use_proto_field_name(true);
        message
            .serialize_with_options(&mut serde_json::Serializer::new(&mut json), &options)
            .map_err(|error| error.to_string())?;
        Ok(JsonMessage {
            text: String::from_utf8_lossy(&json).into_owned(),
            has_unknown_fields: has_unknown_fields(&message),
        })
    }
}

/// The annotation of a `value` of the field with that `definition`, less the field's name and type.
fn annotate_value<'a>(
    definition: &FieldDescriptor,
    value: Wire<'_>,
    arena: &'a Arena,
) -> Annotation<'a> {
    let kind = definition.kind();
    let expected_wire_type = if definition.is_group() {
        wire::START_GROUP
    } else {
        wire_type(&kind)
    };

    // A repeated number may come packed, whatever the schema prefers.
    let is_number = matches!(
        expected_wire_type,
        wire::VARINT | wire::FIXED64 | wire::FIXED32
    );
    if let Wire::Delimited(bytes) = value
        && is_number
        && definition.is_list()
    {
        return annotate_packed(&kind, bytes, arena);
    }
    if value.wire_type() != expected_wire_type {
        return disagreement("wire-type-mismatch");
    }

    match (&kind, value) {
        (Kind::Message(nested_type), _) => Annotation {
            nested_type: Some(Box::new(nested_type.clone())),
            ..matched(Value::Null)
        },
        (Kind::String, Wire::Delimited(bytes)) => match str::from_utf8(bytes) {
            Ok(text) => matched(Value::string(arena, text)),
            Err(_) => disagreement("invalid-utf8"),
        },
        // Only the kind `bytes` is left to have this wire type.
        (_, Wire::Delimited(bytes)) => matched(Value::base64(arena, bytes)),
        (_, number) => annotate_number(&kind, number.bits().unwrap_or_default(), arena),
    }
}

/// The annotation of numbers of that `kind` that are packed in `bytes`. Its value is an array.
fn annotate_packed<'a>(kind: &Kind, bytes: &[u8], arena: &'a Arena) -> Annotation<'a> {
    let mut values = Vec::new();
    for bits in wire::packed(bytes, wire_type(kind)) {
        let Some(bits) = bits else {
            return disagreement("invalid-packed");
        };
        values.push(number_value(kind, bits, arena));
    }
    matched(Value::array(arena, values))
}

/// The annotation of one number of that `kind`. That of an enum also lists the value's names.
fn annotate_number<'a>(kind: &Kind, bits: u64, arena: &'a Arena) -> Annotation<'a> {
    let mut annotation = matched(number_value(kind, bits, arena));
    if let Kind::Enum(enum_type) = kind {
        let names = enum_names(enum_type, bits).map(|name| Value::string(arena, name));
        annotation.enum_names = Value::array(arena, names);
    }
    annotation
}

/// The annotation of a field that agrees with the schema.
fn matched(value: Value<'_>) -> Annotation<'_> {
    Annotation {
        status: "matched",
        value,
        ..Annotation::default()
    }
}

/// The annotation of a field that disagrees with the schema as `status` says, and so has no value.
fn disagreement<'a>(status: &'static str) -> Annotation<'a> {
    Annotation {
        status,
        ..Annotation::default()
    }
}

/// About how many values decoding `message` would build. This builds none of them.
fn estimate_values(message_type: &MessageDescriptor, message: &[u8], levels_left: usize) -> usize {
    let mut count = 0;
    for field in wire::fields(message, 0).flatten() {
        let definition = message_type.get_field(field.number);
        let kind = definition.map(|definition| definition.kind());
        count += match (kind, field.value) {
            (Some(Kind::Message(nested_type)), Wire::Delimited(nested) | Wire::Group(nested))
                if levels_left > 0 =>
            {
                VALUES_PER_MESSAGE + estimate_values(&nested_type, nested, levels_left - 1)
            }
            (Some(kind), Wire::Delimited(packed)) if wire_type(&kind) != wire::DELIMITED => {
                packed.len() / BYTES_PER_PACKED_VALUE
            }
            _ => 1,
        };
    }
    count
}

/// Whether `message`, or any message inside it, has a field that its type lacks.
fn has_unknown_fields(message: &DynamicMessage) -> bool {
    message.unknown_fields().next().is_some()
        || message
            .fields()
            .any(|(_, value)| value_has_unknown_fields(value))
}

fn value_has_unknown_fields(value: &prost_reflect::Value) -> bool {
    match value {
        prost_reflect::Value::Message(message) => has_unknown_fields(message),
        prost_reflect::Value::List(items) => items.iter().any(value_has_unknown_fields),
        prost_reflect::Value::Map(entries) => entries.values().any(value_has_unknown_fields),
        _ => false,
    }
}

/// The wire type of a single value of that kind.
fn wire_type(kind: &Kind) -> u8 {
    kind.wire_type() as u8
}

/// The name of a type in a `.proto` file, such as `sint32` or `shop.Book`.
fn type_name(kind: &Kind) -> String {
    match kind {
        Kind::Message(message_type) => message_type.full_name().to_owned(),
        Kind::Enum(enum_type) => enum_type.full_name().to_owned(),
        scalar => format!("{scalar:?}").to_ascii_lowercase(),
    }
}
