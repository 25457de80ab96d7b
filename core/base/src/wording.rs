//! Makes captured text safe to show, and figures and places short, alike in the terminal and the viewer.

use crate::prelude::*;

/// Text for one line, with each control character spelled out.
pub fn line(text: &str) -> Cow<'_, str> {
    // A listing has many, and nearly all are printable ASCII. Without an early exit the check is vectorized.
    let is_plain = text
        .bytes()
        .fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if is_plain {
        text.into()
    } else {
        disarm(text, is_control)
    }
}

/// Text that keeps its line breaks and tabs.
pub fn block(text: &str) -> String {
    disarm(&text.replace("\r\n", "\n"), |c| {
        is_control(c) && !matches!(c, '\n' | '\t')
    })
    .into_owned()
}

/// What a terminal would obey, and what would reorder or break the text around it.
pub fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn disarm(text: &str, is_armed: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_armed) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_armed(character) {
            safe.extend(character.escape_default())
        } else {
            safe.push(character)
        }
    }
    safe.into()
}

/// As in `1.8 kB`.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..999_950 => format!("{:.1} kB", bytes as f64 / 1e3),
        999_950..999_950_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// As in `241 ms`.
pub fn duration(milliseconds: f64) -> String {
    match milliseconds {
        ..9.95 => format!("{milliseconds:.1} ms"),
        9.95..999.5 => format!("{milliseconds:.0} ms"),
        999.5..1e9 => format!("{:.2} s", milliseconds / 1e3),
        _ => format!("{:.1e} s", milliseconds / 1e3),
    }
}

/// As in `1 call` and `2 calls`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few of `total` records.
pub fn ordinals(ordinals: &[u64], total: u64) -> String {
    const LISTED: usize = 3;
    let listed = ordinals.iter().take(LISTED).map(u64::to_string);
    listed
        .chain((total > ordinals.len().min(LISTED) as u64).then(|| "…".to_owned()))
        .collect::<Vec<_>>()
        .join(", ")
}

/// What a variant of one of the core's enums is called in JSON.
pub fn name(variant: &impl serde::Serialize) -> String {
    serde_json::json!(variant)
        .as_str()
        .unwrap_or_default()
        .to_owned()
}
