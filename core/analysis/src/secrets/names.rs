//! Tells from a name whether its value is a secret.
//!
//! The name of a header, a parameter or a member goes in. A [`Rule`] comes out, which says what kind of secret the
//! value would be and what it must look like. Values are never looked at here.

use afterwire_api::words;
use afterwire_base::prelude::*;

use super::Kind;

/// What a name says of its value.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub kind: Kind,
    pub needs: Needs,
}

/// What a value must be like to count as a secret, since many names have innocent uses too.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Needs {
    /// Any value but a blank such as `null`, or a label such as `Enter your password`.
    AnyValue,
    /// Only digits, as a PIN has.
    Digits,
    /// A value that looks generated.
    RandomValue,
    /// A long random value in a URL or a form, or OAuth's other parameters nearby.
    Context,
}

/// Names that end like a secret's, but only say where the next page starts.
const CURSOR_ENDINGS: &[&str] = &[
    "pagetoken",
    "nexttoken",
    "pagingtoken",
    "paginationtoken",
    "continuationtoken",
    "synctoken",
    "cursortoken",
];

/// How the name of a secret ends, in lower case and without separators. The first row that fits counts.
const SECRET_ENDINGS: &[(&str, Kind, Needs)] = &[
    ("password", Kind::Password, Needs::AnyValue),
    ("passwd", Kind::Password, Needs::AnyValue),
    ("passphrase", Kind::Password, Needs::AnyValue),
    ("passcode", Kind::Password, Needs::AnyValue),
    ("pwd", Kind::Password, Needs::AnyValue),
    ("pass", Kind::Password, Needs::AnyValue),
    ("pw", Kind::Password, Needs::AnyValue),
    ("secretanswer", Kind::Password, Needs::AnyValue),
    ("pin", Kind::Password, Needs::Digits),
    ("otp", Kind::Password, Needs::Digits),
    ("totp", Kind::Password, Needs::Digits),
    ("otpcode", Kind::Password, Needs::Digits),
    ("mfacode", Kind::Password, Needs::Digits),
    ("verificationcode", Kind::Password, Needs::Digits),
    ("cvv", Kind::Password, Needs::Digits),
    ("cvc", Kind::Password, Needs::Digits),
    ("backupcode", Kind::Password, Needs::AnyValue),
    ("recoverycode", Kind::Password, Needs::AnyValue),
    ("authorizationcode", Kind::OauthCode, Needs::AnyValue),
    ("authcode", Kind::OauthCode, Needs::AnyValue),
    ("codeverifier", Kind::OauthCode, Needs::AnyValue),
    ("devicecode", Kind::OauthCode, Needs::AnyValue),
    ("oauthverifier", Kind::OauthCode, Needs::AnyValue),
    ("code", Kind::OauthCode, Needs::Context),
    ("ticket", Kind::OauthCode, Needs::Context),
    ("samlresponse", Kind::SamlAssertion, Needs::AnyValue),
    ("samlrequest", Kind::SamlAssertion, Needs::AnyValue),
    ("samlart", Kind::SamlAssertion, Needs::AnyValue),
    ("wresult", Kind::SamlAssertion, Needs::AnyValue),
    ("privatekey", Kind::PrivateKey, Needs::AnyValue),
    ("apikey", Kind::ApiKey, Needs::AnyValue),
    ("secretkey", Kind::ApiKey, Needs::AnyValue),
    ("accesskey", Kind::ApiKey, Needs::AnyValue),
    ("appkey", Kind::ApiKey, Needs::AnyValue),
    ("subscriptionkey", Kind::ApiKey, Needs::AnyValue),
    ("functionskey", Kind::ApiKey, Needs::AnyValue),
    ("licensekey", Kind::ApiKey, Needs::AnyValue),
    ("authkey", Kind::ApiKey, Needs::RandomValue),
    ("signingkey", Kind::ApiKey, Needs::RandomValue),
    ("encryptionkey", Kind::ApiKey, Needs::RandomValue),
    ("masterkey", Kind::ApiKey, Needs::RandomValue),
    ("accountkey", Kind::ApiKey, Needs::RandomValue),
    ("clientkey", Kind::ApiKey, Needs::RandomValue),
    ("consumerkey", Kind::ApiKey, Needs::RandomValue),
    ("secret", Kind::ApiKey, Needs::AnyValue),
    ("key", Kind::ApiKey, Needs::Context),
    ("token", Kind::Token, Needs::AnyValue),
    ("jwt", Kind::Token, Needs::AnyValue),
    ("csrf", Kind::Token, Needs::AnyValue),
    ("xsrf", Kind::Token, Needs::AnyValue),
    ("authorization", Kind::Token, Needs::RandomValue),
    ("auth", Kind::Token, Needs::RandomValue),
    ("bearer", Kind::Token, Needs::RandomValue),
    ("assertion", Kind::Token, Needs::RandomValue),
    ("credential", Kind::Token, Needs::RandomValue),
    ("credentials", Kind::Token, Needs::RandomValue),
    ("tokenhint", Kind::Token, Needs::RandomValue),
    ("session", Kind::Session, Needs::RandomValue),
    ("sessionid", Kind::Session, Needs::RandomValue),
    ("sessionkey", Kind::Session, Needs::RandomValue),
    ("sessid", Kind::Session, Needs::RandomValue),
    ("sid", Kind::Session, Needs::RandomValue),
    ("cookie", Kind::Session, Needs::RandomValue),
    ("signature", Kind::Signature, Needs::RandomValue),
    ("sig", Kind::Signature, Needs::RandomValue),
    ("hmac", Kind::Signature, Needs::RandomValue),
];

/// An ending shorter than this must be a word of its own: `user_pin` is a secret's name, and `spin` is not.
const SHORTEST_SUFFIX: usize = 5;

/// Words that may follow a secret's name and leave it one, as in `password_confirmation`.
const QUALIFIERS: &[&str] = &[
    "confirmation",
    "confirm",
    "again",
    "repeat",
    "new",
    "old",
    "hash",
    "value",
];

/// The built-in names of secrets, with the user's additions and exceptions.
pub(super) struct Names {
    /// Names that the user says are no secret's, normalized.
    exempt: Vec<String>,
    /// Names that the user says are a secret's, normalized.
    added: Vec<String>,
    /// The last two letters of every secret ending and qualifier. They rule out most names without an allocation.
    last_letters: LetterPairs,
}

impl Names {
    /// The built-in names, less the `exempt` ones and plus the `added` ones.
    pub fn new(exempt: &[String], added: &[String]) -> Self {
        let mut last_letters = LetterPairs::default();
        for (ending, _, _) in SECRET_ENDINGS {
            last_letters.insert_end_of(ending);
        }
        for qualifier in QUALIFIERS {
            last_letters.insert_end_of(qualifier);
        }
        Self {
            exempt: normalize_all(exempt),
            added: normalize_all(added),
            last_letters,
        }
    }

    /// Whether the user has said that `name` is no reason to take a value for a secret.
    pub fn is_exempt(&self, name: &str) -> bool {
        !self.exempt.is_empty() && self.exempt.contains(&normalize(name))
    }

    /// The rule for a single value called `name`, if that is a secret's name.
    #[inline]
    pub fn rule_for(&self, name: &str) -> Option<Rule> {
        self.look_up(name, name)
    }

    /// The rule for the items of a list or an object called `name`, which may be a plural such as `tokens`.
    #[inline]
    pub fn rule_for_collection(&self, name: &str) -> Option<Rule> {
        let singular = match name.strip_suffix('s') {
            // `pass` is not a plural.
            Some(stem) if !stem.ends_with('s') => stem,
            _ => name,
        };
        self.look_up(name, singular)
    }

    /// Compares `name` with the user's names, and its `singular` with the built-in endings.
    #[inline]
    fn look_up(&self, name: &str, singular: &str) -> Option<Rule> {
        if !self.added.is_empty() && self.added.contains(&normalize(name)) {
            return Some(Rule {
                kind: Kind::Named,
                needs: Needs::AnyValue,
            });
        }
        if !self.last_letters.contains_end_of(singular) || self.is_exempt(name) {
            return None;
        }
        rule_by_ending(singular)
    }
}

/// Whether `name` is a built-in name of a secret. `code` and `key`, which depend on their context, do not count.
pub fn is_secret_name(name: &str) -> bool {
    let rule = Names::new(&[], &[]).rule_for(name);
    rule.is_some_and(|rule| rule.needs != Needs::Context)
}

/// The rule of the first of the [`SECRET_ENDINGS`] that `name` has.
fn rule_by_ending(name: &str) -> Option<Rule> {
    let snake_case = words::snake_case(name);
    let stem = without_qualifiers(&snake_case);
    let joined_words = stem.replace('_', "");
    let last_word = stem.rsplit('_').next()?;

    if CURSOR_ENDINGS
        .iter()
        .any(|ending| joined_words.ends_with(ending))
    {
        return None;
    }
    for &(ending, kind, needs) in SECRET_ENDINGS {
        let fits = if needs == Needs::Context {
            // `code` may be a secret, but `country_code` never is.
            joined_words == ending
        } else if ending.len() < SHORTEST_SUFFIX {
            last_word == ending
        } else {
            joined_words.ends_with(ending)
        };
        if fits {
            return Some(Rule { kind, needs });
        }
    }
    None
}

/// Takes a final number and then the [`QUALIFIERS`] off a name: `password_confirm_2` becomes `password`.
fn without_qualifiers(snake_case: &str) -> &str {
    let mut stem = snake_case.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    while let Some((rest, last_word)) = stem.rsplit_once('_')
        && QUALIFIERS.contains(&last_word)
    {
        stem = rest;
    }
    stem
}

/// `name` in lower case and without separators: `X-Api-Key` becomes `xapikey`.
fn normalize(name: &str) -> String {
    name.chars()
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

fn normalize_all(names: &[String]) -> Vec<String> {
    names.iter().map(|name| normalize(name)).collect()
}

/// A set of pairs of letters: a row for each first letter, and in it a bit for each second letter.
#[derive(Default)]
struct LetterPairs([u32; 26]);

impl LetterPairs {
    /// Adds the last two letters of `name`.
    fn insert_end_of(&mut self, name: &str) {
        if let Some((row, bit)) = Self::locate_end_of(name) {
            self.0[row] |= bit;
        }
    }

    /// Whether the set has the last two letters of `name`.
    #[inline]
    fn contains_end_of(&self, name: &str) -> bool {
        Self::locate_end_of(name).is_some_and(|(row, bit)| self.0[row] & bit != 0)
    }

    /// The row and the bit for the last two letters of `name`, whatever their case. Other characters are skipped.
    #[inline]
    fn locate_end_of(name: &str) -> Option<(usize, u32)> {
        let mut letters_from_end = name
            .bytes()
            .rev()
            .filter(u8::is_ascii_alphabetic)
            .map(|letter| letter.to_ascii_lowercase() - b'a');
        let last = letters_from_end.next()?;
        let second_last = letters_from_end.next()?;
        Some((usize::from(second_last), 1 << last))
    }
}
