//! The facts of a qlog as plain data. The field names are the member names in Evidence.

use afterwire_base::prelude::*;
use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::exact::Exact;
use super::stream::Stream;

/// What the events of a qlog add up to.
#[derive(Debug, Serialize, Deserialize)]
pub struct Facts {
    /// The name of the rules by which the events were interpreted.
    pub profile: String,
    /// What the times of events mean. Its origin and unit are `unknown` if the traces disagree.
    pub clock: Clock,
    /// Each trace, in the file's order.
    pub traces: Vec<Trace>,
}

impl Facts {
    /// The `scope` that Evidence gives these facts: they cover every event of the file.
    pub const SCOPE: &str = "all-recorded-events-before-selection";
    /// The `body_bytes` that Evidence gives these facts: they count a stream's bytes, and hold none of them.
    pub const BODY_BYTES: &str = "not-reported";

    /// For each trace, the ordinal after its last event. Traces of 3 and 2 events give `[3, 5]`.
    pub fn trace_ends(&self) -> Vec<u64> {
        let mut ends = Vec::with_capacity(self.traces.len());
        let mut end: u64 = 0;
        for trace in &self.traces {
            end = end.saturating_add(trace.event_count);
            ends.push(end);
        }
        ends
    }
}

/// One endpoint's observation of one connection.
#[derive(Debug, Serialize, Deserialize)]
pub struct Trace {
    /// Its position among the file's traces, from 0.
    pub trace_index: u64,
    /// Its JSON pointer, such as `/traces/0`. `None` if that contains a value declared sensitive.
    pub pointer: Option<String>,
    /// The original destination connection id, as reported. It need not be unique.
    pub odcid: Option<String>,
    /// Who logged it: `client`, `server` or `network`.
    pub vantage_point: Option<String>,
    /// What its times mean.
    pub clock: Clock,
    /// How many events it has.
    pub event_count: u64,
    /// Each stream and direction with a known range, control streams included.
    pub streams: Vec<Stream>,
    /// The packets that the endpoint declared lost.
    pub loss_declarations: Vec<Loss>,
    /// The events whose facts are missing in whole or in part.
    pub incomplete_records: Vec<Cited>,
}

/// An endpoint's declaration that a packet was lost. The packet may have arrived all the same.
#[derive(Debug, Serialize, Deserialize)]
pub struct Loss {
    /// The ordinal of the `packet_lost` event.
    pub record_ordinal: u64,
    /// The packet's number, unless it is missing, invalid or contains a value declared sensitive.
    pub packet_number: Option<Exact<u64>>,
    /// The packet's type as reported, such as `1RTT`.
    pub packet_type: Option<String>,
}

/// A reference to one event.
#[derive(Debug, Serialize, Deserialize)]
pub struct Cited {
    /// The event's position in the file, from 0.
    pub record_ordinal: u64,
}
