//! Takes off what a capture may be wrapped in: gzip or zlib, a ZIP archive, UTF-16, or a JSONP call.
//!
//! A file as it is stored goes in, and the file that a format reads comes out. Readers need random
//! access, so unpacked content is written to a spool, a temporary file of the host. Nothing is
//! ever extracted under a name that an archive gives.

#[cfg(feature = "std")]
mod archive;
#[cfg(feature = "std")]
mod bomb;
#[cfg(feature = "std")]
mod file_reader;
#[cfg(feature = "std")]
mod jsonp;
#[cfg(feature = "std")]
mod open;

use afterwire_base::prelude::*;
use afterwire_base::world::File;
#[cfg(feature = "std")]
pub(crate) use open::unwrap;

/// The decisions that unwrapping leaves to its caller, since it knows no format and no limit.
#[cfg_attr(
    not(feature = "std"),
    expect(dead_code, reason = "nothing is unwrapped")
)]
pub(crate) struct Checks<'c> {
    /// Fails if content of this many bytes is too large.
    pub check_size: &'c dyn Fn(u64) -> Result<()>,
    /// Whether an archive with members of these names is itself a capture, as a SAZ is.
    pub is_archive_of_records: fn(&[String]) -> bool,
    /// Makes the error for content that starts with these bytes and is no capture.
    pub not_a_capture: fn(&[u8]) -> Error,
    /// Makes the error for an archive with members of these names, if it is known as something else.
    pub foreign_archive: fn(&[String]) -> Option<Error>,
}

/// What is left of a file when its wrappers are off.
pub(crate) struct Unwrapped<'w> {
    /// The bytes for a format to read.
    pub file: File,
    /// The size after decompression. For an archive, that of all its members.
    pub inflated_bytes: u64,
    /// The archive that `file` is, or that it came out of.
    pub archive: Option<Box<dyn Members + 'w>>,
    /// Whether the archive's members are the records, so that `file` is still the archive.
    pub is_archive_of_records: bool,
    /// For each wrapper that came off, a sentence on what offsets now refer to.
    pub limitations: Vec<String>,
    /// Set if a wrapper is damaged, so that only a part of the content came out.
    pub damage: Option<Error>,
    /// Set if a JSONP call came off. Strict validation refuses the file with this error.
    pub jsonp_call: Option<Error>,
}

impl Unwrapped<'_> {
    /// A file from which nothing has been taken off.
    fn as_stored(file: File) -> Self {
        Self {
            file,
            inflated_bytes: file.bytes,
            archive: None,
            is_archive_of_records: false,
            limitations: Vec::new(),
            damage: None,
            jsonp_call: None,
        }
    }
}

/// The files in an archive. Formats use them through this trait, which needs no `std`.
pub(crate) trait Members {
    /// The names, in the order of the archive's directory.
    fn names(&self) -> &[String];

    /// Inflates the member at that index of [`Self::names`], and checks its size and checksum.
    /// A member whose name is used twice cannot be read.
    /// One that is too large for the memory is checked all the same, and only its start is kept.
    fn read(&mut self, index: usize) -> Result<Inflated>;

    /// A warning for each of the first few members that were too large.
    fn warnings(&self) -> Vec<String>;
}

/// The content of a sound member.
pub(crate) struct Inflated {
    pub bytes: Vec<u8>,
    /// Whether `bytes` are only its start, because of the memory limit.
    pub is_held_back: bool,
}

/// Gives the file as it is stored, because every decoder of a wrapper needs `std::io`.
#[cfg(not(feature = "std"))]
pub(crate) fn unwrap<'w>(
    _world: &'w dyn afterwire_base::world::World,
    file: File,
    _checks: &Checks<'_>,
) -> Result<Unwrapped<'w>> {
    Ok(Unwrapped::as_stored(file))
}
