//! The HAR that `export` writes.

use serde_json::json;

use crate::support::{
    ABSENT, Memory, base64, column, export, flow, flow_with_response, grpc_frame, gzip, har,
    header, inspect,
};

#[test]
fn an_export_is_clean_whatever_the_producer_wrote() {
    let capture = har(json!({
        "/startedDateTime": "2026-01-05 09:00:00",
        "/time": null,
        "/serverIPAddress": "[::1]",
        "/cache": {"afterRequest": {"eTag": 1}},
        "/timings": {"send": -1, "blocked": -0.2, "wait": "7"},
        "/request/url": "http://[::1]/a b|é?c[]=%zz#d#e",
        "/request/headers": {"Accept": ["a", "b"], "Cookie": "a=1; b=2"},
        "/request/cookies": {"name": "a", "value": "1", "httpOnly": "true"},
        "/response": null,
    }));
    let copy = export(capture, json!({}));
    let entry = &copy.log["entries"][0];
    assert_eq!(copy.log["creator"]["name"], "Afterwire");
    assert_eq!(copy.log["_originalCreator"]["name"], "test");
    assert_eq!(entry["startedDateTime"], "2026-01-05T09:00:00Z");
    assert_eq!(entry["serverIPAddress"], "::1");
    assert_eq!(
        entry["timings"],
        json!({"blocked": -1, "wait": 7, "send": 0, "receive": 0})
    );
    assert_eq!(
        entry["request"]["url"],
        "http://[::1]/a%20b%7C%C3%A9?c%5B%5D=%25zz#d%23e"
    );
    assert_eq!(
        column(&entry["request"]["headers"], "value"),
        json!(["a", "b", "a=REDACTED; b=REDACTED"])
    );
    assert_eq!(
        entry["request"]["cookies"],
        json!([{"name": "a", "value": "REDACTED", "httpOnly": true}])
    );
    assert_eq!(entry["response"]["status"], 0);
}

#[test]
fn flows_become_entries_with_decoded_bodies_and_their_websocket_messages() {
    let messages = json!({
        "messages": [[1, true, "b:hello", 1767603602.5], [2, false, "x:ff00", 1767603603.0]],
    });
    let capture = [
        flow_with_response(
            &[("Content-Encoding", "gzip"), ("Content-Type", "text/plain")],
            &gzip("plain"),
        ),
        flow(json!({"/type": "tcp", "/request": ABSENT, "/response": ABSENT})),
        flow(json!({"/websocket": messages})),
    ];
    let copy = export(capture.concat(), json!({}));
    assert_eq!(copy.report["entries"], 2);
    assert_eq!(copy.report["other_records"], 1);
    assert_eq!(
        copy.log["entries"][0]["response"]["content"],
        json!({"mimeType": "text/plain", "text": "plain", "size": 5})
    );
    assert_eq!(
        copy.log["entries"][1]["_webSocketMessages"],
        json!([
            {"type": "send", "time": 1767603602.5, "opcode": 1, "data": "hello"},
            {"type": "receive", "time": 1767603603, "opcode": 2, "data": "/wA="},
        ])
    );
}

#[test]
fn an_export_reveals_only_on_request_and_its_filter_never_sees_a_credential() {
    let capture = har(json!({"/request/headers": [header("Authorization", "Bearer abc")]}));
    let exported_header = |source: &str, arguments| {
        let mut copy = export(source, arguments);
        copy.log["entries"][0]["request"]["headers"][0]["value"].take()
    };
    let evidence = inspect(&capture, json!({})).unwrap().to_string();
    assert_eq!(exported_header(&capture, json!({})), "Bearer REDACTED");
    assert_eq!(exported_header(&evidence, json!({})), "Bearer REDACTED");

    // If this filter saw the credential, it would leave the entry out.
    let revealing = json!({"reveal": true, "filter": "-header:authorization=abc"});
    assert_eq!(exported_header(&capture, revealing), "Bearer abc");

    for (operation, arguments) in [("export", json!({"reveal": true})), ("sanitize", json!({}))] {
        let error = Memory::with_input(&evidence)
            .call(operation, arguments)
            .unwrap_err();
        assert_eq!(error["code"], "unsupported_target");
    }
}

#[test]
fn a_request_body_is_text_for_readers_that_take_nothing_else() {
    let exported_text = |post_data| {
        let mut copy = export(har(json!({"/request/postData": post_data})), json!({}));
        copy.log["entries"][0]["request"]["postData"]["text"].take()
    };
    let form =
        json!({"mimeType": "application/x-www-form-urlencoded", "params": [header("a", "b c")]});
    assert_eq!(exported_text(form), "a=b+c");

    let frames = base64(grpc_frame(0, b"\x08\x01"));
    let grpc = json!({
        "mimeType": "application/grpc-web-text",
        "text": base64(&frames),
        "encoding": "base64",
    });
    assert_eq!(exported_text(grpc), frames);
}
