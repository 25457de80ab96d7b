//! The index that lets retained Evidence be read at any record, without reading or checking the rest.
//!
//! | Part of the file | Encoding |
//! | --- | --- |
//! | A [`Row`] for each record | two little-endian `u64` |
//! | A qlog's facts, or `None` | postcard |
//! | The [`Parent`] | postcard |
//! | The length of the parent | a little-endian `u64` |
//!
//! An index never outlives the process that wrote it, so this layout is free to change.

use core::ops::Range;

use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, File, Push, Sink, Window, World};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::facts::Parent;
use crate::quic;

const INTEGER_BYTES: usize = size_of::<u64>();
const ROW_BYTES: usize = 2 * INTEGER_BYTES;

/// Where one record is.
#[derive(Clone, Copy)]
pub(super) struct Row {
    /// The record's position in the capture.
    pub ordinal: u64,
    /// The byte of the Evidence at which it starts.
    pub offset: u64,
}

/// Writes an index file: first each row, then the rest.
pub(super) struct IndexWriter<'w> {
    sink: Sink<'w>,
}

impl<'w> IndexWriter<'w> {
    pub fn new(world: &'w dyn World) -> Result<Self> {
        let sink = Sink::new(world, Destination::Index)?;
        Ok(Self { sink })
    }

    /// Adds the row of the next record in the Evidence.
    pub fn add(&mut self, row: Row) {
        self.sink.push_bytes(&row.ordinal.to_le_bytes());
        self.sink.push_bytes(&row.offset.to_le_bytes());
    }

    /// Ends the index with `parent`. Its qlog facts go apart from it, so that they can be left unread.
    pub fn finish(mut self, parent: &Parent) -> Result<()> {
        self.sink.push_bytes(&encode(&parent.qlog.as_deref()));
        let encoded_parent = encode(parent);
        let parent_length = encoded_parent.len() as u64;
        self.sink.push_bytes(&encoded_parent);
        self.sink.push_bytes(&parent_length.to_le_bytes());
        self.sink.finish()?;
        Ok(())
    }
}

/// The rows of all records in one Evidence, in its order.
pub(super) enum Index<'w> {
    /// Collected while the Evidence was checked against its id.
    InMemory(Vec<Row>),
    /// In a file that the host has retained.
    Retained {
        window: Window<'w>,
        /// Where in that file a qlog's facts are.
        qlog_range: Range<u64>,
    },
}

impl<'w> Index<'w> {
    /// Opens the index in `file` by reading it from its end. The parent comes without a qlog's facts.
    pub fn open(world: &'w dyn World, file: File) -> Result<(Self, Parent)> {
        let mut window = Window::new(world, file);
        let parent_end = file.bytes.saturating_sub(INTEGER_BYTES as u64);
        let parent_length = leading_integer(window.bytes_at(parent_end, INTEGER_BYTES)?)?;
        let parent_start = parent_end.saturating_sub(parent_length);
        let parent: Parent = decode(window.bytes_at(parent_start, parent_length as usize)?)?;

        let rows_end = parent.retained_records * ROW_BYTES as u64;
        let qlog_range = rows_end..parent_start;
        Ok((Self::Retained { window, qlog_range }, parent))
    }

    /// The row of the record at `position` in the Evidence, which must have that many.
    pub fn row(&mut self, position: u64) -> Result<Row> {
        match self {
            Self::InMemory(rows) => Ok(rows[position as usize]),
            Self::Retained { window, .. } => {
                let bytes = window.bytes_at(position * ROW_BYTES as u64, ROW_BYTES)?;
                Ok(Row {
                    ordinal: leading_integer(bytes)?,
                    offset: leading_integer(&bytes[INTEGER_BYTES..])?,
                })
            }
        }
    }

    /// Reads the qlog facts that [`Index::open`] left out. An index in memory has none.
    pub fn read_qlog(&mut self) -> Result<Option<quic::Facts>> {
        match self {
            Self::InMemory(_) => Ok(None),
            Self::Retained { window, qlog_range } => {
                let length = qlog_range.end - qlog_range.start;
                decode(window.bytes_at(qlog_range.start, length as usize)?)
            }
        }
    }
}

/// `value` in postcard, a compact binary form that only this build need read.
pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("our types have infallible serializers")
}

/// The value that `bytes` start with, as [`encode`] wrote it.
pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| damaged_index())
}

/// The little-endian `u64` that `bytes` start with.
fn leading_integer(bytes: &[u8]) -> Result<u64> {
    let integer = bytes.first_chunk().ok_or_else(damaged_index)?;
    Ok(u64::from_le_bytes(*integer))
}

fn damaged_index() -> Error {
    Error::new(
        Code::UnreadableOutput,
        "the index of retained Evidence is damaged",
        "Inspect the capture again.",
    )
}
