//! Writes a qlog's facts into Evidence, a row at a time: there is one for each STREAM frame of the file.

use afterwire_base::prelude::*;

use super::Document;
use crate::quic::{Facts, Stream, Trace};

pub(super) fn write(facet: &mut Document<'_>, facts: &Facts) -> Result<()> {
    facet.member("body_bytes", &Facts::BODY_BYTES)?;
    facet.member("clock", &facts.clock)?;
    facet.member("profile", &facts.profile)?;
    facet.member("scope", &Facts::SCOPE)?;
    facet.objects("traces", &facts.traces, trace)
}

fn trace(object: &mut Document<'_>, trace: &Trace) -> Result<()> {
    object.member("clock", &trace.clock)?;
    object.member("event_count", &trace.event_count)?;
    object.rows("incomplete_records", &trace.incomplete_records)?;
    object.rows("loss_declarations", &trace.loss_declarations)?;
    object.member("odcid", &trace.odcid)?;
    object.member("pointer", &trace.pointer)?;
    object.objects("streams", &trace.streams, |object, own| {
        stream(object, own, trace.trace_index)
    })?;
    object.member("trace_index", &trace.trace_index)?;
    object.member("vantage_point", &trace.vantage_point)
}

fn stream(object: &mut Document<'_>, stream: &Stream, trace_index: u64) -> Result<()> {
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
