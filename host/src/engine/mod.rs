//! The two ways to run the core: in a WebAssembly sandbox, or linked into this process.
//!
//! A request, a question or a stand-in's message goes in, with the [`Files`] that it may use, and the
//! core's answer comes out. One engine never falls back to the other.

#[cfg(sandbox)]
mod config;
#[cfg(sandbox)]
mod guest;
#[cfg(sandbox)]
mod image;
#[cfg(sandbox)]
mod imports;
#[cfg_attr(not(sandbox), path = "without_sandbox.rs")]
mod sandbox;

use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use afterwire_base::error::Result;
use afterwire_core::boundary::brief::{KeptCapture, Question};
use afterwire_core::boundary::operations::{self, Outcome, Request};
use afterwire_standin::standin::{Answer, Message, Opening, StandIn};

use self::sandbox::{SandboxedCapture, SandboxedStandIn};
use crate::errors::crashed;
use crate::settings::{Engine, Settings};
use crate::world::Files;

/// The rows of a kept capture may take an eighth of the memory limit.
const ROW_BUDGET_BYTES_PER_MIB: u64 = (1 << 20) / 8;

/// Carries out `request` on this thread, on the engine that `settings` names. What it writes is left
/// in `files`.
pub fn run(request: &Request, files: &Rc<Files>, settings: &Settings) -> Result<Outcome> {
    match settings.engine {
        Engine::Wasm => sandbox::run(request, files, settings.memory),
        Engine::Native => operations::run(files.as_ref(), request),
    }
}

/// Makes all work that is running on `engine` check whether it has been told to stop.
pub fn interrupt(engine: Engine) {
    match engine {
        Engine::Wasm => sandbox::interrupt(),
        // It checks by itself, whenever it reads or writes.
        Engine::Native => {}
    }
}

/// A capture that stays open on one of the engines. After a trap it is of no more use.
pub enum CaptureInstance<'f> {
    /// In a sandbox of its own.
    Wasm(Box<SandboxedCapture>),
    /// In this process.
    Native(Box<KeptCapture<'f>>),
}

impl<'f> CaptureInstance<'f> {
    /// Starts an instance of the engine that `settings` names. The first question opens the file.
    pub fn new(path: &'f str, files: &'f Rc<Files>, settings: &Settings) -> Result<Self> {
        let row_budget_bytes = settings.memory.mib * ROW_BUDGET_BYTES_PER_MIB;
        match settings.engine {
            Engine::Wasm => {
                let capture =
                    SandboxedCapture::new(path, row_budget_bytes, files, settings.memory)?;
                Ok(Self::Wasm(Box::new(capture)))
            }
            Engine::Native => {
                let capture = KeptCapture::new(files.as_ref(), path, row_budget_bytes);
                Ok(Self::Native(Box::new(capture)))
            }
        }
    }

    /// Answers one question on this thread, with JSON text.
    pub fn ask(&mut self, question: &Question) -> Result<String> {
        match self {
            Self::Wasm(capture) => capture.ask(question),
            Self::Native(capture) => capture.ask(question),
        }
    }
}

/// A stand-in on one of the engines. After an error it is of no more use.
pub enum StandInInstance {
    /// In a sandbox of its own.
    Wasm(Box<SandboxedStandIn>),
    /// In this process, with the files that it was opened from.
    Native(Box<StandIn>, Rc<Files>),
}

impl StandInInstance {
    /// Learns the application from its capture, on the engine that `settings` names.
    pub fn open(opening: &Opening, files: &Rc<Files>, settings: &Settings) -> Result<Self> {
        match settings.engine {
            Engine::Wasm => {
                let stand_in = SandboxedStandIn::open(opening, files, settings)?;
                Ok(Self::Wasm(Box::new(stand_in)))
            }
            Engine::Native => {
                let stand_in = StandIn::open(files.as_ref(), opening)?;
                Ok(Self::Native(Box::new(stand_in), Rc::clone(files)))
            }
        }
    }

    /// Answers one message. A trap or a panic becomes an error, so that the server can go on.
    pub fn handle(&mut self, message: &Message) -> Result<Answer> {
        match self {
            Self::Wasm(stand_in) => stand_in.handle(message),
            Self::Native(stand_in, files) => {
                // A panic may leave the stand-in half changed, but it is not used after an error.
                let handle = AssertUnwindSafe(|| stand_in.handle(&**files, message.clone()));
                panic::catch_unwind(handle).unwrap_or_else(|_| Err(crashed("a panic")))
            }
        }
    }
}
