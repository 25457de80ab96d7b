//! A table as Parquet, compressed with Snappy. One group of rows is in memory at a time.

use std::io::{self, Write};
use std::sync::Arc;

use afterwire_analysis::export::table::{Cell, Type};
use bytes::Bytes;
use parquet::basic::Compression;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;

use super::{Columns, Writer};

/// A group of rows ends when its values take about this much memory.
const GROUP_BYTES: usize = 32 << 20;

/// What a value takes beside its text.
const VALUE_BYTES: usize = 10;

pub(super) struct Parquet<W: Write + Send> {
    file: SerializedFileWriter<W>,
    columns: Vec<Column>,
    group_bytes: usize,
}

/// The values of one column in the current group. Only the list for its type is used.
struct Column {
    kind: Type,
    /// For each row, 1 if it has a value and 0 if it is null.
    levels: Vec<i16>,
    integers: Vec<i64>,
    floats: Vec<f64>,
    booleans: Vec<bool>,
    /// All texts, one after the other.
    text: Vec<u8>,
    /// Where each of those ends.
    text_ends: Vec<usize>,
}

impl<W: Write + Send> Parquet<W> {
    pub fn new(columns: &Columns, output: W) -> io::Result<Self> {
        // The names have only letters, digits and underscores.
        let fields = columns.iter().map(|(name, kind)| match kind {
            Type::Text => format!("optional binary {name} (STRING);"),
            Type::Integer => format!("optional int64 {name};"),
            Type::Float => format!("optional double {name};"),
            Type::Boolean => format!("optional boolean {name};"),
            Type::Time => format!("optional int64 {name} (TIMESTAMP(MICROS,true));"),
        });
        let schema = parse_message_type(&format!(
            "message calls {{ {} }}",
            String::from_iter(fields)
        ))?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .build();
        Ok(Self {
            file: SerializedFileWriter::new(output, Arc::new(schema), Arc::new(properties))?,
            columns: columns.iter().map(|&(_, kind)| Column::new(kind)).collect(),
            group_bytes: 0,
        })
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.file.next_row_group()?;
        for column in &mut self.columns {
            let Some(mut writer) = group.next_column()? else {
                break;
            };
            std::mem::replace(column, Column::new(column.kind)).write(&mut writer)?;
            writer.close()?;
        }
        group.close()?;
        self.group_bytes = 0;
        Ok(())
    }
}

impl<W: Write + Send> Writer for Parquet<W> {
    fn write_row(&mut self, cells: &[Cell<'_>]) -> io::Result<()> {
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            self.group_bytes += column.push(cell);
        }
        if self.group_bytes >= GROUP_BYTES {
            self.write_group()?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if self.group_bytes > 0 {
            self.write_group()?;
        }
        self.file.close()?;
        Ok(())
    }
}

impl Column {
    fn new(kind: Type) -> Self {
        Self {
            kind,
            levels: Vec::new(),
            integers: Vec::new(),
            floats: Vec::new(),
            booleans: Vec::new(),
            text: Vec::new(),
            text_ends: Vec::new(),
        }
    }

    /// Gives how much memory the cell takes.
    fn push(&mut self, cell: &Cell<'_>) -> usize {
        self.levels.push((*cell != Cell::Null).into());
        match *cell {
            Cell::Null => {}
            Cell::Integer(number) | Cell::Time(number) => self.integers.push(number),
            Cell::Float(number) => self.floats.push(number),
            Cell::Boolean(value) => self.booleans.push(value),
            Cell::Text(ref text) => {
                self.text.extend_from_slice(text.as_bytes());
                self.text_ends.push(self.text.len());
                return VALUE_BYTES + text.len();
            }
        }
        VALUE_BYTES
    }

    fn write(self, writer: &mut SerializedColumnWriter<'_>) -> Result<(), ParquetError> {
        fn write_values<T: DataType>(
            writer: &mut SerializedColumnWriter<'_>,
            values: &[T::T],
            levels: &[i16],
        ) -> Result<(), ParquetError> {
            writer
                .typed::<T>()
                .write_batch(values, Some(levels), None)?;
            Ok(())
        }

        match self.kind {
            Type::Integer | Type::Time => {
                write_values::<Int64Type>(writer, &self.integers, &self.levels)
            }
            Type::Float => write_values::<DoubleType>(writer, &self.floats, &self.levels),
            Type::Boolean => write_values::<BoolType>(writer, &self.booleans, &self.levels),
            Type::Text => {
                let text = Bytes::from(self.text);
                let starts = [0].into_iter().chain(self.text_ends.iter().copied());
                let ranges = starts.zip(&self.text_ends);
                let values = Vec::from_iter(
                    ranges.map(|(start, &end)| ByteArray::from(text.slice(start..end))),
                );
                write_values::<ByteArrayType>(writer, &values, &self.levels)
            }
        }
    }
}
