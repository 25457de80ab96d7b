//! The views of an application's state: `environment-state` and `environment-coverage`.

use afterwire_base::prelude::*;
use afterwire_capture::evidence::Confidence;
use afterwire_capture::source::Source;
use afterwire_standin::state::{Model, StateView};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::api::check_rules;
use super::{Derivation, Derive};

/// Which reads and writes that state serves, and what to record for the others.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct CoverageView(pub StateView);

fn report(
    view: &StateView,
    kind: &str,
    mut derivation: Derivation<'_>,
    source: &mut Source<'_>,
    report: fn(&Model) -> serde_json::Value,
) -> Result<()> {
    let (model, limitations) = view.model(source)?;
    let mut report = report(&model);
    derivation.confidence = Confidence::Inferred;
    derivation.limitations.extend(limitations);
    report["limitations"] = json!(derivation.limitations);
    report["parent_operation"] = derivation.parent.facts.operation().into();
    derivation.report(kind, report)
}

impl Derive for StateView {
    fn validate(&self) -> Result<()> {
        check_rules(&self.template_rules)
    }

    fn write(&self, derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        report(self, "environment-state", derivation, source, Model::report)
    }
}

impl Derive for CoverageView {
    fn validate(&self) -> Result<()> {
        self.0.validate()
    }

    fn write(&self, derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        report(
            &self.0,
            "environment-coverage",
            derivation,
            source,
            |model| json!(model.coverage()),
        )
    }
}
