//! Reads a SAZ session by session, and leaves a reader that can get any session again.
//!
//! A session's members go in, and a record `{id, request, response, metadata, websocket, grpc}`
//! comes out, with null for each part that is missing. The bytes of a malformed part are never
//! kept, since there is no telling where the credentials in them are.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};

use super::layout::{Layout, PARTS, PartName, Session};
use super::malformed::Malformed;
use crate::exchange::{Gap, Side};
use crate::formats::detect;
use crate::scanning::losses::{Losses, RECORD_DROPPED, TRY_LENIENT};
use crate::scanning::wrappers::{Inflated, Members};
use crate::scanning::{Decoder, Input, Location, RawRecord, RecordReader, Scan, Validation, Visit};

const LIMITATIONS: &[&str] = &[
    "Bodies are the bytes that Fiddler stored, with their chunking and compression.",
    "Ordinals follow the archive's directory, not session numbers or time.",
];

const MESSAGE_MAY_BE_LOST: &str =
    "The archive is cut short, so a message that is missing here may have been lost.";

/// Gives each session to `visit`. A session with an unreadable member is dropped, if the
/// validation tolerates that.
pub(super) fn scan<'w>(input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
    let Some(archive) = input.archive else {
        return Err(detect::not_a_capture(b"PK"));
    };
    let Layout {
        sessions,
        other_names,
    } = Layout::from_names(archive.names());
    let container = serde_json::json!({"other_members": other_names}).to_string();

    let losses = input.losses;
    let mut reader = SessionReader {
        archive,
        is_cut_short: input.is_damaged,
        readable_sessions: Vec::new(),
        arena: Arena::new(),
    };
    for session in sessions {
        match reader.inflate(&session) {
            Ok(contents) => {
                let ordinal = reader.readable_sessions.len() as u64;
                visit(reader.parse_record(ordinal, &session, &contents, losses)?)?;
                reader.readable_sessions.push(session);
            }
            Err(error) => losses.tolerate("member:unreadable", error, RECORD_DROPPED)?,
        }
    }

    let decoder = Decoder::new("afterwire-saz", &["saz@1"], input.validation);
    let total = reader.readable_sessions.len() as u64;
    Ok(Scan {
        container,
        warnings: reader.archive.warnings(),
        ..Scan::new(decoder, LIMITATIONS, total, reader)
    })
}

/// Makes records of the sessions in an archive.
struct SessionReader<'w> {
    archive: Box<dyn Members + 'w>,
    /// Whether the archive is damaged, so that members may be missing.
    is_cut_short: bool,
    /// By ordinal.
    readable_sessions: Vec<Session>,
    /// Holds the current record.
    arena: Arena,
}

/// For each of [`PARTS`], its content if the session has it.
type Contents = [Option<Inflated>; PARTS.len()];

impl SessionReader<'_> {
    /// Frees the last record, and inflates the members of `session`. Fails if one is corrupt, or if
    /// two are the same part, as `raw/1_c.txt` and `RAW/1_C.TXT` are.
    fn inflate(&mut self, session: &Session) -> Result<Contents> {
        self.arena.reset();
        let mut contents = Contents::default();
        for member in session {
            let content = self.archive.read(member.archive_index)?;
            if contents[member.part_index].is_some() {
                let name = &self.archive.names()[member.archive_index];
                let reason = "is a duplicate member of its session";
                return Err(Error::argument(name, reason, TRY_LENIENT));
            }
            contents[member.part_index] = Some(content);
        }
        Ok(contents)
    }

    /// Parses the `contents` of `session` into a record. A part that does not parse stays null, and
    /// a limitation of the record says why.
    fn parse_record<'a>(
        &'a self,
        ordinal: u64,
        session: &Session,
        contents: &'a Contents,
        losses: &mut Losses,
    ) -> Result<RawRecord<'a>> {
        let arena = &self.arena;
        let mut parts = PARTS.map(|part| Member::new(part.name, Value::Null));
        let mut limitations = Vec::new();
        let mut member_names = Vec::with_capacity(session.len());

        for member in session {
            let member_name = &self.archive.names()[member.archive_index];
            member_names.push(member_name.clone());

            let part = &PARTS[member.part_index];
            let Some(content) = &contents[member.part_index] else {
                continue;
            };
            let bytes = &*content.bytes;
            let side = [Side::Request, Side::Response]
                .into_iter()
                .find(|side| side.name() == part.name);
            if content.is_held_back {
                limitations.push(held_back_part(part.name, side).into());
                // Only a message has a head that is of use without the rest.
                if side.is_none() {
                    continue;
                }
            }
            match (part.parse)(bytes, arena) {
                Ok(message) if content.is_held_back => {
                    let head = message.replace(arena, &["body"], Value::Null);
                    parts[member.part_index].value = head.unwrap_or_default();
                }
                Ok(value) => parts[member.part_index].value = value,
                // Fiddler writes an empty member for a message that never came. That is no fault.
                Err(_) if bytes.is_empty() => limitations.push(empty_part(part.name).into()),
                Err(Malformed { offset, reason }) => {
                    let error = Error::malformed(member_name, offset as u64, reason, TRY_LENIENT);
                    limitations.push(format!("The {} is left out: {error}.", part.name).into());
                    let consequence = "A part of a record was left out";
                    losses.tolerate("member:malformed", error, consequence)?;
                }
            }
        }

        let [request, response, ..] = contents;
        if self.is_cut_short && (request.is_none() || response.is_none()) {
            limitations.push(MESSAGE_MAY_BE_LOST.into());
        }

        let stem = PartName::parse(&member_names[0]).map(|name| Value::string(arena, name.stem));
        let id = Member::new("id", stem);
        let value = Value::object(arena, [id].into_iter().chain(parts));
        let location = Location::ArchiveMembers {
            members: member_names,
        };
        Ok(RawRecord {
            limitations,
            ..RawRecord::new(ordinal, location, value, arena)
        })
    }
}

/// The limitation of a record whose member for that part is empty.
fn empty_part(part_name: &str) -> String {
    format!("The {part_name} member is empty, so there is no {part_name}.")
}

/// The limitation of a record whose member for that part is too large. `side` is set for a message.
fn held_back_part(part_name: &str, side: Option<Side>) -> String {
    match side {
        Some(side) => Gap::HeldBack.limitation(side),
        None => format!("The {part_name} is left out: {}.", Gap::HeldBack.reason()),
    }
}

impl RecordReader for SessionReader<'_> {
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        let session = self.readable_sessions[ordinal as usize].clone();
        let contents = self.inflate(&session)?;
        // The scan has already reported whatever is wrong with this session.
        let mut ignored_losses = Losses::new(Validation::Lenient);
        let record = self.parse_record(ordinal, &session, &contents, &mut ignored_losses)?;
        visit(record)
    }
}
