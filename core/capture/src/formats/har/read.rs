//! Reads a HAR in one pass, and leaves a reader that can get any entry again.
//!
//! Each entry is checked against the schema and handed out as a raw record. Only its offset is
//! kept, so the entries are never in memory together.

use afterwire_base::json::{self, Stream};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::tree::pointer::Place;

use super::bodies::{Bodies, ResponseText};
use super::entries::{self, ENTRIES_POINTER};
use super::fault::{Fault, Rule};
use super::profiles::Profile;
use super::{check, messages, schema};
use crate::scanning::deviation::Deviations;
use crate::scanning::losses::Losses;
use crate::scanning::{Decoder, Input, RecordReader, Scan, Validation, Visit};

/// The sets of rules that a HAR is held against, as Evidence names them.
const RULE_SETS: &[&str] = &[
    "har-schema@2.0.0",
    "har-schema-corrections@1",
    "har-producer-profiles@1",
];

const LIMITATIONS: &[&str] = &[
    "Text in a HAR was decoded by its producer. Only a binary field establishes a body's bytes.",
    "The producer is named by the file itself, which does not prove where the file came from.",
];

const BYTE_ORDER_MARK: Rule = Rule {
    object: "file",
    member: "",
    fault: Fault::ByteOrderMark,
};

const INVALID_BASE64: Rule = Rule {
    object: "content",
    member: "text",
    fault: Fault::NotBase64,
};

const CHARSET_AS_ENCODING: Rule = Rule {
    object: "content",
    member: "encoding",
    fault: Fault::Charset,
};

/// Checks each entry and gives it to `visit`. At the end, strict validation refuses the file if it
/// deviates from the schema in a way that its producer is not known for.
pub(super) fn scan<'w>(input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
    let mut stream = entries::stream(input.world, input.file, input.needed_messages.in_scan);
    let mut bodies = Bodies::new(input.archive);
    let mut deviations = Deviations::new();
    let mut entry_offsets = Vec::new();

    if stream.eat_byte_order_mark()? {
        deviations.note(BYTE_ORDER_MARK, String::new);
    }
    let container = entries::for_each(&mut stream, input.losses, &mut |ordinal, entry, losses| {
        let place = Place::Root(entry.pointer);
        check::object(&schema::ENTRY, entry.value, &place, &mut deviations);

        let mut record = entries::to_record(ordinal, entry);
        let pointer = |member| format!("{}/response/content/{member}", entry.pointer);
        match bodies.mark_exact_bytes(&mut record, losses)? {
            ResponseText::Acceptable => {}
            ResponseText::InvalidBase64 => deviations.note(INVALID_BASE64, || pointer("text")),
            ResponseText::CharsetAsEncoding => {
                deviations.note(CHARSET_AS_ENCODING, || pointer("encoding"));
            }
        }
        messages::embed_attached(&mut record, input.needed_messages.in_scan, losses)?;
        limits::check_capture(bodies.attached_bytes)?;

        entry_offsets.push(entry.offset);
        visit(record)?;
        // A scan skips no entries.
        Ok(None)
    })?;

    let profile = check_log(&container, &mut deviations)?;
    let deviations = deviations.judge(input.validation, "valid HAR 1.2", |rule| {
        is_excused(rule, profile)
    })?;

    let decoder = Decoder {
        producer_profile: profile.map(|profile| profile.name.to_owned()),
        ..Decoder::new("afterwire-har", RULE_SETS, input.validation)
    };
    let total = entry_offsets.len() as u64;
    let warnings = bodies.warnings();
    let reader = EntryReader {
        stream: entries::stream(input.world, input.file, input.needed_messages.afterwards),
        needed_messages: input.needed_messages.afterwards,
        entry_offsets,
        bodies,
    };
    Ok(Scan {
        container,
        records_pointer: Some(ENTRIES_POINTER),
        deviations,
        warnings,
        ..Scan::new(decoder, LIMITATIONS, total, reader)
    })
}

/// Checks `container`, the HAR without its entries, against the schema. Gives the profile of the
/// producer that it names, if that is a known one.
fn check_log(
    container: &str,
    deviations: &mut Deviations<Rule>,
) -> Result<Option<&'static Profile>> {
    let arena = Arena::new();
    let log = json::parse(container, &arena, limits::NESTING)?.get("log");
    check::object(&schema::LOG, log, &Place::Root("/log"), deviations);
    let creator_name = log.get("creator").get("name");
    Ok(Profile::for_creator(creator_name))
}

/// Whether strict validation admits a breach of `rule` from a producer with that profile.
fn is_excused(rule: Rule, profile: Option<&Profile>) -> bool {
    // HAR 1.2 tells every reader to ignore a byte order mark, and its schema allows any `encoding`.
    rule == BYTE_ORDER_MARK
        || rule == CHARSET_AS_ENCODING
        || profile.is_some_and(|profile| profile.excuses(rule))
}

/// Reads an entry again from the offset at which the scan found it.
struct EntryReader<'w> {
    stream: Stream<'w>,
    needed_messages: usize,
    entry_offsets: Vec<u64>,
    bodies: Bodies<'w>,
}

impl RecordReader for EntryReader<'_> {
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        self.stream.seek(self.entry_offsets[ordinal as usize]);
        self.stream.record(limits::NESTING, |entry| {
            let mut record = entries::to_record(ordinal, entry);
            // The scan has already reported whatever is wrong with this entry.
            let mut ignored_losses = Losses::new(Validation::Lenient);
            self.bodies
                .mark_exact_bytes(&mut record, &mut ignored_losses)?;
            messages::embed_attached(&mut record, self.needed_messages, &mut ignored_losses)?;
            visit(record)
        })
    }
}
