//! The secrets of a key log, in the format of `SSLKEYLOGFILE` (RFC 9850).
//!
//! Each line has a label, the random bytes of a client's hello, and a secret. Other lines are passed
//! over. Invariant: no error and no warning quotes a line.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::world::{File, World};

use crate::formats::pcap::peers::Both;
use crate::formats::pcap::trouble::Unread;

/// How many secrets are tried in all for connections whose hello was encrypted.
const TRIALS: usize = 100_000;

/// After that, this many are still tried for each.
const NEAR_TRIALS: usize = 128;

/// A client logs its connections in about the order in which it opens them. The search for the next
/// one starts this far before the last that was found.
const REORDERED_CONNECTIONS: usize = 32;

const NO_SECRETS: &str = "The key log has no secrets of TLS. Its lines should start with CLIENT_RANDOM or CLIENT_TRAFFIC_SECRET_0. A server's private key is no key log.";

/// What was logged of one connection. A secret that was not is empty.
#[derive(Default, Clone)]
pub(in crate::formats::pcap) struct Secrets {
    /// Of TLS 1.2. The others are of TLS 1.3.
    pub master: Box<[u8]>,
    pub early: Box<[u8]>,
    pub handshake: Both<Box<[u8]>>,
    pub application: Both<Box<[u8]>>,
}

#[derive(Default)]
pub(in crate::formats::pcap) struct KeyLog {
    /// In the order of the log.
    connections: Vec<Secrets>,
    indexes: BTreeMap<[u8; 32], usize>,
    text_bytes: u64,
    /// The indexes of those that a connection has been found for.
    used: BTreeSet<usize>,
    last_found: usize,
    trials: usize,
    has_been_missed: bool,
}

impl KeyLog {
    /// Adds the secrets of a file. Gives a warning if it has none.
    pub fn read_file(&mut self, world: &dyn World, file: File) -> Result<Option<String>> {
        check_size(file.bytes)?;
        self.read_text(&world.read(file.handle, 0, file.bytes as u32)?)?;
        Ok(self.connections.is_empty().then(|| NO_SECRETS.to_owned()))
    }

    pub fn read_text(&mut self, bytes: &[u8]) -> Result<()> {
        self.text_bytes += bytes.len() as u64;
        check_size(self.text_bytes)?;
        let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
        for line in text.split(['\n', '\r']) {
            self.read_line(line);
        }
        Ok(())
    }

    /// The same secrets, with no memory of what was looked for.
    pub fn for_another_pass(self) -> Self {
        Self {
            connections: self.connections,
            indexes: self.indexes,
            ..Self::default()
        }
    }

    /// Whether a connection's secrets have been looked for in vain.
    pub fn has_been_missed(&self) -> bool {
        self.has_been_missed
    }

    /// The secrets of the connection whose client's hello had those random bytes, or why there are none.
    pub fn find(&mut self, client_random: &[u8; 32]) -> Result<Secrets, Unread> {
        match self.indexes.get(client_random) {
            Some(&index) => Ok(self.found(index)),
            None => {
                self.has_been_missed = true;
                Err(if self.connections.is_empty() {
                    Unread::NoKeyLog
                } else {
                    Unread::NoKey
                })
            }
        }
    }

    /// The secrets that `fit`. With Encrypted Client Hello, they are logged under the random bytes of
    /// the inner hello, which no capture shows.
    pub fn find_by_trial(&mut self, fit: impl Fn(&Secrets) -> bool) -> Option<Secrets> {
        let start = self.last_found.saturating_sub(REORDERED_CONNECTIONS);
        let order = (start..self.connections.len()).chain(0..start);
        let unused = order.filter(|index| !self.used.contains(index));
        let index = unused
            .take(TRIALS.saturating_sub(self.trials).max(NEAR_TRIALS))
            .find(|&index| {
                self.trials += 1;
                fit(&self.connections[index])
            })?;
        Some(self.found(index))
    }

    fn found(&mut self, index: usize) -> Secrets {
        self.last_found = index;
        self.used.insert(index);
        self.connections[index].clone()
    }

    fn read_line(&mut self, line: &str) -> Option<()> {
        let mut words = line.split_ascii_whitespace();
        let label = words.next()?;
        // Early stacks of QUIC had a prefix of their own.
        let place: fn(&mut Secrets) -> &mut Box<[u8]> = match label.trim_start_matches("QUIC_") {
            "CLIENT_RANDOM" => |secrets| &mut secrets.master,
            "CLIENT_EARLY_TRAFFIC_SECRET" => |secrets| &mut secrets.early,
            "CLIENT_HANDSHAKE_TRAFFIC_SECRET" => |secrets| &mut secrets.handshake.client,
            "SERVER_HANDSHAKE_TRAFFIC_SECRET" => |secrets| &mut secrets.handshake.server,
            "CLIENT_TRAFFIC_SECRET_0" => |secrets| &mut secrets.application.client,
            "SERVER_TRAFFIC_SECRET_0" => |secrets| &mut secrets.application.server,
            _ => return None,
        };
        let client_random = hex::decode(words.next()?).ok()?.try_into().ok()?;
        let secret = hex::decode(words.next()?).ok()?;

        let index = *self
            .indexes
            .entry(client_random)
            .or_insert(self.connections.len());
        if index == self.connections.len() {
            self.connections.push(Secrets::default());
        }
        *place(&mut self.connections[index]) = secret.into();
        Some(())
    }
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes <= limits::KEY_LOG_BYTES {
        return Ok(());
    }
    let reason = format!(
        "is larger than the limit of {} bytes",
        limits::KEY_LOG_BYTES
    );
    let remedy = "A key log only grows. Keep the end of it, which has the time of the capture.";
    Err(Error::argument("keylog", reason, remedy).fact("limit_bytes", limits::KEY_LOG_BYTES))
}
