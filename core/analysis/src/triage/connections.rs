//! The figures of a qlog: for each trace its packets, losses, streams and round-trip time.
//!
//! The qlog's facts and then its events go in, and a [`Connection`] for each trace comes out. A
//! loss is never inferred: only those that the trace declares are counted.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Number, Value};
use afterwire_capture::formats::qlog::Event;
use afterwire_capture::quic::{Direction, Exact, Facts, Stream, Trace};
use afterwire_capture::redaction::Record;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::distribution::{Percentiles, Ranking};

/// The figures of one trace.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Connection {
    /// The trace's position in the qlog.
    pub trace_index: u64,
    /// Who logged it, such as `client` or `server`.
    pub vantage_point: Option<String>,
    /// How many packets it logged as sent.
    pub packets_sent: u64,
    /// How many packets it logged as received.
    pub packets_received: u64,
    /// How many packets it declared lost.
    pub packets_lost: usize,
    /// The ordinals of the first few events that declared a loss.
    pub loss_ordinals: Vec<u64>,
    /// The spread of its round-trip samples or, if it logged none, of its smoothed estimates.
    pub rtt_ms: Option<Percentiles>,
    /// How many streams it has, counting each direction as one.
    pub stream_count: usize,
    /// How many bytes of all its streams were repeats of earlier ones.
    pub repeated_bytes: Exact<u128>,
    /// The streams with the most repeated bytes first, and among equals the largest.
    pub streams: Vec<StreamTotals>,
}

/// The figures of one stream in one direction.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct StreamTotals {
    /// QUIC's id for the stream.
    pub stream_id: Exact<u64>,
    /// Which way its data went.
    pub direction: Direction,
    /// How many frames it had.
    pub frames: usize,
    /// Its bytes, counting each offset once.
    pub unique_bytes: Exact<u128>,
    /// The bytes at offsets that another frame had carried too.
    pub repeated_bytes: Exact<u128>,
}

impl StreamTotals {
    /// Sums up the frames of `stream`.
    pub fn from_stream(stream: &Stream) -> Self {
        let totals = stream.totals(&stream.ranges());
        Self {
            stream_id: stream.stream_id,
            direction: stream.direction,
            frames: stream.contributions.len(),
            unique_bytes: totals.unique_bytes,
            repeated_bytes: totals.repeated_bytes,
        }
    }

    /// Ranks by repeated bytes. The fraction is at most 1 and shrinks as the stream grows, so it
    /// only breaks ties, in favour of the larger stream.
    fn score(&self) -> f64 {
        let tie_breaker = 1.0 / (self.unique_bytes.0 + 1) as f64;
        self.repeated_bytes.0 as f64 - tie_breaker
    }
}

/// What one event says of loss recovery and congestion. It has only the values that changed.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Metrics {
    /// The latest sample of the round-trip time.
    pub latest_rtt_ms: Option<f64>,
    /// The running estimate of the round-trip time.
    pub smoothed_rtt_ms: Option<f64>,
    /// How many bytes may be in flight.
    pub congestion_window: Option<f64>,
    /// How many bytes were sent and not yet acknowledged.
    pub bytes_in_flight: Option<f64>,
}

impl Metrics {
    /// The metrics in `event`, which is of `trace`, or `None` if it is another kind of event.
    pub fn from_event(event: &Event<'_>, trace: &Trace) -> Option<Self> {
        if !event.updates_metrics() {
            return None;
        }
        let number = |name| as_number(event.data.get(name));
        // A trace whose clock counts microseconds gives its round-trip times in those too.
        let milliseconds = |name| Some(number(name)? / trace.clock.per_millisecond());
        Some(Self {
            latest_rtt_ms: milliseconds("latest_rtt"),
            smoothed_rtt_ms: milliseconds("smoothed_rtt"),
            congestion_window: number("congestion_window").or_else(|| number("cwnd")),
            bytes_in_flight: number("bytes_in_flight"),
        })
    }
}

/// A qlog may write a number as a string.
fn as_number(value: Value<'_>) -> Option<f64> {
    value
        .as_f64()
        .or_else(|| Number::json(&value.text()?).to_f64())
}

/// The running figures of each trace of a qlog.
pub(crate) struct ConnectionTally<'f> {
    facts: &'f Facts,
    /// For each trace, the ordinal after its last event.
    trace_ends: Vec<u64>,
    /// One for each trace.
    tallies: Vec<TraceTally>,
}

impl<'f> ConnectionTally<'f> {
    pub fn new(facts: &'f Facts) -> Self {
        Self {
            facts,
            trace_ends: facts.trace_ends(),
            tallies: facts.traces.iter().map(|_| TraceTally::default()).collect(),
        }
    }

    /// Counts one event for the trace that it belongs to.
    pub fn add(&mut self, record: &Record<'_>) {
        let index = self
            .trace_ends
            .partition_point(|&end| end <= record.ordinal);
        if let Some(trace) = self.facts.traces.get(index) {
            let event = Event::from_record(record.reported, record.event_fields);
            self.tallies[index].add(&event, record.ordinal, trace);
        }
    }

    /// The figures of each trace. Each list in them has at most `limit` items.
    pub fn finish(self, limit: u64) -> Vec<Connection> {
        let limit = usize::try_from(limit).unwrap_or(usize::MAX);
        let traces = self.facts.traces.iter().zip(self.tallies);
        traces
            .map(|(trace, tally)| tally.finish(trace, limit))
            .collect()
    }
}

/// What the events of one trace say beyond its facts.
#[derive(Default)]
struct TraceTally {
    packets_sent: u64,
    packets_received: u64,
    /// How many of the trace's loss declarations have been seen, and the packets that they declare.
    seen_declarations: usize,
    declared_packets: u64,
    rtt_samples_ms: Vec<f64>,
    rtt_estimates_ms: Vec<f64>,
}

impl TraceTally {
    fn add(&mut self, event: &Event<'_>, ordinal: u64, trace: &Trace) {
        let direction = event.direction();
        self.packets_sent += u64::from(direction == Some("sent"));
        self.packets_received += u64::from(direction == Some("received"));
        if event.declares_loss() && has_loss_at(trace, ordinal) {
            self.seen_declarations += 1;
            self.declared_packets = self.declared_packets.saturating_add(event.lost_packets());
        }
        let Some(metrics) = Metrics::from_event(event, trace) else {
            return;
        };
        // A QUIC stack logs 0 until it has measured anything.
        let is_measured = |rtt_ms: &f64| *rtt_ms > 0.0;
        if let Some(sample) = metrics.latest_rtt_ms.filter(is_measured) {
            self.rtt_samples_ms.push(sample);
        }
        if let Some(estimate) = metrics.smoothed_rtt_ms.filter(is_measured) {
            self.rtt_estimates_ms.push(estimate);
        }
    }

    fn finish(mut self, trace: &Trace, limit: usize) -> Connection {
        let mut streams = Ranking::new(limit);
        let mut repeated_bytes = 0;
        for stream in &trace.streams {
            let totals = StreamTotals::from_stream(stream);
            repeated_bytes += totals.repeated_bytes.0;
            streams.offer(totals.score(), || totals);
        }
        // Evidence of selected records lacks some events, each of which is about a packet at least.
        let unseen_declarations = trace.loss_declarations.len() - self.seen_declarations;
        let declared_packets = usize::try_from(self.declared_packets).unwrap_or(usize::MAX);
        let first_losses = trace.loss_declarations.iter().take(limit);
        let rtt_ms = Percentiles::from_values(&mut self.rtt_samples_ms)
            .or_else(|| Percentiles::from_values(&mut self.rtt_estimates_ms));
        Connection {
            trace_index: trace.trace_index,
            vantage_point: trace.vantage_point.clone(),
            packets_sent: self.packets_sent,
            packets_received: self.packets_received,
            packets_lost: declared_packets.saturating_add(unseen_declarations),
            loss_ordinals: first_losses.map(|loss| loss.record_ordinal).collect(),
            rtt_ms,
            stream_count: trace.streams.len(),
            repeated_bytes: Exact(repeated_bytes),
            streams: streams.finish(),
        }
    }
}

/// Whether the facts have a loss for that event. They have none for the events of another connection.
fn has_loss_at(trace: &Trace, ordinal: u64) -> bool {
    let losses = &trace.loss_declarations;
    losses
        .binary_search_by_key(&ordinal, |loss| loss.record_ordinal)
        .is_ok()
}
