//! What the times in a trace mean.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use serde::{Deserialize, Serialize};

use crate::scanning::Dialect;

/// The meaning of an event's `time`. Its digits say nothing of the clock's precision, or that it never steps back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// What times count from: `unix-epoch`, `reference-time`, `previous-event` or `unknown`.
    pub origin: String,
    /// `milliseconds`, `microseconds` or `unknown`.
    pub unit: String,
    /// The trace's `reference_time`, as reported.
    pub reference_time: Option<String>,
    /// Why that is believed.
    pub basis: String,
}

impl Clock {
    pub(super) fn of(trace: Value<'_>, dialect: Dialect) -> Self {
        let common = trace.get("common_fields");
        let has_column = |name: &str| {
            trace.get("event_fields").items().iter().any(|field| {
                field
                    .text()
                    .is_some_and(|field| field.eq_ignore_ascii_case(name))
            })
        };
        let (format, units) = (
            common.get_or_hidden("time_format"),
            trace.get_or_hidden("configuration"),
        );
        let units = if units.is_redacted() {
            units
        } else {
            units.get_or_hidden("time_units")
        };
        let origin = match format.text().as_deref() {
            _ if format.is_redacted() && dialect == Dialect::Any => "unknown",
            None if dialect == Dialect::Profile => {
                return Self::new(
                    "unix-epoch",
                    "milliseconds",
                    "assumed by the profile: aioquic 1.5.0 logs Unix epoch milliseconds",
                );
            }
            Some("relative" | "relative_to_epoch") => "reference-time",
            Some("delta" | "relative_to_previous_event") => "previous-event",
            None if has_column("relative_time") => "reference-time",
            None if has_column("delta_time") => "previous-event",
            Some("absolute") => "unix-epoch",
            _ => "unknown",
        };
        let unit = match units.text().as_deref() {
            _ if units.is_redacted() => "unknown",
            None | Some("ms") => "milliseconds",
            Some("us") => "microseconds",
            Some(_) => "unknown",
        };
        let reference = common.get("reference_time");
        let reference_time = match reference.member("epoch").unwrap_or(reference) {
            Value::Number(number) => Some(number.literal.to_owned()),
            other => other.text().map(Cow::into_owned),
        };
        Self {
            reference_time,
            ..Self::new(
                origin,
                unit,
                "declared by the trace, or qlog's default unit where it declares none",
            )
        }
    }

    /// How many of its units a millisecond has.
    pub fn per_millisecond(&self) -> f64 {
        if self.unit == "microseconds" {
            1e3
        } else {
            1.0
        }
    }

    /// The clock that all traces share.
    pub(super) fn common<'c>(mut clocks: impl Iterator<Item = &'c Self>, dialect: Dialect) -> Self {
        let first = clocks
            .next()
            .cloned()
            .unwrap_or_else(|| Self::of(Value::Null, dialect));
        if clocks.all(|clock| *clock == first) {
            first
        } else {
            Self::new("unknown", "unknown", "each trace has its own")
        }
    }

    fn new(origin: &str, unit: &str, basis: &str) -> Self {
        Self {
            origin: origin.to_owned(),
            unit: unit.to_owned(),
            reference_time: None,
            basis: basis.to_owned(),
        }
    }
}
