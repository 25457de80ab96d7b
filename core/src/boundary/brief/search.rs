//! The answer of `search_capture`: one page of the rows that a filter admits.
//!
//! The latest search is remembered, so its next page reads only the records on that page.

use afterwire_analysis::passes;
use afterwire_analysis::triage::IncompleteCalls;
use afterwire_base::prelude::*;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Row;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::abridge::{Answer, cut_texts, drop_empty_members, page_range, rounded_ms};
use crate::boundary::views::default_limit;

/// How much of a URL, or of any other text, a row has.
const MAX_TEXT_BYTES: usize = 200;

/// What a kept row is taken to need for its texts other than the URL.
const SHORT_TEXTS_BYTES: usize = 128;

/// The arguments of `search_capture`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchCapture {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// As in DevTools: `method:POST status:5xx domain:*.example.com mime:json larger-than:10k time:>500ms is:failed
    /// header:name=value body:text operation:GetBook route:/books/{id} page:page_1 initiator:app.js`, `/regex/` or a word of the URL. `-` negates; `or` and parentheses combine.
    #[serde(default)]
    pub filter: String,
    /// The most to give.
    #[serde(default = "default_limit::<10>")]
    pub limit: u64,
    /// How many to skip.
    #[serde(default)]
    pub offset: u64,
}

/// What an open capture keeps in order to search quickly.
pub(super) struct Searcher {
    /// The row of every record. `None` once they have outgrown their budget.
    rows: Option<Vec<Row<'static>>>,
    budget_bytes_left: u64,
    latest: Option<Matches>,
}

/// All that one filter admits.
struct Matches {
    /// The filter as it was given.
    filter: String,
    /// The positions of the records in the source.
    positions: Vec<u64>,
    /// Why it may have matched other records than its author expects.
    warnings: Vec<String>,
}

impl Searcher {
    pub fn new(row_budget_bytes: u64) -> Self {
        Self {
            rows: Some(Vec::new()),
            budget_bytes_left: row_budget_bytes,
            latest: None,
        }
    }

    /// Takes each record in turn, while the source is opened.
    pub fn keep_row(&mut self, record: &Record<'_>) {
        let Some(rows) = &mut self.rows else { return };
        let row = Row::of(record);
        let url = row.call().and_then(|call| call.url.as_deref());
        let row_bytes = size_of::<Row<'_>>() + SHORT_TEXTS_BYTES + url.map_or(0, str::len);
        match self.budget_bytes_left.checked_sub(row_bytes as u64) {
            Some(bytes_left) => {
                self.budget_bytes_left = bytes_left;
                rows.push(row.into_static());
            }
            None => self.rows = None,
        }
    }

    pub fn answer(&mut self, search: &SearchCapture, source: &mut Source<'_>) -> Result<Answer> {
        let matches = match self.latest.take() {
            Some(latest) if latest.filter == search.filter => latest,
            _ => self.find(&search.filter, source)?,
        };
        let matches = self.latest.insert(matches);
        let mut notes = source.warnings();
        notes.extend_from_slice(&matches.warnings);

        let match_count = matches.positions.len();
        let range = page_range(search.offset, search.limit, match_count);
        let end = range.end;
        let mut lines = Vec::new();
        let mut was_cut = false;
        for &position in &matches.positions[range] {
            source.read_at(position, &mut |record| {
                let row = Row::of(record);
                let mut line = json!(row);
                add_brief_facts(&mut line, &row);
                drop_empty_members(&mut line);
                was_cut |= cut_texts(&mut line, MAX_TEXT_BYTES);
                lines.push(line);
                Ok(())
            })?;
        }

        let mut members = json!({
            "matched": match_count,
            "searched": source.record_count(),
            "records": lines,
        });
        if end < match_count {
            members["next_offset"] = end.into();
            let rest = match_count - end;
            notes.push(format!(
                "For the next of {rest} more, give offset {end}, or narrow the filter."
            ));
        }
        if was_cut {
            notes.push("A text that ends in … is cut. show_record has more of it.".to_owned());
        }
        Ok(Answer { members, notes })
    }

    /// Runs a filter on the kept rows if that is enough, and otherwise on every record.
    fn find(&self, filter_text: &str, source: &mut Source<'_>) -> Result<Matches> {
        let filter = passes::parse_filter(source, "filter", filter_text)?;
        let mut undecided = IncompleteCalls::default();
        let mut positions = Vec::new();
        let mut position = 0;
        let mut test = |row: &Row<'_>, record: Option<&Record<'_>>| {
            if filter.sift_row(row, record, &mut undecided) {
                positions.push(position);
            }
            position += 1;
        };
        match &self.rows {
            Some(rows) if !filter.needs_records() => rows.iter().for_each(|row| test(row, None)),
            _ => source.each(&mut |record| {
                test(&Row::of(record), Some(record));
                Ok(())
            })?,
        }
        Ok(Matches {
            filter: filter_text.to_owned(),
            positions,
            warnings: filter.warnings(&undecided),
        })
    }
}

/// Rounds the duration in the JSON of `row`, and marks a call that failed, as a 200 can.
pub(super) fn add_brief_facts(row_json: &mut Value, row: &Row<'_>) {
    let Some(call) = row.call() else { return };
    row_json["time_ms"] = call.time_ms.map(rounded_ms).into();
    if call.failed {
        row_json["failed"] = true.into();
    }
}
