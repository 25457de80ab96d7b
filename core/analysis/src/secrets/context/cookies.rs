//! Takes a compound cookie apart, since a page or a header may repeat one part of it alone.
//!
//! `ann|1767603600|k3x9q2mz7hd04bw1` goes in, and `k3x9q2mz7hd04bw1` is entered in the ledger.

use afterwire_base::prelude::*;

use crate::search::Encoding;
use crate::search::encodings::unescape;
use crate::secrets::Kind;
use crate::secrets::ledger::Ledger;
use crate::secrets::values::{is_distinctive, is_generated};

/// What separates the items of a list, a query or JSON.
const BETWEEN_ITEMS: &[char] = &['|', '&', ',', ';', '"', ' ', '{', '}', '[', ']'];

/// What separates a name from its value, or a value from its signature.
const WITHIN_ITEM: &[char] = &['=', ':', '.', '!', '~', '#', '$', '*', '^'];

/// Enters each part that looks generated of the `value` of the cookie `name`, also from inside base64.
pub(in crate::secrets) fn learn_cookie_parts(ledger: &mut Ledger, name: &str, value: &[u8]) {
    let decoded = unescape(Encoding::Url, value);
    let Ok(cookie) = str::from_utf8(&decoded) else {
        return;
    };
    // The claims of a JWT are ids and addresses.
    let has_jwt = cookie.contains(".eyJ");
    for part in parts(cookie) {
        // Tornado signs a cookie's name along with its value.
        if part.len() < cookie.len() && part != name && is_secret_part(part.as_bytes()) {
            ledger.enter(part.as_bytes(), Kind::Cookie);
        }
        let inner_text = decode_base64(part).filter(|_| !has_jwt).unwrap_or_default();
        // Unlike the other separators, this one may as well be inside a token.
        let words = part.split('_').filter(|word| word.len() < part.len());
        for inner_part in parts(&inner_text).chain(words) {
            if is_generated(inner_part.as_bytes()) && !inner_part.starts_with("eyJ") {
                ledger.enter(inner_part.as_bytes(), Kind::Cookie);
            }
        }
    }
}

fn parts(cookie: &str) -> impl Iterator<Item = &str> {
    // An address is no secret, and nor is a piece of one.
    let is_address = |item: &str| item.contains("://") || item.contains('@');
    let items = cookie
        .split(BETWEEN_ITEMS)
        .filter(move |item| !is_address(item));
    // Rails puts `--` before a signature.
    let pieces = items.flat_map(|item| item.split("--"));
    pieces.flat_map(|piece| piece.split(WITHIN_ITEM))
}

/// The text that `part` is base64 of, in either alphabet.
fn decode_base64(part: &str) -> Option<String> {
    let digits = part.strip_prefix("base64-").unwrap_or(part);
    let standard = base64_simd::STANDARD_NO_PAD.decode_to_vec(digits);
    let bytes = standard.or_else(|_| base64_simd::URL_SAFE_NO_PAD.decode_to_vec(digits));
    String::from_utf8(bytes.ok()?).ok()
}

/// Names, times and counters are not. Nor is JSON in base64, such as the header that all of a server's JWTs share.
fn is_secret_part(part: &[u8]) -> bool {
    const LONGEST_WORD: usize = 23;

    let is_mixed = part.iter().any(u8::is_ascii_digit) && part.iter().any(u8::is_ascii_alphabetic);
    let is_longer_than_words = part.len() > LONGEST_WORD && part.iter().all(u8::is_ascii_lowercase);
    is_distinctive(part, Kind::Cookie)
        && (is_mixed || is_longer_than_words || is_generated(part))
        && !part.starts_with(b"eyJ")
}
