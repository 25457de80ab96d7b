//! Small readings that every format shares as it fills in an exchange.
//!
//! A recorded value goes in. What means "unknown", such as an empty string, comes out as `None`.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

const MICROSECONDS_PER_SECOND: f64 = 1e6;

/// The text of `value`, unless it is empty.
pub(crate) fn nonempty_text(value: Value<'_>) -> Option<Cow<'_, str>> {
    value.text().filter(|text| !text.is_empty())
}

/// A number of milliseconds, unless it is negative: HAR writes -1 for what was not measured.
pub(crate) fn measured_ms(milliseconds: Value<'_>) -> Option<f64> {
    milliseconds
        .as_f64()
        .filter(|&milliseconds| milliseconds >= 0.0)
}

/// Seconds since 1970, in ISO 8601.
pub(crate) fn iso_time(seconds: f64) -> Option<String> {
    let time = jiff::Timestamp::from_microsecond(microseconds(seconds)).ok()?;
    Some(time.to_string())
}

/// Seconds as whole microseconds, rounded to the nearest if they are positive.
pub(crate) fn microseconds(seconds: f64) -> i64 {
    // `f64::round` needs `std`.
    (seconds * MICROSECONDS_PER_SECOND + 0.5) as i64
}
