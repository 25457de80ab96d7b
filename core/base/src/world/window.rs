//! Serves many small reads of a file from a few large reads of the world.
//!
//! Invariant: only one stretch of the file is in memory at a time.

use super::{File, World};
use crate::prelude::*;

/// The least that is asked of the world in one read.
const READ_AHEAD_BYTES: u64 = 64 * 1024;

/// Keeps a stretch of a file in memory, for a reader that mostly moves forward.
pub struct Window<'w> {
    world: &'w dyn World,
    file: File,
    /// Where `bytes` starts in the file.
    start: u64,
    bytes: Vec<u8>,
}

impl<'w> Window<'w> {
    /// The largest stretch of a file that a reader keeps once it is done with the record in it.
    pub const KEPT_BYTES: usize = 8 << 20;

    /// A window on `file` that has read nothing yet.
    pub fn new(world: &'w dyn World, file: File) -> Self {
        Self {
            world,
            file,
            start: 0,
            bytes: Vec::new(),
        }
    }

    /// The bytes from `offset` to the end of the window. There are `at_least` so many, unless the
    /// file ends first.
    pub fn bytes_at(&mut self, offset: u64, at_least: usize) -> Result<&[u8]> {
        let left_in_file = self.file.bytes.saturating_sub(offset);
        let wanted = left_in_file.min(at_least as u64);
        let window_end = self.start + self.bytes.len() as u64;
        let is_loaded = offset >= self.start && offset.saturating_add(wanted) <= window_end;
        if !is_loaded {
            self.load(offset, wanted)?;
        }
        Ok(&self.bytes[(offset - self.start) as usize..])
    }

    /// Frees the window if it has grown for a large record, which would otherwise stay in memory while
    /// another file is read.
    pub fn release_if_large(&mut self) {
        if self.bytes.len() > Self::KEPT_BYTES {
            self.bytes = Vec::new();
        }
    }

    /// Moves the window to `offset`, and reads `wanted` bytes or more.
    fn load(&mut self, offset: u64, wanted: u64) -> Result<()> {
        self.start = offset;
        // Freed first, so that the old and the new stretch never take memory together.
        self.bytes = Vec::new();
        if wanted > 0 {
            let length = u32::try_from(wanted.max(READ_AHEAD_BYTES)).unwrap_or(u32::MAX);
            self.bytes = self.world.read(self.file.handle, offset, length)?;
            self.world.progress(offset, self.file.bytes);
        }
        Ok(())
    }
}
