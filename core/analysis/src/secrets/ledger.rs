//! The values that have been found to be secret, and a search for all of them at once.
//!
//! A large capture has hundreds of thousands, which would make an automaton larger than the sandbox. So a filter on
//! their first eight bytes rules out nearly every offset, and a sorted map settles the rest.

use alloc::collections::BTreeMap;
use core::ops::{Bound, Range};

use afterwire_base::prelude::*;

use super::Kind;
use super::names::is_distinctive;
use crate::search::Encoding;
use crate::search::encodings::unescape;

const ANCHOR_BYTES: usize = 8;

/// The text is probed at every fourth byte, for five that are among the first eight of a value.
const STRIDE: usize = 4;
const PROBE_MASK: u64 = (1 << 40) - 1;

/// How many values shorter than an anchor are looked for, declared ones aside. Each costs a pass over every text.
const SHORT_VALUES: usize = 16;

/// A secret, however it is spelled.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id(pub u32);

#[derive(Default)]
pub(super) struct Ledger {
    /// The spellings that are looked for everywhere.
    sought: BTreeMap<Box<[u8]>, Id>,
    short: Vec<(memchr::memmem::Finder<'static>, Id)>,
    /// Those that are secret only where they were found.
    local: BTreeMap<Box<[u8]>, Id>,
    kinds: Vec<Kind>,
    /// A Bloom filter of the anchors, with each one's bits in one word.
    anchors: Vec<u64>,
}

impl Ledger {
    /// Enters `value`, and says whether it will be looked for everywhere.
    pub fn enter(&mut self, value: &[u8], kind: Kind, may_spread: bool) -> (Id, bool) {
        // Whether a cookie or a producer's copy of a parameter is still escaped, or a plus is a space, is not known.
        let decoded = unescape(Encoding::Url, value);
        let swapped = |from, to| {
            decoded.contains(&from).then(|| {
                decoded
                    .iter()
                    .map(|&own| if own == from { to } else { own })
                    .collect()
            })
        };
        let others: [Option<Vec<u8>>; 2] = [swapped(b' ', b'+'), swapped(b'+', b' ')];
        let spellings = [&*decoded, value]
            .into_iter()
            .chain(others.iter().flatten().map(Vec::as_slice));

        let known = spellings.clone().find_map(|own| {
            self.sought
                .get(own)
                .or_else(|| self.local.get(own))
                .copied()
        });
        let id = known.unwrap_or_else(|| {
            self.kinds.push(kind);
            Id(self.kinds.len() as u32 - 1)
        });
        let has_room = decoded.len() >= ANCHOR_BYTES
            || kind == Kind::Declared
            || self.short.len() < SHORT_VALUES;
        let spreads = may_spread && has_room && is_distinctive(&decoded, kind);
        for spelling in spellings {
            let map = if spreads {
                &mut self.sought
            } else {
                &mut self.local
            };
            if !map.contains_key(spelling) {
                map.insert(spelling.into(), id);
                let is_short = spreads && spelling.len() < ANCHOR_BYTES;
                self.short.extend(
                    is_short.then(|| (memchr::memmem::Finder::new(spelling).into_owned(), id)),
                );
            }
        }
        (id, spreads)
    }

    /// The id of a value that is secret only where it was found.
    pub fn local(&self, value: &[u8]) -> Option<Id> {
        self.local.get(value).copied()
    }

    pub fn kind(&self, id: Id) -> Option<Kind> {
        self.kinds.get(id.0 as usize).copied()
    }

    pub fn len(&self) -> usize {
        self.kinds.len()
    }

    /// The length of the shortest value that is looked for, or of an anchor.
    pub fn shortest(&self) -> usize {
        self.short
            .iter()
            .map(|(finder, _)| finder.needle().len())
            .min()
            .unwrap_or(ANCHOR_BYTES)
    }

    /// Makes [`Ledger::search`] find all that has been entered.
    pub fn prepare(&mut self) {
        self.anchors = vec![0; self.sought.len().next_power_of_two().max(512)];
        for anchor in self
            .sought
            .keys()
            .filter_map(|value| value.first_chunk().copied().map(u64::from_le_bytes))
        {
            for key in (0..STRIDE)
                .map(|skipped| anchor >> (8 * skipped) & PROBE_MASK)
                .chain([anchor])
            {
                let (word, bits) = self.slot(key);
                self.anchors[word] |= bits;
            }
        }
    }

    #[inline(always)]
    fn slot(&self, key: u64) -> (usize, u64) {
        let hash = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (
            (hash >> 28) as usize & (self.anchors.len() - 1),
            1 << (hash >> 58) | 1 << (hash >> 52 & 63),
        )
    }

    /// Whether the filter may have the eight bytes at `at`, under `mask`. `None` if there are fewer.
    #[inline(always)]
    fn may_have(&self, text: &[u8], at: usize, mask: u64) -> Option<bool> {
        let (word, bits) = self.slot(u64::from_le_bytes(*text.get(at..)?.first_chunk()?) & mask);
        Some(self.anchors[word] & bits == bits)
    }

    pub fn search(&self, text: &[u8], found: &mut dyn FnMut(Range<usize>, Id)) {
        let mut report = |span: Range<usize>, id| {
            // A number is not in a longer one.
            let is_digit = |at: Option<usize>| {
                at.and_then(|at| text.get(at))
                    .is_some_and(u8::is_ascii_digit)
            };
            let goes_on = is_digit(span.start.checked_sub(1)) || is_digit(Some(span.end));
            if !goes_on || !text[span.clone()].iter().all(u8::is_ascii_digit) {
                found(span, id);
            }
        };
        for (finder, id) in &self.short {
            finder
                .find_iter(text)
                .for_each(|at| report(at..at + finder.needle().len(), *id));
        }
        if self.sought.is_empty() {
            return;
        }
        let mut probe = STRIDE - 1;
        while probe < text.len() {
            if self.may_have(text, probe, PROBE_MASK) != Some(false) {
                let starts = (probe + 1 - STRIDE..=probe)
                    .filter(|&at| self.may_have(text, at, u64::MAX) == Some(true));
                for (at, (length, id)) in
                    starts.filter_map(|at| Some((at, self.longest_prefix(&text[at..])?)))
                {
                    report(at..at + length, id);
                }
            }
            probe += STRIDE;
        }
    }

    /// The longest value that `text` starts with. That is its predecessor, or a prefix of what the two share.
    #[cold]
    fn longest_prefix(&self, mut text: &[u8]) -> Option<(usize, Id)> {
        while text.len() >= ANCHOR_BYTES {
            let (value, &id) = self
                .sought
                .range::<[u8], _>((Bound::Unbounded, Bound::Included(text)))
                .next_back()?;
            let shared = value.iter().zip(text).take_while(|(a, b)| a == b).count();
            if shared == value.len() {
                return Some((shared, id));
            }
            text = &text[..shared];
        }
        None
    }
}
