//! What exact JSON reading keeps and refuses.

use afterwire_core::json::parse;
use afterwire_core::tree::{self, Arena};
use serde_json::json;

use crate::support::{
    Memory, PATH, assert_contains, assert_hidden, base64, error_path, har, har_with_raw, inspect,
    inspect_strictly, list, sidecar,
};

#[test]
fn duplicate_keys_are_refused_however_they_are_spelled() {
    let many_members: String = (0..100).map(|index| format!("\"k{index}\":0,")).collect();
    for (object, name) in [
        (r#"{"a":1,"a":1}"#.to_owned(), "a"),
        (r#"{"a":1,"b":2,"\u0061":3}"#.to_owned(), "a"),
        (r#"{"😀":1,"\ud83d\ude00":2}"#.to_owned(), "😀"),
        (r#"{"a/b":1,"a\/b":2}"#.to_owned(), "a~1b"),
        (r#"{"\ud800":1,"\uD800":2}"#.to_owned(), "\u{fffd}"),
        (format!("{{{many_members}\"k57\":1}}"), "k57"),
    ] {
        for validation in ["strict", "lenient"] {
            let capture = har_with_raw("/_x", &object);
            let error = inspect(capture, json!({"validation": validation})).unwrap_err();
            assert_eq!(error_path(&error), format!("/log/entries/0/_x/{name}"));
        }
    }
}

#[test]
fn duplicate_keys_are_refused_around_the_entries_too() {
    let capture =
        har(json!({})).replace(r#""version":"1.2""#, r#""version":"1.2","\u0065ntries":[]"#);
    let error = inspect_strictly(capture).unwrap_err();
    assert_eq!(error_path(&error), "/log/entries");
}

#[test]
fn prototype_names_are_ordinary_members() {
    let result =
        inspect_strictly(har_with_raw("/_x", r#"{"__proto__":{"constructor":"c"}}"#)).unwrap();
    assert_eq!(
        result["records"][0]["reported"]["_x"]["__proto__"]["constructor"],
        "c"
    );
}

#[test]
fn number_spellings_survive_and_unsafe_numbers_are_null() {
    let capture = har_with_raw("/_x", "[1.50, 1E2, 9007199254740993, 1e400, -0]");
    let result = inspect_strictly(capture).unwrap();
    let record = &result["records"][0];
    assert_eq!(record["reported"]["_x"], json!([1.5, 100, null, null, 0]));
    let literals = ["1.50", "1E2", "9007199254740993", "1e400", "-0"];
    for (index, literal) in literals.into_iter().enumerate() {
        let pointer = format!("/_x/{index}");
        let expected =
            json!({"pointer": pointer, "producer_type": "json-number", "literal": literal});
        assert_eq!(sidecar(record, "numeric_literals", &pointer), expected);
    }
}

#[test]
fn a_lone_surrogate_is_replaced_and_kept_in_a_sidecar() {
    let capture = har_with_raw("/_x", r#"{"text":"a\udc80😀","\ud800":1,"\ud801":2}"#);
    let result = inspect_strictly(capture).unwrap();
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
        let arrays = "[".repeat(levels - 4) + &"]".repeat(levels - 4);
        har_with_raw("/_x", &arrays)
    };
    let evidence = inspect(nested(64), json!({})).unwrap();
    assert_eq!(list(evidence.to_string()).len(), 1);
    for levels in [65, 100_000] {
        let error = inspect_strictly(nested(levels)).unwrap_err();
        assert_contains(&error["message"], "64 levels");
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
        let error = inspect_strictly(&capture).unwrap_err();
        assert_eq!(error["code"], "invalid_request");
        assert_eq!(
            error["details"]["byte_offset"],
            capture.find(culprit).unwrap()
        );
        assert!(error_path(&error).starts_with("/log/entries/0"));
        assert_hidden(&error, "SECRET");
    }
}

#[test]
fn invalid_utf8_is_refused_at_its_byte() {
    let mut capture = har(json!({"/_x": "a?b"})).into_bytes();
    let offset = capture.iter().position(|&byte| byte == b'?').unwrap();
    capture[offset] = 0xe9;
    let error = inspect_strictly(capture).unwrap_err();
    assert_eq!(error_path(&error), "/log/entries/0/_x");
    assert_eq!(error["details"]["byte_offset"], json!(offset));
}

#[test]
fn data_after_the_document_is_refused() {
    let capture = har(json!({}));
    let error = inspect_strictly(format!("{capture}\n{capture}")).unwrap_err();
    assert_eq!(error["details"]["byte_offset"], capture.len() + 1);
}

#[test]
fn validity_agrees_with_serde_json() {
    // No two names are alike after one edit, and no edit makes a surrogate or a huge exponent.
    // On those the two readers differ on purpose.
    let valid_text = r#" {"alpha":[1,-0.5,2e1,true,false,null,{}],"second":{"x":"é\n\u00e9\\\"","yyy":[[],""]}} "#;
    let pieces = [
        "\"", "\\", ",", ":", "[", "]", "{", "}", "-", "+", ".", "e", "0", "7", " ", "\n", "u",
        "\u{1}", "é", "",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..30_000 {
        let mut characters: Vec<_> = valid_text.chars().map(String::from).collect();
        for _ in 0..random.usize(1..3) {
            let index = random.usize(..characters.len());
            let piece = random.choice(pieces).unwrap();
            // The piece either replaces a character or goes before it.
            if random.bool() {
                characters[index] = piece.to_owned();
            } else {
                characters[index].insert_str(0, piece);
            }
        }
        let text = characters.concat();
        let expected = serde_json::from_str::<serde_json::Value>(&text).is_ok();
        assert_eq!(parse(&text, &Arena::new(), 64).is_ok(), expected, "{text}");
        accepted += usize::from(expected);
    }
    // The comparison means little unless both verdicts are common.
    assert!((3_000..27_000).contains(&accepted), "{accepted}");
}

#[test]
fn a_string_has_the_same_text_length_and_canonical_form_wherever_its_escapes_fall() {
    let pieces = [
        "a", "bcdefgh", "é", "/", "u", r#"\""#, r"\\", r"\n", r"\t", r"\r", r"\/", r"\u0001",
        r"\u00e9",
    ];
    let mut random = fastrand::Rng::with_seed(5);
    let mut literals = Vec::new();
    for _ in 0..3000 {
        let usable_pieces = random.usize(1..=pieces.len());
        let content: String = (0..random.usize(..24))
            .map(|_| pieces[random.usize(..usable_pieces)])
            .collect();
        literals.push(format!("\"{content}\""));
    }
    let array_text = format!("[{}]", literals.join(","));
    let expected_texts: Vec<String> = serde_json::from_str(&array_text).unwrap();

    let arena = Arena::new();
    let array = parse(&array_text, &arena, 2).unwrap();
    for (item, expected) in array.items().iter().zip(&expected_texts) {
        let tree::Value::Text(text) = item else {
            panic!("{expected} is not read as text")
        };
        assert_eq!(text.get(), *expected);
        assert_eq!(text.len(), expected.len());
    }

    let world = Memory::with_input(har_with_raw("/_texts", &array_text));
    let output = world
        .run("inspect", &json!({"capture_path": PATH}))
        .unwrap();
    let evidence = String::from_utf8(output).unwrap();
    assert!(evidence.contains(&json!(expected_texts).to_string()));
}
