//! Follows one connection: chooses the keys for each packet, and acts on its frames.

use afterwire_base::prelude::*;
use afterwire_base::world::World;

use super::frames::Frame;
use super::header::{Invariants, Kind, LONG_FORM, LongPacket, Version};
use super::keys::PacketKeys;
use super::numbers::Numbers;
use super::streams::Streams;
use crate::formats::pcap::context::{Context, TlsFacts};
use crate::formats::pcap::cursor::Cursor;
use crate::formats::pcap::http::Http3;
use crate::formats::pcap::packet::Packet;
use crate::formats::pcap::peers::{Both, Peer};
use crate::formats::pcap::reassembly::Reassembly;
use crate::formats::pcap::span::Span;
use crate::formats::pcap::tls::{Handshake, Secrets};
use crate::formats::pcap::trouble::{Failure, Unread};

/// How many packets may wait for the handshake to show their keys.
const WAITING_PACKETS: usize = 256;

/// How many ids of one connection are known at most.
const IDS: usize = 256;

/// A client that has sent this many datagrams, and got none, has not just begun.
const UNANSWERED_DATAGRAMS: u64 = 5;

/// The sizes that are tried for the packets of a datagram that the card has yet to split.
const SEGMENT_BYTES: core::ops::RangeInclusive<usize> = 1000..=1500;

/// What all the keys of a connection take.
const KEYS_BYTES: usize = 8 * 1024;

/// QUIC's codes for the alerts of TLS.
const ALERT_CODES: core::ops::Range<u64> = 0x100..0x200;

/// What stands for an application's code in a packet that must not show it.
const APPLICATION_ERROR: u64 = 0x0c;

/// Which keys protect a packet.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Initial,
    Early,
    Handshake,
    Application,
}

/// Why a packet was not read.
enum Obstacle {
    /// The handshake has not come far enough.
    Wait,
    Unread(Unread),
    /// It is of no interest, as is early data that the server refused.
    Void,
}

#[derive(Default)]
struct Direction {
    /// By [`Level`]. Those of the first level are derived anew for each packet.
    keys: [Option<PacketKeys>; 4],
    /// The messages of the handshake, by [`Level`].
    messages: [Reassembly; 4],
    /// The length of the ids that this side is sent packets under.
    id_length: Option<usize>,
    datagrams: u64,
    /// Of its packets with data, those that were read, and those that the other side says it got.
    read: Numbers,
    acknowledged: Numbers,
    /// Whether a packet with a short header has been decrypted.
    has_data: bool,
    /// Why the last packet that should have had data could not be read.
    obstacle: Option<Unread>,
    /// The size of the packets in the last datagram that had several with short headers.
    segment_bytes: Option<usize>,
}

#[derive(Default)]
pub(in crate::formats::pcap) struct Quic {
    /// That of the server's packets, once it has sent any.
    version: Option<&'static Version>,
    /// The id that the keys of initial packets are derived from.
    initial_id: Option<Vec<u8>>,
    /// Each id, after the peer that sends to it.
    ids: Vec<(Peer, Vec<u8>)>,
    /// How many of them the directory has.
    entered_ids: usize,
    handshake: Handshake,
    secrets: Option<Result<Secrets, Unread>>,
    directions: Both<Direction>,
    waiting: Vec<(Peer, Vec<u8>, Span)>,
    streams: Streams,
    is_retried: bool,
    is_closed: bool,
}

/// Whether a datagram starts with a client's initial packet that opens a connection.
pub(in crate::formats::pcap) fn is_first_packet(datagram: &[u8], world: &dyn World) -> bool {
    let packet = LongPacket::parse(datagram).filter(|packet| packet.kind == Kind::Initial);
    packet.is_some_and(|packet| {
        decrypt_initial(&packet, packet.destination, Peer::Client, world).is_some()
    })
}

fn decrypt_initial(
    packet: &LongPacket<'_>,
    id: &[u8],
    sender: Peer,
    world: &dyn World,
) -> Option<Vec<u8>> {
    PacketKeys::initial(packet.version, id, sender)?.decrypt(
        world,
        packet.bytes,
        packet.number_offset,
    )
}

impl Quic {
    pub fn receive(&mut self, sender: Peer, packet: &Packet<'_>, context: &mut Context<'_, '_>) {
        context.facts.bytes[sender] += packet.payload.len() as u64 + u64::from(packet.missing);
        self.directions[sender].datagrams += 1;
        if packet.missing > 0 {
            return context.lose(Unread::SnapLength);
        }
        let mut known = self.progress();
        self.read_datagram(sender, packet.payload, &packet.stamp.into(), context);
        while known != self.progress() {
            known = self.progress();
            for (sender, packet, span) in core::mem::take(&mut self.waiting) {
                self.read_datagram(sender, &packet, &span, context);
            }
        }
    }

    /// Whether a datagram of `sender` goes to an id of this connection.
    pub fn is_addressed(&self, sender: Peer, datagram: &[u8]) -> bool {
        let mut ids = self
            .ids
            .iter()
            .filter(|(known, _)| *known == sender)
            .map(|(_, id)| id);
        match Invariants::parse(datagram) {
            Some(header) => ids.any(|id| id == header.destination),
            None => ids.any(|id| datagram.get(1..=id.len()) == Some(id)),
        }
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub fn finish(self, context: &mut Context<'_, '_>) {
        for sender in Peer::BOTH {
            let direction = &self.directions[sender];
            let is_waiting = self.waiting.iter().any(|(peer, ..)| *peer == sender)
                && self.directions.server.datagrams > 0;
            let cause = direction.obstacle.or(is_waiting.then_some(Unread::Gap));
            if let Some(cause) = cause.filter(|_| !direction.has_data) {
                context.abandon(sender, cause);
            } else if !direction.read.covers(&direction.acknowledged) {
                // Those packets may have had nothing, so this matters only to a call that is not whole.
                let cause = context.facts.unread().unwrap_or(Unread::Gap);
                context.facts.abandoned[sender].get_or_insert(cause);
            }
        }
        if self.directions.server.datagrams == 0
            && context.facts.has_start
            && self.directions.client.datagrams >= UNANSWERED_DATAGRAMS
        {
            context.fail(Failure::Unanswered);
        }
        self.streams.finish(context);
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let waiting: usize = self.waiting.iter().map(|(_, packet, _)| packet.len()).sum();
        let messages = self
            .directions
            .sum(|direction| direction.messages.iter().map(Reassembly::weight).sum());
        let numbers = self
            .directions
            .sum(|direction| direction.read.weight() + direction.acknowledged.weight());
        KEYS_BYTES + numbers + waiting + messages + self.handshake.weight() + self.streams.weight()
    }

    pub(super) fn ids(&self) -> &[(Peer, Vec<u8>)] {
        &self.ids
    }

    pub(super) fn take_new_ids(&mut self) -> &[(Peer, Vec<u8>)] {
        let first_new = core::mem::replace(&mut self.entered_ids, self.ids.len());
        &self.ids[first_new..]
    }

    /// What waiting packets wait for.
    fn progress(&self) -> [bool; 3] {
        [
            self.handshake.server_hello.is_some(),
            self.secrets.is_some(),
            self.handshake.is_early_data_accepted.is_some(),
        ]
    }

    fn add_id(&mut self, sender: Peer, id: &[u8]) {
        let entry = (sender, id.to_vec());
        if self.ids.len() < IDS && !self.ids.contains(&entry) {
            self.ids.push(entry);
        }
    }

    fn read_datagram(
        &mut self,
        sender: Peer,
        mut rest: &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        let length = rest.len();
        // Some stacks fill a datagram up with zeros, after its last packet.
        while rest.iter().any(|&byte| byte != 0) {
            let (packet, outcome) = if rest[0] & LONG_FORM == 0 {
                self.read_short_packet(sender, rest, span, context)
            } else if let Some(packet) = LongPacket::parse(rest) {
                (
                    packet.bytes,
                    self.read_long_packet(sender, &packet, span, context),
                )
            } else {
                // Version 0 is that of a server's list of its versions.
                let version = Invariants::parse(rest)
                    .map(|header| header.version)
                    .filter(|&version| version != 0 && rest.len() == length);
                (
                    rest,
                    Err(version.map_or(Obstacle::Void, |version| {
                        Obstacle::Unread(Unread::QuicVersion(version))
                    })),
                )
            };
            match outcome {
                Ok(()) | Err(Obstacle::Void) => {}
                Err(Obstacle::Wait) if self.waiting.len() < WAITING_PACKETS => {
                    self.waiting.push((sender, packet.to_vec(), *span));
                }
                Err(Obstacle::Wait) => {}
                Err(Obstacle::Unread(cause)) => {
                    self.directions[sender].obstacle.get_or_insert(cause);
                }
            }
            rest = &rest[packet.len()..];
        }
    }

    fn read_long_packet(
        &mut self,
        sender: Peer,
        packet: &LongPacket<'_>,
        span: &Span,
        context: &mut Context<'_, '_>,
    ) -> Result<(), Obstacle> {
        if sender == Peer::Server || self.version.is_none() {
            self.version = Some(packet.version);
        }
        self.add_id(sender, packet.destination);
        self.add_id(sender.other(), packet.source);
        self.directions[sender].id_length = Some(packet.source.len());

        let level = match packet.kind {
            Kind::Initial => return self.read_initial_packet(sender, packet, span, context),
            Kind::Retry => {
                self.retry(packet.source);
                return Ok(());
            }
            Kind::Early => Level::Early,
            Kind::Handshake => Level::Handshake,
        };
        if self.secrets.is_none() && sender == Peer::Server && self.handshake.server_hello.is_some()
        {
            self.secrets = Some(self.find_secrets(packet, context));
        }
        let keys = self.keys(sender, level, packet.version, context)?;
        let frames = keys.decrypt(context.shared.world, packet.bytes, packet.number_offset);
        let frames = frames.ok_or(Obstacle::Unread(Unread::WrongKey))?;
        self.read_frames(sender, level, &frames, span, context);
        Ok(())
    }

    /// Begins the handshake anew, as the client does, perhaps with another hello. It heeds only the
    /// first such demand.
    fn retry(&mut self, id: &[u8]) {
        if self.is_retried || self.handshake.server_hello.is_some() {
            return;
        }
        self.is_retried = true;
        self.initial_id = Some(id.to_vec());
        self.handshake = Handshake::default();
        self.directions.client.messages = Default::default();
        self.waiting.clear();
    }

    fn read_initial_packet(
        &mut self,
        sender: Peer,
        packet: &LongPacket<'_>,
        span: &Span,
        context: &mut Context<'_, '_>,
    ) -> Result<(), Obstacle> {
        let id = self.initial_id.as_deref().unwrap_or(packet.destination);
        let Some(frames) = decrypt_initial(packet, id, sender, context.shared.world) else {
            return Err(match self.initial_id {
                Some(_) => Obstacle::Void,
                None => Obstacle::Unread(Unread::StartedEarlier),
            });
        };
        if self.initial_id.is_none() {
            self.initial_id = Some(packet.destination.to_vec());
            context.facts.has_start = true;
            context.facts.tls = Some(TlsFacts::default());
            context.facts.setup.begin_tls(span.first);
        }
        self.read_frames(sender, Level::Initial, &frames, span, context);
        Ok(())
    }

    /// Reads the packet that `rest` starts with, and gives it.
    fn read_short_packet<'b>(
        &mut self,
        sender: Peer,
        rest: &'b [u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) -> (&'b [u8], Result<(), Obstacle>) {
        match self.decrypt_short_packet(sender, rest, context) {
            Ok((length, frames)) => {
                self.directions[sender].has_data = true;
                self.read_frames(sender, Level::Application, &frames, span, context);
                (&rest[..length], Ok(()))
            }
            Err(obstacle) => (rest, Err(obstacle)),
        }
    }

    /// Gives the packet's length and its frames.
    ///
    /// Such a packet ends with its datagram. But with segmentation offload, Linux captures many
    /// datagrams of one size as a single one, and only the tag shows where each ends.
    fn decrypt_short_packet(
        &mut self,
        sender: Peer,
        rest: &[u8],
        context: &Context<'_, '_>,
    ) -> Result<(usize, Vec<u8>), Obstacle> {
        let version = self
            .version
            .ok_or(Obstacle::Unread(Unread::StartedEarlier))?;
        let number_offset = 1 + self.directions[sender.other()].id_length.unwrap_or(0);
        let direction = &self.directions[sender];
        let last_size = direction.segment_bytes.filter(|&size| size < rest.len());
        let is_key_proven = direction.has_data || self.handshake.is_early_data_accepted.is_some();
        let starts_packet = |&size: &usize| {
            let next = rest.get(size..size + number_offset);
            is_key_proven
                && next.is_some_and(|next| {
                    next[0] & LONG_FORM == 0 && next[1..] == rest[1..number_offset]
                })
        };
        let mut lengths = last_size
            .into_iter()
            .chain([rest.len()])
            .chain(SEGMENT_BYTES.filter(starts_packet));

        let keys = self.keys(sender, Level::Application, version, context)?;
        let decrypt = |length| {
            Some((
                length,
                keys.decrypt(context.shared.world, &rest[..length], number_offset)?,
            ))
        };
        let (length, frames) = lengths
            .find_map(decrypt)
            .ok_or(Obstacle::Unread(Unread::WrongKey))?;
        if length < rest.len() {
            self.directions[sender].segment_bytes = Some(length);
        }
        Ok((length, frames))
    }

    fn find_secrets(
        &self,
        packet: &LongPacket<'_>,
        context: &mut Context<'_, '_>,
    ) -> Result<Secrets, Unread> {
        let suite = self.handshake.suite()?;
        let world = context.shared.world;
        let opens = |secret: &[u8]| {
            let keys = PacketKeys::new(packet.version, suite, secret);
            keys.is_some_and(|mut keys| {
                keys.decrypt(world, packet.bytes, packet.number_offset)
                    .is_some()
            })
        };
        self.handshake.secrets(opens, context)
    }

    fn keys(
        &mut self,
        sender: Peer,
        level: Level,
        version: &Version,
        context: &Context<'_, '_>,
    ) -> Result<&mut PacketKeys, Obstacle> {
        let secrets = match &self.secrets {
            Some(Ok(secrets)) => secrets,
            Some(Err(cause)) => return Err(Obstacle::Unread(*cause)),
            None if context.facts.has_start => return Err(Obstacle::Wait),
            None => return Err(Obstacle::Unread(Unread::StartedEarlier)),
        };
        let secret = match (level, self.handshake.is_early_data_accepted) {
            (Level::Early, None) => return Err(Obstacle::Wait),
            (Level::Early, Some(false)) | (Level::Initial, _) => return Err(Obstacle::Void),
            (Level::Early, Some(true)) => &secrets.early,
            (Level::Handshake, _) => &secrets.handshake[sender],
            (Level::Application, _) => &secrets.application[sender],
        };
        let keys = &mut self.directions[sender].keys[level as usize];
        if keys.is_none() {
            *keys = PacketKeys::new(
                version,
                self.handshake.suite().map_err(Obstacle::Unread)?,
                secret,
            );
        }
        keys.as_mut().ok_or(Obstacle::Unread(Unread::NoKey))
    }

    fn read_frames(
        &mut self,
        sender: Peer,
        level: Level,
        frames: &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        let has_data = matches!(level, Level::Early | Level::Application);
        let direction = &mut self.directions[sender];
        if let Some(keys) = direction.keys[level as usize].as_ref().filter(|_| has_data) {
            direction
                .read
                .insert(keys.last_number..keys.last_number + 1);
        }

        let mut payload = Cursor(frames);
        while !payload.is_empty() {
            let Some(frame) = Frame::take(&mut payload) else {
                return context.lose(Unread::Malformed("a frame of QUIC that is not known"));
            };
            match frame {
                // After the handshake come only tickets.
                Frame::Crypto { .. } if level == Level::Application => {}
                Frame::Crypto { offset, bytes } => {
                    let messages = &mut self.directions[sender].messages[level as usize];
                    messages.receive(offset, bytes, span, |bytes, span| {
                        self.handshake.receive(sender, bytes, span, context);
                    });
                }
                Frame::Acknowledgement(_) | Frame::Stream(_) if !has_data => {}
                Frame::Acknowledgement(numbers) => {
                    let other = &mut self.directions[sender.other()];
                    if let Some(keys) = &mut other.keys[Level::Application as usize] {
                        keys.expect(numbers.end);
                    }
                    other.acknowledged.insert(numbers);
                }
                Frame::Stream(_) if !speaks_http(context) => context.lose(Unread::NotHttp),
                Frame::Stream(frame) => self.streams.receive(sender, &frame, span, context),
                Frame::Reset { stream, code } => self.streams.http.reset(sender, stream, code),
                Frame::NewConnectionId(id) => self.add_id(sender.other(), id),
                Frame::Close {
                    code,
                    is_of_application,
                } => self.close(sender, code, is_of_application, context),
                Frame::Other => {}
            }
        }
    }

    fn close(
        &mut self,
        sender: Peer,
        code: u64,
        is_of_application: bool,
        context: &mut Context<'_, '_>,
    ) {
        self.is_closed = true;
        context.facts.closed_by.get_or_insert(sender);
        match code {
            _ if is_of_application && Http3::is_error(code) => {
                context.fail(Failure::Protocol(sender, "HTTP/3", code))
            }
            _ if is_of_application => {}
            0 | APPLICATION_ERROR => {}
            _ if ALERT_CODES.contains(&code) => context.fail(Failure::Alert(sender, code as u8)),
            _ => context.fail(Failure::Protocol(sender, "QUIC", code)),
        }
    }
}

/// Whether the server chose HTTP/3 or one of its drafts, such as `h3-29`, or may have.
fn speaks_http(context: &Context<'_, '_>) -> bool {
    let chosen = context
        .facts
        .tls
        .as_ref()
        .and_then(|tls| tls.alpn.as_deref());
    chosen.is_none_or(|name| name.starts_with("h3"))
}
