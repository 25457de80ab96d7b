//! A capture that stays open, for a viewer that asks it many small things.
//!
//! Opening keeps a [`Line`] of each record, so scrolling, sorting and most filters read nothing from the file. An
//! answer goes to [`Destination::Output`](afterwire_base::world::Destination), as an operation's does.

mod charts;
mod record;
mod selection;
mod suggestions;
mod table;

use afterwire_analysis::filter;
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::exchange::Side;
use afterwire_capture::formats::Format;
use afterwire_capture::protobuf::SchemaChoice;
use afterwire_capture::redaction::Gate;
use afterwire_capture::scanning::Deviation;
use afterwire_capture::source::Source;
pub use charts::{Mark, Sample, StreamChart, TraceChart};
use selection::Selector;
pub use selection::{Bin, Selected, Selecting, Selection};
use serde::{Deserialize, Serialize};
use suggestions::Suggestions;
pub use table::Line;
use table::Table;

use crate::boundary::operations::{Outcome, Show, respond};

/// An open capture, or open Evidence of one. It never gives a credential.
pub struct Session<'w> {
    source: Source<'w>,
    table: Table,
    selector: Selector,
    suggestions: Suggestions,
}

/// What can be asked of a session.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Query {
    /// Writes [`Contents`].
    Contents,
    /// Chooses the lines and their order, and writes [`Selecting`].
    Select(Selection),
    /// Writes some of the chosen [`Line`]s.
    Lines {
        /// How many to skip.
        offset: usize,
        /// The most to give.
        limit: usize,
    },
    /// Writes where the record with this ordinal is among those, or null.
    Position(u64),
    /// Writes a record as [`Shown`](crate::boundary::views::Shown), with no more of it than a page can hold.
    Record {
        /// Which.
        ordinal: u64,
        /// What to read its protobuf by.
        #[serde(default)]
        schema: Option<SchemaChoice>,
    },
    /// Writes the bytes of a body, whole.
    Body {
        /// Of which record.
        ordinal: u64,
        /// Which.
        side: Side,
    },
    /// Writes a curl command for the record with this ordinal.
    Curl(u64),
    /// Writes a [`TraceChart`] for each trace of a qlog.
    Traces,
    /// Writes the [`Mark`]s of one stream of a qlog.
    Stream {
        /// Of which trace.
        trace: usize,
        /// Its [`StreamChart::index`].
        index: usize,
    },
}

/// What was found when the file was opened.
#[derive(Debug, Serialize, Deserialize)]
pub struct Contents {
    /// What it is, or what it is Evidence of.
    pub format: Format,
    /// Whether it is the capture itself.
    pub is_capture: bool,
    /// How many records can be read.
    pub records: usize,
    /// From the first start to the last end.
    pub span_ms: f64,
    /// How it departs from its format.
    pub deviations: Vec<Deviation>,
    /// What could not be read.
    pub warnings: Vec<String>,
    /// The keys of a filter.
    pub keys: Vec<String>,
    /// Terms of a filter that would match something in it, the most frequent first.
    pub suggestions: Vec<String>,
}

impl<'w> Session<'w> {
    /// Reads the file at `path` once, leniently.
    pub fn open(world: &'w dyn World, path: &'w str) -> Result<Self> {
        let (mut table, mut suggestions) = (Table::default(), Suggestions::default());
        let mut source = Source::open(
            world,
            path,
            Gate::excluding(world),
            Some(&mut |record| {
                suggestions.add(record, table.add(record));
                Ok(())
            }),
        )?;
        table.finish(source.qlog()?);
        Ok(Self {
            source,
            table,
            selector: Selector::default(),
            suggestions,
        })
    }

    /// Answers a query.
    pub fn ask(&mut self, query: &Query) -> Result<Outcome> {
        let Self {
            source,
            table,
            selector,
            suggestions,
        } = self;
        let world = source.world;
        let show = |source, show: Show| {
            show.write(source, None)
                .map(|warnings| Outcome { warnings })
        };
        match *query {
            Query::Contents => respond(
                world,
                &Contents {
                    format: source.format(),
                    is_capture: source.is_capture(),
                    records: table.lines.len(),
                    span_ms: table.span_ms,
                    deviations: source.deviations(),
                    warnings: source.warnings(),
                    keys: filter::key_names().map(str::to_owned).collect(),
                    suggestions: suggestions.terms(),
                },
            ),
            Query::Select(ref selection) => {
                respond(world, &selector.select(selection, table, source)?)
            }
            Query::Lines { offset, limit } => {
                let lines = selector.chosen(table).skip(offset).take(limit);
                respond(world, &lines.map(Line::abridged).collect::<Vec<_>>())
            }
            Query::Position(ordinal) => respond(
                world,
                &selector
                    .chosen(table)
                    .position(|line| line.row.ordinal() == ordinal),
            ),
            Query::Record {
                ordinal,
                ref schema,
            } => record::write(source, ordinal, schema.as_ref()),
            Query::Body { ordinal, side } => {
                return show(
                    source,
                    Show {
                        ordinal,
                        body: Some(side),
                        ..Show::default()
                    },
                );
            }
            Query::Curl(ordinal) => {
                return show(
                    source,
                    Show {
                        ordinal,
                        curl: true,
                        ..Show::default()
                    },
                );
            }
            Query::Traces => respond(world, &charts::traces(table, source)?),
            Query::Stream { trace, index } => respond(world, &charts::stream(table, trace, index)?),
        }?;
        Ok(Outcome::default())
    }
}
