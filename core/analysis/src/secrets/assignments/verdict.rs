//! Decides whether a value that has a secret's name is one.
//!
//! The value and the rule for its name go in, and a yes or a no comes out. Nothing is reported or remembered here.

use super::text::{Candidate, Text};
use crate::search::Encoding;
use crate::secrets::Kind;
use crate::secrets::names::{Needs, Rule};
use crate::secrets::values::{is_any_of, looks_random};

/// What may stand before a token, as in an `Authorization` header.
const SCHEMES: &[&str] = &["Bearer ", "Basic ", "Token "];

/// Values that say that there is no secret, or only whether there is one.
const BLANKS: &[&str] = &["true", "false", "null", "undefined", "none", "0", "1"];

/// Words that make a phrase a label.
const LABEL_WORDS: &[&str] = &["password", "token"];

const SHORTEST_PIN: usize = 3;

/// The length of the scheme that `written` starts with, or 0. In a password, such a word is part of the secret.
pub(super) fn scheme_length(written: &[u8], kind: Kind) -> usize {
    if kind == Kind::Password {
        return 0;
    }
    for scheme in SCHEMES {
        if let Some(start) = written.get(..scheme.len())
            && start.eq_ignore_ascii_case(scheme.as_bytes())
        {
            return scheme.len();
        }
    }
    0
}

/// A value to be judged, with its surroundings.
pub(super) struct Case<'c> {
    pub text: Text<'c>,
    /// Where the value is in the text.
    pub candidate: &'c Candidate,
    /// The value without its escapes and its scheme.
    pub value: &'c [u8],
    /// Whether a scheme such as `Bearer ` stood before it.
    pub has_scheme: bool,
}

impl Case<'_> {
    /// Whether the value is a secret by the `rule` for its name.
    pub fn satisfies(&self, rule: Rule) -> bool {
        let value = self.value;
        if self.candidate.is_doubtful && !(looks_random(value) && has_token_digits(value)) {
            return false;
        }
        match rule.needs {
            Needs::AnyValue => {
                let is_named_by_user = rule.kind == Kind::Named;
                !is_blank(value) && (is_named_by_user || !is_label(value))
            }
            Needs::Digits => value.len() >= SHORTEST_PIN && value.iter().all(u8::is_ascii_digit),
            Needs::RandomValue => self.has_scheme || looks_random(value) || is_hex_dump(value),
            // `code` and `key` mostly name an error, a country or a row.
            Needs::Context => {
                (rule.kind == Kind::OauthCode && self.is_oauth_code()) || self.is_random_parameter()
            }
        }
    }

    /// Whether OAuth's other parameters are nearby: its grant type, or the `state` that comes back with a code.
    fn is_oauth_code(&self) -> bool {
        const SHORTEST: usize = 6;
        const SHORTEST_IN_JSON: usize = 20;

        let value = self.value;
        let has_nearby = |word| self.text.has_nearby(&self.candidate.span, word);
        if value.len() < SHORTEST {
            return false;
        }
        if has_nearby("authorization_code") || (self.is_parameter() && has_nearby("state=")) {
            return true;
        }
        // In JSON, an address has a `code` and a `state` too.
        value.len() >= SHORTEST_IN_JSON && has_token_digits(value) && has_nearby("\"state\"")
    }

    /// Whether the value is a parameter, and long and random.
    fn is_random_parameter(&self) -> bool {
        const SHORTEST: usize = 16;

        self.is_parameter() && self.value.len() >= SHORTEST && looks_random(self.value)
    }

    /// Whether the value is written as in a URL, a form or a header, and not as a string in JSON or markup.
    fn is_parameter(&self) -> bool {
        matches!(self.candidate.escapes, None | Some(Encoding::Url))
    }
}

/// Whether `value` is a phrase about a secret, as in `"forgotPassword": "Forgot your password?"`.
fn is_label(value: &[u8]) -> bool {
    let is_phrase = value.contains(&b' ') && !value.iter().any(u8::is_ascii_digit);
    let mut words = value.split(|byte| !byte.is_ascii_alphabetic());
    is_phrase && words.any(|word| is_any_of(word, LABEL_WORDS))
}

/// Whether `value` is one of the [`BLANKS`], empty, or masked like `****`.
fn is_blank(value: &[u8]) -> bool {
    is_any_of(value, BLANKS) || value.iter().all(|byte| matches!(byte, b'*' | b' '))
}

/// Whether `value` has the length and the digits of a token. `auth.step2.label` and `e.token2` have not.
fn has_token_digits(value: &[u8]) -> bool {
    const SHORTEST: usize = 12;
    const FEWEST_DIGITS: usize = 3;

    let digits = value.iter().filter(|byte| byte.is_ascii_digit());
    value.len() >= SHORTEST && digits.count() >= FEWEST_DIGITS
}

/// Whether `value` is eight or more bytes in hexadecimal with spaces between, as Fiddler writes a TLS session id.
fn is_hex_dump(value: &[u8]) -> bool {
    const SHORTEST: usize = "00 11 22 33 44 55 66 77".len();

    let is_hex_byte = |pair: &[u8]| pair.len() == 2 && pair.iter().all(u8::is_ascii_hexdigit);
    value.len() >= SHORTEST && value.split(|&byte| byte == b' ').all(is_hex_byte)
}
