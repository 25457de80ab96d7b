//! Splits a name into its words: `txtNewPWD2` goes in, and `txt`, `new`, `pwd` and `2` come out.

use afterwire_base::prelude::*;

/// Letters with accents, and the plain letter that programmers write for them.
const ACCENTED: &[(&str, char)] = &[
    ("àáâãäåậ", 'a'),
    ("ç", 'c'),
    ("èéêë", 'e'),
    ("ìíîï", 'i'),
    ("ł", 'l'),
    ("ñ", 'n'),
    ("òóôõöø", 'o'),
    ("şš", 's'),
    ("ùúûü", 'u'),
];

/// The words of `name`, in lower case and without accents. A number after a word is a word of its own.
pub(super) fn split(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    let mut characters = name.chars().peekable();
    while let Some(character) = characters.next() {
        if character.is_alphanumeric() {
            let next = characters.peek().copied().unwrap_or(' ');
            if starts_word(previous, character, next) {
                words.push(String::new());
            }
            if let Some(word) = words.last_mut() {
                word.extend(character.to_lowercase().map(without_accent));
            }
        }
        previous = character;
    }
    words
}

/// Whether `word` is only digits.
pub(super) fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

fn starts_word(previous: char, character: char, next: char) -> bool {
    // The `K` of `apiKey`, and that of `APIKey`.
    let is_capital_of_word =
        character.is_uppercase() && (previous.is_lowercase() || next.is_lowercase());
    let starts_number = character.is_ascii_digit() && !previous.is_ascii_digit();
    !previous.is_alphanumeric() || is_capital_of_word || starts_number
}

fn without_accent(letter: char) -> char {
    if letter.is_ascii() {
        return letter;
    }
    let row = ACCENTED
        .iter()
        .find(|(letters, _)| letters.contains(letter));
    row.map_or(letter, |&(_, plain)| plain)
}
