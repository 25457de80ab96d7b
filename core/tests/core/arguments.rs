//! Arguments that come as JSON.

use afterwire_core::operations::{Inspect, ViewRequest};
use serde_json::json;

/// Checks the message with which a request is refused whose `view` member is this JSON text.
#[track_caller]
fn check_view(view: &str, expected_message: &str) {
    let request =
        format!(r#"{{"source": {{"kind": "evidence-file", "path": "/a"}}, "view": {view}}}"#);
    let error = ViewRequest::from_json(&request).unwrap_err();
    assert_eq!(error.message, expected_message);
}

#[test]
fn a_fault_in_a_view_is_named_by_its_place() {
    check_view(
        r#"{"limit": "ten", "kind": "capture"}"#,
        "view.limit must be a whole number, 0 or more",
    );
    check_view(
        r#"{"kind": "capture", "limit": 0}"#,
        "view.limit must be at least 1",
    );
    check_view(
        r#"{"kind": "capture", "facet": 1}"#,
        "view.facet is not a known argument",
    );
    check_view(
        r#"{"kind": "capture", "detail": 1}"#,
        "view.detail has the wrong type",
    );
    check_view(
        r#"{"kind": "capture", "detail": "all"}"#,
        "view.detail must be `preview` or `complete`",
    );
    check_view(r#"{"kind": "record"}"#, "view.ordinal is required");
    check_view(
        r#"{"kind": "qlog", "stream_id": "x"}"#,
        "view.stream_id must be an integer, as a decimal string",
    );
    check_view("{}", "view.kind is required");
    check_view("[]", "view must be an object");
    check_view(
        "{",
        "request is not JSON: EOF while parsing an object at line 1 column 62",
    );
}

#[test]
fn no_refusal_repeats_a_value_or_a_declared_name() {
    let secret = "pass\"word, expected at line 1";
    for arguments in [
        json!({"capture_path": "/a", "format": secret}),
        json!({"capture_path": "/a", "sensitive_values": secret}),
        json!({"capture_path": "/a", "sensitive_values": [secret, 5], secret: 1}),
        json!({"capture_path": "/a", "sensitive_values": [secret], "protobuf": {secret: 1}}),
    ] {
        let error = json!(Inspect::from_json(&arguments.to_string()).unwrap_err());
        assert_eq!(error["code"], "invalid_request");
        assert!(!error.to_string().contains("pass"), "{error}");
    }
}
