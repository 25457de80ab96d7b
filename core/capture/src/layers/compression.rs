//! gzip, deflate, brotli and zstd, within a limit.

use afterwire_base::prelude::*;

use super::{Partial, Problem};

const GZIP: &[u8] = b"\x1f\x8b";
const TOO_LARGE: &str = "inflation stopped at its limit of 32 MiB";

/// Inflates `bytes`, which are in the coding of that lower-case name, to at most `limit` bytes.
pub(crate) fn inflate(coding: &str, bytes: &[u8], limit: usize) -> Partial {
    let (mut input, mut output) = (bytes, Vec::new());
    let is_sound = codecs::run(coding, &mut input, &mut output, limit as u64 + 1);
    let offset = bytes.len() - input.len();
    let problem = match is_sound {
        None => Some(Problem::new("a coding that is not supported", 0)),
        Some(_) if output.len() > limit => Some(Problem::new(TOO_LARGE, offset)),
        Some(false) => Some(Problem::new(
            format!("the {coding} data is corrupt or cut short"),
            offset,
        )),
        Some(true) => None,
    };
    Partial {
        bytes: output,
        problem,
    }
}

/// Whether `bytes` are plainly in that coding: they have its signature or, where it has none, inflate.
pub fn is_in(coding: &str, bytes: &[u8]) -> bool {
    match coding {
        "gzip" | "x-gzip" => bytes.starts_with(GZIP),
        "zstd" => bytes.starts_with(b"\x28\xb5\x2f\xfd"),
        _ => {
            let Partial { bytes, problem } = inflate(coding, bytes, 64 * 1024);
            !bytes.is_empty() && problem.as_ref().is_none_or(is_too_large)
        }
    }
}

/// Whether the data may be sound, with more in it than was seen.
pub(crate) fn is_too_large(problem: &Problem) -> bool {
    problem.reason == TOO_LARGE
}

/// The deflate stream that one direction of a WebSocket shares between its messages.
#[derive(Default)]
pub struct Context(codecs::Stream);

impl Context {
    pub fn inflate(&mut self, message: &[u8], limit: usize) -> Result<Vec<u8>, &'static str> {
        // The sender leaves this ending off.
        let inflated = self.0.run(&[message, b"\0\0\xff\xff"].concat(), limit);
        Some(inflated.ok_or("a deflated message is corrupt")?)
            .filter(|bytes| bytes.len() <= limit)
            .ok_or(TOO_LARGE)
    }
}

#[cfg(feature = "std")]
mod codecs {
    use std::io::Read;

    use afterwire_base::prelude::*;
    use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
    use flate2::{Decompress, FlushDecompress, Status};
    use ruzstd::decoding::StreamingDecoder;

    /// Whether the data was sound, or `None` for an unknown coding.
    pub fn run(coding: &str, input: &mut &[u8], output: &mut Vec<u8>, limit: u64) -> Option<bool> {
        let mut drain = |decoder: &mut dyn Read| {
            decoder
                .take(limit - output.len() as u64)
                .read_to_end(output)
                .map(|_| (output.len() as u64) < limit)
                .ok()
        };
        let has_zlib_header = matches!(**input, [method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31));
        let drained = match coding {
            // Browsers ignore what follows the last member, and so servers get away with sending it.
            "gzip" | "x-gzip" => loop {
                match drain(&mut GzDecoder::new(&mut *input)) {
                    Some(true) if input.starts_with(super::GZIP) => {}
                    last => break last,
                }
            },
            // HTTP means zlib by this. Some servers send the bare stream.
            "deflate" if has_zlib_header => drain(&mut ZlibDecoder::new(input)),
            "deflate" => drain(&mut DeflateDecoder::new(input)),
            "br" => drain(&mut brotli_decompressor::Decompressor::new(input, 4096)),
            "zstd" => loop {
                match zstd_frame(input, &mut drain) {
                    Some(true) if !input.is_empty() => {}
                    last => break last,
                }
            },
            _ => return None,
        };
        Some(drained.is_some())
    }

    fn zstd_frame(
        input: &mut &[u8],
        drain: &mut dyn FnMut(&mut dyn Read) -> Option<bool>,
    ) -> Option<bool> {
        if let [0x50..=0x5f, 0x2a, 0x4d, 0x18, a, b, c, d, skippable @ ..] = *input {
            *input = skippable.get(u32::from_le_bytes([*a, *b, *c, *d]) as usize..)?;
            return Some(true);
        }
        let mut frame = StreamingDecoder::new_with_max_window_size(
            input,
            afterwire_base::limits::INFLATED_BYTES as u64,
        )
        .ok()?;
        let has_room = drain(&mut frame)?;
        let frame = frame.into_frame_decoder();
        let is_intact = frame
            .get_checksum_from_data()
            .is_none_or(|stated| Some(stated) == frame.get_calculated_checksum());
        (is_intact || !has_room).then_some(has_room)
    }

    const WINDOW_BYTES: usize = 32 * 1024;

    /// With the latest of its output.
    #[derive(Default)]
    pub struct Stream(Option<Decompress>, Vec<u8>);

    impl Stream {
        /// Stops soon after `limit`.
        pub fn run(&mut self, mut input: &[u8], limit: usize) -> Option<Vec<u8>> {
            let Self(stream, window) = self;
            let (stream, mut output) = (
                stream.get_or_insert_with(|| Decompress::new(false)),
                Vec::new(),
            );
            while output.len() <= limit && (!input.is_empty() || output.len() == output.capacity())
            {
                output.reserve(256);
                let before = (stream.total_in(), output.len());
                let status = stream
                    .decompress_vec(input, &mut output, FlushDecompress::Sync)
                    .ok()?;
                if (stream.total_in(), output.len()) == before {
                    break;
                }
                input = &input[(stream.total_in() - before.0) as usize..];
                window.extend_from_slice(&output[before.1..]);
                if window.len() > 2 * WINDOW_BYTES {
                    window.drain(..window.len() - WINDOW_BYTES);
                }
                // A final block ends no context: what follows may still refer to the window.
                if status == Status::StreamEnd {
                    stream.reset(false);
                    stream.set_dictionary(window).ok()?;
                    // Some senders leave out the empty block that must end a message.
                    input = if input == [0, 0, 0xff, 0xff] {
                        &[]
                    } else {
                        input
                    };
                }
            }
            Some(output)
        }
    }
}

#[cfg(not(feature = "std"))]
mod codecs {
    use afterwire_base::prelude::*;

    pub fn run(_: &str, _: &mut &[u8], _: &mut Vec<u8>, _: u64) -> Option<bool> {
        None
    }

    #[derive(Default)]
    pub struct Stream;

    impl Stream {
        pub fn run(&mut self, _: &[u8], _: usize) -> Option<Vec<u8>> {
            None
        }
    }
}
