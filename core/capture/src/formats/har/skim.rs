//! Reads a HAR's entries for work that needs each once, in order. Nothing is indexed, and no deviation is looked for.
//!
//! Another reader can take the later half. It starts at a guess, which counts only once the first has come to that
//! very byte, so what is read is the same as with one reader.

use afterwire_base::json::{Item, Leap, Stream};
use afterwire_base::prelude::*;
use afterwire_base::world::{File, World};

use super::bodies::Bodies;
use super::read::{ENTRY_LEVELS, entries, record};
use crate::scanning::losses::Losses;
use crate::scanning::{Raw, Validation, Visit};

const SEARCHED_BYTES: u32 = 256 * 1024;
const SEARCHES: u64 = 32;

/// Takes a record and the byte at which it starts. It may say that this one and others are dealt with.
pub(crate) type Take<'t> = &'t mut dyn FnMut(Raw<'_>, u64) -> Result<Option<Leap>>;

/// Gives what could not be read.
pub(crate) fn all(world: &dyn World, file: File, take: Take<'_>) -> Result<Vec<String>> {
    let (mut stream, mut losses) = (Stream::new(world, file), Losses::new(Validation::Lenient));
    stream.eat_byte_order_mark()?;
    entries(&mut stream, &mut losses, &mut |ordinal, entry, _| {
        take(established(ordinal, entry)?, entry.offset)
    })?;
    Ok(losses.finish().1)
}

/// Reads from the entry at `offset`, counting from 0, for as long as all is well. The first reader will meet any fault.
pub(crate) fn rest(world: &dyn World, file: File, offset: u64, visit: Visit<'_>) -> Leap {
    let (mut stream, mut leap) = (
        Stream::new(world, file),
        Leap {
            records: 0,
            end: offset,
        },
    );
    stream.seek(offset);
    while stream
        .value(ENTRY_LEVELS, |entry| {
            visit(established(leap.records, entry)?)
        })
        .is_ok()
    {
        leap = Leap {
            records: leap.records + 1,
            end: stream.offset(),
        };
        if !stream.eat(',').unwrap_or(false) {
            break;
        }
    }
    leap
}

/// Where something like an entry starts, soon after the middle of the file.
pub fn middle(world: &dyn World, file: File) -> Result<Option<u64>> {
    let mut stream = Stream::new(world, file);
    for start in (0..SEARCHES).map(|index| file.bytes / 2 + index * u64::from(SEARCHED_BYTES)) {
        let bytes = world.read(file.handle, start, SEARCHED_BYTES)?;
        let follows_object = |&at: &usize| {
            let before = bytes[..at].trim_ascii_end().strip_suffix(b",");
            before.is_some_and(|own| own.trim_ascii_end().ends_with(b"}"))
        };
        for offset in memchr::memchr_iter(b'{', &bytes)
            .filter(follows_object)
            .map(|at| start + at as u64)
        {
            stream.seek(offset);
            if stream
                .value(ENTRY_LEVELS, |own| {
                    Ok(!own.value.under(&["request", "url"]).is_null())
                })
                .unwrap_or(false)
            {
                return Ok(Some(offset));
            }
        }
    }
    Ok(None)
}

fn established(ordinal: u64, entry: Item<'_>) -> Result<Raw<'_>> {
    let mut record = record(ordinal, entry);
    Bodies::new(None)
        .establish(&mut record, &mut Losses::new(Validation::Lenient))
        .map(|_| record)
}
