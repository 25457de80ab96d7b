//! The frames of one QUIC stream over time, with those that repeat bytes marked.
//!
//! They come from the facts that were gathered when the qlog was opened. The file is not read again.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use serde::{Deserialize, Serialize};

use super::table::Table;
use super::thinning::thin_evenly;

/// One frame of a stream, as a chart draws it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Mark {
    /// The ordinal of the event that has the frame.
    pub ordinal: u64,
    /// The time of that event, from the start of its trace.
    pub time_ms: f64,
    /// The offset of the frame's first byte in the stream, and the offset after its last.
    pub range: [u64; 2],
    /// Whether an earlier frame had some of the same bytes.
    pub is_repeat: bool,
}

/// The marks of a stream, thinned: first those of new bytes, then the repeats.
///
/// A frame whose event has no known time gets no mark.
pub(super) fn marks(table: &Table, trace_index: usize, stream_index: usize) -> Result<Vec<Mark>> {
    let facts = table.qlog.as_ref();
    let trace = facts.and_then(|facts| facts.traces.get(trace_index));
    let Some(stream) = trace.and_then(|trace| trace.streams.get(stream_index)) else {
        return Err(Error::argument(
            "index",
            "names no stream",
            "Take one from `traces`.",
        ));
    };

    let mut seen = SeenRanges::default();
    let mut originals = Vec::new();
    let mut repeats = Vec::new();
    for frame in &stream.contributions {
        let start = frame.offset.0;
        let end = start.saturating_add(frame.length.0);
        let is_repeat = seen.insert(start, end);
        let Some(time_ms) = table.start_ms(frame.record_ordinal) else {
            continue;
        };
        let mark = Mark {
            ordinal: frame.record_ordinal,
            time_ms,
            range: [start, end],
            is_repeat,
        };
        if is_repeat {
            repeats.push(mark);
        } else {
            originals.push(mark);
        }
    }
    // They are thinned apart, so that a rare repeat is not lost among the rest.
    Ok(thin_evenly(&originals)
        .chain(thin_evenly(&repeats))
        .collect())
}

/// The offsets of a stream that its frames have covered so far.
#[derive(Default)]
struct SeenRanges {
    /// No two of these ranges overlap or touch.
    end_by_start: BTreeMap<u64, u64>,
}

impl SeenRanges {
    /// Adds `start..end`, and says whether any of its offsets was there already.
    ///
    /// After `0..10`, adding `10..20` gives `false` and leaves the one range `0..20`.
    fn insert(&mut self, start: u64, end: u64) -> bool {
        let mut overlaps = false;
        let mut merged_start = start;
        let mut merged_end = end;
        // Takes out each range that overlaps or touches the new one, from the last backwards.
        while let Some((&old_start, &old_end)) = self.end_by_start.range(..=end).next_back()
            && old_end >= start
        {
            overlaps |= old_start.max(start) < old_end.min(end);
            merged_start = merged_start.min(old_start);
            merged_end = merged_end.max(old_end);
            self.end_by_start.remove(&old_start);
        }
        self.end_by_start.insert(merged_start, merged_end);
        overlaps
    }
}
