//! Takes a recorded path apart. Nothing here normalises it.

use afterwire_base::prelude::*;
use afterwire_capture::protocols::odata;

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

/// A segment that names an entity set of OData and has a key, as `Books(7)` and `People('kim')` do.
///
/// Its three parts are spelled as they were recorded, and together are the segment.
#[derive(Clone, Copy)]
pub(crate) struct KeyedSegment<'s> {
    /// `Books(`, `People('` or `Books(ID=`.
    pub prefix: &'s str,
    /// The key's value or, if the key has several properties, all that is between the parentheses.
    pub value: &'s str,
    /// `)` or `')`.
    pub suffix: &'s str,
}

impl<'s> KeyedSegment<'s> {
    pub fn parse(segment: &'s str) -> Option<Self> {
        let before_closing = strip_either_suffix(segment, [")", "%29"])?;
        let (_, values) = odata::split_key(&percent_decoded(segment))?;
        let mut value = after_first(before_closing, ["(", "%28"])?;
        let mut end = before_closing.len();
        if values.len() == 1 {
            // The opening quote may follow a name or a type, as in `ID=guid'…'`.
            let unclosed = strip_either_suffix(value, QUOTES);
            match unclosed.and_then(|unclosed| after_first(unclosed, QUOTES).zip(Some(unclosed))) {
                Some((quoted, unclosed)) => {
                    end -= value.len() - unclosed.len();
                    value = quoted;
                }
                None => value = after_first(value, ["=", "%3D"]).unwrap_or(value),
            }
        }
        Some(Self {
            prefix: &segment[..end - value.len()],
            value,
            suffix: &segment[end..],
        })
    }
}

/// The entity set that the prefix of a [`KeyedSegment`] starts with.
pub(crate) fn entity_set(prefix: &str) -> &str {
    prefix.split(['(', '%']).next().unwrap_or_default()
}

/// A quote as a URL may spell it.
const QUOTES: [&str; 2] = ["'", "%27"];

fn strip_either_suffix<'t>(text: &'t str, spellings: [&str; 2]) -> Option<&'t str> {
    spellings
        .iter()
        .find_map(|spelling| text.strip_suffix(spelling))
}

/// What follows the first of either spelling.
fn after_first<'t>(text: &'t str, spellings: [&str; 2]) -> Option<&'t str> {
    let rests = spellings
        .iter()
        .filter_map(|spelling| Some(text.split_once(spelling)?.1));
    rests.max_by_key(|rest| rest.len())
}
