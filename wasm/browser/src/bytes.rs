//! Bytes that JavaScript holds, so that a large file takes none of the module's memory.

use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, FileReaderSync};

/// A read from a blob or a server costs milliseconds, however short it is.
const BLOCK_BYTES: u64 = 16 << 20;

#[wasm_bindgen]
extern "C" {
    /// Anything that can be read by ranges.
    pub type Ranges;
    #[wasm_bindgen(method, getter)]
    fn size(this: &Ranges) -> Option<f64>;
    #[wasm_bindgen(method, catch)]
    fn read(this: &Ranges, offset: f64, length: f64) -> Result<JsValue, JsValue>;
}

pub enum Bytes {
    Array(Uint8Array),
    /// Only a worker can read one without waiting.
    Blob(Blob),
    Ranges(Ranges),
}

impl Bytes {
    pub fn of(value: JsValue) -> Option<Self> {
        let bytes = value
            .dyn_into()
            .map(Self::Array)
            .or_else(|other| other.dyn_into().map(Self::Blob));
        bytes.map_or_else(
            |other| {
                other
                    .is_object()
                    .then(|| Self::Ranges(other.unchecked_into()))
            },
            Some,
        )
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::Array(array) => array.length().into(),
            Self::Blob(blob) => blob.size() as u64,
            Self::Ranges(ranges) => ranges.size().unwrap_or(0.0) as u64,
        }
    }

    fn slice(&self, start: u64, end: u64) -> Result<Uint8Array, JsValue> {
        let slice: Uint8Array = match self {
            Self::Array(array) => array.subarray(start as u32, end as u32),
            Self::Blob(blob) => {
                let reader = FileReaderSync::new().map_err(|_| "only a worker can read a Blob")?;
                let part = blob.slice_with_f64_and_f64(start as f64, end as f64)?;
                Uint8Array::new(&reader.read_as_array_buffer(&part)?.into())
            }
            Self::Ranges(ranges) => {
                let read = ranges.read(start as f64, (end - start) as f64)?;
                read.dyn_into()
                    .map_err(|_| "`read` must give a Uint8Array")?
            }
        };
        if u64::from(slice.length()) == end - start {
            Ok(slice)
        } else {
            Err("its size has changed".into())
        }
    }

    fn as_js(&self) -> &JsValue {
        match self {
            Self::Array(array) => array,
            Self::Blob(blob) => blob,
            Self::Ranges(ranges) => ranges,
        }
    }
}

/// An input or a spool: pieces one after another, and what has been written since the last of them.
#[derive(Default)]
pub struct Store {
    /// Each with the offset of its start.
    pieces: Vec<(u64, Bytes)>,
    stored: u64,
    pending: Vec<u8>,
    /// What was fetched last, with the offset of its start.
    block: Option<(u64, Uint8Array)>,
}

impl Store {
    pub fn of(bytes: Bytes) -> Self {
        Self {
            stored: bytes.len(),
            pieces: vec![(0, bytes)],
            ..Self::default()
        }
    }

    pub fn len(&self) -> u64 {
        self.stored + self.pending.len() as u64
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), JsValue> {
        self.pending.extend_from_slice(bytes);
        if self.pending.len() as u64 >= BLOCK_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// Into a blob where those can be read back, since a browser moves large ones to disk.
    fn flush(&mut self) -> Result<(), JsValue> {
        if !self.pending.is_empty() {
            let array = Uint8Array::from(&*std::mem::take(&mut self.pending));
            let piece = match FileReaderSync::new() {
                Ok(_) => Bytes::Blob(Blob::new_with_u8_array_sequence(&Array::of1(&array))?),
                Err(_) => Bytes::Array(array),
            };
            let start = self.stored;
            self.stored += piece.len();
            self.pieces.push((start, piece));
        }
        Ok(())
    }

    pub fn read(&mut self, offset: u64, length: u32) -> Result<Vec<u8>, JsValue> {
        self.flush()?;
        let end = offset.saturating_add(length.into()).min(self.stored);
        let (mut bytes, mut at) = (vec![0; end.saturating_sub(offset) as usize], offset);
        while at < end {
            let (start, block) = self.block_at(at, end)?;
            let until = end.min(start + u64::from(block.length()));
            let part = block.subarray((at - start) as u32, (until - start) as u32);
            part.copy_to(&mut bytes[(at - offset) as usize..(until - offset) as usize]);
            at = until;
        }
        Ok(bytes)
    }

    /// A block with the bytes from `at` to `end`, or to the end of their piece. Blocks grow while a reader goes on.
    fn block_at(&mut self, at: u64, end: u64) -> Result<(u64, Uint8Array), JsValue> {
        let (start, piece) =
            &self.pieces[self.pieces.partition_point(|(start, _)| *start <= at) - 1];
        let (limit, mut ahead) = (start + piece.len(), 0);
        if let Some((from, block)) = self.block.as_ref().filter(|(from, _)| *from <= at) {
            let length = u64::from(block.length());
            if end.min(limit) <= from + length {
                return Ok((*from, block.clone()));
            }
            ahead = if at <= from + 2 * length {
                (2 * length).min(BLOCK_BYTES)
            } else {
                0
            };
        }
        let block = piece.slice(at - start, end.max(at + ahead).min(limit) - start)?;
        Ok(self.block.insert((at, block)).clone())
    }

    pub fn into_blob(mut self) -> Result<Blob, JsValue> {
        self.flush()?;
        Blob::new_with_u8_array_sequence(
            &self
                .pieces
                .iter()
                .map(|(_, piece)| piece.as_js())
                .collect::<Array>(),
        )
    }

    pub fn into_array(mut self) -> Result<Uint8Array, JsValue> {
        if self.pieces.is_empty() {
            return Ok(Uint8Array::from(&*self.pending));
        }
        self.flush()?;
        let whole = Uint8Array::new_with_length(
            self.stored
                .try_into()
                .map_err(|_| "the result is too large")?,
        );
        for (start, piece) in &self.pieces {
            whole.set(&piece.slice(0, piece.len())?.into(), *start as u32);
        }
        Ok(whole)
    }
}
