//! Measures and decodes what may be base64 in the middle of other text.
//!
//! Digits go in and bytes come out. Decoding never fails: unlike a library, it accepts a mix of the
//! two alphabets and any number of digits.

use afterwire_base::prelude::*;
use base64_simd::{Base64, STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD};

const STANDARD_ALPHABET: &[u8; 64] =
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const NO_DIGIT: u8 = 0xff;

/// For each byte, its value as a digit of either alphabet, or [`NO_DIGIT`].
static DIGIT_VALUES: [u8; 256] = {
    let mut values = [NO_DIGIT; 256];
    let mut value = 0;
    while value < STANDARD_ALPHABET.len() {
        values[STANDARD_ALPHABET[value] as usize] = value as u8;
        value += 1;
    }
    values[b'-' as usize] = values[b'+' as usize];
    values[b'_' as usize] = values[b'/' as usize];
    values
};

#[inline]
pub(super) fn is_digit(byte: u8) -> bool {
    DIGIT_VALUES[usize::from(byte)] != NO_DIGIT
}

/// How many digits it takes to encode `byte_count` bytes, without padding.
pub(super) fn digits_for(byte_count: usize) -> usize {
    (byte_count * 4).div_ceil(3)
}

/// The length of the run of digits that `text` starts with. It goes on across a line break if the
/// line has one of the lengths at which encoders wrap, such as PEM's 64 or MIME's 76.
pub(super) fn run_length(text: &[u8]) -> usize {
    let mut end = 0;
    loop {
        let line_length = text[end..]
            .iter()
            .take_while(|&&byte| is_digit(byte))
            .count();
        end += line_length;
        let is_full_line = matches!(line_length, 60 | 64 | 72 | 76);
        if !is_full_line {
            return end;
        }
        match text[end..] {
            [b'\n', next, ..] if is_digit(next) => end += 1,
            [b'\r', b'\n', next, ..] if is_digit(next) => end += 2,
            _ => return end,
        }
    }
}

/// How many `=` of padding `text` starts with.
pub(super) fn padding_length(text: &[u8]) -> usize {
    match text {
        [b'=', b'=', ..] => 2,
        [b'=', ..] => 1,
        _ => 0,
    }
}

/// Replaces the content of `output` with what `digits` decode to. Line breaks are skipped, and bits
/// that make no whole last byte are dropped.
pub(super) fn decode(digits: &[u8], output: &mut Vec<u8>) {
    output.clear();
    let mut bits = 0u32;
    let mut bit_count = 0;
    for &digit in digits {
        let value = DIGIT_VALUES[usize::from(digit)];
        if value == NO_DIGIT {
            continue;
        }
        bits = bits << 6 | u32::from(value);
        bit_count += 6;
        if bit_count >= 8 {
            bit_count -= 8;
            output.push((bits >> bit_count) as u8);
        }
    }
}

/// The alphabet and padding that `digits` seem to have been written with, so that a replacement can
/// be written alike.
pub(super) fn guess_dialect(digits: &[u8], padding_length: usize) -> &'static Base64 {
    let is_padded = padding_length > 0;
    if memchr::memchr2(b'-', b'_', digits).is_some() {
        return if is_padded {
            &URL_SAFE
        } else {
            &URL_SAFE_NO_PAD
        };
    }
    // Whole groups of four need no padding, so their reader may well be one that insists on it.
    if is_padded || digits.len().is_multiple_of(4) {
        return &STANDARD;
    }
    if memchr::memchr2(b'+', b'/', digits).is_some() {
        return &STANDARD_NO_PAD;
    }
    // Nothing shows the alphabet, so take the one that needs no escape anywhere.
    &URL_SAFE_NO_PAD
}
