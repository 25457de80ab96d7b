//! Replaces texts in bytes.

use core::ops::Range;

use afterwire_api::value::Map;
use afterwire_base::prelude::*;
use memchr::memmem;

/// How many bytes a text of a [`Substitutions`] has at least.
pub const SHORTEST: usize = 8;

/// A text and its replacement.
type Pair = (Box<str>, Box<str>);

/// Any number of texts and their replacements, which are all found in one pass.
#[derive(Default)]
pub struct Substitutions {
    /// The pairs, by the first bytes of the text, with the longest text first.
    by_start: Map<[u8; SHORTEST], Vec<Pair>>,
    /// For each two bytes, whether a text starts with them. That rules out most offsets without hashing.
    may_start: Vec<bool>,
}

impl Substitutions {
    /// A text that is shorter than [`SHORTEST`], or is there already, is ignored.
    pub fn insert(&mut self, text: &str, replacement: &str) {
        let Some(&start) = text.as_bytes().first_chunk() else {
            return;
        };
        let pairs = self.by_start.entry(start).or_default();
        if pairs.iter().any(|(known, _)| **known == *text) {
            return;
        }
        let place = pairs.partition_point(|(known, _)| known.len() > text.len());
        pairs.insert(place, (text.into(), replacement.into()));
        self.may_start.resize(1 << 16, false);
        self.may_start[first_two(&start)] = true;
    }

    pub fn contains(&self, text: &str) -> bool {
        self.at_start_of(text.as_bytes())
            .is_some_and(|(found, _)| found == text)
    }

    pub fn apply(&self, bytes: Vec<u8>) -> Vec<u8> {
        let mut edits = Vec::new();
        let mut offset = 0;
        while offset < bytes.len() && !self.by_start.is_empty() {
            match self.at_start_of(&bytes[offset..]) {
                Some((text, replacement)) => {
                    edits.push((offset..offset + text.len(), replacement));
                    offset += text.len();
                }
                None => offset += 1,
            }
        }
        splice(bytes, &edits)
    }

    fn at_start_of(&self, bytes: &[u8]) -> Option<(&str, &str)> {
        let start = bytes.first_chunk()?;
        if !*self.may_start.get(first_two(start))? {
            return None;
        }
        let mut pairs = self.by_start.get(start)?.iter();
        let (text, replacement) = pairs.find(|(text, _)| bytes.starts_with(text.as_bytes()))?;
        Some((text, replacement))
    }
}

fn first_two(start: &[u8; SHORTEST]) -> usize {
    usize::from(u16::from_le_bytes([start[0], start[1]]))
}

/// Replaces each occurrence of `text` whose span `counts`.
pub fn replace_where(
    bytes: Vec<u8>,
    text: &str,
    replacement: &str,
    counts: fn(&[u8], Range<usize>) -> bool,
) -> Vec<u8> {
    if text.is_empty() {
        return bytes;
    }
    let spans = memmem::find_iter(&bytes, text).map(|start| start..start + text.len());
    let counted = spans.filter(|span| counts(&bytes, span.clone()));
    let edits = Vec::from_iter(counted.map(|span| (span, replacement)));
    splice(bytes, &edits)
}

/// Makes edits that are in the order of their spans. One that overlaps the one before it is left out.
pub fn splice(bytes: Vec<u8>, edits: &[(Range<usize>, impl AsRef<[u8]>)]) -> Vec<u8> {
    if edits.is_empty() {
        return bytes;
    }
    let mut edited = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for (span, replacement) in edits {
        if span.start >= copied {
            edited.extend(&bytes[copied..span.start]);
            edited.extend(replacement.as_ref());
            copied = span.end;
        }
    }
    edited.extend(&bytes[copied..]);
    edited
}

/// How many bytes at the start are in a class.
pub fn run_length(bytes: &[u8], is_in_class: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| is_in_class(byte)).count()
}
