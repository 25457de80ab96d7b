//! The table of what an operation has open. A handle is an index into it.
//!
//! The engine only ever holds handles, never a file.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use afterwire_base::error::Result;
use afterwire_base::world::Handle;

use super::draft::Part;
use super::helper::Helper;
use crate::errors;
use crate::files::{self, Input, RunningDigest, hash_file, read_at};
use crate::watch::Watch;

/// A slot for each handle that has been given out.
#[derive(Default)]
pub(super) struct Slots(Vec<Slot>);

impl Slots {
    /// Puts `slot` in the first free place, or else at the end.
    pub fn insert(&mut self, slot: Slot) -> Handle {
        if let Some(index) = self.0.iter().position(|slot| matches!(slot, Slot::Free)) {
            self.0[index] = slot;
            return Handle(index as u32);
        }
        let handle = Handle(self.0.len() as u32);
        self.0.push(slot);
        handle
    }

    /// `None` for a handle that was never given out.
    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut Slot> {
        self.0.get_mut(handle.0 as usize)
    }

    /// The inputs that are read in place, each with its handle.
    pub fn inputs(&self) -> impl Iterator<Item = (Handle, &Input)> {
        let slots = self.0.iter().enumerate();
        slots.filter_map(|(index, slot)| match slot {
            Slot::Input(input) => Some((Handle(index as u32), input)),
            _ => None,
        })
    }
}

/// What a handle stands for.
pub(super) enum Slot {
    /// Nothing any more. The handle will be given out again.
    Free,
    /// An input that the request named, read in place.
    Input(Input),
    Snapshot(Snapshot),
    Spool(Spool),
    /// A SHA-256 of what is written to the handle.
    Digest(RunningDigest),
    /// An unnamed file that others hold too, such as retained Evidence. It can only be read.
    Shared(Arc<File>),
    /// An input that is only in memory.
    Memory(Arc<Vec<u8>>),
    /// Delegated work, whose output has not been collected yet.
    Helper(Helper),
    /// A part of what the operation makes.
    Draft(Part),
}

impl Slot {
    /// Reads `length` bytes from `offset` on, or fewer where the content ends.
    pub fn read(&self, offset: u64, length: u32) -> Result<Vec<u8>> {
        let read_unnamed = |file: &File| {
            read_at(file, offset, length).map_err(|error| files::scratch_error(&error))
        };
        match self {
            Self::Input(input) => read_at(&input.file, offset, length)
                .map_err(|error| files::read_error(&input.path, &error)),
            Self::Snapshot(snapshot) => read_unnamed(&snapshot.file),
            Self::Spool(spool) => read_unnamed(&spool.file),
            Self::Shared(file) => read_unnamed(file),
            Self::Memory(content) => {
                let rest = content.get(offset as usize..).unwrap_or_default();
                let count = rest.len().min(length as usize);
                Ok(rest[..count].to_vec())
            }
            Self::Free | Self::Digest(_) | Self::Helper(_) | Self::Draft(_) => {
                Err(errors::misuse())
            }
        }
    }

    /// The SHA-256 of a file, or of all that a digest was given. A digest's slot is then free.
    ///
    /// If `watch` is stopped meanwhile, the result may cover only a part of the file.
    pub fn sha256(&mut self, watch: &Watch) -> Result<[u8; 32]> {
        match self {
            Self::Digest(running) => {
                let digest = std::mem::replace(running, RunningDigest::new()).finish();
                *self = Self::Free;
                digest.ok_or_else(errors::misuse)
            }
            Self::Input(input) => hash_file(&input.file, watch)
                .map_err(|error| files::read_error(&input.path, &error)),
            Self::Spool(spool) => {
                hash_file(&spool.file, watch).map_err(|error| files::scratch_error(&error))
            }
            Self::Snapshot(snapshot) => snapshot.wait_for_digest(),
            Self::Free | Self::Shared(_) | Self::Memory(_) | Self::Helper(_) | Self::Draft(_) => {
                Err(errors::misuse())
            }
        }
    }
}

/// A private copy of an input, which another thread hashes while the engine reads it.
pub(super) struct Snapshot {
    pub file: Arc<File>,
    /// `None` once the digest has been taken.
    hashing: Option<JoinHandle<io::Result<[u8; 32]>>>,
}

impl Snapshot {
    /// Starts the thread that hashes `copy`. It ends early if `watch` is stopped.
    pub fn start_hashing(copy: File, watch: &Arc<Watch>) -> Self {
        let file = Arc::new(copy);
        let file_to_hash = Arc::clone(&file);
        let watch = Arc::clone(watch);
        let hashing = thread::spawn(move || hash_file(&file_to_hash, &watch));
        Self {
            file,
            hashing: Some(hashing),
        }
    }

    /// Fails when called a second time.
    fn wait_for_digest(&mut self) -> Result<[u8; 32]> {
        let hashing = self.hashing.take().ok_or_else(errors::misuse)?;
        let digest = hashing.join().map_err(|_| errors::misuse())?;
        digest.map_err(|error| files::scratch_error(&error))
    }
}

/// Scratch space that the engine writes and reads back, such as an inflated capture.
pub(super) struct Spool {
    pub file: File,
    /// The file's length.
    pub bytes: u64,
}

impl Spool {
    /// Also tells `watch` the new length, so that the deadline grows as a capture is inflated.
    pub fn append(&mut self, bytes: &[u8], watch: &Watch) -> Result<()> {
        self.bytes += bytes.len() as u64;
        watch.note_input(self.bytes);
        let failed = |error| files::scratch_error(&error);
        // On Windows a read by position moves the file's cursor.
        self.file.seek(SeekFrom::End(0)).map_err(failed)?;
        self.file.write_all(bytes).map_err(failed)
    }
}
