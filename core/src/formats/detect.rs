//! Tells what a file is from its structure. Its name plays no part.

use super::Format;
use crate::json::Stream;
use crate::limits;
use crate::prelude::*;
use crate::world::{File, World};

/// What a file can be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Capture(Format),
    Evidence,
}

/// Top-level members that only one kind of JSON document has.
const TELLING_MEMBERS: &[(&str, Kind)] = &[
    ("log", Kind::Capture(Format::Har)),
    ("analysis_profile", Kind::Evidence),
    ("evidence_id", Kind::Evidence),
    ("normalized_result", Kind::Evidence),
];

/// What `file` is. If the caller `named` a format, the file must be of it.
pub(crate) fn detect(world: &dyn World, file: File, named: Option<Format>) -> Result<Kind> {
    match (json_kind(world, file)?, named) {
        (Some(kind), None) => Ok(kind),
        (Some(kind), Some(named)) if kind == Kind::Capture(named) => Ok(kind),
        (Some(kind), Some(named)) => {
            let likely = if let Kind::Capture(format) = kind { format.name() } else { "Evidence" };
            let reason = format!("is {}, but the file looks like {likely}", named.name());
            Err(Error::argument("format", reason, "Leave the format out; it is detected from the file."))
        }
        (None, _) => {
            let reason = if file.bytes == 0 { "the file is empty" } else { "the file is no known capture" };
            let remedy = "Give a HAR file, which is a JSON object with a `log` member, or an Evidence file.";
            Err(Error::new(Code::InvalidRequest, reason, remedy).issue("capture_path", reason))
        }
    }
}

fn json_kind(world: &dyn World, file: File) -> Result<Option<Kind>> {
    let mut stream = Stream::with_window(world, file, 4096);
    let starts_as_object = stream.eat_byte_order_mark().and_then(|_| stream.eat('{'));
    let mut more = match starts_as_object {
        Ok(true) => !stream.eat('}')?,
        Err(error) if error.code != Code::InvalidRequest => return Err(error),
        _ => false,
    };
    while more {
        let name = stream.name(|name| name.value.text().unwrap_or_default().into_owned())?;
        if let Some(&(_, kind)) = TELLING_MEMBERS.iter().find(|(telling, _)| *telling == name) {
            return Ok(Some(kind));
        }
        let parent = stream.pointer.enter(&name);
        stream.value(limits::EVIDENCE_NESTING, |_| Ok(()))?;
        stream.pointer.leave(parent);
        more = stream.separator('}')?;
    }
    Ok(None)
}
