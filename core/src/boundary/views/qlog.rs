//! The `qlog` view: pages of the facts that an inspection found.
//!
//! A facet goes in, with the trace and the stream that it is about, and a page of its rows comes out. The facts are the
//! parent's, so no event is read again.

use afterwire_base::prelude::*;
use afterwire_capture::quic::{Clock, Direction, Exact, Facts, Stream, Trace};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::derivation::{Derivation, Derive};
use super::page::{self, Coverage};
use super::report::sorted_json;

/// The remedy for a wrong `trace_index`, `stream_id` or `direction`.
const SEE_SELECTORS: &str =
    "The `traces` facet lists each trace_index, and `streams` each stream_id and direction.";

/// A page of a qlog's facts. A facet takes exactly the selectors that it needs.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QlogView {
    /// Which facts.
    #[serde(default)]
    pub facet: Facet,
    /// The trace, for every facet but `traces`.
    #[serde(default)]
    pub trace_index: Option<u64>,
    /// With `direction`, the stream for `contributions`, `ranges` and `final-sizes`.
    #[serde(default)]
    #[schemars(with = "Option<String>")]
    pub stream_id: Option<Exact<u64>>,
    /// Its direction, likewise.
    #[serde(default)]
    pub direction: Option<Direction>,
    /// How many rows to skip.
    #[serde(default)]
    pub offset: u64,
    /// The most to give.
    #[serde(default = "page::default_limit::<64>")]
    pub limit: u64,
}

/// A collection of a qlog's facts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Facet {
    /// Each trace, with counts in place of its lists.
    #[default]
    Traces,
    /// Each stream of a trace, with its totals.
    Streams,
    /// The frames of a stream.
    Contributions,
    /// What those cover.
    Ranges,
    /// The sizes at which they ended it.
    FinalSizes,
    /// The packets that a trace declared lost.
    LossDeclarations,
    /// The events of a trace whose facts are missing.
    IncompleteRecords,
}

impl Facet {
    /// Whether its rows are those of one trace, or of a stream in one.
    fn needs_trace(self) -> bool {
        self != Self::Traces
    }

    /// Whether its rows are those of one stream.
    fn needs_stream(self) -> bool {
        match self {
            Self::Contributions | Self::Ranges | Self::FinalSizes => true,
            Self::Traces | Self::Streams | Self::LossDeclarations | Self::IncompleteRecords => {
                false
            }
        }
    }
}

impl Derive for QlogView {
    fn validate(&self) -> Result<()> {
        let check = |name: &str, is_present: bool, is_needed: bool| {
            let reason = match (is_present, is_needed) {
                (false, true) => "is required for this facet",
                (true, false) => "does not apply to this facet",
                (true, true) | (false, false) => return Ok(()),
            };
            Err(Error::argument(name, reason, SEE_SELECTORS))
        };
        let needs_trace = self.facet.needs_trace();
        let needs_stream = self.facet.needs_stream();
        check("view.trace_index", self.trace_index.is_some(), needs_trace)?;
        check("view.stream_id", self.stream_id.is_some(), needs_stream)?;
        check("view.direction", self.direction.is_some(), needs_stream)?;
        page::check_limit(self.limit)
    }

    fn prepare(&self, source: &mut Source<'_>) -> Result<()> {
        source.load_qlog()
    }

    fn write(&self, derivation: Derivation<'_>, _source: &mut Source<'_>) -> Result<()> {
        let Some(facts) = &derivation.parent.qlog else {
            return Err(Error::new(
                Code::UnsupportedTarget,
                "the qlog view needs a qlog",
                "Use the `capture` view.",
            ));
        };
        match self.facet {
            Facet::Traces => self.write_page(derivation, facts.traces.iter().map(trace_row)),
            Facet::Streams => {
                let trace = self.selected_trace(facts)?;
                let rows = trace.streams.iter().map(|stream| stream_row(trace, stream));
                self.write_page(derivation, rows)
            }
            Facet::Contributions => {
                let stream = self.selected_stream(facts)?;
                self.write_page(derivation, stream.contributions.iter())
            }
            Facet::Ranges => {
                let stream = self.selected_stream(facts)?;
                self.write_page(derivation, stream.ranges().iter())
            }
            Facet::FinalSizes => {
                let stream = self.selected_stream(facts)?;
                self.write_page(derivation, stream.final_sizes().iter())
            }
            Facet::LossDeclarations => {
                let trace = self.selected_trace(facts)?;
                self.write_page(derivation, trace.loss_declarations.iter())
            }
            Facet::IncompleteRecords => {
                let trace = self.selected_trace(facts)?;
                self.write_page(derivation, trace.incomplete_records.iter())
            }
        }
    }
}

impl QlogView {
    /// Writes the view's page of the facet's `rows`.
    fn write_page(
        &self,
        derivation: Derivation<'_>,
        rows: impl ExactSizeIterator<Item = impl Serialize>,
    ) -> Result<()> {
        let parent = derivation.parent;
        let coverage = Coverage::new(self.offset, self.limit, rows.len() as u64);
        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("coverage", &coverage)?;
            result.member("facet", &self.facet)?;
            result.rows("items", coverage.select(rows))?;
            result.member("kind", &"qlog")?;
            result.member("parent_evidence_id", &parent.id)?;
            result.member("scope", &Facts::SCOPE)
        })
    }

    /// The trace that `trace_index` names.
    fn selected_trace<'f>(&self, facts: &'f Facts) -> Result<&'f Trace> {
        for trace in &facts.traces {
            if self.trace_index == Some(trace.trace_index) {
                return Ok(trace);
            }
        }
        Err(Error::argument(
            "view.trace_index",
            "names no trace",
            SEE_SELECTORS,
        ))
    }

    /// The stream of that trace that `stream_id` and `direction` name.
    fn selected_stream<'f>(&self, facts: &'f Facts) -> Result<&'f Stream> {
        for stream in &self.selected_trace(facts)?.streams {
            if self.stream_id == Some(stream.stream_id) && self.direction == Some(stream.direction)
            {
                return Ok(stream);
            }
        }
        Err(Error::argument(
            "view.stream_id",
            "names no stream of that trace and direction",
            SEE_SELECTORS,
        ))
    }
}

/// A trace, with counts in the place of its lists.
#[derive(Serialize)]
struct TraceRow<'r> {
    trace_index: u64,
    pointer: Option<&'r str>,
    odcid: Option<&'r str>,
    vantage_point: Option<&'r str>,
    clock: &'r Clock,
    event_count: u64,
    stream_count: usize,
    loss_declaration_count: usize,
    incomplete_record_count: usize,
}

/// A row of the facet `traces`, with its members sorted by name.
fn trace_row(trace: &Trace) -> serde_json::Value {
    sorted_json(&TraceRow {
        trace_index: trace.trace_index,
        pointer: trace.pointer.as_deref(),
        odcid: trace.odcid.as_deref(),
        vantage_point: trace.vantage_point.as_deref(),
        clock: &trace.clock,
        event_count: trace.event_count,
        stream_count: trace.streams.len(),
        loss_declaration_count: trace.loss_declarations.len(),
        incomplete_record_count: trace.incomplete_records.len(),
    })
}

/// A stream, with its totals, and with counts in the place of its lists.
#[derive(Serialize)]
struct StreamRow {
    trace_index: u64,
    stream_id: Exact<u64>,
    direction: Direction,
    unique_bytes: Exact<u128>,
    frame_length_sum: Exact<u128>,
    repeated_bytes: Exact<u128>,
    contribution_count: usize,
    range_count: usize,
    final_size_count: usize,
}

/// A row of the facet `streams`, with its members sorted by name.
fn stream_row(trace: &Trace, stream: &Stream) -> serde_json::Value {
    let ranges = stream.ranges();
    let totals = stream.totals(&ranges);
    sorted_json(&StreamRow {
        trace_index: trace.trace_index,
        stream_id: stream.stream_id,
        direction: stream.direction,
        unique_bytes: totals.unique_bytes,
        frame_length_sum: totals.frame_length_sum,
        repeated_bytes: totals.repeated_bytes,
        contribution_count: stream.contributions.len(),
        range_count: ranges.len(),
        final_size_count: stream.final_sizes().len(),
    })
}

/// A whole qlog, with counts over all its traces in the place of them.
#[derive(Serialize)]
struct Counts<'c> {
    profile: &'c str,
    scope: &'c str,
    body_bytes: &'c str,
    clock: &'c Clock,
    trace_count: usize,
    stream_count: usize,
    loss_declaration_count: usize,
    incomplete_record_count: usize,
}

/// What a summary says of a qlog, with its members sorted by name.
pub(super) fn counts(facts: &Facts) -> serde_json::Value {
    let sum = |count: fn(&Trace) -> usize| facts.traces.iter().map(count).sum::<usize>();
    sorted_json(&Counts {
        profile: &facts.profile,
        scope: Facts::SCOPE,
        body_bytes: Facts::BODY_BYTES,
        clock: &facts.clock,
        trace_count: facts.traces.len(),
        stream_count: sum(|trace| trace.streams.len()),
        loss_declaration_count: sum(|trace| trace.loss_declarations.len()),
        incomplete_record_count: sum(|trace| trace.incomplete_records.len()),
    })
}
