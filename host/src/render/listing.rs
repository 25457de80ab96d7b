//! A line for each record. The JSON Lines of `list` go in, piece by piece, and a table comes out.
//!
//! A listing is never held whole: a line is printed as soon as its end has come.

use std::io::{self, Write};

use afterwire_core::boundary::views::{Call, Event, Row};

use super::stdout::{print_json, print_styled};
use super::table::{Cell, Column, FILE_COLUMN, Table, after_file};
use super::text::{self, line};
use crate::terminal::style::{DIM, PLAIN};
use crate::world::Stream;

const EVENT_COLUMNS: &[Column] = &[
    Column::right("#", 20),
    Column::right("TIME", 24),
    Column::last("EVENT"),
];

const CALL_COLUMNS: &[Column] = &[
    Column::right("#", 20),
    Column::left("METHOD", 10),
    Column::left("STATUS", 6),
    Column::left("TYPE", 24),
    Column::right("SIZE", 10),
    Column::right("TIME", 10),
    Column::last("URL"),
];

/// A stream that prints the JSON Lines of `list`: as they are if `json`, or else as a table.
/// A piece may end in the middle of a line.
pub fn row_printer(json: bool) -> Stream {
    let mut table = Table::default();
    let mut unprinted = Vec::new();
    Box::new(move |piece| {
        let piece_start = unprinted.len();
        unprinted.extend_from_slice(piece);
        let Some(last_newline) = piece.iter().rposition(|&byte| byte == b'\n') else {
            return Ok(());
        };
        let whole_lines = unprinted.drain(..=piece_start + last_newline);
        if json {
            return print_json(whole_lines.as_slice());
        }
        let rows = parse_rows(whole_lines.as_slice())?;
        print_styled(|out| write_rows(out, &mut table, &rows))
    })
}

fn parse_rows(json_lines: &[u8]) -> io::Result<Vec<Row<'_>>> {
    let json_lines = str::from_utf8(json_lines).map_err(io::Error::other)?;
    let mut rows = Vec::new();
    for json in json_lines.lines() {
        // `Row` is untagged, so serde would copy the line to try each variant. Most rows are calls.
        let row = match serde_json::from_str(json) {
            Ok(call) => Row::Call(call),
            Err(_) => serde_json::from_str(json)?,
        };
        rows.push(row);
    }
    Ok(rows)
}

/// Adds rows to a table. They are all calls or all qlog events, so the first decides the columns.
pub fn write_rows(out: &mut dyn Write, table: &mut Table, rows: &[Row<'_>]) -> io::Result<()> {
    let columns = match rows.first() {
        Some(Row::Event(_)) => EVENT_COLUMNS,
        Some(Row::Call(_)) | None => CALL_COLUMNS,
    };
    table.write_batch(out, columns, rows.iter().map(cells_of))
}

/// The table of `list` for several captures, whose rows start with their file.
#[derive(Default)]
pub struct FileRows {
    table: Table,
    /// Whether the table so far is one of a qlog's events.
    has_events: bool,
}

impl FileRows {
    /// Adds rows, each as its JSON with a member `file`.
    pub fn write(&mut self, out: &mut dyn Write, lines: &[String]) -> io::Result<()> {
        #[derive(serde::Deserialize)]
        struct Named {
            file: String,
        }

        let mut rows = Vec::new();
        for json in lines {
            let named: Named = serde_json::from_str(json)?;
            rows.extend(
                parse_rows(json.as_bytes())?
                    .pop()
                    .map(|row| (named.file, row)),
            );
        }
        let is_event = |(_, row): &(String, Row<'_>)| matches!(row, Row::Event(_));
        for alike in rows.chunk_by(|a, b| is_event(a) == is_event(b)) {
            if is_event(&alike[0]) != self.has_events {
                *self = Self {
                    table: Table::default(),
                    has_events: !self.has_events,
                };
            }
            let columns = if self.has_events {
                EVENT_COLUMNS
            } else {
                CALL_COLUMNS
            };
            let cells = alike
                .iter()
                .map(|(file, row)| after_file(file, cells_of(row)));
            self.table
                .write_batch(out, &[&[FILE_COLUMN], columns].concat(), cells)?;
        }
        Ok(())
    }
}

fn cells_of(row: &Row<'_>) -> Vec<Cell> {
    match row {
        Row::Event(event) => event_cells(event),
        Row::Call(call) => call_cells(call),
    }
}

fn event_cells(event: &Event<'_>) -> Vec<Cell> {
    vec![
        Cell::ordinal(event.ordinal),
        Cell::optional(PLAIN, event.time.map(|time| format!("{time:.3}"))),
        Cell::optional(PLAIN, event.name.as_deref().map(escaped)),
    ]
}

fn call_cells(call: &Call<'_>) -> Vec<Cell> {
    let media_type = call.mime_type.as_deref().map(short_media_type);
    let target = call.url.as_deref().map(|url| match &call.operation {
        Some(operation) => escaped(&format!("{url} {operation}")),
        None => escaped(url),
    });
    vec![
        Cell::ordinal(call.ordinal),
        Cell::optional(PLAIN, call.method.as_deref().map(escaped)),
        Cell::status(call.status),
        Cell::optional(DIM, media_type.map(escaped)),
        Cell::optional(PLAIN, call.bytes.map(text::size)),
        Cell::optional(PLAIN, call.time_ms.map(text::duration)),
        Cell::optional(PLAIN, target),
    ]
}

/// `application/json; charset=utf-8` becomes `json`, and `text/html` stays as it is.
fn short_media_type(media_type: &str) -> &str {
    let without_parameters = media_type.split(';').next().unwrap_or_default();
    without_parameters.trim_start_matches("application/")
}

fn escaped(captured: &str) -> String {
    line(captured).into_owned()
}
