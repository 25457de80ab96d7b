//! The form of a URL in the HAR schema. A text is only judged, never normalized.

use core::net::Ipv4Addr;

use super::is_ipv6;
use crate::formats::har::fault::Fault;

/// Accepts an absolute RFC 3986 URI that has something between its scheme and its query.
///
/// `/path` and `about:?q` are [`Fault::NotUri`]. `https://host/a|b` is [`Fault::Unescaped`].
pub fn check_uri(text: &str) -> Result<(), Fault> {
    let (scheme, after_scheme) = text.split_once(':').ok_or(Fault::NotUri)?;
    let has_authority_or_path = !after_scheme.is_empty() && !after_scheme.starts_with(['?', '#']);
    if !is_scheme(scheme) || !has_authority_or_path {
        return Err(Fault::NotUri);
    }

    // `//user@host:80` is also a valid path, so an authority needs no check of its own. The
    // exception is a host in brackets, which a path cannot have.
    if is_path_query_and_fragment(after_scheme) {
        return Ok(());
    }
    match strip_bracketed_authority(after_scheme) {
        Some(rest) if is_path_query_and_fragment(rest) => Ok(()),
        _ => Err(Fault::Unescaped),
    }
}

/// A letter, and then any letters, digits, `+`, `-` and `.`.
fn is_scheme(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
    text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.bytes().all(is_allowed)
}

/// Whether `text` has at most one `#`, and is properly escaped on both sides of it.
fn is_path_query_and_fragment(text: &str) -> bool {
    let (path_and_query, fragment) = text.split_once('#').unwrap_or((text, ""));
    is_escaped(path_and_query) && is_escaped(fragment)
}

/// Whether `text` has only `%XX` escapes and the characters that a path or a query may have as
/// they are.
pub fn is_escaped(text: &str) -> bool {
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        let is_allowed = match byte {
            b'%' => is_hex_digit(bytes.next()) && is_hex_digit(bytes.next()),
            _ => needs_no_escape(byte),
        };
        if !is_allowed {
            return false;
        }
    }
    true
}

fn is_hex_digit(byte: Option<u8>) -> bool {
    byte.is_some_and(|byte| byte.is_ascii_hexdigit())
}

/// Letters, digits and `!$&'()*+,-./:;=?@_~`.
#[inline]
fn needs_no_escape(byte: u8) -> bool {
    matches!(
        byte,
        b'!' | b'$' | b'&'..=b';' | b'=' | b'?'..=b'Z' | b'_' | b'a'..=b'z' | b'~'
    )
}

/// What follows a valid authority whose host is in brackets: `//user@[::1]:80/a` gives `/a`.
fn strip_bracketed_authority(text: &str) -> Option<&str> {
    // `ajv-formats` also takes a single slash before an authority.
    let text = text.strip_prefix("//").or_else(|| text.strip_prefix('/'))?;
    let authority_end = text.find(['/', '?', '#']).unwrap_or(text.len());
    let (authority, rest) = text.split_at(authority_end);

    let (userinfo, host_and_port) = authority.split_once('@').unwrap_or(("", authority));
    let (host, after_host) = host_and_port.strip_prefix('[')?.split_once(']')?;
    let is_valid = is_optional_port(after_host) && is_escaped(userinfo) && is_ip_literal(host);
    is_valid.then_some(rest)
}

/// Nothing, or a colon and any number of digits.
fn is_optional_port(text: &str) -> bool {
    match text.strip_prefix(':') {
        Some(port) => port.bytes().all(|byte| byte.is_ascii_digit()),
        None => text.is_empty(),
    }
}

/// Whether `host` may stand between the brackets: an IPv6 address, or an address of a future
/// version such as `v7.address`.
fn is_ip_literal(host: &str) -> bool {
    if let Some(after_v) = host.strip_prefix(['v', 'V'])
        && let Some((version, address)) = after_v.split_once('.')
    {
        return is_future_address(version, address);
    }

    match host.rsplit_once(':') {
        // As in `::ffff:192.0.2.01`. Here the octets may have leading zeros, which `Ipv6Addr`
        // refuses. So they are checked apart, and the groups are parsed with `0.0.0.0` after them.
        Some((groups, ipv4)) if ipv4.contains('.') => {
            is_ipv4_with_leading_zeros(ipv4)
                && is_ipv6(&format!("{groups}:{}", Ipv4Addr::UNSPECIFIED))
        }
        _ => is_ipv6(host),
    }
}

/// The two parts of RFC 3986's `IPvFuture`: hexadecimal digits, and text without escapes or `@`.
fn is_future_address(version: &str, address: &str) -> bool {
    let is_version = !version.is_empty() && version.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_address = !address.is_empty() && !address.contains(['%', '@']) && is_escaped(address);
    is_version && is_address
}

/// Four numbers up to 255 of at most three digits each, as in `192.0.002.1`.
fn is_ipv4_with_leading_zeros(text: &str) -> bool {
    // `parse` alone would take `+1`.
    let is_octet =
        |octet: &str| octet.len() <= 3 && !octet.starts_with('+') && octet.parse::<u8>().is_ok();
    text.split('.').count() == 4 && text.split('.').all(is_octet)
}
