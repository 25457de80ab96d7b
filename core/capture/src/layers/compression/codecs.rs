//! Drives the decompression crates, which need `std`.
//!
//! Compressed bytes go in and inflated bytes come out, never many more than the caller's limit.

use std::io::Read;

use afterwire_base::limits;
use afterwire_base::prelude::*;
use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use flate2::{Decompress, FlushDecompress, Status};
use ruzstd::decoding::StreamingDecoder;

use super::{Failure, GZIP_SIGNATURE, MESSAGE_ENDING};

const BROTLI_BUFFER_BYTES: usize = 4096;

/// How far back a deflate stream can refer.
const WINDOW_BYTES: usize = 32 * 1024;

/// Inflates `input` onto `output`, until the data ends or `output` has `limit` bytes. Reaching the
/// limit is no failure. `input` is left at the first byte that the codec did not take.
pub(super) fn inflate(
    coding: &str,
    input: &mut &[u8],
    output: &mut Vec<u8>,
    limit: u64,
) -> Result<(), Failure> {
    let mut output = Output {
        bytes: output,
        limit,
    };
    match coding {
        "gzip" | "x-gzip" => inflate_gzip(input, &mut output),
        // HTTP means zlib by this name, but some servers send the bare stream.
        "deflate" if has_zlib_header(input) => output.fill_from(&mut ZlibDecoder::new(input)),
        "deflate" => output.fill_from(&mut DeflateDecoder::new(input)),
        "br" => {
            let mut decoder = brotli_decompressor::Decompressor::new(input, BROTLI_BUFFER_BYTES);
            output.fill_from(&mut decoder)
        }
        "zstd" => inflate_zstd(input, &mut output),
        _ => Err(Failure::Unsupported),
    }
}

/// A buffer that takes at most `limit` bytes.
struct Output<'o> {
    bytes: &'o mut Vec<u8>,
    limit: u64,
}

impl Output<'_> {
    /// Appends what `decoder` gives, as far as there is room. What came before a failure stays.
    fn fill_from(&mut self, decoder: &mut dyn Read) -> Result<(), Failure> {
        let room = self.limit - self.bytes.len() as u64;
        match decoder.take(room).read_to_end(self.bytes) {
            Ok(_) => Ok(()),
            Err(_) => Err(Failure::Corrupt),
        }
    }

    fn is_full(&self) -> bool {
        self.bytes.len() as u64 >= self.limit
    }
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
        if output.is_full() || !input.starts_with(GZIP_SIGNATURE) {
            return Ok(());
        }
    }
}

/// Inflates one zstd frame after another.
fn inflate_zstd(input: &mut &[u8], output: &mut Output<'_>) -> Result<(), Failure> {
    loop {
        inflate_zstd_frame(input, output)?;
        if output.is_full() || input.is_empty() {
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
    if output.is_full() {
        // The checksum is of the whole frame, which has not been read.
        return Ok(());
    }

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
    /// Inflates the next piece, or returns `None` if it is corrupt. Stops soon after `limit` bytes.
    pub fn inflate(&mut self, mut input: &[u8], limit: usize) -> Option<Vec<u8>> {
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
