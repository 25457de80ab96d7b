//! Puts the segments of one stream back in order.
//!
//! Invariant: each byte comes out once. Of segments that overlap, the bytes of the one that starts
//! first are used.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;

use super::span::Span;

/// What a segment that is held takes beside its bytes.
const SEGMENT_OVERHEAD_BYTES: usize = 192;

/// A segment that came too early. `T` is what its transport needs to know of it.
pub(super) struct Held<T> {
    pub offset: u64,
    pub bytes: Vec<u8>,
    pub span: Span,
    pub extra: T,
}

pub(super) struct Reassembly<T = ()> {
    /// The offset of the next byte to come out.
    pub delivered: u64,
    /// By offset, and then in the order of their coming.
    held: BTreeMap<(u64, u64), Held<T>>,
    arrivals: u64,
    weight: usize,
}

impl<T> Default for Reassembly<T> {
    fn default() -> Self {
        Self {
            delivered: 0,
            held: BTreeMap::new(),
            arrivals: 0,
            weight: 0,
        }
    }
}

impl<T> Reassembly<T> {
    /// Whether a segment at `offset` leaves no hole before it.
    pub fn reaches(&self, offset: u64) -> bool {
        offset <= self.delivered
    }

    /// Moves past a segment that it [`reaches`](Self::reaches), and gives its new bytes.
    pub fn advance<'b>(&mut self, offset: u64, bytes: &'b [u8]) -> &'b [u8] {
        let repeated = (self.delivered - offset).min(bytes.len() as u64);
        let fresh = &bytes[repeated as usize..];
        self.delivered += fresh.len() as u64;
        fresh
    }

    pub fn hold(&mut self, offset: u64, bytes: &[u8], span: &Span, extra: T) {
        let segment = Held {
            offset,
            bytes: bytes.to_vec(),
            span: *span,
            extra,
        };
        self.weight += bytes.len() + SEGMENT_OVERHEAD_BYTES;
        self.arrivals += 1;
        self.held.insert((offset, self.arrivals), segment);
    }

    /// The held segment that starts first.
    pub fn first(&self) -> Option<&Held<T>> {
        self.held.values().next()
    }

    /// Takes the first held segment, if no hole is before it.
    pub fn take_reached(&mut self) -> Option<Held<T>> {
        if !self.reaches(self.first()?.offset) {
            return None;
        }
        let (_, segment) = self.held.pop_first()?;
        self.weight -= segment.bytes.len() + SEGMENT_OVERHEAD_BYTES;
        Some(segment)
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        self.weight
    }
}

impl Reassembly {
    /// Takes a segment, and gives `deliver` all the bytes that are now in order.
    pub fn receive(
        &mut self,
        offset: u64,
        bytes: &[u8],
        span: &Span,
        mut deliver: impl FnMut(&[u8], &Span),
    ) {
        if !self.reaches(offset) {
            return self.hold(offset, bytes, span, ());
        }
        let fresh = self.advance(offset, bytes);
        if !fresh.is_empty() {
            deliver(fresh, span);
        }
        while let Some(held) = self.take_reached() {
            let fresh = self.advance(held.offset, &held.bytes);
            if !fresh.is_empty() {
                deliver(fresh, &held.span);
            }
        }
    }
}
