//! Commands that are given several captures, or a folder.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{
    Run, TempFolder, afterwire, array_items, assert_contains, assert_lacks, entry_with_body,
    fixture, read_json,
};

/// The captures of [`mixed_runs`], in the order in which they are read.
const CAPTURES: [&str; 4] = [
    "runs/monday/bookshop.har",
    "runs/monday/weather.saz",
    "runs/tuesday/chromium-h1.pcap.gz",
    "runs/tuesday/varied.mitm",
];

/// A folder `runs` with captures of four formats, and what else gathers in such a folder.
fn mixed_runs() -> TempFolder {
    let folder = TempFolder::new();
    for day in ["monday", "tuesday"] {
        fs::create_dir_all(folder.path("runs").join(day)).unwrap();
    }
    let sources = [
        "bookshop.har",
        "weather.saz",
        "wire/chromium-h1.pcap.gz",
        "varied.mitm",
    ];
    for (source, name) in sources.into_iter().zip(CAPTURES) {
        fs::copy(fixture(source), folder.path(name)).unwrap();
    }
    folder.write("runs/notes.txt", "What each run was for.");
    folder.write("runs/monday/._bookshop.har", [0, 5, 22, 7]);
    folder
}

/// `afterwire WORD…`, run in `folder`.
pub fn inside(folder: &TempFolder, words: &str) -> Command {
    let (command, rest) = words.split_once(' ').unwrap();
    let (path, arguments) = rest.split_once(' ').unwrap_or((rest, ""));
    let mut command = afterwire(command, path, arguments);
    command.current_dir(folder.root());
    command
}

fn files_of(items: &Value) -> Vec<&str> {
    let files = array_items(items).iter().map(|item| item["file"].as_str());
    files.map(Option::unwrap).collect()
}

#[test]
fn a_second_capture_is_read_and_not_taken_for_a_filter() {
    let folder = TempFolder::new();
    folder.write_har("a.har", &entry_with_body("a"), 2);
    folder.write_har("b.har", &entry_with_body("b"), 3);
    folder.write_har("unnamed", &entry_with_body("c"), 4);

    assert_eq!(
        inside(&folder, "stats a.har b.har").expect_json()["calls"],
        5
    );
    assert_eq!(
        inside(&folder, "stats a.har unnamed").expect_json()["calls"],
        6
    );
    assert_eq!(
        inside(&folder, "stats a.har ./a.har b.har").expect_json()["calls"],
        5
    );
    assert_eq!(
        inside(&folder, "stats a.har b.har body:b").expect_json()["calls"],
        3
    );
    assert_eq!(
        inside(&folder, "stats a.har b.har -body:b").expect_json()["calls"],
        2
    );
}

#[test]
fn a_mistyped_capture_is_not_taken_for_a_filter() {
    let folder = TempFolder::new();
    folder.write_har("a.har", &entry_with_body("a"), 2);
    let output = inside(&folder, "stats a.har missing.har").run();
    assert_eq!(output.status.code(), Some(1));
    assert_contains(&String::from_utf8_lossy(&output.stderr), "missing.har");
}

#[test]
fn stats_adds_up_a_folder_and_gives_each_files_line() {
    let folder = mixed_runs();
    let all = inside(&folder, "stats runs").expect_json();
    assert_eq!(files_of(&all["files"]), CAPTURES);

    let mut calls = 0;
    for (line, name) in array_items(&all["files"]).iter().zip(CAPTURES) {
        let alone = inside(&folder, &format!("stats {name}")).expect_json();
        for figure in ["calls", "failed", "bytes", "time_ms"] {
            assert_eq!(line[figure], alone[figure], "{figure} of {name}");
        }
        calls += alone["calls"].as_u64().unwrap();
    }
    assert_eq!(all["calls"], calls);
}

#[test]
fn the_output_does_not_depend_on_the_number_of_jobs() {
    let folder = mixed_runs();
    for command in ["list", "stats", "diagnose", "secrets"] {
        let output =
            |jobs| inside(&folder, &format!("{command} runs --jobs {jobs}")).expect_success();
        assert_contains(&output(1), "bookshop.har");
        assert_eq!(output(1), output(4), "{command}");
    }
}

#[test]
fn list_sorts_and_cuts_the_lines_of_all_files_together() {
    let folder = mixed_runs();
    let mut all = inside(&folder, "list runs").expect_json_lines();
    let time = |row: &Value| row["time_ms"].as_f64().unwrap_or(-1.0);
    all.sort_by(|first, second| time(second).total_cmp(&time(first)));

    let slowest = inside(&folder, "list runs --sort time --limit 12").expect_json_lines();
    assert_eq!(slowest, all[..12]);
}

#[test]
fn diagnose_gives_a_cause_once_with_every_file_that_has_it() {
    let folder = TempFolder::new();
    let mut failing = entry_with_body("out of stock");
    failing["response"]["status"] = json!(500);
    folder.write_har("a.har", &failing, 2);
    folder.write_har("b.har", &entry_with_body("fine"), 1);
    folder.write_har("c.har", &failing, 3);

    let diagnosis = inside(&folder, "diagnose a.har b.har c.har").expect_json();
    let findings = array_items(&diagnosis["findings"]).iter();
    let errors = Vec::from_iter(findings.filter(|finding| finding["severity"] == "error"));
    assert_eq!(errors.len(), 1, "{diagnosis}");
    assert_eq!(files_of(&errors[0]["files"]), ["a.har", "c.har"]);

    let check = inside(&folder, "diagnose b.har c.har --fail-on error").run();
    assert_eq!(check.status.code(), Some(1));
}

#[test]
fn an_unreadable_file_is_named_and_costs_only_itself() {
    let folder = mixed_runs();
    for command in ["list runs", "secrets runs", "export runs -o calls.csv"] {
        let before = inside(&folder, command).expect_success();
        let damaged = folder.write("runs/monday/damaged.har", "<html>Sign in</html>");
        let output = inside(&folder, command).run();
        fs::remove_file(damaged).unwrap();

        assert_eq!(output.status.code(), Some(1), "{command}");
        assert_eq!(String::from_utf8_lossy(&output.stdout), before);
        let warnings = String::from_utf8_lossy(&output.stderr);
        assert_contains(&warnings, "runs/monday/damaged.har was left out");
        assert_lacks(&warnings, "notes.txt was left out");
    }

    folder.write("runs/empty.saz", "");
    let output = inside(&folder, "stats runs --json").run();
    let stats: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(files_of(&stats["files"]), CAPTURES);
    assert_eq!(files_of(&stats["unreadable"]), ["runs/empty.saz"]);
}

#[test]
fn a_folder_without_captures_is_an_error() {
    let folder = TempFolder::new();
    folder.write("notes.txt", "Nothing yet.");
    let error = inside(&folder, "export . -o calls.csv").expect_error();
    assert_eq!(error["code"], "invalid_request");
    assert_eq!(folder.file_names(), ["notes.txt"]);
}

#[test]
fn a_wrong_filter_is_reported_once_and_blames_no_file() {
    let error = inside(&mixed_runs(), "stats runs status:many").expect_error();
    assert_eq!(error["details"]["issues"][0]["path"], "filter");
    assert_eq!(error["details"]["unreadable"], Value::Null);
}

#[test]
fn export_joins_captures_in_one_valid_har() {
    let folder = mixed_runs();
    // A HAR has no place for the TCP and the UDP flow.
    let calls = inside(&folder, "list runs").expect_json_lines().len() - 2;
    // The second run finds the output of the first in the folder, and must not read it.
    for _ in 0..2 {
        let report = inside(&folder, "export runs -o runs/all.har").expect_json();
        assert_eq!(report["entries"], calls);
    }
    inside(&folder, "inspect runs/all.har").expect_success();
    let har = read_json(&folder.path("runs/all.har"));
    assert_eq!(har["log"]["entries"][0]["_capture"], CAPTURES[0]);
}

#[test]
fn api_takes_a_folder() {
    let folder = mixed_runs();
    let of_files =
        inside(&folder, &format!("api {} {}", CAPTURES[0], CAPTURES[1])).expect_success();
    assert_eq!(
        inside(&folder, "api runs/monday").expect_success(),
        of_files
    );
}

#[test]
fn export_never_replaces_a_capture_of_the_folder() {
    let folder = mixed_runs();
    let error = inside(&folder, &format!("export runs -o {}", CAPTURES[0])).expect_error();
    assert_eq!(error["details"]["issues"][0]["path"], "output");
    assert!(
        fs::read(folder.path(CAPTURES[0])).unwrap() == fs::read(fixture("bookshop.har")).unwrap()
    );
}

#[test]
fn a_last_folder_is_known_by_its_content_and_a_mistyped_one_is_reported() {
    let folder = mixed_runs();
    fs::create_dir(folder.path("logs")).unwrap();
    folder.write_har("logs/export.json", &entry_with_body("a"), 1);
    let stats = inside(&folder, &format!("stats {} logs", CAPTURES[0])).expect_json();
    assert_eq!(files_of(&stats["files"]), [CAPTURES[0], "logs/export.json"]);
    assert_contains(
        &inside(&folder, "api logs").expect_success(),
        "shop.example",
    );

    let output = inside(&folder, "stats runs/monday runs/tusday").run();
    assert_eq!(output.status.code(), Some(1));
    assert_contains(
        &String::from_utf8_lossy(&output.stderr),
        "runs/tusday was left out",
    );
}

#[test]
fn a_filter_stays_one_where_it_looks_like_a_folder_or_an_option() {
    let folder = TempFolder::new();
    folder.write_har("a.har", &entry_with_body("a"), 2);
    folder.write_har("b.har", &entry_with_body("b"), 3);
    assert_eq!(inside(&folder, "stats a.har /").expect_json()["calls"], 2);
    assert_eq!(
        inside(&folder, "stats a.har b.har -health").expect_json()["calls"],
        5
    );
}

#[test]
fn a_capture_in_a_wrapper_that_is_not_read_is_no_other_file() {
    let folder = mixed_runs();
    folder.write("runs/late.har.zst", b"\x28\xb5\x2f\xfd\0\0\0\0");
    let output = inside(&folder, "stats runs").run();
    assert_eq!(output.status.code(), Some(1));
    assert_contains(
        &String::from_utf8_lossy(&output.stderr),
        "late.har.zst was left out",
    );
}

#[test]
fn a_size_that_is_only_declared_does_not_push_out_the_largest_line() {
    let folder = TempFolder::new();
    let mut declared = entry_with_body("");
    declared["response"]["content"] = json!({"size": 9_000_000, "mimeType": "video/mp4"});
    let entries = [declared, entry_with_body("the longest")];
    folder.write(
        "a.har",
        json!({"log": {"version": "1.2", "entries": entries}}).to_string(),
    );
    folder.write_har("b.har", &entry_with_body("short"), 1);
    let rows = inside(&folder, "list a.har b.har --sort size --limit 1").expect_json_lines();
    assert_eq!(rows[0]["bytes"], 11);
}
