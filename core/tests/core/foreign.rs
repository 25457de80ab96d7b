//! Files that are no captures are named as what they are, with the way to one.

use serde_json::{Value, json};

use crate::support::{
    Memory, assert_contains, gzip, har, inspect_strictly, list, parse_json, saz, utf16_with_bom,
};

fn refusal(file: impl AsRef<[u8]>) -> Value {
    let world = Memory::with_input(file);
    world.call("stats", json!({})).unwrap_err()
}

#[test]
fn each_is_named_by_its_content() {
    let files: &[(&[u8], &str)] = &[
        (
            b"\xac\xed\0\x05sr\0\x1ecom.xk72.charles.model.Session",
            "a Charles session (.chls)",
        ),
        (
            br#"[{"status":"COMPLETE","host":"a.example","actualPort":443}]"#,
            "(.chlsj)",
        ),
        (b"<?xml version=\"1.0\"?>\n<charles-session>", "(.chlsx)"),
        (
            br#"{"info": {"_postman_id": "7"}, "item": []}"#,
            "a Postman collection",
        ),
        (
            br#"{"item": [{"name": "a", "request": {}}], "info": {}}"#,
            "a Postman collection",
        ),
        (
            br#"{"metadata": {"a": "}\""}, "traceEvents": []}"#,
            "a Chrome performance trace",
        ),
        (
            br#"[{"args": {}, "ph": "M", "pid": 1}, {"#,
            "a Chrome performance trace",
        ),
        (br#"{"openapi": "3.1.0"}"#, "an OpenAPI description"),
        (&saz(&[("0-meta.json", b"{}")]), "(.chlz)"),
        (&saz(&[("0-trace.network", b"")]), "a Playwright trace"),
    ];
    for (file, name) in files {
        let error = refusal(file);
        assert_contains(&error["message"], name);
        let remedy = error["remediation"]["action"].as_str().unwrap();
        assert!(remedy.to_lowercase().contains("har"), "{remedy}");
    }
}

#[test]
fn what_goes_with_a_capture_is_told_from_one() {
    let key_log = refusal(b"# Comment\nCLIENT_RANDOM 0a 0b\n");
    assert_contains(&key_log["remediation"]["action"], "--keylog");
    let placeholder = refusal(b"Logging is in progress writing data to:\n");
    assert_contains(&placeholder["remediation"]["action"], ".inprogress");
}

#[test]
fn one_is_known_inside_a_wrapper_and_without_reading_its_bulk() {
    let trace = format!(r#"{{"traceEvents": [{}{{}}]}}"#, "{},".repeat(1 << 19));
    for file in [gzip(&trace), utf16_with_bom(&trace)] {
        assert_contains(&refusal(file)["message"], "performance trace");
    }
    let world = Memory::with_input(&trace);
    world.call("stats", json!({})).unwrap_err();
    assert!(world.bytes_read.get() < trace.len() / 4);
}

#[test]
fn a_sign_counts_only_in_its_own_place() {
    let nested = r#"{"a": {"b": {"traceEvents": []}}, "c": "openapi"}"#;
    assert_eq!(refusal(nested)["message"], "the file is no known capture");

    let mut capture = parse_json(har(json!({"/traceEvents": []})));
    capture["comment"] = json!({"traceEvents": []});
    assert_eq!(list(capture.to_string()).len(), 1);
    assert!(inspect_strictly(capture.to_string()).is_ok());
}
