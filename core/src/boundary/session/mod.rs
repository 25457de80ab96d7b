//! A capture that stays open, for a viewer that asks it many small things.
//!
//! A [`Session`] takes a [`Query`] and writes the answer to
//! [`Destination::Output`](afterwire_base::world::Destination), as an operation does. Opening it
//! keeps a [`Line`] of each record, so scrolling, sorting and most filters read nothing from the
//! file. No answer has a transport credential.
//!
//! Beside it a viewer runs each [`Job`] that reads the whole file again, and a [`Trial`] of its stand-in.

mod charts;
mod initiators;
mod jobs;
mod pages;
mod record;
mod selection;
mod streams;
mod suggestions;
mod table;
mod thinning;
mod trial;

use afterwire_analysis::filter::{self, RecordSet};
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::exchange::Side;
use afterwire_capture::formats::Format;
use afterwire_capture::protobuf::SchemaChoice;
use afterwire_capture::redaction::{Gate, Record};
use afterwire_capture::scanning::Deviation;
use afterwire_capture::source::Source;
use serde::{Deserialize, Serialize};

pub use self::charts::{StreamChart, TraceChart};
pub use self::initiators::{ChainLink, InitiatorChain};
pub use self::jobs::{Application, Job, Scope};
pub use self::pages::PageMarks;
use self::selection::Selector;
pub use self::selection::{Bin, Selected, Selecting, Selection};
pub use self::streams::Mark;
use self::suggestions::Suggestions;
pub use self::table::Line;
use self::table::Table;
pub use self::thinning::Sample;
pub use self::trial::{Trial, TrialAnswer, TrialQuery, TrialRequest};
use crate::boundary::operations::{Outcome, Show, respond};

/// An open capture, or open Evidence of one. It never gives a credential.
pub struct Session<'w> {
    source: Source<'w>,
    table: Table,
    pages: Vec<PageMarks>,
    selector: Selector,
    suggestions: Suggestions,
}

/// What can be asked of a session.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Query {
    /// Writes the file's [`Contents`].
    Contents,
    /// Chooses the lines and their order, and writes [`Selecting`].
    Select(Selection),
    /// Writes a page of the chosen [`Line`]s.
    Lines {
        /// How many lines to skip.
        offset: usize,
        /// The most lines to write.
        limit: usize,
    },
    /// Writes the [`RecordSet`] of the chosen lines.
    Chosen,
    /// Writes the position, among the chosen lines, of the record with this ordinal. Writes null
    /// if it is not chosen.
    Position(u64),
    /// Writes a record as [`Shown`](crate::boundary::views::Shown), with long bodies cut short.
    Record {
        /// The record's ordinal.
        ordinal: u64,
        /// The schema by which to read its protobuf bodies.
        #[serde(default)]
        schema: Option<SchemaChoice>,
    },
    /// Writes the bytes of a body, whole.
    Body {
        /// The record's ordinal.
        ordinal: u64,
        /// Whether it is the request's body or the response's.
        side: Side,
    },
    /// Writes a curl command for the record with this ordinal.
    Curl(u64),
    /// Writes the [`InitiatorChain`] of the record with this ordinal.
    Initiators(u64),
    /// Writes a [`TraceChart`] for each trace of a qlog.
    Traces,
    /// Writes the [`Mark`]s of one stream of a qlog.
    Stream {
        /// The position of the stream's trace in the file.
        trace: usize,
        /// The stream's [`StreamChart::index`].
        index: usize,
    },
}

/// What was found when the file was opened.
#[derive(Debug, Serialize, Deserialize)]
pub struct Contents {
    /// The format of the capture, or of the capture that the Evidence was made from.
    pub format: Format,
    /// Whether the file is the capture itself, and not Evidence of it.
    pub is_capture: bool,
    /// How many records can be read.
    pub records: usize,
    /// The calls that failed, also those with an error under a 2xx.
    pub failed: RecordSet,
    /// A HAR's pages, in the order of their first calls.
    pub pages: Vec<PageMarks>,
    /// The time from the first record's start to the last one's end.
    pub span_ms: f64,
    /// How the file departs from its format.
    pub deviations: Vec<Deviation>,
    /// What could not be read.
    pub warnings: Vec<String>,
    /// The keys that a filter can have, such as `status`.
    pub keys: Vec<String>,
    /// Filter terms that would match something in the file, the most frequent first.
    pub suggestions: Vec<String>,
}

impl<'w> Session<'w> {
    /// Reads the file at `path` once, leniently.
    pub fn open(world: &'w dyn World, path: &'w str) -> Result<Self> {
        let mut table = Table::default();
        let mut suggestions = Suggestions::default();
        let mut add_record = |record: &Record<'_>| {
            let line = table.add(record);
            suggestions.add(record, line);
            Ok(())
        };
        let gate = Gate::excluding(world);
        let mut source = Source::open(world, path, gate, Some(&mut add_record))?;
        table.finish(source.qlog()?);
        Ok(Self {
            pages: pages::find_pages(&mut table, &source)?,
            source,
            table,
            selector: Selector::default(),
            suggestions,
        })
    }

    /// Writes the answer to a query to the world's output.
    pub fn ask(&mut self, query: &Query) -> Result<Outcome> {
        let world = self.source.world;
        match *query {
            Query::Contents => respond(world, &self.contents())?,
            Query::Select(ref selection) => {
                let progress = self
                    .selector
                    .select(selection, &self.table, &mut self.source)?;
                respond(world, &progress)?;
            }
            Query::Lines { offset, limit } => respond(world, &self.page(offset, limit))?,
            Query::Chosen => {
                let lines = self.selector.chosen_lines(&self.table);
                respond(
                    world,
                    &RecordSet::from_iter(lines.map(|line| line.row.ordinal())),
                )?;
            }
            Query::Position(ordinal) => respond(world, &self.position(ordinal))?,
            Query::Record {
                ordinal,
                ref schema,
            } => record::write(&mut self.source, ordinal, schema.as_ref())?,
            Query::Body { ordinal, side } => {
                return self.show(&Show {
                    ordinal,
                    body: Some(side),
                    ..Show::default()
                });
            }
            Query::Curl(ordinal) => {
                return self.show(&Show {
                    ordinal,
                    curl: true,
                    ..Show::default()
                });
            }
            Query::Initiators(ordinal) => {
                let chain = initiators::chain(&self.table, &mut self.source, ordinal)?;
                respond(world, &chain)?;
            }
            Query::Traces => {
                let charts = charts::trace_charts(&self.table, &mut self.source)?;
                respond(world, &charts)?;
            }
            Query::Stream { trace, index } => {
                let marks = streams::marks(&self.table, trace, index)?;
                respond(world, &marks)?;
            }
        }
        Ok(Outcome::default())
    }

    fn contents(&self) -> Contents {
        let failed_lines = self.table.lines.iter().filter(|line| line.failed);
        Contents {
            format: self.source.format(),
            is_capture: self.source.is_capture(),
            records: self.table.lines.len(),
            failed: failed_lines.map(|line| line.row.ordinal()).collect(),
            pages: self.pages.clone(),
            span_ms: self.table.span_ms,
            deviations: self.source.deviations(),
            warnings: self.source.warnings(),
            keys: filter::key_names().map(str::to_owned).collect(),
            suggestions: self.suggestions.terms(),
        }
    }

    /// At most `limit` of the chosen lines, from position `offset` on.
    fn page(&self, offset: usize, limit: usize) -> Vec<Line> {
        let lines = self.selector.chosen_lines(&self.table);
        let page = lines.skip(offset).take(limit);
        page.map(Line::with_short_url).collect()
    }

    /// The position of a record among the chosen lines, if it is one of them.
    fn position(&self, ordinal: u64) -> Option<usize> {
        let mut lines = self.selector.chosen_lines(&self.table);
        lines.position(|line| line.row.ordinal() == ordinal)
    }

    /// Runs the `show` operation on the open file.
    fn show(&mut self, arguments: &Show) -> Result<Outcome> {
        let warnings = arguments.write(&mut self.source, None)?;
        Ok(Outcome::new(warnings))
    }
}
