//! Calls the core, which runs in workers.
//!
//! Jobs and queries go out as JSON, and come back as an [`Answer`] or the core's own error.
//! `page/boot.js` starts the workers, and `page/worker.js` is their side of each call. No capture
//! is decoded on the page's thread.

use std::slice;

use afterwire_analysis::export::Report;
use afterwire_base::error::{Code, Error, Result};
use afterwire_base::world::KEY_LOG;
use afterwire_core::boundary::session::{Application, Contents, Job, Query, TrialQuery};
use js_sys::{Array, Promise, Uint8Array};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;
use yew::Callback;

use crate::files::{InputFile, download};

/// Is told what share of the current pass over a file is done, from 0 to 1.
pub(crate) type Progress = Callback<f64>;

#[wasm_bindgen(js_namespace = afterwire)]
extern "C" {
    /// The class in `page/boot.js` that owns one worker.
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
    fn terminate(this: &Engine);
}

#[wasm_bindgen]
extern "C" {
    /// What an operation or a query made.
    pub(crate) type Answer;

    /// The bytes of the result. Most results are JSON.
    #[wasm_bindgen(method, getter)]
    pub(crate) fn output(this: &Answer) -> Uint8Array;

    /// The file that the operation wrote, such as an exported HAR.
    #[wasm_bindgen(method, getter)]
    fn file(this: &Answer) -> Option<Blob>;

    /// What the result does not say by itself: what could not be read, or was left out.
    #[wasm_bindgen(method, getter)]
    pub(crate) fn warnings(this: &Answer) -> Vec<String>;
}

/// A result, and the warnings that came with it.
pub(crate) struct Warned<T> {
    pub value: T,
    pub warnings: Vec<String>,
}

impl Answer {
    /// The output as text.
    pub(crate) fn text(&self) -> String {
        let bytes = self.output().to_vec();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// The output, read from JSON.
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.text()).map_err(|_| {
            Error::new(
                Code::UnreadableOutput,
                "the result cannot be shown",
                "Use the command line for it.",
            )
        })
    }

    /// The output, read from JSON, and the warnings.
    pub(crate) fn parse_warned<T: DeserializeOwned>(&self) -> Result<Warned<T>> {
        Ok(Warned {
            value: self.parse()?,
            warnings: self.warnings(),
        })
    }
}

/// A worker that runs the core. Dropping it ends its work, which is how a call is cancelled.
struct Worker(Engine);

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.terminate();
    }
}

impl Worker {
    /// Starts a worker, and gives it with the answer to its first call.
    async fn start(
        method: &str,
        argument_json: String,
        files: &[InputFile],
        progress: Progress,
    ) -> Result<(Self, Answer)> {
        let worker = Self(Engine::new());
        let on_progress = Closure::<dyn Fn(f64)>::new(move |share| progress.emit(share));
        let answer = worker
            .call(method, argument_json, files, on_progress.as_ref())
            .await?;
        Ok((worker, answer))
    }

    /// Calls one of the `methods` of `page/worker.js`. The core finds each file under its name.
    async fn call(
        &self,
        method: &str,
        argument_json: String,
        files: &[InputFile],
        on_progress: &JsValue,
    ) -> Result<Answer> {
        let inputs: Array = files
            .iter()
            .map(|file| Array::of2(&file.name.as_str().into(), &file.data))
            .collect();
        let key_logs: Array = files.iter().flat_map(|file| &file.key_logs).collect();
        if key_logs.length() > 0 {
            inputs.push(&Array::of2(&KEY_LOG.into(), &key_logs));
        }
        let promise = self.0.call(method, &argument_json, inputs, on_progress);
        match JsFuture::from(promise).await {
            Ok(answer) => Ok(answer.unchecked_into()),
            Err(rejection) => Err(parse_rejection(&rejection)),
        }
    }
}

/// A call is rejected with the core's error as JSON, or with an empty text if the worker crashed.
fn parse_rejection(rejection: &JsValue) -> Error {
    let json = rejection.as_string().unwrap_or_default();
    serde_json::from_str(&json).unwrap_or_else(|_| {
        Error::new(
            Code::ResourceConstraint,
            "the reader stopped: memory ran out, or this browser is too old",
            "Open the file again, or use the command line, whose memory can be set.",
        )
    })
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Does a job in a worker of its own, so that the table stays responsive meanwhile.
pub(crate) async fn run(job: Job, files: &[InputFile], progress: Progress) -> Result<Answer> {
    let (_worker, answer) = Worker::start("run", to_json(&job), files, progress).await?;
    Ok(answer)
}

/// A stand-in that a worker holds, with its state.
pub(crate) struct Trial(Worker);

impl Trial {
    /// Learns the application, whose capture is `file`.
    pub(crate) async fn open(
        file: &InputFile,
        application: &Application,
        progress: Progress,
    ) -> Result<Self> {
        let files = slice::from_ref(file);
        let (worker, _) = Worker::start("learn", to_json(application), files, progress).await?;
        Ok(Self(worker))
    }

    /// Answers a query.
    pub(crate) async fn ask(&self, query: &TrialQuery) -> Result<Answer> {
        self.0
            .call("ask", to_json(query), &[], &JsValue::UNDEFINED)
            .await
    }
}

/// A capture that a worker holds open, to answer small queries about it.
pub(crate) struct Capture {
    pub file: InputFile,
    /// What was found when the file was opened.
    pub contents: Contents,
    worker: Worker,
}

impl Capture {
    /// Reads the file once, in a new worker.
    pub(crate) async fn open(file: InputFile, progress: Progress) -> Result<Self> {
        let files = slice::from_ref(&file);
        let (worker, answer) = Worker::start("open", to_json(&file.name), files, progress).await?;
        Ok(Self {
            file,
            contents: answer.parse()?,
            worker,
        })
    }

    /// The path by which a request names this capture.
    pub(crate) fn path(&self) -> String {
        self.file.name.clone()
    }

    /// Answers a query. `extra_files` are those that it names, such as protobuf schemas.
    pub(crate) async fn query_raw(
        &self,
        query: Query,
        extra_files: &[InputFile],
    ) -> Result<Answer> {
        self.worker
            .call("ask", to_json(&query), extra_files, &JsValue::UNDEFINED)
            .await
    }

    /// Answers a query whose result is JSON.
    pub(crate) async fn query<T: DeserializeOwned>(&self, query: Query) -> Result<T> {
        self.query_raw(query, &[]).await?.parse()
    }

    /// Does a job on this capture alone. A new worker reads the file again for it.
    pub(crate) async fn run(&self, job: Job, progress: Progress) -> Result<Answer> {
        run(job, slice::from_ref(&self.file), progress).await
    }

    /// Does a job whose result is JSON, and gives that with its warnings.
    pub(crate) async fn run_warned<T: DeserializeOwned>(
        &self,
        job: Job,
        progress: Progress,
    ) -> Result<Warned<T>> {
        let answer = self.run(job, progress).await?;
        Ok(self.without_known_warnings(answer.parse_warned()?))
    }

    /// Does a job that writes a HAR, and has the browser save that as `shop.KIND.har`.
    pub(crate) async fn save_har(
        &self,
        job: Job,
        kind: &str,
        progress: Progress,
    ) -> Result<Warned<Report>> {
        let answer = self.run(job, progress).await?;
        if let Some(har) = answer.file() {
            download(&format!("{}.{kind}.har", self.file.stem()), &har);
        }
        Ok(self.without_known_warnings(answer.parse_warned()?))
    }

    /// Whether a pass over it is so quick that it can be made without being asked for. A small file
    /// may be compressed, so its records count too.
    pub(crate) fn is_small(&self) -> bool {
        const SMALL_FILE_BYTES: u64 = 16 << 20;
        const FEW_RECORDS: usize = 10_000;
        self.file.size <= SMALL_FILE_BYTES && self.contents.records <= FEW_RECORDS
    }

    /// Drops the warnings about the file itself, which stand above every panel.
    fn without_known_warnings<T>(&self, mut result: Warned<T>) -> Warned<T> {
        let known = &self.contents.warnings;
        result.warnings.retain(|warning| !known.contains(warning));
        result
    }
}
