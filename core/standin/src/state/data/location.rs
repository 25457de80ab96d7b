//! Locations: paths in one spelling, by which the state knows its collections, entities and documents.
//!
//! `/books//a%20b/` has the segments `books` and `a b`, and the location `/books/a b`.

use afterwire_api::value::Name;
use afterwire_base::prelude::*;
use percent_encoding::percent_decode_str;

/// The segments of a path, decoded and without the empty ones.
pub fn segments(path: &str) -> impl Iterator<Item = Cow<'_, str>> {
    path.split('/')
        .filter(|segment| !segment.is_empty())
        .map(|segment| percent_decode_str(segment).decode_utf8_lossy())
}

pub fn from_segments(segments: &[Name]) -> String {
    if segments.is_empty() {
        return "/".to_owned();
    }
    segments.iter().map(|segment| below("", segment)).collect()
}

/// The location of a segment under another location.
pub fn below(parent: &str, segment: &str) -> String {
    let escaped = segment
        .replace('%', "%25")
        .replace('/', "%2F")
        .replace('?', "%3F");
    format!("{}/{escaped}", parent.trim_end_matches('/'))
}

/// A location and each one above it: `/books/7`, then `/books`.
pub fn ancestors(location: &str) -> impl Iterator<Item = &str> {
    core::iter::successors(Some(location), |location| {
        let (parent, _) = location.rsplit_once('/')?;
        (!parent.is_empty()).then_some(parent)
    })
}
