//! Splits a recorded response into the results of its calls.

use afterwire_base::prelude::*;

use super::memory::{self, Memory, TYPENAME};
use super::resolve::{Field, Operation};
use crate::conventions::{Call, Response};
use crate::value::{Json, Object, Path};

/// The member of a result that says that the response had `"data": null`, as where a field that cannot be null fails.
pub(super) const NO_DATA: &str = "no_data";

/// The calls of an operation, each before those that are nested in it.
pub(super) fn calls(
    endpoint: &str,
    operation: &Operation,
    response: &Response,
    memory: &Memory,
) -> Vec<(Call, Response)> {
    let reply = response.body.json().unwrap_or(&Json::Null);
    let mut splitter = Splitter {
        endpoint,
        response,
        memory,
        calls: Vec::new(),
    };
    for field in operation
        .fields
        .iter()
        .filter(|field| &*field.name != TYPENAME)
    {
        let mut result = Object::default();
        let errors = errors_of(field, reply);
        if !errors.is_empty() {
            result.insert("errors".into(), errors.into());
        }
        if reply.get("data") == Some(&Json::Null) {
            result.insert(NO_DATA.into(), true.into());
        }
        result.extend(
            reply
                .get("extensions")
                .map(|extensions| ("extensions".into(), extensions.clone())),
        );
        let name = format!("{}.{}", operation.kind.root_type(), field.name);
        let value = reply.get("data").and_then(|data| data.get(&field.key));
        splitter.add(
            memory.call(endpoint, &name, field, None),
            field,
            value,
            result,
        );
    }
    splitter.calls
}

/// The errors that are about one root field or about all. Their places depend on the document, and so are only marked.
fn errors_of(field: &Field, reply: &Json) -> Vec<Json> {
    let errors = reply
        .get("errors")
        .and_then(Json::as_list)
        .unwrap_or_default();
    let is_about_field = |error: &&Json| {
        Path::new(["path", "0"])
            .get(error)
            .is_none_or(|key| key.as_str() == Some(&field.key))
    };
    let without_places = |error: &Json| {
        let members = error.members().map(|(name, value)| match &**name {
            "locations" | "path" if !value.is_null() => (name.clone(), true.into()),
            _ => (name.clone(), value.clone()),
        });
        Object::from_iter(members).into()
    };
    errors
        .iter()
        .filter(is_about_field)
        .map(without_places)
        .collect()
}

struct Splitter<'s> {
    endpoint: &'s str,
    response: &'s Response,
    memory: &'s Memory,
    calls: Vec<(Call, Response)>,
}

impl Splitter<'_> {
    fn add(&mut self, call: Call, field: &Field, value: Option<&Json>, mut result: Object) {
        let index = self.calls.len();
        self.calls.push((call, Response::default()));
        if let Some(value) = value {
            // `book(id: 7) { reviews { … } }` has the identity only in its argument.
            let given_key = memory::key_of(&field.arguments.clone().into())
                .filter(|_| value.as_object().is_some());
            result.insert("data".into(), self.plain(field, value, given_key.as_ref()));
        }
        self.calls[index].1 = self.response.with_body(result.into());
    }

    /// A field's value without aliases, and without the nested calls, which are added to the others.
    fn plain(&mut self, field: &Field, value: &Json, given_key: Option<&Json>) -> Json {
        if let Some(items) = value.as_list() {
            return items
                .iter()
                .map(|item| self.plain(field, item, None))
                .collect();
        }
        if value.as_object().is_none() || field.children.is_empty() {
            return value.clone();
        }
        let owner_type = self
            .memory
            .type_name(memory::typename(field, value).as_ref(), &field.name);
        let mut members = Object::default();
        let mut nested = Vec::new();
        for child in &field.children {
            let Some(member) = value.get(&child.key) else {
                continue;
            };
            match self.memory.nested_call(&child.name, &owner_type) {
                Some(name) => nested.push((name, child, member)),
                None => drop(members.insert(child.name.clone(), self.plain(child, member, None))),
            }
        }
        let object = Json::from(members);
        let parent = memory::key_of(&object).or(given_key.cloned());
        for (name, child, member) in nested {
            let call = self
                .memory
                .call(self.endpoint, &name, child, parent.clone());
            self.add(call, child, Some(member), Object::default());
        }
        object
    }
}
