//! The targets for the conventions: filter expressions, queries, OData, tRPC, JSON-RPC and GraphQL.
//!
//! An input is a request and then, after a NUL, the body of its response.

use afterwire_api::conventions::expression::{self, Fault};
use afterwire_api::conventions::{
    Answered, Application, Call, Content, Memory, Refusal, Request, Response, Served,
};
use serde_json::json;

use crate::checks::check_operation;
use crate::support::{self, PATH, har};

fn seeds(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|&text| text.into()).collect()
}

pub fn expression_seeds() -> Vec<Vec<u8>> {
    seeds(&[
        "not a lt 3 and contains(tolower(b),'it''s') or tags/any(t: t/n eq datetime'2026')",
        "id NOT IN (1, 2) AND p BETWEEN 1 AND 5 AND tags.`a b` IS NOT NULL",
        r#"g=='sf' && (y=gt=1961 || t?~"é") ; substringof('a',b) eq false"#,
    ])
}

pub fn query_seeds() -> Vec<Vec<u8>> {
    seeds(&[r#"/a.json?a=1&a[b]=2&c[]=%C3%A9&d[0][e]=4&d[1]={"f":[1]}&Action=A&Version=1"#])
}

pub fn odata_seeds() -> Vec<Vec<u8>> {
    seeds(&[
        "/People('O''Neil')/Lines(a=3,b=guid'1')/Tags%28ID%3D%27é%27%29\0{\"ID\":\"é\"}",
        "/Books(7)?$filter=a eq 1&$orderby=a desc,b&$top=2&$expand=a($select=b)&$count=true",
    ])
}

pub fn trpc_seeds() -> Vec<Vec<u8>> {
    seeds(&[concat!(
        r#"/trpc/a.get,b.get?batch=1&input={"0":{"json":{"id":7}}}"#,
        "\0",
        r#"[{"result":{"data":{"json":{"at":"1"},"meta":{"values":{"at":["Date"]}}}}},"#,
        r#"{"error":{"json":{"message":"é","data":{"code":"NOT_FOUND","httpStatus":404}}}}]"#,
    )])
}

pub fn json_rpc_seeds() -> Vec<Vec<u8>> {
    seeds(&[concat!(
        r#"[{"jsonrpc":"2.0","id":1,"method":"a","params":[1]},{"jsonrpc":"2.0","method":"b"}]"#,
        "\0",
        r#"[{"id":1,"error":{"code":-32601,"message":"é"}}]"#,
    )])
}

pub fn graphql_seeds() -> Vec<Vec<u8>> {
    seeds(&[concat!(
        "# é\nquery Q($n: [Int!] = [1]) @live { b: node(id: \"\\u00e9\", w: {a: [A, $n, 1.5]}) { __typename ...F ",
        "... on Named @skip(if: false) { name(s: \"\"\"a\"\"\") } } } ",
        "fragment F on Book { id reviews(first: $n) { edges { node { id } } } }\0",
        r#"{"data":{"b":{"__typename":"Book","id":7,"name":"A","reviews":{"edges":[{"node":null}]}}},"#,
        r#""errors":[{"message":"a","path":["b"],"locations":[]}]}"#,
    )])
}

/// Parses a filter. A fault must be at a place in it.
pub fn run_expression(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Err(Fault::Malformed { offset }) = expression::parse(&text) {
        assert!(offset <= text.chars().count());
    }
}

/// Takes the request for the path and the query of a `GET`.
pub fn run_target(input: &[u8]) {
    let (target, reply) = split(input);
    check_exchange(
        "GET",
        &format!("/{}", target.trim_start_matches('/')),
        "",
        &reply,
    );
}

/// Takes the request for the body of a `POST`.
pub fn run_body(input: &[u8]) {
    let (body, reply) = split(input);
    check_exchange("POST", "/rpc", &body, &reply);
}

/// Takes the request for a document. Then it is a persisted query, known only by its response.
pub fn run_graphql(input: &[u8]) {
    let (document, reply) = split(input);
    for body in [
        json!({"query": document}),
        json!({"doc_id": 1, "variables": {"n": 1}}),
    ] {
        let capture = check_exchange("POST", "/graphql", &body.to_string(), &reply);
        let arguments = json!({"capture_paths": [PATH], "graphql": true});
        match support::Memory::with_input(capture).run("api", &arguments) {
            // The schema goes to a terminal as it is.
            Ok(sdl) => assert!(sdl.iter().all(|byte| matches!(byte, b'\n' | b' '..=b'~'))),
            Err(error) => assert_eq!(error["code"], "unsupported_target"),
        }
    }
}

fn split(input: &[u8]) -> (String, String) {
    let text = String::from_utf8_lossy(input);
    let (request, reply) = text.split_once('\0').unwrap_or((&text, "{}"));
    (request.to_owned(), reply.to_owned())
}

/// Answers each call with the recorded result of its operation.
struct Replaying {
    recorded: Vec<(Call, Response)>,
    calls_made: usize,
}

impl Application for Replaying {
    fn call(&mut self, call: Call) -> Result<Answered, Refusal> {
        self.calls_made += 1;
        let found = self
            .recorded
            .iter()
            .find(|(recorded, _)| recorded.address == call.address);
        let (_, response) = found.ok_or_else(|| Refusal::new("unknown-route", ""))?;
        Ok(Answered {
            response: response.clone(),
            doubts: Vec::new(),
        })
    }
}

/// Learns from an exchange and serves its request, which must make no call if it is malformed. Then
/// puts it through the operations that look for its name, and gives that capture.
fn check_exchange(method: &str, target: &str, body: &str, reply: &str) -> String {
    let request = Request {
        body: Content::parse("application/json", body),
        ..Request::new(method, target)
    };
    let response = Response {
        status: 200,
        headers: Vec::new(),
        body: Content::parse("application/json", reply),
    };
    let mut memory = Memory::default();
    memory.observe(&request, &response);
    let mut application = Replaying {
        recorded: memory.read(&request, &response),
        calls_made: 0,
    };
    if let Ok(Served::Malformed(_)) = memory.serve(&request, &mut application) {
        assert_eq!(application.calls_made, 0);
    }

    let capture = har(json!({
        "/request/method": method,
        "/request/url": format!("https://shop.example{target}"),
        "/request/postData": {"mimeType": "application/json", "text": body},
        "/response/content/text": reply,
    }));
    check_operation(capture.as_bytes(), "stats", json!({})).unwrap();
    let arguments = json!({"capture_paths": [PATH], "openapi": true});
    support::Memory::with_input(&capture)
        .run("api", &arguments)
        .unwrap();
    capture
}
