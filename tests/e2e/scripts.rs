//! The tests that are written in JavaScript, because their clients are.

use std::process::Command;

use crate::support::{BINARY, has_tools, repository};

#[track_caller]
fn node_test(folder: &str) {
    if has_tools() {
        let mut node = Command::new("node");
        node.args(["--test", "--test-reporter=spec", "--test-concurrency=1"])
            .env("AFTERWIRE", BINARY);
        let files = repository(folder)
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let output = node
            .args(files.filter(|path| path.to_string_lossy().ends_with(".test.mjs")))
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stdout)
        );
    }
}

#[test]
fn mcp_serves_the_official_typescript_client() {
    node_test("tests/mcp");
}

#[test]
fn the_viewer_works_in_chromium() {
    node_test("tests/viewer");
}

#[test]
fn scenarios_are_recorded_in_chromium() {
    node_test("tests/record");
}

#[test]
fn the_npm_package_works_outside_the_checkout() {
    node_test("tests/npm");
}
