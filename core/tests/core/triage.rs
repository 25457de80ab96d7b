//! `stats`, `trace` and `diff`.

use serde_json::{Value, json};

use crate::support::*;

/// A call from a line such as `GET /a 200`, with further changes.
fn call(line: &str, changes: Value) -> Value {
    let [method, target, status] = line.split(' ').collect::<Vec<_>>()[..] else {
        panic!("{line}")
    };
    let url = if target.starts_with('/') {
        format!("https://shop.example{target}")
    } else {
        target.to_owned()
    };
    let status: u64 = status.parse().unwrap();
    let line = json!({"/request/method": method, "/request/url": url, "/response/status": status, "/response/statusText": ""});
    changed(entry(line), changes)
}

fn answered(line: &str, body: Value) -> Value {
    let text = match body {
        Value::String(text) => text,
        json => json.to_string(),
    };
    call(line, json!({"/response/content/text": text}))
}

fn stats(calls: &[Value], arguments: Value) -> Value {
    Memory::with(log("test", calls).to_string())
        .call("stats", arguments)
        .unwrap()
}

#[test]
fn failures_are_grouped_by_endpoint_and_cause() {
    let calls = [
        call("GET /users/1 404", json!({})),
        call("GET /users/22 500", json!({})),
        call("GET /users/3?x=1 500", json!({})),
        call("GET /users/4 200", json!({})),
        call(
            "GET /feed 0",
            json!({"/response/_error": "net::ERR_TIMED_OUT"}),
        ),
    ];
    assert_eq!(
        stats(&calls, json!({}))["failures"],
        json!([
            {"endpoint": "GET shop.example/users/{id}", "cause": "500", "count": 2, "record_ordinals": [1, 2]},
            {"endpoint": "GET shop.example/users/{id}", "cause": "404", "count": 1, "record_ordinals": [0]},
            {"endpoint": "GET shop.example/feed", "cause": "net::ERR_TIMED_OUT", "count": 1, "record_ordinals": [4]},
        ])
    );
    let some = stats(&calls, json!({"filter": "users", "limit": 1}));
    assert_eq!(
        [&some["calls"], &some["failed"], &some["totals"]["failures"]],
        [4, 3, 2]
    );
    assert_eq!(column(&some["failures"], "count"), json!([2]));
}

#[test]
fn the_slowest_calls_name_the_phase_that_cost_the_time() {
    let mut calls: Vec<_> = (1..=98)
        .map(|time| call("GET /a 200", json!({"/time": time})))
        .collect();
    calls.push(call(
        "GET /tls 200",
        json!({"/time": 500, "/timings": {"connect": 450, "ssl": 400, "wait": 50}}),
    ));
    calls.push(call(
        "GET /slow 200",
        json!({"/time": 900, "/timings": {"blocked": 100, "dns": -1, "wait": 800}}),
    ));
    let stats = stats(&calls, json!({"limit": 2}));
    assert_eq!(column(&stats["slowest"], "ordinal"), json!([99, 98]));
    assert_eq!(column(&stats["slowest"], "phase"), json!(["wait", "ssl"]));
    assert_eq!(
        stats["time_ms"],
        json!({"min": 1.0, "p50": 50.0, "p90": 90.0, "p95": 95.0, "p99": 500.0, "max": 900.0})
    );
}

#[test]
fn sizes_hosts_redirect_chains_and_repeats_are_counted() {
    let to = |location: &str| json!({"/response/headers": [header("Location", location)]});
    let post = |text: &str| {
        call(
            "POST /search 200",
            json!({"/request/postData": {"mimeType": "", "text": text}}),
        )
    };
    let calls = [
        call("GET /old/a 301", to("../login#top")),
        call(
            "GET https://cdn.example/big 200",
            json!({"/response/content": {"size": 9000, "mimeType": ""}}),
        ),
        call("GET /login 302", to("https://id.example/")),
        call("GET https://id.example/ 200", json!({})),
        post("a"),
        post("b"),
        post("a"),
    ];
    let stats = stats(&calls, json!({}));
    assert_eq!(
        [
            &stats["largest"][0]["ordinal"],
            &stats["largest"][0]["bytes"]
        ],
        [1, 9000]
    );
    assert_eq!(column(&stats["hosts"], "calls"), json!([5, 1, 1]));
    assert_eq!(column(&stats["redirects"], "redirects"), json!([2]));
    assert_eq!(
        column(&stats["redirects"][0]["calls"], "ordinal"),
        json!([0, 2, 3])
    );
    assert_eq!(
        column(&stats["repeated"], "record_ordinals"),
        json!([[4, 6]])
    );
}

#[test]
fn a_qlog_has_streams_repeats_loss_and_round_trip_time() {
    let event = |name: &str, data: Value| json!({"name": name, "time": 1, "data": data});
    let sent = |offset| {
        event(
            "transport:packet_sent",
            json!({"frames": [{"frame_type": "stream", "stream_id": 0, "offset": offset, "length": 10, "fin": false}]}),
        )
    };
    let rtt = |latest| event("recovery:metrics_updated", json!({"latest_rtt": latest}));
    let events = [
        sent(0),
        rtt(30),
        event("recovery:packet_lost", json!({})),
        sent(4),
        rtt(10),
    ];
    let qlog = json!({"qlog_format": "JSON", "qlog_version": "0.3", "traces": [{"events": []}, {"events": events}]});
    let stats = Memory::with(qlog.to_string())
        .call("stats", json!({}))
        .unwrap();
    let second = &stats["connections"][1];
    assert_eq!(column(&stats["connections"], "packets_sent"), json!([0, 2]));
    assert_eq!(
        [&second["loss_ordinals"], &second["repeated_bytes"]],
        [&json!([2]), &json!("6")]
    );
    assert_eq!(
        [&second["rtt_ms"]["min"], &second["rtt_ms"]["max"]],
        [10.0, 30.0]
    );
}

/// Each occurrence, in short.
fn trail(calls: &[Value], arguments: Value) -> Vec<String> {
    let found = Memory::with(log("test", calls).to_string())
        .call("trace", arguments)
        .unwrap();
    let brief = |own: &Value| {
        ["ordinal", "role", "place", "key", "encodings"]
            .map(|name| own[name].to_string())
            .join(" ")
            .replace('"', "")
    };
    found["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(brief)
        .collect()
}

#[test]
fn a_value_is_followed_from_its_issue_through_each_encoding() {
    let value = "k3y/with spaces+é";
    let sending = |text: String| {
        call(
            "POST /use 200",
            json!({"/request/postData": {"mimeType": "", "text": text}}),
        )
    };
    let calls = [
        answered(
            "GET /issue 200",
            json!(r#"{"next": "k3y\/with spaces+\u00e9"}"#),
        ),
        call(
            "GET /use?q=k3y%2fwith+spaces%2B%C3%A9 200",
            json!({"/request/queryString": [header("q", "k3y%2fwith+spaces%2B%C3%A9")]}),
        ),
        call(
            "GET /use 200",
            json!({"/request/headers": [header("X-State", base64(format!("x:{value}")))]}),
        ),
        sending(format!(
            "state={}",
            base64(json!({"inner": value}).to_string())
                .replace('+', "%2B")
                .replace('=', "%3D")
        )),
        answered("GET /other 200", json!("k3y/with spaces")),
        answered(
            "GET /echo 200",
            json!("<a title=\"k3y&#x2F;with spaces+&#233;\">"),
        ),
    ];
    let trail = trail(&calls, json!({"value": value}));
    assert_eq!(
        trail[..3],
        [
            "0 issued body next [json]",
            "1 used url q [url]",
            "2 used header X-State [base64]"
        ]
    );
    assert!(
        trail[3].starts_with("3 used body inner [") && trail[3].ends_with("base64]"),
        "{trail:?}"
    );
    assert_eq!(trail[4..], ["5 repeated body title [html]"]);
}

#[test]
fn a_short_value_counts_only_as_a_word_and_calls_are_in_the_order_of_their_start() {
    let calls = [
        call(
            "GET /orders/42 200",
            json!({"/startedDateTime": "2026-01-05T09:00:42Z"}),
        ),
        answered("POST /orders 201", json!({"id": 42})),
        answered("GET /orders/420 200", json!("x42")),
    ];
    assert_eq!(
        trail(&calls, json!({"value": "42"})),
        ["1 issued body id []", "0 used url null []"]
    );
}

#[test]
fn credentials_are_searched_only_on_request_or_for_a_placeholder() {
    let bearing = |token: &str| {
        call(
            "GET /me 200",
            json!({"/request/headers": [header("Authorization", format!("Bearer {token}"))]}),
        )
    };
    let calls = [
        bearing("t0ken-value"),
        bearing("REDACTED-1"),
        bearing("REDACTED-12"),
    ];
    assert!(trail(&calls, json!({"value": "t0ken-value"})).is_empty());
    assert_eq!(
        trail(&calls, json!({"value": "t0ken-value", "reveal": true})),
        ["0 used header Authorization []"]
    );
    assert_eq!(
        trail(&calls, json!({"value": "REDACTED-1"})),
        ["1 used header Authorization []"]
    );
    let traced = view(
        log("test", &calls).to_string(),
        json!({"kind": "trace", "value": "t0ken-value"}),
    )
    .unwrap();
    assert_eq!(traced["normalized_result"]["items"], json!([]));
    assert_hidden(&traced, "t0ken-value");
}

/// Each difference and each change, in short.
fn differences(a: &[Value], b: &[Value], ignore: &[&str]) -> Vec<String> {
    let world = Memory::with(log("test", a).to_string()).and("/b", log("test", b).to_string());
    world
        .run(
            "diff",
            &json!({"capture_paths": [PATH, "/b"], "ignore": ignore}),
        )
        .unwrap();
    let mut lines = Vec::new();
    for own in world.output()["items"].as_array().unwrap() {
        lines.push(format!(
            "{} {} {}",
            own["outcome"].as_str().unwrap(),
            own["a"]["ordinal"],
            own["b"]["ordinal"]
        ));
        let changes = own["changes"].as_array().unwrap().iter();
        lines.extend(changes.map(|own| {
            ["part", "at", "a", "b"]
                .map(|name| own[name].as_str().unwrap_or("-"))
                .join(" | ")
        }));
    }
    lines
}

#[test]
fn calls_are_paired_by_route_and_order_whatever_their_ids_and_host() {
    let lines = |lines: &[&str]| {
        lines
            .iter()
            .map(|line| call(line, json!({})))
            .collect::<Vec<_>>()
    };
    let a = lines(&[
        "GET /items/5 200",
        "GET /items/6 200",
        "GET /app.3fa9c1b2.js 200",
        "POST /pay 201",
    ]);
    let b = [
        "items/6 200",
        "items/7 500",
        "app.77ab01ce.js 200",
        "error 200",
    ]
    .map(|rest| format!("GET http://staging:81/{rest}"));
    let b = lines(&b.each_ref().map(String::as_str));
    assert_eq!(
        differences(&a, &b, &[]),
        [
            "changed 1 1",
            "status |  | 200 | 500",
            "missing 3 null",
            "new null 3"
        ]
    );

    let a = lines(&["GET /items/1 200", "GET /items/2 404", "GET /items/3 200"]);
    assert_eq!(
        differences(&a, &[a[1].clone(), a[0].clone(), a[2].clone()], &[]),
        [""; 0]
    );
    assert_eq!(
        differences(&a, &[a[0].clone(), a[2].clone()], &[]),
        ["missing 1 null"]
    );
}

#[test]
fn ids_and_clocks_are_set_aside_and_all_else_is_a_change() {
    let run = |n: u64, more: Value| {
        let body = json!({
            "id": n, "ownerId": format!("u{n}"), "seen": 1_767_603_600 + n, "note": format!("made 2026-01-0{n}T09:00:0{n}.5Z"),
            "link": format!("/carts/{n}/0000000{n}-aaaa-bbbb-cccc-000000000000"), "total": 5, "tags": ["a"], "due": "2026-02-01",
        });
        let headers = json!([
            header("Date", format!("Mon, 05 Jan 2026 09:00:0{n} GMT")),
            header("X-Request-Id", format!("r{n}"))
        ]);
        changed(
            answered(&format!("GET /cart?_={n} 200"), changed(body, more)),
            json!({"/response/headers": headers}),
        )
    };
    assert_eq!(
        differences(&[run(1, json!({}))], &[run(2, json!({}))], &[]),
        [""; 0]
    );
    let other = run(
        2,
        json!({"/total": 6, "/tags": ["b", "c"], "/ownerId": null, "/due": "2026-02-02", "/note": ABSENT}),
    );
    assert_eq!(
        differences(&[run(1, json!({}))], &[other], &["note"]),
        [
            "changed 0 0",
            r#"response body | /due | "2026-02-01" | "2026-02-02""#,
            r#"response body | /ownerId | "u1" | null"#,
            "response body | /tags | 1 item | 2 items",
            r#"response body | /tags/0 | "a" | "b""#,
            "response body | /total | 5 | 6",
        ]
    );
}

#[test]
fn a_missing_credential_is_a_change_and_no_secret_is_shown() {
    let login = |password: &str, headers: Value| {
        let form = json!({"mimeType": "application/x-www-form-urlencoded", "text": format!("password={password}")});
        call(
            "POST /login 200",
            json!({"/request/postData": form, "/request/headers": headers}),
        )
    };
    let a = login(
        "right",
        json!([
            header("Authorization", "Bearer one"),
            header("Cookie", "a=1; b=2")
        ]),
    );
    assert_eq!(
        differences(
            &[a],
            &[login(
                "wrong",
                json!([header("cookie", "b=3"), header("cookie", "a=4")])
            )],
            &[]
        ),
        [
            "changed 0 0",
            r#"request header | authorization | "Bearer REDACTED" | -"#,
            "request body | /password | (a secret) | (a secret)"
        ]
    );
}

#[test]
fn a_header_that_differs_in_many_calls_is_reported_once() {
    let run = |agent: &str| {
        log(
            "test",
            &vec![
                call(
                    "GET /a 200",
                    json!({"/request/headers": [header("User-Agent", agent)]})
                );
                6
            ],
        )
        .to_string()
    };
    let world = Memory::with(run("old")).and("/b", run("new"));
    world
        .run("diff", &json!({"capture_paths": [PATH, "/b"]}))
        .unwrap();
    let common = json!([{"part": "request header", "at": "user-agent", "a": "\"old\"", "b": "\"new\"", "count": 6}]);
    assert_eq!(
        [&world.output()["common"], &world.output()["items"]],
        [&common, &json!([])]
    );
}

#[test]
fn a_grpc_call_fails_by_its_own_status_wherever_that_is() {
    let (web, trailers) = (("content-type", "application/grpc-web"), |text: &str| {
        grpc_frame(0x80, text.as_bytes())
    });
    let flows = [
        answering(&[web], &trailers("grpc-status: 0\r\n")),
        answering(&[web, ("grpc-status", "16")], b""),
        answering(
            &[("content-type", "application/grpc-web-text")],
            base64(trailers("grpc-status: 13\r\n")).as_bytes(),
        ),
        answering(&[web], &trailers("set-cookie: a=b\r\ngrpc-status: 7\r\n")),
    ];
    let stats = Memory::with(flows.concat())
        .call("stats", json!({"limit": 9}))
        .unwrap();
    assert_eq!(
        column(&stats["failures"], "cause"),
        json!(["gRPC status 16", "gRPC status 13", "gRPC status 7"])
    );
}
