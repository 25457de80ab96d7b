//! `api`: against an independent OpenAPI validator, and against the routes that real applications declare.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::corpus::{corpus, items, read_json};
use crate::support::*;

/// A folder for each application, with a `train.har` and its `routes.json`.
pub fn applications() -> Vec<PathBuf> {
    let folders = corpus().and_then(|corpus| corpus.with_file_name("apps").read_dir().ok());
    folders
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect()
}

/// Validates the capture's document, and gives how many of its bodies were held against it.
fn validated_bodies(capture: &Path, arguments: &str) -> usize {
    let document = afterwire("api", capture, arguments).arg("--openapi").text();
    let mut validator =
        Command::new(Path::new(&std::env::var_os("AFTERWIRE_TEST_TOOLS").unwrap()).join("python"));
    let output = validator
        .arg(repository("tests/tools/check_openapi.py"))
        .arg(capture)
        .run_with_input(document.as_bytes());
    assert!(
        output.status.success(),
        "{capture:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout)
        .unwrap()
        .trim()
        .parse()
        .unwrap()
}

#[test]
fn documents_are_valid_and_so_is_each_recorded_body_against_them() {
    if !has_tools() {
        return;
    }
    assert!(validated_bodies(&fixture("bookshop.har"), "--examples") >= 3);
    for application in applications() {
        assert!(validated_bodies(&application.join("train.har"), "") > 60);
    }
    let public = corpus()
        .into_iter()
        .flat_map(|corpus| corpus.join("public/har").read_dir().unwrap())
        .map(|entry| entry.unwrap().path());
    public
        .filter(|path| path.extension().is_some_and(|extension| extension == "har"))
        .for_each(|capture| {
            validated_bodies(&capture, "");
        });
}

#[test]
fn the_routes_that_real_applications_declare_are_found() {
    let routes = |rows: &Value, template: &str| -> BTreeSet<String> {
        let route = |row: &Value| {
            let segments = row[template]
                .as_str()
                .unwrap()
                .trim_end_matches('/')
                .split('/');
            format!(
                "{} {}",
                row["method"],
                segments
                    .map(|own| if own.starts_with('{') { "{}" } else { own })
                    .collect::<Vec<_>>()
                    .join("/")
            )
        };
        items(rows).iter().map(route).collect()
    };
    for application in applications() {
        let found = routes(
            &afterwire("api", application.join("train.har"), "").json()["tools"],
            "path_template",
        );
        assert_eq!(
            found,
            routes(&read_json(&application.join("routes.json")), "template")
        );
    }
}

#[test]
fn several_captures_merge_into_one_table_that_names_the_other_origins() {
    let table = afterwire("api", fixture("proxy.har"), "")
        .arg(fixture("varied.mitm"))
        .text();
    assert!(
        table.starts_with("http://127.0.0.1:21000") && table.contains("/api/v1/books/{book_id}"),
        "{table}"
    );
    assert!(
        table.contains("Other origins") && table.contains("https://localhost:21002"),
        "{table}"
    );
    assert_eq!(
        afterwire("api", fixture("varied.mitm"), "--origin localhost").json()["origin"],
        "https://localhost:21002"
    );
}

#[test]
fn a_capture_without_api_calls_says_so_and_what_it_held() {
    let (folder, mut page) = (Folder::new(), entry("<p>"));
    page["response"]["content"]["mimeType"] = "text/html".into();
    let report = afterwire("api", folder.file("a.har", har(&page, 3)), "").text();
    assert!(
        report.starts_with("No API calls were found") && report.contains("3  ui-page-or-asset"),
        "{report}"
    );
}
