//! Sanitized and exported copies of real captures, checked by programs that know nothing of Afterwire.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::samples::{
    Sample, application_folders, public_samples, recorded_samples, reported_samples, without_qlogs,
};
use crate::sharing::assert_copies_pass_check;
use crate::support::{Run, TempFolder, afterwire, array_items, repository};
use crate::tools::{node, python};

/// Every secret that is known to be in a capture.
pub fn known_secrets(sample: &Sample) -> Vec<&str> {
    let mut secrets = sample.expected_strings("credentials");
    secrets.extend(sample.expected_strings("ordinary_secrets"));
    secrets.extend(sample.expected_strings("must_not_contain"));
    secrets.extend(sample.credentials_elsewhere());
    secrets
}

/// Whether `sanitize` takes a secret out only if it is declared.
///
/// Those that the corpus has in messages have neither a telling name nor a known shape.
fn must_be_declared(secret: &str) -> bool {
    secret.starts_with("ORDINARY-") && secret.contains("message")
}

/// Writes a sanitized `copy` of `capture`, with each of `declared` as a sensitive value.
fn sanitize(capture: &Path, copy: &Path, declared: &[&str]) {
    let mut command = afterwire("sanitize", capture, "-o");
    command.arg(copy);
    for value in declared {
        command.args(["--sensitive-value", value]);
    }
    command.expect_json();
}

/// The method and status of each HTTP call in a capture.
fn http_calls(capture: &Path) -> Vec<Value> {
    let rows = afterwire("list", capture, "-scheme:tcp,udp,dns").expect_json_lines();
    rows.iter()
        .map(|row| json!([row["method"], row["status"]]))
        .collect()
}

/// Asserts that each HAR passes our own check with no deviation, and `har-schema` under ajv.
fn assert_valid_hars(paths: &[PathBuf]) {
    let mut one_har_a_line = String::new();
    for path in paths {
        let summary = afterwire("inspect", path, "--detail summary").expect_json();
        assert_eq!(summary["normalized_result"]["deviations"], json!([]));

        // Node also ends a line at the last two of these.
        let line_ends = ['\n', '\u{2028}', '\u{2029}'];
        let har = fs::read_to_string(path).unwrap();
        one_har_a_line.push_str(&har.replace(line_ends, ""));
        one_har_a_line.push('\n');
    }

    // It prints a list of faults for each line.
    let output = node()
        .arg(repository("tests/tools/har-verdicts.cjs"))
        .run_with_input(one_har_a_line.as_bytes());
    let faults = String::from_utf8(output.stdout).unwrap();
    assert_eq!(faults, "[]\n".repeat(paths.len()));
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn no_secret_is_in_a_copy_and_other_readers_take_it() {
    let folder = TempFolder::new();
    let mut samples = recorded_samples();
    samples.extend(reported_samples());

    let mut copies = Vec::new();
    // For `check_sanitized.py`: each copy, and the secrets that must not be in it.
    let mut checks = Vec::new();
    for (index, sample) in without_qlogs(samples).iter().enumerate() {
        let capture = &sample.path;
        let secrets = known_secrets(sample);
        let (to_declare, detectable): (Vec<&str>, Vec<&str>) =
            secrets.iter().partition(|secret| must_be_declared(secret));

        let copy = folder.path(&format!("{index}.har"));
        sanitize(capture, &copy, &[]);
        assert_eq!(http_calls(&copy), http_calls(capture), "{capture:?}");
        checks.push(json!({"name": capture, "path": copy, "secrets": detectable}));
        copies.push(copy);

        if !to_declare.is_empty() {
            let copy = folder.path(&format!("{index}-declared.har"));
            sanitize(capture, &copy, &to_declare);
            checks.push(json!({"name": capture, "path": copy, "secrets": secrets}));
            copies.push(copy);
        }
    }

    let input = json!(checks).to_string();
    let output =
        python(&repository("tests/tools/check_sanitized.py")).run_with_input(input.as_bytes());
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    assert_valid_hars(&copies);
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn every_copy_passes_the_check_for_secrets() {
    let folder = TempFolder::new();
    let mut samples = recorded_samples();
    samples.extend(reported_samples());
    for sample in without_qlogs(samples) {
        assert_copies_pass_check(&sample.path, &folder);
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn copies_of_other_producers_files_are_valid_and_have_every_call() {
    let folder = TempFolder::new();
    let mut copies = Vec::new();
    for (index, sample) in without_qlogs(public_samples()).iter().enumerate() {
        let capture = &sample.path;
        let record_count = afterwire("list", capture, "").expect_json_lines().len() as u64;
        for command in ["sanitize", "export"] {
            let copy = folder.path(&format!("{command}-{index}.har"));
            let report = afterwire(command, capture, "-o").arg(&copy).expect_json();
            // A HAR has no place for a record that is no HTTP call.
            let call_count = record_count - report["other_records"].as_u64().unwrap();
            assert_eq!(report["entries"], call_count, "{capture:?}");
            copies.push(copy);
        }
    }
    assert_valid_hars(&copies);
}

/// The method and path template of each route that `api` finds in a capture.
fn api_routes(capture: &Path) -> Vec<Value> {
    let manifest = afterwire("api", capture, "").expect_json();
    let tools = array_items(&manifest["tools"]);
    tools
        .iter()
        .map(|tool| json!([tool["method"], tool["path_template"]]))
        .collect()
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn api_finds_the_same_routes_in_a_copy() {
    let folder = TempFolder::new();
    let copy = folder.path("copy.har");
    for application in application_folders() {
        let capture = application.join("train.har");
        sanitize(&capture, &copy, &[]);
        assert_eq!(api_routes(&copy), api_routes(&capture), "{capture:?}");
    }
}
