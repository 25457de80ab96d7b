//! The operation of a call, and an error under a 2xx, in rows, filters, `stats`, `diff` and `show`.

use serde_json::{Value, json};

use crate::notation::{call, call_with_type, har_with_calls};
use crate::support::{
    Memory, PATH, changed, column, flow, gzip, har_with_entries, header, inspect, list, matching,
    parse_json, show, view,
};

const BOOKS: &str = r#"POST /graphql <- {"query":"query Books { books { id } }"}"#;
const SHELVES: &str = r#"POST /graphql <- {"query":"query Shelves { shelves { id } }"}"#;
const DENIED: &str =
    r#"{"data":null,"errors":[{"message":"No.","extensions":{"code":"FORBIDDEN"}}]}"#;

/// Checks the operation in an entry's row, both where the HAR is skimmed and where it is read whole.
#[track_caller]
fn check_entry(entry: Value, expected: Option<&str>) {
    let capture = har_with_entries(&[entry]);
    assert_eq!(
        list(&capture)[0].get("operation"),
        expected.map(Value::from).as_ref()
    );
    assert_eq!(show(&capture, 0)["operation"].as_str(), expected);
}

#[track_caller]
fn check(line: &str, expected: Option<&str>) {
    check_entry(call(line), expected);
}

#[track_caller]
fn check_document(document: &str, expected: Option<&str>) {
    check(
        &format!("POST /q <- {}", json!({"query": document})),
        expected,
    );
}

fn post(mime_type: &str, text: &str) -> Value {
    let post_data = json!({"mimeType": mime_type, "text": text});
    changed(call("POST /"), json!({"/request/postData": post_data}))
}

#[test]
fn a_graphql_document_is_named_after_its_operation_or_its_first_field() {
    check_document("mutation Add($n: In = {a: \"}\"}) { add }", Some("Add"));
    check_document(
        "# c {\nfragment F on B { a(s: \"}\") { b } } query Q { ...F }",
        Some("Q"),
    );
    check_document(
        "query ($n: Int) @cached { me: viewer { id } }",
        Some("viewer"),
    );
    check_document("{ find(text: \"\"\"a \" )\"\"\") { id } }", Some("find"));
    check(
        r#"POST /q <- {"query":"query A { a } query B { b }","operationName":"B"}"#,
        Some("B"),
    );
    check("GET /q?query=%7Bbooks%7Bid%7D%7D", Some("books"));
    check_entry(
        post("application/graphql", "{ books { id } }"),
        Some("books"),
    );
    check_entry(
        post("application/x-www-form-urlencoded", "query=query+F+%7Ba%7D"),
        Some("F"),
    );
}

#[test]
fn a_search_or_a_payment_names_no_operation() {
    for search in [
        "red shoes",
        "query",
        r#"{"match": "a"}"#,
        r#"{app="web"}"#,
        "{}",
    ] {
        check_document(search, None);
    }
    check("GET /search?query=shoes", None);
    check(
        r#"POST /payments <- {"id":7,"method":"card","amount":5}"#,
        None,
    );
    check(
        r#"POST /rpc <- {"jsonrpc":"2.0","method":"free text\u001b"}"#,
        None,
    );
}

#[test]
fn a_persisted_query_has_its_name_or_the_start_of_its_hash() {
    let extensions = json!({"persistedQuery": {"version": 1, "sha256Hash": "7f3a90c1".repeat(8)}});
    let named = json!({"operationName": "Books", "extensions": extensions});
    check(&format!("POST /q <- {named}"), Some("Books"));
    let unnamed = json!({"extensions": extensions});
    check(
        &format!("POST /q <- {unnamed}"),
        Some("persisted:7f3a90c17f3a"),
    );
    check("GET /q?doc_id=42&variables=%7B%7D", Some("persisted:42"));
}

#[test]
fn a_batch_is_named_after_its_distinct_operations_up_to_a_limit() {
    check(
        r#"POST /q <- [{"query":"{b}"},{"query":"{a}"},{"query":"{b}"}]"#,
        Some("a+b"),
    );
    let calls = vec![json!({"jsonrpc": "2.0", "method": "tools/call"}); 101];
    check(
        &format!("POST /rpc <- {}", json!(calls)),
        Some("tools/call+…"),
    );
}

#[test]
fn a_header_or_a_form_can_name_the_operation() {
    let with_header = |name, value| {
        changed(
            call("POST /"),
            json!({"/request/headers": [header(name, value)]}),
        )
    };
    check_entry(
        with_header("X-Amz-Target", "Db_2012.PutItem"),
        Some("Db_2012.PutItem"),
    );
    check_entry(
        with_header("SOAPAction", "\"http://a.example/s#GetPrice\""),
        Some("GetPrice"),
    );
    let form = "Action=ListQueues&Version=2012-11-05";
    check_entry(
        post("application/x-www-form-urlencoded", form),
        Some("ListQueues"),
    );
}

#[test]
fn a_compressed_request_is_read() {
    let body = gzip(br#"{"jsonrpc":"2.0","method":"sum"}"#);
    let capture = flow(json!({
        "/request/method": "b:POST",
        "/request/headers": [["b:Content-Type", "b:application/json"], ["b:Content-Encoding", "b:gzip"]],
        "/request/content": format!("x:{}", hex::encode(body)),
    }));
    assert_eq!(list(capture)[0]["operation"], "sum");
}

#[test]
fn the_filter_finds_an_operation_in_a_batch_and_in_a_path() {
    let capture = har_with_calls(&[
        BOOKS,
        r#"POST /graphql <- [{"query":"query Books { a }"},{"query":"query BooksSold { a }"}]"#,
        "GET /trpc/book.list,book.count?batch=1",
        "POST /twirp/shop.v1.Books/Get",
        "GET /books",
    ]);
    assert_eq!(matching(&capture, "operation:books"), [0, 1]);
    assert_eq!(matching(&capture, "operation:Books+BooksSold"), [1]);
    assert_eq!(matching(&capture, "operation:book.count,*/Get"), [2, 3]);
    assert_eq!(matching(&capture, "-operation:*"), [4]);
    assert_eq!(list(&capture)[2].get("operation"), None);
}

#[test]
fn the_filter_takes_a_route_as_api_and_stats_print_it() {
    let capture = har_with_calls(&[
        "GET /books/7?full=1",
        "DELETE /books/dune/",
        "GET /books/search",
        "GET /books/7/reviews",
        "GET /books",
        "GET /Books%287%29",
        BOOKS,
        SHELVES,
    ]);
    assert_eq!(matching(&capture, "route:/books/{book_id}"), [0, 1]);
    assert_eq!(matching(&capture, "route:/books/{id}/"), [0, 1]);
    assert_eq!(matching(&capture, "route:/books/"), [4]);
    assert_eq!(matching(&capture, "route:*/reviews"), [3]);
    assert_eq!(matching(&capture, "(route:/Books({ID}))"), [5]);
    assert_eq!(
        matching(&capture, r#"route:"GET shop.example/books/{id}""#),
        [0]
    );
    assert_eq!(matching(&capture, r#"route:"POST /graphql Shelves""#), [7]);
    assert!(matching(&capture, "route:other.example/books").is_empty());

    for filter in ["route:books", "route:/books/{id"] {
        let refusal = Memory::with_input(&capture).call("list", json!({"filter": filter}));
        assert_eq!(refusal.unwrap_err()["code"], "invalid_request");
    }
}

#[test]
fn an_error_in_the_place_that_its_protocol_has_for_one_is_a_failure() {
    let rpc = r#"POST /rpc <- {"jsonrpc":"2.0","id":1,"method":"sum"}"#;
    let event = "event: message\ndata: {\"id\":1,\"error\":{\"code\":-1}}\n\n";
    let failures = har_with_entries(&[
        call(&format!("{BOOKS} -> {DENIED}")),
        call(&format!(
            r#"{BOOKS} -> {{"data":{{"books":[]}},"errors":[{{"message":"a"}}]}}"#
        )),
        call(&format!("POST /graphql -> {DENIED}")),
        call(&format!(
            r#"{rpc} -> [{{"result":1}},{{"error":{{"code":-32601}}}}]"#
        )),
        call_with_type(&format!("{rpc} -> {event}"), "text/event-stream"),
        call(r#"GET /trpc/a,b?batch=1 207 -> [{"result":{}},{"error":{"json":{"code":-32004}}}]"#),
    ]);
    assert_eq!(matching(&failures, "is:failed"), [0, 1, 2, 3, 4, 5]);

    let successes = har_with_calls(&[
        &format!(r#"{BOOKS} -> {{"data":{{"errors":[{{"line":1}}]}},"errors":[]}}"#),
        &format!(r#"{rpc} -> {{"result":{{"error":"full"}},"error":null}}"#),
        r#"GET /jobs/7 -> {"error":"full","errors":[{"message":"a"}]}"#,
    ]);
    assert!(matching(&successes, "is:failed").is_empty());
}

#[test]
fn stats_and_show_name_the_operation_and_its_error() {
    let denied = format!("{BOOKS} -> {DENIED}");
    let capture = har_with_calls(&[BOOKS, SHELVES, &denied, "GET /A(1)", "GET /B('x')"]);
    let stats = Memory::with_input(&capture)
        .call("stats", json!({}))
        .unwrap();
    assert_eq!(stats["failed"], 1);
    assert_eq!(
        stats["failures"][0]["endpoint"],
        "POST shop.example/graphql Books"
    );
    assert_eq!(stats["failures"][0]["cause"], "GraphQL error FORBIDDEN");
    assert_eq!(
        stats["repeated"][0]["request"],
        "POST https://shop.example/graphql Books"
    );
    assert_eq!(
        column(&stats["endpoints"], "name"),
        json!([
            "POST shop.example/graphql Books",
            "GET shop.example/A({id})",
            "GET shop.example/B('{id}')",
            "POST shop.example/graphql Shelves",
        ])
    );
    assert_eq!(show(&capture, 2)["error"], "GraphQL error FORBIDDEN: No.");
}

#[test]
fn diff_pairs_calls_by_operation_and_shows_a_new_error() {
    let second = har_with_calls(&[SHELVES, &format!("{BOOKS} -> {DENIED}")]);
    let world = Memory::with_input(har_with_calls(&[BOOKS, SHELVES])).with_file("b", second);
    let diff = parse_json(
        world
            .run("diff", &json!({"capture_paths": [PATH, "b"]}))
            .unwrap(),
    );
    assert_eq!((&diff["same"], &diff["changed"]), (&json!(1), &json!(1)));
    assert_eq!(diff["items"][0]["b"]["operation"], "Books");
    assert_eq!(
        diff["items"][0]["changes"][0]["b"],
        r#""GraphQL error FORBIDDEN""#
    );
}

#[test]
fn evidence_with_declared_values_gives_no_name_out_of_a_body() {
    let capture = har_with_calls(&[BOOKS]);
    let plain = inspect(&capture, json!({})).unwrap().to_string();
    assert_eq!(list(&plain)[0]["operation"], "Books");

    let declared = inspect(&capture, json!({"sensitive_values": ["hunter2"]}))
        .unwrap()
        .to_string();
    assert_eq!(list(&declared)[0].get("operation"), None);
    assert!(
        view(
            &declared,
            json!({"kind": "list", "filter": "operation:Books"})
        )
        .is_err()
    );
}
