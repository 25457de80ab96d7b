//! What failed, what was slow, what was large and what was needless, from one pass over the calls.

use alloc::collections::BTreeMap;

use afterwire_api as api;
use afterwire_base::limits::{self, Budget};
use afterwire_base::prelude::*;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::layers::MediaType;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::distribution::{Greatest, Percentiles};
use super::{Connection, fingerprint};

/// The figures of a capture.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "traffic", rename_all = "snake_case")]
pub enum Stats {
    /// Of calls.
    Http(Box<HttpStats>),
    /// Of a qlog.
    Quic {
        /// One for each trace.
        connections: Vec<Connection>,
    },
}

/// The figures of some calls. Each list has only its first few, and `totals` says how long it would be.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct HttpStats {
    /// All of them. Its name is empty.
    #[serde(flatten)]
    pub all: Group,
    /// From the first start to the last end.
    pub span_ms: Option<f64>,
    /// How many had each status, or `none`.
    pub statuses: BTreeMap<String, u64>,
    /// The time spent in each phase, by all together.
    pub phases_ms: BTreeMap<String, f64>,
    /// The most frequent first.
    pub failures: Vec<Failures>,
    /// The slowest first.
    pub slowest: Vec<Slow>,
    /// The largest response first.
    pub largest: Vec<Call<'static>>,
    /// The one that took the most time in all first.
    pub endpoints: Vec<Group>,
    /// The most called first.
    pub hosts: Vec<Group>,
    /// Likewise.
    pub media_types: Vec<Group>,
    /// The longest first.
    pub redirects: Vec<Chain>,
    /// The most repeated first.
    pub repeated: Vec<Repeat>,
    /// By the name of a list.
    pub totals: BTreeMap<String, usize>,
}

/// Calls that have something in common.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Group {
    /// What that is.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// How many there are.
    pub calls: u64,
    /// How many failed.
    pub failed: u64,
    /// The size of their responses together.
    pub bytes: u64,
    /// Their time together.
    pub total_ms: f64,
    /// Of those whose time is known.
    pub time_ms: Option<Percentiles>,
    #[serde(skip)]
    times: Vec<f64>,
}

/// Calls to one endpoint that failed for one cause.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Failures {
    /// The method, the host and the route.
    pub endpoint: String,
    /// The status, the producer's words, or both.
    pub cause: String,
    /// How many.
    pub count: u64,
    /// The first of them.
    pub record_ordinals: Vec<u64>,
}

/// A slow call.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Slow {
    /// Which.
    #[serde(flatten)]
    pub call: Call<'static>,
    /// Its longest phase.
    pub phase: Option<String>,
    /// How long that was.
    pub phase_ms: Option<f64>,
}

/// Redirects that were followed one after another.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Chain {
    /// How many redirects there were.
    pub redirects: u64,
    /// The first of the calls. The last is no redirect, unless the capture does not have where it led.
    pub calls: Vec<Call<'static>>,
}

/// Calls with the same method, URL and body.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Repeat {
    /// The method and the URL.
    pub request: String,
    /// How often it was made.
    pub count: u64,
    /// The first times.
    pub record_ordinals: Vec<u64>,
}

pub struct Tally {
    top: usize,
    budget: Budget,
    all: Group,
    span: Option<(f64, f64)>,
    statuses: BTreeMap<Option<u64>, u64>,
    phases: BTreeMap<&'static str, f64>,
    failures: BTreeMap<(String, String), (u64, Vec<u64>)>,
    slowest: Greatest<Slow>,
    largest: Greatest<Call<'static>>,
    /// By endpoint, by host and by media type.
    groups: [BTreeMap<String, Group>; 3],
    chains: Vec<Chain>,
    /// For each URL that a redirect named and nothing has asked for yet, its chain.
    awaited: BTreeMap<String, usize>,
    /// The first record of each request, by its fingerprint.
    requests: BTreeMap<u64, u64>,
    repeats: BTreeMap<u64, Repeat>,
}

impl Tally {
    /// Each list will have at most `top` items.
    pub fn new(top: u64) -> Self {
        let top = usize::try_from(top).unwrap_or(usize::MAX);
        let (all, span, statuses, phases, failures, groups, chains, awaited, requests, repeats) =
            Default::default();
        let (slowest, largest) = (Greatest::new(top), Greatest::new(top));
        let budget = Budget::new(
            "the figures of these calls",
            "Choose some of them with a filter.",
        );
        Self {
            top,
            budget,
            all,
            span,
            statuses,
            phases,
            failures,
            slowest,
            largest,
            groups,
            chains,
            awaited,
            requests,
            repeats,
        }
    }

    pub fn add(
        &mut self,
        record: &Record<'_>,
        exchange: &Exchange<'_>,
        call: &Call<'_>,
    ) -> Result<()> {
        let (line, method) = (call.line(), call.method.as_deref().unwrap_or("-"));
        let host = line.as_ref().map_or("-", |line| line.authority());
        let route = line
            .as_ref()
            .map(|line| api::route(exchange, line, record.arena));
        let endpoint = format!("{method} {host}{}", route.unwrap_or_default());
        let media_type = call.mime_type.as_deref().and_then(MediaType::valid_essence);
        self.all.add(call);
        for (groups, name) in
            self.groups
                .iter_mut()
                .zip([&*endpoint, host, media_type.as_deref().unwrap_or("-")])
        {
            if !groups.contains_key(name) {
                self.budget.charge(name.len() + 256)?;
                groups.insert(name.to_owned(), Group::default());
            }
            groups
                .get_mut(name)
                .into_iter()
                .for_each(|group| group.add(call));
        }
        *self.statuses.entry(call.status).or_default() += 1;
        if call.failed {
            let (count, cited) = self
                .failures
                .entry((endpoint, cause(exchange)))
                .or_default();
            *count += 1;
            cite(cited, call.ordinal);
        }
        self.add_time(exchange, call);
        if let Some(bytes @ 1..) = call.size() {
            self.largest.offer(bytes as f64, || Call {
                bytes: Some(bytes),
                ..call.to_static()
            });
        }
        self.follow(exchange, call)?;
        self.count_repeat(exchange, call)?;
        self.budget.charge(64)
    }

    fn add_time(&mut self, exchange: &Exchange<'_>, call: &Call<'_>) {
        if let Some(start) = call.started_ms() {
            let end = start + call.time_ms.unwrap_or(0.0);
            self.span = Some(self.span.map_or((start, end), |(first, last)| {
                (first.min(start), last.max(end))
            }));
        }
        let mut longest: Option<(&str, f64)> = None;
        for (phase, milliseconds) in exchange.disjoint_phases() {
            *self.phases.entry(phase).or_default() += milliseconds;
            longest = longest
                .filter(|&(_, own)| own >= milliseconds)
                .or(Some((phase, milliseconds)));
        }
        if let Some(time) = call.time_ms {
            let (phase, phase_ms) = longest.unzip();
            self.slowest.offer(time, || Slow {
                call: call.to_static(),
                phase: phase.map(str::to_owned),
                phase_ms,
            });
        }
    }

    fn follow(&mut self, exchange: &Exchange<'_>, call: &Call<'_>) -> Result<()> {
        let url = (call.is_redirect() || !self.awaited.is_empty())
            .then(|| url::Url::parse(call.url.as_deref()?).ok())
            .flatten();
        let Some(mut url) = url else { return Ok(()) };
        url.set_fragment(None);
        let Some(index) = self
            .awaited
            .remove(url.as_str())
            .or(call.is_redirect().then_some(self.chains.len()))
        else {
            return Ok(());
        };
        self.budget.charge(url.as_str().len() * 2 + 256)?;
        self.chains
            .resize_with(self.chains.len().max(index + 1), Chain::default);
        let chain = &mut self.chains[index];
        chain
            .calls
            .extend((chain.calls.len() < limits::CITED_RECORDS).then(|| call.to_static()));
        chain.redirects += u64::from(call.is_redirect());
        if let Some(mut next) = exchange
            .location()
            .filter(|_| call.is_redirect())
            .and_then(|to| url.join(&to).ok())
        {
            next.set_fragment(None);
            self.awaited.insert(next.into(), index);
        }
        Ok(())
    }

    fn count_repeat(&mut self, exchange: &Exchange<'_>, call: &Call<'_>) -> Result<()> {
        let (Some(method), Some(url), Some(request)) = (&call.method, &call.url, &exchange.request)
        else {
            return Ok(());
        };
        let body = request.body.stored.bytes();
        let text = body
            .is_none()
            .then(|| request.body.stored.value.text())
            .flatten()
            .unwrap_or_default();
        let key = fingerprint(&[
            method.as_bytes(),
            url.as_bytes(),
            &body.unwrap_or_default(),
            text.as_bytes(),
        ]);
        let first = *self.requests.entry(key).or_insert(call.ordinal);
        if first != call.ordinal {
            let repeat = self.repeats.entry(first);
            let repeat = repeat.or_insert_with(|| Repeat {
                request: format!("{method} {url}"),
                count: 1,
                record_ordinals: vec![first],
            });
            repeat.count += 1;
            cite(&mut repeat.record_ordinals, call.ordinal);
            self.budget.charge(if repeat.count == 2 {
                url.len() + 128
            } else {
                0
            })?;
        }
        Ok(())
    }

    pub fn finish(self) -> HttpStats {
        let mut lists = Lists {
            top: self.top,
            totals: BTreeMap::new(),
        };
        let failures =
            self.failures
                .into_iter()
                .map(|((endpoint, cause), (count, record_ordinals))| Failures {
                    endpoint,
                    cause,
                    count,
                    record_ordinals,
                });
        let mut failures: Vec<_> = failures.collect();
        failures.sort_by_key(|own| own.record_ordinals[0]);
        let [endpoints, hosts, media_types] = self.groups.map(|groups| {
            groups.into_iter().map(|(name, own)| Group {
                name,
                ..own.finish()
            })
        });
        let statuses = self.statuses.into_iter().map(|(status, count)| {
            (
                status.map_or("none".to_owned(), |own| own.to_string()),
                count,
            )
        });
        HttpStats {
            all: self.all.finish(),
            span_ms: self.span.map(|(first, last)| rounded(last - first)),
            statuses: statuses.collect(),
            phases_ms: self
                .phases
                .into_iter()
                .map(|(phase, own)| (phase.to_owned(), rounded(own)))
                .collect(),
            failures: lists.first("failures", failures, |own| own.count as f64),
            slowest: self.slowest.finish(),
            largest: self.largest.finish(),
            endpoints: lists.first("endpoints", endpoints, |own| own.total_ms),
            hosts: lists.first("hosts", hosts, |own| own.calls as f64),
            media_types: lists.first("media_types", media_types, |own| own.calls as f64),
            redirects: lists.first("redirects", self.chains, |own| own.redirects as f64),
            repeated: lists.first("repeated", self.repeats.into_values(), |own| {
                own.count as f64
            }),
            totals: lists.totals,
        }
    }
}

struct Lists {
    top: usize,
    totals: BTreeMap<String, usize>,
}

impl Lists {
    fn first<T>(
        &mut self,
        name: &str,
        all: impl IntoIterator<Item = T>,
        measure: impl Fn(&T) -> f64,
    ) -> Vec<T> {
        let (mut greatest, total) = (
            Greatest::new(self.top),
            self.totals.entry(name.to_owned()).or_default(),
        );
        for own in all {
            *total += 1;
            greatest.offer(measure(&own), || own);
        }
        greatest.finish()
    }
}

impl Group {
    fn add(&mut self, call: &Call<'_>) {
        self.calls += 1;
        self.failed += u64::from(call.failed);
        self.bytes = self.bytes.saturating_add(call.size().unwrap_or(0));
        self.times.extend(call.time_ms);
    }

    fn finish(mut self) -> Self {
        let time_ms = Percentiles::of(&mut self.times);
        Self {
            total_ms: rounded(self.times.iter().sum()),
            time_ms,
            times: Vec::new(),
            ..self
        }
    }
}

fn cause(exchange: &Exchange<'_>) -> String {
    let status = exchange.status.map(|status| {
        format!(
            "{status} {}",
            exchange.reason.as_deref().unwrap_or_default()
        )
    });
    let status = exchange
        .grpc_failure()
        .map(|own| format!("gRPC status {own}"))
        .or(status);
    let parts: Vec<_> = status
        .as_deref()
        .map(str::trim_end)
        .into_iter()
        .chain(exchange.error.as_deref())
        .collect();
    if parts.is_empty() {
        "no response".to_owned()
    } else {
        parts.join(", ")
    }
}

fn cite(ordinals: &mut Vec<u64>, ordinal: u64) {
    ordinals.extend((ordinals.len() < limits::CITED_RECORDS).then_some(ordinal));
}

/// To the microsecond, below which a sum is only noise.
fn rounded(milliseconds: f64) -> f64 {
    (milliseconds * 1e3 + 0.5) as u64 as f64 / 1e3
}
