//! Reads the complete Evidence of a capture back, a record at a time.

use alloc::rc::Rc;

use afterwire_base::json::{self, Stream};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{self, Destination, File, Push, Retained, Sink, World};

use super::authenticate::{Authentic, INSPECT_AGAIN, authenticate};
use super::envelope::FORMAT_VERSION;
use super::index::{self, Index, Row};
use super::inspection::PREDICATE_TYPE;
use super::restore::restore;
use super::{CaptureFacts, Parent};
use crate::capture::Visit;
use crate::formats::Format;
use crate::quic;
use crate::redaction::{Gate, Record};

const RECORDS: &str = "/normalized_result/records";

/// Authenticated Evidence, with an index of its records.
pub struct Stored<'w> {
    pub parent: Parent,
    world: &'w dyn World,
    stream: Stream<'w>,
    gate: Gate<'w>,
    index: Index<'w>,
    memo: Option<File>,
}

impl<'w> Stored<'w> {
    pub fn open(world: &'w dyn World, file: File, gate: Gate<'w>) -> Result<Self> {
        let arena = Arena::new();
        let Authentic { id, envelope, rows } = authenticate(world, file, &arena)?;
        let (facts, result) = (
            capture_facts(envelope, rows.is_some())?,
            envelope.get("normalized_result"),
        );
        let rows = rows.unwrap_or_default();
        check_ordinals(&rows, facts.total_records)?;
        let qlog = result
            .member("qlog")
            .and_then(json::from_tree::<quic::Facts>)
            .map(Rc::new);
        if qlog.is_some() != (facts.format == Format::Qlog) {
            return Err(Error::argument(
                "/normalized_result/qlog",
                "must be there for a qlog, and only then",
                INSPECT_AGAIN,
            ));
        }
        let parent = Parent {
            id,
            facts,
            retained_records: rows.len() as u64,
            container: Parent::brief(result.get("container")),
            sensitive_value_count: envelope
                .get("parameters")
                .get("sensitive_value_count")
                .as_u64(),
            clock: qlog.as_ref().map(|qlog| qlog.clock.clone()),
            qlog,
            spool: None,
        };
        let (stream, index) = (Stream::new(world, file), Index::Fresh(rows));
        Ok(Self {
            parent,
            world,
            stream,
            gate,
            index,
            memo: None,
        })
    }

    /// Takes up Evidence that the host has kept to itself since it was written, and so needs no second check.
    pub fn resume(world: &'w dyn World, retained: Retained, gate: Gate<'w>) -> Result<Self> {
        let Retained {
            evidence,
            index,
            memo,
        } = retained;
        let Some(index) = index else {
            return Self::open(world, evidence, gate);
        };
        let (index, parent) = Index::resume(world, index)?;
        Ok(Self {
            parent,
            world,
            stream: Stream::new(world, evidence),
            gate,
            index,
            memo,
        })
    }

    pub fn write_index(&mut self) -> Result<()> {
        let mut writer = index::Writer::new(self.world)?;
        for position in 0..self.parent.retained_records {
            writer.add(self.index.row(position)?);
        }
        writer.finish(&self.parent)
    }

    /// Gives the parent a qlog's facts, which retained Evidence is taken up without.
    pub fn load_qlog(&mut self) -> Result<()> {
        if self.parent.qlog.is_none() {
            self.parent.qlog = self.index.qlog()?.map(Rc::new);
        }
        Ok(())
    }

    /// What was last remembered of retained Evidence, if that was under `key`.
    pub fn recall<T: serde::de::DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let Some(memo) = self.memo else {
            return Ok(None);
        };
        let memo = self.world.read(memo.handle, 0, memo.bytes as u32)?;
        memo.strip_prefix(world::sha256(self.world, key.as_bytes())?.as_bytes())
            .map(index::unpack)
            .transpose()
    }

    pub fn remember(&self, key: &str, value: &impl serde::Serialize) -> Result<()> {
        let Index::Retained(..) = self.index else {
            return Ok(());
        };
        let mut memo = Sink::new(self.world, Destination::Memo)?;
        // A digest, so that a filter's own length does not count.
        memo.push_bytes(world::sha256(self.world, key.as_bytes())?.as_bytes());
        memo.push_bytes(&index::pack(value));
        memo.finish().map(drop)
    }

    /// Where the record with that ordinal is among those retained.
    pub fn position_of(&mut self, ordinal: u64) -> Result<Option<u64>> {
        let count = self.parent.retained_records;
        // Unless records were selected, the two are the same.
        for position in (ordinal < count)
            .then_some(ordinal)
            .into_iter()
            .chain(0..count)
        {
            if self.index.row(position)?.ordinal == ordinal {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    pub fn each(&mut self, visit: Visit<'_>) -> Result<()> {
        (0..self.parent.retained_records)
            .try_for_each(|position| self.read(position, &mut |record, _| visit(record)))
    }

    /// Gives only the JSON of the record at `position` to `visit`.
    pub fn read_json(
        &mut self,
        position: u64,
        visit: &mut dyn FnMut(Value<'_>) -> Result<()>,
    ) -> Result<()> {
        self.stream.seek(self.index.row(position)?.offset);
        self.stream
            .value(limits::EVIDENCE_NESTING, |stored| visit(stored.value))
    }

    /// Gives the record at `position` to `visit`, with the JSON that it is stored as.
    pub fn read(
        &mut self,
        position: u64,
        visit: &mut dyn FnMut(&Record<'_>, Value<'_>) -> Result<()>,
    ) -> Result<()> {
        self.stream.seek(self.index.row(position)?.offset);
        self.stream.value(limits::EVIDENCE_NESTING, |stored| {
            let malformed = || {
                Error::argument(
                    &format!("{RECORDS}/{position}"),
                    "is not a record",
                    INSPECT_AGAIN,
                )
            };
            let raw = restore(stored.value, stored.arena).ok_or_else(malformed)?;
            visit(
                &self.gate.admit(self.parent.facts.format, raw),
                stored.value,
            )
        })
    }
}

fn capture_facts(evidence: Value<'_>, has_records: bool) -> Result<CaptureFacts> {
    if evidence
        .get("analysis_profile")
        .get("evidence_format")
        .as_u64()
        > Some(FORMAT_VERSION)
    {
        let message = "the Evidence was written by a later version of Afterwire";
        return Err(Error::new(
            Code::UnsupportedTarget,
            message,
            "Upgrade Afterwire.",
        ));
    }
    if !has_records || !evidence.get("predicate_type").is_text(PREDICATE_TYPE) {
        let parent = evidence
            .get("normalized_result")
            .get("parent_evidence_id")
            .text()
            .map(Cow::into_owned);
        return Err(Error::new(
            Code::UnsupportedTarget,
            "this Evidence is a summary or a view, and holds no capture's records",
            "Give the complete Evidence, which its parent_evidence_id names, or the capture itself.",
        )
        .fact("parent_evidence_id", parent));
    }
    let facts = evidence
        .get("normalized_result")
        .members()
        .iter()
        .filter(|member| !member.is("container") && !member.is("qlog"));
    json::from_tree(Value::Object(&facts.copied().collect::<Vec<_>>())).ok_or_else(|| {
        Error::argument(
            "/normalized_result",
            "is not the result of an inspection",
            INSPECT_AGAIN,
        )
    })
}

fn check_ordinals(rows: &[Row], total: u64) -> Result<()> {
    let mut ordinals: Vec<_> = rows.iter().map(|row| row.ordinal).collect();
    ordinals.sort_unstable();
    if ordinals.is_sorted_by(|a, b| a < b) && ordinals.last().is_none_or(|&last| last < total) {
        return Ok(());
    }
    Err(Error::argument(
        RECORDS,
        "must have distinct ordinals below total_records",
        INSPECT_AGAIN,
    ))
}
