//! From a source to its model.

use afterwire_api::{Calls, Manifest, Rules, TemplateRule};
use afterwire_base::prelude::*;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Model, Recorder};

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

impl StateView {
    /// Reads the source twice: for its tools, then for their bodies. Also gives the limitations.
    pub fn model(&self, source: &mut Source<'_>) -> Result<(Model, Vec<String>)> {
        source.require_recorded("response_body", |own| own.response_body)?;
        let calls = Calls::from_source(source, self.rules)?;
        let manifest = Manifest::new(&calls, self.origin.as_deref(), &self.template_rules, false)?;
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
}
