//! Reads a HAR for a listing: each entry once, in order, through the gate. Nothing is indexed, and no
//! deviation is looked for.

use afterwire_base::json::Leap;
use afterwire_base::prelude::*;
use afterwire_base::tree::object;
use afterwire_base::world::{File, World};

use crate::formats::Format;
use crate::formats::har::skim;
pub use crate::formats::har::skim::middle;
use crate::redaction::{Gate, Record};
use crate::scanning::Raw;

/// What takes the records of a listing.
pub trait Listing {
    /// Whether it looks at more of a request than its method and URL.
    fn needs_whole_requests(&self) -> bool;

    /// Takes the next record.
    fn add(&mut self, record: &Record<'_>) -> Result<()>;

    /// Is told where each entry starts before it is added. If another reader has listed the entries
    /// from there on, this says how many they were and where they end, and they are skipped.
    fn take_over(&mut self, ordinal: u64, offset: u64) -> Result<Option<Leap>>;
}

/// Lists the whole file, and gives a warning for each part that could not be read.
pub fn all(world: &dyn World, file: File, listing: &mut impl Listing) -> Result<Vec<String>> {
    let gate = Gate::excluding(world);
    skim::all(world, file, &mut |raw, offset| {
        let leap = listing.take_over(raw.ordinal, offset)?;
        if leap.is_none() {
            add(listing, gate, raw)?;
        }
        Ok(leap)
    })
}

/// Lists the entries from the one at `offset` on, counting from 0, and says how far it got. It stops at
/// the first fault, which it leaves for the reader of the whole file to report.
pub fn rest(world: &dyn World, file: File, offset: u64, listing: &mut impl Listing) -> Leap {
    let gate = Gate::excluding(world);
    skim::rest(world, file, offset, &mut |raw| add(listing, gate, raw))
}

fn add(listing: &mut impl Listing, gate: Gate<'_>, mut raw: Raw<'_>) -> Result<()> {
    // Most of the gate's work is on a request's headers and cookies, which no row has.
    if !listing.needs_whole_requests() {
        let request = raw.value.get("request");
        let line =
            object!(raw.arena, { "method": request.get("method"), "url": request.get("url") });
        if let Some(shortened) = raw.value.replace(raw.arena, &["request"], line) {
            raw.value = shortened;
        }
    }
    listing.add(&gate.admit(Format::Har, raw))
}
