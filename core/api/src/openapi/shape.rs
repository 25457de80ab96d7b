//! The shape of JSON values, merged across samples, and its JSON Schema.
//!
//! Invariant: every sample that was added is valid against the schema.

use alloc::collections::BTreeMap;

use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use serde_json::{Map, json};

use crate::words::{self, Format, Names};

/// An object with more names than this is a map.
const MEMBERS: usize = 256;

/// Whether a string has a format.
type Has = fn(&str) -> bool;

const FORMATS: &[(&str, Has)] = &[
    ("uuid", |text| Format::of(text) == Some(Format::Uuid)),
    ("date", |text| Format::of(text) == Some(Format::IsoDate)),
    ("date-time", |text| {
        matches!(
            text.as_bytes(),
            [
                _,
                _,
                _,
                _,
                b'-',
                _,
                _,
                b'-',
                _,
                _,
                b'T',
                _,
                _,
                b':',
                _,
                _,
                b':',
                ..,
                b'Z'
            ] | [
                _,
                _,
                _,
                _,
                b'-',
                _,
                _,
                b'-',
                _,
                _,
                b'T',
                _,
                _,
                b':',
                _,
                _,
                b':',
                ..,
                b':',
                _,
                _
            ]
        ) && text.parse::<jiff::Timestamp>().is_ok()
    }),
    ("uri", |text| {
        (text.starts_with("http://") || text.starts_with("https://"))
            && afterwire_capture::formats::har::is_uri(text)
    }),
    ("email", |text| {
        text.split_once('@').is_some_and(|(user, host)| {
            !user.is_empty()
                && host.contains('.')
                && [user, host]
                    .concat()
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b".-_+".contains(&byte))
        })
    }),
];

#[derive(Clone, Default)]
pub(super) struct Shape {
    /// A sample could not be read, so nothing can be ruled out.
    pub is_open: bool,
    null: bool,
    boolean: bool,
    integer: bool,
    number: bool,
    /// With the format that all strings had.
    string: Option<Option<&'static str>>,
    array: Option<Box<Shape>>,
    object: Option<Box<Object>>,
    example: Option<serde_json::Value>,
}

#[derive(Clone, Default)]
struct Object {
    /// Each with whether every sample had it.
    members: BTreeMap<String, (bool, Shape)>,
    /// The values under names that are data themselves, and so must not be shown.
    others: Option<Shape>,
}

/// What adding a sample may use.
pub(super) struct Sampling {
    pub budget: Budget,
    pub keeps_examples: bool,
}

/// Whether a name is a captured value rather than a part of the API.
pub(super) fn is_data(name: &str) -> bool {
    name.len() > 64 || name.contains([' ', '/', '"', '{']) || words::looks_generated(name)
}

impl Shape {
    pub fn add(&mut self, value: Value<'_>, sampling: &mut Sampling) -> Result<()> {
        match value {
            Value::Null => self.null = true,
            Value::Bool(_) => self.boolean = true,
            Value::Number(number) if number.literal.contains(['.', 'e', 'E']) => self.number = true,
            Value::Number(_) => self.integer = true,
            Value::Array(items) => {
                let shape = self.array.get_or_insert_default();
                return items.iter().try_for_each(|&item| shape.add(item, sampling));
            }
            Value::Object(_) => {
                let is_first = self.object.is_none();
                return self
                    .object
                    .get_or_insert_default()
                    .add(value, is_first, sampling);
            }
            Value::Bytes(_) => self.add_string(Some("binary")),
            _ if self.string == Some(None) => {}
            _ => self.add_string(value.text().and_then(|text| {
                FORMATS
                    .iter()
                    .find(|(_, has)| has(&text))
                    .map(|&(name, _)| name)
            })),
        }
        if sampling.keeps_examples && self.example.is_none() && !value.is_null() {
            self.example = afterwire_base::json::from_tree(value)
                .filter(|_| value.text().is_none_or(|text| text.len() <= 200));
        }
        Ok(())
    }

    fn add_string(&mut self, format: Option<&'static str>) {
        self.string = Some(format.filter(|_| self.string.is_none_or(|earlier| earlier == format)));
    }

    /// Widens this to `other`, which has the same [`Object::signature`] wherever it has an object.
    fn join(&mut self, other: &Self) {
        self.is_open |= other.is_open;
        (self.null, self.boolean) = (self.null || other.null, self.boolean || other.boolean);
        (self.integer, self.number) = (self.integer || other.integer, self.number || other.number);
        other
            .string
            .into_iter()
            .for_each(|format| self.add_string(format));
        other
            .array
            .iter()
            .for_each(|items| self.array.get_or_insert_default().join(items));
        other.object.iter().for_each(|object| {
            self.object
                .get_or_insert_with(|| object.clone())
                .join(object)
        });
        self.example = self.example.take().or_else(|| other.example.clone());
    }

    fn signature(&self) -> String {
        let items = self
            .array
            .as_ref()
            .map(|items| items.signature())
            .filter(|items| !items.is_empty())
            .map(|items| format!("[{items}]"));
        items
            .into_iter()
            .chain(self.object.as_ref().map(|object| object.signature()))
            .collect()
    }
}

impl Object {
    fn add(&mut self, object: Value<'_>, is_first: bool, sampling: &mut Sampling) -> Result<()> {
        for (name, (is_required, _)) in &mut self.members {
            *is_required = *is_required && object.member(name).is_some();
        }
        for member in object.members() {
            let name = member.name.get();
            if !self.members.contains_key(&*name)
                && self.members.len() < MEMBERS
                && name == member.name.raw()
                && !is_data(&name)
            {
                sampling.budget.charge(name.len() + 768)?;
                self.members
                    .insert(name.to_string(), (is_first, Shape::default()));
            }
            match self.members.get_mut(&*name) {
                Some((_, shape)) => shape.add(member.value, sampling)?,
                None => self
                    .others
                    .get_or_insert_default()
                    .add(member.value, sampling)?,
            }
        }
        Ok(())
    }

    fn join(&mut self, other: &Self) {
        for ((is_required, shape), (also_required, more)) in
            self.members.values_mut().zip(other.members.values())
        {
            *is_required &= also_required;
            shape.join(more);
        }
        other
            .others
            .iter()
            .for_each(|more| self.others.get_or_insert_default().join(more));
    }

    /// Its names at every depth. Objects with the same ones are taken for one type.
    fn signature(&self) -> String {
        let members = self
            .members
            .iter()
            .map(|(name, (_, shape))| format!("{name:?}{}", shape.signature()));
        format!(
            "{{{}}}",
            members
                .chain(
                    self.others
                        .iter()
                        .map(|others| format!("*{}", others.signature()))
                )
                .collect::<String>()
        )
    }
}

/// The object types of a document. One that is used twice gets a name.
#[derive(Default)]
pub(super) struct Components {
    types: BTreeMap<String, Component>,
    names: Names,
}

struct Component {
    object: Object,
    hint: String,
    name: Option<String>,
}

impl Components {
    /// Notes each object in `shape`. `hint` says what the outermost might be called.
    pub fn note(&mut self, shape: &Shape, hint: &str) {
        shape.array.iter().for_each(|items| self.note(items, hint));
        let Some(object) = &shape.object else { return };
        let has_identity = ["id", "name"]
            .iter()
            .any(|name| object.members.contains_key(*name));
        for (name, (_, inner)) in &object.members {
            let is_wrapper = !has_identity
                && ["data", "results", "result", "items", "content", "value"]
                    .contains(&name.as_str());
            self.note(inner, if is_wrapper { hint } else { name });
        }
        object
            .others
            .iter()
            .for_each(|others| self.note(others, hint));
        if object.members.len() < 2 {
            return;
        }
        let signature = object.signature();
        let Some(known) = self.types.get_mut(&signature) else {
            self.types.insert(
                signature,
                Component {
                    object: (**object).clone(),
                    hint: hint.to_owned(),
                    name: None,
                },
            );
            return;
        };
        known.object.join(object);
        known.name.get_or_insert_with(|| {
            self.names
                .unique(&pascal_case(&known.hint), 60)
                .replace('_', "")
        });
    }

    pub fn named(&self) -> Map<String, serde_json::Value> {
        self.types
            .values()
            .filter_map(|own| Some((own.name.clone()?, self.object_schema(&own.object))))
            .collect()
    }

    pub fn schema(&self, shape: &Shape) -> serde_json::Value {
        if shape.is_open {
            return json!({});
        }
        let name = shape
            .object
            .as_ref()
            .and_then(|object| self.types.get(&object.signature())?.name.as_ref());
        let inline = shape.object.as_ref().filter(|_| name.is_none());
        let types = [
            ("object", inline.is_some()),
            ("array", shape.array.is_some()),
            ("string", shape.string.is_some()),
            ("number", shape.number),
            ("integer", shape.integer && !shape.number),
            ("boolean", shape.boolean),
            ("null", shape.null),
        ];
        let types: Vec<_> = types
            .into_iter()
            .filter_map(|(name, was_seen)| was_seen.then_some(name))
            .collect();
        let mut schema = inline.map_or_else(|| json!({}), |object| self.object_schema(object));
        let keywords = [
            (
                "type",
                if let [only] = types[..] {
                    Some(json!(only))
                } else {
                    (!types.is_empty()).then(|| json!(types))
                },
            ),
            (
                "items",
                shape.array.as_ref().map(|items| self.schema(items)),
            ),
            ("format", shape.string.flatten().map(Into::into)),
            (
                "examples",
                shape.example.as_ref().map(|example| json!([example])),
            ),
        ];
        keywords
            .into_iter()
            .filter_map(|(keyword, value)| Some((keyword, value?)))
            .for_each(|(keyword, value)| schema[keyword] = value);
        match name.map(|name| json!({"$ref": format!("#/components/schemas/{name}")})) {
            Some(reference) if types.is_empty() => reference,
            Some(reference) => json!({"anyOf": [reference, schema]}),
            None => schema,
        }
    }

    fn object_schema(&self, object: &Object) -> serde_json::Value {
        let properties: Map<_, _> = object
            .members
            .iter()
            .map(|(name, (_, shape))| (name.clone(), self.schema(shape)))
            .collect();
        let required: Vec<_> = object
            .members
            .iter()
            .filter(|(_, (is_required, _))| *is_required)
            .map(|(name, _)| name)
            .collect();
        let mut schema = json!({"type": "object", "properties": properties});
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        if let Some(others) = &object.others {
            schema["additionalProperties"] = self.schema(others);
        }
        schema
    }
}

/// Letters only, so that a repeat's number cannot spell another name.
fn pascal_case(hint: &str) -> String {
    let words = words::singular(&words::snake_case(hint)).replace(|c: char| c.is_ascii_digit(), "");
    let name: String = words
        .split('_')
        .filter(|word| !word.is_empty())
        .map(|word| word[..1].to_uppercase() + &word[1..])
        .collect();
    if name.is_empty() {
        "Object".to_owned()
    } else {
        name
    }
}
