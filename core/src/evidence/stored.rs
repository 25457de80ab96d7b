//! Reads the complete Evidence of a capture back, after checking it against its id.

use alloc::rc::Rc;

use super::envelope::FORMAT_VERSION;
use super::inspection::PREDICATE_TYPE;
use super::restore::restore;
use super::{CaptureFacts, Parent};
use crate::capture::Visit;
use crate::formats::Format;
use crate::json::{self, Order, Outline, Step, Stream};
use crate::limits;
use crate::prelude::*;
use crate::redaction::{Gate, Record};
use crate::tree::{Arena, Member, Value};
use crate::world::{Destination, File, Sink, World};

const RECORDS: &str = "/normalized_result/records";
const INSPECT_AGAIN: &str = "Inspect the capture again, and keep the Evidence as it is written.";

/// Authenticated Evidence, with an index of its records.
pub(crate) struct Stored<'w> {
    pub parent: Parent,
    stream: Stream<'w>,
    gate: Gate<'w>,
    /// The ordinal and the offset of each record, in the order of the file.
    index: Vec<(u64, u64)>,
}

impl<'w> Stored<'w> {
    pub fn open(world: &'w dyn World, file: File, gate: Gate<'w>) -> Result<Self> {
        let mut stream = Stream::new(world, file);
        let (mut records, mut index) = (Sink::new(world, Destination::Digest)?, Vec::new());
        stream.eat_byte_order_mark()?;
        let route = [Step::Member("normalized_result"), Step::Member("records")];
        let outline = json::outline(&mut stream, &route, limits::EVIDENCE_NESTING, &mut |record| {
            json::write(&mut records, record.value, Order::Sorted);
            // A record without an ordinal is refused below, once the id has had its say.
            index.push((record.value.get("ordinal").as_u64().unwrap_or(u64::MAX), record.offset));
            records.check()
        });
        let outline = match outline {
            Ok(Outline { cut: Some(error), .. }) | Err(error) if error.is_truncation() => {
                Err(error.remedy(INSPECT_AGAIN))
            }
            other => other,
        }?;
        stream.finish()?;

        let arena = Arena::new();
        let evidence = json::parse(&outline.text, &arena, limits::EVIDENCE_NESTING)?;
        let records = outline.collections.first().map(|_| records.finish_digest()).transpose()?;
        let id = authenticate(world, evidence, records.as_deref(), &arena)?;
        let facts = capture_facts(evidence, records.is_some())?;
        check_ordinals(&index, facts.total_records)?;
        let qlog = evidence.get("normalized_result").member("qlog").and_then(json::from_tree).map(Rc::new);
        if qlog.is_some() != (facts.format == Format::Qlog) {
            return Err(Error::argument(
                "/normalized_result/qlog",
                "must be there for a qlog, and only then",
                INSPECT_AGAIN,
            ));
        }
        let parent = Parent {
            spool: None,
            qlog,
            id,
            facts,
            retained_records: index.len() as u64,
            container: json::to_string(evidence.get("normalized_result").get("container")),
            sensitive_value_count: evidence.get("parameters").get("sensitive_value_count").as_u64(),
        };
        Ok(Self { parent, stream, gate, index })
    }

    /// Where the record with that ordinal is among those retained.
    pub fn position_of(&self, ordinal: u64) -> Option<u64> {
        self.index.iter().position(|&(own, _)| own == ordinal).map(|position| position as u64)
    }

    pub fn each(&mut self, visit: Visit<'_>) -> Result<()> {
        (0..self.parent.retained_records)
            .try_for_each(|position| self.read(position, &mut |record, _| visit(record)))
    }

    /// Gives only the JSON of the record at `position` to `visit`.
    pub fn read_json(&mut self, position: u64, visit: &mut dyn FnMut(Value<'_>) -> Result<()>) -> Result<()> {
        self.stream.seek(self.index[position as usize].1);
        self.stream.value(limits::EVIDENCE_NESTING, |stored| visit(stored.value))
    }

    /// Gives the record at `position` to `visit`, with the JSON that it is stored as.
    pub fn read(
        &mut self,
        position: u64,
        visit: &mut dyn FnMut(&Record<'_>, Value<'_>) -> Result<()>,
    ) -> Result<()> {
        self.stream.seek(self.index[position as usize].1);
        self.stream.value(limits::EVIDENCE_NESTING, |stored| {
            let malformed =
                || Error::argument(&format!("{RECORDS}/{position}"), "is not a record", INSPECT_AGAIN);
            let raw = restore(stored.value, stored.arena).ok_or_else(malformed)?;
            visit(&self.gate.admit(self.parent.facts.format, raw), stored.value)
        })
    }
}

/// Recomputes the id, and gives it if the Evidence has that one.
fn authenticate<'a>(
    world: &dyn World,
    evidence: Value<'a>,
    records: Option<&'a str>,
    arena: &'a Arena,
) -> Result<String> {
    let Some(claimed) = evidence.get("evidence_id").text() else {
        return Err(Error::argument("/evidence_id", "is missing, so this is not Evidence", INSPECT_AGAIN));
    };
    let without = |object: Value<'a>, name| {
        Value::object(arena, object.members().iter().copied().filter(|member: &Member<'_>| !member.is(name)))
    };
    let mut hashed = without(evidence, "evidence_id");
    let profile = without(evidence.get("analysis_profile"), "engine");
    hashed = hashed.replace(arena, &["analysis_profile"], profile).unwrap_or(hashed);
    if let Some(records) = records {
        hashed = hashed.replace(arena, &["normalized_result", "records"], records.into()).unwrap_or(hashed);
    }
    let mut digest = Sink::new(world, Destination::Digest)?;
    json::write(&mut digest, hashed, Order::Sorted);
    let id = format!("ev_{}", digest.finish_digest()?);
    if id != claimed {
        let message = "the Evidence does not match its evidence_id, so it was changed after it was written";
        return Err(Error::new(Code::EvidenceIntegrityMismatch, message, INSPECT_AGAIN));
    }
    Ok(id)
}

fn capture_facts(evidence: Value<'_>, has_records: bool) -> Result<CaptureFacts> {
    if evidence.get("analysis_profile").get("evidence_format").as_u64() > Some(FORMAT_VERSION) {
        let message = "the Evidence was written by a later version of Afterwire";
        return Err(Error::new(Code::UnsupportedTarget, message, "Upgrade Afterwire."));
    }
    if !has_records || !evidence.get("predicate_type").is_text(PREDICATE_TYPE) {
        return Err(Error::new(
            Code::UnsupportedTarget,
            "this Evidence is a summary or a view, and holds no capture's records",
            "Give the complete Evidence that `inspect --evidence-output FILE` writes, or the capture itself.",
        ));
    }
    let facts = evidence
        .get("normalized_result")
        .members()
        .iter()
        .filter(|member| !member.is("container") && !member.is("qlog"));
    json::from_tree(Value::Object(&facts.copied().collect::<Vec<_>>())).ok_or_else(|| {
        Error::argument("/normalized_result", "is not the result of an inspection", INSPECT_AGAIN)
    })
}

fn check_ordinals(index: &[(u64, u64)], total: u64) -> Result<()> {
    let mut ordinals: Vec<_> = index.iter().map(|&(ordinal, _)| ordinal).collect();
    ordinals.sort_unstable();
    if ordinals.is_sorted_by(|a, b| a < b) && ordinals.last().is_none_or(|&last| last < total) {
        return Ok(());
    }
    Err(Error::argument(RECORDS, "must have distinct ordinals below total_records", INSPECT_AGAIN))
}
