//! The recordings that can be replayed. Their answers are in a spool, and their requests' bodies are digests, so a
//! large capture takes little memory.

mod builder;
mod headers;
mod revalidation;

use afterwire_api::value::{Map, Name};
use afterwire_base::prelude::*;
use afterwire_base::world::{Handle, World, unpack};
use afterwire_capture::exchange::Account;

pub use self::builder::{RecordingsBuilder, Scope};
use super::browser::cache_busters::CacheBusters;
use super::browser::cookies::Cookies;
use super::browser::credentials::Credentials;
use super::browser::ranges::File;
use super::browser::sign_in::SignIns;
use super::matching::{RequestBody, line_matches};
use super::message::{Answer, Provenance};
use super::origins::Layout;
use super::request_line::RequestLine;

pub const REDIRECTS: &[u16] = &[301, 302, 303, 307, 308];

/// One recorded call.
pub struct Recording {
    pub ordinal: u64,
    /// An index into [`Recordings::origins`].
    pub origin: usize,
    pub line: RequestLine,
    pub request_body: RequestBody,
    request_bytes: usize,
    /// See [`RequestBody::operation`].
    pub operation: u64,
    /// Whether its body is a GraphQL query, which only reads.
    pub is_query: bool,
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
            && (!self.is_redirect() || self.location.is_some())
    }

    pub fn is_redirect(&self) -> bool {
        REDIRECTS.contains(&self.status)
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether it is a page or JSON, which writes can change, and not a script, an image or the like.
    pub fn is_data(&self) -> bool {
        self.is_page() || self.has_type("json")
    }

    pub fn is_page(&self) -> bool {
        self.has_type("html")
    }

    pub fn is_event_stream(&self) -> bool {
        self.has_type("text/event-stream")
    }

    /// Whether it is a script, a style sheet, a font or media.
    pub fn is_asset(&self) -> bool {
        const KINDS: &[&str] = &[
            "script", "css", "font", "image/", "audio/", "video/", "wasm",
        ];
        KINDS.iter().any(|kind| self.has_type(kind))
    }

    fn has_type(&self, part: &str) -> bool {
        let media_type = self.content_type.as_deref().unwrap_or_default();
        media_type.contains(part)
    }

    /// The length of those of its bodies that are small enough to learn the state from.
    pub fn learnable_bytes(&self, longest: usize) -> u64 {
        let answered_bytes = self.body.map_or(0, |span| span.length as usize);
        let lengths = [self.request_bytes, answered_bytes].into_iter();
        let learnable = lengths.filter(|&length| length <= longest);
        learnable.sum::<usize>() as u64
    }
}

/// A stretch of the spool.
#[derive(Clone, Copy)]
pub struct Span {
    pub offset: u64,
    pub length: u32,
}

/// All recordings, and what is known of them as a whole.
pub struct Recordings {
    pub scope: Scope,
    /// The application's comes first.
    pub origins: Vec<String>,
    pub layout: Layout,
    pub by_ordinal: Map<u64, Box<Recording>>,
    pub cache_busters: CacheBusters,
    pub cookies: Cookies,
    pub credentials: Credentials,
    pub sign_ins: SignIns,
    /// The files that were recorded in parts, by the ordinal of the first part.
    pub files: Map<u64, File>,
    /// By ordinal: the packed messages of a WebSocket, or the events of a stream that says when each came.
    pub streams: Map<u64, Span>,
    /// By the kind of a write: the ordinal of one that was followed by polling, and those of each poll's phases.
    pub polled_after: Map<u64, (u64, Vec<Vec<u64>>)>,
    /// Those with a marker in their path are under the empty location.
    by_location: Map<Name, Vec<u64>>,
    spool: Handle,
}

impl Recordings {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Recording> {
        self.by_ordinal.values().map(Box::as_ref)
    }

    pub fn get(&self, ordinal: u64) -> Option<&Recording> {
        self.by_ordinal.get(&ordinal).map(Box::as_ref)
    }

    /// The recordings of a request's method and path, whatever their query.
    pub fn at_path(&self, origin: usize, line: &RequestLine) -> Vec<&Recording> {
        let mut found = self.near(origin, line);
        found.retain(|recording| {
            recording.line.method == line.method && recording.line.location() == line.location()
        });
        found
    }

    /// The recordings of a request's method, path and query.
    pub fn on_line(&self, origin: usize, line: &RequestLine) -> Vec<&Recording> {
        let mut found = self.near(origin, line);
        found.retain(|recording| line_matches(&recording.line, line));
        found
    }

    /// The recordings at a request's location, and those with a marker in their path.
    fn near(&self, origin: usize, line: &RequestLine) -> Vec<&Recording> {
        let locations = [line.location(), ""].into_iter();
        let ordinals = locations.filter_map(|location| self.by_location.get(location));
        let recordings = ordinals.flatten().map(|ordinal| &*self.by_ordinal[ordinal]);
        let mixes_origins = self.scope == Scope::FirstRelease;
        recordings
            .filter(|recording| mixes_origins || recording.origin == origin)
            .collect()
    }

    /// The one whose path is most like the request's, then its method and its query.
    pub fn nearest(&self, line: &RequestLine) -> Option<&Recording> {
        self.iter().rev().max_by_key(|recording| {
            let recorded = &recording.line;
            let is_as_long = recorded.segments.len() == line.segments.len();
            let has_method = recorded.method == line.method;
            let likeness =
                recorded.shared_segments(line) + usize::from(is_as_long) + usize::from(has_method);
            let pairs = recorded.query.iter();
            let shared_names = pairs.filter(|pair| line.has_parameter(&pair.name)).count();
            let brevity = usize::MAX - recorded.query.len();
            (likeness, shared_names, brevity, recording.status < 400)
        })
    }

    /// A recording's answer, without its cookies.
    pub fn answer(&self, world: &dyn World, recording: &Recording) -> Result<Answer> {
        let body = match (self.files.get(&recording.ordinal), recording.body) {
            (Some(file), _) => self.read_all(world, &file.spans(0..file.length))?,
            (None, Some(span)) => self.read(world, span)?,
            (None, None) => Vec::new(),
        };
        Ok(Answer {
            body,
            ..self.head(world, recording)?
        })
    }

    /// The same without its body.
    pub fn head(&self, world: &dyn World, recording: &Recording) -> Result<Answer> {
        let headers = match recording.headers {
            Some(span) => unpack(&self.read(world, span)?)?,
            None => Vec::new(),
        };
        Ok(Answer {
            status: recording.status,
            headers,
            source: Some(Provenance::Replay),
            ..Answer::default()
        })
    }

    pub fn read(&self, world: &dyn World, span: Span) -> Result<Vec<u8>> {
        world.read(self.spool, span.offset, span.length)
    }

    pub fn read_all(&self, world: &dyn World, spans: &[Span]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for &span in spans {
            bytes.extend(self.read(world, span)?);
        }
        Ok(bytes)
    }
}
