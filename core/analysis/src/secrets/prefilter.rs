//! A Bloom filter that rules out nearly every offset of a text as the start of a known secret.
//!
//! The first eight bytes of each secret, its *anchor*, go in. The filter may say yes where no secret starts, and never
//! says no where one does.

use afterwire_base::prelude::*;

/// The length of an anchor. Shorter secrets are not in the filter.
pub(super) const ANCHOR_BYTES: usize = 8;

/// A text is probed at every fourth offset. Wherever an anchor starts, one probe falls on one of its first four bytes.
pub(super) const STRIDE: usize = 4;

/// A probe reads five bytes, which from any of an anchor's first four are still inside it.
const PROBE_MASK: u64 = (1 << 40) - 1;

const FEWEST_WORDS: usize = 512;

/// The filter. Each key sets two bits of one word, so a look-up reads memory once.
#[derive(Default)]
pub(super) struct Prefilter {
    /// A power of two of them.
    words: Vec<u64>,
}

impl Prefilter {
    /// An empty filter with room for that many secrets.
    pub fn with_capacity(secrets: usize) -> Self {
        let word_count = secrets.next_power_of_two().max(FEWEST_WORDS);
        Self {
            words: vec![0; word_count],
        }
    }

    /// Adds the anchor of `secret`, and the four stretches of it that a probe can read.
    pub fn insert(&mut self, secret: &[u8]) {
        let Some(anchor) = eight_bytes_at(secret, 0) else {
            return;
        };
        for skipped_bytes in 0..STRIDE {
            self.insert_key((anchor >> (8 * skipped_bytes)) & PROBE_MASK);
        }
        self.insert_key(anchor);
    }

    /// Whether a secret may start at `probe` or in the three bytes before it.
    #[inline(always)]
    pub fn may_start_near(&self, text: &[u8], probe: usize) -> bool {
        match eight_bytes_at(text, probe) {
            Some(bytes) => self.may_contain(bytes & PROBE_MASK),
            // Too near the end to read, but an anchor that starts earlier may still fit.
            None => true,
        }
    }

    /// Whether a secret may start at `start`.
    #[inline(always)]
    pub fn may_start_at(&self, text: &[u8], start: usize) -> bool {
        eight_bytes_at(text, start).is_some_and(|anchor| self.may_contain(anchor))
    }

    fn insert_key(&mut self, key: u64) {
        let (index, bits) = self.locate(key);
        self.words[index] |= bits;
    }

    #[inline(always)]
    fn may_contain(&self, key: u64) -> bool {
        let (index, bits) = self.locate(key);
        self.words[index] & bits == bits
    }

    /// The index of the word for `key`, and its two bits in that word.
    #[inline(always)]
    fn locate(&self, key: u64) -> (usize, u64) {
        /// 2^64 divided by the golden ratio. It mixes a key best into the high bits of the product.
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

        let hash = key.wrapping_mul(MULTIPLIER);
        let index = (hash >> 28) as usize & (self.words.len() - 1);
        let first_bit = hash >> 58;
        let second_bit = (hash >> 52) & 63;
        (index, (1 << first_bit) | (1 << second_bit))
    }
}

/// The eight bytes at `start` as a number, with the first one lowest. `None` if there are fewer.
#[inline(always)]
fn eight_bytes_at(text: &[u8], start: usize) -> Option<u64> {
    let bytes = text.get(start..)?.first_chunk()?;
    Some(u64::from_le_bytes(*bytes))
}
