//! The fact for each field: what the wire says, what that might mean, and what a schema makes of it.
//!
//! A member that does not apply to a field is left out, since a body can have very many fields. A
//! length-delimited value is never opened as a message unless a schema says that it is one.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Member, Value};

use super::{FACT_BYTES, FactsBuilder};
use crate::layers::Problem;
use crate::protobuf::schema::{Annotation, MessageType};
use crate::protobuf::wire::{self, Field, Wire};

/// What the fields of one message share.
#[derive(Clone, Copy)]
pub(super) struct MessageContext<'a> {
    pub body_pointer: Value<'a>,
    pub frame_index: Value<'a>,
    /// The offset of the frame in its body, if it was inflated. The offsets of fields then count its inflated bytes.
    pub inflated_frame_offset: Option<usize>,
    /// The `field_id` of the field that holds this message, unless it is the outermost one.
    pub parent_field_id: Option<Value<'a>>,
    /// How many more messages may be opened inside each other.
    pub levels_left: usize,
}

/// Whether the bytes of a length-delimited value can be read in some way.
type Fits = fn(&[u8]) -> bool;

/// What a length-delimited value could be. Its fact lists each that fits, and prefers none.
const CANDIDATES: &[(&str, Fits)] = &[
    ("utf8", |bytes| str::from_utf8(bytes).is_ok()),
    ("message", wire::is_message),
    ("packed-varint", is_packed_varints),
    ("packed-fixed32", |bytes| bytes.len().is_multiple_of(4)),
    ("packed-fixed64", |bytes| bytes.len().is_multiple_of(8)),
];

fn is_packed_varints(bytes: &[u8]) -> bool {
    wire::packed(bytes, wire::VARINT).all(|bits| bits.is_some())
}

impl<'a> FactsBuilder<'_, 'a> {
    /// Adds the fields of a message that starts at `offset`, and gives the problem that ended it early.
    pub(super) fn add_fields(
        &mut self,
        message: &[u8],
        offset: usize,
        message_type: Option<&dyn MessageType>,
        context: MessageContext<'a>,
    ) -> Result<Option<Problem>> {
        for field in wire::fields(message, offset) {
            match field {
                Ok(field) => self.add_field(field, message_type, context)?,
                Err(problem) => return Ok(Some(problem)),
            }
        }
        Ok(None)
    }

    /// Adds the fact of one field of a `message_type`, and then those of the fields inside it.
    fn add_field(
        &mut self,
        field: Field<'_>,
        message_type: Option<&dyn MessageType>,
        context: MessageContext<'a>,
    ) -> Result<()> {
        self.budget.charge(FACT_BYTES)?;
        let field_id = self.field_id(field, context);
        let mut members = self.position_members(field, field_id, context);
        self.push_wire_value(field, &mut members)?;

        let mut nested_type = None;
        if let Some(message_type) = message_type {
            // The annotation's size is known only once it is made, so the most that it could be is charged first.
            let annotation_bytes = FACT_BYTES / 2 + message_type.max_value_bytes(field);
            self.budget.charge(annotation_bytes)?;
            let annotation = message_type.annotate(field, self.arena);
            nested_type =
                self.push_annotation(annotation, field, context.levels_left, &mut members);
        }
        self.facts.fields.push(Value::object(self.arena, members));

        let nested_message = match field.value {
            Wire::Group(bytes) => bytes,
            Wire::Delimited(bytes) if nested_type.is_some() => bytes,
            Wire::Delimited(_) | Wire::Varint(_) | Wire::Fixed64(_) | Wire::Fixed32(_) => {
                return Ok(());
            }
        };
        let nested_context = MessageContext {
            parent_field_id: Some(field_id),
            levels_left: context.levels_left.saturating_sub(1),
            ..context
        };
        // There is no problem to pass on: a group was checked when it was read, and a message when it was annotated.
        self.add_fields(
            nested_message,
            field.value_offset,
            nested_type.as_deref(),
            nested_context,
        )?;
        Ok(())
    }

    /// An id that is unique in the body: `f12` for the field at byte 12, or `f40.12` in the inflated frame at byte 40.
    fn field_id(&self, field: Field<'_>, context: MessageContext<'a>) -> Value<'a> {
        let id = match context.inflated_frame_offset {
            Some(frame_offset) => format!("f{frame_offset}.{}", field.offset),
            None => format!("f{}", field.offset),
        };
        Value::string(self.arena, &id)
    }

    /// The members that start a field's fact: which field it is, and where.
    fn position_members(
        &self,
        field: Field<'_>,
        field_id: Value<'a>,
        context: MessageContext<'a>,
    ) -> Vec<Member<'a>> {
        let mut members = vec![
            Member::new("body_pointer", context.body_pointer),
            Member::new("frame_index", context.frame_index),
            Member::new("field_id", field_id),
            Member::new("number", self.integer(field.number as usize)),
            Member::new("wire_type", self.integer(field.value.wire_type().into())),
            Member::new("offset", self.integer(field.offset)),
            Member::new("bytes", self.integer(field.end - field.offset)),
        ];
        if let Some(parent_field_id) = context.parent_field_id {
            members.push(Member::new("parent_field_id", parent_field_id));
        }
        if context.inflated_frame_offset.is_some() {
            members.push(Member::new("offset_basis", "decompressed-frame-bytes"));
        }
        members
    }

    /// Adds the members that say what the wire alone shows of the value.
    fn push_wire_value(&mut self, field: Field<'_>, members: &mut Vec<Member<'a>>) -> Result<()> {
        match field.value {
            Wire::Varint(bits) | Wire::Fixed64(bits) => self.push_bits(bits, members),
            Wire::Fixed32(bits) => self.push_bits(bits.into(), members),
            Wire::Group(bytes) => self.push_extent(field, bytes, members),
            Wire::Delimited(bytes) => {
                self.push_extent(field, bytes, members);
                self.push_candidates(bytes, members)?;
            }
        }
        Ok(())
    }

    /// Adds the bits of a number as an unsigned decimal string, which no JSON reader rounds.
    fn push_bits(&self, bits: u64, members: &mut Vec<Member<'a>>) {
        let digits = self.text_or_null(itoa::Buffer::new().format(bits));
        members.push(Member::new("value", digits));
    }

    /// Adds where `value`, the bytes of `field`, starts and how long it is.
    fn push_extent(&self, field: Field<'_>, value: &[u8], members: &mut Vec<Member<'a>>) {
        members.push(Member::new(
            "value_offset",
            self.integer(field.value_offset),
        ));
        members.push(Member::new("value_bytes", self.integer(value.len())));
    }

    /// Adds what a length-delimited value could be, and its text if it is UTF-8.
    fn push_candidates(&mut self, value: &[u8], members: &mut Vec<Member<'a>>) -> Result<()> {
        let text = str::from_utf8(value).ok();
        self.budget
            .charge(FACT_BYTES / 2 + text.map_or(0, str::len))?;

        let candidates = CANDIDATES
            .iter()
            .filter(|(_, fits)| fits(value))
            .map(|&(name, _)| name);
        members.push(Member::new(
            "candidates",
            Value::array(self.arena, candidates),
        ));
        if let Some(text) = text {
            members.push(Member::new("text", self.text_or_null(text)));
        }
        Ok(())
    }

    /// Adds the `schema_*` members. Gives the type of the message in the field, if it has one that can be read.
    fn push_annotation(
        &self,
        mut annotation: Annotation<'a>,
        field: Field<'_>,
        levels_left: usize,
        members: &mut Vec<Member<'a>>,
    ) -> Option<Box<dyn MessageType>> {
        let mut error = Value::Null;
        if annotation.nested_type.is_some()
            && let Some(problem) = nested_message_problem(field, levels_left)
        {
            annotation.status = "invalid-message";
            annotation.nested_type = None;
            error = Value::string(self.arena, &problem.to_string());
        }

        members.push(Member::new("schema_status", annotation.status));
        let optional_members = [
            ("schema_name", annotation.name),
            ("schema_type", annotation.type_name),
            ("schema_value", annotation.value),
            ("schema_enum_names", annotation.enum_names),
            ("schema_error", error),
        ];
        for (name, value) in optional_members {
            if !value.is_null() {
                let without_declared_values = self.declared.null_matching_values(value, self.arena);
                members.push(Member::new(name, without_declared_values));
            }
        }
        annotation.nested_type
    }
}

/// Why the message that a schema expects in `field` cannot be read, if it cannot.
fn nested_message_problem(field: Field<'_>, levels_left: usize) -> Option<Problem> {
    if levels_left == 0 {
        return Some(Problem::new(
            "messages nested deeper than 64 levels",
            field.offset,
        ));
    }
    // The only other way to hold a message is a group, whose fields were checked to find its end.
    let Wire::Delimited(bytes) = field.value else {
        return None;
    };
    wire::fields(bytes, field.value_offset).find_map(Result::err)
}
