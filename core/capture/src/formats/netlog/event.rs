//! One event of the log, if it is of a type that is read.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use percent_encoding::percent_decode_str;

use self::{LinkEvent as Link, RequestEvent as Request};
use super::constants::Constants;
use crate::formats::wire::Field;
use crate::layers::fields::split_line;

/// What Chrome writes before a text that is not ASCII, which it then percent-encodes.
const ESCAPED_MARK: &str = "%ESCAPED:\u{200b} ";

/// What a request that is still under way has for an error. It is the first, and never renumbered.
const IO_PENDING: i64 = -1;

/// The number of a source.
pub(super) type Source = i64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Request(RequestEvent),
    Link(LinkEvent),
}

/// What can happen to a request.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RequestEvent {
    /// The page has asked for it. A preflight may come before it starts.
    Asked,
    PreflightBegun,
    PreflightFailed,
    Alive,
    Start,
    BoundToController,
    BoundToJob,
    /// To the job that Happy Eyeballs 3 shares among the requests to one host.
    BoundToSharedJob,
    BoundToSession,
    Send,
    /// With the version of HTTP.
    Head(&'static str),
    ResponseHead,
    ReadFromCache,
    ReadBodyFromCache,
    /// A part of the body as it was sent. It is logged only if the body is then decoded.
    CodedBytes,
    DecodedBytes,
    Redirected,
    Cancelled,
    Failed,
}

/// What can happen to a source that a request's connection is made of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LinkEvent {
    ProxyChosen,
    UsesConnectJob,
    UsesSocket,
    UsesSession,
    ConnectJob,
    SocketAlive,
    TcpConnect,
    TlsConnect,
    TunnelResponse,
    /// With whether the client sent them, and whether they are from inside TLS.
    SocketBytes(bool, bool),
    Http2Head,
    QuicSession,
    QuicPacket,
    QuicSecured,
}

pub(super) const KINDS: &[(&str, Kind)] = &[
    ("CORS_REQUEST", Kind::Request(Request::Asked)),
    (
        "CORS_PREFLIGHT_ERROR",
        Kind::Request(Request::PreflightFailed),
    ),
    (
        "HTTP_STREAM_POOL_ATTEMPT_MANAGER_JOB_BOUND",
        Kind::Request(Request::BoundToSharedJob),
    ),
    (
        "CORS_PREFLIGHT_URL_REQUEST",
        Kind::Request(Request::PreflightBegun),
    ),
    ("REQUEST_ALIVE", Kind::Request(Request::Alive)),
    ("URL_REQUEST_START_JOB", Kind::Request(Request::Start)),
    (
        "HTTP_STREAM_JOB_CONTROLLER_BOUND",
        Kind::Request(Request::BoundToController),
    ),
    (
        "HTTP_STREAM_REQUEST_BOUND_TO_JOB",
        Kind::Request(Request::BoundToJob),
    ),
    (
        "HTTP_STREAM_REQUEST_BOUND_TO_QUIC_SESSION",
        Kind::Request(Request::BoundToSession),
    ),
    (
        "HTTP_TRANSACTION_SEND_REQUEST",
        Kind::Request(Request::Send),
    ),
    (
        "HTTP_TRANSACTION_SEND_REQUEST_HEADERS",
        Kind::Request(Request::Head("HTTP/1.1")),
    ),
    (
        "HTTP_TRANSACTION_HTTP2_SEND_REQUEST_HEADERS",
        Kind::Request(Request::Head("HTTP/2")),
    ),
    (
        "HTTP_TRANSACTION_QUIC_SEND_REQUEST_HEADERS",
        Kind::Request(Request::Head("HTTP/3")),
    ),
    (
        "HTTP_TRANSACTION_READ_EARLY_HINTS_RESPONSE_HEADERS",
        Kind::Request(Request::ResponseHead),
    ),
    (
        "HTTP_TRANSACTION_READ_RESPONSE_HEADERS",
        Kind::Request(Request::ResponseHead),
    ),
    // As for the redirect with which the browser itself applies HSTS.
    (
        "URL_REQUEST_FAKE_RESPONSE_HEADERS_CREATED",
        Kind::Request(Request::ResponseHead),
    ),
    (
        "HTTP_CACHE_READ_INFO",
        Kind::Request(Request::ReadFromCache),
    ),
    (
        "HTTP_CACHE_READ_DATA",
        Kind::Request(Request::ReadBodyFromCache),
    ),
    (
        "HTTP_CACHE_READ_SPARSE_DATA",
        Kind::Request(Request::ReadBodyFromCache),
    ),
    (
        "URL_REQUEST_JOB_BYTES_READ",
        Kind::Request(Request::CodedBytes),
    ),
    (
        "URL_REQUEST_JOB_FILTERED_BYTES_READ",
        Kind::Request(Request::DecodedBytes),
    ),
    ("URL_REQUEST_REDIRECTED", Kind::Request(Request::Redirected)),
    ("CANCELLED", Kind::Request(Request::Cancelled)),
    ("FAILED", Kind::Request(Request::Failed)),
    (
        "HTTP_STREAM_JOB_CONTROLLER_PROXY_SERVER_RESOLVED",
        Kind::Link(Link::ProxyChosen),
    ),
    (
        "SOCKET_POOL_BOUND_TO_CONNECT_JOB",
        Kind::Link(Link::UsesConnectJob),
    ),
    ("SOCKET_POOL_BOUND_TO_SOCKET", Kind::Link(Link::UsesSocket)),
    ("HTTP2_SESSION_INITIALIZED", Kind::Link(Link::UsesSocket)),
    (
        "HTTP2_SESSION_POOL_IMPORTED_SESSION_FROM_SOCKET",
        Kind::Link(Link::UsesSession),
    ),
    (
        "HTTP2_SESSION_POOL_FOUND_EXISTING_SESSION",
        Kind::Link(Link::UsesSession),
    ),
    (
        "HTTP2_SESSION_POOL_FOUND_EXISTING_SESSION_FROM_IP_POOL",
        Kind::Link(Link::UsesSession),
    ),
    ("CONNECT_JOB", Kind::Link(Link::ConnectJob)),
    ("SOCKET_ALIVE", Kind::Link(Link::SocketAlive)),
    ("TCP_CONNECT", Kind::Link(Link::TcpConnect)),
    ("SSL_CONNECT", Kind::Link(Link::TlsConnect)),
    (
        "HTTP_TRANSACTION_READ_TUNNEL_RESPONSE_HEADERS",
        Kind::Link(Link::TunnelResponse),
    ),
    (
        "SOCKET_BYTES_SENT",
        Kind::Link(Link::SocketBytes(true, false)),
    ),
    (
        "SOCKET_BYTES_RECEIVED",
        Kind::Link(Link::SocketBytes(false, false)),
    ),
    (
        "SSL_SOCKET_BYTES_SENT",
        Kind::Link(Link::SocketBytes(true, true)),
    ),
    (
        "SSL_SOCKET_BYTES_RECEIVED",
        Kind::Link(Link::SocketBytes(false, true)),
    ),
    ("HTTP2_SESSION_SEND_HEADERS", Kind::Link(Link::Http2Head)),
    ("QUIC_SESSION", Kind::Link(Link::QuicSession)),
    ("QUIC_SESSION_PACKET_RECEIVED", Kind::Link(Link::QuicPacket)),
    (
        "QUIC_SESSION_CRYPTO_HANDSHAKE_COMPLETE",
        Kind::Link(Link::QuicSecured),
    ),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Begin,
    End,
    Instant,
}

#[derive(Clone, Copy)]
pub(super) struct Event<'a> {
    /// Its place in `events`.
    pub index: u64,
    pub kind: Kind,
    pub phase: Phase,
    pub source: Source,
    /// In milliseconds, by the browser's own clock.
    pub time: i64,
    pub params: Value<'a>,
}

/// An event lacks its type, its source or its time.
pub(super) struct Malformed;

impl<'a> Event<'a> {
    /// `None` for an event of a type that is not read.
    pub fn read(
        index: u64,
        event: Value<'a>,
        constants: &Constants,
    ) -> Result<Option<Self>, Malformed> {
        let Some(kind) = constants.kind(integer(event.get("type")).ok_or(Malformed)?) else {
            return Ok(None);
        };
        let phase = match integer(event.get("phase")) {
            Some(phase) if phase == constants.begin_phase => Phase::Begin,
            Some(phase) if phase == constants.end_phase => Phase::End,
            _ => Phase::Instant,
        };
        Ok(Some(Self {
            index,
            kind,
            phase,
            source: integer(event.get("source").get("id")).ok_or(Malformed)?,
            time: integer(event.get("time")).ok_or(Malformed)?,
            params: event.get("params"),
        }))
    }

    pub fn text(self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&unescape(&self.params.get(name).text()?)).into_owned())
    }

    /// The other source that it names.
    pub fn dependency(self) -> Option<Source> {
        integer(self.params.get("source_dependency").get("id"))
    }

    pub fn error(self) -> Option<i64> {
        integer(self.params.get("net_error")).filter(|&number| number < IO_PENDING)
    }

    /// The bytes that it logs. Only the mode `Everything` has them.
    pub fn bytes(self) -> Option<Vec<u8>> {
        base64_simd::STANDARD
            .decode_to_vec(&*self.params.get("bytes").text()?)
            .ok()
    }

    /// The version, the status and the reason in the first line of a response's head.
    pub fn status_line(self) -> Option<(String, u16, String)> {
        let line = unescape(&self.params.get("headers").at(0).text()?);
        let line = String::from_utf8_lossy(&line);
        let (version, rest) = line.split_once(' ')?;
        let (status, reason) = rest.split_once(' ').unwrap_or((rest, ""));
        Some((version.to_owned(), status.parse().ok()?, reason.to_owned()))
    }

    /// The fields of a head, after the first `skipped` lines and without the pseudo-headers.
    pub fn fields(self, skipped: usize) -> Vec<Field> {
        let lines = self.params.get("headers").items().iter().skip(skipped);
        let fields = lines.filter_map(|line| {
            let line = line.text()?;
            let (mark, line) = line.split_at(if line.starts_with(ESCAPED_MARK) {
                ESCAPED_MARK.len()
            } else {
                0
            });
            let (name, value) = split_line(line).filter(|(name, _)| !name.starts_with(':'))?;
            Some((name.as_bytes().to_vec(), unescape(&[mark, value].concat())))
        });
        fields.collect()
    }
}

fn unescape(text: &str) -> Vec<u8> {
    match text.strip_prefix(ESCAPED_MARK) {
        Some(escaped) => percent_decode_str(escaped).collect(),
        None => text.as_bytes().to_vec(),
    }
}

/// A whole number. Chrome puts times, and all that is large, in quotes.
pub(super) fn integer(value: Value<'_>) -> Option<i64> {
    let digits = match value {
        Value::Number(number) => number.literal,
        Value::Text(text) => text.raw(),
        _ => return None,
    };
    // A tool that has saved the file again may have made `1.7e12` of it.
    digits.parse().ok().or_else(|| Some(value.as_f64()? as i64))
}
