//! What takes the place of a file in a browser: an input, an output or scratch space.
//!
//! Bytes are appended, and read back from any offset. They are handed to JavaScript a block at a
//! time, so the module's memory never has to hold a whole large file.

use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, FileReaderSync};

use crate::bytes::Bytes;

/// How many written bytes are handed over at once, and the most that is read ahead. It is large
/// because a read from a blob or a server costs milliseconds, however short it is.
const BLOCK_BYTES: u64 = 16 << 20;

/// Pieces that JavaScript holds, one after another, and what has been written since the last.
#[derive(Default)]
pub struct Store {
    pieces: Vec<Piece>,
    /// The length of all the pieces together.
    stored_bytes: u64,
    /// Written bytes that are still in the module's memory.
    pending: Vec<u8>,
    /// What was fetched last, for the reads that follow.
    cached_block: Option<Block>,
}

/// A part of a store.
struct Piece {
    /// Its offset in the store.
    start: u64,
    bytes: Bytes,
}

/// A part of one piece that has been fetched, and so is cheap to read.
#[derive(Clone)]
struct Block {
    /// Its offset in the store.
    start: u64,
    /// A clone is another reference to the same bytes.
    array: Uint8Array,
}

impl Store {
    /// A store whose content is `bytes`.
    pub fn from_bytes(bytes: Bytes) -> Self {
        Self {
            stored_bytes: bytes.len(),
            pieces: vec![Piece { start: 0, bytes }],
            ..Self::default()
        }
    }

    /// How many bytes it has in all.
    pub fn len(&self) -> u64 {
        self.stored_bytes + self.pending.len() as u64
    }

    /// Appends `bytes`.
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), JsValue> {
        self.pending.extend_from_slice(bytes);
        if self.pending.len() as u64 >= BLOCK_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// Moves the pending bytes out of the module's memory, as a new piece.
    fn flush(&mut self) -> Result<(), JsValue> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let array = Uint8Array::from(std::mem::take(&mut self.pending).as_slice());
        // A blob is better, since a browser moves large ones to disk. But only a worker, which has
        // `FileReaderSync`, can read one back.
        let bytes = match FileReaderSync::new() {
            Ok(_) => Bytes::Blob(Blob::new_with_u8_array_sequence(&Array::of1(&array))?),
            Err(_) => Bytes::Array(array),
        };
        let start = self.stored_bytes;
        self.stored_bytes += bytes.len();
        self.pieces.push(Piece { start, bytes });
        Ok(())
    }

    /// Reads `length` bytes from `offset` on, or fewer where the store ends.
    pub fn read(&mut self, offset: u64, length: u32) -> Result<Vec<u8>, JsValue> {
        self.flush()?;
        let end = offset.saturating_add(length.into()).min(self.stored_bytes);
        let mut bytes = vec![0; end.saturating_sub(offset) as usize];
        // There is one turn for each piece that the range touches.
        let mut part_start = offset;
        while part_start < end {
            let block = self.block_covering(part_start, end)?;
            let part_end = end.min(block.start + u64::from(block.array.length()));
            let source = block.array.subarray(
                (part_start - block.start) as u32,
                (part_end - block.start) as u32,
            );
            let destination = (part_start - offset) as usize..(part_end - offset) as usize;
            source.copy_to(&mut bytes[destination]);
            part_start = part_end;
        }
        Ok(bytes)
    }

    /// A block with the bytes from `start` up to `end`, or up to the end of the piece at `start`.
    ///
    /// While a reader moves forward, each block is twice as long as the last, up to [`BLOCK_BYTES`].
    /// After a jump only what is asked for is fetched.
    fn block_covering(&mut self, start: u64, end: u64) -> Result<Block, JsValue> {
        let next_piece_index = self.pieces.partition_point(|piece| piece.start <= start);
        let piece = &self.pieces[next_piece_index - 1];
        let piece_end = piece.start + piece.bytes.len();

        let mut read_ahead = 0;
        if let Some(cached) = &self.cached_block
            && cached.start <= start
        {
            let cached_length = u64::from(cached.array.length());
            if end.min(piece_end) <= cached.start + cached_length {
                return Ok(cached.clone());
            }
            let doubled_length = 2 * cached_length;
            let is_moving_forward = start <= cached.start + doubled_length;
            if is_moving_forward {
                read_ahead = doubled_length.min(BLOCK_BYTES);
            }
        }

        let block_end = end.max(start + read_ahead).min(piece_end);
        let array = piece
            .bytes
            .slice(start - piece.start, block_end - piece.start)?;
        Ok(self.cached_block.insert(Block { start, array }).clone())
    }

    /// The whole content as one `Blob`.
    pub fn into_blob(mut self) -> Result<Blob, JsValue> {
        self.flush()?;
        let pieces = self.pieces.iter();
        let parts: Array = pieces.map(|piece| piece.bytes.as_js()).collect();
        Blob::new_with_u8_array_sequence(&parts)
    }

    /// The whole content as one `Uint8Array`. Fails for 4 GiB or more.
    pub fn into_array(mut self) -> Result<Uint8Array, JsValue> {
        if self.pieces.is_empty() {
            return Ok(Uint8Array::from(self.pending.as_slice()));
        }
        self.flush()?;
        let length = u32::try_from(self.stored_bytes).map_err(|_| "the result is too large")?;
        let whole = Uint8Array::new_with_length(length);
        for piece in &self.pieces {
            let content = piece.bytes.slice(0, piece.bytes.len())?;
            whole.set(&content.into(), piece.start as u32);
        }
        Ok(whole)
    }
}
