//! The core's whole outside: one trait, [`World`], that a host implements.
//!
//! Bytes come in and go out through [`Handle`]s. [`Window`] buffers reads and [`Sink`] buffers
//! writes, since each call to the world may cross the sandbox's boundary.
//!
//! Invariant: the core reaches no file, process or plugin in any other way.

mod packing;
mod plugin;
mod sealed;
mod sink;
mod window;

pub use packing::{misunderstood, pack, unpack};
pub use plugin::Plugin;
pub use sealed::{Cipher, Decryption, NONCE_BYTES, Sealed};
pub use sink::{Push, Sink};
pub use window::Window;

use crate::plugins::{Call, Identity, Kind, Reply};
use crate::prelude::*;

/// The name of an input that has no path, since the host itself gives it.
pub const GIVEN: &str = "(given)";

/// The name of the key log among the inputs of a host that has no files.
pub const KEY_LOG: &str = "(key log)";

/// The one version of `mitmdump` that [`World::mitmdump`] may run.
pub const MITMDUMP_VERSION: &str = "12.2.3";

/// How many bytes are handed to the world in one write.
const CHUNK_BYTES: usize = 128 * 1024;

/// Names something that the world has opened or created, for the length of one operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Handle(pub u32);

/// Bytes that can be read at any offset.
#[derive(Debug, Clone, Copy)]
pub struct File {
    /// What to read from.
    pub handle: Handle,
    /// The length.
    pub bytes: u64,
}

/// Evidence that a host has kept from an earlier operation.
#[derive(Debug, Clone, Copy)]
pub struct Retained {
    /// The Evidence.
    pub evidence: File,
    /// Its [`Destination::Index`]. A summary or a view has none.
    pub index: Option<File>,
    /// Its latest [`Destination::Memo`].
    pub memo: Option<File>,
}

/// Where written bytes go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// To the caller, as the operation's result.
    Output,
    /// To the file that the operation makes, which the host names or retains.
    File,
    /// To the index of the Evidence in [`Destination::File`]. A host that does not retain the
    /// Evidence discards it.
    Index,
    /// To a note that is kept with the retained Evidence being viewed, for later views to reuse. It
    /// replaces the previous note.
    Memo,
    /// To private scratch space that can be read back.
    Spool,
    /// Into a running SHA-256, and nowhere else.
    Digest,
}

/// What the core needs from a host. Any call may fail with `cancelled` or `provider_timeout`.
pub trait World {
    /// Opens an input that the request named. No other path is ever asked for.
    fn open(&self, path: &str) -> Result<File>;

    /// Makes a private copy of an input, and fails if the input changes meanwhile.
    fn snapshot(&self, input: Handle) -> Result<Handle>;

    /// Reads `length` bytes of an input or a spool; fewer only where it ends.
    fn read(&self, file: Handle, offset: u64, length: u32) -> Result<Vec<u8>>;

    /// Starts a new destination.
    fn create(&self, destination: Destination) -> Result<Handle>;

    /// Appends to a destination.
    fn write(&self, destination: Handle, bytes: &[u8]) -> Result<()>;

    /// The SHA-256 of an input, or of all that was written to a [`Destination::Digest`], which ends
    /// with this call.
    fn sha256(&self, input_or_digest: Handle) -> Result<[u8; 32]>;

    /// Marks the output, the file and the index as complete.
    ///
    /// If the operation fails later, for any reason, they are its partial Evidence. Creating these
    /// destinations again starts new ones, which replace the old ones once they too are sealed.
    fn seal(&self, _evidence_id: &str) {}

    /// Opens retained Evidence that the request named.
    fn retained(&self, _evidence_id: &str) -> Option<Retained> {
        None
    }

    /// Has mitmproxy's own decoder read a flow file, and gives its reply. `None` if the host is not
    /// set up for that.
    fn mitmdump(&self, _flows: Handle) -> Result<Option<File>> {
        Ok(None)
    }

    /// Opens the secrets of TLS that the user gave for packet captures, if any.
    fn key_log(&self) -> Result<Option<File>> {
        Ok(None)
    }

    /// Decrypts. With the processor's own instructions, a host does that many times as fast as wasm.
    fn decrypt(&self, _sealed: &Sealed<'_>) -> Decryption {
        Decryption::Declined
    }

    /// The plugins that are loaded, and the kinds of each.
    fn plugins(&self) -> Vec<(Identity, Vec<Kind>)> {
        Vec::new()
    }

    /// Calls the plugin at that index of [`World::plugins`]. If the plugin itself fails, the reply
    /// says so, and this call still succeeds.
    fn call_plugin(&self, _index: u32, _call: Call) -> Result<Reply> {
        Ok(Reply::None)
    }

    /// Starts a request, given as JSON text, in a second instance of the engine that runs in
    /// parallel. That instance opens `input`, an input or a spool, under the name [`GIVEN`].
    ///
    /// A host may decline with `None`.
    fn delegate(&self, _input: Handle, _request: &str) -> Option<Handle> {
        None
    }

    /// Waits for delegated work, and gives its output unless it failed.
    fn collect(&self, _delegated: Handle) -> Result<Option<File>> {
        Ok(None)
    }

    /// Reports how far the current pass over the input has come.
    fn progress(&self, done: u64, total: u64);
}

/// The SHA-256 of `bytes`, in hexadecimal. Hosts hash several times as fast as wasm does.
pub fn sha256(world: &dyn World, bytes: &[u8]) -> Result<String> {
    let digest = world.create(Destination::Digest)?;
    for chunk in bytes.chunks(CHUNK_BYTES) {
        world.write(digest, chunk)?;
    }
    world.sha256(digest).map(hex::encode)
}

/// Writes all of `file` to a new destination.
pub fn copy(world: &dyn World, file: File, destination: Destination) -> Result<()> {
    let target = world.create(destination)?;
    for offset in (0..file.bytes).step_by(CHUNK_BYTES) {
        let chunk = world.read(file.handle, offset, CHUNK_BYTES as u32)?;
        world.write(target, &chunk)?;
    }
    Ok(())
}
