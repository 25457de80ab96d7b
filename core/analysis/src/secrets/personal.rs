//! Finds email addresses and the numbers of payment cards.
//!
//! One text goes in, and spans of it come out. Only the spelling is looked at, never a name beside it.

use core::ops::Range;

use afterwire_base::prelude::*;

use super::runs::{is_word_byte, run_end, run_start};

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
