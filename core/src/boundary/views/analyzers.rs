//! Runs the analyzer plugins over a capture.
//!
//! Each HTTP exchange goes to each analyzer, and their findings come out. A reply is never trusted: one that is too
//! large, or that cites a record that the analyzer was not given, counts as its failure.

use alloc::collections::BTreeSet;

use afterwire_analysis::filter::Filter;
use afterwire_base::limits;
use afterwire_base::plugins::{self, Call, Finding, Reply};
use afterwire_base::prelude::*;
use afterwire_base::world::Plugin;
use afterwire_capture::exchange::{Exchange, Message};
use afterwire_capture::source::Source;
use serde::Serialize;

/// How long the rule and the message of a finding may each be.
const TEXT_BYTES: usize = 4096;

/// What some analyzers made of a capture.
#[derive(Default)]
pub struct Analysis<'p> {
    /// Each with the name of its analyzer, the most severe first.
    pub findings: Vec<(&'p str, Finding)>,
    pub failures: Vec<Failure<'p>>,
}

/// An analyzer whose findings are missing, and why.
#[derive(Serialize)]
pub struct Failure<'p> {
    pub plugin: &'p str,
    pub message: String,
}

impl<'p> Analysis<'p> {
    /// Shows the calls that `filter` admits to `analyzers`. Without any, no record is read.
    pub fn run(
        source: &mut Source<'_>,
        analyzers: &'p [Plugin<'_>],
        filter: &Filter,
    ) -> Result<Self> {
        let mut analysis = Self::default();
        if analyzers.is_empty() {
            return Ok(analysis);
        }
        let observed_ordinals = send_exchanges(source, analyzers, filter)?;
        for analyzer in analyzers {
            let plugin = analyzer.identity.name.as_str();
            let reply = analyzer.call(Call::FinishAnalysis)?;
            match check_reply(analyzer, reply, &observed_ordinals) {
                Ok(findings) => {
                    let named = findings.into_iter().map(|finding| (plugin, finding));
                    analysis.findings.extend(named);
                }
                Err(message) => analysis.failures.push(Failure { plugin, message }),
            }
        }
        analysis
            .findings
            .sort_by_key(|(_, finding)| finding.severity);
        Ok(analysis)
    }
}

/// Sends each HTTP exchange that `filter` admits to every analyzer. Returns the ordinals of those records.
fn send_exchanges(
    source: &mut Source<'_>,
    analyzers: &[Plugin<'_>],
    filter: &Filter,
) -> Result<BTreeSet<u64>> {
    let mut ordinals = BTreeSet::new();
    source.each(&mut |record| {
        let exchange = match Exchange::of(record) {
            Some(exchange) if exchange.carries_http() && filter.admits(record) => {
                exchange_for_plugin(&exchange)
            }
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
