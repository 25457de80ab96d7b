//! Reads every event of a qlog once, and collects the facts of each trace.
//!
//! No QUIC integer comes out whose digits contain a value declared sensitive, be it read or summed. The events
//! behind such a figure are listed as incomplete instead.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};

use super::clock::Clock;
use super::exact::Exact;
use super::facts::{Cited, Facts, Loss, Trace};
use super::stream::{Contribution, Direction, Stream};
use crate::capture::Capture;
use crate::formats::qlog::{self, Event, MAX_QUIC_INTEGER, Reading, StreamFrame};
use crate::redaction::{Declared, Record};
use crate::scanning::Dialect;

/// The facts of `capture`, or `None` if it is not a qlog.
pub(crate) fn gather_facts(
    capture: &mut Capture<'_>,
    declared: Declared<'_>,
) -> Result<Option<Facts>> {
    let Some(layout) = capture.qlog_layout() else {
        return Ok(None);
    };
    let arena = Arena::new();
    let (container, _) = capture.container(&arena)?;
    let headers = qlog::traces(container);

    let mut traces = Vec::new();
    let mut start = 0;
    for (index, &end) in layout.trace_ends.iter().enumerate() {
        let mut builder = TraceBuilder::new(layout.dialect, declared);
        for ordinal in start..end {
            capture.read(ordinal, &mut |record| {
                builder.add_record(record);
                Ok(())
            })?;
        }
        let header = headers.get(index).copied().unwrap_or_default();
        let pointer = trace_pointer(container, index);
        traces.push(builder.finish(index as u64, pointer, header, end - start));
        start = end;
    }

    let clocks = traces.iter().map(|trace| &trace.clock);
    Ok(Some(Facts {
        profile: capture.decoder().rules.concat(),
        clock: Clock::shared(clocks, layout.dialect).without(declared),
        traces,
    }))
}

/// The JSON pointer of a trace. A file has either one `trace` or an array of `traces`.
fn trace_pointer(container: Value<'_>, index: usize) -> String {
    if container.member("trace").is_some() {
        "/trace".to_owned()
    } else {
        format!("/traces/{index}")
    }
}

/// Tells the events of a trace's first connection from the others.
///
/// A sequence of events can mix connections, whose stream ids have nothing to do with each other. So only the
/// first connection has facts.
enum FirstConnection {
    /// No event has had a `group_id` yet.
    Unnamed,
    /// The first `group_id` that an event had.
    Group(String),
    /// The header of another trace has come, and every later event belongs to that.
    Ended,
}

impl FirstConnection {
    /// Takes note of the next event, and says whether it belongs to the first connection.
    fn accept(&mut self, event: Value<'_>) -> bool {
        let is_trace_header = event.member("trace").is_some() && event.member("name").is_none();
        if is_trace_header {
            *self = Self::Ended;
        }
        match (&*self, event.get("group_id").text()) {
            (Self::Ended, _) => false,
            (Self::Unnamed | Self::Group(_), None) => true,
            (Self::Group(first_group), Some(group)) => *first_group == group,
            (Self::Unnamed, Some(group)) => {
                *self = Self::Group(group.into_owned());
                true
            }
        }
    }
}

/// Collects the facts of one trace, an event at a time.
struct TraceBuilder<'d> {
    dialect: Dialect,
    declared: Declared<'d>,
    first_connection: FirstConnection,
    /// The STREAM frames so far, by stream id and direction.
    frames: BTreeMap<(u64, Direction), Vec<Contribution>>,
    losses: Vec<Loss>,
    incomplete_ordinals: BTreeSet<u64>,
}

impl<'d> TraceBuilder<'d> {
    fn new(dialect: Dialect, declared: Declared<'d>) -> Self {
        Self {
            dialect,
            declared,
            first_connection: FirstConnection::Unnamed,
            frames: BTreeMap::new(),
            losses: Vec::new(),
            incomplete_ordinals: BTreeSet::new(),
        }
    }

    /// Adds the facts of one event, and lists it as incomplete if any are missing.
    fn add_record(&mut self, record: &Record<'_>) {
        let event = Event::from_record(record.reported, record.event_fields);
        let is_other_connection =
            self.dialect == Dialect::Any && !self.first_connection.accept(record.reported);

        let is_complete = if is_other_connection {
            false
        } else if let Some(direction) = packet_direction(&event) {
            self.add_packet(&event, direction, record.ordinal)
        } else if event.declares_loss() {
            self.add_loss(&event, record.ordinal)
        } else {
            // An event without a name may have been a packet.
            event.name.is_some()
        };
        if !is_complete {
            self.incomplete_ordinals.insert(record.ordinal);
        }
    }

    /// Adds the STREAM frames of a packet, and says whether all of its frames are fully known.
    fn add_packet(&mut self, event: &Event<'_>, direction: Direction, record_ordinal: u64) -> bool {
        let Value::Array(frames) = event.data.get("frames") else {
            return false;
        };
        let mut is_complete = true;
        for (frame_index, &frame) in (0..).zip(frames) {
            is_complete &= self.add_frame(frame, direction, record_ordinal, frame_index);
        }
        is_complete
    }

    /// Adds a frame if it is a STREAM frame with a known range, and says whether nothing about it is missing.
    fn add_frame(
        &mut self,
        frame: Value<'_>,
        direction: Direction,
        record_ordinal: u64,
        frame_index: u32,
    ) -> bool {
        let frame = match StreamFrame::parse(frame, self.dialect) {
            Reading::Known(Some(stream_frame)) => stream_frame,
            // A frame of another type has no facts to miss.
            Reading::Known(None) => return true,
            Reading::Unknown | Reading::Invalid => return false,
        };
        let StreamFrame {
            stream_id: Reading::Known(stream_id),
            offset: Reading::Known(offset),
            length: Reading::Known(length),
            fin,
        } = frame
        else {
            return false;
        };
        // QUIC allows no stream to grow past its largest integer.
        if offset + length > MAX_QUIC_INTEGER {
            return false;
        }
        if !(self.may_show(stream_id) && self.may_show(offset) && self.may_show(length)) {
            return false;
        }

        let fin = fin.known();
        let contributions = self.frames.entry((stream_id, direction)).or_default();
        contributions.push(Contribution {
            record_ordinal,
            frame_index,
            offset: Exact(offset),
            length: Exact(length),
            fin,
        });
        fin.is_some()
    }

    /// Adds the declaration that a packet was lost, and says whether it is all that the producer logged.
    fn add_loss(&mut self, event: &Event<'_>, record_ordinal: u64) -> bool {
        let (logged_number, _) = event.packet_number(self.dialect);
        let logged_number = logged_number.known();
        let shown_number = logged_number.filter(|&number| self.may_show(number));
        self.losses.push(Loss {
            record_ordinal,
            packet_number: shown_number.map(Exact),
            packet_type: event.packet_type().map(Cow::into_owned),
        });
        // A producer need not log the number. But if values are declared, it may have been excluded.
        shown_number.is_some() || !self.has_declared_values()
    }

    /// The trace, once all of its events have been added.
    fn finish(
        mut self,
        trace_index: u64,
        pointer: String,
        header: Value<'_>,
        event_count: u64,
    ) -> Trace {
        let streams = self.take_streams();
        let odcid = header.get("common_fields").get("ODCID").text();
        let vantage_point = header.get("vantage_point").get("type").text();
        let incomplete_records = self
            .incomplete_ordinals
            .into_iter()
            .map(|record_ordinal| Cited { record_ordinal })
            .collect();
        Trace {
            trace_index,
            pointer: self.declared.if_safe(pointer),
            odcid: odcid.map(Cow::into_owned),
            vantage_point: vantage_point.map(Cow::into_owned),
            clock: Clock::from_header(header, self.dialect).without(self.declared),
            event_count,
            streams,
            loss_declarations: self.losses,
            incomplete_records,
        }
    }

    /// Turns the frames into streams. A stream that may not be shown is dropped, and its events become incomplete.
    fn take_streams(&mut self) -> Vec<Stream> {
        let mut streams = Vec::new();
        for ((stream_id, direction), contributions) in core::mem::take(&mut self.frames) {
            let stream = Stream {
                stream_id: Exact(stream_id),
                direction,
                contributions,
            };
            if self.may_show_stream(&stream) {
                streams.push(stream);
            } else {
                for frame in &stream.contributions {
                    self.incomplete_ordinals.insert(frame.record_ordinal);
                }
            }
        }
        streams
    }

    /// Whether every figure that is computed from the stream's frames may be shown.
    ///
    /// A range starts at the offset of a frame, which was checked when the frame was added.
    fn may_show_stream(&self, stream: &Stream) -> bool {
        if !self.has_declared_values() {
            return true;
        }
        let ranges = stream.ranges();
        let totals = stream.totals(&ranges);
        let final_sizes = stream.final_sizes();
        self.may_show(totals.unique_bytes.0)
            && self.may_show(totals.frame_length_sum.0)
            && self.may_show(totals.repeated_bytes.0)
            && ranges.iter().all(|range| self.may_show(range.end.0))
            && final_sizes
                .iter()
                .all(|size| self.may_show(size.final_size.0))
    }

    /// Whether the digits of `integer` contain no value declared sensitive. With `23` declared, 1234 is hidden.
    fn may_show(&self, integer: impl itoa::Integer) -> bool {
        !self.has_declared_values() || !self.declared.is_in(itoa::Buffer::new().format(integer))
    }

    fn has_declared_values(&self) -> bool {
        !self.declared.0.is_empty()
    }
}

/// Which way the packet went, or `None` if the event is not that of a packet being sent or received.
fn packet_direction(event: &Event<'_>) -> Option<Direction> {
    if event.direction()? == "sent" {
        Some(Direction::Sent)
    } else {
        Some(Direction::Received)
    }
}
