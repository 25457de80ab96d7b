//! The core for JavaScript: what the npm package wraps, and what the viewer's workers run.
//!
//! A request goes in as a plain object, with the bytes of its inputs, and `{output, file, warnings}`
//! comes out. A failure is thrown as the core's error, in its JSON form. Everything is synchronous,
//! and no rule lives here.

mod bytes;
#[cfg(feature = "package")]
mod operations;
#[cfg(feature = "package")]
mod standin;
mod store;
mod viewer;
mod world;

use afterwire_base::error::Result;
use afterwire_core::boundary::operations::Outcome;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::world::{Browser, Written};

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
