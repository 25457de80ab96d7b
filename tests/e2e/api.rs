//! `api`, and its documents against an independent OpenAPI validator.

use std::path::Path;

use crate::support::*;

/// Validates the capture's document, and gives how many of its bodies were held against it.
pub fn validated_bodies(capture: &Path, arguments: &str) -> usize {
    let document = afterwire("api", capture, arguments).arg("--openapi").text();
    let output = python(&repository("tests/tools/check_openapi.py"))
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
#[ignore = "needs the tools that ./x test installs"]
fn documents_are_valid_and_so_is_each_recorded_body_against_them() {
    assert!(validated_bodies(&fixture("bookshop.har"), "--examples") >= 3);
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
