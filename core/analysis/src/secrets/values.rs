//! Judges a value by its look: whether it was generated, and whether it is rare.
//!
//! A value's bytes go in, without escapes, and a yes or a no comes out. Each answer is a guess from the value alone.

use core::net::Ipv4Addr;

use memchr::memmem;

use super::Kind;

/// Values that turn up in the place of secrets, and in too many other places to be replaced everywhere.
const COMMON_VALUES: &[&str] = &[
    "password",
    "changeme",
    "anonymous",
    "administrator",
    "localhost",
    "undefined",
    "required",
    "username",
    "postgres",
    "database",
    "internal",
    "redacted",
    "optional",
    "application/json",
    "text/plain",
    "text/html",
];

/// Whether `value` is one of `words`, whatever its case.
pub(super) fn is_any_of(value: &[u8], words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether a program seems to have generated `value`, as `k3x9q2mz`, and not a person to have chosen it, as `disabled`.
pub fn looks_random(value: &[u8]) -> bool {
    const SHORTEST: usize = 8;
    const LONG_NUMBER: usize = 9;
    const LONG_WORD: usize = 16;

    if value.len() < SHORTEST {
        return false;
    }
    let is_prose = value.contains(&b' ');
    let is_url = memmem::find(value, b"://").is_some();
    if is_prose || is_url || is_path(value) || is_date(value) {
        return false;
    }
    is_letters_and_digits(value)
        || longest_run(value, u8::is_ascii_digit) >= LONG_NUMBER
        || longest_run(value, u8::is_ascii_alphabetic) >= LONG_WORD
        || has_jumbled_case(value)
}

/// Whether `value` is so long and so random that it may be a secret under a name that does not say so.
///
/// A UUID is taken for an id, and `a8f7d6c5b4a3f2e1d0c9.png` for a file.
pub(super) fn is_generated(value: &[u8]) -> bool {
    const SHORTEST: usize = 20;
    const LONG_RUN: usize = 24;
    const LONGEST_EXTENSION: usize = 5;

    let is_token_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_+/=.~".contains(byte);
    if value.len() < SHORTEST || !value.iter().all(is_token_byte) || is_uuid(value) {
        return false;
    }
    let dot = memchr::memrchr(b'.', value);
    let is_file = dot.is_some_and(|dot| value.len() - dot <= LONGEST_EXTENSION);
    let has_folders =
        value.contains(&b'/') && count(value, u8::is_ascii_uppercase) * 6 < value.len();
    if is_file || has_folders || !value.iter().any(u8::is_ascii_alphabetic) {
        return false;
    }
    if !value.iter().any(u8::is_ascii_digit) {
        return has_jumbled_case(value) && class_changes(value) * 5 >= value.len();
    }
    longest_run(value, u8::is_ascii_alphanumeric) >= LONG_RUN
        || class_changes(value) * 5 >= value.len()
}

/// How often a letter and a digit meet in `value`, or a capital follows a small letter. In words that is seldom.
fn class_changes(value: &[u8]) -> usize {
    let is_change = |pair: &&[u8]| {
        let (first, second) = (pair[0], pair[1]);
        (first.is_ascii_digit() && second.is_ascii_alphabetic())
            || (first.is_ascii_alphabetic() && second.is_ascii_digit())
            || (first.is_ascii_lowercase() && second.is_ascii_uppercase())
    };
    value.windows(2).filter(is_change).count()
}

/// Whether `value` is like `123e4567-e89b-12d3-a456-426614174000`.
pub(super) fn is_uuid(value: &[u8]) -> bool {
    let lengths = value.split(|&byte| byte == b'-').map(<[u8]>::len);
    let is_uuid_byte = |byte: &u8| byte.is_ascii_hexdigit() || *byte == b'-';
    value.iter().all(is_uuid_byte) && lengths.eq([8, 4, 4, 4, 12])
}

/// Whether `value` has the length and the digits of a token. `auth.step2.label` and `e.token2` have not.
pub(super) fn has_token_digits(value: &[u8]) -> bool {
    const SHORTEST: usize = 12;
    const FEWEST_DIGITS: usize = 3;

    value.len() >= SHORTEST && count(value, u8::is_ascii_digit) >= FEWEST_DIGITS
}

/// Whether `value` is like a code that a person copies: `482913`, `482 913` or `K7Q2-XD`.
pub(super) fn is_one_time_code(value: &[u8]) -> bool {
    const SHORTEST: usize = 4;
    const LONGEST: usize = 16;

    let has_words = longest_run(value, u8::is_ascii_lowercase) > 2 && value.contains(&b' ');
    let is_code_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b" -+".contains(byte);
    (SHORTEST..=LONGEST).contains(&value.len())
        && value.iter().all(is_code_byte)
        && value.iter().any(u8::is_ascii_digit)
        && !has_words
}

/// Whether `value` starts with a slash, and is not base64 that happens to.
fn is_path(value: &[u8]) -> bool {
    const SHORTEST_BASE64: usize = 20;

    if !value.starts_with(b"/") {
        return false;
    }
    // Base64 has no dots, and at least a sixth of it is capitals.
    let is_base64 = value.len() >= SHORTEST_BASE64
        && count(value, u8::is_ascii_uppercase) * 6 >= value.len()
        && !value.contains(&b'.');
    !is_base64
}

/// Whether capitals and small letters each make up a quarter of `value`. Words have fewer capitals, even in camel case.
fn has_jumbled_case(value: &[u8]) -> bool {
    const SHORTEST: usize = 12;

    if value.len() < SHORTEST {
        return false;
    }
    let capitals = count(value, u8::is_ascii_uppercase);
    let small_letters = count(value, u8::is_ascii_lowercase);
    capitals.min(small_letters) * 4 >= value.len()
}

/// How many bytes of `value` are in a class.
fn count(value: &[u8], is_in_class: fn(&u8) -> bool) -> usize {
    value.iter().filter(|byte| is_in_class(byte)).count()
}

/// The length of the longest run in `value` of bytes of a class.
fn longest_run(value: &[u8], is_in_class: fn(&u8) -> bool) -> usize {
    let runs = value.split(|byte| !is_in_class(byte));
    runs.map(<[u8]>::len).max().unwrap_or(0)
}

/// Whether `value` is like `2024-05-17`, alone or followed by `T` and a time.
pub(super) fn is_date(value: &[u8]) -> bool {
    matches!(
        value,
        [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _]
            | [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', ..]
    )
}

/// Whether a secret is rare enough to be replaced wherever else it turns up. The `en` of a cookie `lang=en` is not.
pub fn is_distinctive(value: &[u8], kind: Kind) -> bool {
    const SHORTEST_MIXED: usize = 6;
    const SHORTEST_PLAIN: usize = 8;
    const SHORTEST_COOKIE: usize = 12;
    const LONG_TOKEN: usize = 16;

    match kind {
        Kind::Declared => true,
        // People choose these, so they need not look random.
        Kind::Password | Kind::Named | Kind::Userinfo => {
            let shortest = if is_word_or_number(value) {
                SHORTEST_PLAIN
            } else {
                SHORTEST_MIXED
            };
            value.len() >= shortest && !is_common(value)
        }
        // Many cookies hold settings. One named like a session's is also judged as a session, which asks for less.
        Kind::Cookie => {
            value.len() >= SHORTEST_COOKIE
                && looks_random(value)
                && !is_host(value)
                && !is_unix_time(value)
        }
        // What is sent as a bearer token is one however short it is, but a faulty page sends `[object Object]`.
        Kind::Authorization if value.len() >= SHORTEST_MIXED && is_letters_and_digits(value) => {
            true
        }
        Kind::Credential => looks_random(value) && !is_host(value),
        Kind::Email | Kind::CardNumber | Kind::PhoneNumber | Kind::Iban | Kind::NationalId => {
            value.len() >= SHORTEST_PLAIN
        }
        // `Ann Lee` and `12 Elm Street` are rare. `Mark` and `Paris` are not.
        Kind::PersonName | Kind::PostalAddress => {
            value.len() >= SHORTEST_MIXED && value.contains(&b' ')
        }
        Kind::IpAddress => super::personal::addresses::is_public(value),
        // The same date may be that of anything else.
        Kind::BirthDate => false,
        Kind::PrivateKey
        | Kind::ApiKey
        | Kind::SamlAssertion
        | Kind::Jwt
        | Kind::OauthCode
        | Kind::Token
        | Kind::Session
        | Kind::Signature
        | Kind::Authorization => {
            (value.len() >= LONG_TOKEN || looks_random(value)) && !is_common(value)
        }
    }
}

fn is_word_or_number(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_alphabetic) || value.iter().all(u8::is_ascii_digit)
}

fn is_letters_and_digits(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic)
}

fn is_common(value: &[u8]) -> bool {
    is_date(value) || is_any_of(value, COMMON_VALUES)
}

/// Whether `value` is like `1715900000`, or like that time in milliseconds.
fn is_unix_time(value: &[u8]) -> bool {
    matches!(value.len(), 10 | 13) && value[0] == b'1' && value.iter().all(u8::is_ascii_digit)
}

/// Whether `value` is like `eu1.example.com` or `10.0.0.1:8080`. Replacing that everywhere would cost URLs their host.
fn is_host(value: &[u8]) -> bool {
    const LONGEST_TOP_LEVEL_DOMAIN: usize = 9;

    let is_host_byte = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b':');
    if !value.iter().all(is_host_byte) {
        return false;
    }
    let name = value.split(|&byte| byte == b':').next().unwrap_or_default();
    let last_label = name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    let has_dot_or_port = last_label.len() < value.len();
    if !has_dot_or_port || last_label.len() > LONGEST_TOP_LEVEL_DOMAIN {
        return false;
    }
    last_label.iter().all(u8::is_ascii_lowercase)
        || str::from_utf8(name).is_ok_and(|name| name.parse::<Ipv4Addr>().is_ok())
}
