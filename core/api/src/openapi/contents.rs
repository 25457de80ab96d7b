//! The shapes of the bodies of one request or response, by media type.
//!
//! JSON and forms are taken apart. Any other body is only a string, or a binary string.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_capture::bodies;
use afterwire_capture::exchange::{Body, Content};
use afterwire_capture::layers::MediaType;
use serde_json::{Map, json};

use super::components::Components;
use super::shape::{Sampling, Shape};
use crate::body::{essence, is_json, parse_json};

/// A sample that stands for any bytes.
const ANY_BYTES: Value<'static> = Value::Bytes(&[]);

/// A form field's name, and its text. A file has no text.
type FormField = (String, Option<String>);

/// The shape of the bodies of each media type.
#[derive(Default)]
pub(super) struct Contents {
    shapes: BTreeMap<String, Shape>,
}

impl Contents {
    pub fn is_empty(&self) -> bool {
        self.shapes.is_empty()
    }

    /// Adds a body as a sample, and says whether there was one. A body without a valid media type
    /// counts as none.
    pub fn add(&mut self, body: Body<'_>, arena: &Arena, sampling: Sampling) -> bool {
        let Some(essence) = essence(body) else {
            return false;
        };
        // A HAR may list a form's fields in place of its text.
        let has_listed_fields = body.parameters().iter().next().is_some();
        if body.byte_count() == Some(0) && !has_listed_fields {
            return false;
        }

        let sample = read_sample(body, &essence, arena);
        let shape = self.shapes.entry(essence).or_default();
        match sample {
            Some(sample) => shape.add(sample, sampling),
            // A body that the capture lacks contradicts nothing. One that cannot be read might.
            None => shape.is_open |= !matches!(body.content(), Content::Unknown),
        }
        true
    }

    /// Registers the object types in these bodies, with a hint at the outermost one's name.
    pub fn register_types(&self, components: &mut Components, name_hint: &str) {
        for shape in self.shapes.values() {
            components.register(shape, name_hint);
        }
    }

    /// OpenAPI's `content`: a schema for each media type.
    pub fn describe(&self, components: &Components) -> serde_json::Value {
        let mut content = Map::new();
        for (essence, shape) in &self.shapes {
            content.insert(essence.clone(), json!({"schema": components.schema(shape)}));
        }
        content.into()
    }
}

/// A value that has the shape of the body. `None` if it cannot be read as its media type says.
fn read_sample<'a>(body: Body<'_>, essence: &str, arena: &'a Arena) -> Option<Value<'a>> {
    match essence {
        // Clients such as curl label JSON as a form unless they are told otherwise.
        "application/x-www-form-urlencoded" | "multipart/form-data" => {
            parse_json(body, arena).or_else(|| parse_form(body, arena))
        }
        _ if is_json(essence) || essence == "text/json" => parse_json(body, arena),
        _ if essence.starts_with("text/") => Some(Value::from("")),
        _ => Some(ANY_BYTES),
    }
}

/// A form as an object: a string for a field, bytes for a file, and an array for a name that
/// repeats.
fn parse_form<'a>(body: Body<'_>, arena: &'a Arena) -> Option<Value<'a>> {
    let media_type = MediaType::parse(&body.mime_type()?);
    let mut fields = match body.decode().content {
        Content::Bytes(bytes) => bodies::form_fields(&bytes, &media_type),
        Content::Text(text) => bodies::form_fields(text.as_bytes(), &media_type),
        _ => Vec::new(),
    };
    if fields.is_empty() {
        fields = listed_fields(body);
    }
    if fields.is_empty() {
        return None;
    }

    let mut values_by_name = BTreeMap::<String, Vec<Value<'a>>>::new();
    for (name, text) in fields {
        let value = match text {
            Some(text) => Value::string(arena, &text),
            None => ANY_BYTES,
        };
        values_by_name.entry(name).or_default().push(value);
    }
    let members = values_by_name.iter().map(|(name, values)| {
        let value = match values[..] {
            [only] => only,
            _ => Value::array(arena, values.iter().copied()),
        };
        Member::new(arena.alloc_str(name), value)
    });
    Some(Value::object(arena, members))
}

/// The fields that a HAR lists in `postData.params`.
fn listed_fields(body: Body<'_>) -> Vec<FormField> {
    let mut fields = Vec::new();
    for field in body.stored.har_content.get("params").items() {
        let Some(name) = field.get("name").text() else {
            continue;
        };
        let is_file = field.member("fileName").is_some();
        let text = if is_file {
            None
        } else {
            Some(field.get("value").text().unwrap_or_default().into_owned())
        };
        fields.push((name.into_owned(), text));
    }
    fields
}
