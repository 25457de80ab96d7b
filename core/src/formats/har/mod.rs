//! HTTP Archive files, streamed one entry at a time.

mod check;
mod profiles;
mod schema;
mod syntax;

use check::{Fault, Rule};

use super::{Decoder, Deviations, Location, Raw, Reader, Scan, Validation, Visit};
use crate::json::{self, Item, Step, Stream};
use crate::limits;
use crate::prelude::*;
use crate::tree::pointer::Place;
use crate::tree::{Arena, Encoded, Value};
use crate::world::{File, World};

const ENTRIES: &str = "/log/entries";
const RULES: &[&str] = &["har-schema@2.0.0", "har-schema-corrections@1", "har-producer-profiles@1"];
const LIMITATIONS: &[&str] = &[
    "Text in a HAR was decoded by its producer. Only a binary field establishes a body's bytes.",
    "The producer is named by the file itself, which does not prove where the file came from.",
];

pub(super) fn scan<'w>(
    world: &'w dyn World,
    file: File,
    validation: Validation,
    visit: Visit<'_>,
) -> Result<Scan<'w>> {
    let mut stream = Stream::new(world, file);
    let (mut deviations, mut offsets, mut warnings) = (Deviations::new(), Vec::new(), Vec::new());
    if stream.eat_byte_order_mark()? {
        deviations.note(Rule::of_file(Fault::ByteOrderMark), String::new);
    }
    let route = [Step::Member("log"), Step::Member("entries")];
    let outline = json::outline(&mut stream, &route, limits::NESTING, &mut |entry| {
        check::object(&schema::ENTRY, entry.value, &Place::Root(entry.pointer), &mut deviations);
        let (record, is_sound) = record(offsets.len() as u64, entry);
        if !is_sound {
            let rule = Rule { object: "content", member: "text", fault: Fault::NotBase64 };
            deviations.note(rule, || format!("{}/response/content/text", entry.pointer));
        }
        offsets.push(entry.offset);
        visit(record)
    })?;
    let total = offsets.len() as u64;
    match outline.cut {
        None => stream.finish()?,
        Some(cut) if validation == Validation::Strict => return Err(cut),
        Some(_) => {
            deviations.note(Rule::of_file(Fault::CutShort), || ENTRIES.to_owned());
            warnings.push(super::cut_short(file, total));
        }
    }
    if outline.collections.is_empty() {
        let remedy = "A HAR lists its requests in the array `log.entries`. Export the capture again.";
        return Err(Error::argument(ENTRIES, "is missing or is not an array", remedy));
    }

    let arena = Arena::new();
    let log = json::parse(&outline.text, &arena, limits::NESTING)?.get("log");
    check::object(&schema::LOG, log, &Place::Root("/log"), &mut deviations);
    let profile = profiles::of(log.get("creator").get("name"));
    let deviations =
        deviations.judge(validation, "valid HAR 1.2", |rule| profiles::excuses(profile, rule))?;
    Ok(Scan {
        decoder: Decoder {
            producer_profile: profile.map(|profile| profile.name.to_owned()),
            ..Decoder::new("afterwire-har", RULES, validation)
        },
        container: outline.text,
        records_pointer: Some(ENTRIES),
        total,
        deviations,
        limitations: LIMITATIONS.iter().map(|&text| text.to_owned()).collect(),
        warnings,
        reader: Box::new(Entries { stream: Stream::new(world, file), offsets }),
    })
}

struct Entries<'w> {
    stream: Stream<'w>,
    offsets: Vec<u64>,
}

impl Reader for Entries<'_> {
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        self.stream.seek(self.offsets[ordinal as usize]);
        self.stream.value(limits::NESTING, |entry| visit(record(ordinal, entry).0))
    }
}

/// The entry as a record, and whether content that it declares to be base64 really is.
fn record(ordinal: u64, Item { value: entry, arena, .. }: Item<'_>) -> (Raw<'_>, bool) {
    let location = Location::JsonPointer { pointer: format!("{ENTRIES}/{ordinal}") };
    let mut record = Raw { ordinal, location, value: entry, limitations: Vec::new(), arena };
    let content = entry.get("response").get("content");
    let mut is_sound = true;
    let limitation = match (content.get("text"), content.get("encoding")) {
        (Value::Text(text), encoding) if encoding.is_text("base64") => {
            is_sound = base64_simd::STANDARD.check(text.get().as_bytes()).is_ok();
            if is_sound {
                let path = ["response", "content", "text"];
                record.value = entry.replace(arena, &path, Encoded::base64(arena, text)).unwrap_or(entry);
            }
            (!is_sound)
                .then_some("The response text is declared base64 but is not, so it establishes no bytes.")
        }
        (Value::Text(_), Value::Null) => None,
        (Value::Text(_), _) => Some("The response text is in an encoding that is not understood."),
        _ => Some("The response body is not in the file. It is unknown, not empty."),
    };
    record.limitations.extend(limitation.map(Cow::Borrowed));
    (record, is_sound)
}
