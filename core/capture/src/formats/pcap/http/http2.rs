//! Reads HTTP/2 (RFC 9113).
//!
//! After a gap, reading goes on at the next header of a frame that fits the open streams.

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::call::Call;
use super::hpack::Hpack;
use super::streams::Streams;
use crate::formats::pcap::context::Context;
use crate::formats::pcap::cursor::Cursor;
use crate::formats::pcap::peers::{Both, Peer};
use crate::formats::pcap::span::{Gatherer, Span, take_up_to};
use crate::formats::pcap::stream::Piece;
use crate::formats::pcap::trouble::{Failure, Unread};

const VERSION: &str = "HTTP/2";
const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const FRAME_HEADER_BYTES: usize = 9;
const STREAM_MASK: u32 = 0x7fff_ffff;

/// The longest frame, unless a peer has asked for longer ones.
const USUAL_FRAME_BYTES: u32 = 16_384;

/// How far the number of the next stream may have moved on in a gap.
const LOST_STREAMS: u64 = 256;

// The types of frames.
const DATA: u8 = 0;
const HEADERS: u8 = 1;
const RST_STREAM: u8 = 3;
const SETTINGS: u8 = 4;
const PUSH_PROMISE: u8 = 5;
const GOAWAY: u8 = 7;
const CONTINUATION: u8 = 9;

// Their flags.
const END_STREAM: u8 = 0x01;
const END_HEADERS: u8 = 0x04;
const PADDED: u8 = 0x08;
const PRIORITY: u8 = 0x20;

const PRIORITY_BYTES: u64 = 5;

// The codes that tell of no error.
const NO_ERROR: u32 = 0;
const CANCEL: u32 = 8;

#[derive(Clone, Copy)]
struct FrameHeader {
    length: u32,
    kind: u8,
    flags: u8,
    stream: u64,
}

/// What is expected next of one side.
#[derive(Clone, Copy)]
enum State {
    FrameHeader,
    /// The byte of a `DATA` frame that says how much padding it has.
    PaddingLength(FrameHeader),
    /// With the number of bytes that are left, and of those that pad them.
    Data(FrameHeader, u64, u64),
    /// A frame that is read as a whole.
    Payload(FrameHeader),
    /// With the number of bytes that are of no interest.
    Skipping(u64),
    /// A frame's header, after a gap.
    Seeking(Unread),
    Abandoned,
}

struct Direction {
    state: State,
    gathered: Gatherer,
    hpack: Hpack,
    /// A list of fields whose last frame has not come.
    block: Option<Block>,
}

struct Block {
    first_frame: FrameHeader,
    /// The stream on which the server will answer the request that this is.
    promised: Option<u64>,
    bytes: Gatherer,
}

pub(in crate::formats::pcap) struct Http2 {
    directions: Both<Direction>,
    streams: Streams,
    /// The highest stream that the client has opened.
    last_stream: u64,
}

impl Default for Http2 {
    fn default() -> Self {
        Self {
            directions: Both::from_fn(Direction::new),
            streams: Streams::default(),
            last_stream: 0,
        }
    }
}

impl Http2 {
    /// A connection whose first request was sent in HTTP/1.1, and is answered on stream 1.
    pub(super) fn after_upgrade(call: Call) -> Self {
        let mut http = Self {
            last_stream: 1,
            ..Self::default()
        };
        http.streams.insert(1, call);
        http
    }

    pub fn receive(&mut self, sender: Peer, piece: Piece<'_>, context: &mut Context<'_, '_>) {
        match piece {
            Piece::Bytes(mut bytes, span) => {
                while !bytes.is_empty() {
                    self.read(sender, &mut bytes, span, context);
                }
            }
            Piece::Gap(length, cause) => self.skip(sender, length, cause, context),
            Piece::End(_) => {}
        }
    }

    pub fn finish(self, context: &mut Context<'_, '_>) {
        if let State::Seeking(cause) = self.directions.server.state {
            context.facts.abandoned.server.get_or_insert(cause);
        }
        self.streams.finish_all(context);
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let unfinished = self.directions.sum(|direction| {
            let block = direction.block.as_ref();
            direction.hpack.weight()
                + direction.gathered.bytes().len()
                + block.map_or(0, |block| block.bytes.bytes().len())
        });
        unfinished + self.streams.weight()
    }

    /// Takes some of `bytes`.
    fn read(
        &mut self,
        sender: Peer,
        bytes: &mut &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        let direction = &mut self.directions[sender];
        match direction.state {
            State::FrameHeader => {
                if direction.gathered.fill(FRAME_HEADER_BYTES, bytes, span)
                    && let (header, span) = direction.gathered.take(span)
                    && let Some(header) = FrameHeader::parse(&header)
                {
                    self.begin_frame(sender, header, &span, context);
                }
            }
            State::PaddingLength(header) => {
                let padding = u64::from(take_up_to(bytes, 1)[0]);
                let Some(length) = u64::from(header.length).checked_sub(1 + padding) else {
                    return self.abandon(
                        sender,
                        Unread::Malformed("a frame with too much padding"),
                        context,
                    );
                };
                self.continue_data(sender, header, length, padding, Some(span), context);
            }
            State::Data(header, left, padding) => {
                let data = take_up_to(bytes, left);
                if let Some(call) = self.streams.get(header.stream) {
                    call.add_data(sender, data, span, context);
                }
                self.continue_data(
                    sender,
                    header,
                    left - data.len() as u64,
                    padding,
                    Some(span),
                    context,
                );
            }
            State::Payload(header) => {
                if direction.gathered.fill(header.length as usize, bytes, span) {
                    let (payload, span) = direction.gathered.take(span);
                    self.read_frame(sender, header, &payload, &span, context);
                }
            }
            State::Skipping(left) => {
                direction.state = State::skipping(left - take_up_to(bytes, left).len() as u64);
            }
            State::Seeking(_) => self.seek(sender, bytes, span, context),
            State::Abandoned => *bytes = &[],
        }
    }

    fn begin_frame(
        &mut self,
        sender: Peer,
        header: FrameHeader,
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        let length = u64::from(header.length);
        self.directions[sender].state = match header.kind {
            DATA if header.has(PADDED) => State::PaddingLength(header),
            DATA => return self.continue_data(sender, header, length, 0, Some(span), context),
            HEADERS | CONTINUATION | PUSH_PROMISE | RST_STREAM | GOAWAY => match length {
                0 => return self.read_frame(sender, header, &[], span, context),
                _ => State::Payload(header),
            },
            _ => State::skipping(length),
        };
    }

    /// Goes on with a `DATA` frame of which `left` bytes are still to come.
    fn continue_data(
        &mut self,
        sender: Peer,
        header: FrameHeader,
        left: u64,
        padding: u64,
        span: Option<&Span>,
        context: &mut Context<'_, '_>,
    ) {
        if left > 0 {
            self.directions[sender].state = State::Data(header, left, padding);
            return;
        }
        self.directions[sender].state = State::skipping(padding);
        if header.has(END_STREAM) {
            self.end_stream(sender, header.stream, span, context);
        }
    }

    fn end_stream(
        &mut self,
        sender: Peer,
        stream: u64,
        span: Option<&Span>,
        context: &mut Context<'_, '_>,
    ) {
        let Some(call) = self.streams.get(stream) else {
            return;
        };
        match span {
            Some(span) => call.end(sender, span),
            None => call.is_ended[sender] = true,
        }
        self.streams.finish_if_complete(stream, context);
    }

    fn read_frame(
        &mut self,
        sender: Peer,
        header: FrameHeader,
        payload: &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        self.directions[sender].state = State::FrameHeader;
        let payload = Cursor(payload);
        let outcome = match header.kind {
            RST_STREAM => self.reset_stream(sender, header.stream, payload, context),
            GOAWAY => go_away(sender, payload, context),
            _ => self.add_to_block(sender, header, payload, span, context),
        };
        if outcome.is_none() {
            self.abandon(
                sender,
                Unread::Malformed("a malformed frame of HTTP/2"),
                context,
            );
        }
    }

    fn reset_stream(
        &mut self,
        sender: Peer,
        stream: u64,
        mut payload: Cursor<'_>,
        context: &mut Context<'_, '_>,
    ) -> Option<()> {
        let code = payload.u32()?;
        if let Some(call) = self.streams.get(stream) {
            call.reset(
                sender,
                VERSION,
                code.into(),
                !matches!(code, NO_ERROR | CANCEL),
            );
            // An answer that was on its way when the client gave up is still in the capture.
            if sender == Peer::Server || call.is_ended.server {
                self.streams.finish(stream, context);
            }
        }
        Some(())
    }

    fn add_to_block(
        &mut self,
        sender: Peer,
        header: FrameHeader,
        mut payload: Cursor<'_>,
        span: &Span,
        context: &mut Context<'_, '_>,
    ) -> Option<()> {
        let mut block = match (header.kind, self.directions[sender].block.take()) {
            (CONTINUATION, unfinished) => unfinished?,
            (_, Some(_)) => return None,
            (_, None) => Block::begin(header, &mut payload)?,
        };
        block.bytes.push(payload.0, span);
        if block.bytes.bytes().len() > limits::HEAD_BYTES {
            return None;
        }
        if !header.has(END_HEADERS) {
            self.directions[sender].block = Some(block);
            return Some(());
        }
        self.read_block(sender, block, span, context)
    }

    fn read_block(
        &mut self,
        sender: Peer,
        mut block: Block,
        last: &Span,
        context: &mut Context<'_, '_>,
    ) -> Option<()> {
        let (bytes, span) = block.bytes.take(last);
        let (fields, loss) = self.directions[sender].hpack.decode(&bytes)?;
        let stream = block.promised.unwrap_or(block.first_frame.stream);
        let (author, is_last) = match block.promised {
            Some(_) => (Peer::Client, true),
            None => (sender, block.first_frame.has(END_STREAM)),
        };

        let is_new = stream % 2 == 1 && stream > self.last_stream;
        if is_new || block.promised.is_some() {
            self.open_stream(stream, author, &span, context);
        }
        if let Some(call) = self.streams.get(stream) {
            call.add_fields(author, fields, VERSION, &span, context);
            if let Some(cause) = loss {
                call.lose_some_fields(author, cause);
            }
        }
        if is_last {
            self.end_stream(author, stream, Some(&span), context);
        }
        self.streams.enforce_limits(context);
        Some(())
    }

    fn open_stream(
        &mut self,
        stream: u64,
        author: Peer,
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        let mut call = Call::new(span, context);
        if stream.is_multiple_of(2) {
            let sentence = "The server pushed this response, and wrote its request itself.";
            call.entry.limitations.push(sentence.to_owned());
        } else if author == Peer::Client {
            self.last_stream = stream;
        } else {
            call.lose_rest(
                Peer::Client,
                context.facts.abandoned.client.unwrap_or(Unread::Gap),
            );
        }
        if !self.streams.contains(stream) {
            self.streams.insert(stream, call);
        }
    }

    fn skip(
        &mut self,
        sender: Peer,
        length: Option<u64>,
        cause: Unread,
        context: &mut Context<'_, '_>,
    ) {
        match (self.directions[sender].state, length) {
            (State::Data(header, left, padding), Some(length)) if length <= left => {
                if let Some(call) = self.streams.get(header.stream) {
                    call.lose(sender, cause);
                }
                self.continue_data(sender, header, left - length, padding, None, context);
            }
            (State::Skipping(left), Some(length)) if length <= left => {
                self.directions[sender].state = State::skipping(left - length);
            }
            (State::Abandoned, _) => {}
            _ => self.lose_place(sender, cause, context),
        }
    }

    /// Notes that any frames of `sender` may have been lost.
    fn lose_place(&mut self, sender: Peer, cause: Unread, context: &mut Context<'_, '_>) {
        let may_lose_fields = sender == Peer::Client || self.may_lose_fields();
        self.streams.finish_cancelled(context);
        for call in self.streams.iter().filter(|call| !call.is_ended[sender]) {
            match call.message(sender) {
                Some(_) => call.lose(sender, cause),
                None => call.suspected_loss = Some(cause),
            }
        }
        // Whole requests may be gone, of which no call will tell.
        if sender == Peer::Client {
            context.lose(cause);
        }

        let direction = &mut self.directions[sender];
        if may_lose_fields {
            direction.hpack = Hpack::after_loss(cause);
        }
        direction.block = None;
        direction.gathered = Gatherer::default();
        direction.state = State::Seeking(cause);
    }

    /// Whether the server may be about to send a head or trailers.
    fn may_lose_fields(&mut self) -> bool {
        self.streams.iter().any(|call| {
            let expects_trailers = call
                .message(Peer::Client)
                .is_some_and(|request| request.lists("te", "trailers"));
            !call.is_ended.server && (call.entry.status.is_none() || expects_trailers)
        })
    }

    /// Looks for nine bytes that can only be the header of data or of a head, on a stream that is open or next.
    fn seek(
        &mut self,
        sender: Peer,
        bytes: &mut &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        // The header may have begun in the piece before.
        let (mut joined, _) = self.directions[sender].gathered.take(span);
        let carried = joined.len();
        joined.extend_from_slice(bytes);

        let is_plausible = |header: &FrameHeader| {
            let allowed_flags = match header.kind {
                DATA => END_STREAM,
                HEADERS => END_STREAM | END_HEADERS | PRIORITY,
                _ => return false,
            };
            let next_streams = self.last_stream + 1..self.last_stream + LOST_STREAMS;
            let is_new_request = (sender, header.kind) == (Peer::Client, HEADERS)
                && header.stream % 2 == 1
                && next_streams.contains(&header.stream);
            header.flags & !allowed_flags == 0
                && header.length <= USUAL_FRAME_BYTES
                && (is_new_request || self.streams.contains(header.stream))
        };
        let mut candidates = joined.windows(FRAME_HEADER_BYTES).enumerate();
        let found = candidates.find_map(|(index, window)| {
            Some((index, FrameHeader::parse(window).filter(is_plausible)?))
        });
        match found {
            Some((index, header)) => {
                *bytes = &bytes[index + FRAME_HEADER_BYTES - carried..];
                self.begin_frame(sender, header, span, context);
            }
            None => {
                let tail = &joined[joined.len().saturating_sub(FRAME_HEADER_BYTES - 1)..];
                self.directions[sender].gathered.push(tail, span);
                *bytes = &[];
            }
        }
    }

    fn abandon(&mut self, sender: Peer, cause: Unread, context: &mut Context<'_, '_>) {
        self.directions[sender] = Direction::new(sender);
        self.directions[sender].state = State::Abandoned;
        context.abandon(sender, cause);
    }
}

impl Direction {
    fn new(sender: Peer) -> Self {
        Self {
            state: match sender {
                Peer::Client => State::Skipping(PREFACE.len() as u64),
                Peer::Server => State::FrameHeader,
            },
            gathered: Gatherer::default(),
            hpack: Hpack::default(),
            block: None,
        }
    }
}

impl State {
    fn skipping(count: u64) -> Self {
        match count {
            0 => Self::FrameHeader,
            _ => Self::Skipping(count),
        }
    }
}

impl FrameHeader {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut cursor = Cursor(bytes);
        Some(Self {
            length: cursor.u24()?,
            kind: cursor.u8()?,
            flags: cursor.u8()?,
            stream: (cursor.u32()? & STREAM_MASK).into(),
        })
    }

    fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

impl Block {
    /// Takes what stands around the fields off the payload of a `HEADERS` or a `PUSH_PROMISE`.
    fn begin(header: FrameHeader, payload: &mut Cursor<'_>) -> Option<Self> {
        if header.has(PADDED) {
            let padding = payload.u8()?;
            payload.0 = &payload.0[..payload.0.len().checked_sub(padding.into())?];
        }
        let mut promised = None;
        if header.kind == PUSH_PROMISE {
            promised = Some((payload.u32()? & STREAM_MASK).into());
        } else if header.has(PRIORITY) {
            payload.bytes(PRIORITY_BYTES)?;
        }
        Some(Self {
            first_frame: header,
            promised,
            bytes: Gatherer::default(),
        })
    }
}

fn go_away(sender: Peer, mut payload: Cursor<'_>, context: &mut Context<'_, '_>) -> Option<()> {
    let _last_stream = payload.u32()?;
    let code = payload.u32()?;
    if code != NO_ERROR {
        context.fail(Failure::Protocol(sender, VERSION, code.into()));
    }
    Some(())
}

/// Whether `bytes`, of which there are a dozen or more, start as a client's do.
pub(in crate::formats::pcap) fn starts_with_preface(bytes: &[u8]) -> bool {
    bytes.starts_with(&PREFACE[.."PRI * HTTP/2".len()])
}

/// Whether `bytes` start as a server's do.
pub(in crate::formats::pcap) fn starts_with_settings(bytes: &[u8]) -> bool {
    FrameHeader::parse(bytes).is_some_and(|header| header.kind == SETTINGS && header.stream == 0)
}
