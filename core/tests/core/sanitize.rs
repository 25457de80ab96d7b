//! The HAR that `sanitize` writes, with a placeholder for each secret.

use serde_json::{Value, json};

use crate::support::{
    Memory, base64, column, entry, flow_with_body, flow_with_response, grpc_frame, gzip, har,
    har_document, har_with_entries, header, items, sanitize,
};

/// It has characters that URLs, JSON and HTML each escape.
const SECRET: &str = "s3cr3t/va+lue \"é\"";

/// A HAR of two calls. The first is answered with `text`, and the second sends [`SECRET`] as an API key.
fn har_with_later_secret(media_type: &str, text: &str) -> String {
    let first =
        entry(json!({"/response/content/mimeType": media_type, "/response/content/text": text}));
    let second = entry(json!({"/request/headers": [header("X-Api-Key", SECRET)]}));
    har_with_entries(&[first, second])
}

/// The body of the first response, after `sanitize`.
fn sanitized_text(capture: impl AsRef<[u8]>, arguments: Value) -> Value {
    let mut copy = sanitize(capture, arguments);
    copy.log["entries"][0]["response"]["content"]["text"].take()
}

#[test]
fn a_secret_is_replaced_in_each_encoding_also_before_it_was_found() {
    for (text, expected) in [
        (format!("a{SECRET}z"), "aREDACTED-1z".to_owned()),
        (
            "?a=s3cr3t%2fva%2Blue+%22%C3%A9%22&b".to_owned(),
            "?a=REDACTED-1&b".to_owned(),
        ),
        (
            "a=s3cr3t%252Fva%252Blue%2520%2522%25C3%25A9%2522".to_owned(),
            "a=REDACTED-1".to_owned(),
        ),
        (
            r#"["\n s3cr3t\/va+lue \"\u00e9\"\t"]"#.to_owned(),
            r#"["\n REDACTED-1\t"]"#.to_owned(),
        ),
        (
            "<b>s3cr3t/va&#43;lue &quot;é&quot;</b>".to_owned(),
            "<b>REDACTED-1</b>".to_owned(),
        ),
        (base64(SECRET), base64("REDACTED-1")),
        (
            format!("id_{}", base64(format!("a:{SECRET}"))),
            format!("id_{}", base64("a:REDACTED-1")),
        ),
        (
            base64(base64(format!("ab:{SECRET}"))),
            base64(base64("ab:REDACTED-1")),
        ),
    ] {
        let sanitized = sanitized_text(har_with_later_secret("text/plain", &text), json!({}));
        assert_eq!(
            sanitized.as_str().unwrap().trim_end_matches('='),
            expected.trim_end_matches('=')
        );
    }
}

/// Writes every byte but letters and digits as `%xx`.
fn percent_encode(text: &str) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() {
            encoded.push(char::from(byte));
        } else {
            encoded.push_str(&format!("%{byte:02x}"));
        }
    }
    encoded
}

/// An HTML element with `text`, escaped, as its content.
fn html_element(text: &str) -> String {
    let escaped = text
        .replace('&', "&amp;")
        .replace('"', "&quot;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    format!("<i>{escaped}</i>")
}

#[test]
fn a_planted_secret_survives_no_stack_of_encodings() {
    let encoders: [fn(&str) -> String; 5] = [
        percent_encode,
        |text| json!({"a": text}).to_string(),
        html_element,
        |text| base64(text),
        |text| base64_simd::URL_SAFE_NO_PAD.encode_to_string(text),
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let mut body = SECRET.to_owned();
        for _ in 0..random.usize(1..=4) {
            let encode = random.choice(encoders).unwrap();
            // The padding moves the secret to each of the three alignments of base64.
            let padding = "x".repeat(random.usize(..3));
            body = encode(&format!("{padding} {body} {padding}"));
        }
        let copy = sanitize(har_with_later_secret("text/plain", &body), json!({}));
        let findings = &copy.report["secrets"]["items"];
        assert_eq!(
            column(findings, "record_ordinals"),
            json!([[1], [0]]),
            "{body}"
        );

        let world = Memory::with_input(json!({"log": copy.log}).to_string());
        let ordinals_with = |value| {
            let trace = world.call("trace", json!({"value": value})).unwrap();
            column(&trace["items"], "ordinal")
        };
        assert_eq!(ordinals_with(SECRET), json!([]), "{body}");
        assert_eq!(ordinals_with("REDACTED-1"), json!([0, 1]), "{body}");
    }
}

#[test]
fn credentials_get_placeholders_too_numbered_by_first_appearance() {
    let basic = format!("Basic {}", base64("ada:open-sesame"));
    let capture = har(json!({
        "/request/url": "https://ada:in-the-url@shop.example/?token=first",
        "/request/cookies": [header("sid", "c00kie%2Fvalue")],
        "/request/headers": [
            header("Cookie", "sid=c00kie%2Fvalue; lang=en; view=dashboard"),
            header("Authorization", basic),
        ],
        "/response/content/text": r#"["c00kie/value", "en", "dashboard", "open-sesame", "in-the-url", "first", "ada"]"#,
    }));
    let entry = &sanitize(capture, json!({})).log["entries"][0];
    let request = &entry["request"];
    // The members of this request are in alphabetical order.
    assert_eq!(request["cookies"][0]["value"], "REDACTED-1");
    assert_eq!(
        column(&request["headers"], "value"),
        json!([
            "sid=REDACTED-1; lang=REDACTED-2; view=REDACTED-3",
            "Basic REDACTED-4"
        ])
    );
    assert_eq!(request["url"], "https://shop.example/?token=REDACTED-5");
    assert_eq!(
        entry["response"]["content"]["text"],
        r#"["REDACTED-1", "en", "dashboard", "REDACTED-6", "REDACTED-7", "first", "ada"]"#
    );
}

#[test]
fn a_cookie_whose_value_is_the_host_leaves_urls_as_they_are() {
    let capture = har(json!({
        "/request/url": "http://app01.example:8080/a",
        "/request/headers": [header("Cookie", "site=app01.example")],
    }));
    let copy = sanitize(capture, json!({}));
    assert_eq!(
        copy.log["entries"][0]["request"]["url"],
        "http://app01.example:8080/a"
    );
}

#[test]
fn json_stays_json_when_a_number_is_secret() {
    let capture = har(json!({
        "/response/content/text": r#"{"pin": 4821, "a": "4821", "b": [123456789012, 1234567890123]}"#,
    }));
    assert_eq!(
        sanitized_text(capture, json!({"sensitive_values": ["123456789012"]})),
        r#"{"pin": "REDACTED-1", "a": "4821", "b": ["REDACTED-2", 1234567890123]}"#
    );
}

#[test]
fn a_second_run_keeps_placeholders_and_numbers_past_them() {
    let capture = har(json!({
        "/request/headers": [header("Cookie", "a=REDACTED-7; keep=me")],
        "/response/content/text": "token=REDACTED-2 x",
    }));
    let copy = sanitize(
        capture,
        json!({"sensitive_values": [" x"], "options": {"keep_names": ["keep"]}}),
    );
    assert_eq!(
        copy.log["entries"][0]["request"]["headers"][0]["value"],
        "a=REDACTED-7; keep=me"
    );
    assert_eq!(
        copy.log["entries"][0]["response"]["content"]["text"],
        "token=REDACTED-2REDACTED-8"
    );
}

#[test]
fn protobuf_stays_well_formed_with_its_trailers() {
    // The protobuf message `{1: 1, 2: {1: text}}`.
    let nested = |text: &str| {
        let length = text.len() as u8;
        let head = [0x08, 0x01, 0x12, length + 2, 0x0a, length];
        [&head, text.as_bytes()].concat()
    };
    let body = [
        grpc_frame(1, &gzip(nested("c00kie-value"))),
        grpc_frame(0x80, b"grpc-status: 0\r\nset-cookie: a=c00kie-value\r\n"),
    ]
    .concat();
    let expected = [
        grpc_frame(0, &nested("REDACTED-1")),
        grpc_frame(0x80, b"grpc-status: 0\r\nset-cookie: a=REDACTED-1\r\n"),
    ]
    .concat();
    let capture = |media_type, body: &[u8]| {
        flow_with_response(
            &[("Content-Type", media_type), ("grpc-encoding", "gzip")],
            body,
        )
    };
    assert_eq!(
        sanitized_text(capture("application/grpc-web", &body), json!({})),
        base64(&expected)
    );
    assert_eq!(
        sanitized_text(
            capture("application/grpc-web-text", base64(&body).as_bytes()),
            json!({})
        ),
        base64(&expected)
    );
}

#[test]
fn a_body_that_cannot_be_checked_is_dropped_and_reported() {
    let png = |inside: &str| [b"\x89PNG\r\n\x1a\n\0\0", inside.as_bytes()].concat();
    let capture = [
        flow_with_response(&[("Content-Encoding", "gzip")], &gzip("some text")[..15]),
        flow_with_body("application/zip", b"PK\x03\x04\xff\xff"),
        flow_with_body("image/png", &png("declared")),
        flow_with_body("image/png", &png("")),
        flow_with_body("text/css", b"a{}"),
    ];
    let copy = sanitize(
        capture.concat(),
        json!({"sensitive_values": ["declared"], "drop_bodies": ["text/*"]}),
    );
    let texts: Vec<_> = items(&copy.log["entries"])
        .iter()
        .map(|entry| &entry["response"]["content"]["text"])
        .collect();
    assert_eq!(
        json!(texts),
        json!([null, null, null, base64(png("")), null])
    );
    assert_eq!(
        column(&copy.report["dropped_bodies"], "record_ordinals"),
        json!([[4], [2], [1], [0]])
    );
    assert_eq!(
        copy.log["entries"][0]["response"]["content"]["comment"],
        "The body was dropped: its coding cannot be undone."
    );
}

#[test]
fn a_changed_body_has_its_new_length_and_no_digest() {
    let content =
        json!({"size": 16, "mimeType": "", "text": "password=hunter2", "_sha1": "f3bbbd66"});
    let capture = har(json!({
        "/response/content": content,
        "/response/headers": [header("Content-Length", "16")],
    }));
    let response = &sanitize(capture, json!({})).log["entries"][0]["response"];
    assert_eq!(
        response["content"],
        json!({"size": 19, "mimeType": "", "text": "password=REDACTED-1"})
    );
    assert_eq!(response["headers"][0]["value"], "19");
}

#[test]
fn pages_are_sanitized_too() {
    let mut capture = har_document("test", &[entry(json!({}))]);
    capture["log"]["pages"] = json!([
        {"id": "p", "title": "https://shop.example/?token=abc", "pageTimings": {"onLoad": null}},
    ]);
    let copy = sanitize(capture.to_string(), json!({}));
    assert_eq!(
        copy.log["pages"][0]["title"],
        "https://shop.example/?token=REDACTED-1"
    );
}

#[test]
fn each_cookie_of_a_joined_header_is_replaced() {
    let joined = "a=one; Expires=Mon, 05 Jan 2026 09:00:00 GMT, b=two; HttpOnly";
    let capture = har(json!({"/response/headers": [header("Set-Cookie", joined)]}));
    assert_eq!(
        sanitize(capture, json!({})).log["entries"][0]["response"]["headers"][0]["value"],
        "a=REDACTED-1; Expires=Mon, 05 Jan 2026 09:00:00 GMT, b=REDACTED-2; HttpOnly"
    );
}
