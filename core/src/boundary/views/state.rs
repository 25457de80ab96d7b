//! The views of an application's state: `environment-state` and `environment-coverage`.
//!
//! Both learn a stand-in's model from the records. One writes the model, and the other what it can serve. Neither
//! starts a stand-in.

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use afterwire_capture::evidence::Confidence;
use afterwire_capture::source::Source;
use afterwire_standin::standin::Study;
use afterwire_standin::state::StateView;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::api::check_template_rules;
use super::derivation::{Derivation, Derive};
use super::report::Report;

/// Which reads and writes that state serves, and what to record for the others.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct CoverageView(pub StateView);

impl Derive for StateView {
    fn validate(&self) -> Result<()> {
        check_template_rules(&self.template_rules)
    }

    fn write(&self, derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let (state, limitations) = match self.rules {
            Rules::Standard => {
                let (model, limitations) = self.model(source)?;
                (model.report(), limitations)
            }
            Rules::Extended => {
                let study = Study::new(self, source)?;
                (study.state(), study.limitations())
            }
        };
        let report = Report::from_json(state);
        write_model_report(derivation, "environment-state", report, limitations)
    }
}

impl Derive for CoverageView {
    fn validate(&self) -> Result<()> {
        self.0.validate()
    }

    fn write(&self, derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let (coverage, limitations) = match self.0.rules {
            Rules::Standard => {
                let (model, limitations) = self.0.model(source)?;
                (model.coverage().into(), limitations)
            }
            Rules::Extended => {
                let study = Study::new(&self.0, source)?;
                (study.coverage(), study.limitations())
            }
        };
        let report = Report::new(&coverage);
        write_model_report(derivation, "environment-coverage", report, limitations)
    }
}

/// Writes a `report` on a model as inferred, with the model's limitations after those of the parent.
fn write_model_report(
    mut derivation: Derivation<'_>,
    kind: &str,
    mut report: Report,
    model_limitations: impl IntoIterator<Item = String>,
) -> Result<()> {
    derivation.confidence = Confidence::Inferred;
    derivation.limitations.extend(model_limitations);
    report.set("limitations", &derivation.limitations);
    report.set("parent_operation", &derivation.parent.facts.operation());
    derivation.write_report(kind, report)
}
