//! `stats`: the figures of a capture, counted in one pass.

use afterwire_analysis::filter::Filter;
use afterwire_analysis::passes;
use afterwire_analysis::triage::{self, Citing, HttpTally, IncompleteCalls};
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::redaction::{Declared, Gate, Record};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::operation::{Answer, FileUse, Operation};
use crate::boundary::views;

const DEFAULT_LIMIT: u64 = 10;

/// Say what failed, what was slow, and what was large or repeated.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(deny_unknown_fields)]
pub struct Stats {
    /// A capture, an Evidence file, or -.
    #[cfg_attr(feature = "cli", arg(id = "path", value_name = "PATH"))]
    pub capture_path: String,
    /// Only the records that match.
    #[serde(default)]
    pub filter: String,
    /// The most rows in each section.
    #[serde(default = "views::default_limit::<DEFAULT_LIMIT>")]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = DEFAULT_LIMIT))]
    pub limit: u64,
}

impl Operation for Stats {
    type Output = triage::Stats;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        vec![FileUse::Reads(&mut self.capture_path)]
    }

    fn declared(&self) -> Declared<'_> {
        Declared::default()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<triage::Stats>> {
        let filter = Filter::parse("filter", &self.filter)?;
        self.run_on(world, &filter, Citing::FirstFew)
    }
}

impl Stats {
    /// Counts the records that `filter` admits, whatever the arguments' own filter is.
    pub(crate) fn run_on(
        &self,
        world: &dyn World,
        filter: &Filter,
        citing: Citing,
    ) -> Result<Answer<triage::Stats>> {
        let mut tally = HttpTally::new(self.limit, citing);
        let mut undecided = IncompleteCalls::default();
        let mut count =
            |record: &Record<'_>| passes::count_call(&mut tally, filter, &mut undecided, record);
        let gate = Gate::excluding(world).needing_messages(filter.needed_messages());
        let mut source = Source::open(world, &self.capture_path, gate, Some(&mut count))?;
        source.check_decodable()?;

        let stats = passes::stats(&mut source, filter, &mut undecided, self.limit, Some(tally))?;
        let mut warnings = source.warnings();
        warnings.extend(filter.warnings(&undecided));
        Ok(Answer::new(stats, warnings))
    }
}
