//! Takes a recorded path apart. Nothing here normalises it.

use afterwire_base::prelude::*;

/// The rules that compare paths with each other look at no more segments than this.
pub(crate) const MAX_SEGMENTS: usize = 32;

/// File extensions that choose how a resource is represented, and are no part of its identity.
const EXTENSIONS: &[&str] = &[
    "json", "xml", "yaml", "csv", "txt", "html", "atom", "rss", "pdf", "zip", "png", "jpg", "svg",
];

/// The fewest letters in a custom method, such as `cancel` in `7:cancel`.
const SHORTEST_CUSTOM_METHOD: usize = 3;

/// The segments after the leading slash.
pub(crate) fn segments(path: &str) -> impl Iterator<Item = &str> {
    path[1..].split('/')
}

/// Splits a segment into its stem and its suffix, which is an extension, a custom method or empty.
///
/// `7.json` gives `7` and `.json`, and `7:cancel` gives `7` and `:cancel`. `v1.5` has no suffix.
pub(crate) fn split_suffix(segment: &str) -> (&str, &str) {
    if let Some(separator) = segment.rfind(['.', ':']) {
        let (stem, suffix) = segment.split_at(separator);
        if !stem.is_empty() && is_suffix(suffix) {
            return (stem, suffix);
        }
    }
    (segment, "")
}

/// Whether `ending`, which starts with `.` or `:`, is a known extension or could be a custom
/// method.
fn is_suffix(ending: &str) -> bool {
    let word = &ending[1..];
    if ending.starts_with('.') {
        EXTENSIONS.contains(&word)
    } else {
        word.len() >= SHORTEST_CUSTOM_METHOD && word.bytes().all(|byte| byte.is_ascii_alphabetic())
    }
}

/// A segment without its percent-encoding, which is how a body would spell the same value.
pub(crate) fn percent_decoded(segment: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(segment).decode_utf8_lossy()
}
