//! The STREAM frames of one stream in one direction, and exact arithmetic on them.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Exact;

/// Which way a frame went, as the logging endpoint saw it.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// To it.
    Received,
    /// From it.
    Sent,
}

/// One stream of one trace in one direction. All else about it follows from its contributions.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stream {
    /// The stream.
    pub stream_id: Exact<u64>,
    /// The direction.
    pub direction: Direction,
    /// Its frames with a known range, in the file's order.
    pub contributions: Vec<Contribution>,
}

/// One STREAM frame.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Contribution {
    /// The packet's event.
    pub record_ordinal: u64,
    /// The frame's position in the packet.
    pub frame_index: u32,
    /// Where its bytes start in the stream.
    pub offset: Exact<u64>,
    /// How many there are.
    pub length: Exact<u64>,
    /// Whether it ends the stream, if it says.
    pub fin: Option<bool>,
}

/// A stretch of a stream, up to but not including `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Range {
    /// The first offset.
    pub start: Exact<u64>,
    /// The offset after the last.
    pub end: Exact<u64>,
}

/// A size that frames gave the stream by ending it. It does not say that all bytes came.
#[derive(Debug, Serialize)]
pub struct FinalSize {
    /// The size.
    pub final_size: Exact<u64>,
    /// The events that gave it.
    pub record_ordinals: Vec<u64>,
}

/// How many bytes a stream's frames covered.
#[derive(Debug, Serialize)]
pub struct Totals {
    /// Each offset once.
    pub unique_bytes: Exact<u128>,
    /// Each frame in full.
    pub frame_length_sum: Exact<u128>,
    /// The difference. An overlap does not prove a retransmission, nor equal content.
    pub repeated_bytes: Exact<u128>,
}

impl Contribution {
    pub(super) fn range(self) -> Range {
        Range {
            start: self.offset,
            end: Exact(self.offset.0.saturating_add(self.length.0)),
        }
    }
}

impl Stream {
    /// What the frames cover, in order. It may start above zero and have gaps.
    pub fn ranges(&self) -> Vec<Range> {
        union(
            self.contributions
                .iter()
                .map(|frame| frame.range())
                .collect(),
        )
    }

    /// The totals, given [`Stream::ranges`].
    pub fn totals(&self, ranges: &[Range]) -> Totals {
        let unique: u128 = ranges
            .iter()
            .map(|range| u128::from(range.end.0 - range.start.0))
            .sum();
        let sum: u128 = self
            .contributions
            .iter()
            .map(|frame| u128::from(frame.length.0))
            .sum();
        Totals {
            unique_bytes: Exact(unique),
            frame_length_sum: Exact(sum),
            repeated_bytes: Exact(sum - unique),
        }
    }

    /// Each final size, smallest first. More than one is a conflict.
    pub fn final_sizes(&self) -> Vec<FinalSize> {
        let mut sizes = BTreeMap::<_, Vec<u64>>::new();
        for frame in self
            .contributions
            .iter()
            .filter(|frame| frame.fin == Some(true))
        {
            let ordinals = sizes.entry(frame.range().end).or_default();
            ordinals.extend(
                (ordinals.last() != Some(&frame.record_ordinal)).then_some(frame.record_ordinal),
            );
        }
        sizes
            .into_iter()
            .map(|(final_size, record_ordinals)| FinalSize {
                final_size,
                record_ordinals,
            })
            .collect()
    }
}

/// The fewest ranges that cover the same offsets, in order.
pub fn union(mut ranges: Vec<Range>) -> Vec<Range> {
    ranges.retain(|range| range.start < range.end);
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let joins = next.start <= kept.end;
        if joins {
            kept.end = kept.end.max(next.end);
        }
        joins
    });
    ranges
}
