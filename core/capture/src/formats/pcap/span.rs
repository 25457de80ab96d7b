//! Which frames something came from, and when.

use afterwire_base::prelude::*;

use crate::scanning::Location;

/// A frame's place in the capture.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    /// From 1, as Wireshark counts.
    pub number: u64,
    /// In microseconds since 1970. A simple packet block of a pcapng has none.
    pub time: Option<i64>,
    /// Where the frame starts in the file.
    pub start: u64,
    /// Where it ends.
    pub end: u64,
}

/// The first and the last of some frames. Others may lie between them.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub first: Stamp,
    pub last: Stamp,
}

impl Stamp {
    /// The time from this frame to a later one. `None` if the clock is unknown or went back.
    pub fn ms_until(self, later: Self) -> Option<f64> {
        let microseconds = later.time?.checked_sub(self.time?)?;
        (microseconds >= 0).then(|| microseconds as f64 / 1e3)
    }
}

impl From<Stamp> for Span {
    fn from(stamp: Stamp) -> Self {
        Self {
            first: stamp,
            last: stamp,
        }
    }
}

impl Span {
    /// Widens it to cover `other` too.
    pub fn include(&mut self, other: &Self) {
        if other.first.number < self.first.number {
            self.first = other.first;
        }
        if other.last.number > self.last.number {
            self.last = other.last;
        }
    }

    /// The same, for a span that may not have begun.
    pub fn widen(span: &mut Option<Self>, other: &Self) {
        span.get_or_insert(*other).include(other);
    }

    pub fn frame_numbers(self) -> [u64; 2] {
        [self.first.number, self.last.number]
    }

    pub fn location(self) -> Location {
        Location::ByteRange {
            offset: self.first.start,
            bytes: self.last.end - self.first.start,
        }
    }
}

/// Gathers a unit of a protocol, such as a record or a line, whose bytes come in several pieces.
#[derive(Default)]
pub(super) struct Gatherer {
    bytes: Vec<u8>,
    span: Option<Span>,
}

impl Gatherer {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Makes room for `length` bytes in all.
    pub fn reserve(&mut self, length: usize) {
        self.bytes
            .reserve_exact(length.saturating_sub(self.bytes.len()));
    }

    pub fn push(&mut self, bytes: &[u8], span: &Span) {
        if !bytes.is_empty() {
            self.bytes.extend_from_slice(bytes);
            Span::widen(&mut self.span, span);
        }
    }

    /// Takes bytes off the front of `input` until it has `length`, and says whether it has.
    pub fn fill(&mut self, length: usize, input: &mut &[u8], span: &Span) -> bool {
        let wanted = length.saturating_sub(self.bytes.len());
        self.push(take_up_to(input, wanted as u64), span);
        self.bytes.len() >= length
    }

    /// Gives what it has, with the frames that it came from. `last` is that of the last piece.
    pub fn take(&mut self, last: &Span) -> (Vec<u8>, Span) {
        let gathered = core::mem::take(self);
        (gathered.bytes, gathered.span.unwrap_or(*last))
    }
}

/// Takes `count` bytes off the front of `input`, or all that it has.
pub(super) fn take_up_to<'b>(input: &mut &'b [u8], count: u64) -> &'b [u8] {
    let (taken, rest) = input.split_at(count.min(input.len() as u64) as usize);
    *input = rest;
    taken
}
