//! The rows of a table, for a host to write in the format that the user chose.
//!
//! It takes several captures at once, since a small one is read sooner than an engine is started.

use afterwire_analysis::export::table::{Cell, Extras, Rows};
use afterwire_analysis::filter::Filter;
use afterwire_analysis::triage::IncompleteCalls;
use afterwire_api::Calls;
use afterwire_base::json::Skip;
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, Push, Sink, World, pack};
use afterwire_capture::exchange::Exchange;
use afterwire_capture::formats::{self, Kind};
use afterwire_capture::redaction::{Declared, Gate, Record};
use afterwire_capture::rows::{Call, Row};
use afterwire_capture::skim::{self, Listing};
use afterwire_capture::source::{self, Source};
use serde::{Deserialize, Serialize};

use super::operation::{Answer, FileUse, Operation};

/// Writes the rows of some captures, and then a [`Tabulated`] for each.
///
/// The output is a list of blocks, each after its length in four bytes, least significant first. Each
/// block but the last is a row, as a packed list of [`Cell`]s. The last is the list of results, as JSON.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tabulate {
    /// The path of each capture, and what the column `file` has for it.
    pub captures: Vec<(String, String)>,
    /// Only the records that match.
    pub filter: String,
    /// Further columns.
    pub extras: Extras,
}

/// What came of one capture.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tabulated {
    /// How many of the rows are its own. They are void if it failed.
    pub rows: u64,
    /// Its warnings, or why it could not be read.
    pub outcome: Result<Vec<String>>,
}

impl Operation for Tabulate {
    type Output = Tabulated;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        self.captures
            .iter_mut()
            .map(|(path, _)| FileUse::Reads(path))
            .collect()
    }

    fn declared(&self) -> Declared<'_> {
        Declared::default()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<Tabulated>> {
        let filter = Filter::parse("filter", &self.filter)?;
        let mut output = Sink::new(world, Destination::Output)?;
        let mut results = Vec::new();
        for (path, name) in &self.captures {
            let mut table = Table {
                rows: Rows::new(name, &self.extras),
                filter: &filter,
                output: &mut output,
                count: 0,
                undecided: IncompleteCalls::default(),
            };
            let outcome = table.read(world, path);
            results.push(Tabulated {
                rows: table.count,
                outcome,
            });
        }
        push_block(
            &mut output,
            afterwire_base::json::serialize(&results).as_bytes(),
        );
        output.finish()?;
        Ok(Answer::written(Vec::new()))
    }
}

/// The rows of one capture.
struct Table<'t, 'w> {
    rows: Rows<'t>,
    filter: &'t Filter,
    output: &'t mut Sink<'w>,
    count: u64,
    undecided: IncompleteCalls,
}

impl Table<'_, '_> {
    /// Gives the capture's warnings.
    fn read(&mut self, world: &dyn World, path: &str) -> Result<Vec<String>> {
        let (path, file) = source::open_file(world, path)?;
        let content = formats::identify(world, file, None, &limits::check_capture)?;
        if let Kind::Capture(format) = content.kind {
            Calls::require_http(format)?;
        }
        let mut warnings = match content.bare_har() {
            Some(har) => skim::whole_file(world, har, self)?,
            None => {
                let gate = Gate::excluding(world).needing_messages(self.needed_messages());
                let mut add_row = |record: &Record<'_>| self.add(record);
                let source =
                    Source::from_content(world, (path, file), content, gate, Some(&mut add_row))?;
                source.check_decodable()?;
                Calls::require_http(source.format())?;
                source.warnings()
            }
        };
        warnings.extend(self.filter.warnings(&self.undecided));
        Ok(warnings)
    }
}

impl Listing for Table<'_, '_> {
    fn needs_whole_requests(&self) -> bool {
        true
    }

    fn needed_messages(&self) -> usize {
        self.filter.needed_messages()
    }

    fn add(&mut self, record: &Record<'_>) -> Result<()> {
        let Some(exchange) = Exchange::of(record) else {
            return Ok(());
        };
        let row = Row::Call(Call::from_exchange(record, &exchange));
        if let Some(call) = row.call()
            && self
                .filter
                .sift_row(&row, Some(record), &mut self.undecided)
        {
            self.count += 1;
            let write = |cells: &[Cell<'_>]| push_block(self.output, &pack(&cells));
            self.rows.with_cells(record, &exchange, call, write);
        }
        self.output.check()
    }

    fn listed_elsewhere(&mut self, _ordinal: u64, _offset: u64) -> Result<Option<Skip>> {
        Ok(None)
    }
}

fn push_block(output: &mut Sink<'_>, block: &[u8]) {
    output.push_bytes(&(block.len() as u32).to_le_bytes());
    output.push_bytes(block);
}
