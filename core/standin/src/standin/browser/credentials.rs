//! Keeps recorded credentials out of what is served. Each has a made-up twin, which a client gets and may send back.
//!
//! A credential is a generated value that a recorded request sent as one, that an answer set as a cookie, or that a sign-in
//! issued. It is then replaced wherever it turns up, as a cookie's value may in a page.
//!
//! Invariant: a twin is drawn from a counter. Of the credential it has only the length, the alphabet and the punctuation.

use afterwire_analysis::secrets::{Kind, is_distinctive, is_secret_name, looks_random};
use afterwire_api::value::{Json, Map, Path};
use afterwire_base::prelude::*;
use afterwire_base::tree::MARKER;
use afterwire_capture::exchange::{Exchange, UrlParts};
use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::jwt;
use super::sign_in::{field_text, is_password_name, only_signs};
use super::substitution::{Substitutions, run_length, splice};
use crate::standin::matching::has_marker;
use crate::standin::recordings::Recording;
use crate::standin::request_line::Purpose;

/// A credential that does not look generated, such as `my-local-token`, counts from this length on.
const SHORTEST_CHOSEN: usize = 12;

/// A segment of a path that is this long and looks generated may be a token.
const SHORTEST_PATH_TOKEN: usize = 20;

/// How the names of members end that hold a credential in any answer, and not only in a sign-in's.
const ISSUED_NAMES: &[&str] = &[
    "accesstoken",
    "refreshtoken",
    "idtoken",
    "authtoken",
    "sessiontoken",
    "csrftoken",
    "xsrftoken",
    "clientsecret",
];

/// What `encodeURIComponent` escapes, near enough.
pub const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// The ways in which a URL, JSON or HTML may spell a value.
const SPELLINGS: &[fn(&str) -> String] = &[
    str::to_owned,
    |value| utf8_percent_encode(value, COMPONENT).to_string(),
    |value| {
        value
            .replace('+', "%2b")
            .replace('/', "%2f")
            .replace('=', "%3d")
    },
    |value| value.replace('+', "%2B").replace('=', "%3D"),
    |value| value.replace('/', "\\/"),
    |value| value.replace('=', "\\u003d"),
    |value| value.replace('+', "\\u002B"),
    |value| value.replace('+', "&#43;"),
    |value| value.replace('+', "&#x2B;"),
    |value| value.replace('/', "&#x2F;").replace('=', "&#x3D;"),
];

#[derive(Default)]
pub struct Credentials {
    to_twin: Substitutions,
    from_twin: Substitutions,
    /// The made-up signature of each recorded JWT.
    signatures: Map<Box<str>, Box<str>>,
    /// The other way round.
    tokens: Map<Box<str>, Box<str>>,
    /// Whether any request had an `Authorization` header.
    pub has_authorization: bool,
    drawn: u64,
}

// Learning them.
impl Credentials {
    /// From headers, parameters and fields that are named like a secret.
    pub fn learn_request(&mut self, recording: &Recording, exchange: &Exchange<'_>) {
        self.learn_tokens(exchange.url.as_deref().unwrap_or_default().as_bytes());
        self.learn_query(
            recording
                .line
                .query
                .iter()
                .map(|pair| (&*pair.name, &*pair.value)),
        );
        for field in exchange
            .request
            .iter()
            .flat_map(|request| request.headers.iter())
        {
            let name = field.name.unwrap_or_default();
            self.has_authorization |= name.eq_ignore_ascii_case("authorization");
            self.learn_named(&name, &field.value.unwrap_or_default());
        }
        // Elsewhere, a member such as `secret` is the user's data, and must be read back as it was written.
        let signs_in = recording.line.purpose(recording.status) == Purpose::Session;
        let Some(body) = recording.request_body.value() else {
            return;
        };
        for (name, member) in body.members() {
            if signs_in || afterwire_api::words::is_csrf_name(name) || is_issued_name(name) {
                let values = core::iter::once(member).chain(member.items());
                values
                    .filter_map(|value| value.as_str())
                    .for_each(|value| self.learn_named(name, value));
            }
        }
        for (path, member) in Path::leaves(body, 3) {
            if is_issued_name(path.last()) {
                self.learn(member.as_str().unwrap_or_default());
            }
        }
        if signs_in || only_signs(&recording.line) {
            self.learn_passwords(body);
        }
    }

    /// From a sign-in's body, at any depth. People choose them, so they need not look generated.
    fn learn_passwords(&mut self, body: &Json) {
        for (name, member) in body.members() {
            self.learn_passwords(member);
            let Some(password) = field_text(member).filter(|_| is_password_name(name)) else {
                continue;
            };
            // One that is also the user's name would take that name off every page.
            let mut others = body.members().filter(|(other, _)| !is_password_name(other));
            if !others.any(|(_, other)| field_text(other) == Some(password)) {
                self.learn_unless_word(password);
            }
        }
    }

    /// From the headers that are replayed, and from a body that is no script or other asset.
    pub fn learn_answer(
        &mut self,
        recording: &Recording,
        headers: &[(String, String)],
        body: &[u8],
    ) {
        for (name, value) in headers {
            self.learn_tokens(value.as_bytes());
            self.learn_named(name, value);
        }
        if let Some(location) = &recording.location {
            // OAuth's implicit flow has its token in the fragment.
            for part in location.split(['?', '#']).skip(1) {
                let pairs = Vec::from_iter(form_urlencoded::parse(part.as_bytes()));
                self.learn_query(pairs.iter().map(|(name, value)| (&**name, &**value)));
            }
        }
        if !recording.is_asset() {
            self.learn_message(
                body,
                recording.line.purpose(recording.status) == Purpose::Session,
            );
        }
    }

    /// From a body or a message. Where it `authenticates`, any member that is named like a secret counts.
    pub fn learn_message(&mut self, text: &[u8], authenticates: bool) {
        self.learn_tokens(text);
        let may_have_issued_name = ["oken\"", "ecret\""]
            .iter()
            .any(|end| memmem::find(text, end.as_bytes()).is_some());
        if !authenticates && !may_have_issued_name {
            return;
        }
        for (name, value) in text_members(text) {
            if is_issued_name(name) || (authenticates && is_secret_name(name)) {
                let value = value.replace("\\/", "/");
                self.learn(value.strip_prefix("Bearer ").unwrap_or(&value));
            }
        }
    }

    /// From an exchange whose cookies and authorization the gate has left in.
    pub fn learn_transport(&mut self, exchange: &Exchange<'_>) {
        let authority = exchange
            .url
            .as_deref()
            .and_then(UrlParts::parse)
            .map(|url| url.authority());
        if let Some((userinfo, _)) = authority.and_then(|authority| authority.rsplit_once('@')) {
            userinfo.split(':').for_each(|part| self.learn(part));
        }
        for message in [&exchange.request, &exchange.response]
            .into_iter()
            .flatten()
        {
            for cookie in message.cookies.iter() {
                self.learn_cookie(
                    &cookie.name.unwrap_or_default(),
                    &cookie.value.unwrap_or_default(),
                );
            }
            for field in message.headers.iter() {
                let value = field.value.unwrap_or_default();
                let cookies: Vec<&str> = match &*field.name.unwrap_or_default().to_ascii_lowercase()
                {
                    "cookie" => value.split(';').collect(),
                    "set-cookie" => value
                        .lines()
                        .filter_map(|line| line.split(';').next())
                        .collect(),
                    "authorization" | "proxy-authorization" => {
                        self.learn_authorization(&value);
                        continue;
                    }
                    _ => continue,
                };
                for (name, value) in cookies.iter().filter_map(|cookie| cookie.split_once('=')) {
                    self.learn_cookie(name.trim(), value.trim());
                }
            }
        }
    }

    fn learn_authorization(&mut self, header: &str) {
        let (scheme, token) = header.split_once(' ').unwrap_or(("", header));
        let token = token.trim();
        self.learn_unless_word(token);
        if scheme.eq_ignore_ascii_case("basic")
            && let Ok(decoded) = base64_simd::STANDARD.decode_to_vec(token)
            && let Some((user, password)) = String::from_utf8_lossy(&decoded).split_once(':')
        {
            // Some APIs take their key as the user, with no password.
            if password.is_empty() {
                self.learn(user);
            } else if password != user {
                self.learn_unless_word(password);
            }
        }
    }

    /// For what is a credential by its place, however it looks. But a page with a fault sends `Bearer undefined`.
    fn learn_unless_word(&mut self, value: &str) {
        if value.contains(|character: char| !character.is_alphabetic())
            && value.len() >= SHORTEST_CHOSEN
        {
            self.enter(value);
        } else {
            self.learn(value);
        }
    }

    fn learn_cookie(&mut self, name: &str, value: &str) {
        let value = percent_decode_str(value.trim_matches('"')).decode_utf8_lossy();
        let is_structured = value.contains(['{', '"', '@', ' ']);
        if is_structured {
            self.learn_message(value.as_bytes(), true);
        } else if is_secret_name(name) {
            self.learn_unless_word(&value);
        } else if is_distinctive(value.as_bytes(), Kind::Cookie) {
            self.enter(&value);
        }
        // Express signs a session as `s:id.signature`, and a page may show the id alone.
        if let Some((id, _)) = value
            .strip_prefix("s:")
            .and_then(|signed| signed.split_once('.'))
        {
            self.learn(id);
        }
    }

    fn learn_query<'q>(&mut self, pairs: impl Iterator<Item = (&'q str, &'q str)> + Clone) {
        let is_callback = pairs.clone().any(|(name, _)| name == "state");
        for (name, value) in pairs {
            if is_callback && name == "code" {
                self.learn(value);
            } else {
                self.learn_named(name, value);
            }
        }
    }

    fn learn_named(&mut self, name: &str, value: &str) {
        if is_secret_name(name) {
            self.learn(value);
        }
    }

    /// A word such as `disabled` would be replaced where it means something else, so only a generated value counts.
    fn learn(&mut self, value: &str) {
        if looks_random(value.as_bytes()) {
            self.enter(value);
        }
    }

    fn enter(&mut self, value: &str) {
        if has_marker(value) || self.to_twin.contains(value) || self.learn_tokens(value.as_bytes())
        {
            return;
        }
        let twin = self.draw_like(value);
        for spell in SPELLINGS {
            let (spelled, spelled_twin) = (spell(value), spell(&twin));
            self.to_twin.insert(&spelled, &spelled_twin);
            self.from_twin.insert(&spelled_twin, &spelled);
        }
    }

    /// Learns each JWT in `text`, and says whether it has any.
    fn learn_tokens(&mut self, text: &[u8]) -> bool {
        let tokens = jwt::find(text);
        for token in &tokens {
            if !self.signatures.contains_key(token.text) {
                let signature: Box<str> = self.draw_like(&"Xx".repeat(22)).into();
                self.tokens.insert(signature.clone(), token.text.into());
                self.signatures.insert(token.text.into(), signature);
                self.learn(token.signature);
            }
        }
        !tokens.is_empty()
    }

    /// `3f2a-77c1` may give `9b04-e5d2`.
    fn draw_like(&mut self, value: &str) -> String {
        let alphanumerics = || value.chars().filter(char::is_ascii_alphanumeric);
        let alphabet = if alphanumerics().all(|character| character.is_ascii_digit()) {
            "123456789"
        } else if alphanumerics().all(|character| character.is_ascii_hexdigit()) {
            "0123456789abcdef"
        } else {
            "0123456789abcdefghijklmnopqrstuvwxyz"
        };
        self.drawn += 1;
        let mut random = fastrand::Rng::with_seed(self.drawn);
        let redraw = |character: char| match character.is_alphanumeric() {
            true => char::from(alphabet.as_bytes()[usize::from(random.u8(..alphabet.len() as u8))]),
            false => character,
        };
        value.chars().map(redraw).collect()
    }
}

// Replacing them.
impl Credentials {
    /// Puts each credential's twin in its place. `adapt_claims` may change what a JWT says.
    pub fn disguise(&self, text: Vec<u8>, adapt_claims: &dyn Fn(Vec<u8>) -> Vec<u8>) -> Vec<u8> {
        let adapt = |claims| adapt_claims(self.to_twin.apply(claims));
        let text = replace_tokens(text, &self.signatures, |token| {
            Some(token.reissue(self.signatures.get(token.text)?, &adapt))
        });
        self.to_twin.apply(text)
    }

    /// Puts each credential back in the place of its twin.
    pub fn restore(&self, text: Vec<u8>) -> Vec<u8> {
        let text = replace_tokens(text, &self.tokens, |token| {
            Some(self.tokens.get(token.signature)?.to_string())
        });
        self.from_twin.apply(text)
    }

    /// Whether all of `value` is a credential with a twin.
    pub fn has_twin(&self, value: &str) -> bool {
        self.to_twin.contains(value) || self.signatures.contains_key(value)
    }
}

fn replace_tokens(
    text: Vec<u8>,
    known: &Map<Box<str>, Box<str>>,
    replacement: impl Fn(&jwt::Token<'_>) -> Option<String>,
) -> Vec<u8> {
    if known.is_empty() {
        return text;
    }
    let tokens = jwt::find(&text).into_iter();
    let edits =
        Vec::from_iter(tokens.filter_map(|token| Some((token.span.clone(), replacement(&token)?))));
    splice(text, &edits)
}

/// A recorded path with a marker for each segment that may be a token, as in a link that resets a password.
pub fn without_tokens(recorded: &str, requested: &str) -> String {
    let may_be_token = |segment: &str| {
        let is_file = segment
            .rsplit_once('.')
            .is_some_and(|(_, extension)| extension.len() <= 5);
        segment.len() >= SHORTEST_PATH_TOKEN
            && looks_random(segment.as_bytes())
            && !is_file
            && segment.contains(|character: char| character.is_ascii_digit())
    };
    let shown = |segment| {
        if may_be_token(segment) && !requested.contains(segment) {
            MARKER
        } else {
            segment
        }
    };
    Vec::from_iter(recorded.split('/').map(shown)).join("/")
}

fn is_issued_name(name: &str) -> bool {
    let name = name.replace(['_', '-'], "").to_ascii_lowercase();
    ISSUED_NAMES.iter().any(|ending| name.ends_with(ending))
}

/// Each `"name": "value"` in a text, which may be JSON, a stream of events, or a page with JSON in it.
fn text_members(text: &[u8]) -> impl Iterator<Item = (&str, &str)> {
    memmem::find_iter(text, "\":").filter_map(|name_end| {
        let name_start = memchr::memrchr(b'"', &text[..name_end])? + 1;
        let value = text[name_end + 2..]
            .trim_ascii_start()
            .strip_prefix(b"\"")?;
        let value = &value[..run_length(value, |byte| byte != b'"')];
        Some((
            str::from_utf8(&text[name_start..name_end]).ok()?,
            str::from_utf8(value).ok()?,
        ))
    })
}
