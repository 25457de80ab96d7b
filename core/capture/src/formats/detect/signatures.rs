//! Matches a file's first bytes, top-level JSON members or archive members against the
//! [`Signature`] of each format.
//!
//! Reading stops at the first match, so a match never means that the file is valid.

use afterwire_base::json::Stream;
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::world::{File, World};

use super::Kind;
use super::foreign::Foreign;
use crate::formats::Format;
use crate::formats::definition::Signature;

/// The top-level members that only Evidence has.
const EVIDENCE_MEMBERS: &[&str] = &["analysis_profile", "evidence_id", "normalized_result"];

/// What starts each record of a JSON text sequence (RFC 7464).
const RECORD_SEPARATOR: char = '\u{1e}';

/// How much of a file a [`Signature::Prefix`] is shown.
const PREFIX_BYTES: u32 = 32;

/// How much JSON is read at a time. The first member usually decides, so this is small.
const JSON_WINDOW_BYTES: usize = 4096;

/// What `file` is, or `None` if it is neither Evidence nor of a built-in format.
///
/// No wrapper is taken off and no plugin is asked, so a compressed HAR gives `None`.
pub fn kind_of_unwrapped(world: &dyn World, file: File) -> Result<Option<Kind>> {
    let head = world.read(file.handle, 0, PREFIX_BYTES)?;
    if let Some(format) = format_of_prefix(&head) {
        return Ok(Some(Kind::Capture(format)));
    }
    let mut stream = Stream::with_window(world, file, JSON_WINDOW_BYTES);
    kind_of_json(&mut stream, &|| Foreign::of_file(world, file).is_some())
}

/// The format whose files start like `head`.
fn format_of_prefix(head: &[u8]) -> Option<Format> {
    for &format in Format::ALL {
        if let Signature::Prefix { matches, .. } = format.definition().signature()
            && matches(head)
        {
            return Some(format);
        }
    }
    None
}

/// The format of an archive with members of these names, if the archive itself is a capture.
pub(super) fn format_of_archive(names: &[String]) -> Option<Format> {
    for &format in Format::ALL {
        if let Signature::Archive(is_marker) = format.definition().signature()
            && names.iter().any(|name| is_marker(name))
        {
            return Some(format);
        }
    }
    None
}

/// Whether an empty file is a valid capture of this format.
pub(super) fn may_be_empty(format: Format) -> bool {
    match format.definition().signature() {
        Signature::Prefix { may_be_empty, .. } => may_be_empty,
        Signature::Json { .. } | Signature::Archive(_) => false,
    }
}

/// Reads the members of the top-level object until the name of one shows what the document is.
fn kind_of_json(stream: &mut Stream<'_>, is_foreign: &dyn Fn() -> bool) -> Result<Option<Kind>> {
    match enter_top_level_object(stream) {
        Ok(true) => {}
        Ok(false) => return Ok(None),
        // The file does not even start as UTF-8. It is not malformed JSON, but something else.
        Err(error) if error.code == Code::InvalidRequest => return Ok(None),
        Err(error) => return Err(error),
    }

    let mut is_first_member = true;
    let mut has_member = !stream.eat('}')?;
    while has_member {
        let name = stream.name(|name| name.value.text().unwrap_or_default().into_owned())?;
        if EVIDENCE_MEMBERS.contains(&name.as_str()) {
            return Ok(Some(Kind::Evidence));
        }
        // Decided before the value is skipped, since the value may be nearly all of the file.
        if let Some(format) = format_of_member(&name, stream)? {
            return Ok(Some(Kind::Capture(format)));
        }
        // Skipping takes memory, and one member of a performance trace can be a gigabyte.
        if core::mem::take(&mut is_first_member) && is_foreign() {
            return Ok(None);
        }
        skip_member_value(&name, stream)?;
        has_member = stream.separator('}')?;
    }
    Ok(None)
}

/// Steps over the opening `{`, and says whether there was one. A byte order mark and the separator
/// of a JSON sequence may come before it.
fn enter_top_level_object(stream: &mut Stream<'_>) -> Result<bool> {
    stream.eat_byte_order_mark()?;
    stream.eat(RECORD_SEPARATOR)?;
    stream.eat('{')
}

/// Steps over the value of the member `name`. An error in the value points into that member.
fn skip_member_value(name: &str, stream: &mut Stream<'_>) -> Result<()> {
    let parent = stream.pointer.enter(name);
    stream.value(limits::EVIDENCE_NESTING, |_| Ok(()))?;
    stream.pointer.leave(parent);
    Ok(())
}

/// The format that has a top-level member of that name. `stream` stands at the member's value.
fn format_of_member(name: &str, stream: &mut Stream<'_>) -> Result<Option<Format>> {
    for &format in Format::ALL {
        let Signature::Json { members, arrays } = format.definition().signature() else {
            continue;
        };
        if members.contains(&name) {
            return Ok(Some(format));
        }
        if arrays.contains(&name) && stream.peek()? == Some('[') {
            return Ok(Some(format));
        }
    }
    Ok(None)
}
