//! Names the endpoint of one call, from that call alone.
//!
//! The name is rougher than a manifest's tool, but needs no pass over the other calls.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_capture::exchange::{Exchange, UrlParts};

use crate::body::{is_declared_json, parse_json};
use crate::{rpc, words};

/// The fewest hexadecimal digits that are taken for a hash.
const SHORTEST_HASH: usize = 8;

/// The path with `{id}` for what looks generated, and then any GraphQL operation or JSON-RPC
/// method.
///
/// For example `/books/{id}`, `/app.{id}.js` or `/graphql GetBook`.
pub fn endpoint_name(exchange: &Exchange<'_>, line: &UrlParts<'_>, arena: &Arena) -> String {
    // A dot separates a file's name from the hash that a bundler gave it.
    const SEPARATORS: [char; 2] = ['/', '.'];

    let mut route = String::new();
    for piece in line.path.split_inclusive(SEPARATORS) {
        let word = piece.trim_end_matches(SEPARATORS);
        let separator = &piece[word.len()..];
        route.push_str(if is_generated(word) { "{id}" } else { word });
        route.push_str(separator);
    }
    if let Some(operation) = rpc::operation_name(line, request_json(exchange, arena)) {
        route.push(' ');
        route.push_str(&operation);
    }
    route
}

/// The request's body as a tree, if it has one that is declared to be JSON.
fn request_json<'a>(exchange: &Exchange<'_>, arena: &'a Arena) -> Option<Value<'a>> {
    let body = exchange.request.as_ref()?.body;
    if body.byte_count()? == 0 || !is_declared_json(body) {
        return None;
    }
    parse_json(body, arena)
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
