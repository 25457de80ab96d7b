//! What a value's spelling says: whether it is a time, a drawn identifier or a link.

use afterwire_api::value::Json;
use afterwire_api::words;
use afterwire_base::prelude::*;
use jiff::fmt::{rfc2822, temporal};
use jiff::tz::Offset;
use jiff::{Timestamp, civil};

/// A time, and how it was spelled.
pub struct Clock {
    pub time: Timestamp,
    pub style: Style,
}

/// How a time is spelled, apart from the length of an ISO time's fraction.
#[derive(PartialEq)]
pub enum Style {
    /// `2024-05-01T12:00:00.5Z`.
    Iso { separator: u8, zone: String },
    /// Seconds, milliseconds or microseconds since 1970.
    Epoch { digits: u32 },
    /// As in a `Date` header.
    Http,
    /// `2024-05-01`.
    Date,
}

impl Clock {
    pub fn parse(value: &Json) -> Option<Self> {
        Self::parse_epoch(value).or_else(|| {
            let text = value.as_str()?;
            Self::parse_iso(text)
                .or_else(|| Self::parse_http(text))
                .or_else(|| Self::parse_date(text))
        })
    }

    fn parse_iso(text: &str) -> Option<Self> {
        let (stem, rest) = text.split_at_checked("2024-05-01T12:00:00".len())?;
        let separator = stem.as_bytes()[10];
        let zone = rest.trim_start_matches(|c: char| c == '.' || c.is_ascii_digit());
        let local: civil::DateTime = text.strip_suffix(zone)?.parse().ok()?;
        let offset = if ["", "Z", " UTC"].contains(&zone) {
            Offset::UTC
        } else {
            let sample = format!("2000-01-01T00:00{}", zone.trim_start());
            temporal::Pieces::parse(&sample).ok()?.to_numeric_offset()?
        };
        let style = Style::Iso {
            separator,
            zone: zone.to_owned(),
        };
        Some(Self {
            time: offset.to_timestamp(local).ok()?,
            style,
        })
    }

    /// Ten, thirteen or sixteen digits: any time from 2001 to 2286.
    fn parse_epoch(value: &Json) -> Option<Self> {
        let count = value.to_integer()?;
        let digits = count.checked_ilog10()? + 1;
        if ![10, 13, 16].contains(&digits) {
            return None;
        }
        let time = Timestamp::from_microsecond(count * 10i64.pow(16 - digits)).ok()?;
        Some(Self {
            time,
            style: Style::Epoch { digits },
        })
    }

    fn parse_http(text: &str) -> Option<Self> {
        if !text.ends_with(" GMT") {
            return None;
        }
        let time = rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(Self {
            time,
            style: Style::Http,
        })
    }

    fn parse_date(text: &str) -> Option<Self> {
        if text.len() != "2024-05-01".len() || text.as_bytes()[4] != b'-' {
            return None;
        }
        let date: civil::Date = text.parse().ok()?;
        let time = Offset::UTC.to_timestamp(date.into()).ok()?;
        Some(Self {
            time,
            style: Style::Date,
        })
    }
}

/// Whether text is a UUID, or a long run of letters and digits that no person chose.
pub fn is_drawn(text: &str) -> bool {
    let is_uuid = words::Format::detect(text) == Some(words::Format::Uuid);
    let is_plain = text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let is_mixed =
        |run: &str| run.len() >= 8 && words::has_digit(run) && run.contains(char::is_alphabetic);
    let is_long = text.len() >= 16 && words::looks_generated(text);
    is_uuid || (is_plain && (is_long || text.split(['-', '_']).any(is_mixed)))
}

/// Whether the text from `start` to `end` is no part of a word or of a dotted number: the `7` of `/books/7`, but not of `1.7`.
pub fn stands_alone(text: &str, start: usize, end: usize) -> bool {
    fn joins(mut side: impl Iterator<Item = char>) -> bool {
        match side.next() {
            Some('.') => side.next().is_some_and(|c| c.is_ascii_digit()),
            next => next.is_some_and(char::is_alphanumeric),
        }
    }
    !joins(text[..start].chars().rev()) && !joins(text[end..].chars())
}

/// A link with its query in one order and one encoding. Any other value stays as it is.
pub fn plain_link(value: &Json) -> Json {
    let link = value.as_str().and_then(|text| text.split_once('?'));
    let Some((path, query)) = link.filter(|(_, query)| query.contains('=')) else {
        return value.clone();
    };
    let mut pairs = Vec::from_iter(form_urlencoded::parse(query.as_bytes()));
    pairs.sort();
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(pairs)
        .finish();
    format!("{path}?{query}").into()
}
