//! The two ways to run the core: in a WebAssembly sandbox, or linked into this process.

#[cfg(sandbox)]
mod config;
#[cfg(sandbox)]
mod image;
#[cfg(sandbox)]
mod sandbox;

use std::rc::Rc;

use afterwire_base::error::{Code, Error, Result};
use afterwire_core::boundary::operations::{Outcome, Request};
use afterwire_standin::standin::{Answer, Message, Opening, StandIn};

use crate::files::Files;
use crate::settings::{Memory, Settings};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Engine {
    /// In a sandbox, under the memory limit
    Wasm,
    /// In this process, with no sandbox and no memory limit
    Native,
}

impl Engine {
    pub const DEFAULT: &str = if cfg!(sandbox) { "wasm" } else { "native" };

    pub fn run(self, request: &Request, files: &Rc<Files>, memory: Memory) -> Result<Outcome> {
        match self {
            Self::Wasm => sandbox::run(request, files, memory),
            Self::Native => afterwire_core::boundary::operations::run(&**files, request),
        }
    }

    /// Makes running work look at its watch. The native engine does that whenever it reads or writes.
    pub fn interrupt(self) {
        match self {
            Self::Wasm => sandbox::interrupt(),
            Self::Native => {}
        }
    }
}

/// A stand-in on one of the engines. After an error it is of no more use.
pub enum Instance {
    Wasm(Box<sandbox::StandIn>),
    Native(Box<StandIn>, Rc<Files>),
}

impl Instance {
    pub fn open(opening: &Opening, files: &Rc<Files>, settings: &Settings) -> Result<Self> {
        Ok(match settings.engine {
            Engine::Wasm => Self::Wasm(sandbox::StandIn::open(opening, files, settings)?.into()),
            Engine::Native => {
                Self::Native(StandIn::open(&**files, opening)?.into(), Rc::clone(files))
            }
        })
    }

    pub fn handle(&mut self, message: &Message) -> Result<Answer> {
        match self {
            Self::Wasm(stand_in) => stand_in.handle(message),
            Self::Native(stand_in, files) => {
                let handle =
                    std::panic::AssertUnwindSafe(|| stand_in.handle(&**files, message.clone()));
                std::panic::catch_unwind(handle).unwrap_or_else(|_| Err(crashed("a panic")))
            }
        }
    }
}

pub fn crashed(cause: impl std::fmt::Display) -> Error {
    let remedy = "This is a fault in Afterwire. Please report it, with the command that you ran.";
    Error::new(
        Code::ExecutionFailure,
        format!("the engine stopped with {cause}"),
        remedy,
    )
}

#[cfg(not(sandbox))]
mod sandbox {
    use super::*;

    fn missing() -> Error {
        let remedy =
            "Use --engine native, or build again after `rustup target add wasm32-unknown-unknown`.";
        Error::new(
            Code::ProviderUnavailable,
            "this build has no wasm engine",
            remedy,
        )
    }

    pub fn run(_: &Request, _: &Rc<Files>, _: Memory) -> Result<Outcome> {
        Err(missing())
    }

    pub fn interrupt() {}

    pub enum StandIn {}

    impl StandIn {
        pub fn open(_: &Opening, _: &Rc<Files>, _: &Settings) -> Result<Self> {
            Err(missing())
        }

        pub fn handle(&mut self, _: &Message) -> Result<Answer> {
            match *self {}
        }
    }
}
