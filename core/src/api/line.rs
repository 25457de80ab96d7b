//! Takes a recorded URL apart. The origin is WHATWG's; the path stays exactly as it was recorded.

use crate::prelude::*;

pub(super) struct Line<'u> {
    /// `scheme://authority`, as recorded.
    pub base: &'u str,
    pub path: &'u str,
    pub query: &'u str,
}

impl<'u> Line<'u> {
    pub fn of(url: &'u str) -> Option<Self> {
        let (scheme, rest) = url.split_once(':')?;
        let rest = rest.strip_prefix("//")?;
        let (authority, rest) = rest.split_at(rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len()));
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

    pub fn origin(&self) -> Option<String> {
        let origin = url::Url::parse(self.base).ok()?.origin();
        origin.is_tuple().then(|| origin.ascii_serialization())
    }

    pub fn parameters(&self) -> form_urlencoded::Parse<'u> {
        form_urlencoded::parse(self.query.as_bytes())
    }
}

/// The segments after the leading slash.
pub(super) fn segments(path: &str) -> impl Iterator<Item = &str> {
    path[1..].split('/')
}

/// A segment's stem, and the extension or custom method after it: `7.json`, `7:cancel`.
pub(super) fn split_suffix(segment: &str) -> (&str, &str) {
    const EXTENSIONS: &[&str] =
        &["json", "xml", "yaml", "csv", "txt", "html", "atom", "rss", "pdf", "zip", "png", "jpg", "svg"];
    let is_suffix = |&at: &usize| match segment.split_at(at + 1) {
        (before, extension) if before.ends_with('.') => at > 0 && EXTENSIONS.contains(&extension),
        (_, verb) => at > 0 && verb.len() > 2 && verb.bytes().all(|byte| byte.is_ascii_alphabetic()),
    };
    segment.split_at(segment.rfind(['.', ':']).filter(is_suffix).unwrap_or(segment.len()))
}
