//! The forms of a date and time in the HAR schema. A text is only judged, never converted.

use crate::formats::har::fault::Fault;

/// Where the `T` is in `2024-01-31T12:00:00Z`.
const SEPARATOR_INDEX: usize = "2024-01-31".len();

/// Accepts RFC 3339, as in `2024-01-31T12:00:00.5+01:00`. Also accepts white space for the `T`,
/// and an offset without its colon or its minutes: `+0100` or `+01`.
fn check_date_time(text: &str) -> Result<(), Fault> {
    read_date_time(text).ok_or(Fault::NotDateTime)
}

/// Accepts what [`check_date_time`] does. This is the form of a cookie's `expires`, whose near
/// misses get faults of their own.
pub fn check_expiry(text: &str) -> Result<(), Fault> {
    match check_date_time(text) {
        Err(_) if text.is_empty() => Err(Fault::Empty),
        Err(_) if has_expanded_year(text) => Err(Fault::ExpandedYear),
        verdict => verdict,
    }
}

/// Whether `text` is a time as JavaScript writes one outside the years 0 to 9999, with a sign and
/// six digits: `+033715-01-31T12:00:00.000Z`.
fn has_expanded_year(text: &str) -> bool {
    let mut cursor = Cursor { rest: text };
    let has_sign = cursor.eat('+') || cursor.eat('-');
    // The calendar repeats every 400 years, so the last four digits make a year with the same days.
    has_sign && cursor.digits(2).is_some() && read_date_time(cursor.rest).is_some()
}

/// Accepts what [`check_date_time`] does, but only with a capital `T`, and with a capital `Z` or an
/// offset that has minutes. This is the form of `startedDateTime`.
pub fn check_start_time(text: &str) -> Result<(), Fault> {
    check_date_time(text)?;
    let bytes = text.as_bytes();
    let has_capital_t = bytes[SEPARATOR_INDEX] == b'T';
    let has_small_z = bytes.ends_with(b"z");
    let has_offset_without_minutes = matches!(bytes, [.., b'+' | b'-', _, _]);
    if !has_capital_t || has_small_z || has_offset_without_minutes {
        return Err(Fault::NotDateTime);
    }
    Ok(())
}

/// Accepts any text that starts like `2024-01-31T12:00:00`, with or without each separator. The
/// numbers are not checked. This is the form of the times in a cache entry.
pub fn check_cache_time(text: &str) -> Result<(), Fault> {
    let mut cursor = Cursor { rest: text };
    cursor.digits(4).ok_or(Fault::NotDateTime)?;
    for optional_separator in ['-', '-', 'T', ':', ':'] {
        cursor.eat(optional_separator);
        cursor.digits(2).ok_or(Fault::NotDateTime)?;
    }
    Ok(())
}

/// Gives `Some` if all of `text` is a date, a time and an offset that exist.
fn read_date_time(text: &str) -> Option<()> {
    let mut cursor = Cursor { rest: text };
    read_date(&mut cursor)?;
    cursor.rest = cursor.rest.strip_prefix(separates_date_from_time)?;
    let time = read_time(&mut cursor)?;
    let offset = read_offset(&mut cursor)?;

    let exists = time.is_ordinary() || time.is_in_leap_minute(&offset);
    (exists && cursor.rest.is_empty()).then_some(())
}

/// Steps over a date such as `2024-01-31`, if the calendar has that day.
fn read_date(cursor: &mut Cursor<'_>) -> Option<()> {
    let year = cursor.digits(4)?;
    let month = cursor.two_digits_after('-')?;
    let day = cursor.two_digits_after('-')?;
    jiff::civil::Date::new(year as i16, month as i8, day as i8).ok()?;
    Some(())
}

/// A `T` in either case, or white space as JavaScript's `\s` has it.
fn separates_date_from_time(character: char) -> bool {
    match character {
        'T' | 't' => true,
        // The two characters on which JavaScript and Rust disagree.
        '\u{feff}' => true,
        '\u{85}' => false,
        _ => character.is_whitespace(),
    }
}

/// A time of day as it was written. Its numbers may be out of range.
struct Time {
    hour: i32,
    minute: i32,
    second: i32,
}

/// An offset from UTC. Both parts carry the sign, so `-01:30` is -1 hours and -30 minutes.
struct Offset {
    hours: i32,
    minutes: i32,
}

impl Time {
    fn is_ordinary(&self) -> bool {
        self.hour <= 23 && self.minute <= 59 && self.second <= 59
    }

    /// Whether this is within 23:59 UTC, the one minute that may have a second 60.
    fn is_in_leap_minute(&self, offset: &Offset) -> bool {
        let utc_minute = self.minute - offset.minutes;
        let borrowed_hour = i32::from(utc_minute < 0);
        let utc_hour = self.hour - offset.hours - borrowed_hour;
        // Neither number is wrapped around, so -1 stands for the last hour or the last minute.
        matches!(utc_hour, 23 | -1) && matches!(utc_minute, 59 | -1) && self.second <= 60
    }
}

/// Reads `12:00:00`, and steps over a fraction such as `.125` after it.
fn read_time(cursor: &mut Cursor<'_>) -> Option<Time> {
    let hour = cursor.digits(2)?;
    let minute = cursor.two_digits_after(':')?;
    let second = cursor.two_digits_after(':')?;
    if cursor.eat('.') {
        cursor.digits(1)?;
        cursor.skip_digits();
    }
    Some(Time {
        hour,
        minute,
        second,
    })
}

/// Reads `Z`, `z`, or a signed offset such as `+01:30`, `+0130` or `+01`.
fn read_offset(cursor: &mut Cursor<'_>) -> Option<Offset> {
    if cursor.eat('Z') || cursor.eat('z') {
        return Some(Offset {
            hours: 0,
            minutes: 0,
        });
    }
    let sign = if cursor.eat('-') {
        -1
    } else if cursor.eat('+') {
        1
    } else {
        return None;
    };
    let hours = cursor.digits(2)?;
    let has_minutes = cursor.eat(':') || !cursor.rest.is_empty();
    let minutes = if has_minutes { cursor.digits(2)? } else { 0 };
    if hours > 23 || minutes > 59 {
        return None;
    }
    Some(Offset {
        hours: sign * hours,
        minutes: sign * minutes,
    })
}

/// Reads a text from left to right.
struct Cursor<'a> {
    rest: &'a str,
}

impl Cursor<'_> {
    /// Steps over `character` if it comes next, and says whether it did.
    fn eat(&mut self, character: char) -> bool {
        let Some(rest) = self.rest.strip_prefix(character) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// Reads exactly `count` decimal digits as a number.
    fn digits(&mut self, count: usize) -> Option<i32> {
        let (digits, rest) = self.rest.split_at_checked(count)?;
        self.rest = rest;
        let mut number = 0;
        for digit in digits.bytes() {
            if !digit.is_ascii_digit() {
                return None;
            }
            number = number * 10 + i32::from(digit - b'0');
        }
        Some(number)
    }

    fn two_digits_after(&mut self, separator: char) -> Option<i32> {
        if !self.eat(separator) {
            return None;
        }
        self.digits(2)
    }

    fn skip_digits(&mut self) {
        self.rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
    }
}
