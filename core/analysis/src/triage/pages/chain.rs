//! Works out the chain of requests that held a page up.
//!
//! The links of a page's calls go in. The chain ends in the last file to arrive before the load
//! event, and goes back from there through what started each request. Only its own records are read.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::link::Link;
use super::search::{Initiator, InitiatorBasis, Search};
use super::started_by::with_call;
use crate::triage::stats::round_to_microsecond;

/// Producers round a start to the millisecond, and time a page and its calls by different clocks.
const CLOCK_SLACK_MS: f64 = 5.0;

/// One request of a chain.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChainStep {
    /// The record.
    pub ordinal: u64,
    /// The URL.
    pub url: Option<String>,
    /// The response status.
    pub status: Option<u64>,
    /// When it began, counted from the start of the page.
    pub start_ms: f64,
    /// How long it took.
    pub time_ms: Option<f64>,
    /// How the step before started it. The first step has none.
    pub initiator: Option<Initiator>,
}

/// A page's calls, and its times in milliseconds since 1970.
pub(super) struct Timeline<'l> {
    /// In the order in which they began. Each has a start.
    pub links: &'l [Link],
    pub start_ms: f64,
    pub load_ms: Option<f64>,
}

impl Timeline<'_> {
    /// The chain from its first request to its last. Of a very long one, only the end.
    pub fn chain(&self, source: &mut Source<'_>) -> Result<Vec<ChainStep>> {
        let mut steps = Vec::new();
        let mut next_index = self.last_awaited();
        while let Some(index) = next_index
            && steps.len() < limits::CITED_RECORDS
        {
            let Some(step) = self.step(source, index)? else {
                break;
            };
            let parent = step.initiator.as_ref().and_then(|by| by.record_ordinal);
            let earlier = &self.links[..index];
            next_index = earlier
                .iter()
                .rposition(|link| Some(link.ordinal) == parent);
            steps.push(step);
        }
        steps.reverse();

        for index in 1..steps.len() {
            let url_before = steps[index - 1].url.clone();
            if let Some(initiator) = &mut steps[index].initiator {
                initiator.url = initiator.url.take().or(url_before);
            }
        }
        Ok(steps)
    }

    /// The index of the last call to end, of those that the load event can have waited for.
    fn last_awaited(&self) -> Option<usize> {
        let deadline = self.load_ms.map_or(f64::INFINITY, |ms| ms + CLOCK_SLACK_MS);
        let mut last = None;
        for (index, link) in self.links.iter().enumerate() {
            let Some(end) = link.end_ms() else { continue };
            let is_latest = last.is_none_or(|(_, last_end)| end >= last_end);
            if link.delays_load && end <= deadline && is_latest {
                last = Some((index, end));
            }
        }
        last.map(|(index, _)| index)
    }

    fn step(&self, source: &mut Source<'_>, index: usize) -> Result<Option<ChainStep>> {
        let link = &self.links[index];
        let start_ms = link.start_ms.unwrap_or(self.start_ms) - self.start_ms;
        let mut step = None;
        source.read(link.ordinal, &mut |record| {
            step = with_call(record, |exchange, call| ChainStep {
                ordinal: call.ordinal,
                url: call.url.as_deref().map(str::to_owned),
                status: call.status,
                start_ms: round_to_microsecond(start_ms),
                time_ms: call.time_ms,
                initiator: self.initiator(Search::new(record, exchange, call), index),
            });
            Ok(())
        })?;
        Ok(step)
    }

    /// What started the call at `index`, if that is a call of this page.
    fn initiator(&self, mut search: Search, index: usize) -> Option<Initiator> {
        let earlier = &self.links[..index];
        for link in earlier.iter().rev() {
            search.offer(link, true);
            if search.is_settled() {
                return search.finish();
            }
        }
        if self.links[index].is_navigation {
            return None;
        }
        // Safari, for one, keeps no headers of a request that its cache answered.
        let document = earlier.iter().rfind(|link| link.is_document())?;
        Some(Initiator {
            record_ordinal: Some(document.ordinal),
            ..Initiator::new(InitiatorBasis::Timing)
        })
    }
}
