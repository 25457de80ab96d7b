//! Text for a terminal: styles, widths, and JSON that it will not obey.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};

pub use afterwire_analysis::wording::{SECRETS_CAVEAT, place, request};
pub use afterwire_base::wording::{block, counted, duration, line, name, ordinals, size};
use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Something shown in a style.
pub struct Paint<T>(pub Style, pub T);

impl<T: fmt::Display> fmt::Display for Paint<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(style, content) = self;
        write!(f, "{style}")?;
        content.fmt(f)?;
        write!(f, "{style:#}")
    }
}

/// Writes JSON text. DEL and the C1 controls, which JSON leaves as they are, get an escape too.
pub fn write_json(out: &mut impl Write, mut json: &[u8]) -> io::Result<()> {
    let mut searched = 0;
    while let Some(at) = memchr::memchr2(0x7f, 0xc2, &json[searched..]).map(|at| searched + at) {
        let (code, rest) = match &json[at..] {
            [code @ 0x7f, rest @ ..] | [0xc2, code @ 0x80..0xa0, rest @ ..] => (code, rest),
            _ => {
                searched = at + 1;
                continue;
            }
        };
        out.write_all(&json[..at])?;
        write!(out, "\\u{code:04x}")?;
        (json, searched) = (rest, 0);
    }
    out.write_all(json)?;
    out.flush()
}

/// How many columns a line of text takes.
pub fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.width()
    }
}

/// `text`, cut with an ellipsis if it is wider than `columns`.
pub fn fit(text: &str, columns: usize) -> Cow<'_, str> {
    if text.len() <= columns || text.width() <= columns {
        return text.into();
    }
    let mut used = 0;
    let kept = text.chars().take_while(|character| {
        used += character.width().unwrap_or(0);
        used < columns
    });
    kept.chain(['…']).collect()
}
