//! The core's whole outside: one trait that a host implements, and buffered writing on top of it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Request;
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

    /// Starts `request` on another core, with an input or a spool as its [`GIVEN`] file. A host need not.
    fn delegate(&self, _input: Handle, _request: &Request) -> Option<Handle> {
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
pub(crate) fn sha256(world: &dyn World, bytes: &[u8]) -> Result<String> {
    let digest = world.create(Destination::Digest)?;
    bytes.chunks(Sink::CHUNK).try_for_each(|chunk| world.write(digest, chunk))?;
    world.sha256(digest).map(hex::encode)
}

/// Writes all of `file` to a new destination.
pub(crate) fn copy(world: &dyn World, file: File, destination: Destination) -> Result<()> {
    let to = world.create(destination)?;
    let mut offsets = (0..file.bytes).step_by(Sink::CHUNK);
    offsets.try_for_each(|offset| world.write(to, &world.read(file.handle, offset, Sink::CHUNK as u32)?))
}

/// Keeps a stretch of a file in memory, for a reader that mostly moves forward.
pub(crate) struct Window<'w> {
    world: &'w dyn World,
    file: File,
    start: u64,
    bytes: Vec<u8>,
}

impl<'w> Window<'w> {
    const READ_AHEAD: usize = 64 * 1024;

    pub fn new(world: &'w dyn World, file: File) -> Self {
        Self { world, file, start: 0, bytes: Vec::new() }
    }

    /// The bytes from `offset` on: `at_least` so many, unless the file ends before that.
    pub fn from(&mut self, offset: u64, at_least: usize) -> Result<&[u8]> {
        let wanted = (at_least as u64).min(self.file.bytes.saturating_sub(offset));
        if offset < self.start || offset.saturating_add(wanted) > self.start + self.bytes.len() as u64 {
            // Freed first, so that the old and the new stretch never take memory together.
            (self.start, self.bytes) = (offset, Vec::new());
            if wanted > 0 {
                let length = u32::try_from(wanted.max(Self::READ_AHEAD as u64)).unwrap_or(u32::MAX);
                self.bytes = self.world.read(self.file.handle, offset, length)?;
                self.world.progress(offset, self.file.bytes);
            }
        }
        Ok(&self.bytes[(offset - self.start) as usize..])
    }
}

/// Takes bytes in small pieces, without a result to check for each.
pub(crate) trait Push {
    fn push_bytes(&mut self, bytes: &[u8]);
}

impl Push for Vec<u8> {
    fn push_bytes(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// A buffer in front of a destination. A failed write is kept until [`Sink::check`] or [`Sink::finish`].
pub(crate) struct Sink<'w> {
    world: &'w dyn World,
    handle: Handle,
    buffer: Box<[u8]>,
    filled: usize,
    flushed: u64,
    state: Result<()>,
}

impl<'w> Sink<'w> {
    const CHUNK: usize = 128 * 1024;

    pub fn new(world: &'w dyn World, destination: Destination) -> Result<Self> {
        let handle = world.create(destination)?;
        Ok(Self { world, handle, buffer: vec![0; Self::CHUNK].into(), filled: 0, flushed: 0, state: Ok(()) })
    }

    pub fn written(&self) -> u64 {
        self.flushed + self.filled as u64
    }

    pub fn check(&self) -> Result<()> {
        self.state.clone()
    }

    pub fn finish(mut self) -> Result<File> {
        self.flush();
        self.state.map(|()| File { handle: self.handle, bytes: self.flushed })
    }

    /// Ends a [`Destination::Digest`] and gives its value in hexadecimal.
    pub fn finish_digest(self) -> Result<String> {
        let world = self.world;
        world.sha256(self.finish()?.handle).map(hex::encode)
    }

    fn flush(&mut self) {
        if self.state.is_ok() {
            self.state = self.world.write(self.handle, &self.buffer[..self.filled]);
        }
        self.flushed += core::mem::take(&mut self.filled) as u64;
    }

    #[cold]
    fn overflow(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(Self::CHUNK) {
            self.flush();
            self.push_bytes(chunk);
        }
    }
}

impl Push for Sink<'_> {
    #[inline]
    fn push_bytes(&mut self, bytes: &[u8]) {
        match self.buffer[self.filled..].get_mut(..bytes.len()) {
            Some(room) => {
                copy_short(bytes, room);
                self.filled += bytes.len();
            }
            None => self.overflow(bytes),
        }
    }
}

/// Copies by overlapping words where it can, since under wasmtime a copy of no fixed length is a call.
#[inline(always)]
fn copy_short(from: &[u8], to: &mut [u8]) {
    #[inline(always)]
    fn ends<const N: usize>(from: &[u8], to: &mut [u8]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..][..N].copy_from_slice(&from[last..][..N]);
    }

    match from.len() {
        1 => to[0] = from[0],
        2..4 => ends::<2>(from, to),
        4..8 => ends::<4>(from, to),
        8..16 => ends::<8>(from, to),
        16..32 => ends::<16>(from, to),
        _ => to.copy_from_slice(from),
    }
}
