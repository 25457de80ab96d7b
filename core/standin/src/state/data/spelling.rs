//! What names and values say by their spelling.

use afterwire_api::words::{Format, has_digit, looks_generated, singular, snake_case};
use afterwire_base::prelude::*;

/// The words of a name in lower case: `totalCount` and `total_count` both have `total` and `count`.
pub fn words(name: &str) -> Vec<String> {
    snake_case(name)
        .split('_')
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

pub fn is_among(word: &str, list: &[&str]) -> bool {
    list.contains(&word)
}

/// Whether one of the words of `name` is in `list`.
pub fn mentions(name: &str, list: &[&str]) -> bool {
    words(name).iter().any(|word| is_among(word, list))
}

/// The thing that a name is about: `book` for `books`, `bookId` and `book_ids`.
pub fn stem(name: &str) -> String {
    let mut words = words(name);
    if let [_, .., last] = words.as_slice()
        && is_among(last, &["id", "ids", "uid", "uuid"])
    {
        words.pop();
    }
    singular(&words.concat())
}

/// `Ender's Game` has the slug `enders-game`.
pub fn slug(text: &str) -> String {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    Vec::from_iter(words).join("-")
}

pub fn is_uuid(text: &str) -> bool {
    Format::detect(text) == Some(Format::Uuid)
}

/// Whether text has a long run of letters and digits that no person chose, as `cus_9s6XKzkN` has.
pub fn is_token(text: &str) -> bool {
    let is_plain = text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let is_mixed =
        |run: &str| run.len() >= 8 && has_digit(run) && run.contains(char::is_alphabetic);
    let has_mixed_run = text.split(['-', '_']).any(is_mixed);
    is_plain && (has_mixed_run || (text.len() >= 16 && looks_generated(text)))
}

pub fn is_url(text: &str) -> bool {
    ["http://", "https://", "/"]
        .iter()
        .any(|start| text.starts_with(start))
}

/// Whether the text from `start` to `end` is no part of a word or of a dotted number. The `7` of `/books/7` stands
/// alone, and those of `v7` and `1.7` do not.
pub fn stands_alone(text: &str, start: usize, end: usize) -> bool {
    fn joins(mut side: impl Iterator<Item = char>) -> bool {
        match side.next() {
            Some('.') => side.next().is_some_and(|c| c.is_ascii_digit()),
            next => next.is_some_and(char::is_alphanumeric),
        }
    }
    !joins(text[..start].chars().rev()) && !joins(text[end..].chars())
}
