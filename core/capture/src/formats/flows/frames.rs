//! What the two decoders of a flow file have in common: ours, and mitmproxy's own.
//!
//! Both divide the file into frames, one for each top-level tnetstring. They share their errors, so
//! that a broken length is worded alike by both.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};

use crate::exchange::Side;
use crate::scanning::losses::TRY_LENIENT;

/// One top-level value of the file. Its extent is known even if its inside is malformed.
pub(super) struct Frame<'a> {
    /// Where it starts in the flow file.
    pub offset: u64,
    /// How long it is there.
    pub bytes: u64,
    /// The decoded value, which should be a flow, or why it did not decode.
    pub value: Result<Value<'a>>,
    /// The side of each body that is null in `value`, because the flow does not fit into memory.
    pub held_back: Vec<Side>,
    /// Holds `value`.
    pub arena: &'a Arena,
}

pub(super) type VisitFrame<'v> = &'v mut dyn FnMut(Frame<'_>) -> Result<()>;

/// A way to decode a flow file.
pub(super) trait FrameDecoder {
    /// Gives `visit` the frame at `position`, and returns the position of the next one. At the end
    /// of the file it returns `None` without calling `visit`.
    ///
    /// The first position is 0. What the others count is up to the decoder.
    ///
    /// If this fails without having called `visit`, no further frame can be found.
    fn decode_at(&mut self, position: u64, visit: VisitFrame<'_>) -> Result<Option<u64>>;
}

/// The error for a fault at that byte of the flow file. In the message, `at byte N` follows
/// `reason`.
pub(super) fn malformed(offset: u64, reason: &str) -> Error {
    Error::malformed("", offset, reason, TRY_LENIENT)
}

/// The error for a frame at `offset` that does not start with a length.
pub(super) fn missing_length(offset: u64) -> Error {
    malformed(offset, "no tnetstring length where a flow should start,")
}

/// The error for a frame at `offset` that reaches past the end of the file.
pub(super) fn cut_short(offset: u64, file_bytes: u64) -> Error {
    let place = format!("the flow at byte {offset}");
    Error::truncated(&place, file_bytes).fact("record_offset", offset)
}
