//! Checks any Evidence against its id.
//!
//! A file goes in. All of it but its records comes out, with the place of each of those. The records are hashed
//! as they stream past, and none is kept.

use afterwire_base::json::{self, Step, Stream, Style};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{Destination, File, Sink, World};

use super::INSPECT_AGAIN;
use super::index::Row;

/// The way from the top of Evidence to its records.
const ROUTE_TO_RECORDS: &[Step] = &[Step::Member("normalized_result"), Step::Member("records")];

/// Evidence that matches its id.
pub struct Authentic<'a> {
    /// Its `evidence_id`.
    pub id: String,
    /// The whole document, with null in the place of its records.
    pub envelope: Value<'a>,
    /// Where each record is. `None` if there is no array of records, as in a summary.
    pub(super) rows: Option<Vec<Row>>,
}

/// Reads the Evidence in `file`, and fails unless its content gives the id that it claims.
///
/// This shows that it has not changed since it was written. It does not show who wrote it.
pub fn authenticate<'a>(world: &dyn World, file: File, arena: &'a Arena) -> Result<Authentic<'a>> {
    let mut stream = Stream::new(world, file);
    let mut records_digest = Sink::new(world, Destination::Digest)?;
    let mut rows = Vec::new();
    stream.eat_byte_order_mark()?;
    let outline = json::outline(
        &mut stream,
        ROUTE_TO_RECORDS,
        limits::EVIDENCE_NESTING,
        &mut |record| {
            json::write(&mut records_digest, record.value, Style::Canonical);
            rows.push(Row {
                // A wrong id is the first thing to report, so a missing ordinal only gets a value that fails later.
                ordinal: record.value.get("ordinal").as_u64().unwrap_or(u64::MAX),
                offset: record.offset,
            });
            records_digest.check()
        },
    );
    // A capture that ends early is read as far as it goes, but Evidence must be whole.
    let outline = outline.map_err(with_remedy_if_truncated)?;
    if let Some(truncation) = outline.truncation {
        return Err(with_remedy_if_truncated(truncation));
    }
    stream.finish()?;

    // The text can be large, so only the arena's copy is kept while it is parsed.
    let text = arena.alloc_str(&outline.text);
    drop(outline.text);
    let envelope = json::parse(text, arena, limits::EVIDENCE_NESTING)?;

    let has_records = !outline.collections.is_empty();
    let mut records_sha256 = None;
    if has_records {
        records_sha256 = Some(records_digest.finish_digest()?);
    }
    let id = check_id(world, envelope, records_sha256.as_deref(), arena)?;
    Ok(Authentic {
        id,
        envelope,
        rows: has_records.then_some(rows),
    })
}

fn with_remedy_if_truncated(error: Error) -> Error {
    if error.is_truncation() {
        error.remedy(INSPECT_AGAIN)
    } else {
        error
    }
}

/// Computes the id of `envelope` and of the records with that digest, and gives it if it is the claimed one.
fn check_id<'a>(
    world: &dyn World,
    envelope: Value<'a>,
    records_sha256: Option<&str>,
    arena: &'a Arena,
) -> Result<String> {
    let Some(claimed_id) = envelope.get("evidence_id").text() else {
        return Err(Error::argument(
            "/evidence_id",
            "is missing, so this is not Evidence",
            INSPECT_AGAIN,
        ));
    };
    let hashed = hashed_form(envelope, records_sha256, arena);
    let mut digest = Sink::new(world, Destination::Digest)?;
    json::write(&mut digest, hashed, Style::Canonical);
    let id = format!("ev_{}", digest.finish_digest()?);
    if id != claimed_id {
        return Err(Error::new(
            Code::EvidenceIntegrityMismatch,
            "the Evidence does not match its evidence_id, so it was changed after it was written",
            INSPECT_AGAIN,
        ));
    }
    Ok(id)
}

/// What the id is the digest of: `envelope` without its id and its engine, and with a digest for its records.
fn hashed_form<'a>(
    envelope: Value<'a>,
    records_sha256: Option<&str>,
    arena: &'a Arena,
) -> Value<'a> {
    let mut hashed = without_member(envelope, "evidence_id", arena);
    let profile = without_member(envelope.get("analysis_profile"), "engine", arena);
    hashed = hashed
        .replace(arena, &["analysis_profile"], profile)
        .unwrap_or(hashed);
    if let Some(records_sha256) = records_sha256 {
        let path = ["normalized_result", "records"];
        let records = Value::string(arena, records_sha256);
        hashed = hashed.replace(arena, &path, records).unwrap_or(hashed);
    }
    hashed
}

/// An object with all the members of `object` but `name`.
fn without_member<'a>(object: Value<'a>, name: &str, arena: &'a Arena) -> Value<'a> {
    let others = object.members().iter().filter(|member| !member.is(name));
    Value::object(arena, others.copied())
}
