//! Finds the files of the corpus.
//!
//! No function here returns an empty list: if the corpus is missing, or has no such file, it panics.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{array_items, at_least_one, paths_in, read_json, repository};

/// A capture of the corpus.
pub struct Sample {
    /// Where its file is.
    pub path: PathBuf,
    /// What is known of it, such as its `format` and its number of `records`. The README of its folder has the rest.
    pub expected: Value,
}

impl Sample {
    /// The strings in the list `name` of the expectations. A list that does not apply to this capture is empty.
    pub fn expected_strings(&self, name: &str) -> Vec<&str> {
        let strings = array_items(&self.expected[name]);
        strings
            .iter()
            .map(|string| string.as_str().unwrap())
            .collect()
    }

    /// The credentials that the producer put somewhere other than a header, a cookie, a URL or a trailer.
    pub fn credentials_elsewhere(&self) -> Vec<&str> {
        match self.expected["credentials_elsewhere"].as_object() {
            Some(places_by_credential) => places_by_credential.keys().map(String::as_str).collect(),
            None => Vec::new(),
        }
    }
}

/// The folder of the corpus.
pub fn corpus_root() -> PathBuf {
    let folder = match std::env::var_os("AFTERWIRE_CORPUS") {
        Some(folder) => PathBuf::from(folder),
        None => repository("../shared/captures"),
    };
    assert!(
        folder.is_dir(),
        "the corpus of real captures is not in {folder:?}"
    );
    folder
}

/// A folder for each real application. It has two visits, `train.har` and `probe.har`, and the declared `routes.json`.
pub fn application_folders() -> Vec<PathBuf> {
    paths_in(&corpus_root().with_file_name("apps"), Path::is_dir)
}

/// The captures that were recorded for the corpus. Beside each `NAME` is its `NAME.expected.json`.
pub fn recorded_samples() -> Vec<Sample> {
    const SUFFIX: &str = ".expected.json";
    let is_expectation = |path: &Path| path.to_string_lossy().ends_with(SUFFIX);
    let mut samples = Vec::new();
    for expected_path in paths_in(&corpus_root().join("recorded"), is_expectation) {
        let capture_path = expected_path.to_str().unwrap().trim_end_matches(SUFFIX);
        samples.push(Sample {
            path: capture_path.into(),
            expected: read_json(&expected_path),
        });
    }
    samples
}

/// The captures in `public/`, from many producers. Most are test fixtures of other projects.
pub fn public_samples() -> Vec<Sample> {
    indexed_samples("public")
}

/// The captures in `reported/`, which come with the strings that output must and must not contain.
pub fn reported_samples() -> Vec<Sample> {
    indexed_samples("reported")
}

/// The captures of a folder whose `index.json` has a row of expectations for each.
fn indexed_samples(folder_name: &str) -> Vec<Sample> {
    let folder = corpus_root().join(folder_name);
    let index = read_json(&folder.join("index.json"));
    let samples = array_items(&index).iter().map(|row| Sample {
        path: folder.join(row["file"].as_str().unwrap()),
        expected: row.clone(),
    });
    at_least_one(&format!("capture in the index of {folder:?}"), samples)
}

/// Those of `samples` that are in `format`.
pub fn in_format(format: &str, mut samples: Vec<Sample>) -> Vec<Sample> {
    samples.retain(|sample| sample.expected["format"] == format);
    at_least_one(&format!("{format} capture in the corpus"), samples)
}

/// Those of `samples` that can hold HTTP calls, which a qlog cannot.
pub fn without_qlogs(mut samples: Vec<Sample>) -> Vec<Sample> {
    samples.retain(|sample| sample.expected["format"] != "qlog");
    at_least_one("HTTP capture in the corpus", samples)
}
