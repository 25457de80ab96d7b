//! Checks any Evidence against its id, in one pass that keeps no record.

use afterwire_base::json::{self, Order, Outline, Step, Stream};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_base::world::{Destination, File, Sink, World};

use super::index::Row;

pub(super) const INSPECT_AGAIN: &str =
    "Inspect the capture again, and keep the Evidence as it is written.";

/// Evidence that matches its id.
pub struct Authentic<'a> {
    pub id: String,
    /// All but its records.
    pub envelope: Value<'a>,
    /// Where those are, if it has any.
    pub(super) rows: Option<Vec<Row>>,
}

pub fn authenticate<'a>(world: &dyn World, file: File, arena: &'a Arena) -> Result<Authentic<'a>> {
    let mut stream = Stream::new(world, file);
    let (mut records, mut rows) = (Sink::new(world, Destination::Digest)?, Vec::new());
    stream.eat_byte_order_mark()?;
    let route = [Step::Member("normalized_result"), Step::Member("records")];
    let outline = json::outline(
        &mut stream,
        &route,
        limits::EVIDENCE_NESTING,
        &mut |record| {
            json::write(&mut records, record.value, Order::Sorted);
            // A record without an ordinal is refused later, once the id has had its say.
            let ordinal = record.value.get("ordinal").as_u64().unwrap_or(u64::MAX);
            rows.push(Row {
                ordinal,
                offset: record.offset,
            });
            records.check()
        },
    );
    let Outline {
        text, collections, ..
    } = match outline {
        Ok(Outline {
            cut: Some(error), ..
        })
        | Err(error)
            if error.is_truncation() =>
        {
            Err(error.remedy(INSPECT_AGAIN))
        }
        other => other,
    }?;
    stream.finish()?;

    let kept = &*arena.alloc_str(&text);
    drop(text);
    let envelope = json::parse(kept, arena, limits::EVIDENCE_NESTING)?;
    let records = collections
        .first()
        .map(|_| records.finish_digest())
        .transpose()?;
    let id = check_id(
        world,
        envelope,
        records.as_deref().map(|digest| &*arena.alloc_str(digest)),
        arena,
    )?;
    Ok(Authentic {
        id,
        envelope,
        rows: records.map(|_| rows),
    })
}

/// Recomputes the id, and gives it if the Evidence has that one.
fn check_id<'a>(
    world: &dyn World,
    evidence: Value<'a>,
    records: Option<&'a str>,
    arena: &'a Arena,
) -> Result<String> {
    let Some(claimed) = evidence.get("evidence_id").text() else {
        return Err(Error::argument(
            "/evidence_id",
            "is missing, so this is not Evidence",
            INSPECT_AGAIN,
        ));
    };
    let without = |object: Value<'a>, name| {
        Value::object(
            arena,
            object
                .members()
                .iter()
                .copied()
                .filter(|member: &Member<'_>| !member.is(name)),
        )
    };
    let mut hashed = without(evidence, "evidence_id");
    let profile = without(evidence.get("analysis_profile"), "engine");
    hashed = hashed
        .replace(arena, &["analysis_profile"], profile)
        .unwrap_or(hashed);
    if let Some(records) = records {
        hashed = hashed
            .replace(arena, &["normalized_result", "records"], records.into())
            .unwrap_or(hashed);
    }
    let mut digest = Sink::new(world, Destination::Digest)?;
    json::write(&mut digest, hashed, Order::Sorted);
    let id = format!("ev_{}", digest.finish_digest()?);
    if id != claimed {
        let message =
            "the Evidence does not match its evidence_id, so it was changed after it was written";
        return Err(Error::new(
            Code::EvidenceIntegrityMismatch,
            message,
            INSPECT_AGAIN,
        ));
    }
    Ok(id)
}
