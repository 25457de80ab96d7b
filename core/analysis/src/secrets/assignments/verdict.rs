//! Decides whether a value that has a secret's name is one.
//!
//! The value and the rule for its name go in, and a yes or a no comes out. Nothing is reported or remembered here.

use afterwire_base::prelude::*;

use super::labels::is_label;
use super::text::{Candidate, Text};
use crate::search::Encoding;
use crate::secrets::Kind;
use crate::secrets::names::{Needs, Rule};
use crate::secrets::values::{
    has_token_digits, is_any_of, is_generated, is_one_time_code, looks_random,
};

/// What may stand before a token, as in an `Authorization` header.
const SCHEMES: &[&str] = &["Bearer ", "Basic ", "Token "];

/// Values that say that there is no secret, or only whether there is one.
const BLANKS: &[&str] = &["true", "false", "null", "undefined", "none", "0", "1"];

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
    /// The name that it has.
    pub name: &'c str,
    /// Whether the client sent it.
    pub is_sent: bool,
}

impl Case<'_> {
    /// Whether the value is a secret by the `rule` for its name.
    pub fn satisfies(&self, rule: Rule) -> bool {
        let value = self.value;
        if self.candidate.is_doubtful && !self.is_beyond_doubt(rule.kind) {
            return false;
        }
        match rule.needs {
            Needs::AnyValue => !is_blank(value) && !self.only_speaks_of(rule.kind),
            Needs::OneTimeCode => is_one_time_code(value) || looks_random(value),
            Needs::Digits => value.len() >= SHORTEST_PIN && value.iter().all(u8::is_ascii_digit),
            Needs::RandomValue => self.has_scheme || looks_random(value) || is_hex_dump(value),
            // `code` and `key` mostly name an error, a country or a row.
            Needs::Context => {
                (rule.kind == Kind::OauthCode && self.is_oauth_code())
                    || self.is_random_parameter()
                    || (is_generated(value) && !self.is_also_id() && !is_base64_of_name(value))
            }
        }
    }

    /// Whether the value is no name or word of a script: it is a token, or a string that is mixed as a password is.
    fn is_beyond_doubt(&self, kind: Kind) -> bool {
        let value = self.value;
        let is_string = self.candidate.escapes == Some(Encoding::Json);
        let is_password = kind == Kind::Password
            && is_string
            && value.iter().any(|byte| b"!#%&@".contains(byte))
            && !value.iter().any(|byte| b"([{<".contains(byte))
            && !value.starts_with(b"#");
        looks_random(value) && (has_token_digits(value) || is_password)
    }

    /// Whether a member `id` nearby has the same value, as in CouchDB's `{"id": "x", "key": "x"}`.
    fn is_also_id(&self) -> bool {
        let value = String::from_utf8_lossy(self.value);
        let has_member = |gap| {
            self.text
                .has_nearby(&self.candidate.span, &format!("\"id\":{gap}\"{value}\""))
        };
        has_member("") || has_member(" ")
    }

    /// Whether the value is a label or a count, and no secret of that `kind`.
    fn only_speaks_of(&self, kind: Kind) -> bool {
        let is_chosen = matches!(kind, Kind::Password | Kind::ApiKey);
        // A person's name is made of words, as a label is, so `personal` tells the two apart itself.
        if kind == Kind::Named || kind.is_personal() || (self.is_sent && is_chosen) {
            return false;
        }
        self.is_count(kind) || is_label(self.name, self.value, kind)
    }

    /// Whether the value is a small number of JSON, as in `"pass": 12` and `"cost_per_token": 0.002`.
    fn is_count(&self, kind: Kind) -> bool {
        const SHORTEST_PASSWORD: usize = 4;
        const SHORTEST_TOKEN: usize = 6;

        let before = self.text.bytes[..self.candidate.span.start].trim_ascii_end();
        let is_number = before.ends_with(b"\":")
            && self
                .value
                .iter()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'.'));
        let shortest = if kind == Kind::Password {
            SHORTEST_PASSWORD
        } else {
            SHORTEST_TOKEN
        };
        is_number && (self.value.len() < shortest || self.value.contains(&b'.'))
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

/// Whether `value` only looks random because it is base64 of a path or of words, as etcd's keys are.
fn is_base64_of_name(value: &[u8]) -> bool {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"/_.-".contains(byte);
    let is_name = |bytes: Vec<u8>| {
        let mut segments = bytes.split(|&byte| byte == b'/');
        bytes.iter().all(is_in_name) && !segments.any(is_generated)
    };
    base64_simd::STANDARD
        .decode_to_vec(value)
        .is_ok_and(is_name)
}

/// Whether `value` is one of the [`BLANKS`], empty, or masked like `****`.
fn is_blank(value: &[u8]) -> bool {
    is_any_of(value, BLANKS) || value.iter().all(|byte| matches!(byte, b'*' | b' '))
}

/// Whether `value` is eight or more bytes in hexadecimal with spaces between, as Fiddler writes a TLS session id.
fn is_hex_dump(value: &[u8]) -> bool {
    const SHORTEST: usize = "00 11 22 33 44 55 66 77".len();

    let is_hex_byte = |pair: &[u8]| pair.len() == 2 && pair.iter().all(u8::is_ascii_hexdigit);
    value.len() >= SHORTEST && value.split(|&byte| byte == b' ').all(is_hex_byte)
}
