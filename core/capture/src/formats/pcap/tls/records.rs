//! Splits one side's stream into the records of TLS, and finds the next one after a gap.

use afterwire_base::prelude::*;

use crate::formats::pcap::span::{Gatherer, Span, take_up_to};

pub(super) const HEADER_BYTES: usize = 5;

/// 16 KiB of content, and the most that encryption may add.
const LONGEST_BODY_BYTES: usize = 16_384 + 2048;

// The types of records.
pub(super) const CHANGE_CIPHER_SPEC: u8 = 20;
pub(super) const ALERT: u8 = 21;
pub(super) const HANDSHAKE: u8 = 22;
pub(super) const APPLICATION_DATA: u8 = 23;
const HEARTBEAT: u8 = 24;

/// How every record of encrypted data starts, in TLS 1.2 and 1.3.
const DATA_RECORD_START: &[u8] = &[APPLICATION_DATA, 3, 3];

/// What the stream has next.
pub(super) enum Next<'b> {
    /// With its header.
    Record(Cow<'b, [u8]>, Span),
    /// Bytes that are no record. Like a gap, they start a search for the next.
    Garbage,
}

/// What a gap has cost.
#[derive(Clone, Copy)]
pub(super) enum Loss {
    /// It is in a record that is lost already.
    Nothing,
    /// One record, with a body of this length.
    Record(usize),
    /// An unknown number of records.
    Records,
}

#[derive(Default)]
pub(super) struct Records {
    gathered: Gatherer,
    /// How much is left of a record that has a gap.
    skipping: u64,
    is_seeking: bool,
}

impl Records {
    /// Takes bytes until a record is whole.
    pub fn next<'b>(&mut self, bytes: &mut &'b [u8], span: &Span) -> Option<Next<'b>> {
        self.skipping -= take_up_to(bytes, self.skipping).len() as u64;
        if self.is_seeking {
            let mut starts = memchr::memmem::find_iter(bytes, DATA_RECORD_START);
            *bytes = &bytes[starts.find(|&start| starts_with_record(&bytes[start..]))?..];
            self.is_seeking = false;
        }

        if self.gathered.bytes().is_empty()
            && let Some(length) = record_length(bytes)
            && let Some(record) = bytes.split_off(..length)
        {
            return Some(Next::Record(record.into(), *span));
        }
        if !self.gathered.fill(HEADER_BYTES, bytes, span) {
            return None;
        }
        let Some(length) = record_length(self.gathered.bytes()) else {
            self.seek();
            return Some(Next::Garbage);
        };
        self.gathered.reserve(length);
        if !self.gathered.fill(length, bytes, span) {
            return None;
        }
        let (record, span) = self.gathered.take(span);
        Some(Next::Record(record.into(), span))
    }

    /// Steps over a gap of that length, if it is known.
    pub fn skip(&mut self, gap: Option<u64>) -> Loss {
        let gap = gap.unwrap_or(u64::MAX);
        if let Some(left) = self.skipping.checked_sub(gap) {
            self.skipping = left;
            return Loss::Nothing;
        }
        let gathered = self.gathered.bytes();
        if let Some(length) = record_length(gathered)
            && let Some(left) = ((length - gathered.len()) as u64).checked_sub(gap)
        {
            self.gathered = Gatherer::default();
            self.skipping = left;
            return Loss::Record(length - HEADER_BYTES);
        }
        self.seek();
        Loss::Records
    }

    /// Searches for the next record, since what was taken for the last may have been none.
    pub fn seek(&mut self) {
        *self = Self {
            is_seeking: true,
            ..Self::default()
        };
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        record_length(self.gathered.bytes()).unwrap_or(0)
    }
}

/// The length, with its header, of the record that `bytes` start with.
fn record_length(bytes: &[u8]) -> Option<usize> {
    let &[CHANGE_CIPHER_SPEC..=HEARTBEAT, 3, 0..=4, high, low, ..] = bytes else {
        return None;
    };
    let body_length = usize::from(u16::from_be_bytes([high, low]));
    (body_length <= LONGEST_BODY_BYTES).then_some(HEADER_BYTES + body_length)
}

pub(in crate::formats::pcap) fn starts_with_record(bytes: &[u8]) -> bool {
    record_length(bytes).is_some()
}

pub(in crate::formats::pcap) fn starts_with_client_hello(bytes: &[u8]) -> bool {
    // After the header come the message's type, its length, which is small, and its version.
    matches!(bytes, [HANDSHAKE, 3, _, _, _, 1, 0, _, _, 3, ..])
}
