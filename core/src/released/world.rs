//! The `World` that hosts implement. It differs from the inner one in `delegate`, which takes a
//! [`Request`]: the inner trait lies below the operations, and so takes a request as JSON text.

use afterwire_base::plugins::{Call, Identity, Kind, Reply};
use afterwire_base::prelude::*;
use afterwire_base::world::{self as inner, Destination, File, Handle, Retained};
use ref_cast::RefCast;

use super::request::Request;

/// What the core needs from a host. Any call may fail with `cancelled` or `provider_timeout`.
pub trait World: AsInner {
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

    /// Opens the secrets of TLS for packet captures, in the format of `SSLKEYLOGFILE`, if there are any.
    fn key_log(&self) -> Result<Option<File>> {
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

    /// Starts `request` on another core, with an input or a spool as its [`GIVEN`](inner::GIVEN) file.
    /// A host need not.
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

/// Lends a [`World`] to the inner crates. Every world has this, and no host implements it.
pub trait AsInner {
    /// The same world, for as long as it is borrowed.
    fn as_inner(&self) -> &dyn inner::World;
}

impl<W: World> AsInner for W {
    fn as_inner(&self) -> &dyn inner::World {
        Adapter::ref_cast(self)
    }
}

#[derive(RefCast)]
#[repr(transparent)]
struct Adapter<W>(W);

impl<W: World> inner::World for Adapter<W> {
    fn open(&self, path: &str) -> Result<File> {
        self.0.open(path)
    }

    fn snapshot(&self, input: Handle) -> Result<Handle> {
        self.0.snapshot(input)
    }

    fn read(&self, from: Handle, offset: u64, length: u32) -> Result<Vec<u8>> {
        self.0.read(from, offset, length)
    }

    fn create(&self, destination: Destination) -> Result<Handle> {
        self.0.create(destination)
    }

    fn write(&self, to: Handle, bytes: &[u8]) -> Result<()> {
        self.0.write(to, bytes)
    }

    fn sha256(&self, of: Handle) -> Result<[u8; 32]> {
        self.0.sha256(of)
    }

    fn seal(&self, evidence_id: &str) {
        self.0.seal(evidence_id)
    }

    fn retained(&self, evidence_id: &str) -> Option<Retained> {
        self.0.retained(evidence_id)
    }

    fn mitmdump(&self, flows: Handle) -> Result<Option<File>> {
        self.0.mitmdump(flows)
    }

    fn key_log(&self) -> Result<Option<File>> {
        self.0.key_log()
    }

    fn plugins(&self) -> Vec<(Identity, Vec<Kind>)> {
        self.0.plugins()
    }

    fn call_plugin(&self, index: u32, call: Call) -> Result<Reply> {
        self.0.call_plugin(index, call)
    }

    fn delegate(&self, input: Handle, request: &str) -> Option<Handle> {
        // Work that `Request` cannot name is not delegated, and so is done by the caller.
        let request: Request = serde_json::from_str(request).ok()?;
        self.0.delegate(input, &request)
    }

    fn collect(&self, delegated: Handle) -> Result<Option<File>> {
        self.0.collect(delegated)
    }

    fn progress(&self, done: u64, total: u64) {
        self.0.progress(done, total)
    }
}
