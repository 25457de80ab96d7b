//! The routes that `api` finds, under the extended rules.

use serde_json::{Value, json};

use crate::notation::{call, call_with_type, har_with_calls};
use crate::support::{
    Memory, PATH, assert_contains, changed, column, error_path, har_document, header, items,
    parse_json, view,
};

/// What the `api` operation writes for a capture, with these further arguments.
pub fn api(capture: impl AsRef<[u8]>, arguments: Value) -> Value {
    let arguments = changed(arguments, json!({"/capture_paths": [PATH]}));
    let output = Memory::with_input(capture).run("api", &arguments).unwrap();
    parse_json(output)
}

/// Checks the routes that are found in these calls. A route is `METHOD TEMPLATE [OPERATION]`.
#[track_caller]
fn check(lines: &[&str], expected_routes: &[&str]) {
    let manifest = api(har_with_calls(lines), json!({}));
    let mut routes = Vec::new();
    for tool in items(&manifest["tools"]) {
        let parts = ["method", "path_template", "operation"].map(|name| tool[name].as_str());
        let known_parts: Vec<&str> = parts.into_iter().flatten().collect();
        routes.push(known_parts.join(" "));
    }
    assert_eq!(routes, expected_routes);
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
    let verb_calls = verbs.map(|line| format!(r#"{line} -> {{"ok":true}}"#));
    check(&verb_calls.each_ref().map(String::as_str), &verbs);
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
fn a_segment_shaped_like_a_generated_id_is_a_parameter_on_one_sample() {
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
fn a_segment_that_behaves_like_a_known_identity_joins_its_parameter() {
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
fn each_entity_set_of_odata_has_its_own_routes() {
    check(
        &[
            r#"GET /svc/Books(7) -> {"stock":7,"ID":7}"#,
            "DELETE /svc/Books(8) 204",
            r#"GET /svc/Authors(7) -> {"d":{"AuthorID":7}}"#,
            "GET /svc/Authors(9)/books",
            r#"GET /svc/People('kim') -> {"UserName":"kim"}"#,
            "GET /svc/People('O''Neil')",
            "GET /svc/Lines(order=3,line=1)",
            "GET /svc/Tags%28Name%3D%27a%27%29",
            "GET /svc/Books/$count",
            "GET /svc/Newest()",
        ],
        &[
            "GET /svc/Authors({AuthorID})",
            "GET /svc/Authors({AuthorID})/books",
            "DELETE /svc/Books({ID})",
            "GET /svc/Books({ID})",
            "GET /svc/Books/$count",
            "GET /svc/Lines({key})",
            "GET /svc/Newest()",
            "GET /svc/People('{UserName}')",
            "GET /svc/Tags%28Name%3D%27{key}%27%29",
        ],
    );
}

#[test]
fn the_tool_of_an_entity_set_is_named_after_it_and_has_the_bare_keys() {
    let capture = har_with_calls(&["GET /People('kim')", "GET /People('lee')"]);
    let tool = &api(&capture, json!({}))["tools"][0];
    assert_eq!(tool["name"], "get_people_by_key");
    assert_eq!(tool["params"][0]["observed_values"], json!(["kim", "lee"]));
    let document = api(&capture, json!({"openapi": true}));
    assert_eq!(
        document["paths"]["/People('{key}')"]["get"]["parameters"][0]["name"],
        "key"
    );
}

#[test]
fn a_procedure_in_the_path_is_never_a_parameter() {
    check(
        &[
            "POST /shop.v1.Books/GetByIdOrUrlAsOf",
            "GET /trpc/s3.v2.byId1",
        ],
        &[
            "POST /shop.v1.Books/GetByIdOrUrlAsOf",
            "GET /trpc/s3.v2.byId1",
        ],
    );
}

#[test]
fn pages_assets_and_preflights_are_left_out() {
    let preflight = changed(
        call("OPTIONS /things"),
        json!({"/request/headers": [header("Access-Control-Request-Method", "PUT")]}),
    );
    let capture = har_document(
        "test",
        &[
            call_with_type("GET /things/1", "text/html"),
            call_with_type("GET /robots.txt", "text/plain"),
            preflight,
            call_with_type("GET /things/2 404", "text/html"),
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
    let world = Memory::with_input(har_with_calls(&["GET /a/1", "GET /b"]))
        .with_file("/second", har_with_calls(&["GET /a/2"]));
    world
        .run("api", &json!({"capture_paths": [PATH, "/second"]}))
        .unwrap();
    assert_eq!(world.output()["tools"][0]["record_ordinals"], json!([0, 2]));
    let unknown_origin = json!({"capture_paths": [PATH], "origin": "b.example"});
    let error = world.run("api", &unknown_origin).unwrap_err();
    assert_eq!(error_path(&error), "origin");
}

#[test]
fn an_identity_is_still_found_among_more_than_can_be_kept() {
    let mut lines = vec![r#"GET /books -> [{"slug": "dune"}]"#.to_owned()];
    // Together these issue 200,000 identities of 120 bytes.
    for page in 0..20 {
        let slugs = Vec::from_iter((0..10_000).map(|index| format!("{page:x>60}{index:x>60}")));
        lines.push(format!("GET /books?page={page} -> {}", json!(slugs)));
    }
    lines.push(r#"GET /shelves -> [{"slug": "attic"}]"#.to_owned());
    let reads = ["GET /books/dune", "GET /books/top", "GET /shelves/attic"];
    let lines = Vec::from_iter(lines.iter().map(String::as_str).chain(reads));
    check(
        &lines,
        &[
            "GET /books",
            "GET /books/top",
            "GET /books/{book_slug}",
            "GET /shelves",
            "GET /shelves/{shelf_slug}",
        ],
    );
}

#[test]
fn calls_that_are_past_the_budget_of_the_views_are_worked_out() {
    let line = format!("GET /{}", "a".repeat(4 << 20));
    let capture = har_with_calls(&[line.as_str(); 13]);
    let error = view(&capture, json!({"kind": "environment-manifest"})).unwrap_err();
    assert_contains(&error["remediation"]["action"], "afterwire api");

    let document = api(&capture, json!({"openapi": true}));
    assert_eq!(document["paths"].as_object().unwrap().len(), 1);
}
