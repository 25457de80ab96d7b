//! `api`: the extended rules, and OpenAPI.

use serde_json::{Value, json};

use crate::support::*;
use crate::surface::{call, calls, column, typed};

fn api(capture: impl AsRef<[u8]>, arguments: Value) -> Value {
    let output = Memory::with(capture).run(
        "api",
        &changed(arguments, json!({"/capture_paths": [PATH]})),
    );
    serde_json::from_slice(&output.unwrap()).unwrap()
}

#[track_caller]
fn check(lines: &[&str], expected: &[&str]) {
    let route = |tool: &Value| {
        ["method", "path_template", "operation"]
            .iter()
            .filter_map(|name| tool[name].as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        api(calls(lines), json!({}))["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(route)
            .collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn a_segment_that_the_answer_holds_is_named_after_its_field() {
    check(
        &[
            r#"GET /articles/hello -> {"data":{"id":1,"slug":"hello"}}"#,
            "GET /articles/feed -> []",
        ],
        &["GET /articles/feed", "GET /articles/{article_slug}"],
    );
    check(
        &[r#"GET /api/tags/rust -> {"name":"rust"}"#],
        &["GET /api/tags/{tag_name}"],
    );
    check(
        &[r#"GET /stock -> {"db_name":"stock"}"#],
        &["GET /{db_name}"],
    );
    check(
        &[r#"GET /v1/projects/a/topics/b -> {"name":"projects/a/topics/b"}"#],
        &["GET /v1/projects/{project_id}/topics/{topic_id}"],
    );
    check(
        &[r#"GET /issues/7 -> {"id":90,"number":7}"#],
        &["GET /issues/{issue_number}"],
    );
    check(
        &[r#"GET /cities/new%20york -> {"name":"new york"}"#],
        &["GET /cities/{city_name}"],
    );
}

#[test]
fn a_list_or_a_create_hands_out_identities_for_nested_collections() {
    check(
        &[
            r#"GET /v1/zones -> {"zones":[{"name":"north"}]}"#,
            r#"POST /v1/zones/north/hosts 201 -> {"id":"web"}"#,
            "DELETE /v1/zones/north/hosts/web 204",
        ],
        &[
            "GET /v1/zones",
            "POST /v1/zones/{zone_name}/hosts",
            "DELETE /v1/zones/{zone_name}/hosts/{host_id}",
        ],
    );
}

#[test]
fn an_owner_and_a_name_are_two_parameters() {
    check(
        &[
            r#"GET /repos/ada/loom -> {"id":1,"name":"loom","owner":{"login":"ada"}}"#,
            "GET /repos/ada/loom/tags",
        ],
        &[
            "GET /repos/{owner}/{repo_name}",
            "GET /repos/{owner}/{repo_name}/tags",
        ],
    );
    check(
        &[
            r#"GET /repos/search -> [{"id":1,"full_name":"ada/loom"}]"#,
            "GET /repos/ada/loom/issues",
        ],
        &["GET /repos/search", "GET /repos/{owner}/{repo_name}/issues"],
    );
}

#[test]
fn a_suffix_stays_outside_the_parameter() {
    check(
        &[
            "GET /things/7.json",
            "GET /things/8.json",
            "POST /things/7:cancel",
            "GET /things/new.json",
        ],
        &[
            "GET /things/new.json",
            "GET /things/{thing_id}.json",
            "POST /things/{thing_id}:cancel",
        ],
    );
}

#[test]
fn route_words_and_versions_stay_literal() {
    check(
        &[
            r#"GET /api/users -> {"name":"users"}"#,
            r#"GET /api/users/me -> {"name":"me"}"#,
        ],
        &["GET /api/users", "GET /api/users/me"],
    );
    for lines in [
        &["GET /1/users", "GET /2/posts"][..],
        &["GET /admin/api/2024-01/iso3166/getUserByIdAndOrgId"],
        &["GET /packages/chart.js"],
    ] {
        check(lines, lines);
    }
    let verbs = [
        "POST /payments/authorize",
        "POST /payments/capture",
        "POST /payments/refund",
    ];
    check(
        &verbs
            .map(|line| format!(r#"{line} -> {{"ok":true}}"#))
            .each_ref()
            .map(String::as_str),
        &verbs,
    );
    check(
        &["GET /rest/api/2/oauth2/getUserByEmailAddress"],
        &["GET /rest/api/2/oauth2/getUserByEmailAddress"],
    );
    check(
        &[
            r#"GET /jobs/1 -> {"a":1}"#,
            r#"GET /jobs/oldest -> {"a":1}"#,
        ],
        &["GET /jobs/oldest", "GET /jobs/{job_id}"],
    );
    check(
        &[r#"GET /jobs/open -> [{"id":1,"state":"open"}]"#],
        &["GET /jobs/open"],
    );
}

#[test]
fn generated_tokens_need_no_proof() {
    for token in [
        "507f1f77bcf86cd799439011",
        "PROJ-12",
        "cus_NffrFeUfNV2Hib",
        "01ARZ3NDEKTSV4RRFFQ69G5FAV",
        "ada%40shop.example",
    ] {
        check(
            &[&format!("DELETE /things/{token}")],
            &["DELETE /things/{thing_id}"],
        );
    }
}

#[test]
fn a_value_that_behaves_like_a_proven_one_joins_it() {
    check(
        &[
            r#"GET /users/ada -> {"login":"ada"}"#,
            "GET /users/nobody 404",
            "GET /users/ada/keys",
            "GET /users/bob/keys",
            "GET /users/suggested -> []",
        ],
        &[
            "GET /users/suggested",
            "GET /users/{user_login}",
            "GET /users/{user_login}/keys",
        ],
    );
    check(
        &[
            "GET /queues/a/depth",
            "GET /queues/b/depth",
            "GET /queues/c/depth",
        ],
        &["GET /queues/{queue_id}/depth"],
    );
}

#[test]
fn graphql_and_json_rpc_split_by_operation() {
    check(
        &[
            r#"POST /graphql <- {"query":"query Books($n: Int) { books { id } }"}"#,
            r#"POST /graphql <- {"query":"{ viewer { id } }"}"#,
            r#"POST /graphql <- {"operationName":"Books","extensions":{}}"#,
            r##"POST /graphql <- {"query":"# a\nfragment F on B { a { b } } query Books { ...F }"}"##,
            "GET /graphql?operationName=Cached",
            r#"POST /rpc <- {"jsonrpc":"2.0","method":"sum"}"#,
            r#"POST /search <- {"query":"books"}"#,
        ],
        &[
            "GET /graphql Cached",
            "POST /graphql Books",
            "POST /graphql viewer",
            "POST /rpc sum",
            "POST /search",
        ],
    );
}

#[test]
fn pages_assets_and_preflights_are_left_out() {
    let preflight = changed(
        call("OPTIONS /things"),
        json!({"/request/headers": [header("Access-Control-Request-Method", "PUT")]}),
    );
    let capture = log(
        "test",
        &[
            typed("GET /things/1", "text/html"),
            typed("GET /robots.txt", "text/plain"),
            preflight,
            typed("GET /things/2 404", "text/html"),
            call("GET /things/3"),
        ],
    );
    let manifest = api(capture.to_string(), json!({}));
    assert_eq!(
        column(&manifest["tools"], "record_ordinals"),
        json!([[3, 4]])
    );
    assert_eq!(
        column(&manifest["excluded"], "reason"),
        json!(["ui-page-or-asset", "preflight", "ui-page-or-asset"])
    );
}

#[test]
fn captures_merge_with_ordinals_that_run_on() {
    let world = Memory::with(calls(&["GET /a/1", "GET /b"])).and("/second", calls(&["GET /a/2"]));
    world
        .run("api", &json!({"capture_paths": [PATH, "/second"]}))
        .unwrap();
    assert_eq!(world.output()["tools"][0]["record_ordinals"], json!([0, 2]));
    assert_eq!(
        place(
            &world
                .run(
                    "api",
                    &json!({"capture_paths": [PATH], "origin": "b.example"})
                )
                .unwrap_err()
        ),
        "origin"
    );
}

fn openapi(lines: &[&str]) -> Value {
    api(calls(lines), json!({"openapi": true}))
}

fn schema<'d>(document: &'d Value, path: &str, status: &str) -> &'d Value {
    &document["paths"][path]["get"]["responses"][status]["content"]["application/json"]["schema"]
}

#[test]
fn samples_merge_into_required_nullable_and_formatted_members() {
    let document = openapi(&[
        r#"GET /a -> {"n":1,"at":"2026-01-05T09:00:00Z","to":"a@b.example","deep":[{"x":true}]}"#,
        r#"GET /a -> {"n":1.5,"at":null,"to":"nobody"}"#,
        r#"GET /a 404 -> "gone""#,
    ]);
    let expected = json!({"type": "object", "required": ["at", "n", "to"], "properties": {
        "n": {"type": "number"}, "at": {"type": ["string", "null"], "format": "date-time"}, "to": {"type": "string"},
        "deep": {"type": "array", "items": {"type": "object", "required": ["x"], "properties": {"x": {"type": "boolean"}}}},
    }});
    assert_eq!(
        (
            schema(&document, "/a", "200"),
            schema(&document, "/a", "404")
        ),
        (&expected, &json!({"type": "string"}))
    );
}

#[test]
fn a_type_that_is_used_twice_is_one_component() {
    let document = openapi(&[
        r#"GET /books/1 -> {"id":1,"title":"a"}"#,
        r#"GET /books -> [{"id":2,"title":null}]"#,
    ]);
    let reference = json!({"$ref": "#/components/schemas/Book"});
    assert_eq!(
        [
            schema(&document, "/books/{book_id}", "200"),
            &schema(&document, "/books", "200")["items"]
        ],
        [&reference; 2]
    );
    assert_eq!(
        document["components"]["schemas"]["Book"]["properties"]["title"]["type"],
        json!(["string", "null"])
    );
}

#[test]
fn parameters_have_the_type_that_all_their_values_have() {
    let document = openapi(&[
        "GET /a/7?page=1&on=true&tag=x&tag=y&zip=007",
        "GET /a/8?page=2",
    ]);
    let parameters = &document["paths"]["/a/{a_id}"]["get"]["parameters"];
    assert_eq!(
        column(parameters, "name"),
        json!(["a_id", "on", "page", "tag", "zip"])
    );
    assert_eq!(
        column(&column(parameters, "schema"), "type"),
        json!(["integer", "boolean", "integer", "array", "string"])
    );
}

#[test]
fn forms_of_both_kinds_are_objects() {
    let multipart =
        "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a\"\r\n\r\nx\r\n--b--";
    let posting = |mime_type: &str, text: &str| {
        changed(
            call("POST /a"),
            json!({"/request/postData": {"mimeType": mime_type, "text": text}}),
        )
    };
    let capture = log(
        "test",
        &[
            posting("application/x-www-form-urlencoded", "a=1&a=2"),
            posting("multipart/form-data; boundary=b", multipart),
        ],
    );
    let content = &api(capture.to_string(), json!({"openapi": true}))["paths"]["/a"]["post"]["requestBody"]
        ["content"];
    assert_eq!(
        content["application/x-www-form-urlencoded"]["schema"]["properties"]["a"]["type"],
        "array"
    );
    assert_eq!(
        content["multipart/form-data"]["schema"]["properties"]["f"],
        json!({"type": "string", "format": "binary"})
    );
}

#[test]
fn security_follows_the_kinds_of_credential_also_from_evidence() {
    let sending = |headers: Value| changed(call("GET /a"), json!({"/request/headers": headers}));
    let capture = log(
        "test",
        &[
            sending(json!([
                header("Authorization", "Bearer a"),
                header("Cookie", "lang=en; sid=1")
            ])),
            sending(json!([header("X-Api-Key", "a")])),
            call("GET /a"),
        ],
    );
    let document = api(
        inspect(capture.to_string(), json!({})).unwrap().to_string(),
        json!({"openapi": true}),
    );
    assert_eq!(
        document["paths"]["/a"]["get"]["security"],
        json!([{}, {"bearer": [], "cookie_sid": []}, {"header_x_api_key": []}])
    );
    assert_eq!(
        document["components"]["securitySchemes"]["bearer"],
        json!({"type": "http", "scheme": "bearer"})
    );
}

#[test]
fn no_captured_value_is_in_the_document_unless_examples_are_asked_for() {
    let capture = calls(&[
        r#"PUT /a/918273?q=SECRET&SECRET&1699918273= <- {"password":"SECRET"} -> {"by_id":{"918273":{"n":918273},"SECRET@a.example":1}}"#,
    ]);
    let document = api(&capture, json!({"openapi": true}));
    ["SECRET", "918273"]
        .iter()
        .for_each(|value| assert_hidden(&document, value));
    assert!(
        api(&capture, json!({"openapi": true, "examples": true}))
            .to_string()
            .contains(r#""examples":["SECRET"]"#)
    );
    assert_eq!(
        view(&capture, json!({"kind": "openapi"})).unwrap()["normalized_result"]["document"],
        document
    );
}

#[test]
fn a_segment_that_spells_a_placeholder_is_not_taken_for_one() {
    let document = openapi(&["GET /u/1", "GET /u/{u_id}"]);
    assert_eq!(
        document["paths"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["/u/%7Bu_id%7D", "/u/{u_id}"]
    );
}
