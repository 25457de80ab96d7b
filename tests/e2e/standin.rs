//! `serve` and the `environment-*` commands, over real sockets on loopback.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::server::{Response, Server};
use crate::support::{
    MIB, Run, TempFolder, afterwire, array_items, assert_contains, at_least_one, fixture,
    read_json, repository,
};
use crate::tools::{node, python};

const NEW_AUTHOR: &str = r#"{"name": "Ada Brandt", "country": "DE"}"#;

/// A stand-in for the library in the fixtures, which has authors, books and reviews.
fn serve_library(arguments: &str) -> Server {
    Server::start(&mut afterwire(
        "serve",
        fixture("library/train.har"),
        arguments,
    ))
}

fn create_author(server: &Server) -> Response {
    server.send("POST /api/authors/", &[], NEW_AUTHOR)
}

fn get_state(server: &Server) -> Value {
    server.get_json("/_afterwire/state")
}

fn put_state(server: &Server, document: &str) -> Response {
    server.send("PUT /_afterwire/state", &[], document)
}

fn entity_count(state: &Value) -> usize {
    state["rea_state"]["entities"].as_array().unwrap().len()
}

#[test]
fn what_is_created_is_listed_and_each_answer_says_where_it_comes_from() {
    let server = serve_library("");
    let created = create_author(&server);
    assert_eq!(created.status, 201);
    assert_eq!(created.header("x-afterwire-source"), Some("state"));

    let authors = server.get_json("/api/authors/?country=DE");
    assert_eq!(authors["count"], 1);
    assert_eq!(authors["results"][0], created.json());

    let reviews = server.get_json("/api/reviews/?limit=1");
    let second_page = format!("http://{}/api/reviews/?limit=1&offset=1", server.address);
    assert_eq!(reviews["next"], second_page);

    // No recorded call has this parameter.
    let estimate = server.send(
        "GET /api/books/?colour=red",
        &["Origin: http://localhost:5173"],
        "",
    );
    assert_eq!(estimate.status, 200);
    assert_eq!(estimate.header("x-afterwire-source"), Some("estimate"));
    assert_eq!(estimate.header("x-afterwire-estimated"), Some("/"));
    let exposed_headers = estimate.header("access-control-expose-headers").unwrap();
    assert_contains(exposed_headers, "x-afterwire-estimated");

    let refused = server.send("GET /api/books/1/covers/", &[], "");
    assert_eq!(refused.status, 501);
    assert_eq!(refused.header("x-afterwire-source"), Some("refused"));
    assert_eq!(refused.json()["error"]["reason"], "unknown-route");

    let malformed = server.send("POST /api/authors/", &[], "{cut");
    assert_eq!(malformed.status, 400);

    let journal = server.get_json("/_afterwire/requests");
    assert_eq!(
        journal["requests"][0],
        json!({"method": "POST", "target": "/api/authors/", "body": NEW_AUTHOR, "status": 201, "source": "state"})
    );
    assert_eq!(journal["requests"][3]["estimated"], json!([""]));
    let coverage = server.get_json("/_afterwire/coverage");
    assert_eq!(coverage["writes"]["withheld"], json!([]));
    assert_eq!(array_items(&coverage["operations"]).len(), 17);
}

#[test]
fn without_estimates_what_is_not_sure_is_refused() {
    let server = serve_library("--no-estimates");
    let refused = server.send("GET /api/books/?colour=red", &[], "");
    assert_eq!(refused.status, 501);
    assert_eq!(refused.json()["error"]["nearest"]["path"], "/api/books/");
    assert_eq!(create_author(&server).status, 201);
}

#[test]
fn a_new_bundle_gives_estimates_and_one_of_the_first_release_does_not() {
    let source_of = |serve: &mut Command, line: &str| {
        let response = Server::start(serve).send(line, &[], "");
        response.header("x-afterwire-source").unwrap().to_owned()
    };
    let folder = TempFolder::new();
    let bundle = folder.path("library");
    build_bundle("library/train.har", &bundle).expect_json();
    let mut serve = serve_bundle(&bundle, &bundle);
    let line = "GET /api/books/?colour=red";
    assert_eq!(source_of(&mut serve, line), "estimate");
    assert_eq!(source_of(serve.arg("--no-estimates"), line), "refused");

    let manifest = fixture("released/0.1.0/manifest.json");
    let mut serve = afterwire("environment-serve", manifest, "--evidence");
    serve.arg(fixture("released/0.1.0/visit.json"));
    assert_eq!(
        source_of(&mut serve, "GET /api/tasks?colour=red"),
        "refused"
    );
}

#[test]
fn a_visit_in_two_captures_is_served_as_one() {
    let folder = TempFolder::new();
    let mut har = read_json(&fixture("library/train.har"));
    let entries = array_items(&har["log"]["entries"]).to_vec();
    let first_write = entries
        .iter()
        .position(|entry| entry["request"]["method"] == "POST");
    let (reads, writes) = entries.split_at(first_write.unwrap());
    let [first, second] = [("first.har", reads), ("second.har", writes)].map(|(name, part)| {
        har["log"]["entries"] = json!(part);
        folder.write(name, har.to_string())
    });

    let server = Server::start(afterwire("serve", first, "").arg(second));
    assert_eq!(get_state(&server), get_state(&serve_library("")));
    assert_eq!(
        create_author(&server).header("x-afterwire-source"),
        Some("state")
    );
}

#[test]
fn a_dry_run_says_each_thing_to_record_once() {
    let capture = fixture("apps/jupyterhub/train.har.gz");
    let dry_run = || afterwire("environment-build", &capture, "--dry-run");
    let (text, report) = (dry_run().expect_success(), dry_run().expect_json());
    let operations = array_items(&report["coverage"]["operations"]).iter();
    let advice = operations.filter_map(|operation| operation["to_record"].as_str());
    for to_record in at_least_one("thing to record", advice) {
        assert_eq!(text.matches(to_record).count(), 1, "{text}");
    }
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn apollo_client_creates_lists_and_pages() {
    let capture = fixture("apps/graphene-django/train.har.gz");
    let server = Server::start(&mut afterwire("serve", capture, "--no-estimates"));
    node()
        .arg(repository("tests/tools/check-apollo.mjs"))
        .arg(format!("http://{}", server.address))
        .expect_success();
}

#[test]
fn concurrent_writers_lose_nothing_and_a_reset_gives_the_same_answers_again() {
    let server = serve_library("");
    let initial_state = get_state(&server);
    let first_author = create_author(&server).json();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                for _ in 0..150 {
                    assert_eq!(create_author(&server).status, 201);
                }
            });
        }
    });

    // That makes 1 + 8 × 150 writes, of which the journal keeps the last 1,000.
    assert_eq!(
        entity_count(&get_state(&server)),
        entity_count(&initial_state) + 1201
    );
    let journal = server.get_json("/_afterwire/requests");
    assert_eq!(array_items(&journal["requests"]).len(), 1000);
    assert_eq!(journal["dropped"], 201);

    server.send("POST /_afterwire/reset", &[], "");
    assert_eq!(get_state(&server), initial_state);
    assert_eq!(create_author(&server).json(), first_author);
}

#[test]
fn a_state_document_replaces_the_state_unless_it_has_a_fault() {
    let server = serve_library("");
    let mut without_books = get_state(&server);
    let entities = without_books["rea_state"]["entities"]
        .as_array_mut()
        .unwrap();
    entities.retain(|entity| entity["type"] != "books");
    assert_eq!(put_state(&server, &without_books.to_string()).status, 200);
    assert_eq!(server.get_json("/api/books/")["count"], 0);

    let with_unknown_type = without_books
        .to_string()
        .replacen("\"authors\"", "\"writers\"", 1);
    let refused = put_state(&server, &with_unknown_type);
    assert_eq!(refused.status, 400);
    assert_eq!(
        refused.json()["error"]["pointer"],
        "/rea_state/entities/0/type"
    );
    assert_eq!(get_state(&server), without_books);
}

#[test]
fn exhausted_memory_costs_one_request_and_the_state_comes_back() {
    let server = serve_library("--engine wasm --memory-mib 16");
    // The log of changes holds 1,000, so both it and a checkpoint are needed to restore these.
    for _ in 0..1010 {
        create_author(&server);
    }
    let state_before = get_state(&server);

    let million_arrays = format!("[{}0]", "[],".repeat(1 << 20));
    let failed = put_state(&server, &million_arrays);
    assert_eq!(failed.status, 503);
    assert_eq!(failed.json()["error"]["reason"], "resource_constraint");
    assert_eq!(get_state(&server), state_before);
}

#[test]
fn only_loopback_names_and_pages_are_served_unless_others_are_allowed() {
    let server = serve_library("--allow-host shop.test --allow-origin https://app.test");
    assert!(server.address.starts_with("127.0.0.1:"));

    for target in [
        "/api/books/",
        "/_afterwire/state",
        "/.well-known/agent-env.json",
    ] {
        for (header, status) in [
            ("Host: localhost:1", 200),
            ("Host: shop.test", 200),
            ("Origin: http://localhost:5173", 200),
            ("Origin: https://app.test", 200),
            ("Host: rebound.test", 403),
            ("Host: 192.0.2.1", 403),
            ("Origin: https://other.test", 403),
            ("Origin: null", 403),
        ] {
            let response = server.send(&format!("GET {target}"), &[header], "");
            assert_eq!(response.status, status, "{target} with {header}");
        }
    }
    let response = server.send("POST /mcp", &["Origin: https://other.test"], "{}");
    assert_eq!(response.status, 403);

    // A page that may call gets the CORS headers that its browser asks for.
    let origin = "Origin: http://localhost:5173";
    let preflight_headers = [
        origin,
        "Access-Control-Request-Method: PATCH",
        "Access-Control-Request-Headers: authorization",
    ];
    let preflight = server.send("OPTIONS /api/books/1/", &preflight_headers, "");
    for (name, value) in [
        ("access-control-allow-origin", "http://localhost:5173"),
        ("access-control-allow-methods", "PATCH"),
        ("access-control-allow-headers", "authorization"),
        ("access-control-allow-credentials", "true"),
    ] {
        assert_eq!(preflight.header(name), Some(value));
    }
    let response = server.send("GET /api/books/", &[origin], "");
    let exposed_headers = response.header("access-control-expose-headers").unwrap();
    assert_contains(exposed_headers, "x-afterwire-source");
}

/// Starts a request that declares a body of `length` bytes, and sends only the first of them.
fn start_upload(server: &Server, length: usize) -> TcpStream {
    let mut stream = TcpStream::connect(&server.address).unwrap();
    write!(
        stream,
        "POST /api/authors/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n{{"
    )
    .unwrap();
    stream
}

#[test]
fn a_slow_client_blocks_nobody_and_a_large_body_is_refused_unread() {
    let server = serve_library("");
    let _stalled_upload = start_upload(&server, 100);

    // The limit is 8 MiB.
    let mut response_start = [0; 12];
    start_upload(&server, 9 * MIB)
        .read_exact(&mut response_start)
        .unwrap();
    assert_eq!(&response_start, b"HTTP/1.1 413");

    assert_eq!(server.get_json("/api/books/1/")["id"], 1);
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn the_agentenv_client_resets_gets_and_replaces_the_state() {
    let mut serve = afterwire("serve", fixture("library/train.har"), "");
    serve.env("ENVIRONMENT_NAME", "library");
    let server = Server::start(&mut serve);

    let name_in_card = python(&repository("tests/tools/check_agentenv.py"))
        .arg(format!("http://{}", server.address))
        .expect_success();
    assert_eq!(name_in_card, "library\n");
}

/// `environment-build` of a capture in the fixtures, into the folder `bundle`.
fn build_bundle(fixture_name: &str, bundle: &Path) -> Command {
    let mut build = afterwire("environment-build", fixture(fixture_name), "");
    build.arg(bundle);
    build
}

/// `environment-serve` of the manifest in one bundle, with the Evidence in the same or in another.
fn serve_bundle(manifest_bundle: &Path, evidence_bundle: &Path) -> Command {
    let mut serve = afterwire(
        "environment-serve",
        manifest_bundle.join("manifest.json"),
        "--evidence",
    );
    serve.arg(evidence_bundle.join("evidence.json"));
    serve
}

/// Saves a text file again as Windows PowerShell would: in UTF-16, with a byte order mark.
fn convert_to_utf16(path: &Path) {
    let text = format!("\u{feff}{}", fs::read_to_string(path).unwrap());
    let bytes = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_bundle_is_served_with_its_own_evidence_and_no_other() {
    let folder = TempFolder::new();
    let library = folder.path("library");
    let shop = folder.path("shop");

    let dry_report = build_bundle("library/train.har", &folder.path("dry"))
        .arg("--dry-run")
        .expect_json();
    assert_eq!(dry_report["output_path"], Value::Null);
    assert_eq!(dry_report["coverage"]["reads"]["state"], 6);
    folder.assert_empty();

    let report = build_bundle("library/train.har", &library).expect_json();
    assert_eq!(report["coverage"], dry_report["coverage"]);
    for name in [
        "Dockerfile",
        "README.md",
        "evidence.json",
        "manifest.json",
        "report.json",
    ] {
        assert!(library.join(name).is_file(), "{name}");
    }

    // A bundle is never written over another.
    let error = build_bundle("library/train.har", &library).expect_error();
    assert_eq!(error["code"], "invalid_request");

    let shop_report = build_bundle("bookshop.har", &shop).expect_json();
    assert_contains(
        &shop_report["warnings"].to_string(),
        "The bundle holds a secret (password)",
    );
    assert_eq!(folder.file_names(), ["library", "shop"]);

    convert_to_utf16(&library.join("manifest.json"));
    let error = serve_bundle(&library, &shop)
        .args(["--port", "0"])
        .expect_error();
    assert_eq!(error["code"], "evidence_integrity_mismatch");

    let server = Server::start(&mut serve_bundle(&library, &library));
    assert_eq!(create_author(&server).status, 201);
}

#[test]
fn a_second_visit_is_answered_rightly_on_both_engines() {
    for engine in ["wasm", "native"] {
        let score = afterwire(
            "environment-compare",
            fixture("library/train.har"),
            "--probe",
        )
        .arg(fixture("library/probe.har"))
        .args(["--engine", engine])
        .expect_json();
        let counts = ["right", "close", "off", "refused", "wrong"].map(|name| &score[name]);
        assert_eq!(counts, [50, 0, 0, 0, 0]);
        assert_eq!(score["misses"], json!([]));
    }
}

#[test]
fn large_bodies_reach_every_route_while_other_uploads_stall() {
    let server = serve_library("");
    let stalled: Vec<TcpStream> = (0..16).map(|_| start_upload(&server, 8 * MIB)).collect();
    for mut upload in &stalled {
        upload.write_all(&vec![b' '; MIB]).unwrap();
    }

    // JSON may start with any amount of white space.
    let send_padded = |line, headers: &[&str], body: &Value| {
        let response = server.send(line, headers, &format!("{}{body}", " ".repeat(3 * MIB)));
        assert_eq!(response.status, 200, "{line}");
        response.json()
    };
    let state = get_state(&server);
    send_padded("PUT /_afterwire/state", &[], &state);
    assert_eq!(send_padded("GET /api/books/1/", &[], &json!({}))["id"], 1);

    let rpc = |method| json!({"jsonrpc": "2.0", "id": 1, "method": method});
    let exported = send_padded("POST /agentenv", &[], &rpc("data/get"));
    assert_eq!(exported["result"]["parts"][0]["data"], state);
    let accept = "Accept: application/json, text/event-stream";
    let listed = send_padded("POST /mcp", &[accept], &rpc("tools/list"));
    assert!(!array_items(&listed["result"]["tools"]).is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn many_large_requests_at_once_do_not_add_up_in_memory() {
    let server = serve_library("");
    let body = " ".repeat(4 * MIB);
    let targets = [
        "POST /nowhere",
        "POST /mcp",
        "POST /agentenv",
        "PUT /_afterwire/state",
    ];
    let accept = "Accept: application/json, text/event-stream";
    let before_mib = server.peak_mib();
    std::thread::scope(|scope| {
        for target in targets.repeat(12) {
            let (server, body) = (&server, &body);
            scope.spawn(move || assert_ne!(server.send(target, &[accept], body).status, 503));
        }
    });
    // Together the bodies have 192 MiB.
    let growth_mib = server.peak_mib() - before_mib;
    assert!(growth_mib < 96.0, "{growth_mib} MiB");
}
