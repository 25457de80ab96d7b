//! One pass over the file, and the reader that it leaves.

use afterwire_base::json::{
    Item, Stream, {self},
};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};

use super::index::Index;
use super::{check, index};
use crate::scanning::deviation::{Deviations, Named};
use crate::scanning::{Decoder, Dialect, Input, Location, Raw, Reader, Scan, TraceLayout, Visit};

const LIMITATIONS: &[&str] = &[
    "Events are what one endpoint logged, in the file's order. A declared loss does not prove a lost packet.",
    "A qlog has lengths and headers, and no bodies. What it lacks may simply not have been logged.",
];

/// Each array event carries its columns' names along, so those are bounded. Real traces have four or five.
const COLUMNS: usize = 16;
const COLUMN_NAME_BYTES: usize = 64;

/// The traces of a container, which has either several or, in a sequence, one.
pub fn traces(container: Value<'_>) -> Vec<Value<'_>> {
    container.member("traces").map_or_else(
        || vec![container.get("trace")],
        |traces| traces.items().to_vec(),
    )
}

pub(super) fn scan<'w>(input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
    let Input {
        world,
        file,
        validation,
        losses,
        ..
    } = input;
    let Index {
        container,
        offsets,
        trace_ends,
        is_sequence,
    } = index::read(world, file, losses, validation)?;
    let (arena, mut deviations) = (Arena::new(), Deviations::<Named>::new());
    let header = json::parse(&container, &arena, limits::NESTING)?;
    let dialect = check::header(header, is_sequence, validation, &mut deviations)?;
    let columns = |trace: Value<'_>| {
        trace
            .get("event_fields")
            .items()
            .iter()
            .take(COLUMNS)
            .map(|name| {
                name.text()
                    .filter(|name| name.len() <= COLUMN_NAME_BYTES)
                    .unwrap_or_default()
                    .into_owned()
            })
            .collect()
    };
    let columns = traces(header).into_iter().map(columns).collect();

    let total = offsets.len() as u64;
    let layout = TraceLayout {
        dialect,
        trace_ends: trace_ends.clone(),
    };
    let mut events = Events {
        stream: Stream::new(world, file),
        offsets,
        trace_ends,
        columns,
        is_sequence,
    };
    for ordinal in 0..total {
        events.read(ordinal, &mut |event| {
            check::event(&event, dialect, &mut deviations);
            visit(event)
        })?;
    }
    let profile = if dialect == Dialect::Profile {
        "aioquic-1.5.0-qlog-0.3"
    } else {
        "qlog-any@1"
    };
    Ok(Scan {
        deviations: deviations.judge(validation, "a valid qlog", |_| false)?,
        container,
        qlog: Some(layout),
        ..Scan::new(
            Decoder::new("afterwire-qlog", &[profile], validation),
            LIMITATIONS,
            total,
            events,
        )
    })
}

struct Events<'w> {
    stream: Stream<'w>,
    offsets: Vec<u64>,
    trace_ends: Vec<u64>,
    /// For each trace, the names of the items of its array events.
    columns: Vec<Vec<String>>,
    is_sequence: bool,
}

impl Reader for Events<'_> {
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        let trace = self.trace_ends.partition_point(|&end| end <= ordinal);
        let index = ordinal
            - trace
                .checked_sub(1)
                .map_or(0, |before| self.trace_ends[before]);
        self.stream.seek(self.offsets[ordinal as usize]);
        self.stream.value(
            limits::NESTING,
            |Item {
                 value,
                 source,
                 offset,
                 arena,
                 ..
             }| {
                let location = match self.is_sequence {
                    true => Location::ByteRange {
                        offset,
                        bytes: source.len() as u64,
                    },
                    false => Location::JsonPointer {
                        pointer: format!("/traces/{trace}/events/{index}"),
                    },
                };
                let columns = self
                    .columns
                    .get(trace)
                    .filter(|_| matches!(value, Value::Array(_)));
                let event_fields = columns.map(|names| {
                    Value::array(arena, names.iter().map(|name| Value::string(arena, name)))
                });
                visit(Raw {
                    event_fields: event_fields.into(),
                    ..Raw::new(ordinal, location, value, arena)
                })
            },
        )
    }
}
