//! Reading and writing in large pieces, since each call to the world may cross the sandbox's boundary.

use super::{Destination, File, Handle, World};
use crate::prelude::*;

/// Keeps a stretch of a file in memory, for a reader that mostly moves forward.
pub struct Window<'w> {
    world: &'w dyn World,
    file: File,
    start: u64,
    bytes: Vec<u8>,
}

impl<'w> Window<'w> {
    const READ_AHEAD: usize = 64 * 1024;

    pub fn new(world: &'w dyn World, file: File) -> Self {
        Self {
            world,
            file,
            start: 0,
            bytes: Vec::new(),
        }
    }

    /// The bytes from `offset` on: `at_least` so many, unless the file ends before that.
    pub fn from(&mut self, offset: u64, at_least: usize) -> Result<&[u8]> {
        let wanted = (at_least as u64).min(self.file.bytes.saturating_sub(offset));
        if offset < self.start
            || offset.saturating_add(wanted) > self.start + self.bytes.len() as u64
        {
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
pub trait Push {
    fn push_bytes(&mut self, bytes: &[u8]);
}

impl Push for Vec<u8> {
    fn push_bytes(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// A buffer in front of a destination. A failed write is kept until [`Sink::check`] or [`Sink::finish`].
pub struct Sink<'w> {
    world: &'w dyn World,
    handle: Handle,
    buffer: Box<[u8]>,
    filled: usize,
    flushed: u64,
    state: Result<()>,
}

impl<'w> Sink<'w> {
    pub(super) const CHUNK: usize = 128 * 1024;

    pub fn new(world: &'w dyn World, destination: Destination) -> Result<Self> {
        let handle = world.create(destination)?;
        Ok(Self {
            world,
            handle,
            buffer: vec![0; Self::CHUNK].into(),
            filled: 0,
            flushed: 0,
            state: Ok(()),
        })
    }

    pub fn written(&self) -> u64 {
        self.flushed + self.filled as u64
    }

    pub fn check(&self) -> Result<()> {
        self.state.clone()
    }

    pub fn finish(mut self) -> Result<File> {
        self.flush();
        self.state.map(|()| File {
            handle: self.handle,
            bytes: self.flushed,
        })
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
