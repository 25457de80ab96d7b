//! Which lines are shown, and in which order.

use afterwire_analysis::filter::Filter;
use afterwire_analysis::passes;
use afterwire_base::prelude::*;
use afterwire_capture::redaction::Record;
use afterwire_capture::source::Source;
use serde::{Deserialize, Serialize};

use super::table::{Line, Table};
use crate::boundary::views::Sort;

/// How many records a filter reads before it lets its caller ask for something else.
const RECORDS_AT_A_TIME: usize = 1024;
const BINS: usize = 120;

/// A choice of lines.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// Only those that this admits.
    pub filter: String,
    /// Only those under way at some time between these two.
    pub window_ms: Option<[f64; 2]>,
    /// What to put them in order by.
    pub sort: Option<Sort>,
    /// The other way round.
    pub reverse: bool,
}

/// How far a selection has come.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selecting {
    /// Its filter has read this share of the records. Asking again goes on from there; the chosen lines stay meanwhile.
    Partly(f64),
    /// The lines are chosen.
    Done(Selected),
}

/// The chosen lines in sum.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Selected {
    /// How many there are.
    pub count: usize,
    /// How many failed.
    pub failed: usize,
    /// The size of their responses together.
    pub bytes: u64,
    /// Their first start and their last end.
    pub extent_ms: Option<[f64; 2]>,
    /// What the filter admits in equal parts of the whole span, whatever the window.
    pub density: Vec<Bin>,
    /// Why the filter may match less than its author expects.
    pub warning: Option<String>,
}

/// The records that began in a stretch of time.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Bin {
    /// How many there are.
    pub count: usize,
    /// How many failed.
    pub failed: usize,
}

#[derive(Default)]
pub(super) struct Selector {
    search: Search,
    /// Positions in the table. All of them, until something is selected.
    chosen: Option<Vec<usize>>,
}

/// The latest filter, which is not run again for another order or window.
#[derive(Default)]
struct Search {
    text: String,
    filter: Filter,
    tried: usize,
    admitted: Vec<usize>,
}

impl Selector {
    pub fn chosen<'t>(&self, table: &'t Table) -> impl Iterator<Item = &'t Line> {
        let count = self.chosen.as_ref().map_or(table.lines.len(), Vec::len);
        (0..count).map(move |at| &table.lines[self.chosen.as_ref().map_or(at, |chosen| chosen[at])])
    }

    pub fn select(
        &mut self,
        selection: &Selection,
        table: &Table,
        source: &mut Source<'_>,
    ) -> Result<Selecting> {
        if self.search.text != selection.filter {
            let filter = passes::parse_filter(source, "filter", &selection.filter)?;
            self.search = Search {
                text: selection.filter.clone(),
                filter,
                ..Search::default()
            };
        }
        self.search.advance(table, source)?;
        if self.search.tried < table.lines.len() {
            return Ok(Selecting::Partly(
                self.search.tried as f64 / table.lines.len() as f64,
            ));
        }
        self.chosen = Some(selection.arrange(&self.search.admitted, table));
        Ok(Selecting::Done(self.sum(table)))
    }

    fn sum(&self, table: &Table) -> Selected {
        let mut sum = Selected {
            density: vec![Bin::default(); BINS],
            warning: self.search.filter.warning(),
            ..Selected::default()
        };
        for line in self.chosen(table) {
            sum.count += 1;
            sum.failed += usize::from(line.failed);
            sum.bytes = sum.bytes.saturating_add(line.size.unwrap_or(0));
            if let Some((start, end)) = line.start_ms.zip(line.end_ms()) {
                let [first, last] = sum.extent_ms.unwrap_or([start, end]);
                sum.extent_ms = Some([first.min(start), last.max(end)]);
            }
        }
        for line in self.search.admitted.iter().map(|&at| &table.lines[at]) {
            let Some(start) = line.start_ms else { continue };
            let bin =
                &mut sum.density[((start / table.span_ms * BINS as f64) as usize).min(BINS - 1)];
            bin.count += 1;
            bin.failed += usize::from(line.failed);
        }
        sum
    }
}

impl Search {
    fn advance(&mut self, table: &Table, source: &mut Source<'_>) -> Result<()> {
        let needs_records = self.filter.needs_records();
        let lines = table.lines.iter().enumerate().skip(self.tried);
        for (at, line) in lines.take(if needs_records {
            RECORDS_AT_A_TIME
        } else {
            usize::MAX
        }) {
            let mut note = |record: Option<&Record<'_>>| {
                self.admitted
                    .extend(self.filter.admits_row(&line.row, record).then_some(at));
                Ok(())
            };
            if needs_records {
                source.read_at(at as u64, &mut |record| note(Some(record)))
            } else {
                note(None)
            }?;
            self.tried = at + 1;
        }
        Ok(())
    }
}

impl Selection {
    fn arrange(&self, admitted: &[usize], table: &Table) -> Vec<usize> {
        let is_in_window = |line: &Line| {
            self.window_ms.is_none_or(|[from, to]| {
                line.start_ms.is_some_and(|start| start <= to) && line.end_ms() >= Some(from)
            })
        };
        let lines = admitted
            .iter()
            .map(|&at| (at, &table.lines[at]))
            .filter(|(_, line)| is_in_window(line));
        let mut ranked: Vec<_> = lines
            .map(|(at, line)| (Sort::rank(self.sort, &line.row), at))
            .collect();
        Sort::arrange(&mut ranked, self.reverse);
        ranked.into_iter().map(|(_, at)| at).collect()
    }
}
