//! The attributes of a cookie that is being set.
//!
//! Only those that browsers know are kept. Any other could be the rest of a value that has a
//! semicolon in it.

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::token::utc_time;

/// The most bytes of a name and a value together that a browser stores.
pub const LARGEST_COOKIE: usize = 4096;

/// What a server says of where and for how long a cookie is to be sent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CookieAttributes {
    /// `Domain`, in lower case and without a leading dot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// `Path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// `Expires`, in seconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<i64>,
    /// `Max-Age`, in seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_age: Option<i64>,
    /// `SameSite`, if it has one of the three values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_site: Option<SameSite>,
    /// `Secure`.
    pub secure: bool,
    /// `HttpOnly`.
    pub http_only: bool,
    /// `Partitioned`.
    pub partitioned: bool,
    /// Whether the name and the value together pass the 4096 bytes that a browser stores.
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    pub oversized: bool,
}

/// With which requests from other sites a cookie is sent.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum SameSite {
    /// With none.
    Strict,
    /// Only when a link is followed.
    Lax,
    /// With all.
    None,
}

impl CookieAttributes {
    /// Reads `; Path=/; Secure`, which follows the `pair` of a cookie's name and value.
    #[cfg(feature = "std")]
    pub(super) fn parse(pair: &str, attributes: &str) -> Option<Self> {
        /// A browser ignores an attribute of more bytes.
        const LONGEST_ATTRIBUTE: usize = 1024;
        /// A shorter value, such as `1` or `en`, is in many a path by chance.
        const SHORTEST_TELLING_VALUE: usize = 8;

        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        let value = value.trim();
        let bare_value = value.trim_matches('"');
        let without_value = |text: &str| match bare_value.len() {
            ..SHORTEST_TELLING_VALUE => text.to_owned(),
            _ => text.replace(bare_value, afterwire_base::tree::MARKER),
        };
        // The real pair stays out of it, since the crate refuses some that browsers take.
        let cookie = cookie::Cookie::parse(format!("name=value{attributes}")).ok()?;
        let same_site = cookie.same_site().map(|same_site| match same_site {
            cookie::SameSite::Strict => SameSite::Strict,
            cookie::SameSite::Lax => SameSite::Lax,
            cookie::SameSite::None => SameSite::None,
        });
        // What follows a space or a comma is another cookie, which a producer joined on.
        let is_past_path = |c: char| c.is_whitespace() || c.is_control() || c == ',';
        let is_past_domain = |c: char| !c.is_alphanumeric() && !"-._:/".contains(c);
        let path = cookie
            .path()
            .and_then(|path| path.split(is_past_path).next());
        let domain = cookie
            .domain()
            .and_then(|domain| domain.split(is_past_domain).next());
        let is_usable = |text: &&str| (1..=LONGEST_ATTRIBUTE).contains(&text.len());
        let domain = domain.filter(is_usable);
        Some(Self {
            domain: domain.map(|domain| without_value(domain).to_ascii_lowercase()),
            path: path.filter(is_usable).map(without_value),
            expires: cookie.expires_datetime().map(|time| time.unix_timestamp()),
            max_age: cookie.max_age().map(|age| age.whole_seconds()),
            same_site,
            secure: cookie.secure() == Some(true),
            http_only: cookie.http_only() == Some(true),
            partitioned: cookie.partitioned() == Some(true),
            oversized: name.trim().len() + value.len() > LARGEST_COOKIE,
        })
    }

    /// The crate that reads attributes needs the standard library, so they stay unknown.
    #[cfg(not(feature = "std"))]
    pub(super) fn parse(_pair: &str, _attributes: &str) -> Option<Self> {
        None
    }

    /// Each attribute as a header spells it.
    pub fn words(&self) -> Vec<String> {
        let with_values = [
            ("Domain", self.domain.clone()),
            ("Path", self.path.clone()),
            ("Expires", self.expires.map(utc_time)),
            ("Max-Age", self.max_age.map(|age| age.to_string())),
            ("SameSite", self.same_site.map(|rule| format!("{rule:?}"))),
        ];
        let flags = [
            ("Secure", self.secure),
            ("HttpOnly", self.http_only),
            ("Partitioned", self.partitioned),
            ("over 4096 bytes", self.oversized),
        ];
        let mut words = Vec::new();
        for (name, value) in with_values {
            words.extend(value.map(|value| format!("{name}={value}")));
        }
        for (name, is_set) in flags {
            words.extend(is_set.then(|| name.to_owned()));
        }
        words
    }
}
