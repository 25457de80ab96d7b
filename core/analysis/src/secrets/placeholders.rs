//! What takes the place of a secret.
//!
//! A text and the secrets in it go in, and the text comes out with a *placeholder* for each: `REDACTED-` and a number.
//! That needs no escape in a URL, JSON or XML, and says nothing of the value.
//!
//! Numbers count in the order of the text, but the gate meets a record's credentials before anything else is read of
//! it. So the gate leaves a *marker* with the credential's id, which becomes a placeholder when its turn comes.

use core::ops::Range;

use afterwire_base::prelude::*;
use afterwire_base::{json, tree};
use memchr::memmem;

use super::ledger::Id;
use crate::search::Syntax;
use crate::search::encodings::{self, Hit};

const PREFIX: &str = "REDACTED-";

/// Joins the pieces of what `--keep-claims` leaves of a secret, and pads it. It needs no escape either.
pub(super) const JOINER: &str = "~";

/// How the SAML response starts that `--keep-claims` leaves. A placeholder follows.
pub(super) const SAML_START: &str = "<Response ID=\"";

/// The same in base64, with the first seven letters of that placeholder.
const ENCODED_SAML_START: &[u8] = b"PFJlc3BvbnNlIElEPSJSRURBQ1RF";

/// Stands on both sides of the id in a marker. Unicode keeps this character for a program's own use.
const MARKER_DELIMITER: &str = "\u{fdd0}";

/// Whether all of `text` is a placeholder, such as `REDACTED-7`.
pub fn is_placeholder(text: &[u8]) -> bool {
    let Some(number) = text.strip_prefix(PREFIX.as_bytes()) else {
        return false;
    };
    !number.is_empty() && number.iter().all(u8::is_ascii_digit)
}

/// The placeholder with that number.
pub(super) fn placeholder(number: u32) -> String {
    format!("{PREFIX}{number}")
}

/// Whether all of `text` is a placeholder, or what `--keep-claims` leaves of a secret.
fn is_replacement(text: &[u8]) -> bool {
    let is_reduced_token = |piece: &[u8]| {
        let signature = piece.rsplit(|&byte| byte == b'.').next();
        piece.starts_with(b"eyJ") && signature.is_some_and(is_placeholder)
    };
    let pieces = text.split(|byte| JOINER.as_bytes().contains(byte));
    let mut pieces = pieces.filter(|piece| !piece.is_empty()).peekable();
    let has_pieces = pieces.peek().is_some();
    (has_pieces && pieces.all(|piece| is_placeholder(piece) || is_reduced_token(piece)))
        || text.starts_with(ENCODED_SAML_START)
}

/// The marker for the secret with that id.
pub(super) fn marker(id: Id) -> String {
    format!("{MARKER_DELIMITER}{}{MARKER_DELIMITER}", id.0)
}

/// Whether `text` stands for a secret that is gone: it is a replacement or the gate's `REDACTED`, or has a marker.
pub(super) fn is_already_redacted(text: &[u8]) -> bool {
    // A cookie in a body stands with its name, as in `"set-cookie": ["sid=REDACTED-1"]`.
    let after_name = memchr::memchr(b'=', text).map(|sign| &text[sign + 1..]);
    is_replacement(text)
        || after_name.is_some_and(is_placeholder)
        || text == tree::MARKER.as_bytes()
        || memmem::find(text, MARKER_DELIMITER.as_bytes()).is_some()
}

/// The span and the id of each marker in `text`, up to the first that is malformed.
pub(super) fn find_markers(text: &[u8]) -> impl Iterator<Item = (Range<usize>, Id)> {
    let delimiter = MARKER_DELIMITER.as_bytes();
    let mut delimiters = memchr::memchr_iter(delimiter[0], text)
        .filter(move |&start| text[start..].starts_with(delimiter));
    core::iter::from_fn(move || {
        let opening = delimiters.next()?;
        let closing = delimiters.next()?;
        let digits = str::from_utf8(&text[opening + delimiter.len()..closing]).ok()?;
        let id = Id(digits.parse().ok()?);
        Some((opening..closing + delimiter.len(), id))
    })
}

/// Numbers the secrets in the order in which they first appear.
#[derive(Default)]
pub(super) struct Numbering {
    /// For each id its number, or 0 until the secret has appeared.
    numbers: Vec<u32>,
    /// The highest number that is taken.
    highest: u32,
}

impl Numbering {
    /// Makes new numbers start above those of the placeholders in `text`, which may have been sanitized before.
    pub fn skip_numbers_in(&mut self, text: &[u8]) {
        /// So many always fit in a `u32`.
        const MOST_DIGITS: usize = 9;

        let prefix = PREFIX.as_bytes();
        for start in memchr::memchr_iter(prefix[0], text) {
            let Some(rest) = text[start..].strip_prefix(prefix) else {
                continue;
            };
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit());
            let mut number = 0;
            for digit in digits.take(MOST_DIGITS) {
                number = number * 10 + u32::from(digit - b'0');
            }
            self.highest = self.highest.max(number);
        }
    }

    /// The number of a secret. One that has not appeared before gets the next.
    pub fn number_for(&mut self, id: Id) -> u32 {
        let index = id.0 as usize;
        if index >= self.numbers.len() {
            self.numbers.resize(index + 1, 0);
        }
        if self.numbers[index] == 0 {
            self.highest += 1;
            self.numbers[index] = self.highest;
        }
        self.numbers[index]
    }
}

/// `text` with the `replacement` for each of the `hits`. JSON stays valid.
pub(super) fn replace<T>(
    text: &[u8],
    syntax: Syntax,
    hits: &[Hit<T>],
    replacement: &mut dyn FnMut(&T) -> String,
) -> Vec<u8> {
    let replaced = encodings::replace(text, hits, replacement);

    let is_of_number = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'.');
    let is_number = |hit: &Hit<T>| text[hit.span.clone()].iter().all(is_of_number);
    if syntax == Syntax::Json && hits.iter().any(is_number) {
        quote_bare_placeholders(&replaced)
    } else {
        replaced
    }
}

/// Puts quotes around placeholders that stand where numbers did: `{"pin":REDACTED-1}` becomes `{"pin":"REDACTED-1"}`.
fn quote_bare_placeholders(json: &[u8]) -> Vec<u8> {
    let mut quoted = Vec::new();
    let mut rest = json;
    while !rest.is_empty() {
        let (token, after_token) = rest.split_at(token_length(rest));
        let is_string = token.starts_with(b"\"");
        if !is_string && memmem::find(token, PREFIX.as_bytes()).is_some() {
            quoted.push(b'"');
            quoted.extend_from_slice(token);
            quoted.push(b'"');
        } else {
            quoted.extend_from_slice(token);
        }
        rest = after_token;
    }
    quoted
}

/// The length of what `text` starts with: a JSON string, an unquoted word or number, or else one byte.
fn token_length(text: &[u8]) -> usize {
    let is_bare_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    let length = if text.starts_with(b"\"") {
        json::string_length(text)
    } else {
        text.iter().position(|byte| !is_bare_byte(byte))
    };
    length.unwrap_or(text.len()).max(1)
}
