//! Finds out how much compressed data would inflate to, without inflating it.
//!
//! A bomb consists of instructions such as "repeat the last byte 258 times". Adding up their
//! lengths takes no memory, and a small part of the time that obeying them does.
//!
//! Nothing is validated here. Counting just ends where the data cannot be followed.

/// No deflate data grows by more: two bits stand for at most 258 bytes.
pub(crate) const LARGEST_DEFLATE_RATIO: u64 = 1032;

/// What is around a deflate stream.
#[derive(Clone, Copy)]
pub(crate) enum Wrapping {
    /// One or more members of RFC 1952.
    Gzip,
    /// RFC 1950.
    Zlib,
    /// Nothing.
    Bare,
}

/// How many bytes the deflate data in `input` inflates to. Counting ends early, after a block, once
/// `is_enough` holds for the count.
pub(crate) fn deflate_size(
    wrapping: Wrapping,
    input: &mut dyn Iterator<Item = u8>,
    is_enough: &dyn Fn(u64) -> bool,
) -> u64 {
    let mut counter = Counter {
        bits: Bits {
            input,
            buffer: 0,
            available: 0,
        },
        is_enough,
        total: 0,
    };
    counter.count_wrapped(wrapping);
    counter.total
}

/// The least that zstd data inflates to: for each frame the size that it states or, if that is more,
/// the sum of those blocks that state theirs (RFC 8878, section 3.1.1).
pub(super) fn least_zstd_size(mut input: &[u8]) -> u64 {
    let mut total = 0u64;
    while let Some(stated) = take_zstd_header(&mut input) {
        let in_blocks = take_zstd_blocks(&mut input);
        total = total.saturating_add(stated.content_bytes.max(in_blocks));
        input = input.get(stated.checksum_bytes..).unwrap_or_default();
    }
    total
}

struct ZstdHeader {
    /// At most the size of the frame's content. 0 if the header does not say.
    content_bytes: u64,
    /// The length of the checksum after the frame's last block.
    checksum_bytes: usize,
}

fn take_zstd_header(input: &mut &[u8]) -> Option<ZstdHeader> {
    *input = input.strip_prefix(super::ZSTD_SIGNATURE)?;
    let descriptor = usize::from(*input.split_off_first()?);
    let has_window_byte = descriptor & 0x20 == 0;
    let has_checksum = descriptor & 0x04 != 0;
    let dictionary_id_bytes = [0, 1, 2, 4][descriptor & 3];
    let size_bytes = [usize::from(!has_window_byte), 2, 4, 8][descriptor >> 6];

    input.split_off(..usize::from(has_window_byte) + dictionary_id_bytes)?;
    Some(ZstdHeader {
        content_bytes: little_endian(input.split_off(..size_bytes)?),
        checksum_bytes: if has_checksum { 4 } else { 0 },
    })
}

/// Takes the blocks of one frame, and adds up those that are stored or are one repeated byte.
fn take_zstd_blocks(input: &mut &[u8]) -> u64 {
    const STORED: u64 = 0;
    const REPEATED: u64 = 1;

    let mut total = 0;
    while let Some(header) = input.split_off(..3).map(little_endian) {
        let is_last = header & 1 == 1;
        let size = header >> 3;
        let (input_bytes, output_bytes) = match (header >> 1) & 3 {
            STORED => (size, size),
            REPEATED => (1, size),
            _ => (size, 0),
        };
        *input = input.get(input_bytes as usize..).unwrap_or_default();
        total += output_bytes;
        if is_last {
            break;
        }
    }
    total
}

fn little_endian(bytes: &[u8]) -> u64 {
    let highest_first = bytes.iter().rev();
    highest_first.fold(0, |number, &byte| number << 8 | u64::from(byte))
}

// The alphabets of deflate (RFC 1951, section 3.2.5).
const END_OF_BLOCK: u32 = 256;
const LITERAL_SYMBOLS: usize = 288;
const DISTANCE_SYMBOLS: usize = 32;
const LONGEST_CODE: usize = 15;

/// The order in which a block gives the lengths of the code for its code lengths.
const CODE_LENGTH_ORDER: [usize; 19] = [
    16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15,
];

/// Follows deflate data. Each method gives `None` to end the counting.
struct Counter<'c> {
    bits: Bits<'c>,
    is_enough: &'c dyn Fn(u64) -> bool,
    total: u64,
}

impl Counter<'_> {
    fn count_wrapped(&mut self, wrapping: Wrapping) -> Option<()> {
        const ZLIB_HEADER_BYTES: u32 = 2;
        const GZIP_TRAILER_BYTES: u32 = 8;
        match wrapping {
            Wrapping::Bare => self.count_stream(),
            Wrapping::Zlib => {
                self.bits.skip_bytes(ZLIB_HEADER_BYTES)?;
                self.count_stream()
            }
            Wrapping::Gzip => loop {
                self.skip_gzip_header()?;
                self.count_stream()?;
                self.bits.skip_bytes(GZIP_TRAILER_BYTES)?;
            },
        }
    }

    fn skip_gzip_header(&mut self) -> Option<()> {
        const SIGNATURE_AND_METHOD: u32 = 0x08_8b1f;
        const HAS_CHECKSUM: u32 = 2;
        const HAS_EXTRA_FIELD: u32 = 4;
        const HAS_NAME: u32 = 8;
        const HAS_COMMENT: u32 = 16;

        if self.bits.take(24)? != SIGNATURE_AND_METHOD {
            return None;
        }
        let flags = self.bits.take(8)?;
        // The time, more flags and the operating system.
        self.bits.skip_bytes(6)?;
        if flags & HAS_EXTRA_FIELD != 0 {
            let length = self.bits.take(16)?;
            self.bits.skip_bytes(length)?;
        }
        for has_text in [HAS_NAME, HAS_COMMENT] {
            if flags & has_text != 0 {
                while self.bits.take(8)? != 0 {}
            }
        }
        if flags & HAS_CHECKSUM != 0 {
            self.bits.skip_bytes(2)?;
        }
        Some(())
    }

    /// Counts the blocks of one stream, up to its last.
    fn count_stream(&mut self) -> Option<()> {
        loop {
            let is_last = self.bits.take(1)? == 1;
            match self.bits.take(2)? {
                0 => self.count_stored_block()?,
                1 => self.count_coded_block(&FIXED_CODES)?,
                2 => {
                    let codes = self.read_codes()?;
                    self.count_coded_block(&codes)?;
                }
                _ => return None,
            }
            if (self.is_enough)(self.total) {
                return None;
            }
            if is_last {
                return Some(());
            }
        }
    }

    fn count_stored_block(&mut self) -> Option<()> {
        self.bits.skip_to_byte();
        let length = self.bits.take(16)?;
        let _complement = self.bits.take(16)?;
        self.bits.skip_bytes(length)?;
        self.total += u64::from(length);
        Some(())
    }

    fn count_coded_block(&mut self, codes: &BlockCodes) -> Option<()> {
        loop {
            let length = match codes.literals.decode(&mut self.bits)? {
                ..END_OF_BLOCK => 1,
                END_OF_BLOCK => return Some(()),
                length_symbol => {
                    let length = self.read_match_length(length_symbol)?;
                    // Where the bytes are copied from does not matter.
                    let distance_symbol = codes.distances.decode(&mut self.bits)?;
                    self.bits.take((distance_symbol / 2).saturating_sub(1))?;
                    length
                }
            };
            self.total += u64::from(length);
        }
    }

    /// The length that a symbol and its extra bits stand for. From the ninth symbol on, each four
    /// have one extra bit more: 265 stands for 11 or 12, and 269 for 19 to 22.
    fn read_match_length(&mut self, symbol: u32) -> Option<u32> {
        const SHORTEST: u32 = 3;
        const LONGEST: u32 = 258;
        match symbol - (END_OF_BLOCK + 1) {
            index @ ..8 => Some(SHORTEST + index),
            index @ 8..28 => {
                let extra_bits = index / 4 - 1;
                let base = SHORTEST + ((4 + index % 4) << extra_bits);
                Some(base + self.bits.take(extra_bits)?)
            }
            28 => Some(LONGEST),
            _ => None,
        }
    }

    /// Reads the codes at the start of a block that brings its own (RFC 1951, section 3.2.7).
    fn read_codes(&mut self) -> Option<BlockCodes> {
        let literal_count = self.bits.take(5)? as usize + 257;
        let distance_count = self.bits.take(5)? as usize + 1;
        let code_length_count = self.bits.take(4)? as usize + 4;
        let mut code_lengths = [0; CODE_LENGTH_ORDER.len()];
        for &symbol in &CODE_LENGTH_ORDER[..code_length_count] {
            code_lengths[symbol] = self.bits.take(3)? as u8;
        }
        let length_code = Code::from_lengths(&code_lengths);

        let mut lengths = [0; LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
        let lengths = &mut lengths[..literal_count + distance_count];
        let mut filled = 0;
        while filled < lengths.len() {
            let (length, repeats) = match length_code.decode(&mut self.bits)? {
                length @ ..16 => (length as u8, 1),
                16 => (*lengths[..filled].last()?, 3 + self.bits.take(2)?),
                17 => (0, 3 + self.bits.take(3)?),
                _ => (0, 11 + self.bits.take(7)?),
            };
            let end = filled + repeats as usize;
            lengths.get_mut(filled..end)?.fill(length);
            filled = end;
        }
        let (literals, distances) = lengths.split_at(literal_count);
        Some(BlockCodes {
            literals: Code::from_lengths(literals),
            distances: Code::from_lengths(distances),
        })
    }
}

/// The two codes of a block.
struct BlockCodes {
    /// For literal bytes, the lengths of matches and the end of the block.
    literals: Code,
    distances: Code,
}

/// The codes of a block that brings none (RFC 1951, section 3.2.6).
static FIXED_CODES: BlockCodes = {
    let mut lengths = [0; LITERAL_SYMBOLS];
    let mut symbol = 0;
    while symbol < LITERAL_SYMBOLS {
        lengths[symbol] = match symbol {
            144..256 => 9,
            256..280 => 7,
            _ => 8,
        };
        symbol += 1;
    }
    BlockCodes {
        literals: Code::from_lengths(&lengths),
        distances: Code::from_lengths(&[5; DISTANCE_SYMBOLS]),
    }
};

/// A canonical Huffman code. It is read a bit at a time, as by zlib's `puff.c`. That suits a bomb,
/// whose codes are one or two bits long.
struct Code {
    /// How many symbols have a code of each length.
    counts: [u16; LONGEST_CODE + 1],
    /// In the order of their codes.
    symbols: [u16; LITERAL_SYMBOLS],
}

impl Code {
    /// `lengths` has the length of each symbol's code, or 0 for a symbol that is not used.
    const fn from_lengths(lengths: &[u8]) -> Self {
        let mut code = Self {
            counts: [0; LONGEST_CODE + 1],
            symbols: [0; LITERAL_SYMBOLS],
        };
        let mut sorted = 0;
        let mut length = 1;
        while length <= LONGEST_CODE {
            let mut symbol = 0;
            while symbol < lengths.len() {
                if lengths[symbol] as usize == length {
                    code.counts[length] += 1;
                    code.symbols[sorted] = symbol as u16;
                    sorted += 1;
                }
                symbol += 1;
            }
            length += 1;
        }
        code
    }

    #[inline]
    fn decode(&self, bits: &mut Bits<'_>) -> Option<u32> {
        // Codes of one length are consecutive numbers, and `rank` is the place among those.
        let mut rank = 0;
        let mut shorter_codes = 0;
        for &count in &self.counts[1..] {
            let count = usize::from(count);
            rank = rank << 1 | bits.take(1)? as usize;
            if rank < count {
                return Some(self.symbols[shorter_codes + rank].into());
            }
            rank -= count;
            shorter_codes += count;
        }
        None
    }
}

/// Reads bytes as bits, from the lowest of each.
struct Bits<'i> {
    input: &'i mut dyn Iterator<Item = u8>,
    buffer: u32,
    /// How many bits are in `buffer`. Between two reads, fewer than 8 are.
    available: u32,
}

impl Bits<'_> {
    /// The next `count` bits, which may be up to 24, as a number.
    #[inline]
    fn take(&mut self, count: u32) -> Option<u32> {
        while self.available < count {
            self.buffer |= u32::from(self.input.next()?) << self.available;
            self.available += 8;
        }
        let number = self.buffer & ((1 << count) - 1);
        self.buffer >>= count;
        self.available -= count;
        Some(number)
    }

    /// Drops what is left of the current byte.
    fn skip_to_byte(&mut self) {
        self.buffer = 0;
        self.available = 0;
    }

    /// Drops what is left of the current byte, and `count` more.
    fn skip_bytes(&mut self, count: u32) -> Option<()> {
        self.skip_to_byte();
        for _ in 0..count {
            self.input.next()?;
        }
        Some(())
    }
}
