//! Lays out `stats` of several captures: as for one, with the file of each record, and a line for each file.

use std::io::{self, Write};

use afterwire_analysis::triage::{CombinedFailures, CombinedStats, FileFigures, InFile};

use super::{
    ENDPOINTS, FAILING_HOSTS, FAILURES, GROUP_COLUMNS, HOSTS, LARGEST, REDIRECTS, REPEATED,
    SLOWEST, Section, group_cells, large_call_cells, redirect_cells, repeat_cells, rows,
    slow_call_cells, write_headline, write_overview,
};
use crate::render::table::{Cell, Column, FILE_COLUMN, after_file};
use crate::render::text::line;
use crate::terminal::style::RED;

const FILES: Section = Section {
    title: "Files",
    total_key: None,
    columns: GROUP_COLUMNS,
};

const FAILURE_COLUMNS: &[Column] = &[
    Column::right("CALLS", 10),
    Column::right("FILES", 10),
    Column::left("CAUSE", 48),
    Column::left("FIRST IN", 200),
    Column::last("ENDPOINT"),
];

pub fn write_combined_stats(out: &mut dyn Write, stats: &CombinedStats) -> io::Result<()> {
    write_headline(out, &stats.all, stats.span_ms)?;
    write_overview(out, &stats.all, &stats.statuses, &stats.phases_ms)?;

    let with_file =
        |section: Section, rows| ([&[FILE_COLUMN], section.columns].concat(), section, rows);
    let as_it_is = |section: Section, rows| (section.columns.to_vec(), section, rows);
    let sections = [
        as_it_is(FILES, rows(&stats.files, file_cells)),
        (
            FAILURE_COLUMNS.to_vec(),
            FAILURES,
            rows(&stats.failures, failure_cells),
        ),
        as_it_is(FAILING_HOSTS, rows(&stats.failing_hosts, group_cells)),
        with_file(SLOWEST, rows_in_files(&stats.slowest, slow_call_cells)),
        with_file(LARGEST, rows_in_files(&stats.largest, large_call_cells)),
        as_it_is(ENDPOINTS, rows(&stats.endpoints, group_cells)),
        as_it_is(HOSTS, rows(&stats.hosts, group_cells)),
        with_file(REDIRECTS, rows_in_files(&stats.redirects, redirect_cells)),
        with_file(REPEATED, rows_in_files(&stats.repeated, repeat_cells)),
    ];
    for (columns, section, rows) in sections {
        section.write(out, &columns, rows, &stats.totals)?;
    }
    Ok(())
}

fn rows_in_files<T>(items: &[InFile<T>], cells: fn(&T) -> Vec<Cell>) -> Vec<Vec<Cell>> {
    items
        .iter()
        .map(|InFile { file, item }| after_file(file, cells(item)))
        .collect()
}

/// As for any group, with the file for its name.
fn file_cells(figures: &FileFigures) -> Vec<Cell> {
    let mut cells = group_cells(&figures.item);
    cells.pop();
    cells.push(Cell::plain(&figures.file));
    cells
}

fn failure_cells(failures: &CombinedFailures) -> Vec<Cell> {
    let first = failures.files.first().map(|first| first.file.as_str());
    vec![
        Cell::plain(failures.count),
        Cell::plain(failures.file_count),
        Cell::styled(RED, line(&failures.cause).into_owned()),
        Cell::plain(first.unwrap_or_default()),
        Cell::plain(&failures.endpoint),
    ]
}
