//! `record`: Evidence of a visit that a host has recorded in a browser.
//!
//! Invariant: a secret that the scenario typed is replaced by a marker in the traffic, the report
//! of the visit and the failure, before any of them is written.

use afterwire_analysis::secrets::Markers;
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::world::{GIVEN, World};
use afterwire_capture::capture::Capture;
use afterwire_capture::evidence::{Decoding, Inspection, Origin, Visit};
use afterwire_capture::exchange::Exchange;
use afterwire_capture::formats::{self, Format};
use afterwire_capture::redaction::{Declared, Gate};
use afterwire_capture::scanning::Validation;
use afterwire_capture::source;
use serde::{Deserialize, Serialize};

use super::delivery::{Delivery, Detail};
use super::operation::{Answer, EvidenceDocument, FileUse, Operation};

/// A visit that has been made. Its transactions are a HAR that the host holds in memory, as [`GIVEN`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    /// The scenario, which has only the names of its secrets.
    pub scenario: serde_json::Value,
    /// Their values.
    pub secrets: Vec<String>,
    /// How it went.
    pub visit: Visit,
    /// What could not be recorded.
    pub warnings: Vec<String>,
    /// What the operation is to fail with, once it has kept the Evidence.
    pub failure: Option<Error>,
    /// What to give back. The complete Evidence goes to the file regardless.
    pub detail: Detail,
}

impl Operation for Record {
    type Output = EvidenceDocument;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        vec![FileUse::Retains]
    }

    fn declared(&self) -> Declared<'_> {
        Declared(&self.secrets)
    }

    fn run(&self, world: &dyn World) -> Result<Answer<EvidenceDocument>> {
        let markers = Markers::new(&self.secrets);
        let (_, har) = source::open_file(world, GIVEN)?;
        let content = formats::identify(world, har, Some(Format::Har), &limits::check_capture)?;
        let gate = Gate::excluding(world);
        let capture = Capture::open(world, content, Validation::Lenient, gate, None)?;
        let mut capture = capture.rewriting(|entry, arena| markers.mark_entry(entry, arena));
        capture.rewrite_container(|container, arena| markers.mark_pages(container, arena))?;

        let scenario = markers.mark_strings(&self.scenario)?;
        let visit = markers.mark_strings(&self.visit)?;
        let mut warnings = self.warnings.clone();
        let left_out = count_bodies_left_out(&mut capture)?;
        if left_out > 0 {
            warnings.push(format!(
                "Compressed bodies that could hide a secret, and were left out: {left_out}."
            ));
        }

        let inspection = Inspection {
            world,
            capture: &mut capture,
            origin: Origin::Browser {
                scenario: &scenario,
                visit: &visit,
                warnings: &warnings,
            },
            selection: None,
            declared: Declared::default(),
            decoding: Decoding::default(),
        };
        let delivery = Delivery {
            world,
            detail: self.detail,
            is_kept: true,
        };
        let evidence = inspection.write(&delivery.destinations())?;
        let warnings = delivery.finish(evidence)?;

        let Some(mut failure) = self.failure.clone() else {
            return Ok(Answer::written(warnings));
        };
        failure.message = markers.mark_strings(&failure.message)?;
        failure.remediation.action = markers.mark_strings(&failure.remediation.action)?;
        Err(failure)
    }
}

/// A secret cannot be replaced inside a compressed body, so such a body is null and has a marker.
fn count_bodies_left_out(capture: &mut Capture<'_>) -> Result<usize> {
    let mut count = 0;
    for ordinal in 0..capture.total() {
        capture.read(ordinal, &mut |record| {
            let exchange = Exchange::of(record).unwrap_or_default();
            for body in exchange.bodies() {
                if body.stored.value.is_null() && record.has_marker_at(&body.pointer()) {
                    count += 1;
                }
            }
            Ok(())
        })?;
    }
    Ok(count)
}
