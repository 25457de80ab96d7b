//! Tells what a file is from its structure, and hands it to its format.

use afterwire_base::json::Stream;
use afterwire_base::limits;
use afterwire_base::plugins::Identity;
use afterwire_base::prelude::*;
use afterwire_base::world::{File, World};

use super::definition::Signature;
use super::{Format, imported};
use crate::scanning::losses::Losses;
use crate::scanning::wrappers::{self, Checks, Members};
use crate::scanning::{Input, Scan, Validation, Visit};

/// The top-level members that only Evidence has.
const EVIDENCE_MEMBERS: &[&str] = &["analysis_profile", "evidence_id", "normalized_result"];

/// What starts each record of a JSON text sequence (RFC 7464).
const RECORD_SEPARATOR: char = '\u{1e}';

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
    archive: Option<Box<dyn Members + 'w>>,
    /// What locations now refer to, if not to the file as stored.
    limitations: Vec<String>,
    /// Set if the wrapper is damaged, so that only a part came out.
    damage: Option<Error>,
    /// The plugin that made `file` of what was there.
    importer: Option<Identity>,
}

impl<'w> Content<'w> {
    /// The file, if it is a HAR that is whole and has no bodies beside it.
    pub fn bare_har(&self) -> Option<File> {
        let is_bare = self.archive.is_none() && self.damage.is_none();
        (is_bare && self.kind == Kind::Capture(Format::Har)).then_some(self.file)
    }

    /// Validates every record as one of `format`, and gives each to `visit`, in order.
    ///
    /// A refusal may come after records were visited, because a file can name its producer last.
    pub(crate) fn scan(
        self,
        world: &'w dyn World,
        format: Format,
        validation: Validation,
        visit: Visit<'_>,
    ) -> Result<Scan<'w>> {
        // What an importer's format does not know is missing from the HAR that was made of it.
        let validation = match self.importer {
            Some(_) => Validation::Lenient,
            None => validation,
        };
        let mut losses = Losses::new(validation);
        let is_damaged = self.damage.is_some();
        if let Some(damage) = self.damage {
            losses.note(
                "file:damaged",
                damage,
                "Only a part of the file could be unpacked",
            )?;
        }
        let input = Input {
            world,
            file: self.file,
            archive: self.archive,
            is_damaged,
            validation,
            losses: &mut losses,
        };
        let mut scan = format.definition().scan(input, visit)?;

        let (deviations, warnings) = losses.finish();
        scan.deviations.extend(deviations);
        scan.warnings = warnings;
        scan.limitations.extend(self.limitations);
        scan.decoder.importer = self.importer;
        Ok(scan)
    }
}

/// Finds out what `file` is. If the caller `named` a format, it must be that one.
///
/// `check_size` is asked about each size that the content reaches, and may refuse it.
pub fn identify<'w>(
    world: &'w dyn World,
    file: File,
    named: Option<Format>,
    check_size: &dyn Fn(u64) -> Result<()>,
) -> Result<Content<'w>> {
    let checks = Checks {
        size: check_size,
        is_archive_of_records: |names| format_of_archive(names).is_some(),
        unknown,
    };
    let unwrapped = wrappers::unwrap(world, file, &checks)?;
    let damage = unwrapped.damage;
    let mut limitations = unwrapped.limitations;

    let detected = match (&unwrapped.members, named) {
        (Some(archive), _) if unwrapped.is_archive_of_records => {
            Ok(format_of_archive(archive.names()).map(Kind::Capture))
        }
        (_, Some(named)) if unwrapped.file.bytes == 0 && may_be_empty(named) => {
            Ok(Some(Kind::Capture(named)))
        }
        // A damaged wrapper explains whatever is wrong inside it.
        _ => kind(world, unwrapped.file)
            .map_err(|error| damage.clone().unwrap_or(error).before_any_record()),
    };

    let is_known = matches!(detected, Ok(Some(_)));
    if !is_known
        && named.is_none()
        && let Some((har, importer)) = imported::import(world, unwrapped.file, check_size)?
    {
        limitations.push(format!(
            "The plugin `{}` read the file. Locations are in the HAR that was made of its exchanges.",
            importer.name
        ));
        return Ok(Content {
            kind: Kind::Capture(Format::Har),
            file: har,
            bytes: har.bytes,
            archive: None,
            limitations,
            damage,
            importer: Some(importer),
        });
    }

    let Some(kind) = detected? else {
        return Err(match damage {
            Some(damage) => damage.before_any_record(),
            None => unknown(&world.read(unwrapped.file.handle, 0, 16).unwrap_or_default()),
        });
    };
    if let Some(named) = named
        && kind != Kind::Capture(named)
    {
        return Err(misnamed(named, kind));
    }
    Ok(Content {
        kind,
        file: unwrapped.file,
        bytes: unwrapped.bytes,
        archive: unwrapped.members,
        limitations,
        damage,
        importer: None,
    })
}

/// What a file is that has no wrapper.
pub fn kind(world: &dyn World, file: File) -> Result<Option<Kind>> {
    let head = world.read(file.handle, 0, 32)?;
    let by_prefix = find_format(
        |signature| matches!(signature, Signature::Prefix { matches, .. } if matches(&head)),
    );
    match by_prefix {
        Some(format) => Ok(Some(Kind::Capture(format))),
        None => kind_of_json(&mut Stream::with_window(world, file, 4096)),
    }
}

/// Reads the members of the top-level object until one tells what the document is.
fn kind_of_json(stream: &mut Stream<'_>) -> Result<Option<Kind>> {
    let mut has_member = match opens_object(stream) {
        Ok(true) => !stream.eat('}')?,
        Err(error) if error.code != Code::InvalidRequest => return Err(error),
        Ok(false) | Err(_) => false,
    };
    while has_member {
        let name = stream.name(|name| name.value.text().unwrap_or_default().into_owned())?;
        if EVIDENCE_MEMBERS.contains(&name.as_str()) {
            return Ok(Some(Kind::Evidence));
        }
        // Before the value is skipped, since it may be nearly all of the file.
        if let Some(format) = format_of_member(&name, stream)? {
            return Ok(Some(Kind::Capture(format)));
        }
        let parent = stream.pointer.enter(&name);
        stream.value(limits::EVIDENCE_NESTING, |_| Ok(()))?;
        stream.pointer.leave(parent);
        has_member = stream.separator('}')?;
    }
    Ok(None)
}

fn opens_object(stream: &mut Stream<'_>) -> Result<bool> {
    stream.eat_byte_order_mark()?;
    stream.eat(RECORD_SEPARATOR)?;
    stream.eat('{')
}

/// The format that a top-level member gives away. `stream` stands at that member's value.
fn format_of_member(name: &str, stream: &mut Stream<'_>) -> Result<Option<Format>> {
    for &format in Format::ALL {
        let Signature::Json { members, arrays } = format.definition().signature() else {
            continue;
        };
        if members.contains(&name) || (arrays.contains(&name) && stream.peek()? == Some('[')) {
            return Ok(Some(format));
        }
    }
    Ok(None)
}

fn format_of_archive(names: &[String]) -> Option<Format> {
    find_format(|signature| match signature {
        Signature::Archive(belongs) => names.iter().any(|name| belongs(name)),
        Signature::Prefix { .. } | Signature::Json { .. } => false,
    })
}

fn may_be_empty(format: Format) -> bool {
    matches!(
        format.definition().signature(),
        Signature::Prefix {
            may_be_empty: true,
            ..
        }
    )
}

fn find_format(fits: impl Fn(Signature) -> bool) -> Option<Format> {
    Format::ALL
        .iter()
        .copied()
        .find(|format| fits(format.definition().signature()))
}

fn misnamed(named: Format, detected: Kind) -> Error {
    let detected = match detected {
        Kind::Capture(format) => format.name(),
        Kind::Evidence => "Evidence",
    };
    let reason = format!("is {}, but the file looks like {detected}", named.name());
    Error::argument(
        "format",
        reason,
        "Leave the format out; it is detected from the file.",
    )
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
    let nouns: Vec<_> = Format::ALL
        .iter()
        .map(|format| format.definition().noun())
        .collect();
    let remedy = format!(
        "Give {} or an Evidence file. A plugin may read others.",
        nouns.join(", ")
    );
    Error::new(Code::InvalidRequest, reason, remedy).issue("capture_path", reason)
}
