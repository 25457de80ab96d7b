//! The functions that the engine imports: the `host` interface of `wasm/wit/engine.wit`.
//!
//! Each one converts its arguments, calls the method of the same name in the operation's `World`,
//! and converts the result. Nothing is decided here.

use afterwire_base::error::Error;
use afterwire_base::world::{Decryption, Destination, File, Handle, Sealed, World, pack, unpack};

use self::bindings::afterwire::engine::host::{self, Failure};
use super::guest::Guest;

/// The Rust types that wasmtime generates from the contract.
pub mod bindings {
    wasmtime::component::bindgen!({ path: "../wasm/wit/engine.wit" });
}

impl host::Host for Guest {
    fn open(&mut self, path: String) -> Result<host::File, Failure> {
        let file = self.files.open(&path).map_err(to_failure)?;
        Ok(to_wit_file(file))
    }

    fn snapshot(&mut self, input: u32) -> Result<u32, Failure> {
        let copy = self.files.snapshot(Handle(input)).map_err(to_failure)?;
        Ok(copy.0)
    }

    fn read(&mut self, source: u32, offset: u64, length: u32) -> Result<Vec<u8>, Failure> {
        let bytes = self.files.read(Handle(source), offset, length);
        bytes.map_err(to_failure)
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
        let handle = self.files.create(destination).map_err(to_failure)?;
        Ok(handle.0)
    }

    fn write(&mut self, to: u32, bytes: Vec<u8>) -> Result<(), Failure> {
        self.files.write(Handle(to), &bytes).map_err(to_failure)
    }

    fn sha256(&mut self, handle: u32) -> Result<Vec<u8>, Failure> {
        let digest = self.files.sha256(Handle(handle)).map_err(to_failure)?;
        Ok(Vec::from(digest))
    }

    fn seal(&mut self, evidence_id: String) {
        self.files.seal(&evidence_id);
    }

    fn retained(&mut self, evidence_id: String) -> Option<host::RetainedFiles> {
        let retained = self.files.retained(&evidence_id)?;
        Some(host::RetainedFiles {
            evidence: to_wit_file(retained.evidence),
            index: retained.index.map(to_wit_file),
            memo: retained.memo.map(to_wit_file),
        })
    }

    fn mitmdump(&mut self, flows: u32) -> Result<Option<host::File>, Failure> {
        let reply = self.files.mitmdump(Handle(flows)).map_err(to_failure)?;
        Ok(reply.map(to_wit_file))
    }

    fn key_log(&mut self) -> Result<Option<host::File>, Failure> {
        let file = self.files.key_log().map_err(to_failure)?;
        Ok(file.map(to_wit_file))
    }

    fn decrypt(
        &mut self,
        packed_cipher: Vec<u8>,
        key: Vec<u8>,
        nonce: Vec<u8>,
        header: Vec<u8>,
        ciphertext: Vec<u8>,
    ) -> host::Decryption {
        let (Ok(cipher), Ok(nonce)) = (unpack(&packed_cipher), nonce.try_into()) else {
            return host::Decryption::Declined;
        };
        let sealed = Sealed {
            cipher,
            key: &key,
            nonce,
            header: &header,
            ciphertext: &ciphertext,
        };
        match self.files.decrypt(&sealed) {
            Decryption::Plain(plain) => host::Decryption::Plain(plain),
            Decryption::WrongTag => host::Decryption::WrongTag,
            Decryption::Declined => host::Decryption::Declined,
        }
    }

    fn plugins(&mut self) -> Vec<u8> {
        pack(&self.files.plugins())
    }

    fn call_plugin(&mut self, index: u32, packed_call: Vec<u8>) -> Result<Vec<u8>, Failure> {
        let call = unpack(&packed_call).map_err(to_failure)?;
        let reply = self.files.call_plugin(index, call).map_err(to_failure)?;
        Ok(pack(&reply))
    }

    fn delegate(&mut self, input: u32, request: String) -> Option<u32> {
        let delegated = self.files.delegate(Handle(input), &request)?;
        Some(delegated.0)
    }

    fn collect(&mut self, delegated: u32) -> Result<Option<host::File>, Failure> {
        let output = self.files.collect(Handle(delegated)).map_err(to_failure)?;
        Ok(output.map(to_wit_file))
    }

    fn progress(&mut self, done: u64, total: u64) {
        self.files.progress(done, total);
    }
}

fn to_wit_file(file: File) -> host::File {
    host::File {
        handle: file.handle.0,
        bytes: file.bytes,
    }
}

/// An error crosses the boundary as JSON text.
#[expect(clippy::needless_pass_by_value, reason = "it is given to map_err")]
fn to_failure(error: Error) -> Failure {
    serde_json::json!(error).to_string()
}
