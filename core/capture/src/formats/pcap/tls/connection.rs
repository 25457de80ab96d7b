//! Turns the two streams of a TLS connection into the two streams inside it.

use afterwire_base::prelude::*;

use super::handshake::Handshake;
use super::key_log::Secrets;
use super::keys::Key;
use super::protection::{LOST_RECORDS, Plain, Protection, decrypt_tls_1_3};
use super::records::{
    ALERT, APPLICATION_DATA, CHANGE_CIPHER_SPEC, HANDSHAKE, HEADER_BYTES, Loss, Next, Records,
};
use crate::formats::pcap::context::{Context, TlsFacts};
use crate::formats::pcap::peers::{Both, Peer};
use crate::formats::pcap::span::Span;
use crate::formats::pcap::stream::{Piece, Protocol};
use crate::formats::pcap::trouble::{Failure, Unread};

/// After so many records in a row that no key decrypts, a side is given up.
const FAILURES: u32 = 16;

/// The length of a record with one byte of content.
const SHORTEST_RECORD_BYTES: u64 = 23;

/// A client that gives up on a handshake sooner has only lost interest.
const UNANSWERED_MS: f64 = 3000.0;

/// How many records a client may send before the server's first.
const EARLY_RECORDS: usize = 256;

const FATAL: u8 = 2;
const CLOSE_NOTIFY: u8 = 0;

pub(in crate::formats::pcap) struct Tls {
    handshake: Handshake,
    directions: Both<Direction>,
    /// Of TLS 1.3, once they have been looked for.
    secrets: Option<Result<Secrets, Unread>>,
    /// What the client sent before the server had said whether it takes early data.
    early_records: Vec<(Vec<u8>, Span)>,
    inner: Protocol,
}

#[derive(Default)]
struct Direction {
    records: Records,
    /// `None` while its records are not encrypted.
    protection: Option<Result<Protection, Unread>>,
    /// Whether application data has been decrypted.
    has_data: bool,
    /// How many records in a row could not be decrypted.
    failures: u32,
    /// The cause of the last gap, until a record after it has been decrypted.
    gap: Option<Unread>,
}

impl Tls {
    pub fn new(context: &mut Context<'_, '_>) -> Self {
        context.facts.tls = Some(TlsFacts::default());
        context.facts.tls_layers += 1;
        context.facts.has_start = true;
        Self {
            handshake: Handshake::default(),
            directions: Both::default(),
            secrets: None,
            early_records: Vec::new(),
            inner: Protocol::default(),
        }
    }

    pub fn receive(&mut self, sender: Peer, piece: Piece<'_>, context: &mut Context<'_, '_>) {
        match piece {
            Piece::Bytes(mut bytes, span) => {
                while let Some(next) = self.directions[sender].records.next(&mut bytes, span) {
                    match next {
                        Next::Record(record, span) => {
                            self.read_record(sender, &record, &span, context)
                        }
                        Next::Garbage => {
                            let cause = self.directions[sender]
                                .gap
                                .unwrap_or(Unread::Malformed("bytes that are not TLS"));
                            self.lose(sender, Loss::Records, 1, cause, context);
                        }
                    }
                }
            }
            Piece::Gap(length, cause) => {
                let loss = self.directions[sender].records.skip(length);
                let most_records =
                    length.map_or(LOST_RECORDS, |length| length / SHORTEST_RECORD_BYTES + 2);
                self.lose(sender, loss, most_records, cause, context);
            }
            Piece::End(_) => self.inner.receive(sender, piece, context),
        }
    }

    pub fn finish(mut self, context: &mut Context<'_, '_>) {
        for sender in Peer::BOTH {
            if self.directions[sender].failures > 0 {
                self.abandon(sender, context);
            }
        }
        if !self.early_records.is_empty() && context.facts.failure.is_none() {
            context.lose(self.directions.server.gap.unwrap_or(Unread::Gap));
        }
        if self.handshake.server_hello.is_none() && context.facts.unread().is_none() {
            note_missing_hello(context);
        }
        self.inner.finish(context);
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let early = self
            .early_records
            .iter()
            .map(|(record, _)| record.len() + size_of::<Span>());
        let unfinished = self.directions.sum(|direction| direction.records.weight());
        size_of::<Self>()
            + early.sum::<usize>()
            + unfinished
            + self.handshake.weight()
            + self.inner.weight()
    }

    fn read_record(
        &mut self,
        sender: Peer,
        record: &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        let kind = record[0];
        let is_tls_1_2 = self
            .handshake
            .server_hello
            .is_some_and(|hello| !hello.is_tls_1_3);
        let is_encrypted = match is_tls_1_2 {
            true => self.directions[sender].protection.is_some(),
            false => kind == APPLICATION_DATA,
        };
        if !is_encrypted {
            self.read_content(sender, kind, &record[HEADER_BYTES..], span, context);
        } else if is_tls_1_2 {
            self.decrypt(sender, record, span, context);
        } else {
            self.read_tls_1_3_record(sender, record, span, context);
        }
    }

    fn read_tls_1_3_record(
        &mut self,
        sender: Peer,
        record: &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        if self.secrets.is_none() {
            // Early data is encrypted in a suite that only the server's hello shows.
            if sender == Peer::Client && self.early_records.len() >= EARLY_RECORDS {
                return context.abandon(sender, Unread::Gap);
            } else if sender == Peer::Client {
                return self.early_records.push((record.to_vec(), *span));
            }
            self.secrets = Some(self.find_secrets(record, context));
        }
        if self.directions[sender].protection.is_none() {
            self.directions[sender].protection = Some(self.tls_1_3_protection(sender));
        }
        self.decrypt(sender, record, span, context);

        if sender == Peer::Server && !self.early_records.is_empty() {
            // What the server has refused, the client sends again.
            let is_refused = self.handshake.is_early_data_accepted == Some(false);
            for (record, span) in core::mem::take(&mut self.early_records) {
                if !is_refused {
                    self.read_tls_1_3_record(Peer::Client, &record, &span, context);
                }
            }
        }
    }

    fn find_secrets(
        &self,
        first_record: &[u8],
        context: &mut Context<'_, '_>,
    ) -> Result<Secrets, Unread> {
        let suite = self.handshake.suite()?;
        let world = context.shared.world;
        let opens = |secret: &[u8]| {
            let key = Key::from_secret(suite, secret, "");
            key.is_some_and(|key| decrypt_tls_1_3(&key, world, 0, first_record).is_some())
        };
        self.handshake.secrets(opens, context)
    }

    fn tls_1_3_protection(&self, sender: Peer) -> Result<Protection, Unread> {
        let secrets = self
            .secrets
            .as_ref()
            .ok_or(Unread::Gap)?
            .as_ref()
            .map_err(|&cause| cause)?;
        let has_early_data =
            sender == Peer::Client && self.handshake.is_early_data_accepted != Some(false);
        let early = if has_early_data {
            &secrets.early[..]
        } else {
            &[]
        };
        let first_secrets = [early, &secrets.handshake[sender]];
        let mut protection = Protection::for_tls_1_3(
            self.handshake.suite()?,
            &first_secrets,
            &secrets.application[sender],
        );
        if self.directions[sender].gap.is_some() {
            protection.lose(FAILURES.into());
        }
        Ok(protection)
    }

    fn tls_1_2_protection(
        &self,
        sender: Peer,
        context: &mut Context<'_, '_>,
    ) -> Result<Protection, Unread> {
        let suite = self.handshake.suite()?;
        let randoms = self.handshake.randoms().ok_or(Unread::Gap)?;
        let secrets = self.handshake.secrets(|_| false, context)?;
        let keys =
            Key::from_master_secret(suite, &secrets.master, randoms).ok_or(Unread::WrongKey)?;
        Ok(Protection::for_tls_1_2(keys[sender].clone()))
    }

    fn decrypt(&mut self, sender: Peer, record: &[u8], span: &Span, context: &mut Context<'_, '_>) {
        let direction = &mut self.directions[sender];
        let plain = match &mut direction.protection {
            Some(Ok(protection)) => protection.decrypt(context.shared.world, record),
            Some(Err(_)) | None => None,
        };
        let Some(Plain { kind, bytes }) = plain else {
            return self.note_failure(sender, record, context);
        };
        direction.failures = 0;
        direction.gap = None;
        direction.has_data |= kind == APPLICATION_DATA;
        if kind == APPLICATION_DATA {
            self.inner
                .receive(sender, Piece::Bytes(&bytes, span), context);
        } else {
            self.read_content(sender, kind, &bytes, span, context);
        }
    }

    /// Acts on a record that is not application data, or is that and has no key.
    fn read_content(
        &mut self,
        sender: Peer,
        kind: u8,
        content: &[u8],
        span: &Span,
        context: &mut Context<'_, '_>,
    ) {
        match (kind, content) {
            (HANDSHAKE, _) => {
                if sender == Peer::Client && self.handshake.server_hello.is_none() {
                    context.facts.setup.begin_tls(span.first);
                }
                self.handshake.receive(sender, content, span, context);
            }
            // TLS 1.3 sends it only to look like 1.2.
            (CHANGE_CIPHER_SPEC, _)
                if self
                    .handshake
                    .server_hello
                    .is_some_and(|hello| !hello.is_tls_1_3) =>
            {
                self.directions[sender].protection = Some(self.tls_1_2_protection(sender, context));
                self.handshake.drop_unfinished(sender);
            }
            (ALERT, &[_, CLOSE_NOTIFY]) => {
                context.facts.closed_by.get_or_insert(sender);
                self.inner.receive(sender, Piece::End(span), context);
            }
            (ALERT, &[FATAL, code]) => context.fail(Failure::Alert(sender, code)),
            // The message that began the encryption was in a gap.
            (APPLICATION_DATA, _) => self.abandon(sender, context),
            _ => {}
        }
    }

    fn note_failure(&mut self, sender: Peer, record: &[u8], context: &mut Context<'_, '_>) {
        let direction = &mut self.directions[sender];
        direction.failures += 1;
        if direction.failures >= FAILURES || !matches!(direction.protection, Some(Ok(_))) {
            self.abandon(sender, context);
        } else if let Some(cause) = direction.gap {
            direction.records.seek();
            self.lose(sender, Loss::Records, 1, cause, context);
        } else if direction.has_data {
            let loss = Loss::Record(record.len() - HEADER_BYTES);
            self.lose(
                sender,
                loss,
                1,
                Unread::Malformed("a record of TLS that is damaged"),
                context,
            );
            self.directions[sender].gap = None;
        }
        // Before any data, it may be a record of the handshake, whose secrets not every program logs.
    }

    /// Tells the stream inside of a gap, in which at most `most_records` were.
    fn lose(
        &mut self,
        sender: Peer,
        loss: Loss,
        most_records: u64,
        cause: Unread,
        context: &mut Context<'_, '_>,
    ) {
        let direction = &mut self.directions[sender];
        direction.gap = Some(cause);
        self.handshake.drop_unfinished(sender);
        let Some(Ok(protection)) = &mut direction.protection else {
            return context.lose(cause);
        };
        let length = match loss {
            Loss::Nothing => return,
            Loss::Record(body_length) => {
                protection.lose(1);
                protection.content_length(body_length)
            }
            Loss::Records => {
                protection.lose(most_records);
                None
            }
        };
        // Before any data, it is most likely a certificate or a ticket that is lost, and not an answer.
        let may_be_data =
            direction.has_data || sender == Peer::Client || self.directions.client.has_data;
        match may_be_data {
            true => self
                .inner
                .receive(sender, Piece::Gap(length, cause), context),
            false => context.lose(cause),
        }
    }

    fn abandon(&mut self, sender: Peer, context: &mut Context<'_, '_>) {
        let direction = &mut self.directions[sender];
        let cause = match (&direction.protection, direction.gap) {
            (Some(Err(Unread::Gap)) | Some(Ok(_)) | None, Some(gap)) => gap,
            (Some(Err(cause)), _) => *cause,
            (Some(Ok(protection)), None) if !protection.has_application_key() => Unread::NoKey,
            (Some(Ok(_)), None) if direction.has_data => {
                Unread::Malformed("a record of TLS that is damaged")
            }
            (Some(Ok(_)), None) => Unread::WrongKey,
            (None, None) => Unread::Gap,
        };
        direction.protection = Some(Err(cause));
        direction.failures = 0;
        context.abandon(sender, cause);
    }
}

/// Notes why the server never said hello, as when a filter drops connections by their server's name.
fn note_missing_hello(context: &mut Context<'_, '_>) {
    let facts = &mut *context.facts;
    if facts
        .failure
        .is_some_and(|failure| !failure.is_cancellation())
    {
        return;
    }
    if facts.closed_by == Some(Peer::Server) {
        facts.failure = Some(Failure::Closed(Peer::Server));
    } else if facts.span.first.ms_until(facts.span.last) >= Some(UNANSWERED_MS) {
        facts.failure = Some(Failure::Unanswered);
    }
}
