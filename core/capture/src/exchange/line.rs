//! Takes a recorded URL apart. The origin is WHATWG's; the path stays exactly as it was recorded.

use afterwire_base::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct Line<'u> {
    /// `scheme://authority`, as recorded.
    pub base: &'u str,
    pub path: &'u str,
    pub query: &'u str,
}

impl<'u> Line<'u> {
    pub fn of(url: &'u str) -> Option<Self> {
        let (scheme, rest) = url.split_once(':')?;
        let rest = rest.strip_prefix("//")?;
        let (authority, rest) =
            rest.split_at(rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len()));
        // A URL parser would drop these, and read an authority that the record does not have.
        if authority.is_empty() || authority.contains(['\t', '\n', '\r']) {
            return None;
        }
        let target = rest.split('#').next()?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        Some(Self {
            base: &url[..scheme.len() + 3 + authority.len()],
            path: if path.is_empty() { "/" } else { path },
            query,
        })
    }

    /// The host and the port, as recorded.
    pub fn authority(&self) -> &'u str {
        self.base
            .split_once("://")
            .map_or("", |(_, authority)| authority)
    }

    pub fn host(&self) -> &'u str {
        let authority = self.authority();
        authority
            .rsplit_once(':')
            .filter(|(_, port)| !port.ends_with(']'))
            .map_or(authority, |(host, _)| host)
    }

    pub fn origin(&self) -> Option<String> {
        let origin = url::Url::parse(self.base).ok()?.origin();
        origin.is_tuple().then(|| origin.ascii_serialization())
    }

    pub fn parameters(&self) -> form_urlencoded::Parse<'u> {
        form_urlencoded::parse(self.query.as_bytes())
    }
}
