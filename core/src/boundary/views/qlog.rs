//! The `qlog` view: pages of the facts that an inspection found.

use afterwire_base::prelude::*;
use afterwire_capture::quic::{Direction, Exact, Facts, Stream, Trace};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::page::{self, Coverage};
use super::{Derivation, Derive};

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
    /// The stream, for `contributions`, `ranges` and `final-sizes`.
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

impl Derive for QlogView {
    fn validate(&self) -> Result<()> {
        let of_stream = matches!(
            self.facet,
            Facet::Contributions | Facet::Ranges | Facet::FinalSizes
        );
        for (name, is_given, is_needed) in [
            (
                "view.trace_index",
                self.trace_index.is_some(),
                self.facet != Facet::Traces,
            ),
            ("view.stream_id", self.stream_id.is_some(), of_stream),
            ("view.direction", self.direction.is_some(), of_stream),
        ] {
            if is_given != is_needed {
                let reason = if is_needed {
                    "is required for this facet"
                } else {
                    "does not apply to this facet"
                };
                return Err(Error::argument(name, reason, SEE_SELECTORS));
            }
        }
        page::check_limit(self.limit)
    }

    fn prepare(&self, source: &mut Source<'_>) -> Result<()> {
        source.load_qlog()
    }

    fn write(&self, derivation: Derivation<'_>, _: &mut Source<'_>) -> Result<()> {
        let Some(facts) = &derivation.parent.qlog else {
            return Err(Error::new(
                Code::UnsupportedTarget,
                "the qlog view needs a qlog",
                "Use the `capture` view.",
            ));
        };
        match self.facet {
            Facet::Traces => self.page(derivation, facts.traces.iter().map(trace_row)),
            Facet::Streams => {
                let trace = self.trace(facts)?;
                self.page(
                    derivation,
                    trace.streams.iter().map(|stream| stream_row(trace, stream)),
                )
            }
            Facet::Contributions => self.page(derivation, self.stream(facts)?.contributions.iter()),
            Facet::Ranges => self.page(derivation, self.stream(facts)?.ranges().iter()),
            Facet::FinalSizes => self.page(derivation, self.stream(facts)?.final_sizes().iter()),
            Facet::LossDeclarations => {
                self.page(derivation, self.trace(facts)?.loss_declarations.iter())
            }
            Facet::IncompleteRecords => {
                self.page(derivation, self.trace(facts)?.incomplete_records.iter())
            }
        }
    }
}

impl QlogView {
    fn page(
        &self,
        derivation: Derivation<'_>,
        rows: impl ExactSizeIterator<Item = impl Serialize>,
    ) -> Result<()> {
        let (parent, coverage) = (
            derivation.parent,
            Coverage::new(self.offset, self.limit, rows.len() as u64),
        );
        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("coverage", &coverage)?;
            result.member("facet", &self.facet)?;
            result.rows("items", coverage.of(rows))?;
            result.member("kind", &"qlog")?;
            result.member("parent_evidence_id", &parent.id)?;
            result.member("scope", &Facts::SCOPE)
        })
    }

    fn trace<'f>(&self, facts: &'f Facts) -> Result<&'f Trace> {
        let trace = facts
            .traces
            .iter()
            .find(|trace| Some(trace.trace_index) == self.trace_index);
        trace.ok_or_else(|| Error::argument("view.trace_index", "names no trace", SEE_SELECTORS))
    }

    fn stream<'f>(&self, facts: &'f Facts) -> Result<&'f Stream> {
        let is_selected = |stream: &&Stream| {
            (Some(stream.stream_id), Some(stream.direction)) == (self.stream_id, self.direction)
        };
        let stream = self.trace(facts)?.streams.iter().find(is_selected);
        stream.ok_or_else(|| {
            Error::argument(
                "view.stream_id",
                "names no stream of that trace and direction",
                SEE_SELECTORS,
            )
        })
    }
}

const SEE_SELECTORS: &str =
    "The `traces` facet lists each trace_index, and `streams` each stream_id and direction.";

fn trace_row(trace: &Trace) -> serde_json::Value {
    json!({
        "trace_index": trace.trace_index,
        "pointer": trace.pointer,
        "odcid": trace.odcid,
        "vantage_point": trace.vantage_point,
        "clock": trace.clock,
        "event_count": trace.event_count,
        "stream_count": trace.streams.len(),
        "loss_declaration_count": trace.loss_declarations.len(),
        "incomplete_record_count": trace.incomplete_records.len(),
    })
}

fn stream_row(trace: &Trace, stream: &Stream) -> serde_json::Value {
    let ranges = stream.ranges();
    let totals = stream.totals(&ranges);
    json!({
        "trace_index": trace.trace_index,
        "stream_id": stream.stream_id,
        "direction": stream.direction,
        "unique_bytes": totals.unique_bytes,
        "frame_length_sum": totals.frame_length_sum,
        "repeated_bytes": totals.repeated_bytes,
        "contribution_count": stream.contributions.len(),
        "range_count": ranges.len(),
        "final_size_count": stream.final_sizes().len(),
    })
}

/// What a summary says of a qlog.
pub(super) fn counts(facts: &Facts) -> serde_json::Value {
    let sum = |count: fn(&Trace) -> usize| facts.traces.iter().map(count).sum::<usize>();
    json!({
        "profile": facts.profile,
        "scope": Facts::SCOPE,
        "body_bytes": Facts::BODY_BYTES,
        "clock": facts.clock,
        "trace_count": facts.traces.len(),
        "stream_count": sum(|trace| trace.streams.len()),
        "loss_declaration_count": sum(|trace| trace.loss_declarations.len()),
        "incomplete_record_count": sum(|trace| trace.incomplete_records.len()),
    })
}
