//! The `environment-manifest` view under the standard rules.

use serde_json::{Value, json};

use crate::notation::{call, call_with_type, har_with_calls};
use crate::support::{assert_hidden, changed, column, har_with_entries, header, items, view};

/// The rule that makes a parameter of the one segment in which paths differ.
const SIBLINGS: &str = "sibling-variance";

/// The manifest of a capture, with these template rules turned on.
fn manifest(capture: impl AsRef<[u8]>, rules: &[&str]) -> Value {
    let request = json!({
        "kind": "environment-manifest",
        "template_rules": rules,
        "include_query_parameter_names": true,
    });
    view(capture, request).unwrap()["normalized_result"].take()
}

/// Checks the path templates that `rules` make of these calls, and gives the manifest's tools.
///
/// A line that is only a path is a GET.
#[track_caller]
fn check(rules: &[&str], lines: &[&str], expected_templates: &[&str]) -> Value {
    let mut entries = Vec::new();
    for line in lines {
        let method = if line.starts_with('/') { "GET " } else { "" };
        entries.push(call(&format!("{method}{line}")));
    }
    let tools = manifest(har_with_entries(&entries), rules)["tools"].take();
    assert_eq!(column(&tools, "path_template"), json!(expected_templates));
    tools
}

#[test]
fn the_origin_with_most_json_is_kept_and_every_other_group_has_a_reason() {
    let entries = [
        call_with_type("GET http://cdn.example/a", "text/css"),
        call_with_type("GET http://cdn.example/a", "text/css"),
        call_with_type("GET http://grafana.example:3000/notes", "text/markdown"),
        call_with_type("GET http://grafana.example:3000/apis/logo", "image/png"),
        call_with_type("GET http://grafana.example:3000/", "text/html"),
        call_with_type("GET http://grafana.example:3000/report", "text/csv"),
        call("GET nonsense"),
    ];
    let result = manifest(har_with_entries(&entries), &[]);
    assert_eq!(result["origin"], "http://grafana.example:3000");
    assert_eq!(result["name"], "grafana-example-3000");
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
        json!({
            "ordinal": 2,
            "method": "GET",
            "path": "/notes",
            "status": 200,
            "content_type": "text/markdown",
        })
    );
    assert!(
        result["limitations"]
            .to_string()
            .contains("1 record has no usable request line")
    );
    assert_eq!(items(&result["unknowns"]).len(), 3);
}

#[test]
fn a_write_is_kept_if_it_is_known_to_have_had_no_body() {
    for (content, tool_count) in [
        (json!({"size": 0, "mimeType": ""}), 1),
        (json!({"size": 0, "mimeType": "", "text": ""}), 1),
        (
            json!({"size": 0, "mimeType": "", "text": "", "encoding": "rot13"}),
            0,
        ),
    ] {
        let delete = changed(
            call("DELETE /things/1 204"),
            json!({"/response/content": content}),
        );
        let result = manifest(har_with_entries(&[delete]), &[]);
        assert_eq!(items(&result["tools"]).len(), tool_count);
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
    assert_eq!(tool["api_surface_template"], tool["path_template"]);
    assert_eq!(tool["query_parameter_names"], json!(["x"]));
}

#[test]
fn a_rule_applies_only_when_listed_and_only_once() {
    check(
        &[],
        &["/api/dashboards/uid/abc"],
        &["/api/dashboards/uid/abc"],
    );
    let twice = json!({"kind": "environment-manifest", "template_rules": [SIBLINGS, SIBLINGS]});
    let error = view(har_with_calls(&[]), twice).unwrap_err();
    assert_eq!(error["code"], "invalid_request");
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
    assert_eq!(tools[1]["name"], "get_dashboards_by_uid");
    assert_eq!(tools[1]["api_surface_template"], "/api/dashboards/uid/b");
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
    let rule = ["sibling-pair-variance"];
    let pairs = [
        "/api/v1/repos/a/x/issues",
        "/api/v1/repos/b/y/issues",
        "/api/v1/repos/c/y/issues",
    ];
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
        let paths: Vec<_> = unmerged
            .iter()
            .map(|line| &line[line.find('/').unwrap()..])
            .collect();
        check(&[SIBLINGS], unmerged, &paths);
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
    assert_eq!(tools[1]["params"][0]["rule"], SIBLINGS);
    assert_eq!(tools[2]["params"][0]["rule"], "prefix-variance");
}

#[test]
fn routes_of_more_than_32_segments_are_not_compared() {
    let long = |last: &str| format!("GET /api{}/{last}", "/a".repeat(31));
    let result = manifest(har_with_calls(&[&long("x1"), &long("x2")]), &[SIBLINGS]);
    assert_eq!(items(&result["tools"]).len(), 2);
    assert!(result["limitations"].to_string().contains("32 segments"));
}

#[test]
fn names_drop_noise_and_are_short_and_unique() {
    let long = format!("GET /api/{}", "z".repeat(70));
    let capture = har_with_calls(&[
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
        har_with_calls(&[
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
    let confidence = |other_call: &str| {
        let capture = har_with_calls(&["GET /a", "GET /a", other_call]);
        let mut evidence = view(capture, json!({"kind": "environment-manifest"})).unwrap();
        evidence["confidence"].take()
    };
    assert_eq!(confidence("GET https://b.example/b"), "derived");
    assert_eq!(confidence("GET https://b.example/7"), "inferred");
}

#[test]
fn an_empty_mime_type_is_unknown_unless_the_extended_rules_read_the_header() {
    let entry = changed(
        call_with_type("GET /api/a", ""),
        json!({"/response/headers": [header("Content-Type", "application/json")]}),
    );
    let capture = har_with_entries(&[entry]);
    let result = |request| view(&capture, request).unwrap()["normalized_result"].take();

    let standard = manifest(&capture, &[]);
    assert_eq!(standard["tools"][0]["content_types"], json!([]));
    assert_eq!(standard["records"][0]["content_type"], Value::Null);
    let surface = result(json!({"kind": "api-surface"}));
    assert_eq!(surface["groups"][0]["content_types"], json!([]));

    let extended = result(json!({"kind": "environment-manifest", "rules": "extended"}));
    assert_eq!(
        extended["tools"][0]["content_types"],
        json!(["application/json"])
    );
}

#[test]
fn a_parameter_is_named_after_the_singular_of_its_collection() {
    for (collection, singular) in [
        ("movies", "movie"),
        ("favorite-Movies", "favorite_movie"),
        ("categories", "category"),
        ("cities", "city"),
        ("warehouses", "warehouse"),
        ("clauses", "clause"),
        ("statuses", "status"),
        ("status", "status"),
        ("caches", "cache"),
        ("beaches", "beach"),
        ("addresses", "address"),
        ("databases", "database"),
        ("analyses", "analysis"),
        ("aliases", "alias"),
        ("alias", "alias"),
        ("menus", "menu"),
        ("heroes", "hero"),
        ("shoes", "shoe"),
        ("shelves", "shelf"),
        ("archives", "archive"),
        ("series", "series"),
        ("people", "person"),
    ] {
        let paths = ["a1", "a2"].map(|id| format!("/api/{collection}/{id}"));
        let template = format!("/api/{collection}/{{{singular}_id}}");
        check(&[SIBLINGS], &[&paths[0], &paths[1]], &[&template]);
    }
}

#[test]
fn siblings_that_are_versions_merge_and_join_a_parameter() {
    check(
        &[SIBLINGS],
        &[
            "/api/releases/v1.0",
            "/api/releases/v2",
            "/api/releases/latest",
        ],
        &["/api/releases/latest", "/api/releases/{release_id}"],
    );
    check(
        &["opaque-token", SIBLINGS],
        &["/api/folders/k3x9q2m7z4w1", "/api/folders/v2"],
        &["/api/folders/{uid}"],
    );
    check(
        &[SIBLINGS],
        &["/api/v1/a", "/api/v2/a"],
        &["/api/v1/a", "/api/v2/a"],
    );
}

#[test]
fn names_that_are_cut_to_one_stem_take_its_numbers_in_turn() {
    // `get_` and the stem leave room for two more characters.
    let stem = "a".repeat(54);
    let mut lines = Vec::new();
    for ending in ["xx", "yy"] {
        lines.extend(('a'..='f').map(|last| format!("GET /{stem}{ending}/{last}")));
    }
    let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
    let tools = manifest(har_with_calls(&lines), &[])["tools"].take();
    let endings: Vec<_> = items(&tools)
        .iter()
        .map(|tool| &tool["name"].as_str().unwrap()[57..])
        .collect();
    assert_eq!(
        endings.join(" "),
        "axx a_2 a_3 a_4 a_5 a_6 ayy a_7 a_8 a_9 _10 _11"
    );
}

#[test]
fn recorded_siblings_get_their_singulars_and_versions_merge() {
    let templates =
        |capture: &str| column(&manifest(capture, &[SIBLINGS])["tools"], "path_template");
    assert_eq!(
        templates(include_str!("../../../fixtures/cases/rules/singulars.har")),
        json!([
            "/api/caches/{cache_id}",
            "/api/categories/{category_id}",
            "/api/movies/{movie_id}",
            "/api/statuses/{status_id}",
            "/api/warehouses/{warehouse_id}",
        ])
    );
    assert_eq!(
        templates(include_str!(
            "../../../fixtures/cases/rules/versions-as-siblings.har"
        )),
        json!(["/api/releases/{release_id}"])
    );
}
