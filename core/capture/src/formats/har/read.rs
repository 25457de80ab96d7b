//! One pass over the file, and the reader that it leaves.

use afterwire_base::json::{
    Item, Leap, Step, Stream, {self},
};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::tree::pointer::Place;

use super::bodies::Bodies;
use super::check::{Fault, Rule};
use super::{check, profiles, schema};
use crate::scanning::deviation::Deviations;
use crate::scanning::losses::Losses;
use crate::scanning::{Decoder, Input, Location, Raw, Reader, Scan, Validation, Visit};

const ENTRIES: &str = "/log/entries";
/// An entry is inside the document, its log and that list.
pub(super) const ENTRY_LEVELS: usize = limits::NESTING - 3;
const RULES: &[&str] = &[
    "har-schema@2.0.0",
    "har-schema-corrections@1",
    "har-producer-profiles@1",
];
const LIMITATIONS: &[&str] = &[
    "Text in a HAR was decoded by its producer. Only a binary field establishes a body's bytes.",
    "The producer is named by the file itself, which does not prove where the file came from.",
];

pub(super) fn scan<'w>(input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
    let Input {
        world,
        file,
        archive,
        validation,
        losses,
        ..
    } = input;
    let (mut stream, mut bodies) = (Stream::new(world, file), Bodies::new(archive));
    let (mut deviations, mut offsets) = (Deviations::new(), Vec::new());
    if stream.eat_byte_order_mark()? {
        deviations.note(
            Rule {
                object: "file",
                member: "",
                fault: Fault::ByteOrderMark,
            },
            String::new,
        );
    }
    let container = entries(&mut stream, losses, &mut |ordinal, entry, losses| {
        check::object(
            &schema::ENTRY,
            entry.value,
            &Place::Root(entry.pointer),
            &mut deviations,
        );
        let mut record = record(ordinal, entry);
        if !bodies.establish(&mut record, losses)? {
            let rule = Rule {
                object: "content",
                member: "text",
                fault: Fault::NotBase64,
            };
            deviations.note(rule, || format!("{}/response/content/text", entry.pointer));
        }
        limits::check_capture(bodies.attached_bytes)?;
        offsets.push(entry.offset);
        visit(record).map(|()| None)
    })?;

    let arena = Arena::new();
    let log = json::parse(&container, &arena, limits::NESTING)?.get("log");
    check::object(&schema::LOG, log, &Place::Root("/log"), &mut deviations);
    let profile = profiles::of(log.get("creator").get("name"));
    let deviations = deviations.judge(validation, "valid HAR 1.2", |rule| {
        profiles::excuses(profile, rule)
    })?;
    let producer_profile = profile.map(|profile| profile.name.to_owned());
    let decoder = Decoder {
        producer_profile,
        ..Decoder::new("afterwire-har", RULES, validation)
    };
    let (total, reader) = (
        offsets.len() as u64,
        Entries {
            stream: Stream::new(world, file),
            offsets,
            bodies,
        },
    );
    let scan = Scan::new(decoder, LIMITATIONS, total, reader);
    Ok(Scan {
        container,
        records_pointer: Some(ENTRIES),
        deviations,
        ..scan
    })
}

type Take<'t> = &'t mut dyn FnMut(u64, Item<'_>, &mut Losses) -> Result<Option<Leap>>;

/// Gives each entry to `take`, with its ordinal, and then gives what is around them.
pub(super) fn entries(
    stream: &mut Stream<'_>,
    losses: &mut Losses,
    take: Take<'_>,
) -> Result<String> {
    let (route, mut count) = ([Step::Member("log"), Step::Member("entries")], 0);
    let outline = json::outline_leaping(stream, &route, limits::NESTING, &mut |entry| {
        take(count, entry, losses).inspect(|leap| count += leap.map_or(1, |own| own.records))
    })?;
    match outline.cut {
        None => stream.finish()?,
        Some(cut) => losses.cut_short(cut, count as usize)?,
    }
    if outline.collections.is_empty() {
        let remedy =
            "A HAR lists its requests in the array `log.entries`. Export the capture again.";
        return Err(Error::argument(
            ENTRIES,
            "is missing or is not an array",
            remedy,
        ));
    }
    Ok(outline.text)
}

struct Entries<'w> {
    stream: Stream<'w>,
    offsets: Vec<u64>,
    bodies: Bodies<'w>,
}

impl Reader for Entries<'_> {
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        self.stream.seek(self.offsets[ordinal as usize]);
        self.stream.value(limits::NESTING, |entry| {
            let mut record = record(ordinal, entry);
            // The scan has judged and counted what is wrong with it.
            self.bodies
                .establish(&mut record, &mut Losses::new(Validation::Lenient))?;
            visit(record)
        })
    }
}

pub(super) fn record(ordinal: u64, entry: Item<'_>) -> Raw<'_> {
    Raw::new(
        ordinal,
        Location::JsonPointer {
            pointer: format!("{ENTRIES}/{ordinal}"),
        },
        entry.value,
        entry.arena,
    )
}
