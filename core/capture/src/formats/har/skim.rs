//! Reads a HAR's entries for work that needs each once, in order.
//!
//! A file goes in, and raw records come out. Nothing is indexed, and no entry is checked against
//! the schema.
//!
//! A second reader can take the later half of the file. It starts at a guess, and its work counts
//! only if the first reader finds an entry at that very byte. So a wrong guess costs time, but
//! never changes what is read.

use afterwire_base::json::{Item, Skip, Stream};
use afterwire_base::prelude::*;
use afterwire_base::world::{File, World};

use super::bodies::Bodies;
use super::entries::{self, ENTRY_NESTING};
use crate::scanning::losses::Losses;
use crate::scanning::{RawRecord, Validation, Visit};

/// The search for an entry reads chunks of this size.
const SEARCH_CHUNK_BYTES: u32 = 256 * 1024;
/// It gives up after this many chunks.
const SEARCH_CHUNKS: u64 = 32;

/// Takes a record and the byte at which it starts. It gives `None` to go on with the next record,
/// or a [`Skip`] to skip a run of records that starts with this one.
pub(crate) type VisitOrSkip<'v> = &'v mut dyn FnMut(RawRecord<'_>, u64) -> Result<Option<Skip>>;

/// Gives each entry to `visit`, and returns a warning if the file is cut short.
pub(crate) fn whole_file(
    world: &dyn World,
    file: File,
    needed_messages: usize,
    visit: VisitOrSkip<'_>,
) -> Result<Vec<String>> {
    let mut stream = entries::stream(world, file, needed_messages);
    let mut losses = Losses::new(Validation::Lenient);
    stream.eat_byte_order_mark()?;
    entries::for_each(&mut stream, &mut losses, &mut |ordinal, entry, _| {
        let record = record_with_bodies(ordinal, entry)?;
        visit(record, entry.offset)
    })?;
    Ok(losses.into_report().warnings)
}

/// Gives `visit` the entries from the one at byte `offset` on, with ordinals from 0. Returns how
/// many it read and where the last one ends.
///
/// It stops silently at the first fault, which the reader of the whole file will meet and report.
pub(crate) fn from_offset(
    world: &dyn World,
    file: File,
    offset: u64,
    needed_messages: usize,
    visit: Visit<'_>,
) -> Skip {
    let mut stream = entries::stream(world, file, needed_messages);
    stream.seek(offset);
    let mut progress = Skip {
        records: 0,
        end: offset,
    };
    loop {
        let outcome = stream.record(ENTRY_NESTING, |entry| {
            visit(record_with_bodies(progress.records, entry)?)
        });
        if outcome.is_err() {
            return progress;
        }
        progress.records += 1;
        progress.end = stream.offset();

        let has_next_entry = stream.eat(',').unwrap_or(false);
        if !has_next_entry {
            return progress;
        }
    }
}

/// Guesses the byte at which an entry starts, soon after the middle of a HAR.
///
/// It takes the first object that follows another in a list and has a `request.url`. That may be
/// a look-alike nested inside an entry, so the caller must confirm the guess.
pub fn guess_middle_entry(world: &dyn World, file: File) -> Result<Option<u64>> {
    let mut stream = entries::stream(world, file, 0);
    for chunk_index in 0..SEARCH_CHUNKS {
        let chunk_offset = file.bytes / 2 + chunk_index * u64::from(SEARCH_CHUNK_BYTES);
        let chunk = world.read(file.handle, chunk_offset, SEARCH_CHUNK_BYTES)?;
        for brace in memchr::memchr_iter(b'{', &chunk) {
            let offset = chunk_offset + brace as u64;
            if ends_with_object_and_comma(&chunk[..brace]) && is_like_entry(&mut stream, offset) {
                return Ok(Some(offset));
            }
        }
    }
    Ok(None)
}

/// Whether `json` ends with `},`, give or take white space.
fn ends_with_object_and_comma(json: &[u8]) -> bool {
    match json.trim_ascii_end().strip_suffix(b",") {
        Some(before_comma) => before_comma.trim_ascii_end().ends_with(b"}"),
        None => false,
    }
}

/// Whether the JSON at `offset` parses, and has a `request.url`.
fn is_like_entry(stream: &mut Stream<'_>, offset: u64) -> bool {
    stream.seek(offset);
    let has_url = stream.record(ENTRY_NESTING, |candidate| {
        let url = candidate.value.under(&["request", "url"]);
        Ok(!url.is_null())
    });
    has_url.unwrap_or(false)
}

/// The entry as a raw record, with a base64 body marked as such.
fn record_with_bodies(ordinal: u64, entry: Item<'_>) -> Result<RawRecord<'_>> {
    let mut record = entries::to_record(ordinal, entry);
    // A HAR in an archive is never skimmed, so there are no attachments and none can be lost.
    let mut bodies = Bodies::new(None);
    let mut ignored_losses = Losses::new(Validation::Lenient);
    bodies.mark_exact_bytes(&mut record, &mut ignored_losses)?;
    Ok(record)
}
