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
pub(super) use open::unwrap;

pub(super) struct Unwrapped<'w> {
    pub file: File,
    /// The size of `file`, or of all the archive's members.
    pub bytes: u64,
    pub members: Option<Box<dyn Members + 'w>>,
    pub is_saz: bool,
    pub limitations: Vec<String>,
    pub damage: Option<Error>,
}

impl Unwrapped<'_> {
    fn bare(file: File) -> Self {
        Self {
            file,
            bytes: file.bytes,
            members: None,
            is_saz: false,
            limitations: Vec::new(),
            damage: None,
        }
    }
}

/// The members of an archive.
pub(super) trait Members {
    /// The names, in the directory's order.
    fn names(&self) -> &[String];

    /// Inflates and checks one. A member whose name is used twice cannot be read.
    fn read(&mut self, index: usize) -> Result<Vec<u8>>;
}

/// Without the standard library's readers, nothing can be taken off.
#[cfg(not(feature = "std"))]
pub(super) fn unwrap<'w>(
    _: &'w dyn afterwire_base::world::World,
    file: File,
    _: &dyn Fn(u64) -> Result<()>,
) -> Result<Unwrapped<'w>> {
    Ok(Unwrapped::bare(file))
}

/// The error for content that starts with `head` and is no capture.
pub(super) fn unknown(head: &[u8]) -> Error {
    let reason = match head {
        [] => "the file is empty",
        [0xd4, 0xc3, 0xb2, 0xa1, ..]
        | [0xa1, 0xb2, 0xc3, 0xd4, ..]
        | [0x0a, 0x0d, 0x0d, 0x0a, ..] => "the file is a packet capture (pcap), which is not read",
        _ => "the file is no known capture",
    };
    let remedy = "Give a HAR, a Fiddler SAZ, mitmproxy flows, a qlog or an Evidence file. A plugin may read others.";
    Error::new(Code::InvalidRequest, reason, remedy).issue("capture_path", reason)
}
