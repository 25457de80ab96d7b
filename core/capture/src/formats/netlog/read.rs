//! Reads a NetLog in one pass, one event at a time.

use afterwire_base::json::{self, Step, Stream};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::wording::counted;
use afterwire_base::world::{File, World};

use super::constants::{About, Constants};
use super::event::{Event, Malformed};
use super::events::Events;
use crate::formats::wire::Store;
use crate::scanning::losses::{Losses, TRY_LENIENT};
use crate::scanning::{Decoder, Input, Scan, Validation, Visit};

const ROUTE_TO_EVENTS: &[Step] = &[Step::Member("events")];

const LIMITATIONS: &[&str] = &[
    "Times are in whole milliseconds. Trailers are not logged.",
    "What a page got from its memory or from a service worker is not in a NetLog. The browser's own requests are.",
    "The bytes of sockets, certificates and the browser's settings are not a part of any record.",
];

/// Gives each request to `visit`. A log that the browser never closed is read as far as it goes.
pub(super) fn scan<'w>(input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
    let Input {
        world,
        file,
        validation,
        losses,
        needed_messages,
        ..
    } = input;
    let constants = read_constants(world, file).map_err(Error::before_any_record)?;
    let mut events = Events::new(constants, Store::new(world)?);

    let mut stream = open(world, file)?;
    let mut count = 0;
    let outline = json::outline(&mut stream, ROUTE_TO_EVENTS, limits::NESTING, &mut |item| {
        match Event::read(count, item.value, &events.constants) {
            Ok(Some(event)) => events.receive(event, item.source.len()),
            Ok(None) => {}
            Err(Malformed) => {
                let reason = "an event without a type, a source or a time starts";
                let error = Error::malformed(item.pointer, item.offset, reason, TRY_LENIENT);
                losses.tolerate("event:malformed", error, "An event was left out")?;
            }
        }
        count += 1;
        events.store.check()
    });
    events.finish();

    // A browser that is killed leaves its log open. That is so usual that even strict validation takes it.
    let mut unclosed = Losses::new(Validation::Lenient);
    let consequence = format!("Only {} could be read", counted(count, "event"));
    match outline.map(|outline| outline.truncation) {
        Ok(None) => {}
        Ok(Some(truncation)) => {
            let consequence =
                format!("{consequence}, as when the browser ends before it has closed its log");
            unclosed.tolerate("file:cut-short", truncation, &consequence)?;
        }
        Err(error) => losses.tolerate("file:cut-short", error, &consequence)?,
    }
    let unclosed = unclosed.into_report();

    let about = &events.constants.about;
    let decoder = Decoder::new("afterwire-netlog", &["netlog@1"], validation);
    let mut scan = events
        .store
        .into_scan(decoder, LIMITATIONS, needed_messages, visit)?;
    scan.container = json::serialize(about);
    scan.limitations
        .extend(limitation_of_mode(about).map(str::to_owned));
    scan.deviations.extend(unclosed.deviations);
    scan.warnings.extend(unclosed.warnings);
    if about.has_mode("HeavilyRedacted") {
        let warning = "The log is heavily redacted: it has no URL, status or header. Record again at chrome://net-export.";
        scan.warnings.push(warning.to_owned());
    }
    if events.answers_without_start > 0 {
        let responses = counted(events.answers_without_start, "response");
        scan.warnings.push(format!("{responses} left out: the log no longer has the request, as when it has reached its maximum size."));
    }
    if events.evicted > 0 {
        let requests = counted(events.evicted, "request");
        scan.warnings.push(format!("{requests} not followed to the end: more were open at once than the memory for them holds."));
    }
    Ok(scan)
}

fn open<'w>(world: &'w dyn World, file: File) -> Result<Stream<'w>> {
    let mut stream = Stream::new(world, file);
    stream.eat_byte_order_mark()?;
    Ok(stream)
}

/// The browser writes the constants first. Where a tool has moved them, the events are passed over.
fn read_constants(world: &dyn World, file: File) -> Result<Constants> {
    let mut stream = open(world, file)?;
    if stream.eat('{')? && stream.name(|name| name.value.is_text("constants"))? {
        let _root = stream.pointer.enter("constants");
        return stream.value(limits::NESTING, |constants| {
            Constants::read(constants.value)
        });
    }
    let outline = json::outline(
        &mut open(world, file)?,
        ROUTE_TO_EVENTS,
        limits::NESTING,
        &mut |_| Ok(()),
    )?;
    let arena = Arena::new();
    Constants::read(json::parse(&outline.text, &arena, limits::NESTING)?.get("constants"))
}

fn limitation_of_mode(about: &About) -> Option<&'static str> {
    match about.capture_mode.as_deref()? {
        "Default" => Some(
            "The browser took out cookies and credentials, and logged no bodies. For those, choose “Include raw bytes” at chrome://net-export.",
        ),
        "IncludeSensitive" => Some(
            "The browser logged no bodies. For those, choose “Include raw bytes” at chrome://net-export.",
        ),
        "Everything" => Some("The body of a request over HTTP/3 is not logged."),
        _ => None,
    }
}
