//! What the viewer's workers call. Each argument is JSON text, which the page wrote from the core's own types.
//!
//! The core's session and trial borrow their world, and a type that JavaScript holds can have no
//! lifetime. So the world is leaked, and goes when the worker does.

use afterwire_base::error::Result;
use afterwire_base::world::misunderstood;
use afterwire_core::boundary::session::{self, Job};
use js_sys::{Function, Map};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::world::Browser;
use crate::{answer_or_throw, to_js};

/// Does a job. `inputs` has the bytes of each path that it names.
#[wasm_bindgen]
pub fn run_job(job: &str, inputs: &Map, progress: Option<Function>) -> Result<JsValue, JsValue> {
    let world = Browser::new(inputs, progress);
    let outcome = parse::<Job>(job).and_then(|job| job.run(&world));
    answer_or_throw(&world, outcome)
}

/// A capture that stays open for as long as its worker lives.
#[wasm_bindgen]
pub struct Session {
    world: &'static Browser,
    session: session::Session<'static>,
}

#[wasm_bindgen]
impl Session {
    /// Reads `path` from `inputs`, to which schemas can be added later.
    #[wasm_bindgen(constructor)]
    pub fn new(path: &str, inputs: &Map, progress: Option<Function>) -> Result<Self, JsValue> {
        let world = Box::leak(Box::new(Browser::new(inputs, progress)));
        let opening =
            parse::<String>(path).and_then(|path| session::Session::open(world, path.leak()));
        let session = opening.map_err(|error| to_js(&error))?;
        Ok(Self { world, session })
    }

    /// Answers a query.
    pub fn ask(&mut self, query: &str) -> Result<JsValue, JsValue> {
        let outcome = parse(query).and_then(|query| self.session.ask(&query));
        answer_or_throw(self.world, outcome)
    }
}

/// A stand-in that keeps its state for as long as its worker lives.
#[wasm_bindgen]
pub struct Trial {
    world: &'static Browser,
    trial: session::Trial<'static>,
}

#[wasm_bindgen]
impl Trial {
    /// Learns the application, whose capture is in `inputs`.
    #[wasm_bindgen(constructor)]
    pub fn new(
        application: &str,
        inputs: &Map,
        progress: Option<Function>,
    ) -> Result<Self, JsValue> {
        let world = Box::leak(Box::new(Browser::new(inputs, progress)));
        let learning =
            parse(application).and_then(|application| session::Trial::open(world, application));
        let trial = learning.map_err(|error| to_js(&error))?;
        Ok(Self { world, trial })
    }

    /// Answers a query.
    pub fn ask(&mut self, query: &str) -> Result<JsValue, JsValue> {
        let outcome = parse(query).and_then(|query| self.trial.ask(&query));
        answer_or_throw(self.world, outcome)
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|_| misunderstood())
}
