//! Runs the engine component under wasmtime.
//!
//! Each operation gets a new instance, so a trap or exhausted memory costs that operation and nothing else.

use std::rc::Rc;
use std::sync::{LazyLock, Once};
use std::time::{Duration, Instant};

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::world::{
    Destination, File, Handle, Retained, World, misunderstood, pack, unpack,
};
use afterwire_core::boundary::operations::{Outcome, Request};
use afterwire_standin::standin::{Answer, Message, Opening};
use bindings::EnginePre;
use bindings::afterwire::engine::host::{self, Failure};
use wasmtime::component::{HasSelf, Linker, ResourceAny};
use wasmtime::{ResourceLimiter, Store, Trap, UpdateDeadline};

use crate::files::Files;
use crate::settings::{Memory, Settings};

mod bindings {
    wasmtime::component::bindgen!({ path: "../wasm/wit/engine.wit" });
}

/// How often a stand-in that is at work looks at its deadline.
const TICK: Duration = Duration::from_millis(50);

static ENGINE: LazyLock<Result<EnginePre<Guest>>> =
    LazyLock::new(|| load().map_err(|error| unavailable(&error)));

fn load() -> wasmtime::Result<EnginePre<Guest>> {
    let component = super::image::load()?;
    // Linking fails if the component imports anything but our own interface.
    let mut linker = Linker::new(component.engine());
    host::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    EnginePre::new(linker.instantiate_pre(&component)?)
}

/// One instance of the component.
struct Sandbox {
    store: Store<Guest>,
    exports: bindings::Engine,
}

impl Sandbox {
    fn new(files: &Rc<Files>, memory: Memory) -> Result<Self> {
        let engine = ENGINE.as_ref().map_err(Error::clone)?;
        let limiter = Limiter {
            memory,
            is_exhausted: false,
        };
        let mut store = Store::new(
            engine.engine(),
            Guest {
                files: Rc::clone(files),
                limiter,
                timer: None,
            },
        );
        store.limiter(|guest| &mut guest.limiter);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            Ok(if store.data().check().is_ok() {
                UpdateDeadline::Continue(1)
            } else {
                UpdateDeadline::Interrupt
            })
        });
        let exports = engine
            .instantiate(&mut store)
            .map_err(|error| unavailable(&error))?;
        Ok(Self { store, exports })
    }

    /// The result of a call, with a trap as the error that caused it.
    fn settle<T>(
        &self,
        result: wasmtime::Result<Result<T, Failure>>,
        path: Option<&str>,
    ) -> Result<T> {
        let guest = self.store.data();
        match result {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(failure)) => Err(parse(&failure)?),
            Err(_) if guest.limiter.is_exhausted => {
                Err(guest.limiter.memory.exhausted().fact("path", path))
            }
            Err(error) => {
                guest.check()?;
                Err(error
                    .downcast_ref::<Trap>()
                    .map_or_else(|| super::crashed("an error"), super::crashed))
            }
        }
    }
}

pub fn run(request: &Request, files: &Rc<Files>, memory: Memory) -> Result<Outcome> {
    let mut sandbox = Sandbox::new(files, memory)?;
    let text = serde_json::to_string(request).map_err(super::crashed)?;
    let outcome = sandbox.exports.call_run(&mut sandbox.store, &text);
    parse(&sandbox.settle(outcome, request.inputs().first().copied())?)
}

/// A stand-in, in an instance of its own. No job supervises it, so it keeps its own deadlines.
pub struct StandIn {
    sandbox: Sandbox,
    resource: ResourceAny,
}

impl StandIn {
    pub fn open(opening: &Opening, files: &Rc<Files>, settings: &Settings) -> Result<Self> {
        static TICKER: Once = Once::new();
        let tick = || loop {
            std::thread::sleep(TICK);
            interrupt();
        };
        TICKER.call_once(|| drop(std::thread::spawn(tick)));
        let mut sandbox = Sandbox::new(files, settings.memory)?;
        sandbox.store.data_mut().timer = Some((Instant::now(), settings.clone()));
        let text = serde_json::to_string(opening).map_err(super::crashed)?;
        let opened = sandbox
            .exports
            .afterwire_engine_stand_ins()
            .stand_in()
            .call_open(&mut sandbox.store, &text);
        Ok(Self {
            resource: sandbox.settle(opened, opening.source.path.as_deref())?,
            sandbox,
        })
    }

    pub fn handle(&mut self, message: &Message) -> Result<Answer> {
        let Sandbox { store, exports } = &mut self.sandbox;
        store
            .data_mut()
            .timer
            .iter_mut()
            .for_each(|(started, _)| *started = Instant::now());
        let answer = exports.afterwire_engine_stand_ins().stand_in().call_handle(
            store,
            self.resource,
            &pack(message),
        );
        unpack(&self.sandbox.settle(answer, None)?)
    }
}

pub fn interrupt() {
    if let Ok(engine) = &*ENGINE {
        engine.engine().increment_epoch();
    }
}

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|_| misunderstood())
}

fn unavailable(error: &wasmtime::Error) -> Error {
    let remedy = "It reserves 4 GiB of address space, which `ulimit -v` may forbid. Use --engine native where it cannot run.";
    Error::new(
        Code::ProviderUnavailable,
        format!("the wasm engine cannot start: {error:#}"),
        remedy,
    )
}

/// What one instance may use.
struct Guest {
    files: Rc<Files>,
    limiter: Limiter,
    /// When the current call began, if nobody else keeps its deadline.
    timer: Option<(Instant, Settings)>,
}

impl Guest {
    fn check(&self) -> Result<()> {
        self.files.watch.check()?;
        let Some((started, settings)) = &self.timer else {
            return Ok(());
        };
        let deadline = settings.deadline(self.files.watch.input_bytes());
        if started.elapsed() > deadline {
            Err(crate::job::timed_out(deadline))
        } else {
            Ok(())
        }
    }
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
        let Retained {
            evidence,
            index,
            memo,
        } = self.files.retained(&evidence_id)?;
        Some(host::Kept {
            evidence: file(evidence),
            index: index.map(file),
            memo: memo.map(file),
        })
    }

    fn mitmdump(&mut self, flows: u32) -> Result<Option<host::File>, Failure> {
        answer(
            self.files
                .mitmdump(Handle(flows))
                .map(|reply| reply.map(file)),
        )
    }

    fn plugins(&mut self) -> Vec<u8> {
        pack(&self.files.plugins())
    }

    fn call_plugin(&mut self, index: u32, call: Vec<u8>) -> Result<Vec<u8>, Failure> {
        answer(
            unpack(&call)
                .and_then(|call| self.files.call_plugin(index, call))
                .map(|reply| pack(&reply)),
        )
    }

    fn delegate(&mut self, input: u32, request: String) -> Option<u32> {
        self.files
            .delegate(Handle(input), &request)
            .map(|handle| handle.0)
    }

    fn collect(&mut self, delegated: u32) -> Result<Option<host::File>, Failure> {
        answer(
            self.files
                .collect(Handle(delegated))
                .map(|output| output.map(file)),
        )
    }

    fn progress(&mut self, done: u64, total: u64) {
        self.files.progress(done, total);
    }
}

fn file(file: File) -> host::File {
    host::File {
        handle: file.handle.0,
        bytes: file.bytes,
    }
}

fn answer<T>(result: Result<T>) -> Result<T, Failure> {
    result.map_err(|error| serde_json::json!(error).to_string())
}
