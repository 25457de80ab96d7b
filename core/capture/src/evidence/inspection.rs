//! Writes the complete Evidence of an open capture.
//!
//! A capture and a selection of its records go in. The Evidence streams to its destinations a record at a time,
//! and its [`Parent`] comes out. The values that were declared sensitive are never written, only their number.

use alloc::rc::Rc;

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{Destination, World};

use super::INSPECTION_PREDICATE_TYPE;
use super::artifact::Artifact;
use super::decoding::Decoding;
use super::document::Document;
use super::envelope::{Confidence, Envelope};
use super::facts::{CaptureFacts, Parent, container_for_summary};
use super::index::{IndexWriter, Row};
use super::qlog::write_qlog;
use super::report::{record_to_evidence, report_container};
use super::scenario::Visit;
use crate::capture::Capture;
use crate::formats::Format;
use crate::protobuf::CoverageStatus;
use crate::quic;
use crate::redaction::Declared;

// The limitations that an inspection adds to those of its capture.
const ONLY_SELECTED_RECORDS: &str =
    "Only selected records are here. What they lack may be in the others.";
const DIGEST_LEFT_OUT: &str =
    "The file's digest holds a declared value, so the digest and the subject are left out.";
const ONLY_A_RECORDING: &str =
    "This is what a producer recorded. It proves nothing about what ran or is deployed.";
const OTHER_SECRETS_REMAIN: &str =
    "Only transport credentials and declared values are excluded. Other secrets remain.";
const PROTOBUF_IS_PARTIAL: &str =
    "Not every protobuf body is decoded in full, so a missing field may yet have been sent.";

/// A capture, and what to put in its Evidence.
pub struct Inspection<'i, 'w> {
    /// Where the Evidence is written and hashed.
    pub world: &'i dyn World,
    /// The capture whose records it holds.
    pub capture: &'i mut Capture<'w>,
    /// Where that came from.
    pub origin: Origin<'i>,
    /// The ordinals of the records to keep, in order, or `None` for all. They must be valid and distinct.
    pub selection: Option<&'i [u64]>,
    /// The values that the caller declared sensitive.
    pub declared: Declared<'i>,
    /// How far bodies are decoded.
    pub decoding: Decoding<'i>,
}

/// Where a capture came from.
#[derive(Clone, Copy)]
pub enum Origin<'i> {
    /// A file that some producer wrote.
    File(&'i Artifact),
    /// A visit that Afterwire itself recorded in a browser.
    Browser {
        /// The scenario that the browser was to follow, with markers in the place of its secrets.
        scenario: &'i serde_json::Value,
        /// How the visit went.
        visit: &'i Visit,
        /// What could not be recorded.
        warnings: &'i [String],
    },
}

impl Inspection<'_, '_> {
    /// Writes the Evidence to each destination. With none, this still finds its id.
    ///
    /// Evidence that goes to [`Destination::File`] also gets an index, by which a host can retain it.
    pub fn write(mut self, destinations: &[Destination]) -> Result<Parent> {
        let world = self.world;
        let mut facts = self.capture_facts();
        self.add_protobuf_coverage(&mut facts)?;
        let qlog = quic::gather_facts(self.capture, self.declared)?.map(Rc::new);

        let arena = Arena::new();
        let (container, records_pointer) = self.capture.container(&arena)?;
        let container = report_container(world, self.declared, container, records_pointer, &arena)?;
        let envelope = Envelope {
            operation: facts.operation(),
            predicate_type: INSPECTION_PREDICATE_TYPE,
            parameters: self.parameters(&facts, &arena)?,
            confidence: Confidence::Observed,
            plugins: Vec::new(),
            limitations: facts.limitations.clone(),
            evidence_links: Vec::new(),
            clock: qlog.as_ref().map(|qlog| qlog.clock.clone()),
        };

        let mut index = None;
        if destinations.contains(&Destination::File) {
            index = Some(IndexWriter::new(world)?);
        }
        let written = envelope.write(world, destinations, &facts, |result| {
            self.write_result(result, &facts, container, qlog.as_deref(), index.as_mut())
        })?;

        let parent = Parent {
            id: written.id,
            facts,
            retained_records: self.retained_records(),
            container: container_for_summary(container),
            sensitive_value_count: Some(self.declared.0.len() as u64),
            clock: envelope.clock,
            qlog,
            spool: written.spool,
        };
        if let Some(index) = index {
            index.finish(&parent)?;
        }
        Ok(parent)
    }

    /// What is known of the capture before any record is decoded.
    fn capture_facts(&self) -> CaptureFacts {
        let mut facts = CaptureFacts {
            artifact: Artifact::default(),
            format: self.capture.format(),
            decoder: self.capture.decoder().clone(),
            total_records: self.capture.total(),
            deviations: Vec::new(),
            limitations: Vec::new(),
            warnings: Vec::new(),
            protobuf_coverage: None,
            scenario: None,
        };
        match self.origin {
            Origin::File(artifact) => {
                facts.artifact = artifact.clone();
                facts.deviations = self.capture.deviations();
                facts.warnings = self.capture.warnings();
                facts.limitations = self.capture.limitations();
            }
            // The capture is a HAR of our own making, so it is the visit that is described and not that file.
            Origin::Browser {
                visit, warnings, ..
            } => {
                facts.scenario = Some(visit.clone());
                facts.warnings = warnings.to_vec();
                facts.limitations = warnings.to_vec();
                facts.limitations.extend(visit.limitations());
            }
        }

        if self.retained_records() < facts.total_records {
            self.add_limitation(&mut facts, ONLY_SELECTED_RECORDS);
        }
        if matches!(self.origin, Origin::File(artifact) if artifact.sha256.is_none()) {
            self.add_limitation(&mut facts, DIGEST_LEFT_OUT);
        }
        self.add_limitation(&mut facts, ONLY_A_RECORDING);
        self.add_limitation(&mut facts, OTHER_SECRETS_REMAIN);
        facts
    }

    /// Says in `facts` how far protobuf bodies are decoded. Only selected records are, and a qlog has no bodies.
    fn add_protobuf_coverage(&mut self, facts: &mut CaptureFacts) -> Result<()> {
        let Some(selection) = self.selection else {
            return Ok(());
        };
        if facts.format == Format::Qlog {
            return Ok(());
        }
        let coverage = self
            .decoding
            .protobuf_coverage(self.capture, selection, self.declared)?;
        if coverage.status == CoverageStatus::Partial {
            self.add_limitation(facts, PROTOBUF_IS_PARTIAL);
        }
        facts.protobuf_coverage = Some(coverage);
        Ok(())
    }

    /// Adds one of our own sentences, unless it happens to contain a value declared sensitive.
    fn add_limitation(&self, facts: &mut CaptureFacts, limitation: &str) {
        if !self.declared.is_in(limitation) {
            facts.limitations.push(limitation.to_owned());
        }
    }

    /// The envelope's `parameters`: the arguments that decided the result.
    fn parameters(&self, facts: &CaptureFacts, arena: &Arena) -> Result<serde_json::Value> {
        let parameters = match self.origin {
            Origin::File(_) => serde_json::json!({
                "capture_path": facts.artifact.path,
                "format": facts.format,
                "record_ordinals": self.selection,
                "decompress": self.decoding.decompress,
                "protobuf": self.protobuf_options(arena)?,
                "sensitive_value_count": self.declared.0.len(),
                "validation": facts.decoder.validation,
            }),
            // Markers have taken the place of its secrets, so no declared value is left to check for.
            Origin::Browser { scenario, .. } => serde_json::json!({
                "scenario": scenario,
                "sensitive_value_count": 0,
            }),
        };
        Ok(parameters)
    }

    /// The options by which protobuf is decoded, if it is, with null for each that contains a declared value.
    fn protobuf_options(&self, arena: &Arena) -> Result<Option<serde_json::Value>> {
        let Some(reading) = self.decoding.protobuf else {
            return Ok(None);
        };
        let options = json::to_tree(arena, reading.options)?;
        let without_declared_values = self.declared.null_matching_values(options, arena);
        Ok(json::from_tree(without_declared_values))
    }

    /// Adds the members of `normalized_result`, in sorted order.
    fn write_result(
        &mut self,
        result: &mut Document<'_>,
        facts: &CaptureFacts,
        container: Value<'_>,
        qlog: Option<&quic::Facts>,
        index: Option<&mut IndexWriter<'_>>,
    ) -> Result<()> {
        result.member("artifact", &facts.artifact)?;
        result.tree("container", container)?;
        result.member("decoder", &facts.decoder)?;
        result.member("deviations", &facts.deviations)?;
        result.member("format", &facts.format)?;
        result.member("limitations", &facts.limitations)?;
        result.optional_member("protobuf_coverage", facts.protobuf_coverage.as_ref())?;
        if let Some(qlog) = qlog {
            result.object("qlog", |object| write_qlog(object, qlog))?;
        }
        self.write_records(result, index)?;
        result.optional_member("scenario", facts.scenario.as_ref())?;
        result.member("total_records", &facts.total_records)?;
        result.member("warnings", &facts.warnings)
    }

    /// Adds the member `records`, and a row to `index` for each record.
    fn write_records(
        &mut self,
        result: &mut Document<'_>,
        mut index: Option<&mut IndexWriter<'_>>,
    ) -> Result<()> {
        let add_to_index = |record: Value<'_>, offset| {
            if let Some(index) = &mut index {
                let ordinal = record.get("ordinal").as_u64().unwrap_or_default();
                index.add(Row { ordinal, offset });
            }
        };
        result.records(add_to_index, |emit| {
            for position in 0..self.retained_records() {
                let ordinal = match self.selection {
                    Some(ordinals) => ordinals[position as usize],
                    None => position,
                };
                self.capture.read(ordinal, &mut |record| {
                    let reported = record_to_evidence(self.world, self.declared, record)?;
                    emit(
                        self.decoding
                            .extend(self.world, self.declared, record, reported)?,
                    )
                })?;
            }
            Ok(())
        })
    }

    /// How many records the Evidence holds.
    fn retained_records(&self) -> u64 {
        match self.selection {
            Some(ordinals) => ordinals.len() as u64,
            None => self.capture.total(),
        }
    }
}
