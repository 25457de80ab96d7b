//! `diagnose`: why calls failed or were slow, by the built-in rules and by any analyzer plugins.

use afterwire_analysis::diagnosis::{Diagnoser, Diagnosis, Finding, Scrutiny};
use afterwire_analysis::filter::Filter;
use afterwire_analysis::triage::Citing;
use afterwire_api::Calls;
use afterwire_base::plugins::{Kind, Severity};
use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, Plugin, Push, Sink, World};
use afterwire_capture::redaction::facts::FirstUses;
use afterwire_capture::redaction::{Declared, Gate, Record};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::operation::{Answer, FileUse, Operation};
use crate::boundary::views::analyzers::Analysis;

/// Say why calls failed or were slow, and what to do about it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(deny_unknown_fields)]
pub struct Diagnose {
    /// A capture, an Evidence file, or -.
    #[cfg_attr(feature = "cli", arg(id = "path", value_name = "PATH"))]
    pub capture_path: String,
    /// Only the records that match. Their causes are still looked for in all.
    #[serde(default)]
    pub filter: String,
    /// Write a report in Markdown, without secrets.
    // The result is then not JSON, so npm does not offer it.
    #[serde(default)]
    #[schemars(skip)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub markdown: bool,
    /// Exit with status 1 if a finding is at least this grave.
    #[serde(default)]
    #[schemars(skip)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "SEVERITY", value_parser = afterwire_base::cli::one_of::<Severity>()))]
    pub fail_on: Option<Severity>,
}

impl Operation for Diagnose {
    type Output = Diagnosis;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        vec![FileUse::Reads(&mut self.capture_path)]
    }

    fn declared(&self) -> Declared<'_> {
        Declared::default()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<Diagnosis>> {
        let filter = Filter::parse("filter", &self.filter)?;
        self.run_on(world, &filter, Citing::FirstFew)
    }
}

impl Diagnose {
    /// Examines the records that `filter` admits, whatever the arguments' own filter is.
    pub(crate) fn run_on(
        &self,
        world: &dyn World,
        filter: &Filter,
        citing: Citing,
    ) -> Result<Answer<Diagnosis>> {
        let first_uses = FirstUses::default();
        let mut diagnoser = Diagnoser::new(filter, citing);
        let mut observe = |record: &Record<'_>| diagnoser.observe(record);
        let gate = gate(world, filter, &first_uses);
        let mut source = Source::open(world, &self.capture_path, gate, Some(&mut observe))?;

        let (diagnosis, warnings) = self.conclude(diagnoser, &mut source, filter)?;
        let has_failed = self
            .fail_on
            .is_some_and(|severity| diagnosis.reaches(severity));
        let answer = if self.markdown && citing != Citing::ForCombining {
            let mut output = Sink::new(world, Destination::Output)?;
            output.push_bytes(diagnosis.to_markdown().as_bytes());
            output.finish()?;
            Answer::written(warnings)
        } else {
            Answer::new(diagnosis, warnings)
        };
        Ok(answer.failing_check_if(has_failed))
    }

    /// The diagnosis of a source that is open already, and warnings about what could not be examined.
    pub fn examine(&self, source: &mut Source<'_>) -> Result<(Diagnosis, Vec<String>)> {
        let filter = Filter::parse("filter", &self.filter)?;
        let first_uses = FirstUses::default();
        let mut diagnoser = Diagnoser::new(&filter, Citing::FirstFew);
        let gate = gate(source.world, &filter, &first_uses);
        source.each_through(gate, &mut |record| diagnoser.observe(record))?;
        self.conclude(diagnoser, source, &filter)
    }

    /// Ends the work of a `diagnoser` that has observed every record of `source`.
    fn conclude(
        &self,
        diagnoser: Diagnoser<'_>,
        source: &mut Source<'_>,
        filter: &Filter,
    ) -> Result<(Diagnosis, Vec<String>)> {
        source.check_decodable()?;
        Calls::require_http(source.format())?;
        let mut warnings = source.warnings();
        warnings.extend(diagnoser.warnings());

        let analyzers = Plugin::all(source.world, Kind::Analyzer);
        let analysis = Analysis::run(source, &analyzers, filter)?;
        warnings.extend(analysis.failures.into_iter().map(|failure| failure.message));
        let from_plugins = analysis.findings.into_iter();
        let from_plugins =
            from_plugins.map(|(plugin, finding)| Finding::from_plugin(plugin, finding));

        // A report leaves the machine, which is worth another pass.
        let scrutiny = if self.markdown {
            Scrutiny::AllRecords
        } else {
            Scrutiny::LikelyRecords
        };
        let diagnosis = diagnoser.finish(source, from_plugins.collect(), scrutiny)?;
        Ok((diagnosis, warnings))
    }
}

fn gate<'g>(world: &'g dyn World, filter: &Filter, first_uses: &'g FirstUses) -> Gate<'g> {
    let gate = Gate::excluding(world).needing_messages(filter.needed_messages());
    gate.with_facts(Some(first_uses))
}
