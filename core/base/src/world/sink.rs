//! Gathers many small writes into a few large writes to the world.
//!
//! Invariant: once a write has failed, nothing more is written.

use super::{CHUNK_BYTES, Destination, File, Handle, World};
use crate::prelude::*;

/// Takes bytes in small pieces, without a result to check for each.
pub trait Push {
    /// Appends `bytes`.
    fn push_bytes(&mut self, bytes: &[u8]);
}

impl Push for Vec<u8> {
    fn push_bytes(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// A buffer in front of a destination.
///
/// A failed write is reported later, by [`Sink::check`] or [`Sink::finish`].
pub struct Sink<'w> {
    world: &'w dyn World,
    handle: Handle,
    buffer: Box<[u8]>,
    /// How many bytes at the start of the buffer are waiting to be written.
    buffered: usize,
    /// How many bytes have left the buffer.
    flushed: u64,
    /// The error of the first write that failed.
    status: Result<()>,
}

impl<'w> Sink<'w> {
    /// Creates the destination, and an empty buffer for it.
    pub fn new(world: &'w dyn World, destination: Destination) -> Result<Self> {
        let handle = world.create(destination)?;
        Ok(Self {
            world,
            handle,
            buffer: vec![0; CHUNK_BYTES].into(),
            buffered: 0,
            flushed: 0,
            status: Ok(()),
        })
    }

    /// How many bytes have been pushed, including those still in the buffer.
    pub fn written(&self) -> u64 {
        self.flushed + self.buffered as u64
    }

    /// Fails if a write has failed.
    pub fn check(&self) -> Result<()> {
        self.status.clone()
    }

    /// Writes what is left in the buffer, and gives the destination as a file.
    pub fn finish(mut self) -> Result<File> {
        self.flush();
        self.status?;
        Ok(File {
            handle: self.handle,
            bytes: self.flushed,
        })
    }

    /// Ends a [`Destination::Digest`] and gives its value in hexadecimal.
    pub fn finish_digest(self) -> Result<String> {
        let world = self.world;
        let digest = self.finish()?;
        world.sha256(digest.handle).map(hex::encode)
    }

    fn flush(&mut self) {
        if self.status.is_ok() {
            self.status = self.world.write(self.handle, &self.buffer[..self.buffered]);
        }
        self.flushed += self.buffered as u64;
        self.buffered = 0;
    }

    /// Pushes bytes that do not fit into the rest of the buffer.
    #[cold]
    fn flush_and_push(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(CHUNK_BYTES) {
            self.flush();
            self.push_bytes(chunk);
        }
    }
}

impl Push for Sink<'_> {
    #[inline]
    fn push_bytes(&mut self, bytes: &[u8]) {
        let free_space = &mut self.buffer[self.buffered..];
        match free_space.get_mut(..bytes.len()) {
            Some(target) => {
                copy_short(bytes, target);
                self.buffered += bytes.len();
            }
            None => self.flush_and_push(bytes),
        }
    }
}

/// `target.copy_from_slice(source)`, made faster for short slices.
///
/// Under wasmtime a copy of variable length is a function call, and one of fixed length is not.
#[inline(always)]
fn copy_short(source: &[u8], target: &mut [u8]) {
    /// Copies the first `N` bytes and the last `N`, which cover any length from `N` to `2 * N`.
    #[inline(always)]
    fn copy_ends<const N: usize>(source: &[u8], target: &mut [u8]) {
        let tail_start = source.len() - N;
        target[..N].copy_from_slice(&source[..N]);
        target[tail_start..][..N].copy_from_slice(&source[tail_start..][..N]);
    }

    match source.len() {
        1 => target[0] = source[0],
        2..4 => copy_ends::<2>(source, target),
        4..8 => copy_ends::<4>(source, target),
        8..16 => copy_ends::<8>(source, target),
        16..32 => copy_ends::<16>(source, target),
        _ => target.copy_from_slice(source),
    }
}
