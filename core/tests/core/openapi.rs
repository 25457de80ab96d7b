//! The OpenAPI document that `api` writes.

use serde_json::{Value, json};

use crate::api::api;
use crate::notation::{call, har_with_calls};
use crate::support::{assert_hidden, changed, column, har_document, header, inspect, view};

/// The OpenAPI document of these calls.
fn openapi(lines: &[&str]) -> Value {
    api(har_with_calls(lines), json!({"openapi": true}))
}

/// The schema of the JSON response with that status to `GET path`.
fn response_schema<'d>(document: &'d Value, path: &str, status: &str) -> &'d Value {
    &document["paths"][path]["get"]["responses"][status]["content"]["application/json"]["schema"]
}

#[test]
fn samples_merge_into_required_nullable_and_formatted_members() {
    let document = openapi(&[
        r#"GET /a -> {"n":1,"at":"2026-01-05T09:00:00Z","to":"a@b.example","deep":[{"x":true}]}"#,
        r#"GET /a -> {"n":1.5,"at":null,"to":"nobody"}"#,
        r#"GET /a 404 -> "gone""#,
    ]);
    let expected = json!({
        "type": "object",
        "required": ["at", "n", "to"],
        "properties": {
            "n": {"type": "number"},
            "at": {"type": ["string", "null"], "format": "date-time"},
            "to": {"type": "string"},
            "deep": {
                "type": "array",
                "items": {
                    "type": "object",
                    "required": ["x"],
                    "properties": {"x": {"type": "boolean"}},
                },
            },
        },
    });
    assert_eq!(response_schema(&document, "/a", "200"), &expected);
    assert_eq!(
        response_schema(&document, "/a", "404"),
        &json!({"type": "string"})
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
        response_schema(&document, "/books/{book_id}", "200"),
        &reference
    );
    assert_eq!(
        response_schema(&document, "/books", "200")["items"],
        reference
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
fn url_encoded_and_multipart_forms_are_objects() {
    let multipart =
        "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a\"\r\n\r\nx\r\n--b--";
    let post_with_body = |mime_type: &str, text: &str| {
        changed(
            call("POST /a"),
            json!({"/request/postData": {"mimeType": mime_type, "text": text}}),
        )
    };
    let capture = har_document(
        "test",
        &[
            post_with_body("application/x-www-form-urlencoded", "a=1&a=2"),
            post_with_body("multipart/form-data; boundary=b", multipart),
        ],
    );
    let document = api(capture.to_string(), json!({"openapi": true}));
    let content = &document["paths"]["/a"]["post"]["requestBody"]["content"];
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
    let get_with_headers =
        |headers: Value| changed(call("GET /a"), json!({"/request/headers": headers}));
    let capture = har_document(
        "test",
        &[
            get_with_headers(json!([
                header("Authorization", "Bearer a"),
                header("Cookie", "lang=en; sid=1")
            ])),
            get_with_headers(json!([header("X-Api-Key", "a")])),
            call("GET /a"),
        ],
    );
    let evidence = inspect(capture.to_string(), json!({})).unwrap();
    let document = api(evidence.to_string(), json!({"openapi": true}));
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
    let capture = har_with_calls(&[
        r#"PUT /a/918273?q=SECRET&SECRET&1699918273= <- {"password":"SECRET"} -> {"by_id":{"918273":{"n":918273},"SECRET@a.example":1}}"#,
    ]);
    let document = api(&capture, json!({"openapi": true}));
    assert_hidden(&document, "SECRET");
    assert_hidden(&document, "918273");

    let with_examples = api(&capture, json!({"openapi": true, "examples": true}));
    assert!(
        with_examples
            .to_string()
            .contains(r#""examples":["SECRET"]"#)
    );

    let evidence = view(&capture, json!({"kind": "openapi"})).unwrap();
    assert_eq!(evidence["normalized_result"]["document"], document);
}

#[test]
fn a_segment_that_spells_a_placeholder_is_not_taken_for_one() {
    let document = openapi(&["GET /u/1", "GET /u/{u_id}"]);
    let paths = document["paths"].as_object().unwrap();
    let templates: Vec<_> = paths.keys().collect();
    assert_eq!(templates, ["/u/%7Bu_id%7D", "/u/{u_id}"]);
}

#[test]
fn a_placeholder_past_the_compared_segments_has_the_name_of_its_parameter() {
    let deep = "/a".repeat(33);
    let document = openapi(&[&format!("GET {deep}/7/2026-01-05/8")]);
    let operation = &document["paths"][format!("{deep}/{{id}}/{{date}}/{{id_2}}")]["get"];
    assert_eq!(
        column(&operation["parameters"], "name"),
        json!(["id", "date", "id_2"])
    );
}

#[test]
fn a_title_replaces_the_host() {
    let capture = har_with_calls(&["GET /a"]);
    assert_eq!(
        api(&capture, json!({"openapi": true}))["info"]["title"],
        "shop-example"
    );
    let titled = api(&capture, json!({"openapi": true, "title": "Shop"}));
    assert_eq!(titled["info"]["title"], "Shop");
    let evidence = view(&capture, json!({"kind": "openapi", "title": "Shop"})).unwrap();
    assert_eq!(evidence["normalized_result"]["document"], titled);
}

#[test]
fn repeated_choices_are_an_enum_but_names_secrets_and_single_values_are_not() {
    let line = |state: &str, wrap: &str, name: &str, kind: &str| {
        let body = json!({
            "state": state, "wrap": [wrap, null], "owner": name, "code": wrap, "kind": kind, "role": "user",
        });
        format!("GET /a?sort={state}&q={name} -> {body}")
    };
    let mut lines = vec![line("open", "GIFT", "kim", "big"); 3];
    lines.extend(vec![line("closed", "PLAIN", "lee", "small"); 5]);
    lines.push(line("open", "GIFT", "kim", "rare"));
    let document = openapi(&Vec::from_iter(lines.iter().map(String::as_str)));

    let properties = &response_schema(&document, "/a", "200")["properties"];
    assert_eq!(properties["state"]["enum"], json!(["closed", "open"]));
    assert_eq!(
        properties["wrap"]["items"]["enum"],
        json!(["GIFT", "PLAIN", null])
    );
    for name in ["owner", "code", "kind", "role"] {
        assert_eq!(properties[name], json!({"type": "string"}), "{name}");
    }
    assert_eq!(
        column(&document["paths"]["/a"]["get"]["parameters"], "schema"),
        json!([{"type": "string"}, {"type": "string", "enum": ["closed", "open"]}])
    );
}

#[test]
fn headers_that_the_client_chose_are_parameters_and_credentials_never_are() {
    let names = [
        "X-Page-Size",
        "Prefer",
        "Idempotency-Key",
        "Accept",
        "User-Agent",
        "Sec-Fetch-Mode",
        ":path",
        "Authorization",
        "Cookie",
        "X-API-Key",
        "X-CSRF-Token",
        "X-Client-Secret",
    ];
    let headers = names.map(|name| {
        header(
            name,
            if name == "X-Page-Size" {
                "20"
            } else {
                "hunter2"
            },
        )
    });
    let entry = changed(call("GET /a"), json!({"/request/headers": headers}));
    let capture = har_document("test", &[entry]).to_string();
    let document = api(capture, json!({"openapi": true, "examples": true}));
    assert_eq!(
        document["paths"]["/a"]["get"]["parameters"],
        json!([
            {"name": "idempotency-key", "in": "header", "schema": {"type": "string"}},
            {"name": "prefer", "in": "header", "schema": {"type": "string"}},
            {"name": "x-page-size", "in": "header", "schema": {"type": "integer"}},
        ])
    );
    assert_hidden(&document, "hunter2");
}
