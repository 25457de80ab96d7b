//! The two ways to run the core: in a WebAssembly sandbox, or linked into this process.
//!
//! A request or a stand-in's message goes in, with the [`Files`] that it may use, and the core's
//! answer comes out. One engine never falls back to the other.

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

use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use afterwire_base::error::{Code, Error, Result};
use afterwire_core::boundary::operations::{self, Outcome, Request};
use afterwire_standin::standin::{Answer, Message, Opening, StandIn};

use self::sandbox::SandboxedStandIn;
use crate::files::Files;
use crate::settings::{Memory, Settings};

/// Where the core runs. The variants' comments are the help of `--engine`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Engine {
    /// In a sandbox, under the memory limit
    Wasm,
    /// In this process, with no sandbox and no memory limit
    Native,
}

impl Engine {
    /// The default of `--engine`: the sandbox, if this build has one.
    pub const DEFAULT: &str = if cfg!(sandbox) { "wasm" } else { "native" };

    /// Carries out `request` on this thread. What it writes is left in `files`.
    pub fn run(self, request: &Request, files: &Rc<Files>, memory: Memory) -> Result<Outcome> {
        match self {
            Self::Wasm => sandbox::run(request, files, memory),
            Self::Native => operations::run(files.as_ref(), request),
        }
    }

    /// Makes all running work check whether it has been told to stop.
    pub fn interrupt(self) {
        match self {
            Self::Wasm => sandbox::interrupt(),
            // It checks by itself, whenever it reads or writes.
            Self::Native => {}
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

/// The error for a bug in Afterwire. `cause` completes "the engine stopped with".
pub fn crashed(cause: impl Display) -> Error {
    let message = format!("the engine stopped with {cause}");
    let remedy = "This is a fault in Afterwire. Please report it, with the command that you ran.";
    Error::new(Code::ExecutionFailure, message, remedy)
}
