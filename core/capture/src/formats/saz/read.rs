//! One pass over the file, and the reader that it leaves.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};

use super::{message, xml};
use crate::formats::detect;
use crate::scanning::losses::{DROPPED, Losses, TRY_LENIENT};
use crate::scanning::wrappers::Members;
use crate::scanning::{Decoder, Input, Location, Raw, Reader, Scan, Validation, Visit};

/// Reads one member, or says at which byte it is malformed, and how.
type Parse = for<'a> fn(&'a [u8], &'a Arena) -> Result<Value<'a>, (usize, &'static str)>;

/// The members that a session can have: how their names end, what they are in a record, and their reader.
const PARTS: [(&str, &str, Parse); 5] = [
    ("_c.txt", "request", message::request),
    ("_s.txt", "response", message::response),
    ("_m.xml", "metadata", xml::parse),
    ("_w.txt", "websocket", |bytes, _| Ok(Value::Bytes(bytes))),
    ("_g.txt", "grpc", |bytes, _| Ok(Value::Bytes(bytes))),
];

const LIMITATIONS: &[&str] = &[
    "Bodies are the bytes that Fiddler stored, with their chunking and compression.",
    "Ordinals follow the archive's directory, not session numbers or time.",
];

/// Whether a member of that name marks an archive as a SAZ.
pub(super) fn belongs(name: &str) -> bool {
    part_of(name).is_some() || name == "_index.htm"
}

/// The stem and the index in [`PARTS`] of a member in a `raw` folder.
fn part_of(name: &str) -> Option<(&str, usize)> {
    let mut steps = name.rsplit(['/', '\\']);
    let (file, folder) = (steps.next()?, steps.next()?);
    let (stem, ending) = file.split_at_checked(file.len().checked_sub("_c.txt".len())?)?;
    let part = PARTS
        .iter()
        .position(|(known, ..)| known.eq_ignore_ascii_case(ending))?;
    // macOS adds a `._` twin of each file when it packs a folder.
    (folder.eq_ignore_ascii_case("raw") && !stem.is_empty() && !stem.starts_with("._"))
        .then_some((stem, part))
}

/// The members of one session, in the directory's order, each with its index in [`PARTS`].
type Session = Vec<(usize, usize)>;

pub(super) fn scan<'w>(input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
    let Input {
        is_damaged,
        validation,
        losses,
        ..
    } = input;
    let members = input.archive.ok_or_else(|| detect::unknown(b"PK"))?;
    let (sessions, others) = pair(members.names());
    let container = serde_json::json!({"other_members": others}).to_string();
    let mut reader = Sessions {
        members,
        is_cut: is_damaged,
        sessions: Vec::new(),
        arena: Arena::new(),
    };
    for session in sessions {
        match reader.load(&session) {
            Ok(contents) => {
                let ordinal = reader.sessions.len() as u64;
                visit(reader.record(ordinal, &session, &contents, losses)?)?;
                reader.sessions.push(session);
            }
            Err(error) => losses.note("member:unreadable", error, DROPPED)?,
        }
    }
    let total = reader.sessions.len() as u64;
    Ok(Scan {
        container,
        ..Scan::new(
            Decoder::new("afterwire-saz", &["saz@1"], validation),
            LIMITATIONS,
            total,
            reader,
        )
    })
}

/// The sessions in the order of their first members, and the names of all other files.
fn pair(names: &[String]) -> (Vec<Session>, Vec<&str>) {
    let (mut sessions, mut by_stem, mut others) =
        (Vec::<Session>::new(), BTreeMap::new(), Vec::new());
    for (index, name) in names.iter().enumerate() {
        match part_of(name) {
            Some((stem, part)) => {
                let session = *by_stem.entry(stem).or_insert(sessions.len());
                sessions.resize_with(sessions.len().max(session + 1), Vec::new);
                sessions[session].push((index, part));
            }
            None if name.ends_with(['/', '\\']) => {}
            None => others.push(name.as_str()),
        }
    }
    (sessions, others)
}

struct Sessions<'w> {
    members: Box<dyn Members + 'w>,
    is_cut: bool,
    sessions: Vec<Session>,
    arena: Arena,
}

type Contents = [Option<Vec<u8>>; PARTS.len()];

impl Sessions<'_> {
    fn load(&mut self, session: &Session) -> Result<Contents> {
        self.arena.reset();
        let mut contents = Contents::default();
        for &(index, part) in session {
            if contents[part].replace(self.members.read(index)?).is_some() {
                return Err(Error::argument(
                    &self.members.names()[index],
                    "is a duplicate member of its session",
                    TRY_LENIENT,
                ));
            }
        }
        Ok(contents)
    }

    fn record<'a>(
        &'a self,
        ordinal: u64,
        session: &Session,
        contents: &'a Contents,
        losses: &mut Losses,
    ) -> Result<Raw<'a>> {
        let (arena, names) = (&self.arena, self.members.names());
        let (mut parts, mut limitations) = (
            PARTS.map(|(_, name, _)| Member::new(name, Value::Null)),
            Vec::new(),
        );
        for &(index, part) in session {
            let ((_, what, parse), bytes) =
                (PARTS[part], contents[part].as_deref().unwrap_or_default());
            match parse(bytes, arena) {
                Ok(value) => parts[part].value = value,
                // Fiddler writes an empty member for a message that never came.
                Err(_) if bytes.is_empty() => limitations
                    .push(format!("The {what} member is empty, so there is no {what}.").into()),
                // Its bytes are not kept either: there is no telling where the credentials in them are.
                Err((offset, reason)) => {
                    let error = Error::malformed(&names[index], offset as u64, reason, TRY_LENIENT);
                    limitations.push(format!("The {what} is left out: {error}.").into());
                    losses.note("member:malformed", error, "A part of a record was left out")?;
                }
            }
        }
        if self.is_cut && contents[..2].contains(&None) {
            limitations.push(
                "The archive is cut short, so a message that is missing here may have been lost."
                    .into(),
            );
        }
        let members: Vec<_> = session
            .iter()
            .map(|&(index, _)| names[index].clone())
            .collect();
        let id = Member::new(
            "id",
            part_of(&members[0]).map(|(stem, _)| Value::string(arena, stem)),
        );
        let value = Value::object(arena, [id].into_iter().chain(parts));
        Ok(Raw {
            limitations,
            ..Raw::new(ordinal, Location::ArchiveMembers { members }, value, arena)
        })
    }
}

impl Reader for Sessions<'_> {
    fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        let session = self.sessions[ordinal as usize].clone();
        let contents = self.load(&session)?;
        // The scan has judged and counted what is wrong with it.
        visit(self.record(
            ordinal,
            &session,
            &contents,
            &mut Losses::new(Validation::Lenient),
        )?)
    }
}
