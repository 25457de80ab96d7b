//! The two ways to run the core: in a WebAssembly sandbox, or linked into this process.

#[cfg(sandbox)]
mod config;
#[cfg(sandbox)]
mod sandbox;

use std::rc::Rc;

use afterwire_core::{Code, Error, Outcome, Request, Result};

use crate::files::Files;
use crate::settings::Memory;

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
            Self::Native => afterwire_core::run(&**files, request),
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

pub fn crashed(cause: impl std::fmt::Display) -> Error {
    let remedy = "This is a fault in Afterwire. Please report it, with the command that you ran.";
    Error::new(Code::ExecutionFailure, format!("the engine stopped with {cause}"), remedy)
}

#[cfg(not(sandbox))]
mod sandbox {
    use super::*;

    pub fn run(_: &Request, _: &Rc<Files>, _: Memory) -> Result<Outcome> {
        let remedy = "Use --engine native, or build again after `rustup target add wasm32-unknown-unknown`.";
        Err(Error::new(Code::ProviderUnavailable, "this build has no wasm engine", remedy))
    }

    pub fn interrupt() {}
}
