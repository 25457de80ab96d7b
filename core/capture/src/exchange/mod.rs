//! One HTTP model for every format, so that a view of HTTP traffic needs to know no format.
//!
//! An [`Exchange`] borrows from a record that has passed the gate. What the record does not say is
//! `None`, and is never made up.

mod account;
mod body;
mod conversation;
mod fields;
mod lengths;
mod line;
mod rpc;
mod values;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::account::{Account, Cut, Gap, STATUS_MEMBER};
pub use self::body::{Body, Content, Decoded, Trailers};
pub use self::conversation::{
    Conversation, ConversationItem, Datagram, DatagramKind, Delivery, ServerEvent,
};
pub use self::fields::{Field, Fields};
pub use self::line::UrlParts;
pub use self::rpc::RpcFailure;
pub(crate) use self::values::{iso_time, measured_ms, microseconds, nonempty_text};
use crate::layers::StoredBody;

/// The phases of an exchange, in the order in which they happen.
pub const PHASES: [&str; 7] = [
    "blocked", "dns", "connect", "ssl", "send", "wait", "receive",
];

/// One of the two directions of an exchange.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// What was sent.
    Request,
    /// What came back.
    Response,
}

impl Side {
    /// `request` or `response`: the member under which every format has that message.
    pub fn name(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Response => "response",
        }
    }

    /// The side of a WebSocket, TCP or UDP message. What the client sent counts as the request.
    pub(crate) fn from_is_client(is_client: bool) -> Self {
        if is_client {
            Self::Request
        } else {
            Self::Response
        }
    }
}

/// A request and its answer.
#[derive(Default)]
pub struct Exchange<'a> {
    /// The request method.
    pub method: Option<Cow<'a, str>>,
    /// The URL as recorded, without userinfo.
    pub url: Option<Cow<'a, str>>,
    /// The status, if a real one arrived.
    pub status: Option<u64>,
    /// The reason phrase.
    pub reason: Option<Cow<'a, str>>,
    /// When it began, in ISO 8601.
    pub started: Option<Cow<'a, str>>,
    /// How long it took.
    pub time_ms: Option<f64>,
    /// Where to find how long each phase took.
    pub(crate) timings: Option<Timings<'a>>,
    /// Set for a TCP, UDP or DNS flow, and for a connection that cannot be read.
    pub(crate) is_other_protocol: bool,
    /// The object that says why a part of it cannot be read, or null.
    pub(crate) unread: Value<'a>,
    /// The address of the server.
    pub server: Option<Cow<'a, str>>,
    /// Why it failed, in the producer's words.
    pub error: Option<Cow<'a, str>>,
    /// What was sent.
    pub request: Option<Message<'a>>,
    /// What came back.
    pub response: Option<Message<'a>>,
}

/// Why a packet capture or a NetLog cannot show a part of its traffic.
#[derive(Default)]
pub struct Unread<'a> {
    /// A lasting name, such as `no-key`.
    pub kind: Cow<'a, str>,
    /// A clause, such as `the key log has no key for it`.
    pub reason: Cow<'a, str>,
    /// How to get that part all the same.
    pub remedy: Cow<'a, str>,
}

/// What the phases are worked out from. Most views never ask for them, so that is put off.
#[derive(Clone, Copy)]
pub(crate) struct Timings<'a> {
    /// The part of the record that has the times.
    pub source: Value<'a>,
    /// Gives the milliseconds that one of [`PHASES`] took, if `source` says.
    pub phase: fn(Value<'_>, &str) -> Option<f64>,
}

impl<'a> Exchange<'a> {
    /// The body of the request and then that of the response, for each message that there is.
    pub fn bodies(&self) -> impl Iterator<Item = Body<'a>> {
        [&self.request, &self.response]
            .into_iter()
            .flatten()
            .map(|message| message.body)
    }

    /// The milliseconds that each measured phase took, in order and by HAR's names. `ssl` is a part
    /// of `connect`.
    pub fn phases(&self) -> impl Iterator<Item = (&'static str, f64)> {
        PHASES.into_iter().filter_map(|phase| {
            let milliseconds = self.phase_ms(phase)?;
            Some((phase, milliseconds))
        })
    }

    /// Like [`Exchange::phases`], but with `ssl` taken out of `connect`, so that they add up.
    pub fn disjoint_phases(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.phases().map(|(phase, milliseconds)| {
            // If `ssl` is the longer, the producer has left it out already, as mitmproxy does.
            if phase == "connect"
                && let Some(ssl_ms) = self.phase_ms("ssl")
                && ssl_ms <= milliseconds
            {
                return (phase, milliseconds - ssl_ms);
            }
            (phase, milliseconds)
        })
    }

    /// The milliseconds that one of [`PHASES`] took, if it was measured.
    pub fn phase_ms(&self, phase: &str) -> Option<f64> {
        let timings = self.timings?;
        (timings.phase)(timings.source, phase)
    }

    /// Where a redirect leads: the response's first `Location` header, as recorded.
    pub fn location(&self) -> Option<Cow<'a, str>> {
        let response = self.response.as_ref()?;
        let header = response.headers.named("location").next()?;
        header.value
    }

    /// Why the capture cannot show a part of it, although nothing may have failed.
    pub fn unread(&self) -> Option<Unread<'a>> {
        Some(Unread {
            kind: self.unread.get("kind").text()?,
            reason: self.unread.get("reason").text()?,
            remedy: self.unread.get("remedy").text()?,
        })
    }

    /// Whether a response is missing that the capture would have, had one come.
    pub fn is_unanswered(&self) -> bool {
        self.status.is_none() && self.carries_http() && self.unread.is_null()
    }

    /// Whether this is HTTP, and not a TCP, UDP or DNS flow or a connection that cannot be read.
    pub fn carries_http(&self) -> bool {
        !self.is_other_protocol
    }
}

/// A request or a response.
pub struct Message<'a> {
    /// The protocol version.
    pub version: Option<Cow<'a, str>>,
    /// The header fields.
    pub headers: Fields<'a>,
    /// The trailer fields.
    pub trailers: Fields<'a>,
    /// Cookies that the producer listed apart from the headers.
    pub cookies: Fields<'a>,
    /// The body.
    pub body: Body<'a>,
}

impl<'a> Message<'a> {
    /// A message of which only the headers and the body are known.
    #[inline]
    pub(crate) fn new(side: Side, stored: StoredBody<'a>) -> Self {
        Self {
            version: None,
            headers: Fields(stored.headers),
            trailers: Fields::default(),
            cookies: Fields::default(),
            body: Body {
                stored,
                side,
                is_ruled_out: false,
                known_gap: None,
            },
        }
    }
}
