//! Small valid captures of each format, which a test changes where it needs to.
//!
//! An argument `changes` maps JSON pointers to new values, as in `{"/response/status": 404}`.

use serde_json::{Value, json};
use zip::CompressionMethod;

use super::encodings::{tnetstring, zip_archive};
use super::values::changed;

/// A valid HAR entry for `GET https://shop.example/items`, with `changes` made to it.
pub fn entry(changes: Value) -> Value {
    let entry = json!({
        "startedDateTime": "2026-01-05T09:00:00.000Z",
        "time": 12.5,
        "request": {
            "method": "GET",
            "url": "https://shop.example/items",
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": [],
            "queryString": [],
            "headersSize": -1,
            "bodySize": 0,
        },
        "response": {
            "status": 200,
            "statusText": "OK",
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": [],
            "content": {"size": 2, "mimeType": "application/json", "text": "[]"},
            "redirectURL": "",
            "headersSize": -1,
            "bodySize": 2,
        },
        "cache": {},
        "timings": {"send": 1, "wait": 10, "receive": 1.5},
    });
    changed(entry, changes)
}

/// The text of a file in `fixtures`.
pub fn read_fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A header, a cookie or a parameter, as a HAR has it.
pub fn header(name: &str, value: impl Into<Value>) -> Value {
    json!({"name": name, "value": value.into()})
}

/// A HAR document of these entries, from the producer that `creator` names.
pub fn har_document(creator: &str, entries: &[Value]) -> Value {
    json!({
        "log": {"version": "1.2", "creator": {"name": creator, "version": "1"}, "entries": entries},
    })
}

/// The text of a HAR of these entries, from an unknown producer.
pub fn har_with_entries(entries: &[Value]) -> String {
    har_document("test", entries).to_string()
}

/// The text of a HAR of one [`entry`], with `changes` made to that.
pub fn har(changes: Value) -> String {
    har_with_entries(&[entry(changes)])
}

/// The text of a HAR whose one entry has `raw` at `pointer`: JSON text that serde would not write.
pub fn har_with_raw(pointer: &str, raw: &str) -> String {
    har(json!({pointer: "RAW"})).replace("\"RAW\"", raw)
}

/// A Fiddler archive of these members. It is not compressed, so a test can search and edit its bytes.
pub fn saz(members: &[(&str, &[u8])]) -> Vec<u8> {
    zip_archive(members, CompressionMethod::Stored)
}

/// A mitmproxy flow of state 21 for `GET https://shop.example/items`, with `changes` made to it.
///
/// A string that starts with `b:` is bytes; see [`tnetstring`]. Flows can be concatenated.
pub fn flow(changes: Value) -> Vec<u8> {
    let flow = json!({
        "version": 21,
        "type": "http",
        "id": "f",
        "metadata": {},
        "backup": null,
        "error": null,
        "server_conn": {"address": ["shop.example", 443], "peername": ["192.0.2.10", 443]},
        "request": {
            "method": "b:GET",
            "scheme": "b:https",
            "host": "shop.example",
            "port": 443,
            "authority": "b:",
            "path": "b:/items",
            "http_version": "b:HTTP/1.1",
            "headers": [],
            "content": "b:",
            "trailers": null,
            "timestamp_start": 1767603600.0,
            "timestamp_end": 1767603600.25,
        },
        "response": {
            "status_code": 200,
            "reason": "b:OK",
            "http_version": "b:HTTP/1.1",
            "trailers": null,
            "content": "b:[]",
            "headers": [["b:Content-Type", "b:application/json"]],
            "timestamp_start": 1767603600.5,
            "timestamp_end": 1767603601.0,
        },
    });
    tnetstring(&changed(flow, changes))
}

/// A [`flow`] whose response has these headers and this body.
pub fn flow_with_response(headers: &[(&str, &str)], body: &[u8]) -> Vec<u8> {
    let headers: Vec<_> = headers
        .iter()
        .map(|(name, value)| [format!("b:{name}"), format!("b:{value}")])
        .collect();
    let content = format!("x:{}", hex::encode(body));
    flow(json!({"/response/headers": headers, "/response/content": content}))
}

/// A [`flow`] whose response has this body, and no header but this `Content-Type`.
pub fn flow_with_body(content_type: &str, body: &[u8]) -> Vec<u8> {
    flow_with_response(&[("Content-Type", content_type)], body)
}

/// A Fiddler archive of one response, whose body is `chunks` in the chunked transfer coding.
pub fn saz_with_chunks(chunks: &[u8]) -> Vec<u8> {
    let head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
    saz(&[("raw/1_s.txt", &[head, chunks].concat())])
}

/// A Fiddler archive of one WebSocket. Each entry is `Request` or `Response`, and that side's frames.
pub fn saz_with_websocket(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut socket_log = Vec::new();
    for (side, frames) in entries {
        let head = format!(
            "\r\n{side}-Length: {}\r\nID: 1\r\nDoneRead: 2026-01-05T09:00:00Z\r\n\r\n",
            frames.len()
        );
        socket_log.extend_from_slice(head.as_bytes());
        socket_log.extend_from_slice(frames);
    }
    saz(&[("raw/1_w.txt", &socket_log)])
}

/// The text of a qlog with one trace of these events.
pub fn qlog(events: &[Value]) -> String {
    qlog_with_traces(&[events])
}

/// The text of a qlog with a trace for each list of events.
pub fn qlog_with_traces(traces: &[&[Value]]) -> String {
    let traces: Vec<_> = traces
        .iter()
        .map(|events| json!({"common_fields": {"ODCID": "ab"}, "events": events}))
        .collect();
    json!({"qlog_format": "JSON", "qlog_version": "0.3", "traces": traces}).to_string()
}
