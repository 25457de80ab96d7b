//! Reads from a trace's header what the times of its events mean.
//!
//! The times themselves are never looked at, so nothing is guessed from their size.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use serde::{Deserialize, Serialize};

use crate::redaction::Declared;
use crate::scanning::Dialect;

const UNIX_EPOCH: &str = "unix-epoch";
const REFERENCE_TIME: &str = "reference-time";
const PREVIOUS_EVENT: &str = "previous-event";

const MILLISECONDS: &str = "milliseconds";
const MICROSECONDS: &str = "microseconds";

/// Stands for an origin or a unit.
const UNKNOWN: &str = "unknown";

/// The meaning of an event's `time`. It says nothing of the clock's precision, or that it never steps back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// What times count from: `unix-epoch`, `reference-time`, `previous-event` or `unknown`.
    pub origin: String,
    /// `milliseconds`, `microseconds` or `unknown`.
    pub unit: String,
    /// The trace's `reference_time`, as reported.
    pub reference_time: Option<String>,
    /// Why the origin and the unit are believed, in words.
    pub basis: String,
}

impl Clock {
    /// The clock of the trace that has this header.
    pub(super) fn from_header(header: Value<'_>, dialect: Dialect) -> Self {
        let common_fields = header.get("common_fields");
        let time_format = common_fields.get_or_hidden("time_format");
        // The strict profile admits only aioquic's files, so its clock is known without being declared.
        if dialect == Dialect::Aioquic && time_format.text().is_none() {
            let basis = "assumed by the profile: aioquic 1.5.0 logs Unix epoch milliseconds";
            return Self::new(UNIX_EPOCH, MILLISECONDS, basis);
        }

        let origin = if dialect == Dialect::Any && time_format.is_redacted() {
            UNKNOWN
        } else {
            declared_origin(header, time_format)
        };
        let basis = "declared by the trace, or qlog's default unit where it declares none";
        Self {
            reference_time: reference_time(common_fields),
            ..Self::new(origin, declared_unit(header), basis)
        }
    }

    /// The clock that all of `clocks` are equal to, or an unknown one if they differ.
    pub(super) fn shared<'c>(mut clocks: impl Iterator<Item = &'c Self>, dialect: Dialect) -> Self {
        let Some(first) = clocks.next() else {
            // A file without traces counts as one that declares nothing.
            return Self::from_header(Value::Null, dialect);
        };
        if clocks.all(|clock| clock == first) {
            first.clone()
        } else {
            Self::new(UNKNOWN, UNKNOWN, "each trace has its own")
        }
    }

    /// The same clock, with an empty `basis` if that sentence happens to hold a declared value.
    pub(super) fn without(mut self, declared: Declared<'_>) -> Self {
        if declared.is_in(&self.basis) {
            self.basis.clear();
        }
        self
    }

    /// How many of its units a millisecond has. An unknown unit is taken for milliseconds.
    pub fn per_millisecond(&self) -> f64 {
        if self.unit == MICROSECONDS { 1e3 } else { 1.0 }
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

/// What times count from, by the `time_format` of any of qlog's drafts or else by the name of the time column.
fn declared_origin(header: Value<'_>, time_format: Value<'_>) -> &'static str {
    match time_format.text().as_deref() {
        Some("absolute") => UNIX_EPOCH,
        Some("relative" | "relative_to_epoch") => REFERENCE_TIME,
        Some("delta" | "relative_to_previous_event") => PREVIOUS_EVENT,
        None if has_column(header, "relative_time") => REFERENCE_TIME,
        None if has_column(header, "delta_time") => PREVIOUS_EVENT,
        Some(_) | None => UNKNOWN,
    }
}

/// Whether `event_fields` has `name`. Early drafts write each event as an array, and name its columns there.
fn has_column(header: Value<'_>, name: &str) -> bool {
    let columns = header.get("event_fields").items();
    columns
        .iter()
        .filter_map(|column| column.text())
        .any(|column| column.eq_ignore_ascii_case(name))
}

/// The unit that `configuration.time_units` names. The default applies only if no redaction could hide one.
fn declared_unit(header: Value<'_>) -> &'static str {
    let configuration = header.get_or_hidden("configuration");
    let time_units = configuration.get_or_hidden("time_units");
    if configuration.is_redacted() || time_units.is_redacted() {
        return UNKNOWN;
    }
    match time_units.text().as_deref() {
        None | Some("ms") => MILLISECONDS,
        Some("us") => MICROSECONDS,
        Some(_) => UNKNOWN,
    }
}

/// The `reference_time` as it is spelled: a number, a string or, in later drafts, the `epoch` of an object.
fn reference_time(common_fields: Value<'_>) -> Option<String> {
    let reference = common_fields.get("reference_time");
    match reference.member("epoch").unwrap_or(reference) {
        Value::Number(number) => Some(number.literal.to_owned()),
        other => other.text().map(Cow::into_owned),
    }
}
