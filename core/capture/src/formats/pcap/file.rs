//! Walks the blocks of a pcap or a pcapng file.
//!
//! Invariant: a declared length is checked against a limit before anything is read for it.

use afterwire_base::prelude::*;
use afterwire_base::world::{File, Window, World};
use pcap_parser::pcapng::{self, Block, InterfaceDescriptionBlock, SecretsType};
use pcap_parser::{PcapHeader, pcap};

use super::PCAPNG_MAGIC;
use super::span::Stamp;
use crate::scanning::losses::TRY_LENIENT;

const FILE_HEADER_BYTES: usize = 24;
const FRAME_HEADER_BYTES: usize = 16;

/// A block's type and its length, and in a section's header the mark of its byte order.
const BLOCK_START_BYTES: usize = 12;
const BIG_ENDIAN_MARK: &[u8] = b"\x1a\x2b\x3c\x4d";

/// The block that had a packet before the enhanced one. It is counted, so that frame numbers agree
/// with Wireshark's.
const OBSOLETE_PACKET_BLOCK: u32 = 2;

/// Wireshark refuses a longer block too.
const LONGEST_BLOCK_BYTES: usize = 16 << 20;

/// The upper bits of a pcap's link type tell of checksums.
const LINK_TYPE_MASK: i32 = 0xffff;

const MICROSECONDS_PER_SECOND: i128 = 1_000_000;

/// One packet, as it was captured.
pub(super) struct Frame<'b> {
    pub stamp: Stamp,
    /// A `LINKTYPE_` number. `None` if the file does not say.
    pub link_type: Option<i32>,
    pub bytes: &'b [u8],
    /// How many more bytes the packet had, beyond the snap length.
    pub missing: u32,
}

/// What a block has for us.
pub(super) enum Item<'b> {
    Frame(Frame<'b>),
    /// The text of a key log.
    Secrets(&'b [u8]),
    Other,
}

/// A position in the file.
pub(super) struct Blocks<'w> {
    window: Window<'w>,
    file_bytes: u64,
    offset: u64,
    /// `None` in a pcapng.
    header: Option<PcapHeader>,
    is_big_endian: bool,
    /// Those of the pcapng's current section.
    interfaces: Vec<Interface>,
    /// How many frames have been read.
    pub frames: u64,
}

struct Interface {
    link_type: i32,
    ticks_per_second: i128,
    offset_seconds: i64,
}

impl<'w> Blocks<'w> {
    /// Fails if the file ends inside a pcap's header.
    pub fn open(world: &'w dyn World, file: File) -> Result<Self> {
        let mut window = Window::new(world, file);
        let head = window.bytes_at(0, FILE_HEADER_BYTES)?;
        let header = if head.starts_with(PCAPNG_MAGIC) {
            None
        } else {
            let parsed = pcap::parse_pcap_header(head);
            let cut = |_| Error::truncated("", file.bytes).before_any_record();
            Some(parsed.map_err(cut)?.1)
        };
        Ok(Self {
            window,
            file_bytes: file.bytes,
            offset: header.as_ref().map_or(0, |_| FILE_HEADER_BYTES as u64),
            is_big_endian: header.as_ref().is_some_and(PcapHeader::is_bigendian),
            header,
            interfaces: Vec::new(),
            frames: 0,
        })
    }

    /// `pcap` or `pcapng`.
    pub fn container(&self) -> &'static str {
        self.header.as_ref().map_or("pcapng", |_| "pcap")
    }

    /// The next block. After an error, there is no telling where the one after it starts.
    pub fn next(&mut self) -> Result<Option<Item<'_>>> {
        if self.offset >= self.file_bytes {
            return Ok(None);
        }
        match &self.header {
            Some(header) => {
                let interface = Interface::from_header(header);
                self.next_pcap_frame(&interface).map(Some)
            }
            None => self.next_pcapng_block().map(Some),
        }
    }

    fn next_pcap_frame(&mut self, interface: &Interface) -> Result<Item<'_>> {
        const CAPTURED_LENGTH_OFFSET: usize = 8;
        let captured_length = self.length_at(CAPTURED_LENGTH_OFFSET)?;
        let (start, end) = self.step_over(FRAME_HEADER_BYTES + captured_length)?;
        let bytes = self.window.bytes_at(start, (end - start) as usize)?;
        let parsed = match self.is_big_endian {
            true => pcap::parse_pcap_frame_be(bytes),
            false => pcap::parse_pcap_frame(bytes),
        };
        let (_, block) = parsed.map_err(|_| malformed(start, "a malformed frame"))?;

        self.frames += 1;
        let ticks =
            i128::from(block.ts_sec) * interface.ticks_per_second + i128::from(block.ts_usec);
        Ok(Item::Frame(Frame {
            stamp: Stamp {
                number: self.frames,
                time: interface.time(ticks),
                start,
                end,
            },
            link_type: Some(interface.link_type),
            bytes: block.data,
            missing: block.origlen.saturating_sub(block.caplen),
        }))
    }

    fn next_pcapng_block(&mut self) -> Result<Item<'_>> {
        const BLOCK_LENGTH_OFFSET: usize = 4;
        let block_start = self.window.bytes_at(self.offset, BLOCK_START_BYTES)?;
        if block_start.starts_with(PCAPNG_MAGIC) {
            self.is_big_endian = block_start.get(8..12) == Some(BIG_ENDIAN_MARK);
            self.interfaces.clear();
        }
        let length = self.length_at(BLOCK_LENGTH_OFFSET)?;
        if length < BLOCK_START_BYTES {
            return Err(malformed(self.offset, "a block that is shorter than any"));
        }
        let (start, end) = self.step_over(length)?;
        let bytes = self.window.bytes_at(start, length)?;
        let parsed = match self.is_big_endian {
            true => pcapng::parse_block_be(bytes),
            false => pcapng::parse_block_le(bytes),
        };
        let (_, block) = parsed.map_err(|_| malformed(start, "a malformed block"))?;

        let (interface, ticks, data, original_length) = match block {
            Block::EnhancedPacket(packet) => {
                let ticks = i128::from(packet.ts_high) << 32 | i128::from(packet.ts_low);
                let data = without_padding(packet.data, packet.caplen);
                (Some(packet.if_id), Some(ticks), data, packet.origlen)
            }
            Block::SimplePacket(packet) => {
                let data = without_padding(packet.data, packet.origlen);
                (Some(0), None, data, packet.origlen)
            }
            Block::Unknown(block) if block.block_type == OBSOLETE_PACKET_BLOCK => {
                (None, None, &[][..], 0)
            }
            Block::InterfaceDescription(description) => {
                self.interfaces.push(Interface::from_block(&description));
                return Ok(Item::Other);
            }
            Block::DecryptionSecrets(block) if block.secrets_type == SecretsType::TlsKeyLog => {
                return Ok(Item::Secrets(without_padding(
                    block.data,
                    block.secrets_len,
                )));
            }
            _ => return Ok(Item::Other),
        };

        self.frames += 1;
        let interface = interface.and_then(|index| self.interfaces.get(index as usize));
        Ok(Item::Frame(Frame {
            stamp: Stamp {
                number: self.frames,
                time: interface.and_then(|interface| interface.time(ticks?)),
                start,
                end,
            },
            link_type: interface.map(|interface| interface.link_type),
            bytes: data,
            missing: original_length.saturating_sub(data.len() as u32),
        }))
    }

    /// The length that stands `position` bytes into the next block.
    fn length_at(&mut self, position: usize) -> Result<usize> {
        let bytes = self.window.bytes_at(self.offset, position + 4)?;
        let Some(&field) = bytes.get(position..).and_then(<[u8]>::first_chunk) else {
            return Err(Error::truncated("", self.file_bytes));
        };
        let length = match self.is_big_endian {
            true => u32::from_be_bytes(field),
            false => u32::from_le_bytes(field),
        };
        if length as usize > LONGEST_BLOCK_BYTES {
            return Err(malformed(self.offset, "a length of more than 16 MiB"));
        }
        Ok(length as usize)
    }

    /// Moves past a block of that length, and gives where it starts and ends.
    fn step_over(&mut self, length: usize) -> Result<(u64, u64)> {
        let start = self.offset;
        self.offset += length as u64;
        if self.offset > self.file_bytes {
            return Err(Error::truncated("", self.file_bytes));
        }
        Ok((start, self.offset))
    }
}

impl Interface {
    fn from_header(header: &PcapHeader) -> Self {
        let digits = if header.is_nanosecond_precision() {
            9
        } else {
            6
        };
        Self {
            link_type: header.network.0 & LINK_TYPE_MASK,
            ticks_per_second: 10_i128.pow(digits),
            offset_seconds: 0,
        }
    }

    fn from_block(block: &InterfaceDescriptionBlock<'_>) -> Self {
        // The highest bit of the resolution chooses the base, and the others are its exponent.
        let base: i128 = if block.if_tsresol < 0x80 { 10 } else { 2 };
        Self {
            link_type: block.linktype.0,
            ticks_per_second: base.saturating_pow((block.if_tsresol & 0x7f).into()),
            offset_seconds: block.if_tsoffset,
        }
    }

    /// In microseconds since 1970.
    fn time(&self, ticks: i128) -> Option<i64> {
        let microseconds = ticks * MICROSECONDS_PER_SECOND / self.ticks_per_second;
        let offset = i128::from(self.offset_seconds) * MICROSECONDS_PER_SECOND;
        (microseconds + offset).try_into().ok()
    }
}

fn without_padding(data: &[u8], length: u32) -> &[u8] {
    data.get(..length as usize).unwrap_or(data)
}

fn malformed(offset: u64, reason: &str) -> Error {
    Error::malformed("", offset, reason, TRY_LENIENT)
}
