//! A request as its client sent it, and the two forms that it takes: one for the stand-in, and one for filters.
//!
//! Invariant: the value of a client's `Authorization` or `Cookie` header reaches neither.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value, object};
use afterwire_base::world::World;
use afterwire_capture::redaction::{Gate, Record};
use url::{Host, Position, Url};

use crate::standin::{Connection, DUMMY_COOKIE, Incoming, TELLING_HEADERS, prefix_for};

/// The request header that names a session.
pub const SESSION_HEADER: &str = "x-afterwire-session";

/// An HTTP request, with all of its headers.
#[derive(Debug, Clone, Default)]
pub struct ClientRequest {
    /// The method.
    pub method: String,
    /// The path and the query, as they were sent.
    pub target: String,
    /// The origin that the client used.
    pub origin: String,
    /// Whether that is meant as a recorded origin, rather than as the stand-in's own address.
    pub keeps_urls: bool,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: Vec<u8>,
    /// Whether the host keeps the connection open after the answer.
    pub connection: Connection,
}

/// As much of a response as a filter is shown.
#[derive(Default)]
pub(super) struct Outcome<'o> {
    /// 0 if there is none.
    pub status: u16,
    pub content_type: Option<&'o str>,
    pub body: Option<&'o str>,
}

impl ClientRequest {
    /// A request that was caught on its way to `url`, without headers or a body.
    ///
    /// An origin on loopback that was not recorded, such as a development server's, counts as the stand-in's own.
    pub fn to_url(method: &str, url: &str, recorded_origins: &[String]) -> Result<Self> {
        let parsed = Url::parse(url).ok();
        let Some(url) = parsed.filter(|url| matches!(url.scheme(), "http" | "https")) else {
            let remedy = "Give one that begins with http:// or https://.";
            return Err(Error::argument("url", "is no HTTP URL", remedy));
        };
        let is_loopback = match url.host() {
            Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        };
        let origin = url.origin().ascii_serialization();
        Ok(Self {
            method: method.to_owned(),
            target: url[Position::BeforePath..Position::AfterQuery].to_owned(),
            keeps_urls: recorded_origins.contains(&origin) || !is_loopback,
            origin,
            ..Self::default()
        })
    }

    /// The request that a call of a tool stands for.
    pub(super) fn from_tool(incoming: Incoming, origin: String) -> Self {
        let mut headers = incoming.headers;
        if let Some(content_type) = incoming.content_type {
            headers.push(("content-type".to_owned(), content_type));
        }
        if incoming.has_credentials {
            headers.push(("authorization".to_owned(), DUMMY_COOKIE.to_owned()));
        }
        Self {
            method: incoming.method,
            target: incoming.target,
            origin,
            keeps_urls: false,
            headers,
            body: incoming.body,
            connection: Connection::Plain,
        }
    }

    /// Picks out the little that the stand-in is told.
    pub fn into_incoming(self) -> Incoming {
        let telling = |&name: &&str| Some((name.to_owned(), self.header(name)?.to_owned()));
        Incoming {
            content_type: self.header("content-type").map(str::to_owned),
            headers: TELLING_HEADERS.iter().filter_map(telling).collect(),
            has_credentials: self.has_credentials(),
            method: self.method,
            target: self.target,
            origin: self.origin,
            keeps_urls: self.keeps_urls,
            body: self.body,
            connection: self.connection,
        }
    }

    /// The first header of that name.
    fn header(&self, wanted: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(name, _)| name == wanted)?;
        Some(value)
    }

    /// Whether the client counts as logged in: by any `Authorization`, or by a cookie that the stand-in set, as
    /// `session` is in `theme=dark; session=afterwire`.
    fn has_credentials(&self) -> bool {
        let cookie_headers = self.headers.iter().filter(|(name, _)| name == "cookie");
        let mut cookies = cookie_headers.flat_map(|(_, value)| value.split(';'));
        self.header("authorization").is_some()
            || cookies.any(|cookie| cookie.rsplit('=').next() == Some(DUMMY_COOKIE))
    }

    pub(super) fn wants_page(&self) -> bool {
        self.header("accept")
            .is_some_and(|accept| accept.contains("text/html"))
    }

    /// Its target at `recorded_origin`: on the stand-in's port, `/_origin/https/cdn.example/a.js` stands for `/a.js`.
    pub(super) fn recorded_target(&self, recorded_origin: &str) -> &str {
        let rest = self.target.strip_prefix(&prefix_for(recorded_origin));
        rest.filter(|rest| !self.keeps_urls && rest.starts_with('/'))
            .unwrap_or(&self.target)
    }

    /// The request as a capture of the application would have it. So a filter means here what it does for `list`.
    pub(super) fn to_record<'a>(
        &'a self,
        outcome: &Outcome<'a>,
        recorded_origin: &str,
        world: &dyn World,
        arena: &'a Arena,
    ) -> Record<'a> {
        let url = format!("{recorded_origin}{}", self.recorded_target(recorded_origin));
        let headers = self.headers.iter();
        let headers = headers
            .map(|(name, value)| object!(arena, {"name": name.as_str(), "value": value.as_str()}));
        let text = match String::from_utf8_lossy(&self.body) {
            Cow::Borrowed(text) => Value::from(text),
            Cow::Owned(text) => Value::string(arena, &text),
        };
        let content = object!(arena, {"mimeType": self.header("content-type"), "text": text});
        let request = object!(arena, {
            "method": self.method.as_str(),
            "url": Value::string(arena, &url),
            "headers": Value::array(arena, headers),
            "postData": if self.body.is_empty() { Value::Null } else { content },
        });
        let response = object!(arena, {
            "status": Value::integer(arena, outcome.status.into()),
            "content": object!(arena, {"mimeType": outcome.content_type, "text": outcome.body}),
        });
        let entry = object!(arena, {"request": request, "response": response});
        Gate::excluding(world).admit_live(entry, arena)
    }
}
