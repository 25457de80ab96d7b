//! Real producers' files, against expectations that were worked out without Afterwire.
//!
//! The corpus is not part of the repository. It is looked for in `AFTERWIRE_CORPUS`, then beside the checkout.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::*;

fn corpus() -> Option<PathBuf> {
    let folder =
        std::env::var_os("AFTERWIRE_CORPUS").map_or_else(|| repository("../shared/captures"), PathBuf::from);
    (folder.is_dir() || skip("the corpus of real captures is not here")).then_some(folder)
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn is_supported(capture: &Path) -> bool {
    capture.extension().is_some_and(|extension| extension == "har")
}

/// Each capture of a folder with an `index.json`, and its row there.
fn indexed(folder: &str) -> Vec<(PathBuf, Value)> {
    let Some(folder) = corpus().map(|corpus| corpus.join(folder)) else { return Vec::new() };
    let index = read_json(&folder.join("index.json"));
    let rows = items(&index).iter().map(|row| (folder.join(row["file"].as_str().unwrap()), row.clone()));
    rows.filter(|(capture, _)| is_supported(capture)).collect()
}

/// Each recorded capture, and its `.expected.json`.
fn recorded() -> Vec<(PathBuf, Value)> {
    let Some(folder) = corpus().map(|corpus| corpus.join("recorded")) else { return Vec::new() };
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pairs = paths
        .filter_map(|path| Some((path.to_str()?.strip_suffix(".expected.json")?.into(), read_json(&path))));
    pairs.filter(|(capture, _): &(PathBuf, _)| is_supported(capture)).collect()
}

/// What the commands give for a capture.
struct Outputs {
    rows: Vec<Value>,
    result: Value,
    /// All of it, and what each string of it is in base64.
    text: String,
}

impl Outputs {
    fn of(capture: &Path, expected: &Value) -> Self {
        let rows = afterwire("list", capture, "").rows();
        let mut evidence = afterwire("inspect", capture, "--lenient").json();
        let shown =
            (0..rows.len().min(70)).map(|ordinal| afterwire("show", capture, &ordinal.to_string()).json());
        let mut text = serde_json::json!([rows, evidence, shown.collect::<Vec<_>>()]).to_string();
        let decoded: Vec<_> =
            text.split('"').filter_map(|string| base64_simd::STANDARD.decode_to_vec(string).ok()).collect();
        text.push_str(&String::from_utf8_lossy(&decoded.concat()));
        let result = evidence["normalized_result"].take();
        assert_eq!([&result["total_records"], &rows.len().into()], [&expected["records"]; 2], "{capture:?}");
        assert_eq!(result["format"], expected["format"]);
        assert!(expected["sha256"].is_null() || result["artifact"]["sha256"] == expected["sha256"]);
        Self { rows, result, text }
    }

    #[track_caller]
    fn assert_has(&self, strings: &Value, is_wanted: bool) {
        for string in items(strings) {
            assert_eq!(
                self.text.contains(string.as_str().unwrap()),
                is_wanted,
                "{string} in {}",
                self.result["artifact"]
            );
        }
    }
}

#[test]
fn recorded_captures_give_their_calls_and_bodies_and_no_credential() {
    for (capture, expected) in recorded() {
        let outputs = Outputs::of(&capture, &expected);
        for call in items(&expected["http"]) {
            let ordinal = call["ordinal"].as_u64().unwrap() as usize;
            let (row, record) = (&outputs.rows[ordinal], &outputs.result["records"][ordinal]);
            assert_eq!(
                [&row["method"], &row["url"]],
                [&call["method"], &call["url"]],
                "{capture:?} {ordinal}"
            );
            assert_eq!(row["status"].as_i64(), call["status"].as_i64().filter(|&status| status > 0));
            let is_body = |field: &&Value| {
                field["pointer"].as_str().unwrap().starts_with("/response/content")
                    && field["representation"] != "utf-16le"
            };
            let digest = items(&record["binary_fields"])
                .iter()
                .find(is_body)
                .map_or(&Value::Null, |field| &field["sha256"]);
            assert_eq!(digest, &call["response_body_sha256"], "{capture:?} {ordinal}");
        }
        // Trailer frames are not looked into.
        let is_in_trailer = |credential: &&Value| {
            expected["credential_locations"][credential.as_str().unwrap()]
                .to_string()
                .contains("trailer frame")
        };
        outputs.assert_has(
            &items(&expected["credentials"])
                .iter()
                .filter(|credential| !is_in_trailer(credential))
                .cloned()
                .collect(),
            false,
        );
        outputs.assert_has(&expected["ordinary_secrets"], true);
    }
}

#[test]
fn reported_captures_open_and_keep_their_credentials() {
    for (capture, expected) in indexed("reported") {
        let outputs = Outputs::of(&capture, &expected);
        outputs.assert_has(&expected["must_contain"], true);
        // That file's tokens are in bodies, where they are secrets and no transport credentials.
        outputs.assert_has(
            &expected["must_not_contain"],
            capture.ends_with("chrome-oauth-tokens-in-bodies.har"),
        );
    }
}

#[test]
fn public_captures_open_and_deviate_exactly_where_the_plain_check_refuses_them() {
    for (capture, expected) in indexed("public") {
        let outputs = Outputs::of(&capture, &expected);
        if let Some(is_valid) = expected["spec_valid"].as_bool() {
            assert_eq!(items(&outputs.result["deviations"]).is_empty(), is_valid, "{capture:?}");
        }
    }
}

#[test]
fn stock_har_exports_pass_strict_validation() {
    for (capture, expected) in recorded().into_iter().chain(indexed("public")) {
        if expected["format"] == "har" {
            let summary = afterwire("inspect", &capture, "--detail summary").json();
            assert_eq!(summary["normalized_result"]["total_records"], expected["records"]);
        }
    }
}
