//! Makes captured text safe to show, and figures short, alike in the terminal and the viewer.
//!
//! Invariant: no character that a terminal would obey, or that reorders or hides text, comes out as
//! it is, but for the line breaks and tabs of a [`block`].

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

/// JSON text with the same meaning, in which each [control](is_control) is a `\u` escape.
///
/// JSON allows all but those of C0 unescaped in a string.
pub fn json(json: &[u8]) -> Cow<'_, [u8]> {
    const DELETE: u8 = 0x7f;
    // As in `line`, a fold is vectorized.
    let highest_byte = json.iter().fold(0, |highest, &byte| highest.max(byte));
    if highest_byte < DELETE {
        return json.into();
    }
    let Ok(text) = str::from_utf8(json) else {
        return json.into();
    };
    let needs_escape = |character| character >= DELETE.into() && is_control(character);
    let escaped = replace_characters(text, needs_escape, |character, escaped| {
        for unit in character.encode_utf16(&mut [0; 2]) {
            escaped.push_str(&format!("\\u{unit:04x}"));
        }
    });
    match escaped {
        Cow::Borrowed(_) => json.into(),
        Cow::Owned(escaped) => escaped.into_bytes().into(),
    }
}

/// Whether a terminal would obey the character, or it would reorder, break or hide in the text
/// around it without being seen.
pub fn is_control(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            // The line and paragraph separators.
            '\u{2028}' | '\u{2029}'
            // The bidirectional marks, embeddings, overrides and isolates.
            | '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
            // The soft hyphen, the spaces and joiners without width, and the invisible operators.
            | '\u{ad}' | '\u{180e}' | '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{feff}'
            // The controls of shaping, annotation, shorthand and music.
            | '\u{206a}'..='\u{206f}' | '\u{fff9}'..='\u{fffb}'
            | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}'
            // The tags: a copy of ASCII that is not drawn.
            | '\u{e0000}'..='\u{e007f}'
        )
}

/// Spells out each character that `needs_escape` picks, as Rust source would.
fn escape(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    replace_characters(text, needs_escape, |character, escaped| {
        escaped.extend(character.escape_default());
    })
}

/// Has `spell` write each character that `needs_escape` picks, but for a joiner that does its job.
fn replace_characters(
    text: &str,
    needs_escape: impl Fn(char) -> bool,
    spell: fn(char, &mut String),
) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) && !joins_to(character, &escaped) {
            spell(character, &mut escaped);
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// Whether `character` is a joiner that shapes the end of `text`. Persian, Hindi and emoji are spelled
/// with those. After ASCII or another joiner, one can only hide.
fn joins_to(character: char, text: &str) -> bool {
    let can_be_shaped = |last: char| !last.is_ascii() && !is_control(last);
    matches!(character, '\u{200c}' | '\u{200d}') && text.ends_with(can_be_shaped)
}

/// `text`, or if that is longer than `most_bytes`, its first whole words and `…`.
pub fn cut_at_word(text: &str, most_bytes: usize) -> String {
    if text.len() <= most_bytes {
        return text.to_owned();
    }
    // Chinese and Japanese have no spaces, and a word ends anywhere in them.
    let is_in_word = |character: char| character.is_ascii_graphic();
    let start = &text[..text.floor_char_boundary(most_bytes)];
    format!("{}…", start.trim_end_matches(is_in_word).trim_end())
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

/// A length of time, as in `2.5 ms`, `241 ms`, `1.20 s`, `5 min 12 s` or `428 d 5 h`.
pub fn duration(milliseconds: f64) -> String {
    const SECOND: f64 = 1e3;
    const MINUTE: f64 = 60.0 * SECOND;
    const HOUR: f64 = 60.0 * MINUTE;
    const DAY: f64 = 24.0 * HOUR;
    const YEAR: f64 = 365.25 * DAY;

    // A whole number of the small unit, shared out between it and the next larger one.
    let in_two_units = |large: f64, large_name: &str, small: f64, small_name: &str| {
        let count = (milliseconds / small + 0.5) as u64;
        let per_large = (large / small) as u64;
        match (count / per_large, count % per_large) {
            (whole, 0) => format!("{whole} {large_name}"),
            (whole, rest) => format!("{whole} {large_name} {rest} {small_name}"),
        }
    };
    // The first two ranges end where rounding would print `10.0 ms` and `1000 ms`.
    match milliseconds {
        ..9.95 => format!("{milliseconds:.1} ms"),
        9.95..999.5 => format!("{milliseconds:.0} ms"),
        length if length < 2.0 * MINUTE => format!("{:.2} s", length / SECOND),
        length if length < 2.0 * HOUR => in_two_units(MINUTE, "min", SECOND, "s"),
        length if length < 2.0 * DAY => in_two_units(HOUR, "h", MINUTE, "min"),
        length if length < 2.0 * YEAR => in_two_units(DAY, "d", HOUR, "h"),
        length if length < 1e4 * YEAR => format!("{:.1} years", length / YEAR),
        length => format!("{:.1e} years", length / YEAR),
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
