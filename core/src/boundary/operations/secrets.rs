//! `secrets`: the places and kinds of a capture's secrets. Their values are never in the result.

use afterwire_analysis::passes;
use afterwire_analysis::secrets::{Findings, Options, Survey};
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::redaction::{Declared, Record, Role};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::operation::{Answer, FileUse, Operation};

/// Say where passwords, tokens and keys are, without showing them.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(deny_unknown_fields)]
pub struct Secrets {
    /// A capture, an Evidence file, or -.
    #[cfg_attr(feature = "cli", arg(id = "path", value_name = "PATH"))]
    pub capture_path: String,
    /// What counts as a secret.
    #[serde(default)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub options: Options,
    /// Exit with status 1 if a secret is found.
    // Only a command has an exit status, so npm does not offer it.
    #[serde(default)]
    #[schemars(skip)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub fail_on_found: bool,
}

impl Operation for Secrets {
    type Output = Findings;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        vec![FileUse::Reads(&mut self.capture_path)]
    }

    fn declared(&self) -> Declared<'_> {
        Declared::default()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<Findings>> {
        // The first pass learns the secrets, so that the second finds their repeats in any record.
        let survey = Survey::new(&self.options, &[]);
        let substitute = |credential: &str, role: Role<'_>| survey.substitute(credential, role);
        let mut learn = |record: &Record<'_>| survey.learn_record(record);
        let mut source =
            Source::open_substituting(world, &self.capture_path, &substitute, &mut learn)?;
        source.check_decodable()?;

        let findings = passes::finish_survey(&mut source, &survey)?;
        // Evidence still has the places of its credentials, but not their values.
        let has_secret = findings.values > 0 || (source.is_capture() && !findings.items.is_empty());
        let answer = Answer::new(findings, source.warnings());
        Ok(answer.failing_check_if(self.fail_on_found && has_secret))
    }
}
