//! What names and values say by their spelling.

use core::cmp::Ordering;

use afterwire_api::{Rules, words};
use afterwire_base::prelude::*;

use super::clock::Clock;
use super::value::Json;

/// The words of a name in lower case, however it joins them.
pub fn words(name: &str) -> Vec<String> {
    words::snake_case(name)
        .split('_')
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Whether `word` is one of the words in `list`, which spaces part.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|own| own == word)
}

/// Whether a word of `name` is in `list`.
pub fn mentions(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| is_among(word, list))
}

/// The thing that a name is about: `book` for `books`, `bookId` and `book_ids`.
pub fn stem(name: &str) -> String {
    let mut words = words(name);
    if words.len() > 1
        && words
            .last()
            .is_some_and(|last| is_among(last, "id ids uid uuid"))
    {
        words.pop();
    }
    words::singular(&words.concat())
}

pub fn slug(text: &str) -> String {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

pub fn is_uuid(text: &str) -> bool {
    words::Format::detect(text) == Some(words::Format::Uuid)
}

/// Whether text is one long run of letters and digits that no person chose.
pub fn is_token(text: &str) -> bool {
    let is_plain = text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let is_mixed =
        |run: &str| run.len() >= 8 && words::has_digit(run) && run.contains(char::is_alphabetic);
    is_plain
        && (text.split(['-', '_']).any(is_mixed)
            || (text.len() >= 16 && words::looks_generated(text)))
}

pub fn is_url(text: &str) -> bool {
    ["http://", "https://", "/"]
        .iter()
        .any(|start| text.starts_with(start))
}

/// Whether a value is of a kind that each response makes anew.
pub fn is_minted(value: &Json, rules: Rules) -> bool {
    value.str().is_some_and(is_uuid) || Clock::of(value, rules).is_some()
}

/// Whether the text from `start` to `end` stands by itself, and is no part of a word or of a dotted number.
pub fn stands_alone(text: &str, start: usize, end: usize) -> bool {
    fn joins(mut side: impl Iterator<Item = char>) -> bool {
        match side.next() {
            Some('.') => side.next().is_some_and(|c| c.is_ascii_digit()),
            next => next.is_some_and(char::is_alphanumeric),
        }
    }
    !joins(text[..start].chars().rev()) && !joins(text[end..].chars())
}

pub fn compare_folded(own: &str, other: &str) -> Ordering {
    own.chars()
        .flat_map(char::to_lowercase)
        .cmp(other.chars().flat_map(char::to_lowercase))
}

/// A link with its query in one order and one encoding. Any other value stays as it is.
pub fn plain_link(value: &Json) -> Json {
    let Some((path, query)) = value
        .str()
        .and_then(|own| own.split_once('?'))
        .filter(|(_, query)| query.contains('='))
    else {
        return value.clone();
    };
    let mut pairs: Vec<_> = form_urlencoded::parse(query.as_bytes()).collect();
    pairs.sort();
    format!(
        "{path}?{}",
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs)
            .finish()
    )
    .into()
}
