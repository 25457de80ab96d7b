//! The last resort for a body that is not text.
//!
//! Bytes go in, and a dump of their start comes out. It is never longer than 65 lines.

use afterwire_base::prelude::*;

const DUMPED_BYTES: usize = 1024;
const BYTES_PER_ROW: usize = 16;
/// Each byte takes two digits and a space.
const HEX_COLUMN_WIDTH: usize = 3 * BYTES_PER_ROW;

/// The start of `bytes` in rows of an offset, hexadecimal and ASCII, and how many bytes are left.
pub(super) fn render(bytes: &[u8]) -> String {
    let (dumped, rest) = bytes.split_at(bytes.len().min(DUMPED_BYTES));
    let mut lines = Vec::new();
    for (index, row) in dumped.chunks(BYTES_PER_ROW).enumerate() {
        let offset = index * BYTES_PER_ROW;
        let hex: String = row.iter().map(|byte| format!("{byte:02x} ")).collect();
        let ascii: String = row.iter().copied().map(printable).collect();
        lines.push(format!("{offset:04x}  {hex:HEX_COLUMN_WIDTH$} {ascii}"));
    }
    if !rest.is_empty() {
        lines.push(format!("… and {} more bytes", rest.len()));
    }
    lines.join("\n")
}

/// The byte as an ASCII character, or a dot if that would not print.
fn printable(byte: u8) -> char {
    match byte {
        b' '..=b'~' => char::from(byte),
        _ => '.',
    }
}
