//! Follows the sources between a request and the network, to say which connection it used.
//!
//! A request is bound to a *controller*, which chooses the proxy, and to a *job*. The job gets a socket,
//! which a *connect job* has opened, or a *session* of HTTP/2 or QUIC.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use serde::Serialize;

use super::event::{Event, LinkEvent, Phase, Source};
use super::socket_bytes::Http2Uploads;
use super::timing::{Interval, Setup};

/// Not every source logs its end. One is forgotten once between so many and twice so many others have
/// been used since.
const GENERATION_SOURCES: usize = 16_384;

/// No address, proxy or name of a protocol is longer.
const FACT_BYTES: usize = 300;

/// What is known of one source. Each kind of source has only some of it.
#[derive(Default)]
pub(super) struct Link {
    /// The request that it works for now.
    pub request: Option<Source>,
    pub socket: Option<Source>,
    session: Option<Source>,
    connect_job: Option<Source>,
    /// Of TCP or QUIC, or of a connect job.
    connect: Interval,
    tls: Interval,
    /// How many handshakes of TLS a socket has begun. Through a proxy with TLS of its own it is two.
    pub tls_layers: u32,
    facts: Facts,
    pub uploads: Option<Box<Http2Uploads>>,
}

/// What a record says of its connection.
#[derive(Default, Clone, Serialize)]
pub(super) struct Facts {
    /// The source that is the socket or the session.
    #[serde(skip_serializing_if = "Option::is_none")]
    number: Option<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transport: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    client: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    server: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proxy: Option<String>,
    /// What the proxy answered when it was asked for a tunnel.
    #[serde(skip_serializing_if = "Option::is_none")]
    proxy_status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tls: Option<TlsFacts>,
}

#[derive(Clone, Serialize)]
struct TlsFacts {
    version: Option<String>,
    alpn: Option<String>,
}

/// The sources that a request has been bound to.
#[derive(Default, Clone, Copy)]
pub(super) struct Binding {
    pub controller: Option<Source>,
    pub job: Option<Source>,
    pub session: Option<Source>,
}

#[derive(Default)]
pub(super) struct Links {
    recent: BTreeMap<Source, Box<Link>>,
    older: BTreeMap<Source, Box<Link>>,
}

impl Links {
    /// What is known of a source, which is nothing if it is new.
    pub fn get(&mut self, source: Source) -> &mut Link {
        if self.recent.len() >= GENERATION_SOURCES {
            self.older = core::mem::take(&mut self.recent);
        }
        let link = self.recent.entry(source);
        link.or_insert_with(|| self.older.remove(&source).unwrap_or_default())
    }

    pub fn note(&mut self, kind: LinkEvent, event: Event<'_>) {
        let fact = |name| event.text(name).filter(|text| text.len() <= FACT_BYTES);
        let link = self.get(event.source);
        match (kind, event.phase) {
            (LinkEvent::ProxyChosen, _) => {
                link.facts.proxy = fact("proxy_chain")
                    .or_else(|| fact("proxy_server"))
                    .and_then(|text| proxy(&text));
            }
            (LinkEvent::UsesConnectJob, _) | (LinkEvent::SocketAlive, Phase::Begin) => {
                link.connect_job = event.dependency();
            }
            (LinkEvent::UsesSocket, _) => link.socket = event.dependency(),
            (LinkEvent::UsesSession, _) => link.session = event.dependency(),
            (LinkEvent::ConnectJob | LinkEvent::TcpConnect, Phase::Begin) => {
                link.connect.begin = Some(event.time)
            }
            (LinkEvent::TcpConnect, _) => {
                link.connect.end = Some(event.time);
                link.facts.transport = Some("TCP");
                link.facts.client = fact("local_address").or_else(|| fact("source_address"));
                link.facts.server = fact("remote_address");
            }
            (LinkEvent::TlsConnect, Phase::Begin) => {
                link.tls.begin = Some(event.time);
                link.tls_layers += 1;
            }
            (LinkEvent::TlsConnect, _) => {
                link.tls.end = Some(event.time);
                link.connect.end = Some(event.time);
                link.facts.tls = Some(TlsFacts {
                    version: fact("version"),
                    alpn: fact("next_proto").filter(|name| name != "unknown"),
                });
            }
            (LinkEvent::TunnelResponse, _) => {
                let status = event.status_line().map(|(_, status, _)| status);
                link.facts.proxy_status = status;
                // A job that fails is never bound to the socket.
                if let Some(connect_job) = link.connect_job {
                    self.get(connect_job).facts.proxy_status = status;
                }
            }
            (LinkEvent::QuicSession, Phase::Begin) => {
                link.connect.begin = Some(event.time);
                link.facts.transport = Some("QUIC");
            }
            (LinkEvent::QuicPacket, _) if link.facts.server.is_none() => {
                link.facts.client = fact("self_address");
                link.facts.server = fact("peer_address");
            }
            (LinkEvent::QuicSecured, _) => {
                link.connect.end = Some(event.time);
                link.tls = link.connect;
            }
            _ => {}
        }
    }

    /// The socket or the session of QUIC that a request is sent on.
    pub fn carrier(&mut self, binding: Binding) -> Option<Source> {
        let job = binding.job.map(|job| self.get(job));
        let (job_session, job_socket) = job.map_or((None, None), |job| (job.session, job.socket));
        match binding.session.or(job_session) {
            Some(session) => self.get(session).socket.or(Some(session)),
            None => job_socket,
        }
    }

    /// What is known of a request's connection, or of the attempt at one.
    pub fn describe(&mut self, binding: Binding) -> (Facts, Setup) {
        let mut facts = Facts::default();
        let mut setup = Setup::default();
        let mut connect_job = binding.job.and_then(|job| self.get(job).connect_job);
        if let Some(source) = self.carrier(binding) {
            let carrier = self.get(source);
            facts = Facts {
                number: Some(source),
                ..carrier.facts.clone()
            };
            setup.connect = carrier.connect;
            setup.tls = carrier.tls;
            connect_job = carrier.connect_job;
        }
        if let Some(connect_job) = connect_job {
            // Before it opens a socket, such a job does nothing but resolve the name.
            let connect_job = self.get(connect_job);
            setup.dns = Interval::new(connect_job.connect.begin, setup.connect.begin);
            facts.proxy_status = facts.proxy_status.or(connect_job.facts.proxy_status);
        }
        facts.proxy = binding
            .controller
            .and_then(|controller| self.get(controller).facts.proxy.clone());
        (facts, setup)
    }
}

/// `proxy.example:3128` for `[proxy.example:3128]` or `PROXY proxy.example:3128`, and `None` for a
/// direct connection.
fn proxy(text: &str) -> Option<String> {
    let chain = text
        .strip_prefix('[')
        .and_then(|text| text.strip_suffix(']'));
    let proxy = chain.unwrap_or(text).trim_start_matches("PROXY ");
    (!matches!(proxy, "" | "direct://" | "DIRECT")).then(|| proxy.to_owned())
}
