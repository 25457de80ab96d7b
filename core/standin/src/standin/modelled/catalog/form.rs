//! The JSON Schema of the bodies that a tool was sent.

use afterwire_api::value::{Json, Map, Name, Set};
use afterwire_base::prelude::*;
use serde_json::{Value, json};

/// How deep a schema goes, and how many members one object in it has. More are allowed, and not described.
const DEEPEST: usize = 5;
const MOST_MEMBERS: usize = 100;

/// What the values at one place had in common.
#[derive(Clone, Default)]
pub struct Form {
    /// How many there were.
    pub count: usize,
    pub members: Map<Name, Form>,
    types: Set<&'static str>,
    items: Option<Box<Form>>,
}

impl Form {
    pub fn add(&mut self, value: &Json) {
        self.add_at(value, 0);
    }

    fn add_at(&mut self, value: &Json, depth: usize) {
        self.count += 1;
        self.types.insert(value.type_name());
        if depth == DEEPEST {
            return;
        }
        for (name, member) in value.members() {
            if self.members.len() < MOST_MEMBERS || self.members.contains_key(name) {
                self.members
                    .entry(name.clone())
                    .or_default()
                    .add_at(member, depth + 1);
            }
        }
        for item in value.as_list().unwrap_or_default() {
            self.items.get_or_insert_default().add_at(item, depth + 1);
        }
    }

    /// With `requires`, the members that every value had are required.
    pub fn schema(&self, requires: bool) -> Value {
        let types = Vec::from_iter(&self.types);
        let mut schema = match types[..] {
            // A null says nothing of what else may be sent.
            [] | [&"null"] => return json!({}),
            [&container @ ("object" | "array")] => json!({"type": container}),
            _ => json!({"type": types}),
        };
        if !self.members.is_empty() {
            let members = self.members.iter();
            schema["properties"] = members
                .clone()
                .map(|(name, form)| (&**name, form.schema(requires)))
                .collect();
            let in_all = members.filter(|(_, form)| requires && form.count == self.count);
            schema["required"] = in_all.map(|(name, _)| &**name).collect();
        }
        if self.types.contains("array") {
            schema["items"] = self
                .items
                .as_ref()
                .map_or(json!({}), |items| items.schema(requires));
        }
        schema
    }
}
