//! Takes the link's and the network's headers off a frame, and joins the fragments of IP.
//!
//! Checksums are not checked: a capture on the sender has packets before the card fills them in.

use core::net::{IpAddr, SocketAddr};

use afterwire_base::prelude::*;
use etherparse::defrag::{IpDefragPayloadVec, IpDefragPool};
use etherparse::{
    EtherType, IpNumber, LaxNetSlice, LaxSlicedPacket, LenSource, SlicedPacket, TcpSlice, UdpSlice,
};

use super::file::Frame;
use super::span::Stamp;

/// After this many fragments that completed no packet, the unfinished packets are dropped.
const PENDING_FRAGMENTS: usize = 256;

/// A TCP segment or a UDP datagram.
pub(super) struct Packet<'b> {
    pub stamp: Stamp,
    pub source: SocketAddr,
    pub destination: SocketAddr,
    /// `None` for UDP.
    pub tcp: Option<TcpHeader>,
    pub payload: &'b [u8],
    /// How many more bytes the payload had, beyond the snap length.
    pub missing: u32,
}

#[derive(Clone, Copy)]
pub(super) struct TcpHeader {
    pub sequence: u32,
    pub acknowledged: Option<u32>,
    pub is_syn: bool,
    pub is_fin: bool,
    pub is_reset: bool,
}

/// Why a frame gave no packet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Skipped {
    /// Its link type is not known to us, or to the file.
    LinkType(Option<i32>),
    /// The snap length cut its headers.
    Headers,
    /// It is not TCP or QUIC over IP.
    OtherProtocol,
    /// It is a fragment, and not the last to come.
    Fragment,
}

/// What is remembered between frames.
#[derive(Default)]
pub(super) struct Packets {
    fragments: IpDefragPool,
    pending_fragments: usize,
    /// The packet that was last joined from fragments.
    joined: Option<IpDefragPayloadVec>,
}

impl Packets {
    pub fn unwrap<'b>(&'b mut self, frame: &Frame<'b>) -> Result<Packet<'b>, Skipped> {
        let unreadable = match frame.missing {
            0 => Skipped::OtherProtocol,
            _ => Skipped::Headers,
        };
        let datagram = ip_datagram(frame)?;
        let sliced = LaxSlicedPacket::from_ip(datagram).map_err(|_| unreadable)?;
        let (source, destination): (IpAddr, IpAddr) = match &sliced.net {
            Some(LaxNetSlice::Ipv4(ip)) => {
                let header = ip.header();
                (header.source().into(), header.destination().into())
            }
            Some(LaxNetSlice::Ipv6(ip)) => {
                let header = ip.header();
                (header.source().into(), header.destination().into())
            }
            _ => return Err(unreadable),
        };
        let ip = sliced.ip_payload().ok_or(unreadable)?;

        // With segmentation offload, the header of IP may give no length.
        let is_cut = ip.incomplete || ip.len_source == LenSource::Slice;
        let (protocol, segment) = match ip.fragmented {
            true => self.join(datagram).ok_or(Skipped::Fragment)?,
            false => (ip.ip_number, ip.payload),
        };
        let (ports, tcp, payload) = match protocol {
            IpNumber::TCP => {
                let tcp = TcpSlice::from_slice(segment).map_err(|_| unreadable)?;
                let ports = (tcp.source_port(), tcp.destination_port());
                (ports, Some(TcpHeader::from_slice(&tcp)), tcp.payload())
            }
            IpNumber::UDP => {
                let udp = UdpSlice::from_slice_lax(segment).map_err(|_| unreadable)?;
                (
                    (udp.source_port(), udp.destination_port()),
                    None,
                    udp.payload(),
                )
            }
            _ => return Err(Skipped::OtherProtocol),
        };
        Ok(Packet {
            stamp: frame.stamp,
            source: SocketAddr::new(source, ports.0),
            destination: SocketAddr::new(destination, ports.1),
            tcp,
            payload,
            missing: if is_cut { frame.missing } else { 0 },
        })
    }

    /// Keeps a fragment. Gives the protocol and the payload of the packet that it completes.
    fn join(&mut self, fragment: &[u8]) -> Option<(IpNumber, &[u8])> {
        self.pending_fragments += 1;
        if self.pending_fragments > PENDING_FRAGMENTS {
            *self = Self::default();
        }
        let sliced = SlicedPacket::from_ip(fragment).ok()?;
        let joined = self.fragments.process_sliced_packet(&sliced, (), ());
        let joined = self.joined.insert(joined.ok()??);
        self.pending_fragments = self.pending_fragments.saturating_sub(2);
        Some((joined.ip_number, &joined.payload))
    }
}

impl TcpHeader {
    fn from_slice(tcp: &TcpSlice<'_>) -> Self {
        Self {
            sequence: tcp.sequence_number(),
            acknowledged: tcp.ack().then(|| tcp.acknowledgment_number()),
            is_syn: tcp.syn(),
            is_fin: tcp.fin(),
            is_reset: tcp.rst(),
        }
    }
}

/// What follows the link's header and any VLAN tags, if that is IP.
fn ip_datagram<'b>(frame: &Frame<'b>) -> Result<&'b [u8], Skipped> {
    // The length of the header, and where in it the protocol's EtherType stands.
    let (header_bytes, ether_type_offset) = match frame.link_type {
        // Ethernet.
        Some(1) => (14, Some(12)),
        // Linux cooked, versions 1 and 2.
        Some(113) => (16, Some(14)),
        Some(276) => (20, Some(0)),
        // The loopback of the BSDs, macOS and Npcap.
        Some(0 | 108) => (4, None),
        // Raw IP, under each number that it has had.
        Some(12 | 14 | 101 | 228 | 229) => (0, None),
        other => return Err(Skipped::LinkType(other)),
    };
    let (header, rest) = frame
        .bytes
        .split_at_checked(header_bytes)
        .ok_or(Skipped::Headers)?;
    let Some(offset) = ether_type_offset else {
        return Ok(rest);
    };

    let is_ip = |ether_type| matches!(ether_type, EtherType::IPV4 | EtherType::IPV6);
    let ether_type = EtherType(u16::from_be_bytes([header[offset], header[offset + 1]]));
    if is_ip(ether_type) {
        return Ok(rest);
    }
    match LaxSlicedPacket::from_ether_type(ether_type, rest).ether_payload() {
        Some(untagged) if is_ip(untagged.ether_type) => Ok(untagged.payload),
        _ => Err(Skipped::OtherProtocol),
    }
}
