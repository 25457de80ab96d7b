//! Reads HTTP/1.0 and HTTP/1.1 (RFC 9112), with pipelining, upgrades and tunnels.
//!
//! A head is taken line by line, so what comes before a gap is kept. After a gap, reading goes on at
//! the next piece that starts like a message.

use alloc::collections::VecDeque;

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::call::{Call, SWITCHING_PROTOCOLS, absolute_url};
use super::http2::Http2;
use crate::formats::pcap::context::Context;
use crate::formats::pcap::peers::{Both, Peer};
use crate::formats::pcap::span::{Gatherer, Span, take_up_to};
use crate::formats::pcap::stream::{Backlog, Piece, Protocol, Switch};
use crate::formats::pcap::trouble::Unread;
use crate::formats::wire::Message;

/// The longest method that is recognized. WebDAV's `UPDATEREDIRECTREF` has 17 letters.
const METHOD_BYTES: usize = 20;

/// What is expected next of one side.
#[derive(Default, Clone, Copy, PartialEq)]
enum State {
    #[default]
    StartLine,
    Headers,
    /// With the number of bytes that are left.
    Body(u64),
    BodyUntilClose,
    ChunkSize,
    Chunk(u64),
    Trailers,
    /// The start of a message, after bytes that could not be read for this reason.
    Seeking(Unread),
    /// The client has asked for another protocol. What it sends depends on the answer.
    AwaitingSwitch,
}

#[derive(Default)]
pub(in crate::formats::pcap) struct Http1 {
    states: Both<State>,
    lines: Both<Gatherer>,
    /// In the order of their requests.
    calls: VecDeque<Call>,
    /// What the client has sent while it awaits a switch.
    backlog: Backlog,
}

impl Http1 {
    /// Takes the next piece. Gives the protocol that takes over, once the server has agreed to one.
    pub fn receive(
        &mut self,
        sender: Peer,
        piece: Piece<'_>,
        context: &mut Context<'_, '_>,
    ) -> Option<Switch> {
        let mut switch = None;
        match piece {
            _ if self.states[sender] == State::AwaitingSwitch => self.backlog.push(sender, piece),
            Piece::Bytes(bytes, span) => switch = self.read(sender, bytes, span, context),
            Piece::Gap(length, cause) => self.skip(sender, length, cause, context),
            Piece::End(span) if self.states[sender] == State::BodyUntilClose => {
                self.end_message(sender, span);
            }
            Piece::End(_) => {}
        }
        if switch.is_none() {
            self.resume_unless_switching(context);
        }
        while let Some(call) = self.take_finished_call() {
            call.finish(context);
        }
        switch
    }

    pub fn finish(self, context: &mut Context<'_, '_>) {
        if let State::Seeking(cause) = self.states.server {
            context.facts.abandoned.server.get_or_insert(cause);
        }
        for call in self.calls {
            call.finish(context);
        }
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let calls: usize = self.calls.iter().map(Call::weight).sum();
        calls + self.backlog.weight() + self.lines.sum(|line| line.bytes().len())
    }

    fn take_finished_call(&mut self) -> Option<Call> {
        // A capture of one direction has requests that no answer ever ends.
        let is_crowded = self.calls.len() > limits::OPEN_CALLS;
        self.calls
            .pop_front_if(|call| is_crowded || call.is_complete())
    }

    /// The call whose message `sender` is sending, or will send next.
    fn current(&mut self, sender: Peer) -> Option<&mut Call> {
        self.calls.iter_mut().find(|call| !call.is_ended[sender])
    }

    fn read(
        &mut self,
        sender: Peer,
        mut bytes: &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) -> Option<Switch> {
        if starts_message(sender, bytes) {
            self.allow_for_new_message(sender, context);
        }
        while !bytes.is_empty() {
            match self.states[sender] {
                State::Body(left) | State::Chunk(left) => {
                    let data = take_up_to(&mut bytes, left);
                    self.current(sender)?.add_data(sender, data, span, context);
                    self.count_down(sender, data.len() as u64);
                }
                State::BodyUntilClose => {
                    self.current(sender)?.add_data(sender, bytes, span, context);
                    break;
                }
                State::StartLine | State::Headers | State::ChunkSize | State::Trailers => {
                    if let Some(protocol) = self.read_line(sender, &mut bytes, span, context) {
                        let mut backlog = core::mem::take(&mut self.backlog);
                        backlog.push(sender, Piece::Bytes(bytes, span));
                        return Some(Switch { protocol, backlog });
                    }
                }
                State::AwaitingSwitch => {
                    self.backlog.push(sender, Piece::Bytes(bytes, span));
                    break;
                }
                State::Seeking(_) => break,
            }
        }
        None
    }

    /// Reads what starts like a message as one, wherever it is not certain that something else is due.
    fn allow_for_new_message(&mut self, sender: Peer, context: &mut Context<'_, '_>) {
        match self.states[sender] {
            State::Seeking(_) => self.states[sender] = State::StartLine,
            // What was taken for the start of a line is the end of a body from before the capture.
            State::StartLine
                if !context.facts.has_start && !self.lines[sender].bytes().is_empty() =>
            {
                self.lines[sender] = Gatherer::default();
                context.lose(Unread::StartedEarlier);
            }
            State::Body(_) | State::ChunkSize => {
                let call = self.current(sender);
                if call.is_some_and(|call| call.may_omit_body(sender)) {
                    self.await_next_message(sender);
                }
            }
            _ => {}
        }
    }

    /// Moves on by `count` bytes of a body or a chunk, which has that many left or more.
    fn count_down(&mut self, sender: Peer, count: u64) {
        match self.states[sender] {
            State::Body(left) if left == count => self.await_next_message(sender),
            State::Body(left) => self.states[sender] = State::Body(left - count),
            State::Chunk(left) if left == count => self.states[sender] = State::ChunkSize,
            State::Chunk(left) => self.states[sender] = State::Chunk(left - count),
            _ => {}
        }
    }

    /// Takes bytes up to the end of a line, and acts on the line if it is whole.
    fn read_line(
        &mut self,
        sender: Peer,
        bytes: &mut &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) -> Option<Protocol> {
        let line_feed = memchr::memchr(b'\n', bytes);
        let length = line_feed.map_or(bytes.len(), |index| index + 1);
        self.lines[sender].push(take_up_to(bytes, length as u64), span);
        let field_bytes = self.current(sender).map_or(0, |call| call.field_bytes());
        if self.lines[sender].bytes().len() + field_bytes > limits::HEAD_BYTES {
            self.lose_place(
                sender,
                Unread::Malformed("a head of more than 1 MiB"),
                context,
            );
            return None;
        }
        line_feed?;

        let (line, span) = self.lines[sender].take(span);
        let line = line.trim_ascii_end();
        match (self.states[sender], line.is_empty()) {
            (State::Headers, true) => return self.end_head(sender, &span, context),
            (State::Trailers, true) => self.end_message(sender, &span),
            // A blank line ends each chunk, and some clients send one after a body.
            (_, true) => {}
            (State::StartLine, false) => self.begin_message(sender, line, &span, context),
            (State::ChunkSize, false) => self.begin_chunk(sender, line, context),
            (_, false) => self.add_field(sender, line, &span),
        }
        None
    }

    fn begin_message(
        &mut self,
        sender: Peer,
        line: &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        let line = String::from_utf8_lossy(line);
        let begun = match sender {
            Peer::Client => self.begin_request(&line, span, context),
            Peer::Server => self.begin_response(&line, span, context),
        };
        if begun.is_some() {
            self.states[sender] = State::Headers;
        } else if !context.facts.has_start {
            self.lose_place(sender, Unread::StartedEarlier, context);
        } else if self.calls.is_empty() && !context.facts.has_calls() {
            self.lose_place(sender, Unread::NotHttp, context);
        } else {
            self.lose_place(
                sender,
                Unread::Malformed("bytes that start no message of HTTP"),
                context,
            );
        }
    }

    /// Reads `GET /path HTTP/1.1`.
    fn begin_request(
        &mut self,
        line: &str,
        span: &Span,
        context: &mut Context<'_, '_>,
    ) -> Option<()> {
        let (method, rest) = line.split_once(' ')?;
        let (target, version) = rest.rsplit_once(' ')?;
        if !starts_message(Peer::Client, line.as_bytes()) || !version.starts_with("HTTP/1.") {
            return None;
        }
        let mut call = Call::new(span, context);
        call.entry.method = Some(method.to_owned());
        call.target = Some(target.to_owned());
        call.entry.request = Some(Message::new(version));
        call.touch(Peer::Client, span);
        call.complete_url(context);
        self.calls.push_back(call);
        Some(())
    }

    /// Reads `HTTP/1.1 200 OK`.
    fn begin_response(
        &mut self,
        line: &str,
        span: &Span,
        context: &mut Context<'_, '_>,
    ) -> Option<()> {
        let (version, rest) = line.split_once(' ')?;
        let (status, reason) = rest.split_once(' ').unwrap_or((rest, ""));
        let status = status
            .parse()
            .ok()
            .filter(|_| version.starts_with("HTTP/1."))?;
        if self.current(Peer::Server).is_none() {
            let cause = match self.states.client {
                State::Seeking(cause) => cause,
                _ if !context.facts.has_start => Unread::StartedEarlier,
                _ => Unread::Malformed("a response that no request came before"),
            };
            let mut call = Call::new(span, context);
            call.lose_rest(Peer::Client, cause);
            self.calls.push_back(call);
        }
        let call = self.current(Peer::Server)?;
        call.entry.status = Some(status);
        call.entry.reason = Some(reason.to_owned());
        call.entry.response = Some(Message::new(version));
        call.touch(Peer::Server, span);
        Some(())
    }

    fn add_field(&mut self, sender: Peer, line: &[u8], span: &Span) {
        let is_trailer = self.states[sender] == State::Trailers;
        let Some(call) = self.current(sender) else {
            return;
        };
        call.touch(sender, span);
        let colon = memchr::memchr(b':', line).filter(|_| !line[0].is_ascii_whitespace());
        let (name, value) = match colon {
            Some(colon) => (&line[..colon], &line[colon + 1..]),
            None => (&[][..], line),
        };
        let field = (name.to_vec(), value.trim_ascii().to_vec());
        call.count_field(&field);

        let Some(message) = call.message_mut(sender) else {
            return;
        };
        let fields = if is_trailer {
            &mut message.trailers
        } else {
            &mut message.headers
        };
        match fields.last_mut() {
            // A line without a name of its own goes on with the one before, which may be a credential.
            Some((_, value)) if colon.is_none() => {
                value.push(b' ');
                value.extend(field.1);
            }
            _ => fields.push(field),
        }
    }

    fn end_head(
        &mut self,
        sender: Peer,
        span: &Span,
        context: &mut Context<'_, '_>,
    ) -> Option<Protocol> {
        self.current(sender)?.touch(sender, span);
        let body = match sender {
            Peer::Client => self.end_request_head(context)?,
            Peer::Server if self.agrees_to_switch() => return self.switch(context),
            Peer::Server => self.end_response_head()?,
        };
        match body {
            State::Body(0) => self.await_next_message(sender),
            body => self.states[sender] = body,
        }
        None
    }

    /// Gives the state in which its body is read.
    fn end_request_head(&mut self, context: &Context<'_, '_>) -> Option<State> {
        let call = self.current(Peer::Client)?;
        call.complete_url(context);
        Some(framing(call.message(Peer::Client)?).unwrap_or(State::Body(0)))
    }

    /// Gives the state in which what follows is read.
    fn end_response_head(&mut self) -> Option<State> {
        let call = self.current(Peer::Server)?;
        if call.set_interim_aside() {
            return Some(State::StartLine);
        }
        let has_no_body = call.has_method("HEAD") || matches!(call.entry.status, Some(204 | 304));
        Some(match has_no_body {
            true => State::Body(0),
            false => framing(call.message(Peer::Server)?).unwrap_or(State::BodyUntilClose),
        })
    }

    fn begin_chunk(&mut self, sender: Peer, line: &[u8], context: &mut Context<'_, '_>) {
        let digits = line.split(|&byte| byte == b';').next().unwrap_or_default();
        let digits = str::from_utf8(digits.trim_ascii()).unwrap_or_default();
        match u64::from_str_radix(digits, 16) {
            Ok(0) => self.states[sender] = State::Trailers,
            Ok(length) => self.states[sender] = State::Chunk(length),
            Err(_) => self.lose_place(sender, Unread::Malformed("a chunk without a size"), context),
        }
    }

    fn end_message(&mut self, sender: Peer, span: &Span) {
        if let Some(call) = self.current(sender) {
            call.touch(sender, span);
        }
        self.await_next_message(sender);
    }

    fn await_next_message(&mut self, sender: Peer) {
        let Some(call) = self.current(sender) else {
            return;
        };
        call.is_ended[sender] = true;
        let awaits_switch = sender == Peer::Client && call.may_switch();
        self.states[sender] = if awaits_switch {
            State::AwaitingSwitch
        } else {
            State::StartLine
        };
    }

    fn agrees_to_switch(&mut self) -> bool {
        self.current(Peer::Server)
            .is_some_and(|call| match call.entry.status {
                Some(200..300) => call.has_method("CONNECT"),
                status => status == Some(SWITCHING_PROTOCOLS),
            })
    }

    /// Ends every call but the one that goes on in the new protocol.
    fn switch(&mut self, context: &mut Context<'_, '_>) -> Option<Protocol> {
        let index = self.calls.iter().position(|call| !call.is_ended.server)?;
        let mut call = self.calls.remove(index)?;
        for other in self.calls.drain(..) {
            other.finish(context);
        }

        let upgrades_to = |name| {
            call.message(Peer::Server)
                .is_some_and(|response| response.lists("upgrade", name))
        };
        if upgrades_to("websocket") {
            call.open_websocket();
            return Some(Protocol::WebSocket(Box::new(call)));
        }
        if upgrades_to("h2c") {
            call.set_interim_aside();
            return Some(Protocol::Http2(Box::new(Http2::after_upgrade(call))));
        }

        let url = call
            .entry
            .url
            .as_deref()
            .filter(|_| call.has_method("CONNECT"));
        let tunnel = url.and_then(|url| Some(url.rsplit(['/', '@']).next()?.to_owned()));
        call.is_ended.server = true;
        call.finish(context);
        if let Some(authority) = tunnel {
            context.facts.enter_tunnel(authority);
        }
        Some(Protocol::default())
    }

    /// Reads what the client sent meanwhile as HTTP, once it is clear that there will be no switch.
    fn resume_unless_switching(&mut self, context: &mut Context<'_, '_>) {
        let is_undecided = self.calls.back().is_some_and(|call| !call.is_ended.server);
        if self.states.client != State::AwaitingSwitch || is_undecided {
            return;
        }
        self.states.client = State::StartLine;
        for (sender, piece) in core::mem::take(&mut self.backlog).iter() {
            self.receive(sender, piece, context);
        }
    }

    /// Steps over a gap. Only inside a body or a chunk is it known what the gap held.
    fn skip(
        &mut self,
        sender: Peer,
        length: Option<u64>,
        cause: Unread,
        context: &mut Context<'_, '_>,
    ) {
        let inside_body = match (self.states[sender], length) {
            (State::Body(left) | State::Chunk(left), Some(length)) if length <= left => length,
            (State::BodyUntilClose, _) => 0,
            _ => return self.lose_place(sender, cause, context),
        };
        if let Some(call) = self.current(sender) {
            call.lose(sender, cause);
        }
        self.count_down(sender, inside_body);
    }

    /// Gives up on all that `sender` owes, since any of it may have been in what was not read. A later
    /// response is thus never taken for the answer to an earlier request.
    fn lose_place(&mut self, sender: Peer, cause: Unread, context: &mut Context<'_, '_>) {
        let is_in_head = self.states[sender] == State::Headers;
        if let Some(call) = self.current(sender).filter(|_| is_in_head) {
            call.complete_url(context);
            call.lose_some_fields(sender, cause);
        }
        if self.current(sender).is_none() {
            context.lose(cause);
        }
        while let Some(call) = self.current(sender) {
            call.lose_rest(sender, cause);
        }
        self.lines[sender] = Gatherer::default();
        self.states[sender] = State::Seeking(cause);
    }
}

impl Call {
    /// Makes the target of the request line a URL, with the `Host` if that has come.
    fn complete_url(&mut self, context: &Context<'_, '_>) {
        let (Some(request), Some(target)) = (&self.entry.request, &self.target) else {
            return;
        };
        self.entry.url = Some(absolute_url(
            None,
            request.header("host"),
            target.as_bytes(),
            context,
        ));
        if request.lists("upgrade", "websocket") {
            self.use_websocket_scheme();
        }
    }

    /// Whether a body that was declared, and has not begun, may never come. A client that is refused while
    /// it waits for `100 Continue` need not send its own, and a request that is lost may have been a `HEAD`.
    fn may_omit_body(&self, sender: Peer) -> bool {
        let Some(message) = self
            .message(sender)
            .filter(|message| message.body.is_empty())
        else {
            return false;
        };
        match sender {
            Peer::Client => self.entry.status.is_some() && message.lists("expect", "100-continue"),
            Peer::Server => self.entry.method.is_none(),
        }
    }

    /// Whether the request asks for another protocol, and has no answer yet.
    fn may_switch(&self) -> bool {
        let asks_upgrade = self
            .message(Peer::Client)
            .is_some_and(|request| request.header("upgrade").is_some());
        (asks_upgrade || self.has_method("CONNECT")) && !self.is_ended.server
    }
}

/// How a message says where its body ends, if it does.
fn framing(message: &Message) -> Option<State> {
    if message.lists("transfer-encoding", "chunked") {
        return Some(State::ChunkSize);
    }
    message.content_length().map(State::Body)
}

/// Whether `bytes` start like a request line or a status line, whichever `sender` would send.
pub(in crate::formats::pcap) fn starts_message(sender: Peer, bytes: &[u8]) -> bool {
    if sender == Peer::Server {
        return bytes.starts_with(b"HTTP/1.");
    }
    let is_of_method = |byte: &&u8| byte.is_ascii_uppercase() || b"-_".contains(byte);
    let method_length = bytes
        .iter()
        .take(METHOD_BYTES)
        .take_while(is_of_method)
        .count();
    let (method, rest) = bytes.split_at(method_length);
    let starts_target = [&b" /"[..], b" *", b" http"]
        .iter()
        .any(|start| rest.starts_with(start));
    method_length >= 3 && (starts_target || (method == b"CONNECT" && rest.starts_with(b" ")))
}
