//! The envelope, its id, and reading Evidence back.

use afterwire_core::world::Destination;
use serde_json::{Value, json};

use crate::support::{
    ABSENT, Memory, PATH, base64, changed, entry, har_with_entries, har_with_raw, header, inspect,
    items, list, parse_json, sha256, show, view,
};

/// A HAR of two entries. The second has credentials, a body in base64 and a number with an exponent.
fn capture() -> String {
    let changes = json!({
        "/request/headers": [
            header("Authorization", "Basic abc"),
            header("Referer", "https://u:p@a.example/"),
        ],
        "/response/content/text": base64("héllo"),
        "/response/content/encoding": "base64",
        "/time": 1e-7,
    });
    har_with_entries(&[entry(json!({})), entry(changes)])
}

/// The id of `evidence` as the manual defines it: a digest of all but the id and the engine, in
/// which the records are replaced by their own digest.
///
/// For these inputs, serde's sorted output is the canonical form of RFC 8785.
fn recomputed_id(evidence: Value) -> String {
    let mut hashed = without_id_and_engine(evidence);
    if let Some(records) = hashed["normalized_result"].get_mut("records") {
        let records_text: String = items(records).iter().map(Value::to_string).collect();
        *records = sha256(records_text).into();
    }
    format!("ev_{}", sha256(hashed.to_string()))
}

/// Removes the two members that the id does not cover.
fn without_id_and_engine(evidence: Value) -> Value {
    changed(
        evidence,
        json!({"/evidence_id": ABSENT, "/analysis_profile/engine": ABSENT}),
    )
}

/// The text of `evidence`, with an id that matches whatever was changed in it.
fn with_matching_id(mut evidence: Value) -> String {
    evidence["evidence_id"] = recomputed_id(evidence.clone()).into();
    evidence.to_string()
}

#[test]
fn the_envelope_names_the_file_and_how_it_was_read() {
    let evidence = inspect(capture(), json!({})).unwrap();
    assert_eq!(
        evidence["subject"],
        json!({"name": "input", "digest": {"sha256": sha256(capture())}, "local_path": PATH})
    );
    assert_eq!(evidence["confidence"], "observed");
    assert_eq!(evidence["authority"], "historical-reference");
    assert_eq!(evidence["operation"], "inspect_web_network_capture");
    assert_eq!(evidence["analysis_profile"]["engine"], "native");
}

#[test]
fn every_kind_of_evidence_has_the_id_that_the_manual_defines() {
    for evidence in [
        inspect(capture(), json!({})),
        inspect(capture(), json!({"detail": "summary"})),
        view(capture(), json!({"kind": "capture", "detail": "complete"})),
    ] {
        let evidence = evidence.unwrap();
        assert_eq!(evidence["evidence_id"], recomputed_id(evidence.clone()));
    }
}

#[test]
fn members_are_hashed_in_utf16_order_and_written_in_the_producers() {
    let world = Memory::with_input(har_with_raw("/_x", r#"{"\ufb33":"\/\u001f","😀":true}"#));
    let evidence = world.call("inspect", json!({})).unwrap();
    let producers_order = "{\"\u{fb33}\":\"/\\u001f\",\"😀\":true}";
    let output = String::from_utf8(world.written(Destination::Output)).unwrap();
    assert!(output.contains(producers_order));

    // In UTF-16 the emoji begins with 0xd83d, and so comes before 0xfb33.
    let utf16_order = "{\"😀\":true,\"\u{fb33}\":\"/\\u001f\"}";
    let mut hashed = without_id_and_engine(evidence.clone());
    let record = hashed["normalized_result"]["records"][0].to_string();
    let canonical_record = record.replace(producers_order, utf16_order);
    hashed["normalized_result"]["records"] = sha256(canonical_record).into();
    assert_eq!(
        evidence["evidence_id"],
        format!("ev_{}", sha256(hashed.to_string()))
    );
}

#[test]
fn a_summary_has_counts_and_points_at_the_evidence_in_the_file() {
    let world = Memory::with_input(capture());
    let summary = world
        .call("keep", json!({"detail": "summary", "record_ordinals": [1]}))
        .unwrap();
    let complete = parse_json(world.written(Destination::File));
    assert_eq!(
        complete,
        inspect(capture(), json!({"record_ordinals": [1]})).unwrap()
    );
    let result = &summary["normalized_result"];
    assert_eq!(result["parent_evidence_id"], complete["evidence_id"]);
    assert_eq!(result["total_records"], 2);
    assert_eq!(result["retained_records"], 1);
    assert_eq!(result.get("records"), None);
}

#[test]
fn evidence_lists_and_shows_as_its_capture_does_after_a_client_rewrites_it() {
    let rewritten = serde_json::to_string_pretty(&inspect(capture(), json!({})).unwrap()).unwrap();
    assert_eq!(list(&rewritten), list(capture()));
    assert_eq!(show(&rewritten, 1), show(capture(), 1));
    assert_eq!(
        inspect(&rewritten, json!({})),
        inspect(capture(), json!({}))
    );
}

#[test]
fn any_change_to_evidence_is_found() {
    let evidence = inspect(capture(), json!({})).unwrap();
    for change in [
        json!({"/normalized_result/records/1/reported/response/status": 500}),
        json!({"/normalized_result/total_records": 3}),
        json!({"/parameters/sensitive_value_count": ABSENT}),
        json!({"/added": true}),
    ] {
        let tampered = changed(evidence.clone(), change).to_string();
        let error = view(tampered, json!({"kind": "capture"})).unwrap_err();
        assert_eq!(error["code"], "evidence_integrity_mismatch");
        assert_eq!(error["category"], "integrity_mismatch");
    }
}

#[test]
fn unsound_evidence_is_refused_even_if_its_id_matches() {
    let evidence = inspect(capture(), json!({})).unwrap();
    for (change, code) in [
        (
            json!({"/normalized_result/records/1/ordinal": 0}),
            "invalid_request",
        ),
        (
            json!({"/normalized_result/records/1/ordinal": 2}),
            "invalid_request",
        ),
        (
            json!({"/normalized_result/records/1/reported": ABSENT}),
            "invalid_request",
        ),
        (
            json!({"/analysis_profile/evidence_format": 99}),
            "unsupported_target",
        ),
    ] {
        let unsound = with_matching_id(changed(evidence.clone(), change));
        let error = view(unsound, json!({"kind": "capture"})).unwrap_err();
        assert_eq!(error["code"], code);
    }
}

#[test]
fn a_cut_evidence_file_is_refused_with_its_path() {
    let text = inspect(capture(), json!({})).unwrap().to_string();
    let error = view(&text[..text.len() / 2], json!({"kind": "capture"})).unwrap_err();
    assert_eq!(error["details"]["path"], PATH);
    assert_eq!(
        error["details"]["content_issues"],
        error["details"]["issues"]
    );
}

#[test]
fn a_summary_is_no_source_of_records() {
    let summary = inspect(capture(), json!({"detail": "summary"}))
        .unwrap()
        .to_string();
    let error = view(summary, json!({"kind": "capture"})).unwrap_err();
    assert_eq!(error["code"], "unsupported_target");
}

#[test]
fn evidence_made_with_declared_values_is_paged_but_not_decoded() {
    let evidence = inspect(capture(), json!({"sensitive_values": ["zebra"]}))
        .unwrap()
        .to_string();
    let page = view(&evidence, json!({"kind": "capture"})).unwrap();
    assert_eq!(page["normalized_result"]["coverage"]["returned"], 2);
    let error = Memory::with_input(&evidence)
        .call("show", json!({"ordinal": 0}))
        .unwrap_err();
    assert_eq!(error["details"]["reason"], "sensitive_values_unretained");
}
