//! The tests that are written in JavaScript, because their clients are.

use std::path::Path;

use crate::support::*;

/// Runs each `*.test.mjs` in `folder` with Node's test runner.
#[track_caller]
fn node_test(folder: &str) {
    let is_test = |path: &Path| path.to_string_lossy().ends_with(".test.mjs");
    let output = node()
        .args(["--test", "--test-reporter=spec", "--test-concurrency=1"])
        .args(paths_in(&repository(folder), is_test))
        .env("AFTERWIRE", BINARY)
        .run();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stdout)
    );
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn mcp_serves_the_official_typescript_client() {
    path_from_env("AFTERWIRE_PLUGINS");
    node_test("tests/mcp");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn the_viewer_works_in_chromium() {
    required(repository("dist/afterwire.html"));
    node_test("tests/viewer");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn scenarios_are_recorded_in_chromium() {
    node_test("tests/record");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn the_npm_package_works_outside_the_checkout() {
    required(repository("dist/afterwire.tgz"));
    node_test("tests/npm");
}
