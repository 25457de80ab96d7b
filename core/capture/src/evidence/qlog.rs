//! Writes a qlog's facts into Evidence.
//!
//! There is a row for each STREAM frame of the file, so the facts are never turned into JSON as a whole. Every
//! function here adds its members in sorted order, as a [`Document`] requires.

use afterwire_base::prelude::*;

use super::document::Document;
use crate::quic::{Facts, Stream, Trace};

/// Adds the members of the `qlog` object.
pub(super) fn write_qlog(object: &mut Document<'_>, facts: &Facts) -> Result<()> {
    object.member("body_bytes", &Facts::BODY_BYTES)?;
    object.member("clock", &facts.clock)?;
    object.member("profile", &facts.profile)?;
    object.member("scope", &Facts::SCOPE)?;
    object.objects("traces", &facts.traces, write_trace)
}

/// Adds the members of one item of `traces`.
fn write_trace(object: &mut Document<'_>, trace: &Trace) -> Result<()> {
    object.member("clock", &trace.clock)?;
    object.member("event_count", &trace.event_count)?;
    object.rows("incomplete_records", &trace.incomplete_records)?;
    object.rows("loss_declarations", &trace.loss_declarations)?;
    object.member("odcid", &trace.odcid)?;
    object.member("pointer", &trace.pointer)?;
    object.objects("streams", &trace.streams, |object, stream| {
        write_stream(object, stream, trace.trace_index)
    })?;
    object.member("trace_index", &trace.trace_index)?;
    object.member("vantage_point", &trace.vantage_point)
}

/// Adds the members of one item of `streams`: its frames, and the figures that follow from them.
fn write_stream(object: &mut Document<'_>, stream: &Stream, trace_index: u64) -> Result<()> {
    let ranges = stream.ranges();
    let totals = stream.totals(&ranges);
    object.rows("contributions", &stream.contributions)?;
    object.member("direction", &stream.direction)?;
    object.rows("final_sizes", stream.final_sizes())?;
    object.member("frame_length_sum", &totals.frame_length_sum)?;
    object.rows("ranges", ranges)?;
    object.member("repeated_bytes", &totals.repeated_bytes)?;
    object.member("stream_id", &stream.stream_id)?;
    object.member("trace_index", &trace_index)?;
    object.member("unique_bytes", &totals.unique_bytes)
}
