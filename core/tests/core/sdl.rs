//! The GraphQL schema that `api` writes. `tests/e2e/graphql.rs` holds such schemas against graphql-js.

use serde_json::{Value, json};

use crate::notation::call;
use crate::support::{Memory, PATH, error_path, har_with_entries, inspect, view};

/// A call of `query`, without variables, that was answered with `data`.
fn answered(query: &str, data: Value) -> Value {
    let mut reply = json!({});
    reply["data"] = data;
    exchange(&json!({"query": query}), &reply)
}

fn exchange(request: &Value, reply: &Value) -> Value {
    call(&format!("POST /graphql <- {request} -> {reply}"))
}

fn sdl(entries: &[Value], origin: Option<&str>) -> Result<String, Value> {
    let arguments = json!({"capture_paths": [PATH], "graphql": true, "origin": origin});
    let output = Memory::with_input(har_with_entries(entries)).run("api", &arguments)?;
    Ok(String::from_utf8(output).unwrap())
}

/// Checks the definitions of a schema. Each is on one line, without comments and descriptions.
#[track_caller]
fn check(entries: &[Value], expected: &[&str]) {
    let text = sdl(entries, None).unwrap();
    let on_one_line = |definition: &str| {
        let lines = definition
            .lines()
            .filter(|line| !line.starts_with(['#', '"']));
        Vec::from_iter(lines.map(str::trim)).join(" ")
    };
    assert_eq!(
        Vec::from_iter(text.split("\n\n").skip(1).map(on_one_line)),
        expected
    );
}

#[test]
fn a_type_has_the_fields_of_every_place_where_it_was_seen() {
    let books = json!([{"__typename": "Book", "price": 2, "tags": ["a"]}]);
    check(
        &[
            answered(
                "{ one: book(id: 7) { ...F } } fragment F on Book { id price }",
                json!({"one": {"id": "7", "price": 2.5}}),
            ),
            answered(
                "{ all { __typename price tags note @skip(if: true) } }",
                json!({"all": books}),
            ),
        ],
        &[
            "type Query { book(id: Int): Book all: [Book] }",
            "type Book { id: ID price: Float tags: [String] note: Unknown }",
            "scalar Unknown",
        ],
    );
}

#[test]
fn several_types_in_one_place_make_a_union_or_an_interface() {
    let hits = json!([{"__typename": "Book", "name": "Dune"}, {"__typename": "Shelf"}]);
    check(
        &[
            answered(
                "{ search { __typename ... on Named { name } } }",
                json!({"search": hits}),
            ),
            answered(
                r#"{ node(id: "1") { id ... on Book { year } } }"#,
                json!({"node": {"id": "1", "year": 1965}}),
            ),
        ],
        &[
            "type Query { search: [SearchResult] node(id: ID): Node }",
            "type Book implements Named & Node { year: Int id: ID name: String }",
            "interface Named { name: String }",
            "interface Node { id: ID }",
            "union SearchResult = Book | Shelf",
            "type Shelf { _unknown: Unknown }",
            "scalar Unknown",
        ],
    );
}

#[test]
fn types_without_a_name_are_called_after_their_fields_and_are_one_unless_they_contradict() {
    let edges = json!({"edges": [{"node": {"title": "Dune"}}]});
    check(
        &[
            answered(
                "{ allBooks { edges { node { title } } } }",
                json!({"allBooks": edges}),
            ),
            answered(
                "{ bookById { year } book { title { text } } }",
                json!({"bookById": {"year": 1}, "book": {"title": {"text": "a"}}}),
            ),
            answered(
                "mutation { addBook { ok } }",
                json!({"addBook": {"ok": true}}),
            ),
        ],
        &[
            "type Query { allBooks: BookConnection bookById: Book book: Book }",
            "type Mutation { addBook: AddBookPayload }",
            "type AddBookPayload { ok: Boolean }",
            "type Book { year: Int title: Title }",
            "type Book2 { title: String }",
            "type BookConnection { edges: [BookEdge] }",
            "type BookEdge { node: Book2 }",
            "type Title { text: String }",
        ],
    );
}

#[test]
fn variables_name_the_types_that_literals_and_values_fill_in() {
    let request = json!({
        "query": "query ($ids: [ID!]!, $where: Where, $state: BookState!, $day: Date) { state(ids: $ids, where: $where, is: $state, on: $day) }",
        "variables": {"ids": ["1"], "where": {"year": 1965, "order": "desc"}, "state": "LENT", "day": "2026-01-05"},
    });
    check(
        &[
            exchange(&request, &json!({"data": {"state": "LENT"}})),
            answered(
                "{ state(ids: [2], where: {order: asc}, page: {size: 5}) }",
                json!({"state": "LOST"}),
            ),
        ],
        &[
            "type Query { state(ids: [ID!]!, where: Where, is: BookState, on: Date, page: StatePageInput): BookState }",
            "enum BookState { LENT LOST }",
            "scalar Date",
            "input StatePageInput { size: Int }",
            "input Where { order: WhereOrder year: Int }",
            "enum WhereOrder { asc desc }",
        ],
    );
}

#[test]
fn root_types_keep_their_own_names_and_directives_are_declared() {
    check(
        &[answered(
            "query @cached(ttl: 5) { __typename n @cached }",
            json!({"__typename": "query_root", "n": 1}),
        )],
        &[
            "schema { query: query_root }",
            "directive @cached(ttl: Int) on QUERY | FIELD",
            "type query_root { n: Int }",
        ],
    );
}

#[test]
fn batches_and_persisted_queries_count_and_what_is_left_out_is_said() {
    let persisted = |hash| json!({"persistedQuery": {"sha256Hash": hash}});
    let batch = json!([{"query": "{ a }", "extensions": persisted("1")}, {"query": "{ b }"}]);
    let refusal =
        json!({"errors": [{"message": "Cannot query field", "locations": [{"line": 1}]}]});
    let entries = [
        exchange(
            &json!({"extensions": persisted("1")}),
            &json!({"errors": [{"message": "PersistedQueryNotFound"}]}),
        ),
        exchange(
            &batch,
            &json!([{"data": {"a": null}}, {"data": {"b": true}}]),
        ),
        exchange(
            &json!({"extensions": persisted("1")}),
            &json!({"data": {"a": 1}}),
        ),
        exchange(
            &json!({"extensions": persisted("2")}),
            &json!({"data": {"c": 1}}),
        ),
        exchange(&json!({"query": "{ typo }"}), &refusal),
        answered("{ ...F } fragment F on Query { ...F }", json!({})),
    ];
    check(&entries, &["type Query { a: Int b: Boolean }"]);
    let text = sdl(&entries, None).unwrap();
    for reason in [
        "the id of the document",
        "refused the document",
        "past a limit",
    ] {
        assert!(text.contains(&format!("{reason}: 1 operation.")), "{text}");
    }
}

#[test]
fn operations_that_no_schema_could_fit_are_reported() {
    let entries = [
        answered("{ a }", json!({"a": 1})),
        answered("{ a { b } }", json!({"a": null})),
    ];
    assert!(sdl(&entries, None).unwrap().contains("contradict"));
}

#[test]
fn no_captured_value_is_in_the_schema() {
    let request = json!({
        "query": r#"mutation ($input: Login!) { login(input: $input, otp: "HUNTER") { __typename token } }"#,
        "variables": {"input": {"password": "HUNTER", "by": {"hunter@a.example": 1}}},
    });
    let reply = json!({"data": {"login": {"__typename": "hunter\u{1b}", "token": "HUNTER"}}});
    let text = sdl(&[exchange(&request, &reply)], None).unwrap();
    assert!(
        text.contains("password: String") && !text.to_lowercase().contains("hunter"),
        "{text}"
    );
}

#[test]
fn one_origin_is_described_and_a_capture_without_graphql_is_refused() {
    let elsewhere = call(r#"POST https://b.example/q <- {"query":"{ b }"}"#);
    let entries = [
        elsewhere,
        answered("{ a }", json!({"a": 1})),
        answered("{ a }", json!({"a": 2})),
    ];
    check(&entries, &["type Query { a: Int }"]);
    assert!(sdl(&entries, None).unwrap().contains("1 other origin"));
    assert!(
        sdl(&entries, Some("b.example"))
            .unwrap()
            .contains("b: Unknown")
    );
    assert_eq!(
        error_path(&sdl(&entries, Some("c.example")).unwrap_err()),
        "origin"
    );
    assert_eq!(
        sdl(&[call("GET /a")], None).unwrap_err()["code"],
        "unsupported_target"
    );
}

#[test]
fn the_view_has_the_same_schema_unless_values_were_declared() {
    let entries = [answered("{ a }", json!({"a": 1}))];
    let capture = har_with_entries(&entries);
    let evidence = view(&capture, json!({"kind": "graphql"})).unwrap();
    assert_eq!(
        evidence["normalized_result"]["schema"],
        sdl(&entries, None).unwrap()
    );
    assert_eq!(evidence["confidence"], "inferred");

    let declared = inspect(&capture, json!({"sensitive_values": ["hunter2"]})).unwrap();
    assert!(view(declared.to_string(), json!({"kind": "graphql"})).is_err());
}
