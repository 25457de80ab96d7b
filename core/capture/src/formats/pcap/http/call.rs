//! A request and its response while their parts arrive, alike for every version of HTTP.
//!
//! Invariant: a body never has bytes from behind a gap. It is cut there.

use afterwire_base::prelude::*;

use crate::formats::pcap::context::{CallFacts, Context, Setup};
use crate::formats::pcap::peers::{Both, Peer};
use crate::formats::pcap::span::{Span, Stamp};
use crate::formats::pcap::trouble::{Failure, Unread};
use crate::formats::wire::{Completeness, Entry, Field, Interim, Message, Phases, WebSocket};

pub(super) const SWITCHING_PROTOCOLS: u16 = 101;

/// What a field takes beside its name and its value.
const FIELD_OVERHEAD_BYTES: usize = 64;

pub(in crate::formats::pcap) struct Call {
    pub(super) entry: Entry,
    /// The stream of HTTP/2 or HTTP/3.
    pub(super) stream: Option<u64>,
    /// The target in a request line of HTTP/1.
    pub(super) target: Option<String>,
    /// Whether it is a `CONNECT` of HTTP/2 or HTTP/3 that opens a WebSocket.
    pub(super) asks_for_websocket: bool,
    pub(super) is_ended: Both<bool>,
    /// How its stream was broken off.
    pub(super) failure: Option<Failure>,
    /// Why its response may be missing, should none be read.
    pub(super) suspected_loss: Option<Unread>,
    /// The frames of each message.
    spans: Both<Option<Span>>,
    /// The frames of all of it.
    span: Span,
    /// The setup of the connection, if this call waited for it.
    setup: Setup,
    /// Why a part of it is not in the capture.
    unread: Option<Unread>,
    websocket: Option<WebSocket>,
    field_bytes: usize,
}

impl Call {
    /// A call that begins in those frames, and has no message yet.
    pub(super) fn new(span: &Span, context: &mut Context<'_, '_>) -> Self {
        Self {
            entry: Entry::default(),
            stream: None,
            target: None,
            asks_for_websocket: false,
            is_ended: Both::default(),
            failure: None,
            suspected_loss: None,
            spans: Both::default(),
            span: *span,
            setup: context.facts.take_setup(span.first),
            unread: None,
            websocket: None,
            field_bytes: 0,
        }
    }

    pub(super) fn message(&self, sender: Peer) -> Option<&Message> {
        match sender {
            Peer::Client => self.entry.request.as_ref(),
            Peer::Server => self.entry.response.as_ref(),
        }
    }

    pub(super) fn message_mut(&mut self, sender: Peer) -> Option<&mut Message> {
        match sender {
            Peer::Client => self.entry.request.as_mut(),
            Peer::Server => self.entry.response.as_mut(),
        }
    }

    pub(super) fn has_method(&self, method: &str) -> bool {
        self.entry.method.as_deref() == Some(method)
    }

    pub(super) fn is_complete(&self) -> bool {
        self.is_ended.client && self.is_ended.server
    }

    /// Notes that a part of a message came in those frames.
    pub(super) fn touch(&mut self, sender: Peer, span: &Span) {
        self.span.include(span);
        if self.websocket.is_none() {
            Span::widen(&mut self.spans[sender], span);
        }
    }

    /// Counts a field that has been added to one of its messages.
    pub(super) fn count_field(&mut self, (name, value): &Field) {
        self.field_bytes += name.len() + value.len() + FIELD_OVERHEAD_BYTES;
    }

    pub(super) fn field_bytes(&self) -> usize {
        let texts = [
            &self.entry.method,
            &self.entry.url,
            &self.entry.reason,
            &self.target,
        ];
        self.field_bytes + texts.into_iter().flatten().map(String::len).sum::<usize>()
    }

    /// Sets the response aside if it is one that comes before the final one, and says whether it was.
    pub(super) fn set_interim_aside(&mut self) -> bool {
        let Some(status @ 100..200) = self.entry.status else {
            return false;
        };
        let response = self.entry.response.take().unwrap_or_default();
        self.entry.interim.push(Interim {
            status,
            headers: response.headers,
        });
        self.entry.status = None;
        self.entry.reason = None;
        self.spans.server = None;
        true
    }

    /// Takes all further data for the frames of a WebSocket.
    pub(super) fn open_websocket(&mut self) {
        self.websocket = Some(WebSocket::default());
        self.is_ended = Both::default();
    }

    /// Gives its URL the scheme by which a browser knows a WebSocket: `wss` for `https`.
    pub(super) fn use_websocket_scheme(&mut self) {
        if let Some(url) = &mut self.entry.url
            && url.starts_with("http")
        {
            url.replace_range(.."http".len(), "ws");
        }
    }

    pub fn add_data(
        &mut self,
        sender: Peer,
        bytes: &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        self.touch(sender, span);
        let store = &mut context.shared.store;
        if let Some(websocket) = &mut self.websocket {
            let log = &mut self.entry.messages;
            websocket.receive(sender == Peer::Client, bytes, span.last.time, log, store);
        } else if let Some(message) = self.message_mut(sender)
            && message.completeness == Completeness::Whole
        {
            store.append(&mut message.body, bytes);
        }
    }

    /// Notes that the next of what `sender` sent is not in the capture.
    pub fn lose(&mut self, sender: Peer, cause: Unread) {
        self.unread.get_or_insert(cause);
        if let Some(websocket) = &mut self.websocket {
            websocket.stop(sender == Peer::Client, "a part that cannot be read");
        } else if let Some(message) = self.message_mut(sender) {
            message.completeness = Completeness::Cut;
        }
    }

    /// Notes that a head lacks some of its fields.
    pub(super) fn lose_some_fields(&mut self, sender: Peer, cause: Unread) {
        self.unread.get_or_insert(cause);
        let sentence = format!("Only some of the {sender}'s headers are known.");
        self.entry.limitations.push(sentence);
    }

    /// Notes that the rest of what `sender` sent is not in the capture.
    pub(super) fn lose_rest(&mut self, sender: Peer, cause: Unread) {
        self.lose(sender, cause);
        self.is_ended[sender] = true;
    }

    pub fn end(&mut self, sender: Peer, span: &Span) {
        self.touch(sender, span);
        self.is_ended[sender] = true;
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let websocket = self.websocket.as_ref().map_or(0, WebSocket::weight);
        size_of::<Self>() + self.field_bytes() + self.entry.weight_without_fields() + websocket
    }

    /// Makes its record, whether or not it is complete.
    pub fn finish(mut self, context: &mut Context<'_, '_>) {
        if let Some(cause) = self.suspected_loss.filter(|_| self.entry.status.is_none()) {
            self.lose_rest(Peer::Server, cause);
        }
        for sender in Peer::BOTH {
            if self.is_ended[sender] || self.has_declared_length(sender) {
                continue;
            }
            // After a gap in it, its end may be missing from the capture too.
            let cause = context.facts.abandoned[sender].or(self.unread);
            match cause.filter(|_| self.failure.is_none()) {
                Some(cause) => self.lose_rest(sender, cause),
                None if self.websocket.is_some() => {}
                None => self.break_off(sender, context),
            }
        }
        self.hide_possible_tunnel();
        self.measure();
        let facts = CallFacts {
            spans: self.spans,
            span: self.span,
            stream: self.stream,
            unread: self.unread,
            missing_messages: self.websocket.and_then(|websocket| websocket.limitation()),
        };
        context.add_call(self.entry, facts);
    }

    /// Whether a message has all of the body that it declared, so that only its end is missing.
    fn has_declared_length(&self, sender: Peer) -> bool {
        let message = self.message(sender).filter(|_| self.websocket.is_none());
        message.is_some_and(|message| message.content_length() == Some(message.body.len()))
    }

    /// Notes that a message never came to its end, and why.
    fn break_off(&mut self, sender: Peer, context: &Context<'_, '_>) {
        if let Some(message) = self.message_mut(sender) {
            message.completeness = Completeness::Cut;
        }
        // A server may answer before a request has ended, and then nothing has failed.
        if sender == Peer::Client {
            return;
        }
        let closed = context.facts.closed_by.map(Failure::Closed);
        match self.failure.or(context.facts.failure).or(closed) {
            // A browser does not wait for the body of a redirect.
            Some(failure)
                if failure.is_cancellation() && matches!(self.entry.status, Some(300..400)) => {}
            Some(failure) => self.entry.error = Some(failure.to_string()),
            None => {
                let sentence = "The capture ends before this exchange does.";
                self.entry.limitations.push(sentence.to_owned());
            }
        }
    }

    /// Without its method, a call may be a `CONNECT`. Its bodies would then be another connection's
    /// bytes, with credentials that the gate could not find. A tunnel has no media type.
    fn hide_possible_tunnel(&mut self) {
        if self
            .entry
            .method
            .as_ref()
            .is_some_and(|method| !method.is_empty())
        {
            return;
        }
        for message in self
            .entry
            .request
            .iter_mut()
            .chain(&mut self.entry.response)
        {
            if message.header("content-type").is_none() && !message.body.is_empty() {
                message.completeness = Completeness::Unknown;
            }
        }
    }

    /// Fills in the times.
    fn measure(&mut self) {
        let request = self.spans.client;
        let response = self.spans.server;
        let began = self.setup.began.unwrap_or(self.span.first);
        let between = |from: Stamp, to: Stamp| from.ms_until(to);
        // A stream in both directions is still sending when its answer begins.
        let sent = request.map(|request| match response {
            Some(response) if response.first.number < request.last.number => response.first,
            _ => request.last,
        });

        self.entry.started = began.time;
        self.entry.time_ms = response.and_then(|response| between(began, response.last));
        self.entry.phases = Phases {
            send: request
                .zip(sent)
                .and_then(|(request, sent)| between(request.first, sent)),
            wait: sent
                .zip(response)
                .and_then(|(sent, response)| between(sent, response.first)),
            receive: response.and_then(|response| between(response.first, response.last)),
            ..self.setup.phases(Some(self.span.first))
        };
    }
}

/// The absolute URL of a request. `target` is as in a request line: a path, a URL or `host:port`.
pub(super) fn absolute_url(
    scheme: Option<&[u8]>,
    authority: Option<&[u8]>,
    target: &[u8],
    context: &Context<'_, '_>,
) -> String {
    let text = String::from_utf8_lossy;
    let facts = &*context.facts;
    let usual_scheme: &[u8] = if facts.tls.is_some() {
        b"https"
    } else {
        b"http"
    };
    let scheme = text(scheme.unwrap_or(usual_scheme));
    let authority = authority.filter(|authority| !authority.is_empty());
    let authority = authority.map_or_else(|| facts.authority().into(), text);
    match text(target) {
        target if target.is_empty() || target == "*" => format!("{scheme}://{authority}"),
        path if path.starts_with('/') => format!("{scheme}://{authority}{path}"),
        url if url.contains("://") => url.into_owned(),
        tunnel => format!("{scheme}://{tunnel}"),
    }
}
