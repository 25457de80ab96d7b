//! Sanitized copies of real captures, held against programs that know nothing of Afterwire.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{applications, indexed, items, recorded};
use crate::support::*;

/// It has neither a name nor a shape, so it goes only when it is declared.
fn is_nameless(secret: &str) -> bool {
    secret.starts_with("ORDINARY-") && secret.contains("message")
}

fn sanitize(capture: &Path, copy: PathBuf, declared: &[&str]) -> PathBuf {
    let mut sanitize = afterwire("sanitize", capture, "-o");
    sanitize
        .arg(&copy)
        .args(
            declared
                .iter()
                .flat_map(|value| ["--sensitive-value", value]),
        )
        .json();
    copy
}

fn http_calls(path: &Path) -> Vec<Value> {
    let rows = afterwire("list", path, "-scheme:tcp,udp,dns").rows();
    rows.iter()
        .map(|row| json!([row["method"], row["status"]]))
        .collect()
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn no_secret_is_in_a_copy_and_other_readers_take_it() {
    let (folder, mut jobs) = (Folder::new(), Vec::new());
    let captures = recorded()
        .into_iter()
        .chain(indexed("reported"))
        .filter(|(_, expected)| expected["format"] != "qlog");
    for (index, (capture, expected)) in captures.enumerate() {
        let listed = ["credentials", "ordinary_secrets", "must_not_contain"]
            .into_iter()
            .flat_map(|name| items(&expected[name]));
        let elsewhere = expected["credentials_elsewhere"]
            .as_object()
            .into_iter()
            .flat_map(|own| own.keys());
        let secrets: Vec<_> = listed
            .filter_map(Value::as_str)
            .chain(elsewhere.map(String::as_str))
            .collect();
        let (nameless, found): (Vec<&str>, Vec<&str>) =
            secrets.iter().partition(|own| is_nameless(own));

        let copy = sanitize(&capture, folder.path(&format!("{index}.har")), &[]);
        assert_eq!(http_calls(&copy), http_calls(&capture), "{capture:?}");
        jobs.push(json!({"name": capture, "path": copy, "secrets": found}));
        if !nameless.is_empty() {
            let copy = sanitize(
                &capture,
                folder.path(&format!("{index}-declared.har")),
                &nameless,
            );
            jobs.push(json!({"name": capture, "path": copy, "secrets": secrets}));
        }
    }
    assert!(!jobs.is_empty(), "found no HTTP capture in the corpus");
    let output = python(&repository("tests/tools/check_sanitized.py"))
        .run_with_input(json!(jobs).to_string().as_bytes());
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    assert_valid(jobs.iter().map(|job| job["path"].as_str().unwrap().into()));
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn copies_of_other_producers_files_are_valid_and_have_every_call() {
    let (folder, mut copies) = (Folder::new(), Vec::new());
    for (index, (capture, _)) in indexed("public")
        .iter()
        .filter(|(_, row)| row["format"] != "qlog")
        .enumerate()
    {
        for command in ["sanitize", "export"] {
            let copy = folder.path(&format!("{command}-{index}.har"));
            let report = afterwire(command, capture, "-o").arg(&copy).json();
            let records = afterwire("list", capture, "").rows().len() as u64;
            assert_eq!(
                report["entries"],
                records - report["other_records"].as_u64().unwrap(),
                "{capture:?}"
            );
            copies.push(copy);
        }
    }
    assert!(!copies.is_empty(), "found no HTTP capture in the corpus");
    assert_valid(copies.into_iter());
}

/// By har-schema under ajv, and by our own check with no deviation to excuse.
fn assert_valid(copies: impl Iterator<Item = PathBuf>) {
    let mut lines = String::new();
    for copy in copies {
        assert_eq!(
            afterwire("inspect", &copy, "--detail summary").json()["normalized_result"]["deviations"],
            json!([])
        );
        lines += &(std::fs::read_to_string(copy)
            .unwrap()
            .replace(['\n', '\u{2028}', '\u{2029}'], "")
            + "\n");
    }
    let verdicts = node()
        .arg(repository("tests/tools/har-verdicts.cjs"))
        .run_with_input(lines.as_bytes());
    assert_eq!(
        String::from_utf8(verdicts.stdout).unwrap(),
        "[]\n".repeat(lines.lines().count())
    );
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn api_finds_the_same_routes_in_a_copy() {
    let routes = |path: &Path| {
        let manifest = afterwire("api", path, "").json();
        items(&manifest["tools"])
            .iter()
            .map(|tool| json!([tool["method"], tool["path_template"]]))
            .collect::<Vec<_>>()
    };
    let folder = Folder::new();
    for application in applications() {
        let train = application.join("train.har");
        assert_eq!(
            routes(&sanitize(&train, folder.path("copy.har"), &[])),
            routes(&train),
            "{train:?}"
        );
    }
}
