//! What a view reads: a capture, or Evidence of one.
//!
//! Either goes in, and records come out alike from both, so that a view need not know which it has.
//! No record comes out that has not passed the gate.
//!
//! A view's *parent* is the Evidence that it is derived from. A record's *ordinal* is its place in
//! the capture, and its *position* is its place in the parent. The two differ only if the parent
//! has a selection of the records: Evidence of the records 4 and 9 has them at positions 0 and 1.

mod locate;
mod open;

use alloc::collections::BTreeSet;
use alloc::rc::Rc;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{Destination, File, World};
use afterwire_base::{json, limits};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::locate::{Located, SourceKind, ViewSource};
pub use self::open::open_file;
use crate::capture::{Capture, Visit, no_such_record};
pub use crate::evidence::blame_evidence_file;
use crate::evidence::{
    Artifact, Decoding, EvidenceReader, Inspection, NetworkContent, Origin, Parent,
    record_to_evidence,
};
use crate::formats::Format;
use crate::protobuf::{LoadedOptions, Options};
use crate::quic;
use crate::redaction::{Declared, Gate, Record};
use crate::scanning::Deviation;

/// An open capture, or open Evidence.
pub struct Source<'w> {
    /// The world that it was opened in.
    pub world: &'w dyn World,
    records: Records<'w>,
}

/// Where a source's records are.
enum Records<'w> {
    Capture {
        capture: Box<Capture<'w>>,
        /// The capture's path and file, which Evidence of it describes.
        input: (&'w str, File),
    },
    Evidence(Box<EvidenceReader<'w>>),
}

// What is known of the whole.
impl Source<'_> {
    /// Whether this is a capture, and not Evidence.
    pub fn is_capture(&self) -> bool {
        matches!(self.records, Records::Capture { .. })
    }

    /// The format of the capture, also if this is Evidence of it.
    pub fn format(&self) -> Format {
        match &self.records {
            Records::Capture { capture, .. } => capture.format(),
            Records::Evidence(evidence) => evidence.parent.facts.format,
        }
    }

    /// How many records the capture has, even if this is Evidence of only some.
    pub fn total(&self) -> u64 {
        match &self.records {
            Records::Capture { capture, .. } => capture.total(),
            Records::Evidence(evidence) => evidence.parent.facts.total_records,
        }
    }

    /// How the capture departs from its format.
    pub fn deviations(&self) -> Vec<Deviation> {
        match &self.records {
            Records::Capture { capture, .. } => capture.deviations(),
            Records::Evidence(evidence) => evidence.parent.facts.deviations.clone(),
        }
    }

    /// What could not be read.
    pub fn warnings(&self) -> Vec<String> {
        match &self.records {
            Records::Capture { capture, .. } => capture.warnings(),
            Records::Evidence(evidence) => evidence.parent.facts.warnings.clone(),
        }
    }

    /// What the capture holds around its records, such as a HAR's pages. Evidence gives it only if
    /// it is small, and otherwise null.
    pub fn container<'a>(&self, arena: &'a Arena) -> Result<Value<'a>> {
        match &self.records {
            Records::Capture { capture, .. } => {
                let (container, _records_pointer) = capture.container(arena)?;
                Ok(container)
            }
            Records::Evidence(evidence) => {
                let text = evidence.parent.container.as_deref().unwrap_or("null");
                let container =
                    json::parse(arena.alloc_str(text), arena, limits::EVIDENCE_NESTING)?;
                Ok(container.get("reported"))
            }
        }
    }

    /// The facts of the streams, if the capture is a qlog.
    pub fn qlog(&mut self) -> Result<Option<Rc<quic::Facts>>> {
        match &mut self.records {
            Records::Capture { capture, .. } => {
                let facts = quic::gather_facts(capture, Declared::default())?;
                Ok(facts.map(Rc::new))
            }
            Records::Evidence(evidence) => {
                evidence.load_qlog()?;
                Ok(evidence.parent.qlog.clone())
            }
        }
    }

    /// Whether this is Evidence of a visit that the recorder made.
    pub fn is_scenario(&self) -> bool {
        self.recorded_content().is_some()
    }

    /// Which parts of the traffic the recorder was told to keep, if this is a scenario.
    fn recorded_content(&self) -> Option<NetworkContent> {
        let Records::Evidence(evidence) = &self.records else {
            return None;
        };
        let scenario = evidence.parent.facts.scenario.as_ref()?;
        Some(scenario.network_content)
    }

    /// Fails for a scenario that was recorded without what a view needs. `is_enough` judges what it
    /// was recorded with, and the error tells the user to turn on the option `wanted`.
    pub fn require_recorded(
        &self,
        wanted: &str,
        is_enough: fn(NetworkContent) -> bool,
    ) -> Result<()> {
        if self.recorded_content().is_none_or(is_enough) {
            return Ok(());
        }
        Err(Error::new(
            Code::UnsupportedTarget,
            format!("the scenario did not select {wanted}"),
            format!("Record it again, with {wanted} set to true in its network_content."),
        ))
    }

    /// Fails for Evidence that was made with declared values. Decoding its bodies could bring one
    /// out, and Evidence does not keep the values to check for that.
    pub fn check_decodable(&self) -> Result<()> {
        let may_hide_declared_values = match &self.records {
            Records::Capture { .. } => false,
            Records::Evidence(evidence) => evidence.parent.sensitive_value_count != Some(0),
        };
        if may_hide_declared_values {
            return Err(declared_values_are_gone());
        }
        Ok(())
    }
}

// Reading records.
impl<'w> Source<'w> {
    /// Replaces the gate, for every record that is read from now on. Fails for Evidence.
    pub fn set_gate(&mut self, gate: Gate<'w>) -> Result<()> {
        let Records::Capture { capture, .. } = &mut self.records else {
            return Err(credentials_are_gone());
        };
        capture.set_gate(gate);
        Ok(())
    }

    /// Gives every record to `visit`, in the parent's order.
    pub fn each(&mut self, visit: Visit<'_>) -> Result<()> {
        match &mut self.records {
            Records::Capture { capture, .. } => {
                for ordinal in 0..capture.total() {
                    capture.read(ordinal, visit)?;
                }
                Ok(())
            }
            Records::Evidence(evidence) => evidence.for_each_record(visit),
        }
    }

    /// Gives the record with that ordinal to `visit`.
    pub fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        let total = self.total();
        match &mut self.records {
            Records::Capture { capture, .. } => capture.read(ordinal, visit),
            Records::Evidence(evidence) => match evidence.position_of(ordinal)? {
                Some(position) => evidence.read(position, &mut |record, _| visit(record)),
                None if ordinal < total => Err(not_selected(ordinal)),
                None => Err(no_such_record("ordinal", ordinal, total)),
            },
        }
    }

    /// How many records the parent has.
    pub fn record_count(&self) -> u64 {
        match &self.records {
            Records::Capture { capture, .. } => capture.total(),
            Records::Evidence(evidence) => evidence.parent.retained_records,
        }
    }

    /// The position in the parent of the record with that ordinal, if the parent has it.
    pub fn position_of(&mut self, ordinal: u64) -> Result<Option<u64>> {
        match &mut self.records {
            Records::Capture { capture, .. } => Ok((ordinal < capture.total()).then_some(ordinal)),
            Records::Evidence(evidence) => evidence.position_of(ordinal),
        }
    }

    /// Like [`Source::each`], but a capture's records pass `gate` in place of the source's own.
    pub fn each_through(&mut self, gate: Gate<'_>, visit: Visit<'_>) -> Result<()> {
        let Records::Capture { capture, .. } = &mut self.records else {
            return self.each(visit);
        };
        (0..capture.total()).try_for_each(|ordinal| capture.read_through(gate, ordinal, visit))
    }

    /// Like [`Source::read`], but a capture's record passes `gate` in place of the source's own.
    pub fn read_through(&mut self, gate: Gate<'_>, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        match &mut self.records {
            Records::Capture { capture, .. } => capture.read_through(gate, ordinal, visit),
            Records::Evidence(_) => self.read(ordinal, visit),
        }
    }

    /// Like [`Source::read`], and a capture's record has the facts of its credentials.
    pub fn read_with_facts(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        match &mut self.records {
            Records::Capture { capture, .. } => {
                capture.read_through(capture.gate().with_facts(None), ordinal, visit)
            }
            Records::Evidence(_) => self.read(ordinal, visit),
        }
    }

    /// Gives the record at a position in the parent to `visit`.
    pub fn read_at(&mut self, position: u64, visit: Visit<'_>) -> Result<()> {
        match &mut self.records {
            Records::Capture { capture, .. } => capture.read(position, visit),
            Records::Evidence(evidence) => evidence.read(position, &mut |record, _| visit(record)),
        }
    }

    /// Gives `visit` the record at a position in the parent, and the JSON that Evidence has for it.
    pub fn read_with_json(
        &mut self,
        position: u64,
        visit: &mut dyn FnMut(&Record<'_>, Value<'_>) -> Result<()>,
    ) -> Result<()> {
        match &mut self.records {
            Records::Capture { capture, .. } => capture.read(position, &mut |record| {
                let record_json = record_to_evidence(self.world, Declared::default(), record)?;
                visit(record, record_json)
            }),
            Records::Evidence(evidence) => evidence.read(position, visit),
        }
    }

    /// Gives `visit` only the JSON that Evidence has for the record at a position in the parent.
    /// From Evidence that is quicker, since no record has to be made of it.
    pub fn read_json(
        &mut self,
        position: u64,
        visit: &mut dyn FnMut(Value<'_>) -> Result<()>,
    ) -> Result<()> {
        match &mut self.records {
            Records::Capture { .. } => {
                self.read_with_json(position, &mut |_, record_json| visit(record_json))
            }
            Records::Evidence(evidence) => evidence.read_json(position, visit),
        }
    }

    /// Runs `search`, unless its result is remembered under `key`.
    ///
    /// Only retained Evidence remembers, and only its latest search. That spares the next page of a
    /// view from searching again.
    pub fn remembered_search<T: Serialize + DeserializeOwned>(
        &mut self,
        key: &impl Serialize,
        search: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let key = json::serialize(key);
        if let Records::Evidence(evidence) = &self.records
            && let Some(remembered) = evidence.read_memo(&key)?
        {
            return Ok(remembered);
        }
        let result = search(self)?;
        if let Records::Evidence(evidence) = &self.records {
            evidence.write_memo(&key, &result)?;
        }
        Ok(result)
    }
}

// The parent.
impl Source<'_> {
    /// The Evidence that a view is derived from. For a capture it is worked out now, from all the
    /// records, and is written nowhere.
    pub fn parent(&mut self) -> Result<Parent> {
        self.inspect(None, Decoding::default(), &[])
    }

    /// Makes Evidence of a capture's records with the ordinals in `selection`, or of all, and writes
    /// it to `destinations`. A source that is Evidence already ignores the arguments.
    pub fn inspect(
        &mut self,
        selection: Option<&[u64]>,
        decoding: Decoding<'_>,
        destinations: &[Destination],
    ) -> Result<Parent> {
        match &mut self.records {
            Records::Capture { capture, input } => {
                let declared = Declared::default();
                let (path, file) = *input;
                let artifact = Artifact::from_file(self.world, path, file, declared)?;
                let inspection = Inspection {
                    world: self.world,
                    capture,
                    origin: Origin::File(&artifact),
                    selection,
                    declared,
                    decoding,
                };
                inspection.write(destinations)
            }
            Records::Evidence(evidence) => Ok(evidence.parent.clone()),
        }
    }

    /// Makes sure that the parent will have a qlog's facts, which retained Evidence loads only on
    /// request.
    pub fn load_qlog(&mut self) -> Result<()> {
        match &mut self.records {
            Records::Capture { .. } => Ok(()),
            Records::Evidence(evidence) => evidence.load_qlog(),
        }
    }

    /// Turns a capture into Evidence of the records with those ordinals, or of all, with the facts
    /// of their protobuf bodies. A source that is Evidence already stays as it is.
    pub fn decode_protobuf(&mut self, ordinals: Option<&BTreeSet<u64>>) -> Result<()> {
        let Records::Capture { capture, .. } = &self.records else {
            return Ok(());
        };
        let is_selected = |ordinal: &u64| ordinals.is_none_or(|wanted| wanted.contains(ordinal));
        let selection: Vec<_> = (0..capture.total()).filter(is_selected).collect();
        let decoding = Decoding {
            protobuf: Some(LoadedOptions {
                options: &Options::default(),
                schema: None,
            }),
            decompress: true,
        };

        // The Evidence is written to a temporary file, and read from there from now on.
        let destinations = &[Destination::Spool];
        let spool = self
            .inspect(Some(&selection), decoding, destinations)?
            .spool;
        let spool = spool.expect("a spool was asked for");
        let evidence = EvidenceReader::open(self.world, spool, Gate::excluding(self.world))?;
        self.records = Records::Evidence(Box::new(evidence));
        Ok(())
    }
}

fn not_selected(ordinal: u64) -> Error {
    let reason = format!("names record {ordinal}, which was not selected for this Evidence");
    Error::argument("ordinal", reason, "Give the capture itself.")
}

fn credentials_are_gone() -> Error {
    Error::new(
        Code::UnsupportedTarget,
        "Evidence no longer has the credentials that this needs",
        "Give the capture itself. To sanitize a recorded visit, `export` it first.",
    )
}

fn declared_values_are_gone() -> Error {
    let error = Error::new(
        Code::UnsupportedTarget,
        "sensitive_values_unretained: this Evidence was made with declared values, and what is \
         decoded from it cannot be checked against them",
        "Page it with the `capture` view, whose detail `complete` has all that was kept. For \
         decoded bodies, inspect those records again with the declared values and --decompress.",
    );
    error.fact("reason", "sensitive_values_unretained")
}
