//! Tells a text about a secret from a secret: `"password": "Forgot your password?"` from `"password": "red fox"`.
//!
//! Only what a server says is asked about. What a client sends under a password's name is one, whatever it reads like.

use crate::secrets::names::{is_bare_name, speaks_of};
use crate::secrets::{Kind, words};

/// Words with which a server refuses a field, as in `"password": ["can't be blank"]`.
const COMPLAINT_WORDS: &[&str] = &[
    "blank",
    "characters",
    "incorrect",
    "invalid",
    "match",
    "must",
    "required",
];

/// First words of the names of labels, such as `wrongPassword`.
const LABEL_NAME_WORDS: &[&str] = &[
    "change",
    "copy",
    "enter",
    "forgot",
    "incorrect",
    "invalid",
    "missing",
    "reset",
    "weak",
    "wrong",
];

/// How the holes of templates start.
const TEMPLATE_OPENINGS: &[&str] = &["{{", "${", "<%"];

const LONGEST_LABEL: usize = 256;

/// A `"token": "USDC"` is a currency.
const LONGEST_SYMBOL: usize = 5;

/// Whether `value`, under a `name` for a secret of that `kind`, is a label, a message, a mask or a template's hole.
pub(super) fn is_label(name: &str, value: &[u8], kind: Kind) -> bool {
    let Ok(text) = str::from_utf8(value) else {
        return false;
    };
    if text.len() > LONGEST_LABEL {
        return false;
    }
    let opens_hole = TEMPLATE_OPENINGS
        .iter()
        .any(|start| text.starts_with(start));
    let is_masked = text.contains("****") || text.contains("••••");
    if is_masked || (opens_hole && text.ends_with(['}', '>'])) {
        return true;
    }
    // "At least 8 characters" has a number, and `pass w0rd` has a digit in a word.
    let is_mixed = |word: &str| {
        word.contains(|character: char| character.is_ascii_digit())
            && word.contains(|character: char| character.is_ascii_alphabetic())
    };
    if text.split(' ').any(is_mixed) {
        return false;
    }

    let words = words::split(text);
    let joined = words.concat();
    if joined == words::split(name).concat() || is_bare_name(&joined, kind) {
        return true;
    }
    let is_phrase = text.contains(' ') && joined.contains(char::is_alphabetic);
    let is_capitalized = text.starts_with(char::is_uppercase);
    let is_label_name = |word: &_| LABEL_NAME_WORDS.iter().any(|first| word == first);
    if is_capitalized && is_phrase && words::split(name).first().is_some_and(is_label_name) {
        return true;
    }
    if !matches!(kind, Kind::Password | Kind::ApiKey | Kind::PrivateKey) {
        // Nobody chooses a token, so it is not made of words. `Jeton` is a translation.
        let is_word = is_capitalized && text.chars().skip(1).all(char::is_lowercase);
        let is_symbol = text.len() <= LONGEST_SYMBOL && text.chars().all(char::is_uppercase);
        return is_word
            || is_symbol
            || (is_phrase && !text.contains(['=', '"']) && !has_hex_words(&words));
    }

    // Chinese and Japanese have neither spaces nor capitals.
    let is_caseless = !text.contains(|character: char| character.is_ascii_alphanumeric());
    let is_written_for_readers =
        is_caseless || (is_phrase && (is_capitalized || text.ends_with(['?', ':', '.'])));
    let is_complaint = |word: &_| COMPLAINT_WORDS.iter().any(|complaint| word == complaint);
    (is_written_for_readers && speaks_of(&joined, kind))
        || (is_phrase && words.iter().any(is_complaint))
}

/// Whether all of `words` are hexadecimal, as in `ab cd 12`.
fn has_hex_words(words: &[impl AsRef<str>]) -> bool {
    let mut bytes = words.iter().flat_map(|word| word.as_ref().bytes());
    bytes.all(|byte| byte.is_ascii_hexdigit())
}
