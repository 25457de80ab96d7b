//! Takes a credential header's value apart: which stretches are secret, and what may be said of it.

use core::ops::Range;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Credential};

use super::Role;
use crate::positions::Header;

pub(super) type Spans<'t> = Vec<(Range<usize>, Role<'t>)>;

/// Any other first word may be half of the secret.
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

/// What kind of credential `value` is.
pub(super) fn describe<'a>(
    header: Header,
    value: &str,
    arena: &'a Arena,
) -> Option<Credential<&'a str>> {
    if header == Header::Authorization {
        return scheme(value).map(Credential::Scheme);
    }
    let mut names = bumpalo::collections::String::with_capacity_in(32, arena);
    for name in cookies(header, value).filter_map(|(name, _)| name) {
        names.push_str(if names.is_empty() { "" } else { "; " });
        names.push_str(name);
    }
    (!names.is_empty()).then(|| Credential::CookieNames(names.into_bump_str()))
}

/// The stretches of `value` that are secret, in order.
pub(super) fn spans(header: Header, value: &str) -> Spans<'_> {
    let secrets = match header {
        Header::Authorization => {
            vec![(
                value.trim()[scheme(value).map_or(0, str::len)..].trim_start(),
                Role::Authorization,
            )]
        }
        _ => cookies(header, value)
            .map(|(name, secret)| (secret, Role::Cookie(name.unwrap_or_default())))
            .collect(),
    };
    let secrets = secrets.into_iter().filter(|(secret, _)| !secret.is_empty());
    secrets
        .map(|(secret, role)| (span_of(secret, value), role))
        .collect()
}

/// Where `part` lies in the text that it was cut from.
pub(super) fn span_of(part: &str, whole: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

fn scheme(value: &str) -> Option<&'static str> {
    let (word, _) = value.trim().split_once(' ')?;
    SCHEMES
        .iter()
        .copied()
        .find(|scheme| scheme.eq_ignore_ascii_case(word))
}

/// Each cookie's name, where it is sure to be one, and its secret.
fn cookies(header: Header, value: &str) -> impl Iterator<Item = (Option<&str>, &str)> {
    // Some producers join several Set-Cookie values with newlines. All but the first pair of each are attributes.
    let pairs_a_line = if header == Header::SetCookie {
        1
    } else {
        usize::MAX
    };
    let pairs = value.lines().flat_map(move |line| {
        let mut quoted = false;
        let ends_pair = move |character| {
            quoted ^= character == '"';
            character == ';' && !quoted
        };
        line.split(ends_pair).take(pairs_a_line)
    });
    pairs.map(str::trim).map(|pair| match pair.split_once('=') {
        // A nameless cookie in base64 ends in `=` as well.
        Some((name, secret)) if secret.bytes().any(|byte| byte != b'=') => (Some(name), secret),
        _ => (None, pair),
    })
}
