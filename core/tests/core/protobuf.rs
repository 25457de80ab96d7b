//! Protobuf facts without a schema: admission, framing, fields, coverage, and their view.

use serde_json::{Value, json};

use crate::support::*;

/// Field 1 is 150, field 2 is "hi", and field 1 comes again as 1.
const MESSAGE: &[u8] = b"\x08\x96\x01\x12\x02hi\x08\x01";

fn column(record: &Value, collection: &str, name: &str) -> Value {
    record["protobuf"][collection]
        .as_array()
        .into_iter()
        .flatten()
        .map(|fact| fact[name].clone())
        .collect()
}

fn numbers(capture: impl AsRef<[u8]>, arguments: Value) -> Value {
    column(
        &selected(capture, arguments)["records"][0],
        "fields",
        "number",
    )
}

fn record(content_type: &str, body: &[u8]) -> Value {
    selected(
        answering(&[("Content-Type", content_type)], body),
        json!({}),
    )["records"][0]
        .take()
}

#[test]
fn selected_records_of_every_http_format_get_facts_and_others_do_not() {
    let content = json!({"size": 1, "mimeType": "application/x-protobuf", "text": base64(MESSAGE), "encoding": "base64"});
    let session = [
        b"HTTP/1.1 200 OK\r\nContent-Type: application/protobuf\r\n\r\n",
        MESSAGE,
    ]
    .concat();
    for capture in [
        har(json!({"/response/content": content})).into(),
        saz(&[("raw/1_s.txt", &session)]),
        answering(&[("content-type", "Application/Protobuf")], MESSAGE),
    ] {
        let result = selected(&capture, json!({}));
        assert_eq!(
            column(&result["records"][0], "fields", "number"),
            json!([1, 2, 1])
        );
        let coverage = json!({"status": "complete", "selected_records": 1, "inspected_records": 1, "bodies": 1, "frames": 1, "fields": 3});
        assert_eq!(result["protobuf_coverage"], coverage);
        let whole = strict(&capture).unwrap();
        assert_eq!(
            (
                whole["records"][0].get("protobuf"),
                whole.get("protobuf_coverage")
            ),
            (None, None)
        );
        assert_eq!(
            whole["records"][0]["binary_fields"],
            result["records"][0]["binary_fields"]
        );
    }
}

#[test]
fn a_field_has_its_offsets_its_exact_unsigned_value_and_candidates() {
    let record = record("application/protobuf", b"\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x15\xff\xff\xff\xff\x1a\x04\x08\x01\x10\x02\x22\x01\xff");
    assert_eq!(
        column(&record, "fields", "field_id"),
        json!(["f0", "f11", "f16", "f22"])
    );
    assert_eq!(
        column(&record, "fields", "value"),
        json!(["18446744073709551615", "4294967295", null, null])
    );
    assert_eq!(
        column(&record, "fields", "candidates"),
        json!([
            null,
            null,
            ["utf8", "message", "packed-varint", "packed-fixed32"],
            []
        ])
    );
    let nested = &record["protobuf"]["fields"][2];
    assert_eq!(
        [
            &nested["value_offset"],
            &nested["value_bytes"],
            &nested["bytes"]
        ],
        [18, 4, 6]
    );
}

#[test]
fn the_fields_of_a_group_name_it_as_their_parent() {
    let record = record("application/protobuf", b"\x0b\x10\x07\x0c\x18\x01");
    assert_eq!(
        column(&record, "fields", "parent_field_id"),
        json!([null, "f0", null])
    );
}

#[test]
fn a_malformed_message_keeps_its_prefix_and_says_where_it_breaks() {
    for (tail, offset) in [
        (&b"\x08"[..], 10),
        (b"\x12\x05ab", 11),
        (b"\x00", 9),
        (b"\x0e", 9),
        (b"\x0c", 9),
        (
            &[
                0x08, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 2,
            ],
            10,
        ),
        (&[0x0b; 9999], 73),
    ] {
        let result = selected(
            answering(
                &[("Content-Type", "application/protobuf")],
                &[MESSAGE, tail].concat(),
            ),
            json!({}),
        );
        let body = &result["records"][0]["protobuf"]["bodies"][0];
        assert_eq!(
            (&body["status"], &body["field_count"], &body["error_offset"]),
            (&json!("partial"), &json!(3), &json!(offset))
        );
        assert_eq!(result["protobuf_coverage"]["status"], "partial");
    }
}

#[test]
fn reserved_parameters_and_syntax_decide_admission_but_not_a_chosen_framing() {
    let typed = |types: &[&str]| {
        answering(
            &types
                .iter()
                .map(|&own| ("Content-Type", own))
                .collect::<Vec<_>>(),
            MESSAGE,
        )
    };
    for types in [
        &["application/protobuf; encoding=binary"][..],
        &["application/protobuf;ENCODING=\"Binary\"; proto=\"a;charset=b\";"],
        &[
            "application/protobuf",
            "application/protobuf; encoding=binary",
        ],
    ] {
        assert_eq!(
            numbers(typed(types), json!({})),
            json!([1, 2, 1]),
            "{types:?}"
        );
    }
    for types in [
        &["application/protobuf; charset=utf-8"][..],
        &["application/protobuf; version=1"],
        &["application/protobuf; encoding=json"],
        &["application/protobuf; encoding=binary; encoding=json"],
        &["application/protobuf; a=\"open"],
        &["application/protobuf", "application/grpc"],
        &["text/plain", "application/protobuf"],
    ] {
        let result = selected(typed(types), json!({}));
        let record = &result["records"][0];
        assert_eq!(
            (
                record.get("protobuf"),
                &result["protobuf_coverage"]["status"]
            ),
            (None, &json!("partial")),
            "{types:?}"
        );
        assert_eq!(
            sidecar(record, "binary_fields", "/response/content")["sha256"],
            sha256(MESSAGE)
        );
        let chosen = &selected(
            typed(types),
            json!({"protobuf": {"framing": "raw", "body_pointers": ["/response/content"]}}),
        )["records"][0];
        assert_eq!(column(chosen, "fields", "number"), json!([1, 2, 1]));
        assert!([record, chosen].iter().all(|record| {
            record["limitations"][0]
                .as_str()
                .unwrap()
                .contains("media type")
        }));
    }
}

#[test]
fn excluded_metadata_is_unknown_and_not_absent() {
    let content = json!({"size": 1, "mimeType": "application/protobuf; a=SECRET", "text": base64(MESSAGE), "encoding": "base64"});
    let noted = har(
        json!({"/response/content": content, "/response/headers": [header("Content-Type", "application/protobuf")]}),
    );
    let coded = answering(
        &[
            ("Content-Type", "application/protobuf"),
            ("Content-Encoding", "identity"),
        ],
        MESSAGE,
    );
    for (capture, value) in [
        (noted.as_bytes(), "SECRET"),
        (noted.as_bytes(), "mimeType"),
        (&coded, "identity"),
        (&coded, "Content-Encoding"),
        (&coded, "Content-Type"),
    ] {
        let result = selected(capture, json!({"sensitive_values": [value]}));
        assert_eq!(
            (
                &result["protobuf_coverage"]["status"],
                &result["protobuf_coverage"]["fields"]
            ),
            (&json!("partial"), &json!(0)),
            "{value}"
        );
    }
    assert_eq!(
        numbers(
            &noted,
            json!({"sensitive_values": ["SECRET"], "protobuf": {"framing": "raw"}})
        ),
        json!([1, 2, 1])
    );
}

#[test]
fn body_pointers_select_bodies_and_nothing_else() {
    let capture = answering(&[("Content-Type", "application/protobuf")], MESSAGE);
    for pointers in [json!([]), json!(["/request/path"])] {
        assert_eq!(
            numbers(
                &capture,
                json!({"protobuf": {"framing": "raw", "body_pointers": pointers}})
            ),
            json!([])
        );
    }
    assert_eq!(
        place(&inspect(&capture, json!({"protobuf": {"framing": "raw"}})).unwrap_err()),
        "protobuf"
    );
}

#[test]
fn only_grpc_web_has_a_trailer_frame_and_it_comes_last() {
    let body = [
        grpc_frame(0, MESSAGE),
        grpc_frame(0, b""),
        grpc_frame(0x80, b"grpc-status: 0\r\n"),
    ]
    .concat();
    let web = record("application/grpc-web+proto", &body);
    assert_eq!(column(&web, "frames", "offset"), json!([0, 14, 19]));
    assert_eq!(column(&web, "fields", "offset"), json!([5, 8, 12]));
    assert_eq!(
        web["protobuf"]["frames"][2]["trailers"],
        json!([header("grpc-status", "0")])
    );
    assert_eq!(
        column(&record("application/grpc", &body), "bodies", "error_offset"),
        json!([19])
    );
    assert_eq!(
        column(
            &record(
                "application/grpc-web",
                &[&body[..], &grpc_frame(0, b"")].concat()
            ),
            "bodies",
            "error_offset"
        ),
        json!([body.len()])
    );
    assert_eq!(
        column(
            &record("application/grpc", b"\0\xff\xff\xff\xff"),
            "bodies",
            "status"
        ),
        json!(["partial"])
    );
}

#[test]
fn a_trailer_that_is_not_utf8_is_left_out_and_the_others_stay() {
    let frame = &record(
        "application/grpc-web",
        &grpc_frame(0x80, b"a: \xff\r\nb: \xc3\xa9\r\n"),
    )["protobuf"]["frames"][0];
    assert_eq!(
        (&frame["status"], &frame["trailers"]),
        (&json!("partial"), &json!([header("b", "é")]))
    );
}

#[test]
fn grpc_web_text_is_padded_in_pieces_and_its_offsets_count_decoded_bytes() {
    let frame = grpc_frame(0, MESSAGE);
    let record = record(
        "application/grpc-web-text",
        [base64(&frame[..4]), base64(&frame[4..]), base64(&frame)]
            .concat()
            .as_bytes(),
    );
    assert_eq!(column(&record, "frames", "offset"), json!([0, 14]));
    assert_eq!(
        column(&record, "bodies", "offset_basis"),
        json!(["base64-decoded-body-bytes"])
    );
}

#[test]
fn what_is_compressed_stays_unknown_unless_it_is_asked_for() {
    let framed = answering(
        &[
            ("Content-Type", "application/grpc"),
            ("grpc-encoding", "gzip"),
        ],
        &grpc_frame(1, &gzip(MESSAGE)).repeat(2),
    );
    assert_eq!(
        column(
            &selected(&framed, json!({}))["records"][0],
            "frames",
            "status"
        ),
        json!(["unknown", "unknown"])
    );
    let ids = column(
        &selected(&framed, json!({"decompress": true}))["records"][0],
        "fields",
        "field_id",
    );
    assert_eq!(
        ids.as_array()
            .unwrap()
            .iter()
            .map(Value::to_string)
            .collect::<std::collections::BTreeSet<_>>()
            .len(),
        6
    );

    let coded = answering(
        &[
            ("Content-Type", "application/protobuf"),
            ("Content-Encoding", "gzip"),
        ],
        &gzip(MESSAGE),
    );
    assert_eq!(
        column(
            &selected(&coded, json!({}))["records"][0],
            "bodies",
            "status"
        ),
        json!(["unknown"])
    );
    assert_eq!(
        numbers(&coded, json!({"decompress": true})),
        json!([1, 2, 1])
    );
}

#[test]
fn a_declared_value_is_in_no_decoded_number() {
    let result = selected(
        answering(
            &[("Content-Type", "application/protobuf")],
            b"\x08\x81\x86\x38",
        ),
        json!({"sensitive_values": ["918273"]}),
    );
    assert_eq!(result["protobuf_coverage"]["fields"], 1);
    assert_hidden(&result, "918273");
}

#[test]
fn too_many_facts_cost_only_the_facts() {
    let world = Memory::with(answering(
        &[("Content-Type", "application/protobuf")],
        &b"\x08\x01".repeat(300_000),
    ));
    let error = world
        .call("inspect", json!({"record_ordinals": [0]}))
        .unwrap_err();
    let partial = world.output();
    assert_eq!(
        (&error["code"], &json!(world.sealed)),
        (&json!("resource_constraint"), &partial["evidence_id"])
    );
    let result = &partial["normalized_result"];
    assert_eq!(
        (
            &result["protobuf_coverage"]["inspected_records"],
            result["records"][0].get("protobuf")
        ),
        (&json!(0), None)
    );
}

fn two_records() -> Vec<u8> {
    answering(
        &[("Content-Type", "application/grpc")],
        &grpc_frame(0, MESSAGE).repeat(2),
    )
    .repeat(2)
}

fn page(request: Value) -> Result<Value, Value> {
    let evidence = inspect(two_records(), json!({"record_ordinals": [1, 0]})).unwrap();
    view(
        evidence.to_string(),
        changed(request, json!({"/kind": "protobuf"})),
    )
    .map(|mut page| page["normalized_result"].take())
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
        assert_eq!(
            page(changed(json!({"collection": "fields"}), filters)).unwrap()["coverage"]["total"],
            total
        );
    }
    assert_eq!(
        place(&page(json!({"collection": "bodies", "field_numbers": [1]})).unwrap_err()),
        "view.field_numbers"
    );
}

#[test]
fn a_page_runs_across_records_and_keeps_identity_whatever_its_columns() {
    let result = page(json!({"collection": "fields", "offset": 5, "limit": 3})).unwrap();
    assert_eq!(
        result["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| &row["record_ordinal"])
            .collect::<Vec<_>>(),
        [1, 0, 0]
    );
    assert_eq!(
        (
            result["items"][2].get("text"),
            &result["protobuf_coverage"]["status"]
        ),
        (None, &json!("complete"))
    );
    let expected = json!({
        "record_ordinal": 1, "body_pointer": "/response/content", "frame_index": 0, "field_id": "f8",
        "parent_field_id": null, "text": "hi", "offset_basis": "retained-body-bytes", "body_status": "decoded",
    });
    assert_eq!(
        page(json!({"collection": "fields", "fields": ["text"]})).unwrap()["items"][1],
        expected
    );
    assert_eq!(
        place(&page(json!({"collection": "fields", "fields": ["nonsense"]})).unwrap_err()),
        "view.fields"
    );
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
    assert_eq!(
        view(evidence, json!({"kind": "capture"})).unwrap()["normalized_result"]["items"][0]["protobuf"],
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
    let shown = &show(
        answering(
            &[("Content-Type", "application/protobuf")],
            &[MESSAGE, b"\x1a\x02\x08\x07\x22\x01\xff\x2d\0\0\xc0\x3f"].concat(),
        ),
        0,
    )["response"];
    assert_eq!(
        shown["messages"],
        json!([{"1": [150, 1], "2": "hi", "3": {"1": 7}, "4": {"bytes": "ff"}, "5": {"float": 1.5, "bits": "1069547520"}}])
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
        selected(&capture, json!({}))["protobuf_coverage"]["fields"],
        0
    );
}
