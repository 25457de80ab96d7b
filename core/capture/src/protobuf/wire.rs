//! Reads the fields of one protobuf message, with no schema.
//!
//! Fields borrow from the message and keep their offset. A malformed field ends the iteration with a problem;
//! the fields before it stay valid. A declared length is never used to allocate.

use afterwire_base::limits;
use afterwire_base::prelude::*;

use crate::layers::Problem;

// The wire types.
pub(super) const VARINT: u8 = 0;
pub(super) const FIXED64: u8 = 1;
pub(super) const DELIMITED: u8 = 2;
pub(super) const START_GROUP: u8 = 3;
const END_GROUP: u8 = 4;
pub(super) const FIXED32: u8 = 5;

/// A field starts with a tag: a varint with the wire type in this many low bits, and the field number above them.
const WIRE_TYPE_BITS: u32 = 3;
const WIRE_TYPE_MASK: u64 = (1 << WIRE_TYPE_BITS) - 1;
const MAX_FIELD_NUMBER: u64 = (1 << 29) - 1;

/// A varint has this many bits of its value in each byte, the lowest first.
const BITS_PER_VARINT_BYTE: usize = 7;
/// The top bit of a varint's byte, which says that another byte follows.
const CONTINUATION_BIT: u8 = 0x80;
const MAX_VARINT_BYTES: usize = 10;

/// One occurrence of a field.
#[derive(Debug, Clone, Copy)]
pub struct Field<'b> {
    /// The field number.
    pub number: u32,
    /// Where its tag starts.
    pub offset: usize,
    /// Where its value starts, after the tag and any length.
    pub value_offset: usize,
    /// Where the next field starts.
    pub end: usize,
    /// The value.
    pub value: Wire<'b>,
}

/// A value as the wire has it. Only a schema can say what it means, such as whether a number is signed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wire<'b> {
    /// Wire type 0: an integer, a boolean or an enum.
    Varint(u64),
    /// Wire type 1: the bits of a 64-bit integer or a double.
    Fixed64(u64),
    /// Wire type 2: a string, bytes, a message or packed numbers.
    Delimited(&'b [u8]),
    /// Wire type 3: the fields between a group's two tags.
    Group(&'b [u8]),
    /// Wire type 5: the bits of a 32-bit integer or a float.
    Fixed32(u32),
}

impl Wire<'_> {
    /// The wire type, as the field's tag has it.
    pub fn wire_type(self) -> u8 {
        match self {
            Self::Varint(_) => VARINT,
            Self::Fixed64(_) => FIXED64,
            Self::Delimited(_) => DELIMITED,
            Self::Group(_) => START_GROUP,
            Self::Fixed32(_) => FIXED32,
        }
    }

    /// The bits of a number, or `None` if the value is not one.
    pub fn bits(self) -> Option<u64> {
        match self {
            Self::Varint(bits) | Self::Fixed64(bits) => Some(bits),
            Self::Fixed32(bits) => Some(bits.into()),
            Self::Delimited(_) | Self::Group(_) => None,
        }
    }
}

/// The fields of `message`. In their offsets and in a problem's, its first byte counts as `offset`.
pub fn fields(message: &[u8], offset: usize) -> impl Iterator<Item = Result<Field<'_>, Problem>> {
    let mut reader = Reader::new(message, offset);
    core::iter::from_fn(move || {
        if reader.rest.is_empty() {
            return None;
        }
        let field = reader.read_field(None, limits::NESTING);
        if field.is_err() {
            reader.skip_to_end();
        }
        field.transpose()
    })
}

/// Whether `bytes` are well-formed fields from start to end. No bytes at all are an empty message.
pub fn is_message(bytes: &[u8]) -> bool {
    fields(bytes, 0).all(|field| field.is_ok())
}

/// The bits of each number that is packed in `bytes`. A malformed one is `None`, and is the last item.
///
/// `wire_type` is that of a single number: 0, 1 or 5. Any other is read as 5.
pub fn packed(bytes: &[u8], wire_type: u8) -> impl Iterator<Item = Option<u64>> {
    let mut reader = Reader::new(bytes, 0);
    core::iter::from_fn(move || {
        if reader.rest.is_empty() {
            return None;
        }
        let bits = reader.read_number(wire_type).ok().and_then(Wire::bits);
        if bits.is_none() {
            reader.skip_to_end();
        }
        Some(bits)
    })
}

/// Encodes a length-delimited field: its tag, the length of `value`, and `value`.
pub fn encode_delimited(number: u32, value: &[u8]) -> Vec<u8> {
    let tag = (u64::from(number) << WIRE_TYPE_BITS) | u64::from(DELIMITED);
    let mut field = Vec::new();
    push_varint(&mut field, tag);
    push_varint(&mut field, value.len() as u64);
    field.extend_from_slice(value);
    field
}

fn push_varint(output: &mut Vec<u8>, mut value: u64) {
    while value >= u64::from(CONTINUATION_BIT) {
        output.push(value as u8 | CONTINUATION_BIT);
        value >>= BITS_PER_VARINT_BYTE;
    }
    output.push(value as u8);
}

/// A cursor over the bytes of a message.
struct Reader<'b> {
    /// The bytes that are not read yet.
    rest: &'b [u8],
    /// The offset after the last of them.
    end: usize,
}

impl<'b> Reader<'b> {
    /// A cursor at the first of `bytes`, which counts as `offset`.
    fn new(bytes: &'b [u8], offset: usize) -> Self {
        Self {
            rest: bytes,
            end: offset + bytes.len(),
        }
    }

    /// The offset of the next byte.
    fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    fn skip_to_end(&mut self) {
        self.rest = &[];
    }

    /// Reads the next field, or gives `None` for the tag that ends the group with the number `open_group`.
    ///
    /// `levels_left` is how many more groups may open inside each other.
    fn read_field(
        &mut self,
        open_group: Option<u32>,
        levels_left: usize,
    ) -> Result<Option<Field<'b>>, Problem> {
        let offset = self.offset();
        let tag = self.read_varint()?;
        let wire_type = (tag & WIRE_TYPE_MASK) as u8;
        let number = tag >> WIRE_TYPE_BITS;
        if !(1..=MAX_FIELD_NUMBER).contains(&number) {
            return Err(Problem::new("a field number out of range", offset));
        }
        let number = number as u32;

        let mut value_offset = self.offset();
        let value = match wire_type {
            VARINT | FIXED64 | FIXED32 => self.read_number(wire_type)?,
            DELIMITED => {
                let length = usize::try_from(self.read_varint()?).unwrap_or(usize::MAX);
                value_offset = self.offset();
                Wire::Delimited(self.read_bytes(length)?)
            }
            START_GROUP if levels_left == 0 => {
                return Err(Problem::new("groups nested deeper than 64 levels", offset));
            }
            START_GROUP => Wire::Group(self.read_group(number, levels_left - 1)?),
            END_GROUP if open_group == Some(number) => return Ok(None),
            END_GROUP => return Err(Problem::new("the end of a group that is not open", offset)),
            _ => return Err(Problem::new("a wire type that does not exist", offset)),
        };
        Ok(Some(Field {
            number,
            offset,
            value_offset,
            end: self.offset(),
            value,
        }))
    }

    /// Reads through the tag that ends the group `number`, and gives the bytes before that tag.
    ///
    /// A group has no length, so its end can only be found by reading each field in it.
    fn read_group(&mut self, number: u32, levels_left: usize) -> Result<&'b [u8], Problem> {
        let bytes = self.rest;
        let start = self.offset();
        let mut length = 0;
        while let Some(field) = self.read_field(Some(number), levels_left)? {
            length = field.end - start;
        }
        Ok(&bytes[..length])
    }

    /// Reads a number of that wire type. Whatever is not [`VARINT`] or [`FIXED64`] is read as [`FIXED32`].
    fn read_number(&mut self, wire_type: u8) -> Result<Wire<'b>, Problem> {
        match wire_type {
            VARINT => Ok(Wire::Varint(self.read_varint()?)),
            FIXED64 => Ok(Wire::Fixed64(self.read_little_endian(size_of::<u64>())?)),
            _ => Ok(Wire::Fixed32(
                self.read_little_endian(size_of::<u32>())? as u32
            )),
        }
    }

    fn read_little_endian(&mut self, length: usize) -> Result<u64, Problem> {
        let mut value = 0;
        for &byte in self.read_bytes(length)?.iter().rev() {
            value = (value << u8::BITS) | u64::from(byte);
        }
        Ok(value)
    }

    /// Reads a varint: `[0x96, 0x01]` is `0x16 + (0x01 << 7)`, or 150.
    fn read_varint(&mut self) -> Result<u64, Problem> {
        let mut value = 0;
        for (index, &byte) in self.rest.iter().enumerate() {
            // Nine bytes hold 63 bits, which leaves one bit for the tenth.
            if index == MAX_VARINT_BYTES - 1 && byte > 1 {
                return Err(Problem::new("a varint of more than 64 bits", self.offset()));
            }
            value |= u64::from(byte & !CONTINUATION_BIT) << (BITS_PER_VARINT_BYTE * index);
            if byte & CONTINUATION_BIT == 0 {
                self.rest = &self.rest[index + 1..];
                return Ok(value);
            }
        }
        Err(Problem::new("a varint that is cut short", self.offset()))
    }

    fn read_bytes(&mut self, length: usize) -> Result<&'b [u8], Problem> {
        let Some((bytes, rest)) = self.rest.split_at_checked(length) else {
            return Err(Problem::new("a value that is cut short", self.offset()));
        };
        self.rest = rest;
        Ok(bytes)
    }
}
