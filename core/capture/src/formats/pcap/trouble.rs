//! The two things that can be wrong with a connection: the capture cannot show it, or it failed.

use core::fmt;

use afterwire_base::prelude::*;

use super::peers::Peer;
use super::tls;
use crate::formats::wire::Explanation;

/// Why traffic cannot be read. The connection itself may have been sound.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unread {
    NoKeyLog,
    NoKey,
    WrongKey,
    /// With the number of the suite.
    Cipher(u16),
    /// With the number of the version.
    QuicVersion(u32),
    Gap,
    SnapLength,
    StartedEarlier,
    /// With what was found, as in `a malformed chunk`.
    Malformed(&'static str),
    MemoryLimit,
    NotHttp,
}

const WRITE_KEY_LOG: &str = "Give the key log with --keylog, or drop it on the viewer. Browsers and curl write one to the file that SSLKEYLOGFILE names when they start.";
const MATCH_KEY_LOG: &str = "Give the key log that this client wrote during this capture. Another program, or a browser that was running already, does not write to it.";

impl Unread {
    pub fn explain(self) -> Explanation {
        let (kind, reason, remedy): (_, Cow<'_, str>, _) = match self {
            Self::NoKeyLog => (
                "no-key",
                "there is no key to decrypt it".into(),
                WRITE_KEY_LOG,
            ),
            Self::NoKey => (
                "no-key",
                "the key log has no key for it".into(),
                MATCH_KEY_LOG,
            ),
            Self::WrongKey => (
                "wrong-key",
                "its key in the key log does not decrypt it".into(),
                MATCH_KEY_LOG,
            ),
            Self::Cipher(suite) => (
                "unsupported-cipher",
                format!(
                    "its cipher suite, {suite:#06x}, is not one with AES-GCM, AES-CCM or ChaCha20"
                )
                .into(),
                "Record again with a client that prefers one of those, or use Wireshark.",
            ),
            Self::QuicVersion(version) => (
                "unsupported-version",
                format!("its version of QUIC, {version:#010x}, is not known").into(),
                "Record again with QUIC turned off in the client.",
            ),
            Self::Gap => (
                "gap",
                "the capture has a gap, where packets are missing".into(),
                "Capture again in both directions, with a larger buffer (tcpdump -B) or a narrower filter.",
            ),
            Self::SnapLength => (
                "snap-length",
                "the snap length cut its packets short".into(),
                "Capture again with whole packets (tcpdump -s 0).",
            ),
            Self::StartedEarlier => (
                "started-earlier",
                "the connection began before the capture did".into(),
                "Start the capture first, and then the client.",
            ),
            Self::Malformed(found) => (
                "malformed",
                format!("it has {found}").into(),
                "Look at these frames in Wireshark.",
            ),
            Self::MemoryLimit => (
                "memory-limit",
                "more connections were open at once than the memory for them holds".into(),
                "Split the capture by host, as with `tcpdump -r IN -w OUT host HOST`.",
            ),
            Self::NotHttp => (
                "not-http",
                "it is not HTTP".into(),
                "Use Wireshark for other protocols.",
            ),
        };
        Explanation {
            kind,
            reason: reason.into_owned(),
            remedy,
        }
    }
}

/// How a connection or a stream ended badly. Its text is the record's `error`, in words that
/// `diagnose` knows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Failure {
    Refused,
    Unanswered,
    Reset(Peer),
    /// It was closed in order, with a call still under way.
    Closed(Peer),
    Alert(Peer, u8),
    /// The client no longer wanted the answer.
    Cancelled,
    /// With the name of the protocol, and its code for the error.
    Protocol(Peer, &'static str, u64),
}

impl Failure {
    /// Whether the client only lost interest, which is no fault of a connection without calls.
    pub fn is_cancellation(self) -> bool {
        matches!(
            self,
            Self::Cancelled | Self::Reset(Peer::Client) | Self::Closed(Peer::Client)
        )
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Refused => f.write_str("connection refused"),
            Self::Unanswered => f.write_str("timed out: the server never answered the handshake"),
            Self::Cancelled => f.write_str("cancelled by the client"),
            Self::Reset(Peer::Client) => f.write_str("cancelled by the client, with a reset"),
            Self::Closed(Peer::Client) => f.write_str("cancelled by the client, which closed"),
            Self::Reset(Peer::Server) => f.write_str("connection reset by the server"),
            Self::Closed(Peer::Server) => f.write_str("connection closed by the server"),
            Self::Alert(sender, code) => match tls::alert_name(code) {
                Some(name) => write!(f, "TLS alert from the {sender}: {name}"),
                None => write!(f, "TLS alert from the {sender}: number {code}"),
            },
            Self::Protocol(sender, protocol, code) => {
                write!(f, "{protocol} error {code:#x} from the {sender}")
            }
        }
    }
}
