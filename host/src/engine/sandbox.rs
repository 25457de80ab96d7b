//! Runs the engine component under wasmtime.
//!
//! Each operation gets a new instance, so a trap or exhausted memory costs that operation and nothing else.

use std::rc::Rc;
use std::sync::LazyLock;

use afterwire_core::world::{Destination, File, Handle, Retained};
use afterwire_core::{Code, Error, Outcome, Request, Result, World};
use bindings::EnginePre;
use bindings::afterwire::engine::host::{self, Failure};
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{ResourceLimiter, Store, Trap, UpdateDeadline};

use crate::files::Files;
use crate::settings::Memory;

mod bindings {
    wasmtime::component::bindgen!({ path: "../wasm/wit/engine.wit" });
}

static ENGINE: LazyLock<Result<EnginePre<Guest>>> =
    LazyLock::new(|| load().map_err(|error| unavailable(&error)));

fn load() -> wasmtime::Result<EnginePre<Guest>> {
    let engine = wasmtime::Engine::new(&super::config::config())?;
    // SAFETY: the build script made these bytes with this version of wasmtime, and they are part of the binary.
    #[allow(unsafe_code)]
    let component = unsafe {
        Component::deserialize(&engine, include_bytes!(concat!(env!("OUT_DIR"), "/engine.cwasm")))?
    };
    // Linking fails if the component imports anything but our own interface.
    let mut linker = Linker::new(&engine);
    host::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    EnginePre::new(linker.instantiate_pre(&component)?)
}

pub fn run(request: &Request, files: &Rc<Files>, memory: Memory) -> Result<Outcome> {
    let engine = ENGINE.as_ref().map_err(Error::clone)?;
    let mut store = Store::new(
        engine.engine(),
        Guest { files: Rc::clone(files), limiter: Limiter { memory, is_exhausted: false } },
    );
    store.limiter(|guest| &mut guest.limiter);
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|store| {
        Ok(if store.data().files.watch.check().is_ok() {
            UpdateDeadline::Continue(1)
        } else {
            UpdateDeadline::Interrupt
        })
    });
    let instance = engine.instantiate(&mut store).map_err(|error| unavailable(&error))?;
    let text = serde_json::to_string(request).map_err(super::crashed)?;
    match instance.call_run(&mut store, &text) {
        Ok(Ok(outcome)) => parse(&outcome),
        Ok(Err(failure)) => Err(parse(&failure)?),
        Err(_) if store.data().limiter.is_exhausted => {
            Err(memory.exhausted().fact("path", request.inputs().first().copied()))
        }
        Err(error) => {
            files.watch.check()?;
            Err(error.downcast_ref::<Trap>().map_or_else(|| super::crashed("an error"), super::crashed))
        }
    }
}

pub fn interrupt() {
    if let Ok(engine) = &*ENGINE {
        engine.engine().increment_epoch();
    }
}

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    let unreadable =
        |_| Error::new(Code::UnreadableOutput, "the engine's answer is unreadable", "Build Afterwire again.");
    serde_json::from_str(text).map_err(unreadable)
}

fn unavailable(error: &wasmtime::Error) -> Error {
    let remedy = "It reserves 4 GiB of address space, which `ulimit -v` may forbid. Use --engine native where it cannot run.";
    Error::new(Code::ProviderUnavailable, format!("the wasm engine cannot start: {error:#}"), remedy)
}

/// What one instance may use.
struct Guest {
    files: Rc<Files>,
    limiter: Limiter,
}

struct Limiter {
    memory: Memory,
    is_exhausted: bool,
}

impl ResourceLimiter for Limiter {
    fn memory_growing(
        &mut self,
        _current: usize,
        desired: usize,
        _maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let is_allowed = desired as u64 <= self.memory.mib << 20;
        self.is_exhausted |= !is_allowed;
        Ok(is_allowed)
    }

    /// Past the 4 GiB of wasm32, or what the system has.
    fn memory_grow_failed(&mut self, _error: wasmtime::Error) -> wasmtime::Result<()> {
        self.is_exhausted = true;
        Ok(())
    }

    fn table_growing(
        &mut self,
        _current: usize,
        _desired: usize,
        _maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

impl host::Host for Guest {
    fn open(&mut self, path: String) -> Result<host::File, Failure> {
        answer(self.files.open(&path).map(file))
    }

    fn snapshot(&mut self, input: u32) -> Result<u32, Failure> {
        answer(self.files.snapshot(Handle(input)).map(|handle| handle.0))
    }

    fn read(&mut self, source: u32, offset: u64, length: u32) -> Result<Vec<u8>, Failure> {
        answer(self.files.read(Handle(source), offset, length))
    }

    fn create(&mut self, destination: host::Destination) -> Result<u32, Failure> {
        let destination = match destination {
            host::Destination::Output => Destination::Output,
            host::Destination::File => Destination::File,
            host::Destination::Index => Destination::Index,
            host::Destination::Memo => Destination::Memo,
            host::Destination::Spool => Destination::Spool,
            host::Destination::Digest => Destination::Digest,
        };
        answer(self.files.create(destination).map(|handle| handle.0))
    }

    fn write(&mut self, to: u32, bytes: Vec<u8>) -> Result<(), Failure> {
        answer(self.files.write(Handle(to), &bytes))
    }

    fn sha256(&mut self, of: u32) -> Result<Vec<u8>, Failure> {
        answer(self.files.sha256(Handle(of)).map(Vec::from))
    }

    fn seal(&mut self, evidence_id: String) {
        self.files.seal(&evidence_id);
    }

    fn retained(&mut self, evidence_id: String) -> Option<host::Kept> {
        let Retained { evidence, index, memo } = self.files.retained(&evidence_id)?;
        Some(host::Kept { evidence: file(evidence), index: index.map(file), memo: memo.map(file) })
    }

    fn mitmdump(&mut self, flows: u32) -> Result<Option<host::File>, Failure> {
        answer(self.files.mitmdump(Handle(flows)).map(|reply| reply.map(file)))
    }

    fn progress(&mut self, done: u64, total: u64) {
        self.files.progress(done, total);
    }
}

fn file(file: File) -> host::File {
    host::File { handle: file.handle.0, bytes: file.bytes }
}

fn answer<T>(result: Result<T>) -> Result<T, Failure> {
    result.map_err(|error| serde_json::json!(error).to_string())
}
