//! Turns the segments of a TCP connection into its two streams.
//!
//! A segment is handed on once the bytes before it have been, and also the bytes of the other side
//! that it acknowledges. So a response never comes before its request, however the capture has them.
//!
//! A hole is waited for while a retransmission may fill it. One that the receiver has acknowledged
//! was lost by the capture, and not by the network, so it soon becomes a gap.

use super::context::Context;
use super::packet::{Packet, TcpHeader};
use super::peers::{Both, Peer};
use super::reassembly::Reassembly;
use super::span::{Span, Stamp};
use super::stream::{Piece, Protocol};
use super::trouble::{Failure, Unread};

/// How long a hole that was acknowledged is waited for, and how much may pile up behind it.
const ACKNOWLEDGED_HOLE_MS: f64 = 1000.0;
const ACKNOWLEDGED_HOLE_BYTES: usize = 1 << 20;

/// How much may pile up behind any hole.
const HOLE_BYTES: usize = 16 << 20;

/// More than any receiver is likely to allow at once.
const WINDOW_BYTES: u32 = 64 << 20;

/// A client that has sent its SYN this often, and got no answer, has not just begun.
const UNANSWERED_SYNS: u32 = 3;

#[derive(Default)]
pub(super) struct Tcp {
    directions: Both<Direction>,
    /// The number in the client's SYN, which tells a new connection from a repeated SYN.
    pub syn_sequence: Option<u32>,
    syns: u32,
    /// Whether the server has sent anything but a reset.
    is_accepted: bool,
    is_reset: bool,
    protocol: Protocol,
}

#[derive(Default)]
struct Direction {
    /// The sequence number of the byte at offset 0.
    origin: Option<u32>,
    stream: Reassembly<Extra>,
    /// How far the receiver has acknowledged it.
    acknowledged: u64,
    is_ended: bool,
}

/// What a segment has beside its bytes.
#[derive(Clone, Copy)]
struct Extra {
    /// How far it acknowledges the other direction.
    acknowledges: u64,
    /// How many more bytes it had, beyond the snap length.
    missing: u32,
    is_fin: bool,
}

impl Tcp {
    pub fn receive(
        &mut self,
        sender: Peer,
        packet: &Packet<'_>,
        header: TcpHeader,
        context: &mut Context<'_, '_>,
    ) {
        if header.is_reset {
            if self.directions[sender].is_near(header.sequence) {
                self.reset(sender, context);
            }
            return;
        }
        self.is_accepted |= sender == Peer::Server;
        if header.is_syn {
            self.note_syn(sender, header, packet.stamp, context);
        }

        // A SYN takes a sequence number of its own, before any data.
        let sequence = header.sequence.wrapping_add(header.is_syn.into());
        let offset = self.directions[sender].offset_of(sequence);
        let extra = Extra {
            acknowledges: self.note_acknowledgement(sender.other(), header),
            missing: packet.missing,
            is_fin: header.is_fin,
        };

        // What lies before the start of the capture is cut off.
        let too_old = usize::try_from(-offset).unwrap_or(0);
        if let Some(bytes) = packet.payload.get(too_old..)
            && (!bytes.is_empty() || extra.missing > 0 || extra.is_fin)
        {
            let offset = offset.max(0) as u64;
            let span = Span::from(packet.stamp);
            if self.is_due(sender, offset, extra) {
                self.deliver(sender, offset, bytes, &span, extra, context);
            } else {
                self.directions[sender]
                    .stream
                    .hold(offset, bytes, &span, extra);
            }
            self.deliver_held(context);
        }
        while self.has_waited_enough(packet.stamp) {
            self.stop_waiting(context);
        }
    }

    pub fn is_closed(&self) -> bool {
        self.is_reset || (self.directions.client.is_ended && self.directions.server.is_ended)
    }

    /// Hands on all that is held, and ends the calls that are under way.
    pub fn finish(mut self, context: &mut Context<'_, '_>) {
        self.flush(context);
        if !self.is_accepted && context.facts.bytes.client == 0 && self.syns >= UNANSWERED_SYNS {
            context.fail(Failure::Unanswered);
        }
        self.protocol.finish(context);
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        self.held_bytes() + self.protocol.weight()
    }

    fn note_syn(
        &mut self,
        sender: Peer,
        header: TcpHeader,
        now: Stamp,
        context: &mut Context<'_, '_>,
    ) {
        context.facts.has_start = true;
        // What came before it was of an earlier connection between the same ports.
        if self.directions[sender].stream.delivered == 0 && self.held_bytes() == 0 {
            self.directions[sender] = Direction::default();
        }
        match sender {
            Peer::Client => {
                self.syn_sequence = Some(header.sequence);
                self.syns += 1;
                context.facts.setup.begin(now);
            }
            Peer::Server => context.facts.setup.connect(now),
        }
    }

    /// Gives how far `header` acknowledges what `peer` has sent.
    fn note_acknowledgement(&mut self, peer: Peer, header: TcpHeader) -> u64 {
        let Some(sequence) = header.acknowledged else {
            return 0;
        };
        let direction = &mut self.directions[peer];
        let offset = direction.offset_of(sequence).max(0) as u64;
        direction.acknowledged = direction.acknowledged.max(offset);
        offset
    }

    fn reset(&mut self, sender: Peer, context: &mut Context<'_, '_>) {
        self.is_reset = true;
        self.flush(context);
        let is_refusal = sender == Peer::Server && !self.is_accepted && self.syns > 0;
        // A side that has closed in order answers whatever still comes with a reset.
        if is_refusal {
            context.fail(Failure::Refused);
        } else if !self.directions[sender].is_ended {
            context.fail(Failure::Reset(sender));
        }
    }

    fn is_due(&self, sender: Peer, offset: u64, extra: Extra) -> bool {
        let other = &self.directions[sender.other()];
        // The last that it acknowledges may be a FIN that is not in the capture.
        let last_acknowledged = extra.acknowledges.saturating_sub(1);
        self.directions[sender].stream.reaches(offset)
            && (other.is_ended || other.stream.reaches(last_acknowledged))
    }

    fn deliver(
        &mut self,
        sender: Peer,
        offset: u64,
        bytes: &[u8],
        span: &Span,
        extra: Extra,
        context: &mut Context<'_, '_>,
    ) {
        let direction = &mut self.directions[sender];
        if direction.is_ended {
            return;
        }
        let fresh = direction.stream.advance(offset, bytes);
        if !fresh.is_empty() {
            context.facts.bytes[sender] += fresh.len() as u64;
            self.protocol
                .receive(sender, Piece::Bytes(fresh, span), context);
        }
        let end = offset + bytes.len() as u64 + u64::from(extra.missing);
        self.skip_to(sender, end, Unread::SnapLength, context);
        if extra.is_fin {
            self.end(sender, span, context);
        }
    }

    fn end(&mut self, sender: Peer, span: &Span, context: &mut Context<'_, '_>) {
        self.directions[sender].is_ended = true;
        context.facts.closed_by.get_or_insert(sender);
        self.protocol.receive(sender, Piece::End(span), context);
    }

    /// Hands on each held segment that is due.
    fn deliver_held(&mut self, context: &mut Context<'_, '_>) {
        while let Some(sender) = Peer::BOTH
            .into_iter()
            .find(|&peer| self.has_due_segment(peer))
        {
            self.deliver_first(sender, context);
        }
    }

    fn has_due_segment(&self, sender: Peer) -> bool {
        let first = self.directions[sender].stream.first();
        first.is_some_and(|held| self.is_due(sender, held.offset, held.extra))
    }

    fn deliver_first(&mut self, sender: Peer, context: &mut Context<'_, '_>) {
        if let Some(held) = self.directions[sender].stream.take_reached() {
            self.deliver(
                sender,
                held.offset,
                &held.bytes,
                &held.span,
                held.extra,
                context,
            );
        }
    }

    /// Makes a gap of all that `sender` has sent before `offset` and that has not been handed on.
    fn skip_to(&mut self, sender: Peer, offset: u64, cause: Unread, context: &mut Context<'_, '_>) {
        let direction = &mut self.directions[sender];
        if direction.stream.reaches(offset) {
            return;
        }
        let length = offset - direction.stream.delivered;
        direction.stream.delivered = offset;
        if !direction.is_ended {
            context.facts.bytes[sender] += length;
            self.protocol
                .receive(sender, Piece::Gap(Some(length), cause), context);
        }
    }

    fn held_bytes(&self) -> usize {
        self.directions.sum(|direction| direction.stream.weight())
    }

    /// Of the two segments that are first in line, the sender and the frame of the earlier.
    fn longest_waiting(&self) -> Option<(Peer, Stamp)> {
        let first_of = |peer| Some((peer, self.directions[peer].stream.first()?.span.first));
        let firsts = Peer::BOTH.into_iter().filter_map(first_of);
        firsts.min_by_key(|(_, stamp)| stamp.number)
    }

    fn has_waited_enough(&self, now: Stamp) -> bool {
        let Some((_, since)) = self.longest_waiting() else {
            return false;
        };
        let is_acknowledged = Peer::BOTH
            .into_iter()
            .any(|peer| self.directions[peer].lacks_acknowledged_bytes());
        if !is_acknowledged {
            return self.held_bytes() > HOLE_BYTES;
        }
        self.held_bytes() > ACKNOWLEDGED_HOLE_BYTES
            || since.ms_until(now) > Some(ACKNOWLEDGED_HOLE_MS)
    }

    /// Gives up on what the longest waiting segment waits for.
    fn stop_waiting(&mut self, context: &mut Context<'_, '_>) {
        let Some((sender, _)) = self.longest_waiting() else {
            return;
        };
        let stream = &self.directions[sender].stream;
        let other = &self.directions[sender.other()].stream;
        let Some(held) = stream.first() else { return };
        let next_of_other = other.first().map_or(u64::MAX, |held| held.offset);

        if !stream.reaches(held.offset) {
            self.skip_to(sender, held.offset, Unread::Gap, context);
        } else if other.reaches(next_of_other) {
            // Each waits for the other, as when a retransmission acknowledges its own answer.
            let retransmitter = sender.other();
            self.deliver_first(retransmitter, context);
        } else {
            let end = held.extra.acknowledges.min(next_of_other);
            self.skip_to(sender.other(), end, Unread::Gap, context);
        }
        self.deliver_held(context);
    }

    /// Hands on all that is held. What was acknowledged beyond that is a gap too.
    fn flush(&mut self, context: &mut Context<'_, '_>) {
        while self.longest_waiting().is_some() {
            self.stop_waiting(context);
        }
        for peer in Peer::BOTH {
            let direction = &self.directions[peer];
            if direction.lacks_acknowledged_bytes() {
                self.skip_to(peer, direction.acknowledged, Unread::Gap, context);
            }
        }
    }
}

impl Direction {
    /// The offset in the stream that a sequence number stands for. Numbers wrap at 4 GiB, so this
    /// takes the one that is nearest to what has been delivered. The first number is the origin.
    fn offset_of(&mut self, sequence: u32) -> i64 {
        let origin = *self.origin.get_or_insert(sequence);
        let expected = origin.wrapping_add(self.stream.delivered as u32);
        let distance = sequence.wrapping_sub(expected) as i32;
        self.stream.delivered as i64 + i64::from(distance)
    }

    /// Whether a segment with that number may be of this stream. The receiver ignores any other.
    fn is_near(&self, sequence: u32) -> bool {
        self.origin.is_none_or(|origin| {
            let expected = origin.wrapping_add(self.stream.delivered as u32);
            (sequence.wrapping_sub(expected) as i32).unsigned_abs() <= WINDOW_BYTES
        })
    }

    fn lacks_acknowledged_bytes(&self) -> bool {
        // A FIN is acknowledged like one byte, so one byte proves nothing.
        !self.is_ended && self.acknowledged > self.stream.delivered + 1
    }
}
