//! Texts that give a time relative to the present, such as `5 minutes ago`. They change with no write.

use super::placed_scalars;
use crate::names::Words;
use crate::prelude::*;

const UNITS: Words = Words(&[
    "moment", "second", "sec", "minute", "min", "hour", "day", "week", "month", "year",
]);
/// The words of `less than a minute` and of `2 hours, 3 minutes`. A longer text is prose.
const LONGEST_SPAN: usize = 4;

/// Whether all of a text is such a time.
pub fn is_relative_time(text: &str) -> bool {
    let Some(span) = text.strip_suffix(" ago") else {
        return false;
    };
    let mut words = span.split_whitespace();
    let ends_in_unit = words
        .next_back()
        .is_some_and(|last| UNITS.has(last.trim_end_matches('s')));
    ends_in_unit && words.count() < LONGEST_SPAN
}

/// The places at which a value has a text such as `5 minutes ago`.
pub fn relative_times(value: &Json) -> Vec<Path> {
    let mut scalars = placed_scalars(value);
    scalars.retain(|(_, scalar)| scalar.as_str().is_some_and(is_relative_time));
    scalars.into_iter().map(|(place, _)| place).collect()
}
