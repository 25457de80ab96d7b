//! From a source to its model.

use afterwire_api::{Calls, Manifest, Rules, TemplateRule};
use afterwire_base::prelude::*;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::data::call::ToolId;
use super::data::value::{Name, Set};
use super::reads::ReadPlan;
use super::types::Replayed;
use super::writes::Withheld;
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
        let (mut recorder, mut limitations) = self.recorder(source, Calls::within_budget)?;
        source.each(&mut |record| recorder.add(record))?;
        let model = Model::of(recorder)?;
        limitations.push(INFERRED.to_owned());
        limitations.extend(model.timeline.aimless_writes());
        Ok((model, limitations))
    }

    /// Reads the source for its tools. Gives a recorder that has taken no record yet, and the limitations.
    pub(crate) fn recorder(
        &self,
        source: &mut Source<'_>,
        read_calls: fn(&mut Source<'_>, Rules) -> Result<Calls>,
    ) -> Result<(Recorder, Vec<String>)> {
        source.require_recorded("response_body", |own| own.response_body)?;
        let calls = read_calls(source, self.rules)?;
        let manifest = Manifest::new(&calls, self.origin.as_deref(), &self.template_rules, false)?;
        let recorder = Recorder::new(&manifest, self.rules, source.is_scenario());
        let mut limitations = Vec::from_iter(calls.limitations.iter().cloned());
        limitations.extend(manifest.limitations);
        Ok((recorder, limitations))
    }
}

impl Model {
    /// Why a read replays whose bodies were not read.
    pub(crate) const UNREAD: Replayed = Replayed::BodyUnusable;

    /// Takes the plans away from the tools of these names, whose bodies were not read.
    pub(crate) fn give_up_on(&mut self, names: &Set<Name>) {
        let is_named = |tool: ToolId| names.contains(&self.timeline.tools[tool].name);
        for (_, plan) in self.reads.iter_mut().filter(|(tool, _)| is_named(**tool)) {
            let reason = Self::UNREAD;
            *plan = ReadPlan::Recorded { reason };
        }
        for (_, plan) in self.writes.iter_mut().filter(|(tool, _)| is_named(**tool)) {
            plan.reason = Some(Withheld::BodyUnusable);
        }
    }
}
