//! A qlog over time, thinned to what a chart can draw.

use alloc::collections::BTreeMap;
use core::cmp::Reverse;

use afterwire_analysis::triage::{Metrics, StreamTotals};
use afterwire_base::prelude::*;
use afterwire_capture::formats::qlog::Event;
use afterwire_capture::quic::Trace;
use afterwire_capture::source::Source;
use serde::{Deserialize, Serialize};

use super::table::Table;

const POINTS: usize = 1500;
const STREAMS: usize = 200;

/// A time, and a figure from then on.
pub type Sample = [f64; 2];

/// One trace.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TraceChart {
    /// Who logged it.
    pub vantage_point: Option<String>,
    /// In bytes.
    pub congestion_window: Vec<Sample>,
    /// Sent and not yet acknowledged.
    pub bytes_in_flight: Vec<Sample>,
    /// The measurements.
    pub latest_rtt_ms: Vec<Sample>,
    /// The estimate.
    pub smoothed_rtt_ms: Vec<Sample>,
    /// When a packet was declared lost, and the ordinal of that event.
    pub losses: Vec<(f64, u64)>,
    /// How many streams it has, each direction apart.
    pub stream_count: usize,
    /// The largest of those.
    pub streams: Vec<StreamChart>,
}

/// A stream that can be drawn.
#[derive(Debug, Serialize, Deserialize)]
pub struct StreamChart {
    /// Its position in the trace's facts.
    pub index: usize,
    /// What it adds up to.
    pub totals: StreamTotals,
}

/// One frame of a stream.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Mark {
    /// The event that has it.
    pub ordinal: u64,
    /// When that was.
    pub time_ms: f64,
    /// Its first offset, and the one after its last.
    pub range: [u64; 2],
    /// Whether an earlier frame had some of those.
    pub is_repeat: bool,
}

pub(super) fn traces(table: &Table, source: &mut Source<'_>) -> Result<Vec<TraceChart>> {
    let Some(facts) = &table.qlog else {
        return Ok(Vec::new());
    };
    let mut charts: Vec<_> = facts
        .traces
        .iter()
        .map(|trace| TraceChart::of(trace, table))
        .collect();
    let (ends, mut lines) = (facts.trace_ends(), table.lines.iter());
    source.each(&mut |record| {
        let index = ends.partition_point(|&end| end <= record.ordinal);
        if let Some((time, chart)) = lines
            .next()
            .and_then(|line| line.start_ms)
            .zip(charts.get_mut(index))
        {
            chart.add(
                time,
                Metrics::of(
                    &Event::of(record.reported, record.event_fields),
                    &facts.traces[index],
                ),
            );
        }
        Ok(())
    })?;
    charts
        .iter_mut()
        .flat_map(TraceChart::series)
        .for_each(|series| *series = extremes(series));
    Ok(charts)
}

impl TraceChart {
    fn of(trace: &Trace, table: &Table) -> Self {
        let streams = trace.streams.iter().map(StreamTotals::of).enumerate();
        let mut streams: Vec<_> = streams
            .map(|(index, totals)| StreamChart { index, totals })
            .collect();
        streams.sort_by_key(|stream| Reverse(stream.totals.unique_bytes));
        streams.truncate(STREAMS);
        let losses = trace
            .loss_declarations
            .iter()
            .map(|loss| loss.record_ordinal);
        let losses: Vec<_> = losses
            .filter_map(|ordinal| Some((table.start_of(ordinal)?, ordinal)))
            .collect();
        Self {
            vantage_point: trace.vantage_point.clone(),
            losses: evenly(&losses).collect(),
            stream_count: trace.streams.len(),
            streams,
            ..Self::default()
        }
    }

    fn add(&mut self, time: f64, metrics: Option<Metrics>) {
        let Some(own) = metrics else { return };
        // A stack logs a round trip of 0 until it has measured one.
        let [latest, smoothed] =
            [own.latest_rtt_ms, own.smoothed_rtt_ms].map(|rtt| rtt.filter(|&own| own > 0.0));
        let figures = [own.congestion_window, own.bytes_in_flight, latest, smoothed];
        for (series, figure) in self.series().into_iter().zip(figures) {
            series.extend(figure.map(|figure| [time, figure]));
        }
    }

    fn series(&mut self) -> [&mut Vec<Sample>; 4] {
        [
            &mut self.congestion_window,
            &mut self.bytes_in_flight,
            &mut self.latest_rtt_ms,
            &mut self.smoothed_rtt_ms,
        ]
    }
}

pub(super) fn stream(table: &Table, trace: usize, index: usize) -> Result<Vec<Mark>> {
    let stream = table
        .qlog
        .as_ref()
        .and_then(|facts| facts.traces.get(trace)?.streams.get(index));
    let stream = stream
        .ok_or_else(|| Error::argument("index", "names no stream", "Take one from `traces`."))?;
    let mut seen = Seen::default();
    let marks = stream.contributions.iter().filter_map(|frame| {
        let range = [
            frame.offset.0,
            frame.offset.0.saturating_add(frame.length.0),
        ];
        let (is_repeat, ordinal) = (seen.add(range), frame.record_ordinal);
        Some(Mark {
            ordinal,
            time_ms: table.start_of(ordinal)?,
            range,
            is_repeat,
        })
    });
    // Thinned apart, so that a rare repeat is not lost among the rest.
    let (repeats, firsts): (Vec<_>, Vec<_>) = marks.partition(|mark| mark.is_repeat);
    Ok(evenly(&firsts).chain(evenly(&repeats)).collect())
}

/// Ranges that do not touch, from each start to its end.
#[derive(Default)]
struct Seen(BTreeMap<u64, u64>);

impl Seen {
    /// Says whether any of the range was there already.
    fn add(&mut self, [start, end]: [u64; 2]) -> bool {
        let (mut joined, mut overlaps) = ([start, end], false);
        while let Some((&from, &to)) = self
            .0
            .range(..=end)
            .next_back()
            .filter(|&(_, &to)| to >= start)
        {
            overlaps |= from.max(start) < to.min(end);
            joined = [joined[0].min(from), joined[1].max(to)];
            self.0.remove(&from);
        }
        self.0.insert(joined[0], joined[1]);
        overlaps
    }
}

fn evenly<T: Copy>(all: &[T]) -> impl Iterator<Item = T> {
    all.iter()
        .step_by(all.len().div_ceil(POINTS).max(1))
        .copied()
}

/// The least and the greatest of each stretch, since a spike is what one looks for.
fn extremes(series: &[Sample]) -> Vec<Sample> {
    let by_figure = |a: &(usize, &Sample), b: &(usize, &Sample)| a.1[1].total_cmp(&b.1[1]);
    let stretches = series.chunks((2 * series.len()).div_ceil(POINTS).max(1));
    stretches
        .flat_map(|stretch| {
            let samples = stretch.iter().enumerate();
            let kept = [
                samples.clone().min_by(by_figure),
                samples.clone().max_by(by_figure),
            ];
            samples
                .filter(move |sample| kept.contains(&Some(*sample)))
                .map(|(_, sample)| *sample)
        })
        .collect()
}
