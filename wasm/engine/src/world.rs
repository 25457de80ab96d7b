//! The core's `World`, on the functions that the component imports from its host.
//!
//! Each method converts its arguments, calls the import of the same name, and converts the result.
//! The engine has no other way out of its sandbox.

use afterwire_base::error::{Error, Result};
use afterwire_base::plugins::{Call, Identity, Kind, Reply};
use afterwire_base::world::{
    Decryption, Destination, File, Handle, Retained, Sealed, World, misunderstood, pack, unpack,
};

use crate::afterwire::engine::host::{self, Failure};

/// The `afterwire` binary, as the core sees it.
pub struct Host;

impl World for Host {
    fn open(&self, path: &str) -> Result<File> {
        let file = host::open(path).map_err(to_error)?;
        Ok(to_core_file(file))
    }

    fn snapshot(&self, input: Handle) -> Result<Handle> {
        host::snapshot(input.0).map(Handle).map_err(to_error)
    }

    fn read(&self, from: Handle, offset: u64, length: u32) -> Result<Vec<u8>> {
        host::read(from.0, offset, length).map_err(to_error)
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
        host::create(destination).map(Handle).map_err(to_error)
    }

    fn write(&self, to: Handle, bytes: &[u8]) -> Result<()> {
        host::write(to.0, bytes).map_err(to_error)
    }

    fn sha256(&self, handle: Handle) -> Result<[u8; 32]> {
        let digest = host::sha256(handle.0).map_err(to_error)?;
        digest.try_into().map_err(|_| misunderstood())
    }

    fn seal(&self, evidence_id: &str) {
        host::seal(evidence_id);
    }

    fn retained(&self, evidence_id: &str) -> Option<Retained> {
        let files = host::retained(evidence_id)?;
        Some(Retained {
            evidence: to_core_file(files.evidence),
            index: files.index.map(to_core_file),
            memo: files.memo.map(to_core_file),
        })
    }

    fn mitmdump(&self, flows: Handle) -> Result<Option<File>> {
        let reply = host::mitmdump(flows.0).map_err(to_error)?;
        Ok(reply.map(to_core_file))
    }

    fn key_log(&self) -> Result<Option<File>> {
        let file = host::key_log().map_err(to_error)?;
        Ok(file.map(to_core_file))
    }

    fn decrypt(&self, sealed: &Sealed<'_>) -> Decryption {
        let cipher = pack(&sealed.cipher);
        match host::decrypt(
            &cipher,
            sealed.key,
            &sealed.nonce,
            sealed.header,
            sealed.ciphertext,
        ) {
            host::Decryption::Plain(plain) => Decryption::Plain(plain),
            host::Decryption::WrongTag => Decryption::WrongTag,
            host::Decryption::Declined => Decryption::Declined,
        }
    }

    fn plugins(&self) -> Vec<(Identity, Vec<Kind>)> {
        unpack(&host::plugins()).unwrap_or_default()
    }

    fn call_plugin(&self, index: u32, call: Call) -> Result<Reply> {
        let packed_reply = host::call_plugin(index, &pack(&call)).map_err(to_error)?;
        unpack(&packed_reply)
    }

    fn delegate(&self, input: Handle, request: &str) -> Option<Handle> {
        host::delegate(input.0, request).map(Handle)
    }

    fn collect(&self, delegated: Handle) -> Result<Option<File>> {
        let output = host::collect(delegated.0).map_err(to_error)?;
        Ok(output.map(to_core_file))
    }

    fn progress(&self, done: u64, total: u64) {
        host::progress(done, total);
    }
}

fn to_core_file(file: host::File) -> File {
    File {
        handle: Handle(file.handle),
        bytes: file.bytes,
    }
}

/// Reads an error that the host sent as JSON text.
#[expect(clippy::needless_pass_by_value, reason = "it is given to map_err")]
fn to_error(failure: Failure) -> Error {
    serde_json::from_str(&failure).unwrap_or_else(|_| misunderstood())
}
