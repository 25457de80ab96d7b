//! The STREAM frames of one stream in one direction, and what they add up to.
//!
//! The offsets and lengths of frames go in. Ranges, totals and final sizes come out, and none is ever rounded.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::exact::Exact;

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

/// One stream of one trace in one direction. All else about it follows from its frames.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stream {
    /// The stream's id within its connection.
    pub stream_id: Exact<u64>,
    /// Whether the logging endpoint sent these frames or received them.
    pub direction: Direction,
    /// Its frames with a known offset and length, in the file's order.
    pub contributions: Vec<Contribution>,
}

/// One STREAM frame.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Contribution {
    /// The ordinal of the event that logs the frame's packet.
    pub record_ordinal: u64,
    /// The frame's position in the packet, from 0.
    pub frame_index: u32,
    /// Where its bytes start in the stream.
    pub offset: Exact<u64>,
    /// How many bytes it carries.
    pub length: Exact<u64>,
    /// Whether it ends the stream. `None` if the event does not say.
    pub fin: Option<bool>,
}

/// A stretch of a stream, up to but not including `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Range {
    /// The offset of the first byte.
    pub start: Exact<u64>,
    /// The offset after the last byte.
    pub end: Exact<u64>,
}

/// A size at which a frame with the FIN bit ended the stream. It does not say that all bytes came.
#[derive(Debug, Serialize)]
pub struct FinalSize {
    /// The frame's offset plus its length.
    pub final_size: Exact<u64>,
    /// The ordinals of the events that have such a frame.
    pub record_ordinals: Vec<u64>,
}

/// How many bytes a stream's frames covered.
///
/// Frames for `0..10` and `5..20` have 20 unique bytes, a length sum of 25, and 5 repeated bytes.
#[derive(Debug, Serialize)]
pub struct Totals {
    /// The bytes covered, with each offset counted once.
    pub unique_bytes: Exact<u128>,
    /// The sum of the frames' lengths.
    pub frame_length_sum: Exact<u128>,
    /// The difference between the two. An overlap proves neither a retransmission nor equal content.
    pub repeated_bytes: Exact<u128>,
}

impl Contribution {
    /// The stretch of the stream that the frame carries.
    fn range(self) -> Range {
        Range {
            start: self.offset,
            end: Exact(self.offset.0.saturating_add(self.length.0)),
        }
    }
}

impl Stream {
    /// The stretches that the frames cover, in order. They may start above zero and have gaps.
    pub fn ranges(&self) -> Vec<Range> {
        let frame_ranges = self.contributions.iter().map(|frame| frame.range());
        union(frame_ranges.collect())
    }

    /// Counts the stream's bytes. `ranges` must be what [`Stream::ranges`] gives, which callers often need too.
    pub fn totals(&self, ranges: &[Range]) -> Totals {
        let mut unique_bytes = 0;
        for range in ranges {
            unique_bytes += u128::from(range.end.0 - range.start.0);
        }
        let mut frame_length_sum = 0;
        for frame in &self.contributions {
            frame_length_sum += u128::from(frame.length.0);
        }
        Totals {
            unique_bytes: Exact(unique_bytes),
            frame_length_sum: Exact(frame_length_sum),
            repeated_bytes: Exact(frame_length_sum - unique_bytes),
        }
    }

    /// Each size at which a frame ended the stream, smallest first. More than one is a conflict.
    pub fn final_sizes(&self) -> Vec<FinalSize> {
        let mut ordinals_by_size = BTreeMap::<Exact<u64>, Vec<u64>>::new();
        for frame in &self.contributions {
            if frame.fin != Some(true) {
                continue;
            }
            let ordinals = ordinals_by_size.entry(frame.range().end).or_default();
            // The frames of one packet are adjacent, so this names each event once.
            if ordinals.last() != Some(&frame.record_ordinal) {
                ordinals.push(frame.record_ordinal);
            }
        }
        ordinals_by_size
            .into_iter()
            .map(|(final_size, record_ordinals)| FinalSize {
                final_size,
                record_ordinals,
            })
            .collect()
    }
}

/// The fewest ranges that cover the same offsets, in order: `[5..9, 0..5, 12..14]` gives `[0..9, 12..14]`.
pub fn union(mut ranges: Vec<Range>) -> Vec<Range> {
    ranges.retain(|range| range.start < range.end);
    ranges.sort_unstable_by_key(|range| range.start);
    // Merges in place: a range that touches the previous one extends that, and is removed.
    ranges.dedup_by(|range, previous| {
        let touches = range.start <= previous.end;
        if touches {
            previous.end = previous.end.max(range.end);
        }
        touches
    });
    ranges
}
