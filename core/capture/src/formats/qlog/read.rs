//! Reads a qlog in two passes, and leaves a reader that can get any event again.
//!
//! The first pass finds the events. The second checks each and hands it out as a raw record. Only
//! offsets are kept, so the events are never in memory together.

use afterwire_base::json::{self, Stream};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};

use super::container::{self, Serialization};
use super::index::Index;
use super::{check, profile};
use crate::scanning::deviation::Deviations;
use crate::scanning::{
    Decoder, Dialect, Input, Location, RawRecord, RecordReader, Scan, TraceLayout, Visit,
};

const LIMITATIONS: &[&str] = &[
    "Events are what one endpoint logged, in the file's order. A declared loss does not prove a lost packet.",
    "A qlog has lengths and headers, and no bodies. What it lacks may simply not have been logged.",
];

/// Checks each event and gives it to `visit`. Strict validation refuses the file for any deviation.
pub(super) fn scan<'w>(input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
    let Input {
        world,
        file,
        validation,
        losses,
        ..
    } = input;
    let index = Index::build(world, file, losses, validation)?;

    let arena = Arena::new();
    let header = json::parse(&index.container, &arena, limits::NESTING)?;
    let mut deviations = Deviations::new();
    let dialect = match profile::find_mismatch(header, index.serialization) {
        None => Dialect::Aioquic,
        Some(mismatch) => {
            mismatch.refuse_if_strict(validation)?;
            mismatch.note_in(&mut deviations);
            Dialect::Any
        }
    };
    let field_names_by_trace = container::traces(header)
        .into_iter()
        .map(container::event_field_names)
        .collect();

    let total = index.event_offsets.len() as u64;
    let layout = TraceLayout {
        dialect,
        trace_ends: index.trace_ends.clone(),
    };
    let mut reader = EventReader {
        stream: Stream::new(world, file),
        serialization: index.serialization,
        event_offsets: index.event_offsets,
        trace_ends: index.trace_ends,
        field_names_by_trace,
    };
    for ordinal in 0..total {
        reader.read(ordinal, &mut |record| {
            check::event(&record, dialect, &mut deviations);
            visit(record)
        })?;
    }

    let is_excused = |_rule| false;
    let deviations = deviations.judge(validation, "a valid qlog", is_excused)?;
    let rule_set = match dialect {
        Dialect::Aioquic => "aioquic-1.5.0-qlog-0.3",
        Dialect::Any => "qlog-any@1",
    };
    let decoder = Decoder::new("afterwire-qlog", &[rule_set], validation);
    Ok(Scan {
        deviations,
        container: index.container,
        qlog: Some(layout),
        ..Scan::new(decoder, LIMITATIONS, total, reader)
    })
}

/// Reads an event from the offset at which the first pass found it.
struct EventReader<'w> {
    stream: Stream<'w>,
    serialization: Serialization,
    event_offsets: Vec<u64>,
    /// For each trace, the ordinal after its last event.
    trace_ends: Vec<u64>,
    /// For each trace, the names for the items of its array events.
    field_names_by_trace: Vec<Vec<String>>,
}

impl RecordReader for EventReader<'_> {
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        let trace_index = self.trace_ends.partition_point(|&end| end <= ordinal);
        let trace_start = match trace_index {
            0 => 0,
            _ => self.trace_ends[trace_index - 1],
        };
        let index_in_trace = ordinal - trace_start;
        let field_names = self.field_names_by_trace.get(trace_index);

        self.stream.seek(self.event_offsets[ordinal as usize]);
        self.stream.value(limits::NESTING, |event| {
            let location = match self.serialization {
                Serialization::Document => Location::JsonPointer {
                    pointer: format!("/traces/{trace_index}/events/{index_in_trace}"),
                },
                Serialization::Sequence => Location::ByteRange {
                    offset: event.offset,
                    bytes: event.source.len() as u64,
                },
            };
            let mut record = RawRecord::new(ordinal, location, event.value, event.arena);
            if matches!(event.value, Value::Array(_))
                && let Some(names) = field_names
            {
                let names = names.iter().map(|name| Value::string(event.arena, name));
                record.event_fields = Value::array(event.arena, names);
            }
            visit(record)
        })
    }
}
