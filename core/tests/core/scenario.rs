//! Evidence of a browser's visit: its secrets, and what the views make of it.

use afterwire_core::world::{Destination, GIVEN};
use serde_json::{Value, json};

use crate::standin::App;
use crate::state::notation::{entries, value};
use crate::support::*;

const SECRET: &str = "s3 cr&t/\"é";

fn recorded_with(entries: &[Value], changes: Value) -> (Result<Vec<u8>, Value>, Value) {
    let world = Memory::default().and(GIVEN, log("Afterwire", entries).to_string());
    let visit =
        json!({"browser": "test", "network_content": {}, "completed_steps": 0, "blocked": []});
    let request = json!({"scenario": {}, "secrets": [SECRET, "73914"], "visit": visit, "warnings": [], "detail": "summary"});
    let outcome = world.run("record", &changed(request, changes));
    (
        outcome,
        serde_json::from_slice(&world.written(Destination::File)).unwrap(),
    )
}

fn recorded(entries: &[Value]) -> Value {
    recorded_with(entries, json!({})).1
}

fn reported(changes: Value) -> Value {
    recorded(&[entry(changes)])["normalized_result"]["records"][0]["reported"].take()
}

fn viewed(evidence: &Value, kind: &str) -> Result<Value, Value> {
    view(evidence.to_string(), json!({"kind": kind})).map(|mut own| own["normalized_result"].take())
}

fn mentions(limitations: &Value, text: &str) -> bool {
    limitations
        .as_array()
        .unwrap()
        .iter()
        .any(|own| own.as_str().unwrap().ends_with(text))
}

#[test]
fn a_secret_becomes_a_marker_in_every_spelling() {
    for (spelled, marked) in [
        (SECRET.to_owned(), "REDACTED-1".to_owned()),
        (
            "a=s3+cr%26t%2F%22%C3%A9".to_owned(),
            "a=REDACTED-1".to_owned(),
        ),
        (
            "a=s3%2520cr%2526t%252f%2522%25c3%25a9".to_owned(),
            "a=REDACTED-1".to_owned(),
        ),
        ("s3%20cr%26t/%22%E9".to_owned(), "REDACTED-1".to_owned()),
        (
            r#"["s3 cr\u0026t\/\"\u00e9"]"#.to_owned(),
            r#"["REDACTED-1"]"#.to_owned(),
        ),
        (
            "<b>s3 cr&amp;t/&quot;&#233;</b>".to_owned(),
            "<b>REDACTED-1</b>".to_owned(),
        ),
        (
            "s3 cr&amp;t/&quot;&eacute;".to_owned(),
            "REDACTED-1".to_owned(),
        ),
        ("\"s3 cr&t/\"\"é\"".to_owned(), "\"REDACTED-1\"".to_owned()),
        (base64(format!("demo:{SECRET}")), base64("demo:REDACTED-1")),
        (
            base64(Vec::from_iter(
                SECRET.encode_utf16().flat_map(u16::to_le_bytes),
            )),
            base64("REDACTED-1"),
        ),
        (
            SECRET.bytes().map(|byte| format!("{byte:02X}")).collect(),
            "REDACTED-1".to_owned(),
        ),
        (
            r#"{"pin":73914}"#.to_owned(),
            r#"{"pin":"REDACTED-2"}"#.to_owned(),
        ),
    ] {
        let entry = reported(json!({"/response/content/text": spelled}));
        assert_eq!(entry["response"]["content"]["text"], marked, "{spelled}");
        assert_eq!(entry["_redacted"], json!(["/response/content/text"]));
    }
}

#[test]
fn a_secret_is_gone_from_every_place_and_so_is_its_length() {
    let entry = reported(json!({
        "/request/url": format!("https://me:other@shop.example/?a={SECRET}"),
        "/request/queryString": [header("a", "s3 cr"), header("t/\"é", "")],
        "/request/headers": [header("Cookie", "73914=other"), header("Content-Length", "12")],
        "/request/postData": {"mimeType": "", "encoding": "base64", "text": base64([b"\xff", SECRET.as_bytes()].concat())},
        "/response/statusText": SECRET,
        "/response/redirectURL": "/73914",
        "/response/content": {"size": 1, "mimeType": "", "encoding": "base64", "text": base64(gzip(SECRET))},
        "/_webSocketMessages": [{"opcode": 1, "data": SECRET}, {"opcode": 2, "data": base64(SECRET)}],
    }));
    ["s3", "73914", "other"]
        .into_iter()
        .for_each(|secret| assert_hidden(&entry, secret));
    assert_eq!(
        entry["request"]["url"],
        "https://shop.example/?a=REDACTED-1"
    );
    assert_eq!(
        entry["request"]["postData"]["text"],
        base64(b"\xffREDACTED-1")
    );
    assert_eq!(
        (
            &entry["request"]["headers"][1]["value"],
            &entry["response"]["content"]["text"]
        ),
        (&json!("11"), &Value::Null)
    );
}

#[test]
fn a_secret_that_spells_our_own_words_hides_no_credential_and_breaks_no_error() {
    let failure = json!(afterwire_core::Error::new(
        afterwire_core::Code::ExecutionFailure,
        "",
        ""
    ));
    let entry = entry(json!({"/response/headers": [header("set-cookie", "a=made-up")]}));
    let (outcome, evidence) = recorded_with(
        &[entry],
        json!({"/secrets": ["cookie", "fail"], "/failure": failure}),
    );
    assert_hidden(&evidence, "made-up");
    assert_eq!(outcome.unwrap_err()["code"], "execution_failure");
}

#[test]
fn a_binary_body_is_kept_unless_it_is_compressed_and_that_is_counted() {
    let with = |bytes: &[u8]| {
        entry(
            json!({"/request/postData": {"mimeType": "", "encoding": "base64", "text": base64(bytes)}}),
        )
    };
    let result = recorded(&[with(b"\xff\0"), with(&gzip("a"))])["normalized_result"].take();
    let texts = [0, 1].map(|at| &result["records"][at]["reported"]["request"]["postData"]["text"]);
    assert!(
        texts == [&json!("/wA="), &Value::Null] && mentions(&result["warnings"], "left out: 1.")
    );
}

#[test]
fn the_scenario_and_a_failure_are_kept_without_secrets() {
    let failure = json!(afterwire_core::Error::new(
        afterwire_core::Code::ExecutionFailure,
        "at 73914",
        ""
    ));
    let changes =
        json!({"/scenario/start_url": SECRET, "/visit/failure": "at 73914", "/failure": failure});
    let (outcome, evidence) = recorded_with(&entries("GET /a -> {}"), changes);
    assert_eq!(outcome.unwrap_err()["message"], "at REDACTED-2");
    assert_eq!(
        evidence["parameters"]["scenario"]["start_url"],
        "REDACTED-1"
    );
    assert!(mentions(
        &evidence["limitations"],
        "ended early: at REDACTED-2."
    ));
    assert_eq!(
        (list(evidence.to_string()).len(), &evidence["subject"]),
        (1, &Value::Null)
    );
}

#[test]
fn a_manifest_names_its_parent_and_counts_what_was_redacted() {
    let evidence = recorded(&entries(
        "GET /api/me -> {pin:'73914'}\nGET /api/pins/73914 -> {}\nGET /api/a?b=73914 -> {}",
    ));
    let manifest = viewed(&evidence, "environment-manifest").unwrap();
    assert_eq!(
        (&manifest["parent_operation"], &manifest["artifact"]),
        (&evidence["operation"], &json!({}))
    );
    assert_eq!(
        (&evidence["operation"], column(&manifest["tools"], "name")),
        (&json!("capture_browser_scenario"), json!(["get_me"]))
    );
    assert_eq!(manifest["unusable_records"], json!({"url-redacted": 2}));
    assert!(mentions(
        &manifest["limitations"],
        "in the place of a secret: 1."
    ));
}

#[test]
fn state_keeps_markers_and_ends_at_a_write_whose_url_was_redacted() {
    let mut calls = entries(
        "GET /books -> [{id:1,pin:'73914'}]
         POST https://other.example/73914 -> 0
         GET /users -> [{id:2}]
         POST /pins/73914 -> 204
         GET /shops -> [{id:3}]",
    );
    calls[1]["_blocked"] = true.into();
    let state = viewed(&recorded(&calls), "environment-state").unwrap();
    assert_eq!(
        column(&state["entities"], "fields"),
        value("[{id:1,pin:'REDACTED-2'},{id:2}]")
    );
    assert_eq!(
        (&state["timeline"], &state["parent_operation"]),
        (&json!("record-order"), &json!("capture_browser_scenario"))
    );
    assert!(mentions(
        &state["limitations"],
        "end the state of every type: 1."
    ));
}

#[test]
fn a_view_is_refused_without_the_content_that_it_needs() {
    let allowed = |response_body: bool, header_values: bool| {
        let content = json!({"response_body": response_body, "header_values": header_values});
        let (_, evidence) = recorded_with(
            &entries("GET /a -> {}"),
            json!({"/visit/network_content": content}),
        );
        [
            "environment-manifest",
            "environment-state",
            "environment-coverage",
        ]
        .map(|kind| {
            viewed(&evidence, kind)
                .inspect_err(|error| assert_eq!(error["code"], "unsupported_target"))
                .is_ok()
        })
    };
    assert_eq!(
        [
            allowed(true, false),
            allowed(false, true),
            allowed(false, false)
        ],
        [[true; 3], [true, false, false], [false; 3]]
    );
}

#[test]
fn a_stand_in_takes_any_value_for_a_marker_and_replays_no_redirect_without_its_target() {
    let evidence = recorded(&entries(
        "GET /me -> {}\nGET /pins/73914 -> {ok:true}\nGET /away -> 302",
    ));
    let mut app = App::open(Memory::with(evidence.to_string()), None, false).unwrap();
    app.check_replay("GET /pins/5 -> {ok:true}");
    assert_eq!(app.refusal("GET /away"), "not-recorded");
}
