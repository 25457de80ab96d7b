//! Finds secrets by how they are spelled, whatever they are called.
//!
//! One text goes in. Out come the span and the kind of each JWT, API key, webhook address, bearer token, private key
//! and password in a URL, and on request of each email address and card number. Escapes are not undone here.

use core::ops::Range;

use afterwire_base::prelude::*;
use memchr::memmem;

use super::runs::{is_word_byte, run_end, run_start};
use super::values::looks_random;
use super::{Kind, issuers, personal};
use crate::search::long_runs;

/// No key or token is shorter. Text has few words that long, and only those are looked at.
const SHORTEST_TOKEN: usize = 16;

/// Takes the span and the kind of each secret.
type OnSecret<'f> = &'f mut dyn FnMut(Range<usize>, Kind);

/// A search for the shapes of secrets.
pub(super) struct Shapes {
    private_key_label: memmem::Finder<'static>,
    /// Whether email addresses and card numbers count.
    finds_personal_data: bool,
}

impl Shapes {
    /// A search for keys and tokens, and for email addresses and card numbers too if `finds_personal_data` is set.
    pub fn new(finds_personal_data: bool) -> Self {
        Self {
            private_key_label: memmem::Finder::new("PRIVATE KEY"),
            finds_personal_data,
        }
    }

    /// Passes each secret in `text` to `on_secret`, one shape after another.
    pub fn search(&self, text: &[u8], on_secret: OnSecret<'_>) {
        find_tokens(text, on_secret);
        self.find_private_keys(text, on_secret);
        for at_sign in memchr::memchr_iter(b'@', text) {
            if let Some(span) = password_in_url(text, at_sign) {
                on_secret(span, Kind::Userinfo);
            } else if self.finds_personal_data
                && let Some(span) = personal::email_address(text, at_sign)
            {
                on_secret(span, Kind::Email);
            }
        }
        if self.finds_personal_data {
            personal::find_card_numbers(text, &mut |span| on_secret(span, Kind::CardNumber));
        }
    }

    fn find_private_keys(&self, text: &[u8], on_secret: OnSecret<'_>) {
        let mut previous_end = 0;
        for label in self.private_key_label.find_iter(text) {
            if label >= previous_end
                && let Some(span) = pem_body(text, label)
            {
                previous_end = span.end;
                on_secret(span, Kind::PrivateKey);
            }
        }
    }
}

/// Finds the secrets that are long words, with or without dots.
fn find_tokens(text: &[u8], on_secret: OnSecret<'_>) {
    let is_token_byte = |byte| is_word_byte(byte) || byte == b'.';
    let mut previous_end = 0;
    for word in long_runs(text, SHORTEST_TOKEN, is_token_byte) {
        if word.start >= previous_end
            && let Some((span, kind)) = token_in_word(text, word)
        {
            previous_end = span.end;
            on_secret(span, kind);
        }
    }
}

/// The secret that starts in the long word at `span`, if one does.
fn token_in_word(text: &[u8], span: Range<usize>) -> Option<(Range<usize>, Kind)> {
    let word = &text[span.clone()];
    let preceding = &text[..span.start];
    if let Some(jwt) = jwt_in_word(text, span.clone()) {
        return Some((jwt, Kind::Jwt));
    }
    if let Some(key) = issuers::key_in_word(text, span.clone()) {
        return Some((key, Kind::ApiKey));
    }
    // After `Bearer ` or `bearer `. Such a token can go on with the other characters of base64.
    if preceding.ends_with(b"earer ") && looks_random(word) {
        let is_bearer_byte = |byte| is_word_byte(byte) || b".~+/=".contains(&byte);
        let end = run_end(text, span.end, is_bearer_byte);
        return Some((span.start..end, Kind::Token));
    }
    None
}

/// The first JSON Web Token in the word at `span`. It starts with `eyJ`, which is base64 of `{"`.
///
/// A cookie or an id may put a prefix before it, as in `v1.eyJ…`.
fn jwt_in_word(text: &[u8], span: Range<usize>) -> Option<Range<usize>> {
    const MOST_ATTEMPTS: usize = 4;

    let word = &text[span.clone()];
    let mut attempts = 0;
    // `J` is the rarest of the three letters.
    for offset in memchr::memchr_iter(b'J', word) {
        if !word[..offset].ends_with(b"ey") {
            continue;
        }
        let start = span.start + offset - "ey".len();
        if text[..start].last().is_some_and(u8::is_ascii_alphanumeric) {
            continue;
        }
        if let Some(length) = jwt_length(&text[start..span.end]) {
            return Some(start..start + length);
        }
        attempts += 1;
        if attempts == MOST_ATTEMPTS {
            break;
        }
    }
    None
}

/// The length of the JSON Web Token that `word` starts with. A further dot, which may end a sentence, is left out.
fn jwt_length(word: &[u8]) -> Option<usize> {
    const SIGNED_PARTS: usize = 3;
    const ENCRYPTED_PARTS: usize = 5;
    const SHORTEST_HEADER: usize = 10;

    let parts = word.split(|&byte| byte == b'.').take(ENCRYPTED_PARTS);
    let lengths: Vec<usize> = parts.map(<[u8]>::len).collect();
    let last_encrypted_part = lengths.get(ENCRYPTED_PARTS - 1);
    let part_count = match last_encrypted_part {
        Some(1..) => ENCRYPTED_PARTS,
        _ => SIGNED_PARTS,
    };
    let lengths = lengths.get(..part_count)?;
    if lengths[0] < SHORTEST_HEADER {
        return None;
    }
    let dots = part_count - 1;
    Some(lengths.iter().sum::<usize>() + dots)
}

/// The key after a line such as `-----BEGIN RSA PRIVATE KEY-----`, whose `PRIVATE KEY` is at `label`.
///
/// The lines of dashes are left out, so that they still say what was there.
fn pem_body(text: &[u8], label: usize) -> Option<Range<usize>> {
    /// How far the start and the end of the line can be from the label.
    const LINE_REACH: usize = 24;
    const DASHES: &[u8] = b"-----";
    const SHORTEST_BODY: usize = 32;

    let before_label = &text[label.saturating_sub(LINE_REACH)..label];
    let from_label = &text[label..text.len().min(label + LINE_REACH)];
    memmem::find(before_label, b"BEGIN ")?;
    let start = label + memmem::find(from_label, DASHES)? + DASHES.len();

    // A key without its last line ends with the string or the element that it is in.
    let is_end = |&at: &usize| b"\"'<`".contains(&text[at]) || text[at..].starts_with(DASHES);
    let end = (start..text.len()).find(is_end).unwrap_or(text.len());
    (end - start >= SHORTEST_BODY).then_some(start..end)
}

/// The password of a URL such as `https://user:password@host`, whose `@` is at `at_sign`.
fn password_in_url(text: &[u8], at_sign: usize) -> Option<Range<usize>> {
    const LONGEST_USERINFO: usize = 256;

    let is_userinfo_byte = |byte| byte > b' ' && !b"/?#\"<>\\`{".contains(&byte);
    let userinfo_start = run_start(text, at_sign, LONGEST_USERINFO, is_userinfo_byte);
    if !text[..userinfo_start].ends_with(b"://") {
        return None;
    }
    let colon = userinfo_start + memchr::memchr(b':', &text[userinfo_start..at_sign])?;
    let span = colon + 1..at_sign;
    let password = &text[span.clone()];

    let is_variable = password.starts_with(b"$");
    // mitmproxy puts the port that it listens on after an `@`, as in `http://host:80@8080`.
    let is_port = password.iter().all(u8::is_ascii_digit)
        && text.get(at_sign + 1).is_some_and(u8::is_ascii_digit);
    if password.is_empty() || is_variable || is_port {
        return None;
    }
    Some(span)
}
