//! Streams the items of `log.entries` out of a HAR, for both the scan and the skim.
//!
//! JSON goes in. The entries come out one at a time, and at the end the document around them.
//! Nothing here looks inside an entry.

use afterwire_base::json::{self, Item, Skip, Step, Stream};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::world::{File, World};

use super::messages;
use crate::scanning::losses::Losses;
use crate::scanning::{Location, RawRecord};

/// Where a HAR has its entries.
pub(super) const ENTRIES_POINTER: &str = "/log/entries";
const ENTRIES_ROUTE: &[Step] = &[Step::Member("log"), Step::Member("entries")];

/// How deep an entry may nest. The document, `log` and `entries` take three levels of the limit.
pub(super) const ENTRY_NESTING: usize = limits::NESTING - 3;

/// Takes an entry's ordinal, the entry, and the file's losses. It gives `None` to go on with the
/// next entry, or a [`Skip`] to skip a run of entries that starts with this one.
type VisitEntry<'v> = &'v mut dyn FnMut(u64, Item<'_>, &mut Losses) -> Result<Option<Skip>>;

/// A stream over a HAR, for a caller that looks at no more than `needed_messages` of an entry's
/// WebSocket messages or server-sent events. Of a very long entry, the others are not kept.
pub(super) fn stream(world: &dyn World, file: File, needed_messages: usize) -> Stream<'_> {
    Stream::new(world, file).with_long_lists(messages::long_lists(needed_messages))
}

/// Gives each entry to `visit`, and returns the document as JSON text with `null` for its entries.
///
/// If the file is cut short, `losses` decides whether the complete entries are enough.
pub(super) fn for_each(
    stream: &mut Stream<'_>,
    losses: &mut Losses,
    visit: VisitEntry<'_>,
) -> Result<String> {
    let mut entry_count = 0;
    let outline = json::outline_skipping(stream, ENTRIES_ROUTE, limits::NESTING, &mut |entry| {
        let skip = visit(entry_count, entry, losses)?;
        entry_count += match skip {
            Some(skipped) => skipped.records,
            None => 1,
        };
        Ok(skip)
    })?;

    match outline.truncation {
        // Only white space may follow the document.
        None => stream.finish()?,
        Some(truncation) => losses.tolerate_early_end(truncation, entry_count as usize)?,
    }

    let has_entries_array = !outline.collections.is_empty();
    if !has_entries_array {
        let reason = "is missing or is not an array";
        let remedy =
            "A HAR lists its requests in the array `log.entries`. Export the capture again.";
        return Err(Error::argument(ENTRIES_POINTER, reason, remedy));
    }
    Ok(outline.text)
}

/// The entry as a raw record, located by a pointer such as `/log/entries/7`.
pub(super) fn to_record(ordinal: u64, entry: Item<'_>) -> RawRecord<'_> {
    let pointer = format!("{ENTRIES_POINTER}/{ordinal}");
    let location = Location::JsonPointer { pointer };
    RawRecord::new(ordinal, location, entry.value, entry.arena)
}
