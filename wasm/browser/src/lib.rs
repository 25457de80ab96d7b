//! The core for JavaScript: what the npm package wraps, and what the viewer's workers run.
//!
//! Everything is synchronous. A failure is thrown as the core's error, in its JSON form.

mod bytes;
mod world;

use afterwire_base::arguments;
use afterwire_base::error::{Error, Result};
use afterwire_core::boundary::operations::{Outcome, Request};
use afterwire_core::boundary::session::{self, Query};
use js_sys::{Function, Map};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use world::Browser;

/// Carries out a request. `inputs` has the bytes of each path that it names.
#[wasm_bindgen]
pub fn run(request: JsValue, inputs: &Map, progress: Option<Function>) -> Result<JsValue, JsValue> {
    let world = Browser::new(inputs, progress);
    answer(
        &world,
        parse(request).and_then(|request: Request| {
            afterwire_core::boundary::operations::run(&world, &request)
        }),
    )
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
        let world = Box::leak(Box::new(Browser::new(inputs, progress)));
        let session = session::Session::open(world, path.leak()).map_err(|error| to_js(&error))?;
        Ok(Self { world, session })
    }

    /// Answers a query.
    pub fn ask(&mut self, query: JsValue) -> Result<JsValue, JsValue> {
        answer(
            self.world,
            parse(query).and_then(|query: Query| self.session.ask(&query)),
        )
    }
}

/// By way of JSON text, so that an argument is refused in the words of every other front end.
fn parse<T: DeserializeOwned>(arguments: JsValue) -> Result<T> {
    let unfit = |_| {
        Error::argument(
            "arguments",
            "are not JSON",
            "Give plain objects, arrays, strings and numbers.",
        )
    };
    let json: serde_json::Value = serde_wasm_bindgen::from_value(arguments).map_err(unfit)?;
    // The caller did not write the outer name, which picks the operation.
    arguments::parse("", &json.to_string()).map_err(|error| {
        match json.as_object().and_then(|own| own.keys().next()) {
            Some(operation) => without_prefix(error, &format!("{operation}.")),
            None => error,
        }
    })
}

fn without_prefix(mut error: Error, prefix: &str) -> Error {
    let strip = |text: &mut String| *text = text.strip_prefix(prefix).unwrap_or(text).to_owned();
    strip(&mut error.message);
    error
        .details
        .issues
        .iter_mut()
        .for_each(|issue| strip(&mut issue.path));
    error
}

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

fn answer(world: &Browser, outcome: Result<Outcome>) -> Result<JsValue, JsValue> {
    let made = world.take_made();
    let answer = outcome.and_then(|Outcome { warnings }| {
        made.map(|(output, file)| Answer {
            output,
            file,
            warnings,
        })
    });
    answer
        .map(|answer| to_js(&answer))
        .map_err(|error| to_js(&error))
}

fn to_js(value: &impl Serialize) -> JsValue {
    value
        .serialize(&serde_wasm_bindgen::Serializer::json_compatible())
        .unwrap_or_else(JsValue::from)
}
