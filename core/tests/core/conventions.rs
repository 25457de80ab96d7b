//! The conventions: which calls an exchange is, and how their results become a response.

use afterwire_api::conventions::expression::{self, Expression, Fault};
use afterwire_api::conventions::{
    Address, Answered, Application, Call, Content, Memory, Refusal, Request, Response, Served,
};
use afterwire_api::value::Json;
use serde_json::{Value, json};

use crate::support::parse_json;

fn to_json(value: &Value) -> Json {
    Json::parse(&value.to_string()).unwrap()
}

fn body_of(response: &Response) -> Value {
    parse_json(response.body.value().unwrap_or_default().serialize())
}

fn post(target: &str, body: &Value) -> Request {
    Request {
        body: Content::Json(to_json(body)),
        ..Request::new("POST", target)
    }
}

fn graphql(document: &str) -> Request {
    post("/graphql", &json!({"query": document}))
}

fn name_of(call: &Call) -> String {
    match &call.address {
        Address::Procedure { name, .. } => name.to_string(),
        Address::Route {
            method, segments, ..
        } => format!("{method} {}", segments.join(" ")),
    }
}

/// An application that answers each call with the recorded result of the same operation.
#[derive(Default)]
struct Recorded {
    memory: Memory,
    results: Results,
}

#[derive(Default)]
struct Results {
    recorded: Vec<(Call, Response)>,
    calls_made: usize,
}

impl Application for Results {
    fn call(&mut self, call: Call) -> Result<Answered, Refusal> {
        self.calls_made += 1;
        let found = self
            .recorded
            .iter()
            .find(|(recorded, _)| recorded.address == call.address);
        let (_, response) = found.ok_or_else(|| Refusal::new("unknown-route", name_of(&call)))?;
        Ok(Answered {
            response: response.clone(),
            doubts: Vec::new(),
        })
    }
}

impl Recorded {
    fn new(request: &Request, reply: &Value) -> Self {
        let response = Response::json(200, to_json(reply));
        let mut application = Self::default();
        application.memory.observe(request, &response);
        application.results.recorded = application.memory.read(request, &response);
        application
    }

    /// The name, the arguments and the result of each recorded call.
    fn calls(&self) -> Value {
        let describe = |(call, result): &(Call, Response)| {
            json!([
                name_of(call),
                parse_json(call.arguments.serialize()),
                body_of(result)
            ])
        };
        self.results.recorded.iter().map(describe).collect()
    }

    #[track_caller]
    fn answer(&mut self, request: &Request) -> Value {
        match self.memory.serve(request, &mut self.results).unwrap() {
            Served::Answered(answered) => body_of(&answered.response),
            Served::Malformed(response) => panic!("{response:?}"),
        }
    }

    /// Checks that a request gets an error with `part` in it, and makes no call.
    #[track_caller]
    fn check_malformed(&mut self, request: &Request, part: &str) {
        let calls_before = self.results.calls_made;
        let Ok(Served::Malformed(response)) = self.memory.serve(request, &mut self.results) else {
            panic!("it is not taken for malformed");
        };
        let body = body_of(&response).to_string();
        assert!(body.contains(part), "{part} is not in {body}");
        assert_eq!(self.results.calls_made, calls_before);
    }
}

fn bookshop() -> Recorded {
    let book = json!({"__typename": "Book", "id": 7, "title": "Dune", "year": 1965});
    let request = graphql("{ book(id: 7) { __typename id title year } }");
    Recorded::new(&request, &json!({"data": {"book": book}}))
}

#[test]
fn each_root_field_and_each_nested_list_with_arguments_is_a_call() {
    let query = "query ($id: ID!, $n: Int = 2) { one: book(id: $id) { ...F reviews(first: $n) { stars } } count }
                 fragment F on Book { id name: title }";
    let request = post("/graphql", &json!({"query": query, "variables": {"id": 7}}));
    let book = json!({"id": 7, "name": "Dune", "reviews": [{"stars": 5}]});
    let recorded = Recorded::new(&request, &json!({"data": {"one": book, "count": 1}}));
    assert_eq!(
        recorded.calls(),
        json!([
            ["Query.book", {"body": {"id": 7}}, {"data": {"id": 7, "title": "Dune"}}],
            ["Book.reviews", {"body": {"first": 2}, "parent": 7}, {"data": [{"stars": 5}]}],
            ["Query.count", {"body": {}}, {"data": 1}],
        ])
    );
}

#[test]
fn any_selection_of_fields_that_were_seen_is_answered() {
    let query = "{ b: book(id: 7) { name: title year @skip(if: true) ... on Book { id } } }";
    let expected = json!({"data": {"b": {"name": "Dune", "id": 7}}});
    assert_eq!(bookshop().answer(&graphql(query)), expected);

    let batch = post(
        "/graphql",
        &json!([{"query": query}, {"query": "{ __typename }"}]),
    );
    assert_eq!(
        bookshop().answer(&batch),
        json!([expected, {"data": {"__typename": "Query"}}])
    );
}

#[test]
fn a_field_that_was_never_seen_is_refused() {
    let Recorded {
        mut memory,
        mut results,
    } = bookshop();
    let served = memory.serve(&graphql("{ book(id: 7) { price } }"), &mut results);
    assert_eq!(served.err().unwrap().reason, "unknown-field");
}

#[test]
fn a_persisted_query_is_answered_once_its_document_has_come() {
    let mut application = bookshop();
    let extensions = json!({"persistedQuery": {"sha256Hash": "abc"}});
    let hash_alone = post("/graphql", &json!({"extensions": extensions}));
    application.check_malformed(&hash_alone, "PERSISTED_QUERY_NOT_FOUND");

    let both = json!({"extensions": extensions, "query": "{ book(id: 7) { year } }"});
    application.answer(&post("/graphql", &both));
    assert_eq!(
        application.answer(&hash_alone),
        json!({"data": {"book": {"year": 1965}}})
    );
}

#[test]
fn a_malformed_document_gets_an_error_and_makes_no_call() {
    let mut application = bookshop();
    application.check_malformed(&graphql("{ book(id: 7) { title }"), "Syntax Error");
    application.check_malformed(&graphql("{ book { ...F } }"), "Unknown fragment");
    application.check_malformed(
        &graphql("{ ...F } fragment F on Q { ...F }"),
        "within itself",
    );
    application.check_malformed(
        &graphql("query ($id: ID!) { book(id: $id) { id } }"),
        "not provided",
    );
    application.check_malformed(
        &Request::new("GET", "/graphql?query=mutation{book{id}}"),
        "GET",
    );
    let batch = json!([{"query": "{ book { id } }"}, {"query": "query {"}]);
    application.check_malformed(&post("/graphql", &batch), "Syntax Error");
}

#[test]
fn depth_aliases_fields_and_batches_have_limits() {
    let mut application = bookshop();
    let deep = format!("{}id{}", "{ book ".repeat(60) + "{", "}".repeat(61));
    application.check_malformed(&graphql(&deep), "deeper than 48");

    let aliased = |count| {
        let fields: String = (0..count).map(|index| format!("a{index}: id ")).collect();
        graphql(&format!("{{ book {{ {fields} }} }}"))
    };
    assert_eq!(application.answer(&aliased(200))["data"]["book"]["a199"], 7);
    application.check_malformed(&aliased(201), "200 aliases");

    let doubling = |level| format!("fragment F{level} on Q {{ ...F{0} ...F{0} }}", level + 1);
    let fragments: String = (0..30).map(doubling).collect();
    let bomb = format!("{{ ...F0 }} {fragments} fragment F30 on Q {{ __typename }}");
    application.check_malformed(&graphql(&bomb), "10000 fields");

    let queries = vec![json!({"query": "{ __typename }"}); 101];
    application.check_malformed(&post("/graphql", &json!(queries)), "at most 100");
    let calls = vec![json!({"jsonrpc": "2.0", "id": 1, "method": "sum"}); 101];
    application.check_malformed(&post("/rpc", &json!(calls)), "at most 100");
    let names = ["a.b"; 101].join(",");
    application.check_malformed(
        &Request::new("GET", &format!("/trpc/{names}?batch=1")),
        "at most 100",
    );
}

#[test]
fn a_json_rpc_batch_is_matched_by_id_and_answered_under_new_ids() {
    let call =
        |id: Value, method| json!({"jsonrpc": "2.0", "id": id, "method": method, "params": [1]});
    let request = post("/rpc", &json!([call(json!(1), "a"), call(json!(2), "b")]));
    let replies = json!([{"id": 2, "result": "B"}, {"id": 1, "result": "A"}]);
    let mut application = Recorded::new(&request, &replies);
    assert_eq!(
        application.calls(),
        json!([["a", {"body": [1]}, {"result": "A"}], ["b", {"body": [1]}, {"result": "B"}]])
    );
    let answer = application.answer(&post("/rpc", &call(json!("x"), "b")));
    assert_eq!(answer, json!({"id": "x", "result": "B"}));
    application.check_malformed(&Request::new("POST", "/rpc"), "-32700");
    application.check_malformed(&post("/rpc", &json!({"id": 1})), "-32600");
}

#[test]
fn a_trpc_batch_is_unwrapped_and_wrapped_again() {
    let request = Request::new(
        "GET",
        r#"/trpc/a.get,b.get?batch=1&input={"0":{"json":{"id":7}}}"#,
    );
    let dated = json!({"json": {"at": "2026-01-05"}, "meta": {"values": {"at": ["Date"]}}});
    let replies = json!([{"result": {"data": dated}}, {"result": {"data": {"json": 2}}}]);
    let mut application = Recorded::new(&request, &replies);
    assert_eq!(
        application.calls(),
        json!([
            ["a.get", {"body": {"id": 7}}, {"result": {"data": {"at": "2026-01-05"}}}],
            ["b.get", {}, {"result": {"data": 2}}],
        ])
    );
    assert_eq!(
        application.answer(&Request::new("GET", "/trpc/a.get")),
        replies[0]
    );
    application.check_malformed(&Request::new("GET", "/trpc/a.get?input={"), "BAD_REQUEST");
}

#[test]
fn a_target_header_names_the_call() {
    let targeted = |body| Request {
        headers: vec![("x-amz-target".into(), "Db.Get".into())],
        ..post("/", &body)
    };
    let mut application = Recorded::new(&targeted(json!({"Key": 1})), &json!({}));
    assert_eq!(
        application.calls(),
        json!([["Db.Get", {"body": {"Key": 1}}, {}]])
    );
    application.check_malformed(&targeted(json!([])), "SerializationException");
}

#[test]
fn odata_keys_are_segments_and_malformed_options_are_errors() {
    let request = Request::new("GET", "/People('O''Neil')/Lines(order=3,line=1)?$top=1");
    let mut application = Recorded::new(&request, &json!({}));
    assert_eq!(
        application.calls(),
        json!([["GET People O'Neil Lines 1 3", {"query": {"$top": "1"}}, {}]])
    );
    for (query, part) in [
        ("$top=-1", "whole number"),
        ("$filter=price lt", "character 7"),
        ("$orderby=name upward", "asc or desc"),
        ("$expand=a($top=1", "parenthesis"),
        ("$top=1&$search=\"tea pot", "quote"),
        ("$top=1&$search=(tea OR pot", "parenthesis"),
        (&format!("$filter={}", "(".repeat(40)), "deeper than 32"),
    ] {
        application.check_malformed(&Request::new("GET", &format!("/People?{query}")), part);
    }
    let mut update = Request::new("PATCH", "/People(1)");
    update.body = Content::parse("application/json", r#"{"name": "#);
    application.check_malformed(&update, "not JSON");
}

#[test]
fn a_query_is_read_as_a_tree() {
    let tree = |query| {
        parse_json(
            Request::new("GET", &format!("/?{query}"))
                .query_tree()
                .serialize(),
        )
    };
    assert_eq!(
        tree("a=1&a=2&b[]=3&c[0]=4"),
        json!({"a": ["1", "2"], "b": ["3"], "c": ["4"]})
    );
    assert_eq!(
        tree(r#"a[b][c]=1&a[d]={"e":2}"#),
        json!({"a": {"b": {"c": "1"}, "d": {"e": 2}}})
    );
    assert_eq!(tree("a=1&a[b]=2"), json!({"a": "1", "a[b]": "2"}));
    let long_name = format!("a{}", "[b]".repeat(12));
    assert_eq!(tree(&format!("{long_name}=1")), json!({long_name: "1"}));
}

/// An expression in a notation with every parenthesis, as in `and(a = 1, not(b in 2|3))`.
fn spelled(expression: &Expression) -> String {
    let list = |terms: &[Expression]| Vec::from_iter(terms.iter().map(spelled)).join(", ");
    match expression {
        Expression::Comparison(test) => format!(
            "{} {} {}",
            test.field,
            test.operator,
            test.operands.join("|")
        ),
        Expression::And(terms) => format!("and({})", list(terms)),
        Expression::Or(terms) => format!("or({})", list(terms)),
        Expression::Not(term) => format!("not({})", spelled(term)),
    }
}

#[test]
fn one_grammar_reads_the_common_filter_expressions() {
    for (text, expected) in [
        (
            "a lt 3 and contains(tolower(b),'it''s') or c",
            "or(and(a lt 3, b contains it's), c = true)",
        ),
        ("tags/any(t: t/name eq 'new')", "tags/name eq new"),
        (
            "id NOT IN (1, 2) AND p BETWEEN 1 AND 5",
            "and(not(id IN 1|2), p between 1|5)",
        ),
        (
            "g='sf' && (y>1961 || t~\"dune\")",
            "and(g = sf, or(y > 1961, t ~ dune))",
        ),
        ("g==sf;y=gt=1961", "and(g == sf, y gt 1961)"),
    ] {
        assert_eq!(spelled(&expression::parse(text).unwrap()), expected);
    }
    assert_eq!(
        expression::parse("price add 1 gt 2"),
        Err(Fault::Unsupported)
    );
    assert_eq!(
        expression::parse("a eq 'open"),
        Err(Fault::Malformed { offset: 5 })
    );
}
