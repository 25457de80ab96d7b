//! The first pass over a qlog, which finds its events.
//!
//! A file goes in, and an [`Index`] with the offset of each event comes out. An event only has to
//! be valid JSON here; its members are never looked at.

use afterwire_base::json::{self, Step, Stream};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{File, Window, World};

use super::container::{self, Serialization};
use super::profile;
use crate::scanning::Validation;
use crate::scanning::losses::{Losses, RECORD_DROPPED, TRY_LENIENT};

/// JSON-SEQ starts each record with this. NDJSON has only newlines between its records.
const RECORD_SEPARATOR: char = '\u{1e}';

/// Where a document has its events: `/traces/*/events`.
const EVENTS_ROUTE: &[Step] = &[
    Step::Member("traces"),
    Step::EachItem,
    Step::Member("events"),
];

const NOT_AN_ARRAY: &str = "is missing or is not an array";

/// Where the events of a qlog are.
pub(super) struct Index {
    pub serialization: Serialization,
    /// As JSON text, the document without its events, or a sequence's header.
    pub container: String,
    /// By ordinal.
    pub event_offsets: Vec<u64>,
    /// For each trace, the ordinal after its last event.
    pub trace_ends: Vec<u64>,
}

impl Index {
    /// Reads the file's first JSON text as a document, since only that text shows whether the file
    /// is a sequence. If it is one, the text was its header, and the events follow.
    pub fn build(
        world: &dyn World,
        file: File,
        losses: &mut Losses,
        validation: Validation,
    ) -> Result<Self> {
        let mut stream = Stream::new(world, file);
        stream.eat_byte_order_mark()?;
        let separator = if stream.eat(RECORD_SEPARATOR)? {
            RECORD_SEPARATOR as u8
        } else {
            b'\n'
        };

        let mut event_offsets = Vec::new();
        let mut trace_ends = Vec::new();
        let outline = json::outline(&mut stream, EVENTS_ROUTE, limits::NESTING, &mut |event| {
            let trace_index = trace_index_in(event.pointer);
            // A new trace, and any before it that had no events, start out empty.
            trace_ends.resize(trace_index + 1, event_offsets.len() as u64);
            trace_ends[trace_index] += 1;
            event_offsets.push(event.offset);
            Ok(())
        })?;

        let arena = Arena::new();
        let header = json::parse(&outline.text, &arena, limits::NESTING)?;
        let serialization = detect_serialization(header, &mut stream)?;
        if serialization == Serialization::Sequence {
            // Refused now, so that the rest of the file is not read in vain.
            profile::IS_SEQUENCE.refuse_if_strict(validation)?;
            let sequence = Sequence {
                stream,
                window: Window::new(world, file),
                separator,
            };
            sequence.find_events(&mut event_offsets, losses)?;
        } else if let Some(truncation) = outline.truncation {
            losses.tolerate_early_end(truncation, event_offsets.len())?;
        } else {
            // Only white space may follow the document.
            stream.finish()?;
            check_each_trace_has_events(header, &outline.collections, losses)?;
        }

        // This adds a sequence's one trace, or a document's last traces if they had no events.
        let trace_count = container::traces(header).len();
        trace_ends.resize(trace_count, event_offsets.len() as u64);
        Ok(Self {
            serialization,
            container: outline.text,
            event_offsets,
            trace_ends,
        })
    }
}

/// `/traces/2/events/7` gives 2.
fn trace_index_in(event_pointer: &str) -> usize {
    let segment = event_pointer.split('/').nth(2).unwrap_or_default();
    segment.parse().unwrap_or_default()
}

/// Tells a sequence from a document by `header`, the file's first JSON text. `stream` stands after
/// that text.
fn detect_serialization(header: Value<'_>, stream: &mut Stream<'_>) -> Result<Serialization> {
    if header.member("traces").is_some() {
        return Ok(Serialization::Document);
    }
    if header.member("trace").is_some() {
        return Ok(Serialization::Sequence);
    }
    match stream.peek()? {
        Some(_more_follows) => Ok(Serialization::Sequence),
        None => Ok(Serialization::Document),
    }
}

/// Hands `losses` an error for each trace of a document that has no array of events.
///
/// `event_arrays` has the pointers of the arrays that were found, in the document's order.
fn check_each_trace_has_events(
    header: Value<'_>,
    event_arrays: &[String],
    losses: &mut Losses,
) -> Result<()> {
    let Value::Array(traces) = header.get("traces") else {
        let remedy = "Export the qlog again.";
        return Err(Error::argument("/traces", NOT_AN_ARRAY, remedy));
    };
    let mut event_arrays = event_arrays.iter().peekable();
    for trace_index in 0..traces.len() {
        let pointer = format!("/traces/{trace_index}/events");
        let has_events = event_arrays.next_if_eq(&&pointer).is_some();
        if !has_events {
            let error = Error::argument(&pointer, NOT_AN_ARRAY, TRY_LENIENT);
            losses.tolerate("trace:no-events", error, "A trace has no records")?;
        }
    }
    Ok(())
}

/// The records of a sequence, after its header.
struct Sequence<'w> {
    stream: Stream<'w>,
    /// The same file as bytes, to search where it is not valid JSON or UTF-8.
    window: Window<'w>,
    /// The byte between two records.
    separator: u8,
}

impl Sequence<'_> {
    /// Appends the offset of each record that is valid JSON. After a malformed one, the search goes
    /// on from the next separator.
    fn find_events(mut self, event_offsets: &mut Vec<u64>, losses: &mut Losses) -> Result<()> {
        loop {
            let start = match self.next_record_start() {
                Ok(Some(start)) => start,
                Ok(None) => return Ok(()),
                // As for invalid UTF-8. Parsing from here meets the same error, and deals with it.
                Err(_) => self.stream.offset(),
            };
            let Err(error) = self.stream.value(limits::NESTING, |_| Ok(())) else {
                event_offsets.push(start);
                continue;
            };
            let is_fault_of_file = error.code == Code::InvalidRequest;
            if !is_fault_of_file {
                return Err(error);
            }

            let next_separator = self.find_separator(start)?;
            self.stream.seek(next_separator);
            // An unfinished record can swallow those after it, and so look like a truncated file.
            // The file is only cut short if no record follows.
            if error.is_truncation() && matches!(self.next_record_start(), Ok(None)) {
                return losses.tolerate_early_end(error, event_offsets.len());
            }
            let malformed = Error::malformed("", start, "a malformed event", TRY_LENIENT);
            losses.tolerate("event:malformed", malformed, RECORD_DROPPED)?;
        }
    }

    /// Steps over separators and white space. Gives the offset of the next record, or `None` at the
    /// end of the file.
    fn next_record_start(&mut self) -> Result<Option<u64>> {
        while self.stream.eat(RECORD_SEPARATOR)? {}
        let has_record = self.stream.peek()?.is_some();
        Ok(has_record.then(|| self.stream.offset()))
    }

    /// The offset of the first separator from `offset` on, or of the end of the file.
    fn find_separator(&mut self, mut offset: u64) -> Result<u64> {
        loop {
            let chunk = self.window.bytes_at(offset, 1)?;
            if chunk.is_empty() {
                return Ok(offset);
            }
            match memchr::memchr(self.separator, chunk) {
                Some(index) => return Ok(offset + index as u64),
                None => offset += chunk.len() as u64,
            }
        }
    }
}
