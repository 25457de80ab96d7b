//! Finds out which protocol a pair of streams speaks, and hands the streams to it.
//!
//! The first bytes decide, and never a port. The streams may be those of TCP, the inside of TLS, or
//! a tunnel.

use afterwire_base::prelude::*;

use super::context::Context;
use super::http::{Call, Http1, Http2, http1, http2};
use super::peers::Peer;
use super::span::Span;
use super::tls::{self, Tls};
use super::trouble::Unread;

/// How many of the client's bytes are enough to tell the protocols apart.
const TELLING_BYTES: usize = 12;

/// How much a server may send before the client has said anything.
const UNPROMPTED_BYTES: usize = 64 * 1024;

/// TLS to a proxy, and in its tunnel TLS to the server, make two.
const TLS_LAYERS: u32 = 3;

/// What comes next in a stream.
#[derive(Clone, Copy)]
pub(super) enum Piece<'p> {
    Bytes(&'p [u8], &'p Span),
    /// Bytes that cannot be read, with their count if that is known.
    Gap(Option<u64>, Unread),
    /// The sender has closed its side.
    End(&'p Span),
}

/// Pieces that wait until it is known how to read them.
#[derive(Default)]
pub(super) struct Backlog {
    pieces: Vec<(Peer, OwnedPiece)>,
    weight: usize,
}

enum OwnedPiece {
    Bytes(Vec<u8>, Span),
    Gap(Option<u64>, Unread),
    End(Span),
}

impl Backlog {
    pub fn push(&mut self, sender: Peer, piece: Piece<'_>) {
        self.weight += size_of::<OwnedPiece>();
        let piece = match piece {
            Piece::Bytes(bytes, span) => {
                self.weight += bytes.len();
                OwnedPiece::Bytes(bytes.to_vec(), *span)
            }
            Piece::Gap(length, cause) => OwnedPiece::Gap(length, cause),
            Piece::End(span) => OwnedPiece::End(*span),
        };
        self.pieces.push((sender, piece));
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Peer, Piece<'_>)> {
        self.pieces.iter().map(|(sender, piece)| {
            let piece = match piece {
                OwnedPiece::Bytes(bytes, span) => Piece::Bytes(bytes, span),
                OwnedPiece::Gap(length, cause) => Piece::Gap(*length, *cause),
                OwnedPiece::End(span) => Piece::End(span),
            };
            (*sender, piece)
        })
    }

    pub fn weight(&self) -> usize {
        self.weight
    }

    /// The first bytes of `sender`, and the cause of a gap that comes before enough of them.
    fn opening(&self, sender: Peer) -> (Vec<u8>, Option<Unread>) {
        let mut opening = Vec::new();
        for (_, piece) in self.iter().filter(|&(peer, _)| peer == sender) {
            match piece {
                _ if opening.len() >= TELLING_BYTES => break,
                Piece::Bytes(bytes, _) => opening.extend(bytes.iter().take(2 * TELLING_BYTES)),
                Piece::Gap(_, cause) => return (opening, Some(cause)),
                Piece::End(_) => break,
            }
        }
        (opening, None)
    }
}

/// The reader of a pair of streams.
pub(super) enum Protocol {
    Undecided(Backlog),
    Tls(Box<Tls>),
    Http1(Box<Http1>),
    Http2(Box<Http2>),
    /// All that follows is the messages of this call.
    WebSocket(Box<Call>),
    /// Nothing more is read. The connection's facts say why.
    Ignored,
}

/// The protocol that another has switched to, with what has come for it already.
pub(super) struct Switch {
    pub protocol: Protocol,
    pub backlog: Backlog,
}

impl Default for Protocol {
    fn default() -> Self {
        Self::Undecided(Backlog::default())
    }
}

impl Protocol {
    pub fn receive(&mut self, sender: Peer, piece: Piece<'_>, context: &mut Context<'_, '_>) {
        let Some(mut switch) = self.read(sender, piece, context) else {
            return;
        };
        // A loop, since any number of tunnels may begin in one piece.
        loop {
            *self = switch.protocol;
            let mut pieces = switch.backlog.iter();
            let next = pieces.find_map(|(sender, piece)| self.read(sender, piece, context));
            let Some(mut next) = next else { return };
            for (sender, piece) in pieces {
                next.backlog.push(sender, piece);
            }
            switch = next;
        }
    }

    /// Ends the calls that are under way.
    pub fn finish(self, context: &mut Context<'_, '_>) {
        match self {
            Self::Undecided(backlog) => {
                let mut protocol = Self::choose(&backlog, context);
                for (sender, piece) in backlog.iter() {
                    protocol.receive(sender, piece, context);
                }
                protocol.finish(context);
            }
            Self::Tls(tls) => tls.finish(context),
            Self::Http1(http) => http.finish(context),
            Self::Http2(http) => http.finish(context),
            Self::WebSocket(call) => call.finish(context),
            Self::Ignored => {}
        }
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        match self {
            Self::Undecided(backlog) => backlog.weight(),
            Self::Tls(tls) => tls.weight(),
            Self::Http1(http) => http.weight(),
            Self::Http2(http) => http.weight(),
            Self::WebSocket(call) => call.weight(),
            Self::Ignored => 0,
        }
    }

    fn read(
        &mut self,
        sender: Peer,
        piece: Piece<'_>,
        context: &mut Context<'_, '_>,
    ) -> Option<Switch> {
        match self {
            Self::Undecided(backlog) => {
                backlog.push(sender, piece);
                let (opening, gap) = backlog.opening(Peer::Client);
                let is_telling = opening.len() >= TELLING_BYTES || gap.is_some();
                if is_telling || backlog.weight() > UNPROMPTED_BYTES {
                    let backlog = core::mem::take(backlog);
                    let protocol = Self::choose(&backlog, context);
                    return Some(Switch { protocol, backlog });
                }
            }
            Self::Tls(tls) => tls.receive(sender, piece, context),
            Self::Http1(http) => return http.receive(sender, piece, context),
            Self::Http2(http) => http.receive(sender, piece, context),
            Self::WebSocket(call) => match piece {
                Piece::Bytes(bytes, span) => call.add_data(sender, bytes, span, context),
                Piece::Gap(_, cause) => call.lose(sender, cause),
                Piece::End(span) => call.end(sender, span),
            },
            Self::Ignored => {}
        }
        None
    }

    /// The protocol that the streams begin with. It is never `Undecided`.
    fn choose(backlog: &Backlog, context: &mut Context<'_, '_>) -> Self {
        let (client, gap) = backlog.opening(Peer::Client);
        let (server, _) = backlog.opening(Peer::Server);
        if tls::starts_with_client_hello(&client) && context.facts.tls_layers < TLS_LAYERS {
            return Self::Tls(Box::new(Tls::new(context)));
        }
        if http2::starts_with_preface(&client) {
            return Self::Http2(Box::default());
        }
        if http1::starts_message(Peer::Client, &client)
            || http1::starts_message(Peer::Server, &server)
        {
            return Self::Http1(Box::default());
        }

        let is_start_missing = !context.facts.has_start;
        let Some(cause) = gap.or(is_start_missing.then_some(Unread::StartedEarlier)) else {
            // A connection that was opened ahead and never used has at most a server's settings.
            let is_idle =
                client.is_empty() && (server.is_empty() || http2::starts_with_settings(&server));
            if !is_idle {
                context.abandon_both(Unread::NotHttp);
            }
            return Self::Ignored;
        };
        if tls::starts_with_record(&client) || tls::starts_with_record(&server) {
            context.facts.tls.get_or_insert_default();
            context.abandon_both(cause);
            return Self::Ignored;
        }
        // Only HTTP/1 can be picked up in the middle.
        context.lose(cause);
        Self::Http1(Box::default())
    }
}

/// Who would send a segment that starts with `bytes`, if they show it.
pub(super) fn likely_sender(bytes: &[u8]) -> Option<Peer> {
    if tls::starts_with_client_hello(bytes) {
        return Some(Peer::Client);
    }
    Peer::BOTH
        .into_iter()
        .find(|&peer| http1::starts_message(peer, bytes))
}
