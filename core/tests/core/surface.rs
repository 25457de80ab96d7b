//! The `api-surface` view: calls grouped by origin, path template and method.

use serde_json::{Value, json};

use crate::notation::{call, call_with_type, har_with_calls};
use crate::support::{
    ABSENT, assert_hidden, changed, column, entry, flow, har_with_entries, inspect, qlog, saz, view,
};

/// The result of the `api-surface` view, with these further arguments.
fn surface(source: impl AsRef<[u8]>, arguments: Value) -> Value {
    let request = changed(arguments, json!({"/kind": "api-surface"}));
    let mut evidence = view(source, request).unwrap();
    evidence["normalized_result"].take()
}

#[test]
fn only_the_four_exact_formats_become_placeholders() {
    for (segment, expected) in [
        ("007", "{numeric}"),
        (&"1".repeat(32), "{numeric}"),
        ("F81D4FAE-7dec-f1d0-0765-00a0c91e6bf6", "{uuid}"),
        (&"aF".repeat(16), "{hex}"),
        ("2024-02-29", "{iso-date}"),
    ] {
        let capture = har_with_calls(&[&format!("GET /a/{segment}")]);
        let group = &surface(capture, json!({}))["groups"][0];
        assert_eq!(group["path_template"], format!("/a/{expected}"));
        assert_eq!(
            group["segments"],
            json!([
                {
                    "index": 1,
                    "rule": expected.trim_matches(['{', '}']),
                    "observed_values": [segment],
                    "basis": "inferred",
                },
            ])
        );
    }
    for literal in [
        "2023-02-29",
        &"a".repeat(31),
        "v2",
        "oauth2",
        "-1",
        "%31",
        "١",
        "x7Kq",
    ] {
        let capture = har_with_calls(&[&format!("GET /a/{literal}")]);
        let group = &surface(capture, json!({}))["groups"][0];
        assert_eq!(group["path_template"], format!("/a/{literal}"));
    }
}

#[test]
fn groups_sort_by_origin_template_and_method_and_paths_stay_as_recorded() {
    let capture = har_with_calls(&[
        "POST /admin",
        "GET HTTPS://Shop.Example:443/admin?a=1#b",
        "GET /a/%2e%2e/admin",
        "GET http://shop.example",
        "GET /b/7",
        "GET /b/{numeric}",
        "GET /b/12",
    ]);
    let groups = &surface(capture, json!({}))["groups"];
    assert_eq!(
        column(groups, "path_template"),
        json!([
            "/",
            "/a/%2e%2e/admin",
            "/admin",
            "/admin",
            "/b/{numeric}",
            "/b/{numeric}"
        ])
    );
    assert_eq!(
        column(groups, "record_ordinals"),
        json!([[3], [2], [1], [0], [5], [4, 6]])
    );
    assert_eq!(groups[2].get("query_parameter_names"), None);
}

#[test]
fn statuses_and_types_are_distinct_and_unknown_ones_are_not_invented() {
    let entries = [
        call_with_type("GET /a", "Text/HTML; a=\"open"),
        call_with_type("GET /a 404", "application/json"),
        call_with_type("GET /b 0", ""),
        call_with_type("GET /c", "json"),
    ];
    let groups = &surface(har_with_entries(&entries), json!({}))["groups"];
    assert_eq!(column(groups, "statuses"), json!([[200, 404], [], [200]]));
    assert_eq!(
        column(groups, "content_types"),
        json!([["application/json", "text/html"], [], []])
    );
    assert_eq!(
        column(groups, "flags"),
        json!([
            ["mixed-statuses", "mixed-content-types"],
            ["single-sample"],
            ["single-sample"]
        ])
    );
}

#[test]
fn query_names_are_form_decoded_and_follow_the_selection() {
    let capture = har_with_calls(&[
        "GET /products?category=books&page=1&page=2",
        "GET /products?category=SECRET&sort=price&&a+b&a%2Bb&=x&%C3%A9#f=1",
    ]);
    let evidence = inspect(capture, json!({"record_ordinals": [1, 0]}))
        .unwrap()
        .to_string();
    let result = surface(evidence, json!({"include_query_parameter_names": true}));
    let names = &result["groups"][0]["query_parameter_names"];
    assert_eq!(
        column(names, "name"),
        json!(["", "a b", "a+b", "category", "page", "sort", "é"])
    );
    assert_eq!(names[3]["record_ordinals"], json!([1, 0]));
    assert_eq!(names[4]["record_ordinals"], json!([0]));
    assert_hidden(&result, "SECRET");
}

#[test]
fn a_record_without_a_usable_request_line_is_excluded_with_its_reason() {
    let unusable_urls = [
        "https:u:p@a.example/",
        "https:a.example/",
        "https://a.\texample/",
        "data:,a",
        "app://a/b",
        "https://a^/",
    ];
    let mut entries = unusable_urls
        .map(|url| call(&format!("GET {url}")))
        .to_vec();
    entries.extend([
        entry(json!({"/request": null})),
        entry(json!({"/request/method": null})),
    ]);
    let records = &surface(har_with_entries(&entries), json!({}))["records"];
    let unparseable = "url-unparseable";
    assert_eq!(
        column(&records["excluded"], "reason"),
        json!([
            "url-redacted",
            unparseable,
            unparseable,
            unparseable,
            unparseable,
            unparseable,
            "request-unavailable",
            "method-unavailable"
        ])
    );
    assert_eq!(records["examined"], 8);
    assert_eq!(records["total"], 8);
}

#[test]
fn every_page_is_inferred_if_any_group_is_templated() {
    let page = |lines: &[&str]| {
        view(
            har_with_calls(lines),
            json!({"kind": "api-surface", "limit": 1}),
        )
        .unwrap()
    };
    let templated = page(&["GET /a", "GET /b/1"]);
    assert_eq!(templated["confidence"], "inferred");
    assert_eq!(templated["normalized_result"]["templated_groups"], 1);
    assert_eq!(
        templated["normalized_result"]["coverage"],
        json!({"offset": 0, "limit": 1, "returned": 1, "total": 2, "next_offset": 1})
    );
    assert_eq!(page(&["GET /a"])["confidence"], "derived");
}

#[test]
fn the_limitations_of_a_subset_and_of_its_records_come_once() {
    let entries = vec![entry(json!({"/response/content/text": ABSENT})); 3];
    let evidence = inspect(
        har_with_entries(&entries),
        json!({"record_ordinals": [0, 1]}),
    )
    .unwrap();
    let limitations = surface(evidence.to_string(), json!({}))["limitations"].to_string();
    assert_eq!(limitations.matches("Only selected").count(), 1);
    assert_eq!(limitations.matches("not empty").count(), 1);
}

#[test]
fn any_http_capture_will_do_but_no_qlog_and_no_evidence_with_declared_values() {
    for capture in [
        flow(json!({})),
        saz(&[(
            "raw/1_c.txt",
            b"GET https://shop.example/items HTTP/1.1\r\n\r\n",
        )]),
    ] {
        assert_eq!(
            surface(capture, json!({}))["groups"][0]["path_template"],
            "/items"
        );
    }
    let declared = inspect(
        har_with_calls(&["GET /a"]),
        json!({"sensitive_values": ["zebra"]}),
    )
    .unwrap()
    .to_string();
    for kind in ["api-surface", "environment-manifest", "openapi"] {
        let error = view(qlog(&[]), json!({"kind": kind})).unwrap_err();
        assert_eq!(error["code"], "unsupported_target");
        let error = view(&declared, json!({"kind": kind})).unwrap_err();
        assert_eq!(error["details"]["reason"], "sensitive_values_unretained");
    }
}

#[test]
fn past_the_budget_there_is_no_partial_view() {
    let line = format!("GET {}", "/a".repeat(500_000));
    let capture = har_with_calls(&[line.as_str(); 12]);
    let error = view(capture, json!({"kind": "api-surface"})).unwrap_err();
    assert_eq!(error["code"], "resource_constraint");
}
