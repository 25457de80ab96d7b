//! The messages of WebSockets and of TCP flows, from each format.

use serde_json::json;

use crate::support::{
    Memory, assert_contains, column, export, flow, har, inspect_strictly, items, matching,
    sanitize, saz, saz_with_websocket, show,
};

/// The messages that `show` gives for record 0, each as `DIRECTION KIND TIME CONTENT`.
fn conversation(capture: impl AsRef<[u8]>) -> Vec<String> {
    let record = show(capture, 0);
    let mut lines = Vec::new();
    for message in items(&record["messages"]) {
        let direction = message["direction"].as_str().unwrap();
        let kind = message["kind"].as_str().unwrap();
        let time = message["time"].as_str().unwrap();
        let payload = &message["payload"];
        let rendering = payload["rendering"]["content"].as_str();
        let content = payload["text"].as_str().or(rendering).unwrap();
        lines.push(format!("{direction} {kind} {time} {content}"));
    }
    lines
}

#[test]
fn fiddlers_frames_are_unmasked_joined_and_inflated() {
    // The examples of RFC 6455, section 5.7, and of RFC 7692, section 7.2.3.2.
    let capture = saz_with_websocket(&[
        ("Request", b"\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58"),
        ("Response", b"\x01\x03Hel\x89\x01p"),
        ("Response", b"\x80\x02lo"),
        ("Response", b"\xc1\x07\xf2\x48\xcd\xc9\xc9\x07\x00"),
        ("Response", b"\xc1\x05\xf2\x00\x11\x00\x00"),
        ("Response", b"\x88\x05\x03\xe8bye"),
    ]);
    let time = "2026-01-05T09:00:00Z";
    let expected = [
        "sent text @ Hello",
        "received ping @ p",
        "received text @ Hello",
        "received text @ Hello",
        "received text @ Hello",
        "received close @ 1000 bye",
    ];
    assert_eq!(
        conversation(capture),
        expected.map(|line| line.replace('@', time))
    );
}

#[test]
fn a_broken_frame_costs_only_the_messages_from_it_on() {
    let capture = saz_with_websocket(&[
        ("Response", b"\x81\x01a"),
        ("Response", b"\x81\x7f\xff\xff\xff\xff\xff\xff\xff\xff"),
    ]);
    let shown = show(capture, 0);
    assert_eq!(items(&shown["messages"]).len(), 1);
    assert_contains(&shown["limitations"][0], "cut short at byte");
}

#[test]
fn messages_read_alike_from_a_har_and_from_flows() {
    let expected = [
        "sent text 2026-01-05T09:00:00Z hi",
        "received binary 2026-01-05T09:00:00.5Z ho",
    ];
    let in_har = json!([
        {"type": "send", "opcode": 1, "time": 1767603600, "data": "hi"},
        {"type": "receive", "opcode": 2, "time": 1767603600500u64, "data": "aG8="},
    ]);
    assert_eq!(
        conversation(har(json!({"/_webSocketMessages": in_har}))),
        expected
    );
    let in_flow = json!([
        [1, true, "b:hi", 1767603600, false],
        [2, false, "b:ho", 1767603600.5, false]
    ]);
    assert_eq!(
        conversation(flow(json!({"/websocket": {"messages": in_flow}}))),
        expected
    );
    assert_eq!(
        conversation(flow(json!({"/type": "websocket", "/messages": in_flow}))),
        expected
    );
    let tcp = flow(json!({"/type": "tcp", "/messages": [[true, "b:hi", 1767603600]]}));
    assert_eq!(conversation(tcp), ["sent raw 2026-01-05T09:00:00Z hi"]);
}

#[test]
fn a_final_deflate_block_ends_neither_a_message_nor_the_context() {
    // `Hello`, in a deflate block that is marked as final.
    let hello = b"\xf3\x48\xcd\xc9\xc9\x07\0";
    let frames = [
        b"\xc1\x0f",
        &hello[..],
        hello,
        b"\0",
        b"\xc1\x05\xf2\0\x11\0\0",
    ]
    .concat();
    let texts = conversation(saz_with_websocket(&[("Response", &frames)]));
    assert!(texts[0].ends_with(" HelloHello"), "{texts:?}");
    assert!(texts[1].ends_with(" Hello"), "{texts:?}");
}

const CHROMIUM: &str = include_str!("../../../fixtures/cases/reading/chrome-156.har");
const PLAYWRIGHT: &str = include_str!("../../../fixtures/cases/reading/playwright-1.66.har");
const ATTACHED: &[u8] =
    include_bytes!("../../../fixtures/cases/reading/playwright-websocket.har.zip");

/// The HAR that `export` makes of `capture`.
fn exported(capture: impl AsRef<[u8]>) -> String {
    json!({"log": export(capture, json!({})).log}).to_string()
}

#[test]
fn a_message_of_type_error_is_a_failure_with_its_reason() {
    for capture in [
        CHROMIUM.to_owned(),
        exported(CHROMIUM),
        PLAYWRIGHT.to_owned(),
    ] {
        let refused = show(&capture, 17);
        assert_contains(&refused["error"], "Unexpected response code: 403");
        assert_eq!(refused["messages"], json!([]));

        let garbled = show(&capture, 18);
        assert_eq!(garbled["error"], "Unrecognized frame opcode: 3");
        assert_eq!(items(&garbled["messages"]).len(), 1);
        assert_eq!(matching(&capture, "is:failed url:garble"), [18]);
    }
    let stats = Memory::with_input(CHROMIUM)
        .call("stats", json!({}))
        .unwrap();
    assert!(
        stats["failures"]
            .to_string()
            .contains("Unrecognized frame opcode: 3")
    );
}

#[test]
fn times_in_seconds_and_in_milliseconds_are_exported_as_seconds() {
    for (capture, seconds, time) in [
        (CHROMIUM, 1798444721.313025, "2026-12-28T07:58:41.313025Z"),
        (PLAYWRIGHT, 1798444701.615838, "2026-12-28T07:58:21.615838Z"),
    ] {
        assert_eq!(show(capture, 16)["messages"][0]["time"], time);
        let log = export(capture, json!({})).log;
        assert_eq!(log["entries"][16]["_webSocketMessages"][0]["time"], seconds);
    }
}

#[test]
fn a_time_that_was_not_measured_stays_unknown() {
    let message = json!({"type": "send", "time": -1, "opcode": 1, "data": "hi"});
    let capture = har(json!({"/_webSocketMessages": [message]}));
    for capture in [exported(&capture), capture] {
        assert_eq!(show(capture, 0)["messages"][0]["time"], json!(null));
    }
}

#[test]
fn messages_in_an_archives_member_are_shown_searched_and_sanitized() {
    let messages = conversation(ATTACHED);
    assert_eq!(messages.len(), 4);
    assert_eq!(
        messages[3],
        r#"received text 2026-12-28T07:58:23.051874Z {"ok":"walnut"}"#
    );
    assert_eq!(conversation(exported(ATTACHED)), messages);
    // This is in a binary message, and so in base64.
    assert_eq!(matching(ATTACHED, "request-body:zq8Lw2Rk7Vx5"), [0]);

    let copy = json!({"log": sanitize(ATTACHED, json!({})).log}).to_string();
    let sanitized = conversation(copy);
    assert!(
        sanitized[0].ends_with(r#""password":"REDACTED-2"}"#),
        "{sanitized:?}"
    );
    assert!(
        sanitized[1].ends_with(r#""access_token":"REDACTED-3"}"#),
        "{sanitized:?}"
    );
}

/// A HAR of one WebSocket, whose messages are in the file `m.jsonl`.
fn har_naming_its_messages() -> String {
    let content = json!({"size": 0, "mimeType": "x-unknown", "_file": "m.jsonl"});
    har(
        json!({"/request/url": "wss://shop.example/", "/response/status": 101, "/response/content": content}),
    )
}

#[test]
fn messages_that_the_capture_lacks_are_said_to_be_missing() {
    let limitations = |capture| show(capture, 0)["limitations"].to_string();
    assert!(limitations(har_naming_its_messages()).contains("messages are in the file m.jsonl"));
    let without_list = har(json!({"/request/url": "wss://shop.example/", "/response/status": 101}));
    assert!(limitations(without_list).contains("no messages of this WebSocket"));
}

#[test]
fn a_malformed_line_of_the_member_costs_only_itself() {
    let lines = b"{\"type\":\"send\",\"data\":\"a\"}\n\n{\"type\":\"se";
    let har = har_naming_its_messages();
    let archive = saz(&[("har.har", har.as_bytes()), ("m.jsonl", lines)]);
    let shown = show(&archive, 0);
    assert_eq!(items(&shown["messages"]).len(), 1);
    assert!(shown["limitations"].to_string().contains("are malformed"));
    assert_contains(
        &inspect_strictly(archive).unwrap_err()["message"],
        "at byte 28",
    );
}

#[test]
fn a_dropped_message_is_shown_as_dropped_and_is_not_exported() {
    let messages = json!([
        [1, true, "b:passed", 1767603600, false, false],
        [1, true, "b:dropped", 1767603601, true, false],
        [1, false, "b:injected", 1767603602, false, true],
    ]);
    let capture = flow(json!({"/websocket": {"messages": messages}}));
    let shown = show(&capture, 0);
    assert_eq!(
        column(&shown["messages"], "dropped"),
        json!([null, true, null])
    );
    assert_eq!(
        column(&shown["messages"], "injected"),
        json!([null, null, true])
    );

    let report = export(&capture, json!({})).report;
    assert_eq!(
        report["dropped_bodies"][0]["reason"],
        "it is a WebSocket message that the proxy did not deliver"
    );
    let copy = exported(&capture);
    assert_eq!(
        conversation(&copy),
        [
            "sent text 2026-01-05T09:00:00Z passed",
            "received text 2026-01-05T09:00:02Z injected"
        ]
    );
    assert_eq!(
        column(&show(&copy, 0)["messages"], "injected"),
        json!([null, true])
    );
}

#[test]
fn mitmproxys_own_file_marks_its_dropped_message() {
    let capture = include_bytes!("../../../fixtures/cases/reading/dropped-message.mitm");
    let [ordinal] = matching(capture, "is:websocket")[..] else {
        panic!("one flow is a WebSocket");
    };
    let is_dropped = column(&show(capture, ordinal)["messages"], "dropped");
    let delivered = items(&is_dropped)
        .iter()
        .filter(|is_dropped| is_dropped.is_null())
        .count();
    assert_eq!(delivered + 1, items(&is_dropped).len());
    assert_eq!(
        items(&show(exported(capture), ordinal)["messages"]).len(),
        delivered
    );
}
