//! What HTTP/2 and HTTP/3 have in common: calls on numbered streams, whose heads are lists of fields.

use alloc::collections::BTreeMap;

use afterwire_base::limits;
use afterwire_base::prelude::*;
use compcol::hpack::HeaderField;

use super::call::{Call, absolute_url};
use crate::formats::pcap::context::Context;
use crate::formats::pcap::peers::Peer;
use crate::formats::pcap::span::Span;
use crate::formats::pcap::trouble::{Failure, Unread};
use crate::formats::wire::{Completeness, Field, Message};

/// A few bytes of compressed fields can stand for very many. So their sum is checked after each list.
const OPEN_FIELD_BYTES: usize = 8 << 20;

/// The calls that are under way, by stream.
#[derive(Default)]
pub(super) struct Streams {
    calls: BTreeMap<u64, Call>,
}

impl Streams {
    pub fn get(&mut self, stream: u64) -> Option<&mut Call> {
        self.calls.get_mut(&stream)
    }

    pub fn contains(&self, stream: u64) -> bool {
        self.calls.contains_key(&stream)
    }

    pub fn iter(&mut self) -> impl Iterator<Item = &mut Call> {
        self.calls.values_mut()
    }

    pub fn insert(&mut self, stream: u64, mut call: Call) {
        call.stream = Some(stream);
        self.calls.insert(stream, call);
    }

    /// Makes the record of a stream's call, if both its messages have ended.
    pub fn finish_if_complete(&mut self, stream: u64, context: &mut Context<'_, '_>) {
        if self.calls.get(&stream).is_some_and(Call::is_complete) {
            self.finish(stream, context);
        }
    }

    pub fn finish(&mut self, stream: u64, context: &mut Context<'_, '_>) {
        if let Some(call) = self.calls.remove(&stream) {
            call.finish(context);
        }
    }

    /// Ends the calls that were kept only for what might still be on its way.
    pub fn finish_cancelled(&mut self, context: &mut Context<'_, '_>) {
        for (_, call) in self.calls.extract_if(.., |_, call| call.failure.is_some()) {
            call.finish(context);
        }
    }

    /// Ends the oldest calls while there are too many, or their fields take too much.
    pub fn enforce_limits(&mut self, context: &mut Context<'_, '_>) {
        let mut field_bytes: usize = self.calls.values().map(Call::field_bytes).sum();
        while (field_bytes > OPEN_FIELD_BYTES || self.calls.len() > limits::OPEN_CALLS)
            && let Some((_, mut call)) = self.calls.pop_first()
        {
            field_bytes -= call.field_bytes();
            if !call.is_ended.server && call.failure.is_none() {
                let cause = context
                    .facts
                    .abandoned
                    .server
                    .unwrap_or(Unread::MemoryLimit);
                call.lose_rest(Peer::Server, cause);
            }
            call.finish(context);
        }
    }

    pub fn finish_all(self, context: &mut Context<'_, '_>) {
        for call in self.calls.into_values() {
            call.finish(context);
        }
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        self.calls.values().map(Call::weight).sum()
    }
}

impl Call {
    /// Takes a list of fields: a head, an interim response or trailers, by what came before it.
    pub(super) fn add_fields(
        &mut self,
        sender: Peer,
        list: Vec<HeaderField>,
        version: &str,
        span: &Span,
        context: &Context<'_, '_>,
    ) {
        self.touch(sender, span);
        let fields = list.into_iter().map(|field| (field.name, field.value));
        let (pseudo, fields): (Vec<Field>, Vec<Field>) =
            fields.partition(|(name, _)| name.starts_with(b":"));
        for field in &fields {
            self.count_field(field);
        }

        let has_head = match sender {
            Peer::Client => self.entry.method.is_some(),
            Peer::Server => self.entry.status.is_some(),
        };
        let message = self.message_or_new(sender, version);
        if has_head {
            message.trailers.extend(fields);
            return;
        }
        message.headers = join_cookies(fields);
        let pseudo = Message {
            headers: pseudo,
            ..Message::default()
        };
        match sender {
            Peer::Client => self.read_request_line(&pseudo, context),
            Peer::Server => self.read_status(&pseudo),
        }
    }

    /// The message of `sender`, which is begun if its head has not been read yet.
    pub(super) fn message_or_new(&mut self, sender: Peer, version: &str) -> &mut Message {
        let message = match sender {
            Peer::Client => &mut self.entry.request,
            Peer::Server => &mut self.entry.response,
        };
        message.get_or_insert_with(|| Message::new(version))
    }

    /// Notes that a peer has broken the stream off. That matters only if the response is not whole.
    pub(super) fn reset(
        &mut self,
        sender: Peer,
        protocol: &'static str,
        code: u64,
        is_error: bool,
    ) {
        self.failure.get_or_insert(match sender {
            Peer::Client if !is_error => Failure::Cancelled,
            _ => Failure::Protocol(sender, protocol, code),
        });
    }

    fn read_request_line(&mut self, pseudo: &Message, context: &Context<'_, '_>) {
        let method = pseudo.header(":method").unwrap_or_default();
        self.entry.method = Some(String::from_utf8_lossy(method).into_owned());
        let host = self
            .message(Peer::Client)
            .and_then(|request| request.header("host"));
        let authority = pseudo.header(":authority").or(host);
        // Only a tunnel has no path. That of any other request was lost.
        let path = pseudo
            .header(":path")
            .or(self.has_method("CONNECT").then_some(b""));
        let url = path.map(|path| absolute_url(pseudo.header(":scheme"), authority, path, context));
        self.entry.url = url;

        // RFC 8441 and RFC 9220.
        self.asks_for_websocket = pseudo.header(":protocol") == Some(b"websocket");
        if self.asks_for_websocket {
            self.use_websocket_scheme();
        } else if self.has_method("CONNECT") {
            self.leave_body_out(Peer::Client);
            let sentence = "What went through this tunnel is not read, since it is a stream of HTTP/2 or HTTP/3.";
            self.entry.limitations.push(sentence.to_owned());
        }
    }

    fn read_status(&mut self, pseudo: &Message) {
        let digits = str::from_utf8(pseudo.header(":status").unwrap_or_default());
        self.entry.status = digits.ok().and_then(|digits| digits.parse().ok());
        if self.set_interim_aside() || !matches!(self.entry.status, Some(200..300)) {
            return;
        }
        if self.asks_for_websocket {
            self.open_websocket();
        } else if self.has_method("CONNECT") {
            self.leave_body_out(Peer::Server);
        }
    }

    /// A tunnel's bytes are another connection's, with credentials that the gate could not find.
    fn leave_body_out(&mut self, sender: Peer) {
        if let Some(message) = self.message_mut(sender) {
            message.completeness = Completeness::Unknown;
        }
    }
}

/// Makes one `cookie` header of those into which a client has split it (RFC 9113, section 8.2.3).
fn join_cookies(fields: Vec<Field>) -> Vec<Field> {
    let mut joined: Vec<Field> = Vec::with_capacity(fields.len());
    let mut cookie_index = None;
    for (name, value) in fields {
        let is_cookie = name == b"cookie";
        match cookie_index.filter(|_| is_cookie) {
            Some(index) => {
                let (_, cookies): &mut Field = &mut joined[index];
                cookies.extend_from_slice(b"; ");
                cookies.extend(value);
            }
            None => {
                cookie_index = cookie_index.or(is_cookie.then_some(joined.len()));
                joined.push((name, value));
            }
        }
    }
    joined
}
