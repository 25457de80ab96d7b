//! What the first release could ask of a viewer's session.

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side;
use afterwire_capture::protobuf::SchemaChoice;
use serde::{Deserialize, Serialize};

use crate::boundary::views::Sort;

/// What can be asked of a session.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Query {
    /// Writes what was found when the file was opened.
    Contents,
    /// Chooses the lines and their order, and writes how far that has come.
    Select(Selection),
    /// Writes a page of the chosen lines.
    Lines {
        /// How many lines to skip.
        offset: usize,
        /// The most lines to write.
        limit: usize,
    },
    /// Writes the position, among the chosen lines, of the record with this ordinal, or null.
    Position(u64),
    /// Writes a record, with long bodies cut short.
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
    /// Writes a chart for each trace of a qlog.
    Traces,
    /// Writes the marks of one stream of a qlog.
    Stream {
        /// The position of the stream's trace in the file.
        trace: usize,
        /// The stream's index in its chart.
        index: usize,
    },
}

/// Which lines to show, and in which order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// Only the lines that this filter admits, such as `status:5xx`. An empty one admits all.
    pub filter: String,
    /// Only the lines that were under way at some time between these two.
    pub window_ms: Option<[f64; 2]>,
    /// What to sort the lines by, if not by ordinal.
    pub sort: Option<Sort>,
    /// Whether to reverse the order.
    pub reverse: bool,
}

impl From<Query> for crate::boundary::session::Query {
    fn from(query: Query) -> Self {
        match query {
            Query::Contents => Self::Contents,
            Query::Select(selection) => Self::Select(crate::boundary::session::Selection {
                records: None,
                filter: selection.filter,
                window_ms: selection.window_ms,
                sort: selection.sort,
                reverse: selection.reverse,
            }),
            Query::Lines { offset, limit } => Self::Lines { offset, limit },
            Query::Position(ordinal) => Self::Position(ordinal),
            Query::Record { ordinal, schema } => Self::Record { ordinal, schema },
            Query::Body { ordinal, side } => Self::Body { ordinal, side },
            Query::Curl(ordinal) => Self::Curl(ordinal),
            Query::Traces => Self::Traces,
            Query::Stream { trace, index } => Self::Stream { trace, index },
        }
    }
}
