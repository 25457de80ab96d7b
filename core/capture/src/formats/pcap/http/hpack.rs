//! Decodes the fields that one side of HTTP/2 sends (RFC 7541), also after some have been lost.
//!
//! Each list may add to a table, and later lists refer to its entries by how recent they are. After a
//! loss, the entries that were added since are still right, and all older ones may have moved.
//!
//! Invariant: a field that refers to such an older entry is left out, and never guessed.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use compcol::hpack::{HeaderField, HpackDecoder};

use crate::formats::pcap::trouble::Unread;

/// The largest table that a peer may ask for.
pub(super) const TABLE_BYTES: usize = 256 * 1024;

/// The instructions that limit the table to 4,096 bytes, which is how it starts, and to 128 KiB.
const INITIAL_SIZE: &[u8] = &[0x3f, 0xe1, 0x1f];
const SIZE_AFTER_LOSS: &[u8] = &[0x3f, 0xe1, 0xff, 0x07];

/// No real field has this name.
const UNKNOWN_NAME: &[u8] = b"\0";

/// The instruction that adds an entry of that name, with no value.
const ADD_UNKNOWN: &[u8] = &[0x40, 1, 0, 0];

/// The most entries that fit the table of 64 KiB which browsers ask for.
const UNKNOWN_ENTRIES: usize = 2048;

/// About how much memory an entry takes for each byte of the instruction that added it.
pub(super) const TABLE_BYTES_PER_BYTE: usize = 4;

pub(super) struct Hpack {
    decoder: HpackDecoder,
    /// Why the older entries are unknown, if they are.
    loss: Option<Unread>,
    /// How many bytes it has decoded.
    decoded_bytes: usize,
}

impl Default for Hpack {
    fn default() -> Self {
        Self::prepared_with(INITIAL_SIZE, None)
    }
}

impl Hpack {
    pub fn after_loss(cause: Unread) -> Self {
        let instructions = [SIZE_AFTER_LOSS, &ADD_UNKNOWN.repeat(UNKNOWN_ENTRIES)].concat();
        Self::prepared_with(&instructions, Some(cause))
    }

    fn prepared_with(instructions: &[u8], loss: Option<Unread>) -> Self {
        let mut decoder = HpackDecoder::with_limits(TABLE_BYTES, limits::HEAD_BYTES);
        decoder
            .decode(instructions)
            .expect("our own instructions are within the limits");
        Self {
            decoder,
            loss,
            decoded_bytes: instructions.len(),
        }
    }

    /// The fields of a list, and why some are left out, if some are. `None` if it is malformed.
    pub fn decode(&mut self, list: &[u8]) -> Option<(Vec<HeaderField>, Option<Unread>)> {
        self.decoded_bytes = self.decoded_bytes.saturating_add(list.len());
        let mut fields = self.decoder.decode(list).ok()?;
        let count = fields.len();
        fields.retain(|field| field.name != UNKNOWN_NAME);
        let loss = self.loss.filter(|_| fields.len() < count);
        Some((fields, loss))
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        self.decoded_bytes
            .saturating_mul(TABLE_BYTES_PER_BYTE)
            .min(TABLE_BYTES)
    }
}
