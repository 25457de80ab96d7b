//! Aligned lines.

use std::io::{self, Write};

use afterwire_core::views::{Call, Event, Row};
use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::text::{self, Paint, fit, line};
use super::{BOLD, DIM, status_style};

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Right,
}

pub type Cell = Paint<String>;

/// A cell without a style. Its text may be captured.
pub fn plain(text: impl std::fmt::Display) -> Cell {
    Paint(Style::new(), line(&format!("{text}")).into_owned())
}

pub fn status(status: Option<u64>) -> Cell {
    Paint(status_style(status), status.map_or_else(|| "-".to_owned(), |status| status.to_string()))
}

/// Each column's title, its alignment and its greatest width. The last takes the rest of the line.
pub type Columns = &'static [(&'static str, Align, usize)];

const EVENTS: Columns =
    &[("#", Align::Right, 20), ("TIME", Align::Right, 24), ("EVENT", Align::Left, usize::MAX)];

const CALLS: Columns = &[
    ("#", Align::Right, 20),
    ("METHOD", Align::Left, 10),
    ("STATUS", Align::Left, 6),
    ("TYPE", Align::Left, 24),
    ("SIZE", Align::Right, 10),
    ("TIME", Align::Right, 10),
    ("URL", Align::Left, usize::MAX),
];

/// Rows come in batches, so a column can only widen as the table goes on.
#[derive(Default)]
pub struct Table {
    widths: Vec<usize>,
}

impl Table {
    pub fn write(&mut self, out: &mut dyn Write, rows: &[Row<'_>]) -> io::Result<()> {
        let columns = if matches!(rows, [Row::Event(_), ..]) { EVENTS } else { CALLS };
        self.write_cells(out, columns, rows.iter().map(cells))
    }

    pub fn write_cells(
        &mut self,
        out: &mut dyn Write,
        columns: Columns,
        rows: impl Iterator<Item = Vec<Cell>>,
    ) -> io::Result<()> {
        let titles = columns.iter().map(|&(title, ..)| Paint(BOLD, title.to_owned())).collect();
        let lines: Vec<Vec<_>> = self.widths.is_empty().then_some(titles).into_iter().chain(rows).collect();
        self.widths.resize(columns.len() - 1, 0);
        for (column, width) in self.widths.iter_mut().enumerate() {
            let widest = lines.iter().map(|cells| cells[column].1.width()).max().unwrap_or(0);
            *width = widest.min(columns[column].2).max(*width);
        }
        // Only a terminal gets cut lines. A pipe gets whole URLs.
        let used: usize = self.widths.iter().map(|width| width + 2).sum();
        let terminal = terminal_size::terminal_size_of(io::stdout());
        let rest =
            terminal.map_or(usize::MAX, |(width, _)| usize::from(width.0).saturating_sub(used).max(40));
        for cells in &lines {
            for ((Paint(style, text), &width), (_, align, _)) in cells.iter().zip(&self.widths).zip(columns) {
                let text = fit(text, width);
                let padding = width.saturating_sub(text.width());
                let (before, after) = if *align == Align::Right { (padding, 2) } else { (0, padding + 2) };
                write!(out, "{:before$}{}{:after$}", "", Paint(*style, text), "")?;
            }
            let Paint(style, text) = &cells[self.widths.len()];
            writeln!(out, "{}", Paint(*style, fit(text, rest)))?;
        }
        Ok(())
    }
}

fn cells(row: &Row<'_>) -> Vec<Cell> {
    let cell = |style, text: Option<String>| Paint(style, text.unwrap_or_else(|| "-".to_owned()));
    let captured = |text: Option<&str>| text.map(|text| line(text).into_owned());
    match row {
        Row::Event(Event { ordinal, name, time }) => vec![
            cell(DIM, Some(ordinal.to_string())),
            cell(Style::new(), time.map(|time| format!("{time:.3}"))),
            cell(Style::new(), captured(name.as_deref())),
        ],
        Row::Call(Call { ordinal, method, url, status, mime_type, bytes, time_ms, .. }) => {
            let essence = mime_type.as_deref().and_then(|mime_type| mime_type.split(';').next());
            vec![
                cell(DIM, Some(ordinal.to_string())),
                cell(Style::new(), captured(method.as_deref())),
                self::status(*status),
                cell(DIM, captured(essence.map(|essence| essence.trim_start_matches("application/")))),
                cell(Style::new(), bytes.map(text::size)),
                cell(Style::new(), time_ms.map(text::duration)),
                cell(Style::new(), captured(url.as_deref())),
            ]
        }
    }
}
