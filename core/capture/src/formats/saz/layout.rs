//! Groups the members of a SAZ into sessions, by their names.
//!
//! `raw/07_c.txt`, `raw/07_s.txt` and `raw/07_m.xml` are the request, the response and the metadata
//! of the session with the stem `07`. No member's content is read here.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};

use super::malformed::Malformed;
use super::{message, xml};

/// One of the things that a session can have, each in a member of the archive.
pub(super) struct Part {
    /// How the name of the archive's member ends.
    suffix: &'static str,
    /// What the part is called in a record.
    pub name: &'static str,
    pub parse: for<'a> fn(&'a [u8], &'a Arena) -> Result<Value<'a>, Malformed>,
}

/// Every part, in the order that a record has them.
pub(super) const PARTS: [Part; 5] = [
    Part {
        suffix: "_c.txt",
        name: "request",
        parse: message::parse_request,
    },
    Part {
        suffix: "_s.txt",
        name: "response",
        parse: message::parse_response,
    },
    Part {
        suffix: "_m.xml",
        name: "metadata",
        parse: xml::parse,
    },
    Part {
        suffix: "_w.txt",
        name: "websocket",
        parse: keep_as_bytes,
    },
    Part {
        suffix: "_g.txt",
        name: "grpc",
        parse: keep_as_bytes,
    },
];

/// The length of every suffix in [`PARTS`].
const SUFFIX_BYTES: usize = "_c.txt".len();

fn keep_as_bytes<'a>(bytes: &'a [u8], _arena: &'a Arena) -> Result<Value<'a>, Malformed> {
    Ok(Value::Bytes(bytes))
}

/// Whether an archive with a member of that name is a SAZ. One without any session still has
/// Fiddler's index page.
pub(super) fn marks_saz(member_name: &str) -> bool {
    PartName::parse(member_name).is_some() || member_name == "_index.htm"
}

/// What the name of a session's member says.
pub(super) struct PartName<'a> {
    /// What all members of the session share, as `07` in `raw/07_c.txt`.
    pub stem: &'a str,
    /// The index in [`PARTS`].
    part_index: usize,
}

impl<'a> PartName<'a> {
    /// Reads a name that ends with `raw/`, a stem and a known suffix. Either kind of slash and any
    /// letter case will do.
    pub fn parse(member_name: &'a str) -> Option<Self> {
        let mut segments_from_end = member_name.rsplit(['/', '\\']);
        let file_name = segments_from_end.next()?;
        let folder = segments_from_end.next()?;

        let stem_bytes = file_name.len().checked_sub(SUFFIX_BYTES)?;
        let (stem, suffix) = file_name.split_at_checked(stem_bytes)?;
        let part_index = PARTS
            .iter()
            .position(|part| part.suffix.eq_ignore_ascii_case(suffix))?;

        // When macOS packs a folder, it adds `._07_c.txt` with the metadata of `07_c.txt`.
        let is_macos_metadata = stem.starts_with("._");
        if !folder.eq_ignore_ascii_case("raw") || stem.is_empty() || is_macos_metadata {
            return None;
        }
        Some(Self { stem, part_index })
    }
}

/// A member of the archive that belongs to a session.
#[derive(Clone, Copy)]
pub(super) struct SessionMember {
    /// The index among the archive's members.
    pub archive_index: usize,
    /// The index in [`PARTS`].
    pub part_index: usize,
}

/// The members of one session, in the order of the archive's directory. It is never empty.
pub(super) type Session = Vec<SessionMember>;

/// An archive's members, sorted by what they are.
pub(super) struct Layout<'a> {
    /// In the order of their first members.
    pub sessions: Vec<Session>,
    /// The names of the files that belong to no session.
    pub other_names: Vec<&'a str>,
}

impl<'a> Layout<'a> {
    pub fn from_names(member_names: &'a [String]) -> Self {
        let mut sessions: Vec<Session> = Vec::new();
        let mut session_index_by_stem = BTreeMap::new();
        let mut other_names = Vec::new();
        for (archive_index, name) in member_names.iter().enumerate() {
            let Some(PartName { stem, part_index }) = PartName::parse(name) else {
                let is_folder = name.ends_with(['/', '\\']);
                if !is_folder {
                    other_names.push(name.as_str());
                }
                continue;
            };
            let session_index = *session_index_by_stem.entry(stem).or_insert_with(|| {
                sessions.push(Session::new());
                sessions.len() - 1
            });
            sessions[session_index].push(SessionMember {
                archive_index,
                part_index,
            });
        }
        Self {
            sessions,
            other_names,
        }
    }
}
