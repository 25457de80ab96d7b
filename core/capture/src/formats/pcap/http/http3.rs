//! Reads HTTP/3 (RFC 9114) from the streams of QUIC.
//!
//! A list of fields may refer to entries that QPACK's encoder stream has not brought yet. It then
//! waits, and its call with it, while the call's data is taken as usual.

use alloc::collections::{BTreeMap, VecDeque};

use afterwire_base::limits;
use afterwire_base::prelude::*;
use compcol::qpack::QpackDecoder;

use super::call::Call;
use super::hpack::{TABLE_BYTES, TABLE_BYTES_PER_BYTE};
use super::streams::Streams;
use crate::formats::pcap::context::Context;
use crate::formats::pcap::cursor::{Cursor, varint_length};
use crate::formats::pcap::peers::{Both, Peer};
use crate::formats::pcap::span::{Gatherer, Span, take_up_to};
use crate::formats::pcap::trouble::Unread;

const VERSION: &str = "HTTP/3";

// The types of frames.
const DATA: u64 = 0;
const HEADERS: u64 = 1;
const SETTINGS: u64 = 4;

// The types of the streams that go one way.
const CONTROL_STREAM: u64 = 0;
const PUSH_STREAM: u64 = 1;
const ENCODER_STREAM: u64 = 2;

const QPACK_MAX_TABLE_CAPACITY: u64 = 1;

/// A call has two heads, and perhaps trailers and a few interim responses.
const BLOCKED_LISTS: usize = 16;

// The codes that tell of no error. Some clients also send 0.
const NO_ERROR: u64 = 0x100;
const REQUEST_CANCELLED: u64 = 0x10c;

/// What is expected next on one stream, from one side.
#[derive(Clone, Copy)]
enum State {
    StreamType,
    FrameType,
    /// With the frame's type.
    FrameLength(u64),
    /// With the frame's type, and the number of bytes that are left.
    Streamed(u64, u64),
    /// A frame that is read as a whole, with its type and its length.
    Payload(u64, usize),
    EncoderInstructions,
    Ignored,
}

struct Reader {
    state: State,
    gathered: Gatherer,
}

/// Decodes the fields that one side sends.
#[derive(Default)]
struct Fields {
    /// It is made once the other side has said how large the table may be.
    decoder: Option<QpackDecoder>,
    /// The encoder's instructions that came before that.
    early_instructions: Vec<u8>,
    /// How many bytes of instructions the decoder has had.
    instruction_bytes: usize,
}

/// A list of fields that cannot be decoded yet.
struct Blocked {
    sender: Peer,
    bytes: Vec<u8>,
    span: Span,
}

#[derive(Default)]
pub(in crate::formats::pcap) struct Http3 {
    readers: BTreeMap<(u64, Peer), Reader>,
    fields: Both<Fields>,
    /// By stream, in order.
    blocked: BTreeMap<u64, VecDeque<Blocked>>,
    streams: Streams,
}

impl Http3 {
    /// Takes the next bytes of a stream.
    pub fn receive(
        &mut self,
        sender: Peer,
        stream: u64,
        mut bytes: &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        let mut reader = match self.readers.remove(&(stream, sender)) {
            Some(reader) => reader,
            None => self.begin_stream(sender, stream, span, context),
        };
        while !bytes.is_empty() {
            reader.state = self.read(&mut reader, (sender, stream), &mut bytes, span, context);
        }
        self.readers.insert((stream, sender), reader);
    }

    /// Notes that all of a stream has come from `sender`.
    pub fn end(&mut self, sender: Peer, stream: u64, span: &Span, context: &mut Context<'_, '_>) {
        self.readers.remove(&(stream, sender));
        if let Some(call) = self.streams.get(stream) {
            call.end(sender, span);
        }
        self.finish_if_complete(stream, context);
    }

    /// Notes that `sender` has broken off its side of a stream, or asked the other side to.
    pub fn reset(&mut self, sender: Peer, stream: u64, code: u64) {
        if let Some(call) = self.streams.get(stream) {
            call.reset(sender, VERSION, code, Self::is_error(code));
        }
    }

    /// Notes that the rest of a stream is behind a gap.
    pub fn lose(
        &mut self,
        sender: Peer,
        stream: u64,
        cause: Unread,
        context: &mut Context<'_, '_>,
    ) {
        match self.streams.get(stream) {
            // What is lost on a stream that was broken off is never sent again.
            Some(call) if call.failure.is_some() => {}
            Some(call) => call.lose_rest(sender, cause),
            None => context.lose(cause),
        }
    }

    /// Whether a code with which a stream or a connection was closed tells of an error.
    pub fn is_error(code: u64) -> bool {
        !matches!(code, 0 | NO_ERROR | REQUEST_CANCELLED)
    }

    pub fn finish(mut self, context: &mut Context<'_, '_>) {
        let undecodable = Unread::Malformed("headers that refer to table entries which never came");
        for (stream, lists) in self.blocked {
            if let Some(call) = self.streams.get(stream) {
                for list in lists {
                    call.lose_rest(list.sender, context.facts.unread().unwrap_or(undecodable));
                }
            }
        }
        self.streams.finish_all(context);
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let readers = self
            .readers
            .values()
            .map(|reader| size_of::<Reader>() + reader.gathered.bytes().len());
        let blocked = self
            .blocked
            .values()
            .flatten()
            .map(|list| size_of::<Blocked>() + list.bytes.len());
        let instructions = self.fields.sum(Fields::weight);
        readers.chain(blocked).sum::<usize>() + instructions + self.streams.weight()
    }

    fn begin_stream(
        &mut self,
        sender: Peer,
        stream: u64,
        span: &Span,
        context: &mut Context<'_, '_>,
    ) -> Reader {
        // The two lowest bits of its number say who opened a stream, and whether it goes one way.
        let state = match stream % 4 {
            0 => State::FrameType,
            1 => State::Ignored,
            _ => State::StreamType,
        };
        if stream.is_multiple_of(4) && !self.streams.contains(stream) {
            let mut call = Call::new(span, context);
            call.touch(sender, span);
            self.streams.insert(stream, call);
        }
        Reader {
            state,
            gathered: Gatherer::default(),
        }
    }

    /// Takes some of `bytes`, and gives the reader's next state.
    fn read(
        &mut self,
        reader: &mut Reader,
        (sender, stream): (Peer, u64),
        bytes: &mut &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) -> State {
        let next = match reader.state {
            State::StreamType => reader
                .varint(bytes, span)
                .map(|kind| begin_one_way(kind, context)),
            State::FrameType => reader.varint(bytes, span).map(State::FrameLength),
            State::FrameLength(kind) => {
                reader
                    .varint(bytes, span)
                    .map(|length| match (kind, length) {
                        (SETTINGS, 0) => self.read_settings(sender, &[], context),
                        (_, 0) => State::FrameType,
                        (HEADERS | SETTINGS, _) if length > limits::HEAD_BYTES as u64 => {
                            self.lose(
                                sender,
                                stream,
                                Unread::Malformed("a head of more than 1 MiB"),
                                context,
                            );
                            State::Ignored
                        }
                        (HEADERS | SETTINGS, _) => State::Payload(kind, length as usize),
                        _ => State::Streamed(kind, length),
                    })
            }
            State::Streamed(kind, left) => {
                let data = take_up_to(bytes, left);
                if let Some(call) = self.streams.get(stream).filter(|_| kind == DATA) {
                    call.message_or_new(sender, VERSION);
                    call.add_data(sender, data, span, context);
                }
                Some(match left - data.len() as u64 {
                    0 => State::FrameType,
                    left => State::Streamed(kind, left),
                })
            }
            State::Payload(kind, length) => reader.gathered.fill(length, bytes, span).then(|| {
                let (bytes, span) = reader.gathered.take(span);
                if kind == SETTINGS {
                    return self.read_settings(sender, &bytes, context);
                }
                let lists = self.blocked.entry(stream).or_default();
                if lists.len() < BLOCKED_LISTS {
                    lists.push_back(Blocked {
                        sender,
                        bytes,
                        span,
                    });
                }
                self.unblock(stream, context);
                State::FrameType
            }),
            State::EncoderInstructions => {
                self.fields[sender].instruct(core::mem::take(bytes));
                self.unblock_all(context);
                None
            }
            State::Ignored => {
                *bytes = &[];
                None
            }
        };
        next.unwrap_or(reader.state)
    }

    /// A peer's settings limit the table of the other.
    fn read_settings(
        &mut self,
        sender: Peer,
        payload: &[u8],
        context: &mut Context<'_, '_>,
    ) -> State {
        let mut cursor = Cursor(payload);
        let mut settings = core::iter::from_fn(|| Some((cursor.varint()?, cursor.varint()?)));
        let setting = settings.find(|&(name, _)| name == QPACK_MAX_TABLE_CAPACITY);
        let capacity = setting.map_or(0, |(_, capacity)| capacity);
        if capacity <= TABLE_BYTES as u64 {
            self.fields[sender.other()].begin(capacity as usize);
            self.unblock_all(context);
        }
        State::FrameType
    }

    fn unblock_all(&mut self, context: &mut Context<'_, '_>) {
        let streams: Vec<u64> = self.blocked.keys().copied().collect();
        for stream in streams {
            self.unblock(stream, context);
        }
    }

    /// Decodes the lists of a stream, as far as their entries have come.
    fn unblock(&mut self, stream: u64, context: &mut Context<'_, '_>) {
        let Some(mut lists) = self.blocked.remove(&stream) else {
            return;
        };
        while let Some(list) = lists.front() {
            let Some(call) = self.streams.get(stream) else {
                return;
            };
            let Some(fields) = self.fields[list.sender].decode(&list.bytes) else {
                self.blocked.insert(stream, lists);
                return;
            };
            call.add_fields(list.sender, fields, VERSION, &list.span, context);
            self.streams.enforce_limits(context);
            lists.pop_front();
        }
        self.finish_if_complete(stream, context);
    }

    fn finish_if_complete(&mut self, stream: u64, context: &mut Context<'_, '_>) {
        if !self.blocked.contains_key(&stream) {
            self.streams.finish_if_complete(stream, context);
        }
    }
}

fn begin_one_way(stream_type: u64, context: &mut Context<'_, '_>) -> State {
    match stream_type {
        CONTROL_STREAM => State::FrameType,
        ENCODER_STREAM => State::EncoderInstructions,
        PUSH_STREAM => {
            context.lose(Unread::Malformed("a push of HTTP/3, which is not read"));
            State::Ignored
        }
        _ => State::Ignored,
    }
}

impl Reader {
    /// Takes bytes of an integer, and gives it once it is whole.
    fn varint(&mut self, bytes: &mut &[u8], span: &Span) -> Option<u64> {
        let first_byte = self.gathered.bytes().first().or(bytes.first())?;
        if !self.gathered.fill(varint_length(*first_byte), bytes, span) {
            return None;
        }
        let (gathered, _) = self.gathered.take(span);
        Cursor(&gathered).varint()
    }
}

impl Fields {
    fn weight(&self) -> usize {
        let table = self
            .instruction_bytes
            .saturating_mul(TABLE_BYTES_PER_BYTE)
            .min(TABLE_BYTES);
        table + self.early_instructions.len()
    }

    fn begin(&mut self, table_bytes: usize) {
        if self.decoder.is_none() {
            self.decoder = Some(QpackDecoder::with_limits(table_bytes, limits::HEAD_BYTES));
            let early_instructions = core::mem::take(&mut self.early_instructions);
            self.instruct(&early_instructions);
        }
    }

    fn instruct(&mut self, instructions: &[u8]) {
        match &mut self.decoder {
            // After an error it takes no more, so the lists that need more stay blocked and are reported.
            Some(decoder) => {
                let _ = decoder.feed_encoder_stream(instructions);
                self.instruction_bytes = self.instruction_bytes.saturating_add(instructions.len());
            }
            None => self.early_instructions.extend_from_slice(instructions),
        }
    }

    fn decode(&mut self, list: &[u8]) -> Option<Vec<compcol::hpack::HeaderField>> {
        match &mut self.decoder {
            Some(decoder) => decoder.decode_field_section(list).ok(),
            None => QpackDecoder::with_limits(0, limits::HEAD_BYTES)
                .decode_field_section(list)
                .ok(),
        }
    }
}
