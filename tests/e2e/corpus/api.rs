//! `api` on real applications and on other producers' files.

use std::path::Path;

use super::samples::{application_folders, corpus_root};
use crate::api::validate_openapi_and_bodies;
use crate::support::paths_in;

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
