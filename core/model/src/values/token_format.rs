//! Draws values that look like those which an application drew at random.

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

const HEX: &str = "0123456789abcdef";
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
    alphabet: Vec<u8>,
    is_number: bool,
}

impl TokenFormat {
    /// The mould of `values`, if they are random and all differ.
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
        let tails = Vec::from_iter(texts.iter().map(|text| &text[fixed..]));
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
        self.redraw(
            &self.sample,
            self.fixed.max(usize::from(self.is_number)),
            random,
        )
    }

    /// A value that sorts after `greatest`, as identities that start with the time do.
    pub fn draw_after(&self, greatest: &str, random: &mut Rng) -> Json {
        let mut bytes = greatest.as_bytes().to_vec();
        let successor = |byte: u8| {
            self.alphabet
                .iter()
                .find(|&&next| byte.is_ascii_alphanumeric() && next > byte)
                .copied()
        };
        let middle = (self.fixed + bytes.len()) / 2;
        let mut places = (0..middle.min(bytes.len()))
            .rev()
            .filter(|&index| !self.is_mark(index));
        let Some((index, next)) = places.find_map(|index| Some((index, successor(bytes[index])?)))
        else {
            return self.draw(random);
        };
        bytes[index] = next;
        self.redraw(&String::from_utf8_lossy(&bytes), index + 1, random)
    }

    fn redraw(&self, sample: &str, kept: usize, random: &mut Rng) -> Json {
        let is_uuid = Format::detect(&self.sample[self.fixed..]) == Some(Format::Uuid);
        let characters = sample.bytes().enumerate().map(|(index, byte)| {
            let is_separator = !byte.is_ascii_alphanumeric() && (is_uuid || !b"-_".contains(&byte));
            let is_kept = index < kept || is_separator || self.is_mark(index);
            char::from(if is_kept {
                byte
            } else {
                self.alphabet[random.usize(..self.alphabet.len())]
            })
        });
        let text: String = characters.collect();
        match text.parse::<i64>() {
            Ok(number) if self.is_number => number.into(),
            _ => text.into(),
        }
    }

    fn is_mark(&self, index: usize) -> bool {
        let is_at_mark = UUID_MARKS.iter().any(|mark| index == self.fixed + mark);
        is_at_mark && Format::detect(&self.sample[self.fixed..]) == Some(Format::Uuid)
    }
}

/// The length of the start that all texts share, up to a separator. One text alone shares a leading word.
fn fixed_length(texts: &[Cow<'_, str>]) -> usize {
    let first = &texts[0];
    if Format::detect(first).is_some() {
        return 0;
    }
    let ends = first
        .match_indices(['_', '-', ':', '/', '.', '$', '!'])
        .map(|(index, _)| index + 1);
    let is_shared = |&end: &usize| texts.iter().all(|text| text.starts_with(&first[..end]));
    let mut shared = ends.take_while(is_shared);
    if texts.len() > 1 {
        return shared.last().unwrap_or(0);
    }
    shared
        .find(|&end| is_random(&first[end..]) && !is_random(&first[..end]))
        .unwrap_or(0)
}

fn alphabet(seen: &str) -> Vec<u8> {
    let letters = || seen.bytes().filter(u8::is_ascii_alphabetic);
    let has_upper = letters().any(|letter| letter.is_ascii_uppercase());
    let has_lower = letters().any(|letter| letter.is_ascii_lowercase());
    let is_hex = letters().all(|letter| letter.is_ascii_hexdigit()) && !(has_upper && has_lower);
    let is_used = |byte: &u8| {
        let is_of_case = byte.is_ascii_digit()
            || (has_upper && byte.is_ascii_uppercase())
            || (has_lower && byte.is_ascii_lowercase());
        is_of_case && (!is_hex || HEX.contains(byte.to_ascii_lowercase() as char))
    };
    (b'0'..=b'z').filter(is_used).collect()
}
