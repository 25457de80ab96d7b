//! Recognizes each wrapper by its first bytes, and spools what is inside.
//!
//! Wrappers come off in one order, each at most once: gzip or zlib, then ZIP, then UTF-16, then a
//! JSONP call. Content that is too large is refused before more than its start has been written.

use core::cell::Cell;
use std::io::{self, BufReader, Read};

use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, File, Push, Sink, World};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytes;
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};

use super::archive::Archive;
use super::bomb::{BombGuard, Progress};
use super::file_reader::{FileReader, world_error};
use super::{Checks, Members, Unwrapped, jsonp};
use crate::layers::compression::measure::Wrapping;
use crate::scanning::losses::TRY_LENIENT;

/// Enough of a file's start to recognize any wrapper.
const MAGIC_BYTES: u32 = 4;
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const EMPTY_ZIP_MAGIC: &[u8] = b"PK\x05\x06";

const COPY_BUFFER_BYTES: usize = 64 * 1024;

/// Content whose first chunk is longer than this, and is one byte repeated, is no capture.
const LONGEST_PLAUSIBLE_RUN: usize = 4096;

/// Takes every wrapper off `file`. A file without one comes back as it is.
pub(crate) fn unwrap<'w>(
    world: &'w dyn World,
    file: File,
    checks: &Checks<'_>,
) -> Result<Unwrapped<'w>> {
    let mut content = Unwrapped::as_stored(file);
    if let Some(wrapping) = compression_of(&read_magic(world, content.file)?) {
        inflate(world, wrapping, &mut content, checks)?;
    }
    if is_zip(&read_magic(world, content.file)?) {
        unzip(world, &mut content, checks)?;
    }
    if is_utf16(&read_magic(world, content.file)?) {
        decode_utf16(world, &mut content, checks)?;
    }
    jsonp::unwrap(world, &mut content)?;
    Ok(content)
}

fn read_magic(world: &dyn World, file: File) -> Result<Vec<u8>> {
    world.read(file.handle, 0, MAGIC_BYTES)
}

fn compression_of(magic: &[u8]) -> Option<Wrapping> {
    match magic {
        [0x1f, 0x8b, ..] => Some(Wrapping::Gzip),
        // The usual window, at each of the four levels. mitmproxy's `.zhar` is like this.
        [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => Some(Wrapping::Zlib),
        _ => None,
    }
}

fn is_zip(magic: &[u8]) -> bool {
    magic == ZIP_MAGIC || magic == EMPTY_ZIP_MAGIC
}

/// Whether `magic` starts with the byte order mark of UTF-16, in either order.
fn is_utf16(magic: &[u8]) -> bool {
    Encoding::for_bom(magic).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// Replaces the content with its inflated form. Of damaged data, the part before the damage is kept.
fn inflate(
    world: &dyn World,
    wrapping: Wrapping,
    content: &mut Unwrapped<'_>,
    checks: &Checks<'_>,
) -> Result<()> {
    let compressed = content.file;
    let position = Cell::new(0);
    let input = BufReader::new(Tracked {
        reader: FileReader::new(world, compressed),
        position: &position,
    });
    let (name, decoder): (_, Box<dyn Read>) = match wrapping {
        Wrapping::Gzip => ("gzip", Box::new(MultiGzDecoder::new(input))),
        Wrapping::Zlib | Wrapping::Bare => ("zlib", Box::new(ZlibDecoder::new(input))),
    };
    let mut guard = BombGuard::new(world, compressed, wrapping, checks.check_size);
    let inflated = spool(world, decoder, checks, &mut |written| {
        let read = position.get();
        guard.check(Progress { read, written })
    })?;

    content.damage = match inflated.failure {
        None => None,
        Some(io::ErrorKind::UnexpectedEof) => Some(Error::truncated("", compressed.bytes)),
        Some(_) => {
            // The decoder reads ahead, so the message goes on: "before or at byte N".
            let reason = format!("the {name} data is corrupt, before or");
            Some(Error::malformed("", position.get(), reason, TRY_LENIENT))
        }
    };
    content.file = inflated.file;
    content.inflated_bytes = inflated.file.bytes;
    let limitation =
        format!("The file is {name}-compressed. Byte offsets count the inflated bytes.");
    content.limitations.push(limitation);
    Ok(())
}

/// A reader whose position can be seen while a decoder owns it.
struct Tracked<'t> {
    reader: FileReader<'t>,
    position: &'t Cell<u64>,
}

impl Read for Tracked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.position.set(self.reader.position());
        Ok(count)
    }
}

/// Opens the content as an archive. Unless its members are the records, the one HAR in it becomes
/// the content, and the archive stays open for the bodies beside that HAR.
fn unzip<'w>(world: &'w dyn World, content: &mut Unwrapped<'w>, checks: &Checks<'_>) -> Result<()> {
    let mut archive = Archive::open(world, content.file)?;
    content.inflated_bytes = archive.inflated_bytes;
    (checks.check_size)(content.inflated_bytes)?;
    if let Some(damage) = archive.damage.take() {
        content.damage = Some(damage);
    }

    content.is_archive_of_records = (checks.is_archive_of_records)(archive.names());
    if !content.is_archive_of_records {
        extract_har(world, &mut archive, content, checks)?;
    }
    content.archive = Some(Box::new(archive));
    Ok(())
}

/// Replaces the content with the one HAR in `archive`.
fn extract_har(
    world: &dyn World,
    archive: &mut Archive<'_>,
    content: &mut Unwrapped<'_>,
    checks: &Checks<'_>,
) -> Result<()> {
    let har_index = match (find_only_har(archive.names()), &content.damage) {
        (Ok(index), _) => index,
        // The HAR may have been in the lost part, so the damage is the better explanation.
        (Err(_), Some(damage)) => return Err(damage.clone().before_any_record()),
        (Err(error), None) => {
            return Err((checks.foreign_archive)(archive.names()).unwrap_or(error));
        }
    };

    let har = archive.with_member(har_index, |member| {
        spool(world, member, checks, &mut |bytes| {
            (checks.check_size)(bytes)
        })
    })?;
    if har.failure.is_some() {
        return Err(archive.corrupt_member(har_index).before_any_record());
    }
    content.file = har.file;
    let limitation = "The HAR is in a ZIP archive. Pointers and byte offsets refer to that member.";
    content.limitations.push(limitation.to_owned());
    Ok(())
}

/// The index of the `.har` member. Fails if there is none, or more than one.
fn find_only_har(names: &[String]) -> Result<usize> {
    let har_indexes: Vec<_> = (0..names.len())
        .filter(|&index| is_har_name(&names[index]))
        .collect();
    let reason = match har_indexes[..] {
        [index] => return Ok(index),
        [] => "is a ZIP archive with neither Fiddler sessions nor a HAR in it",
        _ => "is a ZIP archive with several HARs in it",
    };
    let remedy = "Unpack it, and give one capture.";
    Err(Error::argument("capture_path", reason, remedy))
}

fn is_har_name(name: &str) -> bool {
    // macOS packs each file's metadata into this folder, under a name with the same extension.
    name.to_ascii_lowercase().ends_with(".har") && !name.starts_with("__MACOSX/")
}

/// Replaces the content with its UTF-8 form. Malformed UTF-16 becomes U+FFFD, and is no failure.
fn decode_utf16(world: &dyn World, content: &mut Unwrapped<'_>, checks: &Checks<'_>) -> Result<()> {
    let decoder = DecodeReaderBytes::new(FileReader::new(world, content.file));
    let check_size = &mut |bytes| (checks.check_size)(bytes);
    let utf8 = spool(world, decoder, checks, check_size)?.file;
    // The size of an archive's other members stays in the sum.
    let other_bytes = content.inflated_bytes.saturating_sub(content.file.bytes);
    content.inflated_bytes = other_bytes + utf8.bytes;
    content.file = utf8;
    let limitation = "The file is UTF-16. Byte offsets count its UTF-8 form.";
    content.limitations.push(limitation.to_owned());
    Ok(())
}

/// What a decoder gave before it ended or failed.
struct Spooled {
    file: File,
    /// Set if the decoder stopped at a fault in its input.
    failure: Option<io::ErrorKind>,
}

/// Copies as much as `decoder` gives into a temporary file.
///
/// A fault in the decoder's input only ends the copy. An error of the world, or content that is
/// plainly no capture, is an `Err`. So is content whose size so far `check_written` refuses.
fn spool(
    world: &dyn World,
    mut decoder: impl Read,
    checks: &Checks<'_>,
    check_written: &mut dyn FnMut(u64) -> Result<()>,
) -> Result<Spooled> {
    let mut sink = Sink::new(world, Destination::Spool)?;
    let mut buffer = vec![0; COPY_BUFFER_BYTES];
    let failure = loop {
        let chunk = match decoder.read(&mut buffer) {
            Ok(0) => break None,
            Ok(count) => &buffer[..count],
            Err(error) => {
                let kind = error.kind();
                match world_error(error) {
                    Some(error) => return Err(error),
                    None => break Some(kind),
                }
            }
        };
        // Gigabytes of one byte are no capture, and need not be inflated to show it.
        let is_first_chunk = sink.written() == 0;
        if is_first_chunk && is_long_run_of_one_byte(chunk) {
            return Err((checks.not_a_capture)(chunk));
        }
        sink.push_bytes(chunk);
        sink.check()?;
        check_written(sink.written())?;
    };
    let file = sink.finish()?;
    Ok(Spooled { file, failure })
}

fn is_long_run_of_one_byte(chunk: &[u8]) -> bool {
    chunk.len() > LONGEST_PLAUSIBLE_RUN && chunk.iter().all(|&byte| byte == chunk[0])
}
