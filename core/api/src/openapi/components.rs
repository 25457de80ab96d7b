//! Turns shapes into JSON Schema, and names the object types that occur more than once.
//!
//! Every shape of a document is registered first. Only then is it known which types are shared, and
//! so where a schema is a `$ref`.
//!
//! Invariant: every sample that was added to a shape is valid against its schema.

use alloc::collections::BTreeMap;
use alloc::collections::btree_map::Entry;

use afterwire_base::prelude::*;
use serde_json::{Map, Value, json};

use super::shape::{ObjectShape, Shape};
use crate::words::{self, UniqueNames};

/// Members that wrap an entity or a list, and so give it no name.
const WRAPPER_MEMBERS: &[&str] = &["data", "results", "result", "items", "content", "value"];

/// An object with fewer properties is not worth a name.
const FEWEST_PROPERTIES: usize = 2;

/// The most characters in a component's name.
const LONGEST_NAME: usize = 60;

/// The object types of a document.
#[derive(Default)]
pub(super) struct Components {
    /// By their signature, which is their member names at every depth.
    types: BTreeMap<String, Component>,
    names: UniqueNames,
}

/// One object type.
struct Component {
    /// Merged over all the places in which it occurs.
    object: ObjectShape,
    /// What the first of those places suggests as a name.
    name_hint: String,
    /// Set once it has occurred twice.
    name: Option<String>,
}

impl Components {
    /// Registers each object in `shape`. `name_hint` says what the outermost might be called.
    pub fn register(&mut self, shape: &Shape, name_hint: &str) {
        if let Some(items) = &shape.items {
            self.register(items, name_hint);
        }
        let Some(object) = &shape.object else {
            return;
        };

        let properties = &object.properties;
        let is_entity = properties.contains_key("id") || properties.contains_key("name");
        for (name, property) in properties {
            // What `{"author": …}` holds is an author. What `{"data": …}` holds is the thing
            // itself.
            let is_wrapper = !is_entity && WRAPPER_MEMBERS.contains(&name.as_str());
            let inner_hint = if is_wrapper { name_hint } else { name };
            self.register(&property.shape, inner_hint);
        }
        if let Some(additional) = &object.additional {
            self.register(additional, name_hint);
        }
        if properties.len() >= FEWEST_PROPERTIES {
            self.register_object(object, name_hint);
        }
    }

    /// Notes one occurrence of an object type. The second gives the type its name.
    fn register_object(&mut self, object: &ObjectShape, name_hint: &str) {
        match self.types.entry(object.signature()) {
            Entry::Vacant(entry) => {
                entry.insert(Component {
                    object: object.clone(),
                    name_hint: name_hint.to_owned(),
                    name: None,
                });
            }
            Entry::Occupied(entry) => {
                let component = entry.into_mut();
                component.object.merge(object);
                if component.name.is_none() {
                    let name = self
                        .names
                        .unique(&type_name(&component.name_hint), LONGEST_NAME);
                    // A repeat is `Book2` rather than `Book_2`.
                    component.name = Some(name.replace('_', ""));
                }
            }
        }
    }

    /// The document's `components.schemas`: each type that has a name.
    pub fn named_schemas(&self) -> Map<String, Value> {
        let mut schemas = Map::new();
        for component in self.types.values() {
            if let Some(name) = &component.name {
                schemas.insert(name.clone(), self.object_schema(&component.object));
            }
        }
        schemas
    }

    /// The schema of a shape, which refers to its object type if that has a name.
    pub fn schema(&self, shape: &Shape) -> Value {
        self.schema_under("", shape)
    }

    /// The same for the member or the parameter `key`, whose name helps to tell if it is an enum.
    pub fn schema_under(&self, key: &str, shape: &Shape) -> Value {
        if shape.is_open {
            return json!({});
        }
        let object = shape.object.as_deref();
        let Some(name) = object.and_then(|object| self.name_of(object)) else {
            return self.inline_schema(key, shape, object);
        };
        let reference = json!({"$ref": format!("#/components/schemas/{name}")});
        if types_besides_object(shape).is_empty() {
            reference
        } else {
            json!({"anyOf": [reference, self.inline_schema(key, shape, None)]})
        }
    }

    fn name_of(&self, object: &ObjectShape) -> Option<&str> {
        self.types.get(&object.signature())?.name.as_deref()
    }

    /// The schema for the shape's arrays and scalars, and for `object` if that is given.
    fn inline_schema(&self, key: &str, shape: &Shape, object: Option<&ObjectShape>) -> Value {
        let mut schema = json!({});
        let mut types = types_besides_object(shape);
        if let Some(object) = object {
            schema = self.object_schema(object);
            types.insert(0, "object");
        }
        match types[..] {
            [] => {}
            [only] => schema["type"] = json!(only),
            _ => schema["type"] = json!(types),
        }
        if let Some(items) = &shape.items {
            schema["items"] = self.schema_under(key, items);
        }
        let has_only_strings =
            shape.object.is_none() && types.iter().all(|name| matches!(*name, "string" | "null"));
        if has_only_strings && let Some(values) = shape.choices.values(key) {
            let null = shape.has_null.then_some(Value::Null);
            schema["enum"] = values.into_iter().map(Value::from).chain(null).collect();
        }
        if let Some(format) = shape.strings.and_then(|strings| strings.format) {
            schema["format"] = format.into();
        }
        if let Some(example) = &shape.example {
            schema["examples"] = json!([example]);
        }
        schema
    }

    fn object_schema(&self, object: &ObjectShape) -> Value {
        let mut properties = Map::new();
        let mut required = Vec::new();
        for (name, property) in &object.properties {
            properties.insert(name.clone(), self.schema_under(name, &property.shape));
            if property.is_required {
                required.push(name);
            }
        }
        let mut schema = json!({"type": "object", "properties": properties});
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        if let Some(additional) = &object.additional {
            schema["additionalProperties"] = self.schema(additional);
        }
        schema
    }
}

/// The JSON Schema types that were seen, other than `object`.
fn types_besides_object(shape: &Shape) -> Vec<&'static str> {
    let types = [
        ("array", shape.items.is_some()),
        ("string", shape.strings.is_some()),
        ("number", shape.has_float),
        // `number` includes the integers.
        ("integer", shape.has_integer && !shape.has_float),
        ("boolean", shape.has_boolean),
        ("null", shape.has_null),
    ];
    types
        .into_iter()
        .filter_map(|(name, was_seen)| was_seen.then_some(name))
        .collect()
}

/// A hint in the singular and in PascalCase: `pull_requests` gives `PullRequest`.
///
/// Digits are dropped, so that the number on a repeated name cannot spell another name.
fn type_name(hint: &str) -> String {
    let singular = words::singular(&words::snake_case(hint));
    let without_digits = singular.replace(|character: char| character.is_ascii_digit(), "");
    let mut name = String::new();
    for word in without_digits.split('_').filter(|word| !word.is_empty()) {
        let (initial, rest) = word.split_at(1);
        name.push_str(&initial.to_uppercase());
        name.push_str(rest);
    }
    if name.is_empty() {
        name.push_str("Object");
    }
    name
}
