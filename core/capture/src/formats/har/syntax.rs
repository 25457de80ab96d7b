//! The string formats that the HAR schema uses.
//!
//! The verdicts are those of `ajv-formats` 3 in full mode, quirks included, because that is the validator
//! that HAR tools are held against. General date and URL crates each draw the line elsewhere.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use afterwire_base::prelude::*;

use super::check::Fault;

type Verdict = Result<(), Fault>;

pub(super) fn version(text: &str) -> Verdict {
    match text {
        "1.2" => Ok(()),
        "1.1" => Err(Fault::Version11),
        _ => Err(Fault::OtherVersion),
    }
}

pub(super) fn address(text: &str) -> Verdict {
    let is_ipv6 = |text: &str| text.parse::<Ipv6Addr>().is_ok();
    if text.parse::<IpAddr>().is_ok() {
        Ok(())
    } else if text.is_empty() {
        Err(Fault::Empty)
    } else if text
        .strip_prefix('[')
        .and_then(|text| text.strip_suffix(']'))
        .is_some_and(is_ipv6)
    {
        Err(Fault::BracketedIpv6)
    } else if text
        .split_once('%')
        .is_some_and(|(address, _zone)| is_ipv6(address))
    {
        Err(Fault::ZonedIpv6)
    } else {
        Err(Fault::NotAddress)
    }
}

/// RFC 3339, and also a space for the `T` and an offset without its colon or minutes.
pub(super) fn date_time(text: &str) -> Verdict {
    read_date_time(&mut Cursor(text)).ok_or(Fault::NotDateTime)
}

/// A [`date_time`] with a capital `T`, and a capital `Z` or a whole offset.
pub(super) fn start_time(text: &str) -> Verdict {
    date_time(text)?;
    let is_plain = matches!(text.as_bytes(), [.., b'z'] | [.., b'+' | b'-', _, _]);
    if text.as_bytes()[10] == b'T' && !is_plain {
        Ok(())
    } else {
        Err(Fault::NotDateTime)
    }
}

/// Anything that starts like a date and time, with or without separators.
pub(super) fn cache_time(text: &str) -> Verdict {
    let mut cursor = Cursor(text);
    let starts_well = cursor.digits(4).is_some()
        && ['-', '-', 'T', ':', ':'].into_iter().all(|separator| {
            cursor.eat(separator);
            cursor.digits(2).is_some()
        });
    if starts_well {
        Ok(())
    } else {
        Err(Fault::NotDateTime)
    }
}

fn read_date_time(cursor: &mut Cursor<'_>) -> Option<()> {
    let (year, month, day) = (cursor.digits(4)?, cursor.field('-')?, cursor.field('-')?);
    jiff::civil::Date::new(year as i16, month as i8, day as i8).ok()?;
    // White space as JavaScript has it.
    cursor.0 = cursor.0.strip_prefix(|c: char| {
        matches!(c, 'T' | 't' | '\u{feff}') || c.is_whitespace() && c != '\u{85}'
    })?;
    let (hour, minute, second) = (cursor.digits(2)?, cursor.field(':')?, cursor.field(':')?);
    if cursor.eat('.') {
        cursor.digits(1)?;
        cursor.0 = cursor.0.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    let (offset_hours, offset_minutes) = read_offset(cursor)?;
    let utc_minute = minute - offset_minutes;
    let utc_hour = hour - offset_hours - i32::from(utc_minute < 0);
    let in_leap_minute = matches!((utc_hour, utc_minute), (23 | -1, 59 | -1));
    let is_valid = (hour <= 23 && minute <= 59 && second <= 59) || (in_leap_minute && second <= 60);
    (is_valid && cursor.0.is_empty()).then_some(())
}

fn read_offset(cursor: &mut Cursor<'_>) -> Option<(i32, i32)> {
    if cursor.eat('Z') || cursor.eat('z') {
        return Some((0, 0));
    }
    let sign = if cursor.eat('-') {
        -1
    } else {
        cursor.eat('+').then_some(1)?
    };
    let hours = cursor.digits(2)?;
    let minutes = if cursor.eat(':') || !cursor.0.is_empty() {
        cursor.digits(2)?
    } else {
        0
    };
    (hours <= 23 && minutes <= 59).then_some((sign * hours, sign * minutes))
}

struct Cursor<'a>(&'a str);

impl Cursor<'_> {
    fn eat(&mut self, character: char) -> bool {
        self.0
            .strip_prefix(character)
            .map(|rest| self.0 = rest)
            .is_some()
    }

    fn digits(&mut self, count: usize) -> Option<i32> {
        let (digits, rest) = self.0.split_at_checked(count)?;
        self.0 = rest;
        digits.bytes().try_fold(0, |sum, byte| {
            byte.is_ascii_digit()
                .then(|| sum * 10 + i32::from(byte - b'0'))
        })
    }

    /// Two digits after a separator.
    fn field(&mut self, separator: char) -> Option<i32> {
        self.eat(separator).then(|| self.digits(2))?
    }
}

/// An absolute RFC 3986 URI with something between its scheme and its query.
pub(super) fn uri(text: &str) -> Verdict {
    let (scheme, rest) = text.split_once(':').ok_or(Fault::NotUri)?;
    let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    if !is_scheme || rest.is_empty() || rest.starts_with(['?', '#']) {
        return Err(Fault::NotUri);
    }
    // Only an IP literal sets an authority apart: any other is also a valid path.
    let is_valid = is_tail(rest) || after_ip_literal(rest).is_some_and(is_tail);
    if is_valid {
        Ok(())
    } else {
        Err(Fault::Unescaped)
    }
}

/// A path, a query and a fragment.
fn is_tail(text: &str) -> bool {
    let (before, fragment) = text.split_once('#').unwrap_or((text, ""));
    is_escaped(before) && is_escaped(fragment)
}

pub(super) fn is_escaped(text: &str) -> bool {
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        let is_allowed = match byte {
            b'%' => (0..2).all(|_| bytes.next().is_some_and(|digit| digit.is_ascii_hexdigit())),
            _ => {
                matches!(byte, b'!' | b'$' | b'&'..=b';' | b'=' | b'?'..=b'Z' | b'_' | b'a'..=b'z' | b'~')
            }
        };
        if !is_allowed {
            return false;
        }
    }
    true
}

/// What follows an authority whose host is in brackets.
fn after_ip_literal(text: &str) -> Option<&str> {
    let text = text.strip_prefix("//").or_else(|| text.strip_prefix('/'))?;
    let (authority, tail) = text.split_at(text.find(['/', '?', '#']).unwrap_or(text.len()));
    let (userinfo, host) = authority.split_once('@').unwrap_or(("", authority));
    let (literal, port) = host.strip_prefix('[')?.split_once(']')?;
    let is_port = port.is_empty()
        || port
            .strip_prefix(':')?
            .bytes()
            .all(|byte| byte.is_ascii_digit());
    (is_escaped(userinfo) && is_port && is_ip_literal(literal)).then_some(tail)
}

fn is_ip_literal(literal: &str) -> bool {
    if let Some((version, address)) = literal
        .strip_prefix(['v', 'V'])
        .and_then(|rest| rest.split_once('.'))
    {
        let is_version =
            !version.is_empty() && version.bytes().all(|byte| byte.is_ascii_hexdigit());
        return is_version
            && !address.is_empty()
            && !address.contains(['%', '@'])
            && is_escaped(address);
    }
    // Here, unlike in `address`, the octets of an IPv4 ending may have leading zeros.
    match literal
        .rsplit_once(':')
        .filter(|(_, ending)| ending.contains('.'))
    {
        Some((groups, ending)) => {
            let is_octet = |octet: &str| {
                octet.len() <= 3 && !octet.starts_with('+') && octet.parse::<u8>().is_ok()
            };
            ending.split('.').count() == 4
                && ending.split('.').all(is_octet)
                && format!("{groups}:{}", Ipv4Addr::UNSPECIFIED)
                    .parse::<Ipv6Addr>()
                    .is_ok()
        }
        None => literal.parse::<Ipv6Addr>().is_ok(),
    }
}
