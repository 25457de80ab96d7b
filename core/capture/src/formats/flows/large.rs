//! Reads a flow that does not fit into memory, without the bodies that make it so large.
//!
//! Every tnetstring starts with its length, so a body can be stepped over unread. The flow's other
//! members are read one at a time.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::Window;

use super::frames;
use super::tnetstring::{self, MAX_PREFIX_BYTES, Prefix, tag};
use crate::exchange::Side;

/// A value up to this size is always read.
pub(super) const ALWAYS_READ_BYTES: u64 = 1 << 20;

/// What a message calls its body. States 0.14 and 0.15 have the second.
const BODY_NAMES: [&str; 2] = ["content", "body"];

/// What a value is to its flow.
#[derive(Clone, Copy)]
enum Part {
    Flow,
    Message(Side),
    Body(Side),
    Other,
}

impl Part {
    /// The part that is this one's member with that `key`.
    fn member(self, key: Value<'_>) -> Self {
        let name = key.text().unwrap_or_default();
        match (self, &*name) {
            (Self::Flow, "request") => Self::Message(Side::Request),
            (Self::Flow, "response") => Self::Message(Side::Response),
            (Self::Message(side), name) if BODY_NAMES.contains(&name) => Self::Body(side),
            _ => Self::Other,
        }
    }
}

/// Where a tnetstring is in the file, and its type.
struct Extent {
    start: u64,
    payload_start: u64,
    /// The offset of the tag, which is its last byte.
    payload_end: u64,
    tag: u8,
}

impl Extent {
    fn end(&self) -> u64 {
        self.payload_end + 1
    }
}

/// The reading of one flow.
pub(super) struct LargeFlow<'r, 'w, 'a> {
    pub window: &'r mut Window<'w>,
    pub arena: &'a Arena,
    /// Gets the side of each body that is left out.
    pub held_back: &'r mut Vec<Side>,
}

impl<'a> LargeFlow<'_, '_, 'a> {
    /// The flow that fills `start..end` of the file, with null for each large body.
    pub fn read(mut self, start: u64, end: u64) -> Result<Value<'a>> {
        let extent = self.locate(start, end)?;
        self.read_part(Part::Flow, &extent, limits::NESTING)
    }

    fn read_part(&mut self, part: Part, extent: &Extent, levels: usize) -> Result<Value<'a>> {
        let length = extent.end() - extent.start;
        let is_large = length > ALWAYS_READ_BYTES;
        match (part, extent.tag) {
            (Part::Flow | Part::Message(_), tag::DICTIONARY) if is_large => {
                self.read_dictionary(part, extent, levels - 1)
            }
            (Part::Body(side), tag::BYTES) if is_large => {
                self.held_back.push(side);
                Ok(Value::Null)
            }
            _ => {
                let length = usize::try_from(length).unwrap_or(usize::MAX);
                let bytes = self.window.bytes_at(extent.start, length)?;
                let copy = self
                    .arena
                    .alloc_slice_copy(&bytes[..length.min(bytes.len())]);
                tnetstring::parse(copy, extent.start, self.arena, levels)
            }
        }
    }

    fn read_dictionary(&mut self, part: Part, extent: &Extent, levels: usize) -> Result<Value<'a>> {
        let mut keys_and_values = Vec::new();
        let mut position = extent.payload_start;
        while position < extent.payload_end {
            let is_value = keys_and_values.len() % 2 == 1;
            let item_part = match keys_and_values.last() {
                Some(&key) if is_value => part.member(key),
                _ => Part::Other,
            };
            let item = self.locate(position, extent.payload_end)?;
            keys_and_values.push(self.read_part(item_part, &item, levels)?);
            position = item.end();
        }
        tnetstring::dictionary(&keys_and_values, self.arena)
            .ok_or_else(|| frames::malformed(extent.start, tnetstring::MALFORMED))
    }

    /// Measures the tnetstring at `start`, which must end by `limit`.
    fn locate(&mut self, start: u64, limit: u64) -> Result<Extent> {
        let head = self.window.bytes_at(start, MAX_PREFIX_BYTES)?;
        let Some(prefix) = Prefix::parse(head) else {
            return Err(frames::malformed(start, tnetstring::MALFORMED_LENGTH));
        };
        let payload_start = start + prefix.bytes as u64;
        let payload_end = payload_start + prefix.payload_bytes;
        let tag = self.window.bytes_at(payload_end, 1)?.first();
        match tag {
            Some(&tag) if payload_end < limit => Ok(Extent {
                start,
                payload_start,
                payload_end,
                tag,
            }),
            _ => Err(frames::malformed(start, tnetstring::TOO_LONG)),
        }
    }
}
