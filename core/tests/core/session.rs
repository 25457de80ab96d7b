//! A capture that stays open.

use afterwire_core::session::Session;
use afterwire_core::world::Destination;
use serde_json::{Value, json};

use crate::support::*;

/// Opens `capture`, and gives `test` the way to ask it.
fn with_session(capture: &Value, test: impl FnOnce(&mut dyn FnMut(Value) -> Value, &Memory)) {
    let world = Memory::with(capture.to_string());
    let mut session = Session::open(&world, PATH).unwrap();
    let mut ask = |query| match session.ask(&serde_json::from_value(query).unwrap()) {
        Ok(_) => serde_json::from_slice(&world.written(Destination::Output)).unwrap(),
        Err(error) => json!(error),
    };
    test(&mut ask, &world);
}

/// A call each second, which takes as many milliseconds as its ordinal. Every tenth fails.
fn calls(count: u64) -> Value {
    let call = |at: u64| {
        entry(json!({
            "/startedDateTime": format!("2026-01-05T09:{:02}:{:02}Z", at / 60, at % 60),
            "/time": at,
            "/timings": {"connect": 5, "ssl": 3, "send": 0, "wait": 1, "receive": 0},
            "/response/status": if at % 10 == 9 { 500 } else { 200 },
            "/response/content/text": format!("<{at}>"),
            "/request/headers": [header("Cookie", "sid=s3cr3t-value")],
        }))
    };
    log("test", &(0..count).map(call).collect::<Vec<_>>())
}

fn chosen(ask: &mut dyn FnMut(Value) -> Value) -> Value {
    column(
        &column(&ask(json!({"lines": {"offset": 0, "limit": 100}})), "row"),
        "ordinal",
    )
}

#[test]
fn lines_are_filtered_windowed_and_sorted_without_reading_the_file() {
    with_session(&calls(40), |ask, world| {
        let read = world.bytes_read.get();
        let selection = json!({"filter": "is:failed", "window_ms": [9005, 30000], "sort": "time"});
        let selected = ask(json!({"select": selection}))["done"].take();
        assert_eq!(
            [&selected["count"], &selected["extent_ms"]],
            [&json!(3), &json!([9000.0, 29029.0])]
        );
        let failed = column(&selected["density"], "failed");
        assert_eq!(
            failed
                .as_array()
                .unwrap()
                .iter()
                .filter(|own| **own == 1)
                .count(),
            4,
            "whatever the window"
        );
        assert_eq!(chosen(ask), json!([29, 19, 9]));
        assert_eq!(
            [ask(json!({"position": 9})), ask(json!({"position": 8}))],
            [json!(2), Value::Null]
        );
        let line = ask(json!({"lines": {"offset": 2, "limit": 9}}));
        assert_eq!(
            line[0]["phases_ms"],
            json!([0.0, 0.0, 2.0, 3.0, 0.0, 1.0, 0.0])
        );
        assert_eq!(world.bytes_read.get(), read);
    });
}

#[test]
fn a_search_of_bodies_goes_by_steps_and_gives_way_to_another() {
    with_session(&calls(1500), |ask, _| {
        let select = |filter| json!({"select": {"filter": filter}});
        assert!(
            ask(select("body:<7>"))["partly"]
                .as_f64()
                .is_some_and(|share| share < 1.0)
        );
        assert_eq!(ask(select("ordinal:3"))["done"]["count"], 1);
        assert!(ask(select("body:<1400>"))["partly"].is_number());
        assert_eq!(chosen(ask), json!([3]));
        assert_eq!(ask(select("body:<1400>"))["done"]["count"], 1);
        assert_eq!(ask(select("staus:1"))["details"]["column"], 1);
        assert_eq!(chosen(ask), json!([1400]));
    });
}

#[test]
fn each_suggestion_matches_something_and_none_has_a_credential() {
    with_session(&calls(10), |ask, _| {
        let suggestions = ask(json!("contents"))["suggestions"].take();
        assert_hidden(&suggestions, "s3cr3t");
        assert!(
            suggestions
                .as_array()
                .unwrap()
                .contains(&json!("status:500"))
        );
        for term in suggestions.as_array().unwrap() {
            assert_ne!(
                ask(json!({"select": {"filter": term}}))["done"]["count"]
                    .as_u64()
                    .unwrap(),
                0,
                "{term}"
            );
        }
    });
}

#[test]
fn a_record_is_cut_to_what_a_page_can_hold_and_its_body_is_not() {
    let text = json!("é".repeat(1 << 20));
    with_session(
        &log(
            "test",
            &[entry(json!({"/response/content/text": text.to_string()}))],
        ),
        |ask, _| {
            let body = ask(json!({"record": {"ordinal": 0}}))["response"]["body"].take();
            assert!(body["text"].as_str().unwrap().len() <= 512 << 10);
            assert_eq!(body["notes"], json!(["Only its start is shown."]));
            assert_eq!(
                ask(json!({"body": {"ordinal": 0, "side": "response"}})),
                text
            );
        },
    );
}

fn qlog(events: &[Value]) -> Value {
    let trace = json!({"common_fields": {"time_format": "delta"}, "events": events});
    json!({"qlog_format": "JSON", "qlog_version": "0.3", "traces": [{"events": []}, trace]})
}

fn event(name: &str, data: &Value) -> Value {
    json!({"name": name, "time": 2, "data": data})
}

#[test]
fn a_streams_frames_are_on_the_traces_clock_with_their_repeats_marked() {
    let sent = |offset| {
        let frame = json!({"frame_type": "stream", "stream_id": 0, "offset": offset, "length": 10, "fin": false});
        event("transport:packet_sent", &json!({"frames": [frame]}))
    };
    let events = [
        sent(0),
        sent(20),
        event("recovery:packet_lost", &json!({})),
        sent(10),
        sent(25),
    ];
    with_session(&qlog(&events), |ask, _| {
        assert_eq!(ask(json!("traces"))[1]["losses"], json!([[4.0, 2]]));
        let marks = ask(json!({"stream": {"trace": 1, "index": 0}}));
        assert_eq!(column(&marks, "time_ms"), json!([0.0, 2.0, 6.0, 8.0]));
        assert_eq!(
            column(&marks, "is_repeat"),
            json!([false, false, false, true])
        );
        assert_eq!(
            ask(json!({"stream": {"trace": 0, "index": 0}}))["code"],
            "invalid_request"
        );
    });
}

#[test]
fn a_long_series_is_thinned_and_keeps_its_spike() {
    let sample = |at| {
        event(
            "recovery:metrics_updated",
            &json!({"cwnd": if at == 3333 { 9 } else { 1 }}),
        )
    };
    with_session(
        &qlog(&(0..5000).map(sample).collect::<Vec<_>>()),
        |ask, _| {
            let series = ask(json!("traces"))[1]["congestion_window"].take();
            assert!(
                series
                    .as_array()
                    .is_some_and(|own| own.len() <= 1500 && own.contains(&json!([6666.0, 9.0])))
            );
        },
    );
}
