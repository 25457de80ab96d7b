//! Temporary files without names, and reading that lets threads share a file.
//!
//! Such a file is gone once it is closed, however the process ends.

use std::fs::File;
use std::io;

use afterwire_base::error::Result;

use super::failure;

/// A new, empty file without a name, on the disk of the temporary folder.
pub fn scratch_file() -> Result<File> {
    tempfile::tempfile().map_err(|error| failure::scratch_error(&error))
}

/// The length of a scratch file, in bytes.
pub fn length(file: &File) -> Result<u64> {
    let metadata = file
        .metadata()
        .map_err(|error| failure::scratch_error(&error))?;
    Ok(metadata.len())
}

/// Reads `length` bytes from `offset` on, or fewer where the file ends.
///
/// It does not depend on the file's cursor, since two threads may share the file.
pub fn read_at(file: &File, offset: u64, length: u32) -> io::Result<Vec<u8>> {
    #[cfg(unix)]
    let read_by_position = std::os::unix::fs::FileExt::read_at;
    #[cfg(windows)]
    let read_by_position = std::os::windows::fs::FileExt::seek_read;

    let mut bytes = vec![0; length as usize];
    let mut filled = 0;
    while filled < bytes.len() {
        let count = read_by_position(file, &mut bytes[filled..], offset + filled as u64)?;
        if count == 0 {
            break;
        }
        filled += count;
    }
    bytes.truncate(filled);
    Ok(bytes)
}
