//! Paging, which is the same in every view.
//!
//! An offset, a limit and the rows of a collection go in. Out come the rows of one page, and a [`Coverage`] that says
//! where the next starts. An offset past the end is never an error: its page is empty.

use core::ops::Range;

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_capture::source::Source;
use serde::Serialize;

use super::report::{Report, sorted_json};

/// Which part of a collection a page holds.
#[derive(Serialize)]
pub(super) struct Coverage {
    offset: u64,
    limit: u64,
    /// How many rows the page has.
    returned: u64,
    /// How many rows the collection has.
    total: u64,
    /// The offset of the next page, if there is one.
    next_offset: Option<u64>,
}

impl Coverage {
    /// The page of at most `limit` rows from `offset` on, in a collection of `total` rows.
    pub fn new(offset: u64, limit: u64, total: u64) -> Self {
        let returned = total.saturating_sub(offset).min(limit);
        let end = offset + returned;
        Self {
            offset,
            limit,
            returned,
            total,
            next_offset: (end < total).then_some(end),
        }
    }

    /// Of all the collection's `rows`, those on the page.
    pub fn select<T>(&self, rows: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        // Any offset may be asked for, but only one up to the total is sure to fit a `usize`.
        let skipped = self.offset.min(self.total) as usize;
        rows.skip(skipped).take(self.returned as usize)
    }

    /// The positions in the collection of the page's rows.
    pub fn positions(&self) -> Range<u64> {
        self.offset..self.offset + self.returned
    }
}

/// All that a view has found, before it is cut into pages. It is JSON text, so that a source can remember it.
pub(super) struct Found {
    rows: Vec<String>,
    /// An object with the members that are the same on every page.
    totals: String,
}

impl Found {
    /// The `rows`, and a struct of `totals` whose fields go on every page.
    pub fn new(rows: &[impl Serialize], totals: &impl Serialize) -> Self {
        Self::from_json_rows(rows.iter().map(json::serialize).collect(), totals)
    }

    /// The same, for rows that are JSON text already.
    pub fn from_json_rows(rows: Vec<String>, totals: &impl Serialize) -> Self {
        Self {
            rows,
            totals: sorted_json(totals).to_string(),
        }
    }
}

/// A request for one page of a view that has to go through the whole source to find its rows.
pub(super) struct PagedSearch<'s> {
    /// The view's arguments. Apart from `offset` and `limit`, they must decide all that is found.
    pub arguments: &'s serde_json::Value,
    /// The member of the result that lists the page's rows.
    pub rows_member: &'s str,
    pub offset: u64,
    pub limit: u64,
}

impl PagedSearch<'_> {
    /// The page of what `find` finds, with its totals and its `coverage`.
    ///
    /// Retained Evidence remembers its latest search, so `find` is not called for a further page of the same view.
    pub fn run(
        &self,
        source: &mut Source<'_>,
        find: impl FnOnce(&mut Source<'_>) -> Result<Found>,
    ) -> Result<Report> {
        let mut search_key = self.arguments.clone();
        search_key["offset"] = serde_json::Value::Null;
        search_key["limit"] = serde_json::Value::Null;
        let (rows, totals) = source.remembered_search(&search_key, |source| {
            let found = find(source)?;
            Ok((found.rows, found.totals))
        })?;

        let coverage = Coverage::new(self.offset, self.limit, rows.len() as u64);
        let page_rows = coverage.select(rows.iter()).map(|row| parse(row));
        let mut report = Report::from_json(parse(&totals));
        report.set_json(self.rows_member, page_rows.collect());
        report.set("coverage", &coverage);
        Ok(report)
    }
}

/// Reads back JSON text of our own making.
fn parse(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap_or_default()
}

/// Returns `LIMIT`, since serde takes a default only from a function: `#[serde(default = "default_limit::<50>")]`.
pub(crate) fn default_limit<const LIMIT: u64>() -> u64 {
    LIMIT
}

/// Refuses a limit of 0, with which paging would never advance.
pub(super) fn check_limit(limit: u64) -> Result<()> {
    if limit == 0 {
        return Err(Error::argument(
            "view.limit",
            "must be at least 1",
            "Give a larger limit, or none.",
        ));
    }
    Ok(())
}
