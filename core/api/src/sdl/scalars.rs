//! The scalar values that were seen in one place, and the built-in type that has them all.

use crate::value::{Name, Set};
use crate::words;

/// The scalars that every schema has.
pub(super) const BUILT_IN: &[&str] = &["String", "ID", "Int", "Float", "Boolean"];

/// With more distinct words than this, or a longer one, the strings are no enum's.
const MOST_WORDS: usize = 256;
const LONGEST_WORD: usize = 48;

#[derive(Default)]
pub(super) struct Scalars {
    /// The strings that are spelled like the values of an enum, as `IN_PROGRESS` is.
    pub words: Set<Name>,
    /// Whether there was any other string.
    pub has_text: bool,
    pub has_boolean: bool,
    pub has_object: bool,
    has_integer: bool,
    /// Whether an integer was too large for `Int`, which has 32 bits.
    has_long_integer: bool,
    has_fraction: bool,
}

/// The type of a place that has no enum and no name for its type.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    BuiltIn(&'static str),
    /// It had objects, or values of several types.
    Json,
    /// It had no value but null.
    Unknown,
}

impl Scalars {
    pub fn add_string(&mut self, text: &str) {
        if self.has_text || self.words.contains(text) {
            return;
        }
        let is_word = is_name(text)
            && text.len() <= LONGEST_WORD
            && !text.contains(char::is_lowercase)
            && !words::looks_generated(text);
        if is_word && self.words.len() < MOST_WORDS {
            self.words.insert(text.into());
        } else {
            self.has_text = true;
        }
    }

    /// Notes a number by its spelling in JSON.
    pub fn add_number(&mut self, literal: &str) {
        let has_fraction = literal.contains(['.', 'e', 'E']);
        self.has_fraction |= has_fraction;
        self.has_integer |= !has_fraction;
        self.has_long_integer |= !has_fraction && literal.parse::<i32>().is_err();
    }

    pub fn merge(&mut self, other: Self) {
        self.words.extend(other.words);
        self.has_text |= other.has_text;
        self.has_boolean |= other.has_boolean;
        self.has_object |= other.has_object;
        self.has_integer |= other.has_integer;
        self.has_long_integer |= other.has_long_integer;
        self.has_fraction |= other.has_fraction;
    }

    /// Whether it had no value but strings, if any.
    pub fn has_only_strings(&self) -> bool {
        !(self.has_boolean || self.has_object || self.has_integer || self.has_fraction)
    }

    /// Whether it had a string, a number or a flag.
    pub fn has_plain_value(&self) -> bool {
        self.has_text
            || !self.words.is_empty()
            || self.has_boolean
            || self.has_integer
            || self.has_fraction
    }

    /// Whether it had values, and all of them could be an enum's.
    pub fn has_only_words(&self) -> bool {
        self.has_only_strings() && !self.has_text && !self.words.is_empty()
    }

    /// `is_id` says whether the place is named like an identity, whose strings are then `ID`s.
    pub fn scalar(&self, is_id: bool) -> Scalar {
        let has_string = self.has_text || !self.words.is_empty();
        let has_number = self.has_integer || self.has_fraction;
        match (has_string, has_number, self.has_boolean) {
            _ if self.has_object => Scalar::Json,
            (false, false, false) => Scalar::Unknown,
            (false, false, true) => Scalar::BuiltIn("Boolean"),
            (true, false, false) if !is_id => Scalar::BuiltIn("String"),
            (true, _, false) if is_id && !self.has_fraction => Scalar::BuiltIn("ID"),
            (false, true, false) if self.has_fraction || self.has_long_integer => {
                Scalar::BuiltIn("Float")
            }
            (false, true, false) => Scalar::BuiltIn("Int"),
            _ => Scalar::Json,
        }
    }
}

/// Whether a schema may define something of that name. Those that start with `__` are GraphQL's own.
pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !text.starts_with("__")
}

/// Whether a field or an argument is named like an identity: `id`, `bookId` or `book_ids`.
pub(super) fn is_id_name(name: &str) -> bool {
    let name = name.trim_end_matches('s');
    name == "id" || name.ends_with("Id") || name.ends_with("_id")
}
