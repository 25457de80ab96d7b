//! Finds a connection by the id that a packet is sent to, for packets on a path that is new to it.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::prelude::*;

use super::connection::Quic;
use super::header::Invariants;
use crate::formats::pcap::peers::Peer;

/// A shorter id is too likely to be the start of an unrelated datagram.
const SHORTEST_ID_BYTES: usize = 4;

#[derive(Default)]
pub(in crate::formats::pcap) struct Directory {
    /// For each id, the number of its connection, and the peer that sends to it.
    senders: BTreeMap<Vec<u8>, (u64, Peer)>,
    /// A short header does not say how long its id is.
    lengths: BTreeSet<usize>,
}

impl Directory {
    /// Enters the ids that a connection has learned since the last call.
    pub fn add(&mut self, number: u64, quic: &mut Quic) {
        for (sender, id) in quic.take_new_ids() {
            if id.len() >= SHORTEST_ID_BYTES {
                self.lengths.insert(id.len());
                self.senders.insert(id.clone(), (number, *sender));
            }
        }
    }

    pub fn remove(&mut self, number: u64, quic: &Quic) {
        for (_, id) in quic.ids() {
            if self
                .senders
                .get(id)
                .is_some_and(|&(known, _)| known == number)
            {
                self.senders.remove(id);
            }
        }
    }

    /// The connection of a datagram, and its sender.
    pub fn find(&self, datagram: &[u8]) -> Option<(u64, Peer)> {
        match Invariants::parse(datagram) {
            Some(header) => self.senders.get(header.destination).copied(),
            None => {
                let mut ids = self
                    .lengths
                    .iter()
                    .filter_map(|&length| datagram.get(1..1 + length));
                ids.find_map(|id| self.senders.get(id)).copied()
            }
        }
    }
}
