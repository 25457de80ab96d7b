//! Keeps finished entries in a spool, and reads them back as records.
//!
//! Only the place of each entry stays in memory.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::{Destination, File, Push, Sink, World, pack, unpack};

use super::entry::{Entry, Extent, Message, Payload};
use super::tree::{self, Contents};
use crate::exchange::{Gap, Side};
use crate::scanning::{
    Decoder, Location, NeededMessages, RawRecord, RecordReader, Scan, Visit, memory,
};

/// A payload is written once it has this many bytes, so that interleaved ones get few extents.
const TAIL_BYTES: usize = 16 * 1024;

/// The most that is asked of the world in one read.
const READ_BYTES: u64 = 1 << 20;

/// A payload up to this size is taken to fit the memory.
const SMALL_PAYLOAD_BYTES: u64 = 4 << 20;

const MESSAGES_HELD_BACK: &str =
    "The messages of this WebSocket are too large for the memory limit, which held them back.";

/// Where an exchange began, and what tells those apart that began in the same place.
type Rank = (u64, u64);

/// Takes entries in the order in which they end.
pub(in crate::formats) struct Store<'w> {
    world: &'w dyn World,
    spool: Sink<'w>,
    slots: Vec<Slot>,
}

/// Where an entry is, in the spool and in the capture.
struct Slot {
    /// Records are sorted by this.
    rank: Rank,
    extent: Extent,
    location: Location,
}

impl<'w> Store<'w> {
    pub fn new(world: &'w dyn World) -> Result<Self> {
        Ok(Self {
            world,
            spool: Sink::new(world, Destination::Spool)?,
            slots: Vec::new(),
        })
    }

    /// Adds `bytes` to the end of `payload`.
    pub fn append(&mut self, payload: &mut Payload, bytes: &[u8]) {
        if payload.tail.len() + bytes.len() < TAIL_BYTES {
            payload.tail.extend_from_slice(bytes);
        } else {
            self.write_tail(payload);
            self.write(payload, bytes);
        }
    }

    /// Keeps a finished entry. Those of a lower `rank` become the earlier records.
    pub fn add(&mut self, rank: Rank, location: Location, mut entry: Entry) {
        for message in entry.request.iter_mut().chain(&mut entry.response) {
            self.write_tail(&mut message.body);
        }
        self.write_tail(&mut entry.messages);

        let packed = pack(&entry);
        let extent = Extent {
            offset: self.spool.written(),
            bytes: packed.len() as u64,
        };
        self.spool.push_bytes(&packed);
        self.slots.push(Slot {
            rank,
            extent,
            location,
        });
    }

    /// Fails if the spool could not be written, or has grown past the size of any capture.
    pub fn check(&self) -> Result<()> {
        limits::check_capture(self.spool.written())?;
        self.spool.check()
    }

    /// Gives each record to `visit`, and leaves a reader that can get any again.
    pub fn into_scan(
        mut self,
        decoder: Decoder,
        limitations: &[&str],
        needed_messages: NeededMessages,
        visit: Visit<'_>,
    ) -> Result<Scan<'w>> {
        self.slots.sort_by_key(|slot| slot.rank);
        let total = self.slots.len() as u64;
        let mut reader = EntryReader {
            world: self.world,
            spool: self.spool.finish()?,
            slots: self.slots,
            needed_messages: needed_messages.in_scan,
            arena: Arena::new(),
        };

        let mut held_back = Vec::new();
        for ordinal in 0..total {
            let largest = reader.visit_record(ordinal, visit)?;
            held_back.extend(largest.map(|bytes| (format!("record {ordinal}"), bytes)));
        }
        reader.needed_messages = needed_messages.afterwards;
        Ok(Scan {
            warnings: memory::held_back_warnings(held_back.into_iter()),
            ..Scan::new(decoder, limitations, total, reader)
        })
    }

    fn write_tail(&mut self, payload: &mut Payload) {
        let tail = core::mem::take(&mut payload.tail);
        self.write(payload, &tail);
    }

    fn write(&mut self, payload: &mut Payload, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let offset = self.spool.written();
        let length = bytes.len() as u64;
        self.spool.push_bytes(bytes);
        match payload.extents.last_mut() {
            Some(last) if last.offset + last.bytes == offset => last.bytes += length,
            _ => payload.extents.push(Extent {
                offset,
                bytes: length,
            }),
        }
    }
}

/// Reads an entry back from the spool.
struct EntryReader<'w> {
    world: &'w dyn World,
    spool: File,
    slots: Vec<Slot>,
    needed_messages: usize,
    arena: Arena,
}

impl RecordReader for EntryReader<'_> {
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        self.visit_record(ordinal, visit)?;
        Ok(())
    }
}

impl EntryReader<'_> {
    /// Gives the record to `visit`. Returns the size of its largest payload that was held back.
    fn visit_record(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<Option<u64>> {
        self.arena.reset();
        let slot = &self.slots[ordinal as usize];
        let mut entry: Entry = unpack(&self.read_extents(&[slot.extent])?)?;

        let mut limitations = core::mem::take(&mut entry.limitations);
        let mut held_back = None;
        let mut load = |payload: &Payload, limitation: &dyn Fn() -> String| {
            let bytes = payload.len();
            if bytes <= SMALL_PAYLOAD_BYTES || memory::fits::<3>(bytes) {
                return self.read_extents(&payload.extents).map(Some);
            }
            limitations.push(limitation());
            held_back = held_back.max(Some(bytes));
            Ok(None)
        };
        let mut load_body = |message: &Option<Message>, side| match message {
            Some(message) => load(&message.body, &|| Gap::HeldBack.limitation(side)),
            None => Ok(None),
        };
        let contents = Contents {
            request_body: load_body(&entry.request, Side::Request)?,
            response_body: load_body(&entry.response, Side::Response)?,
            messages: match self.needed_messages {
                0 => None,
                _ => load(&entry.messages, &|| MESSAGES_HELD_BACK.to_owned())?,
            },
            needed_messages: self.needed_messages,
        };

        let value = tree::record(&entry, &contents, &self.arena)?;
        let mut record = RawRecord::new(ordinal, slot.location.clone(), value, &self.arena);
        record.limitations = limitations.into_iter().map(Cow::Owned).collect();
        visit(record)?;
        Ok(held_back)
    }

    fn read_extents(&self, extents: &[Extent]) -> Result<Vec<u8>> {
        let read = |offset, bytes: u64| self.world.read(self.spool.handle, offset, bytes as u32);
        if let [only] = extents
            && only.bytes <= READ_BYTES
        {
            return read(only.offset, only.bytes);
        }

        let total: u64 = extents.iter().map(|extent| extent.bytes).sum();
        let mut joined = Vec::with_capacity(total as usize);
        for extent in extents {
            let end = extent.offset + extent.bytes;
            for offset in (extent.offset..end).step_by(READ_BYTES as usize) {
                joined.extend_from_slice(&read(offset, READ_BYTES.min(end - offset))?);
            }
        }
        Ok(joined)
    }
}
