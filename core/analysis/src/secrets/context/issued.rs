//! Recognizes a token by its trip: a server gives it, and the client sends it back in a header of the application's own.
//!
//! The texts of answers go in, and then a request's headers. Only hashes are kept, and a fixed number of them, so in a
//! very large capture a value that is not sent back for a long time is forgotten.

use core::hash::BuildHasher;

use afterwire_base::prelude::*;
use foldhash::quality::FixedState;

use super::fields::Field;
use crate::search::{Syntax, long_runs};
use crate::secrets::runs::is_word_byte;
use crate::secrets::values::{has_token_digits, is_generated, looks_random};
use crate::secrets::words;

const SHORTEST_TOKEN: usize = 12;

/// How much of each answer is read. A page has its tokens near the top.
const READ_BYTES: usize = 64 << 10;

const SLOTS: usize = 1 << 16;

/// Words in the names of headers that send back an id, a version or a place in a list, which authorize nothing.
const ORDINARY_WORDS: &[&str] = &[
    "accept",
    "account",
    "action",
    "agent",
    "baggage",
    "build",
    "cache",
    "checksum",
    "commit",
    "content",
    "continuation",
    "correlation",
    "cursor",
    "date",
    "deployment",
    "digest",
    "etag",
    "forwarded",
    "guid",
    "hash",
    "host",
    "id",
    "idempotency",
    "if",
    "language",
    "locale",
    "name",
    "next",
    "org",
    "organization",
    "origin",
    "page",
    "project",
    "range",
    "referer",
    "region",
    "release",
    "requested",
    "revision",
    "sha",
    "tenant",
    "time",
    "timestamp",
    "trace",
    "traceparent",
    "tracestate",
    "ua",
    "url",
    "uuid",
    "version",
    "workspace",
];

/// The hashes of the long words that servers have given lately.
#[derive(Default)]
pub(super) struct Issued {
    /// Each hash is in the slot that its low bits name, until another takes that.
    slots: Vec<u64>,
}

impl Issued {
    /// Notes the long words of a text that a server sent.
    pub fn note(&mut self, text: &[u8], syntax: Syntax) {
        if matches!(syntax, Syntax::Code | Syntax::Binary) {
            return;
        }
        let text = &text[..text.len().min(READ_BYTES)];
        for word in long_runs(text, SHORTEST_TOKEN, is_word_byte) {
            self.slots.resize(SLOTS, 0);
            let hash = hash_of(&text[word]);
            self.slots[hash as usize % SLOTS] = hash;
        }
    }

    /// The tokens that a server gave, in the `value` of the request's header `name`.
    pub fn returned_in(&self, name: &str, value: &[u8]) -> Vec<Field> {
        if name.starts_with(':') || !self.has_word_of(value) {
            return Vec::new();
        }
        let is_ordinary = |word: &String| ORDINARY_WORDS.contains(&word.as_str());
        if words::split(name).iter().any(is_ordinary) {
            return Vec::new();
        }
        let mut tokens = words_of_header(name, value);
        tokens.retain(|Field { value, .. }| {
            let is_token = is_generated(value) || (looks_random(value) && has_token_digits(value));
            is_token && self.has_word_of(value)
        });
        tokens
    }

    /// Whether a server gave any long word of `value`. Going by words finds base64 whose `/` or `+` was escaped there.
    fn has_word_of(&self, value: &[u8]) -> bool {
        long_runs(value, SHORTEST_TOKEN, is_word_byte).any(|word| {
            let hash = hash_of(&value[word]);
            self.slots.get(hash as usize % SLOTS) == Some(&hash)
        })
    }
}

fn hash_of(word: &[u8]) -> u64 {
    FixedState::default().hash_one(word)
}

/// What may be a token in a header's value, as `x` may be in `Scheme x` and in `chat, x`.
pub(super) fn words_of_header(name: &str, value: &[u8]) -> Vec<Field> {
    let is_token_byte = |byte: u8| byte > b' ' && !b",;\"".contains(&byte);
    long_runs(value, SHORTEST_TOKEN, is_token_byte)
        .map(|span| Field::new(name.as_bytes(), &value[span.clone()], span))
        .collect()
}
