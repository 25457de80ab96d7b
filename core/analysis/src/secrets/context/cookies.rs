//! Takes a compound cookie apart, since a page or a header may repeat one part of it alone.
//!
//! `ann|1767603600|k3x9q2mz7hd04bw1` goes in, and `k3x9q2mz7hd04bw1` is entered in the ledger.

use crate::search::Encoding;
use crate::search::encodings::unescape;
use crate::secrets::Kind;
use crate::secrets::ledger::Ledger;
use crate::secrets::values::{is_distinctive, is_generated};

/// What separates the items of a list, a query or JSON.
const BETWEEN_ITEMS: &[char] = &['|', '&', ',', ';', '"', ' ', '{', '}', '[', ']'];

/// What separates a name from its value, or a value from its signature.
const WITHIN_ITEM: &[char] = &['=', ':', '.', '!', '~', '#', '$', '*', '^'];

/// Enters each part of `cookie` that looks generated.
pub(in crate::secrets) fn learn_cookie_parts(ledger: &mut Ledger, cookie: &[u8]) {
    let decoded = unescape(Encoding::Url, cookie);
    let Ok(cookie) = str::from_utf8(&decoded) else {
        return;
    };
    // An address is no secret, and nor is a piece of one.
    let is_address = |item: &&str| item.contains("://") || item.contains('@');
    let items = cookie.split(BETWEEN_ITEMS).filter(|item| !is_address(item));
    // Rails puts `--` before a signature.
    let pieces = items.flat_map(|item| item.split("--"));
    for part in pieces.flat_map(|piece| piece.split(WITHIN_ITEM)) {
        if part.len() < cookie.len() && is_secret_part(part.as_bytes()) {
            ledger.enter(part.as_bytes(), Kind::Cookie);
        }
    }
}

/// Names, times and counters are not. Nor is JSON in base64, such as the header that all of a server's JWTs share.
fn is_secret_part(part: &[u8]) -> bool {
    let is_mixed = part.iter().any(u8::is_ascii_digit) && part.iter().any(u8::is_ascii_alphabetic);
    is_distinctive(part, Kind::Cookie)
        && (is_mixed || is_generated(part))
        && !part.starts_with(b"eyJ")
}
