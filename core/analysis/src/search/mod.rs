//! Looks for text wherever a record can hold it, and however it is spelled there.
//!
//! [`places`] goes through a record, [`Opened`] through a body, and [`encodings`] through one text. Each can also
//! put other text in the place of what is found, so what is searched and what is rewritten cannot drift apart.

pub(crate) mod encodings;
mod keys;
mod opened;
pub mod places;

use core::ops::Range;

pub use encodings::Encoding;
pub use keys::Key;
pub(crate) use keys::{key_before, key_of_value};
pub(crate) use opened::{Edited, Opened, Syntax};
pub use places::Place;

/// Each run of at least `length` bytes of one kind.
#[inline]
pub(crate) fn long_runs(
    text: &[u8],
    length: usize,
    is: impl Fn(u8) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    core::iter::from_fn(move || {
        // From the far end of the shortest run, so that most of the text is stepped over.
        while let Some(gap) = text
            .get(next..next + length)?
            .iter()
            .rposition(|&byte| !is(byte))
        {
            next += gap + 1;
        }
        let start = next;
        next += length
            + text[start + length..]
                .iter()
                .take_while(|&&byte| is(byte))
                .count();
        Some(start..next)
    })
}
