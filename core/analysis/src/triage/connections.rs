//! The figures of a qlog: for each trace its packets, losses, streams and round-trip time.

use afterwire_base::prelude::*;
use afterwire_base::tree::Number;
use afterwire_capture::formats::qlog::Event;
use afterwire_capture::quic::{Direction, Exact, Facts, Stream, Totals, Trace};
use afterwire_capture::redaction::Record;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::distribution::{Greatest, Percentiles};

/// The figures of one trace.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Connection {
    /// Which.
    pub trace_index: u64,
    /// Who logged it.
    pub vantage_point: Option<String>,
    /// How many packets it logged as sent.
    pub packets_sent: u64,
    /// How many as received.
    pub packets_received: u64,
    /// How many it declared lost.
    pub packets_lost: usize,
    /// The first of those declarations.
    pub loss_ordinals: Vec<u64>,
    /// Of the round-trip samples that it logged or, if it logged none, of its smoothed estimates.
    pub rtt_ms: Option<Percentiles>,
    /// How many streams it has, each direction apart.
    pub stream_count: usize,
    /// How many bytes of those were in more than one frame.
    pub repeated_bytes: Exact<u128>,
    /// The streams with the most repeats, then the largest.
    pub streams: Vec<StreamTotals>,
}

/// One stream in one direction.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct StreamTotals {
    /// Which.
    pub stream_id: Exact<u64>,
    /// Which way.
    pub direction: Direction,
    /// How many frames it had.
    pub frames: usize,
    /// Each offset once.
    pub unique_bytes: Exact<u128>,
    /// The offsets that came again.
    pub repeated_bytes: Exact<u128>,
}

impl StreamTotals {
    pub fn of(stream: &Stream) -> Self {
        let Totals {
            unique_bytes,
            repeated_bytes,
            ..
        } = stream.totals(&stream.ranges());
        let Stream {
            stream_id,
            direction,
            ref contributions,
        } = *stream;
        Self {
            stream_id,
            direction,
            frames: contributions.len(),
            unique_bytes,
            repeated_bytes,
        }
    }
}

/// What an event says of recovery. It names only what has changed.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Metrics {
    /// The latest sample.
    pub latest_rtt_ms: Option<f64>,
    /// The estimate.
    pub smoothed_rtt_ms: Option<f64>,
    /// In bytes.
    pub congestion_window: Option<f64>,
    /// Sent and not yet acknowledged.
    pub bytes_in_flight: Option<f64>,
}

impl Metrics {
    /// A trace that counts its time in microseconds does the same here.
    pub fn of(event: &Event<'_>, trace: &Trace) -> Option<Self> {
        let get = |name| {
            event
                .data
                .get(name)
                .as_f64()
                .or_else(|| Number::json(&event.data.get(name).text()?).to_f64())
        };
        let time = |name| get(name).map(|own| own / trace.clock.per_millisecond());
        event.updates_metrics().then(|| Self {
            latest_rtt_ms: time("latest_rtt"),
            smoothed_rtt_ms: time("smoothed_rtt"),
            congestion_window: get("congestion_window").or_else(|| get("cwnd")),
            bytes_in_flight: get("bytes_in_flight"),
        })
    }
}

pub(crate) struct Connections<'f> {
    facts: &'f Facts,
    /// For each trace, the ordinal after its last event.
    ends: Vec<u64>,
    /// With the samples and the estimates of each.
    tallies: Vec<(Connection, [Vec<f64>; 2])>,
}

impl<'f> Connections<'f> {
    pub fn new(facts: &'f Facts) -> Self {
        Self {
            facts,
            ends: facts.trace_ends(),
            tallies: facts.traces.iter().map(|_| Default::default()).collect(),
        }
    }

    pub fn add(&mut self, record: &Record<'_>) {
        let index = self.ends.partition_point(|&end| end <= record.ordinal);
        let Some((trace, (connection, [samples, estimates]))) = self
            .facts
            .traces
            .get(index)
            .zip(self.tallies.get_mut(index))
        else {
            return;
        };
        let event = Event::of(record.reported, record.event_fields);
        connection.packets_sent += u64::from(event.direction() == Some("sent"));
        connection.packets_received += u64::from(event.direction() == Some("received"));
        if let Some(metrics) = Metrics::of(&event, trace) {
            // A stack logs 0 until it has measured anything.
            samples.extend(metrics.latest_rtt_ms.filter(|&own| own > 0.0));
            estimates.extend(metrics.smoothed_rtt_ms.filter(|&own| own > 0.0));
        }
    }

    pub fn finish(self, top: u64) -> Vec<Connection> {
        let top = usize::try_from(top).unwrap_or(usize::MAX);
        let finish = |(trace, (counted, [mut samples, mut estimates])): (
            &Trace,
            (Connection, [Vec<f64>; 2]),
        )| {
            let (mut streams, mut repeated) = (Greatest::new(top), 0);
            for stream in &trace.streams {
                let totals = StreamTotals::of(stream);
                repeated += totals.repeated_bytes.0;
                streams.offer(
                    totals.repeated_bytes.0 as f64 - 1.0 / (totals.unique_bytes.0 + 1) as f64,
                    || totals,
                );
            }
            Connection {
                trace_index: trace.trace_index,
                vantage_point: trace.vantage_point.clone(),
                packets_lost: trace.loss_declarations.len(),
                loss_ordinals: trace
                    .loss_declarations
                    .iter()
                    .take(top)
                    .map(|loss| loss.record_ordinal)
                    .collect(),
                rtt_ms: Percentiles::of(&mut samples).or_else(|| Percentiles::of(&mut estimates)),
                stream_count: trace.streams.len(),
                repeated_bytes: Exact(repeated),
                streams: streams.finish(),
                ..counted
            }
        };
        self.facts
            .traces
            .iter()
            .zip(self.tallies)
            .map(finish)
            .collect()
    }
}
