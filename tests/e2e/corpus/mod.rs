//! The tests that read the corpus: real producers' files, with expectations that were worked out without Afterwire.
//!
//! The corpus is not part of the repository. It is the folder in `AFTERWIRE_CORPUS`, or else `../shared/captures`, with
//! `apps` and `tools` beside it. `./x test` tells these tests by the word "corpus" in their path, so no other test may
//! have it.

mod api;
mod captures;
mod sanitized;
mod standin;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{at_least_one, paths_in, repository};

/// The folder of the corpus. Panics if it is missing.
fn root() -> PathBuf {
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

/// A folder for each real application, with `train.har`, `probe.har` and `routes.json`.
fn applications() -> Vec<PathBuf> {
    paths_in(&root().with_file_name("apps"), Path::is_dir)
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Each capture of a folder with an `index.json`, and its row there.
fn indexed(folder: &str) -> Vec<(PathBuf, Value)> {
    let folder = root().join(folder);
    let index = read_json(&folder.join("index.json"));
    let rows = items(&index)
        .iter()
        .map(|row| (folder.join(row["file"].as_str().unwrap()), row.clone()));
    at_least_one(&format!("capture in the index of {folder:?}"), rows)
}

/// Each recorded capture, and its `.expected.json`.
fn recorded() -> Vec<(PathBuf, Value)> {
    let is_expectation = |path: &Path| path.to_string_lossy().ends_with(".expected.json");
    let mut captures = Vec::new();
    for path in paths_in(&root().join("recorded"), is_expectation) {
        let capture = path.with_extension("").with_extension("");
        captures.push((capture, read_json(&path)));
    }
    captures
}

/// Those of `captures` that are in `format`. Panics if there are none.
fn in_format(
    format: &str,
    captures: impl IntoIterator<Item = (PathBuf, Value)>,
) -> Vec<(PathBuf, Value)> {
    let matching = captures
        .into_iter()
        .filter(|(_, expected)| expected["format"] == format);
    at_least_one(&format!("{format} capture in the corpus"), matching)
}
