//! Pairs of small captures that differ in the very thing that broke.

use super::*;

fn compare(name: &str) -> Value {
    let read = |run: &str| read_fixture(&format!("cases/compare/{name}-{run}.har"));
    diff_files(read("good"), read("bad"), json!({}))
}

#[test]
fn a_type_an_element_and_two_unrelated_calls_are_told_apart() {
    let diff = compare("bodies");
    let lines = lines(&diff);
    for expected in [
        r#"request body | /qty | 2 | "2""#,
        "request body | /Pay/Currency | <Currency>EUR</Currency> | <Currency>USD</Currency>",
        "missing 5 null",
        "new null 5",
    ] {
        assert!(
            lines.iter().any(|line| line == expected),
            "{expected} in {lines:#?}"
        );
    }
    assert_eq!(diff["hosts"], Value::Null);

    let failure = &diff["first_failure"];
    assert_eq!(
        (&failure["b"]["ordinal"], &failure["fails_in_second"]),
        (&json!(1), &json!(true))
    );
    assert_eq!(column(&failure["request_changes"], "at"), json!(["/qty"]));
}

#[test]
fn no_name_hides_a_difference() {
    assert_eq!(
        lines(&compare("ids")),
        [
            "changed 0 0",
            r#"query | client_id | "shop-prod" | "shop-staging""#,
            r#"request header | x-tenant-id | "acme" | "globex""#,
            "changed 1 1",
            "request body | /account_id | 981 | 0",
            r#"request body | /plan_id | "premium" | "undefined""#,
            "changed 2 2",
            "request body |  | 8 bytes | no body",
            "changed 3 3",
            r#"request credential | Authorization Bearer value | - | "the word “undefined”""#,
            "changed 4 4",
            "response body | /balance | 1050000000 | 1000000000",
            "changed 5 5",
            r#"received message | /0/error | - | "denied""#,
            "received message | /0/ok | true | -",
        ]
    );
}

#[test]
fn another_host_and_scheme_are_said() {
    let diff = compare("env");
    let hosts = json!([{"a": "https://api.example.test", "b": "http://api-staging.example.test", "calls": 1}]);
    assert_eq!(diff["hosts"], hosts);
    assert_eq!(
        lines(&diff),
        ["changed 1 1", r#"url | scheme | "https" | "http""#]
    );
}

#[test]
fn calls_that_all_lost_one_header_are_counted_and_named() {
    let diff = compare("cors");
    assert_eq!(
        [&diff["changed"], &diff["same"], &diff["common"][0]["count"]],
        [5, 2, 5]
    );
    assert_eq!(items(&diff["items"]).len(), 5);
}
