//! Finds the userinfo of a URL as it was recorded, without normalising anything.

use afterwire_base::prelude::*;

use super::Role;
use super::secrets::{Spans, span_of};
use crate::positions::Header;

/// Browsers read these with any number of slashes, and backslashes for slashes.
const SPECIAL_SCHEMES: &[&str] = &["http", "https", "ws", "wss", "ftp"];
/// These are followed by another URL.
const WRAPPING_SCHEMES: &[&str] = &["blob", "filesystem", "view-source"];

/// Userinfo in a spelling that leaves no stretch which is safe to cut out.
#[derive(Debug, PartialEq)]
pub(super) struct Tangled;

/// Where `value` has userinfo, each stretch with its `@`.
pub(super) fn userinfo(header: Header, value: &str) -> Result<Spans<'static>, Tangled> {
    if memchr::memchr(b'@', value.as_bytes()).is_none() {
        return Ok(Vec::new());
    }
    let found: Result<Vec<_>, Tangled> = match header {
        Header::Authority => in_authority(value, false).map(Vec::from_iter),
        Header::Target if value.starts_with('/') => Ok(Vec::new()),
        Header::Target if !value.contains(['/', '\\']) => {
            in_authority(value, false).map(Vec::from_iter)
        }
        Header::Links => links(value)
            .filter_map(|link| in_url(link).transpose())
            .collect(),
        _ => in_url(value).map(Vec::from_iter),
    };
    Ok(found?
        .into_iter()
        .map(|part| (span_of(part, value), Role::Userinfo))
        .collect())
}

/// The URLs of `<url>; rel=next, <url>` or of `5; url=url`, each from its `//` on.
fn links(value: &str) -> impl Iterator<Item = &str> {
    value
        .split(['<', '>', ' '])
        .filter_map(|word| word.find("//").map(|slashes| &word[slashes..]))
}

fn in_url(url: &str) -> Result<Option<&str>, Tangled> {
    const IGNORED: [char; 3] = ['\t', '\n', '\r'];
    if url.contains(IGNORED) {
        // Browsers drop these characters, and some producers join several URLs with them.
        let joined = url.replace(IGNORED, "");
        let is_clean = url
            .split(IGNORED)
            .chain([&*joined])
            .all(|url| in_url(url) == Ok(None));
        return if is_clean { Ok(None) } else { Err(Tangled) };
    }
    let is_among = |schemes: &[&str], scheme: &str| {
        schemes
            .iter()
            .any(|known| known.eq_ignore_ascii_case(scheme))
    };
    let (mut scheme, mut rest) = split_scheme(url.trim_start_matches(|c| c <= ' '));
    while is_among(WRAPPING_SCHEMES, scheme) {
        (scheme, rest) = split_scheme(rest);
    }
    // A relative URL is resolved against an HTTP one.
    let is_special = scheme.is_empty() || is_among(SPECIAL_SCHEMES, scheme);
    let authority = rest.trim_start_matches(['/', '\\']);
    match &rest[..rest.len() - authority.len()] {
        "//" => in_authority(authority, is_special),
        // `user:password@host:port`, the target of a tunnel.
        "" if !is_special
            && !rest.contains('/')
            && rest
                .rsplit_once(':')
                .is_some_and(|(_, port)| port.parse::<u16>().is_ok()) =>
        {
            in_authority(url, false)
        }
        slashes if !is_special || (scheme.is_empty() && slashes.len() < 2) => Ok(None),
        _ => in_authority(authority, true)?.map_or(Ok(None), |_| Err(Tangled)),
    }
}

fn split_scheme(url: &str) -> (&str, &str) {
    let is_scheme = |text: &str| {
        text.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    url.split_once(':')
        .filter(|(scheme, _)| is_scheme(scheme))
        .unwrap_or(("", url))
}

/// The userinfo of text that starts with an authority.
fn in_authority(text: &str, backslash_ends_it: bool) -> Result<Option<&str>, Tangled> {
    let end = text.find(|c| matches!(c, '/' | '?' | '#') || (c == '\\' && backslash_ends_it));
    let (authority, rest) = text.split_at(end.unwrap_or(text.len()));
    let (userinfo, host) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    // `user:pa/ss@host` seems to have the port `pa`. Its author meant a password.
    let port = host.rsplit_once(':').map_or("", |(_, port)| port);
    if !port.ends_with(']') && !port.bytes().all(|byte| byte.is_ascii_digit()) && rest.contains('@')
    {
        return Err(Tangled);
    }
    Ok((userinfo.len() > 1).then_some(userinfo))
}
