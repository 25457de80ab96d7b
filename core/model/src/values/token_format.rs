//! Draws values that look like those which an application drew at random.
//!
//! Takes examples such as `cus_9fK2xQ7a`, and gives a [`TokenFormat`] that draws more of them.

use afterwire_api::words::Format;
use fastrand::Rng;

use super::text::is_random;
use crate::names::Words;
use crate::prelude::*;

/// A value under such a name looks random, but follows from the content.
pub const DIGEST: Words = Words(&[
    "hash",
    "etag",
    "rev",
    "sha",
    "sha1",
    "sha256",
    "md5",
    "digest",
    "checksum",
    "avatar",
    "fingerprint",
    "signature",
]);

/// A fixed prefix ends in one of these.
const SEPARATORS: [char; 7] = ['_', '-', ':', '/', '.', '$', '!'];
/// Where a UUID has its version and its variant.
const UUID_MARKS: [usize; 2] = [14, 19];
/// Shorter numbers are counted, and not drawn.
const LEAST_DRAWN_NUMBER: i64 = 100_000_000;

/// The look of some random values.
#[derive(Debug, Clone, PartialEq)]
pub struct TokenFormat {
    sample: String,
    /// How many of its first characters all the values have, as in `cus_`.
    fixed: usize,
    /// The characters to draw from, in ascending order.
    alphabet: Vec<u8>,
    is_number: bool,
}

impl TokenFormat {
    /// The format of `values`, if they are random and all differ.
    pub fn of(values: &[&Json]) -> Option<Self> {
        let texts: Vec<Cow<'_, str>> = values
            .iter()
            .map(|value| value.to_text())
            .collect::<Option<_>>()?;
        let is_number = values.iter().all(|value| {
            value
                .as_i64()
                .is_some_and(|number| number >= LEAST_DRAWN_NUMBER)
        });
        let sample = texts.first()?.to_string();
        let fixed = fixed_length(&texts);
        let tails: Vec<&str> = texts.iter().map(|text| &text[fixed..]).collect();
        let is_one_length = sole(tails.iter().map(|tail| tail.len())).is_some();
        let random_count = tails.iter().filter(|tail| is_random(tail)).count();
        let is_drawn = is_number
            || random_count == tails.len()
            || (is_one_length && random_count * 2 >= tails.len());
        let are_distinct = Set::from_iter(&tails).len() == tails.len();
        (is_drawn && are_distinct && sample.is_ascii()).then(|| Self {
            alphabet: alphabet(&tails.concat()),
            sample,
            fixed,
            is_number,
        })
    }

    pub fn draw(&self, random: &mut Rng) -> Json {
        // A number keeps its first digit, so that it never starts with a zero.
        let kept = self.fixed.max(usize::from(self.is_number));
        self.redraw(&self.sample, kept, random)
    }

    /// A value that sorts after `greatest`, as identities that start with the time do.
    pub fn draw_after(&self, greatest: &str, random: &mut Rng) -> Json {
        let mut bytes = greatest.as_bytes().to_vec();
        let middle = (self.fixed + bytes.len()) / 2;
        // One character of the first half is raised, as late as possible, and all after it are drawn anew.
        for index in (0..middle.min(bytes.len())).rev() {
            if !self.is_uuid_mark(index)
                && let Some(next) = self.successor(bytes[index])
            {
                bytes[index] = next;
                return self.redraw(&String::from_utf8_lossy(&bytes), index + 1, random);
            }
        }
        self.draw(random)
    }

    /// The character of the alphabet that follows a letter or a digit.
    fn successor(&self, byte: u8) -> Option<u8> {
        if !byte.is_ascii_alphanumeric() {
            return None;
        }
        self.alphabet.iter().copied().find(|&next| next > byte)
    }

    /// `sample` with new characters after the first `kept`. Its separators stay, and so do the marks of a UUID.
    fn redraw(&self, sample: &str, kept: usize, random: &mut Rng) -> Json {
        let is_uuid = self.is_uuid();
        let mut text = String::new();
        for (index, byte) in sample.bytes().enumerate() {
            // Outside a UUID, `-` and `_` may have been drawn like any letter, as in URL-safe base64.
            let is_separator = !byte.is_ascii_alphanumeric() && (is_uuid || !b"-_".contains(&byte));
            if index < kept || is_separator || self.is_uuid_mark(index) {
                text.push(byte.into());
            } else {
                text.push(self.alphabet[random.usize(..self.alphabet.len())].into());
            }
        }
        match text.parse::<i64>() {
            Ok(number) if self.is_number => number.into(),
            _ => text.into(),
        }
    }

    fn is_uuid(&self) -> bool {
        Format::detect(&self.sample[self.fixed..]) == Some(Format::Uuid)
    }

    fn is_uuid_mark(&self, index: usize) -> bool {
        UUID_MARKS.iter().any(|mark| index == self.fixed + mark) && self.is_uuid()
    }
}

/// The length of the start that all texts share, up to a separator. Of a single text, the words before its random part.
fn fixed_length(texts: &[Cow<'_, str>]) -> usize {
    let first = &texts[0];
    if Format::detect(first).is_some() {
        return 0;
    }
    let ends = first.match_indices(SEPARATORS).map(|(index, _)| index + 1);
    let is_shared = |&end: &usize| texts.iter().all(|text| text.starts_with(&first[..end]));
    let mut shared = ends.take_while(is_shared);
    if texts.len() > 1 {
        return shared.last().unwrap_or(0);
    }
    shared
        .find(|&end| is_random(&first[end..]) && !is_random(&first[..end]))
        .unwrap_or(0)
}

/// The digits, and the letters of each case that was seen. Those are only `a` to `f` if it all looks hexadecimal.
fn alphabet(seen: &str) -> Vec<u8> {
    let letters = || seen.bytes().filter(u8::is_ascii_alphabetic);
    let has_upper = letters().any(|letter| letter.is_ascii_uppercase());
    let has_lower = letters().any(|letter| letter.is_ascii_lowercase());
    let is_hex = letters().all(|letter| letter.is_ascii_hexdigit()) && !(has_upper && has_lower);
    let is_used = |byte: &u8| {
        let is_of_case = byte.is_ascii_digit()
            || (has_upper && byte.is_ascii_uppercase())
            || (has_lower && byte.is_ascii_lowercase());
        is_of_case && (!is_hex || byte.is_ascii_hexdigit())
    };
    (b'0'..=b'z').filter(is_used).collect()
}
