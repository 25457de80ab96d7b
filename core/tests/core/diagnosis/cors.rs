use super::*;

const ALLOWED: &str = "Access-Control-Allow-Origin: https://app.test";

fn fetch(method: &str) -> Call {
    let call = call(&format!("{method} https://api.test/orders"));
    call.sends("Origin: https://app.test")
        .sends("Sec-Fetch-Mode: cors")
}

fn preflight(method: &str) -> Call {
    fetch("OPTIONS")
        .sends(&format!("Access-Control-Request-Method: {method}"))
        .status(204)
}

#[test]
fn the_header_at_fault_in_an_answer_is_named() {
    let with_cookie = || fetch("GET").sends("Cookie: theme=dark");
    let cases = [
        (fetch("GET"), "has no Access-Control-Allow-Origin"),
        (
            fetch("GET").gets("Access-Control-Allow-Origin: https://app.test/"),
            "not exactly https://app.test",
        ),
        (fetch("GET").gets(ALLOWED).gets(ALLOWED), "several values"),
        (
            with_cookie().gets("Access-Control-Allow-Origin: *"),
            "wildcard",
        ),
        (
            with_cookie().gets(ALLOWED),
            "Access-Control-Allow-Credentials",
        ),
    ];
    for (call, words) in cases {
        diagnose(&[call])
            .are(&["error cors-blocked [0]"])
            .say(words)
            .never_say("REDACTED");
    }
}

#[test]
fn the_fault_of_a_preflight_is_named() {
    let cases = [
        (preflight("PUT").status(401), "got the status 401"),
        (preflight("PUT").redirects("/login"), "got a redirect"),
        (preflight("PUT").gets(ALLOWED), "does not list PUT"),
        (
            preflight("GET")
                .sends("Access-Control-Request-Headers: x-tenant")
                .gets(ALLOWED),
            "does not list x-tenant",
        ),
    ];
    for (call, words) in cases {
        diagnose(&[call])
            .are(&["error cors-blocked [0]"])
            .say(words);
    }
}

#[test]
fn a_call_and_its_preflight_are_one_finding_in_either_order() {
    let blocked = fetch("PUT").fails("net::ERR_FAILED");
    let refusal = preflight("PUT").status(405);
    for calls in [[blocked.clone(), refusal.clone()], [refusal, blocked]] {
        diagnose_from("WebInspector", &calls)
            .are(&["error cors-blocked [0,1]"])
            .say("PUT api.test/orders");
    }
}

#[test]
fn without_headers_cors_is_only_the_likely_cause() {
    let blocked = call("GET https://api.test/orders")
        .sends("Referer: https://app.test/")
        .fails("net::ERR_FAILED");
    diagnose_from("Playwright", &[blocked]).are(&["error cors-blocked? [0]"]);
}

#[test]
fn a_refused_connection_or_a_failure_at_the_own_origin_is_not_cors() {
    diagnose_from(
        "Playwright",
        &[fetch("GET").fails("net::ERR_CONNECTION_REFUSED")],
    )
    .are(&["error network-error [0]"]);
    let own = call("GET https://app.test:443/a")
        .sends("Referer: https://app.test/")
        .fails("net::ERR_FAILED");
    diagnose_from("Playwright", &[own]).are(&["error network-error [0]"]);
}

#[test]
fn an_error_page_without_cors_headers_is_first_of_all_an_error() {
    diagnose(&[fetch("GET").status(502)])
        .are(&["error server-error [0]", "warning cors-blocked [0]"]);
}

#[test]
fn calls_that_cors_allows_or_does_not_bind_are_quiet() {
    let allowing = preflight("PUT")
        .gets(ALLOWED)
        .gets("Access-Control-Allow-Methods: GET, PUT");
    diagnose(&[
        allowing,
        fetch("PUT").gets(ALLOWED),
        fetch("GET").gets("Access-Control-Allow-Origin: *"),
        fetch("POST").sends("Sec-Fetch-Mode: no-cors"),
        fetch("POST").sends("Sec-Fetch-Mode: navigate"),
        fetch("POST").sends("Sec-Fetch-Site: same-origin"),
        fetch("POST").sends("Origin: chrome-extension://abc"),
        fetch("GET").sends("User-Agent: curl/8"),
        fetch("GET").status(304),
    ])
    .are(&[]);
}

#[test]
fn a_call_that_is_sent_off_to_sign_in_is_put_down_to_its_session() {
    let diverted = call("GET https://id.test/authorize").sends("Origin: https://app.test");
    let visit = [
        call("GET https://app.test/cart").redirects("https://id.test/authorize"),
        diverted.fails("net::ERR_FAILED"),
    ];
    diagnose_from("Playwright", &visit)
        .are(&["error cors-blocked? [1]"])
        .say("session had likely ended");
}
