//! `api` on real applications and other producers' files.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::{applications, items, read_json, root};
use crate::api::validated_bodies;
use crate::support::*;

#[test]
#[ignore = "needs the corpus of real captures"]
fn documents_are_valid_and_so_is_each_recorded_body_against_them() {
    for application in applications() {
        assert!(validated_bodies(&application.join("train.har"), "") > 60);
    }
    let is_har = |path: &Path| path.extension().is_some_and(|extension| extension == "har");
    for capture in paths_in(&root().join("public/har"), is_har) {
        validated_bodies(&capture, "");
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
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
