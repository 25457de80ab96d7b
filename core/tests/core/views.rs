//! `list`, `show` and the `capture` view.

use serde_json::{Value, json};

use crate::support::{
    ABSENT, Memory, PATH, assert_contains, assert_hidden, base64, entry, error_path, har,
    har_with_entries, har_with_raw, header, inspect, list, parse_json, sha256, show, view,
};

/// A HAR of five calls, each with its ordinal as its path, the header value `HEADER` and the body `PAYLOAD`.
fn five_records() -> String {
    let mut entries = Vec::new();
    for ordinal in 0..5 {
        entries.push(entry(json!({
            "/request/url": format!("https://shop.example/{ordinal}"),
            "/request/headers": [header("X-Note", "HEADER")],
            "/response/content/text": base64("PAYLOAD"),
            "/response/content/encoding": "base64",
        })));
    }
    har_with_entries(&entries)
}

/// The Evidence of those of the [`five_records`], in that order.
fn evidence_of(ordinals: &[u64]) -> Value {
    inspect(five_records(), json!({"record_ordinals": ordinals})).unwrap()
}

#[test]
fn a_row_has_the_headline_and_the_stored_length() {
    let expected = json!({
        "ordinal": 0,
        "method": "GET",
        "url": "https://shop.example/items",
        "status": 200,
        "mime_type": "application/json",
        "bytes": 7,
        "started": "2026-01-05T09:00:00.000Z",
        "time_ms": 12.5,
    });
    assert_eq!(
        list(har_with_raw("/response/content/text", r#""\u00e9\n😀""#)),
        [expected]
    );
    assert_eq!(list(five_records())[0]["bytes"], "PAYLOAD".len());
}

#[test]
fn what_a_row_does_not_know_is_null() {
    let changes = json!({
        "/time": -1,
        "/response/status": 0,
        "/response/content": {"size": 9, "mimeType": ""},
    });
    for row in list(har_with_entries(&[entry(changes), json!(null)])) {
        for name in ["status", "mime_type", "bytes", "time_ms"] {
            assert_eq!(row.get(name), Some(&Value::Null), "{row}");
        }
    }
}

#[test]
fn pages_follow_the_selection_and_count_both_totals() {
    let parent = evidence_of(&[4, 0, 2]);
    let page = |offset: u64| {
        let request = json!({"kind": "capture", "offset": offset, "limit": 2});
        view(parent.to_string(), request).unwrap()
    };
    let result = &page(0)["normalized_result"];
    assert_eq!(result["items"][0]["ordinal"], 4);
    assert_eq!(result["items"][1]["ordinal"], 0);
    assert_eq!(
        result["coverage"],
        json!({"offset": 0, "limit": 2, "returned": 2, "total": 3, "next_offset": 2})
    );
    assert_eq!(result["total_records"], 5);
    assert_eq!(result["retained_records"], 3);
    assert_eq!(result["parent_evidence_id"], parent["evidence_id"]);
    assert!(page(0)["limitations"].to_string().contains("selected"));
    assert_eq!(
        page(2)["normalized_result"]["coverage"]["next_offset"],
        Value::Null
    );
    assert_eq!(page(9)["normalized_result"]["items"], json!([]));
}

#[test]
fn a_preview_describes_bytes_and_leaves_out_headers_and_payloads() {
    let page = view(evidence_of(&[1]).to_string(), json!({"kind": "capture"})).unwrap();
    let item = &page["normalized_result"]["items"][0];
    assert_eq!(item["url"], "https://shop.example/1");
    assert_eq!(item["location"]["pointer"], "/log/entries/1");
    assert_eq!(item["binary_fields"][0]["sha256"], sha256("PAYLOAD"));
    assert_hidden(&page, "HEADER");
    assert_hidden(&page, "PAYLOAD");
}

#[test]
fn a_complete_page_is_the_same_from_a_file_inline_or_from_the_capture() {
    let parent = inspect(five_records(), json!({"validation": "lenient"})).unwrap();
    let complete = json!({"kind": "capture", "detail": "complete"});
    let page = view(parent.to_string(), complete.clone()).unwrap();
    assert_eq!(
        page["normalized_result"]["items"],
        parent["normalized_result"]["records"]
    );

    let inline = json!({"source": {"kind": "inline", "evidence": parent}, "view": complete});
    let output = Memory::default().run("view", &inline).unwrap();
    assert_eq!(parse_json(output), page);
    assert_eq!(view(five_records(), complete).unwrap(), page);
}

#[test]
fn a_page_of_no_records_is_refused() {
    let error = view(five_records(), json!({"kind": "capture", "limit": 0})).unwrap_err();
    assert_eq!(error_path(&error), "view.limit");
}

#[test]
fn show_finds_a_record_of_evidence_by_its_ordinal() {
    let world = Memory::with_input(evidence_of(&[4, 2]).to_string());
    assert_eq!(
        world.call("show", json!({"ordinal": 2})).unwrap()["url"],
        "https://shop.example/2"
    );
    let error = world.call("show", json!({"ordinal": 0})).unwrap_err();
    assert_contains(&error["message"], "not selected");
}

#[test]
fn text_in_an_unknown_encoding_is_shown_as_stored() {
    let capture = har(json!({"/response/content/encoding": "rot13"}));
    let body = &show(capture, 0)["response"]["body"];
    assert_eq!(body["state"], "stored");
    assert_eq!(body["text"], "[]");
}

#[test]
fn a_missing_body_is_unknown_and_not_empty() {
    let body = |text: &str| {
        let world = Memory::with_input(har(json!({"/response/content/text": text})));
        world.run(
            "show",
            &json!({"capture_path": PATH, "ordinal": 0, "body": "response"}),
        )
    };
    assert_eq!(body(""), Ok(Vec::new()));
    assert_eq!(body(ABSENT).unwrap_err()["code"], "unsupported_target");
}
