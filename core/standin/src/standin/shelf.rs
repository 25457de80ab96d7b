//! The recordings that can be replayed. Their bodies are in a spool, so a large capture takes little memory.

use afterwire_api::{Rules, body};
use afterwire_base::prelude::*;
use afterwire_base::tree::Credential;
use afterwire_base::world::{Destination, Handle, Push, Sink, World};
use afterwire_capture::exchange::{Account, Exchange, Message, UrlParts};
use afterwire_capture::redaction::Record;

use super::matching::{Sent, digest, form, has_marker, line_matches};
use super::message::{Answer, DUMMY_COOKIE, Provenance};
use crate::state::data::call::Ask;
use crate::state::data::pool::Pool;
use crate::state::data::text::is_among;
use crate::state::data::value::{Map, Name, Set};

/// These describe the recorded connection, the body's coding or the real server's policies.
const UNREPLAYED: &str = "age alt-svc cache-control clear-site-data connection content-encoding content-length \
    content-security-policy content-security-policy-report-only date etag expires keep-alive last-modified nel \
    refresh report-to reporting-endpoints server strict-transport-security trailer transfer-encoding upgrade vary";

pub struct Recording {
    pub ordinal: u64,
    pub ask: Ask,
    pub sent: Sent,
    pub status: u16,
    headers: Vec<(Name, Name)>,
    /// Its offset and length in the spool. `None` if the capture does not have it.
    body: Option<(u64, u32)>,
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
            && (![301, 302, 303, 307, 308].contains(&self.status)
                || self.header("location").is_some())
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(own, _)| &**own == name)
            .map(|(_, value)| &**value)
    }
}

pub struct Shelf {
    /// The application's, and that of the first page if it has another.
    pub origins: Vec<String>,
    pub recordings: Map<u64, Recording>,
    /// By location. Those with a marker in their path are under the empty one.
    locations: Map<Name, Vec<u64>>,
    spool: Handle,
}

/// Makes a [`Shelf`].
pub struct Shelver<'w> {
    origins: Vec<String>,
    has_page: bool,
    rules: Rules,
    recordings: Map<u64, Recording>,
    pool: Pool,
    spool: Sink<'w>,
}

impl<'w> Shelver<'w> {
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

    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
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
        let offset = self.spool.written();
        body.iter().for_each(|own| self.spool.push_bytes(own));
        let recording = Recording {
            ordinal: record.ordinal,
            ask: Ask::new(method, line.path, line.query, self.rules, &mut |text| {
                self.pool.name(text)
            }),
            sent: exchange
                .request
                .as_ref()
                .map_or(Sent::Unknown, |own| sent(own, method)),
            status: status as u16,
            headers: exchange
                .response
                .as_ref()
                .map(|own| self.headers(own))
                .unwrap_or_default(),
            account: exchange
                .response
                .as_ref()
                .map_or(Account::Absent, |own| own.body.account()),
            digest: digest(body.as_deref().unwrap_or_default()),
            body: body.and_then(|own| Some((offset, own.len().try_into().ok()?))),
        };
        let sent = if let Sent::Value(value) = &recording.sent {
            value.rendered_bytes() * 4
        } else {
            0
        };
        self.pool
            .charge(size_of::<Recording>() + recording.headers.len() * 16 + sent)?;
        self.recordings.insert(record.ordinal, recording);
        self.spool.check()
    }

    fn headers(&mut self, response: &Message<'_>) -> Vec<(Name, Name)> {
        let (mut headers, mut cookies) = (Vec::new(), Set::default());
        cookies.extend(
            response
                .cookies
                .iter()
                .filter_map(|own| Some(own.name?.into_owned())),
        );
        for field in response.headers.iter() {
            let name = field.name.unwrap_or_default().to_ascii_lowercase();
            let is_replayed = !is_among(&name, UNREPLAYED)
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
            .iter()
            .map(|(name, value)| (self.pool.name(name), self.pool.name(value)))
            .collect()
    }

    pub fn finish(self) -> Result<Shelf> {
        let mut locations = Map::<Name, Vec<u64>>::default();
        for Recording { ordinal, ask, .. } in self.recordings.values() {
            locations
                .entry(
                    if has_marker(ask.location()) {
                        ""
                    } else {
                        ask.location()
                    }
                    .into(),
                )
                .or_default()
                .push(*ordinal);
        }
        Ok(Shelf {
            origins: self.origins,
            recordings: self.recordings,
            locations,
            spool: self.spool.finish()?.handle,
        })
    }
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
        Some(bytes) => Sent::of(&request.body.mime_type().unwrap_or_default(), &bytes),
        None if fields().next().is_some() => Sent::Value(form(fields())),
        None if method != "GET" && is_lost() => Sent::Unknown,
        None => Sent::of("", &[]),
    }
}

impl Shelf {
    /// The recordings of a request's method, path and query.
    pub fn on_line<'s>(&'s self, ask: &Ask) -> Vec<&'s Recording> {
        let ordinals = [ask.location(), ""]
            .into_iter()
            .filter_map(|own| self.locations.get(own))
            .flatten();
        ordinals
            .map(|own| &self.recordings[own])
            .filter(|own| line_matches(&own.ask, ask))
            .collect()
    }

    /// The one whose path is most like the request's, then its method and its query.
    pub fn nearest(&self, ask: &Ask) -> Option<&Recording> {
        self.recordings.values().rev().max_by_key(
            |Recording {
                 ask: own, status, ..
             }| {
                let shared = own
                    .segments
                    .iter()
                    .zip(&ask.segments)
                    .filter(|(own, other)| own == other)
                    .count();
                let named = own
                    .query
                    .iter()
                    .filter(|pair| ask.query.iter().any(|other| other.name == pair.name))
                    .count();
                let is_as_long = own.segments.len() == ask.segments.len();
                (
                    shared + usize::from(is_as_long) + usize::from(own.method == ask.method),
                    named,
                    usize::MAX - own.query.len(),
                    *status < 400,
                )
            },
        )
    }

    pub fn answer(&self, world: &dyn World, recording: &Recording) -> Result<Answer> {
        let (offset, length) = recording.body.unwrap_or_default();
        Ok(Answer {
            status: recording.status,
            headers: recording
                .headers
                .iter()
                .map(|(name, value)| (name.to_string(), value.to_string()))
                .collect(),
            body: world.read(self.spool, offset, length)?,
            source: Some(Provenance::Replay),
            has_changed: false,
        })
    }
}
