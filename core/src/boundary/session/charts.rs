//! Each trace of a qlog over time: its congestion, round trips, losses and streams.
//!
//! The events are read once more for their metrics. Every series is thinned, so its size does not
//! grow with the file.

use core::cmp::Reverse;

use afterwire_analysis::triage::{Metrics, StreamTotals};
use afterwire_base::prelude::*;
use afterwire_capture::formats::qlog::Event;
use afterwire_capture::quic::Trace;
use afterwire_capture::source::Source;
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::thinning::{Sample, thin_evenly, thin_to_extremes};

/// What a viewer draws of one trace. Times count from the trace's first event.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TraceChart {
    /// Who logged the trace, such as `client` or `server`.
    pub vantage_point: Option<String>,
    /// How many bytes may be in flight.
    pub congestion_window: Vec<Sample>,
    /// How many bytes were sent and not yet acknowledged.
    pub bytes_in_flight: Vec<Sample>,
    /// The measurements of the round-trip time.
    pub latest_rtt_ms: Vec<Sample>,
    /// The running estimate of the round-trip time.
    pub smoothed_rtt_ms: Vec<Sample>,
    /// When a packet was declared lost, and the ordinal of that event.
    pub losses: Vec<(f64, u64)>,
    /// How many streams the trace has. The two directions of a stream count as two.
    pub stream_count: usize,
    /// Its streams, the largest first.
    pub streams: Vec<StreamChart>,
}

/// A stream that can be drawn.
#[derive(Debug, Serialize, Deserialize)]
pub struct StreamChart {
    /// Its position among all the streams of its trace.
    pub index: usize,
    /// What its frames add up to.
    pub totals: StreamTotals,
}

/// A chart for each trace. A capture that is no qlog has none.
pub(super) fn trace_charts(table: &Table, source: &mut Source<'_>) -> Result<Vec<TraceChart>> {
    let Some(facts) = &table.qlog else {
        return Ok(Vec::new());
    };
    let mut charts = Vec::with_capacity(facts.traces.len());
    for trace in &facts.traces {
        charts.push(TraceChart::new(trace, table));
    }

    let trace_ends = facts.trace_ends();
    // The table has a line for each record, in the order in which the source gives them.
    let mut lines = table.lines.iter();
    source.each(&mut |record| {
        let trace_index = trace_ends.partition_point(|&end| end <= record.ordinal);
        let time_ms = lines.next().and_then(|line| line.start_ms);
        if let Some(time_ms) = time_ms
            && let Some(chart) = charts.get_mut(trace_index)
        {
            let event = Event::from_record(record.reported, record.event_fields);
            if let Some(metrics) = Metrics::from_event(&event, &facts.traces[trace_index]) {
                chart.add_samples(time_ms, &metrics);
            }
        }
        Ok(())
    })?;

    for chart in &mut charts {
        for series in chart.series_mut() {
            *series = thin_to_extremes(series);
        }
    }
    Ok(charts)
}

impl TraceChart {
    /// A chart with the trace's losses and streams, and no samples yet.
    fn new(trace: &Trace, table: &Table) -> Self {
        Self {
            vantage_point: trace.vantage_point.clone(),
            losses: timed_losses(trace, table),
            stream_count: trace.streams.len(),
            streams: streams_by_size(trace),
            ..Self::default()
        }
    }

    /// Adds a sample to the series of each metric that an event reports.
    fn add_samples(&mut self, time_ms: f64, metrics: &Metrics) {
        // A QUIC stack logs a round trip of 0 until it has measured one.
        let is_measured = |&rtt_ms: &f64| rtt_ms > 0.0;
        // In the order of `series_mut`.
        let values = [
            metrics.congestion_window,
            metrics.bytes_in_flight,
            metrics.latest_rtt_ms.filter(is_measured),
            metrics.smoothed_rtt_ms.filter(is_measured),
        ];
        for (series, value) in self.series_mut().into_iter().zip(values) {
            if let Some(value) = value {
                series.push([time_ms, value]);
            }
        }
    }

    fn series_mut(&mut self) -> [&mut Vec<Sample>; 4] {
        [
            &mut self.congestion_window,
            &mut self.bytes_in_flight,
            &mut self.latest_rtt_ms,
            &mut self.smoothed_rtt_ms,
        ]
    }
}

/// The time and the ordinal of the events that declare a packet lost, thinned.
fn timed_losses(trace: &Trace, table: &Table) -> Vec<(f64, u64)> {
    let mut losses = Vec::new();
    for loss in &trace.loss_declarations {
        if let Some(time_ms) = table.start_ms(loss.record_ordinal) {
            losses.push((time_ms, loss.record_ordinal));
        }
    }
    thin_evenly(&losses).collect()
}

/// The streams, those with the most distinct bytes first.
fn streams_by_size(trace: &Trace) -> Vec<StreamChart> {
    let mut streams = Vec::with_capacity(trace.streams.len());
    for (index, stream) in trace.streams.iter().enumerate() {
        let totals = StreamTotals::from_stream(stream);
        streams.push(StreamChart { index, totals });
    }
    streams.sort_by_key(|stream| Reverse(stream.totals.unique_bytes));
    streams
}
