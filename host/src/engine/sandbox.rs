//! Runs the engine component under wasmtime.
//!
//! A request goes in as JSON, and its outcome comes out the same way. Each operation gets a new
//! instance, so a trap or exhausted memory costs that operation and never the process.
//!
//! Running code is stopped by way of wasmtime's epoch, a counter that all instances share. Whenever
//! [`interrupt`] advances it, each instance checks whether it may go on.

use std::rc::Rc;
use std::sync::{LazyLock, Once};
use std::thread;
use std::time::Duration;

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::world::{misunderstood, pack, unpack};
use afterwire_core::boundary::brief::Question;
use afterwire_core::boundary::operations::{Outcome, Request};
use afterwire_standin::standin::{Answer, Message, Opening};
use serde::de::DeserializeOwned;
use wasmtime::component::{HasSelf, Linker, ResourceAny};
use wasmtime::{Store, Trap, UpdateDeadline};

use super::guest::{CallTimer, Guest};
use super::image;
use super::imports::bindings::afterwire::engine::host::{self, Failure};
use super::imports::bindings::{Engine as Exports, EnginePre};
use crate::errors::crashed;
use crate::settings::{MemoryLimit, Settings};
use crate::world::Files;

/// How often a stand-in that is at work checks its deadline.
const STAND_IN_TICK: Duration = Duration::from_millis(50);

/// The component, linked to the host's functions once for all instances.
static LINKED_COMPONENT: LazyLock<Result<EnginePre<Guest>>> =
    LazyLock::new(|| load_and_link().map_err(|error| cannot_start(&error)));

fn load_and_link() -> wasmtime::Result<EnginePre<Guest>> {
    let component = image::load()?;
    let mut linker = Linker::new(component.engine());
    host::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    // This fails if the component imports anything but our own interface.
    EnginePre::new(linker.instantiate_pre(&component)?)
}

/// Carries out `request` in a new instance.
pub fn run(request: &Request, files: &Rc<Files>, memory: MemoryLimit) -> Result<Outcome> {
    let mut sandbox = Sandbox::new(files, memory)?;
    let request_json = serde_json::to_string(request).map_err(crashed)?;
    let returned = sandbox.exports.call_run(&mut sandbox.store, &request_json);
    let input_path = files.first_input_path();
    let outcome_json = sandbox.result_of_call(returned, input_path.as_deref())?;
    parse_json(&outcome_json)
}

/// Makes every running instance check whether it may go on.
pub fn interrupt() {
    if let Ok(component) = &*LINKED_COMPONENT {
        component.engine().increment_epoch();
    }
}

/// One instance of the component.
struct Sandbox {
    store: Store<Guest>,
    exports: Exports,
}

impl Sandbox {
    /// An instance that can reach only `files`, and use only so much `memory`.
    fn new(files: &Rc<Files>, memory: MemoryLimit) -> Result<Self> {
        let component = LINKED_COMPONENT.as_ref().map_err(Error::clone)?;
        let mut store = Store::new(component.engine(), Guest::new(files, memory));
        store.limiter(|guest| &mut guest.limiter);
        // At each new epoch, either trap or go on until the next.
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| match store.data().check_may_continue() {
            Ok(()) => Ok(UpdateDeadline::Continue(1)),
            Err(_) => Ok(UpdateDeadline::Interrupt),
        });
        let exports = component
            .instantiate(&mut store)
            .map_err(|error| cannot_start(&error))?;
        Ok(Self { store, exports })
    }

    /// Flattens what a call returned. The outer error is a trap, and the inner one is the core's.
    fn result_of_call<T>(
        &self,
        returned: wasmtime::Result<Result<T, Failure>>,
        input_path: Option<&str>,
    ) -> Result<T> {
        match returned {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(error_json)) => Err(parse_json(&error_json)?),
            Err(trap) => Err(self.explain_trap(&trap, input_path)),
        }
    }

    /// Why a call was cut short: it ran out of memory, it was told to stop, or else it has a bug.
    fn explain_trap(&self, error: &wasmtime::Error, input_path: Option<&str>) -> Error {
        let guest = self.store.data();
        if guest.limiter.is_exhausted {
            return guest
                .limiter
                .memory
                .exhausted_error()
                .fact("path", input_path);
        }
        if let Err(reason_to_stop) = guest.check_may_continue() {
            return reason_to_stop;
        }
        match error.downcast_ref::<Trap>() {
            Some(trap) => crashed(trap),
            None => crashed("an error"),
        }
    }
}

/// A capture that stays open, in an instance of its own. Whoever asks it keeps the deadline.
pub struct SandboxedCapture {
    sandbox: Sandbox,
    /// Names the capture inside the instance.
    resource: ResourceAny,
}

impl SandboxedCapture {
    /// Starts an instance for the file at `path`.
    pub fn new(
        path: &str,
        row_budget_bytes: u64,
        files: &Rc<Files>,
        memory: MemoryLimit,
    ) -> Result<Self> {
        let mut sandbox = Sandbox::new(files, memory)?;
        let functions = sandbox.exports.afterwire_engine_captures().kept_capture();
        let returned = functions.call_constructor(&mut sandbox.store, path, row_budget_bytes);
        let resource = sandbox.result_of_call(returned.map(Ok), Some(path))?;
        Ok(Self { sandbox, resource })
    }

    /// Answers one question, with JSON text.
    pub fn ask(&mut self, question: &Question) -> Result<String> {
        let question_json = serde_json::to_string(question).map_err(crashed)?;
        let Sandbox { store, exports } = &mut self.sandbox;
        let input_path = store.data().files.first_input_path();
        let functions = exports.afterwire_engine_captures().kept_capture();
        let returned = functions.call_ask(store, self.resource, &question_json);
        self.sandbox.result_of_call(returned, input_path.as_deref())
    }
}

/// A stand-in, in an instance of its own. No job supervises it, so it keeps its own deadlines.
pub struct SandboxedStandIn {
    sandbox: Sandbox,
    /// Names the stand-in inside the instance.
    resource: ResourceAny,
}

impl SandboxedStandIn {
    /// Starts an instance, and has it learn the application from its capture.
    pub fn open(opening: &Opening, files: &Rc<Files>, settings: &Settings) -> Result<Self> {
        start_ticker_once();
        let mut sandbox = Sandbox::new(files, settings.memory)?;
        sandbox.store.data_mut().timer = Some(CallTimer::start(settings));
        let opening_json = serde_json::to_string(opening).map_err(crashed)?;
        let functions = sandbox.exports.afterwire_engine_stand_ins().stand_in();
        let returned = functions.call_open(&mut sandbox.store, &opening_json);
        let resource = sandbox.result_of_call(returned, opening.source.path.as_deref())?;
        Ok(Self { sandbox, resource })
    }

    /// Answers one message, which gets the whole time limit to itself.
    pub fn handle(&mut self, message: &Message) -> Result<Answer> {
        let Sandbox { store, exports } = &mut self.sandbox;
        if let Some(timer) = &mut store.data_mut().timer {
            timer.restart();
        }
        let functions = exports.afterwire_engine_stand_ins().stand_in();
        let returned = functions.call_handle(store, self.resource, &pack(message));
        let packed_answer = self.sandbox.result_of_call(returned, None)?;
        unpack(&packed_answer)
    }
}

/// Starts the one thread that has stand-ins check their deadlines. It runs until the process ends.
fn start_ticker_once() {
    static TICKER: Once = Once::new();
    TICKER.call_once(|| {
        thread::spawn(|| {
            loop {
                thread::sleep(STAND_IN_TICK);
                interrupt();
            }
        });
    });
}

/// Reads an outcome or an error that the engine wrote.
fn parse_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|_| misunderstood())
}

fn cannot_start(error: &wasmtime::Error) -> Error {
    let message = format!("the wasm engine cannot start: {error:#}");
    let remedy = "It reserves 4 GiB of address space, which `ulimit -v` may forbid, and keeps its \
        data in a file in memory, which `ulimit -f` may. Use --engine native where it cannot run.";
    Error::new(Code::ProviderUnavailable, message, remedy)
}
