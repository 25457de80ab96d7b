//! Reads the names around a value, from the bytes near it. The text need not be a whole or a valid document.

use core::ops::Range;

use afterwire_base::prelude::*;

use crate::search::{Syntax, key_before, key_of_value};

/// How far from the value names are looked for.
const REACH: usize = 1024;

/// The names around a value.
#[derive(Default)]
pub(super) struct Surroundings<'t> {
    /// That of the object which has the value, or of the list which has that object.
    pub parent: Option<&'t str>,
    /// Those of the other members of that object, or of the fields and elements nearby.
    pub siblings: Vec<&'t str>,
}

impl<'t> Surroundings<'t> {
    pub fn around(text: &'t [u8], span: &Range<usize>, syntax: Syntax) -> Self {
        let start = span.start.saturating_sub(REACH);
        let end = text.len().min(span.end + REACH);
        let is_member = text[start..span.start].ends_with(b"\"")
            && text[start..span.start - 1].trim_ascii_end().ends_with(b":");
        if is_member || syntax == Syntax::Json {
            Self::in_object(text, start..span.start, span.end..end)
        } else {
            Self::among_fields(text, start..end)
        }
    }

    fn in_object(text: &'t [u8], before: Range<usize>, after: Range<usize>) -> Self {
        let mut found = Self::default();
        let start = before.start;
        let opening = found.read_level(text, &mut before.rev(), b"}]", b"{[");
        found.read_level(text, &mut after.into_iter(), b"{[", b"}]");

        if let Some(brace) = opening {
            found.parent = key_of_value(text, brace).or_else(|| {
                let bracket =
                    Self::default().read_level(text, &mut (start..brace).rev(), b"}]", b"{[");
                key_of_value(text, bracket?)
            });
        }
        found
    }

    /// Notes the keys at `offsets` that are not in a nested value. Returns the offset at which the level ends.
    fn read_level(
        &mut self,
        text: &'t [u8],
        offsets: &mut dyn Iterator<Item = usize>,
        inwards: &[u8],
        outwards: &[u8],
    ) -> Option<usize> {
        let mut depth = 0_usize;
        for offset in offsets {
            let byte = text[offset];
            if inwards.contains(&byte) {
                depth += 1;
            } else if outwards.contains(&byte) {
                if depth == 0 {
                    return Some(offset);
                }
                depth -= 1;
            } else if byte == b':' && depth == 0 {
                let key = key_before(text, offset).filter(|key| key.is_quoted);
                self.siblings.extend(key.map(|key| key.name));
            }
        }
        None
    }

    /// The names in `email=…`, `name="email"` and `</email>`.
    fn among_fields(text: &'t [u8], nearby: Range<usize>) -> Self {
        let mut found = Self::default();
        for offset in nearby {
            let ends_name = match text[offset] {
                b'=' | b'>' => true,
                b'"' => text[..offset].last().is_some_and(u8::is_ascii_alphabetic),
                _ => false,
            };
            if ends_name {
                let key = key_before(text, offset);
                found.siblings.extend(key.map(|key| key.name));
            }
        }
        found
    }
}
