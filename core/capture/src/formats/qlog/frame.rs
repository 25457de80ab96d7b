//! Reads the STREAM frames in a packet's event, such as
//! `{"frame_type": "stream", "stream_id": 0, "offset": 0, "length": 12, "fin": true}`.
//!
//! Each member is read on its own, so one that is invalid never hides the others.

use afterwire_base::tree::Value;

use super::member::{Reading, read_integer};
use crate::scanning::Dialect;

/// A STREAM frame, which carries `length` bytes of a stream from `offset` on.
pub(crate) struct StreamFrame {
    pub stream_id: Reading<u64>,
    pub offset: Reading<u64>,
    pub length: Reading<u64>,
    /// Whether the stream ends with these bytes.
    pub fin: Reading<bool>,
}

impl StreamFrame {
    /// Reads an item of a packet's `frames`.
    ///
    /// | Its `frame_type` is | Gives |
    /// | --- | --- |
    /// | `stream`, in any letter case | `Known(Some(frame))` |
    /// | Another string | `Known(None)` |
    /// | Absent or redacted | `Unknown` |
    /// | No string | `Invalid` |
    pub fn parse(frame: Value<'_>, dialect: Dialect) -> Reading<Option<Self>> {
        Reading::from_member(frame.member("frame_type"), |frame_type| {
            let is_stream = frame_type.text()?.eq_ignore_ascii_case("stream");
            Some(is_stream.then(|| Self::from_members(frame, dialect)))
        })
    }

    fn from_members(frame: Value<'_>, dialect: Dialect) -> Self {
        let mut stream_id = frame.member("stream_id");
        let mut length = frame.member("length");
        let mut fin = frame.member("fin");
        // The spellings of other drafts of qlog.
        if dialect == Dialect::Any {
            stream_id = stream_id.or_else(|| frame.member("id"));
            // Where both are given, `raw.length` also counts the frame's own header.
            let raw = frame.get("raw");
            length = length
                .or_else(|| raw.member("payload_length"))
                .or_else(|| raw.member("length"));
            fin = fin.or_else(|| implied_fin(frame));
        }
        Self {
            stream_id: read_integer(stream_id, dialect),
            offset: read_integer(frame.member("offset"), dialect),
            length: read_integer(length, dialect),
            fin: Reading::from_member(fin, |fin| fin.as_bool()),
        }
    }
}

/// What it means that `frame` has no `fin`: false, since many stacks write it only when it is true.
/// But if the name of some member was redacted, that member may have been `fin`.
fn implied_fin(frame: Value<'_>) -> Option<Value<'_>> {
    let may_be_hidden = frame.get_or_hidden("fin").is_redacted();
    (!may_be_hidden).then_some(Value::Bool(false))
}
