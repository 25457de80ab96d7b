//! Tells what a file is from its structure. Its name plays no part.

use afterwire_base::json::Stream;
use afterwire_base::limits;
use afterwire_base::plugins::Identity;
use afterwire_base::prelude::*;
use afterwire_base::world::{File, World};

use super::wrappers::{self, Members};
use super::{Format, flows, imported};

/// What a file can be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Recorded traffic.
    Capture(Format),
    /// What an inspection wrote.
    Evidence,
}

/// A file with its compression, archive or text encoding taken off.
pub struct Content<'w> {
    /// What it is.
    pub kind: Kind,
    /// The bytes for its reader.
    pub file: File,
    /// How large all of it is when inflated.
    pub bytes: u64,
    pub(super) members: Option<Box<dyn Members + 'w>>,
    /// What locations now refer to, if not to the file as stored.
    pub(super) limitations: Vec<String>,
    /// Set if the wrapper is damaged, so that only a part came out.
    pub(super) damage: Option<Error>,
    /// The plugin that made `file` of what was there.
    pub(super) importer: Option<Identity>,
}

impl Content<'_> {
    /// The file, if it is a HAR that is whole and has no bodies beside it.
    pub fn bare_har(&self) -> Option<File> {
        (self.kind == Kind::Capture(Format::Har) && self.members.is_none() && self.damage.is_none())
            .then_some(self.file)
    }
}

/// Top-level members that only one kind of JSON document has.
const TELLING_MEMBERS: &[(&str, Kind)] = &[
    ("log", Kind::Capture(Format::Har)),
    ("qlog_version", Kind::Capture(Format::Qlog)),
    ("qlog_format", Kind::Capture(Format::Qlog)),
    ("file_schema", Kind::Capture(Format::Qlog)),
    ("analysis_profile", Kind::Evidence),
    ("evidence_id", Kind::Evidence),
    ("normalized_result", Kind::Evidence),
];

/// Finds out what `file` is. If the caller `named` a format, it must be that one.
///
/// `check_size` is asked about each size that the content reaches, and may refuse it.
pub fn identify<'w>(
    world: &'w dyn World,
    file: File,
    named: Option<Format>,
    check_size: &dyn Fn(u64) -> Result<()>,
) -> Result<Content<'w>> {
    let wrappers::Unwrapped {
        file,
        bytes,
        members,
        is_saz,
        mut limitations,
        damage,
    } = wrappers::unwrap(world, file, check_size)?;
    let found = match named {
        _ if is_saz => Ok(Some(Kind::Capture(Format::Saz))),
        // mitmproxy leaves an empty file when it saw no traffic.
        Some(Format::Mitmproxy) if file.bytes == 0 => Ok(Some(Kind::Capture(Format::Mitmproxy))),
        _ => kind(world, file).map_err(|error| damage.clone().unwrap_or(error).before_any_record()),
    };
    if !matches!(found, Ok(Some(_)))
        && named.is_none()
        && let Some((file, importer)) = imported::import(world, file, check_size)?
    {
        limitations.push(format!(
            "The plugin `{}` read the file. Locations are in the HAR that was made of its exchanges.",
            importer.name
        ));
        return Ok(Content {
            kind: Kind::Capture(Format::Har),
            file,
            bytes: file.bytes,
            members: None,
            limitations,
            damage,
            importer: Some(importer),
        });
    }
    let kind = match (found?, named) {
        (Some(kind), Some(named)) if kind != Kind::Capture(named) => {
            let likely = if let Kind::Capture(format) = kind {
                format.name()
            } else {
                "Evidence"
            };
            let reason = format!("is {}, but the file looks like {likely}", named.name());
            return Err(Error::argument(
                "format",
                reason,
                "Leave the format out; it is detected from the file.",
            ));
        }
        (Some(kind), _) => kind,
        (None, _) => {
            return Err(damage.map(Error::before_any_record).unwrap_or_else(|| {
                wrappers::unknown(&world.read(file.handle, 0, 16).unwrap_or_default())
            }));
        }
    };
    Ok(Content {
        kind,
        file,
        bytes,
        members,
        limitations,
        damage,
        importer: None,
    })
}

/// What a file is that has no wrapper.
pub fn kind(world: &dyn World, file: File) -> Result<Option<Kind>> {
    if flows::starts_like_flows(&world.read(file.handle, 0, 32)?) {
        return Ok(Some(Kind::Capture(Format::Mitmproxy)));
    }
    let mut stream = Stream::with_window(world, file, 4096);
    let starts_as_object = stream
        .eat_byte_order_mark()
        .and_then(|_| stream.eat('\u{1e}'))
        .and_then(|_| stream.eat('{'));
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
        // Not skipped, since it may be nearly all of the file.
        if name == "traces" && stream.peek()? == Some('[') {
            return Ok(Some(Kind::Capture(Format::Qlog)));
        }
        let parent = stream.pointer.enter(&name);
        stream.value(limits::EVIDENCE_NESTING, |_| Ok(()))?;
        stream.pointer.leave(parent);
        more = stream.separator('}')?;
    }
    Ok(None)
}
