//! Compiles the operand of a term into a pattern for text.
//!
//! Case never counts, and a pattern never takes more than linear time.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};

use super::Remedy;

/// What stands after a key's colon, without its quotes or slashes.
pub(super) enum Operand {
    /// `users` or `"two words"`
    Text(String),
    /// `/users?/`
    Regex(String),
}

impl Operand {
    pub fn text(&self) -> &str {
        let (Self::Text(text) | Self::Regex(text)) = self;
        text
    }

    pub fn into_text(self) -> String {
        let (Self::Text(text) | Self::Regex(text)) = self;
        text
    }
}

/// How a text operand must fit a value. A regex may always match anywhere in the value.
#[derive(Clone, Copy)]
pub(super) enum Matching {
    /// The value contains the operand.
    Substring,
    /// The value contains one of the operand's choices: `json,css` fits `text/css`.
    AnySubstring,
    /// The value is one of the operand's choices: `*.example.com` fits `api.example.com`.
    Whole,
}

/// A compiled operand.
pub(super) enum Pattern {
    /// An ASCII substring in lower case. Several times as fast as a regex, which has no SIMD
    /// under wasm.
    Ascii(Box<Finder<'static>>),
    Regex(Regex),
}

impl Pattern {
    pub fn new(operand: Operand, matching: Matching) -> Result<Self, Remedy> {
        let text = match operand {
            Operand::Regex(regex) => return Self::from_regex(&regex),
            Operand::Text(text) => text,
        };
        match matching {
            Matching::Whole => Self::from_regex(&format!("^(?:{})$", choices_as_regex(&text))),
            Matching::AnySubstring if text.contains([',', '*']) => {
                Self::from_regex(&choices_as_regex(&text))
            }
            Matching::AnySubstring | Matching::Substring => Self::from_substring(&text),
        }
    }

    fn from_substring(substring: &str) -> Result<Self, Remedy> {
        if !substring.is_ascii() {
            return Self::from_regex(&regex::escape(substring));
        }
        let finder = Finder::new(&substring.to_ascii_lowercase()).into_owned();
        Ok(Self::Ascii(Box::new(finder)))
    }

    fn from_regex(regex: &str) -> Result<Self, Remedy> {
        let compiled = RegexBuilder::new(regex)
            .case_insensitive(true)
            .size_limit(limits::REGEX_BYTES)
            .build();
        match compiled {
            Ok(regex) => Ok(Self::Regex(regex)),
            Err(error) => Err(regex_remedy(&error)),
        }
    }

    pub fn matches(&self, text: impl AsRef<[u8]>) -> bool {
        match self {
            Self::Ascii(finder) => finder.find(&text.as_ref().to_ascii_lowercase()).is_some(),
            Self::Regex(regex) => regex.is_match(text.as_ref()),
        }
    }
}

/// Commas separate choices and `*` stands for anything, so `a.b,c*` becomes `a\.b|c.*`.
fn choices_as_regex(choices: &str) -> String {
    let escaped = regex::escape(choices);
    escaped.replace(r"\*", ".*").replace(',', "|")
}

/// The regex crate draws the pattern over several lines. Only its last line gives the reason.
fn regex_remedy(error: &regex::Error) -> Remedy {
    let message = error.to_string();
    let last_line = message.lines().last().unwrap_or_default();
    let reason = last_line
        .trim_start_matches("error: ")
        .trim_end_matches('.');
    format!("Correct the regular expression: {reason}.")
}
