//! Packet captures, as pcap or pcapng. A record is one exchange, or a connection that cannot be read.
//!
//! Each layer takes what the one above it in this table gives.
//!
//! | Module | Gives |
//! | --- | --- |
//! | `file` | frames, and the secrets that a pcapng has |
//! | `packet` | TCP segments and UDP datagrams |
//! | `connections` | each of those to its connection, within a limit of memory |
//! | `tcp`, `quic` | streams of bytes, in order, with their gaps |
//! | `stream` | a stream to the protocol that it turns out to speak |
//! | `tls` | the stream inside, to `stream` again |
//! | `http` | calls |
//! | `context` | records of the calls, and of connections that gave none |
//!
//! Invariant: no secret of TLS and no packet is ever a part of a record.

#[cfg(feature = "std")]
mod connections;
#[cfg(feature = "std")]
mod context;
#[cfg(feature = "std")]
mod cursor;
#[cfg(feature = "std")]
mod file;
#[cfg(feature = "std")]
mod http;
#[cfg(feature = "std")]
mod packet;
#[cfg(feature = "std")]
mod peers;
#[cfg(feature = "std")]
mod quic;
#[cfg(feature = "std")]
mod read;
#[cfg(feature = "std")]
mod reassembly;
#[cfg(feature = "std")]
mod span;
#[cfg(feature = "std")]
mod stream;
#[cfg(feature = "std")]
mod tcp;
#[cfg(feature = "std")]
mod tls;
#[cfg(feature = "std")]
mod trouble;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use super::definition::{AssembledText, Definition, Signature, Traffic};
use super::wire;
use crate::positions::{NOWHERE, Position};
use crate::scanning::{Input, Scan, Visit};

const PCAPNG_MAGIC: &[u8] = b"\x0a\x0d\x0d\x0a";

/// pcap in either byte order, in microseconds or nanoseconds, and pcapng.
const MAGICS: &[&[u8]] = &[
    b"\xd4\xc3\xb2\xa1",
    b"\xa1\xb2\xc3\xd4",
    b"\x4d\x3c\xb2\xa1",
    b"\xa1\xb2\x3c\x4d",
    PCAPNG_MAGIC,
];

/// Whether the first bytes of a file are lines of a key log, and not a pcapng that has such lines in it.
pub fn starts_like_key_log(head: &[u8]) -> bool {
    const LABELS: [&[u8]; 3] = [
        b"CLIENT_RANDOM ",
        b"_TRAFFIC_SECRET ",
        b"_TRAFFIC_SECRET_0 ",
    ];
    // Without its zeros, the ASCII in UTF-16 is ASCII.
    let text: Vec<u8> = head.iter().copied().filter(|&byte| byte != 0).collect();
    let has_label = LABELS
        .iter()
        .any(|label| memchr::memmem::find(&text, label).is_some());
    has_label && !is_capture(head) && !text.contains(&b'{')
}

fn is_capture(head: &[u8]) -> bool {
    MAGICS.iter().any(|magic| head.starts_with(magic))
}

/// The definition of both kinds of packet capture.
pub(super) struct Pcap;

impl Definition for Pcap {
    fn noun(&self) -> &'static str {
        "a pcap"
    }

    fn signature(&self) -> Signature {
        Signature::Prefix {
            matches: is_capture,
            may_be_empty: false,
        }
    }

    fn scan<'w>(&self, input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
        read::scan(input, visit)
    }

    fn credentials_in_record(
        &self,
        _record: Value<'_>,
        _event_fields: Value<'_>,
    ) -> &'static Position {
        &wire::CREDENTIALS
    }

    fn credentials_in_container(&self) -> &'static Position {
        &NOWHERE
    }

    fn assembled_texts(&self, _record: Value<'_>) -> Vec<AssembledText> {
        // A record has its URL and its start time as whole texts.
        Vec::new()
    }

    fn traffic(&self) -> Option<&dyn Traffic> {
        Some(&wire::Rebuilt)
    }
}

/// Without the standard library a packet capture is refused. Only its Evidence can be read.
#[cfg(not(feature = "std"))]
mod read {
    use afterwire_base::prelude::*;

    use crate::scanning::{Input, Scan, Visit};

    pub(super) fn scan<'w>(_input: Input<'w, '_>, _visit: Visit<'_>) -> Result<Scan<'w>> {
        let message = "this build of Afterwire cannot read a packet capture";
        let remedy = "Build it with the feature `std`.";
        Err(Error::new(Code::UnsupportedTarget, message, remedy))
    }
}
