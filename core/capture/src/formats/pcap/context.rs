//! What every layer of a connection can reach: the facts of that connection, the keys, and the store.
//!
//! The layers note here what they learn and what goes wrong. Records are made here, so that each has
//! its connection.

use alloc::collections::BTreeMap;
use core::net::SocketAddr;

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use serde::Serialize;

use super::peers::{Both, Peer};
use super::span::{Span, Stamp};
use super::tls::KeyLog;
use super::trouble::{Failure, Unread};
use crate::formats::wire::{Entry, Explanation, Phases, Store};

/// A first request that comes later than this did not wait for its connection: that was opened ahead.
const SETUP_TO_REQUEST_MS: f64 = 100.0;

/// What all connections share.
pub(super) struct Shared<'w> {
    pub world: &'w dyn World,
    pub keys: KeyLog,
    pub store: Store<'w>,
    /// How many records say that something cannot be read, by the reason.
    pub unread: BTreeMap<Unread, u64>,
}

pub(super) struct Context<'c, 'w> {
    pub shared: &'c mut Shared<'w>,
    pub facts: &'c mut Facts,
}

/// What is known of one connection.
pub(super) struct Facts {
    /// Its place among the capture's connections, from 0.
    pub number: u64,
    pub is_quic: bool,
    pub addresses: Both<SocketAddr>,
    pub span: Span,
    /// What each side sent over TCP or UDP. TCP's retransmissions are not counted.
    pub bytes: Both<u64>,
    /// Whether the capture has its first packets.
    pub has_start: bool,
    pub setup: Setup,
    /// Set once TLS has begun. Inside a tunnel, it is that of the tunnel's content.
    pub tls: Option<TlsFacts>,
    /// How many layers of TLS are inside each other.
    pub tls_layers: u32,
    /// The `host:port` that a `CONNECT` has led it to.
    pub tunnel: Option<String>,
    /// The side that closed it first.
    pub closed_by: Option<Peer>,
    /// Why no more of a side can be read.
    pub abandoned: Both<Option<Unread>>,
    pub failure: Option<Failure>,
    /// The first reason for which traffic that belongs to no call was not read.
    unread: Option<Unread>,
    /// How many calls it has given, since any tunnel began.
    calls: u64,
}

#[derive(Default, Serialize)]
pub(super) struct TlsFacts {
    #[serde(skip)]
    pub server_name: Option<String>,
    pub version: Option<&'static str>,
    pub cipher: Option<&'static str>,
    pub alpn: Option<String>,
}

/// The frames in which a connection was set up.
#[derive(Default, Clone, Copy)]
pub(super) struct Setup {
    pub began: Option<Stamp>,
    connected: Option<Stamp>,
    tls_began: Option<Stamp>,
    secured: Option<Stamp>,
}

impl Setup {
    pub fn begin(&mut self, now: Stamp) {
        self.began.get_or_insert(now);
    }

    pub fn connect(&mut self, now: Stamp) {
        self.connected.get_or_insert(now);
    }

    pub fn begin_tls(&mut self, now: Stamp) {
        self.begin(now);
        self.tls_began.get_or_insert(now);
    }

    pub fn secure(&mut self, now: Stamp) {
        self.secured.get_or_insert(now);
    }

    fn ended(self) -> Option<Stamp> {
        self.secured.or(self.connected)
    }

    /// `connect` and `ssl`, and as `blocked` the time from their end to the `request`, if any.
    pub fn phases(self, request: Option<Stamp>) -> Phases {
        let between = |from: Option<Stamp>, to: Option<Stamp>| from?.ms_until(to?);
        Phases {
            connect: between(self.began, self.ended()),
            ssl: between(self.tls_began, self.secured),
            blocked: between(self.began.and(self.ended()), request),
            ..Phases::default()
        }
    }
}

/// The members that a record of a packet capture has beside those of every rebuilt one.
#[derive(Serialize)]
struct Details<'f> {
    connection: ConnectionDetails<'f>,
    frames: Frames,
    unread: Option<Explanation>,
    missing_messages: Option<String>,
}

#[derive(Serialize)]
struct ConnectionDetails<'f> {
    number: u64,
    transport: &'static str,
    client: SocketAddr,
    server: SocketAddr,
    #[serde(skip_serializing_if = "Option::is_none")]
    server_name: Option<&'f str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proxy: Option<SocketAddr>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tls: Option<&'f TlsFacts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream: Option<u64>,
    /// Only a record of the connection itself has these.
    #[serde(flatten)]
    whole: Option<WholeConnection>,
}

#[derive(Serialize)]
struct WholeConnection {
    protocol: &'static str,
    url: String,
    client_bytes: u64,
    server_bytes: u64,
}

/// The numbers of the first and the last frame of each part.
#[derive(Default, Serialize)]
struct Frames {
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<[u64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response: Option<[u64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    connection: Option<[u64; 2]>,
}

/// What a call's record needs beside its entry.
pub(super) struct CallFacts {
    pub spans: Both<Option<Span>>,
    /// The frames of the whole call, a WebSocket's messages included.
    pub span: Span,
    pub stream: Option<u64>,
    pub unread: Option<Unread>,
    pub missing_messages: Option<String>,
}

impl Facts {
    pub fn new(number: u64, is_quic: bool, addresses: Both<SocketAddr>, now: Stamp) -> Self {
        Self {
            number,
            is_quic,
            addresses,
            span: now.into(),
            bytes: Both::default(),
            has_start: false,
            setup: Setup::default(),
            tls: None,
            tls_layers: 0,
            tunnel: None,
            closed_by: None,
            abandoned: Both::default(),
            failure: None,
            unread: None,
            calls: 0,
        }
    }

    pub fn has_calls(&self) -> bool {
        self.calls > 0
    }

    /// Why some of its traffic was not read, if some was not.
    pub fn unread(&self) -> Option<Unread> {
        self.unread
    }

    /// The setup, if a request in that frame is the one that waited for it.
    pub fn take_setup(&mut self, request: Stamp) -> Setup {
        let setup = core::mem::take(&mut self.setup);
        let pause = setup.phases(Some(request)).blocked;
        if pause.is_some_and(|pause| pause <= SETUP_TO_REQUEST_MS) {
            setup
        } else {
            Setup::default()
        }
    }

    /// Notes that what follows is meant for `authority`, and only passes through the server.
    pub fn enter_tunnel(&mut self, authority: String) {
        self.tunnel = Some(authority);
        self.tls = None;
        self.has_start = true;
        self.calls = 0;
    }

    /// The best name for the server, with its port.
    pub fn authority(&self) -> String {
        let server = self.addresses.server;
        match (&self.tunnel, self.server_name()) {
            (Some(authority), _) => authority.clone(),
            (None, Some(name)) => format!("{name}:{}", server.port()),
            (None, None) => server.to_string(),
        }
    }

    fn server_name(&self) -> Option<&str> {
        self.tls.as_ref()?.server_name.as_deref()
    }

    fn details(&self) -> ConnectionDetails<'_> {
        ConnectionDetails {
            number: self.number,
            transport: if self.is_quic { "QUIC" } else { "TCP" },
            client: self.addresses.client,
            server: self.addresses.server,
            server_name: self.server_name(),
            proxy: self.tunnel.as_ref().map(|_| self.addresses.server),
            tls: self.tls.as_ref(),
            stream: None,
            whole: None,
        }
    }

    /// The failure that the connection's own record reports.
    fn failure_without_calls(&self) -> Option<Failure> {
        let failure = self.failure.filter(|failure| !failure.is_cancellation())?;
        let is_sound = self.setup.secured.is_some();
        // What cannot be read may have been whole long before the connection was dropped.
        let may_be_idle =
            is_sound || self.bytes.client == 0 || (self.unread.is_some() && self.bytes.server > 0);
        let is_tidying_up = match failure {
            Failure::Reset(_) => may_be_idle || self.closed_by == Some(Peer::Client),
            Failure::Protocol(Peer::Client, ..) => is_sound,
            _ => false,
        };
        (self.calls == 0 && !is_tidying_up).then_some(failure)
    }
}

impl Context<'_, '_> {
    /// Notes that traffic which belongs to no call was not read.
    pub fn lose(&mut self, cause: Unread) {
        self.facts.unread.get_or_insert(cause);
    }

    /// Notes that no more of what `sender` sends can be read.
    pub fn abandon(&mut self, sender: Peer, cause: Unread) {
        self.facts.abandoned[sender].get_or_insert(cause);
        self.lose(cause);
    }

    /// Notes that nothing more can be read.
    pub fn abandon_both(&mut self, cause: Unread) {
        for sender in Peer::BOTH {
            self.abandon(sender, cause);
        }
    }

    /// Notes how the connection failed. The first failure is the cause of any other.
    pub fn fail(&mut self, failure: Failure) {
        self.facts.failure.get_or_insert(failure);
    }

    pub fn add_call(&mut self, entry: Entry, call: CallFacts) {
        self.facts.calls += 1;
        let details = Details {
            connection: ConnectionDetails {
                stream: call.stream,
                ..self.facts.details()
            },
            frames: Frames {
                request: call.spans.client.map(Span::frame_numbers),
                response: call.spans.server.map(Span::frame_numbers),
                connection: None,
            },
            unread: call.unread.map(Unread::explain),
            missing_messages: call.missing_messages,
        };
        self.shared.add(entry, &details, call.span, call.unread);
    }

    /// Makes a record of the connection itself, if it has something to say that no call has said.
    pub fn add_connection_if_troubled(&mut self) {
        let facts = &*self.facts;
        let failure = facts.failure_without_calls();
        if facts.unread.is_none() && failure.is_none() {
            return;
        }
        let protocol = match (facts.is_quic, &facts.tls) {
            (true, _) => "QUIC",
            (false, Some(_)) => "TLS",
            (false, None) => "TCP",
        };
        let whole = WholeConnection {
            protocol,
            url: format!("{}://{}", protocol.to_ascii_lowercase(), facts.authority()),
            client_bytes: facts.bytes.client,
            server_bytes: facts.bytes.server,
        };
        let details = Details {
            connection: ConnectionDetails {
                whole: Some(whole),
                ..facts.details()
            },
            frames: Frames {
                connection: Some(facts.span.frame_numbers()),
                ..Frames::default()
            },
            unread: facts.unread.map(Unread::explain),
            missing_messages: None,
        };
        let entry = Entry {
            started: facts.span.first.time,
            time_ms: facts.span.first.ms_until(facts.span.last),
            phases: facts.setup.phases(None),
            error: failure.map(|failure| failure.to_string()),
            ..Entry::default()
        };
        self.shared.add(entry, &details, facts.span, facts.unread);
    }
}

impl Shared<'_> {
    fn add(&mut self, mut entry: Entry, details: &Details<'_>, span: Span, unread: Option<Unread>) {
        if let Some(explanation) = &details.unread {
            let subject = match details.connection.whole {
                Some(_) => "This connection",
                None => "A part of this exchange",
            };
            entry.limitations.push(explanation.limitation(subject));
        }
        if let Some(cause) = unread {
            *self.unread.entry(cause).or_default() += 1;
        }
        entry.details = json::serialize(details);
        // Of calls that begin in one frame, the one on the lower stream was sent first.
        let stream = details.connection.stream.unwrap_or(0);
        self.store
            .add((span.first.number, stream), span.location(), entry);
    }
}
