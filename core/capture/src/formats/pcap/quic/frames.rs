//! Splits the payload of a packet into frames (RFC 9000, section 19).

use crate::formats::pcap::cursor::Cursor;

// The bits in the type of a `STREAM` frame.
const HAS_OFFSET: u64 = 0x04;
const HAS_LENGTH: u64 = 0x02;
const IS_LAST: u64 = 0x01;

const RESET_TOKEN_BYTES: u64 = 16;
const PATH_CHALLENGE_BYTES: u64 = 8;

/// A frame, with as much of it as HTTP needs.
pub(super) enum Frame<'b> {
    /// With the latest of its ranges of packet numbers. Earlier frames have had the others.
    Acknowledgement(core::ops::Range<u64>),
    Crypto {
        offset: u64,
        bytes: &'b [u8],
    },
    Stream(StreamFrame<'b>),
    /// `RESET_STREAM` or `STOP_SENDING`.
    Reset {
        stream: u64,
        code: u64,
    },
    NewConnectionId(&'b [u8]),
    Close {
        code: u64,
        is_of_application: bool,
    },
    Other,
}

pub(super) struct StreamFrame<'b> {
    pub stream: u64,
    pub offset: u64,
    pub bytes: &'b [u8],
    pub is_last: bool,
}

impl<'b> Frame<'b> {
    /// Takes a frame off `payload`. `None` if it is malformed or of an unknown type, which has no
    /// known length.
    pub fn take(payload: &mut Cursor<'b>) -> Option<Self> {
        let kind = payload.varint()?;
        match kind {
            // ACK, without and with the counts of ECN
            0x02 | 0x03 => {
                let largest = payload.varint()?;
                let _delay = payload.varint()?;
                let further_ranges = payload.varint()?;
                let smallest = largest.checked_sub(payload.varint()?)?;
                let counts = if kind == 0x03 { 3 } else { 0 };
                skip_integers(payload, 2 * further_ranges + counts)?;
                Some(Self::Acknowledgement(smallest..largest + 1))
            }
            // RESET_STREAM, STOP_SENDING and RESET_STREAM_AT
            0x04 | 0x05 | 0x24 => {
                let frame = Self::Reset {
                    stream: payload.varint()?,
                    code: payload.varint()?,
                };
                let sizes = match kind {
                    0x05 => 0,
                    0x04 => 1,
                    _ => 2,
                };
                skip_integers(payload, sizes)?;
                Some(frame)
            }
            0x06 => Some(Self::Crypto {
                offset: payload.varint()?,
                bytes: payload.bytes_after_varint()?,
            }),
            0x08..=0x0f => StreamFrame::take(kind, payload).map(Self::Stream),
            0x18 => {
                skip_integers(payload, 2)?;
                let id = payload.bytes_after_u8()?;
                payload.bytes(RESET_TOKEN_BYTES)?;
                Some(Self::NewConnectionId(id))
            }
            // CONNECTION_CLOSE, of QUIC itself and of the application
            0x1c | 0x1d => {
                let is_of_application = kind == 0x1d;
                let code = payload.varint()?;
                skip_integers(payload, (!is_of_application).into())?;
                let _reason = payload.bytes_after_varint()?;
                Some(Self::Close {
                    code,
                    is_of_application,
                })
            }
            _ => skip_frame(kind, payload).map(|()| Self::Other),
        }
    }
}

impl<'b> StreamFrame<'b> {
    fn take(kind: u64, payload: &mut Cursor<'b>) -> Option<Self> {
        Some(Self {
            stream: payload.varint()?,
            offset: if kind & HAS_OFFSET != 0 {
                payload.varint()?
            } else {
                0
            },
            bytes: match kind & HAS_LENGTH {
                0 => core::mem::take(&mut payload.0),
                _ => payload.bytes_after_varint()?,
            },
            is_last: kind & IS_LAST != 0,
        })
    }
}

fn skip_frame(kind: u64, payload: &mut Cursor<'_>) -> Option<()> {
    match kind {
        // PADDING, PING, HANDSHAKE_DONE and IMMEDIATE_ACK
        0x00 | 0x01 | 0x1e | 0x1f => Some(()),
        // NEW_TOKEN, and DATAGRAM with a length
        0x07 | 0x31 => payload.bytes_after_varint().map(drop),
        // DATAGRAM to the end of the packet
        0x30 => payload.bytes(payload.0.len() as u64).map(drop),
        // MAX_DATA, MAX_STREAMS, DATA_BLOCKED, STREAMS_BLOCKED and RETIRE_CONNECTION_ID
        0x10 | 0x12..=0x14 | 0x16 | 0x17 | 0x19 => skip_integers(payload, 1),
        // MAX_STREAM_DATA and STREAM_DATA_BLOCKED
        0x11 | 0x15 => skip_integers(payload, 2),
        // PATH_CHALLENGE and PATH_RESPONSE
        0x1a | 0x1b => payload.bytes(PATH_CHALLENGE_BYTES).map(drop),
        // ACK_FREQUENCY
        0xaf => skip_integers(payload, 4),
        _ => None,
    }
}

fn skip_integers(payload: &mut Cursor<'_>, count: u64) -> Option<()> {
    (0..count).try_for_each(|_| payload.varint().map(drop))
}
