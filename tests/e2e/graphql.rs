//! `api --graphql`, against graphql-js.

use std::path::Path;

use crate::support::{Run, TempFolder, afterwire, assert_contains, fixture, repository};
use crate::tools::node;

/// Validates each operation of a HAR against the schema that `api` makes of it, and gives their number.
#[track_caller]
fn validate_operations(capture: &Path) -> usize {
    let schema = afterwire("api", capture, "--graphql").expect_success();
    let output = node()
        .arg(repository("tests/tools/check-sdl.cjs"))
        .arg(capture)
        .run_with_input(schema.as_bytes());
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{capture:?}: {stderr}\n{schema}");
    String::from_utf8(output.stdout)
        .unwrap()
        .trim()
        .parse()
        .unwrap()
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn the_operations_of_real_applications_validate() {
    for application in ["graphene-django", "postgraphile", "strawberry"] {
        let capture = fixture(&format!("apps/{application}/train.har.gz"));
        assert!(validate_operations(&capture) >= 50);
    }
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn random_operations_validate_with_and_without_typenames() {
    let folder = TempFolder::new();
    for (seed, count) in [(1, 3), (2, 10), (3, 10), (4, 60)] {
        for typename_share in ["0", "0.4", "1"] {
            let har = node()
                .arg(repository("tests/tools/graphql-visit.cjs"))
                .args([&seed.to_string(), &count.to_string(), typename_share])
                .expect_success();
            let capture = folder.write(&format!("{seed}-{typename_share}.har"), har);
            assert_eq!(validate_operations(&capture), count);
        }
    }
}

#[test]
fn a_program_gets_the_schema_in_json() {
    let capture = fixture("apps/graphene-django/train.har.gz");
    let schema = afterwire("api", &capture, "--graphql").expect_success();
    assert_contains(&schema, "  ticket(id: ID!): TicketNode\n");
    assert_eq!(
        afterwire("api", &capture, "--graphql").expect_json()["schema"],
        schema
    );
}
