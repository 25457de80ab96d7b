//! `api`: its report, and its OpenAPI documents against an independent validator.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::support::{
    Run, TempFolder, afterwire, array_items, assert_contains, at_least_one, entry_with_body,
    fixture, paths_in, read_json, repository,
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

/// A path template without the names of its parameters or a final slash: `/books/{book_id}/` becomes `/books/{}`.
fn anonymous_template(template: &str) -> String {
    let pieces = template.trim_end_matches('/').split(['{', '}']);
    Vec::from_iter(pieces.step_by(2)).join("{}")
}

/// The method, the anonymous template, the operation and the ordinals of each of `rows`.
fn route_set(rows: &Value, template_member: &str, ordinals_member: &str) -> BTreeSet<String> {
    let describe = |row: &Value| {
        let template = anonymous_template(row[template_member].as_str().unwrap());
        format!(
            "{} {template} {} {}",
            row["method"], row["operation"], row[ordinals_member]
        )
    };
    array_items(rows).iter().map(describe).collect()
}

#[test]
fn the_routes_that_real_applications_declare_are_found() {
    let has_routes = |folder: &Path| folder.join("routes.json").exists();
    for application in at_least_one("application", paths_in(&fixture("apps"), has_routes)) {
        let manifest = afterwire("api", application.join("train.har.gz"), "").expect_json();
        let declared = read_json(&application.join("routes.json"));
        assert_eq!(
            route_set(&manifest["tools"], "path_template", "record_ordinals"),
            route_set(&declared, "template", "ordinals"),
            "{application:?}"
        );
    }
}

#[test]
fn a_listing_has_the_operation_after_the_url() {
    let capture = fixture("apps/graphene-django/train.har.gz");
    let table = afterwire("list", capture, "is:failed").expect_success();
    assert_eq!(table.lines().count(), 2, "{table}");
    assert_contains(&table, "/graphql DeleteTicket");
}
