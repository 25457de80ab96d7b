//! The messages of WebSockets and of TCP flows, from each format.

use serde_json::json;

use crate::support::{assert_contains, flow, har, items, saz_with_websocket, show};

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
