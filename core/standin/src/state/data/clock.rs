//! Times as applications spell them, such as `2024-05-01T12:00:00.250Z` and `2024-05-01 12:00:00`.

use afterwire_api::value::Json;
use afterwire_base::prelude::*;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp, civil};
use serde::Serialize;

/// How far from a request a time may be, and still be that request's.
const SKEW: SignedDuration = SignedDuration::from_mins(10);

/// The length of a time up to its whole seconds.
const STEM_LENGTH: usize = "2024-05-01T12:00:00".len();

/// A time, and how it was spelled.
#[derive(Debug, Clone)]
pub struct Clock {
    pub time: Timestamp,
    pub format: Format,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "style", rename = "iso")]
pub struct Format {
    /// What stands between the date and the time of day.
    separator: char,
    /// How many digits follow the point. Of a trimmed format, the most.
    pub fraction: usize,
    /// Whether trailing zeros are dropped, and the point with them.
    pub trimmed: bool,
    /// `Z`, an offset or nothing.
    zone: String,
}

impl Clock {
    pub fn parse(value: &Json) -> Option<Self> {
        let text = value.as_str()?;
        let (stem, rest) = text.split_at_checked(STEM_LENGTH)?;
        let stem = stem.as_bytes();
        let separator = char::from(stem[10]);
        if [stem[4], stem[7], stem[13]] != *b"--:" || !['T', ' '].contains(&separator) {
            return None;
        }
        let digits = rest.strip_prefix('.').unwrap_or_default();
        let fraction = digits.bytes().take_while(u8::is_ascii_digit).count();
        let point = usize::from(fraction > 0);
        let (local, zone) = text.split_at(STEM_LENGTH + point + fraction);
        let time = parse_offset(zone)?.to_timestamp(local.parse().ok()?).ok()?;
        let format = Format {
            separator,
            fraction,
            trimmed: false,
            zone: zone.to_owned(),
        };
        Some(Self { time, format })
    }

    /// The clock in `value`, if it may be that of a request at `now`.
    pub fn parse_near(value: &Json, now: Option<Timestamp>) -> Option<Self> {
        let clock = Self::parse(value)?;
        (clock.time.duration_since(now?).abs() <= SKEW).then_some(clock)
    }

    /// Whether two values are one time, to the coarser of their precisions, be that cut or rounded.
    pub fn agree(left: &Json, right: &Json) -> bool {
        let (Some(left), Some(right)) = (Self::parse(left), Self::parse(right)) else {
            return false;
        };
        let digits = left.format.fraction.min(right.format.fraction);
        let unit = 10i128.pow(9 - digits as u32);
        (left.time.as_nanosecond() - right.time.as_nanosecond()).abs() < unit
    }

    /// Whether its fraction ends in a zero, which that of a trimmed format never does.
    pub fn is_padded(&self) -> bool {
        let digits = self.format.fraction as u32;
        digits > 0 && self.time.subsec_nanosecond() % 10i32.pow(10 - digits) == 0
    }

    /// The date and the time of day in its zone.
    pub fn local(&self) -> civil::DateTime {
        self.format.local(self.time)
    }
}

impl Format {
    /// Whether the two differ in no more than their fractions.
    pub fn is_like(&self, other: &Self) -> bool {
        self.separator == other.separator && self.zone == other.zone
    }

    pub fn spell(&self, time: Timestamp) -> Json {
        let local = self.local(time);
        let nanoseconds = format!("{:09}", local.subsec_nanosecond());
        let mut digits = &nanoseconds[..self.fraction];
        if self.trimmed {
            digits = digits.trim_end_matches('0');
        }
        let point = if digits.is_empty() { "" } else { "." };
        let Self {
            separator, zone, ..
        } = self;
        format!(
            "{}{separator}{:.0}{point}{digits}{zone}",
            local.date(),
            local.time()
        )
        .into()
    }

    fn local(&self, time: Timestamp) -> civil::DateTime {
        parse_offset(&self.zone)
            .unwrap_or(Offset::UTC)
            .to_datetime(time)
    }
}

/// A time without a zone is taken for UTC.
fn parse_offset(zone: &str) -> Option<Offset> {
    if ["", "Z", " UTC"].contains(&zone) {
        return Some(Offset::UTC);
    }
    let sample = format!("2000-01-01T00:00{}", zone.trim_start());
    Pieces::parse(&sample).ok()?.to_numeric_offset()
}
