//! Phrases that several rules use.

use afterwire_base::prelude::*;
use afterwire_base::wording::counted;

pub use super::scrubbing::quote;

/// As in `The server says “Card declined”.`
pub fn server_says(words: &str) -> String {
    format!("The server says {}.", quote(words))
}

/// Says so if failed calls were made again, and then worked.
pub fn recovery(has_recovered: bool) -> Option<String> {
    has_recovered.then(|| "The same request succeeded later.".to_owned())
}

/// A length of time in its largest unit, as in `40 seconds` or `6 years`.
pub fn time_span(seconds: i64) -> String {
    const UNITS: &[(u64, &str)] = &[
        (365 * 24 * 3600, "year"),
        (24 * 3600, "day"),
        (3600, "hour"),
        (60, "minute"),
    ];
    let seconds = seconds.unsigned_abs();
    // `90 minutes` says more than `1 hour`.
    let fitting = UNITS.iter().find(|(length, _)| seconds >= 2 * length);
    let (length, unit) = fitting.copied().unwrap_or((1, "second"));
    counted(seconds / length, unit)
}

/// Joins the sentences that there are.
pub fn paragraph(sentences: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}
