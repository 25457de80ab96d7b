//! Connect's streams, and gRPC-web whose messages are JSON.

use serde_json::{Value, json};

use crate::support::{
    Memory, assert_contains, base64, column, export, flow_with_body, flow_with_response,
    grpc_frame, gzip, har, header, inspect_first_record, inspect_leniently, matching, sanitize,
    show,
};

const STREAMS: &str = include_str!("../../../fixtures/cases/reading/connect-stream.har");
const COOKIE: &str = "fig55Lantern";
const FAILED_END: &[u8] = br#"{"error":{"code":"unavailable","message":"Try later"},"metadata":{"Set-Cookie":["sid=fig55Lantern"],"x-left":["3"]}}"#;
const CONNECT_JSON: &str = "application/connect+json";

/// One message, and then an end-of-stream envelope with these flags and this payload.
fn stream(end_flags: u8, end: &[u8]) -> Vec<u8> {
    [
        grpc_frame(0, br#"{"name":"heron"}"#),
        grpc_frame(end_flags, end),
    ]
    .concat()
}

/// A HAR in which the producer has decoded `body` as UTF-8.
fn har_with_text(mime_type: &str, body: &[u8]) -> String {
    let text = String::from_utf8_lossy(body);
    har(json!({"/response/content": {"size": body.len(), "mimeType": mime_type, "text": text}}))
}

/// Fails if the cookie is in anything that is made of `capture`: as text, or in base64 at any offset.
#[track_caller]
fn assert_cookie_is_gone(capture: impl AsRef<[u8]>) {
    let capture = capture.as_ref();
    let outputs = [
        show(capture, 0),
        inspect_leniently(capture),
        export(capture, json!({})).log,
        sanitize(capture, json!({})).log,
    ];
    for output in outputs.map(|output| output.to_string()) {
        assert!(!output.contains(COOKIE), "{output}");
        for skipped in 0..3 {
            let digits = base64(&COOKIE[skipped..skipped + 9]);
            assert!(!output.contains(&digits), "{output}");
        }
    }
}

#[test]
fn envelopes_are_split_and_an_error_in_the_last_fails_the_call() {
    assert_eq!(
        show(STREAMS, 0)["response"]["messages"],
        json!([{"1": 200, "2": "heron"}])
    );
    assert_eq!(
        show(STREAMS, 1)["response"]["messages"],
        json!([{"name": "heron"}])
    );
    assert_eq!(show(STREAMS, 1)["error"], "Connect error unavailable");
    assert_eq!(matching(STREAMS, "is:failed"), [0, 1]);

    let stats = Memory::with_input(STREAMS)
        .call("stats", json!({}))
        .unwrap();
    assert_eq!(
        column(&stats["failures"], "cause"),
        json!(["Connect error unavailable"])
    );
    assert_cookie_is_gone(STREAMS);
}

#[test]
fn a_stream_without_an_error_has_not_failed_and_its_metadata_are_trailers() {
    let capture = flow_with_body(
        CONNECT_JSON,
        &stream(2, br#"{"metadata":{"x-left":["3","4"]}}"#),
    );
    assert!(matching(&capture, "is:failed").is_empty());
    assert_eq!(
        show(&capture, 0)["response"]["trailers"],
        json!([header("x-left", "3"), header("x-left", "4")])
    );
}

#[test]
fn a_stream_without_its_last_envelope_says_that_its_outcome_is_unknown() {
    let shown = show(flow_with_body(CONNECT_JSON, &grpc_frame(0, b"{}")), 0);
    assert_contains(
        &shown["response"]["body"]["notes"][0],
        "lacks its last envelope",
    );
}

#[test]
fn a_cookie_in_the_metadata_costs_only_itself() {
    let headers = [
        ("content-type", CONNECT_JSON),
        ("connect-content-encoding", "gzip"),
    ];
    // 128 bytes and more, so that the envelope's length is not UTF-8.
    let long_end = [FAILED_END, &[b' '; 40]].concat();
    for capture in [
        flow_with_body(CONNECT_JSON, &stream(2, FAILED_END)),
        flow_with_response(&headers, &stream(3, &gzip(FAILED_END))),
        har_with_text(CONNECT_JSON, &stream(2, FAILED_END)).into(),
        har_with_text(CONNECT_JSON, &stream(2, &long_end)).into(),
    ] {
        assert_cookie_is_gone(&capture);
        let copy = json!({"log": sanitize(&capture, json!({})).log}).to_string();
        for shown in [show(&capture, 0), show(copy, 0)] {
            assert_eq!(shown["error"], "Connect error unavailable: Try later");
            assert_eq!(shown["response"]["messages"], json!([{"name": "heron"}]));
            assert_eq!(
                column(&shown["response"]["trailers"], "value"),
                json!([null, "3"])
            );
        }
    }
}

#[test]
fn a_cookie_in_a_damaged_or_mislabelled_stream_is_not_published() {
    let sound = stream(2, FAILED_END);
    let cut = &sound[..sound.len() - 4];
    let odd_ends: [&[u8]; 5] = [
        br#"{"metadata":{"set-\u0063ookie":"sid=fig55Lantern"}}"#,
        br#"{"metadata":{"set-cookie":["a=1\r\nsid: fig55Lantern"]}}"#,
        br#"{"metadata":{"set-cookie":["sid=fig55Lantern"]},"metadata":{}}"#,
        br#"{"Metadata":{"set-cookie":["sid=fig55Lantern"]}}"#,
        br#"{"metadata":[{"set-cookie":["sid=fig55Lantern"]}]}"#,
    ];
    for end in odd_ends {
        assert_cookie_is_gone(flow_with_body(CONNECT_JSON, &stream(2, end)));
    }
    assert_cookie_is_gone(flow_with_body(CONNECT_JSON, cut));
    assert_cookie_is_gone(har_with_text(CONNECT_JSON, cut));
    assert_cookie_is_gone(flow_with_body("application/grpc", &sound));

    let headers = [
        ("content-type", CONNECT_JSON),
        ("content-encoding", "x-gz9"),
    ];
    let shown = show(flow_with_response(&headers, &gzip(&sound)), 0);
    assert_eq!(shown["response"]["body"]["state"], "excluded");
}

#[test]
fn a_unary_calls_cookie_trailer_is_a_credential() {
    let cookie = header("Trailer-Set-Cookie", "sid=fig55Lantern");
    assert_cookie_is_gone(har(json!({"/response/headers": [cookie]})));
}

#[test]
fn evidence_has_the_facts_of_each_envelope() {
    let body = [
        grpc_frame(0, b"\x08\x07"),
        grpc_frame(2, br#"{"metadata":{"a":["b"]}}"#),
    ];
    let capture = flow_with_body("application/connect+proto", &body.concat());
    let result = inspect_first_record(capture, json!({}));
    let facts = &result["records"][0]["protobuf"];
    assert_eq!(facts["bodies"][0]["framing"], "connect");
    assert_eq!(
        column(&facts["frames"], "kind"),
        json!(["message", "trailers"])
    );
    assert_eq!(facts["frames"][1]["trailers"], json!([header("a", "b")]));
}

#[test]
fn grpc_web_in_json_is_split_searched_and_sanitized() {
    const TYPE: &str = "application/grpc-web+json";
    let message = json!({"password": "plum-Tortoise-4471", "story": "a".repeat(100)});
    let body = [
        grpc_frame(0, message.to_string().as_bytes()),
        grpc_frame(0, b"{}"),
        grpc_frame(0x80, b"grpc-status: 5\r\n"),
    ]
    .concat();
    for capture in [
        flow_with_body(TYPE, &body),
        har_with_text(TYPE, &body).into(),
    ] {
        let shown = show(&capture, 0);
        assert_eq!(shown["response"]["messages"], json!([message, {}]));
        assert_eq!(shown["error"], "gRPC status 5");
        assert_eq!(matching(&capture, "is:failed body:Tortoise"), [0]);

        let copy = json!({"log": sanitize(&capture, json!({})).log}).to_string();
        assert_eq!(
            show(copy, 0)["response"]["messages"][0]["password"],
            "REDACTED-1"
        );
    }
}

#[test]
fn a_charset_on_protobuf_changes_nothing_for_show_but_keeps_facts_out_of_evidence() {
    let capture = include_str!("../../../fixtures/cases/reading/protobuf-with-charset.har");
    let response = |ordinal| -> Value { show(capture, ordinal)["response"].take() };
    assert_eq!(response(0)["messages"], json!([{"1": 200, "2": "heron"}]));
    for member in ["decoder", "rendering", "notes", "problem"] {
        assert_eq!(response(0)["body"][member], response(1)["body"][member]);
    }
    let result = inspect_first_record(capture, json!({"validation": "lenient"}));
    assert_eq!(result["protobuf_coverage"]["status"], "partial");
}
