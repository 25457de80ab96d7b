//! Drives the decompression crates, which need `std`.
//!
//! Compressed bytes go in and inflated bytes come out, never many more than the caller's limit.

use alloc::alloc::{Layout, handle_alloc_error};
use std::io::{ErrorKind, Read};

use afterwire_base::limits;
use afterwire_base::prelude::*;
use brotli_decompressor::Decompressor;
use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use flate2::{Decompress, FlushDecompress, Status};
use ruzstd::decoding::StreamingDecoder;

use super::measure::{self, Wrapping};
use super::{Failure, GZIP_SIGNATURE, MESSAGE_ENDING};

const BROTLI_BUFFER_BYTES: usize = 4096;

/// How far back a deflate stream can refer.
const WINDOW_BYTES: usize = 32 * 1024;

/// Output is kept beyond this only once all of it is known to fit the limit. Few bodies are larger,
/// so few pay for finding that out.
const UNMEASURED_BYTES: u64 = 4 << 20;

/// Inflates `input` onto `output`, unless that gives more than `limit` bytes. What came before a
/// failure stays. `input` is left at the first byte that the codec did not take.
pub(super) fn inflate(
    coding: &str,
    input: &mut &[u8],
    output: &mut Vec<u8>,
    limit: u64,
) -> Result<(), Failure> {
    let whole_input = *input;
    let codec = Codec::new(coding, whole_input)?;
    let mut output = Output {
        bytes: output,
        room: limit.min(UNMEASURED_BYTES),
        limit,
        total: 0,
        unmeasured: Some((codec, whole_input)),
    };
    let result = codec.inflate(input, &mut output);
    let was_only_counted = output.total > output.bytes.len() as u64;
    if !was_only_counted || matches!(result, Err(Failure::TooLarge)) {
        return result;
    }

    // It fits, so this time all of it is kept.
    *input = whole_input;
    output.bytes.clear();
    output.room = limit;
    output.total = 0;
    codec.inflate(input, &mut output)
}

#[derive(Clone, Copy)]
enum Codec {
    Deflate(Wrapping),
    Brotli,
    Zstd,
}

impl Codec {
    /// The codec for `input`, which is in the coding of that name.
    fn new(coding: &str, input: &[u8]) -> Result<Self, Failure> {
        match coding {
            "gzip" | "x-gzip" => Ok(Self::Deflate(Wrapping::Gzip)),
            // HTTP means zlib by this name, but some servers send the bare stream.
            "deflate" if has_zlib_header(input) => Ok(Self::Deflate(Wrapping::Zlib)),
            "deflate" => Ok(Self::Deflate(Wrapping::Bare)),
            "br" if has_oversized_brotli_window(input) => Err(Failure::Corrupt),
            "br" => Ok(Self::Brotli),
            "zstd" => Ok(Self::Zstd),
            _ => Err(Failure::Unsupported),
        }
    }

    fn inflate(self, input: &mut &[u8], output: &mut Output<'_>) -> Result<(), Failure> {
        match self {
            Self::Deflate(Wrapping::Gzip) => inflate_gzip(input, output),
            Self::Deflate(Wrapping::Zlib) => output.fill_from(&mut ZlibDecoder::new(input)),
            Self::Deflate(Wrapping::Bare) => inflate_bare_deflate(input, output),
            Self::Brotli => inflate_brotli(input, output),
            Self::Zstd => inflate_zstd(input, output),
        }
    }

    /// Whether `input` inflates to at most `limit` bytes. `None` if only inflating it can tell.
    fn fits(self, input: &[u8], limit: u64) -> Option<bool> {
        match self {
            Self::Deflate(wrapping) => Some(deflate_fits(wrapping, input, limit)),
            Self::Zstd if measure::least_zstd_size(input) > limit => Some(false),
            Self::Zstd | Self::Brotli => None,
        }
    }
}

fn deflate_fits(wrapping: Wrapping, input: &[u8], limit: u64) -> bool {
    let is_too_large = |size| size > limit;
    let size = measure::deflate_size(wrapping, &mut input.iter().copied(), &is_too_large);
    !is_too_large(size)
}

/// Keeps inflated bytes while it has room, and only counts those that follow.
struct Output<'o> {
    bytes: &'o mut Vec<u8>,
    /// How many bytes are kept.
    room: u64,
    limit: u64,
    /// How many bytes have come, kept or not.
    total: u64,
    /// The codec and all its input, until they have been asked whether the output will fit.
    unmeasured: Option<(Codec, &'o [u8])>,
}

impl Output<'_> {
    /// Takes all that `decoder` gives, unless that passes the limit.
    fn fill_from(&mut self, decoder: &mut dyn Read) -> Result<(), Failure> {
        self.keep_from(decoder)?;
        if self.total < self.room {
            return Ok(());
        }

        if self.room < self.limit
            && let Some((codec, input)) = self.unmeasured.take()
        {
            match codec.fits(input, self.limit) {
                Some(false) => return Err(Failure::TooLarge),
                Some(true) => {
                    self.room = self.limit;
                    self.keep_from(decoder)?;
                }
                None => {}
            }
        }
        self.count_from(decoder)
    }

    /// Appends what `decoder` gives, as far as there is room.
    fn keep_from(&mut self, decoder: &mut dyn Read) -> Result<(), Failure> {
        let kept_before = self.bytes.len();
        let room_left = self.room.saturating_sub(self.total);
        let result = decoder.take(room_left).read_to_end(self.bytes);
        self.total += (self.bytes.len() - kept_before) as u64;
        match result {
            Ok(_) => Ok(()),
            // The data is not at fault. This ends as any failed allocation does, naming the limit.
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                handle_alloc_error(Layout::for_value(&self.bytes[..]))
            }
            Err(_) => Err(Failure::Corrupt),
        }
    }

    /// Reads `decoder` to its end or past the limit, and keeps nothing.
    fn count_from(&mut self, decoder: &mut dyn Read) -> Result<(), Failure> {
        let mut buffer = [0; 16 * 1024];
        while self.total <= self.limit {
            match decoder.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(count) => self.total += count as u64,
                Err(_) => return Err(Failure::Corrupt),
            }
        }
        Err(Failure::TooLarge)
    }
}

/// Whether brotli data asks for a window that is larger than any output may be. An extension that
/// HTTP does not allow can ask for 1 GiB, which the decoder would fill before it gives a byte.
fn has_oversized_brotli_window(bytes: &[u8]) -> bool {
    const LARGE_WINDOW_MARK: u8 = 0x11;
    let &[LARGE_WINDOW_MARK, second_byte, ..] = bytes else {
        return false;
    };
    let window_bits = second_byte & 0x3f;
    u32::from(window_bits) > limits::INFLATED_BYTES.ilog2()
}

/// Whether `bytes` start with the two bytes of RFC 1950: the deflate method, and check bits that
/// make the pair a multiple of 31.
fn has_zlib_header(bytes: &[u8]) -> bool {
    const METHOD_MASK: u8 = 0x0f;
    const DEFLATE_METHOD: u8 = 8;
    let &[method, flags, ..] = bytes else {
        return false;
    };
    method & METHOD_MASK == DEFLATE_METHOD && u16::from_be_bytes([method, flags]).is_multiple_of(31)
}

/// Inflates one gzip member after another. Anything else after a member is ignored, as it is by
/// browsers.
fn inflate_gzip(input: &mut &[u8], output: &mut Output<'_>) -> Result<(), Failure> {
    loop {
        output.fill_from(&mut GzDecoder::new(&mut *input))?;
        if !input.starts_with(GZIP_SIGNATURE) {
            return Ok(());
        }
    }
}

/// Bare deflate has no signature, so other data may start as an empty stream does. Then more follows.
fn inflate_bare_deflate(input: &mut &[u8], output: &mut Output<'_>) -> Result<(), Failure> {
    output.fill_from(&mut DeflateDecoder::new(&mut *input))?;
    if output.total == 0 && !input.is_empty() {
        return Err(Failure::Corrupt);
    }
    Ok(())
}

/// Nor has brotli a signature. The first byte of the text `7 items` is a whole empty stream.
fn inflate_brotli(input: &mut &[u8], output: &mut Output<'_>) -> Result<(), Failure> {
    let mut decoder = Decompressor::new(input, BROTLI_BUFFER_BYTES);
    output.fill_from(&mut decoder)?;
    // A read past the end fails if the decoder has input left.
    if output.total == 0 && decoder.read(&mut [0]).is_err() {
        return Err(Failure::Corrupt);
    }
    Ok(())
}

/// Inflates one zstd frame after another.
fn inflate_zstd(input: &mut &[u8], output: &mut Output<'_>) -> Result<(), Failure> {
    loop {
        inflate_zstd_frame(input, output)?;
        if input.is_empty() {
            return Ok(());
        }
    }
}

/// Takes one frame off `input`, and checks its checksum if it has one.
fn inflate_zstd_frame(input: &mut &[u8], output: &mut Output<'_>) -> Result<(), Failure> {
    // A skippable frame has one of 16 magic numbers, a length, and that many bytes of no data.
    if let [0x50..=0x5f, 0x2a, 0x4d, 0x18, after_magic @ ..] = *input
        && let Some((length, content)) = after_magic.split_first_chunk()
    {
        let length = u32::from_le_bytes(*length) as usize;
        *input = content.get(length..).ok_or(Failure::Corrupt)?;
        return Ok(());
    }

    let largest_window = limits::INFLATED_BYTES as u64;
    let mut decoder = StreamingDecoder::new_with_max_window_size(input, largest_window)
        .map_err(|_| Failure::Corrupt)?;
    output.fill_from(&mut decoder)?;

    let frame = decoder.into_frame_decoder();
    match frame.get_checksum_from_data() {
        Some(stated) if Some(stated) != frame.get_calculated_checksum() => Err(Failure::Corrupt),
        _ => Ok(()),
    }
}

/// A bare deflate stream that arrives in pieces, one for each WebSocket message.
#[derive(Default)]
pub(super) struct DeflateStream {
    /// Made on first use, since most WebSockets are not compressed.
    decoder: Option<Decompress>,
    /// The end of the output so far: all of it, or at least [`WINDOW_BYTES`].
    window: Vec<u8>,
}

impl DeflateStream {
    /// Inflates the next piece, unless it is corrupt or gives more than `limit` bytes.
    pub fn inflate(&mut self, input: &[u8], limit: usize) -> Result<Vec<u8>, Failure> {
        let may_be_too_large = input.len() as u64 * measure::LARGEST_DEFLATE_RATIO > limit as u64;
        if may_be_too_large && !deflate_fits(Wrapping::Bare, input, limit as u64) {
            return Err(Failure::TooLarge);
        }
        match self.inflate_to_limit(input, limit) {
            None => Err(Failure::Corrupt),
            Some(output) if output.len() > limit => Err(Failure::TooLarge),
            Some(output) => Ok(output),
        }
    }

    /// Gives `None` if the piece is corrupt. Stops soon after `limit` bytes.
    fn inflate_to_limit(&mut self, mut input: &[u8], limit: usize) -> Option<Vec<u8>> {
        const MINIMUM_ROOM: usize = 256;
        let decoder = self.decoder.get_or_insert_with(|| {
            let has_zlib_header = false;
            Decompress::new(has_zlib_header)
        });
        let mut output = Vec::new();

        // If the buffer has filled up, the decoder may hold more output even with no input left.
        while output.len() <= limit && (!input.is_empty() || output.len() == output.capacity()) {
            output.reserve(MINIMUM_ROOM);
            let read_before = decoder.total_in();
            let written_before = output.len();
            let status = decoder
                .decompress_vec(input, &mut output, FlushDecompress::Sync)
                .ok()?;
            let newly_read = (decoder.total_in() - read_before) as usize;
            let newly_written = &output[written_before..];
            if newly_read == 0 && newly_written.is_empty() {
                break;
            }
            input = &input[newly_read..];
            extend_window(&mut self.window, newly_written);

            // A final block ends the deflate stream, but what follows may still refer back into it.
            if status == Status::StreamEnd {
                decoder.reset(false);
                decoder.set_dictionary(&self.window).ok()?;
                // Some senders put no empty block after a final one, so the ending has none to end.
                if input == MESSAGE_ENDING {
                    input = &[];
                }
            }
        }
        Some(output)
    }
}

/// Appends to the window. It is trimmed only at twice its size, so that bytes are seldom moved.
fn extend_window(window: &mut Vec<u8>, bytes: &[u8]) {
    window.extend_from_slice(bytes);
    if window.len() > 2 * WINDOW_BYTES {
        window.drain(..window.len() - WINDOW_BYTES);
    }
}
