//! Arguments, exit statuses, and what a person sees.

use std::io::Read;
use std::process::{Command, Stdio};

use expect_test::expect;
use serde_json::{Value, json};

use crate::support::{
    BINARY, Run, TempFolder, afterwire, assert_contains, assert_lacks, entry_with_body,
    first_issue_path, fixture, har_with_copies, stdout_and_stderr,
};

#[test]
fn list_prints_an_aligned_table() {
    let table = afterwire("list", fixture("proxy.har"), "").expect_success();
    expect![[r#"
        #  METHOD  STATUS  TYPE          SIZE    TIME  URL
        0  GET     407     -            129 B  3.6 ms  http://127.0.0.1:21000/api/v1/books
        1  POST    200     json         242 B  4.6 ms  http://127.0.0.1:21000/api/v1/login
        2  GET     200     json         373 B  6.0 ms  http://127.0.0.1:21000/api/v1/books?token=ORDINARY-query-591e735603de6222
        3  GET     200     json          80 B  5.8 ms  http://127.0.0.1:21000/api/v1/books/3
        4  GET     200     image/png   1.8 kB  6.4 ms  http://127.0.0.1:21000/assets/logo.png
        5  GET     307     -              0 B  6.7 ms  http://127.0.0.1:21000/mirror
        6  POST    200     text/plain     0 B   69 ms  http://127.0.0.1:21000/streamed
    "#]].assert_eq(&table);
}

#[test]
fn show_prints_a_record_with_its_redactions_marked() {
    let shown = afterwire("show", fixture("proxy.har"), "2").expect_success();
    let (head, body) = shown.split_once("  {\n").unwrap();
    expect![[r#"
        #2 GET http://127.0.0.1:21000/api/v1/books?token=ORDINARY-query-591e735603de6222
        200 OK · 6.0 ms · 2026-12-25T10:29:44.165842+00:00 · 127.0.0.1
        connect 1.1 ms · send 0.8 ms · wait 3.3 ms · receive 0.8 ms
        518 B transferred

        Request  HTTP/1.1
          Host: 127.0.0.1:21000
          User-Agent: sample-client/1.0
          Authorization: [redacted: Bearer]
          Cookie: [redacted: sid_login]

        Request cookies
          sid_login: [redacted]

        Response  HTTP/1.1
          Server: origin
          Date: Fri, 25 Dec 2026 10:29:44 GMT
          Content-Type: application/json
          Content-Length: 373

        Response body  application/json · 373 B
    "#]]
    .assert_eq(head);
    assert!(body.starts_with("    \"books\": [\n"), "{body}");
    // 2^53 + 1, which would be rounded if it were read as a float.
    assert_contains(body, "\"cursor\": 9007199254740993\n");
}

#[test]
fn inspect_prints_a_report_with_the_deviations() {
    let report = afterwire("inspect", fixture("proxy.har"), "har").expect_success();
    assert_contains(&report, "Records   7\n");
    assert_contains(&report, "1  postData.text:null");
}

#[test]
fn show_writes_a_binary_body_exactly() {
    let folder = TempFolder::new();
    let mut entry = entry_with_body("/wAbWw==");
    entry["response"]["content"]["encoding"] = "base64".into();
    let capture = folder.write_har("a.har", &entry, 1);

    let output = afterwire("show", capture, "0 --body response").run();
    assert_eq!(output.stdout, b"\xff\0\x1b[");
}

/// An entry with `text` in each field that the commands print.
fn entry_with_text_everywhere(text: &str) -> Value {
    let mut entry = entry_with_body(text);
    entry["startedDateTime"] = text.into();
    entry["request"]["method"] = text.into();
    entry["request"]["url"] = text.into();
    entry["request"]["headers"] = json!([
        {"name": text, "value": text},
        {"name": "Cookie", "value": format!("{text}=1")},
    ]);
    entry["response"]["statusText"] = text.into();
    entry["response"]["content"]["mimeType"] = text.into();
    entry
}

#[test]
fn control_characters_of_a_capture_never_reach_the_terminal() {
    // `ESC [2J` clears the screen. Then come a bell, the one-character form of `ESC [`, delete, return and backspace.
    let hostile = "a\u{1b}[2J\u{7}\u{9b}\u{7f}\r\u{8}z";
    let folder = TempFolder::new();
    let capture = folder.write_har("a.har", &entry_with_text_everywhere(hostile), 1);
    // The error for a duplicate key quotes the key.
    let key = json!(hostile);
    let with_duplicate_key = folder.write("b.har", format!(r#"{{"log":{{{key}:1,{key}:2}}}}"#));

    for (command, path, arguments) in [
        ("list", &capture, ""),
        ("list", &capture, "--json"),
        ("show", &capture, "0"),
        ("view", &capture, "capture"),
        ("inspect", &capture, "--lenient --record 0"),
        ("list", &with_duplicate_key, ""),
    ] {
        // With colour forced, nothing strips escape sequences on the way out.
        let output = afterwire(command, path, arguments)
            .env("CLICOLOR_FORCE", "1")
            .env_remove("NO_COLOR")
            .run();
        let printed = stdout_and_stderr(output);
        assert!(printed.contains("[2J"), "{command}: {printed:?}");
        assert!(!printed.contains("\u{1b}[2J"), "{command}: {printed:?}");
        let other_controls = ['\u{7}', '\u{9b}', '\u{7f}', '\r', '\u{8}'];
        assert!(!printed.contains(other_controls), "{command}: {printed:?}");
    }

    // JSON escapes them, and so loses nothing.
    let rows = afterwire("list", &capture, "").expect_json_lines();
    assert_eq!(rows[0]["url"], hostile);
}

#[test]
fn an_error_goes_to_standard_error_with_its_remedy_or_to_standard_output_as_json() {
    let output = afterwire("show", fixture("proxy.har"), "99").run();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stdout.is_empty());
    expect![[r#"
        error: ordinal names record 99, which is out of range
        help: Ordinals run from 0 to 6.
    "#]]
    .assert_eq(&String::from_utf8(output.stderr).unwrap());

    let error = afterwire("show", fixture("proxy.har"), "99").expect_error();
    expect![[r#"
        {
          "category": "invalid_input",
          "code": "invalid_request",
          "details": {
            "issues": [
              {
                "path": "ordinal",
                "reason": "names record 99, which is out of range"
              }
            ]
          },
          "message": "ordinal names record 99, which is out of range",
          "remediation": {
            "action": "Ordinals run from 0 to 6."
          },
          "retryable": false
        }"#]]
    .assert_eq(&format!("{error:#}"));
}

#[test]
fn wrong_usage_exits_with_2_and_repeats_no_declared_value() {
    for arguments in [
        "--record x",
        "charles",
        "--detail SECRET --sensitive-value SECRET",
        "--SECRET --sensitive-value=SECRET --json",
    ] {
        let output = afterwire("inspect", fixture("proxy.har"), arguments).run();
        assert_eq!(output.status.code(), Some(2));
        assert_lacks(&stdout_and_stderr(output), "SECRET");
    }
}

#[test]
fn a_cut_file_lists_its_complete_entries_with_a_warning() {
    let folder = TempFolder::new();
    let whole = har_with_copies(&entry_with_body("x"), 3);
    let cut_in_third_entry = folder.write("a.har", &whole[..whole.len() - 50]);

    let output = afterwire("list", cut_in_third_entry, "--json").run();
    assert!(output.status.success());
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert_eq!(stdout.lines().count(), 2);
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.starts_with("warning: Only the first 2 records were read"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = TempFolder::new();
    let capture = folder.write_har("a.har", &entry_with_body("x"), 5000);
    for (command, arguments) in [("list", ""), ("list", "--json"), ("inspect", "--json")] {
        let mut child = afterwire(command, &capture, arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // As `head` does: read a little, and close the pipe.
        let mut stdout = child.stdout.take().unwrap();
        stdout.read_exact(&mut [0; 10]).unwrap();
        drop(stdout);

        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert!(output.stderr.is_empty(), "{output:?}");
    }
}

/// The JSON text of a request for the `capture` view of `source`.
fn capture_view_request(source: &Value) -> String {
    json!({"source": source, "view": {"kind": "capture"}}).to_string()
}

#[test]
fn a_view_request_is_json_text_a_file_or_standard_input() {
    let folder = TempFolder::new();
    let evidence_path = folder.path("evidence.json");
    let evidence = afterwire(
        "inspect-web-network-capture",
        fixture("proxy.har"),
        "har --evidence_output",
    )
    .arg(&evidence_path)
    .expect_json();
    let expected = afterwire("view", &evidence_path, "capture").expect_json();
    assert_eq!(
        expected["normalized_result"]["parent_evidence_id"],
        evidence["evidence_id"]
    );

    let request_with_path =
        capture_view_request(&json!({"kind": "evidence-file", "path": "evidence.json"}));
    let from_argument = afterwire("inspect-analysis-view", request_with_path, "")
        .current_dir(folder.root())
        .expect_json();
    assert_eq!(from_argument, expected);

    let inline_request = capture_view_request(&json!({"kind": "inline", "evidence": evidence}));
    let request_file = folder.write("request.json", &inline_request);
    let from_file = afterwire("view", request_file, "").expect_json();
    assert_eq!(from_file, expected);

    let output = afterwire("view", "-", "--json").run_with_input(inline_request.as_bytes());
    let from_stdin: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(from_stdin, expected);
}

#[test]
fn a_malformed_view_is_refused_before_any_file_is_touched() {
    for (view, blamed_path) in [
        ("nonsense", "view.kind"),
        (r#"{"kind":"capture","limt":1}"#, "view.limt"),
        (r#"{"kind":"capture","offset":-1}"#, "view.offset"),
    ] {
        let error = afterwire("view", "/no/such/file", view).expect_error();
        assert_eq!(first_issue_path(&error), blamed_path);
    }
}

#[test]
fn help_is_no_error() {
    let help = Command::new(BINARY).arg("--help").expect_success();
    assert_contains(&help, "inspect");
}

#[test]
fn show_reads_grpc_by_a_proto_file_and_its_imports() {
    let shown = afterwire("show", fixture("grpc-web.mitm"), "2 --protobuf-schema")
        .arg(fixture("proto/bookshop.proto"))
        .expect_success();
    assert_contains(&shown, "bookshop.v1.Book");
    assert_contains(&shown, "\"minor_units\": \"59\"");
    assert_contains(&shown, "Response trailers");
    // The credentials in the fixture start with this word.
    assert_lacks(&shown, "CANARY");
}

#[test]
fn a_refused_schema_fails_with_the_captures_evidence() {
    let arguments = "--record 3 --protobuf-schema /no/such.pb";
    let error = afterwire("inspect", fixture("grpc-web.mitm"), arguments).expect_error();
    assert_eq!(
        first_issue_path(&error),
        "protobuf.schema.descriptor_set_path"
    );
    let partial_result = &error["details"]["partial_evidence"]["normalized_result"];
    assert_eq!(partial_result["records"][0]["ordinal"], 3);
}

#[test]
fn every_body_of_a_varied_recording_decodes() {
    let record_count = 39;
    for ordinal in 0..record_count {
        let shown = afterwire("show", fixture("varied.mitm"), &ordinal.to_string()).expect_json();
        // A body that could not be decoded is shown as it was stored.
        assert_ne!(shown["request"]["body"]["state"], "stored", "{shown}");
        assert_ne!(shown["response"]["body"]["state"], "stored", "{shown}");
    }
}
