//! Takes off what a capture may be wrapped in: gzip, a ZIP archive, or UTF-16.
//!
//! Readers need random access, so what comes out goes to a spool.

#[cfg(feature = "std")]
mod archive;
#[cfg(feature = "std")]
mod open;
#[cfg(feature = "std")]
mod reader;

use afterwire_base::prelude::*;
use afterwire_base::world::File;
#[cfg(feature = "std")]
pub(crate) use open::unwrap;

/// What unwrapping has to ask on its way, since it knows no format and no limit.
#[cfg_attr(
    not(feature = "std"),
    expect(dead_code, reason = "nothing is unwrapped")
)]
pub(crate) struct Checks<'c> {
    /// Refuses content that has reached this size.
    pub size: &'c dyn Fn(u64) -> Result<()>,
    /// Whether an archive with members of these names is itself a capture.
    pub is_archive_of_records: fn(&[String]) -> bool,
    /// The error for content that starts with these bytes and is no capture.
    pub unknown: fn(&[u8]) -> Error,
}

pub(crate) struct Unwrapped<'w> {
    pub file: File,
    /// The size of `file`, or of all the archive's members.
    pub bytes: u64,
    pub members: Option<Box<dyn Members + 'w>>,
    /// Whether the archive's members are the records, so that `file` is still the archive.
    pub is_archive_of_records: bool,
    pub limitations: Vec<String>,
    pub damage: Option<Error>,
}

impl Unwrapped<'_> {
    fn bare(file: File) -> Self {
        Self {
            file,
            bytes: file.bytes,
            members: None,
            is_archive_of_records: false,
            limitations: Vec::new(),
            damage: None,
        }
    }
}

/// The members of an archive.
pub(crate) trait Members {
    /// The names, in the directory's order.
    fn names(&self) -> &[String];

    /// Inflates and checks one. A member whose name is used twice cannot be read.
    fn read(&mut self, index: usize) -> Result<Vec<u8>>;
}

/// Without the standard library's readers, nothing can be taken off.
#[cfg(not(feature = "std"))]
pub(crate) fn unwrap<'w>(
    _: &'w dyn afterwire_base::world::World,
    file: File,
    _: &Checks<'_>,
) -> Result<Unwrapped<'w>> {
    Ok(Unwrapped::bare(file))
}
