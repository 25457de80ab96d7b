//! The views `stats`, `trace`, `diff` and `secrets`. The commands of those names do the same work, without Evidence.

use afterwire_analysis::filter::Filter;
use afterwire_analysis::passes;
use afterwire_analysis::secrets::{self, Findings};
use afterwire_analysis::triage::{Diff, Needle, Trail};
use afterwire_base::prelude::*;
use afterwire_capture::evidence::{Confidence, Parent};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Derivation, Derive, ViewSource, page};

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
    /// Also email addresses and card numbers.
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
        source.allow_decoding()?;
        let filter = passes::parse_filter(source, "view.filter", &self.filter)?;
        derivation.limitations.extend(filter.warning());
        derivation.report(
            "stats",
            json!(passes::stats(source, &filter, self.limit, None)?),
        )
    }
}

impl Derive for TraceView {
    fn validate(&self) -> Result<()> {
        Needle::new("view.value", &self.value)?;
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        source.allow_decoding()?;
        let needle = Needle::new("view.value", &self.value)?;
        let page = derivation.page(source, "items", |source| {
            let mut trail = Trail::new(&needle);
            source
                .each(&mut |record| trail.add(record))
                .map(|()| (texts(&trail.finish()), json!({})))
        })?;
        // It is likely to be a secret, and Evidence gets passed on.
        derivation.view["value"].take();
        derivation.report("trace", page)
    }
}

impl Derive for DiffView {
    fn validate(&self) -> Result<()> {
        self.other.validate("view.other")?;
        Filter::parse("view.filter", &self.filter)?;
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let filter = Filter::parse("view.filter", &self.filter)?;
        let other = &mut self.other.open(derivation.world, "view.other")?;
        let Parent { id, facts, .. } = other.parent()?;
        derivation.view["other"] = json!({"evidence_id": id});
        let page = derivation.page(source, "items", |source| {
            let Diff {
                same,
                changed,
                missing,
                new,
                common,
                items,
            } = passes::diff(source, other, &filter, &self.ignore)?;
            let mut others =
                json!({"same": same, "changed": changed, "missing": missing, "new": new});
            (others["common"], others["other_evidence_id"]) = (json!(common), json!(id));
            Ok((texts(&items), others))
        })?;
        derivation.links.push(id);
        derivation
            .limitations
            .extend(facts.warnings.into_iter().chain(filter.warning()));
        derivation.confidence = Confidence::Inferred;
        derivation.report("diff", page)
    }
}

impl Derive for SecretsView {
    fn validate(&self) -> Result<()> {
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        source.allow_decoding()?;
        let page = derivation.page(source, "items", |source| {
            let findings = passes::survey(
                source,
                &secrets::Options {
                    personal: self.personal,
                    ..Default::default()
                },
            );
            findings.map(|Findings { items, values }| (texts(&items), json!({"values": values})))
        })?;
        derivation.confidence = Confidence::Inferred;
        derivation.limitations.push(
            "The values of credentials are gone, so their repeats elsewhere are not found."
                .to_owned(),
        );
        derivation.report("secrets", page)
    }
}

fn texts(items: &[impl Serialize]) -> Vec<String> {
    items.iter().map(afterwire_base::json::serialize).collect()
}
