//! `api` on real applications and on other producers' files.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::samples::{application_folders, corpus_root, understood_application_folders};
use crate::api::validate_openapi_and_bodies;
use crate::support::{Run, afterwire, array_items, paths_in, read_json};

#[test]
#[ignore = "needs the corpus of real captures"]
fn documents_are_valid_and_so_is_each_recorded_body_against_them() {
    for application in application_folders() {
        let body_count = validate_openapi_and_bodies(&application.join("train.har"), "");
        assert!(body_count > 60);
    }
    let is_har = |path: &Path| path.extension().is_some_and(|extension| extension == "har");
    for capture in paths_in(&corpus_root().join("public/har"), is_har) {
        validate_openapi_and_bodies(&capture, "");
    }
}

/// A path template without the names of its parameters or a final slash: `/books/{book_id}/` becomes `/books/{}`.
fn anonymous_template(template: &str) -> String {
    let mut segments = Vec::new();
    for segment in template.trim_end_matches('/').split('/') {
        let is_parameter = segment.starts_with('{');
        segments.push(if is_parameter { "{}" } else { segment });
    }
    segments.join("/")
}

/// The method and the anonymous template of each of `rows`, which has its template in the member `template_member`.
fn route_set(rows: &Value, template_member: &str) -> BTreeSet<String> {
    let mut routes = BTreeSet::new();
    for row in array_items(rows) {
        let template = anonymous_template(row[template_member].as_str().unwrap());
        routes.insert(format!("{} {template}", row["method"]));
    }
    routes
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn the_routes_that_real_applications_declare_are_found() {
    for application in understood_application_folders() {
        let manifest = afterwire("api", application.join("train.har"), "").expect_json();
        let found = route_set(&manifest["tools"], "path_template");
        let declared = route_set(&read_json(&application.join("routes.json")), "template");
        assert_eq!(found, declared);
    }
}
