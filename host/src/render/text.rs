//! Measures and cuts text by the columns that it takes in a terminal.
//!
//! The core's wording, which the viewer shares, is re-exported here for the layouts.

use std::borrow::Cow;

pub use afterwire_analysis::wording::{SECRETS_CAVEAT, left_out, place, request};
pub use afterwire_base::wording::{block, counted, duration, line, name, ordinals, size};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// How many columns a line of text takes.
pub fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.width()
    }
}

/// `text`, cut with an ellipsis if it is wider than `columns`: `abcdef` in 4 columns is `abc…`.
pub fn fit(text: &str, columns: usize) -> Cow<'_, str> {
    // Text never takes more columns than bytes, and its length is quicker to check.
    if text.len() <= columns || text.width() <= columns {
        return text.into();
    }
    let mut cut = String::new();
    let mut used_columns = 0;
    for character in text.chars() {
        used_columns += character.width().unwrap_or(0);
        // The last column is for the ellipsis.
        if used_columns >= columns {
            break;
        }
        cut.push(character);
    }
    cut.push('…');
    cut.into()
}
