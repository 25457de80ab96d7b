//! Tables. Columns and rows of cells go in, and aligned lines come out.
//!
//! The last column is cut only for a terminal, so a pipe always gets whole URLs.

use std::fmt::Display;
use std::io::{self, Write};
use std::iter::repeat_n;

use anstyle::Style;

use super::stdout;
use super::text::{self, line};
use crate::terminal::style::{BOLD, DIM, PLAIN, Paint, status_style};

/// The spaces between two columns.
const GAP: usize = 2;

/// The last column has this much room even in a narrow terminal, where its lines then wrap.
const MIN_LAST_WIDTH: usize = 40;

#[derive(Clone, Copy)]
enum Align {
    Left,
    Right,
}

/// One column of a table. It is as wide as its widest cell, and cuts a cell that passes `max_width`.
#[derive(Clone, Copy)]
pub struct Column {
    title: &'static str,
    align: Align,
    max_width: usize,
}

impl Column {
    /// A column that is aligned to the left.
    pub const fn left(title: &'static str, max_width: usize) -> Self {
        Self {
            title,
            align: Align::Left,
            max_width,
        }
    }

    /// A column that is aligned to the right.
    pub const fn right(title: &'static str, max_width: usize) -> Self {
        Self {
            title,
            align: Align::Right,
            max_width,
        }
    }

    /// The last column, which takes the rest of the line.
    pub const fn last(title: &'static str) -> Self {
        Self::left(title, usize::MAX)
    }
}

/// One value in a table. Its text has no control characters.
pub struct Cell {
    style: Style,
    text: String,
}

impl Cell {
    /// A cell in a style. If `text` is captured, the caller must have escaped it.
    pub fn styled(style: Style, text: String) -> Self {
        Self { style, text }
    }

    /// A cell without a style. Control characters are escaped, so `value` may be captured.
    pub fn plain(value: impl Display) -> Self {
        Self::styled(PLAIN, line(&value.to_string()).into_owned())
    }

    /// Like [`Cell::styled`], with a dash for a value that is unknown.
    pub fn optional(style: Style, text: Option<String>) -> Self {
        Self::styled(style, text.unwrap_or_else(|| "-".to_owned()))
    }

    /// An HTTP status in its colour.
    pub fn status(status: Option<u64>) -> Self {
        Self::optional(status_style(status), status.map(|code| code.to_string()))
    }

    /// The ordinal of one record.
    pub fn ordinal(ordinal: u64) -> Self {
        Self::styled(DIM, ordinal.to_string())
    }

    /// The ordinals of the first few of `total` records, as in `3, 8, 9, …`.
    pub fn ordinals(ordinals: &[u64], total: u64) -> Self {
        Self::styled(DIM, text::ordinals(ordinals, total))
    }
}

/// Writes a table whose rows are all known.
pub fn write_table(
    out: &mut dyn Write,
    columns: &[Column],
    rows: impl IntoIterator<Item = Vec<Cell>>,
) -> io::Result<()> {
    Table::default().write_batch(out, columns, rows)
}

/// A table whose rows come in batches. A later batch can widen a column, and never narrows one.
#[derive(Default)]
pub struct Table {
    /// The width of each column but the last. Empty until the first batch.
    widths: Vec<usize>,
}

impl Table {
    /// Writes rows, each with a cell for every column. The titles go above the first batch.
    pub fn write_batch(
        &mut self,
        out: &mut dyn Write,
        columns: &[Column],
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> io::Result<()> {
        let mut lines = Vec::new();
        if self.widths.is_empty() {
            lines.push(titles(columns));
        }
        lines.extend(rows);
        self.widen_for(columns, &lines);

        let last_width = self.room_for_last_column();
        let mut buffer = LineBuffer {
            text: String::new(),
            is_coloured: stdout::is_coloured(),
        };
        for cells in &lines {
            for (index, (cell, column)) in cells.iter().zip(columns).enumerate() {
                match self.widths.get(index) {
                    Some(&width) => buffer.push_padded(cell, width, column.align),
                    None => buffer.push_styled(cell.style, &text::fit(&cell.text, last_width)),
                }
            }
            buffer.text.push('\n');
        }
        out.write_all(buffer.text.as_bytes())
    }

    fn widen_for(&mut self, columns: &[Column], lines: &[Vec<Cell>]) {
        self.widths.resize(columns.len() - 1, 0);
        for (index, width) in self.widths.iter_mut().enumerate() {
            let cell_widths = lines.iter().map(|cells| text::width(&cells[index].text));
            let widest = cell_widths.max().unwrap_or(0);
            let needed = widest.min(columns[index].max_width);
            *width = needed.max(*width);
        }
    }

    fn room_for_last_column(&self) -> usize {
        let Some((terminal_width, _)) = terminal_size::terminal_size_of(io::stdout()) else {
            return usize::MAX;
        };
        let used: usize = self.widths.iter().map(|width| width + GAP).sum();
        let room = usize::from(terminal_width.0).saturating_sub(used);
        room.max(MIN_LAST_WIDTH)
    }
}

fn titles(columns: &[Column]) -> Vec<Cell> {
    let title = |column: &Column| Cell::styled(BOLD, column.title.to_owned());
    columns.iter().map(title).collect()
}

/// The text of a batch. It is put together without `write!`, which would take a third of the time of `list`.
struct LineBuffer {
    text: String,
    is_coloured: bool,
}

impl LineBuffer {
    /// Adds a cell that is cut or padded to `width`, and the gap after it.
    fn push_padded(&mut self, cell: &Cell, width: usize, align: Align) {
        let fitted = text::fit(&cell.text, width);
        let padding = width.saturating_sub(text::width(&fitted));
        match align {
            Align::Left => {
                self.push_styled(cell.style, &fitted);
                self.push_spaces(padding + GAP);
            }
            Align::Right => {
                self.push_spaces(padding);
                self.push_styled(cell.style, &fitted);
                self.push_spaces(GAP);
            }
        }
    }

    fn push_styled(&mut self, style: Style, text: &str) {
        if self.is_coloured {
            self.text.push_str(&Paint(style, text).to_string());
        } else {
            self.text.push_str(text);
        }
    }

    fn push_spaces(&mut self, count: usize) {
        self.text.extend(repeat_n(' ', count));
    }
}

/// The column with which a table of several captures starts.
pub const FILE_COLUMN: Column = Column::left("FILE", 200);

/// The cells of a row, after one for [`FILE_COLUMN`].
pub fn after_file(file: &str, mut cells: Vec<Cell>) -> Vec<Cell> {
    cells.insert(0, Cell::plain(file));
    cells
}
