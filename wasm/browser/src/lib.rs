//! The core for JavaScript: what the npm package wraps, and what the viewer's workers run.
//!
//! A request goes in as a plain object, with the bytes of its inputs, and `{output, file, warnings}`
//! comes out. A failure is thrown as the core's error, in its JSON form. Everything is synchronous,
//! and no rule lives here.

mod bytes;
#[cfg(feature = "stand-in")]
mod standin;
mod store;
mod world;

use afterwire_base::arguments;
use afterwire_base::error::{Error, Result};
use afterwire_core::boundary::operations::{self, Outcome, Request};
use afterwire_core::boundary::session::{self, Query};
use js_sys::{Function, Map};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::world::{Browser, Written};

/// Carries out a request. `inputs` has the bytes of each path that it names.
#[wasm_bindgen]
pub fn run(request: JsValue, inputs: &Map, progress: Option<Function>) -> Result<JsValue, JsValue> {
    let world = Browser::new(inputs, progress);
    let request = parse_arguments::<Request>(request);
    let outcome = request.and_then(|request| operations::run(&world, &request));
    answer_or_throw(&world, outcome)
}

/// A capture that stays open. It lives as long as its worker, which is how the viewer closes it.
#[wasm_bindgen]
pub struct Session {
    world: &'static Browser,
    session: session::Session<'static>,
}

#[wasm_bindgen]
impl Session {
    /// Reads `path` from `inputs`, to which schemas can be added later.
    #[wasm_bindgen(constructor)]
    pub fn new(path: String, inputs: &Map, progress: Option<Function>) -> Result<Self, JsValue> {
        // The core's session borrows both, and a type that JavaScript holds can have no lifetime. So
        // they are leaked, and go when the worker does.
        let world = Box::leak(Box::new(Browser::new(inputs, progress)));
        let path = path.leak();
        let session = session::Session::open(world, path).map_err(|error| to_js(&error))?;
        Ok(Self { world, session })
    }

    /// Answers a query.
    pub fn ask(&mut self, query: JsValue) -> Result<JsValue, JsValue> {
        let query = parse_arguments::<Query>(query);
        let outcome = query.and_then(|query| self.session.ask(&query));
        answer_or_throw(self.world, outcome)
    }
}

/// Reads an object such as `{list: {capture_path: "a.har"}}`, whose one key picks the operation.
///
/// It goes by way of JSON text, so that an argument is refused in the words of every other front end.
fn parse_arguments<T: DeserializeOwned>(object: JsValue) -> Result<T> {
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

/// What an operation that succeeds returns to JavaScript.
#[derive(Serialize)]
struct Answer {
    /// A `Uint8Array`.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    output: JsValue,
    /// A `Blob`, if the operation made a file.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    file: JsValue,
    warnings: Vec<String>,
}

/// An [`Answer`] with what the operation wrote, or else the error for JavaScript to throw.
fn answer_or_throw(world: &Browser, outcome: Result<Outcome>) -> Result<JsValue, JsValue> {
    // It is taken even after a failure, so that none of it is left for a session's next query.
    let written = world.take_written();
    let answer = outcome.and_then(|Outcome { warnings, .. }| {
        let Written { output, file } = written?;
        Ok(Answer {
            output,
            file,
            warnings,
        })
    });
    match answer {
        Ok(answer) => Ok(to_js(&answer)),
        Err(error) => Err(to_js(&error)),
    }
}

/// `value` as plain objects and arrays, like those that `JSON.parse` gives.
fn to_js(value: &impl Serialize) -> JsValue {
    let serializer = serde_wasm_bindgen::Serializer::json_compatible();
    value.serialize(&serializer).unwrap_or_else(JsValue::from)
}
