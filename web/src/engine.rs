//! The core, in a worker.

use afterwire_base::error::{Code, Error, Result};
use afterwire_core::boundary::operations::Request;
use afterwire_core::boundary::session::{Contents, Query};
use js_sys::{Array, Promise, Uint8Array};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;
use yew::Callback;

use crate::files::Input;

#[wasm_bindgen(js_namespace = afterwire)]
extern "C" {
    type Engine;
    #[wasm_bindgen(constructor)]
    fn new() -> Engine;
    #[wasm_bindgen(method)]
    fn call(
        this: &Engine,
        method: &str,
        argument: &str,
        inputs: Array,
        on_progress: &JsValue,
    ) -> Promise;
    #[wasm_bindgen(method)]
    fn end(this: &Engine);
}

#[wasm_bindgen]
extern "C" {
    /// What an operation or a query made.
    pub type Answer;
    #[wasm_bindgen(method, getter)]
    pub fn output(this: &Answer) -> Uint8Array;
    #[wasm_bindgen(method, getter)]
    pub fn file(this: &Answer) -> Option<Blob>;
}

/// For `boot.js`. The core's module is a quarter smaller in Brotli than in any coding that a page can undo by itself.
#[wasm_bindgen]
pub fn unpack_brotli(mut packed: &[u8]) -> Result<Vec<u8>, JsError> {
    let mut bytes = Vec::new();
    brotli_decompressor::BrotliDecompress(&mut packed, &mut bytes)?;
    Ok(bytes)
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.output().to_vec()).into_owned()
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.text()).map_err(|_| {
            Error::new(
                Code::UnreadableOutput,
                "the result cannot be shown",
                "Use the command line for it.",
            )
        })
    }
}

/// Dropping it ends its work.
struct Worker(Engine);

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.end();
    }
}

impl Worker {
    async fn call(
        &self,
        method: &str,
        argument: String,
        inputs: &[Input],
        on_progress: &JsValue,
    ) -> Result<Answer> {
        let inputs = inputs
            .iter()
            .map(|input| Array::of2(&input.name.as_str().into(), &input.data))
            .collect();
        let answer = JsFuture::from(self.0.call(method, &argument, inputs, on_progress)).await;
        answer.map(JsCast::unchecked_into).map_err(|error| {
            serde_json::from_str(&error.as_string().unwrap_or_default()).unwrap_or_else(|_| {
                let remedy =
                    "Open the file again, or use the command line, whose memory can be set.";
                Error::new(
                    Code::ResourceConstraint,
                    "the reader stopped: memory ran out, or this browser is too old",
                    remedy,
                )
            })
        })
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn listener(progress: Callback<f64>) -> Closure<dyn Fn(f64)> {
    Closure::new(move |share| progress.emit(share))
}

/// Carries out a request in a worker of its own, so that the table stays alive meanwhile.
pub async fn run(request: Request, inputs: &[Input], progress: Callback<f64>) -> Result<Answer> {
    Worker(Engine::new())
        .call("run", json(&request), inputs, listener(progress).as_ref())
        .await
}

/// An open capture.
pub struct Capture {
    pub input: Input,
    pub contents: Contents,
    worker: Worker,
}

impl Capture {
    pub async fn open(input: Input, progress: Callback<f64>) -> Result<Self> {
        let (worker, listener) = (Worker(Engine::new()), listener(progress));
        let answer = worker
            .call(
                "open",
                json(&input.name),
                std::slice::from_ref(&input),
                listener.as_ref(),
            )
            .await?;
        Ok(Self {
            input,
            contents: answer.parse()?,
            worker,
        })
    }

    /// What a request calls it.
    pub fn path(&self) -> String {
        self.input.name.clone()
    }

    /// `inputs` are the further files that the query names.
    pub async fn answer(&self, query: Query, inputs: &[Input]) -> Result<Answer> {
        self.worker
            .call("ask", json(&query), inputs, &JsValue::UNDEFINED)
            .await
    }

    pub async fn ask<T: DeserializeOwned>(&self, query: Query) -> Result<T> {
        self.answer(query, &[]).await?.parse()
    }

    /// Carries out a request on this capture alone.
    pub async fn run(&self, request: Request, progress: Callback<f64>) -> Result<Answer> {
        run(request, std::slice::from_ref(&self.input), progress).await
    }
}
