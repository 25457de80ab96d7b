//! Times as applications spell them.

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, civil};
use serde::Serialize;

use super::value::Json;

/// How far from a request a time may be, and still be that request's.
const SKEW: SignedDuration = SignedDuration::from_mins(10);

/// How a time is spelled.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "style", rename_all = "kebab-case")]
pub enum Format {
    Iso {
        separator: char,
        /// The digits after the point; of a trimmed format, the most.
        fraction: usize,
        /// Whether trailing zeros are dropped, and the point with them.
        trimmed: bool,
        /// `Z`, an offset or nothing.
        zone: String,
    },
    /// Seconds since 1970, times ten to the `fraction`.
    Epoch {
        fraction: usize,
        quoted: bool,
    },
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
    pub fn of(value: &Json, rules: Rules) -> Option<Self> {
        let other = || {
            epoch(value)
                .or_else(|| http(value.str()?))
                .or_else(|| date(value.str()?))
        };
        value
            .str()
            .and_then(iso)
            .or_else(|| (rules == Rules::Extended).then(other)?)
    }

    /// The clock in `value`, if it is that of a request at `now`.
    pub fn near(value: &Json, now: Option<Timestamp>, rules: Rules) -> Option<Self> {
        let (clock, now) = (Self::of(value, rules)?, now?);
        let is_today = clock.format == Format::Date && clock.format.spell(now) == *value;
        (is_today || clock.time.duration_since(now).abs() <= SKEW).then_some(clock)
    }

    /// Whether two values are one time, to the coarser of their precisions.
    pub fn agree(own: &Json, other: &Json, rules: Rules) -> bool {
        Self::of(own, rules)
            .zip(Self::of(other, rules))
            .is_some_and(|(own, other)| {
                let unit =
                    10i128.pow(9 - own.format.fraction().min(other.format.fraction()) as u32);
                // The coarser one may be cut or rounded.
                (own.time.as_nanosecond() - other.time.as_nanosecond()).abs() < unit
            })
    }

    /// Whether it ends its fraction in a zero, which a trimmed format never does.
    pub fn is_padded(&self) -> bool {
        let fraction = self.format.fraction() as u32;
        fraction > 0 && self.time.subsec_nanosecond() % 10i32.pow(10 - fraction) == 0
    }

    /// The date and time of day in its own zone.
    pub fn civil(&self) -> civil::DateTime {
        self.format.civil(self.time)
    }
}

impl Format {
    pub fn fraction(&self) -> usize {
        if let Self::Iso { fraction, .. } | Self::Epoch { fraction, .. } = self {
            *fraction
        } else {
            0
        }
    }

    pub fn is_trimmed(&self) -> bool {
        matches!(self, Self::Iso { trimmed: true, .. })
    }

    /// The same spelling, with up to `fraction` digits and no trailing zeros.
    pub fn trimmed(&self, fraction: usize) -> Self {
        match self.clone() {
            Self::Iso {
                separator, zone, ..
            } => Self::Iso {
                separator,
                fraction,
                trimmed: true,
                zone,
            },
            other => other,
        }
    }

    /// Whether the two differ in no more than their fractions.
    pub fn is_like(&self, other: &Self) -> bool {
        self.trimmed(0) == other.trimmed(0)
    }

    pub fn spell(&self, time: Timestamp) -> Json {
        let civil = self.civil(time);
        match self {
            Self::Iso {
                separator,
                fraction,
                trimmed,
                zone,
            } => {
                let digits = format!("{:09}", civil.subsec_nanosecond());
                let digits = if *trimmed {
                    digits[..*fraction].trim_end_matches('0')
                } else {
                    &digits[..*fraction]
                };
                let point = if digits.is_empty() { "" } else { "." };
                format!(
                    "{}{separator}{:.0}{point}{digits}{zone}",
                    civil.date(),
                    civil.time()
                )
                .into()
            }
            Self::Epoch { fraction, quoted } => {
                let count = (time.as_nanosecond() / 10i128.pow(9 - *fraction as u32)) as i64;
                if *quoted {
                    count.to_string().into()
                } else {
                    count.into()
                }
            }
            Self::Http => {
                let printer = jiff::fmt::rfc2822::DateTimePrinter::new();
                printer
                    .timestamp_to_rfc9110_string(&time)
                    .unwrap_or_default()
                    .into()
            }
            Self::Date => civil.date().to_string().into(),
        }
    }

    fn civil(&self, time: Timestamp) -> civil::DateTime {
        let zone = if let Self::Iso { zone, .. } = self {
            offset(zone)
        } else {
            None
        };
        zone.unwrap_or(Offset::UTC).to_datetime(time)
    }
}

fn iso(text: &str) -> Option<Clock> {
    let (stem, rest) = text.split_at_checked(19)?;
    let [
        _,
        _,
        _,
        _,
        b'-',
        _,
        _,
        b'-',
        _,
        _,
        separator @ (b'T' | b' '),
        _,
        _,
        b':',
        ..,
    ] = *stem.as_bytes()
    else {
        return None;
    };
    let fraction = rest.strip_prefix('.').map_or(0, |rest| {
        rest.bytes().take_while(u8::is_ascii_digit).count()
    });
    let (local, zone) = text.split_at(19 + fraction + usize::from(fraction > 0));
    let time = offset(zone)?.to_timestamp(local.parse().ok()?).ok()?;
    Some(Clock {
        time,
        format: Format::Iso {
            separator: separator.into(),
            fraction,
            trimmed: false,
            zone: zone.into(),
        },
    })
}

/// A time without a zone is taken for UTC.
fn offset(zone: &str) -> Option<Offset> {
    if ["", "Z", " UTC"].contains(&zone) {
        return Some(Offset::UTC);
    }
    let pieces = format!("2000-01-01T00:00{}", zone.trim_start());
    jiff::fmt::temporal::Pieces::parse(&pieces)
        .ok()?
        .to_numeric_offset()
}

/// Ten, thirteen or sixteen digits: any time from 2001 to 2286.
fn epoch(value: &Json) -> Option<Clock> {
    let count: i64 = value.integer().or_else(|| value.str()?.parse().ok())?;
    let fraction = count
        .checked_ilog10()?
        .checked_sub(9)
        .filter(|fraction| [0, 3, 6].contains(fraction))?;
    let time = Timestamp::from_microsecond(count * 10i64.pow(6 - fraction)).ok()?;
    Some(Clock {
        time,
        format: Format::Epoch {
            fraction: fraction as usize,
            quoted: value.str().is_some(),
        },
    })
}

fn http(text: &str) -> Option<Clock> {
    let parser = text
        .ends_with(" GMT")
        .then(jiff::fmt::rfc2822::DateTimeParser::new)?;
    Some(Clock {
        time: parser.parse_timestamp(text).ok()?,
        format: Format::Http,
    })
}

fn date(text: &str) -> Option<Clock> {
    let date: civil::Date =
        (text.len() == 10 && text.as_bytes()[4] == b'-').then(|| text.parse().ok())??;
    Some(Clock {
        time: TimeZone::UTC.to_timestamp(date.into()).ok()?,
        format: Format::Date,
    })
}
