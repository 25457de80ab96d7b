//! Times as applications spell them.
//!
//! A [`Clock`] is a time read from a value, and a [`Format`] spells another time in the same way.

use core::ops::Range;

use jiff::fmt::rfc2822::{DateTimeParser, DateTimePrinter};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, civil};

use crate::prelude::*;

/// How far a server's clock may be from the recorder's.
const SKEW: SignedDuration = SignedDuration::from_mins(10);
/// The length of `2026-01-05T09:00:00`.
const ISO_STEM: usize = 19;
/// The length of `2026-01-05`.
const ISO_DATE: usize = 10;
/// The numbers that are taken for seconds since 1970: the years 2001 to 2286.
const PLAUSIBLE_SECONDS: Range<f64> = 1e9..1e10;

/// How a time is spelled.
#[derive(Debug, Clone, PartialEq)]
pub enum Format {
    Iso {
        separator: char,
        /// The digits after the point.
        fraction: usize,
        /// `Z`, an offset or nothing.
        zone: String,
    },
    /// Seconds since 1970, times ten to the `fraction`.
    Epoch {
        fraction: usize,
        is_text: bool,
    },
    /// Seconds since 1970, with a fraction.
    Seconds,
    /// As in a `Date` header.
    Http,
    Date,
}

/// A time, and how it was spelled.
#[derive(Debug, Clone)]
pub struct Clock {
    pub time: Timestamp,
    pub format: Format,
}

impl Clock {
    pub fn of(value: &Json) -> Option<Self> {
        let spelled = value
            .as_str()
            .and_then(|text| iso(text).or_else(|| date(text)).or_else(|| http(text)));
        spelled.or_else(|| epoch(value)).or_else(|| seconds(value))
    }

    /// Whether it may have been read off the clock at `now`.
    pub fn is_near(&self, now: Timestamp) -> bool {
        match self.format {
            Format::Date => self.format.spell(now) == self.format.spell(self.time),
            _ => self.time.duration_since(now).abs() <= SKEW,
        }
    }

    /// Whether two calls within a second can give the same value.
    pub fn is_coarse(&self) -> bool {
        matches!(
            self.format,
            Format::Iso { fraction: 0, .. }
                | Format::Epoch { fraction: 0, .. }
                | Format::Http
                | Format::Date
        )
    }
}

impl Format {
    /// The format of all of `values`. Some drop trailing zeros, so the longest fraction is taken.
    pub fn of<'j>(values: impl IntoIterator<Item = &'j Json>) -> Option<Self> {
        let clocks: Vec<Clock> = values.into_iter().map(Clock::of).collect::<Option<_>>()?;
        let fraction = |format: &Self| match format {
            Self::Iso { fraction, .. } => *fraction,
            Self::Epoch { .. } | Self::Seconds | Self::Http | Self::Date => 0,
        };
        clocks
            .into_iter()
            .map(|clock| clock.format)
            .max_by_key(fraction)
    }

    pub fn spell(&self, time: Timestamp) -> Json {
        match self {
            Self::Iso {
                separator,
                fraction,
                zone,
            } => {
                let local = offset(zone).unwrap_or(Offset::UTC).to_datetime(time);
                let nanoseconds = format!("{:09}", local.subsec_nanosecond());
                let point = if *fraction == 0 { "" } else { "." };
                let digits = &nanoseconds[..*fraction];
                let date = local.date();
                let time = local.time();
                format!("{date}{separator}{time:.0}{point}{digits}{zone}").into()
            }
            Self::Epoch { fraction, is_text } => {
                let count = (time.as_nanosecond() / 10i128.pow(9 - *fraction as u32)) as i64;
                if *is_text {
                    count.to_string().into()
                } else {
                    count.into()
                }
            }
            // A whole number would be of another type to most clients.
            Self::Seconds => (time.as_second() as f64 + 0.25).into(),
            Self::Http => {
                let printer = DateTimePrinter::new();
                printer
                    .timestamp_to_rfc9110_string(&time)
                    .unwrap_or_default()
                    .into()
            }
            Self::Date => Offset::UTC.to_datetime(time).date().to_string().into(),
        }
    }
}

/// A value that is the time of its call, or a fixed while after it.
#[derive(Debug, Clone, PartialEq)]
pub struct Stamp {
    pub format: Format,
    pub delay: SignedDuration,
}

impl Stamp {
    pub fn now(format: Format) -> Self {
        Self {
            format,
            delay: SignedDuration::ZERO,
        }
    }

    /// The stamp that gives each value at its time. A delay is believed only if it is the same whole hours for all.
    pub fn learn(examples: &[(&Json, Timestamp)]) -> Option<Self> {
        let format = Format::of(examples.iter().map(|&(value, _)| value))?;
        let clocks: Vec<(Clock, Timestamp)> = examples
            .iter()
            .filter_map(|&(value, now)| Some((Clock::of(value)?, now)))
            .collect();
        if clocks.iter().all(|(clock, now)| clock.is_near(*now)) {
            return Some(Self::now(format));
        }
        let delays = clocks
            .iter()
            .map(|(clock, now)| clock.time.duration_since(*now));
        let minutes = sole(delays.map(rounded_minutes))?;
        let is_credible = format != Format::Date && minutes % 60 == 0;
        is_credible.then(|| Self {
            format,
            delay: SignedDuration::from_mins(minutes),
        })
    }

    pub fn at(&self, now: Timestamp) -> Json {
        self.format
            .spell(now.checked_add(self.delay).unwrap_or(now))
    }
}

fn rounded_minutes(duration: SignedDuration) -> i64 {
    (duration.as_secs() + 30).div_euclid(60)
}

/// Such as `2026-01-05T09:00:00.250Z` or `2026-01-05 09:00:00`.
fn iso(text: &str) -> Option<Clock> {
    let (stem, rest) = text.split_at_checked(ISO_STEM)?;
    let stem = stem.as_bytes();
    if stem[4] != b'-' || stem[13] != b':' || !b"T ".contains(&stem[ISO_DATE]) {
        return None;
    }
    let fraction = rest.strip_prefix('.').map_or(0, |digits| {
        digits.bytes().take_while(u8::is_ascii_digit).count()
    });
    let (local, zone) = text.split_at(ISO_STEM + fraction + usize::from(fraction > 0));
    Some(Clock {
        time: offset(zone)?.to_timestamp(local.parse().ok()?).ok()?,
        format: Format::Iso {
            separator: stem[ISO_DATE].into(),
            fraction,
            zone: zone.into(),
        },
    })
}

/// A time without a zone is taken for UTC.
fn offset(zone: &str) -> Option<Offset> {
    if ["", "Z", " UTC"].contains(&zone) {
        return Some(Offset::UTC);
    }
    let midnight = format!("2000-01-01T00:00{}", zone.trim_start());
    Pieces::parse(&midnight).ok()?.to_numeric_offset()
}

/// Ten, thirteen, sixteen or nineteen digits: any time from 2001 on.
fn epoch(value: &Json) -> Option<Clock> {
    let count = value.to_integer()?;
    let fraction = count
        .checked_ilog10()?
        .checked_sub(9)
        .filter(|fraction| fraction % 3 == 0)?;
    Some(Clock {
        time: Timestamp::from_nanosecond(i128::from(count) * 10i128.pow(9 - fraction)).ok()?,
        format: Format::Epoch {
            fraction: fraction as usize,
            is_text: value.as_str().is_some(),
        },
    })
}

/// Such as `1767603600.25`.
fn seconds(value: &Json) -> Option<Clock> {
    let seconds = value
        .as_f64()
        .filter(|seconds| PLAUSIBLE_SECONDS.contains(seconds))?;
    let time = Timestamp::from_microsecond((seconds * 1e6) as i64).ok()?;
    Some(Clock {
        time,
        format: Format::Seconds,
    })
}

/// Such as `Mon, 05 Jan 2026 09:00:00 GMT`.
fn http(text: &str) -> Option<Clock> {
    if !text.ends_with(" GMT") {
        return None;
    }
    Some(Clock {
        time: DateTimeParser::new().parse_timestamp(text).ok()?,
        format: Format::Http,
    })
}

/// Such as `2026-01-05`.
fn date(text: &str) -> Option<Clock> {
    if text.len() != ISO_DATE || text.as_bytes()[4] != b'-' {
        return None;
    }
    let date: civil::Date = text.parse().ok()?;
    Some(Clock {
        time: TimeZone::UTC.to_timestamp(date.into()).ok()?,
        format: Format::Date,
    })
}
