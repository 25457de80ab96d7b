//! Names the endpoint of one call, from that call alone.
//!
//! The name is rougher than a manifest's tool, but needs no pass over the other calls.

use afterwire_base::prelude::*;

use crate::path::KeyedSegment;
use crate::words;

/// The fewest hexadecimal digits that are taken for a hash.
const SHORTEST_HASH: usize = 8;

/// The path with `{id}` for what looks generated, and then the `operation` that it does not name.
///
/// For example `/books/{id}`, `/app.{id}.js`, `/Books({id})` or `/graphql GetBook`.
pub fn endpoint_name(path: &str, operation: Option<&str>) -> String {
    let mut route = String::new();
    for piece in path.split_inclusive('/') {
        let segment = piece.trim_end_matches('/');
        match KeyedSegment::parse(segment) {
            Some(keyed) => route.extend([keyed.prefix, "{id}", keyed.suffix]),
            None if is_version(segment) => route.push_str(segment),
            None => push_without_ids(&mut route, segment),
        }
        route.push_str(&piece[segment.len()..]);
    }
    if let Some(operation) = operation {
        route.extend([" ", operation]);
    }
    route
}

/// Whether a segment is like the `2.0` of `/api/2.0/runs`.
fn is_version(segment: &str) -> bool {
    let is_small_number = |part: &str| part.len() <= 2 && part.parse::<u8>().is_ok();
    let parts = segment.trim_start_matches('v').split_once('.');
    parts.is_some_and(|(major, minor)| is_small_number(major) && is_small_number(minor))
}

fn push_without_ids(route: &mut String, segment: &str) {
    // A dot separates a file's name from the hash that a bundler gave it.
    for piece in segment.split_inclusive('.') {
        let word = piece.trim_end_matches('.');
        route.push_str(if is_generated(word) { "{id}" } else { word });
        route.push_str(&piece[word.len()..]);
    }
}

/// Whether a word is a number, a token or a hash, rather than a name that somebody chose.
pub fn is_generated(word: &str) -> bool {
    // Lower-case letters alone are a word, even if all of them are hexadecimal digits.
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return false;
    }
    let is_hash = word.len() >= SHORTEST_HASH && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash || words::looks_generated(word)
}
