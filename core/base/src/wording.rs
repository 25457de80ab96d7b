//! Makes captured text safe to show, and figures short, alike in the terminal and the viewer.
//!
//! Invariant: no character that a terminal would obey comes out as it is, but for the line breaks
//! and tabs of a [`block`].

use crate::prelude::*;

/// Text for one line, with each control character spelled out, as in `\n` or `\u{1b}`.
pub fn line(text: &str) -> Cow<'_, str> {
    // A listing has many lines, and nearly all are printable ASCII. Unlike `all`, a fold has no
    // early exit, so the compiler vectorizes it.
    let is_printable_ascii = text
        .bytes()
        .fold(true, |so_far, byte| so_far & matches!(byte, b' '..=b'~'));
    if is_printable_ascii {
        text.into()
    } else {
        escape(text, is_control)
    }
}

/// Text for several lines: like [`line()`], but it keeps line breaks and tabs. CRLF becomes LF.
pub fn block(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let needs_escape = |character| is_control(character) && !matches!(character, '\n' | '\t');
    escape(&text, needs_escape).into_owned()
}

/// Whether a terminal would obey the character, or it would reorder or break the text around it.
pub fn is_control(character: char) -> bool {
    // The line and paragraph separators, and the bidirectional embeddings, overrides and isolates.
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out each character that `needs_escape` picks, as Rust source would.
fn escape(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// A number of bytes, as in `1.8 kB`.
pub fn size(bytes: u64) -> String {
    // A unit ends where rounding would print `1000.0` of it.
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..999_950 => format!("{:.1} kB", bytes as f64 / 1e3),
        999_950..999_950_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// A length of time, as in `2.5 ms`, `241 ms` or `1.20 s`.
pub fn duration(milliseconds: f64) -> String {
    // The first two ranges end where rounding would print `10.0 ms` and `1000 ms`.
    match milliseconds {
        ..9.95 => format!("{milliseconds:.1} ms"),
        9.95..999.5 => format!("{milliseconds:.0} ms"),
        999.5..1e9 => format!("{:.2} s", milliseconds / 1e3),
        _ => format!("{:.1e} s", milliseconds / 1e3),
    }
}

/// A count and its noun, as in `1 call` and `2 calls`.
pub fn counted(count: u64, noun: &str) -> String {
    let plural_ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{plural_ending}")
}

/// The first few ordinals of `total` records, as in `0, 4, 7, …`.
pub fn ordinals(ordinals: &[u64], total: u64) -> String {
    const MOST_LISTED: usize = 3;

    let first_few = ordinals.iter().take(MOST_LISTED);
    let mut listed: Vec<String> = first_few.map(u64::to_string).collect();
    if total > listed.len() as u64 {
        listed.push("…".to_owned());
    }
    listed.join(", ")
}

/// What a variant of one of the core's enums is called in JSON. Empty if it is no string there.
pub fn name(variant: &impl serde::Serialize) -> String {
    let serialized = serde_json::json!(variant);
    serialized.as_str().unwrap_or_default().to_owned()
}
