//! Which names say that their value is a secret.

use core::net::Ipv4Addr;

use Needs::*;
use afterwire_api::words;
use afterwire_base::prelude::*;

use super::Kind::{self, *};

/// What else must hold, for a name that has innocent uses too.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Needs {
    Nothing,
    Digits,
    /// A value that looks generated.
    Random,
    /// To be the whole name, with a long random value or in a call of OAuth.
    Context,
}

type Rule = (Kind, Needs);

/// How a name ends, without separators. The first that fits counts, and one under five letters must be a word.
const ENDINGS: &[(&[&str], Option<Rule>)] = &[
    (
        &[
            "pagetoken",
            "nexttoken",
            "pagingtoken",
            "paginationtoken",
            "continuationtoken",
            "synctoken",
            "cursortoken",
        ],
        None,
    ),
    (
        &[
            "password",
            "passwd",
            "passphrase",
            "passcode",
            "pwd",
            "pass",
            "pw",
            "secretanswer",
        ],
        Some((Password, Nothing)),
    ),
    (
        &[
            "pin",
            "otp",
            "totp",
            "otpcode",
            "mfacode",
            "verificationcode",
            "cvv",
            "cvc",
        ],
        Some((Password, Digits)),
    ),
    (&["backupcode", "recoverycode"], Some((Password, Nothing))),
    (
        &[
            "authorizationcode",
            "authcode",
            "codeverifier",
            "devicecode",
            "oauthverifier",
        ],
        Some((OauthCode, Nothing)),
    ),
    (&["code", "ticket"], Some((OauthCode, Context))),
    (
        &["samlresponse", "samlrequest", "samlart", "wresult"],
        Some((SamlAssertion, Nothing)),
    ),
    (&["privatekey"], Some((PrivateKey, Nothing))),
    (
        &[
            "apikey",
            "secretkey",
            "accesskey",
            "appkey",
            "subscriptionkey",
            "functionskey",
            "licensekey",
        ],
        Some((ApiKey, Nothing)),
    ),
    (
        &[
            "authkey",
            "signingkey",
            "encryptionkey",
            "masterkey",
            "accountkey",
            "clientkey",
            "consumerkey",
        ],
        Some((ApiKey, Random)),
    ),
    (&["secret"], Some((ApiKey, Nothing))),
    (&["key"], Some((ApiKey, Context))),
    (&["token", "jwt", "csrf", "xsrf"], Some((Token, Nothing))),
    (
        &[
            "authorization",
            "auth",
            "bearer",
            "assertion",
            "credential",
            "credentials",
            "tokenhint",
        ],
        Some((Token, Random)),
    ),
    (
        &[
            "session",
            "sessionid",
            "sessionkey",
            "sessid",
            "sid",
            "cookie",
        ],
        Some((Session, Random)),
    ),
    (&["signature", "sig", "hmac"], Some((Signature, Random))),
];

/// Words after a name that leave it what it is, as in `password_confirmation`.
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

pub(super) struct Names {
    kept: Vec<String>,
    added: Vec<String>,
    /// The last two letters of all that can end a secret name. Most names are ruled out by these.
    tails: [u32; 26],
}

impl Names {
    pub fn new(kept: &[String], added: &[String]) -> Self {
        let [kept, added] =
            [kept, added].map(|names| names.iter().map(|name| joined(name)).collect::<Vec<_>>());
        let mut tails = [0; 26];
        let endings = ENDINGS
            .iter()
            .flat_map(|(endings, _)| *endings)
            .chain(QUALIFIERS);
        endings
            .filter_map(|ending| tail(ending))
            .for_each(|(row, bit)| tails[row] |= bit);
        Self { kept, added, tails }
    }

    pub fn is_kept(&self, name: &str) -> bool {
        !self.kept.is_empty() && self.kept.contains(&joined(name))
    }

    /// What a value of that name is. A plural counts only for a list.
    #[inline]
    pub fn kind(&self, name: &str, is_list: bool) -> Option<Rule> {
        if !self.added.is_empty() && self.added.contains(&joined(name)) {
            return Some((Named, Nothing));
        }
        let stem = name
            .strip_suffix('s')
            .filter(|stem| is_list && !stem.ends_with('s'))
            .unwrap_or(name);
        let (row, bit) = tail(stem)?;
        (self.tails[row] & bit != 0 && !self.is_kept(name)).then(|| by_ending(stem))?
    }
}

fn by_ending(name: &str) -> Option<Rule> {
    let snake = words::snake_case(name);
    let mut snake = snake.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    while let Some((rest, _)) = snake
        .rsplit_once('_')
        .filter(|(_, last)| QUALIFIERS.contains(last))
    {
        snake = rest;
    }
    let (joined, last) = (snake.replace('_', ""), snake.rsplit('_').next()?);
    let fits = |ending: &&str, needs| match needs {
        Some(Context) => joined == *ending,
        _ if ending.len() < 5 => last == *ending,
        _ => joined.ends_with(ending),
    };
    ENDINGS
        .iter()
        .find(|(endings, rule)| {
            endings
                .iter()
                .any(|ending| fits(ending, rule.map(|(_, needs)| needs)))
        })?
        .1
}

#[inline]
fn tail(name: &str) -> Option<(usize, u32)> {
    let mut letters = name
        .bytes()
        .rev()
        .filter(u8::is_ascii_alphabetic)
        .map(|letter| letter.to_ascii_lowercase() - b'a');
    let last = letters.next()?;
    Some((letters.next()?.into(), 1 << last))
}

fn joined(name: &str) -> String {
    name.chars()
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether a program seems to have made `value` up, rather than a person to have chosen it from a few.
pub(super) fn looks_random(value: &[u8]) -> bool {
    let longest = |is: fn(&u8) -> bool| {
        value
            .split(|byte| !is(byte))
            .map(<[u8]>::len)
            .max()
            .unwrap_or(0)
    };
    let count = |is: fn(&u8) -> bool| value.iter().filter(|byte| is(byte)).count();
    // A word has few capitals, even in camel case.
    let is_jumbled = || {
        value.len() >= 12
            && count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) * 4 >= value.len()
    };
    let is_base64 = || {
        value.len() >= 20
            && count(u8::is_ascii_uppercase) * 6 >= value.len()
            && !value.contains(&b'.')
    };
    let is_place_or_time = (value.starts_with(b"/") && !is_base64())
        || value.contains(&b' ')
        || memchr::memmem::find(value, b"://").is_some()
        || is_date(value);
    let is_mixed =
        value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
    value.len() >= 8
        && !is_place_or_time
        && (is_mixed
            || longest(u8::is_ascii_digit) >= 9
            || longest(u8::is_ascii_alphabetic) >= 16
            || is_jumbled())
}

fn is_date(value: &[u8]) -> bool {
    matches!(
        value,
        [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _]
            | [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', ..]
    )
}

/// Whether `value` is rare enough to be a secret wherever else it turns up.
pub(super) fn is_distinctive(value: &[u8], kind: Kind) -> bool {
    const COMMON: &str = "password changeme anonymous administrator localhost undefined required username \
                          postgres database internal redacted optional application/json text/plain text/html";
    let is_common = || {
        is_date(value)
            || COMMON
                .split(' ')
                .any(|common| value.eq_ignore_ascii_case(common.as_bytes()))
    };
    let is_epoch =
        matches!(value.len(), 10 | 13) && value[0] == b'1' && value.iter().all(u8::is_ascii_digit);
    let is_wordy =
        value.iter().all(u8::is_ascii_alphabetic) || value.iter().all(u8::is_ascii_digit);
    match kind {
        Declared => true,
        Password | Named | Userinfo => {
            (value.len() >= 8 || (value.len() >= 6 && !is_wordy)) && !is_common()
        }
        // One that is named like a session is entered as that too.
        Cookie => value.len() >= 12 && looks_random(value) && !is_host(value) && !is_epoch,
        Credential => looks_random(value) && !is_host(value),
        Email | CardNumber => value.len() >= 8,
        _ => (value.len() >= 16 || looks_random(value)) && !is_common(),
    }
}

/// Replacing one would cost every URL its host.
fn is_host(value: &[u8]) -> bool {
    let name = value.split(|&byte| byte == b':').next().unwrap_or_default();
    let ending = name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    value
        .iter()
        .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b':'))
        && ending.len() < value.len().min(10)
        && (ending.iter().all(u8::is_ascii_lowercase)
            || str::from_utf8(name).is_ok_and(|name| name.parse::<Ipv4Addr>().is_ok()))
}
