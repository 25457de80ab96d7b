//! Reads the fields of one protobuf message, with no schema.
//!
//! Fields borrow from the message and keep their offset. A malformed field ends the iteration with a problem;
//! the fields before it stay valid.

use afterwire_base::limits;
use afterwire_base::prelude::*;

use crate::layers::Problem;

const MAX_NUMBER: u64 = (1 << 29) - 1;

/// One occurrence of a field.
#[derive(Debug, Clone, Copy)]
pub struct Field<'b> {
    /// The field number.
    pub number: u32,
    /// Where its tag starts.
    pub offset: usize,
    /// Where its value starts, after any length.
    pub value_offset: usize,
    /// Where the next field starts.
    pub end: usize,
    /// The value.
    pub value: Wire<'b>,
}

/// A value as the wire has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wire<'b> {
    /// Wire type 0.
    Varint(u64),
    /// Wire type 1.
    Fixed64(u64),
    /// Wire type 2: a string, bytes, a message or packed numbers.
    Delimited(&'b [u8]),
    /// Wire type 3: the fields between a group's two tags.
    Group(&'b [u8]),
    /// Wire type 5.
    Fixed32(u32),
}

impl Wire<'_> {
    /// The number of the wire type.
    pub fn wire_type(self) -> u8 {
        match self {
            Self::Varint(_) => 0,
            Self::Fixed64(_) => 1,
            Self::Delimited(_) => 2,
            Self::Group(_) => 3,
            Self::Fixed32(_) => 5,
        }
    }

    /// The bits of a number.
    pub fn bits(self) -> Option<u64> {
        match self {
            Self::Varint(bits) | Self::Fixed64(bits) => Some(bits),
            Self::Fixed32(bits) => Some(bits.into()),
            Self::Delimited(_) | Self::Group(_) => None,
        }
    }
}

/// The fields of `message`, whose first byte is at `offset`.
pub fn fields(message: &[u8], offset: usize) -> impl Iterator<Item = Result<Field<'_>, Problem>> {
    let mut reader = Some(Reader {
        rest: message,
        end: offset + message.len(),
    });
    core::iter::from_fn(move || {
        let mut current = reader.take().filter(|reader| !reader.rest.is_empty())?;
        let field = current.field(None, limits::NESTING).transpose()?;
        reader = field.is_ok().then_some(current);
        Some(field)
    })
}

/// Whether all of `bytes` are fields.
pub fn is_message(bytes: &[u8]) -> bool {
    fields(bytes, 0).all(|field| field.is_ok())
}

/// The packed values of that wire type in `bytes`. An item is `None` where they are malformed.
pub fn packed(bytes: &[u8], wire_type: u8) -> impl Iterator<Item = Option<u64>> {
    let mut reader = Reader {
        rest: bytes,
        end: bytes.len(),
    };
    core::iter::from_fn(move || {
        let bits = (!reader.rest.is_empty())
            .then(|| reader.number(wire_type).ok().and_then(Wire::bits))?;
        reader.rest = if bits.is_some() { reader.rest } else { &[] };
        Some(bits)
    })
}

/// A field of wire type 2.
pub fn delimited(number: u32, value: &[u8]) -> Vec<u8> {
    let mut field = Vec::new();
    for mut varint in [u64::from(number) << 3 | 2, value.len() as u64] {
        while varint >= 0x80 {
            field.push(varint as u8 | 0x80);
            varint >>= 7;
        }
        field.push(varint as u8);
    }
    field.extend_from_slice(value);
    field
}

struct Reader<'b> {
    rest: &'b [u8],
    /// The offset of the end of `rest`.
    end: usize,
}

impl<'b> Reader<'b> {
    fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    /// The next field, or `None` for the tag that ends `group`.
    fn field(&mut self, group: Option<u32>, levels: usize) -> Result<Option<Field<'b>>, Problem> {
        let offset = self.offset();
        let tag = self.varint()?;
        let number = Some(tag >> 3).filter(|number| (1..=MAX_NUMBER).contains(number));
        let number = number.ok_or(Problem::new("a field number out of range", offset))? as u32;
        let mut value_offset = self.offset();
        let value = match (tag & 7) as u8 {
            wire_type @ (0 | 1 | 5) => self.number(wire_type)?,
            2 => {
                let length = usize::try_from(self.varint()?).unwrap_or(usize::MAX);
                value_offset = self.offset();
                Wire::Delimited(self.take(length)?)
            }
            3 if levels == 0 => {
                return Err(Problem::new("groups nested deeper than 64 levels", offset));
            }
            3 => Wire::Group(self.group(number, levels - 1)?),
            4 if group == Some(number) => return Ok(None),
            4 => return Err(Problem::new("the end of a group that is not open", offset)),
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

    fn group(&mut self, number: u32, levels: usize) -> Result<&'b [u8], Problem> {
        let (inside, start, mut length) = (self.rest, self.offset(), 0);
        while let Some(field) = self.field(Some(number), levels)? {
            length = field.end - start;
        }
        Ok(&inside[..length])
    }

    fn number(&mut self, wire_type: u8) -> Result<Wire<'b>, Problem> {
        let little_endian = |bytes: &[u8]| {
            bytes
                .iter()
                .rfold(0, |sum, &byte| sum << 8 | u64::from(byte))
        };
        Ok(match wire_type {
            0 => Wire::Varint(self.varint()?),
            1 => Wire::Fixed64(little_endian(self.take(8)?)),
            _ => Wire::Fixed32(little_endian(self.take(4)?) as u32),
        })
    }

    fn varint(&mut self) -> Result<u64, Problem> {
        let mut value = 0;
        for (index, &byte) in self.rest.iter().enumerate() {
            if index == 9 && byte > 1 {
                return Err(Problem::new("a varint of more than 64 bits", self.offset()));
            }
            value |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                self.rest = &self.rest[index + 1..];
                return Ok(value);
            }
        }
        Err(Problem::new("a varint that is cut short", self.offset()))
    }

    fn take(&mut self, length: usize) -> Result<&'b [u8], Problem> {
        let offset = self.offset();
        self.rest
            .split_off(..length)
            .ok_or(Problem::new("a value that is cut short", offset))
    }
}
