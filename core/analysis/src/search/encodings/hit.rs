//! What a scan found and where, and how to put other text in its place.
//!
//! A text and its hits go into [`replace`], and a copy comes out. Nothing outside a hit's span
//! changes.

use core::cmp::Reverse;
use core::ops::Range;

use afterwire_base::prelude::*;
use base64_simd::Base64;

use super::Encoding;

/// A span of a text that holds a match, perhaps encoded. `T` is what the finder says of a match.
pub(crate) struct Hit<T> {
    /// Where it is in the text that was scanned.
    pub span: Range<usize>,
    /// The layers between the span and its content, outermost first.
    encodings: Vec<Encoding>,
    content: Content<T>,
}

enum Content<T> {
    /// The whole span is one match.
    Match(T),
    /// The span is base64 with matches inside. Digits do not line up with bytes, so to replace a
    /// match the whole span is encoded again.
    Base64 {
        decoded: Vec<u8>,
        /// Their spans are in `decoded`.
        inner_hits: Vec<Hit<T>>,
        dialect: &'static Base64,
    },
}

impl<T: Clone> Hit<T> {
    /// A match that stands at `span` unencoded.
    pub fn new(span: Range<usize>, found: T) -> Self {
        Self {
            span,
            encodings: Vec::new(),
            content: Content::Match(found),
        }
    }

    /// A run of base64 at `span`, whose `decoded` bytes have `inner_hits`.
    pub(super) fn in_base64(
        span: Range<usize>,
        decoded: Vec<u8>,
        inner_hits: Vec<Self>,
        dialect: &'static Base64,
    ) -> Self {
        Self {
            span,
            encodings: Vec::new(),
            content: Content::Base64 {
                decoded,
                inner_hits,
                dialect,
            },
        }
    }

    /// Notes that the text which had this hit was itself decoded from `encoding`.
    pub(super) fn add_outer_layer(&mut self, encoding: Encoding) {
        self.encodings.insert(0, encoding);
    }

    /// Gives `visit` each match in the span, with the layers around it, outermost first.
    pub fn for_each_match(&self, visit: &mut dyn FnMut(&T, &[Encoding])) {
        match &self.content {
            Content::Match(found) => visit(found, &self.encodings),
            Content::Base64 { inner_hits, .. } => {
                for hit in inner_hits {
                    hit.for_each_match(&mut |found, inner_layers| {
                        let layers = [&self.encodings, &[Encoding::Base64][..], inner_layers];
                        visit(found, &layers.concat());
                    });
                }
            }
        }
    }

    /// The first match in the span, with the layers around it.
    pub fn first_match(&self) -> Option<(T, Vec<Encoding>)> {
        let mut first = None;
        self.for_each_match(&mut |found, encodings| {
            if first.is_none() {
                first = Some((found.clone(), encodings.to_vec()));
            }
        });
        first
    }

    /// Makes the whole span count as its first match, so that [`replace`] replaces all of it. This
    /// is for base64 that overlaps another hit, of which encoding it again could keep a part.
    pub(super) fn flatten(&mut self) {
        if let Some((found, encodings)) = self.first_match() {
            self.content = Content::Match(found);
            self.encodings = encodings;
        }
    }
}

/// Sorts `hits` and leaves no two that overlap. One that lies inside another is dropped, and one
/// that sticks out of another is cut to the part that sticks out.
pub(super) fn remove_overlaps<T: Clone>(hits: &mut Vec<Hit<T>>) {
    // The sort is stable, so of two hits with one span the first found stays.
    hits.sort_by_key(|hit| (hit.span.start, Reverse(hit.span.end)));
    hits.dedup_by(|hit, previous| {
        let overlaps = hit.span.start < previous.span.end;
        let is_inside = hit.span.end <= previous.span.end;
        // A run of base64 is found a second time when the text around it is unescaped.
        let is_repeated_base64 = is_inside && matches!(hit.content, Content::Base64 { .. });
        if overlaps && !is_repeated_base64 {
            previous.flatten();
            hit.flatten();
            hit.span.start = previous.span.end;
        }
        is_inside
    });
}

/// A copy of `text` with `replacement`'s answer in the place of each match.
///
/// `hits` must come from a scan of `text`. A replacement is not escaped, so it must need no escape
/// in any encoding.
pub(crate) fn replace<T>(
    text: &[u8],
    hits: &[Hit<T>],
    replacement: &mut dyn FnMut(&T) -> String,
) -> Vec<u8> {
    let mut output = Vec::with_capacity(text.len());
    let mut consumed = 0;
    for hit in hits {
        let new_text = match &hit.content {
            Content::Match(found) => replacement(found),
            Content::Base64 {
                decoded,
                inner_hits,
                dialect,
            } => {
                let digits = dialect.encode_to_string(replace(decoded, inner_hits, replacement));
                // The new digits may have a `+`, `/` or `=`, which mean something in a URL.
                if hit.encodings.contains(&Encoding::Url) {
                    form_urlencoded::byte_serialize(digits.as_bytes()).collect()
                } else {
                    digits
                }
            }
        };
        output.extend_from_slice(&text[consumed..hit.span.start]);
        output.extend_from_slice(new_text.as_bytes());
        consumed = hit.span.end;
    }
    output.extend_from_slice(&text[consumed..]);
    output
}
