//! Reads the complete Evidence of a capture back, a record at a time.
//!
//! A file goes in, and the same [`Record`]s come out as from the capture, each through a gate. A summary or a view
//! is refused, since it holds no capture's records.
//!
//! A record's *ordinal* is its place in the capture, and its *position* is its place in the Evidence. If records
//! 7 and 3 were selected, record 3 has the position 1.

use alloc::rc::Rc;

use afterwire_base::json::{self, Stream};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{self, Destination, File, Push, Retained, Sink, World};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::authenticate::{Authentic, authenticate};
use super::blame::blame_evidence_file;
use super::facts::{CaptureFacts, Parent, container_for_summary};
use super::index::{self, Index, IndexWriter, Row};
use super::restore::restore;
use super::{FORMAT_VERSION, INSPECT_AGAIN, INSPECTION_PREDICATE_TYPE};
use crate::capture::Visit;
use crate::formats::Format;
use crate::quic;
use crate::redaction::{Gate, Record};

const RECORDS_POINTER: &str = "/normalized_result/records";

/// The complete Evidence of a capture, known to be unchanged, from which any record can be read.
pub struct EvidenceReader<'w> {
    /// What it says apart from its records.
    pub parent: Parent,
    world: &'w dyn World,
    stream: Stream<'w>,
    gate: Gate<'w>,
    index: Index<'w>,
    /// What an earlier operation saved with [`EvidenceReader::write_memo`].
    memo: Option<File>,
    /// The path of the file, for errors to name. Empty if it has none.
    path: String,
}

impl<'w> EvidenceReader<'w> {
    /// Checks the Evidence in `file` against its id, and that it is the complete Evidence of a capture.
    pub fn open(world: &'w dyn World, file: File, gate: Gate<'w>) -> Result<Self> {
        let arena = Arena::new();
        let Authentic { id, envelope, rows } = authenticate(world, file, &arena)?;
        check_format_version(envelope)?;
        let result = envelope.get("normalized_result");
        let is_inspection = envelope
            .get("predicate_type")
            .is_text(INSPECTION_PREDICATE_TYPE);
        let rows = match rows {
            Some(rows) if is_inspection => rows,
            Some(_) | None => return Err(not_complete_evidence(result)),
        };

        // Anybody can compute an id, so a right one does not show that the content is well formed.
        let facts = parse_capture_facts(result)?;
        check_ordinals(&rows, facts.total_records)?;
        let qlog = parse_qlog_facts(result, facts.format)?;

        let parameters = envelope.get("parameters");
        let parent = Parent {
            id,
            facts,
            retained_records: rows.len() as u64,
            container: container_for_summary(result.get("container")),
            sensitive_value_count: parameters.get("sensitive_value_count").as_u64(),
            clock: qlog.as_ref().map(|qlog| qlog.clock.clone()),
            qlog: qlog.map(Rc::new),
            spool: None,
        };
        Ok(Self {
            parent,
            world,
            stream: Stream::new(world, file),
            gate,
            index: Index::InMemory(rows),
            memo: None,
            path: String::new(),
        })
    }

    /// Like [`EvidenceReader::open`], for a file that the caller named. An error in it has its path.
    pub fn open_at(
        world: &'w dyn World,
        (path, file): (&str, File),
        gate: Gate<'w>,
    ) -> Result<Self> {
        let mut reader =
            Self::open(world, file, gate).map_err(|error| blame_evidence_file(error, path))?;
        reader.path = path.to_owned();
        Ok(reader)
    }

    /// Opens Evidence that the host has retained. Nothing else can write to that, so its id is not checked again.
    ///
    /// Without an index, it is opened like any other file.
    pub(crate) fn open_retained(
        world: &'w dyn World,
        retained: Retained,
        gate: Gate<'w>,
    ) -> Result<Self> {
        let Some(index_file) = retained.index else {
            return Self::open(world, retained.evidence, gate);
        };
        let (index, parent) = Index::open(world, index_file)?;
        Ok(Self {
            parent,
            world,
            stream: Stream::new(world, retained.evidence),
            gate,
            index,
            memo: retained.memo,
            path: String::new(),
        })
    }

    /// Writes the index of this Evidence, so that the host can retain the two together.
    pub fn write_index(&mut self) -> Result<()> {
        let mut writer = IndexWriter::new(self.world)?;
        for position in 0..self.parent.retained_records {
            writer.add(self.index.row(position)?);
        }
        writer.finish(&self.parent)
    }

    /// Makes sure that the parent has a qlog's facts. Retained Evidence is opened without them, as they can be large.
    pub(crate) fn load_qlog(&mut self) -> Result<()> {
        if self.parent.qlog.is_none() {
            self.parent.qlog = self.index.read_qlog()?.map(Rc::new);
        }
        Ok(())
    }

    /// The value that an earlier operation last saved with [`EvidenceReader::write_memo`], if it
    /// did so under `key`.
    pub(crate) fn read_memo<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let Some(file) = self.memo else {
            return Ok(None);
        };
        let memo = self.world.read(file.handle, 0, file.bytes as u32)?;
        let key_sha256 = world::sha256(self.world, key.as_bytes())?;
        match memo.strip_prefix(key_sha256.as_bytes()) {
            Some(encoded_value) => Ok(Some(index::decode(encoded_value)?)),
            None => Ok(None),
        }
    }

    /// Saves `value` for later operations, in place of the last one. Does nothing unless the Evidence is retained.
    pub(crate) fn write_memo(&self, key: &str, value: &impl Serialize) -> Result<()> {
        let Index::Retained { .. } = self.index else {
            return Ok(());
        };
        let mut memo = Sink::new(self.world, Destination::Memo)?;
        // A key can be a long filter, so its digest stands for it.
        let key_sha256 = world::sha256(self.world, key.as_bytes())?;
        memo.push_bytes(key_sha256.as_bytes());
        memo.push_bytes(&index::encode(value));
        memo.finish()?;
        Ok(())
    }

    /// The position of the record with that ordinal, or `None` if the Evidence does not hold it.
    pub(crate) fn position_of(&mut self, ordinal: u64) -> Result<Option<u64>> {
        let count = self.parent.retained_records;
        // Unless records were selected, the two are the same.
        if ordinal < count && self.index.row(ordinal)?.ordinal == ordinal {
            return Ok(Some(ordinal));
        }
        for position in 0..count {
            if self.index.row(position)?.ordinal == ordinal {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// Gives each record to `visit`, in the order of the Evidence.
    pub(crate) fn for_each_record(&mut self, visit: Visit<'_>) -> Result<()> {
        for position in 0..self.parent.retained_records {
            self.read(position, &mut |record, _| visit(record))?;
        }
        Ok(())
    }

    /// Gives `visit` the JSON of the record at `position`, without making a [`Record`] of it.
    pub(crate) fn read_json(
        &mut self,
        position: u64,
        visit: &mut dyn FnMut(Value<'_>) -> Result<()>,
    ) -> Result<()> {
        let row = self.index.row(position)?;
        self.stream.seek(row.offset);
        self.stream
            .value(limits::EVIDENCE_NESTING, |stored| visit(stored.value))
    }

    /// Gives `visit` the record at `position`, and the JSON that it is stored as.
    pub(crate) fn read(
        &mut self,
        position: u64,
        visit: &mut dyn FnMut(&Record<'_>, Value<'_>) -> Result<()>,
    ) -> Result<()> {
        let row = self.index.row(position)?;
        self.stream.seek(row.offset);
        self.stream.value(limits::EVIDENCE_NESTING, |stored| {
            let Some(raw) = restore(stored.value, stored.arena) else {
                let pointer = format!("{RECORDS_POINTER}/{position}");
                let error = Error::argument(&pointer, "is not a record", INSPECT_AGAIN);
                return Err(blame_evidence_file(error, &self.path));
            };
            let mut record = self.gate.admit(self.parent.facts.format, raw);
            if self.parent.sensitive_value_count != Some(0) {
                record.forbid_decoding();
            }
            visit(&record, stored.value)
        })
    }
}

/// Fails for Evidence in a later format than this build can read.
fn check_format_version(envelope: Value<'_>) -> Result<()> {
    let version = envelope.get("analysis_profile").get("evidence_format");
    if version
        .as_u64()
        .is_some_and(|version| version > FORMAT_VERSION)
    {
        return Err(Error::new(
            Code::UnsupportedTarget,
            "the Evidence was written by a later version of Afterwire",
            "Upgrade Afterwire.",
        ));
    }
    Ok(())
}

/// The error for a summary or a view with that `normalized_result`. It names the Evidence to give instead.
fn not_complete_evidence(result: Value<'_>) -> Error {
    let parent_id = result.get("parent_evidence_id").text().map(Cow::into_owned);
    Error::new(
        Code::UnsupportedTarget,
        "this Evidence is a summary or a view, and holds no capture's records",
        "Give the complete Evidence, which its parent_evidence_id names, or the capture itself.",
    )
    .fact("parent_evidence_id", parent_id)
}

/// Reads the facts in a `normalized_result`.
fn parse_capture_facts(result: Value<'_>) -> Result<CaptureFacts> {
    // The conversion goes through JSON text, so the two members that can be large are left out of it.
    let mut members = result.members().to_vec();
    members.retain(|member| !member.is("container") && !member.is("qlog"));
    json::from_tree(Value::Object(&members)).ok_or_else(|| {
        Error::argument(
            "/normalized_result",
            "is not the result of an inspection",
            INSPECT_AGAIN,
        )
    })
}

/// Reads the `qlog` member of a `normalized_result`, which must be there exactly if `format` is qlog.
fn parse_qlog_facts(result: Value<'_>, format: Format) -> Result<Option<quic::Facts>> {
    let qlog = result.member("qlog").and_then(json::from_tree);
    let is_qlog = format == Format::Qlog;
    if qlog.is_some() != is_qlog {
        return Err(Error::argument(
            "/normalized_result/qlog",
            "must be there for a qlog, and only then",
            INSPECT_AGAIN,
        ));
    }
    Ok(qlog)
}

/// Fails unless each row has an ordinal of its own, and one that the capture had.
fn check_ordinals(rows: &[Row], total_records: u64) -> Result<()> {
    let mut ordinals: Vec<_> = rows.iter().map(|row| row.ordinal).collect();
    ordinals.sort_unstable();
    let has_duplicate = ordinals.windows(2).any(|pair| pair[0] == pair[1]);
    let has_too_large = ordinals
        .last()
        .is_some_and(|&largest| largest >= total_records);
    if has_duplicate || has_too_large {
        return Err(Error::argument(
            RECORDS_POINTER,
            "must have distinct ordinals below total_records",
            INSPECT_AGAIN,
        ));
    }
    Ok(())
}
