//! The `findings` view: what the analyzer plugins make of a capture.
//!
//! Each HTTP exchange goes to each analyzer, and their findings come out in pages. A reply is never trusted: one that
//! is too large, or that cites a record that the analyzer was not given, counts as its failure.

use alloc::collections::BTreeSet;

use afterwire_base::limits;
use afterwire_base::plugins::{self, Call, Finding, Kind, Reply};
use afterwire_base::prelude::*;
use afterwire_base::world::Plugin;
use afterwire_capture::evidence::Confidence;
use afterwire_capture::exchange::{Exchange, Message};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::derivation::{Derivation, Derive};
use super::page::{self, Found, PagedSearch};

/// How long the rule and the message of a finding may each be.
const TEXT_BYTES: usize = 4096;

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

/// An analyzer whose findings are missing, and why.
#[derive(Serialize)]
struct Failure<'f> {
    plugin: &'f str,
    message: String,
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
        let report = search.run(source, |source| {
            let observed_ordinals = send_exchanges(source, &analyzers)?;
            collect_findings(&analyzers, &observed_ordinals)
        })?;

        derivation.confidence = Confidence::Inferred;
        for analyzer in analyzers {
            derivation.plugins.push(analyzer.identity);
        }
        derivation.limitations.push(UNTRUSTED.to_owned());
        derivation.write_report("findings", report)
    }
}

/// Sends each HTTP exchange of `source` to every analyzer. Returns the ordinals of those records.
fn send_exchanges(source: &mut Source<'_>, analyzers: &[Plugin<'_>]) -> Result<BTreeSet<u64>> {
    let mut ordinals = BTreeSet::new();
    source.each(&mut |record| {
        let exchange = match Exchange::of(record) {
            Some(exchange) if exchange.carries_http() => exchange_for_plugin(&exchange),
            _ => return Ok(()),
        };
        ordinals.insert(record.ordinal);
        for analyzer in analyzers {
            // The reply does not matter, since an analyzer that has failed says so again at the end.
            analyzer.call(Call::Observe(record.ordinal, exchange.clone().into()))?;
        }
        Ok(())
    })?;
    Ok(ordinals)
}

/// Asks each analyzer for its findings, and puts the most severe first.
///
/// An analyzer that has failed is listed as such. If it is the only one there is, the view fails with it.
fn collect_findings(analyzers: &[Plugin<'_>], observed_ordinals: &BTreeSet<u64>) -> Result<Found> {
    let mut rows = Vec::new();
    let mut failures = Vec::new();
    for analyzer in analyzers {
        let plugin = &analyzer.identity.name;
        let reply = analyzer.call(Call::FinishAnalysis)?;
        match check_reply(analyzer, reply, observed_ordinals) {
            Ok(findings) => {
                for finding in findings {
                    rows.push(FindingRow::new(plugin, finding));
                }
            }
            Err(message) if analyzers.len() == 1 => return Err(analyzer.error(&message)),
            Err(message) => failures.push(Failure { plugin, message }),
        }
    }
    rows.sort_by_key(|row| row.finding.severity);
    Ok(Found::new(&rows, &Totals { failures }))
}

/// The findings in an analyzer's last `reply`, or a message that says what is wrong with it.
fn check_reply(
    analyzer: &Plugin<'_>,
    reply: Reply,
    observed_ordinals: &BTreeSet<u64>,
) -> Result<Vec<Finding>, String> {
    let Reply::Findings(findings) = reply else {
        return Err(analyzer.unexpected_reply(&reply));
    };
    let is_too_long =
        |finding: &Finding| finding.rule.len() > TEXT_BYTES || finding.message.len() > TEXT_BYTES;
    if findings.len() > limits::FINDINGS || findings.iter().any(is_too_long) {
        return Err(analyzer.message("gave too many findings, or too long a one"));
    }
    let mut cited_ordinals = findings.iter().flat_map(|finding| &finding.record_ordinals);
    if cited_ordinals.any(|ordinal| !observed_ordinals.contains(ordinal)) {
        return Err(analyzer.message("named a record that it was not given"));
    }
    Ok(findings)
}

/// A copy of `exchange` in the form of the plugin contract. Without a status it has no response.
fn exchange_for_plugin(exchange: &Exchange<'_>) -> plugins::Exchange {
    let request = exchange.request.as_ref().map(message_for_plugin);
    let response = match exchange.status {
        Some(_) => exchange.response.as_ref().map(message_for_plugin),
        None => None,
    };
    plugins::Exchange {
        started: exchange.started.as_deref().map(str::to_owned),
        time_ms: exchange.time_ms,
        method: exchange.method.as_deref().unwrap_or_default().to_owned(),
        url: exchange.url.as_deref().unwrap_or_default().to_owned(),
        request: request.unwrap_or_default(),
        status: exchange.status.and_then(|status| status.try_into().ok()),
        response,
    }
}

/// A copy of `message` in the form of the plugin contract, less headers without a name and a body that is too large.
fn message_for_plugin(message: &Message<'_>) -> plugins::Message {
    let mut headers = Vec::new();
    for header in message.headers.iter() {
        if let Some(name) = header.name.as_deref() {
            headers.push((name.to_owned(), header.spelled().into_owned()));
        }
    }
    let body = message.body.bytes();
    let body = body.filter(|bytes| bytes.len() <= limits::RENDERED_BYTES);
    plugins::Message {
        version: message.version.as_deref().map(str::to_owned),
        headers,
        body: body.map(Cow::into_owned),
    }
}
