//! Takes a HAR out of a JavaScript call, as in `onInputData({"log": …});`. HAR Viewer's `.harp`
//! files are like that, so that a page can load them from another origin.
//!
//! Invariant: every byte of the HAR keeps its offset, since spaces take the place of the call.

use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, File, Push, Sink, World};

use super::Unwrapped;

/// How far from each end of the file the call is looked for.
const EDGE_BYTES: u32 = 256;

const COPY_BYTES: u32 = 256 * 1024;

/// Replaces the content with the HAR in it, if it is such a call.
pub(super) fn unwrap(world: &dyn World, content: &mut Unwrapped<'_>) -> Result<()> {
    let file = content.file;
    let Some(har_start) = call_length(&world.read(file.handle, 0, EDGE_BYTES)?) else {
        return Ok(());
    };
    let har_end = find_har_end(world, file)?;

    let mut har = Sink::new(world, Destination::Spool)?;
    har.push_bytes(&vec![b' '; har_start]);
    for offset in (har_start as u64..har_end).step_by(COPY_BYTES as usize) {
        let length = (har_end - offset).min(COPY_BYTES.into());
        har.push_bytes(&world.read(file.handle, offset, length as u32)?);
        har.check()?;
    }
    content.file = har.finish()?;

    let reason = "the HAR is wrapped in a JSONP call, such as `onInputData(…)`, that starts";
    let remedy = "Use lenient validation (--lenient), or remove the call around the JSON.";
    content.jsonp_call = Some(Error::malformed("", 0, reason, remedy));
    Ok(())
}

/// The length of `name(`, if `head` starts with that and goes on as a HAR does.
fn call_length(head: &[u8]) -> Option<usize> {
    let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
    // Servers put an empty comment first, against content sniffing.
    let text = text.strip_prefix(b"/**/").unwrap_or(text);
    let (name, from_parenthesis) = text.split_at(memchr::memchr(b'(', text)?);
    let name = name.trim_ascii();
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
    if name.is_empty() || !name.iter().all(is_in_name) {
        return None;
    }

    let argument = &from_parenthesis[1..];
    let members = argument.trim_ascii_start().strip_prefix(b"{")?;
    let is_har = members.trim_ascii_start().starts_with(b"\"log\"");
    is_har.then_some(head.len() - argument.len())
}

/// The offset of the `)` that ends the call. In a file that is cut short, that of its end.
fn find_har_end(world: &dyn World, file: File) -> Result<u64> {
    let tail_start = file.bytes.saturating_sub(EDGE_BYTES.into());
    let tail = world.read(file.handle, tail_start, EDGE_BYTES)?;
    let statement = tail.trim_ascii_end();
    let call = statement.strip_suffix(b";").unwrap_or(statement);
    Ok(match call.trim_ascii_end().strip_suffix(b")") {
        Some(before_parenthesis) => tail_start + before_parenthesis.len() as u64,
        None => file.bytes,
    })
}
