//! The `qlog` view on recorded QUIC connections.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::samples::{Sample, in_format, recorded_samples};
use crate::support::{Run, afterwire, array_items};

/// The members that say which stream a row is about, and its totals.
const STREAM_MEMBERS: [&str; 6] = [
    "trace_index",
    "stream_id",
    "direction",
    "unique_bytes",
    "frame_length_sum",
    "repeated_bytes",
];

/// The items on the first page of a facet of the `qlog` view.
fn facet_items(capture: &Path, facet: &str, trace_index: Option<&Value>) -> Vec<Value> {
    let view = json!({"kind": "qlog", "facet": facet, "trace_index": trace_index});
    let page = afterwire("view", capture, &view.to_string()).expect_json();
    array_items(&page["normalized_result"]["items"]).to_vec()
}

/// The items of a facet, for each trace of the capture in turn.
fn facet_items_of_all_traces(capture: &Path, facet: &str) -> Vec<Value> {
    let mut items = Vec::new();
    for trace in facet_items(capture, "traces", None) {
        items.extend(facet_items(capture, facet, Some(&trace["trace_index"])));
    }
    items
}

/// The [`STREAM_MEMBERS`] of each stream, in a form that can be compared whatever the order of the streams.
fn stream_totals(streams: &[Value]) -> BTreeSet<[String; 6]> {
    let mut totals = BTreeSet::new();
    for stream in streams {
        totals.insert(STREAM_MEMBERS.map(|name| stream[name].to_string()));
    }
    totals
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn recorded_qlogs_give_their_stream_totals_and_losses() {
    for Sample { path, expected } in in_format("qlog", recorded_samples()) {
        let streams = facet_items_of_all_traces(&path, "streams");
        let expected_streams = array_items(&expected["streams"]);
        assert_eq!(
            stream_totals(&streams),
            stream_totals(expected_streams),
            "{path:?}"
        );

        let losses = facet_items_of_all_traces(&path, "loss-declarations");
        assert_eq!(losses.len(), expected["loss_declarations"]);
    }
}
