//! Values that the caller declares sensitive.

use serde_json::{Value, json};

use crate::support::*;

fn declaring(value: &str, capture: impl AsRef<[u8]>) -> Result<Value, Value> {
    inspect(capture, json!({"sensitive_values": [value]}))
}

fn record_declaring(value: &str, changes: Value) -> Value {
    let mut evidence = declaring(value, har(changes)).unwrap();
    assert_hidden(&evidence, value);
    evidence["normalized_result"]["records"][0].take()
}

#[test]
fn a_field_that_holds_one_is_null_as_a_whole_and_only_the_count_is_kept() {
    let evidence = declaring(
        "SECRET",
        har_with_raw("/comment", r#""my \u0053ECRET note""#),
    )
    .unwrap();
    let record = &evidence["normalized_result"]["records"][0];
    assert_eq!(record["reported"].get("comment"), Some(&Value::Null));
    assert_eq!(
        record["redactions"],
        json!([{"pointer": "/comment", "reason": "explicit-sensitive-value"}])
    );
    assert_eq!(evidence["parameters"]["sensitive_value_count"], 1);
    assert_hidden(&evidence, "SECRET");
}

#[test]
fn bytes_lose_their_content_and_digest_whichever_spelling_holds_it() {
    let body = b"\xff a SECRET body";
    for value in ["SECRET", &base64(body)[3..12], &sha256(body)[5..20]] {
        let changes =
            json!({"/response/content/text": base64(body), "/response/content/encoding": "base64"});
        let record = record_declaring(value, changes);
        assert_eq!(
            record["reported"]["response"]["content"]["text"],
            Value::Null
        );
        let expected = json!([{
            "pointer": "/response/content/text", "representation": "har-base64-content", "state": "redacted",
            "content_base64": null, "bytes": null, "sha256": null,
        }]);
        assert_eq!(record["binary_fields"], expected);
    }
}

#[test]
fn a_number_is_excluded_by_its_spelling_or_its_value() {
    for raw in ["918273", "9.18273e5"] {
        assert_hidden(
            &declaring("918273", har_with_raw("/_pin", raw)).unwrap(),
            "18273",
        );
    }
}

#[test]
fn a_property_name_takes_its_subtree_and_sidecars_along() {
    let record = record_declaring(
        "SECRET",
        json!({"/_map": {"a-SECRET-key": {"n": 918_273}, "kept": true}}),
    );
    assert_eq!(record["reported"]["_map"], json!({"kept": true}));
    assert_eq!(
        record["redactions"],
        json!([{"pointer": "/_map", "reason": "explicit-sensitive-value", "scope": "property-name"}])
    );
    assert_hidden(&record, "918273");
}

#[test]
fn hiding_a_name_that_marks_a_credential_does_not_expose_the_credential() {
    for value in ["Cookie", "name", "sid"] {
        let capture = har(json!({"/request/headers": [header("Cookie", "sid=SECRET")]}));
        assert_hidden(&declaring(value, capture).unwrap(), "SECRET");
    }
    record_declaring(
        "my-cookie",
        json!({"/request/headers": [header("Cookie", "my-cookie=1")]}),
    );
}

#[test]
fn an_omitted_subtree_is_still_validated() {
    let capture =
        har(json!({"/response/content/text": "QR==", "/response/content/encoding": "base64"}));
    let error = declaring("content", capture).unwrap_err();
    assert_eq!(
        (&error["code"], place(&error)),
        (&json!("invalid_request"), "/log/entries/0/response")
    );
    assert_hidden(&error, "content");
}

#[test]
fn a_url_is_excluded_whether_it_holds_one_before_or_after_its_userinfo_goes() {
    for value in ["SECRET", "//a.example"] {
        let record = record_declaring(
            value,
            json!({"/request/url": "https://u:SECRET@a.example/"}),
        );
        assert_eq!(record["reported"]["request"]["url"], Value::Null);
    }
}

#[test]
fn a_coordinate_that_holds_one_is_unknown_and_the_ordinal_stays() {
    let record = record_declaring("/log/entries", json!({}));
    assert_eq!(
        (&record["location"]["kind"], &record["ordinal"]),
        (&json!("unknown"), &json!(0))
    );
    let record = record_declaring(
        "request/headers",
        json!({"/request/headers": [header("Cookie", "a=1")]}),
    );
    assert_eq!(record["redactions"][0]["pointer"], "/request");
}

#[test]
fn the_container_is_covered_too() {
    let evidence = declaring("SECRET", log("SECRET tool", &[]).to_string()).unwrap();
    assert_eq!(
        evidence["normalized_result"]["container"]["redactions"][0]["pointer"],
        "/log/creator/name"
    );
    assert_hidden(&evidence, "SECRET");
}

#[test]
fn a_path_that_holds_one_is_empty_and_the_digest_stays() {
    let capture = har(json!({}));
    let evidence = declaring("captures/", &capture).unwrap();
    assert_eq!(
        evidence["normalized_result"]["artifact"],
        json!({"path": "", "sha256": sha256(&capture), "bytes": capture.len()})
    );
    assert_eq!(evidence["locations"], json!([]));
    assert_hidden(&evidence, "captures/");
}

#[test]
fn a_declared_digest_takes_the_subject_along_and_says_so() {
    let capture = har(json!({}));
    let evidence = declaring(&sha256(&capture), &capture).unwrap();
    assert_eq!(
        (
            &evidence["subject"],
            &evidence["normalized_result"]["artifact"]["sha256"]
        ),
        (&Value::Null, &Value::Null)
    );
    assert!(evidence["limitations"].to_string().contains("digest"));
}

#[test]
fn our_own_sentences_give_way_and_contract_names_do_not() {
    record_declaring(
        "unknown, not empty",
        json!({"/response/content/text": ABSENT}),
    );
    record_declaring("what a producer recorded", json!({}));
    let evidence = declaring("har", har(json!({}))).unwrap();
    assert_eq!(evidence["normalized_result"]["format"], "har");
}

#[test]
fn an_error_keeps_its_type_and_names_a_real_ancestor() {
    let error = declaring("SECRET", har_with_raw("/_x", r#"{"SECRET":1,"SECRET":2}"#)).unwrap_err();
    assert_eq!(
        (&error["code"], place(&error)),
        (&json!("invalid_request"), "/log/entries/0/_x")
    );
    assert_hidden(&error, "SECRET");
}

#[test]
fn an_empty_value_is_refused() {
    assert_eq!(
        place(&declaring("", har(json!({}))).unwrap_err()),
        "sensitive_values"
    );
}

#[test]
fn a_declared_value_never_appears() {
    fn planted(random: &mut fastrand::Rng, secret: &str, depth: usize) -> Value {
        let text = |random: &mut fastrand::Rng| match random.u8(..3) {
            0 => format!("{}{secret}{}", random.alphanumeric(), random.alphanumeric()),
            _ => random.u32(..).to_string(),
        };
        match random.u8(..if depth == 0 { 2 } else { 4 }) {
            0 => text(random).into(),
            1 => random.u16(..).into(),
            2 => (0..random.usize(..4))
                .map(|_| planted(random, secret, depth - 1))
                .collect(),
            _ => (0..random.usize(..4))
                .map(|_| (text(random), planted(random, secret, depth - 1)))
                .collect(),
        }
    }

    let mut random = fastrand::Rng::with_seed(2);
    let places = [
        "/_x",
        "/request/url",
        "/request/headers",
        "/request/cookies",
        "/response/content",
        "/timings",
        "/cache",
    ];
    for _ in 0..500 {
        let secret: String = (0..random.usize(5..12))
            .map(|_| {
                random
                    .choice(['Z', 'q', '7', '/', '~', 'é', ' ', '='])
                    .unwrap()
            })
            .collect();
        let mut changes = json!({"/response/content/text": base64(format!("..{secret}")), "/response/content/encoding": "base64"});
        if random.bool() {
            changes = json!({"/request/headers": [header("Cookie", format!("{secret}=1"))]});
        }
        let entry = changed(
            entry(changes),
            json!({random.choice(places).unwrap(): planted(&mut random, &secret, 3)}),
        );
        let capture = changed(
            log("test", &[entry]),
            json!({"/_x": planted(&mut random, &secret, 3)}),
        )
        .to_string();
        for (validation, detail) in [
            ("strict", "complete"),
            ("lenient", "complete"),
            ("lenient", "summary"),
        ] {
            let arguments =
                json!({"sensitive_values": [secret], "validation": validation, "detail": detail});
            let (Ok(output) | Err(output)) = inspect(&capture, arguments);
            assert_hidden(&output, &secret);
        }
    }
}

#[test]
fn base64_that_establishes_no_bytes_hides_nothing_either() {
    let loose = format!("{}\n", base64("a SECRET!?").trim_end_matches('='));
    let content = json!({"mimeType": "", "text": loose, "encoding": "base64"});
    for changes in [
        json!({"/response/content": content}),
        json!({"/request/postData": content}),
        json!({"/_webSocketMessages": [{"opcode": 2, "data": loose}]}),
    ] {
        let evidence = inspect(
            har(changes),
            json!({"sensitive_values": ["SECRET"], "validation": "lenient"}),
        )
        .unwrap();
        assert_hidden(&evidence, loose.trim_end());
    }
}

#[test]
fn an_error_does_not_spell_one_with_pointer_escapes() {
    let error = declaring(
        "a/SECRET~",
        har_with_raw("/_x", r#"{"a/SECRET~":{"a":1,"a":2}}"#),
    )
    .unwrap_err();
    assert_hidden(&error, "SECRET");
}
