//! Gives each packet to its connection, and ends connections as they close.
//!
//! The open connections are weighed as they grow, and held to [`limits::OPEN_CONNECTIONS_BYTES`].

use alloc::collections::{BTreeMap, VecDeque};
use core::net::SocketAddr;

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::context::{Context, Facts, Shared};
use super::packet::{Packet, Skipped, TcpHeader};
use super::peers::{Both, Peer};
use super::quic::{self, Quic};
use super::stream;
use super::tcp::Tcp;
use super::trouble::Unread;

/// What a connection takes before any of its layers holds data.
const CONNECTION_BYTES: usize = 2048;

/// Weighing walks all of a connection, so it is done only for one in so many of its packets.
const PACKETS_PER_WEIGHING: u64 = 8;

/// How many closed connections are remembered, so that their late packets begin no new one.
const REMEMBERED_CONNECTIONS: usize = 16_384;

/// What a connection is known by: whether it is over UDP, and its two addresses, the lower first.
type Path = (bool, SocketAddr, SocketAddr);

/// Where the packets on a path go.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    Open { number: u64, client: SocketAddr },
    Closed { syn_sequence: Option<u32> },
}

enum Transport {
    Tcp(Tcp),
    Quic(Box<Quic>),
}

struct Connection {
    facts: Facts,
    transport: Transport,
    /// More than one, if a client of QUIC has moved.
    paths: Vec<Path>,
    packets: u64,
    /// Its share of [`Connections::weight`].
    weight: usize,
}

pub(super) struct Connections<'w> {
    pub shared: Shared<'w>,
    /// By their numbers.
    open: BTreeMap<u64, Connection>,
    routes: BTreeMap<Path, Route>,
    /// The paths of closed connections, the oldest first.
    closed_paths: VecDeque<Path>,
    quic_ids: quic::Directory,
    weight: usize,
    /// How many connections there have been.
    pub count: u64,
    /// How many were ended for the limit of memory.
    pub evicted: u64,
}

impl<'w> Connections<'w> {
    pub fn new(shared: Shared<'w>) -> Self {
        Self {
            shared,
            open: BTreeMap::new(),
            routes: BTreeMap::new(),
            closed_paths: VecDeque::new(),
            quic_ids: quic::Directory::default(),
            weight: 0,
            count: 0,
            evicted: 0,
        }
    }

    pub fn receive(&mut self, packet: &Packet<'_>) -> Result<(), Skipped> {
        let found = match packet.tcp {
            Some(header) => self.find_tcp(packet, header),
            None => self.find_quic(packet)?,
        };
        if let Some((number, sender)) = found {
            self.hand_over(number, sender, packet);
        }
        if self.weight > limits::OPEN_CONNECTIONS_BYTES {
            self.evict();
        }
        Ok(())
    }

    /// Ends the connections that are still open at the end of the capture.
    pub fn finish(&mut self) {
        while let Some((&number, _)) = self.open.first_key_value() {
            self.end(number);
        }
    }

    /// The connection of a segment and its sender, or `None` if the segment tells nothing.
    fn find_tcp(&mut self, packet: &Packet<'_>, header: TcpHeader) -> Option<(u64, Peer)> {
        let is_opening = header.is_syn && header.acknowledged.is_none();
        let is_new = |known: Option<u32>| is_opening && known != Some(header.sequence);
        match self.routes.get(&path_of(packet)).copied() {
            Some(Route::Open { number, client }) => {
                if !is_new(self.open.get(&number)?.syn_sequence()) {
                    return Some((number, sender_of(packet, client)));
                }
                self.end(number);
            }
            // A client may repeat its SYN after a refusal, and then be accepted.
            Some(Route::Closed { .. }) if header.is_syn && !is_opening => {}
            Some(Route::Closed { syn_sequence }) if !is_new(syn_sequence) => return None,
            Some(Route::Closed { .. }) | None => {}
        }

        // A keep-alive has one byte, which is not data.
        let has_data = packet.payload.len() as u64 + u64::from(packet.missing) > 1;
        let sender = match (header.is_syn, is_opening) {
            (true, true) => Peer::Client,
            (true, false) => Peer::Server,
            (false, _) if !has_data || header.is_reset => return None,
            (false, _) => stream::likely_sender(packet.payload).unwrap_or(sender_by_port(packet)),
        };
        Some((
            self.begin(packet, sender, Transport::Tcp(Tcp::default())),
            sender,
        ))
    }

    /// The same for a datagram. QUIC names its connections, which may share a path or leave it.
    fn find_quic(&mut self, packet: &Packet<'_>) -> Result<Option<(u64, Peer)>, Skipped> {
        let route = self.routes.get(&path_of(packet)).copied();
        let on_path = match route {
            Some(Route::Open { number, client }) => Some((number, sender_of(packet, client))),
            Some(Route::Closed { .. }) | None => None,
        };
        if let Some((number, sender)) = on_path
            && let Some(Transport::Quic(quic)) = self.open.get(&number).map(|open| &open.transport)
            && quic.is_addressed(sender, packet.payload)
        {
            return Ok(on_path);
        }
        if let Some((number, sender)) = self.quic_ids.find(packet.payload) {
            self.add_path(number, packet, sender);
            return Ok(Some((number, sender)));
        }

        let sender = if quic::is_first_packet(packet.payload, self.shared.world) {
            Peer::Client
        } else if route.is_some() {
            return Ok(on_path);
        } else if quic::may_be_quic(packet) {
            sender_by_port(packet)
        } else {
            return Err(Skipped::OtherProtocol);
        };
        let number = self.begin(packet, sender, Transport::Quic(Box::default()));
        Ok(Some((number, sender)))
    }

    fn begin(&mut self, packet: &Packet<'_>, sender: Peer, transport: Transport) -> u64 {
        let number = self.count;
        self.count += 1;
        let is_quic = matches!(transport, Transport::Quic(_));
        let connection = Connection {
            facts: Facts::new(number, is_quic, addresses_of(packet, sender), packet.stamp),
            transport,
            paths: Vec::new(),
            packets: 0,
            weight: 0,
        };
        self.open.insert(number, connection);
        self.add_path(number, packet, sender);
        number
    }

    fn add_path(&mut self, number: u64, packet: &Packet<'_>, sender: Peer) {
        let path = path_of(packet);
        let client = addresses_of(packet, sender).client;
        self.routes.insert(path, Route::Open { number, client });
        if let Some(connection) = self.open.get_mut(&number)
            && !connection.paths.contains(&path)
        {
            connection.paths.push(path);
        }
    }

    fn hand_over(&mut self, number: u64, sender: Peer, packet: &Packet<'_>) {
        let Some(connection) = self.open.get_mut(&number) else {
            return;
        };
        connection.facts.span.last = packet.stamp;
        let context = &mut Context {
            shared: &mut self.shared,
            facts: &mut connection.facts,
        };
        let is_closed = match (&mut connection.transport, packet.tcp) {
            (Transport::Tcp(tcp), Some(header)) => {
                tcp.receive(sender, packet, header, context);
                tcp.is_closed()
            }
            (Transport::Quic(quic), None) => {
                quic.receive(sender, packet, context);
                self.quic_ids.add(number, quic);
                quic.is_closed()
            }
            (Transport::Tcp(_), None) | (Transport::Quic(_), Some(_)) => return,
        };

        if connection.packets.is_multiple_of(PACKETS_PER_WEIGHING)
            || connection.packets < PACKETS_PER_WEIGHING
        {
            self.weight -= connection.weight;
            connection.weight = connection.weigh();
            self.weight += connection.weight;
        }
        connection.packets += 1;
        if is_closed {
            self.close(number);
        }
    }

    /// Ends a connection, and remembers that it has been.
    fn close(&mut self, number: u64) {
        let syn_sequence = self.open.get(&number).and_then(Connection::syn_sequence);
        for path in self.end(number) {
            self.routes.insert(path, Route::Closed { syn_sequence });
            self.closed_paths.push_back(path);
        }
        while self.closed_paths.len() > REMEMBERED_CONNECTIONS
            && let Some(path) = self.closed_paths.pop_front()
        {
            if matches!(self.routes.get(&path), Some(Route::Closed { .. })) {
                self.routes.remove(&path);
            }
        }
    }

    /// Makes the last records of a connection, and forgets it. Gives the paths that led to it.
    fn end(&mut self, number: u64) -> Vec<Path> {
        let Some(mut connection) = self.open.remove(&number) else {
            return Vec::new();
        };
        self.weight -= connection.weight;
        let context = &mut Context {
            shared: &mut self.shared,
            facts: &mut connection.facts,
        };
        match connection.transport {
            Transport::Tcp(tcp) => tcp.finish(context),
            Transport::Quic(quic) => {
                self.quic_ids.remove(number, &quic);
                quic.finish(context);
            }
        }
        context.add_connection_if_troubled();

        connection.paths.retain(|path| {
            let route = self.routes.get(path);
            matches!(route, Some(&Route::Open { number: known, .. }) if known == number)
        });
        for path in &connection.paths {
            self.routes.remove(path);
        }
        connection.paths
    }

    /// Ends the connections that have been silent the longest, until a quarter of the memory is free.
    /// If one goes on, it is then like one that began before the capture.
    fn evict(&mut self) {
        let last_frames = self
            .open
            .iter()
            .map(|(&number, open)| (open.facts.span.last.number, number));
        let by_silence: BTreeMap<u64, u64> = last_frames.collect();
        for number in by_silence.into_values() {
            if self.weight <= limits::OPEN_CONNECTIONS_BYTES / 4 * 3 {
                return;
            }
            if let Some(connection) = self.open.get_mut(&number) {
                connection
                    .facts
                    .abandoned
                    .server
                    .get_or_insert(Unread::MemoryLimit);
            }
            self.end(number);
            self.evicted += 1;
        }
    }
}

impl Connection {
    fn weigh(&self) -> usize {
        let transport = match &self.transport {
            Transport::Tcp(tcp) => tcp.weight(),
            Transport::Quic(quic) => quic.weight(),
        };
        CONNECTION_BYTES * self.paths.len() + transport
    }

    fn syn_sequence(&self) -> Option<u32> {
        match &self.transport {
            Transport::Tcp(tcp) => tcp.syn_sequence,
            Transport::Quic(_) => None,
        }
    }
}

fn path_of(packet: &Packet<'_>) -> Path {
    let lower = packet.source.min(packet.destination);
    let higher = packet.source.max(packet.destination);
    (packet.tcp.is_none(), lower, higher)
}

fn addresses_of(packet: &Packet<'_>, sender: Peer) -> Both<SocketAddr> {
    Both::from_fn(|peer| {
        if peer == sender {
            packet.source
        } else {
            packet.destination
        }
    })
}

fn sender_of(packet: &Packet<'_>, client: SocketAddr) -> Peer {
    if packet.source == client {
        Peer::Client
    } else {
        Peer::Server
    }
}

/// A guess, for a connection whose start is missing: clients are given high ports.
fn sender_by_port(packet: &Packet<'_>) -> Peer {
    if packet.source.port() > packet.destination.port() {
        Peer::Client
    } else {
        Peer::Server
    }
}
