//! How the `protobuf` view pages facts, and what `show` makes of a message without a schema.

use serde_json::{Value, json};

use crate::protobuf::MESSAGE;
use crate::support::{
    changed, column, error_path, flow_with_body, grpc_frame, har, inspect, inspect_first_record,
    sha256, show, view,
};

/// Two gRPC calls, each answered with two frames of [`MESSAGE`]: twelve fields in all.
fn two_records() -> Vec<u8> {
    let body = grpc_frame(0, MESSAGE).repeat(2);
    flow_with_body("application/grpc", &body).repeat(2)
}

/// The result of a `protobuf` view of the Evidence of [`two_records`], which has record 1 first.
fn page(request: Value) -> Result<Value, Value> {
    let evidence = inspect(two_records(), json!({"record_ordinals": [1, 0]})).unwrap();
    let request = changed(request, json!({"/kind": "protobuf"}));
    let mut page = view(evidence.to_string(), request)?;
    Ok(page["normalized_result"].take())
}

#[test]
fn filters_intersect_and_an_empty_one_selects_nothing() {
    for (filters, total) in [
        (json!({}), 12),
        (json!({"/record_ordinals": [0], "/field_numbers": [1]}), 4),
        (
            json!({"/frame_indices": [1], "/field_ids": ["f5", "f19"]}),
            2,
        ),
        (json!({"/field_numbers": []}), 0),
        (json!({"/schema_names": ["id"]}), 0),
    ] {
        let request = changed(json!({"collection": "fields"}), filters);
        assert_eq!(page(request).unwrap()["coverage"]["total"], total);
    }
    let error = page(json!({"collection": "bodies", "field_numbers": [1]})).unwrap_err();
    assert_eq!(error_path(&error), "view.field_numbers");
}

#[test]
fn a_page_runs_across_records_and_keeps_identity_whatever_its_columns() {
    let result = page(json!({"collection": "fields", "offset": 5, "limit": 3})).unwrap();
    assert_eq!(column(&result["items"], "record_ordinal"), json!([1, 0, 0]));
    assert_eq!(result["items"][2].get("text"), None);
    assert_eq!(result["protobuf_coverage"]["status"], "complete");
    let expected = json!({
        "record_ordinal": 1,
        "body_pointer": "/response/content",
        "frame_index": 0,
        "field_id": "f8",
        "parent_field_id": null,
        "text": "hi",
        "offset_basis": "retained-body-bytes",
        "body_status": "decoded",
    });
    assert_eq!(
        page(json!({"collection": "fields", "fields": ["text"]})).unwrap()["items"][1],
        expected
    );
    let error = page(json!({"collection": "fields", "fields": ["nonsense"]})).unwrap_err();
    assert_eq!(error_path(&error), "view.fields");
    assert_eq!(
        page(json!({"collection": "bodies"})).unwrap()["items"][0]["sha256"],
        sha256(grpc_frame(0, MESSAGE).repeat(2))
    );
}

#[test]
fn a_preview_has_counts_and_a_capture_can_be_viewed_directly() {
    let evidence = inspect(two_records(), json!({"record_ordinals": [0]}))
        .unwrap()
        .to_string();
    let preview = view(evidence, json!({"kind": "capture"})).unwrap();
    assert_eq!(
        preview["normalized_result"]["items"][0]["protobuf"],
        json!({"bodies": 1, "frames": 2, "fields": 6})
    );
    let direct = view(
        two_records(),
        json!({"kind": "protobuf", "collection": "frames", "record_ordinals": [1]}),
    )
    .unwrap();
    assert_eq!(direct["normalized_result"]["coverage"]["total"], 2);
}

#[test]
fn show_guesses_a_tree_and_says_that_it_does() {
    let body = [MESSAGE, b"\x1a\x02\x08\x07\x22\x01\xff\x2d\0\0\xc0\x3f"].concat();
    let shown = &show(flow_with_body("application/protobuf", &body), 0)["response"];
    assert_eq!(
        shown["messages"],
        json!([
            {
                "1": [150, 1],
                "2": "hi",
                "3": {"1": 7},
                "4": {"bytes": "ff"},
                "5": {"float": 1.5, "bits": "1069547520"},
            },
        ])
    );
    assert_eq!(shown["body"]["decoder"], "protobuf-guess");
}

#[test]
fn show_infers_the_bytes_of_a_body_that_a_har_has_as_text() {
    let text: String = grpc_frame(0, MESSAGE).into_iter().map(char::from).collect();
    let capture = har(json!({"/request/postData": {"mimeType": "application/grpc", "text": text}}));
    assert_eq!(
        show(&capture, 0)["request"]["messages"],
        json!([{"1": [150, 1], "2": "hi"}])
    );
    assert_eq!(
        inspect_first_record(&capture, json!({}))["protobuf_coverage"]["fields"],
        0
    );
}
