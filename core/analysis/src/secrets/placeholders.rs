//! What takes the place of a secret: `REDACTED-` and a number. That needs no escape in a URL, JSON or XML.
//!
//! The gate comes to a record's credentials before anything else is read of it. So it leaves a *marker* for each, and
//! numbers are given out later, in the order of the text.

use core::ops::Range;

use afterwire_base::prelude::*;
use memchr::memmem;

use super::ledger::Id;
use crate::search::Syntax;
use crate::search::encodings::{self, Hit};

const PREFIX: &str = "REDACTED-";

/// Unicode keeps this character for a program's own use.
const MARKER: &str = "\u{fdd0}";

pub fn is_placeholder(text: &[u8]) -> bool {
    text.strip_prefix(PREFIX.as_bytes())
        .is_some_and(|number| !number.is_empty() && number.iter().all(u8::is_ascii_digit))
}

pub(super) fn marker(id: Id) -> String {
    format!("{MARKER}{}{MARKER}", id.0)
}

/// Whether `text` stands for a secret that is gone already.
pub(super) fn is_spent(text: &[u8]) -> bool {
    is_placeholder(text)
        || text == afterwire_base::tree::MARKER.as_bytes()
        || memmem::find(text, MARKER.as_bytes()).is_some()
}

pub(super) fn markers(text: &[u8]) -> impl Iterator<Item = (Range<usize>, Id)> {
    let mut ends = memchr::memchr_iter(MARKER.as_bytes()[0], text)
        .filter(|&at| text[at..].starts_with(MARKER.as_bytes()));
    core::iter::from_fn(move || {
        let (start, end) = (ends.next()?, ends.next()?);
        Some((
            start..end + MARKER.len(),
            Id(str::from_utf8(&text[start + MARKER.len()..end])
                .ok()?
                .parse()
                .ok()?),
        ))
    })
}

#[derive(Default)]
pub(super) struct Placeholders {
    /// By id. 0 until the secret has appeared.
    numbers: Vec<u32>,
    latest: u32,
}

impl Placeholders {
    /// Keeps clear of the numbers in `text`, which may be of a copy that was sanitized before.
    pub fn avoid(&mut self, text: &[u8]) {
        for start in memchr::memchr_iter(b'R', text)
            .filter_map(|at| text[at..].strip_prefix(PREFIX.as_bytes()))
        {
            let digits = start
                .iter()
                .take(9)
                .take_while(|byte| byte.is_ascii_digit());
            self.latest = self
                .latest
                .max(digits.fold(0, |number, digit| number * 10 + u32::from(digit - b'0')));
        }
    }

    /// `text` with a placeholder for each hit.
    pub fn replace<T>(
        &mut self,
        text: &[u8],
        syntax: Syntax,
        hits: &[Hit<T>],
        id: impl Fn(&T) -> Id,
    ) -> Vec<u8> {
        replace(text, syntax, hits, &mut |found| self.of(id(found)))
    }

    fn of(&mut self, Id(id): Id) -> u32 {
        self.numbers
            .resize(self.numbers.len().max(id as usize + 1), 0);
        let number = &mut self.numbers[id as usize];
        if *number == 0 {
            self.latest += 1;
            *number = self.latest;
        }
        *number
    }
}

/// `text` with the placeholder of that `number` for each hit.
pub(super) fn replace<T>(
    text: &[u8],
    syntax: Syntax,
    hits: &[Hit<T>],
    number: &mut dyn FnMut(&T) -> u32,
) -> Vec<u8> {
    let replaced = encodings::replace(text, hits, &mut |found| {
        format!("{PREFIX}{}", number(found))
    });
    let has_number = syntax == Syntax::Json
        && hits
            .iter()
            .any(|hit| text[hit.span.clone()].iter().all(u8::is_ascii_digit));
    if has_number {
        quote_bare(&replaced)
    } else {
        replaced
    }
}

/// Makes a string of each number that has a placeholder in it, so that JSON stays JSON.
fn quote_bare(mut json: &[u8]) -> Vec<u8> {
    let mut mended = Vec::new();
    while let Some(&first) = json.first() {
        let length = match first {
            b'"' => afterwire_base::json::string_length(json),
            _ => json
                .iter()
                .position(|byte| !byte.is_ascii_alphanumeric() && !b"+-.".contains(byte)),
        };
        let (token, rest) = json.split_at(length.unwrap_or(json.len()).max(1));
        let quote: &[u8] = if first != b'"' && memmem::find(token, PREFIX.as_bytes()).is_some() {
            b"\""
        } else {
            b""
        };
        mended.extend(quote.iter().chain(token).chain(quote));
        json = rest;
    }
    mended
}
