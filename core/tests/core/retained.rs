//! Evidence that a host keeps between operations.

use serde_json::{Value, json};

use crate::support::{
    Memory, assert_hidden, entry, flow_with_body, flow_with_response, har, har_with_entries,
    inspect, view,
};

/// A world that retains the Evidence of `capture`.
fn world_retaining(capture: impl AsRef<[u8]>, mut arguments: Value) -> Memory {
    let world = Memory::with_input(capture);
    arguments["detail"] = "summary".into();
    world.call("keep", arguments).unwrap();
    world
}

/// A view of retained Evidence, and what it cost.
struct RetainedView {
    /// The view's `normalized_result`.
    result: Value,
    bytes_read: usize,
}

/// Makes a view of the Evidence that `world` retains.
fn view_retained(world: &Memory, view: &Value) -> RetainedView {
    world.bytes_read.set(0);
    let source = json!({"kind": "retained-evidence", "evidence_id": world.sealed});
    world
        .run("view", &json!({"source": source, "view": view}))
        .unwrap();
    RetainedView {
        result: world.output()["normalized_result"].take(),
        bytes_read: world.bytes_read.get(),
    }
}

#[test]
fn a_page_reads_no_more_at_the_end_than_at_the_start() {
    let entries = vec![entry(json!({"/response/content/text": "x".repeat(10_000)})); 500];
    let world = world_retaining(har_with_entries(&entries), json!({}));
    for offset in [0, 498] {
        let page = view_retained(
            &world,
            &json!({"kind": "capture", "offset": offset, "limit": 2}),
        );
        assert_eq!(page.result["items"][1]["ordinal"], offset + 1);
        assert!(page.bytes_read < 300_000, "{}", page.bytes_read);
    }
}

#[test]
fn a_record_is_found_by_its_ordinal_in_any_selection() {
    let entries: Vec<_> = (0..4)
        .map(|index| entry(json!({"/request/url": format!("https://a/{index}")})))
        .collect();
    let world = world_retaining(
        har_with_entries(&entries),
        json!({"record_ordinals": [3, 0, 1]}),
    );
    for ordinal in [0, 1, 3] {
        let shown = view_retained(&world, &json!({"kind": "record", "ordinal": ordinal})).result;
        assert_eq!(shown["record"]["url"], format!("https://a/{ordinal}"));
    }
}

#[test]
fn the_next_page_of_a_field_filter_does_not_search_again() {
    // Field 1 is the number 1, and field 2 is 16383 bytes.
    let body = [b"\x08\x01\x12\xff\x7f", &[b'x'; 16383][..]].concat();
    let capture = flow_with_body("application/protobuf", &body).repeat(40);
    let world = world_retaining(
        capture,
        json!({"record_ordinals": (0..40).collect::<Vec<_>>()}),
    );
    let page = |field_number: u64, offset: u64| {
        let request = json!({
            "kind": "protobuf",
            "collection": "fields",
            "field_numbers": [field_number],
            "offset": offset,
            "limit": 1,
        });
        view_retained(&world, &request)
    };
    let first = page(1, 0);
    let later = page(1, 39);
    let of_another_field = page(2, 39);
    assert!(
        later.bytes_read * 5 < first.bytes_read,
        "{} of {}",
        later.bytes_read,
        first.bytes_read
    );
    assert_eq!(later.result["items"][0]["number"], 1);
    assert_eq!(later.result["items"][0]["record_ordinal"], 39);
    assert_eq!(of_another_field.result["items"][0]["number"], 2);
}

#[test]
fn evidence_that_is_inspected_again_is_retained_like_a_capture() {
    let evidence = inspect(har(json!({})), json!({})).unwrap();
    let world = world_retaining(serde_json::to_string_pretty(&evidence).unwrap(), json!({}));
    let page = view_retained(&world, &json!({"kind": "capture", "detail": "complete"})).result;
    assert_eq!(page["items"], evidence["normalized_result"]["records"]);
}

#[test]
fn the_record_view_gives_a_long_body_in_parts() {
    let capture = har(json!({"/response/content/text": "äbcdef"}));
    let request = json!({"kind": "record", "ordinal": 0, "body_offset": 1, "body_limit": 3});
    let part = view(capture, request).unwrap();
    let body = &part["normalized_result"]["record"]["response"]["body"];
    assert_eq!(body["text"], "bcd");
    assert_eq!(
        body["notes"][0],
        "These are characters 1 to 4 of 6. Use body_offset for others."
    );
}

#[test]
fn a_cancellation_while_bodies_are_decoded_leaves_the_selected_records_sealed() {
    let capture = flow_with_response(
        &[
            ("Content-Type", "application/protobuf"),
            ("X-Key", "hunter2"),
        ],
        b"\x08\x01",
    )
    .repeat(2);
    let mut world = Memory::with_input(capture);
    world.cancels_once_sealed = true;
    let arguments = json!({"record_ordinals": [1], "sensitive_values": ["hunter2"]});
    let error = world.call("inspect", arguments).unwrap_err();
    let evidence = world.output();
    assert_eq!(error["code"], "cancelled");
    assert_eq!(json!(world.sealed), evidence["evidence_id"]);
    assert_eq!(evidence["normalized_result"]["records"][0]["ordinal"], 1);
    assert_hidden(&evidence, "hunter2");
}
