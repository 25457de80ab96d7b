//! The recordings that can be replayed. Their answers are in a spool, and their requests' bodies are
//! digests, so a large capture takes little memory.

use afterwire_api::{Rules, body};
use afterwire_base::prelude::*;
use afterwire_base::tree::Credential;
use afterwire_base::world::{Destination, Handle, Push, Sink, World, pack, unpack};
use afterwire_capture::exchange::{Account, Exchange, Message, UrlParts};
use afterwire_capture::redaction::Record;

use super::matching::{Sent, digest, form, has_marker, line_matches};
use super::message::{Answer, DUMMY_COOKIE, Provenance};
use super::request_line::RequestLine;
use afterwire_api::value::{Map, Name, Pool, Set};

/// These describe the recorded connection, the body's coding or the real server's policies.
const UNREPLAYED: &str = "age alt-svc cache-control clear-site-data connection content-encoding content-length \
    content-security-policy content-security-policy-report-only date etag expires keep-alive last-modified nel \
    refresh report-to reporting-endpoints server strict-transport-security trailer transfer-encoding upgrade vary";

pub struct Recording {
    pub ordinal: u64,
    pub line: RequestLine,
    pub sent: Sent,
    /// The length of the request's body.
    sent_bytes: usize,
    /// Whether its body is a GraphQL query, which only reads.
    pub is_query: bool,
    /// When it began.
    pub started: Option<jiff::Timestamp>,
    pub status: u16,
    pub content_type: Option<Name>,
    /// The `Location` header.
    pub location: Option<Name>,
    /// All the answer's headers, packed.
    headers: Option<Span>,
    /// `None` if the capture does not have it.
    body: Option<Span>,
    /// How much of that body the capture has.
    pub account: Account,
    /// The same for equal bodies.
    pub digest: u64,
}

impl Recording {
    /// Whether it is a whole answer: not one that counts on the client's cache, nor a redirect to nowhere.
    pub fn is_whole(&self) -> bool {
        self.body.is_some()
            && self.status >= 200
            && ![206, 304].contains(&self.status)
            && (![301, 302, 303, 307, 308].contains(&self.status) || self.location.is_some())
    }

    /// Whether it is a page or JSON, which writes can change, and not a script, an image or the like.
    pub fn is_data(&self) -> bool {
        self.content_type
            .as_deref()
            .is_some_and(|media_type| media_type.contains("html") || media_type.contains("json"))
    }

    /// The length of those of its bodies that are small enough to learn the state from.
    pub fn learnable_bytes(&self, longest: usize) -> u64 {
        let answered_bytes = self.body.map_or(0, |span| span.length as usize);
        let lengths = [self.sent_bytes, answered_bytes].into_iter();
        let learnable = lengths.filter(|&length| length <= longest);
        learnable.sum::<usize>() as u64
    }
}

/// A stretch of the spool.
#[derive(Clone, Copy)]
struct Span {
    offset: u64,
    length: u32,
}

pub struct Recordings {
    /// The application's, and that of the first page if it has another.
    pub origins: Vec<String>,
    pub by_ordinal: Map<u64, Box<Recording>>,
    /// By location. Those with a marker in their path are under the empty one.
    locations: Map<Name, Vec<u64>>,
    spool: Handle,
}

/// Makes a [`Recordings`].
pub struct RecordingsBuilder<'w> {
    origins: Vec<String>,
    has_page: bool,
    rules: Rules,
    recordings: Map<u64, Box<Recording>>,
    pool: Pool,
    spool: Sink<'w>,
}

impl<'w> RecordingsBuilder<'w> {
    pub fn new(world: &'w dyn World, origin: &str, rules: Rules) -> Result<Self> {
        let (spool, origins) = (
            Sink::new(world, Destination::Spool)?,
            vec![origin.to_owned()],
        );
        Ok(Self {
            origins,
            has_page: false,
            rules,
            recordings: Map::default(),
            pool: Pool::default(),
            spool,
        })
    }

    pub fn add(&mut self, ordinal: u64, record: &Record<'_>) -> Result<()> {
        let exchange = Exchange::of(record).unwrap_or_default();
        let (Some(method), Some(line)) = (
            &exchange.method,
            exchange.url.as_deref().and_then(UrlParts::parse),
        ) else {
            return Ok(());
        };
        let (origin, status) = (
            line.origin().unwrap_or_default(),
            exchange.status.unwrap_or(0),
        );
        let is_html = exchange
            .response
            .as_ref()
            .and_then(|own| body::essence(own.body))
            .is_some_and(|own| own == "text/html");
        if is_html
            && status == 200
            && !core::mem::replace(&mut self.has_page, true)
            && !self.origins.contains(&origin)
        {
            self.origins.push(origin.clone());
        }
        if origin != self.origins[0] && !(self.origins.contains(&origin) && method == "GET") {
            return Ok(());
        }
        let body = exchange
            .response
            .as_ref()
            .and_then(|own| answered(own, status));
        let headers = exchange.response.as_ref().map(replayed_headers);
        let headers = headers.unwrap_or_default();
        let mut header = |wanted: &str| {
            let (_, value) = headers.iter().find(|(name, _)| name == wanted)?;
            Some(self.pool.name(value))
        };
        let (content_type, location) = (header("content-type"), header("location"));
        let request = exchange.request.as_ref();
        let sent_bytes = request.and_then(|request| request.body.byte_count());
        let sent = request.map_or(Sent::Unknown, |own| sent(own, method));
        let recording = Recording {
            is_query: sent.is_graphql_query(),
            ordinal,
            line: RequestLine::new(method, line.path, line.query, self.rules, &mut |text| {
                self.pool.name(text)
            }),
            sent: sent.summary(),
            sent_bytes: sent_bytes.unwrap_or_default() as usize,
            started: exchange
                .started
                .as_ref()
                .and_then(|started| started.parse().ok()),
            status: status as u16,
            content_type,
            location,
            headers: self.store(&pack(&headers)),
            account: exchange
                .response
                .as_ref()
                .map_or(Account::Absent, |own| own.body.account()),
            digest: digest(body.as_deref().unwrap_or_default()),
            body: body.and_then(|bytes| self.store(&bytes)),
        };
        self.recordings.insert(ordinal, Box::new(recording));
        self.spool.check()
    }

    /// Appends `bytes` to the spool. `None` if they are too many to read back at once.
    fn store(&mut self, bytes: &[u8]) -> Option<Span> {
        let span = Span {
            offset: self.spool.written(),
            length: bytes.len().try_into().ok()?,
        };
        self.spool.push_bytes(bytes);
        Some(span)
    }

    pub fn finish(self) -> Result<Recordings> {
        let mut locations = Map::<Name, Vec<u64>>::default();
        for Recording { ordinal, line, .. } in self.recordings.values().map(Box::as_ref) {
            locations
                .entry(
                    if has_marker(line.location()) {
                        ""
                    } else {
                        line.location()
                    }
                    .into(),
                )
                .or_default()
                .push(*ordinal);
        }
        Ok(Recordings {
            origins: self.origins,
            by_ordinal: self.recordings,
            locations,
            spool: self.spool.finish()?.handle,
        })
    }
}

fn replayed_headers(response: &Message<'_>) -> Vec<(String, String)> {
    let (mut headers, mut cookies) = (Vec::new(), Set::default());
    cookies.extend(
        response
            .cookies
            .iter()
            .filter_map(|own| Some(own.name?.into_owned())),
    );
    for field in response.headers.iter() {
        let name = field.name.unwrap_or_default().to_ascii_lowercase();
        let is_replayed = !UNREPLAYED
            .split_ascii_whitespace()
            .any(|unreplayed| unreplayed == name)
            && !["access-control-", "x-afterwire-", ":"]
                .iter()
                .any(|own| name.starts_with(own));
        match (field.credential, field.value) {
            (Some(Credential::CookieNames(names)), _) => {
                cookies.extend(names.split("; ").map(str::to_owned))
            }
            (_, Some(value)) if name == "set-cookie" => {
                cookies.extend(value.split_once('=').map(|(name, _)| name.to_owned()))
            }
            (_, Some(value)) if is_replayed => headers.push((name, value.into_owned())),
            _ => {}
        }
    }
    if headers.iter().all(|(name, _)| name != "content-type") {
        headers.extend(
            response
                .body
                .mime_type()
                .filter(|own| own.contains('/'))
                .map(|own| ("content-type".to_owned(), own.into_owned())),
        );
    }
    headers.extend(cookies.iter().map(|name| {
        (
            "set-cookie".to_owned(),
            format!("{name}={DUMMY_COOKIE}; Path=/"),
        )
    }));
    headers
}

fn answered<'a>(response: &Message<'a>, status: u64) -> Option<Cow<'a, [u8]>> {
    response.body.bytes().or_else(|| {
        ((300..400).contains(&status) || body::is_bodiless(response, status)).then(Cow::default)
    })
}

fn sent(request: &Message<'_>, method: &str) -> Sent {
    let fields = || {
        request
            .body
            .parameters()
            .iter()
            .map(|own| (own.name.clone().unwrap_or_default(), own.spelled()))
    };
    let is_lost = || match request.body.account() {
        Account::Absent | Account::Whole => request.body.byte_count() > Some(0),
        Account::Cut(_) | Account::Unknown(_) => true,
    };
    match request.body.bytes().filter(|own| !own.is_empty()) {
        Some(bytes) => Sent::parse(&request.body.mime_type().unwrap_or_default(), &bytes),
        None if fields().next().is_some() => Sent::from_value(form(fields())),
        None if method != "GET" && is_lost() => Sent::Unknown,
        None => Sent::parse("", &[]),
    }
}

impl Recordings {
    /// The recordings of a request's method, path and query.
    pub fn on_line<'s>(&'s self, line: &RequestLine) -> Vec<&'s Recording> {
        let ordinals = [line.location(), ""]
            .into_iter()
            .filter_map(|own| self.locations.get(own))
            .flatten();
        ordinals
            .map(|own| &*self.by_ordinal[own])
            .filter(|own| line_matches(&own.line, line))
            .collect()
    }

    /// The one whose path is most like the request's, then its method and its query.
    pub fn nearest(&self, line: &RequestLine) -> Option<&Recording> {
        self.by_ordinal.values().map(Box::as_ref).rev().max_by_key(
            |Recording {
                 line: own, status, ..
             }| {
                let shared = own
                    .segments
                    .iter()
                    .zip(&line.segments)
                    .filter(|(own, other)| own == other)
                    .count();
                let named = own
                    .query
                    .iter()
                    .filter(|pair| line.query.iter().any(|other| other.name == pair.name))
                    .count();
                let is_as_long = own.segments.len() == line.segments.len();
                (
                    shared + usize::from(is_as_long) + usize::from(own.method == line.method),
                    named,
                    usize::MAX - own.query.len(),
                    *status < 400,
                )
            },
        )
    }

    pub fn answer(&self, world: &dyn World, recording: &Recording) -> Result<Answer> {
        let read = |span: Span| world.read(self.spool, span.offset, span.length);
        Ok(Answer {
            status: recording.status,
            headers: match recording.headers {
                Some(span) => unpack(&read(span)?)?,
                None => Vec::new(),
            },
            body: recording.body.map(read).transpose()?.unwrap_or_default(),
            source: Some(Provenance::Replay),
            ..Answer::default()
        })
    }
}
