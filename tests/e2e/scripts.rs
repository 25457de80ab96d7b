//! Runs the tests that are written in JavaScript, because their clients are.

use std::path::Path;

use crate::support::{BINARY, Run, paths_in, repository};
use crate::tools::{node, require_path, require_path_from_env};

/// Runs each `*.test.mjs` in `folder` with Node's test runner, and asserts that all pass.
#[track_caller]
fn run_node_tests(folder: &str) {
    run_node_tests_with_env(folder, &[]);
}

/// As `run_node_tests`, with these further environment variables.
#[track_caller]
fn run_node_tests_with_env(folder: &str, variables: &[(&str, &str)]) {
    let is_test = |path: &Path| path.to_string_lossy().ends_with(".test.mjs");
    let test_files = paths_in(&repository(folder), is_test);
    let output = node()
        .args(["--test", "--test-reporter=spec", "--test-concurrency=1"])
        .args(test_files)
        .env("AFTERWIRE", BINARY)
        .envs(variables.iter().copied())
        .run();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{report}");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn mcp_serves_the_official_typescript_client() {
    require_path_from_env("AFTERWIRE_PLUGINS");
    run_node_tests("tests/mcp");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn the_viewer_works_in_chromium() {
    require_path(repository("dist/afterwire.html"));
    run_node_tests_with_env("tests/viewer", &[("AFTERWIRE_BROWSER", "chromium")]);
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn the_viewer_works_in_firefox() {
    require_path(repository("dist/afterwire.html"));
    run_node_tests_with_env("tests/viewer", &[("AFTERWIRE_BROWSER", "firefox")]);
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn chromium_and_curl_use_the_proxy() {
    run_node_tests("tests/proxy");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn a_front_ends_test_passes_without_its_backend() {
    require_path(repository("dist/afterwire.tgz"));
    run_node_tests("tests/frontend");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn scenarios_are_recorded_in_chromium() {
    run_node_tests("tests/record");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn diagnose_gives_the_reasons_that_chromium_gives() {
    require_path_from_env("AFTERWIRE_TEST_TOOLS");
    run_node_tests("tests/diagnosis");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn the_npm_package_works_outside_the_checkout() {
    require_path(repository("dist/afterwire.tgz"));
    run_node_tests("tests/npm");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn sanitize_is_held_against_real_sign_ins_and_visits() {
    run_node_tests("tests/signins");
}
