//! The everyday commands, as a person and a shell meet them.

use std::path::Path;
use std::process::Command;

use expect_test::expect;
use serde_json::json;

use crate::support::*;

#[test]
fn a_filter_may_start_with_a_dash_and_its_fault_is_pointed_at() {
    let list = |filter: &str| {
        let mut list = afterwire("list", fixture("proxy.har"), "");
        list.arg(filter);
        list
    };
    assert_eq!(
        list("-status:<400").args(["--limit", "1"]).rows()[0]["status"],
        407
    );
    assert_eq!(list("--sotr").run().status.code(), Some(2));
    expect![[r#"
        error: filter has an unknown key at column 11
          is:failed stauts:500
                    ^
        help: Did you mean `status:`? To look for such text in the URL, put it in quotes.
    "#]]
    .assert_eq(&String::from_utf8(list("is:failed stauts:500").run().stderr).unwrap());
}

#[test]
fn no_command_passes_on_a_control_character() {
    let (folder, mut odd) = (Folder::new(), entry("{\"a\\u001b[2J\": \"traced-value\"}"));
    odd["request"]["url"] = json!("https://shop.example/\u{1b}[2J?token=abc");
    odd["request"]["headers"] =
        json!([{"name": "X-\u{1b}[2J-Token", "value": "traced-value\u{1b}[2J"}]);
    (odd["response"]["status"], odd["response"]["statusText"]) = (json!(500), json!("\u{1b}[2J"));
    let (capture, other) = (
        folder.file("a.har", har(&odd, 2)),
        folder.file("b.har", har(&entry(""), 1)),
    );
    let (other, copy) = (
        other.to_str().unwrap(),
        format!("-o {}", folder.path("copy.har").display()),
    );
    for (command, arguments) in [
        ("stats", ""),
        ("trace", "traced-value"),
        ("diff", other),
        ("secrets", ""),
        ("sanitize", &copy),
        ("show", "0 --curl"),
    ] {
        let text = afterwire(command, &capture, arguments).text();
        assert!(
            text.contains("2J") && !text.contains('\u{1b}'),
            "{command}: {text}"
        );
    }
}

#[test]
fn a_copy_appears_whole_or_not_at_all_and_never_replaces_the_input() {
    let folder = Folder::new();
    let (sound, broken) = (
        folder.file("sound.har", har(&entry(""), 1)),
        folder.file("broken.har", har(&entry(""), 1) + "!"),
    );
    for command in ["sanitize", "export"] {
        let copy = |from: &Path, to: &Path| afterwire(command, from, "-o").arg(to).error();
        assert_eq!(
            copy(&sound, &sound)["details"]["issues"][0]["path"],
            "output"
        );
        assert_eq!(
            copy(&broken, &folder.path("copy.har"))["code"],
            "invalid_request"
        );
        assert_eq!(
            copy(&fixture("loss.qlog"), &folder.path("copy.har"))["code"],
            "unsupported_target"
        );
    }
    assert_eq!(folder.names(), ["broken.har", "sound.har"]);
    assert_eq!(std::fs::read_to_string(sound).unwrap(), har(&entry(""), 1));
}

#[cfg(unix)]
#[test]
fn a_shell_gives_curl_exactly_what_was_captured() {
    let (folder, hostile) = (
        Folder::new(),
        r#"'; touch planted; '$(touch planted)`touch planted` \n %s "é""#,
    );
    for (body, option, input) in [
        (format!("@/etc/passwd\n{hostile}"), "--data-raw", false),
        (format!("-v\0\r{hostile}"), "--data-binary", true),
    ] {
        let mut call = entry("");
        call["request"]["method"] = json!("PUT");
        call["request"]["url"] = json!("https://shop.example/'$(touch planted)[1-9]");
        call["request"]["postData"] = json!({"mimeType": "text/plain", "text": body});
        call["request"]["headers"] = json!([
            {"name": "X-Note", "value": format!("{hostile}\nX-Injected: 1")}, {"name": "@/etc/passwd", "value": "a"},
            {"name": "Cookie", "value": "sid=abc"}, {"name": "Content-Length", "value": "1"},
        ]);
        let command = afterwire("show", folder.file("call.har", har(&call, 1)), "0 --curl").text();
        // This curl only says what it was given.
        let script = format!("curl() {{ printf '%s\\0' \"$@\"; cat; }}\n{command}");
        let said = Command::new("sh")
            .args(["-c", &script])
            .current_dir(folder.root())
            .text();
        let note = format!("X-Note: {hostile} X-Injected: 1");
        let mut expected = vec![
            "https://shop.example/'$(touch%20planted)[1-9]",
            "--globoff",
            "--request",
            "PUT",
            "--header",
            &note,
            "--header",
            "Cookie: sid=REDACTED",
            "--header",
            "Content-Type: text/plain",
            option,
        ];
        expected.extend(if input { ["@-", &body] } else { [&body, ""] });
        assert_eq!(said, expected.join("\0"));
    }
    assert_eq!(folder.names(), ["call.har"]);
}

#[test]
fn curl_is_given_no_local_file() {
    let (folder, mut call) = (Folder::new(), entry(""));
    call["request"]["url"] = json!("file://localhost/etc/passwd");
    assert_eq!(
        afterwire("show", folder.file("call.har", har(&call, 1)), "0 --curl").error()["code"],
        "unsupported_target"
    );
}
