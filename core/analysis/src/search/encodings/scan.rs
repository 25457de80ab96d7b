//! Runs a [`Finder`] on a text, then on each stretch of it that decodes to something else, and so
//! on inwards. The hits that come out have their spans in the original text.
//!
//! Invariant: at most [`MAX_LAYERS`] encodings are undone, one inside another.

use core::ops::Range;

use afterwire_base::prelude::*;

use super::base64;
use super::escapes::{self, ESCAPINGS, Escaping};
use super::hit::{self, Hit};
use crate::search::runs::long_runs;

/// Enough for base64 of JSON, in a URL, in JSON.
const MAX_LAYERS: usize = 4;

/// A run of base64 up to this length is also decoded from its second, third and fourth digit, in
/// case other text runs into it, as in `token_dXNlcjpwYXNz`.
const MAX_MISALIGNED_DIGITS: usize = 2048;

/// Looks for something in plain text. [`scan`] takes care of the encodings.
pub(crate) trait Finder {
    /// What it reports about each match.
    type Found: Clone;

    /// The length of the shortest match that is worth decoding text for.
    fn min_match_length(&self) -> usize;

    /// Adds to `hits` each match in `text` as it stands. `depth` is how many encodings were undone
    /// to get that text.
    fn find(&mut self, text: &[u8], depth: usize, hits: &mut Vec<Hit<Self::Found>>);
}

/// What `finder` finds in `text` through any encodings, in order and without overlaps.
pub(crate) fn scan<F: Finder>(finder: &mut F, text: &[u8]) -> Vec<Hit<F::Found>> {
    scan_layer(finder, text, 0)
}

/// Scans a text from which `depth` encodings have been undone.
fn scan_layer<F: Finder>(finder: &mut F, text: &[u8], depth: usize) -> Vec<Hit<F::Found>> {
    let mut hits = Vec::new();
    finder.find(text, depth, &mut hits);
    // Every encoding makes a match longer.
    if depth < MAX_LAYERS && text.len() > finder.min_match_length() {
        if escapes::may_have_escapes(text) {
            for escaping in &ESCAPINGS {
                scan_escaped(finder, escaping, text, depth, &mut hits);
            }
        }
        scan_base64(finder, text, depth, &mut hits);
    }
    hit::remove_overlaps(&mut hits);
    hits
}

/// Decodes and scans each stretch of `text` that lies between two of the `escaping`'s delimiters
/// and has an escape. The rest would decode to itself, and is skipped.
fn scan_escaped<F: Finder>(
    finder: &mut F,
    escaping: &Escaping,
    text: &[u8],
    depth: usize,
    hits: &mut Vec<Hit<F::Found>>,
) {
    let is_delimiter = |byte: u8| escaping.delimiters.contains(&byte);
    let mut previous_end = 0;
    let mut position = 0;
    let mut scratch = Vec::new();
    while let Some(distance) = memchr::memchr(escaping.introducer, &text[position..]) {
        let escape_start = position + distance;
        if (escaping.read)(&text[escape_start..], &mut scratch).is_none() {
            position = escape_start + 1;
            continue;
        }

        let before_escape = &text[previous_end..escape_start];
        let start = match before_escape.iter().rposition(|&byte| is_delimiter(byte)) {
            Some(delimiter) => previous_end + delimiter + 1,
            None => previous_end,
        };
        let stretch = escaping.decode_until(&text[start..], is_delimiter);
        for mut hit in scan_layer(finder, &stretch.bytes, depth + 1) {
            hit.span.start = start + stretch.source_offset(hit.span.start);
            hit.span.end = start + stretch.source_offset(hit.span.end);
            hit.add_outer_layer(escaping.encoding);
            hits.push(hit);
        }
        previous_end = start + stretch.source_length;
        position = previous_end;
    }
}

/// Decodes and scans each run of base64 digits in `text` that is long enough to hold a match.
fn scan_base64<F: Finder>(
    finder: &mut F,
    text: &[u8],
    depth: usize,
    hits: &mut Vec<Hit<F::Found>>,
) {
    let min_digits = base64::digits_for(finder.min_match_length());
    let mut end = 0;
    let mut scratch = Vec::new();
    for Range { start, .. } in long_runs(text, min_digits, base64::is_digit) {
        // This is a later line of a wrapped run, which has been scanned whole.
        if start < end {
            continue;
        }
        end = start + base64::run_length(&text[start..]);
        // The `3D` of `%3DdXNlcg` is no base64. The run is scanned once the escape is undone.
        if is_inside_escape(text, start, &mut scratch) {
            continue;
        }
        let hit = scan_base64_run(finder, text, start..end, min_digits, depth, &mut scratch);
        hits.extend(hit);
    }
}

/// Whether the byte before `offset` starts a valid escape.
fn is_inside_escape(text: &[u8], offset: usize, scratch: &mut Vec<u8>) -> bool {
    ESCAPINGS.iter().any(|escaping| {
        text[..offset].ends_with(&[escaping.introducer])
            && (escaping.read)(&text[offset - 1..], scratch).is_some()
    })
}

/// The one hit for a `run` of base64 in `text`, if it decodes to anything that `finder` finds.
/// `decoded` is a buffer, reused from run to run.
fn scan_base64_run<F: Finder>(
    finder: &mut F,
    text: &[u8],
    run: Range<usize>,
    min_digits: usize,
    depth: usize,
    decoded: &mut Vec<u8>,
) -> Option<Hit<F::Found>> {
    let padding_length = base64::padding_length(&text[run.end..]);
    let last_useful_start = run.end - min_digits;
    let alignments = if run.len() <= MAX_MISALIGNED_DIGITS {
        4
    } else {
        1
    };

    let mut run_hit: Option<Hit<F::Found>> = None;
    for start in (run.start..=last_useful_start).take(alignments) {
        let digits = &text[start..run.end];
        base64::decode(digits, decoded);
        // A word that is no base64 seldom decodes to text, so this skips most of them.
        if !has_utf_8_run(decoded, finder.min_match_length()) {
            continue;
        }
        let inner_hits = scan_layer(finder, decoded, depth + 1);
        if inner_hits.is_empty() {
            continue;
        }
        if let Some(earlier_hit) = &mut run_hit {
            // Encoding the run again at one alignment would keep the matches of the other.
            earlier_hit.flatten();
        } else {
            let span = start..run.end + padding_length;
            let dialect = base64::guess_dialect(digits, padding_length);
            let decoded = core::mem::take(decoded);
            run_hit = Some(Hit::in_base64(span, decoded, inner_hits, dialect));
        }
    }
    run_hit
}

/// Whether `bytes` has at least `min_length` bytes of valid UTF-8 in a row.
fn has_utf_8_run(bytes: &[u8], min_length: usize) -> bool {
    let mut chunks = bytes.utf8_chunks();
    chunks.any(|chunk| chunk.valid().len() >= min_length)
}
