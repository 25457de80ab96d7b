//! Works out the figures of each page.
//!
//! Calls go in during the one pass. At its end they are joined with what the HAR's `pages` say, and
//! [`Page`]s come out.

use alloc::collections::BTreeMap;

use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_capture::exchange::Exchange;
use afterwire_capture::formats::Format;
use afterwire_capture::formats::har;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::chain::{ChainStep, Timeline};
use super::description::PageDescription;
use super::link::Link;
use crate::triage::volume::{Sizes, Volume};

/// The most links that are kept of all pages together, at 64 bytes each.
const MAX_LINKS: usize = 100_000;
/// Of those, the most for pages that are not listed yet, which a filter may never admit.
const MAX_UNLISTED_LINKS: usize = MAX_LINKS / 2;
/// About how much memory a page takes, besides its id and its links.
const PAGE_BYTES: usize = 256;

/// The longest wait between the end of a chain and the load event that needs no note.
const UNEXPLAINED_WAIT_MS: f64 = 1000.0;

const NOT_DESCRIBED: &str = "The capture does not describe this page, so its times are unknown.";
const NOT_IN_EVIDENCE: &str = "The Evidence has too much around its records to give this page's times. Give the capture itself.";
const SHARED_ID: &str = "Several pages have this id. Their calls are counted together, and the times are the first one's.";
const NO_LOAD: &str = "No load event is recorded, so the chain ends in the last file to arrive.";
const TOO_MANY_CALLS: &str =
    "There are too many calls to work out the chain. Choose fewer pages with `page:`.";
const LATE_LOAD: &str = "The load event came more than a second after the last file, so requests do not explain all of that time.";
const ONLY_THE_END: &str = "The chain is longer, and this is its end.";
const PLAYWRIGHT_TAB: &str = "In Playwright a page is a tab. If it navigated more than once, its times are those of the last load, counted from when the tab opened.";

/// One page of a HAR.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Page {
    /// What the filter `page:` and a row's `page` call it.
    pub id: String,
    /// Its title, which in many browsers is its URL.
    pub title: Option<String>,
    /// When it began.
    pub started: Option<String>,
    /// When `DOMContentLoaded` fired, counted from its start.
    pub content_load_ms: Option<f64>,
    /// When `load` fired, counted from its start.
    pub load_ms: Option<f64>,
    /// How many calls it has.
    pub calls: u64,
    /// How many of them failed.
    pub failed: u64,
    /// The bytes of their responses.
    #[serde(flatten)]
    pub volume: Volume,
    /// The requests that held up its load, each started by the one before. No capture says what a
    /// page waited for, so the last is inferred: it is the last file to arrive before the load event.
    /// A filter does not change the chain.
    pub chain: Vec<ChainStep>,
    /// What a reader must know of these figures.
    pub notes: Vec<String>,
}

/// The running figures of the pages so far.
pub(in crate::triage) struct PageTally {
    /// The most pages that are listed.
    limit: usize,
    pages: BTreeMap<String, PageCalls>,
    /// How many pages have a call that was counted.
    counted_pages: usize,
    link_count: usize,
    is_filtered: bool,
}

#[derive(Default)]
struct PageCalls {
    /// Its place in the list, which it gets with the first call that is counted.
    rank: Option<usize>,
    calls: u64,
    failed: u64,
    volume: Volume,
    /// Of all its calls, whatever the filter.
    links: Vec<Link>,
    /// The earliest start of a call for whose link there was no room.
    first_dropped_ms: Option<f64>,
}

impl PageTally {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            pages: BTreeMap::new(),
            counted_pages: 0,
            link_count: 0,
            is_filtered: false,
        }
    }

    /// Takes one call. Without `sizes` it is one that the filter refused, which only a chain can have.
    pub fn add(
        &mut self,
        record: &Record<'_>,
        exchange: &Exchange<'_>,
        call: &Call<'_>,
        sizes: Option<Sizes>,
        budget: &mut Budget,
    ) -> Result<()> {
        self.is_filtered |= sizes.is_none();
        let Some(id) = call.page.as_deref() else {
            return Ok(());
        };
        // Not `entry`, which would copy the id for every call.
        let page = match self.pages.get_mut(id) {
            Some(page) => page,
            None => {
                budget.charge(id.len() + PAGE_BYTES)?;
                self.pages.entry(id.to_owned()).or_default()
            }
        };
        if let Some(sizes) = sizes {
            page.take_rank(&mut self.counted_pages);
            page.calls += 1;
            page.failed += u64::from(call.failed);
            page.volume.add(sizes);
        }

        if page.rank.unwrap_or(self.counted_pages) >= self.limit {
            return Ok(());
        }
        let max_links = match page.rank {
            Some(_) => MAX_LINKS,
            None => MAX_UNLISTED_LINKS,
        };
        if self.link_count < max_links {
            page.links.push(Link::new(record, exchange, call));
            self.link_count += 1;
        } else if let Some(start) = call.started_ms() {
            page.first_dropped_ms = Some(page.first_dropped_ms.map_or(start, |ms| ms.min(start)));
        }
        Ok(())
    }

    /// The first pages in the order of their first calls, and how many there are in all. Unless a
    /// filter refused some call, those without any come last.
    pub fn finish(mut self, source: &mut Source<'_>) -> Result<(Vec<Page>, usize)> {
        if source.format() != Format::Har {
            return Ok((Vec::new(), 0));
        }
        let arena = Arena::new();
        let log = source.container(&arena)?.get("log");
        if !self.is_filtered {
            self.add_pages_without_calls(log);
        }

        let mut listed: Vec<_> = self.pages.into_iter().collect();
        listed.retain(|(_, page)| page.rank.is_some_and(|rank| rank < self.limit));
        listed.sort_by_key(|(_, page)| page.rank);
        let mut pages = Vec::new();
        for (id, calls) in listed {
            pages.push(calls.finish(id, log, source)?);
        }
        Ok((pages, self.counted_pages))
    }

    fn add_pages_without_calls(&mut self, log: Value<'_>) {
        for described in PageDescription::all(log) {
            let page = self.pages.entry(described.id).or_default();
            page.take_rank(&mut self.counted_pages);
        }
    }
}

impl PageCalls {
    /// Gives the page the next rank, unless it has one.
    fn take_rank(&mut self, counted_pages: &mut usize) {
        if self.rank.is_none() {
            self.rank = Some(*counted_pages);
            *counted_pages += 1;
        }
    }

    /// `log` is the HAR without its entries, or null if Evidence does not give that.
    fn finish(mut self, id: String, log: Value<'_>, source: &mut Source<'_>) -> Result<Page> {
        let mut notes = Vec::new();
        let described = description(&id, log, &mut notes);
        let is_playwright = har::recorder(log).get("name").is_text("Playwright");
        if is_playwright && self.links.iter().filter(|link| link.is_document()).count() > 1 {
            notes.push(PLAYWRIGHT_TAB);
        }
        let chain = self.chain(
            described.started_ms(),
            described.load_ms,
            source,
            &mut notes,
        )?;
        Ok(Page {
            id,
            title: described.title,
            started: described.started,
            content_load_ms: described.content_load_ms,
            load_ms: described.load_ms,
            calls: self.calls,
            failed: self.failed,
            volume: self.volume,
            chain,
            notes: notes.into_iter().map(str::to_owned).collect(),
        })
    }

    /// `start_ms` counts from 1970, and `load_ms` from that start.
    fn chain(
        &mut self,
        start_ms: Option<f64>,
        load_ms: Option<f64>,
        source: &mut Source<'_>,
        notes: &mut Vec<&'static str>,
    ) -> Result<Vec<ChainStep>> {
        self.links.retain(|link| link.start_ms.is_some());
        let start_of = |link: &Link| link.start_ms.unwrap_or_default();
        self.links
            .sort_by(|a, b| start_of(a).total_cmp(&start_of(b)));
        let Some(start_ms) = start_ms.or(self.links.first().map(start_of)) else {
            return Ok(Vec::new());
        };
        let load_ms = load_ms.map(|load_ms| start_ms + load_ms);
        if let Some(dropped_ms) = self.first_dropped_ms
            && load_ms.is_none_or(|load_ms| dropped_ms <= load_ms)
        {
            notes.push(TOO_MANY_CALLS);
            return Ok(Vec::new());
        }

        let timeline = Timeline {
            links: &self.links,
            start_ms,
            load_ms,
        };
        let chain = timeline.chain(source)?;
        if let Some(first_step) = chain.first() {
            notes.extend(load_ms.is_none().then_some(NO_LOAD));
            notes.extend(first_step.initiator.is_some().then_some(ONLY_THE_END));
        }
        if let (Some(last_step), Some(load_ms)) = (chain.last(), load_ms) {
            let end_ms = start_ms + last_step.start_ms + last_step.time_ms.unwrap_or(0.0);
            notes.extend((load_ms - end_ms > UNEXPLAINED_WAIT_MS).then_some(LATE_LOAD));
        }
        Ok(chain)
    }
}

/// What the HAR's `pages` say of the page with that id, which may be nothing.
fn description(id: &str, log: Value<'_>, notes: &mut Vec<&'static str>) -> PageDescription {
    let mut descriptions = PageDescription::all(log).filter(|page| page.id == id);
    let Some(first) = descriptions.next() else {
        notes.push(if log.is_null() {
            NOT_IN_EVIDENCE
        } else {
            NOT_DESCRIBED
        });
        return PageDescription::default();
    };
    notes.extend(descriptions.next().map(|_| SHARED_ID));
    first
}
