//! Evidence that a host keeps between operations.

use serde_json::{Value, json};

use crate::support::{Memory, answering, entry, har, log, view};

/// A world that retains the Evidence of `capture`.
fn retaining(capture: impl AsRef<[u8]>, mut arguments: Value) -> Memory {
    let world = Memory::with(capture);
    arguments["detail"] = "summary".into();
    world.call("keep", arguments).unwrap();
    world
}

/// A view of what `world` retains, and how many bytes were read for it.
fn viewed(world: &Memory, view: &Value) -> (Value, usize) {
    world.bytes_read.set(0);
    let source = json!({"kind": "retained-evidence", "evidence_id": world.sealed});
    world
        .run("view", &json!({"source": source, "view": view}))
        .unwrap();
    (
        world.output()["normalized_result"].take(),
        world.bytes_read.get(),
    )
}

#[test]
fn a_page_reads_no_more_at_the_end_than_at_the_start() {
    let entries = vec![entry(json!({"/response/content/text": "x".repeat(10_000)})); 500];
    let world = retaining(log("test", &entries).to_string(), json!({}));
    for offset in [0, 498] {
        let (page, bytes_read) = viewed(
            &world,
            &json!({"kind": "capture", "offset": offset, "limit": 2}),
        );
        assert_eq!(page["items"][1]["ordinal"], offset + 1);
        assert!(bytes_read < 300_000, "{bytes_read}");
    }
}

#[test]
fn a_record_is_found_by_its_ordinal_in_any_selection() {
    let entries: Vec<_> = (0..4)
        .map(|index| entry(json!({"/request/url": format!("https://a/{index}")})))
        .collect();
    let world = retaining(
        log("test", &entries).to_string(),
        json!({"record_ordinals": [3, 0, 1]}),
    );
    for ordinal in [0, 1, 3] {
        let (shown, _) = viewed(&world, &json!({"kind": "record", "ordinal": ordinal}));
        assert_eq!(shown["record"]["url"], format!("https://a/{ordinal}"));
    }
}

#[test]
fn the_next_page_of_a_field_filter_does_not_search_again() {
    let body = [b"\x08\x01\x12\xff\x7f", &[b'x'; 16383][..]].concat();
    let capture = answering(&[("Content-Type", "application/protobuf")], &body).repeat(40);
    let world = retaining(
        capture,
        json!({"record_ordinals": (0..40).collect::<Vec<_>>()}),
    );
    let page = |number: u64, offset: u64| {
        let fields = json!({"kind": "protobuf", "collection": "fields", "field_numbers": [number], "offset": offset, "limit": 1});
        viewed(&world, &fields)
    };
    let [(_, searched), (next, recalled), (other, _)] = [page(1, 0), page(1, 39), page(2, 39)];
    assert!(recalled * 5 < searched, "{recalled} of {searched}");
    assert_eq!(
        [
            &next["items"][0]["number"],
            &next["items"][0]["record_ordinal"]
        ],
        [1, 39]
    );
    assert_eq!(other["items"][0]["number"], 2);
}

#[test]
fn evidence_that_is_inspected_again_is_retained_like_a_capture() {
    let evidence = crate::support::inspect(har(json!({})), json!({})).unwrap();
    let world = retaining(serde_json::to_string_pretty(&evidence).unwrap(), json!({}));
    let (page, _) = viewed(&world, &json!({"kind": "capture", "detail": "complete"}));
    assert_eq!(page["items"], evidence["normalized_result"]["records"]);
}

#[test]
fn the_record_view_gives_a_long_body_in_parts() {
    let capture = har(json!({"/response/content/text": "äbcdef"}));
    let part = view(
        capture,
        json!({"kind": "record", "ordinal": 0, "body_offset": 1, "body_limit": 3}),
    )
    .unwrap();
    let body = &part["normalized_result"]["record"]["response"]["body"];
    assert_eq!(body["text"], "bcd");
    assert_eq!(
        body["notes"][0],
        "These are characters 1 to 4 of 6. Use body_offset for others."
    );
}

#[test]
fn a_cancellation_while_bodies_are_decoded_leaves_the_selected_records_sealed() {
    let capture = answering(
        &[
            ("Content-Type", "application/protobuf"),
            ("X-Key", "hunter2"),
        ],
        b"\x08\x01",
    )
    .repeat(2);
    let world = Memory {
        cancels_once_sealed: true,
        ..Memory::with(capture)
    };
    let error = world
        .call(
            "inspect",
            json!({"record_ordinals": [1], "sensitive_values": ["hunter2"]}),
        )
        .unwrap_err();
    let evidence = world.output();
    assert_eq!(
        [&error["code"], &json!(world.sealed)],
        [&json!("cancelled"), &evidence["evidence_id"]]
    );
    assert_eq!(evidence["normalized_result"]["records"][0]["ordinal"], 1);
    crate::support::assert_hidden(&evidence, "hunter2");
}
