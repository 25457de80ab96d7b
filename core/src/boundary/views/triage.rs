//! The views `stats`, `trace`, `diff` and `secrets`.
//!
//! Each runs one analysis over the records, and writes what it finds as Evidence. The commands of those names run the
//! same analyses without Evidence. Unlike them, a view never sees a credential's value.

use afterwire_analysis::filter::Filter;
use afterwire_analysis::triage::{DiffOptions, DiffSummary, IncompleteCalls, Needle, Trail};
use afterwire_analysis::{passes, secrets};
use afterwire_base::prelude::*;
use afterwire_capture::evidence::Confidence;
use afterwire_capture::source::{Source, ViewSource};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::derivation::{Derivation, Derive};
use super::page::{self, Found, PagedSearch};
use super::report::{Report, sorted_json};

/// Failures by endpoint and cause, slow and large calls, hosts, redirects and repeats. For a qlog: streams, loss, RTT.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatsView {
    /// Only the calls that match, as for `list`.
    #[serde(default)]
    pub filter: String,
    /// The most items in each list.
    #[serde(default = "page::default_limit::<10>")]
    pub limit: u64,
}

/// Where a value was issued and used, also URL-, JSON- or base64-encoded. Credential headers are not searched.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TraceView {
    /// The exact text.
    pub value: String,
    /// How many places to skip.
    #[serde(default)]
    pub offset: u64,
    /// The most to give.
    #[serde(default = "page::default_limit::<50>")]
    pub limit: u64,
}

/// The calls that are missing, new or changed in a second capture, with ids and clocks set aside.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffView {
    /// The second capture, named like `source`.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub other: ViewSource,
    /// Only the calls that match, as for `list`.
    #[serde(default)]
    pub filter: String,
    /// Further names of headers and members to set aside.
    #[serde(default)]
    pub ignore: Vec<String>,
    /// How many differences to skip.
    #[serde(default)]
    pub offset: u64,
    /// The most to give.
    #[serde(default = "page::default_limit::<20>")]
    pub limit: u64,
}

/// The places and kinds of passwords, tokens and keys. Never their values.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretsView {
    /// Also personal data, such as names and addresses.
    #[serde(default)]
    pub personal: bool,
    /// How many findings to skip.
    #[serde(default)]
    pub offset: u64,
    /// The most to give.
    #[serde(default = "page::default_limit::<50>")]
    pub limit: u64,
}

impl Derive for StatsView {
    fn validate(&self) -> Result<()> {
        Filter::parse("view.filter", &self.filter)?;
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        source.check_decodable()?;
        let filter = passes::parse_filter(source, "view.filter", &self.filter)?;
        let mut undecided = IncompleteCalls::default();
        let stats = passes::stats(source, &filter, &mut undecided, self.limit, None)?;
        derivation.limitations.extend(filter.warnings(&undecided));
        derivation.write_report("stats", Report::new(&stats))
    }
}

/// What every page of a trace has beside its places.
#[derive(Serialize)]
struct TraceTotals {
    /// The calls that may have had the value too.
    #[serde(skip_serializing_if = "IncompleteCalls::is_empty")]
    unsearched: IncompleteCalls,
}

impl Derive for TraceView {
    fn validate(&self) -> Result<()> {
        Needle::new("view.value", &self.value)?;
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        source.check_decodable()?;
        let needle = Needle::new("view.value", &self.value)?;
        let search = PagedSearch {
            arguments: &derivation.arguments,
            rows_member: "items",
            offset: self.offset,
            limit: self.limit,
        };
        let report = search.run(source, |source| {
            let mut trail = Trail::new(&needle);
            source.each(&mut |record| trail.add(record))?;
            let (occurrences, unsearched) = trail.finish();
            Ok(Found::new(&occurrences, &TraceTotals { unsearched }))
        })?;
        // The value is likely to be a secret, and Evidence gets passed on.
        derivation.arguments["value"] = serde_json::Value::Null;
        derivation.write_report("trace", report)
    }
}

/// How the Evidence of a diff states its second capture, however the caller named that.
#[derive(Serialize)]
struct OtherCapture<'o> {
    evidence_id: &'o str,
}

/// What every page of a diff has beside its differences.
#[derive(Serialize)]
struct DiffTotals<'t> {
    #[serde(flatten)]
    summary: &'t DiffSummary,
    other_evidence_id: &'t str,
    /// Remembered with the search, and then moved to the view's limitations.
    filter_warnings: Vec<String>,
}

impl Derive for DiffView {
    fn validate(&self) -> Result<()> {
        self.other.validate("view.other")?;
        Filter::parse("view.filter", &self.filter)?;
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let filter = Filter::parse("view.filter", &self.filter)?;
        let mut other_source = self.other.open(derivation.world, "view.other")?;
        let other_parent = other_source.parent()?;
        // This comes before the search, so that one is remembered for that capture's content and not for its path.
        derivation.arguments["other"] = sorted_json(&OtherCapture {
            evidence_id: &other_parent.id,
        });

        let search = PagedSearch {
            arguments: &derivation.arguments,
            rows_member: "items",
            offset: self.offset,
            limit: self.limit,
        };
        let mut report = search.run(source, |source| {
            let options = DiffOptions {
                ignored_names: &self.ignore,
                shows_all: false,
            };
            let (diff, filter_warnings) =
                passes::diff(source, &mut other_source, &filter, options)?;
            let totals = DiffTotals {
                summary: &diff.summary,
                other_evidence_id: &other_parent.id,
                filter_warnings,
            };
            Ok(Found::new(&diff.items, &totals))
        })?;

        derivation.confidence = Confidence::Inferred;
        derivation.evidence_links.push(other_parent.id);
        derivation.limitations.extend(other_parent.facts.warnings);
        let filter_warnings: Option<Vec<String>> = report.remove("filter_warnings");
        derivation
            .limitations
            .extend(filter_warnings.unwrap_or_default());
        derivation.write_report("diff", report)
    }
}

/// What every page of secrets has beside its findings.
#[derive(Serialize)]
struct SecretsTotals {
    /// How many different secrets there are.
    values: usize,
}

impl Derive for SecretsView {
    fn validate(&self) -> Result<()> {
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        const NO_REPEATS: &str =
            "The values of credentials are gone, so their repeats elsewhere are not found.";

        source.check_decodable()?;
        let options = secrets::Options {
            personal: self.personal,
            ..Default::default()
        };
        let search = PagedSearch {
            arguments: &derivation.arguments,
            rows_member: "items",
            offset: self.offset,
            limit: self.limit,
        };
        let report = search.run(source, |source| {
            let findings = passes::find_secrets(source, &options)?;
            let totals = SecretsTotals {
                values: findings.values,
            };
            Ok(Found::new(&findings.items, &totals))
        })?;

        derivation.confidence = Confidence::Inferred;
        derivation.limitations.push(NO_REPEATS.to_owned());
        derivation.write_report("secrets", report)
    }
}
