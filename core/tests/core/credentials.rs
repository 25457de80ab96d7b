//! Transport credentials: where they are known to be, and what each policy does with them.

use afterwire_core::World;
use afterwire_core::capture::Capture;
use afterwire_core::exchange::Exchange;
use afterwire_core::formats::{Validation, identify};
use afterwire_core::limits::check_capture;
use afterwire_core::redaction::{Declared, Gate, Policy, Role};
use serde_json::{Value, json};

use crate::support::{
    Memory, PATH, assert_hidden, changed, entry, har, har_document, header, inspect,
    inspect_leniently, inspect_strictly, list, show,
};

#[test]
fn a_credential_in_any_known_position_and_shape_is_in_no_output() {
    for (pointer, value) in [
        (
            "/request/headers",
            json!([header("Authorization", "Bearer SECRET")]),
        ),
        (
            "/request/headers",
            json!([header("PROXY-authorization ", "SECRET and more")]),
        ),
        (
            "/request/headers",
            json!([header("cookie", "a=1; b=SECRET")]),
        ),
        ("/request/headers", json!([header("Cookie", "SECRET==")])),
        (
            "/request/headers",
            json!([header("Cookie", "a=\"x;SECRET=1\"")]),
        ),
        (
            "/request/headers",
            json!([header("Cookie", json!({"nested": "SECRET"}))]),
        ),
        ("/request/headers", json!([["Cookie", "a=SECRET"]])),
        (
            "/request/headers",
            json!({"authorization": "SECRET", "name": "x"}),
        ),
        ("/request/headers", header("Cookie", "a=SECRET")),
        (
            "/request/headers",
            json!([header("Referer", "https://u:SECRET@a.example/")]),
        ),
        (
            "/request/headers",
            json!([header(":authority", "u:SECRET@a.example")]),
        ),
        (
            "/response/headers",
            json!([header("Set-Cookie", json!(["a=1", "b=SECRET"]))]),
        ),
        (
            "/response/headers",
            json!([header("Set-Cookie", "a=1; Path=/\nb=SECRET")]),
        ),
        (
            "/response/headers",
            json!([header(
                "id=SECRET; expires=Thu, 01-Jan-2030 00",
                "00:00 GMT"
            )]),
        ),
        (
            "/response/headers",
            json!([header("Location", "//u:SECRET@a.example/")]),
        ),
        (
            "/response/headers",
            json!([header(
                "Link",
                "</a>; rel=x, <https://u:SECRET@a.example>; rel=next"
            )]),
        ),
        (
            "/response/headers",
            json!([header("Refresh", "5; URL=https://u:SECRET@a.example/")]),
        ),
        (
            "/response/headers",
            json!([header("Refresh", "0 url=https://u:SECRET@a.example/?a=<")]),
        ),
        (
            "/response/headers",
            json!([header("Location", "/a\nhttps://u:SECRET@a.example/")]),
        ),
        (
            "/request/headers",
            json!([header("Authorization:", "Bearer SECRET")]),
        ),
        (
            "/request/headers",
            json!([header("Authorization: Bearer SECRET", "")]),
        ),
        (
            "/request/headers",
            json!(["Host", "a", "Authorization", "Bearer SECRET"]),
        ),
        ("/request/headers", json!([["Host: a", "Cookie: a=SECRET"]])),
        (
            "/request/headers",
            json!([{"Key": "Cookie", "values": ["a=SECRET"]}]),
        ),
        (
            "/request/headers",
            json!([{"name": "Cookie", "value": "a=SECRET", "comment": ""}]),
        ),
        (
            "/request/headers",
            json!({"name": "x", "value": "y", "Cookie": "a=SECRET"}),
        ),
        ("/request/url", json!("u:SECRET@a.example:443")),
        (
            "/response/_trailers",
            json!([header("set-cookie", "a=SECRET")]),
        ),
        (
            "/response/headersText",
            json!("HTTP/1.1 200 OK\r\nSet-Cookie: a=1;\r\n b=SECRET\r\n\r\n"),
        ),
        ("/response/redirectURL", json!("https://SECRET@a.example/")),
        ("/request/cookies", json!([header("a", "SECRET")])),
        ("/request/cookies", header("a", "SECRET")),
        ("/request/cookies", json!({"a": "SECRET"})),
        ("/response/cookies", json!(["a=SECRET"])),
        (
            "/_headers",
            json!({"request": ["GET http://u:SECRET@a.example/ HTTP/1.1", "cookie: a=SECRET"]}),
        ),
        ("/_full_url", json!("https://u:SECRET@a.example/")),
        (
            "/_initiator",
            json!({"stack": {"parent": {"callFrames": [{"url": "https://u:SECRET@a.example/"}]}}}),
        ),
    ] {
        let capture = har(json!({pointer: value}));
        let result = inspect_leniently(&capture);
        let outputs = json!([result, list(&capture), show(&capture, 0)]);
        assert_hidden(&outputs, "SECRET");
        let redaction = &result["records"][0]["redactions"][0];
        assert_eq!(redaction["reason"], "transport-credential");
        assert!(redaction["pointer"].as_str().unwrap().starts_with(pointer));
    }
}

#[test]
fn a_credential_leaves_its_name_its_scheme_and_a_redaction() {
    let headers = json!([
        header("Authorization", "bearer abc"),
        header("Cookie", "sid=1; lang=en"),
        header("Accept", "*/*")
    ]);
    let record =
        &inspect_strictly(har(json!({"/request/headers": headers}))).unwrap()["records"][0];
    let expected_headers = json!([
        header("Authorization", Value::Null),
        header("Cookie", Value::Null),
        header("Accept", "*/*")
    ]);
    assert_eq!(record["reported"]["request"]["headers"], expected_headers);
    assert_eq!(
        record["redactions"][0],
        json!({"pointer": "/request/headers/0/value", "reason": "transport-credential"})
    );
    assert_eq!(record["credential_kinds"][0]["scheme"], "Bearer");
    assert_eq!(record["credential_kinds"][1]["cookie_names"], "sid; lang");
}

#[test]
fn a_numeric_cookie_leaves_no_literal() {
    let capture = har(json!({"/request/cookies": [header("pin", 918_273_645)]}));
    assert_hidden(&inspect_leniently(capture), "918273645");
}

#[test]
fn userinfo_is_cut_out_and_the_rest_keeps_its_spelling() {
    for (url, expected_url) in [
        (
            "HTTP://u:p@Shop.Example:80/a/../%7e?x=%2f#f",
            json!("HTTP://Shop.Example:80/a/../%7e?x=%2f#f"),
        ),
        ("https://u:p@q@[::1]:8/", json!("https://[::1]:8/")),
        ("wss://token@a.example", json!("wss://a.example")),
        (
            "blob:https://u:p@a.example/id",
            json!("blob:https://a.example/id"),
        ),
        ("redis://:p@a.example/0", json!("redis://a.example/0")),
        ("https:u:p@a.example/", json!(null)),
        ("https:///u:p@a.example/", json!(null)),
        ("https:\\\\u:p@a.example/", json!(null)),
        ("ht\ttps://u:p@a.example/", json!(null)),
        ("https://u:pa/ss@a.example/", json!(null)),
    ] {
        let record = &inspect_leniently(har(json!({"/request/url": url})))["records"][0];
        assert_eq!(record["reported"]["request"]["url"], expected_url, "{url}");
        assert_eq!(record["redactions"][0]["pointer"], "/request/url");
    }
}

#[test]
fn what_only_looks_like_a_credential_is_kept() {
    let changes = json!({
        "/request/url": "https://a.example:8/@me?token=abc&to=a@b.example#x@y",
        "/request/headers": [
            header("X-Api-Key", "abc"),
            header("x-a-long-header-name=1", "b"),
            header("Referer", "mailto:a@b.example"),
        ],
        "/response/redirectURL": "/users/a@b.example",
        "/_note": {"authorization": "abc", "url": "https://u:p@a.example/"},
    });
    let record = &inspect_strictly(har(changes.clone())).unwrap()["records"][0];
    assert_eq!(record["reported"], entry(changes));
    assert_eq!(record["redactions"], json!([]));
}

#[test]
fn lookalikes_in_the_container_are_not_interpreted() {
    let lookalike = entry(json!({
        "/request/headers": [header("Cookie", "a=1")],
        "/response/content": {"text": "not base64", "encoding": "base64"},
    }));
    let capture = changed(
        har_document("test", &[]),
        json!({"/log/_entry": lookalike, "/request": lookalike["request"]}),
    );
    let container = &inspect_strictly(capture.to_string()).unwrap()["container"];
    assert_eq!(container["reported"]["log"]["_entry"], lookalike);
    assert_eq!(container["redactions"], json!([]));
}

#[test]
fn a_page_title_that_is_a_url_loses_its_userinfo() {
    let capture = changed(
        har_document("test", &[]),
        json!({"/log/pages": [{"title": "https://u:SECRET@a.example/"}]}),
    );
    let result = inspect_leniently(capture.to_string());
    assert_eq!(
        result["container"]["reported"]["log"]["pages"][0]["title"],
        "https://a.example/"
    );
}

#[test]
fn reveal_shows_credentials_of_a_capture_and_refuses_evidence() {
    let capture = har(json!({"/request/headers": [header("Authorization", "Bearer abc")]}));
    let reveal = |source: &str| {
        Memory::with_input(source).call("show", json!({"ordinal": 0, "reveal": true}))
    };
    assert_eq!(
        reveal(&capture).unwrap()["request"]["headers"][0]["value"],
        "Bearer abc"
    );
    let evidence = inspect(&capture, json!({})).unwrap().to_string();
    assert_eq!(reveal(&evidence).unwrap_err()["code"], "unsupported_target");
}

#[test]
fn substitution_replaces_each_secret_and_keeps_the_syntax_around_it() {
    let headers = json!([
        header("Authorization", "Bearer abc"),
        header("Cookie", "sid=xyz; copy=abc"),
        header("Set-Cookie", "sid=xyz; Path=/")
    ]);
    let world = Memory::with_input(har(json!({"/request/headers": headers})));
    let substitute = |secret: &str, role: Role<'_>| match role {
        Role::Cookie(name) => format!("<{secret} in {name}>"),
        _ => format!("<{secret}>"),
    };
    let gate = Gate::new(&world, Policy::Substitute(&substitute), Declared::default());
    let file = world.open(PATH).unwrap();
    let content = identify(&world, file, None, &check_capture).unwrap();
    let mut capture = Capture::open(&world, content, Validation::Strict, gate, None).unwrap();

    let mut values = Vec::new();
    capture
        .read(0, &mut |record| {
            let request = Exchange::of(record).unwrap().request.unwrap();
            for field in request.headers.iter() {
                values.push(field.value.unwrap().into_owned());
            }
            Ok(())
        })
        .unwrap();
    assert_eq!(
        values,
        [
            "Bearer <abc>",
            "sid=<xyz in sid>; copy=<abc in copy>",
            "sid=<xyz in sid>; Path=/"
        ]
    );
}
