//! Gives each event to its request or to the links, and ends requests as their events do.

use alloc::collections::BTreeMap;

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::constants::Constants;
use super::event::{Event, Kind, LinkEvent, Phase, RequestEvent, Source};
use super::links::Links;
use super::request::{ABORTED, Request};
use crate::formats::wire::Store;

/// The memory of the open requests is added up after so many bytes of their events.
const BYTES_BETWEEN_CHECKS: usize = 2 << 20;

const LOG_ENDS: &str = "The log ends before this exchange does.";
const LET_GO: &str = "More requests were open at once than the memory for them holds, so this one was not followed to its end.";

pub(super) struct Events<'w> {
    pub constants: Constants,
    pub store: Store<'w>,
    /// Those that are under way.
    requests: BTreeMap<Source, Request>,
    links: Links,
    unchecked_bytes: usize,
    /// How many requests were ended for the limit of memory.
    pub evicted: u64,
    /// How many responses are of requests whose first events the log no longer has.
    pub answers_without_start: u64,
}

impl<'w> Events<'w> {
    pub fn new(constants: Constants, store: Store<'w>) -> Self {
        Self {
            constants,
            store,
            requests: BTreeMap::new(),
            links: Links::default(),
            unchecked_bytes: 0,
            evicted: 0,
            answers_without_start: 0,
        }
    }

    /// Takes an event, whose JSON has that many bytes.
    pub fn receive(&mut self, event: Event<'_>, json_bytes: usize) {
        match event.kind {
            Kind::Request(kind) => self.note_for_request(kind, event),
            Kind::Link(LinkEvent::SocketBytes(is_sent, is_inside_tls)) => {
                self.read_socket(is_sent, is_inside_tls, event)
            }
            Kind::Link(LinkEvent::Http2Head) => self.note_stream(event),
            Kind::Link(LinkEvent::SocketAlive) if event.phase == Phase::End => {
                self.close_socket(event.source)
            }
            Kind::Link(kind) => self.links.note(kind, event),
        }
        self.unchecked_bytes += json_bytes;
        if self.unchecked_bytes > BYTES_BETWEEN_CHECKS {
            self.unchecked_bytes = 0;
            self.enforce_memory_limit();
        }
    }

    /// Ends the requests that are still under way at the end of the log.
    pub fn finish(&mut self) {
        while let Some((&source, _)) = self.requests.first_key_value() {
            self.end(source, LOG_ENDS);
        }
    }

    fn note_for_request(&mut self, kind: RequestEvent, event: Event<'_>) {
        match (kind, event.phase) {
            (RequestEvent::Start, Phase::Begin) => self.begin(Request::new(event, false), event),
            // Only the list of what was under way when the log began has the method here.
            (RequestEvent::Alive, Phase::Begin) if event.params.member("method").is_some() => {
                self.begin(Request::new(event, true), event);
            }
            (RequestEvent::Asked, Phase::Begin) if !self.requests.contains_key(&event.source) => {
                self.requests.insert(event.source, Request::asked(event));
            }
            (RequestEvent::ResponseHead, _) if !self.requests.contains_key(&event.source) => {
                self.answers_without_start += 1
            }
            (RequestEvent::Send, Phase::Begin) => {
                if let Some(answered) = self
                    .requests
                    .get(&event.source)
                    .filter(|request| request.is_answered())
                {
                    self.begin(answered.repeated(event), event);
                }
            }
            _ => {}
        }

        let Some(request) = self.requests.get_mut(&event.source) else {
            return;
        };
        request.last_event = event.index;
        if let Some(number) = event.error() {
            request.error = Some(self.constants.error_name(number));
        }
        match (kind, event.phase) {
            (RequestEvent::BoundToController, _) => request.binding.controller = event.dependency(),
            (RequestEvent::BoundToJob, _) => {
                request.binding.job = event.dependency();
                request.binding.session = None;
                if let Some(job) = request.binding.job {
                    self.links.get(job).request = Some(event.source);
                }
            }
            (RequestEvent::BoundToSharedJob, _) => request.binding.job = event.dependency(),
            (RequestEvent::BoundToSession, _) => request.binding.session = event.dependency(),
            (RequestEvent::Send, Phase::Begin) => {
                request.timing.send.begin = Some(event.time);
                // The browser tries again after some errors.
                request.error = None;
            }
            (RequestEvent::Send, _) => request.timing.send.end = Some(event.time),
            (RequestEvent::Head(version), _) => {
                request.set_head(version, event);
                if version == "HTTP/1.1"
                    && let Some(socket) = self.links.carrier(request.binding)
                {
                    self.links.get(socket).request = Some(event.source);
                }
            }
            (RequestEvent::ResponseHead, _) => {
                request.add_response_head(event);
                request.note_connection(&mut self.links);
            }
            (RequestEvent::ReadFromCache, _) => request.has_read_cache = true,
            (RequestEvent::ReadBodyFromCache, _) => request.disown_partial_body(),
            (RequestEvent::CodedBytes, _) => request.add_body(true, event, &mut self.store),
            (RequestEvent::DecodedBytes, _) => request.add_body(false, event, &mut self.store),
            (RequestEvent::Redirected, _) => request.is_redirected = true,
            (RequestEvent::Cancelled, _) => {
                request.error.get_or_insert_with(|| ABORTED.to_owned());
            }
            (RequestEvent::Alive, Phase::End) => {
                request.timing.ended = Some(event.time);
                if !request.has_open_websocket() {
                    self.end(event.source, LOG_ENDS);
                }
            }
            (RequestEvent::PreflightBegun, _) => request.preflight = event.dependency(),
            (RequestEvent::PreflightFailed, _) => self.block(event),
            (RequestEvent::Asked, Phase::End) if request.is_unstarted => {
                request.timing.ended = Some(event.time);
                self.end(event.source, LOG_ENDS);
            }
            (
                RequestEvent::Asked
                | RequestEvent::Alive
                | RequestEvent::Start
                | RequestEvent::Failed,
                _,
            ) => {}
        }
    }

    /// Notes that a request's preflight has failed. Only that has logged which page asked.
    fn block(&mut self, event: Event<'_>) {
        let preflight = self
            .requests
            .get(&event.source)
            .and_then(|request| self.requests.get(&request.preflight?));
        let initiator = preflight.and_then(|preflight| preflight.initiator.clone());
        if let Some(request) = self.requests.get_mut(&event.source) {
            request.initiator = request.initiator.take().or(initiator);
            request.block(event);
        }
    }

    /// Makes `request` the current one of its source. The one before it ends with that.
    fn begin(&mut self, request: Request, event: Event<'_>) {
        if let Some(mut previous) = self.requests.insert(event.source, request)
            && !previous.is_placeholder()
        {
            previous.timing.ended = Some(event.time);
            previous.is_redirected = true;
            previous.finish(LOG_ENDS, &self.constants, &mut self.links, &mut self.store);
        }
    }

    fn end(&mut self, source: Source, why_unfinished: &str) {
        let request = self.requests.remove(&source);
        // One that never started is of interest only if something stopped it.
        if let Some(request) =
            request.filter(|request| !request.is_unstarted || request.error.is_some())
        {
            request.finish(
                why_unfinished,
                &self.constants,
                &mut self.links,
                &mut self.store,
            );
        }
    }

    /// Notes which stream of which session a request is sent on. The event names the request's job.
    fn note_stream(&mut self, event: Event<'_>) {
        let Some(sender) = event.dependency() else {
            return;
        };
        let source = self.links.get(sender).request.unwrap_or(sender);
        let Some(request) = self.requests.get_mut(&source) else {
            return;
        };
        request.binding.session = Some(event.source);

        let has_body = event.params.get("fin").as_bool() == Some(false);
        if has_body
            && let Some(stream) = event.params.get("stream_id").as_u64()
            && let Some(socket) = self.links.get(event.source).socket
        {
            self.links
                .get(socket)
                .uploads
                .get_or_insert_default()
                .expect(stream, source);
        }
    }

    fn read_socket(&mut self, is_sent: bool, is_inside_tls: bool, event: Event<'_>) {
        let socket = self.links.get(event.source);
        // Two layers of TLS log under the same names, and cannot be told apart.
        if socket.tls_layers != u32::from(is_inside_tls) {
            return;
        }
        let owner = socket
            .request
            .and_then(|source| self.requests.get_mut(&source));
        match owner {
            Some(request) if request.wants_socket_bytes(is_sent) => {
                let Some(bytes) = event.bytes() else { return };
                request.last_event = event.index;
                request.add_socket_bytes(
                    is_sent,
                    &bytes,
                    self.constants.wall_time(event.time),
                    &mut self.store,
                );
            }
            None if is_sent && socket.request.is_none() => {
                let Some(bytes) = event.bytes() else { return };
                let uploads = socket.uploads.get_or_insert_default();
                uploads.receive(&bytes, |source, part| {
                    if let Some(request) = self.requests.get_mut(&source) {
                        request.add_upload(part, &mut self.store);
                    }
                });
            }
            Some(_) | None => {}
        }
    }

    fn close_socket(&mut self, socket: Source) {
        let socket = self.links.get(socket);
        socket.uploads = None;
        if let Some(source) = socket.request
            && self
                .requests
                .get(&source)
                .is_some_and(|request| request.timing.ended.is_some())
        {
            self.end(source, LOG_ENDS);
        }
    }

    /// Ends the oldest requests while they take too much.
    fn enforce_memory_limit(&mut self) {
        let mut weight: usize = self.requests.values().map(Request::weight).sum();
        while weight > limits::OPEN_CONNECTIONS_BYTES
            && let Some((&source, oldest)) = self.requests.first_key_value()
        {
            weight -= oldest.weight();
            self.end(source, LET_GO);
            self.evicted += 1;
        }
    }
}
