//! `capture_browser_scenario`: Evidence of what a host has recorded in a browser.

use afterwire_analysis::secrets::Markers;
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::world::{GIVEN, World};
use afterwire_capture::capture::Capture;
use afterwire_capture::evidence::{Inspection, Origin, Visit};
use afterwire_capture::exchange::Exchange;
use afterwire_capture::formats::{self, Format};
use afterwire_capture::redaction::Gate;
use afterwire_capture::scanning::Validation;
use serde::{Deserialize, Serialize};

use super::Detail;
use super::inspect::Delivery;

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

impl Record {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let (markers, (_, file)) = (
            Markers::new(&self.secrets),
            afterwire_capture::source::open_file(world, GIVEN)?,
        );
        let content = formats::identify(world, file, Some(Format::Har), &limits::check_capture)?;
        let capture = Capture::open(
            world,
            content,
            Validation::Lenient,
            Gate::excluding(world),
            None,
        )?;
        let capture = &mut capture.rewriting(|entry, arena| markers.in_entry(entry, arena));
        let (scenario, visit) = (
            &markers.in_own(&self.scenario)?,
            &markers.in_own(&self.visit)?,
        );
        let warnings =
            &Vec::from_iter(self.warnings.iter().cloned().chain(packed_bodies(capture)?));
        let origin = Origin::Browser {
            scenario,
            visit,
            warnings,
        };
        let (selection, declared, decoding) = Default::default();
        let inspection = Inspection {
            world,
            capture,
            origin,
            selection,
            declared,
            decoding,
        };
        let delivery = Delivery {
            world,
            detail: self.detail,
            is_kept: true,
        };
        let warnings = delivery.finish(inspection.write(&delivery.destinations())?)?;
        let Some(mut failure) = self.failure.clone() else {
            return Ok(warnings);
        };
        (failure.message, failure.remediation.action) =
            markers.in_own(&(failure.message.clone(), failure.remediation.action.clone()))?;
        Err(failure)
    }
}

/// Says how many bodies had to be left out for the secrets' sake.
fn packed_bodies(capture: &mut Capture<'_>) -> Result<Option<String>> {
    let mut count = 0;
    for ordinal in 0..capture.total() {
        capture.read(ordinal, &mut |record| {
            let exchange = Exchange::of(record).unwrap_or_default();
            let bodies = exchange
                .bodies()
                .filter(|body| record.has_marker_at(&body.pointer()));
            count += bodies.filter(|body| body.stored.value.is_null()).count();
            Ok(())
        })?;
    }
    Ok((count > 0).then(|| {
        format!("Compressed bodies that could hide a secret, and were left out: {count}.")
    }))
}
