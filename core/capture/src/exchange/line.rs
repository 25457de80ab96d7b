//! Takes a recorded URL apart.
//!
//! An absolute URL goes in, and slices of it come out. Only the origin is ever normalised; the path
//! and the query stay exactly as they were recorded.

use afterwire_base::prelude::*;

/// What comes between a scheme and an authority.
const SCHEME_SEPARATOR: &str = "://";

/// The parts of a request's URL, as recorded. The fragment is left out.
#[derive(Clone, Copy, Default)]
pub struct UrlParts<'u> {
    /// `scheme://authority`.
    pub base: &'u str,
    /// The path, which is `/` if the URL has none.
    pub path: &'u str,
    /// What follows the `?`, or nothing.
    pub query: &'u str,
}

impl<'u> UrlParts<'u> {
    /// Splits `url`, unless it has no authority, as `data:` URLs and relative ones have none.
    pub fn parse(url: &'u str) -> Option<Self> {
        let (scheme, after_scheme) = url.split_once(':')?;
        let after_slashes = after_scheme.strip_prefix("//")?;
        let authority_length = after_slashes
            .find(['/', '\\', '?', '#'])
            .unwrap_or(after_slashes.len());
        let (authority, after_authority) = after_slashes.split_at(authority_length);
        // A URL parser would drop these, and read an authority that the record does not have.
        if authority.is_empty() || authority.contains(['\t', '\n', '\r']) {
            return None;
        }

        let before_fragment = after_authority.split('#').next()?;
        let (path, query) = before_fragment
            .split_once('?')
            .unwrap_or((before_fragment, ""));
        Some(Self {
            base: &url[..scheme.len() + SCHEME_SEPARATOR.len() + authority.len()],
            path: if path.is_empty() { "/" } else { path },
            query,
        })
    }

    /// The host and any port, as recorded.
    pub fn authority(&self) -> &'u str {
        self.base
            .split_once(SCHEME_SEPARATOR)
            .map_or("", |(_, authority)| authority)
    }

    /// The host, as recorded.
    pub fn host(&self) -> &'u str {
        let authority = self.authority();
        match authority.rsplit_once(':') {
            // The last colon of `[::1]` is a part of the address.
            Some((host, port)) if !port.ends_with(']') => host,
            _ => authority,
        }
    }

    /// The origin as a browser spells it: `HTTPS://Example.com:443` gives `https://example.com`.
    /// `None` if the base is invalid, or its scheme has no origins to compare.
    pub fn origin(&self) -> Option<String> {
        let origin = url::Url::parse(self.base).ok()?.origin();
        origin.is_tuple().then(|| origin.ascii_serialization())
    }

    /// The names and values in the query, decoded.
    pub fn parameters(&self) -> form_urlencoded::Parse<'u> {
        form_urlencoded::parse(self.query.as_bytes())
    }
}
