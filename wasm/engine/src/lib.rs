//! The core as a WebAssembly component. This shell only translates between `World` and the WIT contract.

#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code, reason = "the generated bindings need it")]

use std::cell::RefCell;

use afterwire::engine::host;
use afterwire_base::error::Result;
use afterwire_base::plugins::{Call, Identity, Kind, Reply};
use afterwire_base::world::{
    Destination, File, Handle, Retained, World, misunderstood, pack, unpack,
};
use afterwire_core::boundary::operations::Request;
use afterwire_standin::standin::StandIn;
use exports::afterwire::engine::stand_ins;

wit_bindgen::generate!({ path: "../wit/engine.wit" });

struct Engine;

export!(Engine);

impl Guest for Engine {
    fn run(text: String) -> Result<String, Failure> {
        let request = serde_json::from_str::<Request>(&text).map_err(|_| misunderstood());
        // Inline Evidence makes the text large.
        drop(text);
        let outcome =
            request.and_then(|request| afterwire_core::boundary::operations::run(&Host, &request));
        reported(outcome.map(|outcome| serde_json::json!(outcome).to_string()))
    }
}

struct Served(RefCell<StandIn>);

impl stand_ins::Guest for Engine {
    type StandIn = Served;
}

impl stand_ins::GuestStandIn for Served {
    fn open(opening: String) -> Result<stand_ins::StandIn, Failure> {
        let opened = serde_json::from_str(&opening)
            .map_err(|_| misunderstood())
            .and_then(|own| StandIn::open(&Host, &own));
        reported(opened.map(|own| stand_ins::StandIn::new(Self(own.into()))))
    }

    fn handle(&self, packed: Vec<u8>) -> Result<Vec<u8>, Failure> {
        let message = unpack(&packed);
        drop(packed);
        reported(
            message
                .and_then(|own| self.0.borrow_mut().handle(&Host, own))
                .map(|own| pack(&own)),
        )
    }
}

fn reported<T>(result: Result<T>) -> Result<T, Failure> {
    result.map_err(|error| serde_json::json!(error).to_string())
}

struct Host;

impl World for Host {
    fn open(&self, path: &str) -> Result<File> {
        answer(host::open(path)).map(file)
    }

    fn snapshot(&self, input: Handle) -> Result<Handle> {
        answer(host::snapshot(input.0)).map(Handle)
    }

    fn read(&self, from: Handle, offset: u64, length: u32) -> Result<Vec<u8>> {
        answer(host::read(from.0, offset, length))
    }

    fn create(&self, destination: Destination) -> Result<Handle> {
        let destination = match destination {
            Destination::Output => host::Destination::Output,
            Destination::File => host::Destination::File,
            Destination::Index => host::Destination::Index,
            Destination::Memo => host::Destination::Memo,
            Destination::Spool => host::Destination::Spool,
            Destination::Digest => host::Destination::Digest,
        };
        answer(host::create(destination)).map(Handle)
    }

    fn write(&self, to: Handle, bytes: &[u8]) -> Result<()> {
        answer(host::write(to.0, bytes))
    }

    fn sha256(&self, of: Handle) -> Result<[u8; 32]> {
        answer(host::sha256(of.0))?
            .try_into()
            .map_err(|_| misunderstood())
    }

    fn seal(&self, evidence_id: &str) {
        host::seal(evidence_id);
    }

    fn retained(&self, evidence_id: &str) -> Option<Retained> {
        let host::Kept {
            evidence,
            index,
            memo,
        } = host::retained(evidence_id)?;
        Some(Retained {
            evidence: file(evidence),
            index: index.map(file),
            memo: memo.map(file),
        })
    }

    fn mitmdump(&self, flows: Handle) -> Result<Option<File>> {
        answer(host::mitmdump(flows.0)).map(|reply| reply.map(file))
    }

    fn plugins(&self) -> Vec<(Identity, Vec<Kind>)> {
        unpack(&host::plugins()).unwrap_or_default()
    }

    fn call_plugin(&self, index: u32, call: Call) -> Result<Reply> {
        unpack(&answer(host::call_plugin(index, &pack(&call)))?)
    }

    fn delegate(&self, input: Handle, request: &str) -> Option<Handle> {
        host::delegate(input.0, request).map(Handle)
    }

    fn collect(&self, delegated: Handle) -> Result<Option<File>> {
        answer(host::collect(delegated.0)).map(|output| output.map(file))
    }

    fn progress(&self, done: u64, total: u64) {
        host::progress(done, total);
    }
}

fn file(file: host::File) -> File {
    File {
        handle: Handle(file.handle),
        bytes: file.bytes,
    }
}

fn answer<T>(answer: Result<T, Failure>) -> Result<T> {
    answer.map_err(|failure| serde_json::from_str(&failure).unwrap_or_else(|_| misunderstood()))
}
