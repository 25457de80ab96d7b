//! The targets for the parsers of capture files: JSON, tnetstrings, and the HTTP and WebSocket members of a SAZ.

use afterwire_core::tree::Arena;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::input::{join_input, split_input};
use crate::checks::check_capture;
use crate::support::{flow, har, saz};

/// How deeply our JSON parser lets values nest here.
const MAX_DEPTH: usize = 64;

const HTTP_REQUEST: &[u8] = b"POST /a?b=c HTTP/1.1\r\n\
    Host: shop.example\r\n\
    Content-Length: 3\r\n\
    \r\n\
    d=e";

/// It has an interim response, a folded header, a chunk with an extension, and a trailer.
const HTTP_RESPONSE: &[u8] = b"HTTP/1.1 100 Continue\r\n\r\n\
    HTTP/1.1 200 OK\r\n\
    A: b\r\n c\r\n\
    Transfer-Encoding: chunked\r\n\
    \r\n\
    2;d\r\nhi\r\n\
    0\r\nE: f\r\n\r\n";

/// JSON with each kind of value, a HAR and a qlog.
pub fn json_seeds() -> Vec<Vec<u8>> {
    let plain = r#"{"a":[1,-2.5e3,true,null,"\u00e9\ud83d\ude00\n"],"b":{}}"#;
    let qlog = r#"{"qlog_version":"0.3","traces":[{"events":[{"time":1,"name":"transport:packet_sent","data":{"frames":[{"frame_type":"stream","stream_id":0,"offset":0,"length":3}]}}]}]}"#;
    vec![plain.into(), har(json!({})).into(), qlog.into()]
}

/// Reads the input as JSON, and then as a capture.
pub fn run_json(input: &[u8]) {
    if let Ok(text) = str::from_utf8(input) {
        assert_agrees_with_serde(text);
    }
    check_capture(input);
}

/// Asserts that our parser and serde_json accept the same texts, but for those that we refuse on purpose.
fn assert_agrees_with_serde(text: &str) {
    match afterwire_core::json::parse(text, &Arena::new(), MAX_DEPTH) {
        Ok(_) => {
            // Only the syntax is checked, since a `Value` cannot hold a lone surrogate or a huge number as we can.
            serde_json::from_str::<IgnoredAny>(text).unwrap();
        }
        Err(error) => {
            let message = &error.message;
            let is_on_purpose = message.contains("duplicate") || message.contains("nesting");
            if !is_on_purpose {
                assert!(serde_json::from_str::<Value>(text).is_err(), "{message}");
            }
        }
    }
}

/// A flow file with one HTTP call.
pub fn tnetstring_seeds() -> Vec<Vec<u8>> {
    vec![flow(json!({}))]
}

/// Reads the input as a capture.
pub fn run_tnetstring(input: &[u8]) {
    check_capture(input);
}

/// A request and its response.
pub fn http_seeds() -> Vec<Vec<u8>> {
    vec![join_input(HTTP_REQUEST, HTTP_RESPONSE)]
}

/// Reads a SAZ whose one session has the two parts of the input as its request and its response.
pub fn run_http(input: &[u8]) {
    let (request, response) = split_input(input);
    check_capture(&saz(&[("raw/1_c.txt", request), ("raw/1_s.txt", response)]));
}

/// Fiddler's log of a WebSocket, with frames from both sides.
pub fn websocket_seeds() -> Vec<Vec<u8>> {
    // A masked text message in two fragments, with a ping between them.
    let client_frames = b"\x01\x82\x01\x02\x03\x04ik\x89\0\x80\x81\0\0\0\0!";
    // A deflated text message, and a close.
    let server_frames = b"\xc1\x07\xf2\x48\xcd\xc9\xc9\x07\0\x88\x02\x03\xe8";

    let mut log = b"Fiddler-Info: a\r\n\r\n".to_vec();
    log.extend(websocket_log_entry("Request", client_frames));
    log.extend(websocket_log_entry("Response", server_frames));
    vec![log]
}

/// An entry of that log. `side` is `Request` for what the client sent, and `Response` for what the server did.
fn websocket_log_entry(side: &str, frames: &[u8]) -> Vec<u8> {
    let length = frames.len();
    let head = format!(
        "{side}-Length: {length}\r\nID: 1\r\nBitFlags: 0\r\nDoneRead: 2026-01-05T09:00:00.0000000Z\r\n\r\n"
    );
    [head.as_bytes(), frames, b"\r\n"].concat()
}

/// Reads a SAZ whose one session is a WebSocket with compression, and has the input as its log.
pub fn run_websocket(input: &[u8]) {
    let response = b"HTTP/1.1 101 OK\r\nSec-WebSocket-Extensions: permessage-deflate\r\n\r\n";
    check_capture(&saz(&[
        ("raw/1_c.txt", HTTP_REQUEST),
        ("raw/1_s.txt", response),
        ("raw/1_w.txt", input),
    ]));
}
