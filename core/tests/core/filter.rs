//! The filter language, and the order of a list.

use afterwire_core::filter::Filter;
use serde_json::{Value, json};

use crate::support::{
    Memory, PATH, assert_contains, base64, changed, column, entry, flow_with_response, grpc_frame,
    gzip, har, har_with_entries, header, inspect, parse_json_lines, view,
};

/// The HAR that the filters run on. By ordinal, it has:
///
/// 0. a page that sets a cookie;
/// 1. a slow POST with a token, which fails with a compressed body;
/// 2. an image from another site, over plain HTTP, which is not found;
/// 3. a WebSocket;
/// 4. a PUT that was never answered.
fn capture() -> String {
    let call = |method: &str, url: &str, status: u64, changes: Value| {
        let call = entry(
            json!({"/request/method": method, "/request/url": url, "/response/status": status}),
        );
        changed(call, changes)
    };
    let entries = [
        call(
            "GET",
            "https://shop.example/",
            200,
            json!({
                "/response/content": {"size": 20000, "mimeType": "text/html"},
                "/response/headers": [
                    header("ETag", "\"7\""),
                    header("Set-Cookie", "sid=s3cr3t-value; Path=/"),
                ],
                "/response/cookies": [
                    {"name": "sid", "value": "s3cr3t-value", "domain": "shop.example"},
                ],
                "/_priority": "VeryHigh",
            }),
        ),
        call(
            "POST",
            "https://api.shop.example:8443/v1/orders?note=(gift)",
            503,
            json!({
                "/time": 900,
                "/startedDateTime": "2026-01-05T10:00:01+01:00",
                "/request/headers": [
                    header("Authorization", "Bearer s3cr3t-token"),
                    header("X-Tenant", "north west"),
                ],
                "/request/postData": {
                    "mimeType": "application/json",
                    "text": "{\"item\": \"Café\"}",
                },
                "/response/content": {
                    "size": 1,
                    "mimeType": "text/plain",
                    "encoding": "base64",
                    "text": base64(gzip("out of stock")),
                },
                "/response/headers": [header("Content-Encoding", "gzip")],
            }),
        ),
        call(
            "GET",
            "http://cdn.other.example/logo.png",
            404,
            json!({
                "/time": 40,
                "/response/content": {"size": 0, "mimeType": "image/png", "text": ""},
                "/_fromCache": "disk",
                "/request/headers": [header("Referer", "https://shop.example/")],
            }),
        ),
        call(
            "GET",
            "wss://shop.example/live",
            101,
            json!({
                "/_webSocketMessages": [
                    {"type": "receive", "time": 1, "opcode": 1, "data": "price changed"},
                ],
            }),
        ),
        call(
            "PUT",
            "https://shop.example/v1/cart",
            0,
            json!({"/time": -1}),
        ),
    ];
    har_with_entries(&entries)
}

/// The ordinals of the rows that `list` writes with these further arguments, or its error.
fn listed_ordinals(capture: impl AsRef<[u8]>, arguments: Value) -> Result<Vec<u64>, Value> {
    let arguments = changed(arguments, json!({"/capture_path": PATH}));
    let output = Memory::with_input(capture).run("list", &arguments)?;
    let rows = parse_json_lines(output);
    Ok(rows
        .iter()
        .map(|row| row["ordinal"].as_u64().unwrap())
        .collect())
}

/// Each case is a filter, and the ordinals of the calls in [`capture`] that it must admit.
#[track_caller]
fn check(cases: &[(&str, &[u64])]) {
    for (filter, expected) in cases {
        let ordinals = listed_ordinals(capture(), json!({"filter": filter})).unwrap();
        assert_eq!(ordinals, *expected, "{filter}");
    }
}

#[test]
fn each_key_selects_by_its_part_of_a_call() {
    check(&[
        ("method:post", &[1]),
        ("method:POST,PUT", &[1, 4]),
        ("status:404", &[2]),
        ("status:>=400", &[1, 2]),
        ("status:5xx", &[1]),
        ("status:>4xx", &[1]),
        ("status:100..299", &[0, 3]),
        ("status:none", &[4]),
        ("domain:*.shop.example", &[1]),
        ("domain:shop.example", &[0, 3, 4]),
        ("domain:api.shop.example:8443", &[1]),
        ("mime:json", &[3, 4]),
        ("larger-than:10k", &[0]),
        ("time:>500ms", &[1]),
        ("time:<0.02s", &[0, 3]),
        ("started:>2026-01-05T09:00:00Z", &[1]),
        ("has-response-header:etag", &[0]),
        ("has-request-header:etag", &[]),
        ("header:x-tenant=North", &[1]),
        (r#"header:x-tenant="north west""#, &[1]),
        ("is:failed", &[1, 2, 4]),
    ]);
}

#[test]
fn the_names_of_devtools_work_too() {
    check(&[
        ("status-code:404", &[2]),
        ("mime-type:image/png", &[2]),
        ("scheme:wss", &[3]),
        ("url:/v1/cart", &[4]),
        ("resource-type:document", &[0]),
        ("priority:VeryHigh", &[0]),
        ("is:from-cache", &[2]),
        ("is:running", &[4]),
        ("mixed-content:all", &[2]),
        ("cookie-name:sid", &[0]),
        ("set-cookie-domain:shop.example", &[0]),
    ]);
}

#[test]
fn a_body_is_searched_decoded_and_so_are_websocket_messages() {
    check(&[
        (r#"body:"OUT of stock""#, &[1]),
        ("body:CAFÉ", &[1]),
        ("request-body:stock", &[]),
        ("body:/price (changed|fell)/", &[3]),
    ]);
    let grpc = [
        ("Content-Type", "application/grpc"),
        ("grpc-encoding", "gzip"),
    ];
    let call = flow_with_response(&grpc, &grpc_frame(1, &gzip(b"\x0a\x07lantern")));
    assert_eq!(
        listed_ordinals(call, json!({"filter": "body:lantern"})).unwrap(),
        [0]
    );
}

#[test]
fn words_and_patterns_look_in_the_url_and_combine() {
    check(&[
        ("", &[0, 1, 2, 3, 4]),
        ("V1", &[1, 4]),
        ("/v1/orders", &[1]),
        ("https://shop.example/v1", &[4]),
        ("example:8443", &[1]),
        ("note=(gift)", &[1]),
        (r"/\.(png|jpg)$/", &[2]),
        ("-v1 -/^ws/", &[0, 2]),
        ("method:GET status:200 or status:503", &[0, 1]),
        ("method:GET (status:200 OR status:503)", &[0]),
        ("-(is:failed or live) and shop", &[0]),
    ]);
}

#[test]
fn no_filter_can_guess_a_credential() {
    check(&[
        ("header:authorization=s3cr3t", &[]),
        ("header:set-cookie=s3cr3t", &[]),
        ("cookie-value:s3cr3t-value", &[]),
        ("response-header-set-cookie:s3cr3t", &[]),
        ("header:authorization=Bearer", &[1]),
    ]);
}

#[test]
fn an_error_gives_the_column_and_the_nearest_key() {
    for (filter, column, remedy) in [
        ("café stauts:500", 6, "`status:`"),
        ("larger:10k", 1, "Did you mean"),
        ("status:teapot", 8, "5xx"),
        ("time:>5h", 6, "500ms"),
        ("is:slow", 4, "failed"),
        ("method:", 8, "after the colon"),
        ("(a or b", 1, "`)`"),
        ("a) b", 2, "Remove"),
        ("a or", 5, "Add one"),
        ("body:\"open", 6, "Close it"),
        ("a /(?=b)/", 3, "look-around"),
        ("/(a{999}){999}/", 1, "size limit"),
        (&"(".repeat(100), 65, "Remove some"),
    ] {
        let error = listed_ordinals("", json!({"filter": filter})).unwrap_err();
        assert_eq!(error["details"]["column"], column, "{error}");
        assert_contains(&error["remediation"]["action"], remedy);
    }
}

#[test]
fn a_pattern_that_backtracking_would_never_finish_is_answered() {
    let capture = har(json!({"/response/content/text": "a".repeat(5000) + "!"}));
    let ordinals = listed_ordinals(capture, json!({"filter": "body:/^(a+)+$/"})).unwrap();
    assert!(ordinals.is_empty());
}

#[test]
fn no_filter_text_panics_and_the_column_of_an_error_is_within_it() {
    let mut random = fastrand::Rng::with_seed(7);
    let pieces = [
        "(", ")", "-", " ", "or", "\"", "\\", "/", "é", "status:", "body:", ":", "..", ">", "1",
        "x", "i",
    ];
    for _ in 0..3000 {
        let filter: String = (0..random.usize(..8))
            .map(|_| random.choice(pieces).unwrap())
            .collect();
        if let Err(error) = Filter::parse("filter", &filter) {
            let column = error.details.facts["column"].as_u64().unwrap() as usize;
            assert!(column <= filter.chars().count() + 1);
        }
    }
}

#[test]
fn a_list_sorts_with_the_unknown_last_and_then_limits() {
    for (arguments, expected) in [
        (json!({"sort": "time"}), &[1, 2, 0, 3, 4][..]),
        (json!({"sort": "time", "reverse": true}), &[0, 3, 2, 1, 4]),
        (json!({"sort": "size", "limit": 2}), &[0, 1]),
        (json!({"sort": "status", "filter": "is:failed"}), &[2, 1, 4]),
        (json!({"reverse": true, "limit": 2}), &[4, 3]),
        (json!({"limit": 1, "filter": "v1"}), &[1]),
    ] {
        assert_eq!(
            listed_ordinals(capture(), arguments.clone()).unwrap(),
            expected,
            "{arguments}"
        );
        let page = view(capture(), changed(arguments, json!({"/kind": "list"}))).unwrap();
        assert_eq!(
            column(&page["normalized_result"]["items"], "ordinal"),
            json!(expected)
        );
    }
}

#[test]
fn a_body_filter_refuses_evidence_that_was_made_with_declared_values() {
    let arguments = json!({"validation": "lenient", "sensitive_values": ["x"]});
    let evidence = inspect(capture(), arguments).unwrap().to_string();
    assert_eq!(
        listed_ordinals(&evidence, json!({"filter": "status:404"})).unwrap(),
        [2]
    );
    let error = listed_ordinals(&evidence, json!({"filter": "body:a"})).unwrap_err();
    assert_eq!(error["details"]["reason"], "sensitive_values_unretained");
}
