//! The HARs that `sanitize` and `export` write.

use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "s3cr3t/va+lue \"é\"";

/// A first call whose response has `text`, and a second that shows [`SECRET`] to be one.
fn with_later_secret(media_type: &str, text: &str) -> String {
    let first =
        entry(json!({"/response/content/mimeType": media_type, "/response/content/text": text}));
    log(
        "test",
        &[
            first,
            entry(json!({"/request/headers": [header("X-Api-Key", SECRET)]})),
        ],
    )
    .to_string()
}

fn sanitized_text(capture: impl AsRef<[u8]>, arguments: Value) -> Value {
    copied("sanitize", capture, arguments).0["entries"][0]["response"]["content"]["text"].take()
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
        let text = sanitized_text(with_later_secret("text/plain", &text), json!({}));
        assert_eq!(
            text.as_str().unwrap().trim_end_matches('='),
            expected.trim_end_matches('=')
        );
    }
}

#[test]
fn a_planted_secret_survives_no_stack_of_encodings() {
    type Encode = fn(&str) -> String;
    let encoders: [Encode; 5] = [
        |text| {
            text.bytes()
                .map(|byte| {
                    if byte.is_ascii_alphanumeric() {
                        char::from(byte).into()
                    } else {
                        format!("%{byte:02x}")
                    }
                })
                .collect()
        },
        |text| json!({"a": text}).to_string(),
        |text| {
            format!(
                "<i>{}</i>",
                text.replace('&', "&amp;")
                    .replace('"', "&quot;")
                    .replace('<', "&lt;")
                    .replace('>', "&gt;")
            )
        },
        |text| base64(text),
        |text| base64_simd::URL_SAFE_NO_PAD.encode_to_string(text),
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let stack: Vec<_> = (0..random.usize(1..=4))
            .map(|_| {
                (
                    random.choice(encoders).unwrap(),
                    "x".repeat(random.usize(..3)),
                )
            })
            .collect();
        let encode = |value: &str| {
            stack.iter().fold(value.to_owned(), |text, (encode, pad)| {
                encode(&format!("{pad} {text} {pad}"))
            })
        };
        let (copy, report) = copied(
            "sanitize",
            with_later_secret("text/plain", &encode(SECRET)),
            json!({}),
        );
        assert_eq!(
            column(&report["secrets"]["items"], "record_ordinals"),
            json!([[1], [0]]),
            "{}",
            encode(SECRET)
        );
        let copy = Memory::with(json!({"log": copy}).to_string());
        let traced = |value| {
            column(
                &copy.call("trace", json!({"value": value})).unwrap()["items"],
                "ordinal",
            )
        };
        assert_eq!(
            [traced(SECRET), traced("REDACTED-1")],
            [json!([]), json!([0, 1])],
            "{}",
            encode(SECRET)
        );
    }
}

#[test]
fn credentials_get_placeholders_too_numbered_by_first_appearance() {
    let basic = format!("Basic {}", base64("ada:open-sesame"));
    let capture = har(json!({
        "/request/url": "https://ada:in-the-url@shop.example/?token=first",
        "/request/cookies": [header("sid", "c00kie%2Fvalue")],
        "/request/headers": [header("Cookie", "sid=c00kie%2Fvalue; lang=en; view=dashboard"), header("Authorization", basic)],
        "/response/content/text": r#"["c00kie/value", "en", "dashboard", "open-sesame", "in-the-url", "first", "ada"]"#,
    }));
    let entry = &copied("sanitize", capture, json!({})).0["entries"][0];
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
fn a_cookie_that_names_the_host_does_not_cost_the_urls() {
    let capture = har(
        json!({"/request/url": "http://app01.example:8080/a", "/request/headers": [header("Cookie", "site=app01.example")]}),
    );
    assert_eq!(
        copied("sanitize", capture, json!({})).0["entries"][0]["request"]["url"],
        "http://app01.example:8080/a"
    );
}

#[test]
fn json_stays_json_when_a_number_is_secret() {
    let capture = har(
        json!({"/response/content/text": r#"{"pin": 4821, "a": "4821", "b": [123456789012, 1234567890123]}"#}),
    );
    assert_eq!(
        sanitized_text(capture, json!({"sensitive_values": ["123456789012"]})),
        r#"{"pin": "REDACTED-1", "a": "4821", "b": ["REDACTED-2", 1234567890123]}"#
    );
}

#[test]
fn a_second_run_keeps_placeholders_and_numbers_past_them() {
    let capture = har(
        json!({"/request/headers": [header("Cookie", "a=REDACTED-7; keep=me")], "/response/content/text": "token=REDACTED-2 x"}),
    );
    let (copy, _) = copied(
        "sanitize",
        capture,
        json!({"sensitive_values": [" x"], "options": {"keep_names": ["keep"]}}),
    );
    assert_eq!(
        copy["entries"][0]["request"]["headers"][0]["value"],
        "a=REDACTED-7; keep=me"
    );
    assert_eq!(
        copy["entries"][0]["response"]["content"]["text"],
        "token=REDACTED-2REDACTED-8"
    );
}

#[test]
fn protobuf_stays_well_formed_with_its_trailers() {
    let nested = |text: &str| {
        [
            &[
                0x08,
                0x01,
                0x12,
                text.len() as u8 + 2,
                0x0a,
                text.len() as u8,
            ],
            text.as_bytes(),
        ]
        .concat()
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
        answering(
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
        answering(&[("Content-Encoding", "gzip")], &gzip("some text")[..15]),
        answering(
            &[("Content-Type", "application/zip")],
            b"PK\x03\x04\xff\xff",
        ),
        answering(&[("Content-Type", "image/png")], &png("declared")),
        answering(&[("Content-Type", "image/png")], &png("")),
        answering(&[("Content-Type", "text/css")], b"a{}"),
    ];
    let (copy, report) = copied(
        "sanitize",
        capture.concat(),
        json!({"sensitive_values": ["declared"], "drop_bodies": ["text/*"]}),
    );
    let texts: Vec<_> = copy["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| &own["response"]["content"]["text"])
        .collect();
    assert_eq!(
        json!(texts),
        json!([null, null, null, base64(png("")), null])
    );
    assert_eq!(
        column(&report["dropped_bodies"], "record_ordinals"),
        json!([[4], [2], [1], [0]])
    );
    assert_eq!(
        copy["entries"][0]["response"]["content"]["comment"],
        "The body was dropped: its coding cannot be undone."
    );
}

#[test]
fn a_changed_body_has_its_new_length_and_no_digest() {
    let content =
        json!({"size": 16, "mimeType": "", "text": "password=hunter2", "_sha1": "f3bbbd66"});
    let capture = har(
        json!({"/response/content": content, "/response/headers": [header("Content-Length", "16")]}),
    );
    let response = &copied("sanitize", capture, json!({})).0["entries"][0]["response"];
    assert_eq!(
        response["content"],
        json!({"size": 19, "mimeType": "", "text": "password=REDACTED-1"})
    );
    assert_eq!(response["headers"][0]["value"], "19");
}

#[test]
fn pages_are_sanitized_too() {
    let mut capture = log("test", &[entry(json!({}))]);
    capture["log"]["pages"] = json!([{"id": "p", "title": "https://shop.example/?token=abc", "pageTimings": {"onLoad": null}}]);
    assert_eq!(
        copied("sanitize", capture.to_string(), json!({})).0["pages"][0]["title"],
        "https://shop.example/?token=REDACTED-1"
    );
}

#[test]
fn an_export_is_clean_whatever_the_producer_wrote() {
    let capture = har(json!({
        "/startedDateTime": "2026-01-05 09:00:00", "/time": null, "/serverIPAddress": "[::1]", "/cache": {"afterRequest": {"eTag": 1}},
        "/timings": {"send": -1, "blocked": -0.2, "wait": "7"}, "/request/url": "http://[::1]/a b|é?c[]=%zz#d#e",
        "/request/headers": {"Accept": ["a", "b"], "Cookie": "a=1; b=2"}, "/request/cookies": {"name": "a", "value": "1", "httpOnly": "true"},
        "/response": null,
    }));
    let (copy, _) = copied("export", capture, json!({}));
    let entry = &copy["entries"][0];
    assert_eq!(
        [&copy["creator"]["name"], &copy["_originalCreator"]["name"]],
        ["Afterwire", "test"]
    );
    assert_eq!(
        [&entry["startedDateTime"], &entry["serverIPAddress"]],
        ["2026-01-05T09:00:00Z", "::1"]
    );
    assert_eq!(
        entry["timings"],
        json!({"blocked": -1, "wait": 7, "send": 0, "receive": 0})
    );
    assert_eq!(
        entry["request"]["url"],
        "http://[::1]/a%20b%7C%C3%A9?c%5B%5D=%25zz#d%23e"
    );
    assert_eq!(
        column(&entry["request"]["headers"], "value"),
        json!(["a", "b", "a=REDACTED; b=REDACTED"])
    );
    assert_eq!(
        entry["request"]["cookies"],
        json!([{"name": "a", "value": "REDACTED", "httpOnly": true}])
    );
    assert_eq!(entry["response"]["status"], 0);
}

#[test]
fn flows_become_entries_with_decoded_bodies_and_their_websocket_messages() {
    let messages = json!({"messages": [[1, true, "b:hello", 1767603602.5], [2, false, "x:ff00", 1767603603.0]]});
    let capture = [
        answering(
            &[("Content-Encoding", "gzip"), ("Content-Type", "text/plain")],
            &gzip("plain"),
        ),
        flow(json!({"/type": "tcp", "/request": ABSENT, "/response": ABSENT})),
        flow(json!({"/websocket": messages})),
    ];
    let (copy, report) = copied("export", capture.concat(), json!({}));
    assert_eq!([&report["entries"], &report["other_records"]], [2, 1]);
    assert_eq!(
        copy["entries"][0]["response"]["content"],
        json!({"mimeType": "text/plain", "text": "plain", "size": 5})
    );
    assert_eq!(
        copy["entries"][1]["_webSocketMessages"],
        json!([{"type": "send", "time": 1767603602.5, "opcode": 1, "data": "hello"}, {"type": "receive", "time": 1767603603, "opcode": 2, "data": "/wA="}])
    );
}

#[test]
fn an_export_reveals_only_on_request_and_its_filter_never_sees_a_credential() {
    let capture = har(json!({"/request/headers": [header("Authorization", "Bearer abc")]}));
    let value = |capture: &str, arguments| {
        copied("export", capture, arguments).0["entries"][0]["request"]["headers"][0]["value"]
            .take()
    };
    let evidence = inspect(&capture, json!({})).unwrap().to_string();
    assert_eq!(
        [value(&capture, json!({})), value(&evidence, json!({}))],
        ["Bearer REDACTED"; 2]
    );
    assert_eq!(
        value(
            &capture,
            json!({"reveal": true, "filter": "-header:authorization=abc"})
        ),
        "Bearer abc"
    );
    for (operation, arguments) in [("export", json!({"reveal": true})), ("sanitize", json!({}))] {
        assert_eq!(
            Memory::with(&evidence)
                .call(operation, arguments)
                .unwrap_err()["code"],
            "unsupported_target"
        );
    }
}

#[test]
fn a_request_body_is_text_for_readers_that_take_nothing_else() {
    let sent = |body| {
        copied("export", har(json!({"/request/postData": body})), json!({})).0["entries"][0]["request"]["postData"]["text"].take()
    };
    assert_eq!(
        sent(
            json!({"mimeType": "application/x-www-form-urlencoded", "params": [header("a", "b c")]})
        ),
        "a=b+c"
    );
    let frames = base64(grpc_frame(0, b"\x08\x01"));
    assert_eq!(
        sent(
            json!({"mimeType": "application/grpc-web-text", "text": base64(&frames), "encoding": "base64"})
        ),
        frames
    );
}
