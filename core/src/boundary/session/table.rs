//! What a session keeps of each record: one [`Line`], with its time counted from 0.
//!
//! Records go in while the file is opened. No header and no body is kept.

use alloc::rc::Rc;

use afterwire_base::prelude::*;
use afterwire_capture::exchange::{Exchange, PHASES};
use afterwire_capture::quic::{Clock, Facts};
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::{Call, Event, Row};
use serde::{Deserialize, Serialize};

/// How much of a URL the viewer's table gets. A `data:` URL can have megabytes.
const MAX_SHOWN_URL_BYTES: usize = 2048;

/// One record in a table.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Line {
    /// What `list` gives for the record.
    pub row: Row<'static>,
    /// Whether it is a call that [failed](Call::failed).
    pub failed: bool,
    /// The [length of the response body](Call::size).
    pub size: Option<u64>,
    /// When it began, counted from the earliest record or, in a qlog, from the earliest of its trace.
    pub start_ms: Option<f64>,
    /// How long each of the [`PHASES`] took. They do not overlap.
    pub phases_ms: [f32; PHASES.len()],
    /// The index of its page among those of the [`Contents`](super::Contents).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page_index: Option<usize>,
}

impl Line {
    /// When it ended. An event, or a call of unknown duration, ends when it begins.
    pub fn end_ms(&self) -> Option<f64> {
        let start_ms = self.start_ms?;
        let duration_ms = self.row.call().and_then(|call| call.time_ms);
        Some(start_ms + duration_ms.unwrap_or(0.0))
    }

    /// The row to filter and sort by. An event has the time that the table shows, and not that of its
    /// trace's clock, which may count in microseconds, from 1970 or from the event before.
    pub(super) fn row_as_shown(&self) -> Cow<'_, Row<'_>> {
        match &self.row {
            Row::Call(_) => Cow::Borrowed(&self.row),
            Row::Event(event) => Cow::Owned(Row::Event(Event {
                ordinal: event.ordinal,
                name: event.name.as_deref().map(Cow::Borrowed),
                time: self.start_ms,
            })),
        }
    }

    /// The line of a record. Its time is still on the producer's clock.
    fn from_record(record: &Record<'_>) -> Self {
        let mut phases_ms = [0.0; PHASES.len()];
        let row = match Exchange::of(record) {
            Some(exchange) => {
                phases_ms = phase_durations(&exchange);
                Row::Call(Call::from_exchange(record, &exchange))
            }
            None => Row::of(record),
        };
        let start_ms = match &row {
            // Producers write the year 1 or 1970 for a time that they do not know.
            Row::Call(call) => call.started_ms().filter(|&since_1970| since_1970 > 0.0),
            Row::Event(event) => event.time,
        };
        Self {
            failed: row.call().is_some_and(|call| call.failed),
            size: row.call().and_then(Call::size),
            row: row.into_static(),
            start_ms,
            phases_ms,
            page_index: None,
        }
    }

    /// A copy in which a URL longer than [`MAX_SHOWN_URL_BYTES`] is cut, and ends in `…`.
    pub(super) fn with_short_url(&self) -> Self {
        let mut line = self.clone();
        if let Row::Call(Call { url: Some(url), .. }) = &mut line.row
            && url.len() > MAX_SHOWN_URL_BYTES
        {
            let end = url.floor_char_boundary(MAX_SHOWN_URL_BYTES);
            *url = format!("{}…", &url[..end]).into();
        }
        line
    }
}

/// The milliseconds of each of the [`PHASES`], or 0 for one that was not measured.
fn phase_durations(exchange: &Exchange<'_>) -> [f32; PHASES.len()] {
    let mut durations = [0.0; PHASES.len()];
    for (name, milliseconds) in exchange.disjoint_phases() {
        if let Some(index) = PHASES.iter().position(|&phase| phase == name) {
            // A larger number would become infinity, which JSON cannot hold.
            durations[index] = milliseconds.min(f32::MAX.into()) as f32;
        }
    }
    durations
}

/// The lines of all the records, in the order of the file.
#[derive(Default)]
pub(super) struct Table {
    pub lines: Vec<Line>,
    /// When the earliest call began, in milliseconds since 1970. [`Table::finish`] sets it.
    pub origin_ms: Option<f64>,
    /// When the last line ends. [`Table::finish`] sets it.
    pub span_ms: f64,
    /// The traces and their streams, if the capture is a qlog.
    pub qlog: Option<Rc<Facts>>,
}

impl Table {
    /// Appends the line of a record, and gives it.
    pub fn add(&mut self, record: &Record<'_>) -> &Line {
        self.lines.push_mut(Line::from_record(record))
    }

    /// Makes the times count from 0, in milliseconds. Call it once, after the last record.
    pub fn finish(&mut self, qlog: Option<Rc<Facts>>) {
        match &qlog {
            Some(facts) => self.start_each_trace_at_zero(facts),
            None => self.origin_ms = start_at_zero(&mut self.lines),
        }
        let ends = self.lines.iter().filter_map(Line::end_ms);
        self.span_ms = ends.fold(0.0, f64::max);
        self.qlog = qlog;
    }

    /// Converts the times of each trace by that trace's own clock.
    fn start_each_trace_at_zero(&mut self, facts: &Facts) {
        let trace_ends = facts.trace_ends();
        let trace_index =
            |line: &Line| trace_ends.partition_point(|&end| end <= line.row.ordinal());
        for lines in self
            .lines
            .chunk_by_mut(|a, b| trace_index(a) == trace_index(b))
        {
            if let Some(trace) = facts.traces.get(trace_index(&lines[0])) {
                convert_to_milliseconds(lines, &trace.clock);
                start_at_zero(lines);
            }
        }
    }

    /// The line of the record with that ordinal. Evidence of only some records may not have it.
    pub fn line(&self, ordinal: u64) -> Option<&Line> {
        let has_ordinal = |line: &&Line| line.row.ordinal() == ordinal;
        // In a capture a record's ordinal is its index, which saves the search.
        let index = usize::try_from(ordinal).ok();
        let at_index = index.and_then(|index| self.lines.get(index));
        at_index
            .filter(has_ordinal)
            .or_else(|| self.lines.iter().find(has_ordinal))
    }

    /// When the record with that ordinal began.
    pub fn start_ms(&self, ordinal: u64) -> Option<f64> {
        self.line(ordinal)?.start_ms
    }
}

/// Turns the times of one trace's events into milliseconds from one origin.
///
/// If the clock counts from the previous event, the times 2, 2 and 1 become 2, 4 and 5.
fn convert_to_milliseconds(lines: &mut [Line], clock: &Clock) {
    let is_delta = clock.origin == "previous-event";
    let mut previous_ms = 0.0;
    for line in lines {
        let Some(time) = &mut line.start_ms else {
            continue;
        };
        let origin_ms = if is_delta { previous_ms } else { 0.0 };
        *time = *time / clock.per_millisecond() + origin_ms;
        previous_ms = *time;
    }
}

/// Shifts the times so that the earliest is 0, and gives what that was. One that is not finite becomes unknown.
fn start_at_zero(lines: &mut [Line]) -> Option<f64> {
    let starts = lines.iter().filter_map(|line| line.start_ms);
    let earliest = starts.reduce(f64::min)?;
    for line in lines {
        let shifted = line.start_ms.map(|start| start - earliest);
        line.start_ms = shifted.filter(|start| start.is_finite());
    }
    Some(earliest)
}
