//! The shape of JSON values, merged across samples: which types, members and formats were seen.
//!
//! Invariant: a shape only ever widens, so every sample that was added still fits it.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Member, Value};

use super::choices::Choices;
use super::formats::string_format;
use crate::words;

/// An object with more names than this is a map, and its further names are not listed.
const MOST_PROPERTIES: usize = 256;

/// A longer name is taken for data.
const LONGEST_NAME: usize = 64;

/// A longer string is not kept as an example.
const LONGEST_EXAMPLE: usize = 200;

/// How samples are added.
#[derive(Clone, Copy)]
pub(super) struct Sampling {
    /// Whether a shape keeps a captured value as its example.
    pub keeps_examples: bool,
}

/// All that was seen in one place of the samples.
#[derive(Clone, Default)]
pub(super) struct Shape {
    /// A sample could not be read, so nothing can be ruled out.
    pub is_open: bool,
    pub has_null: bool,
    pub has_boolean: bool,
    pub has_integer: bool,
    /// Whether a number was spelled with a fraction or an exponent.
    pub has_float: bool,
    /// Set if a string was seen.
    pub strings: Option<StringShape>,
    pub choices: Choices,
    /// Set if an array was seen: the shape of all the items.
    pub items: Option<Box<Shape>>,
    /// Set if an object was seen.
    pub object: Option<Box<ObjectShape>>,
    pub example: Option<Box<serde_json::Value>>,
}

/// What the strings in one place have in common.
#[derive(Clone, Copy)]
pub(super) struct StringShape {
    /// The format, such as `uuid`, if all of them had the same.
    pub format: Option<&'static str>,
}

/// The members of the objects in one place.
#[derive(Clone, Default)]
pub(super) struct ObjectShape {
    pub properties: BTreeMap<String, Property>,
    /// The values under names that are not listed, mostly because those are data themselves.
    pub additional: Option<Shape>,
}

/// One member of an [`ObjectShape`].
#[derive(Clone)]
pub(super) struct Property {
    /// Whether every sample had it.
    pub is_required: bool,
    pub shape: Shape,
}

/// Whether a name is a captured value rather than a part of the API, as the keys of
/// `{"PROJ-12": …, "PROJ-13": …}` are.
pub(super) fn is_data_key(name: &str) -> bool {
    name.len() > LONGEST_NAME || name.contains([' ', '/', '"', '{']) || words::looks_generated(name)
}

impl Shape {
    /// Widens the shape so that `sample` fits it.
    pub fn add(&mut self, sample: Value<'_>, sampling: Sampling) {
        match sample {
            Value::Array(items) => return self.add_array(items, sampling),
            Value::Object(_) => return self.add_object(sample, sampling),
            Value::Null => self.has_null = true,
            Value::Bool(_) => self.has_boolean = true,
            Value::Number(number) if number.literal.contains(['.', 'e', 'E']) => {
                self.has_float = true;
            }
            Value::Number(_) => self.has_integer = true,
            Value::Bytes(_) => {
                self.choices.open();
                self.add_string_format(Some("binary"));
            }
            Value::Text(_) | Value::Encoded(_) | Value::Redacted(_) => self.add_string(sample),
        }
        if sampling.keeps_examples && self.example.is_none() {
            self.example = as_example(sample).map(Box::new);
        }
    }

    fn add_array(&mut self, items: &[Value<'_>], sampling: Sampling) {
        let item_shape = self.items.get_or_insert_default();
        for &item in items {
            item_shape.add(item, sampling);
        }
    }

    fn add_object(&mut self, sample: Value<'_>, sampling: Sampling) {
        let is_first_sample = self.object.is_none();
        let object = self.object.get_or_insert_default();
        for (name, property) in &mut object.properties {
            property.is_required = property.is_required && sample.member(name).is_some();
        }
        for member in sample.members() {
            object.add_member(member, is_first_sample, sampling);
        }
    }

    fn add_string(&mut self, sample: Value<'_>) {
        match sample {
            // A text with escapes is no word, so it need not be resolved.
            Value::Text(text) => self.choices.add(text.raw(), 1),
            _ => self.choices.open(),
        }
        // Once the strings have no format in common, none is worth testing.
        if self.strings.is_some_and(|strings| strings.format.is_none()) {
            return;
        }
        let format = sample.text().and_then(|text| string_format(&text));
        self.add_string_format(format);
    }

    /// Notes a string that has this format, or none.
    fn add_string_format(&mut self, format: Option<&'static str>) {
        let strings = self.strings.get_or_insert(StringShape { format });
        if strings.format != format {
            strings.format = None;
        }
    }

    /// Widens the shape so that all that fits `other` fits it. Both must have the same
    /// [signature](Self::signature).
    fn merge(&mut self, other: &Self) {
        self.is_open |= other.is_open;
        self.has_null |= other.has_null;
        self.has_boolean |= other.has_boolean;
        self.has_integer |= other.has_integer;
        self.has_float |= other.has_float;
        self.choices.merge(&other.choices);
        if let Some(strings) = other.strings {
            self.add_string_format(strings.format);
        }
        if let Some(items) = &other.items {
            self.items.get_or_insert_default().merge(items);
        }
        if let Some(other_object) = &other.object {
            let object = self.object.get_or_insert_with(|| other_object.clone());
            object.merge(other_object);
        }
        if self.example.is_none() {
            self.example = other.example.clone();
        }
    }

    /// The member names of the objects in it, at every depth. Empty if it has no object.
    fn signature(&self) -> String {
        let mut signature = String::new();
        if let Some(items) = &self.items {
            let item_signature = items.signature();
            if !item_signature.is_empty() {
                signature = format!("[{item_signature}]");
            }
        }
        if let Some(object) = &self.object {
            signature.push_str(&object.signature());
        }
        signature
    }
}

/// A scalar as an example, unless it is null or a long string.
fn as_example(sample: Value<'_>) -> Option<serde_json::Value> {
    let is_long = sample
        .text()
        .is_some_and(|text| text.len() > LONGEST_EXAMPLE);
    if sample.is_null() || is_long {
        return None;
    }
    afterwire_base::json::from_tree(sample)
}

impl ObjectShape {
    /// Adds a sample's member to its property, or to `additional` if its name cannot be listed.
    fn add_member(&mut self, member: &Member<'_>, is_first_sample: bool, sampling: Sampling) {
        let name = member.name.get();
        if let Some(property) = self.properties.get_mut(&*name) {
            return property.shape.add(member.value, sampling);
        }
        // A name with a lone surrogate differs from its spelling, and cannot be written exactly.
        let is_exact = name == member.name.raw();
        if self.properties.len() >= MOST_PROPERTIES || !is_exact || is_data_key(&name) {
            let additional = self.additional.get_or_insert_default();
            return additional.add(member.value, sampling);
        }

        let property = self
            .properties
            .entry(name.into_owned())
            .or_insert(Property {
                // A name that is new in a later sample was missing from the earlier ones.
                is_required: is_first_sample,
                shape: Shape::default(),
            });
        property.shape.add(member.value, sampling);
    }

    /// Widens the shape so that all that fits `other` fits it. Both must have the same
    /// [signature](Self::signature), so their properties pair up in order.
    pub fn merge(&mut self, other: &Self) {
        let pairs = self.properties.values_mut().zip(other.properties.values());
        for (property, other_property) in pairs {
            property.is_required &= other_property.is_required;
            property.shape.merge(&other_property.shape);
        }
        if let Some(additional) = &other.additional {
            self.additional.get_or_insert_default().merge(additional);
        }
    }

    /// Its member names at every depth, as in `{"id""tags"[{"name"}]}`. Objects with the same
    /// signature are taken for one type.
    pub fn signature(&self) -> String {
        let mut signature = String::from("{");
        for (name, property) in &self.properties {
            signature.push_str(&format!("{name:?}{}", property.shape.signature()));
        }
        if let Some(additional) = &self.additional {
            signature.push('*');
            signature.push_str(&additional.signature());
        }
        signature.push('}');
        signature
    }
}
