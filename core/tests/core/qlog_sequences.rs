//! qlogs that are not one document of objects: sequences of events, and events as arrays.

use serde_json::{Value, json};

use crate::qlog::{event, facet, packet_sent, stream_frame, totals};
use crate::support::{
    assert_hidden, changed, error_path, inspect, inspect_leniently, inspect_strictly, items, list,
};

#[test]
fn sequences_are_unsupported_when_strict_and_read_when_lenient() {
    let header = json!({
        "qlog_version": "0.3",
        "trace": {"common_fields": {"time_format": "relative", "reference_time": 5}},
    });
    let packet = event(
        "quic:packet_sent",
        json!({
            "frames": [{"frame_type": "stream", "stream_id": 0, "offset": 0, "raw": {"length": 9}}],
        }),
    );
    for capture in [
        format!("\u{1e}{header}\n\u{1e}{packet:#}\n\u{1e}{{broken\n\u{1e}{packet}\n\u{1e}{{\"cut"),
        format!("{header}\n{packet}\n{{broken\n{packet}\n{{\"cut"),
    ] {
        assert_eq!(
            inspect_strictly(&capture).unwrap_err()["code"],
            "unsupported_target"
        );
        let result = inspect_leniently(&capture);
        assert_eq!(result["total_records"], 2);
        assert_eq!(items(&result["warnings"]).len(), 2);
        assert_eq!(result["records"][0]["location"]["kind"], "byte-range");
        assert_eq!(result["qlog"]["clock"]["origin"], "reference-time");
        assert_eq!(result["qlog"]["clock"]["reference_time"], "5");
        assert_eq!(totals(&facet(&capture, "streams")[0]), ["9", "18", "9"]);
        assert_eq!(facet(&capture, "incomplete-records"), json!([]));
    }
}

#[test]
fn array_events_are_read_by_columns_that_may_follow_them() {
    let frames = json!([
        {"frame_type": "stream", "id": "0", "offset": "2", "length": 3},
        {"frame_type": "new_token", "new_token": "SECRET"},
    ]);
    let events = json!([["7", "TRANSPORT", "PACKET_SENT", {"frames": frames}], []]);
    let fields = r#""event_fields":["relative_time","CATEGORY","event_type","data"],"configuration":{"time_units":"us"}"#;
    let capture =
        format!(r#"{{"qlog_version":"draft-01","traces":[{{"events":{events},{fields}}}]}}"#);
    let error = inspect_strictly(&capture).unwrap_err();
    assert_eq!(error_path(&error), "/qlog_version");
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

/// A qlog as lines of JSON: a header whose clock counts microseconds, and then these events.
fn qlog_sequence(events: &[Value]) -> String {
    let header = json!({"qlog_version": "0.3", "trace": {"configuration": {"time_units": "us"}}});
    let mut text = format!("{header}\n");
    for event in events {
        text.push_str(&format!("{event}\n"));
    }
    text
}

#[test]
fn another_connection_in_a_sequence_is_not_taken_for_repeats() {
    let packet_in_group = |group: &str| {
        changed(
            packet_sent(&[stream_frame(0, 4, false)]),
            json!({"/group_id": group}),
        )
    };
    for capture in [
        qlog_sequence(&[packet_in_group("a"), packet_in_group("b")]),
        qlog_sequence(&[packet_in_group("a")]).repeat(2),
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
    let capture = qlog_sequence(&[packet_sent(&[stream_frame(0, 4, true)])]);
    let evidence = inspect(capture, arguments).unwrap();
    let facts = &evidence["normalized_result"]["qlog"];
    assert_eq!(facts["clock"]["unit"], "unknown");
    assert_eq!(
        facts["traces"][0]["incomplete_records"],
        json!([{"record_ordinal": 0}])
    );
}

#[test]
fn the_event_after_an_unfinished_line_is_still_read() {
    let capture = format!("{}{{\"data\":\n{}\n", qlog_sequence(&[]), packet_sent(&[]));
    assert_eq!(list(capture).len(), 1);
}
