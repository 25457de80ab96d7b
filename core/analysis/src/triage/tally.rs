//! Works out [`HttpStats`] in one pass: calls go into an [`HttpTally`], and the figures come out.
//!
//! What grows with the number of calls is charged to a budget, so too many distinct calls end in an
//! error and not in running out of memory.

use alloc::collections::BTreeMap;

use afterwire_api as api;
use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_capture::decoded_size::Measurer;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::layers::MediaType;
use afterwire_capture::protocols;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;
use afterwire_capture::source::Source;
use afterwire_capture::transfer::Transfer;

use super::citing::Citing;
use super::distribution::Ranking;
use super::pages::PageTally;
use super::redirects::{Chain, RedirectTally};
use super::repeats::{Repeat, RepeatTally};
use super::shortlists::Shortlists;
use super::stats::{Failures, Group, HttpStats, Slow, round_to_microsecond};
use super::volume::Sizes;

/// About how much memory each call takes: its duration in four groups, and its fingerprint.
const CALL_BYTES: usize = 64;

/// About how much memory a group takes, besides its name.
const GROUP_BYTES: usize = 256;

/// Stands for a method, a host or a media type that is not known.
const UNKNOWN: &str = "-";

/// The running figures of the calls so far.
pub struct HttpTally {
    /// The most items that a list may have.
    limit: usize,
    citing: Citing,
    budget: Budget,
    all: Group,
    endpoints: Groups,
    hosts: Groups,
    media_types: Groups,
    /// From the first start to the last end.
    span: Option<TimeSpan>,
    statuses: BTreeMap<Option<u64>, u64>,
    phases_ms: BTreeMap<&'static str, f64>,
    failures: FailureTally,
    slowest: Ranking<Slow>,
    largest: Ranking<Call<'static>>,
    redirects: RedirectTally,
    repeats: RepeatTally,
    pages: PageTally,
    measurer: Measurer,
}

/// In milliseconds since 1970.
struct TimeSpan {
    start: f64,
    end: f64,
}

impl HttpTally {
    /// An empty tally. Each list of its figures will have at most `limit` items.
    pub fn new(limit: u64, citing: Citing) -> Self {
        let limit = usize::try_from(limit).unwrap_or(usize::MAX);
        Self {
            limit,
            citing,
            budget: Budget::new(
                "the figures of these calls",
                "Choose some of them with a filter.",
            ),
            all: Group::default(),
            endpoints: Groups::new(citing),
            hosts: Groups::new(citing),
            media_types: Groups::new(citing),
            span: None,
            statuses: BTreeMap::new(),
            phases_ms: BTreeMap::new(),
            failures: FailureTally {
                citing,
                calls: BTreeMap::new(),
            },
            slowest: Ranking::new(limit),
            largest: Ranking::new(limit),
            redirects: RedirectTally::new(citing),
            repeats: RepeatTally::new(citing),
            pages: PageTally::new(limit),
            measurer: Measurer::default(),
        }
    }

    /// Counts one call. `exchange` and `call` are those of `record`.
    pub(crate) fn add(
        &mut self,
        record: &Record<'_>,
        exchange: &Exchange<'_>,
        call: &Call<'_>,
    ) -> Result<()> {
        let method = call.method.as_deref().unwrap_or(UNKNOWN);
        let url = call.url_parts();
        let host = url.map_or(UNKNOWN, |url| url.authority());
        let route = url.map(|url| api::endpoint_name(url.path, call.operation.as_deref()));
        let endpoint = format!("{method} {host}{}", route.unwrap_or_default());
        let media_type = call.mime_type.as_deref().and_then(MediaType::valid_essence);
        let media_type = media_type.as_deref().unwrap_or(UNKNOWN);
        let sizes = Sizes {
            transfer: Transfer::from_exchange(record, exchange),
            decoded_bytes: self.measurer.measure(record.reported, exchange, call.bytes),
        };

        self.all.add(call, sizes);
        self.endpoints
            .add(&endpoint, call, sizes, &mut self.budget)?;
        self.hosts.add(host, call, sizes, &mut self.budget)?;
        self.media_types
            .add(media_type, call, sizes, &mut self.budget)?;
        *self.statuses.entry(call.status).or_default() += 1;
        if call.failed {
            self.failures.add(
                endpoint,
                failure_cause(exchange, record.arena),
                call.ordinal,
            );
        }
        self.widen_span(call);
        self.add_durations(exchange, call);
        self.add_size(call);
        self.redirects.add(exchange, call, &mut self.budget)?;
        self.repeats.add(exchange, call, &mut self.budget)?;
        self.pages
            .add(record, exchange, call, Some(sizes), &mut self.budget)?;
        self.budget.charge(CALL_BYTES)
    }

    /// Takes a call that is not to be counted. It may still have held up a page.
    pub(crate) fn pass_over(
        &mut self,
        record: &Record<'_>,
        exchange: &Exchange<'_>,
        call: &Call<'_>,
    ) -> Result<()> {
        self.pages
            .add(record, exchange, call, None, &mut self.budget)
    }

    fn widen_span(&mut self, call: &Call<'_>) {
        let Some(start) = call.started_ms() else {
            return;
        };
        let end = start + call.time_ms.unwrap_or(0.0);
        let span = self.span.get_or_insert(TimeSpan { start, end });
        span.start = span.start.min(start);
        span.end = span.end.max(end);
    }

    /// Adds the call's phases to their totals, and ranks the call among the slowest.
    fn add_durations(&mut self, exchange: &Exchange<'_>, call: &Call<'_>) {
        let mut longest_phase = None;
        let mut longest_ms = None;
        for (phase, milliseconds) in exchange.disjoint_phases() {
            *self.phases_ms.entry(phase).or_default() += milliseconds;
            if longest_ms.is_some_and(|longest_ms| longest_ms >= milliseconds) {
                continue;
            }
            longest_phase = Some(phase);
            longest_ms = Some(milliseconds);
        }
        if let Some(time_ms) = call.time_ms {
            self.slowest.offer(time_ms, || Slow {
                call: call.to_static(),
                phase: longest_phase.map(str::to_owned),
                phase_ms: longest_ms,
            });
        }
    }

    /// Ranks the call among the largest, unless its response is empty.
    fn add_size(&mut self, call: &Call<'_>) {
        let Some(bytes @ 1..) = call.size() else {
            return;
        };
        // The size may be one that a HAR only declares, which `Call::bytes` would not show.
        self.largest.offer(bytes as f64, || Call {
            bytes: Some(bytes),
            ..call.to_static()
        });
    }

    /// The figures, with each list sorted and cut to the limit. The calls were those of `source`.
    pub(crate) fn finish(self, source: &mut Source<'_>) -> Result<HttpStats> {
        let mut statuses = BTreeMap::new();
        for (status, count) in self.statuses {
            let name = status.map_or("none".to_owned(), |status| status.to_string());
            statuses.insert(name, count);
        }
        let mut phases_ms = BTreeMap::new();
        for (phase, milliseconds) in self.phases_ms {
            phases_ms.insert(phase.to_owned(), round_to_microsecond(milliseconds));
        }

        let mut lists = Shortlists::new(self.limit);
        // A group that is small here may be among the largest of several captures.
        let is_for_combining = self.citing == Citing::ForCombining;
        let mut groups = Shortlists::new(if is_for_combining {
            usize::MAX
        } else {
            self.limit
        });
        let (pages, page_count) = self.pages.finish(source)?;
        lists.totals.insert("pages".to_owned(), page_count);
        let by_failures = |failures: &Failures| failures.count as f64;
        let by_time = |group: &Group| group.total_ms;
        let by_calls = |group: &Group| group.calls as f64;
        let by_length = |chain: &Chain| chain.redirects as f64;
        let by_repeats = |repeat: &Repeat| repeat.count as f64;
        let hosts: Vec<Group> = self.hosts.finish().collect();
        let failing_hosts = lists.failing_hosts(&hosts);
        let mut stats = HttpStats {
            all: self.all.finish(String::new(), self.citing),
            first_start_ms: self
                .span
                .as_ref()
                .map(|span| span.start)
                .filter(|_| is_for_combining),
            span_ms: self
                .span
                .map(|span| round_to_microsecond(span.end - span.start)),
            statuses,
            phases_ms,
            failures: groups.top("failures", self.failures.finish(), by_failures),
            slowest: self.slowest.finish(),
            largest: self.largest.finish(),
            endpoints: groups.top("endpoints", self.endpoints.finish(), by_time),
            hosts: groups.top("hosts", hosts, by_calls),
            failing_hosts,
            media_types: groups.top("media_types", self.media_types.finish(), by_calls),
            redirects: lists.top("redirects", self.redirects.finish(), by_length),
            repeated: lists.top("repeated", self.repeats.finish(), by_repeats),
            pages,
            totals: lists.totals,
        };
        stats.totals.extend(groups.totals);
        Ok(stats)
    }
}

/// Groups of calls, by name.
struct Groups {
    citing: Citing,
    by_name: BTreeMap<String, Group>,
}

impl Groups {
    fn new(citing: Citing) -> Self {
        Self {
            citing,
            by_name: BTreeMap::new(),
        }
    }

    fn add(
        &mut self,
        name: &str,
        call: &Call<'_>,
        sizes: Sizes,
        budget: &mut Budget,
    ) -> Result<()> {
        // Not `entry`, which would copy the name for every call.
        let group = match self.by_name.get_mut(name) {
            Some(group) => group,
            None => {
                budget.charge(name.len() + GROUP_BYTES)?;
                self.by_name.entry(name.to_owned()).or_default()
            }
        };
        group.add(call, sizes);
        if self.citing == Citing::All {
            group.record_ordinals.push(call.ordinal);
        }
        Ok(())
    }

    /// The groups, in the order of their names.
    fn finish(self) -> impl Iterator<Item = Group> {
        self.by_name
            .into_iter()
            .map(move |(name, group)| group.finish(name, self.citing))
    }
}

/// Failed calls, by endpoint and cause.
struct FailureTally {
    citing: Citing,
    calls: BTreeMap<(String, String), FailedCalls>,
}

#[derive(Default)]
struct FailedCalls {
    count: u64,
    first_ordinals: Vec<u64>,
}

impl FailureTally {
    fn add(&mut self, endpoint: String, cause: String, ordinal: u64) {
        let calls = self.calls.entry((endpoint, cause)).or_default();
        calls.count += 1;
        if calls.first_ordinals.len() < self.citing.limit() {
            calls.first_ordinals.push(ordinal);
        }
    }

    /// The failures, in the order in which each first happened.
    fn finish(self) -> Vec<Failures> {
        let mut list = Vec::with_capacity(self.calls.len());
        for ((endpoint, cause), calls) in self.calls {
            list.push(Failures {
                endpoint,
                cause,
                count: calls.count,
                record_ordinals: calls.first_ordinals,
            });
        }
        list.sort_by_key(|failures| failures.record_ordinals[0]);
        list
    }
}

/// Why a call failed, as in `404 Not Found`, `gRPC status 5` or `200 OK, net::ERR_ABORTED`.
pub(crate) fn failure_cause(exchange: &Exchange<'_>, arena: &Arena) -> String {
    let status = match (protocols::rpc_failure(exchange, arena), exchange.status) {
        (Some(failure), _) => Some(failure.to_string()),
        (None, Some(status)) => {
            let reason = exchange.reason.as_deref().unwrap_or_default();
            Some(format!("{status} {reason}"))
        }
        (None, None) => None,
    };
    let status = status.as_deref().map(str::trim_end);
    match (status, exchange.error.as_deref()) {
        (Some(status), Some(error)) => format!("{status}, {error}"),
        (Some(cause), None) | (None, Some(cause)) => cause.to_owned(),
        (None, None) => "no response".to_owned(),
    }
}
