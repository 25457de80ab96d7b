//! Infers the type of a path, query or header parameter from its values.
//!
//! Every value in a URL is text. A parameter is taken for a number or a boolean only if all its
//! values can be read as one.

use afterwire_base::tree::{Number, Value};
use serde_json::json;

use super::components::Components;
use super::shape::{Sampling, Shape};

/// A longer run of digits may not fit a 64-bit integer, and is taken for text.
const LONGEST_NUMBER: usize = 18;

/// The values of one parameter.
#[derive(Default)]
pub(super) struct ParameterValues {
    /// The shape of those that can be read as numbers or booleans.
    as_scalars: Shape,
    /// The shape of all of them as strings.
    as_strings: Shape,
    /// Whether any is neither a number nor a boolean.
    has_text: bool,
    /// Whether one query had the parameter twice, which makes it an array.
    pub is_repeated: bool,
}

impl ParameterValues {
    pub fn add(&mut self, text: &str, sampling: Sampling) {
        match parse_scalar(text) {
            Some(scalar) => self.as_scalars.add(scalar, sampling),
            None => self.has_text = true,
        }
        self.as_strings.add(Value::from(text), sampling);
    }

    /// The schema of the parameter `name`. Without a name it is never an enum.
    pub fn schema(&self, name: &str, components: &Components) -> serde_json::Value {
        let shape = if self.has_text {
            &self.as_strings
        } else {
            &self.as_scalars
        };
        let value_schema = components.schema_under(name, shape);
        if self.is_repeated {
            json!({"type": "array", "items": value_schema})
        } else {
            value_schema
        }
    }
}

/// The boolean or the number that `text` would be in JSON.
fn parse_scalar(text: &str) -> Option<Value<'_>> {
    match text {
        "true" => Some(Value::Bool(true)),
        "false" => Some(Value::Bool(false)),
        _ if is_number(text) => Some(Value::Number(Number::json(text))),
        _ => None,
    }
}

fn is_number(text: &str) -> bool {
    // serde_json would allow white space around the number.
    text.len() <= LONGEST_NUMBER
        && text.trim() == text
        && serde_json::from_str::<serde_json::Number>(text).is_ok()
}
