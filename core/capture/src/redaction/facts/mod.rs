//! What can be said of a credential without giving it away.
//!
//! A raw exchange goes in, and [`CredentialFacts`] come out for each authorization header and each
//! cookie. Only the gate calls this, since only it sees the values.
//!
//! Invariant: the members of [`CredentialFacts`] are a closed list, and none holds a part of a value.

mod attributes;
mod token;

use alloc::collections::BTreeMap;
use core::cell::RefCell;
use core::hash::BuildHasher;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, MARKER};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::attributes::{CookieAttributes, LARGEST_COOKIE, SameSite};
pub use self::token::{BEARER_PREFIXES, TokenTimes, utc_time};
use super::Role;
use super::secrets::{self, Cookie, LONGEST_NAME};
use crate::exchange::{Exchange, Message, Side};
use crate::positions::HeaderKind;

/// How many distinct values a [`FirstUses`] remembers. That takes about 6 MB.
const REMEMBERED_VALUES: usize = 200_000;

/// The facts of one authorization header or one cookie.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CredentialFacts<'a> {
    /// Where it stands.
    pub carrier: Carrier,
    /// The scheme of an authorization, or the name of a cookie. Unknown if it could be a part of
    /// the value.
    pub name: Option<Cow<'a, str>>,
    /// The attributes of a cookie that is being set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attributes: Option<CookieAttributes>,
    /// The times of a JSON Web Token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<TokenTimes>,
    /// What stands there in place of a real value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blank: Option<Blank>,
    /// The ordinal of the first record that has the same value as a credential.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_record: Option<u64>,
}

/// The header that a credential is in.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Carrier {
    /// `Authorization`.
    Authorization,
    /// `Proxy-Authorization`.
    ProxyAuthorization,
    /// `Cookie`.
    Cookie,
    /// `Set-Cookie`.
    SetCookie,
}

/// What a program sends when it has no credential to send.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Blank {
    /// Nothing.
    Empty,
    /// The word `undefined`.
    Undefined,
    /// The word `null`.
    Null,
}

impl Blank {
    /// The kind of blank that `value` is, if it is one.
    pub fn from_value(value: &str) -> Option<Self> {
        match value.trim().trim_matches('"') {
            "" => Some(Self::Empty),
            "undefined" => Some(Self::Undefined),
            "null" => Some(Self::Null),
            _ => None,
        }
    }

    /// The end of "The value is …".
    pub fn words(self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::Undefined => "the word “undefined”",
            Self::Null => "the word “null”",
        }
    }
}

impl CredentialFacts<'_> {
    /// The message that has it.
    pub fn side(&self) -> Side {
        match self.carrier {
            Carrier::Authorization | Carrier::ProxyAuthorization | Carrier::Cookie => Side::Request,
            Carrier::SetCookie => Side::Response,
        }
    }

    /// What to call it, as in `cookie sid` or `Authorization Bearer`.
    pub fn label(&self) -> String {
        let carrier = match self.carrier {
            Carrier::Authorization => "Authorization",
            Carrier::ProxyAuthorization => "Proxy-Authorization",
            Carrier::Cookie | Carrier::SetCookie => "cookie",
        };
        match &self.name {
            Some(name) => format!("{carrier} {name}"),
            None => carrier.to_owned(),
        }
    }

    /// Each fact but the name, as in `Path=/`, `HttpOnly` and `JWT expires 2026-01-05T09:00:00Z`.
    pub fn details(&self) -> Vec<String> {
        let mut details = Vec::new();
        if let Some(blank) = self.blank {
            details.push(format!("the value is {}", blank.words()));
        }
        details.extend(self.attributes.iter().flat_map(CookieAttributes::words));
        details.extend(self.token.map(TokenTimes::words));
        details
    }
}

/// Remembers in which record each credential first stood. It keeps hashes, and shows none.
///
/// Records must pass the gate in their order for the first time, and may then come again in any.
#[derive(Default)]
pub struct FirstUses(RefCell<BTreeMap<u64, u64>>);

impl FirstUses {
    /// The first record that has `value`, which the record with that ordinal has. `None` for a new
    /// value once the memory is full.
    fn note(&self, value: &str, ordinal: u64) -> Option<u64> {
        let hash = foldhash::quality::FixedState::default().hash_one(value);
        let mut ordinals = self.0.borrow_mut();
        if ordinals.len() >= REMEMBERED_VALUES {
            return ordinals.get(&hash).copied();
        }
        Some(*ordinals.entry(hash).or_insert(ordinal))
    }
}

/// Collects the facts of one record.
pub(super) struct Collector<'c, 'a> {
    ordinal: u64,
    first_uses: Option<&'c FirstUses>,
    arena: &'a Arena,
    facts: Vec<CredentialFacts<'a>>,
}

impl<'c, 'a> Collector<'c, 'a> {
    pub fn new(ordinal: u64, first_uses: Option<&'c FirstUses>, arena: &'a Arena) -> Self {
        Self {
            ordinal,
            first_uses,
            arena,
            facts: Vec::new(),
        }
    }

    /// The facts of `raw`, which has not been redacted: first the request's, then the response's.
    pub fn collect(mut self, raw: &Exchange<'a>) -> Vec<CredentialFacts<'a>> {
        if let Some(request) = &raw.request {
            self.add_request(request);
        }
        if let Some(response) = &raw.response {
            self.add_response(response);
        }
        self.facts
    }

    fn add_request(&mut self, request: &Message<'a>) {
        let mut has_cookie_header = false;
        for (name, value) in request.headers.texts_of(is_credential_header) {
            let value = self.in_arena(value);
            if name.eq_ignore_ascii_case("authorization") {
                self.add_authorization(Carrier::Authorization, value);
            } else if name.eq_ignore_ascii_case("proxy-authorization") {
                self.add_authorization(Carrier::ProxyAuthorization, value);
            } else if name.eq_ignore_ascii_case("cookie") {
                has_cookie_header = true;
                for pair in value.lines().flat_map(secrets::split_pairs) {
                    self.add_cookie(Carrier::Cookie, pair, None);
                }
            }
        }
        if !has_cookie_header {
            self.add_listed_cookies(Carrier::Cookie, request);
        }
    }

    fn add_response(&mut self, response: &Message<'a>) {
        let count_before = self.facts.len();
        let is_set_cookie = |name: &str| name.eq_ignore_ascii_case("set-cookie");
        for (_, value) in response.headers.texts_of(is_set_cookie) {
            let lines = self.in_arena(value).lines();
            for line in lines.flat_map(secrets::split_joined_cookies) {
                let pair = secrets::split_pairs(line).next().unwrap_or_default();
                let attributes = CookieAttributes::parse(pair, &line[pair.len()..]);
                self.add_cookie(Carrier::SetCookie, pair, attributes);
            }
        }
        if self.facts.len() == count_before {
            self.add_listed_cookies(Carrier::SetCookie, response);
        }
    }

    /// Adds the cookies that a HAR lists apart, for one that lacks their headers. Producers fill in
    /// attributes there that the server never sent, so those are not taken.
    fn add_listed_cookies(&mut self, carrier: Carrier, message: &Message<'a>) {
        for (name, value) in message.cookies.texts_of(|_| true) {
            let pair = self.in_arena(format!("{name}={value}").into());
            self.add_cookie(carrier, pair, None);
        }
    }

    fn add_authorization(&mut self, carrier: Carrier, header_value: &'a str) {
        let (scheme, value) = secrets::split_scheme(header_value);
        // Some clients add the scheme to a value that has it already.
        let value = match secrets::split_scheme(value) {
            (repeated, rest) if repeated == scheme => rest,
            _ => value,
        };
        let mut facts = self.facts_of_value(carrier, scheme, value);
        if scheme == Some("Basic") {
            facts.blank = facts.blank.or_else(|| blank_basic_token(value));
        }
        self.facts.push(facts);
    }

    fn add_cookie(
        &mut self,
        carrier: Carrier,
        pair: &'a str,
        attributes: Option<CookieAttributes>,
    ) {
        if pair.trim().is_empty() {
            return;
        }
        let cookie = Cookie::parse_emptied(pair).unwrap_or_else(|| Cookie::parse(pair));
        let mut facts = self.facts_of_value(carrier, cookie.name.map(str::trim), cookie.secret);
        // `export` writes `id=REDACTED` for a cookie, whatever attributes it had.
        if cookie.secret != MARKER || attributes != Some(CookieAttributes::default()) {
            facts.attributes = attributes;
        }
        self.facts.push(facts);
    }

    fn facts_of_value(
        &self,
        carrier: Carrier,
        name: Option<&'a str>,
        value: &str,
    ) -> CredentialFacts<'a> {
        let value = value.trim();
        let blank = Blank::from_value(value);
        let is_real = blank.is_none() && value != MARKER;
        let first_uses = self.first_uses.filter(|_| is_real);
        CredentialFacts {
            carrier,
            name: name
                .filter(|name| name.len() <= LONGEST_NAME)
                .map(Cow::Borrowed),
            attributes: None,
            token: TokenTimes::from_value(value),
            blank,
            first_record: first_uses.and_then(|first_uses| first_uses.note(value, self.ordinal)),
        }
    }

    fn in_arena(&self, text: Cow<'a, str>) -> &'a str {
        match text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => self.arena.alloc_str(&text),
        }
    }
}

/// Whether what the gate takes for a credential only says that there is none, as the `undefined` of
/// `Bearer undefined`, a lone `Bearer`, and the `session=` that deletes a cookie do.
pub fn is_blank(credential: &str, role: Role<'_>) -> bool {
    match role {
        Role::Authorization => {
            let (_, value) = secrets::split_scheme(credential);
            let blank = Blank::from_value(value).or_else(|| blank_basic_token(value));
            blank.is_some()
        }
        Role::Cookie(name) => {
            let is_emptied = name.is_empty() && Cookie::parse_emptied(credential).is_some();
            is_emptied || Blank::from_value(credential).is_some()
        }
        Role::Userinfo | Role::Other => false,
    }
}

fn is_credential_header(name: &str) -> bool {
    HeaderKind::from_name(name).is_some_and(HeaderKind::is_credential)
}

/// The blank that a Basic token stands for, if both of its halves are one, as in `undefined:undefined`.
fn blank_basic_token(token: &str) -> Option<Blank> {
    let decoded = base64_simd::STANDARD.decode_to_vec(token).ok()?;
    let (user, password) = str::from_utf8(&decoded).ok()?.split_once(':')?;
    Some(Blank::from_value(user)?.max(Blank::from_value(password)?))
}
