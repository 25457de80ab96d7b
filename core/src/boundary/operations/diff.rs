//! `diff`: the calls of two captures, paired and compared.

use afterwire_analysis::filter::Filter;
use afterwire_analysis::{passes, triage};
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::redaction::{Declared, Gate};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::operation::{Answer, FileUse, Operation};

/// Say what differs between two captures.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(deny_unknown_fields)]
pub struct Diff {
    /// The first run and the second.
    #[schemars(with = "[String; 2]")]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub capture_paths: Runs,
    /// Only the calls that match.
    #[serde(default)]
    pub filter: String,
    /// Leave out the headers, parameters and members of this name.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub ignore: Vec<String>,
    /// Also list the differences that were set aside, and more of those in each body.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub all: bool,
    /// Exit with status 1 if anything differs.
    #[serde(default)]
    #[schemars(skip)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub exit_code: bool,
}

/// The paths of two captures: two words on a command line, and an array of two in JSON.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(from = "[String; 2]", into = "[String; 2]")]
pub struct Runs {
    /// The first run, such as the one that worked.
    pub a: String,
    /// The second.
    pub b: String,
}

impl From<[String; 2]> for Runs {
    fn from([a, b]: [String; 2]) -> Self {
        Self { a, b }
    }
}

impl From<Runs> for [String; 2] {
    fn from(runs: Runs) -> Self {
        [runs.a, runs.b]
    }
}

impl Operation for Diff {
    type Output = triage::Diff;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        let Runs { a, b } = &mut self.capture_paths;
        vec![FileUse::Reads(a), FileUse::Reads(b)]
    }

    fn declared(&self) -> Declared<'_> {
        Declared::default()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<triage::Diff>> {
        let filter = Filter::parse("filter", &self.filter)?;
        let gate = Gate::excluding(world);
        let mut first = Source::open(world, &self.capture_paths.a, gate, None)?;
        let mut second = Source::open(world, &self.capture_paths.b, gate, None)?;

        let options = triage::DiffOptions {
            ignored_names: &self.ignore,
            shows_all: self.all,
        };
        let (diff, filter_warnings) = passes::diff(&mut first, &mut second, &filter, options)?;
        let mut warnings = first.warnings();
        warnings.extend(second.warnings());
        warnings.extend(filter_warnings);
        let fails_check = self.exit_code && diff.summary.has_difference();
        Ok(Answer::new(diff, warnings).failing_check_if(fails_check))
    }
}
