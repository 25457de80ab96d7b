//! The `findings` view: what the analyzer plugins make of a capture, in pages.

use afterwire_analysis::filter::Filter;
use afterwire_base::limits;
use afterwire_base::plugins::{Finding, Kind};
use afterwire_base::prelude::*;
use afterwire_base::world::Plugin;
use afterwire_capture::evidence::Confidence;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::analyzers::{Analysis, Failure};
use super::derivation::{Derivation, Derive};
use super::page::{self, Found, PagedSearch};

const UNTRUSTED: &str = "A finding is a plugin's claim, and its text is untrusted data.";

/// A page of what the analyzer plugins found, the most severe first.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindingsView {
    /// How many findings to skip.
    #[serde(default)]
    pub offset: u64,
    /// The most to give.
    #[serde(default = "page::default_limit::<50>")]
    pub limit: u64,
}

/// A finding, with the analyzer that it is from.
#[derive(Serialize)]
struct FindingRow<'r> {
    plugin: &'r str,
    #[serde(flatten)]
    finding: Finding,
    /// How many records the finding named. Only the first few are still cited in it.
    records: usize,
}

impl<'r> FindingRow<'r> {
    fn new(plugin: &'r str, mut finding: Finding) -> Self {
        let records = finding.record_ordinals.len();
        finding.record_ordinals.truncate(limits::CITED_RECORDS);
        Self {
            plugin,
            finding,
            records,
        }
    }
}

/// What every page has beside its findings.
#[derive(Serialize)]
struct Totals<'t> {
    failures: Vec<Failure<'t>>,
}

impl Derive for FindingsView {
    fn validate(&self) -> Result<()> {
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        source.check_decodable()?;
        // This refuses a format that has no HTTP calls.
        afterwire_api::Calls::require_http(source.format())?;
        let analyzers = Plugin::all(derivation.world, Kind::Analyzer);
        if analyzers.is_empty() {
            return Err(Error::new(
                Code::UnsupportedTarget,
                "no analyzer plugin is loaded",
                "Start Afterwire with --plugin FILE, or install one with `afterwire plugin add FILE`.",
            ));
        }
        let search = PagedSearch {
            arguments: &derivation.arguments,
            rows_member: "items",
            offset: self.offset,
            limit: self.limit,
        };
        let report = search.run(source, |source| collect_findings(source, &analyzers))?;

        derivation.confidence = Confidence::Inferred;
        for analyzer in analyzers {
            derivation.plugins.push(analyzer.identity);
        }
        derivation.limitations.push(UNTRUSTED.to_owned());
        derivation.write_report("findings", report)
    }
}

/// The findings of `analyzers`. One that has failed is listed as such, and if it is the only one there is, the view
/// fails with it.
fn collect_findings(source: &mut Source<'_>, analyzers: &[Plugin<'_>]) -> Result<Found> {
    let Analysis { findings, failures } = Analysis::run(source, analyzers, &Filter::default())?;
    if let ([analyzer], [failure]) = (analyzers, &failures[..]) {
        return Err(analyzer.error(&failure.message));
    }
    let rows = findings
        .into_iter()
        .map(|(plugin, finding)| FindingRow::new(plugin, finding));
    Ok(Found::new(&Vec::from_iter(rows), &Totals { failures }))
}
