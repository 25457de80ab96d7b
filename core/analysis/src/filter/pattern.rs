//! What a term's value can be: text, a pattern or a range of numbers. Case never counts.

use core::ops::{Bound, RangeBounds};

use afterwire_base::limits;
use afterwire_base::prelude::*;
use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};

/// A value as it was written.
pub(super) enum Operand {
    Text(String),
    Regex(String),
}

/// The error says what the value should have been.
pub(super) type Read<T> = Result<T, String>;

pub(super) enum Pattern {
    /// In lower case. Several times as fast as a regex, which has no SIMD under wasm.
    Ascii(Box<Finder<'static>>),
    Regex(Regex),
}

impl Operand {
    /// Matches whatever holds it.
    pub fn part(self) -> Read<Pattern> {
        match self {
            Self::Text(text) if text.is_ascii() => Ok(Pattern::Ascii(
                Finder::new(&text.to_ascii_lowercase()).into_owned().into(),
            )),
            Self::Text(text) => compile(&regex::escape(&text)),
            Self::Regex(pattern) => compile(&pattern),
        }
    }

    /// The same, for any one of its choices, which commas part.
    pub fn any_part(self) -> Read<Pattern> {
        match self {
            Self::Text(text) if text.contains([',', '*']) => compile(&choices(&text)),
            other => other.part(),
        }
    }

    /// Matches any one of its choices, which commas part and in which `*` stands for anything.
    pub fn whole(self) -> Read<Pattern> {
        match self {
            Self::Text(text) => compile(&format!("^(?:{})$", choices(&text))),
            Self::Regex(pattern) => compile(&pattern),
        }
    }

    pub fn text(&self) -> &str {
        let (Self::Text(text) | Self::Regex(text)) = self;
        text
    }
}

fn choices(text: &str) -> String {
    regex::escape(text).replace(r"\*", ".*").replace(',', "|")
}

fn compile(pattern: &str) -> Read<Pattern> {
    let regex = RegexBuilder::new(pattern)
        .case_insensitive(true)
        .size_limit(limits::REGEX_BYTES)
        .build();
    regex.map(Pattern::Regex).map_err(|error| {
        let account = error.to_string();
        let reason = account
            .lines()
            .last()
            .unwrap_or_default()
            .trim_start_matches("error: ")
            .trim_end_matches('.');
        format!("Correct the regular expression: {reason}.")
    })
}

impl Pattern {
    pub fn is_in(&self, text: impl AsRef<[u8]>) -> bool {
        match self {
            Self::Ascii(finder) => finder.find(&text.as_ref().to_ascii_lowercase()).is_some(),
            Self::Regex(regex) => regex.is_match(text.as_ref()),
        }
    }
}

/// Any of several ranges.
pub(super) struct Ranges(Vec<(Bound<f64>, Bound<f64>)>);

impl Ranges {
    /// Reads `5`, `>=5`, `<5`, `5..9` and lists of those. `span` gives the least and the most that one value means.
    pub fn parse(text: &str, span: impl Fn(&str) -> Option<(f64, f64)>) -> Option<Self> {
        use Bound::*;
        let range = |text: &str| {
            let value = text.trim_start_matches(['<', '>', '=']);
            if let Some((first, last)) = text.split_once("..") {
                return Some((Included(span(first)?.0), Included(span(last)?.1)));
            }
            let (least, most) = span(value)?;
            Some(match &text[..text.len() - value.len()] {
                "" | "=" => (Included(least), Included(most)),
                ">" => (Excluded(most), Unbounded),
                ">=" => (Included(least), Unbounded),
                "<" => (Unbounded, Excluded(least)),
                "<=" => (Unbounded, Included(most)),
                _ => return None,
            })
        };
        text.split(',').map(range).collect::<Option<_>>().map(Self)
    }

    pub fn contains(&self, value: f64) -> bool {
        self.0.iter().any(|range| range.contains(&value))
    }
}
