//! The core's whole outside: one trait that a host implements.

mod buffers;
mod plugin;

pub use buffers::{Push, Sink, Window};
pub use plugin::Plugin;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::plugins::{Call, Identity, Kind, Reply};
use crate::prelude::*;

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
    /// To the index of the Evidence in that file, which a host that does not retain it discards.
    Index,
    /// To a note on the retained Evidence being viewed, in place of its last one.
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
    fn read(&self, from: Handle, offset: u64, length: u32) -> Result<Vec<u8>>;

    /// Starts a new destination.
    fn create(&self, destination: Destination) -> Result<Handle>;

    /// Appends to a destination.
    fn write(&self, to: Handle, bytes: &[u8]) -> Result<()>;

    /// The SHA-256 of an input, or of all that a digest was given. A digest ends with this call.
    fn sha256(&self, of: Handle) -> Result<[u8; 32]>;

    /// Marks the output, the file and the index as whole. Should the operation fail later, for any reason, these
    /// are its partial Evidence. Creating them again starts new ones, which replace these when they are sealed.
    fn seal(&self, _evidence_id: &str) {}

    /// Opens retained Evidence that the request named.
    fn retained(&self, _evidence_id: &str) -> Option<Retained> {
        None
    }

    /// Has mitmproxy's own decoder read a flow file, if the host is set up for that, and gives its reply.
    fn mitmdump(&self, _flows: Handle) -> Result<Option<File>> {
        Ok(None)
    }

    /// The plugins that are loaded, and the kinds of each.
    fn plugins(&self) -> Vec<(Identity, Vec<Kind>)> {
        Vec::new()
    }

    /// Calls the one at that index. What the plugin does wrong is a reply, and no error.
    fn call_plugin(&self, _index: u32, _call: Call) -> Result<Reply> {
        Ok(Reply::None)
    }

    /// Starts a request, given as JSON text, on another core. It gets an input or a spool as its
    /// [`GIVEN`] file. A host need not.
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

/// The name of an input that has no path, since the host itself gives it.
pub const GIVEN: &str = "(given)";

/// The one version of `mitmdump` that [`World::mitmdump`] may run.
pub const MITMDUMP_VERSION: &str = "12.2.3";

/// A value as bytes, to cross the sandbox's boundary.
pub fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).unwrap_or_default()
}

/// The opposite of [`pack`].
pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| misunderstood())
}

/// The error for a message across that boundary which cannot be read.
pub fn misunderstood() -> Error {
    Error::new(
        Code::UnreadableOutput,
        "the engine and its host do not understand each other",
        "Build Afterwire again.",
    )
}

/// The SHA-256 of `bytes`, in hexadecimal. Hosts hash several times as fast as wasm does.
pub fn sha256(world: &dyn World, bytes: &[u8]) -> Result<String> {
    let digest = world.create(Destination::Digest)?;
    bytes
        .chunks(Sink::CHUNK)
        .try_for_each(|chunk| world.write(digest, chunk))?;
    world.sha256(digest).map(hex::encode)
}

/// Writes all of `file` to a new destination.
pub fn copy(world: &dyn World, file: File, destination: Destination) -> Result<()> {
    let to = world.create(destination)?;
    let mut offsets = (0..file.bytes).step_by(Sink::CHUNK);
    offsets.try_for_each(|offset| {
        world.write(to, &world.read(file.handle, offset, Sink::CHUNK as u32)?)
    })
}
