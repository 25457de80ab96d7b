//! Values that the caller declares sensitive.

use serde_json::{Value, json};

use crate::support::{
    ABSENT, assert_hidden, base64, changed, entry, error_path, har, har_document, har_with_raw,
    header, inspect, sha256,
};

/// Inspects a capture with `value` declared sensitive.
fn inspect_declaring(value: &str, capture: impl AsRef<[u8]>) -> Result<Value, Value> {
    inspect(capture, json!({"sensitive_values": [value]}))
}

/// The record of a HAR entry with these changes, inspected with `value` declared sensitive.
///
/// Fails if the value is anywhere in the Evidence.
fn record_declaring(value: &str, changes: Value) -> Value {
    let mut evidence = inspect_declaring(value, har(changes)).unwrap();
    assert_hidden(&evidence, value);
    evidence["normalized_result"]["records"][0].take()
}

#[test]
fn a_field_that_holds_a_declared_value_is_null_as_a_whole_and_only_the_count_is_kept() {
    let capture = har_with_raw("/comment", r#""my \u0053ECRET note""#);
    let evidence = inspect_declaring("SECRET", capture).unwrap();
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
        let expected = json!([
            {
                "pointer": "/response/content/text",
                "representation": "har-base64-content",
                "state": "redacted",
                "content_base64": null,
                "bytes": null,
                "sha256": null,
            },
        ]);
        assert_eq!(record["binary_fields"], expected);
    }
}

#[test]
fn a_number_is_excluded_by_its_spelling_or_its_value() {
    for raw in ["918273", "9.18273e5"] {
        let evidence = inspect_declaring("918273", har_with_raw("/_pin", raw)).unwrap();
        assert_hidden(&evidence, "18273");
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
        json!([
            {"pointer": "/_map", "reason": "explicit-sensitive-value", "scope": "property-name"},
        ])
    );
    assert_hidden(&record, "918273");
}

#[test]
fn hiding_a_name_that_marks_a_credential_does_not_expose_the_credential() {
    for value in ["Cookie", "name", "sid"] {
        let capture = har(json!({"/request/headers": [header("Cookie", "sid=SECRET")]}));
        assert_hidden(&inspect_declaring(value, capture).unwrap(), "SECRET");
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
    let error = inspect_declaring("content", capture).unwrap_err();
    assert_eq!(error["code"], "invalid_request");
    assert_eq!(error_path(&error), "/log/entries/0/response");
    assert_hidden(&error, "content");
}

#[test]
fn a_url_is_excluded_whether_it_holds_a_declared_value_before_or_after_its_userinfo_goes() {
    for value in ["SECRET", "//a.example"] {
        let record = record_declaring(
            value,
            json!({"/request/url": "https://u:SECRET@a.example/"}),
        );
        assert_eq!(record["reported"]["request"]["url"], Value::Null);
    }
}

#[test]
fn a_coordinate_that_holds_a_declared_value_is_unknown_and_the_ordinal_stays() {
    let record = record_declaring("/log/entries", json!({}));
    assert_eq!(record["location"]["kind"], "unknown");
    assert_eq!(record["ordinal"], 0);
    let record = record_declaring(
        "request/headers",
        json!({"/request/headers": [header("Cookie", "a=1")]}),
    );
    assert_eq!(record["redactions"][0]["pointer"], "/request");
}

#[test]
fn a_declared_value_is_excluded_from_the_container_too() {
    let evidence =
        inspect_declaring("SECRET", har_document("SECRET tool", &[]).to_string()).unwrap();
    assert_eq!(
        evidence["normalized_result"]["container"]["redactions"][0]["pointer"],
        "/log/creator/name"
    );
    assert_hidden(&evidence, "SECRET");
}

#[test]
fn a_path_that_holds_a_declared_value_is_empty_and_the_digest_stays() {
    let capture = har(json!({}));
    let evidence = inspect_declaring("captures/", &capture).unwrap();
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
    let evidence = inspect_declaring(&sha256(&capture), &capture).unwrap();
    assert_eq!(evidence["subject"], Value::Null);
    assert_eq!(
        evidence["normalized_result"]["artifact"]["sha256"],
        Value::Null
    );
    assert!(evidence["limitations"].to_string().contains("digest"));
}

#[test]
fn a_declared_value_is_hidden_in_afterwires_own_sentences_but_not_in_a_format_name() {
    record_declaring(
        "unknown, not empty",
        json!({"/response/content/text": ABSENT}),
    );
    record_declaring("what a producer recorded", json!({}));
    let evidence = inspect_declaring("har", har(json!({}))).unwrap();
    assert_eq!(evidence["normalized_result"]["format"], "har");
}

#[test]
fn an_error_keeps_its_type_and_names_a_real_ancestor() {
    let error =
        inspect_declaring("SECRET", har_with_raw("/_x", r#"{"SECRET":1,"SECRET":2}"#)).unwrap_err();
    assert_eq!(error["code"], "invalid_request");
    assert_eq!(error_path(&error), "/log/entries/0/_x");
    assert_hidden(&error, "SECRET");
}

#[test]
fn an_empty_value_is_refused() {
    let error = inspect_declaring("", har(json!({}))).unwrap_err();
    assert_eq!(error_path(&error), "sensitive_values");
}

/// One time in three `secret` between two random characters, and otherwise some digits.
fn random_text(random: &mut fastrand::Rng, secret: &str) -> String {
    match random.u8(..3) {
        0 => format!("{}{secret}{}", random.alphanumeric(), random.alphanumeric()),
        _ => random.u32(..).to_string(),
    }
}

/// JSON of at most `depth` levels of nesting, with `secret` in some of its strings and names.
fn random_json(random: &mut fastrand::Rng, secret: &str, depth: usize) -> Value {
    let kind_count = if depth == 0 { 2 } else { 4 };
    match random.u8(..kind_count) {
        0 => random_text(random, secret).into(),
        1 => random.u16(..).into(),
        2 => (0..random.usize(..4))
            .map(|_| random_json(random, secret, depth - 1))
            .collect(),
        _ => (0..random.usize(..4))
            .map(|_| {
                (
                    random_text(random, secret),
                    random_json(random, secret, depth - 1),
                )
            })
            .collect(),
    }
}

#[test]
fn a_declared_value_is_in_no_result_or_error_wherever_it_is_planted() {
    let mut random = fastrand::Rng::with_seed(2);
    let pointers = [
        "/_x",
        "/request/url",
        "/request/headers",
        "/request/cookies",
        "/response/content",
        "/timings",
        "/cache",
    ];
    for _ in 0..500 {
        let alphabet = ['Z', 'q', '7', '/', '~', 'é', ' ', '='];
        let secret: String = (0..random.usize(5..12))
            .map(|_| random.choice(alphabet).unwrap())
            .collect();
        let changes = if random.bool() {
            json!({"/request/headers": [header("Cookie", format!("{secret}=1"))]})
        } else {
            json!({
                "/response/content/text": base64(format!("..{secret}")),
                "/response/content/encoding": "base64",
            })
        };
        let pointer = random.choice(pointers).unwrap();
        let in_entry = random_json(&mut random, &secret, 3);
        let in_container = random_json(&mut random, &secret, 3);
        let entry = changed(entry(changes), json!({pointer: in_entry}));
        let capture =
            changed(har_document("test", &[entry]), json!({"/_x": in_container})).to_string();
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
fn a_declared_value_is_found_in_base64_that_is_not_canonical() {
    let loose_base64 = format!("{}\n", base64("a SECRET!?").trim_end_matches('='));
    let content = json!({"mimeType": "", "text": loose_base64, "encoding": "base64"});
    for changes in [
        json!({"/response/content": content}),
        json!({"/request/postData": content}),
        json!({"/_webSocketMessages": [{"opcode": 2, "data": loose_base64}]}),
    ] {
        let arguments = json!({"sensitive_values": ["SECRET"], "validation": "lenient"});
        let evidence = inspect(har(changes), arguments).unwrap();
        assert_hidden(&evidence, loose_base64.trim_end());
    }
}

#[test]
fn an_error_does_not_spell_a_declared_value_with_pointer_escapes() {
    let capture = har_with_raw("/_x", r#"{"a/SECRET~":{"a":1,"a":2}}"#);
    let error = inspect_declaring("a/SECRET~", capture).unwrap_err();
    assert_hidden(&error, "SECRET");
}
