//! The few facts of a call by which it can be tied to the call that started it.
//!
//! A record goes in, and a [`Link`] comes out. It has hashes in place of URLs, so many can be kept.

use afterwire_capture::exchange::{Exchange, UrlParts};
use afterwire_capture::initiator;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;

use crate::triage::{hash, redirect_target};

/// The destinations, by `_resourceType` or `Sec-Fetch-Dest`, of a page or a frame.
const DOCUMENTS: &[&str] = &["document", "iframe", "frame"];

/// Those of the other files that the load event waits for.
const AWAITED_FILES: &[&str] = &[
    "stylesheet",
    "style",
    "script",
    "image",
    "font",
    "media",
    "audio",
    "video",
    "object",
    "embed",
];

/// Those of calls for data, which start no request themselves.
const DATA: &[&str] = &["fetch", "xhr", "empty", "websocket", "eventsource", "ping"];

/// One call.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub ordinal: u64,
    /// See [`url_key`].
    pub url: u64,
    pub role: Role,
    /// Whether it asks for a page or a frame, even if the answer is a redirect.
    pub is_navigation: bool,
    /// Whether a page's load event waits for such a call, as it does for an image and not for `fetch`.
    pub delays_load: bool,
    /// In milliseconds since 1970.
    pub start_ms: Option<f64>,
    pub time_ms: f64,
}

/// How a call can lead to another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It sent the client to the URL with that key.
    Redirect { target: u64 },
    /// A page or a frame. `origin` is the key of the root URL of its origin.
    Document { origin: u64 },
    /// A script, a style sheet or any other file.
    File,
    /// A call for data.
    Data,
    /// An `OPTIONS` request.
    Preflight,
}

impl Link {
    /// `exchange` and `call` are those of `record`.
    pub fn new(record: &Record<'_>, exchange: &Exchange<'_>, call: &Call<'_>) -> Self {
        let url = call.url.as_deref().unwrap_or_default();
        let recorded_destination = initiator::destination(record, exchange);
        let destination = recorded_destination
            .as_deref()
            .unwrap_or_else(|| call.resource_type());
        let is_one_of = |names: &[&str]| {
            names
                .iter()
                .any(|name| name.eq_ignore_ascii_case(destination))
        };
        let is_document = is_one_of(DOCUMENTS);

        let role = if let Some(target) =
            redirect_target(exchange, call).map(|target| url_key(target.as_str()))
        {
            Role::Redirect { target }
        } else if call.method.as_deref() == Some("OPTIONS") {
            Role::Preflight
        } else if is_document {
            let origin = url_key(call.url_parts().map_or("", |parts| parts.base));
            Role::Document { origin }
        } else if is_one_of(DATA) {
            Role::Data
        } else {
            Role::File
        };
        // Where the browser did not say, a 304 or a redirect has no media type to go by.
        let may_be_file = recorded_destination.is_none() && matches!(call.status, Some(300..400));
        let is_awaited = is_document || may_be_file || is_one_of(AWAITED_FILES);
        // The browser asks for this by itself, apart from the page.
        let is_icon = url.ends_with("/favicon.ico");
        Self {
            ordinal: call.ordinal,
            url: url_key(url),
            role,
            is_navigation: is_document,
            delays_load: is_awaited && !is_icon && role != Role::Preflight,
            start_ms: call.started_ms(),
            time_ms: call.time_ms.unwrap_or(0.0),
        }
    }

    pub fn end_ms(&self) -> Option<f64> {
        Some(self.start_ms? + self.time_ms)
    }

    /// Whether it began before `other`. Where the clock cannot tell, the order of the file does.
    pub fn precedes(&self, other: &Self) -> bool {
        match (self.start_ms, other.start_ms) {
            (Some(start), Some(other_start)) if start != other_start => start < other_start,
            _ => self.ordinal < other.ordinal,
        }
    }

    pub fn is_document(&self) -> bool {
        matches!(self.role, Role::Document { .. })
    }
}

/// A hash that is the same for each spelling of a URL: `https://A.example:443#top` has the key of
/// `https://a.example/`. A URL parser would do more, but this runs for every call.
pub(super) fn url_key(url: &str) -> u64 {
    let Some(parts) = UrlParts::parse(url) else {
        return hash(&[url.as_bytes()]);
    };
    let is_secure = url
        .get(..6)
        .is_some_and(|start| start.eq_ignore_ascii_case("https:"));
    let default_port = if is_secure { ":443" } else { ":80" };
    let authority = parts.authority();
    let scheme = &parts.base[..parts.base.len() - authority.len()];
    // With `--reveal`, a URL still has its userinfo.
    let host = authority.rsplit('@').next().unwrap_or(authority);
    let host = host.strip_suffix(default_port).unwrap_or(host);
    let mut origin = [scheme, host].concat();
    origin.make_ascii_lowercase();
    hash(&[
        origin.as_bytes(),
        parts.path.as_bytes(),
        parts.query.as_bytes(),
    ])
}
