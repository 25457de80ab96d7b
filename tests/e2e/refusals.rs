//! A limit on the size of files, and text that a terminal would obey.

use std::io::{self, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::server::Server;
use crate::support::{
    BINARY, Run, TempFolder, afterwire, assert_contains, assert_lacks, entry_with_body,
    error_remedy, fixture, har_with_copies, stdout_and_stderr,
};

/// `afterwire ARGUMENT…` in `folder`, where no file may grow past a few kilobytes.
fn under_size_limit(folder: &Path, arguments: &str) -> Command {
    let mut shell = Command::new("sh");
    let script = format!(r#"ulimit -f 8 && exec "$0" --engine native {arguments} "$@""#);
    shell.current_dir(folder).args(["-c", &script, BINARY]);
    shell
}

#[test]
fn a_limit_on_file_sizes_is_an_error_that_leaves_nothing_behind() {
    let folder = TempFolder::new();
    let capture = har_with_copies(&entry_with_body(&"a".repeat(1000)), 100);
    folder.write("in.harp", format!("load({capture})"));
    folder.write("in.har", capture);

    // An output, a snapshot and a spool.
    for arguments in ["export in.har -o out.har", "inspect in.har", "list in.harp"] {
        let error = under_size_limit(folder.root(), arguments).expect_error();
        assert_contains(error_remedy(&error), "ulimit -f");
    }
    assert_eq!(folder.file_names(), ["in.har", "in.harp"]);

    let output = under_size_limit(folder.root(), "list in.har --json >rows").run();
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&stdout_and_stderr(output), "ulimit -f");
}

#[test]
fn no_command_prints_a_control_that_reorders_or_hides_text() {
    let text = "a\u{202e}b\u{200b}c\u{e0041}";
    let mut entry = entry_with_body(&json!({text: text, "password": text}).to_string());
    entry["request"]["url"] = json!(format!("https://shop.example/api/{text}?{text}={text}"));
    entry["request"]["headers"] = json!([{"name": "X-Note", "value": text}]);
    entry["response"]["statusText"] = json!(text);
    entry["response"]["content"]["mimeType"] = json!("application/json");
    let folder = TempFolder::new();
    let path = folder.write_har(&format!("{text}.har"), &entry, 2);

    let wrong_flag = format!("--{text}");
    let commands = [
        ("list", ""),
        ("show", "0"),
        ("show", "0 --curl"),
        ("stats", ""),
        ("api", ""),
        ("api", "--openapi"),
        ("secrets", ""),
        ("trace", text),
        ("inspect", "--record 0"),
        ("list", &wrong_flag),
    ];
    for (command, arguments) in commands {
        for format in ["", "--json"] {
            let output = afterwire(command, &path, &format!("{arguments} {format}")).run();
            let printed = stdout_and_stderr(output);
            for control in ["\u{202e}", "\u{200b}", "\u{e0041}"] {
                assert_lacks(&printed, control);
            }
        }
    }
    let shown = afterwire("show", &path, "0").expect_success();
    assert_contains(&shown, r"a\u{202e}b\u{200b}c\u{e0041}");
}

#[test]
fn a_curl_command_sends_the_controls_that_it_spells_out() {
    let mut entry = entry_with_body("");
    entry["request"]["headers"] = json!([{"name": "X-Note", "value": "it's\u{202e} $a"}]);
    let folder = TempFolder::new();
    let path = folder.write_har("a.har", &entry, 1);
    let command = afterwire("show", path, "0 --curl").expect_success();

    // A function takes the place of curl, and prints its last argument.
    let script = format!("curl() {{ printf %s \"$3\"; }}\n{command}");
    let header = Command::new("sh").args(["-c", &script]).expect_success();
    assert_eq!(header, "X-Note: it's\u{202e} $a");
}

#[test]
fn the_stand_ins_log_escapes_controls() {
    let server = Server::start(&mut afterwire("serve", fixture("proxy.har"), ""));
    server.send("POST /a", &[], "a\u{202e}b");

    // The log is read as it is sent, since parsing it would undo the escape.
    let address = &server.address;
    let mut connection = TcpStream::connect(address).unwrap();
    write!(
        connection,
        "GET /_afterwire/requests HTTP/1.0\r\nHost: {address}\r\n\r\n"
    )
    .unwrap();
    assert_contains(&io::read_to_string(connection).unwrap(), r"a\u202eb");
}

#[test]
fn stats_says_what_it_left_out_of_a_long_chain_and_of_several_losses() {
    let mut entry = entry_with_body("");
    entry["response"]["status"] = json!(302);
    entry["response"]["headers"] = json!([{"name": "Location", "value": "/"}]);
    let redirects = har_with_copies(&entry, 121);
    let (before_last, last) = redirects.rsplit_once("302").unwrap();
    let folder = TempFolder::new();
    let path = folder.write("loop.har", format!("{before_last}200{last}"));
    let printed = afterwire("stats", path, "").expect_success();
    assert_contains(&printed, "→ 21 more → https://shop.example/ (200)");
    assert_lacks(&printed, "not in the capture");

    let printed = afterwire("stats", fixture("cases/reading/mvfst.qlog"), "").expect_success();
    assert_contains(&printed, "7 declared lost (first in records 3)");
}

#[test]
fn the_deadline_is_also_accepted_under_its_longer_name() {
    let capture = fixture("cases/reading/mvfst.qlog");
    for flag in ["--capture-timeout-ms", "--capture_timeout_ms"] {
        afterwire("list", &capture, &format!("{flag} 60000")).expect_success();
    }
}
