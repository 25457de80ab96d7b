//! The core as a WebAssembly component, by the contract in `wasm/wit/engine.wit`.
//!
//! This file has the exports: a request, a question or a stand-in's message goes in, and the core's
//! answer comes out. `world.rs` has the imports. Both only translate, and never hold a rule.

#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code, reason = "the generated bindings need it")]

mod world;

use std::cell::RefCell;

use afterwire_base::error::Error;
use afterwire_base::world::{misunderstood, pack, unpack};
use afterwire_core::boundary::brief::{KeptCapture, Question};
use afterwire_core::boundary::operations::{self, Request};
use afterwire_standin::standin::{Message, Opening, StandIn};

use crate::exports::afterwire::engine::{captures, stand_ins};
use crate::world::Host;

wit_bindgen::generate!({ path: "../wit/engine.wit" });

/// Implements all that the component exports.
struct Engine;

export!(Engine);

impl Guest for Engine {
    fn run(request_json: String) -> Result<String, Failure> {
        let request: Request =
            serde_json::from_str(&request_json).map_err(|_| to_failure(misunderstood()))?;
        // Inline Evidence makes the text large, and the operation can use that memory.
        drop(request_json);
        let outcome = operations::run(&Host, &request).map_err(to_failure)?;
        Ok(serde_json::json!(outcome).to_string())
    }
}

impl captures::Guest for Engine {
    type KeptCapture = CaptureResource;
}

/// A capture that the host holds a handle to.
struct CaptureResource(RefCell<KeptCapture<'static>>);

impl captures::GuestKeptCapture for CaptureResource {
    fn new(path: String, row_budget_bytes: u64) -> Self {
        // An instance holds one capture and ends with it, so the path is never freed too late.
        let capture = KeptCapture::new(&Host, path.leak(), row_budget_bytes);
        Self(RefCell::new(capture))
    }

    fn ask(&self, question_json: String) -> Result<String, Failure> {
        let question: Question =
            serde_json::from_str(&question_json).map_err(|_| to_failure(misunderstood()))?;
        self.0.borrow_mut().ask(&question).map_err(to_failure)
    }
}

impl stand_ins::Guest for Engine {
    type StandIn = StandInResource;
}

/// A stand-in that the host holds a handle to. The bindings only ever lend it, hence the `RefCell`.
struct StandInResource(RefCell<StandIn>);

impl stand_ins::GuestStandIn for StandInResource {
    fn open(opening_json: String) -> Result<stand_ins::StandIn, Failure> {
        let opening: Opening =
            serde_json::from_str(&opening_json).map_err(|_| to_failure(misunderstood()))?;
        let stand_in = StandIn::open(&Host, &opening).map_err(to_failure)?;
        Ok(stand_ins::StandIn::new(Self(RefCell::new(stand_in))))
    }

    fn handle(&self, packed_message: Vec<u8>) -> Result<Vec<u8>, Failure> {
        let message: Message = unpack(&packed_message).map_err(to_failure)?;
        // A state document makes it large, and the stand-in can use that memory.
        drop(packed_message);
        let mut stand_in = self.0.borrow_mut();
        let answer = stand_in.handle(&Host, message).map_err(to_failure)?;
        Ok(pack(&answer))
    }
}

/// An error crosses the boundary as JSON text.
#[expect(clippy::needless_pass_by_value, reason = "it is given to map_err")]
fn to_failure(error: Error) -> Failure {
    serde_json::json!(error).to_string()
}
