//! `trace`: where a value was issued and where it was used.

use serde_json::{Value, json};

use crate::notation::{call_with_changes, call_with_response};
use crate::support::{Memory, assert_hidden, base64, har_with_entries, header, items, view};

/// What `trace` finds in these calls, each occurrence as `ORDINAL ROLE PLACE KEY [ENCODINGS]`.
fn occurrences(calls: &[Value], arguments: Value) -> Vec<String> {
    let world = Memory::with_input(har_with_entries(calls));
    let trace = world.call("trace", arguments).unwrap();
    let mut lines = Vec::new();
    for occurrence in items(&trace["items"]) {
        let names = ["ordinal", "role", "place", "key", "encodings"];
        let parts = names.map(|name| occurrence[name].to_string());
        lines.push(parts.join(" ").replace('"', ""));
    }
    lines
}

#[test]
fn a_value_is_followed_from_its_issue_through_each_encoding() {
    let value = "k3y/with spaces+é";
    let post_with_body = |text: String| {
        call_with_changes(
            "POST /use 200",
            json!({"/request/postData": {"mimeType": "", "text": text}}),
        )
    };
    let calls = [
        call_with_response(
            "GET /issue 200",
            json!(r#"{"next": "k3y\/with spaces+\u00e9"}"#),
        ),
        call_with_changes(
            "GET /use?q=k3y%2fwith+spaces%2B%C3%A9 200",
            json!({"/request/queryString": [header("q", "k3y%2fwith+spaces%2B%C3%A9")]}),
        ),
        call_with_changes(
            "GET /use 200",
            json!({"/request/headers": [header("X-State", base64(format!("x:{value}")))]}),
        ),
        post_with_body(format!(
            "state={}",
            base64(json!({"inner": value}).to_string())
                .replace('+', "%2B")
                .replace('=', "%3D")
        )),
        call_with_response("GET /other 200", json!("k3y/with spaces")),
        call_with_response(
            "GET /echo 200",
            json!("<a title=\"k3y&#x2F;with spaces+&#233;\">"),
        ),
    ];
    let found = occurrences(&calls, json!({"value": value}));
    assert_eq!(
        found[..3],
        [
            "0 issued body next [json]",
            "1 used url q [url]",
            "2 used header X-State [base64]"
        ]
    );
    assert!(found[3].starts_with("3 used body inner ["), "{found:?}");
    assert!(found[3].ends_with("base64]"), "{found:?}");
    assert_eq!(found[4..], ["5 repeated body title [html]"]);
}

#[test]
fn a_short_value_counts_only_as_a_word_and_calls_are_in_the_order_of_their_start() {
    let calls = [
        call_with_changes(
            "GET /orders/42 200",
            json!({"/startedDateTime": "2026-01-05T09:00:42Z"}),
        ),
        call_with_response("POST /orders 201", json!({"id": 42})),
        call_with_response("GET /orders/420 200", json!("x42")),
    ];
    assert_eq!(
        occurrences(&calls, json!({"value": "42"})),
        ["1 issued body id []", "0 used url null []"]
    );
}

#[test]
fn credentials_are_searched_only_on_request_or_for_a_placeholder() {
    let call_with_token = |token: &str| {
        call_with_changes(
            "GET /me 200",
            json!({"/request/headers": [header("Authorization", format!("Bearer {token}"))]}),
        )
    };
    let calls = [
        call_with_token("t0ken-value"),
        call_with_token("REDACTED-1"),
        call_with_token("REDACTED-12"),
    ];
    assert!(occurrences(&calls, json!({"value": "t0ken-value"})).is_empty());
    assert_eq!(
        occurrences(&calls, json!({"value": "t0ken-value", "reveal": true})),
        ["0 used header Authorization []"]
    );
    assert_eq!(
        occurrences(&calls, json!({"value": "REDACTED-1"})),
        ["1 used header Authorization []"]
    );
    let traced = view(
        har_with_entries(&calls),
        json!({"kind": "trace", "value": "t0ken-value"}),
    )
    .unwrap();
    assert_eq!(traced["normalized_result"]["items"], json!([]));
    assert_hidden(&traced, "t0ken-value");
}

#[test]
fn a_match_inside_a_cookie_shows_no_other_part_of_it() {
    let cookie = header("Cookie", "sid=9f86d081884c7d65:alice42");
    let capture = crate::support::har(json!({"/request/headers": [cookie]}));
    let arguments = json!({"value": "alice42", "reveal": true});
    let traced = Memory::with_input(capture)
        .call("trace", arguments)
        .unwrap();
    assert_eq!(traced["items"][0]["key"], "Cookie", "{traced}");
    assert_hidden(&traced, "9f86d081");
}
