//! Reads every event of a qlog, and collects the facts of each trace.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};

use super::{Cited, Clock, Contribution, Direction, Exact, Facts, Loss, Stream, Trace};
use crate::capture::Capture;
use crate::formats::qlog::{self, Event, Frame, MAX_INTEGER, Read};
use crate::redaction::{Declared, Record};
use crate::scanning::{Dialect, TraceLayout};

/// The facts of `capture`, if it is a qlog.
pub fn gather(capture: &mut Capture<'_>, declared: Declared<'_>) -> Result<Option<Facts>> {
    let Some(TraceLayout {
        dialect,
        trace_ends,
    }) = capture.qlog_layout()
    else {
        return Ok(None);
    };
    let arena = Arena::new();
    let container = capture.container(&arena)?.0;
    let (headers, mut traces, mut start) = (qlog::traces(container), Vec::new(), 0);
    for (index, &end) in trace_ends.iter().enumerate() {
        let mut events = Events {
            dialect,
            declared,
            connection: Connection::Unnamed,
            streams: BTreeMap::new(),
            losses: Vec::new(),
            incomplete: BTreeSet::new(),
        };
        for ordinal in start..end {
            capture.read(ordinal, &mut |record| {
                events.add(record);
                Ok(())
            })?;
        }
        let header = headers.get(index).copied().unwrap_or_default();
        let text = |value: Value<'_>| value.text().map(Cow::into_owned);
        let pointer = if container.member("trace").is_some() {
            "/trace".to_owned()
        } else {
            format!("/traces/{index}")
        };
        let streams = events.take_streams();
        traces.push(Trace {
            trace_index: index as u64,
            pointer: declared.clear(pointer),
            odcid: text(header.get("common_fields").get("ODCID")),
            vantage_point: text(header.get("vantage_point").get("type")),
            clock: Clock::of(header, dialect),
            event_count: end - start,
            streams,
            loss_declarations: events.losses,
            incomplete_records: events
                .incomplete
                .into_iter()
                .map(|record_ordinal| Cited { record_ordinal })
                .collect(),
        });
        start = end;
    }
    let clock = Clock::common(traces.iter().map(|trace| &trace.clock), dialect);
    Ok(Some(Facts {
        profile: capture.decoder().rules.concat(),
        clock,
        traces,
    }))
}

/// A sequence can mix connections, whose stream ids have nothing to do with each other. Only the first has facts.
enum Connection {
    Unnamed,
    Group(String),
    /// Another trace's header has come.
    Ended,
}

impl Connection {
    fn has(&mut self, event: Value<'_>) -> bool {
        match (&*self, event.get("group_id").text()) {
            _ if event.member("trace").is_some() && event.member("name").is_none() => {
                *self = Self::Ended
            }
            (Self::Unnamed, Some(group)) => *self = Self::Group(group.into_owned()),
            (Self::Group(own), Some(group)) => return *own == group,
            _ => {}
        }
        !matches!(self, Self::Ended)
    }
}

struct Events<'d> {
    connection: Connection,
    dialect: Dialect,
    declared: Declared<'d>,
    streams: BTreeMap<(u64, Direction), Vec<Contribution>>,
    losses: Vec<Loss>,
    incomplete: BTreeSet<u64>,
}

impl Events<'_> {
    fn add(&mut self, record: &Record<'_>) {
        let (event, record_ordinal) = (
            Event::of(record.reported, record.event_fields),
            record.ordinal,
        );
        let is_complete = if self.dialect == Dialect::Any && !self.connection.has(record.reported) {
            false
        } else if let Some(direction) = event.direction() {
            let direction = if direction == "sent" {
                Direction::Sent
            } else {
                Direction::Received
            };
            let frames = event.data.get("frames");
            let gaps = (0..).zip(frames.items()).filter(|&(index, &frame)| {
                !self.add_frame(frame, direction, record_ordinal, index)
            });
            gaps.count() == 0 && matches!(frames, Value::Array(_))
        } else if event.declares_loss() {
            let number = event.packet_number(self.dialect).0.known();
            let packet_number = number.filter(|&number| self.may_show(number)).map(Exact);
            self.losses.push(Loss {
                record_ordinal,
                packet_number,
                packet_type: event.packet_type().map(Cow::into_owned),
            });
            packet_number.is_some() || (number.is_none() && self.declared.0.is_empty())
        } else {
            // An event without a name may have been a packet.
            event.name.is_some()
        };
        self.incomplete
            .extend((!is_complete).then_some(record_ordinal));
    }

    /// Adds what is known of a frame, and says whether that is all of it.
    fn add_frame(
        &mut self,
        frame: Value<'_>,
        direction: Direction,
        record_ordinal: u64,
        frame_index: u32,
    ) -> bool {
        let Frame {
            stream_id,
            offset,
            length,
            fin,
        } = match Frame::of(frame, self.dialect) {
            Read::Known(Some(frame)) => frame,
            other => return matches!(other, Read::Known(None)),
        };
        let (Read::Known(stream_id), Read::Known(offset), Read::Known(length)) =
            (stream_id, offset, length)
        else {
            return false;
        };
        if offset + length > MAX_INTEGER
            || ![stream_id, offset, length]
                .into_iter()
                .all(|integer| self.may_show(integer))
        {
            return false;
        }
        let contribution = Contribution {
            record_ordinal,
            frame_index,
            offset: Exact(offset),
            length: Exact(length),
            fin: fin.known(),
        };
        self.streams
            .entry((stream_id, direction))
            .or_default()
            .push(contribution);
        contribution.fin.is_some()
    }

    /// The streams, but for those with a derived figure that spells a declared value.
    fn take_streams(&mut self) -> Vec<Stream> {
        let streams = core::mem::take(&mut self.streams).into_iter();
        let streams = streams.map(|((stream_id, direction), contributions)| Stream {
            stream_id: Exact(stream_id),
            direction,
            contributions,
        });
        let (shown, hidden): (Vec<_>, Vec<_>) =
            streams.partition(|stream| self.declared.0.is_empty() || self.may_show_stream(stream));
        self.incomplete.extend(
            hidden
                .iter()
                .flat_map(|stream| &stream.contributions)
                .map(|frame| frame.record_ordinal),
        );
        shown
    }

    fn may_show_stream(&self, stream: &Stream) -> bool {
        let ranges = stream.ranges();
        let totals = stream.totals(&ranges);
        [
            totals.unique_bytes,
            totals.frame_length_sum,
            totals.repeated_bytes,
        ]
        .iter()
        .all(|total| self.may_show(total.0))
            && ranges.iter().all(|range| self.may_show(range.end.0))
            && stream
                .final_sizes()
                .iter()
                .all(|size| self.may_show(size.final_size.0))
    }

    fn may_show(&self, integer: impl itoa::Integer) -> bool {
        self.declared.0.is_empty() || !self.declared.is_in(itoa::Buffer::new().format(integer))
    }
}
