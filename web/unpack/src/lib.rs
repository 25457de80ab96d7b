//! The one module of the viewer that is not packed with the others: it unpacks them, for `page/boot.js`.

use std::io::Read;

use lzma_rust2::LzmaReader;
use wasm_bindgen::prelude::*;

/// Decompresses a file in the `.lzma` format.
#[wasm_bindgen]
pub fn unpack(packed: &[u8]) -> Result<Vec<u8>, JsError> {
    let no_memory_limit = u32::MAX;
    let mut unpacked = Vec::new();
    LzmaReader::new_mem_limit(packed, no_memory_limit, None)?.read_to_end(&mut unpacked)?;
    Ok(unpacked)
}
