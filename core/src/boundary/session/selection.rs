//! Chooses the lines of a table that are shown, and their order.
//!
//! A [`Selection`] goes in, and a summary of the chosen lines comes out. A filter that has to read
//! the file runs in steps, so it never keeps the viewer from asking for something else.

use afterwire_analysis::filter::Filter;
use afterwire_analysis::passes;
use afterwire_analysis::triage::IncompleteCalls;
use afterwire_base::prelude::*;
use afterwire_capture::redaction::Record;
use afterwire_capture::source::Source;
use serde::{Deserialize, Serialize};

use super::jobs::Scope;
use super::table::{Line, Table};
use crate::boundary::views::Sort;

/// How many records a filter reads before it lets its caller ask for something else.
const RECORDS_PER_STEP: usize = 1024;
/// Into how many equal parts [`Selected::density`] divides the capture's span of time.
const BIN_COUNT: usize = 120;

/// Which lines to show, and in which order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// Only these records, such as those that a figure counts.
    pub records: Scope,
    /// Only the lines that this filter admits, such as `status:5xx`. An empty one admits all.
    pub filter: String,
    /// Only the lines that were under way at some time between these two.
    pub window_ms: Option<[f64; 2]>,
    /// What to sort the lines by, if not by ordinal.
    pub sort: Option<Sort>,
    /// Whether to reverse the order.
    pub reverse: bool,
}

/// How far a selection has come.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selecting {
    /// The filter has read this share of the records, from 0 to 1. Asking again goes on from there.
    /// Until it is done, the lines that were chosen before stay chosen.
    Partly(f64),
    /// The lines are chosen.
    Done(Selected),
}

/// A summary of the chosen lines.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Selected {
    /// How many lines are chosen.
    pub count: usize,
    /// How many of them failed.
    pub failed: usize,
    /// The size of their responses together.
    pub bytes: u64,
    /// Their first start and their last end.
    pub extent_ms: Option<[f64; 2]>,
    /// A histogram, over the capture's whole span, of the lines that the filter admits. The window
    /// does not narrow it.
    pub density: Vec<Bin>,
    /// Why the filter may match less than its author expects.
    pub warning: Option<String>,
}

/// One bar of a histogram: the records that began in a stretch of time.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Bin {
    /// How many records began then.
    pub count: usize,
    /// How many of them failed.
    pub failed: usize,
}

/// Remembers the chosen lines from one query to the next.
#[derive(Default)]
pub(super) struct Selector {
    search: Search,
    /// The chosen lines, as indices into the table. `None`, before the first selection, means all.
    chosen: Option<Vec<usize>>,
}

/// The latest filter and its results, so that it is not run again for another order or window.
#[derive(Default)]
struct Search {
    /// The filter as it was typed.
    text: String,
    /// The records that it is within.
    records: Scope,
    filter: Filter,
    /// How many lines the filter has been run on, from the top of the table.
    lines_tested: usize,
    /// The indices of those that it admitted.
    admitted: Vec<usize>,
    /// Those that it could not search in full.
    undecided: IncompleteCalls,
}

impl Selector {
    /// The chosen lines, in the chosen order.
    pub fn chosen_lines<'t>(&self, table: &'t Table) -> impl Iterator<Item = &'t Line> {
        let count = self.chosen.as_ref().map_or(table.lines.len(), Vec::len);
        (0..count).map(move |position| match &self.chosen {
            Some(indices) => &table.lines[indices[position]],
            None => &table.lines[position],
        })
    }

    /// Runs the selection's filter one step further, and chooses the lines once it has seen them all.
    pub fn select(
        &mut self,
        selection: &Selection,
        table: &Table,
        source: &mut Source<'_>,
    ) -> Result<Selecting> {
        if self.search.text != selection.filter || self.search.records != selection.records {
            let filter = passes::parse_filter(source, "filter", &selection.filter)?;
            self.search = Search {
                text: selection.filter.clone(),
                records: selection.records.clone(),
                filter: filter.within(selection.records.clone()),
                ..Search::default()
            };
        }
        self.search.advance(table, source)?;
        if self.search.lines_tested < table.lines.len() {
            let share = self.search.lines_tested as f64 / table.lines.len() as f64;
            return Ok(Selecting::Partly(share));
        }
        self.chosen = Some(selection.window_and_sort(&self.search.admitted, table));
        Ok(Selecting::Done(self.summary(table)))
    }

    /// Adds up the chosen lines.
    fn summary(&self, table: &Table) -> Selected {
        let warnings = self.search.filter.warnings(&self.search.undecided);
        let mut summary = Selected {
            density: self.search.density(table),
            warning: (!warnings.is_empty()).then(|| warnings.join(" ")),
            ..Selected::default()
        };
        for line in self.chosen_lines(table) {
            summary.count += 1;
            summary.failed += usize::from(line.failed);
            summary.bytes = summary.bytes.saturating_add(line.size.unwrap_or(0));
            if let Some(start) = line.start_ms
                && let Some(end) = line.end_ms()
            {
                let [first_start, last_end] = summary.extent_ms.unwrap_or([start, end]);
                summary.extent_ms = Some([first_start.min(start), last_end.max(end)]);
            }
        }
        summary
    }
}

impl Search {
    /// Runs the filter on the next [`RECORDS_PER_STEP`] lines, or on all if it need not read the file.
    fn advance(&mut self, table: &Table, source: &mut Source<'_>) -> Result<()> {
        let needs_records = self.filter.needs_records();
        let step_length = if needs_records {
            RECORDS_PER_STEP
        } else {
            usize::MAX
        };
        let untested = table.lines.iter().enumerate().skip(self.lines_tested);
        for (index, line) in untested.take(step_length) {
            if needs_records && self.filter.considers(line.row.ordinal()) {
                source.read_at(index as u64, &mut |record| {
                    self.test_line(index, line, Some(record));
                    Ok(())
                })?;
            } else {
                self.test_line(index, line, None);
            }
            self.lines_tested = index + 1;
        }
        Ok(())
    }

    /// Notes the line's index if the filter admits it.
    fn test_line(&mut self, index: usize, line: &Line, record: Option<&Record<'_>>) {
        if self
            .filter
            .sift_row(&line.row_as_shown(), record, &mut self.undecided)
        {
            self.admitted.push(index);
        }
    }

    /// Counts the admitted lines by when they began, in [`BIN_COUNT`] equal parts of the table's span.
    fn density(&self, table: &Table) -> Vec<Bin> {
        let mut bins = vec![Bin::default(); BIN_COUNT];
        for &index in &self.admitted {
            let line = &table.lines[index];
            let Some(start) = line.start_ms else { continue };
            let bin_index = (start / table.span_ms * BIN_COUNT as f64) as usize;
            // A line that begins at the very end of the span goes into the last bin.
            let bin = &mut bins[bin_index.min(BIN_COUNT - 1)];
            bin.count += 1;
            bin.failed += usize::from(line.failed);
        }
        bins
    }
}

impl Selection {
    /// Of the `admitted` indices into the table, those in the window, in the selection's order.
    fn window_and_sort(&self, admitted: &[usize], table: &Table) -> Vec<usize> {
        let mut ranked = Vec::new();
        for &index in admitted {
            let line = &table.lines[index];
            if self.is_in_window(line) {
                ranked.push((Sort::rank(self.sort, &line.row_as_shown()), index));
            }
        }
        Sort::sort_by_rank(&mut ranked, self.reverse);
        ranked.into_iter().map(|(_, index)| index).collect()
    }

    /// Whether the line was under way at some time in the window. Without a window, every line is.
    fn is_in_window(&self, line: &Line) -> bool {
        let Some([window_start, window_end]) = self.window_ms else {
            return true;
        };
        line.start_ms.is_some_and(|start| start <= window_end)
            && line.end_ms().is_some_and(|end| end >= window_start)
    }
}
