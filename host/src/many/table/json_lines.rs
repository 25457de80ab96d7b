//! A table as JSON Lines: an object for each row, with a member for every column.

use std::io::{self, BufWriter, Write};

use afterwire_analysis::export::table::Cell;
use serde::Serializer as _;
use serde::ser::SerializeMap;

use super::{Columns, Writer, time_text};

pub(super) struct JsonLines<W: Write> {
    names: Vec<String>,
    output: BufWriter<W>,
}

impl<W: Write> JsonLines<W> {
    pub fn new(columns: &Columns, output: W) -> Self {
        Self {
            names: columns.iter().map(|(name, _)| name.clone()).collect(),
            output: BufWriter::new(output),
        }
    }
}

impl<W: Write> Writer for JsonLines<W> {
    fn write_row(&mut self, cells: &[Cell<'_>]) -> io::Result<()> {
        let mut serializer = serde_json::Serializer::new(&mut self.output);
        let mut row = serializer.serialize_map(Some(cells.len()))?;
        for (name, cell) in self.names.iter().zip(cells) {
            match cell {
                Cell::Null => row.serialize_entry(name, &())?,
                Cell::Text(text) => row.serialize_entry(name, text)?,
                Cell::Integer(number) => row.serialize_entry(name, number)?,
                Cell::Float(number) => row.serialize_entry(name, number)?,
                Cell::Boolean(value) => row.serialize_entry(name, value)?,
                Cell::Time(microseconds) => row.serialize_entry(name, &time_text(*microseconds))?,
            }
        }
        row.end()?;
        self.output.write_all(b"\n")
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.output.flush()
    }
}
