//! Arguments, exit statuses, and what a person sees.

use std::io::Read;
use std::process::{Command, Stdio};

use expect_test::expect;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn list_prints_an_aligned_table() {
    expect![[r#"
        #  METHOD  STATUS  TYPE          SIZE    TIME  URL
        0  GET     407     -            129 B  3.6 ms  http://127.0.0.1:21000/api/v1/books
        1  POST    200     json         242 B  4.6 ms  http://127.0.0.1:21000/api/v1/login
        2  GET     200     json         373 B  6.0 ms  http://127.0.0.1:21000/api/v1/books?token=ORDINARY-query-591e735603de6222
        3  GET     200     json          80 B  5.8 ms  http://127.0.0.1:21000/api/v1/books/3
        4  GET     200     image/png   1.8 kB  6.4 ms  http://127.0.0.1:21000/assets/logo.png
        5  GET     307     -              0 B  6.7 ms  http://127.0.0.1:21000/mirror
        6  POST    200     text/plain     0 B   69 ms  http://127.0.0.1:21000/streamed
    "#]].assert_eq(&afterwire("list", fixture("proxy.har"), "").text());
}

#[test]
fn show_prints_a_record_with_its_redactions_marked() {
    let shown = afterwire("show", fixture("proxy.har"), "2").text();
    let (head, body) = shown.split_once("  {\n").unwrap();
    expect![[r##"
        #2 GET http://127.0.0.1:21000/api/v1/books?token=ORDINARY-query-591e735603de6222
        200 OK · 6.0 ms · 2026-12-25T10:29:44.165842+00:00 · 127.0.0.1
        connect 1.1 ms · send 0.8 ms · wait 3.3 ms · receive 0.8 ms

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
    "##]]
    .assert_eq(head);
    assert!(
        body.starts_with("    \"books\": [\n") && body.contains("\"cursor\": 9007199254740993\n"),
        "{body}"
    );
}

#[test]
fn inspect_prints_a_report_with_the_deviations() {
    let report = afterwire("inspect", fixture("proxy.har"), "har").text();
    assert!(
        report.contains("Records   7\n") && report.contains("1  postData.text:null"),
        "{report}"
    );
}

#[test]
fn show_writes_a_binary_body_exactly() {
    let (folder, mut entry) = (Folder::new(), entry("/wAbWw=="));
    entry["response"]["content"]["encoding"] = "base64".into();
    let output = afterwire(
        "show",
        folder.file("a.har", har(&entry, 1)),
        "0 --body response",
    )
    .run();
    assert_eq!(output.stdout, b"\xff\0\x1b[");
}

#[test]
fn control_characters_of_a_capture_never_reach_the_terminal() {
    let hostile = "a\u{1b}[2J\u{7}\u{9b}\u{7f}\r\u{8}z";
    let (folder, mut entry) = (Folder::new(), entry(hostile));
    for pointer in [
        "/request/method",
        "/request/url",
        "/response/statusText",
        "/response/content/mimeType",
        "/startedDateTime",
    ] {
        *entry.pointer_mut(pointer).unwrap() = hostile.into();
    }
    entry["request"]["headers"] = json!([{"name": hostile, "value": hostile}, {"name": "Cookie", "value": format!("{hostile}=1")}]);
    let capture = folder.file("a.har", har(&entry, 1));
    let duplicate = folder.file(
        "b.har",
        format!(r#"{{"log":{{{0}:1,{0}:2}}}}"#, json!(hostile)),
    );
    for (command, path, arguments) in [
        ("list", &capture, ""),
        ("list", &capture, "--json"),
        ("show", &capture, "0"),
        ("view", &capture, "capture"),
        ("inspect", &capture, "--lenient --record 0"),
        ("list", &duplicate, ""),
    ] {
        // With colour forced, nothing strips escape sequences on the way out.
        let output = afterwire(command, path, arguments)
            .env("CLICOLOR_FORCE", "1")
            .env_remove("NO_COLOR")
            .run();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            text.contains("[2J") && !text.contains("\u{1b}[2J"),
            "{command}: {text}"
        );
        assert!(
            !text.contains(['\u{7}', '\u{9b}', '\u{7f}', '\r', '\u{8}']),
            "{command}: {text:?}"
        );
    }
    assert_eq!(afterwire("list", &capture, "").rows()[0]["url"], hostile);
}

#[test]
fn an_error_goes_to_standard_error_with_its_remedy_or_to_standard_output_as_json() {
    let output = afterwire("show", fixture("proxy.har"), "99").run();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    expect![[r#"
        error: ordinal names record 99, which is out of range
        help: Ordinals run from 0 to 6.
    "#]]
    .assert_eq(&String::from_utf8(output.stderr).unwrap());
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
    .assert_eq(&format!(
        "{:#}",
        afterwire("show", fixture("proxy.har"), "99").error()
    ));
}

#[test]
fn wrong_usage_exits_with_2_and_repeats_no_declared_value() {
    for arguments in [
        "--record x",
        "pcap",
        "--detail SECRET --sensitive-value SECRET",
        "--SECRET --sensitive-value=SECRET --json",
    ] {
        let output = afterwire("inspect", fixture("proxy.har"), arguments).run();
        assert_eq!(output.status.code(), Some(2));
        assert!(
            !String::from_utf8([output.stdout, output.stderr].concat())
                .unwrap()
                .contains("SECRET")
        );
    }
}

#[test]
fn a_cut_file_lists_its_complete_entries_with_a_warning() {
    let (folder, whole) = (Folder::new(), har(&entry("x"), 3));
    let output = afterwire(
        "list",
        folder.file("a.har", &whole[..whole.len() - 50]),
        "--json",
    )
    .run();
    assert!(output.status.success());
    assert_eq!(String::from_utf8(output.stdout).unwrap().lines().count(), 2);
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .starts_with("warning: Only the first 2 records were read")
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    let capture = folder.file("a.har", har(&entry("x"), 5000));
    for (command, arguments) in [("list", ""), ("list", "--json"), ("inspect", "--json")] {
        let mut child = afterwire(command, &capture, arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdout
            .take()
            .unwrap()
            .read_exact(&mut [0; 10])
            .unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
    }
}

#[test]
fn a_view_request_is_json_text_a_file_or_standard_input() {
    let folder = Folder::new();
    let mut inspect = afterwire(
        "inspect-web-network-capture",
        fixture("proxy.har"),
        "har --evidence_output",
    );
    let evidence = inspect.arg(folder.path("evidence.json")).json();
    let expected = afterwire("view", folder.path("evidence.json"), "capture").json();
    assert_eq!(
        expected["normalized_result"]["parent_evidence_id"],
        evidence["evidence_id"]
    );

    let request =
        |source: Value| json!({"source": source, "view": {"kind": "capture"}}).to_string();
    let by_path = request(json!({"kind": "evidence-file", "path": "evidence.json"}));
    assert_eq!(
        afterwire("inspect-analysis-view", by_path, "")
            .current_dir(folder.root())
            .json(),
        expected
    );
    let inline = request(json!({"kind": "inline", "evidence": evidence}));
    assert_eq!(
        afterwire("view", folder.file("request.json", &inline), "").json(),
        expected
    );
    let piped = afterwire("view", "-", "--json").run_with_input(inline.as_bytes());
    assert_eq!(
        serde_json::from_slice::<Value>(&piped.stdout).unwrap(),
        expected
    );
}

#[test]
fn a_malformed_view_is_refused_before_any_file_is_touched() {
    for (view, path) in [
        ("nonsense", "view.kind"),
        (r#"{"kind":"capture","limt":1}"#, "view.limt"),
        (r#"{"kind":"capture","offset":-1}"#, "view.offset"),
    ] {
        assert_eq!(
            afterwire("view", "/no/such/file", view).error()["details"]["issues"][0]["path"],
            path
        );
    }
}

#[test]
fn help_is_no_error() {
    assert!(
        Command::new(BINARY)
            .arg("--help")
            .text()
            .contains("inspect")
    );
}

#[test]
fn show_reads_grpc_by_a_proto_file_and_its_imports() {
    let shown = afterwire("show", fixture("grpc-web.mitm"), "2 --protobuf-schema")
        .arg(fixture("proto/bookshop.proto"))
        .text();
    assert!(
        shown.contains("bookshop.v1.Book") && shown.contains("\"minor_units\": \"59\""),
        "{shown}"
    );
    assert!(
        shown.contains("Response trailers") && !shown.contains("CANARY"),
        "{shown}"
    );
}

#[test]
fn a_refused_schema_fails_with_the_captures_evidence() {
    let error = afterwire(
        "inspect",
        fixture("grpc-web.mitm"),
        "--record 3 --protobuf-schema /no/such.pb",
    )
    .error();
    assert_eq!(
        error["details"]["issues"][0]["path"],
        "protobuf.schema.descriptor_set_path"
    );
    assert_eq!(
        error["details"]["partial_evidence"]["normalized_result"]["records"][0]["ordinal"],
        3
    );
}

#[test]
fn every_body_of_a_varied_recording_decodes() {
    for ordinal in 0..39 {
        let shown = afterwire("show", fixture("varied.mitm"), &ordinal.to_string()).json();
        assert!(
            ["request", "response"]
                .iter()
                .all(|side| shown[side]["body"]["state"] != "stored"),
            "{shown}"
        );
    }
}
