//! Puts each stream of a connection in order, for HTTP/3.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::limits;

use super::frames::StreamFrame;
use crate::formats::pcap::context::Context;
use crate::formats::pcap::http::Http3;
use crate::formats::pcap::peers::Peer;
use crate::formats::pcap::reassembly::Reassembly;
use crate::formats::pcap::span::Span;
use crate::formats::pcap::trouble::Unread;

/// Each call has two, and those that were broken off stay.
const OPEN_STREAMS: usize = 4 * limits::OPEN_CALLS;

/// What it takes to remember that a stream has ended.
const ENDED_STREAM_BYTES: usize = 32;

#[derive(Default)]
pub(super) struct Streams {
    /// By their numbers and their senders.
    open: BTreeMap<(u64, Peer), Stream>,
    /// Frames of these are retransmissions.
    ended: BTreeSet<(u64, Peer)>,
    pub http: Http3,
}

#[derive(Default)]
struct Stream {
    data: Reassembly,
    /// Known once its last frame has come.
    length: Option<u64>,
}

impl Streams {
    pub fn receive(
        &mut self,
        sender: Peer,
        frame: &StreamFrame<'_>,
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        let key = (frame.stream, sender);
        if self.ended.contains(&key) {
            return;
        }
        if self.open.len() >= OPEN_STREAMS && !self.open.contains_key(&key) {
            return context.abandon(sender, Unread::MemoryLimit);
        }
        let stream = self.open.entry(key).or_default();
        if frame.is_last {
            stream.length = Some(frame.offset + frame.bytes.len() as u64);
        }
        stream
            .data
            .receive(frame.offset, frame.bytes, span, |bytes, span| {
                self.http
                    .receive(sender, frame.stream, bytes, span, context);
            });

        if stream
            .length
            .is_some_and(|length| stream.data.reaches(length))
        {
            self.open.remove(&key);
            self.ended.insert(key);
            self.http.end(sender, frame.stream, span, context);
        }
    }

    pub fn finish(mut self, context: &mut Context<'_, '_>) {
        let cause = context.facts.unread().unwrap_or(Unread::Gap);
        for ((number, sender), stream) in self.open {
            if stream.data.first().is_some() {
                self.http.lose(sender, number, cause, context);
            }
        }
        self.http.finish(context);
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let open = self
            .open
            .values()
            .map(|stream| size_of::<Stream>() + stream.data.weight());
        open.sum::<usize>() + self.ended.len() * ENDED_STREAM_BYTES + self.http.weight()
    }
}
