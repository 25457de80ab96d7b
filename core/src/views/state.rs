//! The views of an application's state: `environment-state` and `environment-coverage`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::api::{calls, check_rules};
use super::{Derivation, Derive, Source};
use crate::api::{Manifest, Rules, TemplateRule};
use crate::evidence::Confidence;
use crate::prelude::*;
use crate::state::{Model, Recorder};

const INFERRED: &str =
    "Types, identities, query roles and write rules are inferred from the recorded calls.";

/// An application's initial data, and a checked plan for each read and write.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StateView {
    /// `extended` is what a stand-in uses.
    #[serde(default)]
    pub rules: Rules,
    /// Those of the manifest.
    #[serde(default)]
    pub template_rules: Vec<TemplateRule>,
    /// That of the manifest.
    #[serde(default)]
    pub origin: Option<String>,
}

/// Which reads and writes that state serves, and what to record for the others.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct CoverageView(pub StateView);

impl StateView {
    /// Reads the source twice: for its tools, then for their bodies. Also gives the limitations.
    pub(crate) fn model(&self, source: &mut Source<'_>) -> Result<(Model, Vec<String>)> {
        source.require("response_body", |own| own.response_body)?;
        let calls = calls(source, self.rules)?;
        let manifest = Manifest::of(&calls, self.origin.as_deref(), &self.template_rules, false)?;
        let mut recorder = Recorder::new(&manifest, self.rules, source.is_scenario());
        let mut limitations: Vec<_> = calls
            .limitations
            .iter()
            .cloned()
            .chain(manifest.limitations)
            .collect();
        drop(calls);
        source.each(&mut |record| recorder.add(record))?;
        let model = Model::of(recorder)?;
        limitations.push(INFERRED.to_owned());
        limitations.extend(model.timeline.aimless_writes());
        Ok((model, limitations))
    }

    fn report(
        &self,
        kind: &str,
        mut derivation: Derivation<'_>,
        source: &mut Source<'_>,
        report: fn(&Model) -> serde_json::Value,
    ) -> Result<()> {
        let (model, limitations) = self.model(source)?;
        let mut report = report(&model);
        derivation.confidence = Confidence::Inferred;
        derivation.limitations.extend(limitations);
        report["limitations"] = json!(derivation.limitations);
        report["parent_operation"] = derivation.parent.facts.operation().into();
        derivation.report(kind, report)
    }
}

impl Derive for StateView {
    fn validate(&self) -> Result<()> {
        check_rules(&self.template_rules)
    }

    fn write(&self, derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        self.report("environment-state", derivation, source, Model::report)
    }
}

impl Derive for CoverageView {
    fn validate(&self) -> Result<()> {
        self.0.validate()
    }

    fn write(&self, derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        self.0
            .report("environment-coverage", derivation, source, |model| {
                json!(model.coverage())
            })
    }
}
