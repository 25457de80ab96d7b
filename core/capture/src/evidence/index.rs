//! What lets retained Evidence be read again at any record, without reading or checking the rest.
//!
//! An index is a row for each record, a qlog's facts, the [`Parent`], and the length of that. It never outlives the
//! process that wrote it, so its layout is no format.

use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, File, Push, Sink, Window, World};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Parent;
use crate::quic;

/// A record's ordinal, and the byte of the Evidence at which it starts.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub ordinal: u64,
    pub offset: u64,
}

const ROW_BYTES: u64 = 16;

pub(super) struct Writer<'w>(Sink<'w>);

impl<'w> Writer<'w> {
    pub fn new(world: &'w dyn World) -> Result<Self> {
        Sink::new(world, Destination::Index).map(Self)
    }

    pub fn add(&mut self, Row { ordinal, offset }: Row) {
        self.0
            .push_bytes([ordinal, offset].map(u64::to_le_bytes).as_flattened());
    }

    pub fn finish(mut self, parent: &Parent) -> Result<()> {
        self.0.push_bytes(&pack(&parent.qlog.as_deref()));
        let parent = pack(parent);
        self.0.push_bytes(&parent);
        self.0.push_bytes(&(parent.len() as u64).to_le_bytes());
        self.0.finish().map(drop)
    }
}

pub(super) enum Index<'w> {
    /// Made while Evidence was authenticated.
    Fresh(Vec<Row>),
    /// With where a qlog's facts are in it.
    Retained(Window<'w>, core::ops::Range<u64>),
}

impl<'w> Index<'w> {
    /// The index in `file`, and its parent without a qlog's facts.
    pub fn resume(world: &'w dyn World, file: File) -> Result<(Self, Parent)> {
        let (mut window, end) = (Window::new(world, file), file.bytes.saturating_sub(8));
        let length = integer(window.from(end, 8)?)?;
        let start = end.saturating_sub(length);
        let parent: Parent = unpack(window.from(start, length as usize)?)?;
        Ok((
            Self::Retained(window, parent.retained_records * ROW_BYTES..start),
            parent,
        ))
    }

    pub fn row(&mut self, position: u64) -> Result<Row> {
        match self {
            Self::Fresh(rows) => Ok(rows[position as usize]),
            Self::Retained(window, _) => {
                let row = window.from(position * ROW_BYTES, ROW_BYTES as usize)?;
                Ok(Row {
                    ordinal: integer(row)?,
                    offset: integer(&row[8..])?,
                })
            }
        }
    }

    /// The facts that [`Index::resume`] left out. They can be far larger than a page.
    pub fn qlog(&mut self) -> Result<Option<quic::Facts>> {
        match self {
            Self::Fresh(_) => Ok(None),
            Self::Retained(window, at) => {
                unpack(window.from(at.start, (at.end - at.start) as usize)?)
            }
        }
    }
}

pub(super) fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("our types have infallible serializers")
}

pub(super) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| damaged())
}

fn integer(bytes: &[u8]) -> Result<u64> {
    bytes
        .first_chunk()
        .copied()
        .map(u64::from_le_bytes)
        .ok_or_else(damaged)
}

fn damaged() -> Error {
    Error::new(
        Code::UnreadableOutput,
        "the index of retained Evidence is damaged",
        "Inspect the capture again.",
    )
}
