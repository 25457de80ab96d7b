//! Tells whether a call starts a session, and which of its fields are secret though their names do not say so.
//!
//! Nothing is remembered here from one call to the next.

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side;

use super::fields::Field;
use crate::search::encodings::Hit;
use crate::search::key_before;
use crate::secrets::detector::Occurrence;
use crate::secrets::names::{Names, Needs, built_in_rule};
use crate::secrets::placeholders::is_already_redacted;
use crate::secrets::runs::run_end;
use crate::secrets::values::{is_any_of, is_date, is_generated, is_one_time_code, is_uuid};
use crate::secrets::{Kind, words};

/// Words of a path that say that its call signs in. Two words count as one, as in `sign_in`.
const SIGN_IN_WORDS: &[&str] = &[
    "login",
    "logon",
    "signin",
    "signon",
    "authenticate",
    "authentication",
    "authn",
    "securitycheck",
    "2fa",
    "mfa",
    "otp",
    "totp",
    "twofactor",
    "anmelden",
    "anmeldung",
    "connexion",
    "entrar",
    "acceso",
    "accedi",
    "inloggen",
    "iniciarsesion",
];

/// Words of a path that say so only if a credential comes back. `/sessions` may be those of a conference.
const SESSION_WORDS: &[&str] = &[
    "auth",
    "session",
    "sessions",
    "token",
    "verify",
    "challenge",
    "unlock",
    "sso",
];

/// The last words of the names under which a person says who they are.
const USER_WORDS: &[&str] = &[
    "user",
    "username",
    "usr",
    "uname",
    "u",
    "uid",
    "userid",
    "name",
    "login",
    "loginfmt",
    "log",
    "email",
    "mail",
    "account",
    "identifier",
    "identity",
    "principal",
    "handle",
    "nick",
    "nickname",
    "phone",
    "mobile",
    "who",
    "member",
    "benutzer",
    "benutzername",
    "usuario",
    "utilisateur",
    "identifiant",
    "utente",
    "gebruiker",
    "gebruikersnaam",
];

/// The last words of the names of ids, and of what else a sign-in has that is no secret.
const ORDINARY_WORDS: &[&str] = &[
    "action",
    "agent",
    "app",
    "at",
    "audience",
    "avatar",
    "browser",
    "btn",
    "build",
    "button",
    "callback",
    "challenge",
    "channel",
    "client",
    "cmd",
    "command",
    "comment",
    "commit",
    "company",
    "connection",
    "continue",
    "country",
    "cursor",
    "database",
    "date",
    "db",
    "description",
    "destination",
    "device",
    "domain",
    "etag",
    "event",
    "expires",
    "fingerprint",
    "flow",
    "format",
    "goto",
    "grant",
    "guid",
    "host",
    "id",
    "ids",
    "in",
    "intent",
    "jsonrpc",
    "kind",
    "label",
    "lang",
    "language",
    "locale",
    "me",
    "message",
    "method",
    "mode",
    "model",
    "next",
    "nonce",
    "note",
    "op",
    "operation",
    "org",
    "organization",
    "origin",
    "os",
    "page",
    "path",
    "platform",
    "prompt",
    "provider",
    "query",
    "realm",
    "reason",
    "redirect",
    "referer",
    "referrer",
    "region",
    "remember",
    "rememberme",
    "release",
    "resource",
    "return",
    "role",
    "scope",
    "scopes",
    "screen",
    "service",
    "site",
    "source",
    "state",
    "status",
    "step",
    "strategy",
    "sub",
    "submit",
    "target",
    "tenant",
    "theme",
    "time",
    "timestamp",
    "timezone",
    "title",
    "to",
    "ttl",
    "type",
    "tz",
    "uri",
    "url",
    "utf8",
    "uuid",
    "version",
    "workspace",
    "zone",
];

/// Values that only choose among a few things.
const CHOICES: &[&str] = &[
    "true",
    "false",
    "null",
    "none",
    "undefined",
    "login",
    "submit",
];

const SHORTEST_PASSWORD: usize = 4;

/// Of more unexplained fields than this, most must be something other than a password.
const MOST_UNEXPLAINED_FIELDS: usize = 4;

/// How sure it is that a call signs in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Certainty {
    /// Its path says so.
    Stated,
    /// It only got a session, as a first item in a basket does too.
    Inferred,
}

/// What the headers and the answer of a call show of a session.
#[derive(Default)]
pub(super) struct Signs {
    /// `Cookie` headers and the names of cookies, with semicolons between.
    sent_cookies: Vec<u8>,
    set_cookie_names: Vec<String>,
    has_authorization: bool,
    is_given_token: bool,
}

impl Signs {
    /// Notes `cookies`, which are a header's value or only names.
    pub fn note_cookies(&mut self, side: Side, cookies: &[u8]) {
        if side == Side::Request {
            self.sent_cookies.extend_from_slice(cookies);
            self.sent_cookies.push(b';');
            return;
        }
        for line in cookies.split(|&byte| byte == b'\n') {
            let name = String::from_utf8_lossy(cookie_name(line));
            self.set_cookie_names.push(name.to_ascii_lowercase());
        }
    }

    pub fn note_request_header(&mut self, name: &str) {
        self.has_authorization |= name.eq_ignore_ascii_case("authorization");
    }

    /// Notes the secrets that the rules have found in the answer.
    pub fn note_answer(&mut self, hits: &[Hit<Occurrence>]) {
        for hit in hits {
            hit.for_each_match(&mut |secret, _| {
                let name = secret.name.as_deref().unwrap_or_default();
                let is_token = matches!(secret.kind, Kind::Token | Kind::Jwt | Kind::Session);
                self.is_given_token |= is_token && !name.to_ascii_lowercase().contains("srf");
            });
        }
    }

    /// How sure it is that the call, which posted to `path`, signs in. `None` if nothing suggests it.
    pub fn certainty(&self, path: &str, names: &Names) -> Option<Certainty> {
        // In `/login/devices/7/rename`, the call is about the end of the path.
        let last_segments = path.trim_end_matches('/').rsplit('/').take(2);
        let path_words = Vec::from_iter(last_segments.flat_map(words::split));
        let path_has = |list: &[&str]| {
            let pairs = path_words.windows(2).map(<[String]>::concat);
            let mut words = path_words.iter().cloned().chain(pairs);
            words.any(|word| list.contains(&word.as_str()))
        };
        if path_has(SIGN_IN_WORDS) {
            return Some(Certainty::Stated);
        }
        if self.has_authorization {
            return None;
        }

        let is_session = |name: &&String| is_session_cookie(name, names);
        let sessions = Vec::from_iter(self.set_cookie_names.iter().filter(is_session));
        if path_has(SESSION_WORDS) && (self.is_given_token || !sessions.is_empty()) {
            return Some(Certainty::Stated);
        }
        // Some frameworks renew their cookie with every answer.
        let is_given_cookie = sessions.iter().any(|name| !self.has_sent(name));
        (self.is_given_token || is_given_cookie).then_some(Certainty::Inferred)
    }

    fn has_sent(&self, name: &str) -> bool {
        let mut cookies = self.sent_cookies.split(|&byte| byte == b';');
        cookies.any(|cookie| cookie_name(cookie).eq_ignore_ascii_case(name.as_bytes()))
    }
}

fn cookie_name(cookie: &[u8]) -> &[u8] {
    cookie[..run_end(cookie, 0, |byte| !b"=;".contains(&byte))].trim_ascii()
}

/// Whether a cookie's `name`, in lower case, is a session's.
fn is_session_cookie(name: &str, names: &Names) -> bool {
    const PARTS: &[&str] = &["sess", "auth", "login", "logged", "identity"];

    let is_secret = names.rule_for(name).is_some() || PARTS.iter().any(|part| name.contains(part));
    is_secret && !name.contains("srf")
}

/// The secrets among the `posted` fields of a sign-in. `has_password` says that one is known to be its password.
///
/// Beside a password, only long random values and one-time codes count. Without one, so does each field that is not
/// the user's name or a setting.
pub(super) fn posted_secrets(
    posted: &[Field],
    certainty: Certainty,
    mut has_password: bool,
) -> Vec<(&Field, Kind)> {
    let mut secrets = Vec::new();
    let mut unexplained = Vec::new();
    let mut has_user = false;
    for field in posted {
        let value = &field.value[..];
        let rule = built_in_rule(&field.name).filter(|rule| rule.needs != Needs::Context);
        if let Some(rule) = rule {
            has_password |= rule.kind == Kind::Password;
            // Only the form, read as one, tells a plus from a space.
            if rule.kind == Kind::Password && value.contains(&b'+') && value.contains(&b' ') {
                secrets.push((field, Kind::Password));
            }
        } else if ends_in(&field.name, USER_WORDS) || is_email_address(value) {
            has_user = true;
        } else if ends_in(&field.name, ORDINARY_WORDS) {
            continue;
        } else if is_already_redacted(value) {
            has_password = true;
        } else if is_generated(value) {
            secrets.push((field, Kind::Token));
        } else if certainty == Certainty::Stated && is_code_field(field) {
            secrets.push((field, Kind::Password));
        } else if !field.name.is_empty() || is_like_password(value) {
            unexplained.extend(may_be_typed(value).then_some(field));
        }
    }
    let is_crowded = unexplained.len() > MOST_UNEXPLAINED_FIELDS;
    if has_password || (is_crowded && certainty == Certainty::Inferred) {
        return secrets;
    }
    if is_crowded {
        unexplained.retain(|field| is_like_password(&field.value));
    }

    // Forms ask who you are before they ask for the password.
    let starts_with_user = unexplained.len() > 1 && !is_like_password(&unexplained[0].value);
    if !has_user && starts_with_user {
        unexplained.remove(0);
    }
    let is_sure = certainty == Certainty::Stated || (has_user && unexplained.len() == 1);
    for field in unexplained {
        let is_long_enough = field.value.len() >= SHORTEST_PASSWORD;
        if is_long_enough && (is_sure || is_like_password(&field.value)) {
            secrets.push((field, Kind::Password));
        }
    }
    secrets
}

/// Whether the `fields` of a WebSocket message say that it signs in, as `{"type": "auth", …}` does.
pub(super) fn is_sign_in_message(fields: &[Field]) -> bool {
    const VERB_NAMES: &[&str] = &[
        "", "action", "cmd", "command", "event", "method", "op", "type",
    ];

    fields.iter().any(|field| {
        is_any_of(field.name.as_bytes(), VERB_NAMES)
            && (is_any_of(&field.value, SIGN_IN_WORDS) || is_any_of(&field.value, &["auth"]))
    })
}

/// Whether a member of a sign-in's answer is long and random, and not named as an id is.
pub(super) fn is_unnamed_token(field: &Field) -> bool {
    is_generated(&field.value)
        && !field.name.is_empty()
        && !ends_in(&field.name, USER_WORDS)
        && !ends_in(&field.name, ORDINARY_WORDS)
        && !ends_in(&field.name, &["hash", "key", "token"])
}

/// The variables that a GraphQL document gives to a secret's argument: `p`, for `login(password: $p)`.
pub(super) fn secret_variables(body: &[u8], names: &Names) -> Vec<(String, Kind)> {
    const MOST_VARIABLES: usize = 16;

    let variable_at = |dollar: usize| {
        let before = body[..dollar].trim_ascii_end().strip_suffix(b":")?;
        // In JSON, the line break before an argument is `\n`, whose `n` is no part of the name.
        let key = key_before(body, before.len())?;
        let follows_escape = body[..key.start].ends_with(b"\\");
        let rule = names.rule_for(key.name.get(usize::from(follows_escape)..)?)?;
        let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        let name = &body[dollar + 1..run_end(body, dollar + 1, is_name_byte)];
        let is_telling = matches!(rule.needs, Needs::AnyValue | Needs::OneTimeCode);
        (is_telling && !name.is_empty()).then(|| (String::from_utf8_lossy(name).into(), rule.kind))
    };
    let variables = memchr::memchr_iter(b'$', body).filter_map(variable_at);
    variables.take(MOST_VARIABLES).collect()
}

/// Whether the last word of `name`, without a number, is in `list`.
fn ends_in(name: &str, list: &[&str]) -> bool {
    let words = words::split(name);
    let last_word = words.iter().rfind(|word| !words::is_number(word));
    last_word.is_some_and(|word| list.contains(&word.as_str()))
}

fn is_code_field(field: &Field) -> bool {
    const PLACES: &[&str] = &["country", "zip", "postal", "area", "dial", "phone"];

    let words = words::split(&field.name);
    ends_in(&field.name, &["code", "codigo", "codice", "kod", "kode"])
        && !words.iter().any(|word| PLACES.contains(&word.as_str()))
        && is_one_time_code(&field.value)
}

/// Whether `value` is like `ann@example.org`. The password `p@ss.w0rd!` is not.
fn is_email_address(value: &[u8]) -> bool {
    let Some(at_sign) = memchr::memrchr(b'@', value) else {
        return false;
    };
    let domain = &value[at_sign + 1..];
    let Some(dot) = memchr::memrchr(b'.', domain) else {
        return false;
    };
    domain.len() > dot + 2 && domain[dot + 1..].iter().all(u8::is_ascii_alphabetic)
}

/// Whether a person may have typed `value`, as they do not an address, a date, an id or a document.
fn may_be_typed(value: &[u8]) -> bool {
    const SHORTEST: usize = 2;
    const LONGEST: usize = 128;

    let is_address = value.starts_with(b"/") || value.starts_with(b"http");
    let is_document = value.starts_with(b"{\"") || value.contains(&b'\n');
    (SHORTEST..=LONGEST).contains(&value.len())
        && !(is_address || is_document || is_date(value) || is_uuid(value))
        && !is_any_of(value, CHOICES)
}

/// Whether `value` mixes characters as a password does. `hunter22` and `Tr0ub-4dor` do, and `blue-shirt-2` does not.
fn is_like_password(value: &[u8]) -> bool {
    const SHORTEST: usize = 6;
    const SYMBOLS: &[u8] = b"!#$%&*+=?@^~";

    let has = |is_in_class: fn(&u8) -> bool| value.iter().any(is_in_class);
    let has_both_cases = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    let is_one_word = value.iter().all(u8::is_ascii_alphanumeric) && has(u8::is_ascii_lowercase);
    let is_mixed = has(|byte| SYMBOLS.contains(byte))
        || (has(u8::is_ascii_digit) && (has_both_cases || is_one_word));
    value.len() >= SHORTEST && has(u8::is_ascii_alphabetic) && !value.contains(&b' ') && is_mixed
}
