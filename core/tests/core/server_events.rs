//! Server-sent events, from a body and from Chromium's `_eventSourceMessages`.

use serde_json::{Value, json};

use crate::support::{
    Memory, assert_contains, column, export, flow_with_body, flow_with_response, gzip, items,
    matching, sanitize, show, view,
};

/// Record 1 lists its events, and record 2 has them in its body.
const FERRY: &str = include_str!("../../../fixtures/cases/replay/event-source.har");

/// The events that `show` gives, each as `[type, id, data]`.
fn events(capture: impl AsRef<[u8]>, ordinal: u64) -> Value {
    let shown = show(capture, ordinal);
    let events = items(&shown["messages"]).iter();
    events
        .map(|event| json!([event["event"], event["event_id"], event["payload"]["text"]]))
        .collect()
}

fn stream(body: &str) -> Vec<u8> {
    flow_with_body("text/event-stream; charset=utf-8", body.as_bytes())
}

#[test]
fn events_are_messages_wherever_the_capture_has_them() {
    assert_eq!(
        events(FERRY, 1)[0],
        json!(["docked", "1", r#"{"boat":"Puffin"}"#])
    );
    assert_eq!(
        events(FERRY, 2)[0],
        json!(["docked", null, r#"{"boat":"Skua"}"#])
    );
    let first = &show(FERRY, 1)["messages"][0];
    assert_eq!(first["direction"], "received");
    assert_eq!(first["time"], "2026-02-03T10:00:01.1Z");

    let headers = [
        ("content-type", "text/event-stream"),
        ("content-encoding", "gzip"),
    ];
    let compressed = flow_with_response(&headers, &gzip("data: a\n\n"));
    assert_eq!(events(compressed, 0), json!([["message", null, "a"]]));
}

#[test]
fn a_stream_is_split_as_a_browser_splits_it() {
    let body = "\u{feff}data:a\r\ndata\r\ndata:  b\r\nid: 7\r\n\r\n: ping\n\nevent: lost\n\ndata: c\r\rid\nevent: x\ndata\n\n";
    assert_eq!(
        events(stream(body), 0),
        json!([
            ["message", "7", "a\n\n b"],
            ["message", "7", "c"],
            ["x", null, ""]
        ])
    );
    assert_eq!(show(stream(body), 0)["limitations"], json!([]));
}

#[test]
fn an_unfinished_event_is_shown_and_said_to_be_so() {
    let shown = show(stream("data: a\n\ndata: b\n"), 0);
    assert_eq!(items(&shown["messages"]).len(), 2);
    assert_contains(&shown["limitations"][0], "ends inside its last event");
}

#[test]
fn a_stream_without_its_events_says_that_they_were_not_recorded() {
    const SENTENCE: &str = "The events of this stream were not recorded.";
    let playwright = include_str!("../../../fixtures/cases/reading/playwright-1.66.har");
    assert!(items(&show(playwright, 15)["limitations"]).contains(&json!(SENTENCE)));

    // Chromium has no body of the same stream, but lists its events.
    let chromium = include_str!("../../../fixtures/cases/reading/chrome-156.har");
    assert!(!items(&show(chromium, 15)["limitations"]).contains(&json!(SENTENCE)));
    assert_eq!(events(chromium, 15)[0][2], r#"{"gust":"marzipan"}"#);
}

#[test]
fn the_record_view_pages_events() {
    let page = view(FERRY, json!({"kind": "record", "ordinal": 2, "offset": 1})).unwrap();
    let messages = &page["normalized_result"]["record"]["messages"];
    assert_eq!(column(messages, "event"), json!(["renew"]));
}

#[test]
fn events_are_searched_and_traced() {
    assert_eq!(matching(FERRY, "body:Puffin"), [1]);
    assert_eq!(matching(FERRY, "response-body:Skua"), [2]);
    assert_eq!(matching(FERRY, "body:\"data: {\""), [2]);
    assert!(matching(FERRY, "request-body:Puffin").is_empty());

    for (value, ordinal) in [
        ("gull-5521-madeup-access", 1),
        ("gull-7730-madeup-access", 2),
    ] {
        let trail = Memory::with_input(FERRY)
            .call("trace", json!({"value": value}))
            .unwrap();
        assert_eq!(column(&trail["items"], "ordinal"), json!([ordinal]));
        assert_eq!(trail["items"][0]["place"], "message");
        assert_eq!(trail["items"][0]["side"], "response");
    }
}

#[test]
fn events_are_sanitized_and_survive_export() {
    let copy = json!({"log": sanitize(FERRY, json!({})).log}).to_string();
    assert!(!copy.contains("madeup-access"), "{copy}");
    assert_eq!(
        events(&copy, 1)[1],
        json!(["renew", "2", r#"{"access_token":"REDACTED-1"}"#])
    );
    assert_eq!(events(&copy, 2)[1][2], r#"{"access_token":"REDACTED-2"}"#);

    let copy = json!({"log": export(FERRY, json!({})).log}).to_string();
    for ordinal in [1, 2] {
        assert_eq!(
            show(&copy, ordinal)["messages"],
            show(FERRY, ordinal)["messages"]
        );
    }
}

#[test]
fn a_secret_is_found_in_data_that_spans_lines() {
    let body = ": hello\nevent: renew\ndata: {\"password\":\ndata: \"plum-Tortoise-4471\"}\n\n";
    let copy = sanitize(stream(body), json!({})).log;
    assert_eq!(
        copy["entries"][0]["response"]["content"]["text"],
        body.replace("plum-Tortoise-4471", "REDACTED-1")
    );
}
