//! Parses the operand of a numeric term, such as `>=400` or `1k..2M,5M`, into ranges.
//!
//! Case never counts. An operand that does not parse gives examples of ones that would.

use core::ops::Bound::{self, Excluded, Included, Unbounded};
use core::ops::RangeBounds;

use afterwire_base::prelude::*;
use afterwire_capture::rows;

use super::Remedy;

/// Each suffix of a size, with how many bytes it stands for.
const SIZE_SUFFIXES: &[(&str, f64)] = &[
    ("", 1.0),
    ("b", 1.0),
    ("k", 1e3),
    ("kb", 1e3),
    ("m", 1e6),
    ("mb", 1e6),
    ("g", 1e9),
    ("gb", 1e9),
    ("kib", 1024.0),
    ("mib", 1024.0 * 1024.0),
];

/// Each suffix of a duration, with how many milliseconds it stands for.
const DURATION_SUFFIXES: &[(&str, f64)] =
    &[("", 1.0), ("ms", 1.0), ("s", 1e3), ("m", 6e4), ("min", 6e4)];

const NO_SUFFIX: &[(&str, f64)] = &[("", 1.0)];

type Range = (Bound<f64>, Bound<f64>);

/// The numbers that are in any of several ranges.
pub(super) struct Ranges(Vec<Range>);

impl Ranges {
    /// Parses ranges that are separated by commas.
    pub fn parse(text: &str, unit: Unit) -> Result<Self, Remedy> {
        let mut ranges = Vec::new();
        for range in text.to_ascii_lowercase().split(',') {
            match parse_range(range, unit) {
                Some(range) => ranges.push(range),
                None => return Err(format!("Write it like {}.", unit.examples())),
            }
        }
        Ok(Self(ranges))
    }

    pub fn contains(&self, number: f64) -> bool {
        self.0.iter().any(|range| range.contains(&number))
    }
}

/// Parses `5`, `=5`, `>5`, `>=5`, `<5`, `<=5`, or `5..9`, which includes both ends.
fn parse_range(text: &str, unit: Unit) -> Option<Range> {
    if let Some((first, last)) = text.split_once("..") {
        let least = unit.parse(first)?.least;
        let most = unit.parse(last)?.most;
        return Some((Included(least), Included(most)));
    }
    let value = text.trim_start_matches(['<', '>', '=']);
    let operator = &text[..text.len() - value.len()];
    let Span { least, most } = unit.parse(value)?;
    match operator {
        "" | "=" => Some((Included(least), Included(most))),
        ">" => Some((Excluded(most), Unbounded)),
        ">=" => Some((Included(least), Unbounded)),
        "<" => Some((Unbounded, Excluded(least))),
        "<=" => Some((Unbounded, Included(most))),
        _ => None,
    }
}

/// What a key's numbers measure, and so how they are written.
#[derive(Clone, Copy)]
pub(super) enum Unit {
    Status,
    Bytes,
    Milliseconds,
    Count,
    /// Written in ISO 8601, and compared as milliseconds since 1970.
    Timestamp,
}

impl Unit {
    /// Parses one value in lower case, with no operator.
    fn parse(self, value: &str) -> Option<Span> {
        let number = match self {
            Self::Status => return parse_status(value),
            Self::Bytes => parse_with_suffix(value, SIZE_SUFFIXES)?,
            Self::Milliseconds => parse_with_suffix(value, DURATION_SUFFIXES)?,
            Self::Count => parse_with_suffix(value, NO_SUFFIX)?,
            Self::Timestamp => rows::iso_time_to_ms(value)?,
        };
        Some(Span {
            least: number,
            most: number,
        })
    }

    fn examples(self) -> &'static str {
        match self {
            Self::Status => "404, 5xx, >=400 or none",
            Self::Bytes => "500, 10k or 1.5M",
            Self::Milliseconds => ">500ms or 1s..2s",
            Self::Count => "7, >7 or 7..9",
            Self::Timestamp => ">=2026-01-05T09:00:00Z",
        }
    }
}

/// The numbers that one value stands for: `5xx` is 500 to 599, and `404` is 404 to 404.
struct Span {
    least: f64,
    most: f64,
}

/// `x` stands for any digit. `none` is 0, the status of a call that got no response.
fn parse_status(value: &str) -> Option<Span> {
    let digits = value.replace("none", "0");
    let least: u16 = digits.replace('x', "0").parse().ok()?;
    let most: u16 = digits.replace('x', "9").parse().ok()?;
    Some(Span {
        least: least.into(),
        most: most.into(),
    })
}

/// Parses a number and multiplies it by its suffix's factor, so `1.5k` is 1500.
fn parse_with_suffix(value: &str, suffixes: &[(&str, f64)]) -> Option<f64> {
    let suffix = value.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number: f64 = value[..value.len() - suffix.len()].parse().ok()?;
    let (_, factor) = suffixes.iter().find(|(known, _)| *known == suffix)?;
    Some(number * factor)
}
