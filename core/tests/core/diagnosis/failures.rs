//! Failed calls that no cause of a browser's explains.

use super::*;

fn get(path: &str) -> Call {
    call(&format!("GET https://api.test{path}"))
}

#[test]
fn failures_go_by_route_with_what_finds_them_in_the_log() {
    let failing = |path| get(path).status(500).gets("X-Request-Id: r-17");
    diagnose(&[
        failing("/books/1"),
        failing("/books/2"),
        failing("/authors"),
        get("/cart").status(422),
    ])
    .are(&[
        "error server-error [0,1]",
        "error server-error [2]",
        "error client-error [3]",
    ])
    .say("2 calls to GET api.test/books/{id} failed with 500")
    .say("at 2026-01-05T09:00:00.000Z, with x-request-id r-17");
}

#[test]
fn a_gateway_that_fails_on_every_route_is_one_cause() {
    diagnose(&["/a", "/b", "/c", "/d"].map(|path| get(path).status(503)))
        .are(&["error server-error [0,1,2,3]"]);
}

#[test]
fn the_servers_own_words_are_found_in_the_usual_places() {
    let cases = [
        (
            "application/json",
            r#"{"error":{"message":"Card declined.","code":"card_declined"}}"#,
            "Card declined. (card_declined)",
        ),
        (
            "application/json",
            r#"{"title":"Bad Request","detail":"No such plan"}"#,
            "No such plan",
        ),
        (
            "application/json",
            r#"{"errors":{"email":["is taken"]}}"#,
            "email – is taken",
        ),
        (
            "text/html",
            "<html><head><title>Under repair</title>",
            "Under repair",
        ),
        (
            "application/xml",
            "<Error><Message>Access Denied</Message></Error>",
            "Access Denied",
        ),
        (
            "text/plain",
            "pool exhausted\n  at main.js:1",
            "pool exhausted",
        ),
    ];
    for (mime_type, body, words) in cases {
        diagnose(&[get("/a").status(400).answers(mime_type, body)]).say(&format!("“{words}”"));
    }
}

#[test]
fn a_failure_that_costs_the_user_little_is_no_error() {
    diagnose(&[get("/favicon.ico").status(404)]).are(&["info client-error [0]"]);
    diagnose(&[get("/logo.png").status(404)]).are(&["warning client-error [0]"]);
    diagnose(&[get("/me").status(401), get("/me")]).are(&["warning client-error [0]"]);
    diagnose(&[
        call("DELETE https://api.test/books/1"),
        get("/books/1").status(404),
    ])
    .are(&["warning client-error [1]"])
    .say("the DELETE of record 0");
}

#[test]
fn a_rate_limit_is_one_finding_with_its_terms() {
    let limited = |path| get(path).status(429).gets("Retry-After: 30");
    diagnose(&[limited("/a"), limited("/b")])
        .are(&["error rate-limited [0,1]"])
        .say("Retry-After “30”");
    diagnose(&[get("/a").status(403).gets("X-RateLimit-Remaining: 0")])
        .are(&["error rate-limited [0]"]);
}

#[test]
fn a_networks_error_is_explained_once_for_its_host() {
    let cases = [
        ("net::ERR_NAME_NOT_RESOLVED", "DNS"),
        ("net::ERR_CERT_DATE_INVALID", "has expired"),
        ("NS_ERROR_NET_TIMEOUT", "timed out"),
        ("[Errno 111] Connect call failed", "nothing listens"),
        ("net::ERR_NEW_KIND", "ERR_NEW_KIND"),
    ];
    for (error, words) in cases {
        diagnose(&[get("/a").fails(error), get("/b").fails(error)])
            .are(&["error network-error [0,1]"])
            .say(words);
    }
}

#[test]
fn a_cancelled_call_matters_only_after_a_long_wait() {
    let cancelled = || get("/a").fails("net::ERR_ABORTED");
    diagnose(&[cancelled()]).are(&["info network-error [0]"]);
    diagnose(&[cancelled().during(0, 30_000)]).are(&["warning network-error? [0]"]);
    diagnose(&[cancelled().status(204)]).never_say("network-error");
}

#[test]
fn an_error_under_a_2xx_is_found_in_each_protocol() {
    let post = |path: &str| call(&format!("POST https://api.test{path}"));
    let graphql = post("/graphql").posts("application/json", r#"{"query":"query Cart { cart }"}"#);
    let json_rpc = post("/rpc").posts(
        "application/json",
        r#"{"jsonrpc":"2.0","id":1,"method":"pay"}"#,
    );
    let fault = "<s:Envelope><s:Body><s:Fault><faultcode>s:Server</faultcode><faultstring>No stock</faultstring></s:Fault></s:Body></s:Envelope>";
    let cases = [
        (
            graphql.answers_json(json!({"errors": [{"message": "No stock"}]})),
            "GraphQL error",
        ),
        (
            json_rpc.answers_json(json!({"error": {"code": -32000, "message": "No stock"}})),
            "JSON-RPC error -32000",
        ),
        (
            post("/shop.Cart/Add")
                .answers("application/grpc", "")
                .gets("grpc-status: 8")
                .gets("grpc-message: No%20stock"),
            "RESOURCE_EXHAUSTED",
        ),
        (
            post("/soap").answers("text/xml", fault),
            "SOAP error s:Server",
        ),
    ];
    for (call, words) in cases {
        let visit = [call];
        diagnose(&visit)
            .are(&["error error-in-success [0]"])
            .say(words)
            .say("“No stock”");
        assert_eq!(matching(recorded_by("test", &visit), "is:failed"), [0]);
    }
    let data = "<s:Envelope><s:Body><Report><Fault>none</Fault></Report></s:Body></s:Envelope>";
    diagnose(&[
        post("/soap").answers("text/xml", data),
        get("/job").answers_json(json!({"error": "none"})),
    ])
    .are(&[]);
}

#[test]
fn causes_past_the_twentieth_of_a_rule_are_counted() {
    let routes = ('a'..='z').map(|letter| get(&format!("/{letter}")).status(500));
    let Findings(diagnosis) = diagnose(&Vec::from_iter(routes)).say("6 more calls");
    assert_eq!(diagnosis["findings"].as_array().unwrap().len(), 21);
}

#[test]
fn the_servers_message_tells_causes_apart_better_than_the_route() {
    let saying = |path, message| {
        get(path)
            .status(500)
            .answers_json(json!({"message": message}))
    };
    diagnose(&[
        saying("/pay", "Card 1 expired"),
        saying("/pay", "No address"),
        saying("/pay", "Card 2 expired"),
    ])
    .are(&["error server-error [0,2]", "error server-error [1]"]);
    diagnose(&["/a", "/b", "/c"].map(|path| saying(path, "Database is down")))
        .are(&["error server-error [0,1,2]"]);
    diagnose(&["/a", "/b", "/c"].map(|path| saying(path, "Internal server error"))).are(&[
        "error server-error [0]",
        "error server-error [1]",
        "error server-error [2]",
    ]);
}

#[test]
fn a_lost_network_or_a_missing_release_is_one_cause() {
    let offline = |url| call(url).fails("net::ERR_INTERNET_DISCONNECTED");
    diagnose(&[
        offline("GET https://a.test/"),
        offline("GET https://b.test/"),
    ])
    .are(&["error network-error [0,1]"]);
    diagnose(&["/main.js", "/main.css"].map(|path| get(path).status(404)))
        .are(&["error client-error [0,1]"]);
}

#[test]
fn the_ordinary_steps_of_a_protocol_are_no_errors() {
    let cart = || {
        call("POST https://api.test/graphql")
            .posts("application/json", r#"{"query":"query Cart { cart }"}"#)
    };
    let unknown_hash =
        cart().answers_json(json!({"errors": [{"message": "PersistedQueryNotFound"}]}));
    diagnose(&[unknown_hash, cart()]).are(&["info error-in-success [0]"]);
    let pending = call("POST https://api.test/token")
        .status(400)
        .answers_json(json!({"error": "authorization_pending"}));
    diagnose(&[pending]).are(&["info client-error [0]"]);
    diagnose(&[
        get("/me").status(401),
        get("/orders").sends("Cookie: sid=1"),
    ])
    .are(&["warning client-error [0]"]);
    diagnose(&[get("/px")
        .sends("Sec-Fetch-Dest: image")
        .fails("net::ERR_BLOCKED_BY_ORB")])
    .are(&["warning network-error [0]"]);
}

#[test]
fn a_write_with_another_body_is_no_retry() {
    let pay = |body| call("POST https://api.test/pay").posts("application/json", body);
    diagnose(&[pay("[1]").status(500), pay("[2]")]).never_say("succeeded later");
    diagnose(&[pay("[1]").status(500), pay("[1]")]).say("succeeded later");
}
