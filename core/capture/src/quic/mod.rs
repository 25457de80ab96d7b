//! What a qlog's events add up to: the bytes of each stream, declared losses, and what is missing.
//!
//! Facts are made from records that have passed the gate, and always from all of them, whichever are selected.

mod clock;
mod gather;
mod stream;

use afterwire_base::prelude::*;
pub use clock::Clock;
pub use gather::gather;
use serde::de::Unexpected;
use serde::{Deserialize, Serialize};
pub use stream::{Contribution, Direction, FinalSize, Range, Stream, Totals, union};

/// An integer that JSON has as a decimal string, so that no reader rounds it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exact<T>(pub T);

impl<T> schemars::JsonSchema for Exact<T> {
    fn schema_name() -> alloc::borrow::Cow<'static, str> {
        "DecimalInteger".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string"})
    }
}

impl<T: core::fmt::Display + Serialize> Serialize for Exact<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&self.0)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de, T: core::str::FromStr + Deserialize<'de>> Deserialize<'de> for Exact<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return T::deserialize(deserializer).map(Self);
        }
        let spelled = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(digits) => digits,
            number => number.to_string(),
        };
        let invalid = |_| {
            serde::de::Error::invalid_value(
                Unexpected::Str(&spelled),
                &"an integer, as a decimal string",
            )
        };
        spelled.parse().map(Self).map_err(invalid)
    }
}

/// The facts of a qlog.
#[derive(Debug, Serialize, Deserialize)]
pub struct Facts {
    /// The rules by which events were interpreted.
    pub profile: String,
    /// What times mean, if that is the same in every trace.
    pub clock: Clock,
    /// Each trace, in the file's order.
    pub traces: Vec<Trace>,
}

impl Facts {
    /// Facts cover every event of the file.
    pub const SCOPE: &str = "all-recorded-events-before-selection";
    /// A qlog holds no body.
    pub const BODY_BYTES: &str = "not-reported";

    /// For each trace, the ordinal after its last event.
    pub fn trace_ends(&self) -> Vec<u64> {
        let add = |end: &mut u64, trace: &Trace| {
            *end = end.saturating_add(trace.event_count);
            Some(*end)
        };
        self.traces.iter().scan(0, add).collect()
    }
}

/// One endpoint's observation of one connection.
#[derive(Debug, Serialize, Deserialize)]
pub struct Trace {
    /// Its position in the file.
    pub trace_index: u64,
    /// Its place in the container, unless that spells a declared value.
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

/// An endpoint's declaration that a packet was lost.
#[derive(Debug, Serialize, Deserialize)]
pub struct Loss {
    /// The event.
    pub record_ordinal: u64,
    /// The packet's number.
    pub packet_number: Option<Exact<u64>>,
    /// The packet's type.
    pub packet_type: Option<String>,
}

/// An event.
#[derive(Debug, Serialize, Deserialize)]
pub struct Cited {
    /// Which.
    pub record_ordinal: u64,
}
