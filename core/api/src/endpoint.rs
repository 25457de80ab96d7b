//! The endpoint of one call, from that call alone. It is rougher than a manifest's tool, and costs next to nothing.

use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_capture::exchange::{Exchange, Line};

use super::calls::{essence, is_json, json};
use super::{clues, words};

/// The path with `{id}` for what looks generated, then any GraphQL operation or JSON-RPC method.
pub fn route(exchange: &Exchange<'_>, line: &Line<'_>, arena: &Arena) -> String {
    let mut route = String::new();
    // A dot parts a file's name from the hash that a bundler gave it.
    for piece in line.path.split_inclusive(['/', '.']) {
        let word = piece.trim_end_matches(['/', '.']);
        route.extend([
            if is_generated(word) { "{id}" } else { word },
            &piece[word.len()..],
        ]);
    }
    let sent = exchange.request.as_ref().map(|request| request.body);
    let sent = sent.filter(|&body| {
        body.byte_count() > Some(0) && essence(body).is_some_and(|own| is_json(&own))
    });
    if let Some(operation) = clues::operation(line, sent.and_then(|body| json(body, arena))) {
        route.extend([" ", &operation]);
    }
    route
}

pub fn is_generated(word: &str) -> bool {
    let is_hash = word.len() >= 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    !word.bytes().all(|byte| byte.is_ascii_lowercase()) && (is_hash || words::looks_generated(word))
}
