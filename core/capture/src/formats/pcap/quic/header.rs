//! Reads the part of a packet's header that is not protected.

use crate::formats::pcap::cursor::Cursor;
use crate::formats::pcap::packet::Packet;

pub(super) const LONG_FORM: u8 = 0x80;
const FIXED_BIT: u8 = 0x40;

const HTTPS_PORT: u16 = 443;

/// What differs between the versions of QUIC.
pub(super) struct Version {
    numbers: core::ops::RangeInclusive<u32>,
    pub salt: [u8; 20],
    /// What the labels of its keys start with.
    pub label_prefix: &'static str,
    /// By the two bits that stand for them.
    kinds: [Kind; 4],
}

const FIRST_KINDS: [Kind; 4] = [Kind::Initial, Kind::Early, Kind::Handshake, Kind::Retry];

static VERSIONS: [Version; 3] = [
    Version {
        numbers: 1..=1,
        salt: *b"\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a",
        label_prefix: "quic ",
        kinds: FIRST_KINDS,
    },
    // Version 2.
    Version {
        numbers: 0x6b33_43cf..=0x6b33_43cf,
        salt: *b"\x0d\xed\xe3\xde\xf7\x00\xa6\xdb\x81\x93\x81\xbe\x6e\x26\x9d\xcb\xf9\xbd\x2e\xd9",
        label_prefix: "quicv2 ",
        kinds: [Kind::Retry, Kind::Initial, Kind::Early, Kind::Handshake],
    },
    // Drafts 29 to 32, which browsers spoke for years.
    Version {
        numbers: 0xff00_001d..=0xff00_0020,
        salt: *b"\xaf\xbf\xec\x28\x99\x93\xd2\x4c\x9e\x97\x86\xf1\x9c\x61\x11\xe0\x43\x90\xa8\x99",
        label_prefix: "quic ",
        kinds: FIRST_KINDS,
    },
];

/// The kinds of packet with a long header.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Initial,
    /// 0-RTT.
    Early,
    Handshake,
    Retry,
}

/// What a long header has in every version (RFC 8999).
pub(super) struct Invariants<'b> {
    pub version: u32,
    pub destination: &'b [u8],
    pub source: &'b [u8],
    rest: Cursor<'b>,
}

/// A packet with a long header, of a known version.
pub(super) struct LongPacket<'b> {
    pub kind: Kind,
    pub version: &'static Version,
    pub destination: &'b [u8],
    pub source: &'b [u8],
    /// All of the packet, and not those that follow it in its datagram.
    pub bytes: &'b [u8],
    /// Where its packet number starts.
    pub number_offset: usize,
}

impl<'b> Invariants<'b> {
    /// `None` if the header is short, or malformed.
    pub fn parse(bytes: &'b [u8]) -> Option<Self> {
        let mut cursor = Cursor(bytes);
        cursor.u8().filter(|first| first & LONG_FORM != 0)?;
        Some(Self {
            version: cursor.u32()?,
            destination: cursor.bytes_after_u8()?,
            source: cursor.bytes_after_u8()?,
            rest: cursor,
        })
    }

    pub fn known_version(&self) -> Option<&'static Version> {
        VERSIONS
            .iter()
            .find(|known| known.numbers.contains(&self.version))
    }
}

impl<'b> LongPacket<'b> {
    /// The packet that `bytes` start with.
    pub fn parse(bytes: &'b [u8]) -> Option<Self> {
        let invariants = Invariants::parse(bytes)?;
        let version = invariants.known_version()?;
        let kind = version.kinds[usize::from(bytes[0] >> 4 & 0b11)];

        let mut rest = invariants.rest;
        if kind == Kind::Initial {
            let _token = rest.bytes_after_varint()?;
        }
        let protected = match kind {
            Kind::Retry => core::mem::take(&mut rest.0),
            _ => rest.bytes_after_varint()?,
        };
        let length = bytes.len() - rest.0.len();
        Some(Self {
            kind,
            version,
            destination: invariants.destination,
            source: invariants.source,
            bytes: &bytes[..length],
            number_offset: length - protected.len(),
        })
    }
}

/// Whether a datagram of no known connection is likely QUIC. A short header shows next to nothing, so
/// the port has to help.
pub(in crate::formats::pcap) fn may_be_quic(packet: &Packet<'_>) -> bool {
    let has_known_version =
        Invariants::parse(packet.payload).is_some_and(|header| header.known_version().is_some());
    let is_https = [packet.source, packet.destination]
        .iter()
        .any(|address| address.port() == HTTPS_PORT);
    has_known_version
        || (is_https
            && packet
                .payload
                .first()
                .is_some_and(|first| first & FIXED_BIT != 0))
}
