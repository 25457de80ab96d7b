//! Suggests how to finish the last word of a filter.
//!
//! The keys and the capture's own terms came with its [`Contents`], so nothing is asked of the
//! worker while a person types.

use afterwire_core::boundary::session::Contents;

const MAX_SUGGESTIONS: usize = 9;

/// Keys take up less than half of the list, so that there is room for whole terms.
const MAX_SUGGESTED_KEYS: usize = MAX_SUGGESTIONS / 2;

/// Terms that are suggested for any capture of traffic, before its own.
const EXAMPLE_TERMS: &[&str] = &[
    "is:failed",
    "status:5xx",
    "time:>500ms",
    "larger-than:100k",
    "is:redirect",
    "is:from-cache",
    "is:websocket",
];

/// One way to finish the last word.
pub(super) struct Suggestion {
    /// A key such as `status:`, or a whole term such as `status:404`.
    pub label: String,
    /// The whole filter once it is accepted.
    pub completed_filter: String,
}

/// The suggestions for a filter as typed so far.
///
/// For `is:failed -dom` the word is `dom`, and `domain:` completes it to `is:failed -domain:`.
pub(super) fn suggest(typed: &str, contents: &Contents) -> Vec<Suggestion> {
    let mut word_start = typed.rfind([' ', '(']).map_or(0, |separator| separator + 1);
    if typed[word_start..].starts_with('-') {
        word_start += 1;
    }
    let (before_word, word) = typed.split_at(word_start);

    let mut suggestions = Vec::new();
    for label in keys_and_terms(&word.to_lowercase(), contents) {
        // A key still needs its value. A whole term is followed by the next.
        let space = if label.ends_with(':') { "" } else { " " };
        let completed_filter = format!("{before_word}{label}{space}");
        suggestions.push(Suggestion {
            label,
            completed_filter,
        });
    }
    suggestions
}

/// The keys that start with `word`, and then the terms that match it. `word` is in lower case.
fn keys_and_terms(word: &str, contents: &Contents) -> Vec<String> {
    let keys = contents
        .keys
        .iter()
        .filter(|key| !word.is_empty() && key.starts_with(word))
        .take(MAX_SUGGESTED_KEYS)
        .map(|key| format!("{key}:"));

    let examples = if contents.format.has_traffic() {
        EXAMPLE_TERMS
    } else {
        &[]
    };
    let capture_terms = contents.suggestions.iter().map(String::as_str);
    let all_terms = examples.iter().copied().chain(capture_terms);
    let terms = all_terms
        .filter(|term| term_matches(term, word))
        .map(str::to_owned);

    keys.chain(terms).take(MAX_SUGGESTIONS).collect()
}

/// Whether a term is worth suggesting for a word in lower case.
///
/// `mime:application/json` is, for `mi`, `json` and `mime:js`, but not once it is typed in full.
fn term_matches(term: &str, word: &str) -> bool {
    if term.eq_ignore_ascii_case(word) {
        return false;
    }
    let (key, value) = term.split_once(':').unwrap_or_default();
    let value = value.to_lowercase();
    match word.split_once(':') {
        Some((typed_key, typed_value)) => key == typed_key && value.contains(typed_value),
        None => key.starts_with(word) || value.contains(word),
    }
}
