//! Aligned lines.

use std::io::{self, Write};
use std::iter::repeat_n;

use afterwire_core::boundary::views::{Call, Event, Row};
use anstyle::Style;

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
    Paint(
        status_style(status),
        status.map_or_else(|| "-".to_owned(), |status| status.to_string()),
    )
}

/// Each column's title, its alignment and its greatest width. The last takes the rest of the line.
pub type Columns = &'static [(&'static str, Align, usize)];

const EVENTS: Columns = &[
    ("#", Align::Right, 20),
    ("TIME", Align::Right, 24),
    ("EVENT", Align::Left, usize::MAX),
];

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
        let columns = if matches!(rows, [Row::Event(_), ..]) {
            EVENTS
        } else {
            CALLS
        };
        self.write_cells(out, columns, rows.iter().map(cells))
    }

    pub fn write_cells(
        &mut self,
        out: &mut dyn Write,
        columns: Columns,
        rows: impl Iterator<Item = Vec<Cell>>,
    ) -> io::Result<()> {
        let titles = columns
            .iter()
            .map(|&(title, ..)| Paint(BOLD, title.to_owned()))
            .collect();
        let lines: Vec<Vec<_>> = self
            .widths
            .is_empty()
            .then_some(titles)
            .into_iter()
            .chain(rows)
            .collect();
        self.widths.resize(columns.len() - 1, 0);
        for (column, width) in self.widths.iter_mut().enumerate() {
            let widest = lines
                .iter()
                .map(|cells| text::width(&cells[column].1))
                .max()
                .unwrap_or(0);
            *width = widest.min(columns[column].2).max(*width);
        }
        // Only a terminal gets cut lines. A pipe gets whole URLs.
        let used: usize = self.widths.iter().map(|width| width + 2).sum();
        let terminal = terminal_size::terminal_size_of(io::stdout());
        let rest = terminal.map_or(usize::MAX, |(width, _)| {
            usize::from(width.0).saturating_sub(used).max(40)
        });
        // By hand, since `list` has a line for each record, and `write!` would take a third of its time.
        let (is_coloured, mut table) = (super::is_coloured(), String::new());
        for cells in &lines {
            let widths = self.widths.iter().map(Some).chain([None]);
            for ((Paint(style, text), width), (_, align, _)) in
                cells.iter().zip(widths).zip(columns)
            {
                let text = fit(text, *width.unwrap_or(&rest));
                let (before, after) =
                    match width.map(|width| width.saturating_sub(text::width(&text))) {
                        Some(padding) if *align == Align::Right => (padding, 2),
                        Some(padding) => (0, padding + 2),
                        None => (0, 0),
                    };
                table.extend(repeat_n(' ', before));
                table += &if is_coloured {
                    Paint(*style, text).to_string().into()
                } else {
                    text
                };
                table.extend(repeat_n(' ', after));
            }
            table.push('\n');
        }
        out.write_all(table.as_bytes())
    }
}

fn cells(row: &Row<'_>) -> Vec<Cell> {
    let cell = |style, text: Option<String>| Paint(style, text.unwrap_or_else(|| "-".to_owned()));
    let captured = |text: Option<&str>| text.map(|text| line(text).into_owned());
    match row {
        Row::Event(Event {
            ordinal,
            name,
            time,
        }) => vec![
            cell(DIM, Some(ordinal.to_string())),
            cell(Style::new(), time.map(|time| format!("{time:.3}"))),
            cell(Style::new(), captured(name.as_deref())),
        ],
        Row::Call(Call {
            ordinal,
            method,
            url,
            status,
            mime_type,
            bytes,
            time_ms,
            ..
        }) => {
            let essence = mime_type
                .as_deref()
                .and_then(|mime_type| mime_type.split(';').next());
            vec![
                cell(DIM, Some(ordinal.to_string())),
                cell(Style::new(), captured(method.as_deref())),
                self::status(*status),
                cell(
                    DIM,
                    captured(essence.map(|essence| essence.trim_start_matches("application/"))),
                ),
                cell(Style::new(), bytes.map(text::size)),
                cell(Style::new(), time_ms.map(text::duration)),
                cell(Style::new(), captured(url.as_deref())),
            ]
        }
    }
}
