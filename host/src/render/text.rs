//! Makes captured text safe to print, and figures short.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};

use afterwire_core::exchange::Side;
use afterwire_core::search::{Encoding, Place};
use afterwire_core::views::Call;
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

/// Text for one line, with each control character spelled out.
pub fn line(text: &str) -> Cow<'_, str> {
    disarm(text, is_control)
}

/// Text that keeps its line breaks and tabs.
pub fn block(text: &str) -> String {
    disarm(&text.replace("\r\n", "\n"), |c| is_control(c) && !matches!(c, '\n' | '\t')).into_owned()
}

/// What a terminal would obey, and what would reorder or break the text around it.
fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn disarm(text: &str, is_armed: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_armed) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_armed(character) { safe.extend(character.escape_default()) } else { safe.push(character) }
    }
    safe.into()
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

pub fn size(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..999_950 => format!("{:.1} kB", bytes as f64 / 1e3),
        999_950..999_950_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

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
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

pub fn request(call: &Call<'_>) -> String {
    format!("{} {}", call.method.as_deref().unwrap_or("-"), call.url.as_deref().unwrap_or("-"))
}

/// As in `request header x-api-key (base64)`.
pub fn place(
    side: Option<Side>,
    place: Place,
    key: Option<&str>,
    pointer: &str,
    encodings: &[Encoding],
) -> String {
    let part = match (side, place) {
        (_, Place::Url) => "URL".to_owned(),
        (None, _) | (_, Place::Other) => pointer.to_owned(),
        (Some(side), Place::Message) => {
            format!("{} message", if side == Side::Request { "sent" } else { "received" })
        }
        (Some(side), _) => format!("{} {}", side.name(), name(&place)),
    };
    let layers = encodings.iter().rev().map(name).collect::<Vec<_>>().join(" in ");
    let layers = (!layers.is_empty()).then(|| format!("({layers})"));
    [Some(&*part), key, layers.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" ")
}
