//! Recognizes each wrapper by its first bytes, and spools what is inside.
//!
//! Wrappers come off in one order, each at most once: gzip, then ZIP, then UTF-16. The size is
//! checked as the content grows, so a decompression bomb is never inflated in full.

use std::io::{self, Read};

use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, File, Push, Sink, World};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytes;
use flate2::read::MultiGzDecoder;

use super::archive::Archive;
use super::file_reader::{FileReader, world_error};
use super::{Checks, Members, Unwrapped};
use crate::scanning::losses::TRY_LENIENT;

/// Enough of a file's start to recognize any wrapper.
const MAGIC_BYTES: u32 = 4;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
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
    if is_gzip(&read_magic(world, content.file)?) {
        gunzip(world, &mut content, checks)?;
    }
    if is_zip(&read_magic(world, content.file)?) {
        unzip(world, &mut content, checks)?;
    }
    if is_utf16(&read_magic(world, content.file)?) {
        decode_utf16(world, &mut content, checks)?;
    }
    Ok(content)
}

fn read_magic(world: &dyn World, file: File) -> Result<Vec<u8>> {
    world.read(file.handle, 0, MAGIC_BYTES)
}

fn is_gzip(magic: &[u8]) -> bool {
    magic.starts_with(GZIP_MAGIC)
}

fn is_zip(magic: &[u8]) -> bool {
    magic == ZIP_MAGIC || magic == EMPTY_ZIP_MAGIC
}

/// Whether `magic` starts with the byte order mark of UTF-16, in either order.
fn is_utf16(magic: &[u8]) -> bool {
    Encoding::for_bom(magic).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// Replaces the content with its inflated form. Of damaged gzip data, the part before the damage
/// is kept.
fn gunzip(world: &dyn World, content: &mut Unwrapped<'_>, checks: &Checks<'_>) -> Result<()> {
    let compressed_bytes = content.file.bytes;
    let mut compressed = FileReader::new(world, content.file);
    let inflated = spool(world, MultiGzDecoder::new(&mut compressed), checks)?;

    content.damage = match inflated.failure {
        None => None,
        Some(io::ErrorKind::UnexpectedEof) => Some(Error::truncated("", compressed_bytes)),
        Some(_) => {
            // The decoder reads ahead, so the message goes on: "before or at byte N".
            let reason = "the gzip data is corrupt, before or";
            let offset = compressed.position();
            Some(Error::malformed("", offset, reason, TRY_LENIENT))
        }
    };
    content.file = inflated.file;
    content.inflated_bytes = inflated.file.bytes;
    let limitation = "The file is gzip-compressed. Byte offsets count the inflated bytes.";
    content.limitations.push(limitation.to_owned());
    Ok(())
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
        (Err(error), None) => return Err(error),
    };

    let har = archive.with_member(har_index, |member| spool(world, member, checks))?;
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
    content.file = spool(world, decoder, checks)?.file;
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
/// too large or plainly no capture, is an `Err`.
fn spool(world: &dyn World, mut decoder: impl Read, checks: &Checks<'_>) -> Result<Spooled> {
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
        (checks.check_size)(sink.written())?;
    };
    let file = sink.finish()?;
    Ok(Spooled { file, failure })
}

fn is_long_run_of_one_byte(chunk: &[u8]) -> bool {
    chunk.len() > LONGEST_PLAUSIBLE_RUN && chunk.iter().all(|&byte| byte == chunk[0])
}
