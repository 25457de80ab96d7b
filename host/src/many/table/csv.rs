//! A table as CSV (RFC 4180). A null is an empty field.
//!
//! Invariant: no field starts so that a spreadsheet takes it for a formula.

use std::borrow::Cow;
use std::io::{self, Write};

use afterwire_analysis::export::table::Cell;
use csv::{QuoteStyle, WriterBuilder};

use super::{Columns, Writer, time_text};

/// With the forms of full width, which spreadsheets for East Asia take for the same.
const FORMULA_STARTS: &[char] = &['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Where lists are set with semicolons, a spreadsheet begins a new cell after each of these.
const OTHER_SEPARATORS: &[char] = &[';', '\t', '\r', '\n'];

pub(super) struct Csv<W: Write>(csv::Writer<W>);

impl<W: Write> Csv<W> {
    pub fn new(columns: &Columns, output: W) -> io::Result<Self> {
        let mut writer = WriterBuilder::new()
            .quote_style(QuoteStyle::Necessary)
            .from_writer(output);
        writer.write_record(columns.iter().map(|(name, _)| name))?;
        Ok(Self(writer))
    }
}

impl<W: Write> Writer for Csv<W> {
    fn write_row(&mut self, cells: &[Cell<'_>]) -> io::Result<()> {
        for cell in cells {
            let field: Cow<'_, str> = match cell {
                Cell::Null => "".into(),
                Cell::Text(text) => without_formulas(text),
                Cell::Integer(number) => number.to_string().into(),
                // With a decimal point even if it is whole, so that a reader which guesses types sees a float.
                Cell::Float(number) => format!("{number:?}").into(),
                Cell::Boolean(value) => value.to_string().into(),
                Cell::Time(microseconds) => time_text(*microseconds).into(),
            };
            self.0.write_field(field.as_bytes())?;
        }
        Ok(self.0.write_record(None::<&[u8]>)?)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.0.flush()
    }
}

/// `text` with an apostrophe wherever a cell could begin with a formula: `=1+1` becomes `'=1+1`.
fn without_formulas(text: &str) -> Cow<'_, str> {
    let starts_formula = |piece: &str| {
        let is_ignored = |character: char| {
            character.is_whitespace() || character.is_control() || character == '"'
        };
        piece
            .trim_start_matches(is_ignored)
            .starts_with(FORMULA_STARTS)
    };
    let pieces = || text.split_inclusive(OTHER_SEPARATORS);
    if !pieces().any(starts_formula) {
        return text.into();
    }
    pieces()
        .flat_map(|piece| [if starts_formula(piece) { "'" } else { "" }, piece])
        .collect()
}
