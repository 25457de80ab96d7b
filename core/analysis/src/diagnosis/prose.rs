//! Phrases that several rules use.

use afterwire_base::prelude::*;
use afterwire_base::wording::{counted, cut_at_word};

use crate::secrets::looks_random;

/// How much of a captured text a finding quotes, in bytes.
const LONGEST_QUOTE: usize = 240;

/// A random word of this length could be a secret, even if nothing says so.
const SHORTEST_TOKEN: usize = 16;

/// Captured text on one line, in quotation marks, with `…` for each word that could be a token.
pub fn quote(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().take(LONGEST_QUOTE).collect();
    let short = cut_at_word(words.join(" ").trim_end_matches('.'), LONGEST_QUOTE);
    let is_in_token =
        |character: char| character.is_ascii_alphanumeric() || "_-".contains(character);

    let mut quoted = String::from("“");
    for piece in short.split_inclusive(|character| !is_in_token(character)) {
        let word = piece.trim_end_matches(|character| !is_in_token(character));
        quoted.push_str(if could_be_token(word) { "…" } else { word });
        quoted.push_str(&piece[word.len()..]);
    }
    quoted + "”"
}

fn could_be_token(word: &str) -> bool {
    word.len() >= SHORTEST_TOKEN
        && word.contains(|character: char| character.is_ascii_digit())
        && looks_random(word.as_bytes())
}

/// A length of time in its largest unit, as in `40 seconds` or `6 years`.
pub fn time_span(seconds: i64) -> String {
    const UNITS: &[(u64, &str)] = &[
        (365 * 24 * 3600, "year"),
        (24 * 3600, "day"),
        (3600, "hour"),
        (60, "minute"),
    ];
    let seconds = seconds.unsigned_abs();
    // `90 minutes` says more than `1 hour`.
    let fitting = UNITS.iter().find(|(length, _)| seconds >= 2 * length);
    let (length, unit) = fitting.copied().unwrap_or((1, "second"));
    counted(seconds / length, unit)
}

/// Joins the sentences that there are.
pub fn paragraph(sentences: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}
