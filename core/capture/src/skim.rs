//! Reads a HAR for a listing, as fast as can be.
//!
//! A file goes in, and each entry comes out once, in order, as a redacted [`Record`]. Nothing is
//! indexed, and no entry is checked against the schema.
//!
//! Two readers can share a large file. One runs [`whole_file`], and the other runs [`from_offset`]
//! from the offset that [`guess_middle_entry`] guessed. [`Listing::listed_elsewhere`] joins their
//! work.

use afterwire_base::json::Skip;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Value, object};
use afterwire_base::world::{File, World};

use crate::exchange::Side;
use crate::formats::Format;
pub use crate::formats::har::skim::guess_middle_entry;
use crate::formats::har::{self, skim};
use crate::protocols;
use crate::redaction::{Gate, Record};
use crate::scanning::RawRecord;

/// Receives the records of a listing.
pub trait Listing {
    /// Whether it looks at more of a request than its row has. If not, the rest of each request is
    /// dropped.
    fn needs_whole_requests(&self) -> bool;

    /// How many of a record's messages it looks at. See [`Gate::needing_messages`].
    fn needed_messages(&self) -> usize;

    /// Takes the next record.
    fn add(&mut self, record: &Record<'_>) -> Result<()>;

    /// Is called before each entry is added, with the byte at which the entry starts.
    ///
    /// If a second reader has listed the entries from that very byte on, this gives how many they
    /// were and where they end, and they are skipped. Otherwise it gives `None`.
    fn listed_elsewhere(&mut self, ordinal: u64, offset: u64) -> Result<Option<Skip>>;
}

/// Lists the whole file, and gives a warning for each part that could not be read.
pub fn whole_file(
    world: &dyn World,
    file: File,
    listing: &mut impl Listing,
) -> Result<Vec<String>> {
    let gate = Gate::excluding(world);
    skim::whole_file(
        world,
        file,
        listing.needed_messages(),
        &mut |entry, offset| {
            let listed_elsewhere = listing.listed_elsewhere(entry.ordinal, offset)?;
            if listed_elsewhere.is_none() {
                redact_and_add(listing, gate, entry)?;
            }
            Ok(listed_elsewhere)
        },
    )
}

/// Lists the entries from the one at byte `offset` on, with ordinals from 0. Gives how many it
/// listed and where the last one ends.
///
/// It stops silently at the first fault, which the reader of the whole file will meet and report.
pub fn from_offset(world: &dyn World, file: File, offset: u64, listing: &mut impl Listing) -> Skip {
    let gate = Gate::excluding(world);
    skim::from_offset(
        world,
        file,
        offset,
        listing.needed_messages(),
        &mut |entry| redact_and_add(listing, gate, entry),
    )
}

fn redact_and_add(
    listing: &mut impl Listing,
    gate: Gate<'_>,
    mut entry: RawRecord<'_>,
) -> Result<()> {
    // Most of the work of redaction is on a request's headers and cookies, which no row shows.
    if !listing.needs_whole_requests() && !may_name_operation(entry.value) {
        let request = entry.value.get("request");
        let method_and_url = object!(entry.arena, {
            "method": request.get("method"),
            "url": request.get("url"),
        });
        let shortened = entry
            .value
            .replace(entry.arena, &["request"], method_and_url);
        entry.value = shortened.unwrap_or(entry.value);
    }
    let record = gate.admit(Format::Har, entry);
    listing.add(&record)
}

/// Whether the entry's row may need more of the request than its method and its URL.
fn may_name_operation(entry: Value<'_>) -> bool {
    let request = entry.get("request");
    // Only a `POST` has its operation anywhere but in the URL.
    if !request.get("method").is_text("POST") {
        return false;
    }
    let url = request.get("url").text().unwrap_or_default();
    let body = || Some(har::message(entry, Side::Request)?.body);
    protocols::may_carry_calls("POST", &url, body)
}
