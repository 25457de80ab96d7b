//! What exact JSON reading keeps and refuses.

use afterwire_core::json::parse;
use afterwire_core::tree::Arena;
use serde_json::json;

use crate::support::*;

#[test]
fn duplicate_keys_are_refused_however_they_are_spelled() {
    let many: String = (0..100).map(|index| format!("\"k{index}\":0,")).collect();
    for (object, name) in [
        (r#"{"a":1,"a":1}"#.to_owned(), "a"),
        (r#"{"a":1,"b":2,"\u0061":3}"#.to_owned(), "a"),
        (r#"{"😀":1,"\ud83d\ude00":2}"#.to_owned(), "😀"),
        (r#"{"a/b":1,"a\/b":2}"#.to_owned(), "a~1b"),
        (r#"{"\ud800":1,"\uD800":2}"#.to_owned(), "\u{fffd}"),
        (format!("{{{many}\"k57\":1}}"), "k57"),
    ] {
        for validation in ["strict", "lenient"] {
            let error = inspect(
                har_with_raw("/_x", &object),
                json!({"validation": validation}),
            )
            .unwrap_err();
            assert_eq!(place(&error), format!("/log/entries/0/_x/{name}"));
        }
    }
}

#[test]
fn duplicate_keys_are_refused_around_the_entries_too() {
    let twice =
        har(json!({})).replace(r#""version":"1.2""#, r#""version":"1.2","\u0065ntries":[]"#);
    assert_eq!(place(&strict(twice).unwrap_err()), "/log/entries");
}

#[test]
fn prototype_names_are_ordinary_members() {
    let result = strict(har_with_raw("/_x", r#"{"__proto__":{"constructor":"c"}}"#)).unwrap();
    assert_eq!(
        result["records"][0]["reported"]["_x"]["__proto__"]["constructor"],
        "c"
    );
}

#[test]
fn number_spellings_survive_and_unsafe_numbers_are_null() {
    let result = strict(har_with_raw(
        "/_x",
        "[1.50, 1E2, 9007199254740993, 1e400, -0]",
    ))
    .unwrap();
    let record = &result["records"][0];
    assert_eq!(record["reported"]["_x"], json!([1.5, 100, null, null, 0]));
    for (index, literal) in ["1.50", "1E2", "9007199254740993", "1e400", "-0"]
        .into_iter()
        .enumerate()
    {
        let pointer = format!("/_x/{index}");
        let expected =
            json!({"pointer": pointer, "producer_type": "json-number", "literal": literal});
        assert_eq!(sidecar(record, "numeric_literals", &pointer), expected);
    }
}

#[test]
fn a_lone_surrogate_is_replaced_and_kept_in_a_sidecar() {
    let result = strict(har_with_raw(
        "/_x",
        r#"{"text":"a\udc80😀","\ud800":1,"\ud801":2}"#,
    ))
    .unwrap();
    let record = &result["records"][0];
    assert_eq!(record["reported"]["_x"]["text"], "a\u{fffd}😀");
    assert_eq!(record["reported"]["_x"].as_object().unwrap().len(), 3);
    let exact = sidecar(record, "binary_fields", "/_x/text");
    assert_eq!(exact["representation"], "utf-16le");
    assert_eq!(
        exact["content_base64"],
        base64(b"a\0\x80\xdc\x3d\xd8\x00\xde")
    );
    assert_eq!(
        sidecar(record, "binary_fields", "/_x/\u{fffd}")["content_base64"],
        base64(b"\x00\xd8")
    );
}

#[test]
fn sixty_four_levels_are_read_and_more_are_refused() {
    // The document, `log`, `entries` and the entry are the first four.
    let nested = |levels: usize| {
        har_with_raw(
            "/_x",
            &format!("{}{}", "[".repeat(levels - 4), "]".repeat(levels - 4)),
        )
    };
    let evidence = inspect(nested(64), json!({})).unwrap();
    assert_eq!(list(evidence.to_string()).len(), 1);
    for levels in [65, 100_000] {
        let error = strict(nested(levels)).unwrap_err();
        assert!(
            error["message"].as_str().unwrap().contains("64 levels"),
            "{error}"
        );
    }
}

#[test]
fn a_syntax_error_names_its_byte_and_pointer_and_quotes_nothing() {
    for (raw, culprit) in [
        ("[1, SECRET]", "SECRET"),
        ("\"a\\qSECRET\"", "\\q"),
        ("\"\tSECRET\"", "\t"),
        ("01", "1,\"cache"),
    ] {
        let capture = har_with_raw("/_x", raw);
        let error = strict(&capture).unwrap_err();
        assert_eq!(error["code"], "invalid_request");
        assert_eq!(
            error["details"]["byte_offset"],
            capture.find(culprit).unwrap()
        );
        assert!(place(&error).starts_with("/log/entries/0"));
        assert_hidden(&error, "SECRET");
    }
}

#[test]
fn invalid_utf8_is_refused_at_its_byte() {
    let mut capture = har(json!({"/_x": "a?b"})).into_bytes();
    let at = capture.iter().position(|&byte| byte == b'?').unwrap();
    capture[at] = 0xe9;
    let error = strict(capture).unwrap_err();
    assert_eq!(
        (place(&error), &error["details"]["byte_offset"]),
        ("/log/entries/0/_x", &json!(at))
    );
}

#[test]
fn data_after_the_document_is_refused() {
    let capture = har(json!({}));
    assert_eq!(
        strict(format!("{capture}\n{capture}")).unwrap_err()["details"]["byte_offset"],
        capture.len() + 1
    );
}

#[test]
fn validity_agrees_with_serde_json() {
    // No two names are alike after one edit, and no edit makes a surrogate or a huge exponent: there we differ.
    let seed = r#" {"alpha":[1,-0.5,2e1,true,false,null,{}],"second":{"x":"é\n\u00e9\\\"","yyy":[[],""]}} "#;
    let pieces = [
        "\"", "\\", ",", ":", "[", "]", "{", "}", "-", "+", ".", "e", "0", "7", " ", "\n", "u",
        "\u{1}", "é", "",
    ];
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..30_000 {
        let mut characters: Vec<_> = seed.chars().map(String::from).collect();
        for _ in 0..random.usize(1..3) {
            let (at, piece) = (
                random.usize(..characters.len()),
                random.choice(pieces).unwrap(),
            );
            characters[at] = if random.bool() {
                piece.to_owned()
            } else {
                format!("{}{piece}", characters[at])
            };
        }
        let text = characters.concat();
        let expected = serde_json::from_str::<serde_json::Value>(&text).is_ok();
        assert_eq!(parse(&text, &Arena::new(), 64).is_ok(), expected, "{text}");
        accepted += usize::from(expected);
    }
    assert!((3_000..27_000).contains(&accepted), "{accepted}");
}

#[test]
fn a_string_has_the_same_text_length_and_canonical_form_wherever_its_escapes_fall() {
    let pieces = [
        "a", "bcdefgh", "é", "/", "u", r#"\""#, r"\\", r"\n", r"\t", r"\r", r"\/", r"\u0001",
        r"\u00e9",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    let spelled = Vec::from_iter((0..3000).map(|_| {
        let kinds = random.usize(1..=pieces.len());
        format!(
            "\"{}\"",
            String::from_iter((0..random.usize(..24)).map(|_| pieces[random.usize(..kinds)]))
        )
    }));
    let list = format!("[{}]", spelled.join(","));
    let (arena, texts) = (
        afterwire_core::tree::Arena::new(),
        serde_json::from_str::<Vec<String>>(&list).unwrap(),
    );
    for (item, text) in afterwire_core::json::parse(&list, &arena, 2)
        .unwrap()
        .items()
        .iter()
        .zip(&texts)
    {
        assert!(
            matches!(item, afterwire_core::tree::Value::Text(own) if own.get() == *text && own.len() == text.len())
        );
    }
    let world = Memory::with(har_with_raw("/_texts", &list));
    let evidence = world
        .run("inspect", &json!({"capture_path": PATH}))
        .unwrap();
    assert!(
        String::from_utf8(evidence)
            .unwrap()
            .contains(&json!(texts).to_string())
    );
}
