//! Judges a path segment or a member's name by its spelling alone, and makes names out of such
//! words.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::prelude::*;

use crate::path::split_suffix;
pub use crate::plurals::{is_plural, singular};

/// Words that name a route where an identity could stand, as `search` does in `/users/search`.
const ROUTE_WORDS: &[&str] = &[
    "add",
    "all",
    "autocomplete",
    "batch",
    "bulk",
    "config",
    "count",
    "create",
    "current",
    "delete",
    "download",
    "edit",
    "export",
    "filter",
    "find",
    "fuzzy",
    "health",
    "import",
    "info",
    "latest",
    "list",
    "login",
    "logout",
    "lookup",
    "me",
    "new",
    "permissions",
    "preview",
    "query",
    "recent",
    "remove",
    "schema",
    "search",
    "self",
    "settings",
    "stats",
    "status",
    "summary",
    "tags",
    "update",
    "upload",
    "validate",
    "versions",
];

/// Words of a path that say nothing of which kind of thing lies under them.
const GENERIC_WORDS: &[&str] = &["api", "apis", "rest", "uid", "id", "slug", "name"];

/// A segment's exact format, which makes it a parameter under any rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    /// ASCII digits.
    Numeric,
    /// A UUID with its hyphens.
    Uuid,
    /// 32 or more hexadecimal digits.
    Hex,
    /// A real date, as `YYYY-MM-DD`.
    IsoDate,
}

impl Format {
    /// The first format that the segment has: 32 decimal digits are `Numeric`, not `Hex`.
    pub fn detect(segment: &str) -> Option<Self> {
        const UUID: &[u8] = b"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
        const DATE: &[u8] = b"xxxx-xx-xx";
        const SHORTEST_HEX: usize = 32;

        let bytes = segment.as_bytes();
        if !bytes.is_empty() && bytes.iter().all(u8::is_ascii_digit) {
            Some(Self::Numeric)
        } else if fits_pattern(bytes, UUID, u8::is_ascii_hexdigit) {
            Some(Self::Uuid)
        } else if bytes.len() >= SHORTEST_HEX && bytes.iter().all(u8::is_ascii_hexdigit) {
            Some(Self::Hex)
        } else if fits_pattern(bytes, DATE, u8::is_ascii_digit)
            && segment.parse::<jiff::civil::Date>().is_ok()
        {
            Some(Self::IsoDate)
        } else {
            None
        }
    }

    /// The name of the rule, which is also the placeholder in a template.
    pub(crate) fn rule(self) -> &'static str {
        match self {
            Self::Numeric => "numeric",
            Self::Uuid => "uuid",
            Self::Hex => "hex",
            Self::IsoDate => "iso-date",
        }
    }

    /// What a parameter of this format is called, if nothing more is known of it.
    pub(crate) fn parameter_name(self) -> &'static str {
        match self {
            Self::Numeric => "id",
            Self::Uuid => "uuid",
            Self::Hex => "hash",
            Self::IsoDate => "date",
        }
    }
}

/// Whether `bytes` is `pattern` with a digit in the place of each `x`.
fn fits_pattern(bytes: &[u8], pattern: &[u8], is_digit: fn(&u8) -> bool) -> bool {
    let fits = |(byte, &wanted): (&u8, &u8)| match wanted {
        b'x' => is_digit(byte),
        _ => *byte == wanted,
    };
    bytes.len() == pattern.len() && bytes.iter().zip(pattern).all(fits)
}

/// Whether a segment is a word such as `search` or `me`, which is never taken for an identity.
pub fn is_route_word(segment: &str) -> bool {
    ROUTE_WORDS
        .iter()
        .any(|word| word.eq_ignore_ascii_case(segment))
}

/// Whether a segment is a version: `v1`, `v2beta1`, `v1.5` and the like.
pub fn is_version(segment: &str) -> bool {
    let Some(number) = segment.strip_prefix(['v', 'V']) else {
        return false;
    };
    if !number.starts_with(|first: char| first.is_ascii_digit()) {
        return false;
    }
    let stage =
        number.trim_matches(|character: char| character.is_ascii_digit() || character == '.');
    matches!(stage, "" | "alpha" | "beta" | "rc")
}

/// Whether a segment can be a parameter's value at all.
pub(crate) fn may_vary(segment: &str) -> bool {
    !segment.is_empty() && !is_route_word(segment) && !is_version(segment)
}

/// Whether a segment can name a kind of thing, as `books` does in `/api/v1/books/7`.
pub(crate) fn names_a_kind(segment: &str) -> bool {
    // A route word counts if it is a plural: `tags` is never an identity, but has some under it.
    (may_vary(segment) || is_plural(segment))
        && Format::detect(segment).is_none()
        && !GENERIC_WORDS.contains(&segment)
}

/// The kind of thing that a segment or a member's name speaks of: `pullRequests.json` gives
/// `pull_request`.
pub(crate) fn kind_named_by(word: &str) -> String {
    let (stem, _suffix) = split_suffix(word);
    singular(&snake_case(stem))
}

/// Whether the text has an ASCII digit.
pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Whether text is a generated token, a ticket number or an email address, which nobody would
/// choose as the name of a route or a member.
pub fn looks_generated(text: &str) -> bool {
    if is_version(text) {
        return false;
    }
    Format::detect(text).is_some()
        || is_ticket(text)
        || has_random_case(text)
        || has_many_digits(text)
        || is_email_address(text)
}

/// Whether text is a key without lower-case letters and then a number, such as `PROJ-12`.
fn is_ticket(text: &str) -> bool {
    let Some((key, number)) = text.rsplit_once('-') else {
        return false;
    };
    !key.contains(char::is_lowercase) && Format::detect(number).is_some()
}

/// Whether text changes between upper and lower case more often than camelCase does.
fn has_random_case(text: &str) -> bool {
    const SHORTEST_JUDGED: usize = 10;

    if text.len() < SHORTEST_JUDGED {
        return false;
    }
    let starts_with_word = text.bytes().take(3).all(|byte| byte.is_ascii_lowercase());
    if starts_with_word && !has_digit(text) {
        return false;
    }
    let upper_runs = runs(text, u8::is_ascii_uppercase).count();
    let lower_runs = runs(text, u8::is_ascii_lowercase).count();
    let alternations = upper_runs.min(lower_runs);
    // camelCase starts a word about once in five letters, and random letters alternate once in
    // four. The line is drawn between them, at two in nine, with one alternation to spare.
    alternations * 9 >= text.len() * 2 + 9
}

/// Whether text has a long number, as `order-1234` does, or several short ones, as `a1b2c3d4` does.
fn has_many_digits(text: &str) -> bool {
    // Four digits straight after a word are a year or a standard, as in `iso8601`.
    let long_number_digits = if text.contains(['-', '_']) { 4 } else { 5 };
    let numbers = || runs(text, u8::is_ascii_digit);
    let has_long_number = numbers().any(|number| number.len() >= long_number_digits);
    let has_scattered_numbers = text.len() >= 8 && numbers().count() >= 3;
    has_long_number || has_scattered_numbers
}

/// Whether text is like `a@b.c`, where the `@` may be percent-encoded.
fn is_email_address(text: &str) -> bool {
    let parts = text.split_once('@').or_else(|| text.split_once("%40"));
    parts.is_some_and(|(user, host)| !user.is_empty() && host.contains('.'))
}

/// The unbroken stretches of bytes that are of one class.
fn runs(text: &str, is_in_class: fn(&u8) -> bool) -> impl Iterator<Item = &[u8]> {
    text.as_bytes()
        .split(move |byte| !is_in_class(byte))
        .filter(|run| !run.is_empty())
}

/// The runs of ASCII letters and digits, in lower case and joined by underscores: `X-API-Key` gives
/// `x_api_key`.
pub(crate) fn to_identifier(text: &str) -> String {
    let words: Vec<_> = text
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    words.join("_").to_ascii_lowercase()
}

/// Any name in snake_case: `pullRequest` and `pull-request` both give `pull_request`.
pub fn snake_case(text: &str) -> String {
    let mut separated = String::new();
    for character in text.chars() {
        if character.is_uppercase() && separated.ends_with(char::is_lowercase) {
            separated.push('_');
        }
        separated.push(character);
    }
    to_identifier(&separated)
}

/// Hands out distinct names, with a number on each repeat: `id`, `id_2`, `id_3`.
#[derive(Default)]
pub struct UniqueNames {
    taken: BTreeSet<String>,
    /// The next number to try after a stem, by that stem and the count of the number's digits.
    ///
    /// It is not by name, since long names are cut to make room for the number, and many of them
    /// may then have one stem.
    next_numbers: BTreeMap<(String, u32), u64>,
}

impl UniqueNames {
    /// A name like `wanted`, which must be ASCII, that is not yet taken and has at most `longest`
    /// characters.
    pub fn unique(&mut self, wanted: &str, longest: usize) -> String {
        let shortened = |length: usize| wanted[..wanted.len().min(length)].trim_end_matches('_');
        let mut name = shortened(longest).to_owned();
        let mut digits = 1;
        while self.taken.contains(&name) {
            let stem = shortened(longest - "_".len() - digits as usize);
            let first_number = 10_u64.pow(digits - 1).max(2);
            let entry = self.next_numbers.entry((stem.to_owned(), digits));
            let number = entry.or_insert(first_number);
            if *number < 10_u64.pow(digits) {
                name = format!("{stem}_{number}");
                *number += 1;
            } else {
                digits += 1;
            }
        }
        self.taken.insert(name.clone());
        name
    }
}

/// Whether a field holds a token against cross-site request forgery, in any of the common frameworks.
pub fn is_csrf_name(name: &str) -> bool {
    const WHOLE: &[&str] = &[
        "authenticity_token",
        "_token",
        "__requestverificationtoken",
        "_wpnonce",
    ];
    let name = name.to_ascii_lowercase();
    name.contains("csrf") || name.contains("xsrf") || WHOLE.contains(&name.as_str())
}
