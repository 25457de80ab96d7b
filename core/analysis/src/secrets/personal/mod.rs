//! Finds personal data, for `--personal`.
//!
//! One text goes in, and spans of it come out.
//!
//! | Module | Finds |
//! | --- | --- |
//! | This one | Email addresses and the numbers of payment cards, by their spelling |
//! | `numbers` | Phone numbers, IBANs and national identity numbers, by their spelling |
//! | `members`, `surroundings` | Those three, and names, birth dates and addresses, by the name beside them |
//! | `addresses` | Clients' IP addresses |

pub(super) mod addresses;
mod members;
mod numbers;
mod surroundings;

use core::ops::Range;

use afterwire_base::prelude::*;

pub(super) use self::members::kind_for;
use super::assignments::Assignments;
use super::ledger::Ledger;
use super::names::Names;
use super::runs::{is_word_byte, run_end, run_start};
use super::{Basis, Kind, Suspect};
use crate::search::places::TextLocation;
use crate::search::{Place, Syntax};

/// A search for personal data other than email addresses and card numbers, which are among the shapes.
pub(super) struct Personal {
    names: Names,
}

/// Personal data in a text.
pub(super) struct Datum {
    span: Range<usize>,
    value: Vec<u8>,
    kind: Kind,
    basis: Basis,
    name: Option<String>,
}

impl Datum {
    fn verbatim(text: &[u8], span: Range<usize>, kind: Kind, basis: Basis) -> Self {
        Self {
            value: text[span.clone()].to_vec(),
            span,
            kind,
            basis,
            name: None,
        }
    }

    pub fn as_suspect(&self) -> Suspect<'_> {
        Suspect {
            span: self.span.clone(),
            value: &self.value,
            kind: self.kind,
            basis: self.basis,
            name: self.name.as_deref(),
        }
    }
}

impl Personal {
    pub fn new() -> Self {
        Self {
            names: Names::of_personal_data(),
        }
    }

    /// The personal data in `text`, from which `depth` encodings have been taken off.
    pub fn search(
        &self,
        text: &[u8],
        depth: usize,
        location: &TextLocation<'_>,
        ledger: &Ledger,
    ) -> Vec<Datum> {
        let mut data = Vec::new();
        // Inside an encoding, a form's rule for where a value ends no longer holds.
        let syntax = match location.syntax {
            Syntax::Binary => return data,
            Syntax::Form if depth > 0 => Syntax::Plain,
            syntax => syntax,
        };
        numbers::search(text, &mut |span, kind| {
            data.push(Datum::verbatim(text, span, kind, Basis::Shape));
        });
        if addresses::is_noted_client(text, location) {
            let span = 0..text.len();
            data.push(Datum::verbatim(text, span, Kind::IpAddress, Basis::Name));
        }

        let mut on_named = |suspect: Suspect<'_>| {
            if suspect.kind == Kind::IpAddress {
                // In a recorder's notes, `ip` and `remoteAddress` are the server's.
                if location.place != Place::Other {
                    data.extend(ip_addresses(text, &suspect));
                }
            } else if is_personal(text, syntax, &suspect, ledger) {
                data.push(Datum {
                    span: suspect.span,
                    value: suspect.value.to_vec(),
                    kind: suspect.kind,
                    basis: Basis::Name,
                    name: suspect.name.map(str::to_owned),
                });
            }
        };
        let mut assignments = Assignments::new(&self.names, text, syntax, false, &mut on_named);
        if let Some(name) = location.name.filter(|_| depth == 0) {
            assignments.check_as_value_of(name);
        }
        assignments.search();
        data
    }
}

/// Each address in the value of a name such as `X-Forwarded-For`.
fn ip_addresses(text: &[u8], suspect: &Suspect<'_>) -> Vec<Datum> {
    let start = suspect.span.start;
    let written = &text[suspect.span.clone()];
    let is_url = written.contains(&b'/');
    let spans = addresses::find(written).filter(|_| !is_url);
    let datum = |span: Range<usize>| {
        let span = start + span.start..start + span.end;
        Datum {
            name: suspect.name.map(str::to_owned),
            ..Datum::verbatim(text, span, Kind::IpAddress, Basis::Name)
        }
    };
    spans.map(datum).collect()
}

/// Whether a value that has the name of personal data is that.
fn is_personal(text: &[u8], syntax: Syntax, suspect: &Suspect<'_>, ledger: &Ledger) -> bool {
    let name = suspect.name.unwrap_or_default();
    if !members::is_plausible(suspect.kind, name, suspect.value) {
        return false;
    }
    // A producer's copy of a field, as in a HAR's `params`, lacks the neighbours of the original.
    let is_copy = || suspect.span.len() == text.len() && ledger.local_id(suspect.value).is_some();
    !members::needs_surroundings(name)
        || is_copy()
        || members::is_shown_by_surroundings(name, text, &suspect.span, syntax)
}

/// Endings that make something like `logo@2x.png` the name of a file.
const FILE_EXTENSIONS: &[&[u8]] = &[
    b"png", b"jpg", b"jpeg", b"gif", b"svg", b"webp", b"avif", b"js", b"css", b"json",
];

/// The email address whose `@` is at `at_sign`, if it is one.
pub(super) fn email_address(text: &[u8], at_sign: usize) -> Option<Range<usize>> {
    const LONGEST_USER: usize = 64;

    let is_user_byte = |byte| is_word_byte(byte) || matches!(byte, b'.' | b'+');
    let start = run_start(text, at_sign, LONGEST_USER, is_user_byte);
    // In `%20ann@example.com` the user would start inside an escape. It is found once that has been undone.
    let starts_in_escape = matches!(text[..start].last(), Some(b'%' | b'\\'));
    if start == at_sign || starts_in_escape {
        return None;
    }

    let host_start = at_sign + 1;
    let host_end = run_end(text, host_start, |byte| is_word_byte(byte) || byte == b'.');
    let host = &text[host_start..host_end];
    // A last dot ends a sentence.
    let host = host.strip_suffix(b".").unwrap_or(host);
    let last_dot = memchr::memrchr(b'.', host)?;
    if !is_top_level_domain(&host[last_dot + 1..]) {
        return None;
    }
    Some(start..host_start + host.len())
}

/// Whether `label` can end a host's name. The ends of `react@18.2.0` and `logo@2x.png` cannot.
fn is_top_level_domain(label: &[u8]) -> bool {
    label.len() >= 2
        && label.iter().all(u8::is_ascii_alphabetic)
        && !FILE_EXTENSIONS.contains(&label)
}

/// Passes the span of each card number in `text` to `on_number`.
pub(super) fn find_card_numbers(text: &[u8], on_number: &mut dyn FnMut(Range<usize>)) {
    const SHORTEST: usize = 13;

    let mut end = 0;
    while let Some(gap) = text[end..].iter().position(u8::is_ascii_digit) {
        let start = end + gap;
        end = number_end(text, start);
        if end - start >= SHORTEST
            && stands_alone(text, start..end)
            && is_card_number(&text[start..end])
        {
            on_number(start..end);
        }
    }
}

/// Where the number at `start` ends. If it starts with four digits it may go on in groups, as `4111 1111 1111 1111`.
fn number_end(text: &[u8], start: usize) -> usize {
    const FIRST_GROUP_DIGITS: usize = 4;
    /// A number of this many bytes, separators included, takes no further group.
    const FULL_LENGTH: usize = 17;

    let is_digit = |byte: u8| byte.is_ascii_digit();
    let mut end = run_end(text, start, is_digit);
    if end - start != FIRST_GROUP_DIGITS {
        return end;
    }
    while end - start < FULL_LENGTH && matches!(text[end..], [b' ' | b'-', b'0'..=b'9', ..]) {
        end = run_end(text, end + 1, is_digit);
    }
    end
}

/// Whether the number at `span` is neither part of a word nor the fraction of a decimal.
fn stands_alone(text: &[u8], span: Range<usize>) -> bool {
    let previous = text[..span.start].last();
    let next = text.get(span.end);
    previous.is_none_or(|&byte| !is_word_byte(byte) && byte != b'.')
        && next.is_none_or(|&byte| !is_word_byte(byte))
}

/// Whether `written`, which may have separators, has an issuer's prefix and length, and the right check digit.
fn is_card_number(written: &[u8]) -> bool {
    let digits: Vec<u32> = written
        .iter()
        .filter(|byte| byte.is_ascii_digit())
        .map(|digit| u32::from(digit - b'0'))
        .collect();
    has_issuer(&digits) && passes_luhn_check(&digits)
}

/// Whether some network issues numbers that start as `digits` do and are as long.
fn has_issuer(digits: &[u32]) -> bool {
    let length = digits.len();
    match digits {
        // Visa
        [4, ..] => matches!(length, 13 | 16 | 19),
        // Mastercard, JCB, Discover and UnionPay
        [5, 1..=5, ..] | [2, 2..=7, ..] | [3, 5, ..] | [6, ..] => length == 16,
        // American Express
        [3, 4 | 7, ..] => length == 15,
        // Diners Club
        [3, 0 | 6 | 8, ..] => length == 14,
        _ => false,
    }
}

/// Luhn's check: with every second digit from the right doubled, the sum of all the digits ends in 0.
fn passes_luhn_check(digits: &[u32]) -> bool {
    let mut sum = 0;
    for (position, &digit) in digits.iter().rev().enumerate() {
        let weighted = if position % 2 == 1 { digit * 2 } else { digit };
        sum += weighted / 10 + weighted % 10;
    }
    sum.is_multiple_of(10)
}
