//! What a path segment or a member's name looks like.

use afterwire_base::prelude::*;

/// A segment's exact format, which makes it a parameter under any rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Numeric,
    Uuid,
    Hex,
    IsoDate,
}

impl Format {
    /// Tried in order: 32 decimal digits are `Numeric`, not `Hex`.
    pub fn of(segment: &str) -> Option<Self> {
        let bytes = segment.as_bytes();
        match bytes.len() {
            1.. if bytes.iter().all(u8::is_ascii_digit) => Some(Self::Numeric),
            36 if fits(
                bytes,
                b"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx",
                u8::is_ascii_hexdigit,
            ) =>
            {
                Some(Self::Uuid)
            }
            32.. if bytes.iter().all(u8::is_ascii_hexdigit) => Some(Self::Hex),
            10 if fits(bytes, b"xxxx-xx-xx", u8::is_ascii_digit)
                && segment.parse::<jiff::civil::Date>().is_ok() =>
            {
                Some(Self::IsoDate)
            }
            _ => None,
        }
    }

    /// The name of the rule, and that of its parameter.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Numeric => ("numeric", "id"),
            Self::Uuid => ("uuid", "uuid"),
            Self::Hex => ("hex", "hash"),
            Self::IsoDate => ("iso-date", "date"),
        }
    }
}

fn fits(bytes: &[u8], pattern: &[u8], is_digit: fn(&u8) -> bool) -> bool {
    bytes.iter().zip(pattern).all(|(byte, &wanted)| {
        if wanted == b'x' {
            is_digit(byte)
        } else {
            *byte == wanted
        }
    })
}

/// Words that name a route where an identity could stand.
const STOP_WORDS: &str = "add all autocomplete batch bulk config count create current delete download edit export \
    filter find fuzzy health import info latest list login logout lookup me new permissions preview query recent \
    remove schema search self settings stats status summary tags update upload validate versions";

pub(super) fn is_stop_word(segment: &str) -> bool {
    STOP_WORDS
        .split(' ')
        .any(|word| word.eq_ignore_ascii_case(segment))
}

/// `v1`, `v2beta1`, `v1.5` and the like.
pub fn is_version(segment: &str) -> bool {
    let is_numeral = |c: char| c.is_ascii_digit() || c == '.';
    let Some(rest) = segment
        .strip_prefix(['v', 'V'])
        .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    else {
        return false;
    };
    ["", "alpha", "beta", "rc"].contains(
        &rest
            .trim_start_matches(is_numeral)
            .trim_end_matches(is_numeral),
    )
}

/// Whether a segment can be a parameter's value at all.
pub(super) fn may_vary(segment: &str) -> bool {
    !segment.is_empty() && !is_stop_word(segment) && !is_version(segment)
}

/// Whether a segment can name a kind of thing. `tags` never stands for an identity, and yet has some under it.
pub(super) fn names_a_kind(segment: &str) -> bool {
    (may_vary(segment) || is_plural(segment))
        && Format::of(segment).is_none()
        && !["api", "apis", "rest", "uid", "id", "slug", "name"].contains(&segment)
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Whether text is a generated token, a ticket number or an address, which nobody would choose as a name.
pub fn looks_generated(text: &str) -> bool {
    let runs = |is: fn(&u8) -> bool| {
        text.as_bytes()
            .split(move |byte| !is(byte))
            .filter(|run| !run.is_empty())
    };
    let ticket = text.rsplit_once('-').is_some_and(|(key, number)| {
        !key.contains(char::is_lowercase) && Format::of(number).is_some()
    });
    // camelCase has about one capital in five letters, and random letters have one in two.
    let is_scrambled = text.len() >= 10
        && runs(u8::is_ascii_uppercase)
            .count()
            .min(runs(u8::is_ascii_lowercase).count())
            * 9
            >= text.len() * 2 + 9;
    let starts_with_word =
        !has_digit(text) && text.bytes().take(3).all(|byte| byte.is_ascii_lowercase());
    // Four digits straight after a word are a year or a standard.
    let least_digits = if text.contains(['-', '_']) { 4 } else { 5 };
    let has_numbers = runs(u8::is_ascii_digit).any(|run| run.len() >= least_digits)
        || (text.len() >= 8 && runs(u8::is_ascii_digit).count() >= 3);
    let is_address = text
        .split_once('@')
        .or(text.split_once("%40"))
        .is_some_and(|(user, host)| !user.is_empty() && host.contains('.'));
    !is_version(text)
        && (Format::of(text).is_some()
            || ticket
            || (is_scrambled && !starts_with_word)
            || has_numbers
            || is_address)
}

pub fn is_plural(word: &str) -> bool {
    word.len() > 2
        && word.ends_with('s')
        && !["ss", "us", "sis"]
            .iter()
            .any(|ending| word.ends_with(ending))
}

pub fn singular(word: &str) -> String {
    const ENDINGS: &[(&str, &str)] = &[
        ("ies", "y"),
        ("sses", "ss"),
        ("uses", "us"),
        ("xes", "x"),
        ("ches", "ch"),
        ("shes", "sh"),
        ("s", ""),
    ];
    let replaced = ENDINGS
        .iter()
        .find_map(|(ending, new)| Some(format!("{}{new}", word.strip_suffix(ending)?)));
    replaced
        .filter(|_| is_plural(word))
        .unwrap_or_else(|| word.to_owned())
}

/// `text` in lower case, with one underscore for each run of other characters.
pub(super) fn sanitized(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_ascii_lowercase()
}

/// The same, with camelCase taken apart first.
pub fn snake_case(text: &str) -> String {
    let mut spaced = String::new();
    for character in text.chars() {
        spaced.extend(
            (character.is_uppercase() && spaced.ends_with(char::is_lowercase)).then_some('_'),
        );
        spaced.push(character);
    }
    sanitized(&spaced)
}

/// Hands out names, with a number on each repeat.
#[derive(Default)]
pub struct Names(alloc::collections::BTreeMap<String, usize>);

impl Names {
    /// `wanted` must be ASCII.
    pub fn unique(&mut self, wanted: &str, longest: usize) -> String {
        let cut = |room: usize| wanted[..wanted.len().min(room)].trim_end_matches('_');
        let mut name = cut(longest).to_owned();
        while self.0.contains_key(&name) {
            let repeats = self
                .0
                .entry(cut(longest).to_owned())
                .and_modify(|repeats| *repeats += 1)
                .or_insert(2);
            let suffix = format!("_{repeats}");
            name = format!("{}{suffix}", cut(longest - suffix.len()));
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
