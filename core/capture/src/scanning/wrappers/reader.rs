//! A file of the world as `std::io` sees one, for the crates that want that.

use std::io::{
    Read, Seek, SeekFrom, {self},
};

use afterwire_base::prelude::*;
use afterwire_base::world::{File, Window, World};

pub(super) struct Reader<'w> {
    window: Window<'w>,
    length: u64,
    position: u64,
}

impl<'w> Reader<'w> {
    pub fn new(world: &'w dyn World, file: File) -> Self {
        Self {
            window: Window::new(world, file),
            length: file.bytes,
            position: 0,
        }
    }

    pub fn position(&self) -> u64 {
        self.position
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self
            .window
            .from(self.position, 1)
            .map_err(io::Error::other)?;
        let count = bytes.len().min(buffer.len());
        buffer[..count].copy_from_slice(&bytes[..count]);
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Reader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// The world's own error if that is what `error` carries, and otherwise the fault of the file.
pub(super) fn blame(error: io::Error, fault: impl FnOnce(io::ErrorKind) -> Error) -> Error {
    error.downcast().unwrap_or_else(|error| fault(error.kind()))
}
