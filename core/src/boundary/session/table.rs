//! What a session keeps of each record, on one time axis.

use alloc::rc::Rc;

use afterwire_base::prelude::*;
use afterwire_capture::exchange::{Exchange, PHASES};
use afterwire_capture::quic::Facts;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::{Call, Row};
use serde::{Deserialize, Serialize};

/// A `data:` URL can have megabytes.
const SHOWN_URL_BYTES: usize = 2048;

/// One record in a table.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Line {
    /// Its headline.
    pub row: Row<'static>,
    /// As [`Call::failed`].
    pub failed: bool,
    /// As [`Call::size`].
    pub size: Option<u64>,
    /// When it began, counted from the first record or, in a qlog, from the first of its trace.
    pub start_ms: Option<f64>,
    /// How long each of the [`PHASES`] took. They do not overlap.
    pub phases_ms: [f32; PHASES.len()],
}

impl Line {
    /// When it ended.
    pub fn end_ms(&self) -> Option<f64> {
        Some(self.start_ms? + self.row.call().and_then(|call| call.time_ms).unwrap_or(0.0))
    }

    pub(super) fn abridged(&self) -> Self {
        let mut line = self.clone();
        if let Row::Call(Call { url: Some(url), .. }) = &mut line.row
            && url.len() > SHOWN_URL_BYTES
        {
            *url = format!("{}…", &url[..url.floor_char_boundary(SHOWN_URL_BYTES)]).into();
        }
        line
    }
}

#[derive(Default)]
pub(super) struct Table {
    pub lines: Vec<Line>,
    pub span_ms: f64,
    pub qlog: Option<Rc<Facts>>,
}

impl Table {
    pub fn add(&mut self, record: &Record<'_>) -> &Line {
        let mut phases_ms = [0.0; PHASES.len()];
        let row = Exchange::of(record).map_or_else(
            || Row::of(record),
            |exchange| {
                for (name, milliseconds) in exchange.disjoint_phases() {
                    let slots = phases_ms
                        .iter_mut()
                        .zip(PHASES)
                        .filter(|&(_, own)| own == name);
                    slots.for_each(|(slot, _)| *slot = milliseconds.min(f32::MAX.into()) as f32);
                }
                Row::Call(Call::of(record, &exchange))
            },
        );
        let (failed, size, start_ms) = match &row {
            // Producers write the year 1 or 1970 for a time that they do not know.
            Row::Call(call) => (
                call.failed,
                call.size(),
                call.started_ms().filter(|&own| own > 0.0),
            ),
            Row::Event(event) => (false, None, event.time),
        };
        self.lines.push_mut(Line {
            row: row.into_static(),
            failed,
            size,
            start_ms,
            phases_ms,
        })
    }

    /// Makes the times count from 0.
    pub fn finish(&mut self, qlog: Option<Rc<Facts>>) {
        match &qlog {
            Some(facts) => self.follow_clocks(facts),
            None => count_from_first(&mut self.lines),
        }
        self.span_ms = self
            .lines
            .iter()
            .filter_map(Line::end_ms)
            .fold(0.0, f64::max);
        self.qlog = qlog;
    }

    fn follow_clocks(&mut self, facts: &Facts) {
        let ends = facts.trace_ends();
        let trace_of = |line: &Line| ends.partition_point(|&end| end <= line.row.ordinal());
        for lines in self.lines.chunk_by_mut(|a, b| trace_of(a) == trace_of(b)) {
            let Some(trace) = facts.traces.get(trace_of(&lines[0])) else {
                continue;
            };
            let (is_delta, mut previous) = (trace.clock.origin == "previous-event", 0.0);
            for time in lines.iter_mut().filter_map(|line| line.start_ms.as_mut()) {
                *time =
                    *time / trace.clock.per_millisecond() + if is_delta { previous } else { 0.0 };
                previous = *time;
            }
            count_from_first(lines);
        }
    }

    /// When the record with that ordinal began. Evidence of some records may not have it.
    pub fn start_of(&self, ordinal: u64) -> Option<f64> {
        let has_it = |line: &&Line| line.row.ordinal() == ordinal;
        let at_its_place = usize::try_from(ordinal)
            .ok()
            .and_then(|at| self.lines.get(at))
            .filter(has_it);
        at_its_place
            .or_else(|| self.lines.iter().find(has_it))?
            .start_ms
    }
}

fn count_from_first(lines: &mut [Line]) {
    let first = lines
        .iter()
        .filter_map(|line| line.start_ms)
        .fold(f64::INFINITY, f64::min);
    for line in lines {
        line.start_ms = line
            .start_ms
            .map(|time| time - first)
            .filter(|time| time.is_finite());
    }
}
