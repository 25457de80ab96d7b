//! Takes the place of `sandbox.rs` in a build that has no wasm engine. It runs nothing, and says so.

use std::rc::Rc;

use afterwire_base::error::{Code, Error, Result};
use afterwire_core::boundary::brief::Question;
use afterwire_core::boundary::operations::{Outcome, Request};
use afterwire_standin::standin::{Answer, Message, Opening};

use crate::settings::{MemoryLimit, Settings};
use crate::world::Files;

/// Always fails.
pub fn run(_: &Request, _: &Rc<Files>, _: MemoryLimit) -> Result<Outcome> {
    Err(no_wasm_engine())
}

/// There is never anything to interrupt.
pub fn interrupt() {}

/// It has no variants, since none can be made.
pub enum SandboxedCapture {}

impl SandboxedCapture {
    /// Always fails.
    pub fn new(_: &str, _: u64, _: &Rc<Files>, _: MemoryLimit) -> Result<Self> {
        Err(no_wasm_engine())
    }

    /// Cannot be called.
    pub fn ask(&mut self, _: &Question) -> Result<String> {
        match *self {}
    }
}

/// It has no variants, since none can be opened.
pub enum SandboxedStandIn {}

impl SandboxedStandIn {
    /// Always fails.
    pub fn open(_: &Opening, _: &Rc<Files>, _: &Settings) -> Result<Self> {
        Err(no_wasm_engine())
    }

    /// Cannot be called.
    pub fn handle(&mut self, _: &Message) -> Result<Answer> {
        match *self {}
    }
}

fn no_wasm_engine() -> Error {
    let message = "this build has no wasm engine";
    let remedy =
        "Use --engine native, or build again after `rustup target add wasm32-unknown-unknown`.";
    Error::new(Code::ProviderUnavailable, message, remedy)
}
