//! The everyday commands, as a person and a shell meet them.

use std::path::Path;
use std::process::Command;

use expect_test::expect;
use serde_json::json;

use crate::support::{
    Run, TempFolder, afterwire, entry_with_body, first_issue_path, fixture, har_with_copies,
};

/// `list` on a fixture, with `filter` as one argument even if it has spaces.
fn list_with_filter(filter: &str) -> Command {
    let mut list = afterwire("list", fixture("proxy.har"), "");
    list.arg(filter);
    list
}

#[test]
fn a_filter_may_start_with_a_dash_and_its_fault_is_pointed_at() {
    let rows = list_with_filter("-status:<400")
        .args(["--limit", "1"])
        .expect_json_lines();
    assert_eq!(rows[0]["status"], 407);

    // With two dashes it is a misspelt flag.
    let output = list_with_filter("--sotr").run();
    assert_eq!(output.status.code(), Some(2));

    let output = list_with_filter("is:failed stauts:500").run();
    expect![[r#"
        error: filter has an unknown key at column 11
          is:failed stauts:500
                    ^
        help: Did you mean `status:`? To look for such text in the URL, put it in quotes.
    "#]]
    .assert_eq(&String::from_utf8(output.stderr).unwrap());
}

#[test]
fn no_command_passes_on_a_control_character() {
    // `ESC [2J` clears the screen.
    let mut entry = entry_with_body("{\"a\\u001b[2J\": \"traced-value\"}");
    entry["request"]["url"] = json!("https://shop.example/\u{1b}[2J?token=abc");
    entry["request"]["headers"] =
        json!([{"name": "X-\u{1b}[2J-Token", "value": "traced-value\u{1b}[2J"}]);
    entry["response"]["status"] = json!(500);
    entry["response"]["statusText"] = json!("\u{1b}[2J");

    let folder = TempFolder::new();
    let capture = folder.write_har("a.har", &entry, 2);
    let other_capture = folder.write_har("b.har", &entry_with_body(""), 1);
    let output_flag = format!("-o {}", folder.path("copy.har").display());
    for (command, arguments) in [
        ("stats", ""),
        ("trace", "traced-value"),
        ("diff", other_capture.to_str().unwrap()),
        ("secrets", ""),
        ("sanitize", &output_flag),
        ("show", "0 --curl"),
    ] {
        let printed = afterwire(command, &capture, arguments).expect_success();
        assert!(printed.contains("2J"), "{command}: {printed:?}");
        assert!(!printed.contains('\u{1b}'), "{command}: {printed:?}");
    }
}

#[test]
fn a_copy_appears_whole_or_not_at_all_and_never_replaces_the_input() {
    let folder = TempFolder::new();
    let content = har_with_copies(&entry_with_body(""), 1);
    let sound = folder.write("sound.har", &content);
    let broken = folder.write("broken.har", format!("{content}!"));
    let copy = folder.path("copy.har");

    for command in ["sanitize", "export"] {
        let failed_copy =
            |from: &Path, to: &Path| afterwire(command, from, "-o").arg(to).expect_error();

        let error = failed_copy(&sound, &sound);
        assert_eq!(first_issue_path(&error), "output");
        let error = failed_copy(&broken, &copy);
        assert_eq!(error["code"], "invalid_request");
        let error = failed_copy(&fixture("loss.qlog"), &copy);
        assert_eq!(error["code"], "unsupported_target");
    }
    assert_eq!(folder.file_names(), ["broken.har", "sound.har"]);
    assert_eq!(std::fs::read_to_string(sound).unwrap(), content);
}

/// Has a shell run the `show --curl` command for a request with this `X-Note` header and this body.
///
/// Returns each argument that curl got followed by a NUL, and then its standard input.
#[cfg(unix)]
fn what_curl_receives(folder: &TempFolder, note: &str, body: &str) -> String {
    let mut entry = entry_with_body("");
    entry["request"]["method"] = json!("PUT");
    entry["request"]["url"] = json!("https://shop.example/'$(touch planted)[1-9]");
    entry["request"]["postData"] = json!({"mimeType": "text/plain", "text": body});
    entry["request"]["headers"] = json!([
        {"name": "X-Note", "value": note},
        {"name": "@/etc/passwd", "value": "a"},
        {"name": "Cookie", "value": "sid=abc"},
        {"name": "Content-Length", "value": "1"},
    ]);
    let capture = folder.write_har("call.har", &entry, 1);
    let curl_command = afterwire("show", capture, "0 --curl").expect_success();

    // A shell function takes the place of curl, so no request is made.
    let script = format!("curl() {{ printf '%s\\0' \"$@\"; cat; }}\n{curl_command}");
    Command::new("sh")
        .args(["-c", &script])
        .current_dir(folder.root())
        .expect_success()
}

#[cfg(unix)]
#[test]
fn a_curl_command_for_a_lost_body_does_not_run_without_it() {
    let folder = TempFolder::new();
    let capture = fixture("cases/reading/playwright-1.66.har");
    let curl_command = afterwire("show", capture, "5 --curl").expect_success();
    let script = format!("curl() {{ echo sent; }}\n{curl_command}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).current_dir(folder.root());
    let output = shell.output().unwrap();
    assert!(!output.status.success());
    assert_eq!(output.stdout, b"");
}

#[test]
fn export_says_how_many_records_are_not_http() {
    let folder = TempFolder::new();
    let printed = afterwire("export", fixture("varied.mitm"), "-o")
        .arg(folder.path("copy.har"))
        .expect_success();
    assert!(
        printed.contains("Left out 2 flows as not HTTP"),
        "{printed}"
    );
}

#[cfg(unix)]
#[test]
fn a_shell_gives_curl_exactly_what_was_captured() {
    let folder = TempFolder::new();
    // If the quoting let any of this run, there would be a file called `planted`.
    let hostile = r#"'; touch planted; '$(touch planted)`touch planted` \n %s "é""#;
    let note = format!("{hostile}\nX-Injected: 1");
    let note_on_one_line = format!("X-Note: {hostile} X-Injected: 1");
    let common_arguments = [
        "https://shop.example/'$(touch%20planted)[1-9]",
        "--globoff",
        "--request",
        "PUT",
        "--header",
        &note_on_one_line,
        "--header",
        "Cookie: sid=REDACTED",
        "--header",
        "Content-Type: text/plain",
    ]
    .join("\0");

    // Only `--data-raw` keeps curl from reading the file that is named after an `@`.
    let text_body = format!("@/etc/passwd\n{hostile}");
    assert_eq!(
        what_curl_receives(&folder, &note, &text_body),
        format!("{common_arguments}\0--data-raw\0{text_body}\0")
    );

    // No argument can hold a NUL, so this body goes through standard input.
    let binary_body = format!("-v\0\r{hostile}");
    assert_eq!(
        what_curl_receives(&folder, &note, &binary_body),
        format!("{common_arguments}\0--data-binary\0@-\0{binary_body}")
    );
    assert_eq!(folder.file_names(), ["call.har"]);
}

#[test]
fn curl_is_given_no_local_file() {
    let folder = TempFolder::new();
    let mut entry = entry_with_body("");
    entry["request"]["url"] = json!("file://localhost/etc/passwd");
    let capture = folder.write_har("call.har", &entry, 1);

    let error = afterwire("show", capture, "0 --curl").expect_error();
    assert_eq!(error["code"], "unsupported_target");
}
