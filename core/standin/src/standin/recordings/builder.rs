//! Reads records into [`Recordings`].

use afterwire_api::value::{Map, Name, Pool};
use afterwire_api::{Rules, body};
use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, Push, Sink, World, pack};
use afterwire_capture::exchange::{Account, Exchange, Message, UrlParts};
use afterwire_capture::redaction::Record;

use super::{Recording, Recordings, Span, headers, revalidation};
use crate::standin::browser::cache_busters::CacheBusters;
use crate::standin::browser::cookies::Cookies;
use crate::standin::browser::credentials::Credentials;
use crate::standin::browser::ranges::Parts;
use crate::standin::browser::sign_in::SignIns;
use crate::standin::browser::transcript;
use crate::standin::matching::{RequestBody, digest, form, has_marker};
use crate::standin::origins::{self, Layout};
use crate::standin::request_line::RequestLine;
use crate::standin::visits::Visits;

/// How much of a capture is served.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// All that a browser needs.
    Browser,
    /// What release 0.1.0 served: the calls to one origin, and the `GET`s of the first page's, each as it was recorded.
    FirstRelease,
}

pub struct RecordingsBuilder<'w> {
    scope: Scope,
    rules: Rules,
    origins: Vec<String>,
    /// The origin of the first page.
    page_origin: Option<usize>,
    recordings: Map<u64, Box<Recording>>,
    cookies: Cookies,
    credentials: Credentials,
    sign_ins: SignIns,
    parts: Parts,
    streams: Map<u64, Span>,
    /// A digest of each `ETag`, by ordinal.
    etags: Map<u64, u64>,
    /// The records from which the gate took a cookie or another credential.
    with_credentials: Vec<u64>,
    pool: Pool,
    spool: Sink<'w>,
}

impl<'w> RecordingsBuilder<'w> {
    pub fn new(world: &'w dyn World, origin: &str, rules: Rules, scope: Scope) -> Result<Self> {
        Ok(Self {
            scope,
            rules,
            origins: vec![origin.to_owned()],
            page_origin: None,
            recordings: Map::default(),
            cookies: Cookies::default(),
            credentials: Credentials::default(),
            sign_ins: SignIns::default(),
            parts: Parts::default(),
            streams: Map::default(),
            etags: Map::default(),
            with_credentials: Vec::new(),
            pool: Pool::default(),
            spool: Sink::new(world, Destination::Spool)?,
        })
    }

    pub fn add(&mut self, ordinal: u64, record: &Record<'_>) -> Result<()> {
        let exchange = Exchange::of(record).unwrap_or_default();
        let url = exchange.url.as_deref().and_then(UrlParts::parse);
        let (Some(method), Some(url)) = (exchange.method.as_deref(), url) else {
            return Ok(());
        };
        let Some(origin) = self.admit_origin(&url, method, &exchange) else {
            return Ok(());
        };
        let status = exchange.status.unwrap_or(0);
        let request = exchange.request.as_ref();
        let response = exchange.response.as_ref();

        let mut keep = |text: &str| self.pool.name(text);
        let line = RequestLine::new(method, url.path, url.query, self.rules, &mut keep);
        let headers = response.map(headers::replayed).unwrap_or_default();
        let content_type = headers::find(&headers, "content-type").map(&mut keep);
        let location = headers::find(&headers, "location").map(&mut keep);
        let request_body = request.map_or(RequestBody::Unknown, |request| {
            request_body(request, method)
        });
        let request_bytes = request.and_then(|request| request.body.byte_count());
        let body = response.and_then(|response| response_body(response, status));
        let mut recording = Recording {
            ordinal,
            origin,
            line,
            is_query: request_body.is_graphql_query(),
            operation: request_body.operation(),
            request_body,
            request_bytes: request_bytes.unwrap_or_default() as usize,
            started: exchange.started.as_ref().and_then(|time| time.parse().ok()),
            status: status as u16,
            content_type,
            location,
            headers: self.store(&pack(&headers)),
            account: response.map_or(Account::Absent, |response| response.body.account()),
            digest: digest(body.as_deref().unwrap_or_default()),
            body: body.as_deref().and_then(|bytes| self.store(bytes)),
        };
        self.cookies.learn(&recording, &exchange, &mut self.pool);
        if self.scope == Scope::Browser {
            self.credentials.learn_request(&recording, &exchange);
            self.credentials.learn_answer(
                &recording,
                &headers,
                body.as_deref().unwrap_or_default(),
            );
            self.add_messages(&mut recording, record);
            self.note_headers(&recording, &exchange);
            self.sign_ins
                .learn(&mut recording, self.cookies.are_set_by(ordinal));
        }
        recording.request_body = recording.request_body.summary();
        self.recordings.insert(ordinal, Box::new(recording));
        self.spool.check()
    }

    /// The index of a call's origin, unless the call is not served.
    fn admit_origin(
        &mut self,
        url: &UrlParts<'_>,
        method: &str,
        exchange: &Exchange<'_>,
    ) -> Option<usize> {
        let media_type = exchange
            .response
            .as_ref()
            .and_then(|response| body::essence(response.body));
        let is_page = exchange.status == Some(200)
            && media_type.is_some_and(|essence| essence == "text/html");
        let is_first_page = is_page && self.page_origin.is_none();
        let origin = match self.scope {
            Scope::Browser => origins::of_http(&url.origin()?),
            Scope::FirstRelease => url.origin().unwrap_or_default(),
        };
        let index = match self.origins.iter().position(|known| *known == origin) {
            Some(index) => index,
            None if is_first_page || self.scope == Scope::Browser => {
                self.origins.push(origin);
                self.origins.len() - 1
            }
            None => return None,
        };
        if is_first_page {
            self.page_origin = Some(index);
        }
        (self.scope == Scope::Browser || index == 0 || method == "GET").then_some(index)
    }

    /// Keeps the messages of a WebSocket, or the events that a record lists apart from its body.
    fn add_messages(&mut self, recording: &mut Recording, record: &Record<'_>) {
        let is_socket = transcript::is_socket(recording, record);
        if !is_socket && !recording.is_event_stream() {
            return;
        }
        let messages = transcript::read(record);
        for message in &messages {
            self.credentials
                .learn_message(&message.data, message.is_from_client);
        }
        if is_socket {
            recording.status = 101;
        } else if messages.is_empty() {
            return;
        } else {
            let events = Vec::from_iter(messages.iter().flat_map(|event| &event.data).copied());
            recording.digest = digest(&events);
            recording.body = self.store(&events);
        }
        if let Some(span) = self.store(&pack(&messages)) {
            self.streams.insert(recording.ordinal, span);
        }
    }

    /// Notes what is needed of the headers that are not replayed as they are.
    fn note_headers(&mut self, recording: &Recording, exchange: &Exchange<'_>) {
        let messages = [&exchange.request, &exchange.response]
            .into_iter()
            .flatten();
        let mut fields =
            messages.flat_map(|message| message.headers.iter().chain(message.cookies.iter()));
        if fields.any(|field| field.is_redacted) {
            self.with_credentials.push(recording.ordinal);
        }
        let header = |name| {
            exchange
                .response
                .as_ref()?
                .headers
                .named(name)
                .next()?
                .value
        };
        if let Some(etag) = header("etag") {
            let strong = etag.trim_start_matches("W/");
            self.etags
                .insert(recording.ordinal, digest(strong.as_bytes()));
        }
        if recording.status == 206
            && let (Some(range), Some(body)) = (header("content-range"), recording.body)
        {
            self.parts.add(recording, &range, body);
        }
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

    /// `stateful` are the further origins whose calls the engine takes.
    pub fn finish(
        mut self,
        visits: &mut Visits<'_, '_>,
        stateful: &[String],
    ) -> Result<Recordings> {
        if self.recordings.is_empty() {
            return Err(Error::new(
                Code::UnsupportedTarget,
                "the capture has no HTTP request to serve",
                "Give a capture of a visit to the application.",
            ));
        }
        // A credential must be known to be kept out of a page that repeats it.
        visits.reveal(&self.with_credentials, &mut |ordinal, record| {
            let exchange = Exchange::of(record).unwrap_or_default();
            let recording = &self.recordings[&ordinal];
            self.credentials.learn_transport(&exchange);
            self.cookies.learn(recording, &exchange, &mut self.pool);
            Ok(())
        })?;

        let mut cache_busters = CacheBusters::default();
        let files = self.parts.into_files();
        if self.scope == Scope::Browser {
            cache_busters = CacheBusters::learn(&self.recordings);
            for recording in self.recordings.values_mut() {
                recording
                    .line
                    .retain_query(|pair| !cache_busters.is_known(&pair.name, &pair.value));
            }
            for (ordinal, file) in &files {
                if file.is_whole() {
                    self.recordings[ordinal].status = 200;
                }
            }
            revalidation::resolve(&mut self.recordings, &self.etags);
            self.sign_ins.finish(&self.recordings);
        }

        let mut by_location = Map::<Name, Vec<u64>>::default();
        for recording in self.recordings.values() {
            let location = recording.line.location();
            let key = if has_marker(location) { "" } else { location };
            by_location
                .entry(key.into())
                .or_default()
                .push(recording.ordinal);
        }
        Ok(Recordings {
            layout: Layout::new(&self.origins, self.page_origin, stateful, &self.recordings),
            scope: self.scope,
            origins: self.origins,
            by_ordinal: self.recordings,
            cache_busters,
            cookies: self.cookies,
            credentials: self.credentials,
            sign_ins: self.sign_ins,
            files,
            streams: self.streams,
            polled_after: Map::default(),
            by_location,
            spool: self.spool.finish()?.handle,
        })
    }
}

fn response_body<'a>(response: &Message<'a>, status: u64) -> Option<Cow<'a, [u8]>> {
    let needs_none = || (300..400).contains(&status) || body::is_bodiless(response, status);
    response
        .body
        .bytes()
        .or_else(|| needs_none().then(Cow::default))
}

fn request_body(request: &Message<'_>, method: &str) -> RequestBody {
    let body = request.body;
    if let Some(bytes) = body.bytes().filter(|bytes| !bytes.is_empty()) {
        return RequestBody::parse(&body.mime_type().unwrap_or_default(), &bytes);
    }
    let fields = body.parameters().iter();
    let mut fields = fields
        .map(|field| (field.name.clone().unwrap_or_default(), field.spelled()))
        .peekable();
    if fields.peek().is_some() {
        return RequestBody::from_value(form(fields));
    }
    let is_lost = match body.account() {
        Account::Absent | Account::Whole => body.byte_count() > Some(0),
        Account::Cut(_) | Account::Unknown(_) => true,
    };
    match is_lost && method != "GET" {
        true => RequestBody::Unknown,
        false => RequestBody::parse("", &[]),
    }
}
