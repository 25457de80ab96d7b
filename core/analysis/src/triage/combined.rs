//! Adds up the figures of several captures.
//!
//! Percentiles are worked out from every duration, so they equal those of one capture with all the calls.

use alloc::collections::BTreeMap;

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_capture::rows::Call;
use serde::Serialize;

use super::citing::Citing;
use super::distribution::Ranking;
use super::redirects::Chain;
use super::repeats::Repeat;
use super::shortlists::Shortlists;
use super::stats::{Group, HttpStats, Slow, round_to_microsecond};

/// How many records are named in each file, where a figure or a finding is of many files.
const CITED_IN_FILE: usize = 5;

/// Something of one capture among several. Its ordinals are that capture's.
#[derive(Debug, Serialize)]
pub struct InFile<T> {
    /// The capture's path.
    pub file: String,
    /// The thing.
    #[serde(flatten)]
    pub item: T,
}

/// The records of one capture that show something.
#[derive(Debug, Serialize)]
pub struct Records {
    /// How many there are.
    pub records: u64,
    /// The ordinals of the first few.
    pub record_ordinals: Vec<u64>,
}

/// The line of one capture: its calls as one group.
pub type FileFigures = InFile<Group>;

/// Calls to one endpoint that failed for one cause, in any of the captures.
#[derive(Debug, Serialize)]
pub struct CombinedFailures {
    /// The method, the host, the route and any operation.
    pub endpoint: String,
    /// The status, the producer's error message, or both.
    pub cause: String,
    /// How many calls failed so.
    pub count: u64,
    /// In how many captures.
    pub file_count: u64,
    /// The first few of those.
    pub files: Vec<InFile<Records>>,
}

/// The figures of several captures. The members are those of [`HttpStats`], but for its pages.
#[derive(Debug, Serialize)]
#[expect(missing_docs, reason = "each is described in `HttpStats`")]
pub struct CombinedStats {
    #[serde(flatten)]
    pub all: Group,
    pub span_ms: Option<f64>,
    pub statuses: BTreeMap<String, u64>,
    pub phases_ms: BTreeMap<String, f64>,
    pub failures: Vec<CombinedFailures>,
    pub slowest: Vec<InFile<Slow>>,
    pub largest: Vec<InFile<Call<'static>>>,
    pub endpoints: Vec<Group>,
    pub hosts: Vec<Group>,
    pub failing_hosts: Vec<Group>,
    pub media_types: Vec<Group>,
    pub redirects: Vec<InFile<Chain>>,
    pub repeated: Vec<InFile<Repeat>>,
    pub totals: BTreeMap<String, usize>,
    /// Every capture, in the order in which they were added.
    pub files: Vec<FileFigures>,
}

/// The running figures of the captures so far.
pub struct StatsCombiner {
    limit: usize,
    all: Group,
    /// The first start and the last end, in milliseconds since 1970.
    span: Option<(f64, f64)>,
    statuses: BTreeMap<String, u64>,
    phases_ms: BTreeMap<String, f64>,
    failures: BTreeMap<(String, String), CombinedFailures>,
    slowest: Ranking<InFile<Slow>>,
    largest: Ranking<InFile<Call<'static>>>,
    endpoints: Groups,
    hosts: Groups,
    media_types: Groups,
    redirects: Ranking<InFile<Chain>>,
    repeated: Ranking<InFile<Repeat>>,
    /// How long the lists that are cut in each capture were, together.
    totals: BTreeMap<String, usize>,
    files: Vec<FileFigures>,
}

#[derive(Default)]
struct Groups(BTreeMap<String, Group>);

impl<T> InFile<T> {
    /// `item`, in the capture at `file`.
    pub fn new(file: &str, item: T) -> Self {
        Self {
            file: file.to_owned(),
            item,
        }
    }
}

impl Records {
    /// Of so many `records`, which start with those of `ordinals`.
    pub fn new(records: u64, ordinals: &[u64]) -> Self {
        let record_ordinals = ordinals.iter().copied().take(CITED_IN_FILE).collect();
        Self {
            records,
            record_ordinals,
        }
    }
}

impl StatsCombiner {
    /// Each list of the result but `files` will have at most `limit` items.
    pub fn new(limit: u64) -> Self {
        let limit = usize::try_from(limit).unwrap_or(usize::MAX);
        Self {
            limit,
            all: Group::default(),
            span: None,
            statuses: BTreeMap::new(),
            phases_ms: BTreeMap::new(),
            failures: BTreeMap::new(),
            slowest: Ranking::new(limit),
            largest: Ranking::new(limit),
            endpoints: Groups::default(),
            hosts: Groups::default(),
            media_types: Groups::default(),
            redirects: Ranking::new(limit),
            repeated: Ranking::new(limit),
            totals: BTreeMap::new(),
            files: Vec::new(),
        }
    }

    /// Adds the figures of one capture, which were made with [`Citing::ForCombining`].
    pub fn add(&mut self, file: &str, stats: HttpStats) {
        self.all.absorb(&stats.all);
        self.files.push(InFile::new(
            file,
            stats.all.finish(String::new(), Citing::FirstFew),
        ));
        if let Some((start, length)) = stats.first_start_ms.zip(stats.span_ms) {
            let (first, last) = self.span.unwrap_or((start, start));
            self.span = Some((first.min(start), last.max(start + length)));
        }
        for (status, count) in stats.statuses {
            *self.statuses.entry(status).or_default() += count;
        }
        for (phase, milliseconds) in stats.phases_ms {
            *self.phases_ms.entry(phase).or_default() += milliseconds;
        }
        for list in ["redirects", "repeated"] {
            *self.totals.entry(list.to_owned()).or_default() +=
                stats.totals.get(list).unwrap_or(&0);
        }

        self.endpoints.add(stats.endpoints);
        self.hosts.add(stats.hosts);
        self.media_types.add(stats.media_types);
        for failures in stats.failures {
            let records = Records::new(failures.count, &failures.record_ordinals);
            self.add_failures(
                failures.endpoint,
                failures.cause,
                InFile::new(file, records),
            );
        }
        offer_all(&mut self.slowest, file, stats.slowest, |slow| {
            slow.call.time_ms.unwrap_or(0.0)
        });
        offer_all(&mut self.largest, file, stats.largest, |call| {
            call.bytes.unwrap_or(0) as f64
        });
        offer_all(&mut self.redirects, file, stats.redirects, |chain| {
            chain.redirects as f64
        });
        offer_all(&mut self.repeated, file, stats.repeated, |repeat| {
            repeat.count as f64
        });
    }

    /// The figures, with each list sorted and cut to the limit.
    pub fn finish(mut self) -> CombinedStats {
        let mut lists = Shortlists::new(self.limit);
        lists.totals = self.totals;
        for milliseconds in self.phases_ms.values_mut() {
            *milliseconds = round_to_microsecond(*milliseconds);
        }
        let by_calls = |group: &Group| group.calls as f64;
        let hosts = self.hosts.finish();
        CombinedStats {
            all: self.all.finish(String::new(), Citing::FirstFew),
            span_ms: self
                .span
                .map(|(start, end)| round_to_microsecond(end - start)),
            statuses: self.statuses,
            phases_ms: self.phases_ms,
            failures: lists.top("failures", self.failures.into_values(), |failures| {
                failures.count as f64
            }),
            slowest: self.slowest.finish(),
            largest: self.largest.finish(),
            endpoints: lists.top("endpoints", self.endpoints.finish(), |group| group.total_ms),
            failing_hosts: lists.failing_hosts(&hosts),
            hosts: lists.top("hosts", hosts, by_calls),
            media_types: lists.top("media_types", self.media_types.finish(), by_calls),
            redirects: self.redirects.finish(),
            repeated: self.repeated.finish(),
            totals: lists.totals,
            files: self.files,
        }
    }

    fn add_failures(&mut self, endpoint: String, cause: String, records: InFile<Records>) {
        let entry = self.failures.entry((endpoint, cause));
        let failures = entry.or_insert_with_key(|(endpoint, cause)| CombinedFailures {
            endpoint: endpoint.clone(),
            cause: cause.clone(),
            count: 0,
            file_count: 0,
            files: Vec::new(),
        });
        failures.count += records.item.records;
        failures.file_count += 1;
        if failures.files.len() < limits::CITED_RECORDS {
            failures.files.push(records);
        }
    }
}

impl Groups {
    fn add(&mut self, groups: Vec<Group>) {
        for mut group in groups {
            let name = core::mem::take(&mut group.name);
            self.0.entry(name).or_default().absorb(&group);
        }
    }

    fn finish(self) -> Vec<Group> {
        let groups = self.0.into_iter();
        groups
            .map(|(name, group)| group.finish(name, Citing::FirstFew))
            .collect()
    }
}

fn offer_all<T>(ranking: &mut Ranking<InFile<T>>, file: &str, items: Vec<T>, score: fn(&T) -> f64) {
    for item in items {
        ranking.offer(score(&item), || InFile::new(file, item));
    }
}
