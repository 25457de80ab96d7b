//! `diff`: how the calls of two captures are paired, and what counts as a change.

mod cases;
mod evidence;
mod one_change;
mod parts;

use serde_json::{Value, json};

use crate::notation::{call_with_changes, call_with_response};
use crate::support::*;

#[track_caller]
fn diff_files(first: impl AsRef<[u8]>, second: impl AsRef<[u8]>, arguments: Value) -> Value {
    let world = Memory::with_input(first).with_file("/b", second);
    let arguments = changed(arguments, json!({"/capture_paths": [PATH, "/b"]}));
    parse_json(world.run("diff", &arguments).unwrap())
}

/// What `diff` finds between two lists of calls, as [`lines`].
fn differences(calls_a: &[Value], calls_b: &[Value], ignore: &[&str]) -> Vec<String> {
    let [first, second] = [calls_a, calls_b].map(har_with_entries);
    lines(&diff_files(first, second, json!({"ignore": ignore})))
}

/// Each pair that differs gives a line `OUTCOME ORDINAL_IN_A ORDINAL_IN_B`, and then for each of
/// its changes a line `PART | WHERE | VALUE_IN_A | VALUE_IN_B`.
fn lines(diff: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for pair in items(&diff["items"]) {
        let outcome = pair["outcome"].as_str().unwrap();
        lines.push(format!(
            "{outcome} {} {}",
            pair["a"]["ordinal"], pair["b"]["ordinal"]
        ));
        for change in items(&pair["changes"]) {
            let parts = ["part", "at", "a", "b"].map(|name| change[name].as_str().unwrap_or("-"));
            lines.push(parts.join(" | "));
        }
    }
    lines
}

#[test]
fn calls_are_paired_by_route_and_url_and_only_then_by_order() {
    let call = |line: &str| call_with_changes(line, json!({}));
    let production = [
        "GET /items/5 200",
        "GET /items/6 200",
        "GET /app.3fa9c1b2.js 200",
        "POST /pay 201",
    ];
    let staging = [
        "GET https://staging:81/items/6 200",
        "GET https://staging:81/items/7 500",
        "GET https://staging:81/app.77ab01ce.js 200",
        "GET https://staging:81/error 200",
    ];
    assert_eq!(
        differences(&production.map(call), &staging.map(call), &[]),
        [
            "changed 0 1",
            "status |  | 200 | 500",
            r#"url | path | "/items/5" | "/items/7""#,
            "missing 3 null",
            "new null 3"
        ]
    );

    let calls = ["GET /items/1 200", "GET /items/2 404", "GET /items/3 200"].map(call);
    let reordered = [calls[1].clone(), calls[0].clone(), calls[2].clone()];
    assert_eq!(differences(&calls, &reordered, &[]), [""; 0]);
    let without_second = [calls[0].clone(), calls[2].clone()];
    assert_eq!(
        differences(&calls, &without_second, &[]),
        ["missing 1 null"]
    );
}

#[test]
fn calls_to_one_url_are_paired_by_their_bodies() {
    let calls = [
        r#"POST /cart <- {"sku":"a"}"#,
        r#"POST /cart <- {"sku":"b"}"#,
    ]
    .map(crate::notation::call);
    assert_eq!(differences(&calls, &calls[1..], &[]), ["missing 0 null"]);
}

#[test]
fn hosts_that_share_only_their_start_page_are_not_paired() {
    let run = |other: &str| ["GET /a", other].map(crate::notation::call);
    let lines = differences(
        &run("GET https://pay.example/"),
        &run("GET https://ads.example/"),
        &[],
    );
    assert_eq!(lines, ["missing 1 null", "new null 1"]);
}

#[test]
fn ids_and_clocks_are_set_aside_and_all_else_is_a_change() {
    // The same call in run `n` of a scenario, which has its own ids and times.
    let run = |n: u64, body_changes: Value| {
        let body = json!({
            "ownerId": format!("5e{n}f9a7c"),
            "seen": 1_767_603_600 + n,
            "note": format!("made 2026-01-0{n}T09:00:0{n}.5Z"),
            "link": format!("/carts/0000000{n}-aaaa-bbbb-cccc-000000000000"),
            "total": 5,
            "tags": ["a"],
            "due": "2026-02-01",
        });
        let headers = json!([
            header("Date", format!("Mon, 05 Jan 2026 09:00:0{n} GMT")),
            header("X-Request-Id", format!("7d0c2c9e52b{n}"))
        ]);
        let call = call_with_response(
            &format!("GET /cart?_=176760360{n}123 200"),
            changed(body, body_changes),
        );
        changed(call, json!({"/response/headers": headers}))
    };
    assert_eq!(
        differences(&[run(1, json!({}))], &[run(2, json!({}))], &[]),
        [""; 0]
    );
    let other = run(
        2,
        json!({
            "/total": 6,
            "/tags": ["b", "c"],
            "/ownerId": null,
            "/due": "2026-02-02",
            "/note": ABSENT,
        }),
    );
    assert_eq!(
        differences(&[run(1, json!({}))], &[other], &["note"]),
        [
            "changed 0 0",
            r#"response body | /due | "2026-02-01" | "2026-02-02""#,
            r#"response body | /ownerId | "5e1f9a7c" | null"#,
            "response body | /tags | 1 item | 2 items",
            r#"response body | /tags/0 | "a" | "b""#,
            r#"response body | /tags/1 | - | "c""#,
            "response body | /total | 5 | 6",
        ]
    );
}

#[test]
fn a_missing_credential_is_a_change_and_no_secret_is_shown() {
    let login = |password: &str, headers: Value| {
        let form = json!({
            "mimeType": "application/x-www-form-urlencoded",
            "text": format!("password={password}"),
        });
        call_with_changes(
            "POST /login 200",
            json!({"/request/postData": form, "/request/headers": headers}),
        )
    };
    let accepted = login(
        "right",
        json!([
            header("Authorization", "Bearer one"),
            header("Cookie", "a=1; b=2")
        ]),
    );
    let refused = login(
        "wrong",
        json!([header("cookie", "b=3"), header("cookie", "a=4")]),
    );
    assert_eq!(
        differences(&[accepted], &[refused], &[]),
        [
            "changed 0 0",
            r#"request header | authorization | "Bearer REDACTED" | -"#,
            "request body | /password | (a secret) | (a secret)"
        ]
    );
}

#[test]
fn a_header_that_differs_in_many_calls_is_a_common_change() {
    let run = |agent: &str| {
        let changes = json!({"/request/headers": [header("User-Agent", agent)]});
        har_with_entries(&vec![call_with_changes("GET /a 200", changes); 6])
    };
    let world = Memory::with_input(run("old")).with_file("/b", run("new"));
    world
        .run("diff", &json!({"capture_paths": [PATH, "/b"]}))
        .unwrap();
    let common = json!([
        {"part": "request header", "at": "user-agent", "a": "\"old\"", "b": "\"new\"", "count": 6},
    ]);
    assert_eq!(world.output()["common"], common);
    assert_eq!(world.output()["changed"], 6);
}

/// A call whose response is `text`, of a body that is said to have had `size` bytes.
fn call_with_text(text: &str, size: usize) -> Value {
    let content = json!({"mimeType": "text/plain", "text": text, "size": size});
    call_with_changes("GET /a 200", json!({"/response/content": content}))
}

#[test]
fn a_large_json_body_is_compared_member_by_member() {
    // Large enough to be set aside while the other record is read.
    let filler = "x".repeat(17 << 20);
    let call = |items: Value, request_id: &str| {
        let text = json!({"data": [filler, items], "request_id": request_id}).to_string();
        call_with_text(&text, text.len())
    };
    let first = call(json!([{"qty": 1}]), "0b6f6a52-6c1d-4f4e-9a57-0c1f6f3f8a11");
    let second = call(
        json!([{"qty": 2}, 3]),
        "7d0c2c9e-52b3-4a0e-8d55-3a1b9c7e4f22",
    );
    assert_eq!(
        differences(&[first], &[second], &[]),
        [
            "changed 0 0",
            "response body | /data/1 | 1 item | 2 items",
            "response body | /data/1/0/qty | 1 | 2",
            "response body | /data/1/1 | - | 3",
        ]
    );
}

#[test]
fn a_cut_body_differs_only_in_what_is_known_of_it() {
    let cut = || call_with_text("abcde", 10);
    assert!(differences(&[cut()], &[call_with_text("abcdefghij", 10)], &[]).is_empty());
    assert_eq!(
        differences(&[cut()], &[call_with_text("abcde", 5)], &[])[1],
        "response body |  | 10 bytes, cut at 5 | 5 bytes"
    );
    assert_eq!(
        differences(&[cut()], &[call_with_text("Xbcde", 10)], &[]).len(),
        2
    );
}

#[test]
fn a_lost_body_is_not_taken_for_an_empty_one_and_is_counted() {
    let lost = har_with_entries(&[call_with_text("", 10)]);
    let whole = har_with_entries(&[call_with_text("abcdefghij", 10)]);
    let world = Memory::with_input(lost).with_file("/b", whole);
    world
        .run("diff", &json!({"capture_paths": [PATH, "/b"]}))
        .unwrap();
    let diff = world.output();
    assert_eq!(diff["changed"], 0);
    assert_eq!(
        diff["uncompared"],
        json!({"count": 1, "record_ordinals": [0]})
    );
}

#[test]
fn a_body_that_only_one_call_sent_is_a_change() {
    let post_data = json!({"mimeType": "application/json", "text": "{}"});
    let with_body = call_with_changes("POST /a 200", json!({"/request/postData": post_data}));
    let without = call_with_changes("POST /a 200", json!({}));
    assert_eq!(
        differences(&[with_body], &[without], &[])[1],
        "request body |  | 2 bytes | no body"
    );
}
