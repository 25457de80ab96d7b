//! `serve` and the `environment-*` commands, over real sockets on loopback.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;

use serde_json::{Value, json};

use crate::server::Server;
use crate::support::*;

const NEW_AUTHOR: &str = r#"{"name": "Ada Brandt", "country": "DE"}"#;

fn library() -> Server {
    Server::start(&mut afterwire("serve", fixture("library/train.har"), ""))
}

#[test]
fn what_is_created_is_listed_and_each_answer_says_where_it_comes_from() {
    let server = library();
    let created = server.send("POST /api/authors/", &[], NEW_AUTHOR);
    assert_eq!(
        (created.status, created.header("x-afterwire-source")),
        (201, Some("state"))
    );
    let listed = server.get("/api/authors/?country=DE");
    assert_eq!(
        (&listed["count"], &listed["results"][0]),
        (&json!(1), &created.json())
    );
    assert_eq!(
        server.get("/api/reviews/?limit=1")["next"],
        format!("http://{}/api/reviews/?limit=1&offset=1", server.address)
    );

    let refused = server.send("GET /api/books/?colour=red", &[], "");
    assert_eq!(
        (refused.status, refused.header("x-afterwire-source")),
        (501, Some("refused"))
    );
    assert_eq!(refused.json()["error"]["nearest"]["path"], "/api/books/");
    assert_eq!(server.send("POST /api/authors/", &[], "{cut").status, 400);

    let journal = server.get("/_afterwire/requests");
    assert_eq!(
        journal["requests"][0],
        json!({"method": "POST", "target": "/api/authors/", "body": NEW_AUTHOR, "status": 201, "source": "state"})
    );
    assert_eq!(
        server.get("/_afterwire/coverage")["writes"]["withheld"],
        json!([])
    );
}

#[test]
fn concurrent_writers_lose_nothing_and_a_reset_gives_the_same_answers_again() {
    let server = library();
    let (initial, first) = (
        server.get("/_afterwire/state"),
        server.send("POST /api/authors/", &[], NEW_AUTHOR).json(),
    );
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                (0..150).for_each(|_| {
                    assert_eq!(
                        server.send("POST /api/authors/", &[], NEW_AUTHOR).status,
                        201
                    )
                })
            });
        }
    });
    let count = |state: &Value| state["rea_state"]["entities"].as_array().unwrap().len();
    assert_eq!(
        count(&server.get("/_afterwire/state")),
        count(&initial) + 1201
    );
    let journal = server.get("/_afterwire/requests");
    assert_eq!(
        (
            journal["requests"].as_array().unwrap().len(),
            &journal["dropped"]
        ),
        (1000, &json!(201))
    );

    server.send("POST /_afterwire/reset", &[], "");
    assert_eq!(
        (
            server.get("/_afterwire/state"),
            server.send("POST /api/authors/", &[], NEW_AUTHOR).json()
        ),
        (initial, first)
    );
}

#[test]
fn a_state_document_replaces_the_state_unless_it_has_a_fault() {
    let server = library();
    let mut document = server.get("/_afterwire/state");
    document["rea_state"]["entities"]
        .as_array_mut()
        .unwrap()
        .retain(|own| own["type"] != "books");
    assert_eq!(
        server
            .send("PUT /_afterwire/state", &[], &document.to_string())
            .status,
        200
    );
    assert_eq!(server.get("/api/books/")["count"], 0);

    let refused = server.send(
        "PUT /_afterwire/state",
        &[],
        &document
            .to_string()
            .replacen("\"authors\"", "\"writers\"", 1),
    );
    assert_eq!(
        (refused.status, &refused.json()["error"]["pointer"]),
        (400, &json!("/rea_state/entities/0/type"))
    );
    assert_eq!(server.get("/_afterwire/state"), document);
}

#[test]
fn exhausted_memory_costs_one_request_and_the_state_comes_back() {
    let server = Server::start(&mut afterwire(
        "serve",
        fixture("library/train.har"),
        "--engine wasm --memory-mib 16",
    ));
    // More than the log of changes holds, so that both it and a checkpoint are needed.
    (0..1010).for_each(|_| drop(server.send("POST /api/authors/", &[], NEW_AUTHOR)));
    let before = server.get("/_afterwire/state");
    let failed = server.send(
        "PUT /_afterwire/state",
        &[],
        &format!("[{}0]", "[],".repeat(1 << 20)),
    );
    assert_eq!(
        (failed.status, &failed.json()["error"]["reason"]),
        (503, &json!("resource_constraint"))
    );
    assert_eq!(server.get("/_afterwire/state"), before);
}

#[test]
fn only_loopback_names_and_pages_are_served_unless_others_are_allowed() {
    let server = Server::start(&mut afterwire(
        "serve",
        fixture("library/train.har"),
        "--allow-host shop.test --allow-origin https://app.test",
    ));
    assert!(server.address.starts_with("127.0.0.1:"));
    for target in [
        "/api/books/",
        "/_afterwire/state",
        "/.well-known/agent-env.json",
    ] {
        let status = |header: &str| server.send(&format!("GET {target}"), &[header], "").status;
        assert_eq!(
            [
                "Host: localhost:1",
                "Host: shop.test",
                "Origin: http://localhost:5173",
                "Origin: https://app.test"
            ]
            .map(status),
            [200; 4]
        );
        assert_eq!(
            [
                "Host: rebound.test",
                "Host: 192.0.2.1",
                "Origin: https://other.test",
                "Origin: null"
            ]
            .map(status),
            [403; 4]
        );
    }
    assert_eq!(
        server
            .send("POST /mcp", &["Origin: https://other.test"], "{}")
            .status,
        403
    );

    let asking = [
        "Origin: http://localhost:5173",
        "Access-Control-Request-Method: PATCH",
        "Access-Control-Request-Headers: authorization",
    ];
    let preflight = server.send("OPTIONS /api/books/1/", &asking, "");
    let allowed = ["origin", "methods", "headers", "credentials"]
        .map(|own| preflight.header(&format!("access-control-allow-{own}")));
    assert_eq!(
        allowed.map(Option::unwrap),
        ["http://localhost:5173", "PATCH", "authorization", "true"]
    );
    assert!(
        server
            .send("GET /api/books/", &asking[..1], "")
            .header("access-control-expose-headers")
            .unwrap()
            .contains("x-afterwire-source")
    );
}

#[test]
fn a_slow_client_blocks_nobody_and_a_large_body_is_refused_unread() {
    let server = library();
    let declare = |length: usize| {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        write!(
            stream,
            "POST /api/authors/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n{{"
        )
        .unwrap();
        stream
    };
    let (_slow, mut status) = (declare(100), [0; 12]);
    declare(9 << 20).read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
    assert_eq!(server.get("/api/books/1/")["id"], 1);
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn the_agentenv_client_resets_gets_and_replaces_the_state() {
    let server = Server::start(
        afterwire("serve", fixture("library/train.har"), "").env("ENVIRONMENT_NAME", "library"),
    );
    assert_eq!(
        python(&repository("tests/tools/check_agentenv.py"))
            .arg(format!("http://{}", server.address))
            .text(),
        "library\n"
    );
}

#[test]
fn a_bundle_is_served_with_its_own_evidence_and_no_other() {
    let (folder, capture) = (Folder::new(), fixture("library/train.har"));
    let build = |capture: &Path, name: &str, arguments: &str| {
        afterwire("environment-build", capture, arguments)
            .arg(folder.path(name))
            .json()
    };
    let dry = build(&capture, "dry", "--dry-run");
    assert_eq!(
        (
            &dry["output_path"],
            &dry["coverage"]["reads"]["state"],
            folder.names().len()
        ),
        (&Value::Null, &json!(6), 0)
    );
    assert_eq!(build(&capture, "library", "")["coverage"], dry["coverage"]);
    let files = [
        "Dockerfile",
        "README.md",
        "evidence.json",
        "manifest.json",
        "report.json",
    ];
    assert!(
        files
            .iter()
            .all(|name| folder.path("library").join(name).is_file())
    );
    assert_eq!(
        afterwire("environment-build", &capture, "")
            .arg(folder.path("library"))
            .error()["code"],
        "invalid_request"
    );

    let warnings = build(&fixture("bookshop.har"), "shop", "")["warnings"].to_string();
    assert!(
        warnings.contains("The bundle holds a secret (password)"),
        "{warnings}"
    );
    assert_eq!(folder.names(), ["library", "shop"]);

    // As Windows PowerShell would save it again.
    let manifest = format!(
        "\u{feff}{}",
        std::fs::read_to_string(folder.path("library/manifest.json")).unwrap()
    );
    folder.file(
        "library/manifest.json",
        Vec::from_iter(manifest.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    let serve = |evidence: &str| {
        let mut serve = afterwire(
            "environment-serve",
            folder.path("library/manifest.json"),
            "--evidence",
        );
        serve.arg(folder.path(evidence));
        serve
    };
    assert_eq!(
        serve("shop/evidence.json").args(["--port", "0"]).error()["code"],
        "evidence_integrity_mismatch"
    );
    assert_eq!(
        Server::start(&mut serve("library/evidence.json"))
            .send("POST /api/authors/", &[], NEW_AUTHOR)
            .status,
        201
    );
}

#[test]
fn a_second_visit_is_answered_rightly_on_both_engines() {
    for engine in ["wasm", "native"] {
        let score = afterwire(
            "environment-compare",
            fixture("library/train.har"),
            "--engine",
        )
        .args([engine, "--probe"])
        .arg(fixture("library/probe.har"))
        .json();
        assert_eq!(
            score,
            json!({"right": 50, "refused": 0, "wrong": 0, "misses": []})
        );
    }
}
