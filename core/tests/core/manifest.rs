//! The `environment-manifest` view under the standard rules.

use serde_json::{Value, json};

use crate::support::*;
use crate::surface::{call, calls, column, typed};

const SIBLINGS: &str = "sibling-variance";

fn manifest(capture: impl AsRef<[u8]>, rules: &[&str]) -> Value {
    let request = json!({"kind": "environment-manifest", "template_rules": rules, "include_query_parameter_names": true});
    view(capture, request).unwrap()["normalized_result"].take()
}

/// The templates of GET calls to these paths, or of other calls where a line has its method.
#[track_caller]
fn check(rules: &[&str], lines: &[&str], expected: &[&str]) -> Value {
    let lines: Vec<_> = lines
        .iter()
        .map(|&line| {
            if line.starts_with('/') {
                format!("GET {line}")
            } else {
                line.to_owned()
            }
        })
        .collect();
    let tools = manifest(
        calls(&lines.iter().map(String::as_str).collect::<Vec<_>>()),
        rules,
    )["tools"]
        .take();
    assert_eq!(column(&tools, "path_template"), json!(expected));
    tools
}

#[test]
fn the_origin_with_most_json_is_kept_and_every_other_group_has_a_reason() {
    let entries = [
        typed("GET http://cdn.example/a", "text/css"),
        typed("GET http://cdn.example/a", "text/css"),
        typed("GET http://grafana.example:3000/notes", "text/markdown"),
        typed("GET http://grafana.example:3000/apis/logo", "image/png"),
        typed("GET http://grafana.example:3000/", "text/html"),
        typed("GET http://grafana.example:3000/report", "text/csv"),
        call("GET nonsense"),
    ];
    let result = manifest(log("test", &entries).to_string(), &[]);
    assert_eq!(
        [&result["origin"], &result["name"]],
        ["http://grafana.example:3000", "grafana-example-3000"]
    );
    assert_eq!(
        column(&result["tools"], "path_template"),
        json!(["/apis/logo", "/notes"])
    );
    assert_eq!(
        column(&result["excluded"], "reason"),
        json!(["other-origin", "ui-page-or-asset", "non-json"])
    );
    assert_eq!(
        result["records"][0],
        json!({"ordinal": 2, "method": "GET", "path": "/notes", "status": 200, "content_type": "text/markdown"})
    );
    assert!(
        result["limitations"]
            .to_string()
            .contains("1 records have no usable request line")
    );
    assert_eq!(result["unknowns"].as_array().unwrap().len(), 3);
}

#[test]
fn a_write_is_kept_if_it_is_known_to_have_had_no_body() {
    for (content, tools) in [
        (json!({"size": 0, "mimeType": ""}), 1),
        (json!({"size": 0, "mimeType": "", "text": ""}), 1),
        (
            json!({"size": 0, "mimeType": "", "text": "", "encoding": "rot13"}),
            0,
        ),
    ] {
        let capture = log(
            "test",
            &[changed(
                call("DELETE /things/1 204"),
                json!({"/response/content": content}),
            )],
        );
        assert_eq!(
            manifest(capture.to_string(), &[])["tools"]
                .as_array()
                .unwrap()
                .len(),
            tools
        );
    }
}

#[test]
fn format_parameters_keep_their_spelling_and_a_repeated_name_gets_a_number() {
    let tool = &check(
        &[],
        &["/api/a/1/b/2/2024-01-01?x=1"],
        &["/api/a/{numeric}/b/{numeric}/{iso-date}"],
    )[0];
    assert_eq!(
        column(&tool["params"], "name"),
        json!(["id", "id_2", "date"])
    );
    assert_eq!(
        (
            &tool["api_surface_template"],
            &tool["query_parameter_names"]
        ),
        (&tool["path_template"], &json!(["x"]))
    );
}

#[test]
fn a_rule_applies_only_when_listed_and_only_once() {
    check(
        &[],
        &["/api/dashboards/uid/abc"],
        &["/api/dashboards/uid/abc"],
    );
    let twice = json!({"kind": "environment-manifest", "template_rules": [SIBLINGS, SIBLINGS]});
    assert_eq!(
        view(calls(&[]), twice).unwrap_err()["code"],
        "invalid_request"
    );
}

#[test]
fn the_segment_after_uid_is_a_parameter_unless_it_is_a_stop_word() {
    let tools = check(
        &["after-uid-literal"],
        &[
            "/api/dashboards/uid/b",
            "/api/dashboards/uid/a",
            "/api/dashboards/uid/search",
        ],
        &["/api/dashboards/uid/search", "/api/dashboards/uid/{uid}"],
    );
    assert_eq!(
        [&tools[1]["name"], &tools[1]["api_surface_template"]],
        ["get_dashboards_by_uid", "/api/dashboards/uid/b"]
    );
}

#[test]
fn an_opaque_token_has_twelve_lower_case_letters_and_digits() {
    let literals = [
        "/api/a/Bcdefghijk12",
        "/api/a/abcdefghij1",
        "/api/a/abcdefghijkl",
        "/api/a/v1234567beta1",
    ];
    check(
        &["opaque-token"],
        &[&literals[..], &["/api/a/abcdefghijk1"]].concat(),
        &[&literals[..], &["/api/a/{uid}"]].concat(),
    );
}

#[test]
fn three_pairs_that_vary_in_both_halves_are_a_namespace_and_a_name() {
    let (rule, pairs) = (
        ["sibling-pair-variance"],
        [
            "/api/v1/repos/a/x/issues",
            "/api/v1/repos/b/y/issues",
            "/api/v1/repos/c/y/issues",
        ],
    );
    check(
        &rule,
        &pairs,
        &["/api/v1/repos/{repo_namespace}/{repo_name}/issues"],
    );
    for unmerged in [
        &pairs[..2],
        &[
            "/api/v1/repos/a/x/issues",
            "/api/v1/repos/a/y/issues",
            "/api/v1/repos/a/z/issues",
        ],
        &[
            "/api/v1/repos/a/x",
            "/api/v1/repos/b/y",
            "/api/v1/repos/c/z",
        ],
        &[
            "/api/v1/repo/a/x/issues",
            "/api/v1/repo/b/y/issues",
            "/api/v1/repo/c/z/issues",
        ],
        &[
            "/api/v1/repos/a/x/issues",
            "/api/v1/repos/search/y/issues",
            "/api/v1/repos/v2/z/issues",
        ],
    ] {
        check(&rule, unmerged, unmerged);
    }
}

#[test]
fn siblings_merge_where_they_look_like_identities() {
    let tools = check(
        &[SIBLINGS],
        &[
            "/api/plugins/a-b/settings",
            "/api/plugins/c-d/settings",
            "/api/plugins/e-f/settings",
        ],
        &["/api/plugins/{plugin_id}/settings"],
    );
    assert_eq!(tools[0]["name"], "get_plugins_settings_by_plugin_id");
    check(
        &[SIBLINGS],
        &["/api/entries/a1", "/api/entries/b:c", "/api/entries/plain"],
        &["/api/entries/plain", "/api/entries/{entry_id}"],
    );
    check(
        &[SIBLINGS],
        &["/api/1/a1", "/api/2/b2"],
        &["/api/{numeric}/{id_2}"],
    );
    for unmerged in [
        &["/api/plugins/a-b", "/api/plugins/c-d"][..],
        &["/api/a1", "/api/b2"],
        &["GET /api/x/a1", "PUT /api/x/b2"],
    ] {
        check(
            &[SIBLINGS],
            unmerged,
            &unmerged
                .iter()
                .map(|line| &line[line.find('/').unwrap()..])
                .collect::<Vec<_>>(),
        );
    }
}

#[test]
fn a_literal_folds_into_an_opt_in_parameter_and_never_into_a_format() {
    let folders = [
        "/api/folders/abcdefghijk1",
        "/api/folders/general",
        "/api/folders/search",
    ];
    let tools = check(
        &[SIBLINGS, "opaque-token"],
        &folders,
        &["/api/folders/search", "/api/folders/{uid}"],
    );
    assert_eq!(
        tools[1]["params"][0]["observed_values"],
        json!(["abcdefghijk1", "general"])
    );
    check(
        &["opaque-token"],
        &folders[..2],
        &["/api/folders/general", "/api/folders/{uid}"],
    );
    check(
        &[SIBLINGS],
        &["/api/teams/7", "/api/teams/ours"],
        &["/api/teams/ours", "/api/teams/{numeric}"],
    );
}

#[test]
fn another_method_or_a_deeper_route_shares_a_parameter_that_it_is_spelled_like() {
    let lines = [
        "/api/v1/collections/0RZ576QZQA5KG",
        "/api/v1/collections/1AB576QZQA5KH",
        "PATCH /api/v1/collections/2CD576QZQA5KJ",
        "/api/v1/collections/ABCDEFGHJKMNP/books",
        "DELETE /api/v1/collections/2cd576qzqa5kj",
    ];
    let item = "/api/v1/collections/{collection_id}";
    let tools = check(
        &["prefix-variance", SIBLINGS],
        &lines,
        &[
            "/api/v1/collections/2cd576qzqa5kj",
            item,
            item,
            &format!("{item}/books"),
        ],
    );
    assert_eq!(
        [1, 2].map(|index| &tools[index]["params"][0]["rule"]),
        [SIBLINGS, "prefix-variance"]
    );
}

#[test]
fn routes_of_more_than_32_segments_are_not_compared() {
    let long = |last: &str| format!("GET /api{}/{last}", "/a".repeat(31));
    let result = manifest(calls(&[&long("x1"), &long("x2")]), &[SIBLINGS]);
    assert_eq!(result["tools"].as_array().unwrap().len(), 2);
    assert!(result["limitations"].to_string().contains("32 segments"));
}

#[test]
fn names_drop_noise_and_are_short_and_unique() {
    let long = format!("GET /api/{}", "z".repeat(70));
    let capture = calls(&[
        "GET /apis/Folder.grafana.app/v1beta1/namespaces/default/My-Things",
        &long,
        &format!("{long}/c"),
    ]);
    let names = column(&manifest(capture, &[])["tools"], "name");
    assert_eq!(
        names,
        json!([
            format!("get_{}", "z".repeat(56)),
            format!("get_{}_2", "z".repeat(54)),
            "get_folder_my_things"
        ])
    );
}

#[test]
fn a_body_shape_is_the_top_level_of_the_earliest_record() {
    let result = manifest(
        calls(&[
            r#"POST /api/a <- {"n":1,"deep":{"x":"SECRET"},"no":null}"#,
            r#"POST /api/a <- {"later":1}"#,
            "PUT /api/b",
            r#"PUT /api/b <- {"later":1}"#,
        ]),
        &[],
    );
    assert_eq!(
        column(&result["tools"], "body_shape"),
        json!([{"n": "number", "deep": "object", "no": "null"}, null])
    );
    assert_hidden(&result, "SECRET");
}

#[test]
fn an_excluded_group_with_a_template_makes_the_evidence_inferred() {
    let confidence = |other: &str| {
        view(
            calls(&["GET /a", "GET /a", other]),
            json!({"kind": "environment-manifest"}),
        )
        .unwrap()["confidence"]
            .take()
    };
    assert_eq!(
        [
            confidence("GET https://b.example/b"),
            confidence("GET https://b.example/7")
        ],
        ["derived", "inferred"]
    );
}
