//! Finds phone numbers, IBANs and national identity numbers by their spelling.
//!
//! One text goes in, and spans of it come out. Digits alone could be any id, so a number counts only with its
//! punctuation, its letters or a date in it, and with the right check digits if it has any.

use core::ops::Range;

use afterwire_base::prelude::*;

use super::passes_luhn_check;
use crate::secrets::Kind;
use crate::secrets::runs::{is_word_byte, run_end};

/// Judges a number by its letters and digits, without its punctuation.
type Check = fn(&[u8]) -> bool;

/// In a pattern, `9` is a digit, `A` a capital, and `X` either.
const PATTERNS: &[(&str, Kind, Check)] = &[
    ("999-99-9999", Kind::NationalId, is_us_ssn),
    ("AA999999A", Kind::NationalId, is_uk_nino),
    ("AA 99 99 99 A", Kind::NationalId, is_uk_nino),
    ("X9999999A", Kind::NationalId, is_spanish_dni),
    ("X9999999-A", Kind::NationalId, is_spanish_dni),
    ("999.999.999-99", Kind::NationalId, is_brazilian_cpf),
    ("AAAAAA99A99A999A", Kind::NationalId, is_italian_tax_code),
    ("9 99 99 99 999 999 99", Kind::NationalId, is_french_nir),
    ("999999-9999", Kind::NationalId, is_swedish_number),
    ("99999999-9999", Kind::NationalId, is_swedish_number),
    ("99999999999999999X", Kind::NationalId, is_chinese_number),
    ("(999) 999-9999", Kind::PhoneNumber, is_north_american),
    ("(999)999-9999", Kind::PhoneNumber, is_north_american),
    ("999-999-9999", Kind::PhoneNumber, is_north_american),
    ("999.999.9999", Kind::PhoneNumber, is_north_american),
];

/// The length of an IBAN, and the countries whose IBANs have it.
const IBAN_LENGTHS: &[(usize, &[&str])] = &[
    (15, &["NO"]),
    (16, &["BE"]),
    (18, &["DK", "FI", "FO", "GL", "NL", "SD"]),
    (19, &["MK", "SI"]),
    (20, &["AT", "BA", "EE", "KZ", "LT", "LU", "MN", "XK"]),
    (21, &["CH", "HR", "LI", "LV"]),
    (
        22,
        &["BG", "BH", "CR", "DE", "GB", "GE", "IE", "ME", "RS", "VA"],
    ),
    (23, &["AE", "GI", "IL", "IQ", "OM", "TL"]),
    (
        24,
        &[
            "AD", "CZ", "ES", "MD", "PK", "RO", "SA", "SE", "SK", "TN", "VG",
        ],
    ),
    (25, &["LY", "PT", "ST"]),
    (26, &["IS", "TR"]),
    (27, &["FR", "GR", "IT", "MC", "MR", "SM"]),
    (
        28,
        &["AL", "AZ", "BY", "CY", "DO", "GT", "HU", "LB", "PL", "SV"],
    ),
    (29, &["BR", "EG", "PS", "QA", "UA"]),
    (30, &["JO", "KW", "MU"]),
    (31, &["MT", "SC"]),
    (32, &["LC"]),
    (33, &["RU"]),
];

/// Passes the span and the kind of each such number in `text` to `on_number`.
pub(super) fn search(text: &[u8], on_number: &mut dyn FnMut(Range<usize>, Kind)) {
    let mut start = 0;
    while start < text.len() {
        if let Some((length, kind)) = number_at(text, start) {
            on_number(start..start + length, kind);
            start += length;
        } else {
            start = run_end(text, start, is_word_byte).max(start + 1);
        }
    }
}

/// The length and the kind of the number that starts at `start`, which is not inside a word.
fn number_at(text: &[u8], start: usize) -> Option<(usize, Kind)> {
    let rest = &text[start..];
    if !matches!(rest[0], b'0'..=b'9' | b'A'..=b'Z' | b'(' | b'+') {
        return None;
    }
    // It goes on with a decimal or an escape. What an escape hides is found once that is undone.
    let previous = text[..start].last().copied();
    if matches!(previous, Some(b'.' | b'%' | b'\\')) {
        return None;
    }
    let ends_at = |length: &usize| match rest[*length..] {
        [b'.', next, ..] => !next.is_ascii_digit(),
        [next, ..] => !is_word_byte(next),
        [] => true,
    };

    if rest[0] == b'+' {
        // In a sum, a time or base64, something comes right before the sign.
        let is_joined = previous.is_some_and(|byte| is_word_byte(byte) || b"+/)]".contains(&byte));
        let length = international_phone_length(rest).filter(|_| !is_joined);
        return Some((length.filter(ends_at)?, Kind::PhoneNumber));
    }
    if let Some(length) = iban_length(rest).filter(ends_at) {
        return Some((length, Kind::Iban));
    }
    PATTERNS.iter().find_map(|&(pattern, kind, check)| {
        let written = rest.get(..pattern.len())?;
        let is_number = fits(written, pattern) && ends_at(&written.len()) && check(&bare(written));
        is_number.then_some((written.len(), kind))
    })
}

fn fits(written: &[u8], pattern: &str) -> bool {
    let mut pairs = written.iter().zip(pattern.bytes());
    pairs.all(|(byte, class)| match class {
        b'9' => byte.is_ascii_digit(),
        b'A' => byte.is_ascii_uppercase(),
        b'X' => byte.is_ascii_digit() || byte.is_ascii_uppercase(),
        punctuation => *byte == punctuation,
    })
}

/// `written` without its punctuation.
fn bare(written: &[u8]) -> Vec<u8> {
    let bytes = written.iter().copied();
    bytes.filter(u8::is_ascii_alphanumeric).collect()
}

/// The length of the number like `+1 (415) 555-0134` that `text` starts with.
fn international_phone_length(text: &[u8]) -> Option<usize> {
    const FEWEST_DIGITS: usize = 8;
    const MOST_DIGITS: usize = 15;
    const LONGEST_GAP: usize = ") ".len();

    if !matches!(text.get(1)?, b'1'..=b'9') {
        return None;
    }
    let mut digits = 0;
    let mut end = 1;
    loop {
        // A form has a plus for each space.
        let gap = text[end..].iter().take(LONGEST_GAP);
        let group_start = end + gap.take_while(|byte| b" -.()+".contains(byte)).count();
        let group_end = run_end(text, group_start, |byte| byte.is_ascii_digit());
        let group_digits = group_end - group_start;
        if group_digits == 0 || digits + group_digits > MOST_DIGITS {
            break;
        }
        digits += group_digits;
        end = group_end;
    }
    let is_decimal = memchr::memchr_iter(b'.', &text[..end]).count() == 1;
    (digits >= FEWEST_DIGITS && !is_decimal).then_some(end)
}

/// The length of the IBAN that `text` starts with, which may be in groups of four.
fn iban_length(text: &[u8]) -> Option<usize> {
    const GROUP: usize = 4;

    if !fits(text.get(..GROUP)?, "AA99") {
        return None;
    }
    let country = str::from_utf8(&text[..2]).ok()?;
    let (length, _) = IBAN_LENGTHS
        .iter()
        .find(|(_, countries)| countries.contains(&country))?;

    let mut values = Vec::new();
    let mut end = 0;
    while values.len() < *length {
        if values.len().is_multiple_of(GROUP) && matches!(text.get(end)?, b' ' | b'-' | b'+') {
            end += 1;
        }
        values.push(char::from(*text.get(end)?).to_digit(36)?);
        end += 1;
    }
    // With its first group last, and 10 to 35 for the letters, it leaves 1 when divided by 97.
    values.rotate_left(GROUP);
    let remainder = values.iter().fold(0, |remainder, &value| {
        let shift = if value < 10 { 10 } else { 100 };
        (remainder * shift + value) % 97
    });
    (remainder == 1).then_some(end)
}

fn number(digits: &[u8]) -> u64 {
    let values = digits.iter().map(|digit| u64::from(digit - b'0'));
    values.fold(0, |number, value| number * 10 + value)
}

fn weighted_sum(digits: &[u8], weights: impl IntoIterator<Item = usize>) -> usize {
    let pairs = digits.iter().zip(weights);
    pairs
        .map(|(digit, weight)| usize::from(digit - b'0') * weight)
        .sum()
}

/// Whether `digits` starts with a month and a day.
fn is_month_and_day(digits: &[u8]) -> bool {
    (1..=12).contains(&number(&digits[..2])) && (1..=31).contains(&number(&digits[2..4]))
}

/// Neither an area code nor an exchange starts with 0 or 1.
fn is_north_american(digits: &[u8]) -> bool {
    digits[0] >= b'2' && digits[3] >= b'2'
}

/// It has no check digit, but no part is zero, and the area 666 is not given out.
fn is_us_ssn(digits: &[u8]) -> bool {
    let area = number(&digits[..3]);
    !matches!(area, 0 | 666) && number(&digits[3..5]) != 0 && number(&digits[5..]) != 0
}

/// It has no check digit, but some letters are not used.
fn is_uk_nino(code: &[u8]) -> bool {
    !b"DFIQUV".contains(&code[0]) && !b"DFIOQUV".contains(&code[1]) && code[8] <= b'D'
}

/// A foreigner's number starts with X, Y or Z, which count as 0, 1 and 2.
fn is_spanish_dni(code: &[u8]) -> bool {
    const CHECK_LETTERS: &[u8; 23] = b"TRWAGMYFPDXBNJZSQVHLCKE";

    let first = match code[0] {
        digit @ b'0'..=b'9' => digit - b'0',
        letter @ b'X'..=b'Z' => letter - b'X',
        _ => return false,
    };
    let whole = u64::from(first) * 10_000_000 + number(&code[1..8]);
    CHECK_LETTERS[(whole % 23) as usize] == code[8]
}

fn is_brazilian_cpf(digits: &[u8]) -> bool {
    [9, 10].into_iter().all(|position| {
        let sum = weighted_sum(digits, (2..position + 2).rev());
        sum * 10 % 11 % 10 == usize::from(digits[position] - b'0')
    })
}

fn is_italian_tax_code(code: &[u8]) -> bool {
    /// What the first, the third and so on count for, from `A` or from `0`.
    const ODD_VALUES: [usize; 26] = [
        1, 0, 5, 7, 9, 13, 15, 17, 19, 21, 2, 4, 18, 20, 11, 3, 6, 8, 12, 14, 16, 10, 22, 25, 24,
        23,
    ];

    let rank = |byte: u8| usize::from(byte - if byte.is_ascii_digit() { b'0' } else { b'A' });
    let mut sum = 0;
    for pair in code[..15].chunks(2) {
        sum += ODD_VALUES[rank(pair[0])] + pair.get(1).map_or(0, |&byte| rank(byte));
    }
    sum % 26 == rank(code[15])
}

fn is_french_nir(digits: &[u8]) -> bool {
    97 - number(&digits[..13]) % 97 == number(&digits[13..])
}

/// The century, if it is there, has no part in the check.
fn is_swedish_number(digits: &[u8]) -> bool {
    let digits = &digits[digits.len() - 10..];
    let values: Vec<u32> = digits.iter().map(|digit| u32::from(digit - b'0')).collect();
    is_month_and_day(&digits[2..]) && passes_luhn_check(&values)
}

fn is_chinese_number(code: &[u8]) -> bool {
    const WEIGHTS: [usize; 17] = [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2];
    const CHECK_CHARACTERS: &[u8; 11] = b"10X98765432";

    (1900..2100).contains(&number(&code[6..10]))
        && is_month_and_day(&code[10..])
        && CHECK_CHARACTERS[weighted_sum(code, WEIGHTS) % 11] == code[17]
}
