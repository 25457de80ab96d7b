//! Bytes that JavaScript holds, so that a large file takes none of the module's memory.
//!
//! A `Uint8Array`, a `Blob` or a `{size, read}` object goes in, and slices of it come out. Nothing
//! here copies them into the module. An error is the value that JavaScript threw, or a string.

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, FileReaderSync};

#[wasm_bindgen]
extern "C" {
    /// An object with a `size`, and a `read(offset, length)` that gives a `Uint8Array`.
    pub type Ranges;
    #[wasm_bindgen(method, getter)]
    fn size(this: &Ranges) -> Option<f64>;
    #[wasm_bindgen(method, catch)]
    fn read(this: &Ranges, offset: f64, length: f64) -> Result<JsValue, JsValue>;
}

/// A run of bytes in one of the forms that JavaScript can give.
pub enum Bytes {
    /// In JavaScript's memory.
    Array(Uint8Array),
    /// Wherever the browser keeps them. Only a worker can read a blob synchronously.
    Blob(Blob),
    /// Behind a function, which may fetch them from a server.
    Ranges(Ranges),
}

impl Bytes {
    /// Any object but a `Uint8Array` or a `Blob` is taken for [`Ranges`]. `None` if it is no object.
    pub fn from_js(value: JsValue) -> Option<Self> {
        if value.has_type::<Uint8Array>() {
            Some(Self::Array(value.unchecked_into()))
        } else if value.has_type::<Blob>() {
            Some(Self::Blob(value.unchecked_into()))
        } else if value.is_object() {
            Some(Self::Ranges(value.unchecked_into()))
        } else {
            None
        }
    }

    /// How many bytes there are. An object without a `size` has none.
    pub fn len(&self) -> u64 {
        match self {
            Self::Array(array) => array.length().into(),
            Self::Blob(blob) => blob.size() as u64,
            Self::Ranges(ranges) => ranges.size().unwrap_or(0.0) as u64,
        }
    }

    /// The bytes from `start` up to `end`. Fails unless it gets exactly that many.
    pub fn slice(&self, start: u64, end: u64) -> Result<Uint8Array, JsValue> {
        let slice: Uint8Array = match self {
            Self::Array(array) => array.subarray(start as u32, end as u32),
            Self::Blob(blob) => {
                let reader = FileReaderSync::new().map_err(|_| "only a worker can read a Blob")?;
                let part = blob.slice_with_f64_and_f64(start as f64, end as f64)?;
                let buffer = reader.read_as_array_buffer(&part)?;
                Uint8Array::new(&buffer.into())
            }
            Self::Ranges(ranges) => {
                let returned = ranges.read(start as f64, (end - start) as f64)?;
                returned
                    .dyn_into()
                    .map_err(|_| "`read` must give a Uint8Array")?
            }
        };
        if u64::from(slice.length()) != end - start {
            return Err("its size has changed".into());
        }
        Ok(slice)
    }

    /// The JavaScript value itself.
    pub fn as_js(&self) -> &JsValue {
        match self {
            Self::Array(array) => array,
            Self::Blob(blob) => blob,
            Self::Ranges(ranges) => ranges,
        }
    }
}
