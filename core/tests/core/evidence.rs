//! The envelope, its id, and reading Evidence back.

use afterwire_core::world::Destination;
use serde_json::{Value, json};

use crate::support::*;

fn capture() -> String {
    let changes = json!({
        "/request/headers": [header("Authorization", "Basic abc"), header("Referer", "https://u:p@a.example/")],
        "/response/content/text": base64("héllo"), "/response/content/encoding": "base64", "/time": 1e-7,
    });
    log("test", &[entry(json!({})), entry(changes)]).to_string()
}

/// The id as the manual defines it. For these inputs, serde's sorted output is the RFC 8785 form.
fn recomputed_id(mut evidence: Value) -> String {
    evidence.as_object_mut().unwrap().remove("evidence_id");
    evidence["analysis_profile"]
        .as_object_mut()
        .unwrap()
        .remove("engine");
    if let Some(records) = evidence["normalized_result"].get_mut("records") {
        *records = sha256(
            records
                .as_array()
                .unwrap()
                .iter()
                .map(Value::to_string)
                .collect::<String>(),
        )
        .into();
    }
    format!("ev_{}", sha256(evidence.to_string()))
}

fn signed(mut evidence: Value) -> String {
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
    assert_eq!(
        [&evidence["confidence"], &evidence["authority"]],
        ["observed", "historical-reference"]
    );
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
    let world = Memory::with(har_with_raw("/_x", r#"{"\ufb33":"\/\u001f","😀":true}"#));
    let evidence = world.call("inspect", json!({})).unwrap();
    let written = "{\"\u{fb33}\":\"/\\u001f\",\"😀\":true}";
    assert!(
        String::from_utf8(world.written(Destination::Output))
            .unwrap()
            .contains(written)
    );
    let mut hashed = evidence.clone();
    let record = hashed["normalized_result"]["records"][0].to_string();
    hashed["normalized_result"]["records"] =
        sha256(record.replace(written, "{\"😀\":true,\"\u{fb33}\":\"/\\u001f\"}")).into();
    hashed.as_object_mut().unwrap().remove("evidence_id");
    hashed["analysis_profile"]
        .as_object_mut()
        .unwrap()
        .remove("engine");
    assert_eq!(
        evidence["evidence_id"],
        format!("ev_{}", sha256(hashed.to_string()))
    );
}

#[test]
fn a_summary_has_counts_and_points_at_the_evidence_in_the_file() {
    let world = Memory::with(capture());
    let summary = world
        .call("keep", json!({"detail": "summary", "record_ordinals": [1]}))
        .unwrap();
    let complete: Value = serde_json::from_slice(&world.written(Destination::File)).unwrap();
    assert_eq!(
        complete,
        inspect(capture(), json!({"record_ordinals": [1]})).unwrap()
    );
    let result = &summary["normalized_result"];
    assert_eq!(result["parent_evidence_id"], complete["evidence_id"]);
    assert_eq!(
        [&result["total_records"], &result["retained_records"]],
        [2, 1]
    );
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
        let error = view(
            changed(evidence.clone(), change).to_string(),
            json!({"kind": "capture"}),
        )
        .unwrap_err();
        assert_eq!(
            [&error["code"], &error["category"]],
            ["evidence_integrity_mismatch", "integrity_mismatch"]
        );
    }
}

#[test]
fn authentic_evidence_must_still_be_sound() {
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
        assert_eq!(
            view(
                signed(changed(evidence.clone(), change)),
                json!({"kind": "capture"})
            )
            .unwrap_err()["code"],
            code
        );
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
    assert_eq!(
        view(summary, json!({"kind": "capture"})).unwrap_err()["code"],
        "unsupported_target"
    );
}

#[test]
fn evidence_made_with_declared_values_is_paged_but_not_decoded() {
    let evidence = inspect(capture(), json!({"sensitive_values": ["zebra"]}))
        .unwrap()
        .to_string();
    assert_eq!(
        view(&evidence, json!({"kind": "capture"})).unwrap()["normalized_result"]["coverage"]["returned"],
        2
    );
    let error = Memory::with(&evidence)
        .call("show", json!({"ordinal": 0}))
        .unwrap_err();
    assert_eq!(error["details"]["reason"], "sensitive_values_unretained");
}
