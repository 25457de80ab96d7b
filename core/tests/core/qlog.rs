//! qlog events, their exclusions, and the facts of their streams.

use std::collections::BTreeSet;

use afterwire_core::quic::{Exact, Range, union};
use serde_json::{Value, json};

use crate::support::{
    ABSENT, assert_hidden, changed, column, error_path, har, header, inspect, inspect_leniently,
    inspect_strictly, items, list, qlog, qlog_with_traces, show, view,
};

/// The largest integer that QUIC can encode.
const MAX_VARINT: u64 = (1 << 62) - 1;

/// An event at the time 1.5.
pub fn event(name: &str, data: Value) -> Value {
    let mut event = json!({"name": name, "time": 1.5});
    event["data"] = data;
    event
}

/// A frame of stream 0. `fin` says that the stream ends with it.
pub fn stream_frame(offset: u64, length: u64, fin: bool) -> Value {
    json!({"frame_type": "stream", "stream_id": 0, "offset": offset, "length": length, "fin": fin})
}

/// The event of a sent packet with these frames.
pub fn packet_sent(frames: &[Value]) -> Value {
    event("transport:packet_sent", json!({"frames": frames}))
}

/// The rows of one facet of the `qlog` view. Where it needs a trace or a stream, it gets the first
/// trace and the sent direction of stream 0.
pub fn facet(source: impl AsRef<[u8]>, facet: &str) -> Value {
    let trace_index = (facet != "traces").then_some(0);
    let mut request = json!({"kind": "qlog", "facet": facet, "trace_index": trace_index});
    if ["contributions", "ranges", "final-sizes"].contains(&facet) {
        request = changed(request, json!({"/stream_id": "0", "/direction": "sent"}));
    }
    let mut page = view(source, request).unwrap();
    page["normalized_result"]["items"].take()
}

/// A stream's distinct bytes, the bytes of all its frames, and the bytes that were repeated.
pub fn totals(stream: &Value) -> [&Value; 3] {
    [
        &stream["unique_bytes"],
        &stream["frame_length_sum"],
        &stream["repeated_bytes"],
    ]
}

#[test]
fn ordinals_run_across_traces_and_the_container_keeps_the_rest() {
    let one_event = [event("a:b", json!({}))];
    let capture = qlog_with_traces(&[&one_event, &[], &one_event]);
    assert_eq!(
        list(&capture)[1],
        json!({"ordinal": 1, "name": "a:b", "time": 1.5})
    );
    assert_eq!(show(&capture, 1)["reported"], one_event[0]);
    let evidence = inspect(&capture, json!({})).unwrap();
    let result = &evidence["normalized_result"];
    assert_eq!(
        result["records"][1]["location"]["pointer"],
        "/traces/2/events/0"
    );
    assert_eq!(
        result["container"]["reported"]["traces"][0],
        json!({"common_fields": {"ODCID": "ab"}, "events": null})
    );
    assert_eq!(result["container"]["records_pointer"], Value::Null);
    assert_eq!(result["qlog"]["clock"]["origin"], "unix-epoch");
    assert_eq!(result["qlog"]["body_bytes"], "not-reported");
    assert_eq!(
        evidence["analysis_profile"]["clock"],
        result["qlog"]["clock"]
    );
    let traces = facet(&capture, "traces");
    assert_eq!(column(&traces, "event_count"), json!([1, 0, 1]));
}

#[test]
fn ranges_keep_gaps_totals_count_overlaps_and_final_sizes_may_conflict() {
    let capture = qlog(&[
        packet_sent(&[stream_frame(10, 10, false), stream_frame(15, 10, true)]),
        packet_sent(&[stream_frame(40, 5, true), stream_frame(25, 0, true)]),
    ]);
    assert_eq!(totals(&facet(&capture, "streams")[0]), ["20", "25", "5"]);
    assert_eq!(
        facet(&capture, "ranges"),
        json!([{"start": "10", "end": "25"}, {"start": "40", "end": "45"}])
    );
    assert_eq!(
        facet(&capture, "final-sizes"),
        json!([
            {"final_size": "25", "record_ordinals": [0, 1]},
            {"final_size": "45", "record_ordinals": [1]},
        ])
    );
    assert_eq!(
        facet(&capture, "contributions")[1],
        json!({"record_ordinal": 0, "frame_index": 1, "offset": "15", "length": "10", "fin": true})
    );
}

#[test]
fn streams_are_scoped_by_trace_and_direction() {
    let received = event(
        "transport:packet_received",
        json!({"frames": [stream_frame(0, 3, false)]}),
    );
    let capture = qlog_with_traces(&[
        &[packet_sent(&[stream_frame(0, 5, false)]), received],
        &[packet_sent(&[stream_frame(0, 9, false)])],
    ]);
    let streams = facet(capture, "streams");
    assert_eq!(column(&streams, "direction"), json!(["received", "sent"]));
    assert_eq!(column(&streams, "unique_bytes"), json!(["3", "5"]));
}

#[test]
fn arithmetic_is_exact_past_64_bits_and_in_exponent_notation() {
    let frames = vec![stream_frame(0, MAX_VARINT, false); 5];
    let in_digits = qlog(&[packet_sent(&frames)]);
    let capture = in_digits.replacen(&MAX_VARINT.to_string(), "4.611686018427387903e18", 1);
    assert_eq!(
        totals(&facet(capture, "streams")[0]),
        [
            "4611686018427387903",
            "23058430092136939515",
            "18446744073709551612"
        ]
    );
}

#[test]
fn an_invalid_event_fails_the_file_even_if_it_is_not_selected() {
    let frame_with = |name: &str, value: Value| {
        let frame = changed(
            stream_frame(1, 1, false),
            json!({format!("/{name}"): value}),
        );
        packet_sent(&[frame])
    };
    for (invalid_event, pointer_in_event) in [
        (frame_with("offset", json!(-1)), "/data/frames/0/offset"),
        (frame_with("length", json!(1.5)), "/data/frames/0/length"),
        (
            frame_with("stream_id", json!("4")),
            "/data/frames/0/stream_id",
        ),
        (
            frame_with("offset", json!(MAX_VARINT + 1)),
            "/data/frames/0/offset",
        ),
        (frame_with("offset", json!(MAX_VARINT)), "/data/frames/0"),
        (
            event("recovery:packet_lost", json!({"packet_number": -1})),
            "/data/packet_number",
        ),
        (json!({"name": "a:b", "time": "1", "data": {}}), "/time"),
        (json!({"time": 1, "data": {}}), "/name"),
        (json!({"name": "a:b", "time": 1}), "/data"),
        (json!([1, "a", "b", {}]), ""),
    ] {
        let capture = qlog(&[packet_sent(&[]), invalid_event]);
        let error = inspect(&capture, json!({"record_ordinals": [0]})).unwrap_err();
        assert_eq!(
            error_path(&error),
            format!("/traces/0/events/1{pointer_in_event}")
        );
        assert_eq!(inspect_leniently(&capture)["total_records"], 2);
    }
}

#[test]
fn what_is_missing_is_unknown_and_its_record_is_cited() {
    let frame_without = |name: &str| {
        let frame = changed(
            stream_frame(0, 4, false),
            json!({format!("/{name}"): ABSENT}),
        );
        packet_sent(&[frame])
    };
    let capture = qlog(&[
        frame_without("offset"),
        packet_sent(&[]),
        frame_without("fin"),
        event("transport:packet_sent", json!({})),
        event("recovery:packet_lost", json!({})),
    ]);
    assert_eq!(inspect_strictly(&capture).unwrap()["deviations"], json!([]));
    assert_eq!(
        facet(&capture, "incomplete-records"),
        json!([{"record_ordinal": 0}, {"record_ordinal": 2}, {"record_ordinal": 3}])
    );
    assert_eq!(
        facet(&capture, "contributions"),
        json!([{"record_ordinal": 2, "frame_index": 0, "offset": "0", "length": "4", "fin": null}])
    );
    assert_eq!(
        facet(&capture, "loss-declarations"),
        json!([{"record_ordinal": 4, "packet_number": null, "packet_type": null}])
    );
}

#[test]
fn facts_cover_every_event_whichever_are_selected() {
    let capture = qlog(&[
        packet_sent(&[stream_frame(0, 4, false)]),
        event(
            "recovery:packet_lost",
            json!({"type": "1RTT", "packet_number": 7}),
        ),
    ]);
    let evidence = inspect(&capture, json!({"record_ordinals": [1]})).unwrap();
    assert_eq!(
        evidence["normalized_result"]["qlog"]["scope"],
        "all-recorded-events-before-selection"
    );
    for name in [
        "traces",
        "streams",
        "contributions",
        "ranges",
        "final-sizes",
        "loss-declarations",
        "incomplete-records",
    ] {
        assert_eq!(facet(evidence.to_string(), name), facet(&capture, name));
    }

    let summary = inspect(&capture, json!({"detail": "summary"})).unwrap();
    let counts = &summary["normalized_result"]["qlog"];
    assert_eq!(counts["stream_count"], 1);
    assert_eq!(counts["loss_declaration_count"], 1);
}

#[test]
fn a_missing_needless_or_unmatched_selector_fails() {
    let capture = qlog(&[packet_sent(&[stream_frame(0, 4, false)])]);
    for (request, argument) in [
        (json!({"facet": "streams"}), "view.trace_index"),
        (
            json!({"facet": "streams", "trace_index": 1}),
            "view.trace_index",
        ),
        (
            json!({"facet": "ranges", "trace_index": 0, "stream_id": "0"}),
            "view.direction",
        ),
        (
            json!({"facet": "ranges", "trace_index": 0, "stream_id": "0", "direction": "received"}),
            "view.stream_id",
        ),
        (
            json!({"facet": "traces", "stream_id": "0"}),
            "view.stream_id",
        ),
    ] {
        let error = view(&capture, changed(request, json!({"/kind": "qlog"}))).unwrap_err();
        assert_eq!(error_path(&error), argument);
    }
    let error = view(har(json!({})), json!({"kind": "qlog", "facet": "traces"})).unwrap_err();
    assert_eq!(error["code"], "unsupported_target");
}

#[test]
fn tokens_and_credentials_are_excluded_where_they_are_known_to_be() {
    let headers = json!([
        header("cookie", "a=SECRET"),
        header("location", "https://u:SECRET@a.example/"),
        header(":path", "/?token=KEPT")
    ]);
    let parameters = json!({
        "stateless_reset_token": "SECRET",
        "preferred_address": {"stateless_reset_token": "SECRET"},
    });
    let table_update =
        json!({"entries": [{"index": 1, "name": "cookie", "value_bytes": "SECRET"}]});
    let vendor_note =
        json!({"stateless_reset_token": "KEPT", "headers": [header("cookie", "KEPT")]});
    let capture = qlog(&[
        event("http:frame_parsed", json!({"frame": {"headers": headers}})),
        event("transport:parameters_set", parameters),
        packet_sent(&[
            json!({"frame_type": "new_connection_id", "reset_token": "SECRET"}),
            json!({"frame_type": "new_connection_id", "token": "SECRET"}),
            json!({"frame_type": "new_token", "token": {"data": "SECRET"}}),
        ]),
        event("quic:key_discarded", json!({"key": "SECRET"})),
        event("qpack:dynamic_table_updated", table_update),
        packet_sent(&[json!({"frame_type": "path_new_connection_id", "reset_token": "SECRET"})]),
        event("security:key_updated", json!({"new": "SECRET"})),
        packet_sent(&[json!({"frame_type": "custom", "token": "KEPT"})]),
        event("vendor:note", vendor_note),
    ]);
    let result = inspect_strictly(capture).unwrap();
    assert_hidden(&result, "SECRET");
    assert_eq!(result.to_string().matches("KEPT").count(), 4);
}

#[test]
fn a_header_is_excluded_when_its_name_or_its_value_is_in_hex() {
    let url = "https://u:SECRET@a.example/";
    let headers = json!([
        {"name_bytes": hex::encode("Authorization"), "value_bytes": hex::encode("Bearer SECRET")},
        {"name_bytes": hex::encode("cookie"), "value": "a=SECRET"},
        {"name": "cookie", "value_bytes": hex::encode("a=SECRET")},
        {"name": "location", "value_bytes": hex::encode(url)},
        {"name_bytes": hex::encode("location"), "value": url},
        {"name_bytes": hex::encode("cookie: a=SECRET")},
        {"name_bytes": hex::encode("location"), "value_bytes": hex::encode("/KEPT")},
    ]);
    let capture = qlog(&[event(
        "http3:frame_created",
        json!({"frame": {"headers": headers}}),
    )]);

    let result = inspect_leniently(capture);
    assert_hidden(&result, "SECRET");
    assert_hidden(&result, &hex::encode("SECRET"));
    assert!(result.to_string().contains(&hex::encode("/KEPT")));
}

#[test]
fn an_event_without_a_name_loses_its_keys() {
    let capture = qlog(&[json!({"time": 1, "data": {"new": "SECRET"}})]);

    let result = inspect_leniently(capture);
    assert_eq!(result["total_records"], 1);
    assert_hidden(&result, "SECRET");
}

#[test]
fn a_declared_value_is_in_no_derived_figure_or_pointer() {
    // The file spells neither 900000 nor the final size, 918273. Both only come out of arithmetic.
    let frames = [
        stream_frame(0, 900_000, false),
        stream_frame(900_000, 18_273, true),
    ];
    let capture = qlog(&[packet_sent(&frames)]).replace("900000", "9e5");
    for (value, incomplete_count) in [("918273", 1), ("900000", 1), ("/traces/0", 0)] {
        let evidence = inspect(&capture, json!({"sensitive_values": [value]})).unwrap();
        assert_hidden(&evidence, value);
        let incomplete = facet(evidence.to_string(), "incomplete-records");
        assert_eq!(items(&incomplete).len(), incomplete_count);
    }
}

#[test]
fn a_cut_document_keeps_its_complete_events() {
    let whole = qlog(&[packet_sent(&[]), packet_sent(&[])]);
    let cut = &whole[..whole.len() - 10];
    assert_eq!(
        inspect_strictly(cut).unwrap_err()["details"]["byte_offset"],
        cut.len()
    );
    assert_eq!(list(cut).len(), 1);
}

/// Every offset of every range, with repeats.
fn offsets_in(ranges: &[Range]) -> Vec<u64> {
    ranges
        .iter()
        .flat_map(|range| range.start.0..range.end.0)
        .collect()
}

#[test]
fn the_union_of_ranges_covers_what_a_set_of_offsets_does() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let starts: Vec<_> = (0..random.usize(..8)).map(|_| random.u64(..40)).collect();
        let mut ranges = Vec::new();
        for start in starts {
            let end = start + random.u64(..10);
            ranges.push(Range {
                start: Exact(start),
                end: Exact(end),
            });
        }
        let distinct_offsets = BTreeSet::from_iter(offsets_in(&ranges));
        let joined = union(ranges);
        assert_eq!(offsets_in(&joined), Vec::from_iter(distinct_offsets));
        assert!(joined.is_sorted_by(|a, b| a.end < b.start));
    }
}
