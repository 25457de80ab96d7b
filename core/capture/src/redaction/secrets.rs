//! Takes apart the value of an authorization or cookie header.
//!
//! The value goes in. Out come the spans of it that are secret, or a description that is safe to
//! show: `Bearer abc` has the secret `abc` and the scheme `Bearer`. Text that could be part of the
//! secret never goes into a description.

use core::ops::Range;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Credential};

use super::policy::Role;
use crate::layers::is_token;
use crate::positions::HeaderKind;

/// The authorization schemes that are safe to show. Any other first word may be half of the secret.
const SCHEMES: &[&str] = &[
    "Bearer",
    "Basic",
    "Digest",
    "Token",
    "Negotiate",
    "NTLM",
    "OAuth",
    "DPoP",
    "ApiKey",
    "JWT",
    "Signature",
    "AWS4-HMAC-SHA256",
    "SharedKey",
    "Hawk",
    "HOBA",
    "Mutual",
    "SCRAM-SHA-1",
    "SCRAM-SHA-256",
    "vapid",
];

/// A longer text before `=` is no name that anybody chose, in bytes.
pub(super) const LONGEST_NAME: usize = 256;

/// Where in a text a secret is, and what kind it is.
pub(super) struct Span<'t> {
    /// In bytes.
    pub range: Range<usize>,
    pub role: Role<'t>,
}

impl Span<'_> {
    /// The same span in a longer text, in which this one's text starts at `offset`.
    pub(super) fn shifted(self, offset: usize) -> Self {
        let range = offset + self.range.start..offset + self.range.end;
        Self { range, ..self }
    }
}

/// The byte range of `part` in `whole`, of which it must be a subslice.
pub(super) fn range_within(part: &str, whole: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// What is safe to say of a credential header's value: its scheme, or its cookies' names.
pub(super) fn describe<'a>(
    header: HeaderKind,
    value: &str,
    arena: &'a Arena,
) -> Option<Credential<&'a str>> {
    if header == HeaderKind::Authorization {
        return known_scheme(value).map(Credential::Scheme);
    }

    /// Room for a few names, so that the string seldom has to grow.
    const INITIAL_CAPACITY: usize = 32;
    let mut names = bumpalo::collections::String::with_capacity_in(INITIAL_CAPACITY, arena);
    for name in cookies(header, value).filter_map(|cookie| cookie.name) {
        if !names.is_empty() {
            names.push_str("; ");
        }
        names.push_str(name);
    }
    if names.is_empty() {
        return None;
    }
    Some(Credential::CookieNames(names.into_bump_str()))
}

/// The name of the cookie that `line` sets, if it is sure to be a name: `id` for `id=7; Path=/`,
/// and none for `dG9rZW4=`.
pub fn cookie_name(line: &str) -> Option<&str> {
    cookies(HeaderKind::SetCookie, line).next()?.name
}

/// The secrets in a credential header's value, in order. Empty ones are left out.
pub(super) fn find(header: HeaderKind, value: &str) -> Vec<Span<'_>> {
    let mut spans = Vec::new();
    let mut add_span = |secret: &str, role| {
        if !secret.is_empty() {
            let range = range_within(secret, value);
            spans.push(Span { range, role });
        }
    };

    if header == HeaderKind::Authorization {
        let scheme_length = known_scheme(value).map_or(0, str::len);
        let after_scheme = value.trim()[scheme_length..].trim_start();
        add_span(after_scheme, Role::Authorization);
    } else {
        let lines: Vec<&str> = match header {
            HeaderKind::SetCookie => value.lines().flat_map(split_joined_cookies).collect(),
            _ => vec![value],
        };
        for cookie in lines.into_iter().flat_map(|line| cookies(header, line)) {
            let name = cookie.name.unwrap_or_default();
            add_span(cookie.secret, Role::Cookie(name));
        }
    }
    spans
}

/// The first word of an authorization value, if it is one of [`SCHEMES`] and more follows.
fn known_scheme(value: &str) -> Option<&'static str> {
    let (scheme, rest) = split_scheme(value);
    scheme.filter(|_| !rest.is_empty())
}

/// The first word of an authorization value, if it is one of [`SCHEMES`], and the rest.
pub(super) fn split_scheme(value: &str) -> (Option<&'static str>, &str) {
    let value = value.trim();
    let (first_word, rest) = value.split_once(' ').unwrap_or((value, ""));
    let mut schemes = SCHEMES.iter().copied();
    match schemes.find(|scheme| scheme.eq_ignore_ascii_case(first_word)) {
        Some(scheme) => (Some(scheme), rest.trim_start()),
        None => (None, value),
    }
}

/// One cookie of a `Cookie` or `Set-Cookie` header.
pub(super) struct Cookie<'t> {
    /// `None` unless it is sure to be a name, and so safe to show.
    pub name: Option<&'t str>,
    pub secret: &'t str,
}

impl<'t> Cookie<'t> {
    /// Reads `session=` as a cookie without a value. What could be base64 with its padding, as
    /// `dG9rZW4=` or `YWJj1w=` could, is not one.
    pub fn parse_emptied(pair: &'t str) -> Option<Self> {
        const LONGEST_NAME: usize = 40;

        let name = pair.trim().strip_suffix('=')?;
        let is_name_character = |c: char| c.is_ascii_alphabetic() || "_-.".contains(c);
        let is_words =
            !name.contains(|c: char| c.is_ascii_uppercase()) || name.contains(['_', '.']);
        let is_name = name.len() <= LONGEST_NAME && name.chars().all(is_name_character) && is_words;
        is_name.then_some(Self {
            name: Some(name),
            secret: "",
        })
    }

    /// Reads `name=value`. Anything else is secret as a whole.
    pub fn parse(pair: &'t str) -> Self {
        let pair = pair.trim();
        match pair.split_once('=') {
            // In `dG9rZW4=` the sign is padding, and what comes before it is the secret.
            Some((name, secret)) if secret.bytes().any(|byte| byte != b'=') => Self {
                name: Some(name),
                secret,
            },
            _ => Self {
                name: None,
                secret: pair,
            },
        }
    }
}

/// The cookies in a header's value. Some producers join several values with newlines.
fn cookies(header: HeaderKind, value: &str) -> impl Iterator<Item = Cookie<'_>> {
    // In `Set-Cookie: id=7; Path=/`, all pairs after the first are attributes.
    let cookies_per_line = if header == HeaderKind::SetCookie {
        1
    } else {
        usize::MAX
    };
    value
        .lines()
        .flat_map(move |line| split_pairs(line).take(cookies_per_line))
        .map(Cookie::parse)
}

/// Splits a line at each semicolon that is not inside double quotes.
pub(super) fn split_pairs(line: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    line.split(move |character| {
        if character == '"' {
            is_quoted = !is_quoted;
        }
        character == ';' && !is_quoted
    })
}

/// Splits `a=1; Path=/, b=2`, into which some producers join several headers. Otherwise `b=2` would
/// be taken for a part of the path.
///
/// A comma joins if it is among attributes and a name and `=` follow, which is not so in a date.
pub(super) fn split_joined_cookies(line: &str) -> impl Iterator<Item = &str> {
    let starts_cookie = |text: &str| {
        let start = &text[..text.floor_char_boundary(LONGEST_NAME)];
        let name = start.split_once('=').map(|(name, _)| name.trim_start());
        name.is_some_and(is_token)
    };
    let mut rest = Some(line);
    core::iter::from_fn(move || {
        let text = rest.take()?;
        let attributes_start = text.find(';').unwrap_or(text.len());
        let mut commas = text.match_indices(',').map(|(offset, _)| offset);
        let joint =
            commas.find(|&comma| comma > attributes_start && starts_cookie(&text[comma + 1..]));
        rest = joint.map(|comma| &text[comma + 1..]);
        Some(&text[..joint.unwrap_or(text.len())])
    })
}
