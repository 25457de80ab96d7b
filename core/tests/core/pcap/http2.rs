//! The frames of HTTP/2 that the recorded clients do not send.

use serde_json::json;

use super::{assert_unread, body, read, unread_kinds};
use crate::support::{HTTP2_PREFACE, Talk, column, hpack, http2_frame};

const DATA: u8 = 0;
const HEADERS: u8 = 1;
const END_STREAM: u8 = 1;
const END_HEADERS: u8 = 4;

fn request_fields(path: &str) -> Vec<u8> {
    hpack(&[
        (":method", "GET"),
        (":scheme", "http"),
        (":authority", "shop.test"),
        (":path", path),
    ])
}

fn request(stream: u32, path: &str) -> Vec<u8> {
    http2_frame(
        HEADERS,
        END_STREAM | END_HEADERS,
        stream,
        &request_fields(path),
    )
}

fn response(stream: u32, flags: u8) -> Vec<u8> {
    http2_frame(
        HEADERS,
        END_HEADERS | flags,
        stream,
        &hpack(&[(":status", "200")]),
    )
}

fn opened() -> Talk {
    let mut talk = Talk::open();
    talk.client(HTTP2_PREFACE);
    talk
}

#[test]
fn padding_priority_continuation_and_split_cookies_leave_no_trace() {
    let fields = [
        request_fields("/a"),
        hpack(&[("cookie", "a=1"), ("accept", "*/*"), ("cookie", "b=2")]),
    ]
    .concat();
    let padded = [&[2, 0, 0, 0, 0, 16], &fields[..7], &[0, 0]].concat();
    let mut talk = opened();
    talk.client(http2_frame(HEADERS, END_STREAM | 0x08 | 0x20, 1, &padded));
    talk.client(http2_frame(9, END_HEADERS, 1, &fields[7..]));
    talk.server(response(1, 0))
        .server(http2_frame(DATA, END_STREAM | 0x08, 1, b"\x03hello\0\0\0"));
    let shown = read(&talk).show(0);
    assert_eq!(body(&shown), "hello");
    assert_eq!(
        column(&shown["request"]["headers"], "name"),
        json!(["cookie", "accept"])
    );
}

#[test]
fn a_pushed_response_is_a_call() {
    let promise = [&[0, 0, 0, 2], &request_fields("/pushed")[..]].concat();
    let mut talk = opened();
    talk.client(request(1, "/a"))
        .server(http2_frame(5, END_HEADERS, 1, &promise));
    talk.server(response(2, END_STREAM))
        .server(response(1, END_STREAM));
    assert_eq!(
        read(&talk).lines(),
        [
            "GET http://shop.test/a 200",
            "GET http://shop.test/pushed 200"
        ]
    );
}

#[test]
fn a_stream_that_is_reset_says_by_whom() {
    let mut talk = opened();
    talk.client(request(1, "/a"))
        .server(http2_frame(3, 0, 1, &[0, 0, 0, 2]));
    talk.client(request(3, "/b"))
        .client(http2_frame(3, 0, 3, &[0, 0, 0, 8]));
    let recording = read(&talk);
    assert_eq!(
        recording.show(0)["error"],
        "HTTP/2 error 0x2 from the server"
    );
    assert_eq!(recording.show(1)["error"], "cancelled by the client");
}

#[test]
fn after_lost_headers_only_the_fields_that_are_certain_are_read() {
    // Each of these adds its field to the table. `0xbe` is the table's latest entry.
    let (lost, seen) = (b"\x40\x01a\x04lost", b"\x40\x01b\x04seen");
    let head = |stream, fields: &[&[u8]]| {
        http2_frame(
            HEADERS,
            END_STREAM | END_HEADERS,
            stream,
            &[b"\x88", &fields.concat()[..]].concat(),
        )
    };
    let mut talk = opened();
    talk.client(request(1, "/a"))
        .server(head(1, &[b"\x40\x01a\x03old"]));
    talk.client(request(3, "/b"))
        .server(head(3, &[lost]))
        .missed();
    talk.client(request(5, "/c"))
        .server(head(5, &[b"\xbe", seen]));
    talk.client(request(7, "/d")).server(head(7, &[b"\xbe"]));

    let recording = read(&talk);
    let values = |ordinal| column(&recording.show(ordinal)["response"]["headers"], "value");
    assert_eq!([values(2), values(3)], [json!(["seen"]), json!(["seen"])]);
    assert_eq!(recording.lines()[1], "GET http://shop.test/b null");
    assert_eq!(
        unread_kinds(&recording),
        [1, 2].map(|ordinal| (ordinal, "gap".to_owned()))
    );
}

#[test]
fn after_a_lost_request_the_later_ones_are_read() {
    let mut talk = opened();
    talk.client(request(1, "/a"))
        .missed()
        .server(response(1, END_STREAM));
    talk.client(request(3, "/b"))
        .server(response(3, END_STREAM));
    let recording = read(&talk);
    assert_eq!(
        recording.lines()[1..],
        ["? ? 200", "GET http://shop.test/b 200"]
    );
    assert_unread(&recording, "gap");
}
