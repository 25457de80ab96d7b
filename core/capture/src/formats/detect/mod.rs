//! Finds out what a file is.
//!
//! A file as it is stored goes in. What comes out is its [`Content`]: unwrapped, with a known
//! [`Kind`], and ready to be scanned. Only the file's structure counts, never its name.

mod content;
mod foreign;
mod signatures;

use afterwire_base::prelude::*;
use afterwire_base::world::{File, World};
pub use content::Content;
pub use signatures::kind_of_unwrapped;

use self::foreign::Foreign;
use super::{Format, imported};
use crate::scanning::wrappers::{self, Checks, Unwrapped};

/// How much of an unknown file is read to say what it is instead.
const UNKNOWN_HEAD_BYTES: u32 = 16;

/// What a file can be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Recorded traffic.
    Capture(Format),
    /// What an inspection wrote.
    Evidence,
}

/// Takes the wrappers off `file`, and finds out what it is.
///
/// If the caller has `named` a format, the file must be of that one. If not, a file of no known
/// format is offered to the importer plugins.
///
/// `check_size` is called with each size that the content reaches as it is unpacked or imported,
/// and may refuse it.
pub fn identify<'w>(
    world: &'w dyn World,
    file: File,
    named: Option<Format>,
    check_size: &dyn Fn(u64) -> Result<()>,
) -> Result<Content<'w>> {
    let checks = Checks {
        check_size,
        is_archive_of_records: |names| signatures::format_of_archive(names).is_some(),
        not_a_capture,
        foreign_archive: |names| Foreign::of_archive(names).map(Foreign::refusal),
    };
    let unwrapped = wrappers::unwrap(world, file, &checks)?;

    // An error here is held back, since a plugin may read what looks like malformed JSON to us.
    let detection = detect_kind(world, &unwrapped, named);
    let is_detected = matches!(detection, Ok(Some(_)));
    if !is_detected
        && named.is_none()
        && let Some(import) = imported::import(world, unwrapped.file, check_size)?
    {
        return Ok(Content::from_import(import, unwrapped));
    }

    if !is_detected && let Some(foreign) = Foreign::of_file(world, unwrapped.file) {
        return Err(foreign.refusal());
    }
    let Some(kind) = detection? else {
        return Err(explain_unknown(world, unwrapped));
    };
    if let Some(named) = named
        && kind != Kind::Capture(named)
    {
        return Err(wrong_format_named(named, kind));
    }
    Ok(Content::new(kind, unwrapped))
}

/// What the unwrapped content is, or `None` if it is neither Evidence nor of a built-in format.
fn detect_kind(
    world: &dyn World,
    unwrapped: &Unwrapped<'_>,
    named: Option<Format>,
) -> Result<Option<Kind>> {
    if unwrapped.is_archive_of_records
        && let Some(archive) = &unwrapped.archive
    {
        let format = signatures::format_of_archive(archive.names());
        return Ok(format.map(Kind::Capture));
    }

    // An empty file has no structure to go by, so the caller is taken at its word.
    if unwrapped.file.bytes == 0
        && let Some(named) = named
        && signatures::may_be_empty(named)
    {
        return Ok(Some(Kind::Capture(named)));
    }

    kind_of_unwrapped(world, unwrapped.file).map_err(|error| {
        // A damaged wrapper explains whatever is wrong inside it.
        let cause = unwrapped.damage.clone().unwrap_or(error);
        cause.before_any_record()
    })
}

/// The error for content that nothing recognized: its wrapper's damage, if there is any.
fn explain_unknown(world: &dyn World, unwrapped: Unwrapped<'_>) -> Error {
    if let Some(damage) = unwrapped.damage {
        return damage.before_any_record();
    }
    let head = world.read(unwrapped.file.handle, 0, UNKNOWN_HEAD_BYTES);
    not_a_capture(&head.unwrap_or_default())
}

/// The error for content that starts with `head` and is no capture. It lists what would be read.
pub(super) fn not_a_capture(head: &[u8]) -> Error {
    let reason = if head.is_empty() {
        "the file is empty"
    } else {
        "the file is no known capture"
    };

    let nouns: Vec<_> = Format::ALL
        .iter()
        .map(|format| format.definition().noun())
        .collect();
    let known_formats = nouns.join(", ");
    let remedy = format!("Give {known_formats} or an Evidence file. A plugin may read others.");
    Error::new(Code::InvalidRequest, reason, remedy).issue("capture_path", reason)
}

/// Whether [`identify`] failed so because the file is something else, and not a capture with a fault.
pub fn is_no_capture(error: &Error) -> bool {
    let message = &error.message;
    error.code == Code::InvalidRequest
        && (message.starts_with("the file is ") && !error.is_truncation()
            || message.contains("ZIP archive with neither"))
}

fn wrong_format_named(named: Format, detected: Kind) -> Error {
    let named = named.name();
    let detected = match detected {
        Kind::Capture(format) => format.name(),
        Kind::Evidence => "Evidence",
    };
    let reason = format!("is {named}, but the file looks like {detected}");
    let remedy = "Leave the format out; it is detected from the file.";
    Error::argument("format", reason, remedy)
}
