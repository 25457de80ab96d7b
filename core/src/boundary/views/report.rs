//! A result that is small enough to be made whole before it is written.
//!
//! Our own types go in, and JSON comes out whose members are sorted by name at every depth. The order of a struct's
//! fields never shows in it.

use afterwire_base::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// One of our own types as JSON with sorted members. A `None` is `null`.
pub(super) fn sorted_json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("our types have string keys and infallible serializers")
}

/// The members of a view's result, sorted by name.
pub(super) struct Report {
    members: Map<String, Value>,
}

impl Report {
    /// A report whose members are the fields of a struct.
    pub fn new(fields: &impl Serialize) -> Self {
        Self::from_json(sorted_json(fields))
    }

    /// A report with the members of `object`. Anything but an object has none.
    pub fn from_json(object: Value) -> Self {
        let members = match object {
            Value::Object(members) => members,
            _ => Map::new(),
        };
        Self { members }
    }

    /// Adds a member, or replaces the one of that name.
    pub fn set(&mut self, name: &str, value: &impl Serialize) {
        self.set_json(name, sorted_json(value));
    }

    /// Adds a member that is JSON already, or replaces the one of that name.
    pub fn set_json(&mut self, name: &str, value: Value) {
        self.members.insert(name.to_owned(), value);
    }

    /// Takes out the member of that name, if there is one and it is a `T`.
    pub fn remove<T: DeserializeOwned>(&mut self, name: &str) -> Option<T> {
        let value = self.members.remove(name)?;
        serde_json::from_value(value).ok()
    }

    pub fn members(&self) -> &Map<String, Value> {
        &self.members
    }
}
