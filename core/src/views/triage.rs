//! The views `stats`, `trace`, `diff` and `secrets`. The commands of those names do the same work, without Evidence.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::page;
use super::{Derivation, Derive, Source, ViewSource};
use crate::evidence::{Confidence, Parent};
use crate::exchange::Exchange;
use crate::filter::Filter;
use crate::prelude::*;
use crate::redaction::Record;
use crate::rows::{Call, Row};
use crate::search::Place;
use crate::search::places::{self, Spot};
use crate::secrets::{self, Findings, Survey};
use crate::tree::Arena;
use crate::triage::{Comparison, Connections, Diff, Needle, Run, Stats, Tally, Trail};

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
        let filter = source.filter("view.filter", &self.filter)?;
        derivation.limitations.extend(filter.warning());
        derivation.report("stats", json!(source.stats(&filter, self.limit, None)?))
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
            source.each(&mut |record| trail.add(record)).map(|()| (texts(&trail.finish()), json!({})))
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
            let Diff { same, changed, missing, new, common, items } =
                source.diff(other, &filter, &self.ignore)?;
            let mut others = json!({"same": same, "changed": changed, "missing": missing, "new": new});
            (others["common"], others["other_evidence_id"]) = (json!(common), json!(id));
            Ok((texts(&items), others))
        })?;
        derivation.links.push(id);
        derivation.limitations.extend(facts.warnings.into_iter().chain(filter.warning()));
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
            let findings = source.survey(&secrets::Options { personal: self.personal, ..Default::default() });
            findings.map(|Findings { items, values }| (texts(&items), json!({"values": values})))
        })?;
        derivation.confidence = Confidence::Inferred;
        derivation
            .limitations
            .push("The values of credentials are gone, so their repeats elsewhere are not found.".to_owned());
        derivation.report("secrets", page)
    }
}

fn texts(items: &[impl Serialize]) -> Vec<String> {
    items.iter().map(crate::json::serialize).collect()
}

/// Adds `record` to `tally`, if it is a call that `filter` admits.
pub(crate) fn count(tally: &mut Tally, filter: &Filter, record: &Record<'_>) -> Result<()> {
    let Some(exchange) = Exchange::of(record) else { return Ok(()) };
    match Row::Call(Call::of(record, &exchange)) {
        ref row @ Row::Call(ref call) if filter.admits_row(row, Some(record)) => {
            tally.add(record, &exchange, call)
        }
        _ => Ok(()),
    }
}

impl Source<'_> {
    /// `counted` has the calls, if they were counted while the source was opened.
    pub fn stats(&mut self, filter: &Filter, limit: u64, counted: Option<Tally>) -> Result<Stats> {
        if let Some(facts) = self.qlog()? {
            let mut connections = Connections::new(&facts);
            self.each(&mut |record| {
                connections.add(record);
                Ok(())
            })?;
            return Ok(Stats::Quic { connections: connections.finish(limit) });
        }
        let count_now = || {
            let mut tally = Tally::new(limit);
            self.each(&mut |record| count(&mut tally, filter, record)).map(|()| tally)
        };
        Ok(Stats::Http(counted.map_or_else(count_now, Ok)?.finish().into()))
    }

    pub fn diff(&mut self, other: &mut Source<'_>, filter: &Filter, ignored: &[String]) -> Result<Diff> {
        let run = |source: &mut Source<'_>| {
            source.allow_decoding()?;
            let mut run = Run::new();
            source
                .each(&mut |record| if filter.admits(record) { run.add(record) } else { Ok(()) })
                .map(|()| run)
        };
        let mut comparison = Comparison::new(ignored);
        for pair in run(self)?.pair(run(other)?) {
            match pair {
                [Some(a), Some(b)] => {
                    self.read(a, &mut |a| other.read(b, &mut |b| comparison.add([Some(a), Some(b)])))
                }
                [Some(a), None] => self.read(a, &mut |a| comparison.add([Some(a), None])),
                [None, b] => other.read(b.unwrap_or_default(), &mut |b| comparison.add([None, Some(b)])),
            }?;
        }
        Ok(comparison.finish())
    }

    /// Ends the first pass of a survey that has learnt every record.
    pub fn finish_learning(&self, survey: &Survey) -> Result<()> {
        self.visit_container(&mut |text, spot| survey.learn_text(None, text, spot))?;
        survey.prepare();
        Ok(())
    }

    /// The secrets that are left in records whose credentials are excluded.
    pub fn survey(&mut self, options: &secrets::Options) -> Result<Findings> {
        let survey = Survey::new(options, &[]);
        self.each(&mut |record| survey.learn(record))?;
        self.secrets(&survey)
    }

    /// What such a survey finds.
    pub fn secrets(&mut self, survey: &Survey) -> Result<Findings> {
        self.finish_learning(survey)?;
        self.visit_container(&mut |text, spot| drop(survey.scrub(None, text, spot)))?;
        self.each(&mut |record| {
            places::visit(record, &mut |text, spot| drop(survey.scrub(Some(record.ordinal), text, spot)));
            Ok(())
        })?;
        Ok(survey.findings())
    }

    fn visit_container(&self, visit: &mut dyn FnMut(&[u8], &Spot<'_>)) -> Result<()> {
        let arena = Arena::new();
        Spot::at("", None, Place::Other).edit_tree(self.container(&arena)?, &arena, &mut |text, spot| {
            visit(text, spot);
            None
        });
        Ok(())
    }
}
