//! `list`, `show` and `inspect` on real producers' files: each opens, gives its calls, and shows no credential.

use std::path::Path;

use serde_json::{Value, json};

use super::samples::{
    Sample, corpus_root, in_format, public_samples, recorded_samples, reported_samples,
};
use crate::support::{Run, afterwire, array_items};

/// `show` is run on at most this many records of a capture.
const MAX_RECORDS_SHOWN: usize = 70;

/// What the commands print for a capture.
struct Outputs {
    /// The lines of `list`.
    rows: Vec<Value>,
    /// The result of a lenient `inspect`.
    result: Value,
    /// All that was printed, and what its base64 strings decode to.
    searchable_text: String,
}

impl Outputs {
    /// Runs the commands, and asserts that they find the format, the digest and the number of records that are expected.
    fn collect(sample: &Sample) -> Self {
        let Sample { path, expected } = sample;
        let rows = afterwire("list", path, "").expect_json_lines();
        let evidence = afterwire("inspect", path, "--lenient").expect_json();
        let decompressed = afterwire("inspect", path, "--lenient --decompress").expect_json();
        let mut shown = Vec::new();
        for ordinal in 0..rows.len().min(MAX_RECORDS_SHOWN) {
            shown.push(afterwire("show", path, &ordinal.to_string()).expect_json());
        }

        let result = evidence["normalized_result"].clone();
        assert_eq!(result["total_records"], expected["records"], "{path:?}");
        assert_eq!(rows.len(), expected["records"], "{path:?}");
        assert_eq!(result["format"], expected["format"]);
        if !expected["sha256"].is_null() {
            assert_eq!(result["artifact"]["sha256"], expected["sha256"]);
        }

        // A grpc-web-text body is base64, and its sidecar in Evidence is base64 again.
        let printed = json!([rows, evidence, decompressed, shown]).to_string();
        let decoded_once = decode_base64_strings(&printed);
        let decoded_twice = decode_base64_strings(&decoded_once);
        Self {
            rows,
            result,
            searchable_text: [printed, decoded_once, decoded_twice].concat(),
        }
    }

    #[track_caller]
    fn assert_shows(&self, strings: &[&str]) {
        let artifact = &self.result["artifact"];
        for string in strings {
            assert!(
                self.searchable_text.contains(string),
                "{string} is not shown for {artifact}"
            );
        }
    }

    #[track_caller]
    fn assert_hides(&self, strings: &[&str]) {
        let artifact = &self.result["artifact"];
        for string in strings {
            assert!(
                !self.searchable_text.contains(string),
                "{string} is shown for {artifact}"
            );
        }
    }
}

/// Decodes each piece of `text` between quotes that is base64, and puts a quote after each result.
///
/// It also splits at `=`, since grpc-web-text is base64 in pieces that are each padded.
fn decode_base64_strings(text: &str) -> String {
    let mut decoded = String::new();
    for piece in text.split(['"', '=']) {
        if let Ok(bytes) = base64_simd::STANDARD_NO_PAD.decode_to_vec(piece) {
            decoded.push_str(&String::from_utf8_lossy(&bytes));
            decoded.push('"');
        }
    }
    decoded
}

/// The digest that a record of Evidence gives for the bytes of its response body, or null.
fn response_body_digest(record: &Value) -> &Value {
    for field in array_items(&record["binary_fields"]) {
        let is_in_body = field["pointer"]
            .as_str()
            .unwrap()
            .starts_with("/response/content");
        // A `utf-16le` field holds a string that is not valid Unicode, and not the bytes that were sent.
        if is_in_body && field["representation"] != "utf-16le" {
            return &field["sha256"];
        }
    }
    &Value::Null
}

/// Asserts that the outputs for the capture at `path` have the expected `call`.
fn assert_has_call(outputs: &Outputs, call: &Value, path: &Path) {
    let ordinal = call["ordinal"].as_u64().unwrap() as usize;
    let row = &outputs.rows[ordinal];
    assert_eq!(row["method"], call["method"], "{path:?} {ordinal}");
    assert_eq!(row["url"], call["url"], "{path:?} {ordinal}");

    // Producers write a status of 0 or -1 for a call that got no response.
    let expected_status = call["status"].as_i64().filter(|&status| status > 0);
    assert_eq!(row["status"].as_i64(), expected_status);

    // The digest of a body that holds a credential is withheld with the body.
    let expected_digest = if call["body_holds_credential"] == true {
        &Value::Null
    } else {
        &call["response_body_sha256"]
    };
    let digest = response_body_digest(&outputs.result["records"][ordinal]);
    assert_eq!(digest, expected_digest, "{path:?} {ordinal}");
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn recorded_captures_give_their_calls_and_bodies_and_no_credential() {
    for sample in recorded_samples() {
        let outputs = Outputs::collect(&sample);
        for call in array_items(&sample.expected["http"]) {
            assert_has_call(&outputs, call, &sample.path);
        }
        outputs.assert_hides(&sample.expected_strings("credentials"));
        outputs.assert_hides(&sample.credentials_elsewhere());
        outputs.assert_shows(&sample.expected_strings("ordinary_secrets"));

        // A TCP or UDP flow is listed with its protocol in the place of a method.
        for flow in array_items(&sample.expected["other_flows"]) {
            let ordinal = flow["ordinal"].as_u64().unwrap() as usize;
            let protocol = flow["type"].as_str().unwrap().to_uppercase();
            assert_eq!(outputs.rows[ordinal]["method"], protocol);
        }
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn reported_captures_open_and_keep_their_credentials() {
    for sample in reported_samples() {
        let outputs = Outputs::collect(&sample);
        outputs.assert_shows(&sample.expected_strings("must_contain"));

        let secrets = sample.expected_strings("must_not_contain");
        if sample.path.ends_with("chrome-oauth-tokens-in-bodies.har") {
            // Tokens in bodies are no transport credentials, so only `sanitize` takes them out.
            outputs.assert_shows(&secrets);
        } else {
            outputs.assert_hides(&secrets);
        }
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn public_captures_open_and_deviate_exactly_where_the_plain_check_refuses_them() {
    for sample in public_samples() {
        let outputs = Outputs::collect(&sample);
        if let Some(is_valid) = sample.expected["spec_valid"].as_bool() {
            let deviations = array_items(&outputs.result["deviations"]);
            assert_eq!(deviations.is_empty(), is_valid, "{:?}", sample.path);
        }
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn stock_har_exports_pass_strict_validation() {
    let mut samples = recorded_samples();
    samples.extend(public_samples());
    for Sample { path, expected } in in_format("har", samples) {
        let summary = afterwire("inspect", path, "--detail summary").expect_json();
        assert_eq!(
            summary["normalized_result"]["total_records"],
            expected["records"]
        );
    }
}

/// The method and URL of each HTTP call that `list` prints for a capture.
fn listed_http_calls(capture: &Path) -> Vec<String> {
    let mut calls = Vec::new();
    for row in afterwire("list", capture, "").expect_json_lines() {
        let url = row["url"].as_str().unwrap();
        if url.starts_with("http") {
            calls.push(format!("{} {url}", row["method"]));
        }
    }
    calls
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn a_flow_file_and_its_har_export_list_the_same_calls() {
    for sample in in_format("mitmproxy", recorded_samples()) {
        let har_path = sample.path.with_extension("har");
        assert_eq!(
            listed_http_calls(&sample.path),
            listed_http_calls(&har_path)
        );
    }

    let public = corpus_root().join("public");
    for (flow_file, har_export) in [
        ("mitmproxy/v18-error.mitm", "har/mitmproxy-error.har"),
        (
            "mitmproxy/v20-websocket.mitm",
            "har/mitmproxy-websocket.har",
        ),
    ] {
        assert_eq!(
            listed_http_calls(&public.join(flow_file)),
            listed_http_calls(&public.join(har_export))
        );
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
#[cfg(target_os = "linux")]
fn mitmdump_and_the_built_in_reader_agree_on_real_flows() {
    let mut samples = recorded_samples();
    samples.extend(public_samples());
    samples.extend(reported_samples());
    for sample in in_format("mitmproxy", samples) {
        crate::mitmdump::assert_readers_agree(&sample.path);
    }
}
