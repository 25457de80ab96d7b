//! `export` as a table. The core makes the rows, and they are written here in one of three formats.

mod csv;
mod json_lines;
mod parquet;

use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use afterwire_analysis::export::table::{Cell, Extras, Type};
use afterwire_base::error::{Error, Result};
use afterwire_base::world::misunderstood;
use afterwire_core::boundary::operations::{Export, Outcome, Request, Tabulate, Tabulated};
use serde::Serialize;
use tempfile::SpooledTempFile;

use super::har::start_output;
use super::inputs::Input;
use super::run::{Account, Reader, Run};
use crate::{files, render};

/// How many small captures one engine reads.
const BATCH_SIZE: usize = 32;

const LENGTH_BYTES: usize = 4;

/// The name and the type of each column.
type Columns = [(String, Type)];

#[derive(Clone, Copy)]
pub(super) enum Format {
    Csv,
    JsonLines,
    Parquet,
}

/// Writes a table in one format.
trait Writer {
    fn write_row(&mut self, cells: &[Cell<'_>]) -> io::Result<()>;

    /// Writes all that is still due.
    fn finish(self: Box<Self>) -> io::Result<()>;
}

#[derive(Serialize)]
struct Written {
    rows: u64,
    file_count: u64,
    columns: Vec<String>,
}

impl Format {
    pub fn from_path(path: &str) -> Option<Self> {
        match Path::new(path)
            .extension()?
            .to_str()?
            .to_ascii_lowercase()
            .as_str()
        {
            "csv" => Some(Self::Csv),
            "jsonl" => Some(Self::JsonLines),
            "parquet" => Some(Self::Parquet),
            _ => None,
        }
    }

    fn writer<'o>(
        self,
        columns: &Columns,
        output: impl Write + Send + 'o,
    ) -> io::Result<Box<dyn Writer + 'o>> {
        Ok(match self {
            Self::Csv => Box::new(csv::Csv::new(columns, output)?),
            Self::JsonLines => Box::new(json_lines::JsonLines::new(columns, output)),
            Self::Parquet => Box::new(parquet::Parquet::new(columns, output)?),
        })
    }
}

pub(super) fn write(
    run: &mut Run,
    arguments: &Export,
    format: Format,
    extras: Extras,
) -> Result<()> {
    if arguments.reveal {
        return Err(Error::argument(
            "reveal",
            "does not apply to a table",
            "Leave it out, or export a HAR.",
        ));
    }
    let columns = extras.columns()?;
    let failed =
        |error: io::Error| files::write_error(Path::new(&arguments.output), "output", &error);
    let mut output = start_output(run, &arguments.output)?;
    let mut writer = format
        .writer(&columns, output.as_writer())
        .map_err(failed)?;
    let request = Tabulate {
        captures: Vec::new(),
        filter: arguments.filter.clone(),
        extras,
    };

    let mut rows = 0;
    run.for_each_batch(
        BATCH_SIZE,
        |reader, batch| tabulate(reader, batch, &request),
        |batch, parts, account| {
            let mut write_row = |cells: &[Cell<'_>]| {
                rows += 1;
                writer.write_row(cells).map_err(failed)
            };
            let mut inputs = batch.iter();
            parts
                .into_iter()
                .try_for_each(|part| part.hand_over(&mut inputs, account, &mut write_row))
        },
    )?;
    writer.finish().map_err(failed)?;
    output.commit()?;

    let written = Written {
        rows,
        file_count: run.account.read,
        columns: columns.into_iter().map(|(name, _)| name).collect(),
    };
    run.print(&written, |out, written| {
        render::write_table_report(out, written.rows, written.file_count)
    })
}

/// The rows of some captures, and what came of each.
struct Part {
    rows: BufReader<SpooledTempFile>,
    results: Vec<Tabulated>,
}

/// Reads a batch. If its engine fails as a whole, as for lack of memory, each capture gets its own.
fn tabulate(reader: &Reader, batch: &[Input], template: &Tabulate) -> Vec<Part> {
    let captures = batch.iter().map(|input| {
        (
            input.path.to_string_lossy().into_owned(),
            input.name.clone(),
        )
    });
    let request = Tabulate {
        captures: captures.collect(),
        ..template.clone()
    };
    let part = reader
        .run(Request::Tabulate(request), batch)
        .and_then(|reply| Part::open(reply.output));
    match part {
        Ok(part) => vec![part],
        Err(error) if batch.len() == 1 => vec![Part {
            rows: BufReader::new(SpooledTempFile::new(0)),
            results: vec![Tabulated {
                rows: 0,
                outcome: Err(error),
            }],
        }],
        Err(_) => batch
            .chunks(1)
            .flat_map(|one| tabulate(reader, one, template))
            .collect(),
    }
}

impl Part {
    /// Reads the results, which are the last block, and goes back to the first row.
    fn open(output: SpooledTempFile) -> Result<Self> {
        let mut rows = BufReader::new(output);
        let mut last_block = Vec::new();
        while read_block(&mut rows, &mut last_block)? {}
        rows.seek(SeekFrom::Start(0))
            .map_err(|error| files::scratch_error(&error))?;
        let results = serde_json::from_slice(&last_block).map_err(|_| misunderstood())?;
        Ok(Self { rows, results })
    }

    /// Gives `write_row` the rows of each capture that was read whole. `inputs` are its captures, and later ones.
    fn hand_over<'i>(
        mut self,
        inputs: &mut impl Iterator<Item = &'i Input>,
        account: &mut Account,
        write_row: &mut impl FnMut(&[Cell<'_>]) -> Result<()>,
    ) -> Result<()> {
        let mut block = Vec::new();
        for (Tabulated { rows, outcome }, input) in self.results.into_iter().zip(inputs) {
            for _ in 0..rows {
                read_block(&mut self.rows, &mut block)?;
                if outcome.is_ok() {
                    let cells: Vec<Cell<'_>> =
                        postcard::from_bytes(&block).map_err(|_| misunderstood())?;
                    write_row(&cells)?;
                }
            }
            match outcome {
                Ok(warnings) => account.note_read(input, &Outcome::new(warnings)),
                Err(error) => account.note_error(input, error)?,
            }
        }
        Ok(())
    }
}

/// Reads the next block into `block`, and says whether there was one.
fn read_block(source: &mut impl Read, block: &mut Vec<u8>) -> Result<bool> {
    let mut length = [0; LENGTH_BYTES];
    let read = source.read_exact(&mut length).and_then(|()| {
        block.clear();
        source
            .take(u32::from_le_bytes(length).into())
            .read_to_end(block)
    });
    match read {
        Ok(_) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
        Err(error) => Err(files::scratch_error(&error)),
    }
}

/// A time in RFC 3339, always with microseconds, so that times sort as text and read as one type.
fn time_text(microseconds: i64) -> String {
    let time = jiff::Timestamp::from_microsecond(microseconds);
    time.map(|time| format!("{time:.6}")).unwrap_or_default()
}
