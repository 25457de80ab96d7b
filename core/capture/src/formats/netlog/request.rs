//! One request while its events come in, and the record that is made of it.

use afterwire_base::json;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::constants::Constants;
use super::event::{Event, Source};
use super::links::{Binding, Facts, Links};
use super::socket_bytes::HeadSkipper;
use super::timing::{Setup, Timing};
use crate::formats::wire::{Completeness, Entry, Explanation, Interim, Message, Store, WebSocket};
use crate::scanning::Location;

const SWITCHING_PROTOCOLS: u16 = 101;
const PARTIAL_CONTENT: u16 = 206;
const NOT_MODIFIED: u16 = 304;

/// With this the browser ends the request of every WebSocket that has opened.
const UPGRADED: &str = "ERR_WS_UPGRADE";
pub(super) const ABORTED: &str = "ERR_ABORTED";

const MESSAGES_NOT_LOGGED: &str = "The messages of this WebSocket are not in the log. It has them only with raw bytes, and over HTTP/1.1.";

pub(super) struct Request {
    source: Source,
    first_event: u64,
    pub last_event: u64,
    entry: Entry,
    /// The origin of the page that asked for it.
    pub initiator: Option<String>,
    pub preflight: Option<Source>,
    pub binding: Binding,
    connection: Option<(Facts, Setup)>,
    pub timing: Timing,
    /// The name of the error that it ended in.
    pub error: Option<String>,
    /// Whether the page has only asked for it so far.
    pub is_unstarted: bool,
    pub is_redirected: bool,
    pub has_read_cache: bool,
    /// Whether the log began after it did.
    began_earlier: bool,
    has_upload: bool,
    /// Whether the body is taken as it was sent, and not as it was decoded.
    has_coded_bytes: bool,
    decoded_bytes: u64,
    /// For the bytes of its socket: those received, and then those sent.
    heads: [HeadSkipper; 2],
    websocket: Option<WebSocket>,
    field_bytes: usize,
}

/// The members that a record of a NetLog has beside those of every rebuilt one.
#[derive(Serialize)]
struct Details {
    connection: Facts,
    /// What to look for in Chrome's own viewer.
    source: Source,
    /// The places of its first and its last event.
    events: [u64; 2],
    initiator_origin: Option<String>,
    #[serde(rename = "_fromCache")]
    from_cache: Option<&'static str>,
    unread: Option<Explanation>,
    missing_messages: Option<String>,
}

impl Request {
    /// The request that begins with `event`, which has its method and its URL.
    pub fn new(event: Event<'_>, began_earlier: bool) -> Self {
        // One that was under way when the log began may have been redirected.
        let current_url = event
            .params
            .get("url_chain")
            .items()
            .last()
            .and_then(|url| url.text());
        let url = current_url
            .map(Cow::into_owned)
            .or_else(|| event.text("url"));
        let entry = Entry {
            method: event.text("method"),
            url: url.map(without_fragment),
            request: Some(Message::default()),
            ..Entry::default()
        };
        let initiator = event
            .text("initiator")
            .filter(|origin| origin.contains("://"));
        let has_upload = event.params.member("upload_id").is_some()
            || event.params.get("has_upload").as_bool() == Some(true);
        Self::from_parts(event, entry, initiator, has_upload, began_earlier)
    }

    /// A request that the page has asked for, and that a preflight may yet stop.
    pub fn asked(event: Event<'_>) -> Self {
        let mut request = Self::new(event, false);
        let line = event
            .params
            .get("request_headers")
            .get("line")
            .text()
            .unwrap_or_default();
        let method = line.split_once(' ').map(|(method, _)| method.to_owned());
        request.entry.method = request.entry.method.or(method);
        request.is_unstarted = true;
        request
    }

    /// Notes that it is never sent, since its preflight failed.
    pub fn block(&mut self, event: Event<'_>) {
        let name = event
            .text("error")
            .unwrap_or_else(|| "ERR_FAILED".to_owned());
        self.error = Some(name.trim_start_matches("net::").to_owned());
        let sentence = "The browser never sent this request, because its preflight failed.";
        self.entry.limitations.push(sentence.to_owned());
    }

    /// The same request, sent again at `event`, as after a 401.
    pub fn repeated(&self, event: Event<'_>) -> Self {
        let entry = Entry {
            method: self.entry.method.clone(),
            url: self.entry.url.clone(),
            request: Some(Message::default()),
            ..Entry::default()
        };
        Self {
            binding: self.binding,
            ..Self::from_parts(event, entry, self.initiator.clone(), self.has_upload, false)
        }
    }

    fn from_parts(
        event: Event<'_>,
        entry: Entry,
        initiator: Option<String>,
        has_upload: bool,
        began_earlier: bool,
    ) -> Self {
        Self {
            source: event.source,
            first_event: event.index,
            last_event: event.index,
            field_bytes: entry.url.as_ref().map_or(0, String::len),
            entry,
            initiator,
            preflight: None,
            binding: Binding::default(),
            connection: None,
            timing: Timing {
                started: event.time,
                ..Timing::default()
            },
            error: None,
            is_unstarted: false,
            is_redirected: false,
            has_read_cache: false,
            began_earlier,
            has_upload,
            has_coded_bytes: false,
            decoded_bytes: 0,
            heads: Default::default(),
            websocket: None,
        }
    }

    pub fn is_answered(&self) -> bool {
        self.entry.status.is_some()
    }

    /// Whether only its name is known, from the page or from the list of what was under way when the
    /// log began.
    pub fn is_placeholder(&self) -> bool {
        self.is_unstarted || (self.began_earlier && !self.is_answered())
    }

    /// Whether its socket has gone on to carry its messages.
    pub fn has_open_websocket(&self) -> bool {
        self.websocket.is_some() && self.entry.status == Some(SWITCHING_PROTOCOLS)
    }

    /// Notes what is known of its connection now, while the links still have it.
    pub fn note_connection(&mut self, links: &mut Links) {
        self.connection = Some(links.describe(self.binding));
    }

    pub fn set_head(&mut self, version: &str, event: Event<'_>) {
        let mut request = Message::new(version);
        request.headers = event.fields(0);
        self.count_fields(&request);
        self.entry.request = Some(request);
        self.heads = Default::default();
    }

    pub fn add_response_head(&mut self, event: Event<'_>) {
        let Some((version, status, reason)) = event.status_line() else {
            return;
        };
        // The browser writes every status line as HTTP/1.1.
        let sent_version = self
            .entry
            .request
            .as_ref()
            .and_then(|request| request.version.as_deref());
        let later_version = sent_version.filter(|sent| !sent.starts_with("HTTP/1"));
        let mut response = Message::new(later_version.unwrap_or(&version));
        response.headers = event.fields(1);
        self.count_fields(&response);

        if (100..200).contains(&status) && status != SWITCHING_PROTOCOLS {
            let headers = response.headers;
            return self.entry.interim.push(Interim { status, headers });
        }
        self.entry.status = Some(status);
        self.entry.reason = Some(reason);
        self.entry.response = Some(response);
        self.timing.answered = Some(event.time);
    }

    /// Takes a part of the response's body, or only its length.
    pub fn add_body(&mut self, is_coded: bool, event: Event<'_>, store: &mut Store<'_>) {
        // After a 304 the browser reads its own copy. Without a head, the coding is not known.
        if self.entry.status == Some(NOT_MODIFIED) || (is_coded && !self.is_answered()) {
            return;
        }
        self.has_coded_bytes |= is_coded;
        if !is_coded {
            let count = event.params.get("byte_count").as_u64().unwrap_or(0);
            self.decoded_bytes = self.decoded_bytes.saturating_add(count);
        }
        let is_whole_so_far = !self.is_placeholder();
        let response = self.entry.response.get_or_insert_default();
        match event.bytes().filter(|_| is_whole_so_far) {
            Some(bytes) if is_coded == self.has_coded_bytes => {
                store.append(&mut response.body, &bytes)
            }
            Some(_) => {}
            None => response.completeness = Completeness::Unknown,
        }
    }

    /// With a range, what the browser reads may be put together from its cache and from several responses.
    pub fn disown_partial_body(&mut self) {
        if let Some(response) = &mut self.entry.response
            && self.entry.status == Some(PARTIAL_CONTENT)
        {
            response.completeness = Completeness::Unknown;
        }
    }

    /// Takes the next bytes of the socket that it has to itself, in HTTP/1.
    pub fn add_socket_bytes(
        &mut self,
        is_sent: bool,
        bytes: &[u8],
        time: Option<i64>,
        store: &mut Store<'_>,
    ) {
        let bytes = self.heads[usize::from(is_sent)].after_head(bytes);
        if self.is_websocket() {
            let websocket = self.websocket.get_or_insert_default();
            websocket.receive(is_sent, bytes, time, &mut self.entry.messages, store);
        } else if is_sent {
            self.add_upload(bytes, store);
        }
    }

    /// Takes a part of the request's body. What is beyond its declared length is another request's.
    pub fn add_upload(&mut self, bytes: &[u8], store: &mut Store<'_>) {
        if let Some(request) = &mut self.entry.request {
            let left = request
                .content_length()
                .unwrap_or(0)
                .saturating_sub(request.body.len());
            store.append(
                &mut request.body,
                &bytes[..left.min(bytes.len() as u64) as usize],
            );
        }
    }

    /// Whether [`Self::add_socket_bytes`] has a use for such bytes.
    pub fn wants_socket_bytes(&self, is_sent: bool) -> bool {
        self.is_websocket() || (is_sent && self.has_upload)
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let websocket = self.websocket.as_ref().map_or(0, WebSocket::weight);
        size_of::<Self>() + self.field_bytes + self.entry.weight_without_fields() + websocket
    }

    /// Makes its record. `why_unfinished` is said of it if it has not ended.
    pub fn finish(
        mut self,
        why_unfinished: &str,
        constants: &Constants,
        links: &mut Links,
        store: &mut Store<'_>,
    ) {
        let (connection, setup) = self
            .connection
            .take()
            .unwrap_or_else(|| links.describe(self.binding));
        self.entry.started = constants.wall_time(self.timing.started);
        self.entry.time_ms = self.timing.total();
        self.entry.phases = self.timing.phases(setup);

        self.settle_error();
        self.settle_request_body();
        self.settle_response_body();
        if self.timing.ended.is_none() {
            self.entry.limitations.push(why_unfinished.to_owned());
        }
        let is_from_cache =
            self.has_read_cache && self.timing.send.begin.is_none() && self.entry.error.is_none();
        let unread = self.explain_missing_head(is_from_cache, constants);
        self.entry.limitations.extend(
            unread
                .as_ref()
                .map(|unread| unread.limitation("A part of this exchange")),
        );

        let details = Details {
            connection,
            source: self.source,
            events: [self.first_event, self.last_event],
            missing_messages: self.settle_messages(),
            initiator_origin: self.initiator,
            from_cache: is_from_cache.then_some("disk"),
            unread,
        };
        self.entry.details = json::serialize(&details);
        let pointer = format!("/events/{}", self.first_event);
        store.add(
            (self.first_event, 0),
            Location::JsonPointer { pointer },
            self.entry,
        );
    }

    fn is_websocket(&self) -> bool {
        self.entry
            .url
            .as_ref()
            .is_some_and(|url| url.starts_with("ws"))
    }

    fn count_fields(&mut self, message: &Message) {
        let lengths = message
            .headers
            .iter()
            .map(|(name, value)| name.len() + value.len());
        self.field_bytes += lengths.sum::<usize>() + size_of_val(&message.headers[..]);
    }

    /// Whether the browser has read all of the body that the response declared, or can have.
    fn has_read_all(&self) -> bool {
        let declared = self
            .entry
            .response
            .as_ref()
            .and_then(Message::content_length);
        declared == Some(self.decoded_bytes)
            || matches!(
                self.entry.status,
                Some(SWITCHING_PROTOCOLS | 204 | NOT_MODIFIED)
            )
            || (self.is_answered() && self.entry.method.as_deref() == Some("HEAD"))
    }

    fn is_answered_preflight(&self) -> bool {
        let asks = |request: &Message| request.header("access-control-request-method").is_some();
        self.is_answered() && self.entry.request.as_ref().is_some_and(asks)
    }

    fn settle_error(&mut self) {
        // A page drops a request once it has what it wanted, and the browser drops each redirect and preflight.
        let is_harmless = |name: &String| {
            name == UPGRADED
                || (name == ABORTED
                    && (self.has_read_all() || self.is_redirected || self.is_answered_preflight()))
        };
        let error = self.error.as_ref().filter(|name| !is_harmless(name));
        self.entry.error = error.map(|name| format!("net::{name}"));
    }

    fn settle_request_body(&mut self) {
        let Some(request) = &mut self.entry.request else {
            return;
        };
        request.completeness = match request.content_length() {
            Some(length) if length == request.body.len() => Completeness::Whole,
            None if !self.has_upload => Completeness::Whole,
            _ if request.body.is_empty() => Completeness::Unknown,
            _ => Completeness::Cut,
        };
    }

    fn settle_response_body(&mut self) {
        let has_read_all = self.has_read_all();
        let has_ended_well =
            self.timing.ended.is_some() && self.error.is_none() && !self.is_redirected;
        let Some(response) = &mut self.entry.response else {
            return;
        };
        let has_dictionary = ["dcb", "dcz"]
            .iter()
            .any(|coding| response.lists("content-encoding", coding));
        if has_dictionary && !response.body.is_empty() {
            let sentence =
                "The browser logged the response body after it had undone its dictionary coding.";
            self.entry.limitations.push(sentence.to_owned());
        }
        match response.completeness {
            Completeness::Unknown if has_ended_well || has_read_all => {
                response.size = Some(self.decoded_bytes)
            }
            Completeness::Whole if !has_ended_well && !has_read_all => {
                response.completeness = Completeness::Cut
            }
            Completeness::Whole | Completeness::Cut | Completeness::Unknown => {}
        }
    }

    /// Gives a sentence on the messages that the log lacks.
    fn settle_messages(&mut self) -> Option<String> {
        let has_opened =
            self.is_websocket() && matches!(self.entry.status, Some(SWITCHING_PROTOCOLS | 200));
        if !has_opened {
            // What came after a refusal was its body.
            self.entry.messages = Default::default();
            return None;
        }
        match &self.websocket {
            Some(websocket) => websocket.limitation(),
            None => Some(MESSAGES_NOT_LOGGED.to_owned()),
        }
    }

    /// Why a request that did not fail has no status.
    fn explain_missing_head(
        &self,
        is_from_cache: bool,
        constants: &Constants,
    ) -> Option<Explanation> {
        if self.is_answered() || self.entry.error.is_some() {
            return None;
        }
        let (kind, reason, remedy) = if constants.about.has_mode("HeavilyRedacted") {
            (
                "redacted",
                "the log was made without addresses and headers",
                "Record again at chrome://net-export.",
            )
        } else if is_from_cache {
            (
                "cached",
                "the browser answered from its cache, and logs no status or headers then",
                "If it matters, record again with the cache turned off.",
            )
        } else if self.began_earlier {
            (
                "started-earlier",
                "the request began before the log did",
                "Start the log first, and then the visit.",
            )
        } else if self.timing.ended.is_some() {
            (
                "not-logged",
                "the log does not have the head of its answer",
                "Export a HAR from the developer tools as well.",
            )
        } else {
            return None;
        };
        Some(Explanation {
            kind,
            reason: reason.to_owned(),
            remedy,
        })
    }
}

/// The browser logs a URL as the page gave it, and sends it without its fragment.
fn without_fragment(mut url: String) -> String {
    url.truncate(url.find('#').unwrap_or(url.len()));
    url
}
