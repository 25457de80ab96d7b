//! Refuses a compressed file that inflates past its limit, before the disk has filled up with it.
//!
//! While the file is inflated, its final size is estimated from the latest stretch. If that is too
//! large, the file is measured. So an ordinary file is read once, and none is refused on a guess.

use std::io::{BufReader, Read};

use afterwire_base::prelude::*;
use afterwire_base::world::{File, World};

use super::file_reader::FileReader;
use crate::layers::compression::measure::{self, Wrapping};

/// How many inflated bytes make a stretch.
const STRETCH_BYTES: u64 = 1 << 20;

/// How far inflation has come.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    /// Compressed bytes.
    pub read: u64,
    /// Inflated bytes.
    pub written: u64,
}

/// Watches the inflation of one file.
pub(super) struct BombGuard<'g> {
    world: &'g dyn World,
    compressed: File,
    wrapping: Wrapping,
    check_size: &'g dyn Fn(u64) -> Result<()>,
    stretch_start: Progress,
    is_measured: bool,
}

impl<'g> BombGuard<'g> {
    /// `check_size` fails for content that is too large.
    pub fn new(
        world: &'g dyn World,
        compressed: File,
        wrapping: Wrapping,
        check_size: &'g dyn Fn(u64) -> Result<()>,
    ) -> Self {
        Self {
            world,
            compressed,
            wrapping,
            check_size,
            stretch_start: Progress::default(),
            is_measured: false,
        }
    }

    /// Fails if the content is too large, or will be.
    pub fn check(&mut self, now: Progress) -> Result<()> {
        (self.check_size)(now.written)?;
        if self.is_measured || now.written - self.stretch_start.written < STRETCH_BYTES {
            return Ok(());
        }
        let estimate = self.estimate_size(now);
        self.stretch_start = now;
        if (self.check_size)(estimate).is_ok() {
            return Ok(());
        }
        self.is_measured = true;
        (self.check_size)(self.measure_size())
    }

    /// The size of the content, if the rest of the file grows as the latest stretch did.
    fn estimate_size(&self, now: Progress) -> u64 {
        let written = now.written - self.stretch_start.written;
        // The decoder reads ahead, so a stretch may seem to have come from nothing.
        let read = (now.read - self.stretch_start.read).max(1);
        let ratio = written.div_ceil(read).min(measure::LARGEST_DEFLATE_RATIO);
        now.written + self.compressed.bytes.saturating_sub(now.read) * ratio
    }

    /// The size of the content, or a part of it that is too large already.
    fn measure_size(&self) -> u64 {
        let reader = BufReader::new(FileReader::new(self.world, self.compressed));
        // A failed read ends the count. The inflation that goes on afterwards will report it.
        let mut bytes = reader.bytes().map_while(Result::ok);
        let is_too_large = |size| (self.check_size)(size).is_err();
        measure::deflate_size(self.wrapping, &mut bytes, &is_too_large)
    }
}
