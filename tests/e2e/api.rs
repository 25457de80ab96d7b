//! `api`: its report, and its OpenAPI documents against an independent validator.

use std::path::Path;

use crate::support::{
    Run, TempFolder, afterwire, assert_contains, entry_with_body, fixture, repository,
};
use crate::tools::python;

/// Validates the OpenAPI document that `api` makes of a HAR, and each JSON body of the HAR against that document.
///
/// Returns the number of bodies that were validated.
pub fn validate_openapi_and_bodies(capture: &Path, arguments: &str) -> usize {
    let document = afterwire("api", capture, arguments)
        .arg("--openapi")
        .expect_success();
    let output = python(&repository("tests/tools/check_openapi.py"))
        .arg(capture)
        .run_with_input(document.as_bytes());
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{capture:?}: {stderr}");

    let body_count = String::from_utf8(output.stdout).unwrap();
    body_count.trim().parse().unwrap()
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn documents_are_valid_and_so_is_each_recorded_body_against_them() {
    let body_count = validate_openapi_and_bodies(&fixture("bookshop.har"), "--examples");
    assert!(body_count >= 3);
}

#[test]
fn several_captures_merge_into_one_table_that_names_the_other_origins() {
    let table = afterwire("api", fixture("proxy.har"), "")
        .arg(fixture("varied.mitm"))
        .expect_success();
    assert!(table.starts_with("http://127.0.0.1:21000"), "{table}");
    assert_contains(&table, "/api/v1/books/{book_id}");
    assert_contains(&table, "Other origins");
    assert_contains(&table, "https://localhost:21002");

    let manifest = afterwire("api", fixture("varied.mitm"), "--origin localhost").expect_json();
    assert_eq!(manifest["origin"], "https://localhost:21002");
}

#[test]
fn a_capture_without_api_calls_says_so_and_what_it_held() {
    let folder = TempFolder::new();
    let mut page = entry_with_body("<p>");
    page["response"]["content"]["mimeType"] = "text/html".into();
    let capture = folder.write_har("a.har", &page, 3);

    let report = afterwire("api", capture, "").expect_success();
    assert!(report.starts_with("No API calls were found"), "{report}");
    assert_contains(&report, "3  ui-page-or-asset");
}
