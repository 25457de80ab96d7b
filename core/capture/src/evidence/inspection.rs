//! Writes the complete Evidence of an open capture.

use alloc::rc::Rc;

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{Destination, File, World};
use serde_json::json;

use super::document::Written;
use super::index::{self, Row};
use super::report::{report, report_container};
use super::{Artifact, CaptureFacts, Confidence, Decoding, Envelope, Parent, Visit};
use crate::capture::Capture;
use crate::formats::Format;
use crate::protobuf::CoverageStatus;
use crate::quic;
use crate::redaction::Declared;

pub(super) const PREDICATE_TYPE: &str = "afterwire.web-network-capture";

const HISTORICAL: &str =
    "This is what a producer recorded. It proves nothing about what ran or is deployed.";
const POSITIONAL: &str =
    "Only transport credentials and declared values are excluded. Other secrets remain.";
const SELECTED: &str = "Only selected records are here. What they lack may be in the others.";
const PARTIAL: &str =
    "Not every protobuf body is decoded in full, so a missing field may yet have been sent.";
const NO_DIGEST: &str =
    "The file's digest holds a declared value, so the digest and the subject are left out.";

/// What to put in Evidence of a capture.
pub struct Inspection<'i, 'w> {
    pub world: &'i dyn World,
    pub capture: &'i mut Capture<'w>,
    pub origin: Origin<'i>,
    /// Valid and distinct ordinals; `None` for all.
    pub selection: Option<&'i [u64]>,
    pub declared: Declared<'i>,
    pub decoding: Decoding<'i>,
}

/// Where a capture came from.
#[derive(Clone, Copy)]
pub enum Origin<'i> {
    File(&'i Artifact),
    Browser {
        scenario: &'i serde_json::Value,
        visit: &'i Visit,
        warnings: &'i [String],
    },
}

impl Artifact {
    /// Hashes `file`, which the caller named `path`.
    pub fn of(
        world: &dyn World,
        (path, file): (&str, File),
        declared: Declared<'_>,
    ) -> Result<Self> {
        let sha256 = declared.clear(hex::encode(world.sha256(file.handle)?));
        Ok(Self {
            path: declared.clear(path).unwrap_or_default().to_owned(),
            sha256,
            bytes: file.bytes,
        })
    }
}

impl Inspection<'_, '_> {
    /// Writes the Evidence to each destination. With none, this still finds its id.
    pub fn write(self, destinations: &[Destination]) -> Result<Parent> {
        let mut facts = self.facts();
        if let Some(selection) = self.selection.filter(|_| facts.format != Format::Qlog) {
            let coverage = self
                .decoding
                .rehearse(self.capture, selection, self.declared)?;
            let is_partial = coverage.status == CoverageStatus::Partial;
            facts.limitations.extend(
                self.declared
                    .clear(PARTIAL)
                    .filter(|_| is_partial)
                    .map(str::to_owned),
            );
            facts.protobuf_coverage = Some(coverage);
        }
        self.write_with(facts, destinations)
    }

    fn write_with(self, facts: CaptureFacts, destinations: &[Destination]) -> Result<Parent> {
        let Self {
            world,
            capture,
            origin,
            selection,
            declared,
            decoding,
        } = self;
        let qlog = quic::gather(capture, declared)?.map(Rc::new);
        let arena = Arena::new();
        let container = report_container(world, declared, capture.container(&arena)?, &arena)?;
        let retained_records = selection.map_or(capture.total(), |ordinals| ordinals.len() as u64);
        let options = decoding
            .protobuf
            .map(|reading| json::to_tree(&arena, reading.options))
            .transpose()?;
        let options = options.and_then(|options| {
            json::from_tree::<serde_json::Value>(declared.values_of(options, &arena))
        });
        let parameters = match origin {
            // Markers have taken the place of its secrets, so no declared value is left to check for.
            Origin::Browser { scenario, .. } => {
                json!({"scenario": scenario, "sensitive_value_count": 0})
            }
            Origin::File(_) => json!({
                "capture_path": facts.artifact.path,
                "format": facts.format,
                "record_ordinals": selection,
                "decompress": decoding.decompress,
                "protobuf": options,
                "sensitive_value_count": declared.0.len(),
                "validation": facts.decoder.validation,
            }),
        };
        let envelope = Envelope {
            operation: facts.operation(),
            predicate_type: PREDICATE_TYPE,
            parameters,
            confidence: Confidence::Observed,
            plugins: Vec::new(),
            limitations: facts.limitations.clone(),
            evidence_links: Vec::new(),
            clock: qlog.as_ref().map(|qlog| qlog.clock.clone()),
        };
        let is_kept = destinations.contains(&Destination::File);
        let mut index = is_kept.then(|| index::Writer::new(world)).transpose()?;
        let note = |record: Value<'_>, offset| {
            let ordinal = record.get("ordinal").as_u64().unwrap_or_default();
            index
                .iter_mut()
                .for_each(|index| index.add(Row { ordinal, offset }));
        };
        let Written { id, spool } = envelope.write(world, destinations, &facts, |result| {
            result.member("artifact", &facts.artifact)?;
            result.tree("container", container)?;
            result.member("decoder", &facts.decoder)?;
            result.member("deviations", &facts.deviations)?;
            result.member("format", &facts.format)?;
            result.member("limitations", &facts.limitations)?;
            result.optional("protobuf_coverage", facts.protobuf_coverage.as_ref())?;
            if let Some(qlog) = &qlog {
                result.object("qlog", |facet| super::qlog::write(facet, qlog))?;
            }
            result.records(note, |emit| {
                (0..retained_records).try_for_each(|position| {
                    let ordinal =
                        selection.map_or(position, |ordinals| ordinals[position as usize]);
                    capture.read(ordinal, &mut |record| {
                        emit(decoding.extend(
                            world,
                            declared,
                            record,
                            report(world, declared, record)?,
                        )?)
                    })
                })
            })?;
            result.optional("scenario", facts.scenario.as_ref())?;
            result.member("total_records", &facts.total_records)?;
            result.member("warnings", &facts.warnings)
        })?;
        let parent = Parent {
            id,
            facts,
            retained_records,
            container: Parent::brief(container),
            sensitive_value_count: Some(declared.0.len() as u64),
            clock: envelope.clock,
            qlog,
            spool,
        };
        index
            .map_or(Ok(()), |index| index.finish(&parent))
            .map(|()| parent)
    }

    fn facts(&self) -> CaptureFacts {
        let is_subset = self
            .selection
            .is_some_and(|ordinals| (ordinals.len() as u64) < self.capture.total());
        let own = [
            is_subset.then_some(SELECTED),
            matches!(self.origin, Origin::File(Artifact { sha256: None, .. })).then_some(NO_DIGEST),
            Some(HISTORICAL),
            Some(POSITIONAL),
        ];
        let own = own
            .into_iter()
            .flatten()
            .filter_map(|text| self.declared.clear(text))
            .map(str::to_owned);
        let (artifact, scenario, deviations, warnings, limitations) = match self.origin {
            Origin::File(artifact) => {
                let capture = &self.capture;
                (
                    artifact.clone(),
                    None,
                    capture.deviations(),
                    capture.warnings(),
                    capture.limitations(),
                )
            }
            Origin::Browser {
                visit, warnings, ..
            } => {
                let limitations = warnings
                    .iter()
                    .cloned()
                    .chain(visit.limitations())
                    .collect();
                (
                    Artifact::default(),
                    Some(visit.clone()),
                    Vec::new(),
                    warnings.to_vec(),
                    limitations,
                )
            }
        };
        CaptureFacts {
            artifact,
            format: self.capture.format(),
            decoder: self.capture.decoder().clone(),
            total_records: self.capture.total(),
            deviations,
            warnings,
            protobuf_coverage: None,
            limitations: limitations.into_iter().chain(own).collect(),
            scenario,
        }
    }
}
