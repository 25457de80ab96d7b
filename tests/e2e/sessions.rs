//! Sessions, overrides, the journal and the report of `serve`, over real sockets on loopback.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};

use crate::server::{Response, Server};
use crate::support::{Run, TempFolder, afterwire, array_items, error_message, fixture, read_json};

fn serve_library(arguments: &str) -> Command {
    afterwire("serve", fixture("library/train.har"), arguments)
}

/// One client of a server, which names its session in each request.
struct Session<'s>(&'s Server, &'s str);

impl Session<'_> {
    fn send(&self, method_and_target: &str, body: &str) -> Response {
        let Self(server, name) = self;
        let session = format!("x-afterwire-session: {name}");
        let accept = "Accept: application/json, text/event-stream";
        server.send(method_and_target, &[&session, accept], body)
    }

    fn create_author(&self, name: &str) -> Response {
        let author = json!({"name": name, "country": "DE"});
        self.send("POST /api/authors/", &author.to_string())
    }

    fn author_names(&self) -> Vec<Value> {
        let page = self.send("GET /api/authors/?country=DE", "").json();
        let authors = array_items(&page["results"]).iter();
        authors.map(|author| author["name"].clone()).collect()
    }

    /// A JSON-RPC response.
    fn call(&self, path: &str, method: &str, params: &Value) -> Value {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.send(&format!("POST {path}"), &call.to_string()).json()
    }
}

#[test]
fn every_route_is_in_the_session_that_its_request_names() {
    let server = Server::start(&mut serve_library(""));
    let [a, b] = ["a", "b"].map(|name| Session(&server, name));
    a.create_author("Ann");
    let author = json!({"body": {"name": "Bo", "country": "DE"}});
    b.call(
        "/mcp",
        "tools/call",
        &json!({"name": "post_authors", "arguments": author}),
    );
    assert_eq!(a.author_names(), ["Ann"]);
    assert_eq!(b.author_names(), ["Bo"]);
    assert_eq!(server.get_json("/api/authors/?country=DE")["count"], 0);

    let writes = b
        .send(
            "GET /_afterwire/requests?filter=method%3APOST+body%3ABo",
            "",
        )
        .json();
    assert_eq!(array_items(&writes["requests"]).len(), 1);
    let misspelled = b.send("GET /_afterwire/requests?filtre=a", "");
    assert_eq!(misspelled.status, 200);
    assert_eq!(
        misspelled.json()["warnings"][0],
        "The journal ignores any parameter but filter."
    );

    let state_of_a = a.call("/agentenv", "data/get", &json!({}))["result"].take();
    assert_eq!(
        state_of_a["parts"][0]["data"],
        a.send("GET /_afterwire/state", "").json()
    );
    b.call("/agentenv", "data/add", &state_of_a);
    a.call("/agentenv", "data/reset", &json!({}));
    assert!(a.author_names().is_empty());
    assert_eq!(b.author_names(), ["Ann"]);
}

#[test]
fn one_session_too_many_is_refused_on_every_route_until_another_ends() {
    let server = Server::start(&mut serve_library("--max-sessions 1"));
    let [a, b] = ["a", "b"].map(|name| Session(&server, name));
    a.create_author("Ann");
    assert_eq!(b.create_author("Bo").status, 503);
    assert_eq!(
        b.call("/agentenv", "data/get", &json!({}))["error"]["code"],
        -32000
    );
    let result = b.call("/mcp", "tools/call", &json!({"name": "get_authors"}));
    assert_eq!(
        result["result"]["structuredContent"]["error"]["reason"],
        "too-many-sessions"
    );
    a.send("DELETE /_afterwire/session", "");
    assert_eq!(b.create_author("Bo").status, 201);
}

#[test]
fn sessions_come_back_from_exhausted_memory_with_all_that_they_had() {
    let server = Server::start(&mut serve_library("--engine wasm --memory-mib 16"));
    let [long, short, reset] = ["long", "short", "reset"].map(|name| Session(&server, name));
    short.create_author("Bo");
    reset.create_author("Cy");
    // Past 1,000 changes, a checkpoint takes the place of this session's log and of no other.
    for _ in 0..1010 {
        long.create_author("Ann");
    }
    reset.send("POST /_afterwire/reset", "");
    short.send(
        "POST /_afterwire/overrides",
        r#"{"match": "/books", "status": 418}"#,
    );
    let long_state = long.send("GET /_afterwire/state", "").json();

    let million_arrays = format!("[{}0]", "[],".repeat(1 << 20));
    assert_eq!(
        short.send("PUT /_afterwire/state", &million_arrays).status,
        503
    );
    assert_eq!(long.send("GET /_afterwire/state", "").json(), long_state);
    assert!(reset.author_names().is_empty());
    assert_eq!(short.author_names(), ["Bo"]);
    assert_eq!(short.send("GET /api/books/", "").status, 418);
    let journal = short.send("GET /_afterwire/requests", "").json();
    assert_eq!(array_items(&journal["requests"]).len(), 3);
}

/// Sends a request on a connection of its own, and leaves the response unread.
fn start_request(server: &Server, method_and_target: &str, headers: &str, body: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&server.address).unwrap();
    let length = body.len();
    let head = format!("{method_and_target} HTTP/1.1\r\nHost: localhost\r\n{headers}");
    write!(stream, "{head}Content-Length: {length}\r\n\r\n{body}").unwrap();
    stream
}

#[test]
fn overrides_are_added_listed_and_removed_and_one_can_break_the_connection() {
    let server = Server::start(&mut serve_library(""));
    let overrides = r#"[{"match": "/api/books/", "status": 503, "body": "later", "delay_ms": 1},
        {"match": "/api/authors/", "abort": true}]"#;
    assert_eq!(
        server
            .send("POST /_afterwire/overrides", &[], overrides)
            .status,
        200
    );
    let overridden = server.send("GET /api/books/", &[], "");
    assert_eq!(overridden.status, 503);
    assert_eq!(overridden.header("x-afterwire-source"), Some("override"));

    let all_that_comes = |headers| {
        let mut text = String::new();
        let mut stream = start_request(&server, "GET /api/authors/", headers, "");
        stream.read_to_string(&mut text).unwrap();
        text
    };
    assert_eq!(all_that_comes(""), "");
    assert!(all_that_comes("User-Agent: Mozilla/5.0\r\n").contains("content-length: 2, 3\r\n"));
    assert_eq!(
        server.get_json("/_afterwire/overrides")["overrides"][1]["used"],
        2
    );

    server.send("DELETE /_afterwire/overrides/2", &[], "");
    assert_eq!(server.send("GET /api/authors/", &[], "").status, 200);
    server.send("DELETE /_afterwire/overrides", &[], "");
    assert_eq!(server.send("GET /api/books/", &[], "").status, 200);
}

#[test]
fn a_delayed_answer_holds_up_no_other_even_if_both_requests_are_large() {
    let server = Server::start(&mut serve_library(""));
    let slow = r#"{"match": "/slow", "delay_ms": 600000}"#;
    server.send("POST /_afterwire/overrides", &[], slow);
    let large = " ".repeat(100_000);
    let mut delayed = start_request(&server, "POST /slow", "", &large);
    while server.get_json("/_afterwire/overrides")["overrides"][0]["used"] == 0 {}

    assert_eq!(
        server
            .send("POST /other", &[], &large)
            .header("x-afterwire-source"),
        Some("refused")
    );
    delayed.set_nonblocking(true).unwrap();
    assert!(
        delayed.read(&mut [0]).is_err(),
        "the delayed answer has come"
    );
}

#[test]
fn a_file_of_overrides_holds_in_each_session_and_a_bad_one_stops_the_start() {
    let folder = TempFolder::new();
    let good = folder.write("good.json", r#"[{"match": "/api/books/", "status": 500}]"#);
    let server = Server::start(serve_library("--overrides").arg(good));
    assert_eq!(
        Session(&server, "a").send("GET /api/books/", "").status,
        500
    );

    let bad = folder.write("bad.json", r#"[{"match": "a", "times": 0}]"#);
    let error = serve_library("--port 0 --overrides")
        .arg(bad)
        .expect_error();
    assert_eq!(
        error_message(&error),
        "overrides[0].times must be 1 or more"
    );
}

#[cfg(unix)]
#[test]
fn a_signal_writes_the_report_which_never_replaces_the_capture() {
    let folder = TempFolder::new();
    let path = folder.path("missing.json");
    let server = Server::start(serve_library("--report").arg(&path));
    Session(&server, "a").send("GET /api/loans/1/", "");
    Session(&server, "b").send("GET /api/loans/2/", "");
    let report = server.get_json("/_afterwire/report");
    assert_eq!(report["operations"][0]["operation"], "GET /api/loans/{id}/");
    assert!(server.terminate().success());
    assert_eq!(read_json(&path), report);

    let capture = folder.write(
        "visit.har",
        std::fs::read(fixture("library/train.har")).unwrap(),
    );
    let error = afterwire("serve", &capture, "--port 0 --report")
        .arg(&capture)
        .expect_error();
    assert!(error_message(&error).starts_with("report "));
}

#[test]
fn a_slip_in_a_control_route_changes_nothing_and_is_not_a_call_of_the_application() {
    let server = Server::start(&mut serve_library(""));
    let client = Session(&server, "a");
    let cached = r#"{"match": "logo", "body": "x", "headers": {"cache-control": "max-age=5"}}"#;
    client.send("POST /_afterwire/overrides", cached);

    assert_eq!(
        client.send("DELETE /_afterwire/overrides?id=7", "").status,
        400
    );
    let misspelled = client.send("GET /_afterwire/journal", "").json();
    assert_eq!(
        misspelled["error"]["message"],
        "there is no such control route"
    );
    let journal = client.send("GET /_afterwire/requests?_=1767603600000", "");
    assert_eq!(journal.json()["requests"], json!([]));
    assert_eq!(
        server.get_json("/_afterwire/report")["operations"],
        json!([])
    );
    let logo = client.send("GET /logo", "");
    let caching = logo
        .headers
        .iter()
        .filter(|(name, _)| name == "cache-control");
    assert_eq!(
        Vec::from_iter(caching.map(|(_, value)| value)),
        ["max-age=5"]
    );
}
