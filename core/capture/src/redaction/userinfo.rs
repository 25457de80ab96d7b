//! Finds the userinfo in URLs: the `user:password@` of `https://user:password@host/`.
//!
//! A header's value goes in, and the spans to cut out of it come out. The value is never
//! normalised, so that the rest of it can keep its recorded spelling.

use afterwire_base::prelude::*;

use super::policy::Role;
use super::secrets::{Span, range_within};
use crate::positions::HeaderKind;

/// Browsers read these with any number of slashes, and with backslashes for slashes.
const SPECIAL_SCHEMES: &[&str] = &["http", "https", "ws", "wss", "ftp"];

/// These are followed by another URL, as in `blob:https://host/id`.
const WRAPPING_SCHEMES: &[&str] = &["blob", "filesystem", "view-source"];

/// Browsers drop these from a URL, and some producers join several URLs with them.
const TABS_AND_NEWLINES: [char; 3] = ['\t', '\n', '\r'];

/// There seems to be userinfo, but parsers would differ on where, so no cut is safe. An example is
/// `https:user:password@host`. The whole value has to go.
#[derive(Debug, PartialEq)]
pub(super) struct Ambiguous;

/// What a backslash means in an authority.
#[derive(Clone, Copy, PartialEq)]
enum Backslash {
    /// It starts the path, as it does under the special schemes.
    StartsPath,
    /// It is a character like any other, as in `DOMAIN\user:password@proxy`.
    Literal,
}

/// Where a header's value has userinfo, in order. Each span includes its `@`.
pub(super) fn find(header: HeaderKind, value: &str) -> Result<Vec<Span<'static>>, Ambiguous> {
    let mut spans = Vec::new();
    if memchr::memchr(b'@', value.as_bytes()).is_none() {
        return Ok(spans);
    }
    let mut add_span = |userinfo: Option<&str>| {
        if let Some(userinfo) = userinfo {
            spans.push(Span {
                range: range_within(userinfo, value),
                role: Role::Userinfo,
            });
        }
    };

    match header {
        HeaderKind::Authority => add_span(in_authority(value, Backslash::Literal)?),
        // A request's target is a path, or an authority if it has no slash, or else a URL.
        HeaderKind::Target if value.starts_with('/') => {}
        HeaderKind::Target if !value.contains(['/', '\\']) => {
            add_span(in_authority(value, Backslash::Literal)?);
        }
        HeaderKind::Links => {
            for url in linked_urls(value) {
                add_span(in_url(url)?);
            }
        }
        HeaderKind::Target
        | HeaderKind::Url
        | HeaderKind::Authorization
        | HeaderKind::Cookie
        | HeaderKind::SetCookie => add_span(in_url(value)?),
    }
    Ok(spans)
}

/// The URLs in `<url>; rel=next, <url>` or in `5; url=url`, each from its `//` on.
fn linked_urls(value: &str) -> impl Iterator<Item = &str> {
    value.split(['<', '>', ' ']).filter_map(|word| {
        let slashes = word.find("//")?;
        Some(&word[slashes..])
    })
}

/// The userinfo of an absolute or relative URL, with its `@`.
fn in_url(url: &str) -> Result<Option<&str>, Ambiguous> {
    if url.contains(TABS_AND_NEWLINES) {
        // This is one URL or several. It passes only if neither reading has userinfo.
        let has_no_userinfo = |url: &str| in_url(url) == Ok(None);
        let as_one_url = url.replace(TABS_AND_NEWLINES, "");
        let is_clean =
            url.split(TABS_AND_NEWLINES).all(has_no_userinfo) && has_no_userinfo(&as_one_url);
        return if is_clean { Ok(None) } else { Err(Ambiguous) };
    }

    let (scheme, after_scheme) = split_innermost_scheme(url);
    // A relative URL is resolved against an HTTP one, so it follows the same rules.
    let is_relative = scheme.is_empty();
    let is_special = is_relative || is_one_of(scheme, SPECIAL_SCHEMES);
    let authority = after_scheme.trim_start_matches(['/', '\\']);
    let slashes = &after_scheme[..after_scheme.len() - authority.len()];

    if slashes == "//" {
        let backslash = if is_special {
            Backslash::StartsPath
        } else {
            Backslash::Literal
        };
        return in_authority(authority, backslash);
    }
    if !is_special {
        // In a tunnel's target, `user:password@host:443`, what looks like a scheme is the user.
        let is_tunnel_target =
            slashes.is_empty() && !after_scheme.contains('/') && ends_in_port(after_scheme);
        return if is_tunnel_target {
            in_authority(url, Backslash::Literal)
        } else {
            // As in `mailto:me@host`, there is no authority.
            Ok(None)
        };
    }
    if is_relative && slashes.len() < 2 {
        // A path, such as `/users/me@host`.
        return Ok(None);
    }
    // The slashes are odd, as in `https:\\host`. Browsers see an authority here; others may not.
    match in_authority(authority, Backslash::StartsPath)? {
        Some(_) => Err(Ambiguous),
        None => Ok(None),
    }
}

/// The userinfo of a text that starts with an authority, with its `@`.
fn in_authority(text: &str, backslash: Backslash) -> Result<Option<&str>, Ambiguous> {
    let ends_authority = |character| match character {
        '/' | '?' | '#' => true,
        '\\' => backslash == Backslash::StartsPath,
        _ => false,
    };
    let authority_end = text.find(ends_authority).unwrap_or(text.len());
    let (authority, after_authority) = text.split_at(authority_end);
    let host_start = authority.rfind('@').map_or(0, |at_sign| at_sign + 1);
    let (userinfo, host) = authority.split_at(host_start);

    // `user:pa/ss@host` seems to have the port `pa`, but its author meant a password.
    let port = host.rsplit_once(':').map_or("", |(_, port)| port);
    let is_end_of_ipv6_address = port.ends_with(']');
    let is_numeric = port.bytes().all(|byte| byte.is_ascii_digit());
    if !is_end_of_ipv6_address && !is_numeric && after_authority.contains('@') {
        return Err(Ambiguous);
    }

    // A lone `@` has nothing to hide.
    Ok((userinfo.len() > 1).then_some(userinfo))
}

/// Splits a URL after the first scheme that wraps no other: `blob:https://a` gives `https` and
/// `//a`. Leading spaces and control characters are skipped, as browsers skip them.
fn split_innermost_scheme(url: &str) -> (&str, &str) {
    let mut url = url.trim_start_matches(|character| character <= ' ');
    loop {
        let (scheme, after_scheme) = split_scheme(url);
        if !is_one_of(scheme, WRAPPING_SCHEMES) {
            return (scheme, after_scheme);
        }
        url = after_scheme;
    }
}

/// The scheme, and what follows its colon. A relative URL has an empty scheme.
fn split_scheme(url: &str) -> (&str, &str) {
    let is_scheme_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
    match url.split_once(':') {
        Some((scheme, after_scheme)) if scheme.bytes().all(is_scheme_byte) => {
            (scheme, after_scheme)
        }
        _ => ("", url),
    }
}

fn is_one_of(scheme: &str, schemes: &[&str]) -> bool {
    schemes
        .iter()
        .any(|candidate| candidate.eq_ignore_ascii_case(scheme))
}

/// Whether `text` ends in a colon and a port number.
fn ends_in_port(text: &str) -> bool {
    text.rsplit_once(':')
        .is_some_and(|(_, port)| port.parse::<u16>().is_ok())
}
