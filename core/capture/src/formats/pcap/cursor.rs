//! Reads the integers and the counted byte strings of TLS, HTTP/2 and QUIC.

/// The bytes that are left to read. Each method gives `None` if they are too few.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'b>(pub &'b [u8]);

impl<'b> Cursor<'b> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&mut self, count: u64) -> Option<&'b [u8]> {
        self.0.split_off(..usize::try_from(count).ok()?)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N as u64)?.try_into().ok()
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u24(&mut self) -> Option<u32> {
        let [high, middle, low] = self.array()?;
        Some(u32::from_be_bytes([0, high, middle, low]))
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    /// QUIC's integer of variable length, whose two highest bits say how long it is.
    pub fn varint(&mut self) -> Option<u64> {
        let first = self.u8()?;
        let rest = self.bytes(varint_length(first) as u64 - 1)?;
        let start = u64::from(first & 0x3f);
        Some(
            rest.iter()
                .fold(start, |value, &byte| value << 8 | u64::from(byte)),
        )
    }

    /// Bytes that follow their length in one byte.
    pub fn bytes_after_u8(&mut self) -> Option<&'b [u8]> {
        let length = self.u8()?;
        self.bytes(length.into())
    }

    /// Bytes that follow their length in two bytes.
    pub fn bytes_after_u16(&mut self) -> Option<&'b [u8]> {
        let length = self.u16()?;
        self.bytes(length.into())
    }

    /// Bytes that follow their length as a [`Self::varint`].
    pub fn bytes_after_varint(&mut self) -> Option<&'b [u8]> {
        let length = self.varint()?;
        self.bytes(length)
    }
}

/// The length of the integer that starts with that byte: 1, 2, 4 or 8.
pub(super) fn varint_length(first_byte: u8) -> usize {
    1 << (first_byte >> 6)
}
