//! A capture that stays open.

use afterwire_core::session::Session;

use serde_json::{Value, json};

use crate::support::{
    Memory, PATH, assert_hidden, column, entry, har, har_with_entries, header, items,
};

/// A session that takes its queries, and gives its answers, as JSON.
struct Viewer<'w> {
    world: &'w Memory,
    session: Session<'w>,
}

impl<'w> Viewer<'w> {
    /// Opens the one input of `world`.
    fn open(world: &'w Memory) -> Self {
        let session = Session::open(world, PATH).unwrap();
        Self { world, session }
    }

    /// The answer to a query, or its error.
    fn ask(&mut self, query: Value) -> Value {
        let query = serde_json::from_value(query).unwrap();
        match self.session.ask(&query) {
            Ok(_) => self.world.output(),
            Err(error) => json!(error),
        }
    }

    /// Runs a filter for one step, and gives how far it has come, or its error.
    fn select(&mut self, filter: &str) -> Value {
        self.ask(json!({"select": {"filter": filter}}))
    }

    /// The ordinals of the first 100 chosen lines.
    fn chosen_ordinals(&mut self) -> Value {
        let lines = self.ask(json!({"lines": {"offset": 0, "limit": 100}}));
        column(&column(&lines, "row"), "ordinal")
    }
}

/// A HAR with a call each second, which takes as many milliseconds as its ordinal. Every tenth fails.
fn har_with_timed_calls(count: u64) -> String {
    let mut entries = Vec::new();
    for ordinal in 0..count {
        let status = if ordinal % 10 == 9 { 500 } else { 200 };
        entries.push(entry(json!({
            "/startedDateTime": format!("2026-01-05T09:{:02}:{:02}Z", ordinal / 60, ordinal % 60),
            "/time": ordinal,
            "/timings": {"connect": 5, "ssl": 3, "send": 0, "wait": 1, "receive": 0},
            "/response/status": status,
            "/response/content/text": format!("<{ordinal}>"),
            "/request/headers": [header("Cookie", "sid=s3cr3t-value")],
        })));
    }
    har_with_entries(&entries)
}

#[test]
fn lines_are_filtered_windowed_and_sorted_without_reading_the_file() {
    let world = Memory::with_input(har_with_timed_calls(40));
    let mut viewer = Viewer::open(&world);
    let bytes_read_to_open = world.bytes_read.get();

    let selection = json!({"filter": "is:failed", "window_ms": [9005, 30000], "sort": "time"});
    let summary = viewer.ask(json!({"select": selection}))["done"].take();
    assert_eq!(summary["count"], json!(3));
    assert_eq!(summary["extent_ms"], json!([9000.0, 29029.0]));
    let bins = items(&summary["density"]);
    let bins_with_a_failure = bins.iter().filter(|bin| bin["failed"] == 1).count();
    assert_eq!(bins_with_a_failure, 4, "whatever the window");

    assert_eq!(viewer.chosen_ordinals(), json!([29, 19, 9]));
    assert_eq!(viewer.ask(json!({"position": 9})), json!(2));
    assert_eq!(viewer.ask(json!({"position": 8})), Value::Null);
    let lines = viewer.ask(json!({"lines": {"offset": 2, "limit": 9}}));
    assert_eq!(
        lines[0]["phases_ms"],
        json!([0.0, 0.0, 2.0, 3.0, 0.0, 1.0, 0.0])
    );
    assert_eq!(world.bytes_read.get(), bytes_read_to_open);
}

#[test]
fn a_search_of_bodies_goes_by_steps_and_gives_way_to_another() {
    let world = Memory::with_input(har_with_timed_calls(1500));
    let mut viewer = Viewer::open(&world);
    let share_read = viewer.select("body:<7>")["partly"].as_f64().unwrap();
    assert!(share_read < 1.0);
    assert_eq!(viewer.select("ordinal:3")["done"]["count"], 1);

    // Until a search is done, the earlier lines stay chosen.
    assert!(viewer.select("body:<1400>")["partly"].is_number());
    assert_eq!(viewer.chosen_ordinals(), json!([3]));
    assert_eq!(viewer.select("body:<1400>")["done"]["count"], 1);

    // They also stay after a filter with an error.
    assert_eq!(viewer.select("staus:1")["details"]["column"], 1);
    assert_eq!(viewer.chosen_ordinals(), json!([1400]));
}

#[test]
fn each_suggestion_matches_something_and_none_has_a_credential() {
    let world = Memory::with_input(har_with_timed_calls(10));
    let mut viewer = Viewer::open(&world);
    let suggestions = viewer.ask(json!("contents"))["suggestions"].take();
    assert_hidden(&suggestions, "s3cr3t");
    assert!(items(&suggestions).contains(&json!("status:500")));
    for term in items(&suggestions) {
        let answer = viewer.select(term.as_str().unwrap());
        assert_ne!(answer["done"]["count"].as_u64().unwrap(), 0, "{term}");
    }
}

#[test]
fn a_record_is_cut_to_what_a_page_can_hold_and_its_body_is_not() {
    let long_string = json!("é".repeat(1 << 20));
    let world = Memory::with_input(har(
        json!({"/response/content/text": long_string.to_string()}),
    ));
    let mut viewer = Viewer::open(&world);

    let record = viewer.ask(json!({"record": {"ordinal": 0}}));
    let shown_body = &record["response"]["body"];
    assert!(shown_body["text"].as_str().unwrap().len() <= 512 << 10);
    assert_eq!(shown_body["notes"], json!(["Only its start is shown."]));

    let whole_body = viewer.ask(json!({"body": {"ordinal": 0, "side": "response"}}));
    assert_eq!(whole_body, long_string);
}

/// A qlog whose first trace is empty. The second has these events, each timed from the one before.
fn qlog_with_delta_times(events: &[Value]) -> String {
    let trace = json!({"common_fields": {"time_format": "delta"}, "events": events});
    json!({"qlog_format": "JSON", "qlog_version": "0.3", "traces": [{"events": []}, trace]})
        .to_string()
}

/// An event that comes 2 ms after the one before it.
fn event(name: &str, data: &Value) -> Value {
    json!({"name": name, "time": 2, "data": data})
}

#[test]
fn a_streams_frames_are_on_the_traces_clock_with_their_repeats_marked() {
    let packet_sent = |offset| {
        let frame = json!({
            "frame_type": "stream",
            "stream_id": 0,
            "offset": offset,
            "length": 10,
            "fin": false,
        });
        event("transport:packet_sent", &json!({"frames": [frame]}))
    };
    let events = [
        packet_sent(0),
        packet_sent(20),
        event("recovery:packet_lost", &json!({})),
        packet_sent(10),
        packet_sent(25),
    ];
    let world = Memory::with_input(qlog_with_delta_times(&events));
    let mut viewer = Viewer::open(&world);
    assert_eq!(viewer.ask(json!("traces"))[1]["losses"], json!([[4.0, 2]]));

    let marks = viewer.ask(json!({"stream": {"trace": 1, "index": 0}}));
    assert_eq!(column(&marks, "time_ms"), json!([0.0, 2.0, 6.0, 8.0]));
    assert_eq!(
        column(&marks, "is_repeat"),
        json!([false, false, false, true])
    );

    let error = viewer.ask(json!({"stream": {"trace": 0, "index": 0}}));
    assert_eq!(error["code"], "invalid_request");
}

#[test]
fn a_long_series_is_thinned_and_keeps_its_spike() {
    let mut events = Vec::new();
    for index in 0..5000 {
        let window = if index == 3333 { 9 } else { 1 };
        events.push(event("recovery:metrics_updated", &json!({"cwnd": window})));
    }
    let world = Memory::with_input(qlog_with_delta_times(&events));
    let charts = Viewer::open(&world).ask(json!("traces"));
    let samples = items(&charts[1]["congestion_window"]);
    assert!(samples.len() <= 1500);
    assert!(samples.contains(&json!([6666.0, 9.0])));
}

#[test]
fn an_event_is_filtered_and_sorted_by_its_time_in_the_trace() {
    let events = vec![event("transport:packet_sent", &json!({})); 4];
    let world = Memory::with_input(qlog_with_delta_times(&events));
    let mut viewer = Viewer::open(&world);
    viewer.ask(json!({"select": {"filter": "time:>=4ms", "sort": "time", "reverse": true}}));
    assert_eq!(viewer.chosen_ordinals(), json!([3, 2]));
}

#[test]
fn a_set_of_records_keeps_neighbours_as_one_run() {
    let records = afterwire_analysis::filter::RecordSet::from(vec![7, 2, 1, 3, 2]);
    assert_eq!(json!(records), json!([[1, 3], [7, 7]]));
    assert_eq!(records.len(), 4);
    let members: Vec<u64> = (0..9)
        .filter(|&ordinal| records.contains(ordinal))
        .collect();
    assert_eq!(members, [1, 2, 3, 7]);
}
