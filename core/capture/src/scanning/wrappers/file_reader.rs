//! Presents a file of the [`World`] as [`Read`] and [`Seek`], for the gzip, ZIP and UTF-16 decoders.
//!
//! An error of the world is never lost on its way through a decoder: it travels inside an
//! [`io::Error`], and [`world_error`] takes it out again.

use std::io::{self, Read, Seek, SeekFrom};

use afterwire_base::prelude::*;
use afterwire_base::world::{File, Window, World};

/// A buffered reader of one file.
pub(super) struct FileReader<'w> {
    window: Window<'w>,
    file_bytes: u64,
    position: u64,
}

impl<'w> FileReader<'w> {
    pub fn new(world: &'w dyn World, file: File) -> Self {
        Self {
            window: Window::new(world, file),
            file_bytes: file.bytes,
            position: 0,
        }
    }

    /// The offset of the next byte to be read.
    pub fn position(&self) -> u64 {
        self.position
    }
}

impl Read for FileReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Asking for at least one byte gives all that is buffered, or nothing at the file's end.
        let available = self
            .window
            .bytes_at(self.position, 1)
            .map_err(io::Error::other)?;
        let count = available.len().min(buffer.len());
        buffer[..count].copy_from_slice(&available[..count]);
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for FileReader<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.file_bytes.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// The world's error inside `error`, such as a failed read from the disk. `None` means that a
/// decoder raised `error` itself, so the file's content is at fault.
pub(super) fn world_error(error: io::Error) -> Option<Error> {
    error.downcast().ok()
}
