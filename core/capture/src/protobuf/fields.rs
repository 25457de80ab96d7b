//! The fact for each field: what the wire says, what that might mean, and what a schema makes of it.
//!
//! A member that does not apply to a field is left out, since a body can have very many.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Member, Value};

use super::facts::{Decoder, FACT_BYTES};
use super::schema::{Annotation, MessageType};
use super::wire::{self, Field, Wire};
use crate::layers::Problem;

/// What the fields of one message share.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub body_pointer: Value<'a>,
    pub frame_index: Value<'a>,
    /// The frame's offset, if it was inflated. Offsets then count its inflated bytes.
    pub inflated_frame: Option<usize>,
    pub parent: Option<Value<'a>>,
    pub levels: usize,
}

/// Whether the bytes of a length-delimited value allow a reading.
type Allows = fn(&[u8]) -> bool;

/// None of these is preferred, and none is expanded.
const CANDIDATES: &[(&str, Allows)] = &[
    ("utf8", |bytes| str::from_utf8(bytes).is_ok()),
    ("message", wire::is_message),
    ("packed-varint", |bytes| {
        wire::packed(bytes, 0).all(|bits| bits.is_some())
    }),
    ("packed-fixed32", |bytes| bytes.len().is_multiple_of(4)),
    ("packed-fixed64", |bytes| bytes.len().is_multiple_of(8)),
];

impl<'a> Decoder<'_, 'a> {
    /// Adds the fields of a message that starts at `offset`, and gives the problem that ended it early.
    pub(super) fn fields(
        &mut self,
        message: &[u8],
        offset: usize,
        own: Option<&dyn MessageType>,
        place: Place<'a>,
    ) -> Result<Option<Problem>> {
        for field in wire::fields(message, offset) {
            match field {
                Ok(field) => self.field(field, own, place)?,
                Err(problem) => return Ok(Some(problem)),
            }
        }
        Ok(None)
    }

    fn field(
        &mut self,
        field: Field<'_>,
        own: Option<&dyn MessageType>,
        place: Place<'a>,
    ) -> Result<()> {
        let id = match place.inflated_frame {
            Some(frame) => format!("f{frame}.{}", field.offset),
            None => format!("f{}", field.offset),
        };
        let id = Value::string(self.arena, &id);
        let mut fact = vec![
            Member::new("body_pointer", place.body_pointer),
            Member::new("frame_index", place.frame_index),
            Member::new("field_id", id),
            Member::new("number", self.integer(field.number as usize)),
            Member::new("wire_type", self.integer(field.value.wire_type().into())),
            Member::new("offset", self.integer(field.offset)),
            Member::new("bytes", self.integer(field.end - field.offset)),
        ];
        fact.extend(
            place
                .parent
                .map(|parent| Member::new("parent_field_id", parent)),
        );
        fact.extend(
            place
                .inflated_frame
                .map(|_| Member::new("offset_basis", "decompressed-frame-bytes")),
        );
        self.budget.charge(FACT_BYTES)?;
        self.wire_value(field, &mut fact)?;

        let nested = match own {
            Some(own) => {
                // Its value is made before its size is known, so the most that it could be is charged.
                self.budget
                    .charge(FACT_BYTES / 2 + own.value_bytes(field))?;
                self.annotate(
                    own.annotate(field, self.arena),
                    field,
                    place.levels,
                    &mut fact,
                )
            }
            None => None,
        };
        self.facts.fields.push(Value::object(self.arena, fact));

        let inside = Place {
            parent: Some(id),
            levels: place.levels.saturating_sub(1),
            ..place
        };
        match (field.value, nested) {
            (Wire::Delimited(bytes), nested @ Some(_)) | (Wire::Group(bytes), nested) => self
                .fields(bytes, field.value_offset, nested.as_deref(), inside)
                .map(drop),
            _ => Ok(()),
        }
    }

    fn wire_value(&mut self, field: Field<'_>, fact: &mut Vec<Member<'a>>) -> Result<()> {
        let (Wire::Delimited(bytes) | Wire::Group(bytes)) = field.value else {
            fact.push(Member::new(
                "value",
                field
                    .value
                    .bits()
                    .map(|bits| self.text(itoa::Buffer::new().format(bits))),
            ));
            return Ok(());
        };
        fact.push(Member::new(
            "value_offset",
            self.integer(field.value_offset),
        ));
        fact.push(Member::new("value_bytes", self.integer(bytes.len())));
        if let Wire::Delimited(_) = field.value {
            let text = str::from_utf8(bytes).ok();
            self.budget
                .charge(FACT_BYTES / 2 + text.map_or(0, str::len))?;
            let candidates = CANDIDATES
                .iter()
                .filter(|(_, allows)| allows(bytes))
                .map(|&(name, _)| name);
            fact.push(Member::new(
                "candidates",
                Value::array(self.arena, candidates),
            ));
            fact.extend(text.map(|text| Member::new("text", self.text(text))));
        }
        Ok(())
    }

    /// Adds what the schema says, and gives the type of the fields inside, if they can be read.
    fn annotate(
        &mut self,
        annotation: Annotation<'a>,
        field: Field<'_>,
        levels: usize,
        fact: &mut Vec<Member<'a>>,
    ) -> Option<Box<dyn MessageType>> {
        let Annotation {
            name,
            type_name,
            mut status,
            value,
            enum_names,
            mut nested,
        } = annotation;
        let problem = match (field.value, &nested) {
            (_, Some(_)) if levels == 0 => Some(Problem::new(
                "messages nested deeper than 64 levels",
                field.offset,
            )),
            (Wire::Delimited(bytes), Some(_)) => {
                wire::fields(bytes, field.value_offset).find_map(Result::err)
            }
            _ => None,
        };
        if problem.is_some() {
            (status, nested) = ("invalid-message", None);
        }
        let members = [
            ("schema_name", name),
            ("schema_type", type_name),
            ("schema_value", value),
            ("schema_enum_names", enum_names),
            (
                "schema_error",
                problem
                    .map(|problem| Value::string(self.arena, &problem.to_string()))
                    .into(),
            ),
        ];
        fact.push(Member::new("schema_status", status));
        let applicable = members.into_iter().filter(|(_, value)| !value.is_null());
        fact.extend(
            applicable
                .map(|(name, value)| Member::new(name, self.declared.values_of(value, self.arena))),
        );
        nested
    }
}
