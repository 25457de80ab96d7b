//! The arguments of the two views of the state, and the way from a source to its model.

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
    /// The model by the standard rules, and its limitations. It reads the source twice: for its tools, then for their
    /// bodies.
    pub fn model(&self, source: &mut Source<'_>) -> Result<(Model, Vec<String>)> {
        let (mut recorder, mut limitations) = self.recorder(source)?;
        source.each(&mut |record| recorder.add(record))?;
        let model = Model::learn(recorder)?;
        limitations.push(INFERRED.to_owned());
        limitations.extend(model.timeline.redacted_writes_limitation());
        Ok((model, limitations))
    }

    /// Reads the source for its tools. Gives a recorder that has taken no record yet, and the limitations.
    fn recorder(&self, source: &mut Source<'_>) -> Result<(Recorder, Vec<String>)> {
        source.require_recorded("response_body", |recorded| recorded.response_body)?;
        let calls = Calls::within_budget(source, Rules::Standard)?;
        let manifest = Manifest::new(&calls, self.origin.as_deref(), &self.template_rules, false)?;
        let recorder = Recorder::new(&manifest, source.is_scenario());
        let mut limitations = Vec::from_iter(calls.limitations.iter().cloned());
        limitations.extend(manifest.limitations);
        Ok((recorder, limitations))
    }
}
