//! The operations, as the npm package calls them.

use afterwire_base::arguments;
use afterwire_base::error::{Error, Result};
use afterwire_core::boundary::operations::{self, Request};
use js_sys::{Function, Map};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::answer_or_throw;
use crate::world::Browser;

/// Carries out a request. `inputs` has the bytes of each path that it names.
#[wasm_bindgen]
pub fn run(request: JsValue, inputs: &Map, progress: Option<Function>) -> Result<JsValue, JsValue> {
    let world = Browser::new(inputs, progress);
    let request = parse_arguments::<Request>(request);
    let outcome = request.and_then(|request| operations::run(&world, &request));
    answer_or_throw(&world, outcome)
}

/// Reads an object such as `{list: {capture_path: "a.har"}}`, whose one key picks the operation.
///
/// It goes by way of JSON text, so that an argument is refused in the words of every other front end.
pub(crate) fn parse_arguments<T: DeserializeOwned>(object: JsValue) -> Result<T> {
    let Ok(json) = serde_wasm_bindgen::from_value::<serde_json::Value>(object) else {
        let remedy = "Give plain objects, arrays, strings and numbers.";
        return Err(Error::argument("arguments", "are not JSON", remedy));
    };
    arguments::parse("", &json.to_string()).map_err(|error| without_operation(error, &json))
}

/// Makes an error about `list.capture_path` one about `capture_path`.
///
/// The package adds the key that picks the operation, so its user never wrote that.
fn without_operation(mut error: Error, arguments: &serde_json::Value) -> Error {
    let first_key = arguments
        .as_object()
        .and_then(|object| object.keys().next());
    let Some(operation) = first_key else {
        return error;
    };
    let prefix = format!("{operation}.");
    remove_prefix(&mut error.message, &prefix);
    for issue in &mut error.details.issues {
        remove_prefix(&mut issue.path, &prefix);
    }
    error
}

fn remove_prefix(text: &mut String, prefix: &str) {
    if let Some(rest) = text.strip_prefix(prefix) {
        *text = rest.to_owned();
    }
}
