//! qlog events, their exclusions, and the facts of their streams.

use std::collections::BTreeSet;

use afterwire_core::quic::{Exact, Range, union};
use serde_json::{Value, json};

use crate::support::*;

const MAX: u64 = (1 << 62) - 1;

pub fn qlog(events: &[Value]) -> String {
    traces(&[events])
}

fn traces(traces: &[&[Value]]) -> String {
    let traces: Vec<_> = traces
        .iter()
        .map(|events| json!({"common_fields": {"ODCID": "ab"}, "events": events}))
        .collect();
    json!({"qlog_format": "JSON", "qlog_version": "0.3", "traces": traces}).to_string()
}

fn event(name: &str, data: Value) -> Value {
    let mut event = json!({"name": name, "time": 1.5});
    event["data"] = data;
    event
}

fn frame(offset: u64, length: u64, fin: bool) -> Value {
    json!({"frame_type": "stream", "stream_id": 0, "offset": offset, "length": length, "fin": fin})
}

fn sent(frames: &[Value]) -> Value {
    event("transport:packet_sent", json!({"frames": frames}))
}

/// The rows of a facet of the first trace or, if it needs one, of its sent stream 0.
fn facet(source: impl AsRef<[u8]>, facet: &str) -> Value {
    let mut request =
        json!({"kind": "qlog", "facet": facet, "trace_index": (facet != "traces").then_some(0)});
    if ["contributions", "ranges", "final-sizes"].contains(&facet) {
        request = changed(request, json!({"/stream_id": "0", "/direction": "sent"}));
    }
    view(source, request).unwrap()["normalized_result"]["items"].take()
}

fn totals(stream: &Value) -> [&Value; 3] {
    [
        &stream["unique_bytes"],
        &stream["frame_length_sum"],
        &stream["repeated_bytes"],
    ]
}

#[test]
fn ordinals_run_across_traces_and_the_container_keeps_the_rest() {
    let one = [event("a:b", json!({}))];
    let capture = traces(&[&one, &[], &one]);
    assert_eq!(
        list(&capture)[1],
        json!({"ordinal": 1, "name": "a:b", "time": 1.5})
    );
    assert_eq!(show(&capture, 1)["reported"], one[0]);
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
    assert_eq!(
        [
            &result["qlog"]["clock"]["origin"],
            &result["qlog"]["body_bytes"]
        ],
        ["unix-epoch", "not-reported"]
    );
    assert_eq!(
        evidence["analysis_profile"]["clock"],
        result["qlog"]["clock"]
    );
    assert_eq!(
        facet(&capture, "traces")
            .as_array()
            .unwrap()
            .iter()
            .map(|trace| &trace["event_count"])
            .collect::<Vec<_>>(),
        [1, 0, 1]
    );
}

#[test]
fn ranges_keep_gaps_totals_count_overlaps_and_final_sizes_may_conflict() {
    let capture = qlog(&[
        sent(&[frame(10, 10, false), frame(15, 10, true)]),
        sent(&[frame(40, 5, true), frame(25, 0, true)]),
    ]);
    assert_eq!(totals(&facet(&capture, "streams")[0]), ["20", "25", "5"]);
    assert_eq!(
        facet(&capture, "ranges"),
        json!([{"start": "10", "end": "25"}, {"start": "40", "end": "45"}])
    );
    assert_eq!(
        facet(&capture, "final-sizes"),
        json!([{"final_size": "25", "record_ordinals": [0, 1]}, {"final_size": "45", "record_ordinals": [1]}])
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
        json!({"frames": [frame(0, 3, false)]}),
    );
    let streams = facet(
        traces(&[
            &[sent(&[frame(0, 5, false)]), received],
            &[sent(&[frame(0, 9, false)])],
        ]),
        "streams",
    );
    assert_eq!(
        streams
            .as_array()
            .unwrap()
            .iter()
            .map(|stream| format!("{} {}", stream["direction"], stream["unique_bytes"]))
            .collect::<Vec<_>>(),
        [r#""received" "3""#, r#""sent" "5""#]
    );
}

#[test]
fn arithmetic_is_exact_past_64_bits_and_in_exponent_notation() {
    let capture = qlog(&[sent(&vec![frame(0, MAX, false); 5])]).replacen(
        &MAX.to_string(),
        "4.611686018427387903e18",
        1,
    );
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
    let with = |name: &str, value: Value| {
        sent(&[changed(
            frame(1, 1, false),
            json!({format!("/{name}"): value}),
        )])
    };
    for (bad, below) in [
        (with("offset", json!(-1)), "/data/frames/0/offset"),
        (with("length", json!(1.5)), "/data/frames/0/length"),
        (with("stream_id", json!("4")), "/data/frames/0/stream_id"),
        (with("offset", json!(MAX + 1)), "/data/frames/0/offset"),
        (with("offset", json!(MAX)), "/data/frames/0"),
        (
            event("recovery:packet_lost", json!({"packet_number": -1})),
            "/data/packet_number",
        ),
        (json!({"name": "a:b", "time": "1", "data": {}}), "/time"),
        (json!({"time": 1, "data": {}}), "/name"),
        (json!({"name": "a:b", "time": 1}), "/data"),
        (json!([1, "a", "b", {}]), ""),
    ] {
        let capture = qlog(&[sent(&[]), bad]);
        assert_eq!(
            place(&inspect(&capture, json!({"record_ordinals": [0]})).unwrap_err()),
            format!("/traces/0/events/1{below}")
        );
        assert_eq!(lenient(&capture)["total_records"], 2);
    }
}

#[test]
fn what_is_missing_is_unknown_and_its_record_is_cited() {
    let without = |name: &str| {
        sent(&[changed(
            frame(0, 4, false),
            json!({format!("/{name}"): ABSENT}),
        )])
    };
    let capture = qlog(&[
        without("offset"),
        sent(&[]),
        without("fin"),
        event("transport:packet_sent", json!({})),
        event("recovery:packet_lost", json!({})),
    ]);
    assert_eq!(strict(&capture).unwrap()["deviations"], json!([]));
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
        sent(&[frame(0, 4, false)]),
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
    let counts =
        &inspect(&capture, json!({"detail": "summary"})).unwrap()["normalized_result"]["qlog"];
    assert_eq!(
        [&counts["stream_count"], &counts["loss_declaration_count"]],
        [1, 1]
    );
}

#[test]
fn a_missing_needless_or_unmatched_selector_fails() {
    let capture = qlog(&[sent(&[frame(0, 4, false)])]);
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
        assert_eq!(
            place(&view(&capture, changed(request, json!({"/kind": "qlog"}))).unwrap_err()),
            argument
        );
    }
    assert_eq!(
        view(har(json!({})), json!({"kind": "qlog", "facet": "traces"})).unwrap_err()["code"],
        "unsupported_target"
    );
}

#[test]
fn tokens_and_credentials_are_excluded_where_they_are_known_to_be() {
    let headers = json!([
        header("cookie", "a=SECRET"),
        header("location", "https://u:SECRET@a.example/"),
        header(":path", "/?token=KEPT")
    ]);
    let result = strict(qlog(&[
        event("http:frame_parsed", json!({"frame": {"headers": headers}})),
        event("transport:parameters_set", json!({"stateless_reset_token": "SECRET", "preferred_address": {"stateless_reset_token": "SECRET"}})),
        sent(&[json!({"frame_type": "new_connection_id", "reset_token": "SECRET"}), json!({"frame_type": "new_token", "token": {"data": "SECRET"}})]),
        event("quic:key_discarded", json!({"key": "SECRET"})),
        event("qpack:dynamic_table_updated", json!({"entries": [{"index": 1, "name": "cookie", "value_bytes": "SECRET"}]})),
        sent(&[json!({"frame_type": "path_new_connection_id", "reset_token": "SECRET"})]),
        event("security:key_updated", json!({"new": "SECRET"})),
        sent(&[json!({"frame_type": "custom", "token": "KEPT"})]),
        event("vendor:note", json!({"stateless_reset_token": "KEPT", "headers": [header("cookie", "KEPT")]})),
    ]))
    .unwrap();
    assert_hidden(&result, "SECRET");
    assert_eq!(result.to_string().matches("KEPT").count(), 4);
}

#[test]
fn a_declared_value_is_in_no_derived_figure_or_pointer() {
    let capture = qlog(&[sent(&[
        frame(0, 900_000, false),
        frame(900_000, 18_273, true),
    ])])
    .replace("900000", "9e5");
    for value in ["918273", "900000", "/traces/0"] {
        let evidence = inspect(&capture, json!({"sensitive_values": [value]})).unwrap();
        assert_hidden(&evidence, value);
        assert_eq!(
            facet(evidence.to_string(), "incomplete-records")
                .as_array()
                .unwrap()
                .len(),
            usize::from(!value.starts_with('/'))
        );
    }
}

#[test]
fn sequences_are_unsupported_when_strict_and_read_when_lenient() {
    let header = json!({"qlog_version": "0.3", "trace": {"common_fields": {"time_format": "relative", "reference_time": 5}}});
    let packet = event(
        "quic:packet_sent",
        json!({"frames": [{"frame_type": "stream", "stream_id": 0, "offset": 0, "raw": {"length": 9}}]}),
    );
    for capture in [
        format!("\u{1e}{header}\n\u{1e}{packet:#}\n\u{1e}{{broken\n\u{1e}{packet}\n\u{1e}{{\"cut"),
        format!("{header}\n{packet}\n{{broken\n{packet}\n{{\"cut"),
    ] {
        assert_eq!(strict(&capture).unwrap_err()["code"], "unsupported_target");
        let result = lenient(&capture);
        assert_eq!(
            (
                &result["total_records"],
                result["warnings"].as_array().unwrap().len()
            ),
            (&json!(2), 2)
        );
        assert_eq!(result["records"][0]["location"]["kind"], "byte-range");
        assert_eq!(
            [
                &result["qlog"]["clock"]["origin"],
                &result["qlog"]["clock"]["reference_time"]
            ],
            ["reference-time", "5"]
        );
        assert_eq!(totals(&facet(&capture, "streams")[0]), ["9", "18", "9"]);
        assert_eq!(facet(&capture, "incomplete-records"), json!([]));
    }
}

#[test]
fn array_events_are_read_by_columns_that_may_follow_them() {
    let frames = json!([{"frame_type": "stream", "id": "0", "offset": "2", "length": 3}, {"frame_type": "new_token", "new_token": "SECRET"}]);
    let events = json!([["7", "TRANSPORT", "PACKET_SENT", {"frames": frames}], []]);
    let fields = r#""event_fields":["relative_time","CATEGORY","event_type","data"],"configuration":{"time_units":"us"}"#;
    let capture =
        format!(r#"{{"qlog_version":"draft-01","traces":[{{"events":{events},{fields}}}]}}"#);
    assert_eq!(place(&strict(&capture).unwrap_err()), "/qlog_version");
    let evidence = inspect(&capture, json!({"validation": "lenient"})).unwrap();
    assert_eq!(
        list(evidence.to_string())[0],
        json!({"ordinal": 0, "name": "TRANSPORT:PACKET_SENT", "time": 7.0})
    );
    assert_eq!(
        evidence["normalized_result"]["qlog"]["clock"]["unit"],
        "microseconds"
    );
    assert_eq!(
        facet(&capture, "ranges"),
        json!([{"start": "2", "end": "5"}])
    );
    assert_hidden(&evidence, "SECRET");
}

#[test]
fn a_cut_document_keeps_its_complete_events() {
    let whole = qlog(&[sent(&[]), sent(&[])]);
    let cut = &whole[..whole.len() - 10];
    assert_eq!(
        strict(cut).unwrap_err()["details"]["byte_offset"],
        cut.len()
    );
    assert_eq!(list(cut).len(), 1);
}

#[test]
fn the_union_of_ranges_covers_what_a_set_of_offsets_does() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let starts: Vec<_> = (0..random.usize(..8)).map(|_| random.u64(..40)).collect();
        let ranges: Vec<_> = starts
            .into_iter()
            .map(|start| Range {
                start: Exact(start),
                end: Exact(start + random.u64(..10)),
            })
            .collect();
        let offsets = |ranges: &[Range]| {
            ranges
                .iter()
                .flat_map(|range| range.start.0..range.end.0)
                .collect::<Vec<_>>()
        };
        let joined = union(ranges.clone());
        assert_eq!(
            offsets(&joined),
            Vec::from_iter(BTreeSet::from_iter(offsets(&ranges)))
        );
        assert!(joined.is_sorted_by(|a, b| a.end < b.start));
    }
}

fn sequence(records: &[Value]) -> String {
    let header = json!({"qlog_version": "0.3", "trace": {"configuration": {"time_units": "us"}}});
    records.iter().fold(format!("{header}\n"), |text, record| {
        format!("{text}{record}\n")
    })
}

#[test]
fn another_connection_in_a_sequence_is_not_taken_for_repeats() {
    let of_group = |group: &str| changed(sent(&[frame(0, 4, false)]), json!({"/group_id": group}));
    for capture in [
        sequence(&[of_group("a"), of_group("b")]),
        sequence(&[of_group("a")]).repeat(2),
    ] {
        assert_eq!(totals(&facet(&capture, "streams")[0]), ["4", "4", "0"]);
        assert_eq!(
            facet(&capture, "incomplete-records")[0]["record_ordinal"],
            1
        );
    }
}

#[test]
fn an_excluded_member_is_not_taken_for_an_absent_one() {
    let arguments = json!({"validation": "lenient", "sensitive_values": ["fin", "time_units"]});
    let facts = &inspect(sequence(&[sent(&[frame(0, 4, true)])]), arguments).unwrap()["normalized_result"]
        ["qlog"];
    assert_eq!(
        (
            &facts["clock"]["unit"],
            &facts["traces"][0]["incomplete_records"]
        ),
        (&json!("unknown"), &json!([{"record_ordinal": 0}]))
    );
}

#[test]
fn an_unfinished_line_costs_only_itself() {
    assert_eq!(
        list(format!("{}{{\"data\":\n{}\n", sequence(&[]), sent(&[]))).len(),
        1
    );
}
