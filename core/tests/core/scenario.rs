//! Evidence of a browser's visit: its secrets, and what the views make of it.

use afterwire_core::world::{Destination, GIVEN};
use afterwire_core::{Code, Error};
use serde_json::{Value, json};

use crate::standin::App;
use crate::state::notation::{entries, value};
use crate::support::{
    Memory, assert_hidden, base64, changed, column, entry, gzip, har_document, header, items, list,
    parse_json, utf16le, view,
};

/// The first declared secret, whose marker is `REDACTED-1`. The second is `73914`.
const SECRET: &str = "s3 cr&t/\"é";

/// What the `record` operation left.
struct Recording {
    /// Its output, or its error.
    outcome: Result<Vec<u8>, Value>,
    /// The Evidence, which it writes even if the visit failed.
    evidence: Value,
}

/// Runs `record` on a visit that made these calls, with [`SECRET`] and `73914` as its secrets.
///
/// `changes` are made to the operation's arguments.
fn record_visit(entries: &[Value], changes: Value) -> Recording {
    let world = Memory::default().with_file(GIVEN, har_document("Afterwire", entries).to_string());
    let visit =
        json!({"browser": "test", "network_content": {}, "completed_steps": 0, "blocked": []});
    let request = json!({
        "scenario": {},
        "secrets": [SECRET, "73914"],
        "visit": visit,
        "warnings": [],
        "detail": "summary",
    });
    let outcome = world.run("record", &changed(request, changes));
    let evidence = parse_json(world.written(Destination::File));
    Recording { outcome, evidence }
}

/// The Evidence of a visit that made these calls.
pub fn evidence_of_visit(entries: &[Value]) -> Value {
    record_visit(entries, json!({})).evidence
}

/// What Evidence reports of a visit's one entry, which has these changes.
fn reported_entry(changes: Value) -> Value {
    let mut evidence = evidence_of_visit(&[entry(changes)]);
    evidence["normalized_result"]["records"][0]["reported"].take()
}

/// The result of the view of that kind, or its error.
fn view_result(evidence: &Value, kind: &str) -> Result<Value, Value> {
    let mut page = view(evidence.to_string(), json!({"kind": kind}))?;
    Ok(page["normalized_result"].take())
}

/// Whether one of an array of sentences has that ending.
fn any_ends_with(sentences: &Value, ending: &str) -> bool {
    items(sentences)
        .iter()
        .any(|sentence| sentence.as_str().unwrap().ends_with(ending))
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
        (base64(utf16le(SECRET)), base64("REDACTED-1")),
        (
            SECRET.bytes().map(|byte| format!("{byte:02X}")).collect(),
            "REDACTED-1".to_owned(),
        ),
        (
            r#"{"pin":73914}"#.to_owned(),
            r#"{"pin":"REDACTED-2"}"#.to_owned(),
        ),
    ] {
        let entry = reported_entry(json!({"/response/content/text": spelled}));
        assert_eq!(entry["response"]["content"]["text"], marked, "{spelled}");
        assert_eq!(entry["_redacted"], json!(["/response/content/text"]));
    }
}

#[test]
fn a_secret_is_gone_from_every_place_and_so_is_its_length() {
    let entry = reported_entry(json!({
        "/request/url": format!("https://me:other@shop.example/?a={SECRET}"),
        "/request/queryString": [header("a", "s3 cr"), header("t/\"é", "")],
        "/request/headers": [header("Cookie", "73914=other"), header("Content-Length", "12")],
        "/request/postData": {
            "mimeType": "",
            "encoding": "base64",
            "text": base64([b"\xff", SECRET.as_bytes()].concat()),
        },
        "/response/statusText": SECRET,
        "/response/redirectURL": "/73914",
        "/response/content": {
            "size": 1,
            "mimeType": "",
            "encoding": "base64",
            "text": base64(gzip(SECRET)),
        },
        "/_webSocketMessages": [
            {"opcode": 1, "data": SECRET},
            {"opcode": 2, "data": base64(SECRET)},
        ],
    }));
    for secret in ["s3", "73914", "other"] {
        assert_hidden(&entry, secret);
    }
    assert_eq!(
        entry["request"]["url"],
        "https://shop.example/?a=REDACTED-1"
    );
    assert_eq!(
        entry["request"]["postData"]["text"],
        base64(b"\xffREDACTED-1")
    );
    assert_eq!(entry["request"]["headers"][1]["value"], "11");
    assert_eq!(entry["response"]["content"]["text"], Value::Null);
}

#[test]
fn a_secret_that_spells_our_own_words_hides_no_credential_and_breaks_no_error() {
    let failure = json!(Error::new(Code::ExecutionFailure, "", ""));
    let entry = entry(json!({"/response/headers": [header("set-cookie", "a=made-up")]}));
    let Recording { outcome, evidence } = record_visit(
        &[entry],
        json!({"/secrets": ["cookie", "fail"], "/failure": failure}),
    );
    assert_hidden(&evidence, "made-up");
    assert_eq!(outcome.unwrap_err()["code"], "execution_failure");
}

#[test]
fn a_binary_body_is_kept_unless_it_is_compressed_and_that_is_counted() {
    let entry_with_body = |bytes: &[u8]| {
        let post_data = json!({"mimeType": "", "encoding": "base64", "text": base64(bytes)});
        entry(json!({"/request/postData": post_data}))
    };
    let evidence = evidence_of_visit(&[entry_with_body(b"\xff\0"), entry_with_body(&gzip("a"))]);
    let result = &evidence["normalized_result"];
    let body_text =
        |ordinal: usize| &result["records"][ordinal]["reported"]["request"]["postData"]["text"];
    assert_eq!(body_text(0), "/wA=");
    assert_eq!(body_text(1), &Value::Null);
    assert!(any_ends_with(&result["warnings"], "left out: 1."));
}

#[test]
fn the_scenario_and_a_failure_are_kept_without_secrets() {
    let failure = json!(Error::new(Code::ExecutionFailure, "at 73914", ""));
    let changes =
        json!({"/scenario/start_url": SECRET, "/visit/failure": "at 73914", "/failure": failure});
    let Recording { outcome, evidence } = record_visit(&entries("GET /a -> {}"), changes);
    assert_eq!(outcome.unwrap_err()["message"], "at REDACTED-2");
    assert_eq!(
        evidence["parameters"]["scenario"]["start_url"],
        "REDACTED-1"
    );
    assert!(any_ends_with(
        &evidence["limitations"],
        "ended early: at REDACTED-2."
    ));
    assert_eq!(list(evidence.to_string()).len(), 1);
    assert_eq!(evidence["subject"], Value::Null);
}

#[test]
fn a_manifest_names_its_parent_and_counts_what_was_redacted() {
    let evidence = evidence_of_visit(&entries(
        "GET /api/me -> {pin:'73914'}\nGET /api/pins/73914 -> {}\nGET /api/a?b=73914 -> {}",
    ));
    let manifest = view_result(&evidence, "environment-manifest").unwrap();
    assert_eq!(manifest["parent_operation"], evidence["operation"]);
    assert_eq!(manifest["artifact"], json!({}));
    assert_eq!(evidence["operation"], "capture_browser_scenario");
    assert_eq!(column(&manifest["tools"], "name"), json!(["get_me"]));
    assert_eq!(manifest["unusable_records"], json!({"url-redacted": 2}));
    assert!(any_ends_with(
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
    let state = view_result(&evidence_of_visit(&calls), "environment-state").unwrap();
    assert_eq!(
        column(&state["entities"], "fields"),
        value("[{id:1,pin:'REDACTED-2'},{id:2}]")
    );
    assert_eq!(state["timeline"], "record-order");
    assert_eq!(state["parent_operation"], "capture_browser_scenario");
    assert!(any_ends_with(
        &state["limitations"],
        "end the state of every type: 1."
    ));
}

#[test]
fn a_view_is_refused_without_the_content_that_it_needs() {
    let kinds = [
        "environment-manifest",
        "environment-state",
        "environment-coverage",
    ];
    for (content, allowed_by_kind) in [
        (
            json!({"response_body": true, "header_values": false}),
            [true; 3],
        ),
        (
            json!({"response_body": false, "header_values": true}),
            [true, false, false],
        ),
        (
            json!({"response_body": false, "header_values": false}),
            [false; 3],
        ),
    ] {
        let changes = json!({"/visit/network_content": content});
        let evidence = record_visit(&entries("GET /a -> {}"), changes).evidence;
        for (kind, is_allowed) in kinds.into_iter().zip(allowed_by_kind) {
            let result = view_result(&evidence, kind);
            assert_eq!(result.is_ok(), is_allowed, "{kind} with {content}");
            if let Err(error) = result {
                assert_eq!(error["code"], "unsupported_target");
            }
        }
    }
}

#[test]
fn a_stand_in_takes_any_value_for_a_marker_and_replays_no_redirect_without_its_target() {
    let evidence = evidence_of_visit(&entries(
        "GET /me -> {}\nGET /pins/73914 -> {ok:true}\nGET /away -> 302",
    ));
    let mut app = App::open(Memory::with_input(evidence.to_string()), None, false).unwrap();
    app.check_replay("GET /pins/5 -> {ok:true}");
    assert_eq!(app.refusal("GET /away"), "not-recorded");
}
