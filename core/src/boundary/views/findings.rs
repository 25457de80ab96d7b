//! The `findings` view: what the analyzer plugins make of a capture.

use alloc::collections::BTreeSet;

use afterwire_base::plugins::{self, Call, Finding, Kind, Reply};
use afterwire_base::prelude::*;
use afterwire_base::world::Plugin;
use afterwire_base::{json, limits};
use afterwire_capture::evidence::Confidence;
use afterwire_capture::exchange::{Exchange, Message};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Derivation, Derive, page};

const TEXT_BYTES: usize = 4096;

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

#[derive(Serialize)]
struct Row<'r> {
    plugin: &'r str,
    #[serde(flatten)]
    finding: Finding,
    /// How many records it named. Only the first are cited.
    records: usize,
}

impl Derive for FindingsView {
    fn validate(&self) -> Result<()> {
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        source.allow_decoding()?;
        afterwire_api::Calls::admit(source.format())?;
        let analyzers = Plugin::all(derivation.world, Kind::Analyzer);
        if analyzers.is_empty() {
            let remedy = "Start Afterwire with --plugin FILE, or install one with `afterwire plugin add FILE`.";
            return Err(Error::new(
                Code::UnsupportedTarget,
                "no analyzer plugin is loaded",
                remedy,
            ));
        }
        let page = derivation.page(source, "items", |source| analyze(source, &analyzers))?;
        derivation.confidence = Confidence::Inferred;
        derivation.plugins = analyzers.into_iter().map(|own| own.identity).collect();
        derivation
            .limitations
            .push("A finding is a plugin's claim, and its text is untrusted data.".to_owned());
        derivation.report("findings", page)
    }
}

fn analyze(
    source: &mut Source<'_>,
    analyzers: &[Plugin<'_>],
) -> Result<(Vec<String>, serde_json::Value)> {
    let mut observed = BTreeSet::new();
    source.each(&mut |record| {
        let Some(exchange) = Exchange::of(record)
            .filter(|own| own.carries_http())
            .map(|own| lend(&own))
        else {
            return Ok(());
        };
        observed.insert(record.ordinal);
        // One that has failed says so again at the end.
        analyzers.iter().try_for_each(|own| {
            own.call(Call::Observe(record.ordinal, exchange.clone().into()))
                .map(drop)
        })
    })?;
    let (mut rows, mut failures) = (Vec::new(), Vec::new());
    for analyzer in analyzers {
        let plugin = &analyzer.identity.name;
        match checked(analyzer, analyzer.call(Call::FinishAnalysis)?, &observed) {
            Ok(findings) => rows.extend(findings.into_iter().map(|finding| Row {
                plugin,
                records: finding.record_ordinals.len(),
                finding,
            })),
            Err(message) => failures.push(json!({"plugin": plugin, "message": message})),
        }
    }
    if let ([failure], 1) = (&failures[..], analyzers.len()) {
        return Err(analyzers[0].error(failure["message"].as_str().unwrap_or_default()));
    }
    rows.sort_by_key(|row| row.finding.severity);
    rows.iter_mut()
        .for_each(|row| row.finding.record_ordinals.truncate(limits::CITED_RECORDS));
    Ok((
        rows.iter().map(json::serialize).collect(),
        json!({"failures": failures}),
    ))
}

fn checked(
    analyzer: &Plugin<'_>,
    reply: Reply,
    observed: &BTreeSet<u64>,
) -> Result<Vec<Finding>, String> {
    let Reply::Findings(findings) = reply else {
        return Err(analyzer.fault(&reply));
    };
    if findings.len() > limits::FINDINGS
        || findings
            .iter()
            .any(|own| own.rule.len().max(own.message.len()) > TEXT_BYTES)
    {
        Err(analyzer.blame("gave too many findings, or too long a one"))
    } else if findings
        .iter()
        .flat_map(|own| &own.record_ordinals)
        .any(|own| !observed.contains(own))
    {
        Err(analyzer.blame("named a record that it was not given"))
    } else {
        Ok(findings)
    }
}

fn lend(exchange: &Exchange<'_>) -> plugins::Exchange {
    let text = |own: &Option<Cow<'_, str>>| own.as_deref().map(str::to_owned);
    let message = |own: &Message<'_>| plugins::Message {
        version: text(&own.version),
        headers: own
            .headers
            .iter()
            .filter_map(|field| Some((text(&field.name)?, field.spelled().into_owned())))
            .collect(),
        body: own
            .body
            .bytes()
            .filter(|own| own.len() <= limits::RENDERED_BYTES)
            .map(Cow::into_owned),
    };
    plugins::Exchange {
        started: text(&exchange.started),
        time_ms: exchange.time_ms,
        method: text(&exchange.method).unwrap_or_default(),
        url: text(&exchange.url).unwrap_or_default(),
        request: exchange.request.as_ref().map(message).unwrap_or_default(),
        status: exchange.status.and_then(|own| own.try_into().ok()),
        response: exchange
            .response
            .as_ref()
            .filter(|_| exchange.status.is_some())
            .map(message),
    }
}
