//! Finds in a socket's bytes what a request's own events lack: its body, and a WebSocket's messages.
//!
//! Invariant: the bytes of a head are only stepped over.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;

use super::event::Source;

const END_OF_HEAD: &[u8] = b"\r\n\r\n";

const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const FRAME_HEADER_BYTES: usize = 9;
const DATA_FRAME: u8 = 0;
const PADDED: u8 = 0x08;

/// How many uploads of one session are followed at once.
const UPLOADS: usize = 1024;

/// Steps over the head of a message of HTTP/1.
#[derive(Default)]
pub(super) struct HeadSkipper {
    /// How much of [`END_OF_HEAD`] the last bytes were.
    matched: usize,
}

impl HeadSkipper {
    /// Those of the next bytes that follow the head.
    pub fn after_head<'b>(&mut self, mut bytes: &'b [u8]) -> &'b [u8] {
        while self.matched < END_OF_HEAD.len()
            && let Some(&byte) = bytes.split_off_first()
        {
            self.matched = match byte == END_OF_HEAD[self.matched] {
                true => self.matched + 1,
                false => usize::from(byte == END_OF_HEAD[0]),
            };
        }
        bytes
    }
}

/// Picks the data out of the frames that a client of HTTP/2 sends.
#[derive(Default)]
pub(super) struct Http2Uploads {
    /// Whether the preface has been seen. Without it, there is no telling where frames start.
    has_begun: bool,
    /// The request of each stream that has a body.
    requests: BTreeMap<u64, Source>,
    header: Vec<u8>,
    /// How much is left of the current frame.
    left: usize,
    /// Whose body that is, if anybody's.
    request: Option<Source>,
}

impl Http2Uploads {
    pub fn expect(&mut self, stream: u64, request: Source) {
        if self.requests.len() >= UPLOADS {
            self.requests.pop_first();
        }
        self.requests.insert(stream, request);
    }

    /// Takes the next bytes, and gives `deliver` each part of a body with its request.
    pub fn receive(&mut self, mut bytes: &[u8], mut deliver: impl FnMut(Source, &[u8])) {
        if !self.has_begun {
            let Some(frames) = bytes.strip_prefix(PREFACE) else {
                return;
            };
            bytes = frames;
            self.has_begun = true;
        }
        while !bytes.is_empty() {
            let wanted = match self.left {
                0 => FRAME_HEADER_BYTES - self.header.len(),
                left => left,
            };
            let (taken, rest) = bytes.split_at(wanted.min(bytes.len()));
            bytes = rest;
            if self.left == 0 {
                self.header.extend_from_slice(taken);
                self.begin_frame_if_known();
                continue;
            }
            self.left -= taken.len();
            if let Some(request) = self.request {
                deliver(request, taken);
            }
        }
    }

    fn begin_frame_if_known(&mut self) {
        let &[high, middle, low, kind, flags, a, b, c, d] = &self.header[..] else {
            return;
        };
        self.header.clear();
        self.left = u32::from_be_bytes([0, high, middle, low]) as usize;
        // Chrome pads no data. If it did, the body would fall short of its length, and be marked so.
        let is_data = kind == DATA_FRAME && flags & PADDED == 0;
        let stream = u32::from_be_bytes([a, b, c, d]).into();
        self.request = self.requests.get(&stream).copied().filter(|_| is_data);
    }
}
